//! The register units that instructions write, and those of them that are live at each cut.

use mirtv_ir::target::{Control, Piece, Rest, Role};
use mirtv_ir::{Function, Inst, Name, Op, Operand, Reg, RegFlags, RegOperand, VReg};
use rustc_hash::FxHashSet;

use super::division::{Division, Position};
use crate::setting::text::sets_stack_pointer;
use crate::{Halt, Result, Setting};

fn pieces(setting: &Setting, reg: &RegOperand) -> Result<Vec<Piece>> {
    match &reg.reg {
        Reg::Physical(name) if name != "noreg" && !setting.description.ambient.contains(&name.as_str()) => {
            Ok(setting.layout(name)?.pieces.into_iter().filter(|piece| piece.role != Role::Zero).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// What an instruction may write, each with whether nothing is left of what its unit held.
pub(super) fn writes(setting: &Setting, inst: &Inst) -> Result<Vec<(Piece, bool)>> {
    let mut found = Vec::new();
    for def in inst.writes() {
        let replaces = |piece: &Piece| !matches!(piece.part, Some((_, Rest::Kept)));
        found.extend(pieces(setting, def)?.into_iter().map(|piece| (piece.clone(), replaces(&piece))));
    }
    let is_frame = matches!(setting.control(inst), Some(Control::OpenCallFrame | Control::CloseCallFrame));
    if is_frame || sets_stack_pointer(inst) {
        let name = setting.description.stack_pointer.ok_or(Halt::CannotCut("the stack pointer is not known"))?;
        found.extend(pieces(setting, &RegOperand::physical(name))?.into_iter().map(|piece| (piece, false)));
    }
    for operand in &inst.operands {
        let mask = if let Operand::Other(name) = operand { setting.description.mask(name) } else { None };
        found.extend(setting.calls.clobbered(mask).iter().map(|(unit, kept)| (unit.clone(), kept.is_none())));
    }
    Ok(found)
}

/// Those that are read, other than by a copy, a hint or a truncation whose own result is not.
fn used_registers(function: &Function) -> FxHashSet<VReg> {
    let mut used = FxHashSet::default();
    let only_hands_on = |inst: &Inst| matches!(inst.op(), Some(Op::Copy | Op::AssertSext | Op::AssertZext | Op::Trunc));
    let (moves, others): (Vec<&Inst>, _) = function.insts().partition(|inst| only_hands_on(inst));
    used.extend(others.into_iter().flat_map(Inst::reads).filter_map(RegOperand::vreg));
    for inst in moves.into_iter().rev() {
        if inst.writes().any(|def| def.vreg().is_none_or(|vreg| used.contains(&vreg))) {
            used.extend(inst.reads().filter_map(RegOperand::vreg));
        }
    }
    used
}

/// For each cut, which of `units` the source needs there.
pub(super) fn at_cuts(
    setting: &Setting,
    source: &Function,
    division: &Division,
    units: &[Piece],
) -> Result<Vec<Vec<bool>>> {
    Liveness { setting, units, used: used_registers(source) }.at_cuts(source, division)
}

/// Which units the source may read, or its caller look at. A mistake here only costs a proof.
struct Liveness<'s> {
    setting: &'s Setting<'s>,
    units: &'s [Piece],
    /// The virtual registers that something reads.
    used: FxHashSet<VReg>,
}

impl Liveness<'_> {
    fn at_cuts(&self, function: &Function, division: &Division) -> Result<Vec<Vec<bool>>> {
        let none = vec![false; self.units.len()];
        let mut at_cuts = vec![none.clone(); division.positions.len()];
        let mut at_starts = vec![none; function.blocks.len()];
        let at_exit = self.at_exit(function);
        let mut is_stale = vec![true; function.blocks.len()];
        while !self.units.is_empty() && is_stale.contains(&true) {
            for &block in division.cfg.order().iter().rev() {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let (successors, insts) = (division.cfg.successors(block), &function.blocks[block].insts);
                let returns =
                    |inst: &Inst| matches!(self.setting.control(inst), Some(Control::Return(..) | Control::TailCall));
                let leaves =
                    insts.last().is_some_and(returns) || successors.is_empty() && self.setting.dead_ends_return;
                let is_live =
                    |unit: usize| leaves && at_exit[unit] || successors.iter().any(|&next| at_starts[next][unit]);
                let mut live: Vec<bool> = (0..self.units.len()).map(is_live).collect();
                for offset in (0..=insts.len()).rev() {
                    if let Some(inst) = insts.get(offset) {
                        self.step_back(inst, &mut live)?;
                    }
                    if let Some(cut) = division.cuts.get(&Position { block, offset }) {
                        at_cuts[cut.0].clone_from(&live);
                    }
                }
                if live != at_starts[block] {
                    at_starts[block] = live;
                    division.cfg.predecessors(block).iter().for_each(|&before| is_stale[before] = true);
                }
            }
            // A block that cannot be reached is never visited.
            for (block, is_stale) in is_stale.iter_mut().enumerate() {
                *is_stale &= division.cfg.rank(block).is_some();
            }
        }
        Ok(at_cuts)
    }

    fn at_exit(&self, function: &Function) -> Vec<bool> {
        let named = function.insts().flat_map(|inst| &inst.defs).flat_map(|def| pieces(self.setting, def)).flatten();
        let named: FxHashSet<Name> = named.map(|piece| piece.unit).collect();
        let is_seen = |unit: &Piece| unit.role != Role::Scratch || named.contains(&unit.unit);
        self.units.iter().map(|unit| is_seen(unit) && self.setting.calls.is_observed(&unit.unit)).collect()
    }

    fn step_back(&self, inst: &Inst, live: &mut [bool]) -> Result<()> {
        // The translator copies a call's result even if nothing wants it, and `livevars` later marks that as dead.
        let is_unused = |def: &RegOperand| def.vreg().is_some_and(|vreg| !self.used.contains(&vreg));
        if inst.op() == Some(Op::Copy) && inst.writes().all(is_unused) {
            return Ok(());
        }
        let mut set = |piece: &Piece, is_live| {
            if let Ok(at) = self.units.binary_search_by(|unit| unit.unit.cmp(&piece.unit)) {
                live[at] = is_live;
            }
        };
        writes(self.setting, inst)?.iter().filter(|(_, replaces)| *replaces).for_each(|(piece, _)| set(piece, false));
        let unnamed = self.setting.description.stack_pointer.into_iter();
        let unnamed = unnamed.chain(self.setting.calls.shared.iter().map(Name::as_str));
        let reads_them = self.setting.frees_stack || self.setting.control(inst).is_some();
        let unnamed = Vec::from_iter(unnamed.filter(|_| reads_them).map(RegOperand::physical));
        for reg in inst.reads().filter(|reg| !reg.flags.contains(RegFlags::UNDEF)).chain(&unnamed) {
            pieces(self.setting, reg)?.iter().for_each(|piece| set(piece, true));
        }
        Ok(())
    }
}
