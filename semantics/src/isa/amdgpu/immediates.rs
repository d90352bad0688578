//! Which immediates the hardware can encode.
//!
//! A few values are inline constants, which cost nothing. Any other is a literal: a word after the instruction, of
//! which there is one at most, and only in some encodings. An immediate is accepted only if the hardware would read
//! back that very value, so a meaning can take it as it is written.

use mirtv_ir::Inst;

use super::cpus::Feature::{InlineInv2Pi, Literals64, Vop3Literal};
use super::cpus::{Gpu, only, since};
use super::forms::Encoding;
use super::instruction::{Instruction, Ty};
use crate::{Result, unsupported};

const INLINE_FLOATS: [f32; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
/// 1 / 2π.
const INV_2PI_32: u32 = 0x3e22_f983;
const INV_2PI_64: u64 = 0x3fc4_5f30_6dc9_c882;

pub(super) fn check(gpu: Gpu, row: &Instruction, inst: &Inst) -> Result<()> {
    let encoding = row.form.encoding;
    let mut literal = None;
    for (name, data, operand) in row.data(inst) {
        let Some(value) = operand.imm() else { continue };
        let bits = data.ty.bits(gpu);
        if !fits(value, bits) {
            return unsupported(format!("{value} as {name}, which has {bits} bits"));
        }
        if encoding == Encoding::Expanded || is_inline(gpu, data.ty, value) {
            continue;
        }
        if !takes_literal(gpu, encoding) {
            return unsupported(format!("the literal {value}, for which this encoding has no room"));
        }
        if !survives_extension(data.ty, value) && !takes_wide_literal(gpu, encoding) {
            return unsupported(format!("{value} as {name}, which a 32-bit literal does not extend to"));
        }
        let word = if bits == 64 { value } else { i64::from(value as u32) };
        if literal.replace(word).is_some_and(|other| other != word) {
            return unsupported("two literals");
        }
    }
    Ok(())
}

/// As a signed or as an unsigned number.
fn fits(value: i64, bits: u32) -> bool {
    bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&value)
}

/// The floating-point constants serve integer operands too, with their bits. For halves, what they give differs between
/// processors, so those count as literals.
pub(super) fn is_inline(gpu: Gpu, ty: Ty, value: i64) -> bool {
    let is_small = |value: i64| (-16..=64).contains(&value);
    let has_inv_2pi = gpu.is_among(since(8).with(InlineInv2Pi));
    match ty {
        Ty::B16 | Ty::True16 => is_small(value),
        Ty::Packed => is_small((value as i32).into()),
        Ty::B32 => {
            let bits = value as u32;
            let is_float = INLINE_FLOATS.iter().any(|float| float.to_bits() == bits);
            is_small((value as i32).into()) || is_float || has_inv_2pi && bits == INV_2PI_32
        }
        Ty::U64 | Ty::I64 => {
            let bits = value as u64;
            let is_float = INLINE_FLOATS.iter().any(|&float| f64::from(float).to_bits() == bits);
            is_small(value) || is_float || has_inv_2pi && bits == INV_2PI_64
        }
        Ty::Mask | Ty::Tuple(_) => false,
    }
}

fn takes_literal(gpu: Gpu, encoding: Encoding) -> bool {
    match encoding {
        Encoding::Scalar | Encoding::Short | Encoding::Expanded => true,
        Encoding::Long => gpu.is_among(since(10).with(Vop3Literal)),
        Encoding::Sdwa => false,
    }
}

fn takes_wide_literal(gpu: Gpu, encoding: Encoding) -> bool {
    matches!(encoding, Encoding::Scalar | Encoding::Short) && gpu.is_among(only(12).with(Literals64))
}

/// Whether the operand gets `value` from a literal of its low 32 bits.
fn survives_extension(ty: Ty, value: i64) -> bool {
    match ty {
        Ty::U64 => u32::try_from(value).is_ok() || fault!(LiteralsHaveAnyWidth),
        Ty::I64 => i32::try_from(value).is_ok(),
        _ => true,
    }
}
