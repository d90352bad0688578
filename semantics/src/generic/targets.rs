//! The generic opcodes that AArch64 and RISC-V add. The verifier does not know them, so each checks its own types.

use mirtv_ir::Arch;

use super::moves::{single, vscale};
use crate::machine::Step;
use crate::{Prim, Result, Value, Word, unsupported};

pub(crate) fn execute(step: &mut Step) -> Result<()> {
    match step.target().arch() {
        Arch::AArch64 => aarch64(step),
        Arch::RiscV => riscv(step),
        _ => unsupported(""),
    }
}

fn aarch64(step: &mut Step) -> Result<()> {
    let (name, bits) = (step.inst.opcode.name(), step.result_bits());
    let second = usize::from(name.ends_with('2'));
    match name {
        "G_ZIP1" | "G_ZIP2" => permute(step, 2, |lane, count| second * count / 2 + lane / 2 + lane % 2 * count),
        "G_UZP1" | "G_UZP2" => permute(step, 2, |lane, _| 2 * lane + second),
        "G_TRN1" | "G_TRN2" => permute(step, 2, |lane, count| (lane & !1) + second + lane % 2 * count),
        "G_REV16" | "G_REV32" | "G_REV64" if step.result_type(0)?.is_vector() => {
            let group = name[5..].parse::<usize>().unwrap_or(0) / bits as usize;
            permute(step, 1, |lane, _| lane ^ group.wrapping_sub(1))
        }
        "G_DUP" => single(step, |step| {
            let scalar = step.arg(0)?;
            Ok(Value::concat(&vec![step.any_resize(scalar, bits); step.result_type(0)?.lanes() as usize]))
        }),
        "G_DUPLANE8" | "G_DUPLANE16" | "G_DUPLANE32" | "G_DUPLANE64" if name[9..].parse() == Ok(bits) => {
            single(step, |step| {
                let (whole, index) = (step.arg(0)?, step.arg(1)?);
                Ok(Value::concat(&vec![window(step, whole, index, bits, bits)?; step.result_type(0)?.lanes() as usize]))
            })
        }
        "G_EXT" => single(step, |step| {
            let (both, start) = (Value::concat(&[step.arg(0)?, step.arg(1)?]), step.arg(2)?);
            window(step, both, start, 8, step.result_type(0)?.bits())
        }),
        "G_VLSHR" | "G_VASHR" if step.operand(1)?.imm().is_some() => {
            let amount = step.imm(1)?.clamp(0, bits.into()) as u128;
            step.compute(|_, [x]| x.binary(if name == "G_VLSHR" { Prim::LShr } else { Prim::AShr }, x.like(amount)))
        }
        "G_UADDLP" | "G_SADDLP" => single(step, |step| {
            let lanes = widened(step, bits, name == "G_SADDLP")?;
            if lanes.len() != 2 * step.result_type(0)?.lanes() as usize {
                return unsupported("these types");
            }
            Ok(Word::concat(lanes.chunks(2).map(|pair| pair[0] + pair[1])).into())
        }),
        // The sum, at twice the width of a lane, is the low end of a register that is otherwise zero.
        "G_UADDLV" | "G_SADDLV" => single(step, |step| {
            let lanes = widened(step, 2 * step.arg_type(0)?.element_bits(), name == "G_SADDLV")?;
            Ok(lanes[1..].iter().fold(lanes[0], |sum, &lane| sum + lane).zext(step.result_type(0)?.bits()).into())
        }),
        "G_UMULL" | "G_SMULL" => {
            step.compute(|_, [a, b]| a.resize(bits, name == "G_SMULL") * b.resize(bits, name == "G_SMULL"))
        }
        _ => unsupported(""),
    }
}

fn widened<'a>(step: &mut Step<'_, 'a>, bits: u32, signed: bool) -> Result<Vec<Word<'a>>> {
    Ok(step.arg_lanes(0)?.into_iter().map(|lane| step.plain(lane).resize(bits, signed)).collect())
}

/// A fixed shuffle of `operands` vectors. `from` maps a lane and the number of lanes to a lane of the operands.
fn permute(step: &mut Step, operands: usize, from: impl Fn(usize, usize) -> usize) -> Result<()> {
    single(step, |step| {
        let (ty, mut lanes) = (step.result_type(0)?, Vec::new());
        for index in 0..operands {
            lanes.extend(step.arg(index)?.split(ty.element_bits()));
        }
        let count = ty.lanes() as usize;
        let picked: Option<Vec<Value>> = (0..count).map(|lane| lanes.get(from(lane, count)).copied()).collect();
        picked
            .filter(|_| lanes.len() == operands * count)
            .map_or_else(|| unsupported("these types"), |lanes| Ok(Value::concat(&lanes)))
    })
}

/// `width` bits of `whole`, from `index` times `stride`.
fn window<'a>(
    step: &mut Step<'_, 'a>,
    whole: Value<'a>,
    index: Value<'a>,
    stride: u32,
    width: u32,
) -> Result<Value<'a>> {
    let Some(room) = whole.width().checked_sub(width) else { return unsupported("these types") };
    let index = step.plain(index);
    step.poison_if(!index.below((room / stride + 1).into()));
    Ok((1..=room / stride).fold(whole.slice(0, width), |rest, at| {
        Value::select(index.is(at.into()), whole.slice(at * stride, width), rest)
    }))
}

fn riscv(step: &mut Step) -> Result<()> {
    let bits = step.result_bits();
    // These work on the low 32 bits, never trap, and extend the result's sign.
    let word = |step: &mut Step, operation: for<'w> fn(Word<'w>, Word<'w>) -> Word<'w>| {
        step.compute(|_, [a, b]| operation(a.zext(32), b.zext(32)).sext(bits))
    };
    match step.inst.opcode.name() {
        "G_SLLW" => word(step, |a, b| a << (b & 31)),
        "G_SRLW" => word(step, |a, b| a >> (b & 31)),
        "G_SRAW" => word(step, |a, b| a.ashr(b & 31)),
        "G_ROLW" => word(step, |a, b| a << (b & 31) | a >> (-b & 31)),
        "G_RORW" => word(step, |a, b| a >> (b & 31) | a << (-b & 31)),
        "G_DIVUW" => word(step, |a, b| a / b),
        "G_REMUW" => word(step, |a, b| a % b),
        "G_DIVW" => word(step, |a, b| b.is(0).select(a.ones(), a.binary(Prim::SDiv, b))),
        "G_CLZW" => step.compute(|_, [x]| x.zext(32).leading_zeros(x.number(bits, 32))),
        "G_CTZW" => step.compute(|_, [x]| x.zext(32).trailing_zeros(x.number(bits, 32))),
        // A vector register has 64 bits, or 8 bytes, for each unit of vscale.
        "G_READ_VLENB" => single(step, |step| Ok((vscale(step) * 8).into())),
        _ => unsupported(""),
    }
}
