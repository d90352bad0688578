//! Products and quotients.

use super::flags::{EFLAGS, Flags};
use super::places::{Mode, Place, accumulators, general, kinds};
use crate::isa::cpu::Table;
use crate::{Prim, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        for (place, (prefix, signed)) in
            mode.places(general(bits)).into_iter().flat_map(|it| [(it, ("", false)), (it, ("I", true))])
        {
            whole_product(table, format!("{prefix}MUL{bits}{}", place.letter()), place, bits, signed);
            quotient(table, format!("{prefix}DIV{bits}{}", place.letter()), place, bits, signed);
        }
    }
    for bits in mode.sizes(16) {
        let places = mode.places(general(bits));
        let mut forms = Vec::from_iter(places.map(|place| (format!("r{}", place.letter()), [places[0], place])));
        for (place, constant) in Place::immediates(bits).flat_map(|constant| places.map(|place| (place, constant))) {
            forms.push((format!("r{}{}", place.letter(), constant.letter()), [place, constant]));
        }
        for (form, factors) in forms {
            table.row(format!("IMUL{bits}{form}"), [general(bits)], kinds(&factors)).sets([EFLAGS]).means(move |x| {
                let (a, b) = (factors[0].word(x)?, factors[1].word(x)?);
                x.give(a * b)?;
                flags_of(a.wide_mul(b, true), true).set(x)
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
    table.row(name, [], place.kinds()).uses([low]).sets(sets).means(move |x| {
        let product = x.implicit_word(low)?.wide_mul(place.word(x)?, signed);
        sets.into_iter().try_for_each(|register| match register {
            EFLAGS => flags_of(product, signed).set(x),
            _ if register == low => x.set(low, product.slice(0, bits)),
            _ if register == high => x.set(high, product.slice(bits, bits)),
            _ => x.set(register, product),
        })
    });
}

/// It faults on a divisor of zero, and on a quotient that does not fit.
fn quotient(table: &mut Table, name: String, place: Place, bits: u32, signed: bool) {
    let [low, high] = accumulators(bits);
    let uses = if bits == 8 { vec!["ax"] } else { vec![low, high] };
    table.row(name, [], place.kinds()).uses(uses.clone()).sets([low, high, EFLAGS]).means(move |x| {
        let divisor = place.word(x)?;
        let dividend =
            Word::concat(uses.iter().map(|register| x.implicit_word(register)).collect::<Result<Vec<_>, _>>()?);
        x.step.poison_is_ub();
        let quotient = dividend.binary(if signed { Prim::SDiv } else { Prim::UDiv }, divisor.resize(2 * bits, signed));
        let fits = if signed { quotient.fits(bits, true) } else { dividend.slice(bits, bits).ult(divisor) };
        x.step.ub_if(divisor.is(0) | !fits);
        let quotient = quotient.slice(0, bits);
        x.set(low, quotient)?;
        x.set(high, dividend.slice(0, bits) - quotient * divisor)?;
        Flags::default().set(x)
    });
}
