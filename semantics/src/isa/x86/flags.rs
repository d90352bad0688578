//! `$eflags`: how instructions set it, and the conditions on it.
//!
//! A flag that the manual leaves undefined is arbitrary. So is one that an instruction keeps, as LLVM does not say that it
//! reads the old flags.

use mirtv_ir::{FloatPred, Pred};

use crate::float::{Float, Fpu};
use crate::isa::cpu::Operands;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::Compared;
use crate::{Result, Value, Word};

pub(super) const EFLAGS: &str = "eflags";

const CARRY: u32 = 0;
const PARITY: u32 = 2;
/// The carry out of the low four bits, which no condition reads.
const AUXILIARY: u32 = 4;
const ZERO: u32 = 6;
const SIGN: u32 = 7;
const OVERFLOW: u32 = 11;

// The even codes of LLVM's `X86::CondCode`.
const COND_O: u32 = 0;
const COND_B: u32 = 2;
const COND_E: u32 = 4;
const COND_BE: u32 = 6;
const COND_S: u32 = 8;
const COND_P: u32 = 10;
const COND_L: u32 = 12;

/// `None` is arbitrary.
#[derive(Clone, Copy, Default)]
pub(super) struct Flags<'a> {
    pub carry: Option<Word<'a>>,
    pub parity: Option<Word<'a>>,
    pub auxiliary: Option<Word<'a>>,
    pub zero: Option<Word<'a>>,
    pub sign: Option<Word<'a>>,
    pub overflow: Option<Word<'a>>,
    /// What they are known to be the flags of.
    pub of: Option<Compared<'a>>,
}

impl<'a> Flags<'a> {
    /// The three that tell of a result alone.
    pub(super) fn of_result(result: Word<'a>) -> Self {
        let is_odd = (1..8).fold(result.bit(0), |is_odd, bit| is_odd ^ result.bit(bit));
        Flags { parity: Some(!is_odd), zero: Some(result.is(0)), sign: Some(result.sign()), ..Flags::default() }
    }

    pub(super) fn of_logic(result: Word<'a>) -> Self {
        let clear = Some(result.number(1, 0));
        let of = Some(Compared::Integers(result, result.like(0)));
        Flags { carry: clear, overflow: clear, of, ..Flags::of_result(result) }
    }

    /// The flags of `a + b`.
    pub(super) fn of_sum(a: Word<'a>, b: Word<'a>) -> Self {
        Flags::with_carry(a, b, None, false)
    }

    /// The flags of `a - b`.
    pub(super) fn of_difference(a: Word<'a>, b: Word<'a>) -> Self {
        Flags::with_carry(a, b, None, true)
    }

    /// The carry of a subtraction is its borrow.
    pub(super) fn with_carry(a: Word<'a>, b: Word<'a>, carry: Option<Word<'a>>, subtract: bool) -> Self {
        let (result, wraps) = a.add_or_sub(b, carry, subtract, UNSIGNED);
        let (_, overflow) = a.add_or_sub(b, carry, subtract, SIGNED);
        let auxiliary = a.bit(4) ^ b.bit(4) ^ result.bit(4);
        Flags {
            carry: Some(wraps),
            auxiliary: Some(auxiliary),
            overflow: Some(overflow),
            of: (subtract && carry.is_none()).then_some(Compared::Integers(a, b)),
            ..Flags::of_result(result)
        }
    }

    pub(super) fn of_floats(x: &mut Operands<'_, '_, 'a>, a: Float<'a>, b: Float<'a>) -> Self {
        let [a, b] = [a, b].map(|it| Fpu::HARDWARE.operand(x.step, it.number()));
        let [carry, parity, zero] =
            [FloatPred::Ult, FloatPred::Uno, FloatPred::Ueq].map(|pred| Some(a.compare(pred, b)));
        let clear = Some(x.number(1, 0));
        Flags { carry, parity, zero, auxiliary: clear, sign: clear, overflow: clear, of: Some(Compared::Floats(a, b)) }
    }

    pub(super) fn set(self, x: &mut Operands<'_, '_, 'a>) -> Result<()> {
        self.set_if(x, x.number(1, 1))
    }

    /// Where `condition` does not hold, all are arbitrary.
    pub(super) fn set_if(self, x: &mut Operands<'_, '_, 'a>, condition: Word<'a>) -> Result<()> {
        let Flags { carry, parity, auxiliary, zero, sign, overflow, of } = self;
        let mut bits = [Value::from(x.number(1, 0)); OVERFLOW as usize + 1];
        for (place, flag) in
            [(CARRY, carry), (PARITY, parity), (AUXILIARY, auxiliary), (ZERO, zero), (SIGN, sign), (OVERFLOW, overflow)]
        {
            let any = x.step.undef(1);
            bits[place as usize] = flag.map_or(any, |flag| Value::select(condition, flag.into(), any));
        }
        let register = Value::concat(&bits).moved(|word| word.zext(32));
        if let Some(operands) = of.filter(|_| condition.is_known_ones()) {
            x.step.note_comparison(register.bits, operands.into());
        }
        x.set(EFLAGS, register)
    }
}

pub(super) fn carry<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    let flag = x.implicit(EFLAGS)?.slice(CARRY, 1);
    Ok(x.step.plain(flag))
}

/// Whether the condition that is the next operand holds. Each odd code is the opposite of the one before it.
pub(super) fn condition<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    let (code, register) = (x.count()?, x.implicit(EFLAGS)?);
    let [carry, parity, zero, sign, overflow] = [CARRY, PARITY, ZERO, SIGN, OVERFLOW].map(|bit| register.slice(bit, 1));
    // The flags that it reads, and what it says of two integers or two floats that were compared.
    let (tested, of_integers, of_floats) = match code & !1 {
        COND_O => (vec![overflow], None, None),
        COND_B => (vec![carry], Some(Pred::Ult), Some(FloatPred::Ult)),
        COND_E => (vec![zero], Some(Pred::Eq), Some(FloatPred::Ueq)),
        COND_BE => (vec![carry, zero], Some(Pred::Ule), Some(FloatPred::Ule)),
        COND_S => (vec![sign], None, None),
        COND_P => (vec![parity], None, Some(FloatPred::Uno)),
        COND_L => (vec![sign, overflow], Some(Pred::Slt), None),
        // `COND_LE`.
        _ => (vec![sign, overflow, zero], Some(Pred::Sle), None),
    };
    let is_exact = tested.iter().all(|flag| flag.undef.is_none());
    let tested: Vec<Word> = tested.into_iter().map(|flag| x.step.plain(flag)).collect();
    let holds = match tested[..] {
        [carry, zero] if code & !1 == COND_BE => carry | zero,
        [sign, overflow] => sign ^ overflow,
        [sign, overflow, zero] => sign ^ overflow | zero,
        ref only => only[0],
    };
    let as_comparison = x.step.comparison_of(register.bits).filter(|_| is_exact).and_then(|it| match it.operands {
        Compared::Integers(a, b) => Some(a.compare(of_integers?, b)),
        Compared::Floats(a, b) => Some(a.compare(of_floats?, b)),
    });
    let holds = as_comparison.unwrap_or(holds);
    Ok(if code & 1 == 0 { holds } else { !holds })
}
