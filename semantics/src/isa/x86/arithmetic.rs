//! Sums, differences and logic, on registers and on memory.

use super::flags::{self, EFLAGS, Flags};
use super::places::{Mode, Place, general, kinds, write};
use crate::isa::cpu::{Operands, Table};
use crate::isa::operations::Binary;
use crate::{Result, Word};

#[derive(Clone, Copy)]
enum Operation {
    Sum { subtract: bool, with_carry: bool },
    Logic(Binary),
}

const SUBTRACT: Operation = Operation::Sum { subtract: true, with_carry: false };
const AND: Operation = Operation::Logic(|a, b| a & b);

/// Each with whether it keeps its result.
const BINARY: [(&str, Operation, bool); 9] = [
    ("ADD", Operation::Sum { subtract: false, with_carry: false }, true),
    ("ADC", Operation::Sum { subtract: false, with_carry: true }, true),
    ("SUB", SUBTRACT, true),
    ("SBB", Operation::Sum { subtract: true, with_carry: true }, true),
    ("CMP", SUBTRACT, false),
    ("AND", AND, true),
    ("TEST", AND, false),
    ("OR", Operation::Logic(|a, b| a | b), true),
    ("XOR", Operation::Logic(|a, b| a ^ b), true),
];

/// Gives the result, and the flags if it sets any.
type Unary = for<'a> fn(Word<'a>) -> (Word<'a>, Option<Flags<'a>>);

const UNARY: [(&str, Unary); 4] = [
    ("INC", |a| (a + 1, Some(Flags { carry: None, ..Flags::of_sum(a, a.like(1), None, false) }))),
    ("DEC", |a| (a - 1, Some(Flags { carry: None, of: None, ..Flags::of_sum(a, a.like(1), None, true) }))),
    ("NEG", |a| (-a, Some(Flags::of_sum(a.like(0), a, None, true)))),
    ("NOT", |a| (!a, None)),
];

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        let [register, memory] = mode.places(general(bits));
        let seconds = || [register].into_iter().chain(Place::immediates(bits));
        let forms =
            seconds().chain([memory]).map(|second| (register, second)).chain(seconds().map(|second| (memory, second)));
        for ((first, second), (name, operation, is_kept)) in forms.flat_map(|form| BINARY.map(|row| (form, row))) {
            let is_short = matches!(second, Place::Immediate { stored: 8, .. }) && bits > 8;
            if name != "TEST" || !is_short && !matches!(second, Place::Memory { .. }) {
                binary(
                    table,
                    format!("{name}{bits}{}{}", first.letter(), second.letter()),
                    [first, second],
                    operation,
                    is_kept,
                );
            }
        }
        for second in [register, Place::Immediate { bits, stored: bits.min(32) }] {
            disjoint(table, bits, second);
        }
        for (place, (name, operation)) in [register, memory].into_iter().flat_map(|place| UNARY.map(|row| (place, row)))
        {
            let row = table.row(format!("{name}{bits}{}", place.letter()), place.result(), place.kinds());
            row.sets((name != "NOT").then_some(EFLAGS)).means(move |x| {
                let (value, pointer) = place.read_to_update(x)?;
                let (result, flags) = operation(x.step.plain(value));
                x.step.keeps_origin = matches!(name, "INC" | "DEC") && pointer.is_none();
                write(x, pointer, result)?;
                flags.map_or(Ok(()), |flags| flags.set(x))
            });
        }
    }
}

fn binary(table: &mut Table, name: String, [first, second]: [Place; 2], operation: Operation, is_kept: bool) {
    let uses = matches!(operation, Operation::Sum { with_carry: true, .. }).then_some(EFLAGS);
    table.row(name, first.result().filter(|_| is_kept), kinds(&[first, second])).uses(uses).sets([EFLAGS]).means(
        move |x| {
            let (a, pointer) = first.read_to_update(x)?;
            let a = x.step.plain(a);
            let (result, flags) = operation.apply(x, a, second)?;
            if is_kept {
                write(x, pointer, result)?;
            }
            flags.set(x)
        },
    );
}

/// LLVM takes its operands to share no bit, and later makes it an `OR` or a sum, as suits the registers.
fn disjoint(table: &mut Table, bits: u32, second: Place) {
    let operands = kinds(&[Place::Register(general(bits)), second]);
    table.row(format!("ADD{bits}r{}_DB", second.letter()), [general(bits)], operands).sets([EFLAGS]).means(move |x| {
        let (a, b, is_sum) = (x.word()?, second.word(x)?, x.either_way());
        x.give_address((a | b) + is_sum.select(a & b, a.like(0)))?;
        Flags::default().set(x)
    });
}

impl Operation {
    fn apply<'a>(self, x: &mut Operands<'_, '_, 'a>, a: Word<'a>, second: Place) -> Result<(Word<'a>, Flags<'a>)> {
        match self {
            Operation::Logic(operation) => second.word(x).map(|b| (operation(a, b), Flags::of_logic(operation(a, b)))),
            Operation::Sum { subtract, with_carry } => {
                let b = if subtract { x.as_number(|x| second.word(x))? } else { second.word(x)? };
                let carry = with_carry.then(|| flags::carry(x)).transpose()?;
                x.step.keeps_origin = !with_carry;
                Ok((a.add_or_sub(b, carry, subtract, false).0, Flags::of_sum(a, b, carry, subtract)))
            }
        }
    }
}
