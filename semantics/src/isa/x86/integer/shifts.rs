//! Shifts and rotations that set the flags, by one, by an immediate or by `$cl`.

use crate::isa::cpu::{Kind, Operands, Table};
use crate::isa::operations::{Binary, rol, ror};
use crate::isa::x86::classes::general;
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Place, kinds, write};
use crate::{Result, Value, Word};

/// With the last bit that is shifted out, given the operand and an amount that is not zero and less than its width.
const SHIFTS: [(&str, Binary, Option<Binary>); 5] = [
    ("SHL", |a, by| a << by, Some(|a, by| (a << (by - 1)).sign())),
    ("SHR", |a, by| a >> by, Some(|a, by| (a >> (by - 1)).bit(0))),
    ("SAR", |a, by| a.ashr(by), Some(|a, by| (a >> (by - 1)).bit(0))),
    ("ROL", rol, None),
    ("ROR", ror, None),
];

#[derive(Clone, Copy, PartialEq)]
enum Amount {
    One,
    Immediate,
    InCl,
}

impl Amount {
    fn kind(self) -> Option<Kind> {
        (self == Amount::Immediate).then(|| Kind::any_number(8))
    }

    fn register(self) -> Option<&'static str> {
        (self == Amount::InCl).then_some("cl")
    }

    /// Five bits count, or six for an operand of 64. So a narrow operand can be shifted out.
    fn read<'a>(self, x: &mut Operands<'_, '_, 'a>, bits: u32) -> Result<Word<'a>> {
        let byte = match self {
            Amount::One => x.number(8, 1),
            Amount::Immediate => x.imm_word(8)?,
            Amount::InCl => x.implicit_word("cl")?,
        };
        Ok(byte.slice(0, bits.max(32).ilog2()).zext(bits))
    }
}

pub(super) fn shifts(table: &mut Table, place: Place, bits: u32) {
    let amounts = [("1", Amount::One), ("i", Amount::Immediate), ("CL", Amount::InCl)];
    for (suffix, amount) in amounts {
        for (name, shift, last_out) in SHIFTS {
            let operands = place.kinds().into_iter().chain(amount.kind());
            let row = table.row(format!("{name}{bits}{}{suffix}", place.letter()), place.result(), operands);
            row.uses(amount.register()).sets([EFLAGS]).means(move |x| {
                let (value, pointer) = place.read_to_update(x)?;
                let (a, by) = (x.step.plain(value), amount.read(x, bits)?);
                let result = shift(a, by);
                write(x, pointer, result)?;
                let overflow = (amount == Amount::One).then(|| a.sign() ^ result.sign());
                let flags = match last_out {
                    Some(last_out) => Flags { carry: Some(last_out(a, by)), overflow, ..Flags::of_result(result) },
                    None => Flags::default(),
                };
                flags.set_if(x, by.any() & by.below(bits.into()))
            });
        }
    }
}

/// The second operand supplies the bits that are shifted in. Past the width, which only 16 bits allow, nothing is defined.
pub(super) fn double_shifts(table: &mut Table, place: Place, bits: u32) {
    for (name, is_left) in [("SHLD", true), ("SHRD", false)] {
        for (suffix, amount) in [("ri8", Amount::Immediate), ("rCL", Amount::InCl)] {
            // What is stored must be known, for the tests to compare it.
            if bits == 16 && place.result().is_none() {
                continue;
            }
            let operands = kinds(&[place, Place::Register(general(bits))]).into_iter().chain(amount.kind());
            let row = table.row(format!("{name}{bits}{}{suffix}", place.letter()), place.result(), operands);
            row.uses(amount.register()).sets([EFLAGS]).means(move |x| {
                let (first, pointer) = place.read_to_update(x)?;
                let (a, b) = (x.step.plain(first), x.word()?);
                let by = amount.read(x, bits)?.zext(2 * bits);
                let result = if is_left {
                    (Word::concat([b, a]) << by).slice(bits, bits)
                } else {
                    (Word::concat([a, b]) >> by).slice(0, bits)
                };
                let is_defined = if bits == 16 { by.below(17) } else { x.number(1, 1) };
                let written = Value::select(is_defined, result.into(), x.step.undef(bits));
                write(x, pointer, written)?;
                Flags::of_result(result).set_if(x, by.any() & is_defined)
            });
        }
    }
}
