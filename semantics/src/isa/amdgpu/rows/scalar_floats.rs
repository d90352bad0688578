//! The scalar ALU's operations on floats, and the estimates that the vector ALU makes on sgprs.

use super::float_forms::{LITERAL, VOP3};
use super::operation::{Operation, Signature, on, op};
use super::signatures::{BINARY_F16, BINARY_F32, F16, F32, TERNARY_F16, TERNARY_F32, UNARY_F16, UNARY_F32};
use crate::float::Inexact;
use crate::float::Rounding::{Down, NearestEven, TowardZero, Up};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Feature::{PseudoScalar, ScalarFloats};
use crate::isa::amdgpu::cpus::{Cpus, since};
use crate::isa::amdgpu::encoding::forms::{Form, SCALAR, SGPR, SOP};
use crate::isa::amdgpu::encoding::operands::Ty::B32;
use crate::isa::amdgpu::floats::arithmetic::{add, fma, half_towards_zero, mul, sub};
use crate::isa::amdgpu::floats::extremes::{max, maximum, min, minimum};
use crate::isa::operations::{SIGNED, UNSIGNED};

pub(super) const SCALAR_FLOATS: Cpus = since(11).with(ScalarFloats);

const UNARY: [Signature; 2] = [UNARY_F16, UNARY_F32];
const BINARY: [Signature; 2] = [BINARY_F16, BINARY_F32];

pub(super) fn all() -> Vec<Operation> {
    let mut operations = on(SCALAR_FLOATS, [arithmetic(), conversions()].into_iter().flatten());
    operations.extend(on(since(12).with(PseudoScalar), estimates()));
    operations
}

/// An operation on halves and on singles.
fn both(name: &str, [half, single]: [Signature; 2], form: Form, meaning: Meaning) -> [Operation; 2] {
    [op(format!("{name}_F16"), half, &[form], meaning), op(format!("{name}_F32"), single, &[form], meaning)]
}

fn arithmetic() -> Vec<Operation> {
    const FMA: Meaning = |alu| alu.arithmetic(fma);
    const ACCUMULATES: Form = Form { source_places: &[SCALAR, SCALAR, SGPR], ..SOP };
    let pairs = [
        both("S_ADD", BINARY, SOP, |alu| alu.arithmetic(add)),
        both("S_SUB", BINARY, SOP, |alu| alu.arithmetic(sub)),
        both("S_MUL", BINARY, SOP, |alu| alu.arithmetic(mul)),
        both("S_MIN", BINARY, SOP, |alu| alu.arithmetic(min)),
        both("S_MAX", BINARY, SOP, |alu| alu.arithmetic(max)),
        both("S_MINIMUM", BINARY, SOP.on(since(12)), |alu| alu.arithmetic(minimum)),
        both("S_MAXIMUM", BINARY, SOP.on(since(12)), |alu| alu.arithmetic(maximum)),
        both("S_FLOOR", UNARY, SOP, |alu| alu.integral(Down)),
        both("S_CEIL", UNARY, SOP, |alu| alu.integral(Up)),
        both("S_TRUNC", UNARY, SOP, |alu| alu.integral(TowardZero)),
        both("S_RNDNE", UNARY, SOP, |alu| alu.integral(NearestEven)),
        both("S_FMAC", [TERNARY_F16, TERNARY_F32], ACCUMULATES, FMA),
        [
            op("S_FMAAK_F32", TERNARY_F32, &[Form { source_places: &[SCALAR, SCALAR, LITERAL], ..SOP }], FMA),
            op("S_FMAMK_F32", TERNARY_F32, &[Form { source_places: &[SCALAR, LITERAL, SCALAR], ..SOP }], FMA),
        ],
    ];
    pairs.into_iter().flatten().collect()
}

fn conversions() -> Vec<Operation> {
    vec![
        op("S_CVT_F32_I32", (&[F32], &[B32]), &[SOP], |alu| alu.convert_integer(SIGNED)),
        op("S_CVT_F32_U32", (&[F32], &[B32]), &[SOP], |alu| alu.convert_integer(UNSIGNED)),
        op("S_CVT_I32_F32", (&[B32], &[F32]), &[SOP], |alu| alu.truncate(SIGNED)),
        op("S_CVT_U32_F32", (&[B32], &[F32]), &[SOP], |alu| alu.truncate(UNSIGNED)),
        op("S_CVT_F16_F32", (&[F16], &[F32]), &[SOP], |alu| alu.convert()),
        op("S_CVT_F32_F16", (&[F32], &[F16]), &[SOP], |alu| alu.convert()),
        op("S_CVT_HI_F32_F16", (&[F32], &[B32]), &[SOP], |alu| alu.convert_high_half()),
        op("S_CVT_PK_RTZ_F16_F32", (&[B32], &[F32, F32]), &[SOP], |alu| alu.pair(half_towards_zero)),
    ]
}

fn estimates() -> Vec<Operation> {
    const FORM: Form = Form { result_places: SGPR, source_places: &[SCALAR], zeroes_high_half: true, ..VOP3 };
    let pairs = [
        both("V_S_RCP", UNARY, FORM, |alu| alu.reciprocal(Inexact::Rcp)),
        both("V_S_RSQ", UNARY, FORM, |alu| alu.estimate::<1>(Inexact::Rsq)),
        both("V_S_SQRT", UNARY, FORM, |alu| alu.estimate::<1>(Inexact::RoughSqrt)),
        both("V_S_EXP", UNARY, FORM, |alu| alu.estimate::<1>(Inexact::RoughExp2)),
        both("V_S_LOG", UNARY, FORM, |alu| alu.estimate::<1>(Inexact::RoughLog2)),
    ];
    pairs.into_iter().flatten().collect()
}
