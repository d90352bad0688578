//! Operations on floats in SMT-LIB.
//!
//! The standard has no way from a float to its bits. A result is therefore a variable, with a constraint that defines it.

use mirtv_ir::FloatFormat;
use mirtv_semantics::{FloatOp, FloatPrim, Prim};

use crate::terms::graph::{Graph, Term};

/// What a script makes of the operations that need an adder, a multiplier or a divider.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Uninterpreted,
    Exact,
}

pub(super) enum Encoding {
    /// A call of an uninterpreted function, in whose result these bits are then set.
    Uninterpreted { set_bits: u128 },
    /// An expression for the result.
    Value(String),
    /// A formula that just one value of the term's variable satisfies.
    Constraint(String),
}

/// Whether the term is an operation for which [`Arithmetic`] matters.
pub(crate) fn is_costly(graph: &Graph, term: Term) -> bool {
    use FloatOp::*;
    matches!(graph.prim(term), Some(Prim::Float(FloatPrim { op: Add | Mul | Div | Fma | Sqrt | Rem, .. })))
}

/// `term` is `prim`. It and its arguments are named `tN`.
pub(super) fn encode(graph: &Graph, term: Term, prim: FloatPrim, arithmetic: Arithmetic) -> Encoding {
    let bits = |index: usize| format!("t{}", graph[term].args[index].0);
    let (x, round) = (|index: usize| float(prim.from, &bits(index)), prim.rounding.name());
    let result = match prim.op {
        FloatOp::Nan { is_quiet: true, .. } => return Encoding::Uninterpreted { set_bits: prim.to.quiet_bit() },
        // `fp.rem` is another remainder, and its circuit has a bit for each exponent.
        FloatOp::Nan { .. } | FloatOp::Open { .. } | FloatOp::Inexact(_) | FloatOp::Rem => {
            return Encoding::Uninterpreted { set_bits: 0 };
        }
        _ if arithmetic == Arithmetic::Uninterpreted && is_costly(graph, term) => {
            return Encoding::Uninterpreted { set_bits: 0 };
        }
        FloatOp::ToInt { signed, width } => return Encoding::Value(to_integer(prim.from, &x(0), signed, width.into())),
        FloatOp::Add => format!("(fp.add {round} {} {})", x(0), x(1)),
        FloatOp::Mul => format!("(fp.mul {round} {} {})", x(0), x(1)),
        FloatOp::Div => format!("(fp.div {round} {} {})", x(0), x(1)),
        FloatOp::Fma => format!("(fp.fma {round} {} {} {})", x(0), x(1), x(2)),
        FloatOp::Sqrt => format!("(fp.sqrt {round} {})", x(0)),
        FloatOp::RoundToIntegral => format!("(fp.roundToIntegral {round} {})", x(0)),
        FloatOp::Scale => format!("((_ to_fp {}) {round} {})", sort(prim.to), scaled(prim.from, &x(0), &bits(1))),
        FloatOp::Convert => format!("((_ to_fp {}) {round} {})", sort(prim.to), x(0)),
        FloatOp::FromInt { signed: true } => format!("((_ to_fp {}) {round} {})", sort(prim.to), bits(0)),
        FloatOp::FromInt { signed: false } => format!("((_ to_fp_unsigned {}) {round} {})", sort(prim.to), bits(0)),
    };
    let (name, nan) = (format!("t{}", term.0), constant(prim.to.quiet_nan(), prim.to.bits()));
    let named = float(prim.to, &name);
    Encoding::Constraint(format!("(let ((r {result})) (ite (fp.isNaN r) (= {name} {nan}) (= {named} r)))"))
}

/// The indices of the format's sort.
fn sort(format: FloatFormat) -> String {
    format!("{} {}", format.exponent_bits(), format.fraction_bits() + 1)
}

fn float(format: FloatFormat, bits: &str) -> String {
    format!("((_ to_fp {}) {bits})", sort(format))
}

fn constant(value: u128, width: u32) -> String {
    format!("(_ bv{} {width})", value & u128::MAX >> (128 - width))
}

/// SMT-LIB leaves the result open where it does not fit.
fn to_integer(format: FloatFormat, x: &str, signed: bool, width: u32) -> String {
    let digits = width - u32::from(signed);
    let limit = float(format, &constant(format.nearest(2f64.powi(digits as i32)), format.bits()));
    let most = u128::MAX >> (128 - width) >> u32::from(signed);
    let [zero, least, most] = [0, if signed { most + 1 } else { 0 }, most].map(|value| constant(value, width));
    let (is_too_small, convert) = match signed {
        true => (format!("(fp.leq x (fp.neg {limit}))"), "fp.to_sbv"),
        false => ("(fp.isNegative x)".to_owned(), "fp.to_ubv"),
    };
    let in_range = format!("((_ {convert} {width}) RTZ x)");
    format!(
        "(let ((x {x})) (ite (fp.isNaN x) {zero} (ite (fp.geq x {limit}) {most} (ite {is_too_small} {least} {in_range}))))"
    )
}

/// The exact product of `x` and 2 to the `power`, in a format with room for it. The power is first clamped to a size at
/// which every result is already infinite or far below the least denormal.
fn scaled(format: FloatFormat, x: &str, power: &str) -> String {
    let exponent = format.exponent_bits() + 3;
    // Z3 wants no more bits in an exponent than in a significand.
    let precision = (format.fraction_bits() + 1).max(exponent);
    let reach: u128 = 1 << (exponent - 2);
    let [low, high] = [reach.wrapping_neg(), reach].map(|bound| constant(bound, 32));
    let clamped = format!("(ite (bvslt {power} {low}) {low} (ite (bvslt {high} {power}) {high} {power}))");
    let field = format!("(bvadd ((_ extract {} 0) {clamped}) {})", exponent - 1, constant(2 * reach - 1, exponent));
    let factor = format!("(fp #b0 {field} {})", constant(0, precision - 1));
    format!("(fp.mul RNE ((_ to_fp {exponent} {precision}) RNE {x}) {factor})")
}
