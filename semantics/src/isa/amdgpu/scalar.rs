//! The scalar ALU, and `$scc`.

use super::operations::{self, ashr, bit_mask, field, first_from_bottom, first_from_top, lshr, shl};
use crate::machine::Step;
use crate::{Result, Value, Word};

/// `name` lacks the `S_`.
pub(super) fn execute(step: &mut Step, name: &str) -> Result<()> {
    let name = name.trim_end_matches("_IMM_PSEUDO").trim_end_matches("_PSEUDO").trim_end_matches("_term");
    let (stem, ty) = name.rsplit_once('_').unwrap_or((name, ""));
    let width = if ty.ends_with("64") { 64 } else { 32 };
    let signed = ty.starts_with('I');
    if let Some((pred, width)) = name.strip_prefix("CMP_").and_then(operations::comparison) {
        let [a, b] = words(step, [width; 2])?;
        let holds = step.computed(a.compare(pred, b));
        return set_scc(step, holds);
    }
    if !matches!(ty, "B16" | "B32" | "B64" | "I8" | "I16" | "I32" | "I64" | "U32" | "U64") {
        return Err(crate::Halt::UnknownOpcode);
    }
    let (result, scc): (Word, Option<Word>) = match (stem, ty) {
        ("MOV", "B32" | "B64") => {
            return step.expect_operands(1).and_then(|()| step.source(0, width)).and_then(|value| step.result(value));
        }
        ("CSELECT", _) => return select(step, width),
        ("NOT" | "AND" | "OR" | "XOR" | "ANDN2" | "ORN2" | "NAND" | "NOR" | "XNOR", _) => {
            return logic(step, stem, width);
        }
        ("PACK_LL_B32" | "PACK_LH_B32" | "PACK_HL_B32" | "PACK_HH_B32", _) => {
            step.expect_operands(2)?;
            let mut half = |index: usize| {
                Ok(step.source(index, 32)?.slice(if stem.as_bytes()[5 + index] == b'H' { 16 } else { 0 }, 16))
            };
            let halves = [half(0)?, half(1)?];
            return step.result(Value::concat(&halves));
        }
        ("ADD" | "SUB", "U64") => {
            words(step, [64; 2]).map(|[a, b]| (if stem == "ADD" { a + b } else { a - b }, None))?
        }
        ("ADD" | "SUB" | "ADDC" | "SUBB", "U32" | "I32") => {
            let [a, b] = words(step, [32; 2])?;
            let carry = (stem.len() == 4).then(|| step.implicit("scc")).transpose()?.map(|carry| step.plain(carry));
            let (result, overflow) = a.add_or_sub(b, carry, stem.starts_with("SUB"), signed);
            (result, Some(overflow))
        }
        ("LSHL1_ADD" | "LSHL2_ADD" | "LSHL3_ADD" | "LSHL4_ADD", _) => {
            let [a, b] = words(step, [32; 2])?;
            let exact = (a.zext(64) << u32::from(stem.as_bytes()[4] - b'0')) + b.zext(64);
            (exact.zext(32), Some(!exact.fits(32, false)))
        }
        ("MUL", _) => words(step, [width; 2]).map(|[a, b]| (a * b, None))?,
        ("MUL_U64", "U32") | ("MUL_I64", "I32") => {
            words(step, [64; 2]).map(|[a, b]| (a.zext(32).wide_mul(b.zext(32), signed), None))?
        }
        ("MUL_HI", _) => words(step, [32; 2]).map(|[a, b]| (a.mul_high(b, signed), None))?,
        ("MIN", "U32" | "I32") => words(step, [32; 2]).map(|[a, b]| (a.min(b, signed), Some(a.less(b, signed))))?,
        ("MAX", "U32" | "I32") => {
            let [a, b] = words(step, [32; 2])?;
            // The references disagree on scc when the operands are equal.
            let tie = step.undef(1);
            let scc = step.computed(Value::select(a.eq(b), tie, b.less(a, signed).into()));
            let result = step.poisoned_if(scc.poison, a.max(b, signed).into());
            return step.result(result).and_then(|()| set_scc(step, scc));
        }
        ("ABS", "I32") => words(step, [32]).map(|[x]| tested(x.abs()))?,
        ("ABSDIFF", _) => words(step, [32; 2]).map(|[a, b]| tested((a - b).abs()))?,
        ("LSHL", _) => words(step, [width, 32]).map(|[x, amount]| tested(shl(x, amount)))?,
        ("LSHR", _) => words(step, [width, 32]).map(|[x, amount]| tested(lshr(x, amount)))?,
        ("ASHR", _) => words(step, [width, 32]).map(|[x, amount]| tested(ashr(x, amount)))?,
        ("BFE", _) => {
            words(step, [width, 32]).map(|[x, packed]| tested(field(x, packed, packed.slice(16, 7), signed)))?
        }
        ("BFM", _) => words(step, [32; 2]).map(|[size, low]| (bit_mask(width, size, low), None))?,
        ("BREV", _) => words(step, [width]).map(|[x]| (x.reverse(1), None))?,
        ("SEXT_I32", _) => words(step, [if ty == "I8" { 8 } else { 16 }]).map(|[x]| (x.sext(32), None))?,
        ("BCNT1_I32", _) => words(step, [width]).map(|[x]| tested(x.count_ones(32)))?,
        ("BCNT0_I32", _) => words(step, [width]).map(|[x]| tested((!x).count_ones(32)))?,
        ("FF1_I32", _) => words(step, [width]).map(|[x]| (first_from_bottom(x), None))?,
        ("FF0_I32", _) => words(step, [width]).map(|[x]| (first_from_bottom(!x), None))?,
        ("FLBIT_I32", "B32" | "B64") => words(step, [width]).map(|[x]| (first_from_top(x), None))?,
        ("FLBIT" | "FLBIT_I32", _) => {
            words(step, [width]).map(|[x]| (first_from_top(x ^ x.sign().repeat(width)), None))?
        }
        _ => return Err(crate::Halt::UnknownOpcode),
    };
    finish(step, result.into(), scc)
}

fn words<'a, const N: usize>(step: &mut Step<'_, 'a>, widths: [u32; N]) -> Result<[Word<'a>; N]> {
    step.expect_operands(N)?;
    let mut words = [step.number(1, 0); N];
    for (index, width) in widths.into_iter().enumerate() {
        words[index] = step.plain_source(index, width)?;
    }
    Ok(words)
}

/// A result that sets scc if it is not zero.
fn tested(result: Word<'_>) -> (Word<'_>, Option<Word<'_>>) {
    (result, Some(result.any()))
}

/// Where `scc` is `None` and the instruction defines it all the same, as some pseudo-instructions do, it is lost.
fn finish<'a>(step: &mut Step<'_, 'a>, result: Value<'a>, scc: Option<Word<'a>>) -> Result<()> {
    let poisoned = step.take_poison();
    let mut result = step.poisoned_if(poisoned, result);
    if step.is_lane_bit(step.next_def()?) {
        result = step.lane_bit(result)?;
    }
    step.result(result)?;
    let scc = match scc {
        Some(scc) => step.poisoned_if(poisoned, scc.into()),
        None if step.next_def().is_ok() => step.undef(1),
        None => return Ok(()),
    };
    set_scc(step, scc)
}

fn set_scc<'a>(step: &mut Step<'_, 'a>, value: Value<'a>) -> Result<()> {
    step.implicit_result(&["scc"], value)
}

fn select(step: &mut Step, width: u32) -> Result<()> {
    step.expect_operands(2)?;
    let (scc, a, b) = (step.implicit("scc")?, step.source(0, width)?, step.source(1, width)?);
    let chosen = Value::select(step.plain(scc), a, b);
    finish(step, chosen, None)
}

/// Logic on whole masks is logic on each lane's bit, so that bit is kept beside the result.
fn logic<'a>(step: &mut Step<'_, 'a>, stem: &str, width: u32) -> Result<()> {
    let count = if stem == "NOT" { 1 } else { 2 };
    step.expect_operands(count)?;
    let (a, b) = (step.source(0, width)?, step.source(count - 1, width)?);
    let (a, b) = (step.unpoisoned(a), step.unpoisoned(b));
    let apply = |a: Value<'a>, b: Value<'a>| match stem {
        "NOT" => a.not(),
        "AND" => a.and(b),
        "OR" => a.or(b),
        "XOR" => a.xor(b),
        "ANDN2" => a.and(b.not()),
        "ORN2" => a.or(b.not()),
        "NAND" => a.and(b).not(),
        "NOR" => a.or(b).not(),
        _ => a.xor(b).not(),
    };
    let mut result = apply(a, b);
    if width == step.gpu()?.wave && a.lane_bit.or(b.lane_bit).is_some() {
        let bit = apply(step.lane_bit(a)?, step.lane_bit(b)?);
        result.lane_bit = Some(bit.bits).filter(|_| bit.undef.is_none());
    }
    // A pick for a dead scc would make the result count as computed from undef.
    let is_dead = step.inst.writes().last().is_some_and(|scc| scc.flags.contains(mirtv_ir::RegFlags::DEAD));
    let scc = if is_dead { result.bits } else { step.pick(result) }.any();
    finish(step, result, Some(scc))
}
