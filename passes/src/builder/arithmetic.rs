//! Shorthands for constants, arithmetic, comparisons and changes of width. All work lane by lane on vectors.

use std::cmp::Ordering;

use mirtv_ir::{Flags, Op, Operand, Pred, Type, VReg};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{Builder, ones};
use crate::cpu::{S1, S32};

/// A second operand: a register, or a number that becomes a constant of the right type. An `f64` becomes a float.
pub trait Source {
    fn into_reg(self, b: &Builder, ty: Type) -> VReg;
}

impl Source for VReg {
    fn into_reg(self, _: &Builder, _: Type) -> VReg {
        self
    }
}

macro_rules! number_sources {
    ($($number:ty),*) => {$(
        impl Source for $number {
            fn into_reg(self, b: &Builder, ty: Type) -> VReg {
                b.constant(ty, self)
            }
        }
    )*};
}
number_sources!(i32, u32, u128, BigInt);

/// Whether a chain of carries adds or subtracts.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Add,
    Subtract,
}

impl Direction {
    /// That of `G_ADD`, `G_SUB`, or one of their unsigned forms with a carry.
    pub(crate) fn of(op: Op) -> Direction {
        if matches!(op, Op::Sub | Op::USubO | Op::USubE) { Direction::Subtract } else { Direction::Add }
    }
}

macro_rules! binary_ops {
    ($($method:ident $op:ident $name:literal)*) => {$(
        #[doc = concat!("`", $name, "`")]
        pub fn $method(&self, x: VReg, y: impl Source) -> VReg {
            self.binary(Op::$op, x, y)
        }
    )*};
}

impl Builder<'_> {
    /// The low bits of `value`, in each lane.
    pub fn constant(&self, ty: Type, value: impl Into<BigInt>) -> VReg {
        let bits = ty.element_bits();
        let value = value.into();
        if ty.is_vector() {
            return self.join_lanes(ty, &vec![self.constant(ty.element(), value); ty.lanes() as usize]);
        }
        // LLVM writes constants as signed.
        let value = match value.to_i64() {
            Some(small) if bits <= 64 => BigInt::from(small << (64 - bits) >> (64 - bits)),
            _ if value.bit(u64::from(bits) - 1) => value | !ones(bits),
            _ => value & ones(bits),
        };
        // A word that the block has already is used again, until banks tell such words apart.
        let word = value.to_i32().filter(|_| ty == S32 && self.bank.get().is_none());
        let known = word.and_then(|word| self.state.constants.get(&(word as u32)).copied());
        known.unwrap_or_else(|| self.emit_with(Op::Constant, ty, [Operand::Const { bits, value }]))
    }

    /// `G_IMPLICIT_DEF`
    pub fn undef(&self, ty: Type) -> VReg {
        self.emit(Op::ImplicitDef, ty, &[])
    }

    /// Any operation of one operand whose result has that operand's type.
    pub fn unary(&self, op: Op, x: VReg) -> VReg {
        self.emit(op, self.type_of(x), &[x])
    }

    /// Any operation whose result has the type of `x`. A number that is a shift's amount becomes an s32.
    pub fn binary(&self, op: Op, x: VReg, y: impl Source) -> VReg {
        let ty = self.type_of(x);
        let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr);
        self.emit(op, ty, &[x, y.into_reg(self, if is_shift { ty.with_element(S32) } else { ty })])
    }

    binary_ops! {
        add Add "G_ADD"
        sub Sub "G_SUB"
        mul Mul "G_MUL"
        and And "G_AND"
        or Or "G_OR"
        xor Xor "G_XOR"
        shl Shl "G_SHL"
        lshr LShr "G_LSHR"
        ashr AShr "G_ASHR"
    }

    /// `0 - x`
    pub fn neg(&self, x: VReg) -> VReg {
        self.sub(self.constant(self.type_of(x), 0), x)
    }

    /// `G_ICMP`, with a result of s1.
    pub fn icmp(&self, pred: Pred, x: VReg, y: impl Source) -> VReg {
        let ty = self.type_of(x);
        self.emit_with(Op::ICmp, ty.with_element(S1), [Operand::Pred(pred), x.into(), y.into_reg(self, ty).into()])
    }

    /// `G_SELECT`
    pub fn select(&self, condition: VReg, then: VReg, otherwise: impl Source) -> VReg {
        let ty = self.type_of(then);
        self.emit(Op::Select, ty, &[condition, then, otherwise.into_reg(self, ty)])
    }

    /// `x` at a width of `bits`: zero-extended, truncated or as it is.
    pub fn zext(&self, x: VReg, bits: u32) -> VReg {
        self.resize(Op::ZExt, x, bits)
    }

    /// `x` at a width of `bits`: sign-extended, truncated or as it is.
    pub fn sext(&self, x: VReg, bits: u32) -> VReg {
        self.resize(Op::SExt, x, bits)
    }

    /// `x` at a width of `bits`, where any new bits are undefined.
    pub fn anyext(&self, x: VReg, bits: u32) -> VReg {
        self.resize(Op::AnyExt, x, bits)
    }

    /// The low `bits` bits of `x`.
    pub fn trunc(&self, x: VReg, bits: u32) -> VReg {
        self.anyext(x, bits)
    }

    pub(crate) fn resize(&self, extension: Op, x: VReg, bits: u32) -> VReg {
        let ty = self.type_of(x);
        let op = match bits.cmp(&ty.element_bits()) {
            Ordering::Less => Op::Trunc,
            Ordering::Equal => return x,
            Ordering::Greater => extension,
        };
        self.emit(op, ty.with_element(Type::scalar(bits)), &[x])
    }

    pub(crate) fn extend(&self, is_signed: bool, x: VReg, bits: u32) -> VReg {
        self.resize(if is_signed { Op::SExt } else { Op::ZExt }, x, bits)
    }

    pub(crate) fn shift_right(&self, is_signed: bool, x: VReg, amount: impl Source) -> VReg {
        self.binary(if is_signed { Op::AShr } else { Op::LShr }, x, amount)
    }

    /// An operation with an s1 for its second result, such as `G_UADDO`.
    pub(crate) fn with_carry(&self, op: Op, operands: &[VReg]) -> [VReg; 2] {
        let types = [self.type_of(operands[0]), S1];
        let results = self.build(op, Flags::empty(), &types, operands.iter().map(|&vreg| vreg.into()));
        [results[0], results[1]]
    }
}
