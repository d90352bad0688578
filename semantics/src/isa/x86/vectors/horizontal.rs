//! SSE's and AVX's instructions that combine the lanes of one vector.

use crate::isa::cpu::Table;
use crate::isa::operations::{Binary, SIGNED, UNSIGNED, pairs, saturating_add, saturating_sub};
use crate::isa::x86::encodings::{Encoding, Packed, by_halves};
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::floats::operations::{BINARY, FORMATS};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Value, Word};

/// On each two neighbours, of the first operand and then of the second.
const OF_PAIRS: [(&str, u32, Binary); 6] = [
    ("PHADDW", 16, |a, b| a + b),
    ("PHADDD", 32, |a, b| a + b),
    ("PHADDSW", 16, |a, b| saturating_add(a, b, SIGNED)),
    ("PHSUBW", 16, |a, b| a - b),
    ("PHSUBD", 32, |a, b| a - b),
    ("PHSUBSW", 16, |a, b| saturating_sub(a, b, SIGNED)),
];

pub(super) fn add(table: &mut Table, mode: Mode) {
    for (stem, bits, operation) in OF_PAIRS {
        Packed::new(stem, Encoding::all("ssse3", "avx2")).add(table, mode, move |x, both: [Value; 2], _| {
            by_halves(both, |both, _| {
                x.lanes(128 / bits, pairs(Value::concat(&both), bits), |_, [a, b]| operation(a, b))
            })
        });
    }
    for (format, letter, _) in FORMATS {
        for (stem, operation, _) in BINARY.into_iter().filter(|(stem, ..)| matches!(*stem, "ADD" | "SUB")) {
            let packed = Packed::new(format!("H{stem}P{letter}"), Encoding::all("sse3", "avx"));
            packed.makes_floats(format).add(table, mode, move |x, both: [Value; 2], _| {
                by_halves(both, |both, _| {
                    x.floats(format, pairs(Value::concat(&both), format.bits()), |step, pair| {
                        operation(step, pair).bits
                    })
                })
            });
        }
    }
    Packed::new("PHMINPOSUW", Encoding::narrow("sse4.1"))
        .add(table, mode, |x, [a], _| x.lanes(1, [a], |_, [a]| least_with_index(a)));
    let all = &Encoding::all("sse4.1", "avx")[..];
    let only_avx = &Encoding::only_avx("avx")[..];
    for (stem, bits, encodings) in
        [("PTEST", None, all), ("TESTPS", Some(32), only_avx), ("TESTPD", Some(64), only_avx)]
    {
        for &encoding in encodings {
            for second in encoding.places(mode) {
                test(table, stem, bits, encoding, second);
            }
        }
    }
}

/// The least lane of 16 bits, and then the number of the first that holds it.
fn least_with_index(vector: Word) -> Word {
    let (mut least, mut index) = (vector.slice(0, 16), vector.number(112, 0));
    for at in 1..8 {
        let lane = vector.slice(16 * at, 16);
        (least, index) = (least.min(lane, UNSIGNED), lane.ult(least).select(index.like(at.into()), index));
    }
    Word::concat([least, index])
}

/// Of the second operand's bits, the zero flag says that the first has none, and the carry that it has all. With
/// `lane_bits`, only the signs of such lanes count.
fn test(table: &mut Table, stem: &str, lane_bits: Option<u32>, encoding: Encoding, second: Place) {
    let operands = kinds(&[Place::Register(encoding.class()), second]);
    let row = table.row(encoding.name(stem, &format!("r{}", second.letter())), [], operands);
    row.sets([EFLAGS]).needs(encoding.need).means(move |x| {
        let [a, b] = [x.word()?, second.word(x)?].map(|word| match lane_bits {
            Some(bits) => Word::concat((1..=encoding.bits / bits).map(|lane| word.bit(lane * bits - 1))),
            None => word,
        });
        let zero = Some((a & b).is(0));
        let carry = Some((!a & b).is(0));
        let clear = Some(x.number(1, 0));
        Flags { zero, carry, parity: clear, auxiliary: clear, sign: clear, overflow: clear, of: None }.set(x)
    });
}
