//! The cuts of one function, and the pieces that its blocks lie in.

use mirtv_ir::{Cfg, Function, Inst, RegOperand, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::setting::text::branches_to_block;
use crate::{Cut, Halt, Result};

/// A place between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The block's place in `Function::blocks`.
    pub block: usize,
    /// How many of its instructions come before.
    pub offset: usize,
}

/// How one function is divided.
pub(crate) struct Division {
    pub cfg: Cfg,
    /// That of the entry is where its block starts, though a branch there does not lead to it.
    pub positions: Vec<Position>,
    pub cuts: FxHashMap<Position, Cut>,
}

impl Division {
    pub(super) fn new(function: &Function, others: impl Iterator<Item = Position>) -> Result<Division> {
        let positions: Vec<Position> = [Position { block: 0, offset: 0 }].into_iter().chain(others).collect();
        let cuts: FxHashMap<Position, Cut> = positions.iter().copied().zip((0..).map(Cut)).skip(1).collect();
        // A cut inside a block comes after its phis, and before its branches.
        let is_legal = |&Position { block, offset }: &Position| {
            let Some((before, after)) = function.blocks.get(block).and_then(|it| it.insts.split_at_checked(offset))
            else {
                return false;
            };
            let is_branch = |inst: &Inst| {
                branches_to_block(inst) || function.target.description().is_indirect_branch(inst.opcode.name())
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
    pub(super) fn lacking(&self) -> Option<usize> {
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
    pub(super) fn before_cuts<'f>(&self, function: &'f Function) -> impl Iterator<Item = &'f Inst> {
        let mut ends = vec![0; function.blocks.len()];
        if !self.cuts.is_empty() {
            for (index, block) in function.blocks.iter().enumerate() {
                if !self.cfg.successors(index).is_empty() {
                    ends[index] = block.insts.len();
                }
            }
            for &Position { block, offset } in &self.positions {
                ends[block] = ends[block].max(offset);
            }
        }
        function.blocks.iter().zip(ends).flat_map(|(block, end)| &block.insts[..end])
    }
}
