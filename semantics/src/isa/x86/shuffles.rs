//! SSE's and AVX's instructions that rearrange the lanes of whole vectors, and so carry undef with them.

use super::encodings::{Encoding, Packed, by_halves};
use super::places::Mode;
use crate::Value;
use crate::isa::cpu::{Kind, Table};

fn byte() -> Kind {
    Kind::any_number(8)
}

fn lane(vector: Value<'_>, bits: u32, index: u32) -> Value<'_> {
    vector.slice(index * bits, bits)
}

fn joined<'a>(count: u32, lane: impl FnMut(u32) -> Value<'a>) -> Value<'a> {
    Value::concat(&Vec::from_iter((0..count).map(lane)))
}

/// The `index`th pair of bits.
fn pick(control: u32, index: u32) -> u32 {
    control >> (2 * index) & 3
}

pub(super) fn add(table: &mut Table, mode: Mode) {
    interleavings(table, mode);
    by_immediate(table, mode);
    blends(table, mode);
    byte_shifts(table, mode);
    Packed::new("PSHUFB", Encoding::all("ssse3", "avx2")).add(table, mode, |x, both: [Value; 2], _| {
        by_halves(both, |[bytes, indices], _| {
            joined(16, |at| {
                let index = x.step.plain(lane(indices, 8, at));
                let picked = bytes.moved(|word| (word >> (index.zext(4).zext(128) << 3)).slice(0, 8));
                x.step.computed(Value::select(index.sign(), index.like(0).into(), picked))
            })
        })
    });
    // These alone cross the two halves.
    let wide = |need| [Encoding { is_avx: true, bits: 256, need }];
    for stem in ["PERMQ", "PERMPD"] {
        Packed::new(stem, wide("avx2"))
            .with(byte())
            .add(table, mode, |_, [a], control| joined(4, |at| lane(a, 64, pick(control, at))));
    }
}

fn interleavings(table: &mut Table, mode: Mode) {
    let integers =
        [("BW", 8), ("WD", 16), ("DQ", 32), ("QDQ", 64)].map(|(suffix, bits)| ("PUNPCK", suffix, bits, "sse2", "avx2"));
    for (stem, suffix, bits, need, wide) in
        integers.into_iter().chain([("UNPCK", "PS", 32, "sse", "avx"), ("UNPCK", "PD", 64, "sse2", "avx")])
    {
        for (half, first) in [('L', 0), ('H', 64 / bits)] {
            Packed::new(format!("{stem}{half}{suffix}"), Encoding::all(need, wide)).add(
                table,
                mode,
                move |_, both: [Value; 2], _| {
                    by_halves(both, |both, _| {
                        joined(128 / bits, |at| lane(both[at as usize % 2], bits, first + at / 2))
                    })
                },
            );
        }
    }
}

fn by_immediate(table: &mut Table, mode: Mode) {
    let of_avx = &Encoding::all("", "avx")[1..];
    // Four lanes from `first` on are picked among themselves, and the others stay.
    let rows = [("PSHUFD", 32, 0), ("PSHUFLW", 16, 0), ("PSHUFHW", 16, 4)]
        .map(|row| (row, Encoding::all("sse2", "avx2").to_vec()));
    for ((stem, bits, first), encodings) in rows.into_iter().chain([(("PERMILPS", 32, 0), of_avx.to_vec())]) {
        Packed::new(stem, encodings).with(byte()).add(table, mode, move |_, vector: [Value; 1], control| {
            let source =
                |at: u32| if (first..first + 4).contains(&at) { first + pick(control, at - first) } else { at };
            by_halves(vector, |[a], _| joined(128 / bits, |at| lane(a, bits, source(at))))
        });
    }
    Packed::new("SHUFPS", Encoding::all("sse", "avx")).with(byte()).add(table, mode, |_, both: [Value; 2], control| {
        by_halves(both, |both, _| joined(4, |at| lane(both[at as usize / 2], 32, pick(control, at))))
    });
    Packed::new("SHUFPD", Encoding::all("sse2", "avx")).with(byte()).add(
        table,
        mode,
        |_, both: [Value; 2], control| {
            by_halves(both, |both, half| joined(2, |at| lane(both[at as usize], 64, control >> (2 * half + at) & 1)))
        },
    );
}

fn blends(table: &mut Table, mode: Mode) {
    let of_avx2 = Encoding::all("", "avx2").map(|encoding| Encoding { need: "avx2", ..encoding });
    let rows = [
        ("PBLENDW", 16, &Encoding::all("sse4.1", "avx2")[..]),
        ("PBLENDD", 32, &of_avx2[1..]),
        ("BLENDPS", 32, &Encoding::all("sse4.1", "avx")),
        ("BLENDPD", 64, &Encoding::all("sse4.1", "avx")),
    ];
    for (stem, bits, encodings) in rows {
        Packed::new(stem, encodings.to_vec()).with(byte()).add(table, mode, move |_, both: [Value; 2], control| {
            joined(both[0].width() / bits, |at| lane(both[(control >> (at % 8) & 1) as usize], bits, at))
        });
    }
}

fn byte_shifts(table: &mut Table, mode: Mode) {
    Packed::new("PALIGNR", Encoding::all("ssse3", "avx2")).with(byte()).add(
        table,
        mode,
        |_, both: [Value; 2], bytes| {
            by_halves(both, |[high, low], _| {
                Value::concat(&[low, high]).moved(|word| word >> (8 * bytes)).slice(0, 128)
            })
        },
    );
    for (encoding, (stem, is_left)) in
        Encoding::all("sse2", "avx2").into_iter().flat_map(|it| [(it, ("PSLLDQ", true)), (it, ("PSRLDQ", false))])
    {
        let class = encoding.class();
        table.row(encoding.name(stem, "ri"), [class], [class.into(), byte()]).needs(encoding.need).means(move |x| {
            let (vector, bits) = (x.values()?, 8 * (x.count()? & 0xff));
            x.give(by_halves(vector, |[a], _| a.moved(|word| if is_left { word << bits } else { word >> bits })))
        });
    }
}
