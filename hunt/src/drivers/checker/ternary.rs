//! Values whose bits are 0, 1 or open, and which bits of its result an operation leaves open.

use mirtv_ir::FloatFormat;
use mirtv_semantics::{Bits, FloatOp, FloatPrim, Prim};

#[derive(Clone)]
pub(super) struct Ternary {
    /// Counts only where `open` is clear.
    pub bits: Bits,
    pub open: Bits,
}

impl Ternary {
    /// With every open bit clear, and with every one set.
    pub(super) fn bounds(&self) -> (u128, u128) {
        let [bits, open] = [&self.bits, &self.open].map(|bits| bits.to_u128().unwrap_or(0));
        (bits & !open, bits | open)
    }

    fn is_surely_nan(&self, format: FloatFormat) -> bool {
        let (least, _) = self.bounds();
        format.is_nan(least)
    }
}

/// At least the bits of the result that depend on an open bit of an argument.
pub(super) fn open_bits(prim: Prim, args: &[Ternary]) -> Bits {
    let may_be_one = |arg: &Ternary| or(&arg.bits, &arg.open);
    let may_be_zero = |arg: &Ternary| or(&not(&arg.bits), &arg.open);
    match (prim, args) {
        (Prim::Not, [a]) => a.open.clone(),
        (Prim::Extract { .. } | Prim::Concat | Prim::Repeat(_), _) => {
            Bits::apply(prim, &args.iter().map(|arg| &arg.open).collect::<Vec<_>>())
        }
        (Prim::Xor, [a, b]) => or(&a.open, &b.open),
        (Prim::And, [a, b]) => and(&or(&a.open, &b.open), &and(&may_be_one(a), &may_be_one(b))),
        (Prim::Or, [a, b]) => and(&or(&a.open, &b.open), &and(&may_be_zero(a), &may_be_zero(b))),
        // Carries only go up.
        (Prim::Add | Prim::Sub | Prim::Mul, [a, b]) => {
            let open = or(&a.open, &b.open);
            or(&open, &Bits::apply(Prim::Sub, &[&Bits::new(open.width(), 0), &open]))
        }
        (Prim::Shl | Prim::LShr | Prim::AShr, [a, by]) if by.open.is_zero() => Bits::apply(prim, &[&a.open, &by.bits]),
        (Prim::Eq, [a, b]) => {
            let surely_differ = and(&xor(&a.bits, &b.bits), &not(&or(&a.open, &b.open)));
            Bits::new(1, surely_differ.is_zero().into())
        }
        (Prim::Ult, [a, b]) => {
            let is_less = |a: Bits, b: Bits| Bits::apply(prim, &[&a, &b]);
            xor(&is_less(not(&may_be_zero(a)), may_be_one(b)), &is_less(may_be_one(a), not(&may_be_zero(b))))
        }
        // One NaN is as good as another.
        (Prim::Float(float), _) if takes_a_nan(float, args) => Bits::new(float.width(), 0),
        (Prim::Ite, [test, a, b]) if test.open.is_zero() => Bits::apply(prim, &[&test.bits, &a.open, &b.open]),
        (Prim::Ite, [_, a, b]) => or(&xor(&a.bits, &b.bits), &or(&a.open, &b.open)),
        _ => Bits::ones(prim.width(args.iter().map(|arg| arg.bits.width()))),
    }
}

fn takes_a_nan(prim: FloatPrim, args: &[Ternary]) -> bool {
    let floats = match prim.op {
        FloatOp::FromInt { .. } => &[],
        FloatOp::Scale => &args[..1],
        _ => args,
    };
    !prim.is_uninterpreted() && floats.iter().any(|arg| arg.is_surely_nan(prim.from))
}

pub(super) fn not(a: &Bits) -> Bits {
    Bits::apply(Prim::Not, &[a])
}

pub(super) fn and(a: &Bits, b: &Bits) -> Bits {
    Bits::apply(Prim::And, &[a, b])
}

pub(super) fn or(a: &Bits, b: &Bits) -> Bits {
    Bits::apply(Prim::Or, &[a, b])
}

fn xor(a: &Bits, b: &Bits) -> Bits {
    Bits::apply(Prim::Xor, &[a, b])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bit_that_is_not_open_is_the_same_for_every_filling() {
        use Prim::*;
        let ternary = |bits, open| Ternary { bits: Bits::new(3, bits), open: Bits::new(3, open) };
        for prim in [And, Or, Xor, Add, Sub, Mul, UDiv, Shl, LShr, AShr, Eq, Ult] {
            for case in 0..1u128 << 18 {
                let [a, a_open, a_flips, b, b_open, b_flips] = [0, 3, 6, 9, 12, 15].map(|low| case >> low & 7);
                if a_flips & !a_open != 0 || b_flips & !b_open != 0 {
                    continue;
                }
                let result = |a, b| Bits::apply(prim, &[&Bits::new(3, a), &Bits::new(3, b)]);
                let changed = xor(&result(a, b), &result(a ^ a_flips, b ^ b_flips));
                let open = open_bits(prim, &[ternary(a, a_open), ternary(b, b_open)]);
                assert!(and(&changed, &not(&open)).is_zero(), "{prim:?} in case {case:o}");
            }
        }
    }
}
