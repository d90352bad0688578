//! Which immediates the hardware can encode.
//!
//! A few values are inline constants, which cost nothing. Any other is a literal: a word after the instruction, of
//! which there is one at most, and only in some encodings. An immediate is accepted only if the hardware would read
//! back that very value, so a meaning can take it as it is written.

use mirtv_ir::FloatFormat::{self, Double, Half, Single};
use mirtv_ir::Inst;

use crate::isa::amdgpu::cpus::Feature::{InlineInv2Pi, Literals64, Vop3Literal};
use crate::isa::amdgpu::cpus::{Gpu, only, since};
use crate::isa::amdgpu::encoding::forms::Encoding;
use crate::isa::amdgpu::encoding::operands::{Data, Place, Ty};
use crate::isa::amdgpu::instruction::Instruction;
use crate::{Result, unsupported};

pub(super) fn check(gpu: Gpu, row: &Instruction, inst: &Inst) -> Result<()> {
    let encoding = row.form.encoding;
    let mut literal = None;
    for (name, data, operand) in row.data(inst) {
        let Some(value) = operand.imm() else { continue };
        let bits = if data.ty == Ty::PackedSingles { 32 } else { data.ty.bits(gpu) };
        if !fits(value, bits) {
            return unsupported(format!("{value} as {name}, which has {bits} bits"));
        }
        if let Ty::Constant { is_signed } = data.ty {
            let extended = if is_signed { i64::from(value as i16) } else { i64::from(value as u16) };
            if extended != value && !fault!(LiteralsHaveAnyWidth) {
                return unsupported(format!("{value} as {name}, which 16 bits do not extend to"));
            }
            continue;
        }
        if encoding == Encoding::Expanded || is_inline(gpu, data, value) {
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

/// The floating-point constants serve integer operands too, with their bits. For integers of 16 bits, what they give
/// differs between processors, so there they count as literals. In a packed pair they fill only the low half.
pub(super) fn is_inline(gpu: Gpu, data: Data, value: i64) -> bool {
    let is_small = |value: i64| (-16..=64).contains(&value);
    let is_float = |format, bits| is_inline_float(gpu, format, bits);
    let word = u64::from(value as u32);
    match (data.ty, data.format) {
        // The constant of a multiply-add is always a literal.
        (_, Some(_)) if data.places == [Place::Immediate] => false,
        // Before gfx8 a half is read from the low bits of a constant of 32.
        (Ty::B16 | Ty::True16, Some(_)) if gpu.generation >= 8 => {
            is_small((value as i16).into()) || is_float(Half, (value as u16).into())
        }
        (Ty::B16 | Ty::True16, _) => is_small(value),
        (Ty::Packed, format) => is_small((value as i32).into()) || format.is_some() && is_float(Half, word),
        (Ty::B32 | Ty::PackedSingles | Ty::Float(Single), _) => {
            is_small((value as i32).into()) || is_float(Single, word)
        }
        (Ty::U64 | Ty::I64 | Ty::Float(_), _) => is_small(value) || is_float(Double, value as u64),
        (Ty::Mask | Ty::Tuple(_) | Ty::Constant { .. }, _) => false,
    }
}

/// The inline floats of one format: the magnitudes 0.5, 1, 2 and 4 with either sign, and 1 / 2π.
fn is_inline_float(gpu: Gpu, format: FloatFormat, bits: u64) -> bool {
    let inv_2pi = match format {
        Half => 0x3118,
        Single => 0x3e22_f983,
        _ => 0x3fc4_5f30_6dc9_c882,
    };
    let magnitude = u128::from(bits) & !format.sign_bit();
    let is_power = |exponent: u32| magnitude == u128::from(exponent) << format.fraction_bits();
    (format.bias() - 1..=format.bias() + 2).any(is_power)
        || bits == inv_2pi && gpu.is_among(since(8).with(InlineInv2Pi))
}

fn takes_literal(gpu: Gpu, encoding: Encoding) -> bool {
    match encoding {
        Encoding::Scalar | Encoding::Short | Encoding::Expanded => true,
        Encoding::Long => gpu.is_among(since(10).with(Vop3Literal)),
        Encoding::Sdwa | Encoding::Memory => false,
    }
}

fn takes_wide_literal(gpu: Gpu, encoding: Encoding) -> bool {
    matches!(encoding, Encoding::Scalar | Encoding::Short) && gpu.is_among(only(12).with(Literals64))
}

/// Whether the operand gets `value` from a literal of 32 bits.
fn survives_extension(ty: Ty, value: i64) -> bool {
    match ty {
        Ty::U64 => u32::try_from(value).is_ok() || fault!(LiteralsHaveAnyWidth),
        Ty::I64 => i32::try_from(value).is_ok(),
        Ty::Float(Double) => value as u32 == 0,
        _ => true,
    }
}
