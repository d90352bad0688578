//! The instructions that count, test or pick bits, and those of BMI. The [shifts](super::shifts) stand among their rows.

use super::shifts::{double_shifts, shifts};
use crate::isa::cpu::{Kind, Table, range};
use crate::isa::operations::{Binary, Unary, clz, cpop, ctz, rol, ror, sll, sra, srl};
use crate::isa::x86::classes::general;
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Value, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        for place in mode.places(general(bits)) {
            shifts(table, place, bits);
        }
    }
    for bits in mode.sizes(16) {
        for place in mode.places(general(bits)) {
            counts(table, place, bits);
        }
        for second in [Place::Register(general(bits)), Place::Immediate { bits, stored: 8 }] {
            test_of_a_bit(table, bits, Place::Register(general(bits)), second);
            changes_of_a_bit(table, bits, second);
        }
        test_of_a_bit(table, bits, mode.memory(bits), Place::Immediate { bits, stored: 8 });
        for place in mode.places(general(bits)) {
            double_shifts(table, place, bits);
        }
    }
    for bits in mode.sizes(32) {
        table.row(format!("BSWAP{bits}r"), [general(bits)], [general(bits)]).means(|x| x.unary(|a| a.reverse(8)));
        for (name, rotate) in [("SHLDROT", rol as Binary), ("SHRDROT", ror)] {
            let operands = [general(bits).into(), Kind::any_number(8)];
            table.row(format!("{name}{bits}ri"), [general(bits)], operands).sets([EFLAGS]).means(move |x| {
                let result = rotate(x.word()?, x.imm_word(bits)?);
                x.give(result)?;
                Flags::default().set(x)
            });
        }
        for place in mode.places(general(bits)) {
            table.needing(&["bmi"], |table| of_bmi(table, place, bits));
            table.needing(&["bmi2"], |table| of_bmi2(table, place, bits));
        }
    }
}

/// The carry is the bit.
fn test_of_a_bit(table: &mut Table, bits: u32, source: Place, index: Place) {
    let name = format!("BT{bits}{}{}", source.letter(), index.letter());
    table.row(name, [], kinds(&[source, index])).sets([EFLAGS]).means(move |x| {
        let carry = Some(srl(source.word(x)?, index.word(x)?).bit(0));
        Flags { carry, ..Flags::default() }.set(x)
    });
}

/// The carry is the bit as it was.
fn changes_of_a_bit(table: &mut Table, bits: u32, index: Place) {
    let rows = [("BTS", (|a, bit| a | bit) as Binary), ("BTR", |a, bit| a & !bit), ("BTC", |a, bit| a ^ bit)];
    for (name, change) in rows {
        let operands = kinds(&[Place::Register(general(bits)), index]);
        let row = table.row(format!("{name}{bits}r{}", index.letter()), [general(bits)], operands);
        row.sets([EFLAGS]).means(move |x| {
            let (a, index) = (x.word()?, index.word(x)?);
            x.give(change(a, sll(a.like(1), index)))?;
            Flags { carry: Some(srl(a, index).bit(0)), ..Flags::default() }.set(x)
        });
    }
}

fn counts(table: &mut Table, place: Place, bits: u32) {
    let (class, form) = (general(bits), place.letter());
    for (name, need, count) in [("LZCNT", "lzcnt", clz as Unary), ("TZCNT", "bmi", ctz), ("POPCNT", "popcnt", cpop)] {
        table.row(format!("{name}{bits}r{form}"), [class], place.kinds()).needs(need).sets([EFLAGS]).means(move |x| {
            let a = place.word(x)?;
            let carry = if name == "POPCNT" { x.number(1, 0) } else { a.is(0) };
            x.give(count(a))?;
            Flags { carry: Some(carry), zero: Some(count(a).is(0)), ..Flags::default() }.set(x)
        });
    }
    // For zero, the result's register stays as it was. Since LLVM 20, that is an operand.
    for (name, find) in [("BSF", ctz as Unary), ("BSR", |a| clz(a) ^ (a.width() - 1))] {
        for has_old in [true, false] {
            let operands = has_old.then_some(class.into()).into_iter().chain(place.kinds());
            let row = table.row(format!("{name}{bits}r{form}"), [class.clearing(false)], operands);
            let row = row.may_keep((bits == 32).then_some(has_old.into()));
            row.sets([EFLAGS]).not_run((!has_old).then_some(Table::IS_OLD)).means(move |x| {
                let old = if has_old { x.value()? } else { x.step.undef(bits) };
                let a = place.word(x)?;
                x.give(Value::select(a.is(0), old, find(a).into()))?;
                Flags { zero: Some(a.is(0)), ..Flags::default() }.set(x)
            });
        }
    }
}

/// The flags of BMI: those of logic, but for the carry and the parity.
fn flags_with_carry<'a>(result: Word<'a>, carry: Word<'a>) -> Flags<'a> {
    Flags { carry: Some(carry), parity: None, of: None, ..Flags::of_logic(result) }
}

fn of_bmi(table: &mut Table, place: Place, bits: u32) {
    let (class, form) = (general(bits), place.letter());
    let rows =
        [("BLSI", (|a| a & -a) as Unary, false), ("BLSR", |a| a & (a - 1), true), ("BLSMSK", |a| a ^ (a - 1), true)];
    for (name, operation, carries_on_zero) in rows {
        table.row(format!("{name}{bits}r{form}"), [class], place.kinds()).sets([EFLAGS]).means(move |x| {
            let a = place.word(x)?;
            x.give(operation(a))?;
            flags_with_carry(operation(a), if carries_on_zero { a.is(0) } else { a.any() }).set(x)
        });
    }
    // The second operand has a byte for the lowest bit of a field, and one for its width.
    let extract = table.row(format!("BEXTR{bits}r{form}"), [class], kinds(&[place, Place::Register(class)]));
    extract.sets([EFLAGS]).means(move |x| {
        let (a, control) = (place.word(x)?, x.low_word(16)?);
        let [low, width] = [0, 8].map(|at| control.slice(at, 8).zext(bits));
        let field = a >> low & !(a.ones() << width);
        x.give(field)?;
        Flags { sign: None, ..flags_with_carry(field, x.number(1, 0)) }.set(x)
    });
    let row = table.row(format!("ANDN{bits}r{form}"), [class], kinds(&[Place::Register(class), place]));
    row.sets([EFLAGS]).means(move |x| {
        let result = !x.word()? & place.word(x)?;
        x.give(result)?;
        flags_with_carry(result, x.number(1, 0)).set(x)
    });
}

fn of_bmi2(table: &mut Table, place: Place, bits: u32) {
    let (class, form) = (general(bits), place.letter());
    for (name, shift) in [("SHLX", sll as Binary), ("SHRX", srl), ("SARX", sra)] {
        table.row(format!("{name}{bits}r{form}"), [class], kinds(&[place, Place::Register(class)])).means(move |x| {
            let result = shift(place.word(x)?, x.word()?);
            x.give(result)
        });
    }
    let row = table.row(format!("RORX{bits}{form}i"), [class], place.kinds().into_iter().chain([range(0..=255)]));
    row.means(move |x| {
        let result = ror(place.word(x)?, x.imm_word(bits)?);
        x.give(result)
    });
    // It clears the bits from an index up.
    let row = table.row(format!("BZHI{bits}r{form}"), [class], kinds(&[place, Place::Register(class)]));
    row.sets([EFLAGS]).means(move |x| {
        let (a, index) = (place.word(x)?, x.low_word(8)?.zext(bits));
        let result = a & !(a.ones() << index);
        x.give(result)?;
        flags_with_carry(result, !index.below(bits.into())).set(x)
    });
}
