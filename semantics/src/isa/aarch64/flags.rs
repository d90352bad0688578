//! `$nzcv`: how instructions set it, and the conditions on it.

use mirtv_ir::{FloatPred, Pred};

use crate::float::{Float, Fpu};
use crate::isa::cpu::{Kind, Operands, range};
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::{Compared, Comparison};
use crate::{Result, Word};

pub(super) const NZCV: &str = "nzcv";

// The even codes of LLVM's `AArch64CC::CondCode`. Each odd one is the opposite of the one before it.
const EQ: u32 = 0;
const HS: u32 = 2;
const MI: u32 = 4;
const VS: u32 = 6;
const HI: u32 = 8;
const GE: u32 = 10;
const GT: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct Flags<'a> {
    negative: Word<'a>,
    zero: Word<'a>,
    pub carry: Word<'a>,
    overflow: Word<'a>,
    /// What they are known to be the flags of.
    of: Option<Compared<'a>>,
}

impl<'a> Flags<'a> {
    pub(super) fn of_logic(result: Word<'a>) -> Self {
        let clear = result.number(1, 0);
        Flags { negative: result.sign(), zero: result.is(0), carry: clear, overflow: clear, of: None }
    }

    /// A subtraction sets the carry if it does not borrow.
    pub(super) fn of_difference(a: Word<'a>, b: Word<'a>) -> Self {
        let (_, overflow) = a.add_or_sub(b, None, true, SIGNED);
        Flags {
            negative: (a - b).sign(),
            zero: a.eq(b),
            carry: !a.ult(b),
            overflow,
            of: Some(Compared::Integers(a, b)),
        }
    }

    pub(super) fn of_sum(a: Word<'a>, b: Word<'a>) -> Self {
        // To add any constant but 0 and the least is to compare with its negation.
        if b.known().is_some() && (b << 1).any().is_known_ones() {
            return Flags::of_difference(a, -b);
        }
        Flags::with_carry(a, b, None, false)
    }

    /// `carry` is a borrow in a subtraction.
    pub(super) fn with_carry(a: Word<'a>, b: Word<'a>, carry: Option<Word<'a>>, subtract: bool) -> Self {
        let (result, wraps) = a.add_or_sub(b, carry, subtract, UNSIGNED);
        let (_, overflow) = a.add_or_sub(b, carry, subtract, SIGNED);
        Flags { carry: if subtract { !wraps } else { wraps }, overflow, ..Flags::of_logic(result) }
    }

    pub(super) fn of_floats(x: &mut Operands<'_, '_, 'a>, a: Float<'a>, b: Float<'a>) -> Self {
        let [a, b] = [a, b].map(|it| Fpu::HARDWARE.operand(x.step, it.number()));
        let [negative, zero, carry, overflow] =
            [FloatPred::Olt, FloatPred::Oeq, FloatPred::Uge, FloatPred::Uno].map(|pred| a.compare(pred, b));
        Flags { negative, zero, carry, overflow, of: Some(Compared::Floats(a, b)) }
    }

    pub(super) fn read(x: &mut Operands<'_, '_, 'a>) -> Result<Self> {
        Ok(Flags::of_register(x.implicit_word(NZCV)?))
    }

    fn of_register(register: Word<'a>) -> Self {
        let [negative, zero, carry, overflow] = [31, 30, 29, 28].map(|bit| register.bit(bit));
        Flags { negative, zero, carry, overflow, of: None }
    }

    fn register(self) -> Word<'a> {
        Word::concat([self.zero.number(28, 0), self.overflow, self.carry, self.zero, self.negative])
    }

    pub(super) fn set(self, x: &mut Operands<'_, '_, 'a>) -> Result<()> {
        if let Some(operands) = self.of {
            x.step.note_comparison(self.register(), operands.into());
        }
        x.set(NZCV, self.register())
    }

    /// Sets these if the condition that is the last operand holds, and else the four bits of the operand before it.
    pub(super) fn set_conditionally(self, x: &mut Operands<'_, '_, 'a>) -> Result<()> {
        let (otherwise, holds) = (x.imm_word(32)? << 28, condition(x)?);
        let register = holds.select(self.register(), otherwise);
        if let Some(operands) = self.of {
            x.step.note_comparison(register, Comparison { operands, only_if: Some((holds, otherwise)) });
        }
        x.set(NZCV, register)
    }

    fn satisfy(self, code: u32) -> Word<'a> {
        let Flags { negative, zero, carry, overflow, .. } = self;
        let is_at_least = !(negative ^ overflow);
        let holds = match code & !1 {
            EQ => zero,
            HS => carry,
            MI => negative,
            VS => overflow,
            HI => carry & !zero,
            GE => is_at_least,
            GT => is_at_least & !zero,
            // The code that LLVM calls `nv` means "always" too.
            _ => return zero.like(1),
        };
        if code & 1 == 0 { holds } else { !holds }
    }
}

/// Whether the condition that is the next operand holds.
pub(super) fn condition<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    let (code, register) = (x.count()?, x.implicit_word(NZCV)?);
    let as_comparison = x.step.comparison_of(register).and_then(|Comparison { operands, only_if }| {
        let holds = compare(operands, code)?;
        Some(only_if.map_or(holds, |(made, otherwise)| made.select(holds, Flags::of_register(otherwise).satisfy(code))))
    });
    Ok(as_comparison.unwrap_or_else(|| Flags::of_register(register).satisfy(code)))
}

/// What a condition says of the operands that were compared, if that is one predicate.
fn compare(operands: Compared<'_>, code: u32) -> Option<Word<'_>> {
    let (of_integers, of_floats) = match code & !1 {
        EQ => (Some(Pred::Eq), FloatPred::Oeq),
        HS => (Some(Pred::Uge), FloatPred::Uge),
        MI => (None, FloatPred::Olt),
        VS => (None, FloatPred::Uno),
        HI => (Some(Pred::Ugt), FloatPred::Ugt),
        GE => (Some(Pred::Sge), FloatPred::Oge),
        GT => (Some(Pred::Sgt), FloatPred::Ogt),
        _ => return None,
    };
    let holds = match operands {
        Compared::Integers(a, b) => a.compare(of_integers?, b),
        Compared::Floats(a, b) => a.compare(of_floats, b),
    };
    Some(if code & 1 == 0 { holds } else { !holds })
}

/// The kind of an operand that is a condition.
pub(super) fn code() -> Kind {
    range(0..=15)
}
