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
use super::conditions::{all_are, types_are};
use crate::Builder;
use crate::cpu::{Cpu, S1, S16, S32, S64, V2S16};
use crate::table::Table;

pub(super) fn add_floats(table: &mut Table, cpu: Cpu) {
    table.ops_where(Op::is_float).unsupported_if(|b| !has_formats(b));
    add_bits(table);
    add_arithmetic(table, cpu);
    add_comparisons(table);
    add_roundings(table, cpu);
    add_conversions(table);
}

fn add_bits(table: &mut Table) {
    table.ops(&[FConstant]).rule("lower-fconstant", bits::constant);
    table.scalarized(&[FNeg]).rule("lower-fneg", bits::fneg);
    table.scalarized(&[FAbs]).rule("lower-fabs", bits::fabs);
    table.scalarized(&[FCopySign]).rule("lower-fcopysign", bits::fcopysign);
    table.scalarized(&[IsFpClass]).rule("lower-is-fpclass", bits::is_fpclass);
    table.scalarized(&[FFrexp]).rule("lower-ffrexp", bits::ffrexp);
    table.scalarized(&[FCanonicalize]).legal_if(is_native).rule("lower-fcanonicalize", bits::canonicalize);
}

fn add_arithmetic(table: &mut Table, cpu: Cpu) {
    table.ops(&[FAdd, FMul]).only_if(cpu.has_gfx9(), |set| set.legal_if_all_are(V2S16).clamp_to_packed_pairs());
    table.ops(&[FSub]).rule_if("fsub-by-fadd", |b| all_are(b, S64), arithmetic::fsub_by_fadd);
    table
        .scalarized(&[FAdd, FSub, FMul])
        .legal_if(is_native)
        .only_if(cpu.has_gfx8(), |set| set.legal_if_all_are(S16))
        .rule_if("through-float", is_short, through_float);
    table
        .scalarized(&[Fma])
        .legal_if(is_native)
        .only_if(cpu.has_gfx8(), |set| set.legal_if(|b| all_are(b, S16) && !bug!(b, HalfFmaRoundsTwice)))
        .rule_if("fma-through-double", |b| all_are(b, S16), arithmetic::fma_through_double);
    table.scalarized(&[FMad]).rule("lower-fmad", arithmetic::fmad);
    table
        .scalarized(&[FLdexp])
        .rule_if("resize-exponent", |b| b.types().last() != Some(S32), arithmetic::resize_exponent)
        .legal_if(is_native)
        .rule_if("through-float", |b| b.ty() == S16, through_float);
    table
        .ops(&[ReduceSeqFAdd, ReduceSeqFMul, ReduceFAdd, ReduceFMul])
        .rule("lower-float-reduction", arithmetic::reduce);
}

fn add_comparisons(table: &mut Table) {
    table
        .scalarized(&[FCmp])
        .narrow_booleans()
        .rule("fold-fcmp", arithmetic::trivial_comparison)
        .legal_if(|b| b.ty() == S1 && is_native(b))
        .rule_if("through-float", is_short, through_float);
    table.scalarized(&[FMinNum, FMaxNum, FMinimumNum, FMaximumNum, FMinimum, FMaximum]).rule_if(
        "through-float",
        is_short,
        through_float,
    );
    table.ops(&[FMinNum, FMaxNum, FMinimumNum, FMaximumNum]).rule_if("lower-min-max-number", is_native, number_by_ieee);
    table.ops(&[FMinimum, FMaximum]).rule_if("lower-minimum-maximum", is_native, propagating_by_ieee);
    table.scalarized(&[FMinNumIeee, FMaxNumIeee]).legal_if(is_native).rule_if(
        "ieee-by-number",
        is_short,
        ieee_by_number,
    );
    table
        .ops(&[ReduceFMin, ReduceFMax, ReduceFMinimum, ReduceFMaximum])
        .rule("lower-float-reduction", arithmetic::reduce);
}

fn add_roundings(table: &mut Table, cpu: Cpu) {
    table
        .scalarized(&[IntrinsicTrunc, FFloor, FCeil, IntrinsicRoundEven])
        .legal_if_all_are(S32)
        .only_if(cpu.has_gfx8(), |set| set.legal_if_all_are(S64))
        .rule_if("through-float", |b| all_are(b, S16), through_float)
        .rule("round-by-integers", rounding::by_integers);
    table.scalarized(&[IntrinsicRound]).rule("round-by-integers", rounding::by_integers);
    table.scalarized(&[FRint, FNearbyInt]).rule("lower-rint", |b| b.unary(IntrinsicRoundEven, b.source()));
    table.scalarized(&[LRound, LlRound, LRint, LlRint]).rule("lower-round-to-integer", rounding::to_integer);
    table.scalarized(&[FModf]).rule("lower-fmodf", rounding::fmodf);
}

fn add_conversions(table: &mut Table) {
    table
        .scalarized(&[FpExt])
        .legal_for_types(&[&[S32, S16], &[S64, S32]])
        .rule_if("extend-bfloat", |b| types_are(b, &[S32, Type::BFLOAT]), conversions::extend_bfloat)
        .rule_if(
            "fpext-in-steps",
            |b| b.ty() == S64 && is_short_type(b, b.source_type()),
            conversions::extend_in_steps,
        );
    table
        .scalarized(&[FpTrunc])
        .legal_for_types(&[&[S16, S32], &[S32, S64]])
        .rule("fptrunc-by-integers", conversions::truncate);
    table
        .scalarized(&[FpToSi, FpToUi])
        .legal_if(|b| b.ty() == S32 && is_native(b))
        .rule_if("through-float", |b| b.source_type() == S16, through_float)
        .rule_if("widen-fptoi", |b| b.width() < 32 && is_native(b), conversions::widen_result)
        .rule("fptoi-by-integers", conversions::to_integer);
    table.scalarized(&[FpToSiSat, FpToUiSat]).rule("lower-fptoi-sat", conversions::to_integer_saturating);
    table
        .scalarized(&[SiToFp, UiToFp])
        .legal_if(|b| b.source_type() == S32 && is_native(b))
        .rule_if("widen-itofp", |b| b.source_type().bits() < 32, conversions::widen_operand)
        .rule_if("through-float", |b| types_are(b, &[S16, S32]), through_float)
        .rule("itofp-by-integers", conversions::from_integer);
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
    let flushes_alike = single.is_some() && single == bfloat;
    let loses_no_denormal = single == Some(false) || bfloat == Some(true);
    // Only a comparison must flush where the mode says so.
    flushes_alike || b.op() != FCmp && loses_no_denormal
}
