//! The legalizer's table for floats.
//!
//! The basic operations on floats and doubles are legal, and from fiji on the sums and products of halves. The rest
//! of a half's and a bfloat's work is done in a float. What the machine lacks at any width is done by integer
//! instructions on the bits, with one rule for all formats.

mod arithmetic;
mod bits;
mod conversions;
mod fields;
mod rounding;

use mirtv_ir::Op::{self, *};
use mirtv_ir::{FloatFormat, Type};

use self::arithmetic::{ieee_by_number, number_by_ieee, propagating_by_ieee, through_float};
use super::conditions::{all_are, has_wide_boolean, is, is_packable};
use super::{lanewise, resize};
use crate::Builder;
use crate::cpu::{Cpu, S1, S16, S32, S64, V2S16};
use crate::rule::Table;

pub(super) fn add_floats(table: &mut Table, cpu: Cpu) {
    let all: Vec<Op> = Op::ALL.iter().copied().filter(|op| op.is_float()).collect();
    table.ops(&all).stop(|b| !has_formats(b));
    add_bits(table);
    add_arithmetic(table, cpu);
    add_order(table);
    add_roundings(table, cpu);
    add_conversions(table);
}

fn add_bits(table: &mut Table) {
    table.ops(&[FConstant]).lower("lower-fconstant", bits::constant);
    lanewise(table, &[FNeg]).lower("lower-fneg", bits::negate);
    lanewise(table, &[FAbs]).lower("lower-fabs", bits::magnitude);
    lanewise(table, &[FCopySign]).lower("lower-fcopysign", bits::copy_sign);
    lanewise(table, &[IsFpClass]).lower("lower-is-fpclass", bits::is_class);
    lanewise(table, &[FFrexp]).lower("lower-ffrexp", bits::split_exponent);
    lanewise(table, &[FCanonicalize]).legal(is_native).lower("lower-fcanonicalize", bits::canonicalize);
}

fn add_arithmetic(table: &mut Table, cpu: Cpu) {
    table.ops(&[FAdd, FMul]).only_if(cpu.has_gfx9(), |rows| {
        rows.legal(|b| all_are(b, V2S16))
            .rule("more-elements", |b| is_packable(b) && b.ty().lanes() % 2 == 1, resize::more_elements)
            .rule("fewer-elements", is_packable, resize::fewer_elements)
    });
    table.ops(&[FSub]).rule("fsub-by-fadd", |b| all_are(b, S64), arithmetic::subtract);
    lanewise(table, &[FAdd, FSub, FMul])
        .legal(is_native)
        .only_if(cpu.has_gfx8(), |rows| rows.legal(|b| all_are(b, S16)))
        .rule("through-float", is_short, through_float);
    lanewise(table, &[Fma])
        .legal(is_native)
        .only_if(cpu.has_gfx8(), |rows| rows.legal(|b| all_are(b, S16) && !bug!(b, HalfFmaRoundsTwice)))
        .rule("fma-through-double", |b| all_are(b, S16), arithmetic::fma_through_double);
    lanewise(table, &[FMad]).lower("lower-fmad", arithmetic::multiply_then_add);
    lanewise(table, &[FLdexp])
        .rule("resize-exponent", |b| b.types().last() != Some(S32), arithmetic::resize_exponent)
        .legal(is_native)
        .rule("through-float", |b| b.ty() == S16, through_float);
    table
        .ops(&[ReduceSeqFAdd, ReduceSeqFMul, ReduceFAdd, ReduceFMul])
        .lower("lower-float-reduction", arithmetic::reduce);
}

fn add_order(table: &mut Table) {
    lanewise(table, &[FCmp])
        .rule("narrow-boolean", has_wide_boolean, resize::narrow_boolean)
        .lower("fold-fcmp", arithmetic::trivial_comparison)
        .legal(|b| b.ty() == S1 && is_native(b))
        .rule("through-float", is_short, through_float);
    lanewise(table, &[FMinNum, FMaxNum, FMinimumNum, FMaximumNum, FMinimum, FMaximum]).rule(
        "through-float",
        is_short,
        through_float,
    );
    table.ops(&[FMinNum, FMaxNum, FMinimumNum, FMaximumNum]).rule("lower-min-max-number", is_native, number_by_ieee);
    table.ops(&[FMinimum, FMaximum]).rule("lower-minimum-maximum", is_native, propagating_by_ieee);
    lanewise(table, &[FMinNumIeee, FMaxNumIeee]).legal(is_native).rule("ieee-by-number", is_short, ieee_by_number);
    table
        .ops(&[ReduceFMin, ReduceFMax, ReduceFMinimum, ReduceFMaximum])
        .lower("lower-float-reduction", arithmetic::reduce);
}

fn add_roundings(table: &mut Table, cpu: Cpu) {
    lanewise(table, &[IntrinsicTrunc, FFloor, FCeil, IntrinsicRoundEven])
        .legal(|b| all_are(b, S32))
        .only_if(cpu.has_gfx8(), |rows| rows.legal(|b| all_are(b, S64)))
        .rule("through-float", |b| all_are(b, S16), through_float)
        .lower("round-by-integers", rounding::by_integers);
    lanewise(table, &[IntrinsicRound]).lower("round-by-integers", rounding::by_integers);
    lanewise(table, &[FRint, FNearbyInt]).lower("lower-rint", |b| b.unary(IntrinsicRoundEven, b.args::<1>()[0]));
    lanewise(table, &[LRound, LlRound, LRint, LlRint]).lower("lower-round-to-integer", rounding::to_integer);
    lanewise(table, &[FModf]).lower("lower-fmodf", rounding::split_whole);
}

fn add_conversions(table: &mut Table) {
    lanewise(table, &[FpExt])
        .legal(|b| is(b, &[S32, S16]) || is(b, &[S64, S32]))
        .rule("extend-bfloat", |b| is(b, &[S32, Type::BFLOAT]), conversions::extend_bfloat)
        .rule("fpext-in-steps", |b| b.ty() == S64 && is_short_type(b, b.source_type()), conversions::extend_in_steps);
    lanewise(table, &[FpTrunc])
        .legal(|b| is(b, &[S16, S32]) || is(b, &[S32, S64]))
        .lower("fptrunc-by-integers", conversions::truncate);
    lanewise(table, &[FpToSi, FpToUi])
        .legal(|b| b.ty() == S32 && is_native(b))
        .rule("through-float", |b| b.source_type() == S16, through_float)
        .rule("widen-fptoi", |b| b.width() < 32 && is_native(b), conversions::widen_result)
        .lower("fptoi-by-integers", conversions::to_integer);
    lanewise(table, &[FpToSiSat, FpToUiSat]).lower("lower-fptoi-sat", conversions::to_integer_saturating);
    lanewise(table, &[SiToFp, UiToFp])
        .legal(|b| b.source_type() == S32 && is_native(b))
        .rule("widen-itofp", |b| b.source_type().bits() < 32, conversions::widen_operand)
        .rule("through-float", |b| is(b, &[S16, S32]), through_float)
        .lower("itofp-by-integers", conversions::from_integer);
}

/// The types of the results and operands that hold floats.
fn float_types(b: &Builder) -> impl Iterator<Item = Type> {
    let results = b.results().enumerate().filter(|&(index, _)| b.op().gives_float(index));
    let operands = b.uses().enumerate().filter(|&(index, _)| b.op().takes_float(index));
    results.chain(operands).map(|(_, x)| b.type_of(x))
}

fn has_formats(b: &Builder) -> bool {
    float_types(b).all(|ty| FloatFormat::of(ty).is_some())
}

/// Whether each float is of a format that every CPU computes in.
fn is_native(b: &Builder) -> bool {
    float_types(b).all(|ty| matches!(ty, S32 | S64))
}

fn is_short(b: &Builder) -> bool {
    float_types(b).all(|ty| is_short_type(b, ty))
}

/// Whether it is a half or a bfloat that a float can stand in for.
fn is_short_type(b: &Builder, ty: Type) -> bool {
    ty == S16 || ty == Type::BFLOAT && keeps_bfloats(b)
}

/// A bfloat's denormals are denormal in a float too, where the mode for floats might flush them.
fn keeps_bfloats(b: &Builder) -> bool {
    let [single, bfloat] = [FloatFormat::Single, FloatFormat::BFloat].map(|format| b.flushes_denormals(format));
    // Only a comparison must flush where the mode says so.
    single.is_some() && single == bfloat || b.op() != FCmp && (single == Some(false) || bfloat == Some(true))
}
