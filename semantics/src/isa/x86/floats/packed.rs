//! SSE's and AVX's instructions on vectors of floats.

use mirtv_ir::FloatFormat::{self, Double, Single};

use super::operations::{BINARY, FORMATS, FPU, Fused, ORDERS, direction, mask, predicates, truncated};
use crate::float::Float;
use crate::isa::cpu::{Table, range};
use crate::isa::operations::SIGNED;
use crate::isa::x86::classes::vector;
use crate::isa::x86::encodings::{Encoding, Packed, registers_then};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::machine::Step;
use crate::{Value, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for (format, letter, need) in FORMATS {
        let all = Encoding::all(need, "avx");
        for (stem, operation, makes_nans) in BINARY {
            let packed = Packed::new(format!("{stem}P{letter}"), all).reads_floats(format);
            packed
                .makes_floats(makes_nans.then_some(format))
                .add(table, mode, move |x, both, _| x.floats(format, both, |step, both| operation(step, both).bits));
        }
        let alternating = Packed::new(format!("ADDSUBP{letter}"), Encoding::all("sse3", "avx"));
        alternating.makes_floats(format).add(table, mode, move |x, [a, b], _| {
            x.floats(format, [a, even_lanes_negated(b, format)], |step, [a, b]| FPU.add(step, a, b).bits)
        });
        for encoding in all {
            let packed = Packed::new(format!("CMPP{letter}"), [encoding]).with(predicates(encoding));
            packed
                .reads_floats(format)
                .add(table, mode, move |x, both, code| x.floats(format, both, |step, both| mask(step, both, code)));
            for place in encoding.places(mode) {
                unary(table, encoding, format, letter, place);
            }
        }
        for encoding in Encoding::only_avx("avx") {
            for last in encoding.places(mode) {
                fused_rows(table, encoding, format, letter, last);
            }
        }
    }
    for encoding in Encoding::all("sse2", "avx") {
        conversions(table, mode, encoding);
    }
}

fn even_lanes_negated(vector: Value<'_>, format: FloatFormat) -> Value<'_> {
    let sign = vector.bits.number(2 * format.bits(), 1 << (format.bits() - 1));
    vector.xor(Word::concat((0..vector.width() / sign.width()).map(|_| sign)).into())
}

fn unary(table: &mut Table, encoding: Encoding, format: FloatFormat, letter: char, source: Place) {
    let (class, form) = (encoding.class(), source.letter());
    let root = table.row(encoding.name(&format!("SQRTP{letter}"), &form), [class], source.kinds());
    root.needs(encoding.need).makes_floats(format).means(move |x| {
        let operand = source.read(x)?;
        let result = x.floats(format, [operand], |step, [x]| FPU.sqrt(step, x).bits);
        x.give(result)
    });
    let name = encoding.name(&format!("ROUNDP{letter}"), &format!("{form}i"));
    let round = table.row(name, [class], source.kinds().into_iter().chain([range(0..=15)]));
    round.needs(encoding.need).needs("sse4.1").makes_floats(format).means(move |x| {
        let (operand, code) = (source.read(x)?, x.count()?);
        let rounding = direction(x.step, code)?;
        let result = x.floats(format, [operand], |step, [x]| FPU.round_to_integral(step, x, rounding).bits);
        x.give(result)
    });
}

fn fused_rows(table: &mut Table, encoding: Encoding, format: FloatFormat, letter: char, last: Place) {
    let class = encoding.class();
    for (stem, fused, order) in Fused::all() {
        let operands = kinds(&[Place::Register(class), Place::Register(class), last]);
        let name = encoding.name(&format!("{stem}P{letter}"), &last.letter());
        table.row(name, [class], operands).needs("fma").makes_floats(format).means(move |x| {
            let operands = registers_then::<3>(x, last)?;
            let result = x.floats(format, order.map(|index| operands[index]), |step, floats| fused.apply(step, floats));
            x.give(result)
        });
    }
    for (stem, negates_addend) in [("FMADDSUB", false), ("FMSUBADD", true)] {
        let fused = Fused { negates_product: false, negates_addend };
        for (digits, order) in ORDERS {
            let operands = kinds(&[Place::Register(class), Place::Register(class), last]);
            let name = encoding.name(&format!("{stem}{digits}P{letter}"), &last.letter());
            table.row(name, [class], operands).needs("fma").makes_floats(format).means(move |x| {
                let operands = registers_then::<3>(x, last)?;
                let [a, b, sum] = order.map(|index| operands[index]);
                let operands = [a, b, even_lanes_negated(sum, format)];
                let result = x.floats(format, operands, |step, floats| fused.apply(step, floats));
                x.give(result)
            });
        }
    }
}

/// A format, or `None` for a signed integer of 32 bits.
type Element = Option<FloatFormat>;

const CONVERSIONS: [(&str, Element, Element); 6] = [
    ("CVTDQ2PS", None, Some(Single)),
    ("CVTDQ2PD", None, Some(Double)),
    ("CVTTPS2DQ", Some(Single), None),
    ("CVTTPD2DQ", Some(Double), None),
    ("CVTPS2PD", Some(Single), Some(Double)),
    ("CVTPD2PS", Some(Double), Some(Single)),
];

/// The wider elements fill the register. The narrower ones are its low lanes, and in a result zeros follow them.
fn conversions(table: &mut Table, mode: Mode, encoding: Encoding) {
    for (stem, from, to) in CONVERSIONS {
        let [old, new] = [from, to].map(|element| element.map_or(32, FloatFormat::bits));
        let count = encoding.bits / old.max(new);
        let [source, result] = [old, new].map(|bits| vector((count * bits).max(128)).clearing(encoding.is_avx));
        let memory = Place::Memory { mode, bits: count * old, is_aligned: !encoding.is_avx && count * old == 128 };
        for place in [Place::Register(source), memory] {
            let row = table.row(encoding.name(stem, &format!("r{}", place.letter())), [result], place.kinds());
            row.reads_floats(from).makes_floats(to).needs(encoding.need).means(move |x| {
                let operand = place.read(x)?.slice(0, count * old);
                let lanes = x.lanes(count, [operand], |step, [lane]| convert(step, lane, from, to));
                x.give(lanes.moved(|word| word.zext(result.bits)))
            });
        }
    }
}

fn convert<'a>(step: &mut Step<'_, 'a>, lane: Word<'a>, from: Element, to: Element) -> Word<'a> {
    match (from.map(|format| Float::new(format, lane)), to) {
        (Some(x), Some(to)) => FPU.convert(step, x, to).bits,
        (Some(x), None) => truncated(x, 32),
        (None, Some(to)) => FPU.of_integer(step, lane, SIGNED, to).bits,
        (None, None) => lane,
    }
}
