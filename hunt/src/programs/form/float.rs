//! The well-typed forms of the opcodes on floats.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{FloatFormat, Operand, Type};

use super::{Forms, ResultsAndSlots, Slot, imm, with_width};
use crate::programs::edges::Role;
use crate::programs::float::edges::{classes, predicate};
use crate::programs::ops;

impl Forms<'_> {
    /// The results and operands of an opcode on floats. `ty` is an integer's type only where that is all it reads.
    pub(super) fn float(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        if matches!(op, SiToFp | UiToFp) {
            let format = self.format(|_| ty.element_bits() <= 128)?;
            return Some((vec![ty.with_element(format.ty())], vec![Slot::Reg(ty, Role::Rounded(format))]));
        }
        let format = FloatFormat::of(ty).filter(|format| self.types.formats(self.abi).contains(format))?;
        let float = |ty: Type| Some(Slot::Reg(ty, Role::Float(FloatFormat::of(ty)?)));
        let (x, boolean) = (float(ty)?, with_width(ty, 1));
        let one = |slots: Vec<Slot>| (vec![ty], slots);
        Some(match op {
            FCopySign if self.dice.one_in(3) => one(vec![x, float(ty.with_element(self.format(|_| true)?.ty()))?]),
            FLdexp | StrictFLdexp => {
                one(vec![x, Slot::Reg(with_width(ty, self.dice.pick(&[32, 32, 16, 64])), Role::Exponent(format))])
            }
            FPowI => one(vec![x, Slot::Reg(Type::scalar(32), Role::Exponent(format))]),
            FFrexp => (vec![ty, with_width(ty, self.dice.pick(&[32, 32, 16]))], vec![x]),
            FModf | FSinCos => (vec![ty, ty], vec![x]),
            FCmp => (vec![boolean], vec![Slot::Fixed(Operand::FloatPred(predicate(self.dice))), x.clone(), x]),
            IsFpClass => (vec![boolean], vec![x, imm(classes(self.dice))]),
            FpExt => (vec![ty.with_element(self.format(|to| to.bits() > format.bits())?.ty())], vec![x]),
            FpTrunc | FpTruncRound => {
                let result = ty.with_element(self.format(|to| to.bits() < format.bits())?.ty());
                // Towards zero, to the nearest, upwards and downwards.
                let rounding = (op == FpTruncRound).then(|| imm(self.dice.below(4) as u32));
                (vec![result], [x].into_iter().chain(rounding).collect())
            }
            FpToSi | FpToUi | FpToSiSat | FpToUiSat => (vec![self.resized(ty, |bits| bits <= 128)?], vec![x]),
            LRound | LRint => (vec![with_width(ty, self.dice.pick(&[32, 64]))], vec![x]),
            LlRound | LlRint => (vec![with_width(ty, 64)], vec![x]),
            _ if ops::family(op) != Some("float-reduce") => {
                let count = (0..3).take_while(|&at| op.takes_float(at)).count();
                one(vec![x; count])
            }
            _ if !ty.is_vector() => return None,
            ReduceSeqFAdd | ReduceSeqFMul => (vec![ty.element()], vec![float(ty.element())?, x]),
            _ => (vec![ty.element()], vec![x]),
        })
    }

    fn format(&mut self, allow: impl Fn(FloatFormat) -> bool) -> Option<FloatFormat> {
        self.dice.pick_from(self.types.formats(self.abi).iter().copied().filter(|&format| allow(format)))
    }
}
