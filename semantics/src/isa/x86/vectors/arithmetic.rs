//! SSE's and AVX's instructions on vectors of integers.

use super::lanes::letter;
use crate::isa::cpu::Table;
use crate::isa::operations::{Binary, SIGNED, UNSIGNED, saturating_add, saturating_sub};
use crate::isa::x86::classes::vector;
use crate::isa::x86::encodings::{Encoding, Packed, by_halves};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Value, Word};

/// A width of lane, and the feature that has the instruction for it.
type Widths = &'static [(u32, &'static str)];

const ALL: Widths = &[(8, "sse2"), (16, "sse2"), (32, "sse2"), (64, "sse2")];
const NARROW: Widths = &[(8, "sse2"), (16, "sse2")];
const SIGNED_EXTREMES: Widths = &[(8, "sse4.1"), (16, "sse2"), (32, "sse4.1")];
const UNSIGNED_EXTREMES: Widths = &[(8, "sse2"), (16, "sse4.1"), (32, "sse4.1")];

/// The letter of the width follows each name.
const BY_WIDTH: [(&str, Widths, Binary); 18] = [
    ("PADD", ALL, |a, b| a + b),
    ("PSUB", ALL, |a, b| a - b),
    ("PADDS", NARROW, |a, b| saturating_add(a, b, SIGNED)),
    ("PADDUS", NARROW, |a, b| saturating_add(a, b, UNSIGNED)),
    ("PSUBS", NARROW, |a, b| saturating_sub(a, b, SIGNED)),
    ("PSUBUS", NARROW, |a, b| saturating_sub(a, b, UNSIGNED)),
    ("PAVG", NARROW, |a, b| (a.zext(a.width() + 1) + b.zext(a.width() + 1) + 1).slice(1, a.width())),
    ("PMULL", &[(16, "sse2"), (32, "sse4.1")], |a, b| a * b),
    ("PMULH", &[(16, "sse2")], |a, b| a.mul_high(b, SIGNED)),
    ("PMULHU", &[(16, "sse2")], |a, b| a.mul_high(b, UNSIGNED)),
    ("PMULHRS", &[(16, "ssse3")], |a, b| (a.wide_mul(b, SIGNED) + 0x4000).slice(15, 16)),
    ("PSIGN", &[(8, "ssse3"), (16, "ssse3"), (32, "ssse3")], |a, b| b.is(0).select(b, b.sign().select(-a, a))),
    ("PMINS", SIGNED_EXTREMES, |a, b| a.min(b, SIGNED)),
    ("PMAXS", SIGNED_EXTREMES, |a, b| a.max(b, SIGNED)),
    ("PMINU", UNSIGNED_EXTREMES, |a, b| a.min(b, UNSIGNED)),
    ("PMAXU", UNSIGNED_EXTREMES, |a, b| a.max(b, UNSIGNED)),
    ("PCMPEQ", &[(8, "sse2"), (16, "sse2"), (32, "sse2"), (64, "sse4.1")], |a, b| a.eq(b).repeat(a.width())),
    ("PCMPGT", &[(8, "sse2"), (16, "sse2"), (32, "sse2"), (64, "sse4.2")], |a, b| b.slt(a).repeat(a.width())),
];

/// Each with the width of a lane of its result, and its feature.
const WIDENING: [(&str, u32, &str, Binary); 5] = [
    ("PMULUDQ", 64, "sse2", |a, b| a.zext(32).zext(64) * b.zext(32).zext(64)),
    ("PMULDQ", 64, "sse4.1", |a, b| a.zext(32).sext(64) * b.zext(32).sext(64)),
    ("PMADDWD", 32, "sse2", |a, b| sum_of_parts(a, b, 16, |a, b| a.sext(32) * b.sext(32))),
    ("PMADDUBSW", 16, "ssse3", |a, b| {
        let [low, high] = [0, 8].map(|at| a.slice(at, 8).zext(16) * b.slice(at, 8).sext(16));
        saturating_add(low, high, SIGNED)
    }),
    ("PSADBW", 64, "sse2", |a, b| sum_of_parts(a, b, 8, |a, b| a.distance(b, UNSIGNED).zext(64))),
];

const LOGIC: [(&str, Binary); 4] =
    [("AND", |a, b| a & b), ("ANDN", |a, b| !a & b), ("OR", |a, b| a | b), ("XOR", |a, b| a ^ b)];

/// An amount of the width or more shifts all bits out. Each has lanes up to this width.
const SHIFTS: [(&str, u32, Binary); 3] =
    [("PSLL", 64, |a, by| a << by), ("PSRL", 64, |a, by| a >> by), ("PSRA", 32, |a, by| a.ashr(by))];

fn sum_of_parts<'w>(a: Word<'w>, b: Word<'w>, bits: u32, term: Binary) -> Word<'w> {
    (0..a.width()).step_by(bits as usize).fold(a.like(0), |sum, low| sum + term(a.slice(low, bits), b.slice(low, bits)))
}

pub(super) fn add(table: &mut Table, mode: Mode) {
    let mut lanewise = |stem: String, encodings: &[Encoding], bits: u32, operation: Binary| {
        Packed::new(stem, encodings.to_vec()).add(table, mode, move |x, both: [Value; 2], _| {
            x.lanes(both[0].width() / bits, both, |_, [a, b]| operation(a, b))
        });
    };
    for (stem, widths, operation) in BY_WIDTH {
        for &(bits, need) in widths {
            lanewise(format!("{stem}{}", letter(bits)), &Encoding::all(need, "avx2"), bits, operation);
        }
    }
    for (stem, bits, need, operation) in WIDENING {
        lanewise(stem.into(), &Encoding::all(need, "avx2"), bits, operation);
    }
    for (stem, operation) in LOGIC {
        lanewise(format!("P{stem}"), &Encoding::all("sse2", "avx2"), 8, operation);
        lanewise(format!("{stem}PS"), &Encoding::all("sse", "avx"), 32, operation);
        lanewise(format!("{stem}PD"), &Encoding::all("sse2", "avx"), 64, operation);
    }
    for (stem, widest, shift) in SHIFTS {
        for bits in [32, 64].into_iter().filter(|&bits| bits <= widest) {
            lanewise(format!("{stem}V{}", letter(bits)), &Encoding::only_avx("avx2"), bits, shift);
        }
    }
    for (stem, widest, shift) in SHIFTS {
        for bits in [16, 32, 64].into_iter().filter(|&bits| bits <= widest) {
            let stem = format!("{stem}{}", letter(bits));
            for it in Encoding::all("sse2", "avx2") {
                shift_all(table, mode, &stem, it, bits, shift);
            }
        }
    }
    for bits in [8, 16, 32] {
        Packed::new(format!("PABS{}", letter(bits)), Encoding::all("ssse3", "avx2")).add(
            table,
            mode,
            move |x, [a], _| x.lanes(a.width() / bits, [a], |_, [a]| a.abs()),
        );
    }
    packs(table, mode);
    for (from, to) in [(8, 16), (8, 32), (8, 64), (16, 32), (16, 64), (32, 64)] {
        for encoding in Encoding::all("sse4.1", "avx2") {
            extensions(table, mode, encoding, from, to);
        }
    }
}

/// By one amount: an immediate, or the low 64 bits of a vector.
fn shift_all(table: &mut Table, mode: Mode, stem: &str, encoding: Encoding, bits: u32, shift: Binary) {
    let class = encoding.class();
    let [register, memory] = Encoding { bits: 128, ..encoding }.places(mode);
    for place in [Place::Immediate { bits: 8, stored: 8 }, register, memory] {
        let name = encoding.name(stem, &format!("r{}", place.letter()));
        table.row(name, [class], kinds(&[Place::Register(class), place])).needs(encoding.need).means(move |x| {
            let (operand, amount) = (x.value()?, place.read(x)?.moved(|word| word.zext(64)));
            let amount = x.step.plain(amount);
            let amount = amount.min(amount.like(bits.into()), UNSIGNED).zext(bits);
            let result = x.lanes(class.bits / bits, [operand], |_, [a]| shift(a, amount));
            x.give(result)
        });
    }
}

/// The signed lanes of both operands, saturated to half their width.
fn packs(table: &mut Table, mode: Mode) {
    let rows = [
        ("PACKSSWB", 16, SIGNED, "sse2"),
        ("PACKSSDW", 32, SIGNED, "sse2"),
        ("PACKUSWB", 16, UNSIGNED, "sse2"),
        ("PACKUSDW", 32, UNSIGNED, "sse4.1"),
    ];
    for (stem, bits, signed, need) in rows {
        Packed::new(stem, Encoding::all(need, "avx2")).add(table, mode, move |x, both: [Value; 2], _| {
            by_halves(both, |both, _| {
                x.lanes(256 / bits, [Value::concat(&both)], |_, [a]| {
                    let a = if signed { a } else { a.max(a.like(0), SIGNED) };
                    a.saturate(bits / 2, signed)
                })
            })
        });
    }
}

fn extensions(table: &mut Table, mode: Mode, encoding: Encoding, from: u32, to: u32) {
    let count = encoding.bits / to;
    for source in [Place::Register(vector(128)), mode.memory(count * from)] {
        for (sign, signed) in [('S', SIGNED), ('Z', UNSIGNED)] {
            let stem = format!("PMOV{sign}X{}{}", letter(from), letter(to));
            let name = encoding.name(&stem, &format!("r{}", source.letter()));
            table.row(name, [encoding.class()], source.kinds()).needs(encoding.need).means(move |x| {
                let operand = source.read(x)?.slice(0, count * from);
                let result = x.lanes(count, [operand], |_, [a]| a.resize(to, signed));
                x.give(result)
            });
        }
    }
}
