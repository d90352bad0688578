//! What rewrites find their way round a function with, and add code by.

use mirtv_ir::{Cfg, Function, Inst, Op, Operand, Reg, RegInfo, Type, VReg};

use crate::programs::builder::constant_operand;
use crate::programs::dice::Dice;
use crate::programs::structured::Platform;
use crate::programs::text;

/// A function that is being rewritten. Indexing it by a [`Spot`] gives an instruction.
pub(super) struct Editor<'d> {
    pub function: Function,
    pub platform: &'static Platform,
    pub dice: &'d mut dyn Dice,
}

/// The place of an instruction, or the end of a block. Code that is added here goes before it, and the spot moves on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Spot {
    pub block: usize,
    pub index: usize,
}

/// Whether the instruction is neither a phi nor one that ends its block.
pub(super) fn is_plain(inst: &Inst) -> bool {
    let name = inst.opcode.name();
    let leaves =
        matches!(name, "G_BRJT" | "G_BRINDIRECT") || name.starts_with("TCRETURN") || name.starts_with("PseudoTAIL");
    let branches = inst.operands.iter().any(|operand| matches!(operand, Operand::Block(_)));
    !inst.is_phi() && !inst.is_return() && !leaves && !branches
}

/// Also an atomic that gives what it has read.
pub(super) fn is_load(inst: &Inst) -> bool {
    !inst.memory.is_empty() && !inst.defs.is_empty()
}

/// The virtual result of an instruction that has just one.
pub(super) fn result(inst: &Inst) -> Option<VReg> {
    match &inst.defs[..] {
        [only] => only.vreg(),
        _ => None,
    }
}

impl std::ops::Index<Spot> for Editor<'_> {
    type Output = Inst;

    fn index(&self, spot: Spot) -> &Inst {
        &self.function.blocks[spot.block].insts[spot.index]
    }
}

impl std::ops::IndexMut<Spot> for Editor<'_> {
    fn index_mut(&mut self, spot: Spot) -> &mut Inst {
        &mut self.function.blocks[spot.block].insts[spot.index]
    }
}

impl Editor<'_> {
    /// In layout order.
    pub(super) fn spots(&self, is_wanted: impl Fn(&Inst) -> bool) -> Vec<Spot> {
        let blocks = self.function.blocks.iter().enumerate();
        let all = blocks.flat_map(|(block, body)| (0..body.insts.len()).map(move |index| Spot { block, index }));
        all.filter(|&spot| is_wanted(&self[spot])).collect()
    }

    pub(super) fn pick(&mut self, is_wanted: impl Fn(&Inst) -> bool) -> Option<Spot> {
        let spots = self.spots(is_wanted);
        self.dice.pick_from(spots)
    }

    /// A plain instruction. Constants, casts and copies are most of a function, so those with an effect come first.
    pub(super) fn pick_telling(&mut self) -> Option<Spot> {
        let is_dull =
            |inst: &Inst| matches!(inst.op(), Some(Op::Constant | Op::Copy | Op::ZExt | Op::SExt | Op::Trunc));
        let preferred = match self.dice.below(4) {
            0 | 1 => self.pick(|inst| is_plain(inst) && (!inst.memory.is_empty() || inst.defs.is_empty())),
            2 => self.pick(|inst| is_plain(inst) && !is_dull(inst)),
            _ => None,
        };
        preferred.or_else(|| self.pick(is_plain))
    }

    /// After the block's phis.
    pub(super) fn start(&self, block: usize) -> Spot {
        Spot { block, index: self.function.blocks[block].insts.iter().take_while(|inst| inst.is_phi()).count() }
    }

    /// Before the block's branches or its return.
    pub(super) fn end(&self, block: usize) -> Spot {
        let insts = &self.function.blocks[block].insts;
        Spot { block, index: insts.iter().position(|inst| !inst.is_phi() && !is_plain(inst)).unwrap_or(insts.len()) }
    }

    pub(super) fn ty(&self, vreg: VReg) -> Option<Type> {
        self.function.reg(vreg).ty
    }

    pub(super) fn definition(&self, operand: &Operand) -> Option<&Inst> {
        let vreg = operand.vreg()?;
        self.function.insts().find(|inst| result(inst) == Some(vreg))
    }

    /// The operands of the instruction that defines `operand`, if it is an `op`.
    pub(super) fn operands_of(&self, op: Op, operand: &Operand) -> Option<Vec<Operand>> {
        self.definition(operand).filter(|inst| inst.op() == Some(op)).map(|inst| inst.operands.clone())
    }

    pub(super) fn constant_in(&self, operand: &Operand) -> Option<i64> {
        match self.operands_of(Op::Constant, operand)?.first()? {
            Operand::Const { bits, value } => match constant_operand(*bits, value) {
                Operand::Const { value, .. } => i64::try_from(value).ok(),
                _ => None,
            },
            _ => None,
        }
    }

    /// The base and the constant offset of a pointer. Unless that offset `fits`, the pointer is its own base.
    pub(super) fn base_and_offset(&self, pointer: &Operand, fits: impl Fn(i64) -> bool) -> (Operand, i64) {
        if let Some(sum) = self.operands_of(Op::PtrAdd, pointer)
            && let Some(offset) = self.constant_in(&sum[1]).filter(|&offset| fits(offset))
        {
            return (sum[0].clone(), offset);
        }
        (pointer.clone(), 0)
    }

    /// The other registers of `like`'s type and class that are defined on every path to `spot`, in layout order.
    pub(super) fn available(&self, spot: Spot, like: VReg) -> Vec<VReg> {
        let (cfg, wanted) = (Cfg::new(&self.function), self.function.reg(like));
        let comes_before = |at: &Spot| {
            if at.block == spot.block { at.index < spot.index } else { cfg.dominates(at.block, spot.block) }
        };
        let is_alike = |info: &RegInfo| info.ty == wanted.ty && info.class == wanted.class;
        let defs = self.spots(|_| true).into_iter().filter(comes_before).flat_map(|at| &self[at].defs);
        defs.filter_map(|def| def.vreg()).filter(|&vreg| vreg != like && is_alike(self.function.reg(vreg))).collect()
    }

    pub(super) fn insert(&mut self, spot: &mut Spot, inst: Inst) {
        self.function.blocks[spot.block].insts.insert(spot.index, inst);
        spot.index += 1;
    }

    pub(super) fn remove(&mut self, spot: Spot) -> Inst {
        self.function.blocks[spot.block].insts.remove(spot.index)
    }

    pub(super) fn emit(&mut self, spot: &mut Spot, op: Op, ty: Type, operands: &[Operand]) -> Operand {
        let vreg = self.function.new_reg(ty);
        self.insert(spot, Inst::new(op, [vreg.into()], operands.to_vec()));
        vreg.into()
    }

    pub(super) fn constant(&mut self, spot: &mut Spot, bits: u32, value: i64) -> Operand {
        self.emit(spot, Op::Constant, Type::scalar(bits), &[constant_operand(bits, &value.into())])
    }

    pub(super) fn offset_pointer(&mut self, spot: &mut Spot, pointer: &Operand, bytes: i64) -> Option<Operand> {
        let ty = self.ty(pointer.vreg()?)?;
        let offset = self.constant(spot, self.function.target.index_bits(ty.address_space()?), bytes);
        Some(self.emit(spot, Op::PtrAdd, ty, &[pointer.clone(), offset]))
    }

    pub(super) fn new_reg_like(&mut self, vreg: VReg) -> VReg {
        self.function.add_reg(RegInfo { name: None, ..self.function.reg(vreg).clone() })
    }

    /// A register with a class and no type.
    pub(super) fn new_reg_in(&mut self, class: &str) -> VReg {
        self.function.add_reg(RegInfo { name: None, ty: None, class: Some(class.into()) })
    }

    pub(super) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.function.blocks.iter_mut().flat_map(|block| &mut block.insts).flat_map(|inst| &mut inst.operands)
    }

    /// Each operand that reads `vreg`.
    pub(super) fn uses(&mut self, vreg: VReg) -> Vec<&mut Reg> {
        let regs = self.operands_mut().filter_map(|operand| match operand {
            Operand::Reg(reg) => Some(&mut reg.reg),
            _ => None,
        });
        regs.filter(|reg| **reg == Reg::Virtual(vreg)).collect()
    }

    pub(super) fn replace_all_uses(&mut self, old: VReg, new: VReg) {
        self.uses(old).into_iter().for_each(|reg| *reg = Reg::Virtual(new));
    }

    /// Deletes generic instructions that only compute, and whose results nothing reads.
    pub(super) fn drop_dead_code(&mut self) {
        let mut reads = vec![0; self.function.regs.len()];
        let read_by = |inst: &Inst| inst.reads().filter_map(|reg| reg.vreg()).collect::<Vec<VReg>>();
        self.function.insts().flat_map(read_by).for_each(|vreg| reads[vreg.index()] += 1);
        for spot in self.spots(|inst| inst.op().is_some() && inst.memory.is_empty()).into_iter().rev() {
            if result(&self[spot]).is_some_and(|vreg| reads[vreg.index()] == 0) {
                read_by(&self.remove(spot)).into_iter().for_each(|vreg| reads[vreg.index()] -= 1);
            }
        }
    }

    /// Reads an instruction that names no virtual register.
    pub(super) fn parse(&self, inst: &str) -> Inst {
        let mut function = text::parsed(&format!("name: f\nbody: |\n  {inst}\n"), &self.function.target);
        function.blocks.remove(0).insts.remove(0)
    }
}
