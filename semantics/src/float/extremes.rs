//! Minima and maxima.

use super::{Float, Fpu, NanMaker, Question};
use crate::machine::Step;
use crate::{Side, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extreme {
    Min,
    Max,
}

/// What one NaN among two operands does. Two always give a NaN.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nans {
    /// It is the result, as in `minimum`.
    Spread,
    /// The other operand is, as in `minimumnum`.
    AreIgnored,
    /// Only a signalling one spreads, as in IEEE 754-2008.
    SpreadIfSignalling,
    /// `minnum`, which is either of the last two, by LLVM's release. Some also let it give either of two zeros.
    ByRelease,
}

impl Fpu {
    /// -0 is less than +0.
    pub(crate) fn extreme<'a>(
        self,
        step: &mut Step<'_, 'a>,
        extreme: Extreme,
        nans: Nans,
        operands: [Float<'a>; 2],
    ) -> Float<'a> {
        let [a, b] = operands.map(|x| self.operand(step, x.number()));
        let mut takes_first = if extreme == Extreme::Min { a.precedes(b) } else { b.precedes(a) };
        let are_nans = a.is_nan() & b.is_nan();
        let signals = operands[0].is_signalling() | operands[1].is_signalling();
        let gives_nan = match nans {
            Nans::Spread => a.is_nan() | b.is_nan(),
            Nans::AreIgnored => are_nans,
            Nans::SpreadIfSignalling => are_nans | signals,
            Nans::ByRelease => {
                takes_first = takes_first ^ takes_other_zero(step, a, b);
                if step.side() != Side::Source {
                    step.doubt_if("a signalling NaN in `minnum` or `maxnum`, on which LLVM's releases differ", signals);
                }
                let usual = match step.float_modes().target_heeds_signalling.filter(|_| step.side() == Side::Source) {
                    Some(heeds) => signals.like(heeds.into()),
                    None => step.machines_answer(Question::HeedsSignalling, 1, &operands),
                };
                are_nans | signals & step.open(signals, usual)
            }
        };
        let number = Float::select(b.is_nan() | !a.is_nan() & takes_first, a, b);
        let number = Float::select(gives_nan, a.like(a.format.quiet_nan()), number);
        self.result(step, number, NanMaker::Extreme, &operands)
    }
}

/// Whether `minnum` or `maxnum` gives the zero that the order would not.
fn takes_other_zero<'a>(step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>) -> Word<'a> {
    let (are_zeros, modes) = (a.is_zero() & b.is_zero(), step.float_modes());
    let is_asked = modes.target_heeds_signalling.is_none() && !modes.orders_zeros();
    let usual = if is_asked { step.machines_answer(Question::FlipsZero, 1, &[a, b]) } else { are_zeros.like(0) };
    let takes_other = are_zeros & step.open(are_zeros, usual);
    if step.side() != Side::Source {
        step.doubt_if("two zeros in `minnum` or `maxnum`, on which LLVM's releases differ", takes_other);
    }
    takes_other
}
