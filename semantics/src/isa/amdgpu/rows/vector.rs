//! The vector ALU's operations on 32 and 64 bits.

use super::operation::{Operation, Signature, on, op};
use super::signatures::{BINARY, BINARY_64, SHIFT_I64, SHIFT_U64, TERNARY, UNARY, UNARY_64};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::alu::meanings::Sum::{Add, Sub, SubRev};
use crate::isa::amdgpu::arithmetic::{
    align, ashr, bit_mask, field, first_from_bottom, first_from_top, first_unlike_sign, lshr, permute, product_24, shl,
};
use crate::isa::amdgpu::cpus::Feature::{
    AddNoCarry, AddSubU64, BitOp3, DeepLearning, Gfx90a, Gfx940, Gfx1010, LshlAddU64, Matrix, Wave64,
};
use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};
use crate::isa::amdgpu::encoding::forms::{
    ANY, E32, E64, E64_CLAMP, E64_MODIFIERS, E64_OP_SEL, Encoding, Form, SCALAR, SDWA, SDWA_GFX8, SGPR, VECTOR_PSEUDO,
    VGPR,
};
use crate::isa::amdgpu::encoding::operands::Implicit::Vcc;
use crate::isa::amdgpu::encoding::operands::OpName::{self, Clamp, DstSel, DstUnused, SrcSel};
use crate::isa::amdgpu::encoding::operands::Place::{self, Agpr, Immediate, Vgpr};
use crate::isa::amdgpu::encoding::operands::Ty::{B16, B32, I64, Mask, U64};
use crate::isa::operations::{SIGNED, UNSIGNED};

const UNARY_SDWA: &[OpName] = &[Clamp, DstSel, DstUnused, SrcSel(0)];

const VOP1: &[Form] = &[E32, E64, SDWA_GFX8.fields(UNARY_SDWA), SDWA.fields(UNARY_SDWA)];
const VOP2: &[Form] = &[E32, E64, SDWA_GFX8, SDWA];
const VOP2_CLAMP: &[Form] = &[E32, E64_CLAMP, SDWA_GFX8, SDWA];
const VOP3: &[Form] = &[E64];
const VOP3_CLAMP: &[Form] = &[E64_CLAMP];
/// These lost their short encoding with gfx8.
const ONCE_VOP2: &[Form] = &[E32.on(gfx(6..=7)), E64];

pub(super) fn all() -> Vec<Operation> {
    [moves(), logic(), sums(), products(), shifts(), fields(), extremes(), fused()].into_iter().flatten().collect()
}

fn moves() -> Vec<Operation> {
    const GFX940: Cpus = only(9).with(Gfx940);
    const MOV_64: &[Form] =
        &[VECTOR_PSEUDO, E32.on(GFX940), E64.on(GFX940), E32.on(Cpus::GFX1250), E64.on(Cpus::GFX1250)];
    const SELECT_64: &[Form] = &[VECTOR_PSEUDO.on(Cpus::ALL.with(Wave64))];
    const TO_SGPR: &[Form] = &[Form { suffix: "", result_places: SGPR, source_places: &[VGPR], ..E32 }];
    const OF_ONE_LANE: Form = Form { suffix: "", uses: &[], encoding: Encoding::Expanded, ..E64 };
    const FROM_LANE: &[Form] = &[Form { result_places: SGPR, source_places: &[VGPR, SCALAR], ..OF_ONE_LANE }];
    const INTO_LANE: &[Form] = &[Form { source_places: &[SCALAR, SCALAR, VGPR], ..OF_ONE_LANE }];
    const TO_EITHER_FILE: &[Form] = &[Form {
        suffix: "_IMM_PSEUDO",
        result_places: &[Vgpr, Agpr],
        source_places: &[&[Immediate]],
        ..VECTOR_PSEUDO
    }];
    const AGPR: &[Place] = &[Agpr];
    const MATRIX: Form = E64.on(only(9).with(Matrix));
    const GFX90A: Form = E64.on(only(9).with(Gfx90a));
    const FROM_AGPR: &[Form] = &[Form { source_places: &[AGPR], ..MATRIX }];
    const TO_AGPR: &[Form] = &[
        Form { result_places: AGPR, source_places: &[ANY], ..GFX90A },
        Form { result_places: AGPR, source_places: &[&[Vgpr, Immediate]], ..MATRIX },
    ];
    const AMONG_AGPRS: &[Form] = &[Form { suffix: "", result_places: AGPR, source_places: &[AGPR], ..GFX90A }];
    vec![
        op("V_MOV_B32", UNARY, VOP1, |alu| alu.copy()),
        op("V_MOV_B64", UNARY_64, MOV_64, |alu| alu.copy()),
        // The machine chooses the lane, as it does whenever a lane's value goes to an sgpr.
        op("V_READFIRSTLANE_B32", UNARY, TO_SGPR, |alu| alu.copy()),
        op("V_READLANE_B32", BINARY, FROM_LANE, |alu| alu.read_lane()),
        op("V_WRITELANE_B32", TERNARY, INTO_LANE, |alu| alu.write_lane()),
        op("AV_MOV_B32", UNARY, TO_EITHER_FILE, |alu| alu.copy()),
        op("AV_MOV_B64", UNARY_64, TO_EITHER_FILE, |alu| alu.copy()),
        op("V_ACCVGPR_READ_B32", UNARY, FROM_AGPR, |alu| alu.copy()),
        op("V_ACCVGPR_WRITE_B32", UNARY, TO_AGPR, |alu| alu.copy()),
        op("V_ACCVGPR_MOV_B32", UNARY, AMONG_AGPRS, |alu| alu.copy()),
        op("V_CNDMASK_B32", (&[B32], &[B32, B32, Mask]), &[E32, E64_MODIFIERS, SDWA_GFX8, SDWA], |alu| {
            alu.vector_select()
        }),
        op("V_CNDMASK_B64", (&[U64], &[U64, U64, Mask]), SELECT_64, |alu| alu.vector_select()),
    ]
}

fn logic() -> Vec<Operation> {
    const TABLE: Form = E64.fields(&[OpName::BitOp3]).on(Cpus::ALL.with(BitOp3));
    let mut operations = vec![
        op("V_NOT_B32", UNARY, VOP1, |alu| alu.logic(|[x]| x.not())),
        op("V_AND_B32", BINARY, VOP2, |alu| alu.logic(|[a, b]| a.and(b))),
        op("V_OR_B32", BINARY, VOP2, |alu| alu.logic(|[a, b]| a.or(b))),
        op("V_XOR_B32", BINARY, VOP2, |alu| alu.logic(|[a, b]| a.xor(b))),
        op("V_BFI_B32", TERNARY, VOP3, |alu| alu.compute(|[mask, a, b]| mask & a | !mask & b)),
        op("V_BITOP3_B32", TERNARY, &[TABLE.on(only(9)), TABLE.on(Cpus::GFX1250)], |alu| alu.bit_op3()),
    ];
    let xnor = op("V_XNOR_B32", BINARY, VOP2, |alu| alu.logic(|[a, b]| a.xor(b).not()));
    operations.extend(on(since(9).with(DeepLearning), [xnor]));
    operations
}

fn sums() -> Vec<Operation> {
    const CARRY_OUT: Signature = (&[B32, Mask], &[B32, B32]);
    const CARRY_THROUGH: Signature = (&[B32, Mask], &[B32, B32, Mask]);
    const SHORT_UNTIL_GFX9: &[Form] = &[E32.on(gfx(6..=9)), E64_CLAMP, SDWA_GFX8, SDWA.on(only(9))];
    const HAS_SUM_64: Cpus = Cpus::GFX1250.with(AddSubU64);
    const SUM_64: &[Form] = &[E32.on(HAS_SUM_64), E64_CLAMP.on(HAS_SUM_64), Form { clobbers: &[Vcc], ..VECTOR_PSEUDO }];
    let mut operations = vec![
        op("V_ADD_CO_U32", CARRY_OUT, SHORT_UNTIL_GFX9, |alu| alu.sum_with_overflow(Add, UNSIGNED)),
        op("V_SUB_CO_U32", CARRY_OUT, SHORT_UNTIL_GFX9, |alu| alu.sum_with_overflow(Sub, UNSIGNED)),
        op("V_SUBREV_CO_U32", CARRY_OUT, SHORT_UNTIL_GFX9, |alu| alu.sum_with_overflow(SubRev, UNSIGNED)),
        op("V_ADDC_U32", CARRY_THROUGH, VOP2_CLAMP, |alu| alu.sum_with_carry(Add)),
        op("V_SUBB_U32", CARRY_THROUGH, VOP2_CLAMP, |alu| alu.sum_with_carry(Sub)),
        op("V_SUBBREV_U32", CARRY_THROUGH, VOP2_CLAMP, |alu| alu.sum_with_carry(SubRev)),
        op("V_ADD_U64", BINARY_64, SUM_64, |alu| alu.sum(Add, UNSIGNED)),
        op("V_SUB_U64", BINARY_64, SUM_64, |alu| alu.sum(Sub, UNSIGNED)),
        op("V_SAD_U32", TERNARY, VOP3_CLAMP, |alu| alu.compute(|[a, b, c]| a.distance(b, UNSIGNED) + c)),
    ];
    let without_carry = [
        op("V_ADD_U32", BINARY, VOP2_CLAMP, |alu| alu.sum(Add, UNSIGNED)),
        op("V_SUB_U32", BINARY, VOP2_CLAMP, |alu| alu.sum(Sub, UNSIGNED)),
        op("V_SUBREV_U32", BINARY, VOP2_CLAMP, |alu| alu.sum(SubRev, UNSIGNED)),
    ];
    let signed = [
        op("V_ADD_I32", BINARY, VOP3_CLAMP, |alu| alu.sum(Add, SIGNED)),
        op("V_SUB_I32", BINARY, VOP3_CLAMP, |alu| alu.sum(Sub, SIGNED)),
    ];
    operations.extend(on(since(9).with(AddNoCarry), without_carry));
    operations.extend(on(since(9), signed));
    operations
}

fn products() -> Vec<Operation> {
    const UNTIL_GFX1010: &[Form] = &[E64.on(gfx(6..=9)), E64.on(only(10).with(Gfx1010))];
    const MAD_64: &[Form] =
        &[E64_CLAMP.on(gfx(7..=10)), E64_CLAMP.named("_gfx11_e64").on(only(11)), E64_CLAMP.on(since(12))];
    vec![
        op("V_MUL_LO_U32", BINARY, VOP3, |alu| alu.compute(|[a, b]| a * b)),
        op("V_MUL_LO_I32", BINARY, UNTIL_GFX1010, |alu| alu.compute(|[a, b]| a * b)),
        op("V_MUL_U64", BINARY_64, &[E32.on(Cpus::GFX1250), E64.on(Cpus::GFX1250)], |alu| alu.compute(|[a, b]| a * b)),
        op("V_MUL_HI_U32", BINARY, VOP3, |alu| alu.compute(|[a, b]| a.mul_high(b, UNSIGNED))),
        op("V_MUL_HI_I32", BINARY, VOP3, |alu| alu.compute(|[a, b]| a.mul_high(b, SIGNED))),
        op("V_MUL_U32_U24", BINARY, VOP2_CLAMP, |alu| alu.compute(|[a, b]| product_24(a, b, 32, UNSIGNED))),
        op("V_MUL_I32_I24", BINARY, VOP2_CLAMP, |alu| alu.compute(|[a, b]| product_24(a, b, 32, SIGNED))),
        op("V_MUL_HI_U32_U24", BINARY, VOP2, |alu| alu.compute(|[a, b]| product_24(a, b, 64, UNSIGNED).slice(32, 32))),
        op("V_MUL_HI_I32_I24", BINARY, VOP2, |alu| alu.compute(|[a, b]| product_24(a, b, 64, SIGNED).slice(32, 32))),
        op("V_MAD_U32_U24", TERNARY, VOP3_CLAMP, |alu| alu.displace(|[a, b, c]| product_24(a, b, 32, UNSIGNED) + c)),
        op("V_MAD_I32_I24", TERNARY, VOP3_CLAMP, |alu| alu.displace(|[a, b, c]| product_24(a, b, 32, SIGNED) + c)),
        op("V_MAD_U64_U32", (&[U64, Mask], &[B32, B32, U64]), MAD_64, |alu| alu.multiply_add_64(UNSIGNED)),
        op("V_MAD_I64_I32", (&[I64, Mask], &[B32, B32, I64]), MAD_64, |alu| alu.multiply_add_64(SIGNED)),
    ]
}

fn shifts() -> Vec<Operation> {
    const REVERSED_U64: Signature = (&[U64], &[B32, U64]);
    const REVERSED_I64: Signature = (&[I64], &[B32, I64]);
    const WIDE: Form = Form { has_narrow_bus: true, ..E64.on(since(8)) };
    const WIDE_LEFT: &[Form] = &[
        WIDE.on(gfx(8..=11)),
        WIDE.named("_pseudo_e64").on(since(12)),
        Form { suffix: "_pseudo_e32", has_narrow_bus: true, ..E32.on(since(12)) },
    ];
    let mut operations = vec![
        op("V_LSHLREV_B32", BINARY, VOP2, |alu| alu.compute(|[amount, x]| shl(x, amount))),
        op("V_LSHRREV_B32", BINARY, VOP2, |alu| alu.compute(|[amount, x]| lshr(x, amount))),
        op("V_ASHRREV_I32", BINARY, VOP2, |alu| alu.compute(|[amount, x]| ashr(x, amount))),
        op("V_LSHLREV_B64", REVERSED_U64, WIDE_LEFT, |alu| alu.compute(|[amount, x]| shl(x, amount))),
        op("V_LSHRREV_B64", REVERSED_U64, &[WIDE], |alu| alu.compute(|[amount, x]| lshr(x, amount))),
        op("V_ASHRREV_I64", REVERSED_I64, &[WIDE], |alu| alu.compute(|[amount, x]| ashr(x, amount))),
    ];
    let amount_last = [
        op("V_LSHL_B32", BINARY, &[E32, E64], |alu| alu.compute(|[x, amount]| shl(x, amount))),
        op("V_LSHR_B32", BINARY, &[E32, E64], |alu| alu.compute(|[x, amount]| lshr(x, amount))),
        op("V_ASHR_I32", BINARY, &[E32, E64], |alu| alu.compute(|[x, amount]| ashr(x, amount))),
        op("V_LSHL_B64", SHIFT_U64, VOP3, |alu| alu.compute(|[x, amount]| shl(x, amount))),
        op("V_LSHR_B64", SHIFT_U64, VOP3, |alu| alu.compute(|[x, amount]| lshr(x, amount))),
        op("V_ASHR_I64", SHIFT_I64, VOP3, |alu| alu.compute(|[x, amount]| ashr(x, amount))),
    ];
    operations.extend(on(gfx(6..=7), amount_last));
    operations
        .extend(alignment("V_ALIGNBIT_B32", |alu| alu.compute(|[a, b, bits]| align(a, b, bits.zext(5).zext(64)))));
    operations.extend(alignment("V_ALIGNBYTE_B32", |alu| {
        alu.compute(|[a, b, bytes]| align(a, b, bytes.zext(2).zext(64) << 3))
    }));
    operations
}

/// From gfx11 on the amount is a 16-bit operand.
fn alignment(name: &str, meaning: Meaning) -> [Operation; 2] {
    const WHOLE: &[Form] =
        &[E64.on(gfx(6..=8)), E64.on(since(9)).in_llvm(19), E64_OP_SEL.named("_opsel_e64").on(gfx(9..=10))];
    const HALF: &[Form] = &[E64_OP_SEL.true16("_t16_e64"), E64_OP_SEL.fake16("_fake16_e64")];
    [op(name, TERNARY, WHOLE, meaning), op(name, (&[B32], &[B32, B32, B16]), HALF, meaning)]
}

fn fields() -> Vec<Operation> {
    vec![
        op("V_BFE_U32", TERNARY, VOP3, |alu| alu.compute(|[x, low, size]| field(x, low, size.zext(5), UNSIGNED))),
        op("V_BFE_I32", TERNARY, VOP3, |alu| alu.compute(|[x, low, size]| field(x, low, size.zext(5), SIGNED))),
        op("V_BFM_B32", BINARY, ONCE_VOP2, |alu| alu.compute(|[size, low]| bit_mask(32, size, low))),
        op("V_BFREV_B32", UNARY, VOP1, |alu| alu.compute(|[x]| x.reverse(1))),
        op("V_PERM_B32", TERNARY, &[E64.on(since(8))], |alu| alu.compute(|[a, b, bytes]| permute(a, b, bytes))),
        op("V_BCNT_U32_B32", BINARY, ONCE_VOP2, |alu| alu.compute(|[x, base]| x.count_ones(32) + base)),
        op("V_MBCNT_LO_U32_B32", BINARY, ONCE_VOP2, |alu| alu.count_lanes_below(0)),
        op("V_MBCNT_HI_U32_B32", BINARY, ONCE_VOP2, |alu| alu.count_lanes_below(32)),
        op("V_FFBH_U32", UNARY, VOP1, |alu| alu.compute(|[x]| first_from_top(x))),
        op("V_FFBH_I32", UNARY, VOP1, |alu| alu.compute(|[x]| first_unlike_sign(x))),
        op("V_FFBL_B32", UNARY, VOP1, |alu| alu.compute(|[x]| first_from_bottom(x))),
        op("V_CVT_PK_U16_U32", BINARY, ONCE_VOP2, |alu| alu.pack_saturated(UNSIGNED)),
        op("V_CVT_PK_I16_I32", BINARY, ONCE_VOP2, |alu| alu.pack_saturated(SIGNED)),
    ]
}

fn extremes() -> Vec<Operation> {
    const BINARY_I64: Signature = (&[I64], &[I64, I64]);
    const GFX11: &[Form] = &[E64.on(since(11))];
    const GFX1250: &[Form] = &[E64.on(Cpus::GFX1250)];
    vec![
        op("V_MIN_U32", BINARY, VOP2, |alu| alu.compute(|[a, b]| a.min(b, UNSIGNED))),
        op("V_MIN_I32", BINARY, VOP2, |alu| alu.compute(|[a, b]| a.min(b, SIGNED))),
        op("V_MAX_U32", BINARY, VOP2, |alu| alu.compute(|[a, b]| a.max(b, UNSIGNED))),
        op("V_MAX_I32", BINARY, VOP2, |alu| alu.compute(|[a, b]| a.max(b, SIGNED))),
        op("V_MIN_U64", BINARY_64, GFX1250, |alu| alu.compute(|[a, b]| a.min(b, UNSIGNED))),
        op("V_MIN_I64", BINARY_I64, GFX1250, |alu| alu.compute(|[a, b]| a.min(b, SIGNED))),
        op("V_MAX_U64", BINARY_64, GFX1250, |alu| alu.compute(|[a, b]| a.max(b, UNSIGNED))),
        op("V_MAX_I64", BINARY_I64, GFX1250, |alu| alu.compute(|[a, b]| a.max(b, SIGNED))),
        op("V_MIN3_U32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.min(b, UNSIGNED).min(c, UNSIGNED))),
        op("V_MIN3_I32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.min(b, SIGNED).min(c, SIGNED))),
        op("V_MAX3_U32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.max(b, UNSIGNED).max(c, UNSIGNED))),
        op("V_MAX3_I32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.max(b, SIGNED).max(c, SIGNED))),
        op("V_MED3_U32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.median(b, c, UNSIGNED))),
        op("V_MED3_I32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a.median(b, c, SIGNED))),
        op("V_MINMAX_U32", TERNARY, GFX11, |alu| alu.compute(|[a, b, c]| a.min(b, UNSIGNED).max(c, UNSIGNED))),
        op("V_MINMAX_I32", TERNARY, GFX11, |alu| alu.compute(|[a, b, c]| a.min(b, SIGNED).max(c, SIGNED))),
        op("V_MAXMIN_U32", TERNARY, GFX11, |alu| alu.compute(|[a, b, c]| a.max(b, UNSIGNED).min(c, UNSIGNED))),
        op("V_MAXMIN_I32", TERNARY, GFX11, |alu| alu.compute(|[a, b, c]| a.max(b, SIGNED).min(c, SIGNED))),
    ]
}

/// Two operations on three sources.
fn fused() -> Vec<Operation> {
    const LSHL_ADD: Form = E64.on(Cpus::ALL.with(LshlAddU64));
    const LSHL_ADD_64: &[Form] = &[LSHL_ADD.on(only(9)), LSHL_ADD.on(Cpus::GFX1250)];
    let operations = [
        op("V_ADD3_U32", TERNARY, VOP3, |alu| alu.displace(|[a, b, c]| a + b + c)),
        op("V_XAD_U32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| (a ^ b) + c)),
        op("V_LSHL_ADD_U32", TERNARY, VOP3, |alu| alu.displace(|[a, amount, b]| shl(a, amount) + b)),
        op("V_LSHL_ADD_U64", (&[U64], &[U64, B32, U64]), LSHL_ADD_64, |alu| alu.shift_and_add_64()),
        op("V_ADD_LSHL_U32", TERNARY, VOP3, |alu| alu.compute(|[a, b, amount]| shl(a + b, amount))),
        op("V_LSHL_OR_B32", TERNARY, VOP3, |alu| alu.compute(|[a, amount, b]| shl(a, amount) | b)),
        op("V_AND_OR_B32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a & b | c)),
        op("V_OR3_B32", TERNARY, VOP3, |alu| alu.compute(|[a, b, c]| a | b | c)),
        op("V_XOR3_B32", TERNARY, &[E64.on(since(10))], |alu| alu.compute(|[a, b, c]| a ^ b ^ c)),
    ];
    on(since(9), operations)
}
