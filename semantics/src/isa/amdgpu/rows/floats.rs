//! The vector ALU's arithmetic on floats, alone and packed in pairs.

use super::float_forms::{
    ACCUMULATING, ADDS_LITERAL, Fields, MAC, ONE_SOURCE, RENAMED_DOUBLES, TIMES_LITERAL, TO_INTEGER, TWO_SOURCES, VOP3,
    accumulating_halves, long_halves, once_short, with_gfx9_twin, zeroing_until,
};
use super::operation::{Operation, Signature, on, op};
use super::signatures::{
    BINARY_F16, BINARY_F32, BINARY_F64, F16, F32, F64, TERNARY_F16, TERNARY_F32, TERNARY_F64, UNARY_F16, UNARY_F32,
    UNARY_F64,
};
use crate::float::Inexact;
use crate::float::Rounding::{Down, NearestEven, TowardZero, Up};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Feature::{
    DeepLearning, FmaMix, FmacF64, Gfx90a, Gfx940, Gfx1010, Gfx1030, Insts16, MadMacF32, MadMix, Minimum3, PackedF32,
    PackedMinimum3, Tanh,
};
use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};
use crate::isa::amdgpu::encoding::forms::{E32, E64_MODIFIERS, Form, PACKED};
use crate::isa::amdgpu::encoding::operands::Implicit::{Exec, Vcc};
use crate::isa::amdgpu::encoding::operands::OpName::{Clamp, OldResult, OpSel, OpSelHi};
use crate::isa::amdgpu::encoding::operands::Ty::{B16, B32, Mask};
use crate::isa::amdgpu::floats::arithmetic::{
    add, fma, fma_legacy, fract, mad, mad_legacy, mantissa, mul, mul_legacy, scale, sub,
};
use crate::isa::amdgpu::floats::estimates::{division_step, trig_preop};
use crate::isa::amdgpu::floats::extremes::{max, max_legacy, maximum, median, min, min_legacy, minimum, nested};
use crate::isa::amdgpu::floats::machine::Mixed;

pub(super) const HALVES: Cpus = since(8).with(Insts16);

pub(super) fn all() -> Vec<Operation> {
    [unary(), estimates(), binary(), extremes(), multiply_adds(), mixed(), division()].into_iter().flatten().collect()
}

/// An operation on one float of 16 or 32 bits.
fn narrow(name: &str, meaning: Meaning) -> Vec<Operation> {
    let mut operations = on(HALVES, [op(format!("V_{name}_F16"), UNARY_F16, &ONE_SOURCE.halves(), meaning)]);
    operations.push(op(format!("V_{name}_F32"), UNARY_F32, &ONE_SOURCE.singles(), meaning));
    operations
}

/// The same, and on doubles where `cpus` have that.
fn any_width(name: &str, cpus: Cpus, meaning: Meaning) -> Vec<Operation> {
    let mut operations = narrow(name, meaning);
    operations.extend(on(cpus, [op(format!("V_{name}_F64"), UNARY_F64, &ONE_SOURCE.doubles(), meaning)]));
    operations
}

fn unary() -> Vec<Operation> {
    const EXPONENT: Meaning = |alu| alu.exponent();
    let groups = [
        any_width("FLOOR", since(7), |alu| alu.integral(Down)),
        any_width("CEIL", since(7), |alu| alu.integral(Up)),
        any_width("TRUNC", since(7), |alu| alu.integral(TowardZero)),
        any_width("RNDNE", since(7), |alu| alu.integral(NearestEven)),
        any_width("FRACT", Cpus::ALL, |alu| alu.arithmetic(fract)),
        any_width("FREXP_MANT", Cpus::ALL, |alu| alu.arithmetic(mantissa)),
        on(HALVES, [op("V_FREXP_EXP_I16_F16", (&[B16], &[F16]), &TO_INTEGER.halves(), EXPONENT)]),
        vec![
            op("V_FREXP_EXP_I32_F32", (&[B32], &[F32]), &Fields { long: &[Clamp], ..TO_INTEGER }.singles(), EXPONENT),
            op("V_FREXP_EXP_I32_F64", (&[B32], &[F64]), &TO_INTEGER.doubles(), EXPONENT),
        ],
    ];
    groups.into_iter().flatten().collect()
}

fn estimates() -> Vec<Operation> {
    let singles = ONE_SOURCE.singles();
    let until_gfx7 = [
        op("V_RCP_LEGACY_F32", UNARY_F32, &singles, |alu| alu.estimate::<1>(Inexact::RcpLegacy)),
        op("V_RSQ_LEGACY_F32", UNARY_F32, &singles, |alu| alu.estimate::<1>(Inexact::RsqLegacy)),
        op("V_RSQ_CLAMP_F32", UNARY_F32, &singles, |alu| alu.estimate::<1>(Inexact::RsqClamp)),
        op("V_RSQ_CLAMP_F64", UNARY_F64, &ONE_SOURCE.doubles(), |alu| alu.estimate::<1>(Inexact::RsqClamp)),
        op("V_LOG_CLAMP_F32", UNARY_F32, &singles, |alu| alu.estimate::<1>(Inexact::LogClamp)),
    ];
    let groups = [
        any_width("RCP", Cpus::ALL, |alu| alu.reciprocal(Inexact::Rcp)),
        any_width("RSQ", Cpus::ALL, |alu| alu.estimate::<1>(Inexact::Rsq)),
        any_width("SQRT", Cpus::ALL, |alu| alu.estimate::<1>(Inexact::RoughSqrt)),
        narrow("EXP", |alu| alu.estimate::<1>(Inexact::RoughExp2)),
        narrow("LOG", |alu| alu.estimate::<1>(Inexact::RoughLog2)),
        narrow("SIN", |alu| alu.estimate::<1>(Inexact::SinOfTurns)),
        narrow("COS", |alu| alu.estimate::<1>(Inexact::CosOfTurns)),
        on(Cpus::GFX1250.with(Tanh), narrow("TANH", |alu| alu.estimate::<1>(Inexact::RoughTanh))),
        on(gfx(6..=7), until_gfx7),
        vec![
            op("V_RCP_IFLAG_F32", UNARY_F32, &singles, |alu| alu.reciprocal(Inexact::RcpIflag)),
            op("V_TRIG_PREOP_F64", (&[F64], &[F64, B32]), &[VOP3], |alu| alu.with_integer(trig_preop)),
            op("V_CUBEID_F32", TERNARY_F32, &[VOP3], |alu| alu.estimate::<3>(Inexact::CubeFace)),
            op("V_CUBESC_F32", TERNARY_F32, &[VOP3], |alu| alu.estimate::<3>(Inexact::CubeS)),
            op("V_CUBETC_F32", TERNARY_F32, &[VOP3], |alu| alu.estimate::<3>(Inexact::CubeT)),
            op("V_CUBEMA_F32", TERNARY_F32, &[VOP3], |alu| alu.estimate::<3>(Inexact::CubeAxis)),
        ],
    ];
    groups.into_iter().flatten().collect()
}

fn binary() -> Vec<Operation> {
    const ADD: Meaning = |alu| alu.arithmetic(add);
    const MUL: Meaning = |alu| alu.arithmetic(mul);
    const SCALE: Meaning = |alu| alu.with_integer(scale);
    const MEANINGS: [(&str, Meaning); 6] = [
        ("ADD", ADD),
        ("MUL", MUL),
        ("SUB", |alu| alu.arithmetic(sub)),
        ("SUBREV", |alu| alu.arithmetic(|unit, [a, b]| sub(unit, [b, a]))),
        ("MIN", |alu| alu.arithmetic(min)),
        ("MAX", |alu| alu.arithmetic(max)),
    ];
    let (halves, singles) = (TWO_SOURCES.halves(), TWO_SOURCES.singles());
    let mut legacy = Vec::from_iter(singles.iter().map(|form| form.on(Cpus::ALL.without(Gfx90a))));
    legacy.push(VOP3.on(only(9).with(Gfx90a)));
    let mut operations = vec![
        op("V_ADD_F64", BINARY_F64, RENAMED_DOUBLES, ADD),
        op("V_MUL_F64", BINARY_F64, RENAMED_DOUBLES, MUL),
        op("V_PK_ADD_F16", BINARY_F16, &[PACKED], ADD),
        op("V_PK_MUL_F16", BINARY_F16, &[PACKED], MUL),
        op("V_PK_ADD_F32", BINARY_F32, PACKED_SINGLES, ADD),
        op("V_PK_MUL_F32", BINARY_F32, PACKED_SINGLES, MUL),
        op("V_PK_MOV_B32", BINARY_F32, &[PACKED.on(only(9).with(Gfx90a))], |alu| alu.move_pair()),
        op("V_MUL_LEGACY_F32", BINARY_F32, &legacy, |alu| alu.arithmetic(mul_legacy)),
        op("V_LDEXP_F32", (&[F32], &[F32, B32]), &once_short(VOP3, None), SCALE),
        op("V_LDEXP_F64", (&[F64], &[F64, B32]), &[VOP3], SCALE),
    ];
    operations.extend(on(HALVES, [op("V_LDEXP_F16", (&[F16], &[F16, B16]), &halves, SCALE)]));
    for (name, meaning) in MEANINGS {
        operations.push(op(format!("V_{name}_F32"), BINARY_F32, &singles, meaning));
        operations.extend(on(HALVES, [op(format!("V_{name}_F16"), BINARY_F16, &halves, meaning)]));
    }
    operations
}

const PACKED_SINGLES: &[Form] = &[PACKED.on(only(9).with(PackedF32)), PACKED.on(Cpus::GFX1250.with(PackedF32))];

fn extremes() -> Vec<Operation> {
    const MINIMUM3: Meaning = |alu| alu.arithmetic(|unit, xs| nested(unit, minimum, minimum, xs));
    const MAXIMUM3: Meaning = |alu| alu.arithmetic(|unit, xs| nested(unit, maximum, maximum, xs));
    // The name, the processors that have it for singles and for halves, and the meaning.
    const OF_THREE: [(&str, Cpus, Cpus, Meaning); 7] = [
        ("MIN3", Cpus::ALL, since(9), |alu| alu.arithmetic(|unit, xs| nested(unit, min, min, xs))),
        ("MAX3", Cpus::ALL, since(9), |alu| alu.arithmetic(|unit, xs| nested(unit, max, max, xs))),
        ("MED3", Cpus::ALL, since(9), |alu| alu.arithmetic(median)),
        ("MINIMUM3", since(9).with(Minimum3), since(12), MINIMUM3),
        ("MAXIMUM3", since(9).with(Minimum3), since(12), MAXIMUM3),
        ("MINIMUMMAXIMUM", since(12), since(12), |alu| alu.arithmetic(|unit, xs| nested(unit, minimum, maximum, xs))),
        ("MAXIMUMMINIMUM", since(12), since(12), |alu| alu.arithmetic(|unit, xs| nested(unit, maximum, minimum, xs))),
    ];
    const ALTERNATING: [(&str, Meaning); 2] = [
        ("MINMAX", |alu| alu.arithmetic(|unit, xs| nested(unit, min, max, xs))),
        ("MAXMIN", |alu| alu.arithmetic(|unit, xs| nested(unit, max, min, xs))),
    ];
    // Each kind of extreme: ignoring a NaN, spreading it, spreading it among three, and by the rule of Direct3D 9.
    const OF_TWO: [(&str, Meaning, Meaning, Meaning, Meaning); 2] = [
        ("MIN", |alu| alu.arithmetic(min), |alu| alu.arithmetic(minimum), MINIMUM3, |alu| alu.arithmetic(min_legacy)),
        ("MAX", |alu| alu.arithmetic(max), |alu| alu.arithmetic(maximum), MAXIMUM3, |alu| alu.arithmetic(max_legacy)),
    ];
    let (mut operations, halves) = (Vec::new(), long_halves(ONE_SOURCE.true16));
    for (name, with_singles, with_halves, meaning) in OF_THREE {
        operations.extend(on(with_singles, [op(format!("V_{name}_F32"), TERNARY_F32, &[VOP3], meaning)]));
        operations.extend(on(with_halves, [op(format!("V_{name}_F16"), TERNARY_F16, &halves, meaning)]));
    }
    // For those that had no `op_sel` in LLVM 19.
    let unselecting =
        Vec::from_iter(halves.iter().map(|&form| if form.release == 19 { form.fields(VOP3.fields) } else { form }));
    for (name, meaning) in ALTERNATING {
        let singles = op(format!("V_{name}_F32"), TERNARY_F32, &[VOP3], meaning);
        operations.extend(on(since(11), [singles, op(format!("V_{name}_F16"), TERNARY_F16, &unselecting, meaning)]));
    }
    for (name, of_numbers, of_all, of_three, legacy) in OF_TWO {
        let since_gfx12 = [
            op(format!("V_{name}_NUM_F64"), BINARY_F64, &[E32, VOP3], of_numbers),
            op(format!("V_{name}IMUM_F16"), BINARY_F16, &unselecting, of_all),
            op(format!("V_{name}IMUM_F32"), BINARY_F32, &[VOP3], of_all),
            op(format!("V_{name}IMUM_F64"), BINARY_F64, &[VOP3], of_all),
            op(format!("V_PK_{name}IMUM_F16"), BINARY_F16, &[PACKED], of_all),
        ];
        operations.extend(on(since(12), since_gfx12));
        operations.extend(on(gfx(6..=7), [op(format!("V_{name}_LEGACY_F32"), BINARY_F32, &[E32, VOP3], legacy)]));
        operations.extend([
            op(format!("V_{name}_F64"), BINARY_F64, &[VOP3.on(gfx(6..=11))], of_numbers),
            op(format!("V_PK_{name}_F16"), BINARY_F16, &[PACKED], of_numbers),
            op(format!("V_PK_{name}IMUM3_F16"), TERNARY_F16, &[PACKED.on(since(9).with(PackedMinimum3))], of_three),
        ]);
    }
    operations
}

fn multiply_adds() -> Vec<Operation> {
    const MAD: Meaning = |alu| alu.arithmetic(mad);
    const FMA: Meaning = |alu| alu.arithmetic(fma);
    const MAD_LEGACY: Meaning = |alu| alu.arithmetic(mad_legacy);
    const FMA_LEGACY: Meaning = |alu| alu.arithmetic(fma_legacy);
    const HAS_MAD: Cpus = gfx(6..=10).with(MadMacF32);
    let with_literal = |name: &str, format: &str, signature: Signature, forms: &dyn Fn(Form) -> Vec<Form>, meaning| {
        let kinds = [("AK", ADDS_LITERAL), ("MK", TIMES_LITERAL)];
        kinds.map(|(kind, form)| op(format!("V_{name}{kind}_{format}"), signature, &forms(form), meaning))
    };
    let fused_singles = |form: Form| vec![form.on(only(9).with(Gfx940)), form.on(since(10))];
    let fused_halves = |form: Form| vec![form.on(only(10)), form.true16("_t16"), form.fake16("_fake16")];
    let unfused_singles = [
        op("V_MAD_F32", TERNARY_F32, &[VOP3], MAD),
        op("V_MAC_F32", TERNARY_F32, &MAC, MAD),
        op("V_MAD_LEGACY_F32", TERNARY_F32, &[VOP3], MAD_LEGACY),
    ];
    let unfused_halves = [
        // LLVM cannot encode its `_gfx9` twin.
        op("V_MAD_F16", TERNARY_F16, &[VOP3.legacy()], MAD),
        op("V_MAC_F16", TERNARY_F16, &zeroing_until(8, &MAC), MAD),
    ];
    let fused_legacy = [
        op("V_FMA_LEGACY_F32", TERNARY_F32, &[VOP3], FMA_LEGACY),
        op("V_FMAC_LEGACY_F32", TERNARY_F32, &ACCUMULATING.map(|form| form.on(gfx(10..=11))), FMA_LEGACY),
    ];
    let mac_legacy = || [op("V_MAC_LEGACY_F32", TERNARY_F32, &ACCUMULATING, MAD_LEGACY)];
    let groups = [
        vec![
            op("V_FMA_F32", TERNARY_F32, &[VOP3], FMA),
            op("V_FMA_F64", TERNARY_F64, &[VOP3], FMA),
            op("V_FMA_F16", TERNARY_F16, &with_gfx9_twin(), FMA),
            op("V_FMAC_F16", TERNARY_F16, &accumulating_halves(), FMA),
            op("V_PK_FMA_F16", TERNARY_F16, &[PACKED], FMA),
            op("V_PK_FMA_F32", TERNARY_F32, PACKED_SINGLES, FMA),
        ],
        on(since(9).with(DeepLearning), [op("V_FMAC_F32", TERNARY_F32, &ACCUMULATING, FMA)]),
        on(since(9).with(FmacF64), [op("V_FMAC_F64", TERNARY_F64, &ACCUMULATING, FMA)]),
        on(since(10).with(Gfx1030), fused_legacy),
        with_literal("FMA", "F32", TERNARY_F32, &fused_singles, FMA).into(),
        with_literal("FMA", "F16", TERNARY_F16, &fused_halves, FMA).into(),
        on(HAS_MAD, unfused_singles),
        on(HAS_MAD, with_literal("MAD", "F32", TERNARY_F32, &|form| vec![form], MAD)),
        on(gfx(6..=7), mac_legacy()),
        on(only(10).with(Gfx1010), mac_legacy()),
        on(gfx(8..=9), unfused_halves),
        on(gfx(8..=9), with_literal("MAD", "F16", TERNARY_F16, &|form| zeroing_until(8, &[form]), MAD)),
    ];
    groups.into_iter().flatten().collect()
}

fn mixed() -> Vec<Operation> {
    const FUSED: bool = true;
    const WHOLE: Form = E64_MODIFIERS.named("").fields(&[Clamp, OpSel, OpSelHi]);
    const HALF: &[Form] = &[WHOLE.fields(&[Clamp, OldResult, OpSel, OpSelHi])];
    const TYPES: Signature = (&[B32], &[B32, B32, B32]);
    let unfused = [
        op("V_MAD_MIX_F32", TYPES, &[WHOLE], |alu| alu.mixed(!FUSED, Mixed::Single)),
        op("V_MAD_MIXLO_F16", TYPES, HALF, |alu| alu.mixed(!FUSED, Mixed::Into(0))),
        op("V_MAD_MIXHI_F16", TYPES, HALF, |alu| alu.mixed(!FUSED, Mixed::Into(16))),
    ];
    let fused = [
        op("V_FMA_MIX_F32", TYPES, &[WHOLE], |alu| alu.mixed(FUSED, Mixed::Single)),
        op("V_FMA_MIXLO_F16", TYPES, HALF, |alu| alu.mixed(FUSED, Mixed::Into(0))),
        op("V_FMA_MIXHI_F16", TYPES, HALF, |alu| alu.mixed(FUSED, Mixed::Into(16))),
        op("V_FMA_MIX_F16", (&[B16], &[B32, B32, B32]), &[WHOLE.true16("_t16")], |alu| alu.mixed(FUSED, Mixed::Half)),
    ];
    [on(only(9).with(MadMix), unfused), on(since(9).with(FmaMix), fused)].into_iter().flatten().collect()
}

fn division() -> Vec<Operation> {
    const READS_VCC: &[Form] = &[Form { uses: &[Exec, Vcc], ..VOP3 }];
    const FIX_UP: Meaning = |alu| alu.arithmetic(|unit, xs| division_step(unit, Inexact::DivFixup, xs, &[]));
    vec![
        op("V_DIV_SCALE_F32", (&[F32, Mask], &[F32, F32, F32]), &[VOP3], |alu| alu.division_scale()),
        op("V_DIV_SCALE_F64", (&[F64, Mask], &[F64, F64, F64]), &[VOP3], |alu| alu.division_scale()),
        op("V_DIV_FMAS_F32", TERNARY_F32, READS_VCC, |alu| alu.division_fma()),
        op("V_DIV_FMAS_F64", TERNARY_F64, READS_VCC, |alu| alu.division_fma()),
        op("V_DIV_FIXUP_F16", TERNARY_F16, &with_gfx9_twin(), FIX_UP),
        op("V_DIV_FIXUP_F32", TERNARY_F32, &[VOP3], FIX_UP),
        op("V_DIV_FIXUP_F64", TERNARY_F64, &[VOP3], FIX_UP),
    ]
}
