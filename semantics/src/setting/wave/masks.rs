//! Which registers are lane masks. It is their uses that tell: a mask whose bits are counted is a number too.

use mirtv_ir::target::Bank;
use mirtv_ir::{Op, RegOperand, VReg};
use rustc_hash::FxHashSet;

use super::code::{Code, Line};
use crate::isa::LaneRole;

#[derive(Default)]
pub(super) struct Masks {
    /// The registers with a bit for each lane, of which a lane may come to take its own.
    pub used: FxHashSet<VReg>,
    /// Those that may come to be used in any other way.
    numbers: FxHashSet<VReg>,
}

impl Masks {
    pub(super) fn of(code: &Code) -> Masks {
        let (mut masks, mut numbers) = (Vec::new(), Vec::new());
        for line in code.in_order().filter(|&line| !hands_on_bits(code, line)) {
            let is_to_condition =
                line.inst.op() == Some(Op::Copy) && line.inst.defs.iter().any(|to| is_condition(code, to));
            for (index, operand) in line.inst.operands.iter().enumerate() {
                let list = if line.role.takes_mask(index) || is_to_condition { &mut masks } else { &mut numbers };
                list.extend(operand.vreg());
            }
        }
        Masks { used: with_origins(code, masks), numbers: with_origins(code, numbers) }
    }

    pub(super) fn is_only(&self, vreg: VReg) -> bool {
        self.used.contains(&vreg) && !self.numbers.contains(&vreg)
    }

    /// A boolean is each lane's own until machine instructions merge it as a mask.
    pub(super) fn shared_registers(&self, code: &Code) -> FxHashSet<VReg> {
        let mut shared = FxHashSet::default();
        for Line { inst, role, .. } in code.in_order() {
            let is_of_masks = match inst.op() {
                Some(Op::Copy) => inst.reads().filter_map(RegOperand::vreg).any(|from| shared.contains(&from)),
                op => op == Some(Op::MachinePhi) || matches!(role, LaneRole::Logic(_) | LaneRole::Move),
            };
            for (def, vreg) in inst.writes().filter_map(|def| Some((def, def.vreg()?))) {
                let is_shared = match code.bank(def) {
                    Some(Bank::Uniform) => true,
                    Some(Bank::LaneBit) => is_of_masks && code.function.reg(vreg).ty.is_some(),
                    Some(Bank::PerLane) => false,
                    None => self.is_only(vreg),
                };
                shared.extend(is_shared.then_some(vreg));
            }
        }
        shared
    }
}

/// Whether it is a boolean of each lane, or the register that a branch tests for them.
fn is_condition(code: &Code, reg: &RegOperand) -> bool {
    code.bank(reg) == Some(Bank::LaneBit)
        || code.pieces(reg).first().is_some_and(|piece| Some(piece.unit.as_str()) == code.description.lane_conditions)
}

fn may_be_mask(code: &Code, reg: &RegOperand) -> bool {
    let is_whole = reg.sub.is_none() && reg.vreg().is_some_and(|vreg| code.width(vreg) == Some(code.lanes));
    is_whole && matches!(code.bank(reg), None | Some(Bank::Uniform))
}

/// Whether each bit of its result comes from that bit of its operands, and nothing else comes of them.
pub(super) fn hands_on_bits(code: &Code, line @ Line { inst, role, .. }: Line) -> bool {
    let is_bitwise = inst.is_phi()
        || inst.op() == Some(Op::Copy)
        || matches!(role, LaneRole::Logic(_) | LaneRole::Move | LaneRole::Select);
    let mut others = inst.writes().skip(1);
    is_bitwise
        && inst.defs.first().is_some_and(|def| may_be_mask(code, def))
        && others.all(|def| !is_read_after(code, line, def))
}

/// In its own block, which is where a flag is mostly read.
fn is_read_after(code: &Code, line: Line, def: &RegOperand) -> bool {
    let is_it = |reg: &RegOperand| reg.reg == def.reg;
    let mut later = code.lines[line.index + 1..code.indices(line.block).end].iter().map(|it| it.inst);
    later.find(|inst| inst.reads().chain(inst.writes()).any(is_it)).is_some_and(|inst| inst.reads().any(is_it))
}

/// Those of `waiting` that may be masks, and all whose bits are handed on to them.
fn with_origins(code: &Code, mut waiting: Vec<VReg>) -> FxHashSet<VReg> {
    let mut found = FxHashSet::default();
    while let Some(vreg) = waiting.pop() {
        if may_be_mask(code, &vreg.into()) && found.insert(vreg) {
            let line = code.definition(vreg).filter(|&line| hands_on_bits(code, line));
            waiting.extend(line.into_iter().flat_map(|line| line.inst.reads()).filter_map(RegOperand::vreg));
        }
    }
    found
}
