//! NEON's instructions that only move lanes, and so carry undef with them.

use crate::Value;
use crate::isa::aarch64::classes::{ANY_WIDTH, Lanes, Q, SIZES, Size, float, tuple};
use crate::isa::aarch64::elements::{lane, lane_everywhere, lane_number};
use crate::isa::aarch64::permutations::{trn1, trn2, uzp1, uzp2, zip1, zip2};
use crate::isa::cpu::{Table, range};
use crate::isa::operations::{SIGNED, UNSIGNED, reverse_within};

type Permutation = fn(usize, usize) -> usize;

const PERMUTATIONS: [(&str, Permutation); 6] =
    [("ZIP1", zip1), ("ZIP2", zip2), ("UZP1", uzp1), ("UZP2", uzp2), ("TRN1", trn1), ("TRN2", trn2)];

pub(super) fn add(table: &mut Table) {
    for lanes in Lanes::of(ANY_WIDTH) {
        permutations(table, lanes);
        let general = Size::holding(lanes.bits).class;
        table.row(format!("DUP{lanes}gpr"), [lanes.class()], [general]).means(move |x| {
            let lane = x.value()?.slice(0, lanes.bits);
            x.give(Value::concat(&vec![lane; lanes.count as usize]))
        });
        duplicate(table, format!("DUP{lanes}lane"), lanes);
    }
    for &bits in ANY_WIDTH {
        duplicate(table, format!("DUPi{bits}"), Lanes { count: 1, bits });
        single_lanes(table, bits);
    }
    for lanes in Lanes::of(&[8]) {
        let class = lanes.class();
        let row = table.row(
            format!("EXT{lanes}"),
            [class],
            [class.into(), class.into(), range(0..=i64::from(lanes.count) - 1)],
        );
        row.means(move |x| {
            let (both, start) = (Value::concat(&x.values::<2>()?), x.count()?);
            x.give(both.slice(8 * start, class.bits))
        });
        look_ups(table, lanes);
    }
}

fn duplicate(table: &mut Table, name: String, lanes: Lanes) {
    table.row(name, [float(lanes.whole())], [Q.into(), lane_number(lanes.bits)]).means(move |x| {
        let result = lane_everywhere(x, lanes)?;
        x.give(result)
    });
}

fn permutations(table: &mut Table, lanes: Lanes) {
    let (class, count) = (lanes.class(), lanes.count as usize);
    for (name, from) in PERMUTATIONS {
        table.row(format!("{name}{lanes}"), [class], [class; 2]).means(move |x| {
            let both: Vec<Value> = Value::concat(&x.values::<2>()?).split(lanes.bits).collect();
            x.give(Value::concat(&Vec::from_iter((0..count).map(|lane| both[from(lane, count)]))))
        });
    }
    for group in [16, 32, 64].into_iter().filter(|&group| group > lanes.bits) {
        table.row(format!("REV{group}{lanes}"), [class], [class]).means(move |x| {
            let result = x.value()?.moved(|word| reverse_within(word, lanes.bits, group));
            x.give(result)
        });
    }
}

fn single_lanes(table: &mut Table, bits: u32) {
    let general = Size::holding(bits).class;
    let number = || lane_number(bits);
    table.row(format!("INSvi{bits}gpr"), [Q], [Q.into(), number(), general.into()]).means(move |x| {
        let result = x.value()?.insert(x.count()? * bits, x.value()?.slice(0, bits));
        x.give(result)
    });
    table.row(format!("INSvi{bits}lane"), [Q], [Q.into(), number(), Q.into(), number()]).means(move |x| {
        let result = x.value()?.insert(x.count()? * bits, lane(x, bits)?);
        x.give(result)
    });
    let wider = SIZES.into_iter().filter(|size| size.bits > bits);
    let extending = wider.map(|size| (format!("SMOVvi{bits}to{}", size.bits), size.class, SIGNED));
    for (name, class, signed) in extending.chain([(format!("UMOVvi{bits}"), general, UNSIGNED)]) {
        for (name, number) in [(format!("{name}_idx0"), range(0..=0)), (name, number())] {
            table.row(name, [class], [Q.into(), number]).means(move |x| {
                let lane = lane(x, bits)?;
                let result = x.extended(lane, class.bits, signed);
                x.give(result)
            });
        }
    }
}

/// Each index picks a byte of a tuple. One past its end gives zero, or with `TBX` keeps the first operand's byte.
fn look_ups(table: &mut Table, lanes: Lanes) {
    for (count, word) in (1..).zip(["One", "Two", "Three", "Four"]) {
        for (name, keeps) in [("TBL", false), ("TBX", true)] {
            let operands = keeps.then_some(lanes.class()).into_iter().chain([tuple(count, 128), lanes.class()]);
            table.row(format!("{name}{lanes}{word}"), [lanes.class()], operands).means(move |x| {
                let others = if keeps { x.value()? } else { x.number(lanes.whole(), 0).into() };
                let [bytes, indices] = x.values()?;
                let picked = indices.split(8).zip(others.split(8)).map(|(index, other)| {
                    let index = x.step.plain(index);
                    let byte = bytes.moved(|word| (word >> (index.zext(word.width()) << 3)).slice(0, 8));
                    let byte = if keeps { Value::select(index.below((16 * count).into()), byte, other) } else { byte };
                    x.step.computed(byte)
                });
                let result = Value::concat(&picked.collect::<Vec<_>>());
                x.give(result)
            });
        }
    }
}
