//! Sinks for the results that a test leaves unused. Without one, `llc` deletes the code and there is nothing to prove.

use mirtv_ir::{Arch, Cfg, Function, Inst, Op, Operand, RegFlags, RegOperand, VReg, verify};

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
    // A return cannot follow a conditional branch in its block.
    let last_op = |exit: usize| function.blocks[exit].insts.last().and_then(Inst::op);
    let may_fall_off = |exit: usize| last_op(exit) == Some(Op::BrCond) && Cfg::fallthrough(function, exit).is_none();
    let has_room = !(0..function.blocks.len()).any(may_fall_off);
    // In a function that has a return, a block with no successor is `unreachable`. So all get one, or none does.
    if !unused.is_empty() && has_room && !function.insts().any(Inst::is_return) {
        for (_, block) in result.blocks.iter_mut().enumerate().filter(|&(exit, _)| cfg.successors(exit).is_empty()) {
            block.insts.extend(return_of(function.target.arch()));
        }
    }
    for (exit, block) in result.blocks.iter_mut().enumerate() {
        let in_reach = unused.iter().filter(|(home, _)| cfg.dominates(*home, exit));
        let operands: Vec<Operand> =
            in_reach.map(|(_, vreg)| RegOperand::from(*vreg).with_flags(RegFlags::IMPLICIT).into()).collect();
        if let Some(inst) = block.insts.iter_mut().find(|inst| inst.is_return()) {
            let end = inst.operands.iter().position(|operand| matches!(operand, Operand::Annotation(_)));
            let end = end.unwrap_or(inst.operands.len());
            inst.operands.splice(end..end, operands);
        }
    }
    (result != *function).then_some(result)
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
