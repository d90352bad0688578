//! The NaNs that an operation may give, as open bits. It restates LangRef's rule, and shares no code with the meanings.
//!
//! Were the source's choice of a NaN wholly open, any result would pass for it, and so would all that is computed from it.

use mirtv_semantics::{Bits, FloatPrim};

use super::ternary::Ternary;

/// Covers each NaN that may be made of these operands: either sign, and no payload or that of a NaN among them.
pub(super) fn allowed(prim: FloatPrim, operands: &[Ternary]) -> Ternary {
    let (from, to) = (prim.from, prim.to);
    let mut open = to.sign_bit();
    for (least, most) in operands.iter().map(Ternary::bounds).filter(|&(_, most)| from.is_nan(most)) {
        // A conversion keeps the high bits of a payload.
        open |= most << (128 - from.fraction_bits()) >> (128 - to.fraction_bits()) & !to.quiet_bit();
        if least & from.quiet_bit() == 0 {
            open |= to.quiet_bit();
        }
    }
    Ternary { bits: Bits::new(to.bits(), to.quiet_nan() & !open), open: Bits::new(to.bits(), open) }
}

#[cfg(test)]
mod tests {
    use mirtv_ir::FloatFormat;
    use mirtv_semantics::FloatOp;

    use super::*;

    #[test]
    fn only_the_sign_and_the_payloads_of_operands_are_open() {
        let extension = FloatPrim { to: FloatFormat::Single, ..FloatPrim::new(FloatOp::Convert, FloatFormat::Half) };
        let open = |half| allowed(extension, &[Ternary { bits: Bits::new(16, half), open: Bits::new(16, 0) }]).open;
        let expected = [0x8000_0000, 0x8000_2000, 0x8040_4000].map(|bits| Bits::new(32, bits));
        assert_eq!([0x3c01, 0x7e01, 0xfc02].map(open), expected);
    }
}
