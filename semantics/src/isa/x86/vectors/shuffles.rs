//! SSE's and AVX's instructions that rearrange the lanes of whole vectors, and so carry undef with them.

use super::lanes::{joined, lane};
use crate::Value;
use crate::isa::cpu::{Kind, Table};
use crate::isa::x86::encodings::{Encoding, Packed, by_halves};
use crate::isa::x86::places::{Mode, Place, kinds};

fn byte() -> Kind {
    Kind::any_number(8)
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
    duplicates(table, mode);
    merges(table, mode);
    // These alone cross the two halves.
    for stem in ["PERMQ", "PERMPD"] {
        Packed::new(stem, [Encoding::avx(256, "avx2")])
            .with(byte())
            .add(table, mode, |_, [a], control| joined(4, |at| lane(a, 64, pick(control, at))));
    }
}

fn interleavings(table: &mut Table, mode: Mode) {
    let rows = [
        ("PUNPCK", "BW", 8, "sse2", "avx2"),
        ("PUNPCK", "WD", 16, "sse2", "avx2"),
        ("PUNPCK", "DQ", 32, "sse2", "avx2"),
        ("PUNPCK", "QDQ", 64, "sse2", "avx2"),
        ("UNPCK", "PS", 32, "sse", "avx"),
        ("UNPCK", "PD", 64, "sse2", "avx"),
    ];
    for (stem, suffix, bits, need, wide) in rows {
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
    let of_avx = Encoding::only_avx("avx");
    // Four lanes from `first` on are picked among themselves, and the others stay.
    let all = Encoding::all("sse2", "avx2");
    let rows =
        [("PSHUFD", 32, 0, &all[..]), ("PSHUFLW", 16, 0, &all), ("PSHUFHW", 16, 4, &all), ("PERMILPS", 32, 0, &of_avx)];
    for (stem, bits, first, encodings) in rows {
        Packed::new(stem, encodings.to_vec()).with(byte()).add(table, mode, move |_, vector: [Value; 1], control| {
            let source =
                |at: u32| if (first..first + 4).contains(&at) { first + pick(control, at - first) } else { at };
            by_halves(vector, |[a], _| joined(128 / bits, |at| lane(a, bits, source(at))))
        });
    }
    Packed::new("PERMILPD", of_avx)
        .with(byte())
        .add(table, mode, |_, [a], control| joined(a.width() / 64, |at| lane(a, 64, at & 2 | control >> at & 1)));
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

/// One lane of each pair fills both.
fn duplicates(table: &mut Table, mode: Mode) {
    for (stem, kept) in [("MOVSLDUP", 0), ("MOVSHDUP", 1)] {
        Packed::new(stem, Encoding::all("sse3", "avx"))
            .add(table, mode, move |_, [a], _| joined(a.width() / 32, |at| lane(a, 32, at & !1 | kept)));
    }
    for encoding in Encoding::all("sse3", "avx") {
        let class = encoding.class();
        for source in [Place::Register(class), mode.memory(if class.bits == 128 { 64 } else { 256 })] {
            let name = encoding.name("MOVDDUP", &format!("r{}", source.letter()));
            table.row(name, [class], source.kinds()).needs(encoding.need).means(move |x| {
                let a = source.read(x)?;
                x.give(joined(class.bits / 64, |at| lane(a, 64, at & !1)))
            });
        }
    }
}

/// One lane of the second operand takes the place of one of the first.
fn merges(table: &mut Table, mode: Mode) {
    let rows = [
        ("MOVSS", "sse", 32, 0, 0),
        ("MOVSD", "sse2", 64, 0, 0),
        ("MOVLHPS", "sse", 64, 0, 1),
        ("MOVHLPS", "sse", 64, 1, 0),
    ];
    for (stem, need, bits, from, to) in rows {
        for encoding in Encoding::narrow(need) {
            let class = encoding.class();
            table.row(encoding.name(stem, "rr"), [class], [class; 2]).needs(encoding.need).means(move |x| {
                let [a, b] = x.values()?;
                x.give(a.insert(to * bits, lane(b, bits, from)))
            });
        }
    }
    // From its low bits up, the immediate has the lanes that become zero, the lane to write, and the lane to read.
    for encoding in Encoding::narrow("sse4.1") {
        let class = encoding.class();
        for source in [Place::Register(class), mode.memory(32)] {
            let name = encoding.name("INSERTPS", &format!("r{}i", source.letter()));
            let operands = kinds(&[Place::Register(class), source]).into_iter().chain([byte()]);
            table.row(name, [class], operands).needs(encoding.need).means(move |x| {
                let (a, b, control) = (x.value()?, source.read(x)?, x.count()?);
                let zero = x.number(32, 0).into();
                // Memory has only one lane to read.
                let (to, from) = (pick(control, 2), pick(control, 3) % (b.width() / 32));
                let merged = a.insert(32 * to, lane(b, 32, from));
                x.give(joined(4, |at| if control >> at & 1 == 0 { lane(merged, 32, at) } else { zero }))
            });
        }
    }
}

fn blends(table: &mut Table, mode: Mode) {
    let rows = [
        ("PBLENDW", 16, &Encoding::all("sse4.1", "avx2")[..]),
        ("PBLENDD", 32, &Encoding::only_avx("avx2")),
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
    for encoding in Encoding::all("sse2", "avx2") {
        for (stem, is_left) in [("PSLLDQ", true), ("PSRLDQ", false)] {
            let class = encoding.class();
            table.row(encoding.name(stem, "ri"), [class], [class.into(), byte()]).needs(encoding.need).means(
                move |x| {
                    let (vector, bits) = (x.values()?, 8 * (x.count()? & 0xff));
                    x.give(by_halves(vector, |[a], _| {
                        a.moved(|word| if is_left { word << bits } else { word >> bits })
                    }))
                },
            );
        }
    }
}
