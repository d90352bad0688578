//! Adding instructions to the block at hand.

use mirtv_ir::{Flags, Inst, Op, Opcode, Operand, Pred, Type, VReg};
use num_bigint::BigInt;

use super::{Result, Translator};
use crate::{limits, unsupported};

pub(super) const BOOL: Type = Type::scalar(1);

impl Translator<'_> {
    pub(super) fn push(&mut self, inst: Inst) -> &mut Inst {
        self.size += 1 + inst.defs.len() + inst.operands.len();
        let insts = &mut self.out.blocks[self.block].insts;
        insts.push(Inst { line: self.line, ..inst });
        let last = insts.len() - 1;
        &mut insts[last]
    }

    /// A short text can stand for a great many lanes and members.
    pub(super) fn check_size(&self) -> Result<()> {
        if self.size > limits::OPERANDS { unsupported("a function of this size") } else { Ok(()) }
    }

    /// The instruction that was added last.
    pub(super) fn last(&mut self) -> &mut Inst {
        self.out.blocks[self.block].insts.last_mut().expect("an instruction has just been added")
    }

    pub(super) fn ty(&self, register: VReg) -> Type {
        self.out.reg(register).ty.expect("each register here has a type")
    }

    pub(super) fn emit_many(
        &mut self,
        opcode: impl Into<Opcode>,
        types: &[Type],
        operands: impl IntoIterator<Item = Operand>,
    ) -> Vec<VReg> {
        let results = Vec::from_iter(types.iter().map(|&ty| self.out.new_reg(ty)));
        self.push(Inst::new(opcode, results.iter().map(|&it| it.into()), operands));
        results
    }

    pub(super) fn emit(
        &mut self,
        opcode: impl Into<Opcode>,
        ty: Type,
        operands: impl IntoIterator<Item = Operand>,
    ) -> VReg {
        self.emit_many(opcode, &[ty], operands)[0]
    }

    /// An instruction with one result, on registers alone.
    pub(super) fn apply(&mut self, op: Op, ty: Type, registers: &[VReg]) -> VReg {
        self.emit(op, ty, registers.iter().map(|&it| it.into()))
    }

    pub(super) fn apply_with(&mut self, flags: Flags, op: Op, ty: Type, registers: &[VReg]) -> VReg {
        let result = self.apply(op, ty, registers);
        self.last().flags = flags;
        result
    }

    pub(super) fn compare(&mut self, pred: Pred, a: VReg, b: VReg) -> VReg {
        self.emit(Op::ICmp, self.ty(a).with_element(BOOL), [Operand::Pred(pred), a.into(), b.into()])
    }

    /// In each lane. It must be an integer's or a pointer's type.
    pub(super) fn number(&mut self, ty: Type, value: impl Into<BigInt>) -> VReg {
        let constant = Operand::Const { bits: ty.element_bits(), value: value.into() };
        let lane = self.literal(Op::Constant, ty.element(), constant);
        self.splat(ty, lane)
    }

    /// An instruction with one operand that is no register. Each block makes it once.
    pub(super) fn literal(&mut self, op: impl Into<Opcode>, ty: Type, operand: Operand) -> VReg {
        let key = (ty, operand.clone());
        let register = self.constants.get(&key).copied().unwrap_or_else(|| self.emit(op, ty, [operand]));
        self.constants.insert(key, register);
        register
    }

    pub(super) fn poison(&mut self, ty: Type) -> VReg {
        self.emit("G_POISON", ty, [])
    }

    pub(super) fn assume(&mut self, condition: VReg) {
        self.emit_many("G_ASSUME", &[], [condition.into()]);
    }

    /// Of the bits that both define.
    pub(super) fn assume_equal(&mut self, a: VReg, b: VReg) {
        self.emit_many("G_ASSUME_EQUAL", &[], [a.into(), b.into()]);
    }

    /// `value` itself, if it has the lanes of `ty` already.
    pub(super) fn splat(&mut self, ty: Type, value: VReg) -> VReg {
        let own = self.ty(value);
        if own.is_vector() { value } else { self.vector(ty.with_element(own), &vec![value; ty.lanes() as usize]) }
    }

    pub(super) fn vector(&mut self, ty: Type, lanes: &[VReg]) -> VReg {
        if ty.is_vector() { self.apply(Op::BuildVector, ty, lanes) } else { lanes[0] }
    }

    pub(super) fn lanes(&mut self, value: VReg) -> Vec<VReg> {
        let ty = self.ty(value);
        self.split(value, ty.element(), ty.lanes())
    }

    /// Into `count` parts of a type, from the low end.
    pub(super) fn split(&mut self, value: VReg, part: Type, count: u32) -> Vec<VReg> {
        if count == 1 {
            vec![value]
        } else {
            self.emit_many(Op::UnmergeValues, &vec![part; count as usize], [value.into()])
        }
    }

    /// To lanes of so many bits, by `widen` or by truncation.
    pub(super) fn resize(&mut self, value: VReg, bits: u32, widen: Op) -> VReg {
        let ty = self.ty(value);
        match bits.cmp(&ty.element_bits()) {
            std::cmp::Ordering::Equal => value,
            order => {
                let op = if order.is_gt() { widen } else { Op::Trunc };
                self.apply(op, ty.with_element(Type::scalar(bits)), &[value])
            }
        }
    }
}
