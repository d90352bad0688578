//! The comparisons of both ALUs: each relation at each width.

use mirtv_ir::Pred;

use super::{Operation, on, op};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Feature::Insts16;
use crate::isa::amdgpu::cpus::{gfx, since};
use crate::isa::amdgpu::forms::{E32, E64, E64_MODIFIERS, Form, SDWA, SDWA_GFX8, SOP};
use crate::isa::amdgpu::instruction::Implicit::Scc;
use crate::isa::amdgpu::instruction::Name::{Clamp, OpSel, SrcSel};
use crate::isa::amdgpu::instruction::Ty::{B16, B32, I64, Mask, U64};
use crate::isa::amdgpu::instruction::{Name, Ty};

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

const SOPC: &[Form] = &[Form { defs: &[Scc], ..SOP }];
const SDWA_FIELDS: &[Name] = &[Clamp, SrcSel(0), SrcSel(1)];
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
    for &(vector, scalar, wide, meaning) in RELATIONS {
        let of_halves = |forms| op(format!("V_CMP_{vector}16"), (&[Mask], &[B16, B16]), forms, meaning);
        operations.extend([
            op(format!("S_CMP_{scalar}32"), (&[], &[B32, B32]), SOPC, meaning),
            op(format!("V_CMP_{vector}32"), (&[Mask], &[B32, B32]), VOPC_32, meaning),
            op(format!("V_CMP_{vector}64"), (&[Mask], &[wide, wide]), VOPC_64, meaning),
            of_halves(VOPC_16_GFX11),
        ]);
        operations.extend(on(gfx(8..=10).with(Insts16), [of_halves(VOPC_32)]));
    }
    operations
}
