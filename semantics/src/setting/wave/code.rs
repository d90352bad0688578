//! A function as the analyses of its wave read it.

use std::ops::Range;

use mirtv_ir::target::{Bank, Description, Piece, Registers};
use mirtv_ir::{Cfg, Function, Inst, Operand, Reg, RegOperand, VReg};
use rustc_hash::FxHashSet;

use crate::isa::{Isa, LaneRole};

pub(super) struct Code<'f> {
    pub function: &'f Function,
    pub cfg: Cfg,
    pub lines: Vec<Line<'f>>,
    pub description: &'static Description,
    pub lanes: u32,
    registers: Registers,
    /// For each block, the index of its first line. The number of lines comes last.
    starts: Vec<usize>,
    definitions: Vec<Option<usize>>,
    banks: Vec<Option<Bank>>,
    pub is_ssa: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Line<'f> {
    pub inst: &'f Inst,
    pub index: usize,
    pub block: usize,
    pub role: LaneRole,
}

impl<'f> Code<'f> {
    pub(super) fn new(
        function: &'f Function,
        roles: Vec<LaneRole>,
        isa: &dyn Isa,
        registers: Registers,
        description: &'static Description,
    ) -> Self {
        let (mut lines, mut starts) = (Vec::new(), vec![0]);
        let (mut definitions, mut is_ssa) = (vec![None; function.regs.len()], true);
        for (block, body) in function.blocks.iter().enumerate() {
            for inst in &body.insts {
                let index = lines.len();
                lines.push(Line { inst, index, block, role: roles[index] });
                for vreg in inst.writes().filter_map(RegOperand::vreg) {
                    is_ssa &= definitions[vreg.index()].replace(index).is_none();
                }
            }
            starts.push(lines.len());
        }
        let bank = |(info, definition): (&mirtv_ir::RegInfo, &Option<usize>)| {
            let class = registers.class(info.class.as_deref()?, isa.lanes())?;
            Some(isa.bank(class, info.ty, definition.map(|index| lines[index].inst)))
        };
        let banks = function.regs.iter().zip(&definitions).map(bank).collect();
        let (cfg, lanes) = (Cfg::new(function), isa.lanes());
        Code { function, cfg, lines, description, lanes, registers, starts, definitions, banks, is_ssa }
    }

    pub(super) fn indices(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }

    pub(super) fn lines_of(&self, block: usize) -> impl Iterator<Item = Line<'f>> {
        self.lines[self.indices(block)].iter().copied().filter(|line| !line.inst.is_debug())
    }

    /// Those that can be reached. A definition comes before all its uses but those of phis.
    pub(super) fn in_order(&self) -> impl Iterator<Item = Line<'f>> {
        self.cfg.order().iter().flat_map(|&block| self.lines_of(block))
    }

    pub(super) fn definition(&self, vreg: VReg) -> Option<Line<'f>> {
        Some(self.lines[self.definitions[vreg.index()]?])
    }

    /// `None` before bank selection.
    pub(super) fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        match reg.vreg() {
            Some(vreg) => self.banks[vreg.index()],
            None => self.pieces(reg).first().map(|piece| piece.bank),
        }
    }

    /// That of a whole virtual register.
    pub(super) fn width(&self, vreg: VReg) -> Option<u32> {
        let info = self.function.reg(vreg);
        info.ty.map(|ty| ty.bits()).or_else(|| self.registers.class(info.class.as_deref()?, self.lanes)?.1)
    }

    /// None for a virtual register.
    pub(super) fn pieces(&self, reg: &RegOperand) -> Vec<Piece> {
        let Reg::Physical(name) = &reg.reg else { return Vec::new() };
        self.registers.layout(name).into_iter().flat_map(|layout| layout.pieces).collect()
    }

    /// Whether each lane may have its own bytes in an address space.
    pub(super) fn is_private(&self, number: u32) -> bool {
        self.description.space(number).is_none_or(|space| space.is_per_lane)
    }

    pub(super) fn names_active_lanes(&self, reg: &RegOperand) -> bool {
        matches!(&reg.reg, Reg::Physical(name) if self.description.active_lanes.contains(&name.as_str()))
    }

    /// Each register of a phi, with the block that it comes from.
    pub(super) fn arms(&self, phi: &'f Inst) -> impl Iterator<Item = (&'f RegOperand, usize)> {
        phi.explicit().chunks(2).filter_map(|arm| match arm {
            [Operand::Reg(reg), Operand::Block(id)] => Some((reg, self.cfg.position(*id)?)),
            _ => None,
        })
    }

    /// The blocks that can be reached from `starts` without entering `end`.
    pub(super) fn reached(&self, starts: &[usize], end: Option<usize>) -> FxHashSet<usize> {
        let (mut waiting, mut found) = (starts.to_vec(), FxHashSet::default());
        while let Some(block) = waiting.pop() {
            if Some(block) != end && found.insert(block) {
                waiting.extend(self.cfg.successors(block));
            }
        }
        found
    }
}
