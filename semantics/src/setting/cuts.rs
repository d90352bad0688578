//! The places at which both functions are cut into pieces, and the registers that a piece hands to the next.
//!
//! A piece runs from a cut up to the next ones, and has no cycle. Any cuts are sound, since refinement demands that both
//! functions arrive at the same one.

use std::collections::BTreeMap;

use mirtv_ir::target::{Control, Piece, Rest, Role};
use mirtv_ir::{Cfg, Function, Inst, Name, Op, Operand, Reg, RegFlags, RegOperand, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Cut, Halt, Result, Setting, Side};

/// A place between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The block's place in `Function::blocks`.
    pub block: usize,
    /// How many of its instructions come before.
    pub offset: usize,
}

pub struct Cuts {
    sides: [Division; 2],
    /// The units that either function may have written when it gets to a cut.
    pub(crate) written: Vec<Piece>,
    /// For each cut, which of those both functions must agree on there. Of the others, nothing is assumed.
    live: Vec<Vec<bool>>,
}

/// How one function is divided.
pub(crate) struct Division {
    pub cfg: Cfg,
    /// That of the entry is where its block starts, though a branch there does not lead to it.
    pub positions: Vec<Position>,
    pub cuts: FxHashMap<Position, Cut>,
}

impl Cuts {
    /// Each pair is a position in the source and one in the target. They become the cuts after [`Cut::ENTRY`].
    pub fn new(setting: &Setting, source: &Function, target: &Function, pairs: &[[Position; 2]]) -> Result<Cuts> {
        let divide = |function, side: usize| Division::new(function, pairs.iter().map(|pair| pair[side]));
        let sides = [divide(source, 0)?, divide(target, 1)?];
        if sides.iter().any(|side| side.lacking().is_some()) && !fault!(SharedBlocksKeepValues) {
            return Err(Halt::CannotCut("the blocks where paths from several cuts meet could not be paired"));
        }
        let mut written = BTreeMap::new();
        for (function, division) in [source, target].into_iter().zip(&sides) {
            for inst in division.before_cuts(function) {
                written
                    .extend(writes(setting, inst)?.into_iter().map(|(piece, _)| (piece.unit.clone(), piece.whole())));
            }
        }
        let written: Vec<Piece> = written.into_values().collect();
        if written.iter().any(|unit| unit.unit_bits.is_none()) {
            return Err(Halt::CannotCut("a register of unknown width is written before a cut"));
        }
        let live = Liveness { setting, units: &written, used: used_registers(source) }.at_cuts(source, &sides[0])?;
        Ok(Cuts { sides, written, live })
    }

    /// A block of a function that must be a cut too, if it is cut at `positions`.
    pub fn lacking(function: &Function, positions: impl Iterator<Item = Position>) -> Option<usize> {
        Division::new(function, positions).ok()?.lacking()
    }

    /// In the order in which they were given, the entry first.
    pub fn all(&self) -> impl Iterator<Item = Cut> + use<> {
        (0..self.live.len()).map(Cut)
    }

    pub fn position(&self, side: Side, cut: Cut) -> Position {
        self.of(side).positions[cut.0]
    }

    /// Whether the source passes `earlier` on every way to `cut`, which is another.
    pub fn dominates(&self, earlier: Cut, cut: Cut) -> bool {
        let [ours, theirs] = [earlier, cut].map(|cut| self.position(Side::Source, cut));
        match (earlier, cut) {
            (_, Cut::ENTRY) => false,
            (Cut::ENTRY, _) => true,
            _ if ours.block == theirs.block => ours.offset < theirs.offset,
            _ => self.sides[0].cfg.dominates(ours.block, theirs.block),
        }
    }

    pub(crate) fn of(&self, side: Side) -> &Division {
        &self.sides[usize::from(side != Side::Source)]
    }

    /// Each written unit, and whether both functions agree on it.
    pub(crate) fn units(&self, cut: Cut) -> impl Iterator<Item = (&Piece, bool)> {
        self.written.iter().zip(self.live[cut.0].iter().copied())
    }
}

impl Division {
    fn new(function: &Function, others: impl Iterator<Item = Position>) -> Result<Division> {
        let positions: Vec<Position> = [Position { block: 0, offset: 0 }].into_iter().chain(others).collect();
        let cuts: FxHashMap<Position, Cut> = positions.iter().copied().zip((0..).map(Cut)).skip(1).collect();
        // A cut inside a block comes after its phis, and before its branches.
        let is_legal = |&Position { block, offset }: &Position| {
            let Some((before, after)) = function.blocks.get(block).and_then(|it| it.insts.split_at_checked(offset))
            else {
                return false;
            };
            let is_branch = |inst: &Inst| {
                let names_block = inst.operands.iter().any(|it| matches!(it, Operand::Block(_)));
                !inst.is_phi() && names_block || function.target.description().is_indirect_branch(inst.opcode.name())
            };
            offset == 0 || !after.iter().any(Inst::is_phi) && !before.iter().any(is_branch)
        };
        if cuts.len() + 1 != positions.len() || !positions.iter().all(is_legal) {
            return Err(Halt::CannotCut("the functions do not have the same places"));
        }
        let division = Division { cfg: Cfg::new(function), positions, cuts };
        if division.cfg.back_edges().any(|(_, block)| !division.is_cut(block)) {
            return Err(Halt::CannotCut("the loops could not be paired"));
        }

        Ok(division)
    }

    /// Whether the piece of `earlier` runs before each time that `cut` is got to, and since the last such time.
    pub(crate) fn runs_before_each(&self, earlier: Cut, cut: Cut) -> bool {
        let [from, to] = [earlier, cut].map(|cut| self.positions[cut.0].block);
        if from == to || !self.cfg.dominates(from, to) {
            return false;
        }
        let (mut waiting, mut seen) = (self.cfg.predecessors(to).to_vec(), FxHashSet::default());
        while let Some(block) = waiting.pop() {
            if block != from && seen.insert(block) {
                waiting.extend(self.cfg.predecessors(block));
            }
        }
        !seen.contains(&to)
    }

    fn is_cut(&self, block: usize) -> bool {
        self.cuts.contains_key(&Position { block, offset: 0 })
    }

    /// What a block sets that lies in several pieces depends on which it last ran in, so no later piece may use that.
    fn lacking(&self) -> Option<usize> {
        self.shared_blocks()
            .into_iter()
            .find(|&block| self.positions.iter().any(|cut| self.cfg.dominates(block, cut.block)))
    }

    /// The blocks whose starts lie in several pieces.
    fn shared_blocks(&self) -> Vec<usize> {
        // The piece that the end of each block lies in, or `None` for several.
        let mut last: FxHashMap<usize, Option<Position>> = FxHashMap::default();
        for &position in &self.positions {
            let known = last.entry(position.block).or_insert(Some(position));
            *known = known.filter(|known| known.offset > position.offset).or(Some(position));
        }
        let mut shared = Vec::new();
        for &block in self.cfg.order().iter().skip(1).filter(|&&block| !self.is_cut(block)) {
            let mut owners =
                self.cfg.predecessors(block).iter().filter(|&&it| self.cfg.rank(it).is_some()).map(|it| last[it]);
            let first = owners.next().flatten();
            let owner = first.filter(|_| owners.all(|other| other == first));
            shared.extend(owner.is_none().then_some(block));
            last.entry(block).or_insert(owner);
        }
        shared
    }

    /// The virtual registers that are used past a cut or the end of their block, but for those that only phis use.
    pub(crate) fn used_in_other_pieces(&self, function: &Function) -> Vec<VReg> {
        let (mut found, mut own) = (Vec::new(), FxHashSet::default());
        for (block, body) in function.blocks.iter().enumerate() {
            for (offset, inst) in body.insts.iter().enumerate() {
                if offset == 0 || self.cuts.contains_key(&Position { block, offset }) {
                    own.clear();
                }
                let used = inst.reads().filter_map(RegOperand::vreg).filter(|_| !inst.is_phi());
                found.extend(used.filter(|vreg| !own.contains(vreg)));
                own.extend(inst.writes().filter_map(RegOperand::vreg));
            }
        }
        found
    }

    /// All instructions that a cut may follow.
    fn before_cuts<'f>(&self, function: &'f Function) -> impl Iterator<Item = &'f Inst> {
        let mut ends: Vec<usize> = (function.blocks.iter().enumerate())
            .map(|(index, block)| if self.cfg.successors(index).is_empty() { 0 } else { block.insts.len() })
            .collect();
        self.positions.iter().for_each(|it| ends[it.block] = ends[it.block].max(it.offset));
        ends.iter_mut().filter(|_| self.cuts.is_empty()).for_each(|end| *end = 0);
        function.blocks.iter().zip(ends).flat_map(|(block, end)| &block.insts[..end])
    }
}

fn pieces(setting: &Setting, reg: &RegOperand) -> Result<Vec<Piece>> {
    match &reg.reg {
        Reg::Physical(name) if name != "noreg" && !setting.description.ambient.contains(&name.as_str()) => {
            Ok(setting.layout(name)?.pieces.into_iter().filter(|piece| piece.role != Role::Zero).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// What an instruction may write, each with whether nothing is left of what its unit held.
fn writes(setting: &Setting, inst: &Inst) -> Result<Vec<(Piece, bool)>> {
    let mut found = Vec::new();
    for def in inst.writes() {
        let replaces = |piece: &Piece| !matches!(piece.part, Some((_, Rest::Kept)));
        found.extend(pieces(setting, def)?.into_iter().map(|piece| (piece.clone(), replaces(&piece))));
    }
    let is_frame = matches!(setting.control(inst), Some(Control::OpenCallFrame | Control::CloseCallFrame));
    if is_frame || matches!(inst.opcode.name(), "G_DYN_STACKALLOC" | "G_STACKRESTORE") {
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
    let (mut used, insts) = (FxHashSet::default(), Vec::from_iter(function.insts()));
    let only_hands_on = |inst: &Inst| matches!(inst.op(), Some(Op::Copy | Op::AssertSext | Op::AssertZext | Op::Trunc));
    let (moves, others): (Vec<&Inst>, _) = insts.into_iter().partition(|inst| only_hands_on(inst));
    used.extend(others.into_iter().flat_map(Inst::reads).filter_map(RegOperand::vreg));
    for inst in moves.into_iter().rev() {
        if inst.writes().any(|def| def.vreg().is_none_or(|vreg| used.contains(&vreg))) {
            used.extend(inst.reads().filter_map(RegOperand::vreg));
        }
    }
    used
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
        let (mut at_cuts, mut at_starts) =
            (vec![none.clone(); division.positions.len()], vec![none; function.blocks.len()]);
        let (at_exit, mut is_stale) = (self.at_exit(function), vec![true; function.blocks.len()]);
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
                    insts.get(offset).map_or(Ok(()), |inst| self.step_back(inst, &mut live))?;
                    if let Some(cut) = division.cuts.get(&Position { block, offset }) {
                        at_cuts[cut.0].clone_from(&live);
                    }
                }
                if live != at_starts[block] {
                    at_starts[block] = live;
                    division.cfg.predecessors(block).iter().for_each(|&before| is_stale[before] = true);
                }
            }
            (0..is_stale.len()).filter(|&block| division.cfg.rank(block).is_none()).for_each(|it| is_stale[it] = false);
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
            self.units
                .binary_search_by(|unit| unit.unit.cmp(&piece.unit))
                .into_iter()
                .for_each(|at| live[at] = is_live);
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
