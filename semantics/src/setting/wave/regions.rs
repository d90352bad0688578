//! The blocks that a wave runs while some of its lanes wait.

use mirtv_ir::target::{Bank, Control};
use mirtv_ir::{Cfg, Inst, Name, Op, Operand, RegFlags, RegOperand, VReg};
use rustc_hash::FxHashSet;

use super::code::{Code, Line};
use crate::isa::{LaneRole, Suspension};
use crate::setting::text::{call_that_takes, is_call};

pub(super) struct DivergentRegion {
    /// The block at whose end the lanes part.
    pub branch: usize,
    /// Where the wave goes on with the lanes that stay active.
    pub start: usize,
    /// Where the others wait.
    pub join: usize,
    /// All that it may run before it gets there.
    pub blocks: FxHashSet<usize>,
    /// The register that has the bits of the lanes that wait.
    pub mask: VReg,
}

const ODD_BRANCH: &str = "a divergent branch that does not end its block in the usual way";

pub(super) fn of(code: &Code) -> Result<Vec<DivergentRegion>, &'static str> {
    let mut regions: Vec<DivergentRegion> = Vec::new();
    for line in code.in_order() {
        let LaneRole::Suspends { kind, operand } = line.role else { continue };
        if !code.is_ssa {
            return Err("a divergent branch in a function that writes a virtual register twice");
        }
        let mask = match kind {
            Suspension::Loop => line.inst.operands.get(operand).and_then(Operand::vreg),
            Suspension::If | Suspension::Else => line.inst.defs.last().and_then(RegOperand::vreg),
        };
        let is_first = regions.last().is_none_or(|last| last.branch != line.block);
        let (true, Some(mask), Some([start, join])) = (is_first, mask, ways(code, line, kind)) else {
            return Err(ODD_BRANCH);
        };
        regions.push(DivergentRegion {
            branch: line.block,
            start,
            join,
            blocks: code.reached(&[start], Some(join)),
            mask,
        });
    }
    Ok(regions)
}

/// An else runs the lanes of its operand, and no lane that has just been active. For one lane that is an if on its own bit,
/// provided that the operand is the mask of an if which ends there.
pub(super) fn check_changeovers(code: &Code, regions: &[DivergentRegion]) -> Result<(), &'static str> {
    for line in code.in_order() {
        let LaneRole::Suspends { kind: Suspension::Else, operand } = line.role else { continue };
        let mask = line.inst.operands.get(operand).and_then(Operand::vreg).map(|mask| before_copies(code, mask));
        let ends_here = |region: &DivergentRegion| {
            let is_of_region = |from: &usize| *from == region.branch || region.blocks.contains(from);
            (region.join, Some(region.mask)) == (line.block, mask)
                && !region.blocks.contains(&region.branch)
                && code.cfg.predecessors(line.block).iter().all(is_of_region)
        };
        if !regions.iter().any(ends_here) {
            return Err("an else that does not follow its if");
        }
    }
    Ok(())
}

fn before_copies(code: &Code, vreg: VReg) -> VReg {
    let copied = |vreg: &VReg| {
        let copy = code.definition(*vreg).filter(|line| line.inst.op() == Some(Op::Copy))?;
        copy.inst.operands.first()?.reg().filter(|from| from.sub.is_none())?.vreg()
    };
    std::iter::successors(Some(vreg), copied).take(code.lines.len()).last().unwrap_or(vreg)
}

/// The block that active lanes go to, and that at which the others wait.
fn ways(code: &Code, line: Line, kind: Suspension) -> Option<[usize; 2]> {
    let destination = |inst: &Inst| {
        inst.operands.iter().find_map(|it| if let Operand::Block(id) = it { code.cfg.position(*id) } else { None })
    };
    let lines = Vec::from_iter(code.lines_of(line.block).filter(|it| !it.inst.is_phi()));
    let branches = Vec::from_iter(lines.iter().skip_while(|it| destination(it.inst).is_none()));
    let (conditional, otherwise) = match branches[..] {
        [conditional] => (conditional, Cfg::fallthrough(code.function, line.block)?),
        [conditional, jump] if is_jump(code, jump.inst) => (conditional, destination(jump.inst)?),
        _ => return None,
    };
    // A machine instruction branches by itself, the other way than its intrinsic's result says.
    let is_inverted = conditional.index == line.index || negates(code, conditional.inst, line.inst.defs.first()?)?;
    let taken = destination(conditional.inst)?;
    Some(if is_inverted == (kind == Suspension::Loop) { [taken, otherwise] } else { [otherwise, taken] })
}

fn is_jump(code: &Code, inst: &Inst) -> bool {
    inst.op() == Some(Op::Br) || matches!(code.description.control(inst.opcode.name()), Some(Control::Jump))
}

/// Whether a generic branch is on the opposite of `result`. `None` unless it is on that or on `result` itself.
fn negates(code: &Code, branch: &Inst, result: &RegOperand) -> Option<bool> {
    let condition = branch.operands.first().filter(|_| branch.op() == Some(Op::BrCond))?.vreg()?;
    if Some(condition) == result.vreg() {
        return Some(false);
    }
    let xor = code.definition(condition)?.inst;
    let [x, mask] = xor.explicit() else { return None };
    let mask = code.definition(mask.vreg()?)?.inst;
    let is_true = matches!(mask.explicit(), [Operand::Const { value, .. }] if value.bit(0));
    (xor.op() == Some(Op::Xor) && x.vreg() == result.vreg() && mask.op() == Some(Op::Constant) && is_true)
        .then_some(true)
}

impl DivergentRegion {
    /// Fails unless the wave gets to the join, and leaves the physical registers that are read from there on.
    pub(super) fn check(&self, code: &Code) -> Result<(), &'static str> {
        let leaves = |line: Line| {
            matches!(code.description.control(line.inst.opcode.name()), Some(Control::Return(..) | Control::TailCall))
        };
        if self.blocks.iter().any(|&block| code.lines_of(block).any(leaves)) {
            return Err("a return while lanes wait");
        }
        if !code.reached(&[self.join], Some(self.start)).is_disjoint(&self.blocks) {
            return Err("a way back into the middle of a divergent region");
        }
        let written: FxHashSet<Name> = self.blocks.iter().flat_map(|&block| written_for_all(code, block)).collect();
        let calls = self.blocks.iter().any(|&block| code.lines_of(block).any(|it| is_call(code.description, it.inst)));
        let later = if written.is_empty() && !calls { FxHashSet::default() } else { code.reached(&[self.join], None) };
        let is_lost = |unit: &Name| written.contains(unit) || calls && !outlives_calls(code, unit);
        let is_read = |&block: &usize| inherited(code, block).iter().any(is_lost);
        if later.iter().any(is_read) {
            Err("a physical scalar register that is written while lanes wait")
        } else {
            Ok(())
        }
    }

    /// The instructions of the join that wake lanes before anything is done that needs them.
    pub(super) fn wakers<'f>(&self, code: &Code<'f>) -> Vec<Line<'f>> {
        let (mut found, mut is_early) = (Vec::new(), true);
        for line in code.lines_of(self.join) {
            if line.role.woken().is_some() {
                if is_early || line.role.wakes_at_start(line.inst, &code.function.blocks[self.join]) {
                    found.push(line);
                }
            } else {
                is_early &= !needs_lanes(code, line.inst);
            }
        }
        found
    }
}

fn needs_lanes(code: &Code, inst: &Inst) -> bool {
    let is_idle = inst.is_phi() || inst.op() == Some(Op::MachineImplicitDef);
    let is_of_lanes = |reg: &RegOperand| code.names_active_lanes(reg) || code.bank(reg) != Some(Bank::Uniform);
    !is_idle
        && (inst.reads().chain(inst.writes()).any(is_of_lanes)
            || code.description.control(inst.opcode.name()).is_some())
}

/// Whether a scalar unit is one that no call changes: the stack pointer, a mode, or a part of the scratch descriptor.
fn outlives_calls(code: &Code, unit: &str) -> bool {
    let description = code.description;
    description.stack_pointer == Some(unit)
        || description.ambient.iter().any(|name| unit.starts_with(name))
        || description.handed_to_callees.contains(&unit)
}

/// The units that lanes share and that a block writes, other than for a call or by one.
fn written_for_all(code: &Code, block: usize) -> Vec<Name> {
    let (insts, mut units) = (&code.function.blocks[block].insts, Vec::new());
    let is_frame = |inst: &Inst| {
        matches!(code.description.control(inst.opcode.name()), Some(Control::OpenCallFrame | Control::CloseCallFrame))
    };
    for (at, inst) in insts.iter().enumerate() {
        for def in inst.writes().filter(|def| !code.names_active_lanes(def)) {
            let mirtv_ir::Reg::Physical(name) = &def.reg else { continue };
            let keeps_stack =
                (is_frame(inst) || is_call(code.description, inst)) && code.description.stack_pointer == Some(name);
            if !keeps_stack && call_that_takes(code.description, &insts[at..], name).is_none() {
                units.extend(code.pieces(def).into_iter().filter(|it| it.bank == Bank::Uniform).map(|it| it.unit));
            }
        }
    }
    units
}

/// The units that lanes share and that a block reads before it writes them.
fn inherited(code: &Code, block: usize) -> Vec<Name> {
    let (mut written, mut found) = (FxHashSet::default(), Vec::new());
    for Line { inst, .. } in code.lines_of(block) {
        let read = inst.reads().filter(|reg| !reg.flags.contains(RegFlags::UNDEF)).flat_map(|reg| code.pieces(reg));
        let read = read.filter(|piece| piece.bank == Bank::Uniform);
        found.extend(read.map(|piece| piece.unit).filter(|unit| !written.contains(unit)));
        written.extend(inst.writes().flat_map(|def| code.pieces(def)).map(|piece| piece.unit));
    }
    found
}
