//! The vector ALU's conversions to and from floats.

use mirtv_ir::FloatFormat::Half;

use super::float_forms::{ONE_SOURCE, TO_INTEGER, VOP3, long_halves, once_short, plain_integers};
use super::floats::HALVES;
use super::operation::{Operation, Signature, on, op};
use super::signatures::{F16, F32, F64};
use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Feature::PackedConversion;
use crate::isa::amdgpu::cpus::since;
use crate::isa::amdgpu::encoding::forms::E64_MODIFIERS;
use crate::isa::amdgpu::encoding::operands::OpName::{Clamp, OpSel};
use crate::isa::amdgpu::encoding::operands::Ty::{B16, B32};
use crate::isa::amdgpu::floats::arithmetic::{convert, half_towards_zero, packed_half};
use crate::isa::amdgpu::floats::estimates::normalized;
use crate::isa::operations::{SIGNED, UNSIGNED};

pub(super) fn all() -> Vec<Operation> {
    [formats(), integers(), pairs()].into_iter().flatten().collect()
}

fn formats() -> Vec<Operation> {
    vec![
        op("V_CVT_F16_F32", (&[F16], &[F32]), &ONE_SOURCE.halves(), |alu| alu.convert()),
        op("V_CVT_F32_F16", (&[F32], &[F16]), &ONE_SOURCE.halves(), |alu| alu.convert()),
        op("V_CVT_F32_F64", (&[F32], &[F64]), &ONE_SOURCE.doubles(), |alu| alu.convert()),
        op("V_CVT_F64_F32", (&[F64], &[F32]), &ONE_SOURCE.doubles(), |alu| alu.convert()),
    ]
}

fn integers() -> Vec<Operation> {
    // The letter of the integer's type, and the meanings from it and to it.
    const SIGNS: [(char, Meaning, Meaning); 2] = [
        ('I', |alu| alu.convert_integer(SIGNED), |alu| alu.truncate(SIGNED)),
        ('U', |alu| alu.convert_integer(UNSIGNED), |alu| alu.truncate(UNSIGNED)),
    ];
    let [halves, singles, doubles] =
        [ONE_SOURCE.halves(), ONE_SOURCE.singles(), ONE_SOURCE.doubles()].map(plain_integers);
    let mut operations = vec![
        op("V_CVT_F32_UBYTE0", (&[F32], &[B32]), &singles, |alu| alu.convert_byte(0)),
        op("V_CVT_F32_UBYTE1", (&[F32], &[B32]), &singles, |alu| alu.convert_byte(1)),
        op("V_CVT_F32_UBYTE2", (&[F32], &[B32]), &singles, |alu| alu.convert_byte(2)),
        op("V_CVT_F32_UBYTE3", (&[F32], &[B32]), &singles, |alu| alu.convert_byte(3)),
    ];
    for (sign, from, to) in SIGNS {
        operations.extend([
            op(format!("V_CVT_F32_{sign}32"), (&[F32], &[B32]), &singles, from),
            op(format!("V_CVT_F64_{sign}32"), (&[F64], &[B32]), &doubles, from),
            op(format!("V_CVT_{sign}32_F32"), (&[B32], &[F32]), &TO_INTEGER.singles(), to),
            op(format!("V_CVT_{sign}32_F64"), (&[B32], &[F64]), &TO_INTEGER.doubles(), to),
        ]);
        let of_halves = [
            op(format!("V_CVT_F16_{sign}16"), (&[F16], &[B16]), &halves, from),
            op(format!("V_CVT_{sign}16_F16"), (&[B16], &[F16]), &TO_INTEGER.halves(), to),
        ];
        operations.extend(on(HALVES, of_halves));
    }
    operations
}

fn pairs() -> Vec<Operation> {
    const OF_SINGLES: Signature = (&[B32], &[F32, F32]);
    let norms = once_short(E64_MODIFIERS.fields(&[Clamp]), None);
    let to_nearest = [VOP3.on(since(9).with(PackedConversion))];
    vec![
        op("V_CVT_PKRTZ_F16_F32", OF_SINGLES, &once_short(VOP3, Some(since(10))), |alu| alu.pair(half_towards_zero)),
        op("V_CVT_PK_F16_F32", OF_SINGLES, &to_nearest, |alu| alu.pair(|unit, x| convert(unit, x, Half).bits)),
        op("V_CVT_PKNORM_I16_F32", OF_SINGLES, &norms, |alu| alu.pair(|unit, x| normalized(unit, x, SIGNED))),
        op("V_CVT_PKNORM_U16_F32", OF_SINGLES, &norms, |alu| alu.pair(|unit, x| normalized(unit, x, UNSIGNED))),
        op("V_PACK_B32_F16", (&[B32], &[F16, F16]), &long_halves(&[Clamp, OpSel]), |alu| alu.pair(packed_half)),
    ]
}
