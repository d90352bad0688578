//! Constants, shifts, bit fields, products and quotients in general registers.

use crate::isa::aarch64::classes::{SIGNS, SIZES, Size, W, X};
use crate::isa::cpu::{Kind, Table, any_of, range};
use crate::isa::operations::{Binary, UNSIGNED, Unary, cls, clz, cpop, ctz, reverse_within, ror, sll, sra, srl};
use crate::{Prim, Value, Word, unsupported};

/// The flags of each 16 bits of an address in the large code model, the lowest first.
const QUARTERS: [&str; 4] =
    ["aarch64-g0, aarch64-nc", "aarch64-g1, aarch64-nc", "aarch64-g2, aarch64-nc", "aarch64-g3"];

pub(super) fn add(table: &mut Table) {
    for size in SIZES {
        constants(table, size);
        bit_fields(table, size);
        products(table, size);
        let class = size.class;
        for (name, operation) in BINARY {
            table.row(format!("{name}{size}r"), [class], [class; 2]).means(move |x| x.binary(operation));
        }
        for (name, operation) in UNARY {
            table.row(format!("{name}{size}r"), [class], [class]).means(move |x| x.unary(operation));
        }
        table.needing(&["cssc"], |table| short_sequences(table, size));
    }
    table.row("REV32Xr", [X], [X]).means(|x| x.unary(|a| reverse_within(a, 8, 32)));
    for (sign, signed) in SIGNS {
        table.row(format!("{sign}MULHrr"), [X], [X, X]).means(move |x| {
            let [a, b] = x.words()?;
            x.give(a.mul_high(b, signed))
        });
    }
}

/// A quotient by zero is zero, and that of the least value by -1 wraps.
const BINARY: [(&str, Binary); 6] = [
    ("LSLV", sll),
    ("LSRV", srl),
    ("ASRV", sra),
    ("RORV", ror),
    ("UDIV", |a, b| b.is(0).select(a.like(0), a / b)),
    ("SDIV", |a, b| b.is(0).select(a.like(0), a.binary(Prim::SDiv, b))),
];

const UNARY: [(&str, Unary); 5] = [
    ("CLZ", clz),
    ("CLS", cls),
    ("RBIT", |a| a.reverse(1)),
    ("REV", |a| a.reverse(8)),
    ("REV16", |a| reverse_within(a, 8, 16)),
];

/// The instructions of CSSC.
fn short_sequences(table: &mut Table, size: Size) {
    let class = size.class;
    for (name, operation) in [("ABS", (|a| a.abs()) as Unary), ("CNT", cpop), ("CTZ", ctz)] {
        table.row(format!("{name}{size}r"), [class], [class]).means(move |x| x.unary(operation));
    }
    for (sign, signed) in SIGNS {
        for name in ["MIN", "MAX"] {
            let byte = range(if signed { -128..=127 } else { 0..=255 });
            for (form, second) in [("rr", class.into()), ("ri", byte)] {
                table.row(format!("{sign}{name}{size}{form}"), [class], [class.into(), second]).means(move |x| {
                    let (a, b) = (x.word()?, x.word_or_imm(size.bits)?);
                    x.give(if name == "MIN" { a.min(b, signed) } else { a.max(b, signed) })
                });
            }
        }
    }
}

fn constants(table: &mut Table, size: Size) {
    let (class, bits) = (size.class, size.bits);
    table.row(format!("MOVi{bits}imm"), [class], [Kind::any_number(bits)]).means(move |x| {
        let value = x.imm_word(bits)?;
        x.give(value)
    });
    let (quarter, shift) = (range(0..=0xffff), any_of((0..bits.into()).step_by(16)));
    table.row(format!("MOVN{size}i"), [class], [quarter.clone(), shift.clone()]).means(move |x| {
        let value = x.imm_word(bits)? << x.count()?;
        x.give(!value)
    });
    let symbols = QUARTERS.into_iter().filter(|_| bits == 64).map(Kind::Symbol);
    let quarter = symbols.fold(quarter, Kind::or);
    for keeps_rest in [false, true] {
        let name = format!("MOV{}{size}i", if keeps_rest { 'K' } else { 'Z' });
        let operands = keeps_rest.then_some(class.into()).into_iter().chain([quarter.clone(), shift.clone()]);
        table.row(name, [class], operands).means(move |x| {
            let rest = if keeps_rest { x.value()? } else { x.number(bits, 0).into() };
            let of_address = x.symbol_flags().and_then(|flags| QUARTERS.iter().position(|it| *it == flags));
            let quarter = match of_address {
                Some(index) => x.symbol(64)?.slice(16 * index as u32, 16),
                None => x.imm_word(16)?,
            };
            let low = x.count()?;
            // Assembly takes the shift from the flags, and an object file from the operand.
            if of_address.is_some_and(|index| 16 * index as u32 != low) {
                return unsupported("a quarter of an address with the shift of another");
            }
            x.give_address(rest.insert(low, quarter.into()))
        });
    }
}

fn bit_fields(table: &mut Table, size: Size) {
    let class = size.class;
    let bits = size.bits;
    let position = || range(0..=size.last_bit());
    for (sign, signed) in SIGNS {
        table.row(format!("{sign}BFM{size}ri"), [class], [class.into(), position(), position()]).means(move |x| {
            let (field, low) = field(x.value()?, x.count()?, x.count()?);
            let extended = x.extended(field, bits, signed);
            x.give(extended.moved(|word| word << low))
        });
    }
    table.row(format!("BFM{size}ri"), [class], [class.into(), class.into(), position(), position()]).means(|x| {
        let rest = x.value()?;
        let (field, low) = field(x.value()?, x.count()?, x.count()?);
        x.give(rest.insert(low, field))
    });
    table.row(format!("EXTR{size}rri"), [class], [class.into(), class.into(), position()]).means(move |x| {
        let ([high, low], start) = (x.values()?, x.count()?);
        x.give(Value::concat(&[low, high]).slice(start, bits))
    });
}

/// The bits of `source` up to bit `top` that a rotation to the right does not wrap round, or else all; and where they go.
fn field(source: Value<'_>, rotation: u32, top: u32) -> (Value<'_>, u32) {
    match top.checked_sub(rotation) {
        Some(above) => (source.slice(rotation, above + 1), 0),
        None => (source.slice(0, top + 1), source.width() - rotation),
    }
}

fn products(table: &mut Table, size: Size) {
    for (name, subtract) in [("MADD", false), ("MSUB", true)] {
        let mut rows = vec![(format!("{name}{size}rrr"), size.class, UNSIGNED)];
        if size.bits == 64 {
            rows.extend(SIGNS.map(|(sign, signed)| (format!("{sign}{name}Lrrr"), W, signed)));
        }
        for (name, factor, signed) in rows {
            table.row(name, [size.class], [factor, factor, size.class]).means(move |x| {
                let [a, b] = x.as_number(|x| x.words())?.map(|it: Word| it.resize(size.bits, signed));
                let base = x.word()?;
                x.give_address(if subtract { base - a * b } else { base + a * b })
            });
        }
    }
}
