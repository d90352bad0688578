//! NEON's integer instructions whose lanes grow or shrink.
//!
//! One that is named for a whole register of narrow lanes reads or writes the high half of that.

use crate::isa::aarch64::classes::{Lanes, Q, SIGNS, UP_TO_32, float};
use crate::isa::aarch64::elements::{indexed_operands, lane_everywhere};
use crate::isa::cpu::{Class, Kind, Operands, Table, range};
use crate::isa::operations::{Binary, SIGNED, Ternary, UNSIGNED, pairs, shift_right};
use crate::{Result, Value, Word};

/// What is made of two lanes that are extended already.
#[derive(Clone, Copy)]
enum Combine {
    Alone(Binary),
    /// A wide lane of the first operand comes before them.
    WithSum(Ternary),
}

const LONG: [(&str, Combine); 7] = [
    ("ADDL", Combine::Alone(|a, b| a + b)),
    ("SUBL", Combine::Alone(|a, b| a - b)),
    ("MULL", Combine::Alone(|a, b| a * b)),
    ("ABDL", Combine::Alone(|a, b| (a - b).abs())),
    ("MLAL", Combine::WithSum(|sum, a, b| sum + a * b)),
    ("MLSL", Combine::WithSum(|sum, a, b| sum - a * b)),
    ("ABAL", Combine::WithSum(|sum, a, b| sum + (a - b).abs())),
];

pub(super) fn add(table: &mut Table) {
    for lanes in Lanes::of(UP_TO_32) {
        for (sign, signed) in SIGNS {
            long(table, lanes, sign, signed);
            sums_of_lanes(table, lanes, sign, signed);
        }
        table.row(format!("SHLL{lanes}"), [Q], [lanes.class()]).means(move |x| {
            let source = [half(x)?];
            let result = x.lanes(64 / lanes.bits, source, |_, [a]| a.zext(2 * lanes.bits) << lanes.bits);
            x.give(result)
        });
        narrowing(table, lanes);
    }
    table.needing(&["dotprod"], |table| Lanes::of(&[8]).for_each(|lanes| dot_products(table, lanes)));
}

/// The half of the next operand that holds the narrow lanes.
fn half<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Value<'a>> {
    x.value().map(|value| value.slice(value.width() - 64, 64))
}

fn long(table: &mut Table, lanes: Lanes, sign: char, signed: bool) {
    const INDEXED: bool = true;
    let (class, wide) = (lanes.class(), Lanes::filling(128, 2 * lanes.bits));
    // Two narrow lanes are extended and combined. An `_indexed` form takes the second from one lane of a register.
    let mut row = |name: &str, is_indexed: bool, combine: Combine| {
        let accumulates = matches!(combine, Combine::WithSum(_));
        let first: &[Class] = if accumulates { &[Q, class] } else { &[class] };
        let (name, operands) = if is_indexed {
            (format!("{sign}{name}{lanes}_indexed"), indexed_operands(first, lanes.bits))
        } else {
            (format!("{sign}{name}{lanes}_{wide}"), first.iter().copied().chain([class]).map(Kind::from).collect())
        };
        table.row(name, [Q], operands).means(move |x| {
            let sum = if accumulates { x.value()? } else { x.number(128, 0).into() };
            let a = half(x)?;
            let b = if is_indexed { lane_everywhere(x, Lanes::filling(64, lanes.bits))? } else { half(x)? };
            let result = x.lanes(wide.count, [sum, a, b], |_, [sum, a, b]| {
                let [a, b] = [a, b].map(|lane| lane.resize(wide.bits, signed));
                match combine {
                    Combine::Alone(operation) => operation(a, b),
                    Combine::WithSum(operation) => operation(sum, a, b),
                }
            });
            x.give(result)
        });
    };
    for (name, combine) in LONG {
        row(name, !INDEXED, combine);
    }
    for (name, combine) in LONG {
        if lanes.bits > 8 && matches!(name, "MULL" | "MLAL" | "MLSL") {
            row(name, INDEXED, combine);
        }
    }
    for (name, subtract) in [("ADDW", false), ("SUBW", true)] {
        table.row(format!("{sign}{name}{lanes}_{wide}"), [Q], [Q, class]).means(move |x| {
            let operands = [x.value()?, half(x)?];
            let result = x.lanes(wide.count, operands, |_, [a, b]| {
                a.add_or_sub(b.resize(wide.bits, signed), None, subtract, UNSIGNED).0
            });
            x.give(result)
        });
    }
    let row = table.row(format!("{sign}SHLL{lanes}_shift"), [Q], [class.into(), range(0..=i64::from(lanes.bits) - 1)]);
    row.means(move |x| {
        let (source, amount) = ([half(x)?], x.count()?);
        let result = x.lanes(wide.count, source, |_, [a]| a.resize(wide.bits, signed) << amount);
        x.give(result)
    });
}

fn sums_of_lanes(table: &mut Table, lanes: Lanes, sign: char, signed: bool) {
    let (class, wide) = (lanes.class(), Lanes::filling(lanes.whole(), 2 * lanes.bits));
    for (name, accumulates) in [("ADDLP", false), ("ADALP", true)] {
        let row = table.row(format!("{sign}{name}{lanes}_{wide}"), [class], vec![class; 1 + usize::from(accumulates)]);
        row.means(move |x| {
            let sum = if accumulates { x.value()? } else { x.number(class.bits, 0).into() };
            let [even, odd] = pairs(x.value()?, lanes.bits);
            let result = x.lanes(wide.count, [sum, even, odd], |_, [sum, a, b]| {
                sum + (a.resize(wide.bits, signed) + b.resize(wide.bits, signed))
            });
            x.give(result)
        });
    }
    if lanes.count > 2 {
        table.row(format!("{sign}ADDLV{lanes}v"), [float(wide.bits)], [class]).means(move |x| {
            let whole = x.word()?;
            let lane = |index| whole.slice(index * lanes.bits, lanes.bits).resize(wide.bits, signed);
            x.give((1..lanes.count).fold(lane(0), |sum, index| sum + lane(index)))
        });
    }
}

/// Narrows a lane to so many bits.
type Narrow = for<'w> fn(Word<'w>, u32) -> Word<'w>;

const TRUNCATE: Narrow = |a, bits| a.zext(bits);
const SATURATE: Narrow = |a, bits| a.saturate(bits, SIGNED);
const SATURATE_UNSIGNED: Narrow = |a, bits| a.saturate(bits, UNSIGNED);
const SATURATE_TO_UNSIGNED: Narrow = |a, bits| a.sign().select(a.number(bits, 0), a.saturate(bits, UNSIGNED));

fn narrowing(table: &mut Table, lanes: Lanes) {
    let (wide, bits) = (Lanes::filling(128, 2 * lanes.bits), lanes.bits);
    let mut row = |name: String, operands: Vec<Kind>, narrow: Box<NarrowHalf>| {
        let is_high = lanes.whole() == 128;
        table.row(name, [lanes.class()], is_high.then_some(Q.into()).into_iter().chain(operands)).means(move |x| {
            let rest = if is_high { Some(x.value()?) } else { None };
            let half = narrow(x)?;
            x.give(rest.map_or(half, |rest| rest.insert(64, half)))
        });
    };
    let kinds = [
        ("XTN", "SHRN", TRUNCATE),
        ("SQXTN", "SQSHRN", SATURATE),
        ("UQXTN", "UQSHRN", SATURATE_UNSIGNED),
        ("SQXTUN", "SQSHRUN", SATURATE_TO_UNSIGNED),
    ];
    for (plain, shifting, narrow) in kinds {
        let meaning = move |shifts: bool| -> Box<NarrowHalf> {
            Box::new(move |x| {
                let source = [x.value()?];
                let amount = if shifts { x.count()? } else { 0 };
                let signed = shifting.starts_with("SQ");
                Ok(x.lanes(wide.count, source, |_, [a]| narrow(shift_right(a, a.like(amount.into()), signed), bits)))
            })
        };
        row(format!("{plain}{lanes}"), vec![Q.into()], meaning(false));
        row(format!("{shifting}{lanes}_shift"), vec![Q.into(), range(1..=bits.into())], meaning(true));
    }
    let rounding: Box<NarrowHalf> = Box::new(move |x| {
        let (source, amount) = ([x.value()?], x.count()?);
        Ok(x.lanes(wide.count, source, |_, [a]| a.slice(amount, bits) + a.bit(amount - 1).zext(bits)))
    });
    row(format!("RSHRN{lanes}_shift"), vec![Q.into(), range(1..=bits.into())], rounding);
    for (name, operation) in [("ADDHN", (|a, b| a + b) as Binary), ("SUBHN", |a, b| a - b)] {
        let high_halves: Box<NarrowHalf> = Box::new(move |x| {
            let operands = x.values()?;
            Ok(x.lanes(wide.count, operands, |_, [a, b]| operation(a, b).slice(bits, bits)))
        });
        row(format!("{name}{wide}_{lanes}"), vec![Q.into(); 2], high_halves);
    }
}

/// Reads the wide operands, and gives 64 bits of narrow lanes.
type NarrowHalf = dyn for<'a> Fn(&mut Operands<'_, '_, 'a>) -> Result<Value<'a>> + Send + Sync;

fn dot_products(table: &mut Table, lanes: Lanes) {
    for (sign, signed) in SIGNS {
        table.row(format!("{sign}DOT{lanes}"), [lanes.class()], [lanes.class(); 3]).means(move |x| {
            x.on_lanes(lanes.count / 4, |[sum, a, b]| {
                let product = |low| a.slice(low, 8).resize(32, signed) * b.slice(low, 8).resize(32, signed);
                (0..32).step_by(8).fold(sum, |sum, low| sum + product(low))
            })
        });
    }
}
