//! Sinks for the results and the registers that a test leaves unused. Without one, `llc` deletes the code and there is
//! nothing to prove.

use std::collections::BTreeSet;

use mirtv_ir::{Arch, Block, Cfg, Function, Inst, Name, Op, Operand, Reg, RegFlags, RegOperand, VReg, verify};
use rustc_hash::FxHashSet;

/// Which unused results to observe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sinks {
    All,
    /// Not those of copies, to which a selector may have no reason to give a register class.
    Computed,
}

/// `function` with its unused results as implicit operands of its returns; `None` if that adds nothing.
///
/// A result beside a used one, such as a carry, stays unused: many rules fire only then.
pub fn with_sinks(function: &Function, sinks: Sinks) -> Option<Function> {
    verify(function).ok()?;
    let unused = unused_results(function, sinks);
    let cfg = Cfg::new(function);
    let mut result = function.clone();
    if !unused.is_empty() {
        add_returns(&mut result, &cfg);
    }
    for (exit, block) in result.blocks.iter_mut().enumerate() {
        let in_reach = unused.iter().filter(|(home, _)| cfg.dominates(*home, exit));
        observe(block, in_reach.map(|(_, vreg)| RegOperand::from(*vreg)));
    }
    (result != *function).then_some(result)
}

/// Whether `target` lacks a write to a physical register that `source` has and no return of it reads.
pub fn loses_register_write(source: &Function, target: &Function) -> bool {
    let count = |function: &Function, name| function.insts().flat_map(written).filter(|it| *it == name).count();
    let is_returned = |name: &Name| {
        let mut returns = source.insts().filter(|inst| inst.is_return()).peekable();
        returns.peek().is_some() && returns.all(|inst| reads(inst, name))
    };
    let names: FxHashSet<&Name> = source.insts().flat_map(written).collect();
    names.into_iter().any(|name| count(target, name) < count(source, name) && !is_returned(name))
}

/// `function` with the physical registers that it writes as implicit operands of its returns, so that no write is dead.
/// `None` if that adds nothing.
pub fn with_register_sinks(function: &Function) -> Option<Function> {
    let cfg = Cfg::new(function);
    let mut result = function.clone();
    add_returns(&mut result, &cfg);
    // For each block, the registers that may have been written when it ends. A second round carries them round loops.
    let mut live: Vec<BTreeSet<&Name>> =
        Vec::from_iter(function.blocks.iter().map(|it| it.insts.iter().flat_map(written).collect()));
    for &from in cfg.order().iter().chain(cfg.order()) {
        for &to in cfg.successors(from) {
            for name in live[from].clone() {
                live[to].insert(name);
                let liveins = &mut result.blocks[to].liveins;
                if !liveins.contains(name) {
                    liveins.push(name.clone());
                }
            }
        }
    }
    for (block, names) in result.blocks.iter_mut().zip(live) {
        for operand in block.insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            if let Operand::Reg(RegOperand { reg: Reg::Physical(_), flags, .. }) = operand {
                *flags -= RegFlags::KILLED;
            }
        }
        let is_new = |name: &&Name| !block.insts.iter().any(|inst| inst.is_return() && reads(inst, name));
        let new: Vec<RegOperand> = names.into_iter().filter(is_new).cloned().map(RegOperand::physical).collect();
        observe(block, new);
    }
    (result != *function).then_some(result)
}

/// The physical registers that an instruction sets by name, for later use.
fn written(inst: &Inst) -> impl Iterator<Item = &Name> {
    inst.defs.iter().filter(|def| !def.flags.contains(RegFlags::DEAD)).filter_map(physical)
}

fn reads(inst: &Inst, name: &Name) -> bool {
    inst.reads().any(|read| physical(read) == Some(name))
}

fn physical(reg: &RegOperand) -> Option<&Name> {
    match &reg.reg {
        Reg::Physical(name) => Some(name),
        Reg::Virtual(_) => None,
    }
}

/// In a function that has a return, a block with no successor is `unreachable`. So all get one, or none does.
fn add_returns(function: &mut Function, cfg: &Cfg) {
    // A return cannot follow a conditional branch in its block.
    let last_op = |exit: usize| function.blocks[exit].insts.last().and_then(Inst::op);
    let may_fall_off = |exit: usize| last_op(exit) == Some(Op::BrCond) && Cfg::fallthrough(function, exit).is_none();
    if (0..function.blocks.len()).any(may_fall_off) || function.insts().any(Inst::is_return) {
        return;
    }
    let end = return_of(function.target.arch());
    for (_, block) in function.blocks.iter_mut().enumerate().filter(|&(exit, _)| cfg.successors(exit).is_empty()) {
        block.insts.extend(end.clone());
    }
}

/// Adds `registers` to the block's return, if it has one.
fn observe(block: &mut Block, registers: impl IntoIterator<Item = RegOperand>) {
    let Some(inst) = block.insts.iter_mut().find(|inst| inst.is_return()) else { return };
    let end = inst.operands.iter().position(|operand| matches!(operand, Operand::Annotation(_)));
    let end = end.unwrap_or(inst.operands.len());
    inst.operands.splice(end..end, registers.into_iter().map(|reg| reg.with_flags(RegFlags::IMPLICIT).into()));
}

/// Each with the position of its block.
fn unused_results(function: &Function, sinks: Sinks) -> Vec<(usize, VReg)> {
    let mut is_used = vec![false; function.regs.len()];
    for vreg in function.insts().filter(|inst| !inst.is_debug()).flat_map(Inst::reads).filter_map(RegOperand::vreg) {
        is_used[vreg.index()] = true;
    }
    let mut unused = Vec::new();
    for (position, block) in function.blocks.iter().enumerate() {
        for inst in block.insts.iter().filter(|inst| sinks == Sinks::All || inst.op() != Some(Op::Copy)) {
            let is_free = |def: &RegOperand| def.vreg().is_some_and(|vreg| !is_used[vreg.index()]);
            if inst.defs.iter().all(is_free) {
                let live = inst.defs.iter().filter(|def| !def.flags.contains(RegFlags::DEAD));
                unused.extend(live.filter_map(RegOperand::vreg).map(|vreg| (position, vreg)));
            }
        }
    }
    unused
}

/// A return that reads no register.
fn return_of(arch: Arch) -> Option<Inst> {
    let (name, zero) = match arch {
        // Not `S_NOP`, which LLVM 14 deletes as dead.
        Arch::Amdgpu => ("S_ENDPGM", Some(Operand::Imm(0))),
        Arch::AArch64 => ("RET_ReallyLR", None),
        Arch::RiscV => ("PseudoRET", None),
        Arch::X86 => ("RET", Some(Operand::Imm(0))),
        _ => return None,
    };
    Some(Inst::new(name, [], zero))
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    fn last_line(body: &str, sinks: Sinks) -> Option<String> {
        let text =
            format!("name: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    {}", body.replace(';', "\n    "));
        let function = with_sinks(&parse(&text, &Target::default()).unwrap().functions[0], sinks)?;
        verify(&function).unwrap();
        function.display_insts().pop()
    }

    #[test]
    fn unused_results_join_a_return() {
        let body = "%1:_(s32) = COPY $vgpr1;%2:_(s32), %3:_(s1) = G_UADDO %0, %0";
        assert_eq!(last_line(body, Sinks::All).unwrap(), "S_ENDPGM 0, implicit %1, implicit %2, implicit %3");
        let body = format!("{body};SI_RETURN implicit %0, debug-location !1");
        let expected = "SI_RETURN implicit %0, implicit %2, implicit %3, debug-location !1";
        assert_eq!(last_line(&body, Sinks::Computed).unwrap(), expected);
    }

    #[test]
    fn a_written_register_stays_alive_up_to_the_return() {
        let function = |body: &str| {
            let text = format!("name: f\nbody: |\n  bb.0:\n    {}", body.replace(';', "\n    "));
            parse(&text, &Target::default()).unwrap().functions.remove(0)
        };
        let source = function("$vcc = S_MOV_B64 0;dead $m0 = S_MOV_B32 0;bb.1:;$sgpr0 = COPY killed $vcc_lo");
        let kept = with_register_sinks(&source).unwrap();
        assert_eq!(kept.blocks[1].liveins, ["vcc"]);
        assert_eq!(kept.display_insts()[2..], ["$sgpr0 = COPY $vcc_lo", "S_ENDPGM 0, implicit $sgpr0, implicit $vcc"]);
        let target = function("$sgpr0 = S_MOV_B32 0");
        assert!(loses_register_write(&source, &target) && !loses_register_write(&kept, &target));
    }

    #[test]
    fn an_unused_carry_stays_unused() {
        assert_eq!(last_line("%2:_(s32), %3:_(s1) = G_UADDO %0, %0;$vgpr0 = COPY %2", Sinks::All), None);
    }

    #[test]
    fn a_value_of_one_arm_does_not_reach_the_join() {
        let body = "%1:_(s1) = G_TRUNC %0;%2:_(s32) = G_ADD %0, %0;G_BRCOND %1, %bb.2;\
                    bb.1:;%3:_(s32) = G_MUL %0, %0;bb.2:";
        assert_eq!(last_line(body, Sinks::All).unwrap(), "S_ENDPGM 0, implicit %2");
    }
}
