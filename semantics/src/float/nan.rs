//! Which NaN an operation gives.
//!
//! LangRef allows either sign, and the preferred payload or that of an operand, quieted or not. The source chooses among
//! those. A target gives the one that its machine makes, of which a proof knows only that it is allowed, and the same
//! for the same operation on the same operands. Of a CPU that runs machine code, more is known.

use mirtv_ir::FloatFormat;
use smallvec::SmallVec;

use super::{Float, FloatOp, FloatPrim, NanMaker};
use crate::Word;
use crate::machine::Step;

/// What is known of the NaNs that a machine makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MadeNans {
    Unknown,
    /// Each is positive, and has no payload.
    Canonical,
    /// A conversion keeps the sign and the payload of its operand.
    KeptByConversions,
}

/// `number`, unless that is a NaN.
pub(super) fn made<'a>(
    step: &mut Step<'_, 'a>,
    number: Float<'a>,
    maker: NanMaker,
    operands: &[Float<'a>],
    must_be_quiet: bool,
) -> Float<'a> {
    let (is_quiet, is_nan) = (step.float_modes().is_ieee(), number.is_nan());
    let prim =
        FloatPrim { to: number.format, ..FloatPrim::new(FloatOp::Nan { of: maker, is_quiet }, operands[0].format) };
    let args: SmallVec<[Word; 4]> = [step.float_machine()].into_iter().chain(operands.iter().map(|x| x.bits)).collect();
    let usual = match (step.float_modes().made_nans, operands) {
        (MadeNans::Canonical, _) => number.like(number.format.quiet_nan()).bits,
        (MadeNans::KeptByConversions, &[x]) if x.format != number.format => {
            let quiet = number.like(number.format.quiet_nan()).magnitude();
            Word::concat([quiet | fraction_as(x, number.format).zext(quiet.width()), x.sign()])
        }
        _ => Word::float(prim, &args),
    };
    let nan = number.with(step.open_nan(is_nan, usual));
    let has_legal_payload = is_allowed(nan, operands, must_be_quiet && is_quiet);
    let has_legal_payload = if fault!(AnyNanIsAllowed) { is_nan } else { has_legal_payload };
    let result = Float::select(is_nan & nan.is_nan() & has_legal_payload, nan, number);
    result.bits.note_number(number.format, number.bits);
    result
}

/// Whether the fraction of `nan` may come of these operands.
fn is_allowed<'a>(nan: Float<'a>, operands: &[Float<'a>], must_be_quiet: bool) -> Word<'a> {
    let top = nan.format.fraction_bits() - 1;
    let (payload, is_quiet) = (nan.bits.slice(0, top), nan.bits.bit(top));
    let from_operand = |operand: &Float<'a>| {
        let fraction = fraction_as(*operand, nan.format);
        let may_signal = if must_be_quiet { is_quiet.like(0) } else { !fraction.bit(top) & payload.any() };
        operand.is_nan() & fraction.slice(0, top).eq(payload) & (is_quiet | may_signal)
    };
    operands.iter().map(from_operand).fold(is_quiet & payload.is(0), |any, this| any | this)
}

/// A conversion keeps the high bits of a payload.
fn fraction_as(x: Float<'_>, format: FloatFormat) -> Word<'_> {
    let (fraction, bits) = (x.fraction(), format.fraction_bits());
    match bits.checked_sub(fraction.width()) {
        Some(extra @ 1..) => Word::concat([fraction.number(extra, 0), fraction]),
        _ => fraction.slice(fraction.width() - bits, bits),
    }
}
