//! Shuffles and blends whose control is a vector, with an index or a sign for each lane.

use super::lanes::{joined, lane};
use crate::isa::cpu::Table;
use crate::isa::x86::encodings::{Encoding, Packed, by_halves};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Value, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    Packed::new("PSHUFB", Encoding::all("ssse3", "avx2")).add(table, mode, |x, both: [Value; 2], _| {
        by_halves(both, |[bytes, indices], _| {
            joined(16, |at| {
                let index = x.step.plain(lane(indices, 8, at));
                let picked = lane_at(bytes, 8, index.zext(4));
                x.step.computed(Value::select(index.sign(), index.like(0).into(), picked))
            })
        })
    });
    // An index of a double starts at its second bit.
    for (stem, bits, low, count) in [("PERMILPS", 32, 0, 2), ("PERMILPD", 64, 1, 1)] {
        Packed::new(stem, Encoding::only_avx("avx")).add(table, mode, move |x, both: [Value; 2], _| {
            by_halves(both, |[lanes, indices], _| {
                joined(128 / bits, |at| {
                    let index = x.step.plain(indices.slice(at * bits + low, count));
                    x.step.computed(lane_at(lanes, bits, index))
                })
            })
        });
    }
    for stem in ["PERMD", "PERMPS"] {
        Packed::new(stem, [Encoding::avx(256, "avx2")]).add(table, mode, |x, [indices, lanes], _| {
            joined(8, |at| {
                let index = x.step.plain(indices.slice(32 * at, 3));
                x.step.computed(lane_at(lanes, 32, index))
            })
        });
    }
    for (stem, bits, wide) in [("PBLENDVB", 8, "avx2"), ("BLENDVPS", 32, "avx"), ("BLENDVPD", 64, "avx")] {
        for encoding in Encoding::all("sse4.1", wide) {
            for second in encoding.places(mode) {
                blend(table, stem, bits, encoding, second);
            }
        }
    }
}

fn lane_at<'a>(vector: Value<'a>, bits: u32, index: Word<'a>) -> Value<'a> {
    vector.moved(|word| (word >> (index.zext(word.width()) << bits.ilog2())).slice(0, bits))
}

/// The second operand's lane where the mask's is negative. SSE has the mask in `$xmm0`.
fn blend(table: &mut Table, stem: &str, bits: u32, encoding: Encoding, second: Place) {
    let (class, is_avx) = (encoding.class(), encoding.is_avx);
    let name = encoding.name(stem, &format!("r{}{}", second.letter(), if is_avx { 'r' } else { '0' }));
    let operands = kinds(&[Place::Register(class), second]).into_iter().chain(is_avx.then_some(class.into()));
    table.row(name, [class], operands).uses((!is_avx).then_some("xmm0")).needs(encoding.need).means(move |x| {
        let (a, b) = (x.value()?, second.read(x)?);
        let mask = if is_avx { x.value()? } else { x.implicit("xmm0")? };
        let result = joined(class.bits / bits, |at| {
            let sign = x.step.plain(lane(mask, bits, at).slice(bits - 1, 1));
            x.step.computed(Value::select(sign, lane(b, bits, at), lane(a, bits, at)))
        });
        x.give(result)
    });
}
