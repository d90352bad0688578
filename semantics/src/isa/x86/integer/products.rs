//! Products and quotients.

use crate::isa::cpu::Table;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::isa::x86::classes::{accumulators, general};
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Prim, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        for place in mode.places(general(bits)) {
            for (prefix, signed) in [("", UNSIGNED), ("I", SIGNED)] {
                whole_product(table, format!("{prefix}MUL{bits}{}", place.letter()), place, bits, signed);
                quotient(table, format!("{prefix}DIV{bits}{}", place.letter()), place, bits, signed);
            }
        }
    }
    for bits in mode.sizes(32) {
        for place in mode.places(general(bits)) {
            table.needing(&["bmi2"], |table| product_without_flags(table, place, bits));
        }
    }
    for bits in mode.sizes(16) {
        let places = mode.places(general(bits));
        let mut forms = Vec::from_iter(places.map(|place| (format!("r{}", place.letter()), [places[0], place])));
        for constant in Place::immediates(bits) {
            for place in places {
                forms.push((format!("r{}{}", place.letter(), constant.letter()), [place, constant]));
            }
        }
        for (form, factors) in forms {
            table.row(format!("IMUL{bits}{form}"), [general(bits)], kinds(&factors)).sets([EFLAGS]).means(move |x| {
                let (a, b) = (factors[0].word(x)?, factors[1].word(x)?);
                x.give(a * b)?;
                flags_of(a.wide_mul(b, SIGNED), SIGNED).set(x)
            });
        }
    }
}

/// The carry and the overflow say that the high half is needed.
fn flags_of(product: Word, signed: bool) -> Flags {
    let is_wide = Some(!product.fits(product.width() / 2, signed));
    Flags { carry: is_wide, overflow: is_wide, ..Flags::default() }
}

fn whole_product(table: &mut Table, name: String, place: Place, bits: u32, signed: bool) {
    let [low, high] = accumulators(bits);
    let sets = if bits == 8 { [low, EFLAGS, "ax"] } else { [low, high, EFLAGS] };
    table.row(name, [], place.kinds()).uses([low]).sets_whole(sets).means(move |x| {
        let product = x.implicit_word(low)?.wide_mul(place.word(x)?, signed);
        sets.into_iter().try_for_each(|register| match register {
            EFLAGS => flags_of(product, signed).set(x),
            _ if register == low => x.set(low, product.slice(0, bits)),
            _ if register == high => x.set(high, product.slice(bits, bits)),
            _ => x.set(register, product),
        })
    });
}

/// The high half comes first. The form with an `H` has no other.
fn product_without_flags(table: &mut Table, place: Place, bits: u32) {
    let [_, factor] = accumulators(bits);
    for (infix, results) in [("", 2), ("H", 1)] {
        let row =
            table.row(format!("MULX{bits}{infix}r{}", place.letter()), vec![general(bits); results], place.kinds());
        row.uses([factor]).means(move |x| {
            let product = x.implicit_word(factor)?.wide_mul(place.word(x)?, UNSIGNED);
            [bits, 0].into_iter().take(results).try_for_each(|low| x.give(product.slice(low, bits)))
        });
    }
}

/// It faults on a divisor of zero, and on a quotient that does not fit.
fn quotient(table: &mut Table, name: String, place: Place, bits: u32, signed: bool) {
    let [low, high] = accumulators(bits);
    let uses = if bits == 8 { vec!["ax"] } else { vec![low, high] };
    table.row(name, [], place.kinds()).uses(uses.clone()).sets_whole([low, high, EFLAGS]).means(move |x| {
        let divisor = place.word(x)?;
        let halves: Vec<Word> = uses.iter().map(|register| x.implicit_word(register)).collect::<Result<_, _>>()?;
        let dividend = Word::concat(halves);
        x.step.poison_is_ub();
        let ([quotient, remainder], fits) = divide(dividend, divisor, signed);
        x.step.ub_if(divisor.is(0) | !fits);
        x.set(low, quotient)?;
        x.set(high, remainder)?;
        Flags::default().set(x)
    });
}

/// The quotient and the remainder of a dividend that is twice as wide as its divisor, and whether that quotient fits.
///
/// Compiled code only extends its dividend. That case stands apart, so that it gives the terms of generic code.
fn divide<'a>(dividend: Word<'a>, divisor: Word<'a>, signed: bool) -> ([Word<'a>; 2], Word<'a>) {
    let bits = divisor.width();
    let primitives = if signed { [Prim::SDiv, Prim::SRem] } else { [Prim::UDiv, Prim::URem] };
    let (low, high) = (dividend.slice(0, bits), dividend.slice(bits, bits));
    let is_extended = dividend.fits(bits, signed);
    let wide = |primitive| dividend.binary(primitive, divisor.resize(2 * bits, signed));
    let results = primitives.map(|it| is_extended.select(low.binary(it, divisor), wide(it).slice(0, bits)));
    if !signed {
        return (results, high.ult(divisor));
    }
    let overflows = low.eq(low.signed_min()) & divisor.eq(divisor.ones());
    (results, is_extended.select(!overflows, wide(Prim::SDiv).fits(bits, SIGNED)))
}
