//! Rules for floats. Most are for arithmetic that is done in a wider format, as that of halves often is.

use mirtv_ir::FloatFormat;
use mirtv_semantics::{FloatOp, FloatPrim, Prim, Rounding};

use super::{Rule, only_if};
use crate::terms::graph::{Args, Graph, Term};

pub(super) const FLOAT: &[Rule] = &[
    ("compute-on-either-constant", |g, prim, x| {
        let open = x.iter().position(|&arg| g.known(arg).is_none())?;
        let [condition, a, b] = g.as_op(x[open], Prim::Ite)?;
        only_if([a, b].iter().chain(&x[open + 1..]).all(|&it| g.known(it).is_some()))?;
        let [a, b] = [a, b].map(|arm| g.apply(prim, &[&x[..open], &[arm], &x[open + 1..]].concat()));
        Some(g.apply(Prim::Ite, &[condition, a, b]))
    }),
    ("twice-is-a-sum", |g, prim, x| {
        let product = as_float(prim).filter(|prim| prim.op == FloatOp::Mul)?;
        let (factor, top) = (g.known(x[1])?.to_u128()?, product.from.bits() - 1);
        let is_negative = [2.0, -2.0].iter().position(|&two| product.from.nearest(two) == factor)? == 1;
        let sign = g.slice(x[0], top, 1);
        let sign = if is_negative { g.not(sign) } else { sign };
        let operand = g.insert(x[0], top, sign);
        Some(g.apply(Prim::Float(FloatPrim { op: FloatOp::Add, ..product }), &[operand; 2]))
    }),
    ("quotient-by-power-of-two", |g, prim, x| {
        let quotient = as_float(prim).filter(|prim| prim.op == FloatOp::Div)?;
        let reciprocal = exact_reciprocal(quotient.from, g.known(x[1])?.to_u128()?)?;
        let factor = g.number(quotient.from.bits(), reciprocal);
        Some(g.apply(Prim::Float(FloatPrim { op: FloatOp::Mul, ..quotient }), &[x[0], factor]))
    }),
    // The rules below then see what a target has computed, where it is no poison.
    ("convert-unless-poison", |g, prim, x| {
        as_conversion(prim).filter(|&prim| !is_extension(prim)).and(g.unless_poison(x[0]))?;
        let [condition, a, b] = g.as_op(x[0], Prim::Ite)?;
        let [a, b] = [a, b].map(|arm| g.apply(prim, &[arm]));
        Some(g.apply(Prim::Ite, &[condition, a, b]))
    }),
    // With twice the precision and two bits more, the first of two roundings changes nothing (Figueroa, 1995).
    ("round-twice", |g, prim, x| {
        let (outer, inner) = (as_conversion(prim)?, as_float(g.prim(x[0])?)?);
        let is_nearest = |prim: FloatPrim| prim.rounding == Rounding::NearestEven;
        let floats = match inner.op {
            FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Rem if is_nearest(inner) => 2,
            FloatOp::Sqrt | FloatOp::Scale if is_nearest(inner) => 1,
            FloatOp::RoundToIntegral => 1,
            _ => return None,
        };
        let has_room = outer.from.fraction_bits() + 1 >= 2 * (outer.to.fraction_bits() + 1) + 2;
        only_if(is_nearest(outer) && inner.to == outer.from && has_room)?;
        let mut args: Args = g[x[0]].args.clone();
        for arg in &mut args[..floats] {
            *arg = narrowed(g, *arg, outer.from, outer.to)?;
        }
        Some(g.apply(Prim::Float(FloatPrim { from: outer.to, to: outer.to, ..inner }), &args))
    }),
    // An integer that a float does not hold exactly is too large for a half.
    ("half-of-integer", |g, prim, x| {
        let (outer, inner) = (as_conversion(prim)?, as_float(g.prim(x[0])?)?);
        let is_of_integer = matches!(inner.op, FloatOp::FromInt { .. }) && inner.rounding == outer.rounding;
        only_if(is_of_integer && inner.to == outer.from && outer.to == FloatFormat::Half && outer.from.bits() > 16)?;
        let integer = g[x[0]].args[0];
        Some(g.apply(Prim::Float(FloatPrim { from: outer.to, to: outer.to, ..inner }), &[integer]))
    }),
    ("convert-extended", |g, prim, x| {
        let outer = as_float(prim).filter(|prim| matches!(prim.op, FloatOp::Convert | FloatOp::ToInt { .. }))?;
        let from = as_conversion(g.prim(x[0])?).filter(|inner| inner.to == outer.from && is_extension(*inner))?.from;
        let (narrow, to) = (g[x[0]].args[0], if outer.op == FloatOp::Convert { outer.to } else { from });
        if outer.op != FloatOp::Convert || from != to {
            return Some(g.apply(Prim::Float(FloatPrim { from, to, ..outer }), &[narrow]));
        }
        let sides = [g.slice(narrow, 0, to.bits() - 1), g.number(to.bits() - 1, to.infinity() + 1)];
        let (is_number, nan) = (g.apply(Prim::Ult, &sides), g.number(to.bits(), to.quiet_nan()));
        Some(g.apply(Prim::Ite, &[is_number, narrow, nan]))
    }),
];

/// Halves and what one operation makes of them are never denormal in a wider format, so nothing is flushed there.
pub(super) const NO_DENORMAL: Rule = ("no-denormal-of-halves", |g, _, x| {
    let (whole, low) = g.as_slice(x[0]);
    let prim = as_float(g.prim(whole)?).filter(|prim| prim.to.bits() > 16 && g.is_zero(x[1]))?;
    only_if(low == prim.to.fraction_bits() && g[x[0]].width == prim.to.exponent_bits())?;
    let of_halves = match prim.op {
        FloatOp::Convert => [whole][..].into(),
        FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Sqrt => g[whole].args.clone(),
        _ => return None,
    };
    of_halves.into_iter().try_for_each(|term| narrowed(g, term, prim.to, FloatFormat::Half).map(drop))?;
    let magnitude = g.slice(whole, 0, prim.to.bits() - 1);
    Some(g.equals_zero(magnitude))
});

/// With it, an instruction that must give a quiet NaN is the same term as one that may.
pub(super) const QUIET_BIT: Rule = ("quiet-bit-of-nan", |g, prim, x| {
    let nan = as_float(g.prim(x[0])?).filter(|nan| matches!(nan.op, FloatOp::Nan { is_quiet: true, .. }))?;
    (prim == Prim::Extract { low: nan.to.fraction_bits() - 1, width: 1 }).then(|| g.number(1, 1))
});

/// `None` unless the float is a power of two, and both it and its reciprocal are normal.
fn exact_reciprocal(format: FloatFormat, bits: u128) -> Option<u128> {
    let (sign, twice_one) = (bits & 1 << (format.bits() - 1), 2 * format.nearest(1.0));
    let magnitude = bits ^ sign;
    let is_power = magnitude.trailing_zeros() >= format.fraction_bits();
    (is_power && (1..twice_one).contains(&magnitude)).then(|| sign | (twice_one - magnitude))
}

fn as_float(prim: Prim) -> Option<FloatPrim> {
    if let Prim::Float(prim) = prim { Some(prim) } else { None }
}

fn as_conversion(prim: Prim) -> Option<FloatPrim> {
    as_float(prim).filter(|prim| prim.op == FloatOp::Convert)
}

/// Of two formats, the wider holds every number of the other.
fn is_extension(conversion: FloatPrim) -> bool {
    conversion.to.bits() > conversion.from.bits() || fault!(TruncationIsExact)
}

/// The float of the `narrow` format that is the same number as `term`, or a NaN if that is one.
fn narrowed(g: &mut Graph, term: Term, wide: FloatFormat, narrow: FloatFormat) -> Option<Term> {
    let conversion = |from, to| FloatPrim { to, ..FloatPrim::new(FloatOp::Convert, from) };
    let (down, up) = (Prim::Float(conversion(wide, narrow)), Prim::Float(conversion(narrow, wide)));
    if g.known(term).is_some() {
        return Some(g.apply(down, &[term])).filter(|&constant| g.apply(up, &[constant]) == term);
    }
    let unextended = |g: &mut Graph, term| g.as_op(term, up).map(|[x]| x);
    unextended(g, term).or_else(|| g.under_sign(term, unextended))
}
