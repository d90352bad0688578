//! Sums, differences and logic, on registers and on memory.

use crate::isa::cpu::{Operands, Table};
use crate::isa::operations::{Binary, UNSIGNED};
use crate::isa::x86::classes::general;
use crate::isa::x86::flags::{self, EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds, write};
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
type UnaryWithFlags = for<'a> fn(Word<'a>) -> (Word<'a>, Option<Flags<'a>>);

const UNARY: [(&str, UnaryWithFlags); 4] = [
    ("INC", |a| (a + 1, Some(Flags { carry: None, ..Flags::of_sum(a, a.like(1)) }))),
    ("DEC", |a| (a - 1, Some(Flags { carry: None, of: None, ..Flags::of_difference(a, a.like(1)) }))),
    ("NEG", |a| (-a, Some(Flags::of_difference(a.like(0), a)))),
    ("NOT", |a| (!a, None)),
];

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        let [register, memory] = mode.places(general(bits));
        let seconds = || [register].into_iter().chain(Place::immediates(bits));
        for second in seconds().chain([memory]) {
            binary_rows(table, bits, register, second);
        }
        for second in seconds() {
            binary_rows(table, bits, memory, second);
        }
        for second in [register, Place::widest_immediate(bits)] {
            disjoint(table, bits, second);
        }
        for place in [register, memory] {
            unary_rows(table, bits, place);
        }
    }
}

fn unary_rows(table: &mut Table, bits: u32, place: Place) {
    for (name, operation) in UNARY {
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

fn binary_rows(table: &mut Table, bits: u32, first: Place, second: Place) {
    let is_short = matches!(second, Place::Immediate { stored: 8, .. }) && bits > 8;
    let has_test = !is_short && !matches!(second, Place::Memory { .. });
    for (name, operation, is_kept) in BINARY {
        if name != "TEST" || has_test {
            let name = format!("{name}{bits}{}{}", first.letter(), second.letter());
            binary(table, name, [first, second], operation, is_kept);
        }
    }
}

fn binary(table: &mut Table, name: String, [first, second]: [Place; 2], operation: Operation, is_kept: bool) {
    let uses = matches!(operation, Operation::Sum { with_carry: true, .. }).then_some(EFLAGS);
    let row = table.row(name, first.result().filter(|_| is_kept), kinds(&[first, second]));
    row.uses(uses).sets([EFLAGS]).means(move |x| {
        let (a, pointer) = first.read_to_update(x)?;
        let a = x.step.plain(a);
        let (result, flags) = operation.apply(x, a, second)?;
        if is_kept {
            write(x, pointer, result)?;
        }
        flags.set(x)
    });
}

/// LLVM takes its operands to share no bit, and later makes it an `OR` or a sum, as suits the registers.
fn disjoint(table: &mut Table, bits: u32, second: Place) {
    let operands = kinds(&[Place::Register(general(bits)), second]);
    table.row(format!("ADD{bits}r{}_DB", second.letter()), [general(bits)], operands).sets([EFLAGS]).means(move |x| {
        let (a, b) = (x.word()?, second.word(x)?);
        let is_sum = x.either_way();
        x.give_address((a | b) + is_sum.select(a & b, a.like(0)))?;
        Flags::default().set(x)
    });
}

impl Operation {
    fn apply<'a>(self, x: &mut Operands<'_, '_, 'a>, a: Word<'a>, second: Place) -> Result<(Word<'a>, Flags<'a>)> {
        match self {
            Operation::Logic(operation) => {
                let b = second.word(x)?;
                Ok((operation(a, b), Flags::of_logic(operation(a, b))))
            }
            Operation::Sum { subtract, with_carry } => {
                let b = if subtract { x.as_number(|x| second.word(x))? } else { second.word(x)? };
                let carry = with_carry.then(|| flags::carry(x)).transpose()?;
                x.step.keeps_origin = !with_carry;
                let (result, _) = a.add_or_sub(b, carry, subtract, UNSIGNED);
                Ok((result, Flags::with_carry(a, b, carry, subtract)))
            }
        }
    }
}
