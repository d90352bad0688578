//! The operations of the scalar ALU.

use super::operation::{Operation, Signature, on, op};
use super::signatures::{BINARY, BINARY_64, SHIFT_I64, SHIFT_U64, UNARY, UNARY_64};
use crate::isa::amdgpu::alu::meanings::Sum::{Add, Sub};
use crate::isa::amdgpu::arithmetic::{
    ashr, bit_mask, field, first_from_bottom, first_from_top, first_unlike_sign, lshr, shl,
};
use crate::isa::amdgpu::cpus::{gfx, since};
use crate::isa::amdgpu::encoding::forms::{Encoding, Form, SOP};
use crate::isa::amdgpu::encoding::operands::Implicit::Scc;
use crate::isa::amdgpu::encoding::operands::Place::Immediate;
use crate::isa::amdgpu::encoding::operands::Ty::{B32, Constant, I64, U64};
use crate::isa::operations::{SIGNED, UNSIGNED};

const SETTING_SCC: Form = Form { defs: &[Scc], ..SOP };

const PLAIN: &[Form] = &[SOP];
const SETS_SCC: &[Form] = &[SETTING_SCC];
const READS_SCC: &[Form] = &[Form { uses: &[Scc], ..SOP }];
const CARRIES: &[Form] = &[Form { uses: &[Scc], ..SETTING_SCC }];
/// These have a twin that may stand among a block's terminators.
const PLAIN_OR_TERM: &[Form] = &[SOP, SOP.named("_term")];
const SETS_SCC_OR_TERM: &[Form] = &[SETTING_SCC, SETTING_SCC.named("_term")];
const OF_CONSTANT: &[Form] = &[Form { source_places: &[&[Immediate]], ..SOP }];
const ANY_IMMEDIATE: &[Form] =
    &[Form { suffix: "_IMM_PSEUDO", encoding: Encoding::Expanded, source_places: &[&[Immediate]], ..SOP }];
/// The pseudo-instruction is split in halves before gfx12, and from then on keeps its operands as they are.
const SUM_64: &[Form] = &[
    SOP.on(since(12)),
    Form { suffix: "_PSEUDO", clobbers: &[Scc], ..SOP }.on(since(12)),
    Form { suffix: "_PSEUDO", clobbers: &[Scc], encoding: Encoding::Expanded, ..SOP }.on(gfx(6..=11)),
];

const COUNT_U64: Signature = (&[B32], &[U64]);
const COUNT_I64: Signature = (&[B32], &[I64]);

pub(super) fn all() -> Vec<Operation> {
    let groups = [moves(), logic("B32", UNARY, BINARY), logic("B64", UNARY_64, BINARY_64), sums(), shifts(), counts()];
    groups.into_iter().chain(later_additions()).flatten().collect()
}

fn moves() -> Vec<Operation> {
    vec![
        op("S_MOV_B32", UNARY, PLAIN_OR_TERM, |alu| alu.copy()),
        op("S_MOV_B64", UNARY_64, PLAIN_OR_TERM, |alu| alu.copy()),
        op("S_MOV_B64", UNARY_64, ANY_IMMEDIATE, |alu| alu.copy()),
        op("S_MOVK_I32", (&[B32], &[Constant { is_signed: true }]), OF_CONSTANT, |alu| alu.copy()),
        op("S_CSELECT_B32", BINARY, READS_SCC, |alu| alu.scalar_select()),
        op("S_CSELECT_B64", BINARY_64, READS_SCC, |alu| alu.scalar_select()),
        op("S_SEXT_I32_I8", UNARY, PLAIN, |alu| alu.extend_sign(8)),
        op("S_SEXT_I32_I16", UNARY, PLAIN, |alu| alu.extend_sign(16)),
    ]
}

fn logic(ty: &str, unary: Signature, binary: Signature) -> Vec<Operation> {
    vec![
        op(format!("S_NOT_{ty}"), unary, SETS_SCC, |alu| alu.scalar_logic(|[x]| x.not())),
        op(format!("S_AND_{ty}"), binary, SETS_SCC_OR_TERM, |alu| alu.scalar_logic(|[a, b]| a.and(b))),
        op(format!("S_OR_{ty}"), binary, SETS_SCC_OR_TERM, |alu| alu.scalar_logic(|[a, b]| a.or(b))),
        op(format!("S_XOR_{ty}"), binary, SETS_SCC_OR_TERM, |alu| alu.scalar_logic(|[a, b]| a.xor(b))),
        op(format!("S_ANDN2_{ty}"), binary, SETS_SCC_OR_TERM, |alu| alu.scalar_logic(|[a, b]| a.and(b.not()))),
        op(format!("S_ORN2_{ty}"), binary, SETS_SCC, |alu| alu.scalar_logic(|[a, b]| a.or(b.not()))),
        op(format!("S_NAND_{ty}"), binary, SETS_SCC, |alu| alu.scalar_logic(|[a, b]| a.and(b).not())),
        op(format!("S_NOR_{ty}"), binary, SETS_SCC, |alu| alu.scalar_logic(|[a, b]| a.or(b).not())),
        op(format!("S_XNOR_{ty}"), binary, SETS_SCC, |alu| alu.scalar_logic(|[a, b]| a.xor(b).not())),
        op(format!("S_BREV_{ty}"), unary, PLAIN, |alu| alu.compute(|[x]| x.reverse(1))),
    ]
}

fn sums() -> Vec<Operation> {
    vec![
        op("S_ADD_U32", BINARY, SETS_SCC, |alu| alu.sum_with_overflow(Add, UNSIGNED)),
        op("S_ADD_I32", BINARY, SETS_SCC, |alu| alu.sum_with_overflow(Add, SIGNED)),
        op("S_SUB_U32", BINARY, SETS_SCC, |alu| alu.sum_with_overflow(Sub, UNSIGNED)),
        op("S_SUB_I32", BINARY, SETS_SCC, |alu| alu.sum_with_overflow(Sub, SIGNED)),
        op("S_ADDC_U32", BINARY, CARRIES, |alu| alu.sum_with_carry(Add)),
        op("S_SUBB_U32", BINARY, CARRIES, |alu| alu.sum_with_carry(Sub)),
        op("S_ADD_U64", BINARY_64, SUM_64, |alu| alu.compute(|[a, b]| a + b)),
        op("S_SUB_U64", BINARY_64, SUM_64, |alu| alu.compute(|[a, b]| a - b)),
        op("S_MUL_I32", BINARY, PLAIN, |alu| alu.compute(|[a, b]| a * b)),
        op("S_MIN_U32", BINARY, SETS_SCC, |alu| alu.flagged(|[a, b]| (a.min(b, UNSIGNED), a.ult(b)))),
        op("S_MIN_I32", BINARY, SETS_SCC, |alu| alu.flagged(|[a, b]| (a.min(b, SIGNED), a.slt(b)))),
        op("S_MAX_U32", BINARY, SETS_SCC, |alu| alu.scalar_max(UNSIGNED)),
        op("S_MAX_I32", BINARY, SETS_SCC, |alu| alu.scalar_max(SIGNED)),
        op("S_ABS_I32", UNARY, SETS_SCC, |alu| alu.tested(|[x]| x.abs())),
        op("S_ABSDIFF_I32", BINARY, SETS_SCC, |alu| alu.tested(|[a, b]| (a - b).abs())),
    ]
}

/// The second source of `S_BFE` holds the field's lowest bit, and from bit 16 on its size.
fn shifts() -> Vec<Operation> {
    vec![
        op("S_LSHL_B32", BINARY, SETS_SCC, |alu| alu.tested(|[x, amount]| shl(x, amount))),
        op("S_LSHL_B64", SHIFT_U64, SETS_SCC, |alu| alu.tested(|[x, amount]| shl(x, amount))),
        op("S_LSHR_B32", BINARY, SETS_SCC, |alu| alu.tested(|[x, amount]| lshr(x, amount))),
        op("S_LSHR_B64", SHIFT_U64, SETS_SCC, |alu| alu.tested(|[x, amount]| lshr(x, amount))),
        op("S_ASHR_I32", BINARY, SETS_SCC, |alu| alu.tested(|[x, amount]| ashr(x, amount))),
        op("S_ASHR_I64", SHIFT_I64, SETS_SCC, |alu| alu.tested(|[x, amount]| ashr(x, amount))),
        op("S_BFE_U32", BINARY, SETS_SCC, |alu| alu.tested(|[x, at]| field(x, at, at.slice(16, 7), UNSIGNED))),
        op("S_BFE_I32", BINARY, SETS_SCC, |alu| alu.tested(|[x, at]| field(x, at, at.slice(16, 7), SIGNED))),
        op("S_BFE_U64", SHIFT_U64, SETS_SCC, |alu| alu.tested(|[x, at]| field(x, at, at.slice(16, 7), UNSIGNED))),
        op("S_BFE_I64", SHIFT_I64, SETS_SCC, |alu| alu.tested(|[x, at]| field(x, at, at.slice(16, 7), SIGNED))),
        op("S_BFM_B32", BINARY, PLAIN, |alu| alu.compute(|[size, low]| bit_mask(32, size, low))),
        op("S_BFM_B64", (&[U64], &[B32, B32]), PLAIN, |alu| alu.compute(|[size, low]| bit_mask(64, size, low))),
    ]
}

fn counts() -> Vec<Operation> {
    const UNTIL_GFX10: &[Form] = &[SOP.on(gfx(6..=10))];
    vec![
        op("S_BCNT1_I32_B32", UNARY, SETS_SCC, |alu| alu.tested(|[x]| x.count_ones(32))),
        op("S_BCNT1_I32_B64", COUNT_U64, SETS_SCC, |alu| alu.tested(|[x]| x.count_ones(32))),
        op("S_BCNT0_I32_B32", UNARY, SETS_SCC, |alu| alu.tested(|[x]| (!x).count_ones(32))),
        op("S_BCNT0_I32_B64", COUNT_U64, SETS_SCC, |alu| alu.tested(|[x]| (!x).count_ones(32))),
        op("S_FF1_I32_B32", UNARY, PLAIN, |alu| alu.compute(|[x]| first_from_bottom(x))),
        op("S_FF1_I32_B64", COUNT_U64, PLAIN, |alu| alu.compute(|[x]| first_from_bottom(x))),
        op("S_FF0_I32_B32", UNARY, UNTIL_GFX10, |alu| alu.compute(|[x]| first_from_bottom(!x))),
        op("S_FF0_I32_B64", COUNT_U64, UNTIL_GFX10, |alu| alu.compute(|[x]| first_from_bottom(!x))),
        op("S_FLBIT_I32_B32", UNARY, PLAIN, |alu| alu.compute(|[x]| first_from_top(x))),
        op("S_FLBIT_I32_B64", COUNT_U64, PLAIN, |alu| alu.compute(|[x]| first_from_top(x))),
        op("S_FLBIT_I32", UNARY, PLAIN, |alu| alu.compute(|[x]| first_unlike_sign(x))),
        op("S_FLBIT_I32_I64", COUNT_I64, PLAIN, |alu| alu.compute(|[x]| first_unlike_sign(x))),
    ]
}

fn later_additions() -> [Vec<Operation>; 3] {
    const LOW: u32 = 0;
    const HIGH: u32 = 16;
    let gfx9 = [
        op("S_MUL_HI_U32", BINARY, PLAIN, |alu| alu.compute(|[a, b]| a.mul_high(b, UNSIGNED))),
        op("S_MUL_HI_I32", BINARY, PLAIN, |alu| alu.compute(|[a, b]| a.mul_high(b, SIGNED))),
        op("S_LSHL1_ADD_U32", BINARY, SETS_SCC, |alu| alu.scaled_sum(1)),
        op("S_LSHL2_ADD_U32", BINARY, SETS_SCC, |alu| alu.scaled_sum(2)),
        op("S_LSHL3_ADD_U32", BINARY, SETS_SCC, |alu| alu.scaled_sum(3)),
        op("S_LSHL4_ADD_U32", BINARY, SETS_SCC, |alu| alu.scaled_sum(4)),
        op("S_PACK_LL_B32_B16", BINARY, PLAIN, |alu| alu.pack(LOW, LOW)),
        op("S_PACK_LH_B32_B16", BINARY, PLAIN, |alu| alu.pack(LOW, HIGH)),
        op("S_PACK_HH_B32_B16", BINARY, PLAIN, |alu| alu.pack(HIGH, HIGH)),
    ];
    let gfx11 = [op("S_PACK_HL_B32_B16", BINARY, PLAIN, |alu| alu.pack(HIGH, LOW))];
    let gfx12 = [
        op("S_MUL_U64", BINARY_64, PLAIN, |alu| alu.compute(|[a, b]| a * b)),
        // Both become `S_MUL_U64`, whose operands are unsigned.
        op("S_MUL_U64_U32_PSEUDO", BINARY_64, PLAIN, |alu| alu.multiply_extended(UNSIGNED)),
        op("S_MUL_I64_I32_PSEUDO", BINARY_64, PLAIN, |alu| alu.multiply_extended(SIGNED)),
    ];
    [on(since(9), gfx9), on(since(11), gfx11), on(since(12), gfx12)]
}
