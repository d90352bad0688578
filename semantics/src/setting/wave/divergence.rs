//! Which registers may differ between the active lanes.
//!
//! A run finds that out by itself for all but phis, and holds this to it. What it cannot see is lanes that come to a phi
//! by different paths.

use mirtv_ir::target::{Bank, Role};
use mirtv_ir::{Name, Op, Operand, RegFlags, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Line};
use super::masks::hands_on_bits;
use super::{Fate, Wave};
use crate::isa::LaneRole;

impl Wave {
    pub(super) fn find_divergence(&mut self, code: &Code) {
        let mut parted = FxHashSet::default();
        loop {
            let known = (self.divergent.len(), parted.len());
            for &block in code.cfg.order() {
                // Whether each unit that the block has written may differ.
                let mut units = FxHashMap::default();
                for line in code.lines_of(block) {
                    let is_divergent = self.may_differ(code, line, &units);
                    for def in line.inst.writes() {
                        units.extend(code.pieces(def).into_iter().map(|piece| (piece.unit, is_divergent)));
                        let is_odd_mask = |&vreg: &_| self.is_used_as_mask(vreg) && !gives_plain_mask(code, line);
                        self.divergent.extend(def.vreg().filter(|vreg| is_divergent || is_odd_mask(vreg)));
                    }
                    let may_part = line.inst.op() == Some(Op::BrCond) && !self.waits_at.contains_key(&block);
                    let is_for_all = || line.inst.reads().all(|reg| code.bank(reg) == Some(Bank::Uniform));
                    if may_part && is_divergent && !is_for_all() && parted.insert(block) {
                        self.part_for_good(code, block);
                    }
                    self.has_interplay |=
                        is_divergent && line.inst.operands.iter().any(|it| matches!(it, Operand::Block(_)));
                }
            }
            if known == (self.divergent.len(), parted.len()) {
                return;
            }
        }
    }

    /// After a generic branch with no intrinsic, nothing says where the lanes meet again.
    fn part_for_good(&mut self, code: &Code, branch: usize) {
        for block in code.reached(code.cfg.successors(branch), None) {
            self.partial.extend(code.indices(block));
            for line in code.lines_of(block).filter(|line| line.inst.is_phi() || !line.inst.memory.is_empty()) {
                let defs = line.inst.defs.iter().filter(|def| code.bank(def) != Some(Bank::Uniform));
                for vreg in defs.filter_map(RegOperand::vreg) {
                    self.divergent.insert(vreg);
                    for from in line.inst.reads().filter(|_| line.inst.is_phi()).filter_map(RegOperand::vreg) {
                        self.fates.entry((line.index, from)).or_insert(Fate::Scattered);
                    }
                }
            }
        }
    }

    fn may_differ(&self, code: &Code, line: Line, units: &FxHashMap<Name, bool>) -> bool {
        let Line { inst, role, index, .. } = line;
        let is_per_lane = |reg: &RegOperand| code.bank(reg) == Some(Bank::PerLane);
        let differs = |reg: &RegOperand| match reg.vreg() {
            _ if reg.flags.contains(RegFlags::UNDEF) => is_per_lane(reg),
            Some(vreg) => {
                let is_scattered =
                    |fate| fate != Fate::Lost || code.width(vreg) == Some(1) || self.is_used_as_mask(vreg);
                self.is_divergent(vreg) || self.fate(index, vreg).is_some_and(is_scattered)
            }
            None => code.pieces(reg).iter().any(|piece| {
                let inherited = piece.bank == Bank::PerLane || piece.role == Role::Scratch;
                let is_condition = Some(piece.unit.as_str()) == code.description.lane_conditions;
                !code.names_active_lanes(reg)
                    && (units.get(&piece.unit).copied().unwrap_or(inherited) || is_condition && !inst.defs.is_empty())
            }),
        };

        let mut spaces = inst.reads().filter_map(|reg| code.function.reg(reg.vreg()?).ty?.address_space());
        let loads_its_own = inst.memory.iter().any(|it| it.store || code.is_private(it.address_space))
            || !inst.memory.is_empty() && spaces.any(|space| code.is_private(space));
        let is_unwritten =
            matches!(inst.op(), Some(Op::ImplicitDef | Op::MachineImplicitDef)) && inst.defs.iter().any(is_per_lane);
        let is_at_join = inst.is_phi() && self.waits_at.values().any(|&join| join == line.block);
        match role {
            _ if is_at_join && inst.defs.iter().filter_map(RegOperand::vreg).any(|it| self.is_used_as_mask(it)) => true,
            LaneRole::Gathers => false,
            LaneRole::Own | LaneRole::Suspends { .. } | LaneRole::Breaks { .. } => true,
            _ if code.description.control(inst.opcode.name()).is_some() => true,
            _ => loads_its_own || is_unwritten || inst.reads().any(differs),
        }
    }
}

/// Whether the active lanes get the same bit of its result, if they agree on its operands.
fn gives_plain_mask(code: &Code, line: Line) -> bool {
    let is_plain = |operand: &Operand| match operand {
        Operand::Imm(number) => matches!(number, 0 | -1),
        Operand::Const { value, .. } => matches!(i64::try_from(value), Ok(0 | -1)),
        Operand::Reg(reg) if reg.flags.contains(RegFlags::UNDEF) => false,
        Operand::Reg(reg) => {
            code.names_active_lanes(reg)
                || reg.sub.is_none() && reg.vreg().is_some() && code.bank(reg) != Some(Bank::PerLane)
        }
        _ => matches!(operand, Operand::Block(_)),
    };
    matches!(line.role, LaneRole::Masks { result: Some(_), .. })
        || (hands_on_bits(code, line) || line.inst.op() == Some(Op::Constant))
            && line.inst.explicit().iter().all(is_plain)
}
