//! Logic, extensions, shifts, rotates, bit fields and bit counts.

use mirtv_ir::{Flags, Op};

use super::lanewise::bits_to_count;
use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    let bits = step.result_bits();
    Some(match op {
        Op::And => step.lanewise(|step, [a, b]| Ok([step.unpoisoned(a).and(step.unpoisoned(b))])),
        Op::Xor => step.lanewise(|step, [a, b]| Ok([step.unpoisoned(a).xor(step.unpoisoned(b))])),
        Op::Or => step.lanewise(|step, values| {
            let [a, b] = values.map(|value| step.picked_for(Flags::DISJOINT, value));
            step.promise(Flags::DISJOINT, || (a.bits & b.bits).any());
            Ok([a.or(b)])
        }),
        Op::AnyExt => step.lanewise(|step, [x]| {
            let x = step.unpoisoned(x);
            Ok([step.any_resize(x, bits)])
        }),
        Op::ZExt => step.lanewise(|step, [x]| {
            let x = step.picked_for(Flags::NNEG, x);
            step.promise(Flags::NNEG, || x.bits.sign());
            Ok([x.moved(|word| word.zext(bits))])
        }),
        Op::SExt => step.lanewise(|step, [x]| Ok([with_fixed_sign(step, x).moved(|word| word.sext(bits))])),
        Op::SExtInReg => step.lanewise(|step, [x]| {
            let low = step.unpoisoned(x).slice(0, step.imm(1)? as u32);
            Ok([with_fixed_sign(step, low).moved(|word| word.sext(bits))])
        }),
        Op::AssertZext | Op::AssertSext => step.imm(1).and_then(|size| {
            step.compute(|step, [x]| {
                step.poison_if(!x.fits(size as u32, op == Op::AssertSext));
                // Where that holds this is `x`, in the form that an extension which it makes needless has.
                x.zext((size as u32).clamp(1, x.width())).resize(x.width(), op == Op::AssertSext)
            })
        }),
        Op::Shl | Op::LShr | Op::AShr => step.lanewise(|step, [x, amount]| Ok([shift(step, op, x, amount)])),
        Op::UShlSat | Op::SShlSat => step.compute(|step, [x, amount]| {
            let (amount, signed) = (in_range(step, amount, bits), op == Op::SShlSat);
            let back = if signed { (x << amount).ashr(amount) } else { (x << amount) >> amount };
            back.eq(x).select(x << amount, x.extreme(x.sign(), signed))
        }),
        Op::RotL | Op::RotR => step.compute(|_, [x, amount]| funnel(x, x, amount, op == Op::RotL)),
        Op::FShl | Op::FShr => step.compute(|_, [high, low, amount]| funnel(high, low, amount, op == Op::FShl)),
        Op::Ubfx | Op::Sbfx => step.compute(|step, [x, low, width]| field(step, x, low, width, op == Op::Sbfx)),
        Op::Ctlz => step.compute(|_, [x]| x.leading_zeros(x.number(bits, x.width().into()))),
        Op::Cttz => step.compute(|_, [x]| x.trailing_zeros(x.number(bits, x.width().into()))),
        Op::CtlzZeroUndef | Op::CtlzZeroPoison => step.compute(|step, [x]| {
            step.poison_if(x.is(0));
            x.leading_zeros(x.number(bits, x.width().into()))
        }),
        Op::CttzZeroUndef | Op::CttzZeroPoison => step.compute(|step, [x]| {
            step.poison_if(x.is(0));
            x.trailing_zeros(x.number(bits, x.width().into()))
        }),
        Op::Ctpop => step.compute(|_, [x]| x.count_ones(bits)),
        Op::Bswap if !bits.is_multiple_of(8) => unsupported("a width that is not whole bytes"),
        Op::Bswap | Op::BitReverse => step.lanewise(|step, [x]| {
            Ok([step.unpoisoned(x).moved(|word| word.reverse(if op == Op::Bswap { 8 } else { 1 }))])
        }),
        _ => return None,
    })
}

/// Copies of an undef sign bit agree with each other, so it is picked. The other undef bits stay marks.
fn with_fixed_sign<'a>(step: &mut Step<'_, 'a>, value: Value<'a>) -> Value<'a> {
    let (value, top) = (step.unpoisoned(value), value.width() - 1);
    let sign = step.pick(value.slice(top, 1));
    if value.undef.is_some() { value.insert(top, sign.into()) } else { value }
}

/// A shift amount at the value's width. One of `bits` or more poisons the result, so only its low bits matter.
fn in_range<'a>(step: &mut Step<'_, 'a>, amount: Word<'a>, bits: u32) -> Word<'a> {
    step.poison_if(!amount.below(bits.into()));
    amount.zext(bits_to_count(bits)).zext(bits)
}

fn shift<'a>(step: &mut Step<'_, 'a>, op: Op, x: Value<'a>, amount: Value<'a>) -> Value<'a> {
    let amount = step.plain(amount);
    let amount = in_range(step, amount, x.width());
    let x = step.picked_for(if op == Op::Shl { Flags::NUW | Flags::NSW } else { Flags::EXACT }, x);
    let x = step.picked_for_shift(x, amount);
    let result = match op {
        Op::Shl => x.moved(|word| word << amount),
        Op::LShr => x.moved(|word| word >> amount),
        _ => with_fixed_sign(step, x).moved(|word| word.ashr(amount)),
    };
    if op == Op::Shl {
        step.promise(Flags::NUW, || (result.bits >> amount).ne(x.bits));
        step.promise(Flags::NSW, || result.bits.ashr(amount).ne(x.bits));
    } else {
        step.promise(Flags::EXACT, || (result.bits << amount).ne(x.bits));
    }
    result
}

/// The amount is unsigned, and counts modulo the width.
fn funnel<'a>(high: Word<'a>, low: Word<'a>, amount: Word<'a>, left: bool) -> Word<'a> {
    let bits = high.width();
    let needed = bits.ilog2() + 1;
    let amount = (amount.zext(amount.width().max(needed)) % bits).zext(needed).zext(2 * bits);
    let both = Word::concat([low, high]);
    if left { (both << amount).slice(bits, bits) } else { (both >> amount).slice(0, bits) }
}

/// `G_UBFX` and `G_SBFX`: the field is moved to the top, and from there to the bottom.
fn field<'a>(step: &mut Step<'_, 'a>, x: Word<'a>, low: Word<'a>, width: Word<'a>, signed: bool) -> Word<'a> {
    let bits = x.width();
    let needed = bits.ilog2() + 2;
    let end = low.zext(needed) + width.zext(needed);
    step.poison_if(
        width.is(0) | !low.below(bits.into()) | !width.below(u64::from(bits) + 1) | !end.below(u64::from(bits) + 1),
    );
    let amount = |word: Word<'a>| word.zext(bits_to_count(bits)).zext(bits);
    let room = |used: Word<'a>| amount(end.like(bits.into()) - used);
    let (at_top, spare) = (x << room(end), room(width.zext(needed)));
    if signed { at_top.ashr(spare) } else { at_top >> spare }
}
