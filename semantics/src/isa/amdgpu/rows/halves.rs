//! The vector ALU's operations on 16 bits, alone and packed in pairs.

use super::operation::{Operation, Signature, on, op};
use super::signatures::{BINARY_16, TERNARY_16, UNARY_16};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::alu::meanings::Sum::{Add, Sub, SubRev};
use crate::isa::amdgpu::arithmetic::{ashr, lshr, shl};
use crate::isa::amdgpu::cpus::Feature::{BitOp3, Insts16};
use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};
use crate::isa::amdgpu::encoding::forms::{
    E32, E64, E64_CLAMP, E64_MODIFIERS, E64_OP_SEL, Form, PACKED, SDWA, SDWA_GFX8,
};
use crate::isa::amdgpu::encoding::operands::OpName::{self, OpSel};
use crate::isa::amdgpu::encoding::operands::Ty::{B16, B32, Mask};
use crate::isa::operations::{SIGNED, UNSIGNED};

const TRUE16: Form = E64_MODIFIERS.fields(&[OpSel]).true16("_t16_e64");
const FAKE16: Form = E64.fake16("_fake16_e64");
/// LLVM gave this name to the form with 32-bit registers before it had 16-bit ones.
const EARLY_TRUE16: Form = E64.fake16("_t16_e64").in_llvm(19);

const VOP1: &[Form] = &[E32.true16("_t16_e32"), E32.fake16("_fake16_e32"), TRUE16, FAKE16];
const VOP2: &[Form] = &[
    E32.legacy(),
    E64.legacy(),
    SDWA_GFX8.legacy(),
    SDWA.legacy(),
    E64_OP_SEL.named("_opsel_e64").on(only(10)),
    E64.on(only(10)).in_llvm(19),
    TRUE16,
    FAKE16,
    EARLY_TRUE16,
];
const VOP3: &[Form] = &[
    E64_OP_SEL.on(gfx(9..=10)),
    E64_OP_SEL.on(since(11)).in_llvm(19),
    E64_OP_SEL.true16("_t16_e64"),
    E64_OP_SEL.fake16("_fake16_e64"),
];

pub(super) fn all() -> Vec<Operation> {
    on(since(8).with(Insts16), [moves(), logic(), sums(), alone_and_packed(), ternary()].into_iter().flatten())
}

fn moves() -> Vec<Operation> {
    const EXTENSION: Signature = (&[B32], &[B16]);
    const SELECT: &[Form] = &[TRUE16, E64_MODIFIERS.fake16("_fake16_e64"), E64_MODIFIERS.fake16("_e64").in_llvm(19)];
    vec![
        op("V_MOV_B16", UNARY_16, &[E32.true16("_t16_e32"), TRUE16], |alu| alu.copy_float()),
        op("V_CVT_U32_U16", EXTENSION, VOP1, |alu| alu.compute(|[x]| x.zext(32))),
        op("V_CVT_I32_I16", EXTENSION, VOP1, |alu| alu.compute(|[x]| x.sext(32))),
        op("V_CNDMASK_B16", (&[B16], &[B16, B16, Mask]), SELECT, |alu| alu.vector_select()),
    ]
}

fn logic() -> Vec<Operation> {
    const GFX11: &[Form] = &[TRUE16, FAKE16, EARLY_TRUE16];
    const TABLE: Form = E64_MODIFIERS.fields(&[OpName::BitOp3, OpSel]).on(Cpus::ALL.with(BitOp3));
    const TABLES: &[Form] = &[
        TABLE.on(only(9)),
        TABLE.true16("_gfx1250_t16_e64").on(Cpus::GFX1250),
        TABLE.fake16("_gfx1250_fake16_e64").on(Cpus::GFX1250),
    ];
    vec![
        op("V_NOT_B16", UNARY_16, VOP1, |alu| alu.logic(|[x]| x.not())),
        op("V_AND_B16", BINARY_16, GFX11, |alu| alu.logic(|[a, b]| a.and(b))),
        op("V_OR_B16", BINARY_16, GFX11, |alu| alu.logic(|[a, b]| a.or(b))),
        op("V_XOR_B16", BINARY_16, GFX11, |alu| alu.logic(|[a, b]| a.xor(b))),
        op("V_BITOP3_B16", TERNARY_16, TABLES, |alu| alu.bit_op3()),
    ]
}

fn sums() -> Vec<Operation> {
    const LEGACY: &[Form] = &[E32.legacy(), E64_CLAMP.legacy(), SDWA_GFX8.legacy(), SDWA.legacy()];
    const GFX10: &[Form] = &[E64_CLAMP.on(only(10)).in_llvm(14)];
    let mut operations = vec![
        op("V_ADD_U16", BINARY_16, &[LEGACY, GFX10].concat(), |alu| alu.sum(Add, UNSIGNED)),
        op("V_SUB_U16", BINARY_16, &[LEGACY, GFX10].concat(), |alu| alu.sum(Sub, UNSIGNED)),
        op("V_SUBREV_U16", BINARY_16, LEGACY, |alu| alu.sum(SubRev, UNSIGNED)),
        op("V_ADD_I16", BINARY_16, VOP3, |alu| alu.sum(Add, SIGNED)),
        op("V_SUB_I16", BINARY_16, VOP3, |alu| alu.sum(Sub, SIGNED)),
        op("V_PK_ADD_U16", BINARY_16, &[PACKED], |alu| alu.sum(Add, UNSIGNED)),
        op("V_PK_SUB_U16", BINARY_16, &[PACKED], |alu| alu.sum(Sub, UNSIGNED)),
        op("V_PK_ADD_I16", BINARY_16, &[PACKED], |alu| alu.sum(Add, SIGNED)),
        op("V_PK_SUB_I16", BINARY_16, &[PACKED], |alu| alu.sum(Sub, SIGNED)),
    ];
    let renamed = [
        op("V_ADD_NC_U16", BINARY_16, VOP3, |alu| alu.sum(Add, UNSIGNED)),
        op("V_SUB_NC_U16", BINARY_16, VOP3, |alu| alu.sum(Sub, UNSIGNED)),
    ];
    operations.extend(on(since(10), renamed));
    operations
}

fn alone_and_packed() -> Vec<Operation> {
    const MEANINGS: &[(&str, Meaning)] = &[
        ("MUL_LO_U16", |alu| alu.compute(|[a, b]| a * b)),
        ("LSHLREV_B16", |alu| alu.compute(|[amount, x]| shl(x, amount))),
        ("LSHRREV_B16", |alu| alu.compute(|[amount, x]| lshr(x, amount))),
        ("ASHRREV_I16", |alu| alu.compute(|[amount, x]| ashr(x, amount))),
        ("MIN_U16", |alu| alu.compute(|[a, b]| a.min(b, UNSIGNED))),
        ("MIN_I16", |alu| alu.compute(|[a, b]| a.min(b, SIGNED))),
        ("MAX_U16", |alu| alu.compute(|[a, b]| a.max(b, UNSIGNED))),
        ("MAX_I16", |alu| alu.compute(|[a, b]| a.max(b, SIGNED))),
    ];
    let both = |&(name, meaning)| {
        [op(format!("V_{name}"), BINARY_16, VOP2, meaning), op(format!("V_PK_{name}"), BINARY_16, &[PACKED], meaning)]
    };
    MEANINGS.iter().flat_map(both).collect()
}

fn ternary() -> Vec<Operation> {
    const WIDENING: Signature = (&[B32], &[B16, B16, B32]);
    const MULTIPLY_ADD: Meaning = |alu| alu.compute(|[a, b, c]| a * b + c);
    // Despite their names, LLVM cannot encode the `_gfx9` opcodes for gfx9.
    let since_gfx10: Vec<Form> = VOP3.iter().map(|form| form.on(since(10))).collect();
    vec![
        op("V_MAD_U16", TERNARY_16, &[E64_CLAMP.legacy()], MULTIPLY_ADD),
        op("V_MAD_I16", TERNARY_16, &[E64_CLAMP.legacy()], MULTIPLY_ADD),
        op("V_MAD_U16_gfx9", TERNARY_16, &since_gfx10, MULTIPLY_ADD),
        op("V_MAD_I16_gfx9", TERNARY_16, &since_gfx10, MULTIPLY_ADD),
        op("V_PK_MAD_U16", TERNARY_16, &[PACKED], MULTIPLY_ADD),
        op("V_PK_MAD_I16", TERNARY_16, &[PACKED], MULTIPLY_ADD),
        op("V_MAD_U32_U16", WIDENING, VOP3, |alu| alu.compute(|[a, b, c]| a.wide_mul(b, UNSIGNED) + c)),
        op("V_MAD_I32_I16", WIDENING, VOP3, |alu| alu.compute(|[a, b, c]| a.wide_mul(b, SIGNED) + c)),
        op("V_MIN3_U16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.min(b, UNSIGNED).min(c, UNSIGNED))),
        op("V_MIN3_I16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.min(b, SIGNED).min(c, SIGNED))),
        op("V_MAX3_U16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.max(b, UNSIGNED).max(c, UNSIGNED))),
        op("V_MAX3_I16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.max(b, SIGNED).max(c, SIGNED))),
        op("V_MED3_U16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.median(b, c, UNSIGNED))),
        op("V_MED3_I16", TERNARY_16, VOP3, |alu| alu.compute(|[a, b, c]| a.median(b, c, SIGNED))),
    ]
}
