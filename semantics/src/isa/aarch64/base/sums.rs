//! Sums, differences and logic on general registers, with each form of their second operand.

use mirtv_ir::Operand;

use crate::isa::aarch64::classes::{SIZES, Size};
use crate::isa::aarch64::flags::{Flags, NZCV};
use crate::isa::aarch64::symbols::{self, PLACE_IN_PAGE, THREAD_HIGH, THREAD_LOW};
use crate::isa::cpu::{Kind, Operands, Table, any_of, range};
use crate::isa::operations::{Binary, UNSIGNED};
use crate::{Result, Word, unsupported};

// The kinds of shift.
const LSL: u32 = 0;
const LSR: u32 = 1;
const ASR: u32 = 2;
const ROR: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum SecondOperand {
    Register,
    /// A register, then a kind of shift above 6 bits of its amount. Only logic may rotate.
    Shifted {
        rotates: bool,
    },
    /// A register, then a kind of extension above 3 bits of a left shift.
    Extended {
        bits: u32,
    },
    /// 12 bits, then a left shift by 0 or 12.
    Immediate,
    /// A run of ones, rotated and repeated.
    Mask,
}

pub(super) fn add(table: &mut Table) {
    for size in SIZES {
        for sets_flags in [false, true] {
            let mut forms =
                vec![SecondOperand::Register, SecondOperand::Shifted { rotates: false }, SecondOperand::Immediate];
            let widths = [32, 64].into_iter().filter(|&bits| bits <= size.bits);
            forms.extend(widths.map(|bits| SecondOperand::Extended { bits }));
            for subtract in [false, true] {
                forms.iter().for_each(|&second| sum(table, size, second, subtract, sets_flags));
                sum_with_carry(table, size, subtract, sets_flags);
            }
        }
        logic(table, size);
    }
}

fn sum(table: &mut Table, size: Size, second: SecondOperand, subtract: bool, sets_flags: bool) {
    let name = format!("{}{}{size}{}", if subtract { "SUB" } else { "ADD" }, s_if(sets_flags), second.suffix());
    let takes_sp = matches!(second, SecondOperand::Immediate | SecondOperand::Extended { .. });
    let result = if takes_sp && !sets_flags { size.or_sp } else { size.class };
    let mut operands = [vec![Kind::from(if takes_sp { size.or_sp } else { size.class })], second.kinds(size)].concat();
    if name == "ADDXri" {
        operands[0] = operands[0].clone().or(Kind::Slot);
        let symbols = [PLACE_IN_PAGE, THREAD_HIGH, THREAD_LOW].map(Kind::Symbol);
        operands[1] = symbols.into_iter().fold(operands[1].clone(), Kind::or);
    }
    table.row(name, [result], operands).sets(sets_flags.then_some(NZCV)).means(move |x| {
        // The frame's layout replaces both the immediate and its shift.
        if matches!(x.peek(), Operand::Stack { .. }) && (x.step.imm(1).is_err() || x.step.imm(2)? != 0) {
            return unsupported("a slot with a shifted or symbolic offset");
        }
        let a = x.word()?;
        if x.symbol_flags().is_some() {
            let address = symbols::add_part(x, a)?;
            return x.give_address(address);
        }
        let b = if subtract { x.as_number(|x| second.read(x, size))? } else { second.read(x, size)? };
        x.give_address(if subtract { a - b } else { a + b })?;
        match (sets_flags, subtract) {
            (false, _) => Ok(()),
            (true, false) => Flags::of_sum(a, b).set(x),
            (true, true) => Flags::of_difference(a, b).set(x),
        }
    });
}

fn sum_with_carry(table: &mut Table, size: Size, subtract: bool, sets_flags: bool) {
    let name = format!("{}{}{size}r", if subtract { "SBC" } else { "ADC" }, s_if(sets_flags));
    table.row(name, [size.class], [size.class; 2]).uses([NZCV]).sets(sets_flags.then_some(NZCV)).means(move |x| {
        let ([a, b], carry) = (x.words()?, Flags::read(x)?.carry);
        let carry = Some(if subtract { !carry } else { carry });
        let (result, _) = a.add_or_sub(b, carry, subtract, UNSIGNED);
        x.give(result)?;
        if sets_flags { Flags::with_carry(a, b, carry, subtract).set(x) } else { Ok(()) }
    });
}

fn logic(table: &mut Table, size: Size) {
    // Each with whether it has a form with an immediate.
    const ROWS: [(&str, Binary, bool); 8] = [
        ("AND", |a, b| a & b, true),
        ("ANDS", |a, b| a & b, true),
        ("ORR", |a, b| a | b, true),
        ("EOR", |a, b| a ^ b, true),
        ("BIC", |a, b| a & !b, false),
        ("BICS", |a, b| a & !b, false),
        ("ORN", |a, b| a | !b, false),
        ("EON", |a, b| a ^ !b, false),
    ];
    for (name, operation, has_masks) in ROWS {
        let sets_flags = matches!(name, "ANDS" | "BICS");
        let forms = [SecondOperand::Register, SecondOperand::Shifted { rotates: true }].into_iter();
        for second in forms.chain(has_masks.then_some(SecondOperand::Mask)) {
            let result = if second == SecondOperand::Mask && !sets_flags { size.or_sp } else { size.class };
            let operands = [vec![size.class.into()], second.kinds(size)].concat();
            let row = table.row(format!("{name}{size}{}", second.suffix()), [result], operands);
            row.sets(sets_flags.then_some(NZCV)).means(move |x| {
                let result = operation(x.word()?, second.read(x, size)?);
                x.give(result)?;
                if sets_flags { Flags::of_logic(result).set(x) } else { Ok(()) }
            });
        }
    }
}

fn s_if(sets_flags: bool) -> &'static str {
    if sets_flags { "S" } else { "" }
}

impl SecondOperand {
    fn suffix(self) -> &'static str {
        match self {
            SecondOperand::Register => "rr",
            SecondOperand::Shifted { .. } => "rs",
            SecondOperand::Extended { bits: 32 } => "rx",
            SecondOperand::Extended { .. } => "rx64",
            SecondOperand::Immediate | SecondOperand::Mask => "ri",
        }
    }

    fn kinds(self, size: Size) -> Vec<Kind> {
        match self {
            SecondOperand::Register => vec![size.class.into()],
            SecondOperand::Shifted { rotates } => {
                let last = if rotates { ROR } else { ASR };
                let amounts =
                    (LSL..=last).map(|kind| i64::from(kind << 6)).map(|first| first..=first | size.last_bit());
                vec![size.class.into(), Kind::Immediate(amounts.collect())]
            }
            SecondOperand::Extended { bits } => {
                // A kind has two bits for the width, from a byte up, and above them one for the sign.
                let kinds = (0..8).filter(|kind| size.bits == 32 || (kind & 3 == 3) == (bits == 64));
                let with_shifts = kinds.map(|kind| kind << 3..=kind << 3 | 4);
                vec![Size::holding(bits).class.into(), Kind::Immediate(with_shifts.collect())]
            }
            SecondOperand::Immediate => vec![range(0..=4095), any_of([0, 12])],
            SecondOperand::Mask => vec![masks(size)],
        }
    }

    fn read<'a>(self, x: &mut Operands<'_, '_, 'a>, size: Size) -> Result<Word<'a>> {
        match self {
            SecondOperand::Register => x.word(),
            SecondOperand::Shifted { .. } => x.as_number(|x| {
                let (value, shift) = (x.word()?, x.count()?);
                let amount = shift & 63;
                Ok(match shift >> 6 {
                    LSL => value << amount,
                    LSR => value >> amount,
                    ASR => value.ashr(value.like(amount.into())),
                    _ => Word::concat([value, value]).slice(amount, size.bits),
                })
            }),
            SecondOperand::Extended { .. } => x.as_number(|x| {
                let (value, extension) = (x.value()?, x.count()?);
                let (kind, shift) = (extension >> 3, extension & 7);
                let (bits, signed) = (8 << (kind & 3), kind >> 2 != 0);
                let low = x.step.plain(value.slice(0, value.width().min(bits)));
                Ok(low.resize(size.bits, signed) << shift)
            }),
            SecondOperand::Immediate => Ok(x.imm_word(size.bits)? << x.count()?),
            SecondOperand::Mask => {
                let code = x.imm()?;
                Ok(x.number(size.bits, mask(code) as i64))
            }
        }
    }
}

/// The codes `N:immr:imms` of masks. The high ones of `imms` tell the width of what is repeated, and the rest its ones.
fn masks(size: Size) -> Kind {
    let widths = [2, 4, 8, 16, 32, 64].into_iter().filter(|&width| width <= i64::from(size.bits));
    let codes = widths.flat_map(|width: i64| {
        let first = if width == 64 { 1 << 12 } else { (-2 * width) & 63 };
        (0..width).map(move |rotation| first | rotation << 6..=first | rotation << 6 | (width - 2))
    });
    Kind::Immediate(codes.collect())
}

/// What a code of [`masks`] stands for, as `DecodeBitMasks` says.
fn mask(code: i64) -> u64 {
    let width = 1 << (code >> 12 << 6 | !code & 63).ilog2();
    let ones = (code as u32 & (width - 1)) + 1;
    let rotation = code as u32 >> 6 & (width - 1);
    (0..64).filter(|bit| (bit + rotation) % width < ones).fold(0, |mask, bit| mask | 1 << bit)
}
