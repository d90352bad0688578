//! The comparisons of both ALUs: each relation at each width.

use mirtv_ir::{FloatPred, Pred};

use super::float_forms::{CLASS, COMPARISON, plain_integers};
use super::floats::HALVES;
use super::operation::{Operation, on, op};
use super::scalar_floats::SCALAR_FLOATS;
use super::signatures::{F16, F32, F64};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Feature::Insts16;
use crate::isa::amdgpu::cpus::{gfx, since};
use crate::isa::amdgpu::encoding::forms::{E32, E64, E64_MODIFIERS, Encoding, Form, SDWA, SDWA_GFX8, SGPR, SOP};
use crate::isa::amdgpu::encoding::operands::Implicit::Scc;
use crate::isa::amdgpu::encoding::operands::OpName::{self, Clamp, OpSel, SrcSel};
use crate::isa::amdgpu::encoding::operands::Place::Immediate;
use crate::isa::amdgpu::encoding::operands::Ty::{self, B16, B32, Constant, I64, Mask, U64};

/// The relation as the vector ALU and the scalar ALU spell it, the type of a 64-bit operand, and the meaning.
const RELATIONS: &[(&str, &str, Ty, Meaning)] = &[
    ("EQ_U", "EQ_U", U64, |alu| alu.compare(Pred::Eq)),
    ("NE_U", "LG_U", U64, |alu| alu.compare(Pred::Ne)),
    ("LT_U", "LT_U", U64, |alu| alu.compare(Pred::Ult)),
    ("LE_U", "LE_U", U64, |alu| alu.compare(Pred::Ule)),
    ("GT_U", "GT_U", U64, |alu| alu.compare(Pred::Ugt)),
    ("GE_U", "GE_U", U64, |alu| alu.compare(Pred::Uge)),
    ("EQ_I", "EQ_I", I64, |alu| alu.compare(Pred::Eq)),
    ("NE_I", "LG_I", I64, |alu| alu.compare(Pred::Ne)),
    ("LT_I", "LT_I", I64, |alu| alu.compare(Pred::Slt)),
    ("LE_I", "LE_I", I64, |alu| alu.compare(Pred::Sle)),
    ("GT_I", "GT_I", I64, |alu| alu.compare(Pred::Sgt)),
    ("GE_I", "GE_I", I64, |alu| alu.compare(Pred::Sge)),
];

const FLOAT_RELATIONS: &[(&str, Meaning)] = &[
    ("EQ", |alu| alu.compare_floats(FloatPred::Oeq)),
    ("LG", |alu| alu.compare_floats(FloatPred::One)),
    ("LT", |alu| alu.compare_floats(FloatPred::Olt)),
    ("LE", |alu| alu.compare_floats(FloatPred::Ole)),
    ("GT", |alu| alu.compare_floats(FloatPred::Ogt)),
    ("GE", |alu| alu.compare_floats(FloatPred::Oge)),
    ("O", |alu| alu.compare_floats(FloatPred::Ord)),
    ("U", |alu| alu.compare_floats(FloatPred::Uno)),
    ("NEQ", |alu| alu.compare_floats(FloatPred::Une)),
    ("NLG", |alu| alu.compare_floats(FloatPred::Ueq)),
    ("NLT", |alu| alu.compare_floats(FloatPred::Uge)),
    ("NLE", |alu| alu.compare_floats(FloatPred::Ugt)),
    ("NGT", |alu| alu.compare_floats(FloatPred::Ule)),
    ("NGE", |alu| alu.compare_floats(FloatPred::Ult)),
];

const SOPC: &[Form] = &[Form { defs: &[Scc], ..SOP }];
const SOPK: &[Form] = &[Form { defs: &[Scc], source_places: &[SGPR, &[Immediate]], ..SOP.on(gfx(6..=11)) }];
const SDWA_FIELDS: &[OpName] = &[Clamp, SrcSel(0), SrcSel(1)];
const VOPC_32: &[Form] = &[E32, E64, SDWA_GFX8.fields(SDWA_FIELDS), SDWA.fields(SDWA_FIELDS)];
const VOPC_64: &[Form] = &[E32, E64];
const VOPC_16_GFX11: &[Form] = &[
    E32.true16("_t16_e32"),
    E32.fake16("_fake16_e32"),
    E64_MODIFIERS.fields(&[OpSel]).true16("_t16_e64"),
    E64.fake16("_fake16_e64"),
    E64.fake16("_t16_e64").in_llvm(19),
];

pub(super) fn all() -> Vec<Operation> {
    let mut operations = on(
        since(8),
        [
            op("S_CMP_EQ_U64", (&[], &[U64, U64]), SOPC, |alu| alu.compare(Pred::Eq)),
            op("S_CMP_LG_U64", (&[], &[U64, U64]), SOPC, |alu| alu.compare(Pred::Ne)),
        ],
    );
    for (ty, name) in [(B32, "B32"), (U64, "B64")] {
        operations.push(op(format!("S_BITCMP0_{name}"), (&[], &[ty, B32]), SOPC, |alu| alu.test_bit(false)));
        operations.push(op(format!("S_BITCMP1_{name}"), (&[], &[ty, B32]), SOPC, |alu| alu.test_bit(true)));
    }
    for &(vector, scalar, wide, meaning) in RELATIONS {
        let constant = Constant { is_signed: wide == I64 };
        let of_halves = |forms| op(format!("V_CMP_{vector}16"), (&[Mask], &[B16, B16]), forms, meaning);
        operations.extend([
            op(format!("S_CMP_{scalar}32"), (&[], &[B32, B32]), SOPC, meaning),
            op(format!("S_CMPK_{scalar}32"), (&[], &[B32, constant]), SOPK, meaning),
            op(format!("V_CMP_{vector}32"), (&[Mask], &[B32, B32]), VOPC_32, meaning),
            op(format!("V_CMP_{vector}64"), (&[Mask], &[wide, wide]), VOPC_64, meaning),
            of_halves(VOPC_16_GFX11),
        ]);
        operations.extend(on(gfx(8..=10).with(Insts16), [of_halves(VOPC_32)]));
    }
    operations
}

pub(super) fn of_floats() -> Vec<Operation> {
    let mut operations = classes();
    operations.extend(on(gfx(6..=11), vector_floats("F", |alu| alu.compare_floats(FloatPred::False))));
    operations.extend(on(gfx(6..=11), vector_floats("TRU", |alu| alu.compare_floats(FloatPred::True))));
    for &(relation, meaning) in FLOAT_RELATIONS {
        let scalar = [
            op(format!("S_CMP_{relation}_F16"), (&[], &[F16, F16]), SOPC, meaning),
            op(format!("S_CMP_{relation}_F32"), (&[], &[F32, F32]), SOPC, meaning),
        ];
        operations.extend(on(SCALAR_FLOATS, scalar));
        operations.extend(vector_floats(relation, meaning));
    }
    operations
}

fn vector_floats(relation: &str, meaning: Meaning) -> Vec<Operation> {
    let of =
        |format, ty, forms: &[Form]| op(format!("V_CMP_{relation}_{format}"), (&[Mask], &[ty, ty]), forms, meaning);
    let mut operations = on(HALVES, [of("F16", F16, &COMPARISON.halves())]);
    operations.extend([of("F32", F32, &COMPARISON.singles()), of("F64", F64, &COMPARISON.doubles())]);
    operations
}

/// LLVM gives their SDWA forms a second result, `$vcc`. Those have no rows.
fn classes() -> Vec<Operation> {
    let of = |name, sources: &[Ty], mut forms: Vec<Form>| {
        forms.retain(|form| form.encoding != Encoding::Sdwa);
        op(name, (&[Mask], sources), &forms, |alu| alu.class())
    };
    // In these forms the mask is a half too, and has modifiers.
    let has_half_mask = |form: &Form| form.half == Ty::True16 || form.suffix.starts_with("_fake16");
    let (halves, older) = CLASS.halves().into_iter().partition(has_half_mask);
    let mut operations = vec![
        of("V_CMP_CLASS_F32", &[F32, B32], plain_integers(CLASS.singles())),
        of("V_CMP_CLASS_F64", &[F64, B32], plain_integers(CLASS.doubles())),
        of("V_CMP_CLASS_F16", &[F16, B16], halves),
    ];
    operations.extend(on(HALVES, [of("V_CMP_CLASS_F16", &[F16, B32], plain_integers(older))]));
    operations
}
