//! Whole vectors and single lanes that move between registers and memory.

use super::lanes::letter;
use crate::isa::cpu::{Kind, Operands, Table};
use crate::isa::x86::classes::{general, vector};
use crate::isa::x86::copies::{copy, copy_past_caches};
use crate::isa::x86::encodings::Encoding;
use crate::isa::x86::places::{Mode, Place, kinds, kinds_of_move, write};
use crate::{Result, Value};

pub(super) fn add(table: &mut Table, mode: Mode) {
    let rows = [
        ("MOVAPS", "sse", true),
        ("MOVAPD", "sse2", true),
        ("MOVDQA", "sse2", true),
        ("MOVUPS", "sse", false),
        ("MOVUPD", "sse2", false),
        ("MOVDQU", "sse2", false),
    ];
    for (stem, need, is_aligned) in rows {
        for encoding in Encoding::all(need, "avx") {
            let register = Place::Register(encoding.class());
            let memory = Place::Memory { mode, bits: encoding.bits, is_aligned };
            for (form, to, from) in [("rr", register, register), ("rm", register, memory), ("mr", memory, register)] {
                table.needing(&[encoding.need], |table| copy(table, encoding.name(stem, form), to, from));
            }
        }
    }
    for (stem, need) in [("MOVNTPS", "sse"), ("MOVNTPD", "sse2"), ("MOVNTDQ", "sse2")] {
        for encoding in Encoding::all(need, "avx") {
            let from = Place::Register(encoding.class());
            let to = Place::Memory { mode, bits: encoding.bits, is_aligned: true };
            table.needing(&[encoding.need], |table| copy_past_caches(table, encoding.name(stem, "mr"), to, from));
        }
    }
    let constants = [
        ("FsFLD0F128", 128, 0, "sse"),
        ("AVX1_SETALLONES", 256, -1, "avx"),
        ("V_SET0", 128, 0, "sse"),
        ("V_SETALLONES", 128, -1, "sse2"),
        ("AVX_SET0", 256, 0, "avx"),
        ("AVX2_SETALLONES", 256, -1, "avx2"),
    ];
    for (name, bits, value, need) in constants {
        // Where there are bits above it there is AVX, whose encoding it then takes.
        let row = table.bare(name, [vector(bits).clearing(bits == 128)]);
        row.needs(need).means(move |x| x.give(x.number(bits, value)));
    }
    for encoding in Encoding::narrow("sse2") {
        table.needing(&[encoding.need], |table| {
            low_lanes(table, mode, encoding);
            mode.sizes(8).for_each(|bits| single_lanes(table, mode, encoding, bits));
        });
    }
    for (letter, need) in [('S', "sse"), ('D', "sse2")] {
        for encoding in Encoding::narrow(need) {
            table.needing(&[encoding.need], |table| half_vectors(table, mode, encoding, letter));
        }
    }
    signs(table);
    broadcasts(table, mode);
    halves(table, mode);
}

/// A move into the lowest lane clears the others.
fn low_lanes(table: &mut Table, mode: Mode, encoding: Encoding) {
    let [word, in_memory] = mode.places(general(32));
    let whole = Place::Register(encoding.class());
    let mut sources = vec![("MOVDI2PDIrr", word), ("MOVDI2PDIrm", in_memory), ("MOVSSrm", in_memory)];
    sources.extend([("MOVQI2PQIrm", mode.memory(64)), ("MOVSDrm", mode.memory(64))]);
    let mut destinations =
        vec![("MOVPDI2DIrr", word, 32), ("MOVPDI2DImr", in_memory, 32), ("MOVPQI2QImr", mode.memory(64), 64)];
    if mode.bits == 64 {
        sources.push(("MOV64toPQIrr", Place::Register(general(64))));
        destinations.push(("MOVPQIto64rr", Place::Register(general(64)), 64));
    }
    for (name, source) in sources {
        table.row(encoding.name(name, ""), whole.result(), source.kinds()).means(move |x| {
            let result = source.read(x)?.moved(|word| word.zext(128));
            x.give(result)
        });
    }
    table.row(encoding.name("MOVZPQILo2PQIrr", ""), whole.result(), whole.kinds()).means(|x| {
        let result = x.value()?.slice(0, 64).moved(|word| word.zext(128));
        x.give(result)
    });
    for (name, to, bits) in destinations {
        let operands = kinds_of_move(to, whole);
        table.row(encoding.name(name, ""), to.result(), operands).means(move |x| {
            let (pointer, lane) = (to.pointer(x)?, x.value()?.slice(0, bits));
            write(x, pointer, lane)
        });
    }
}

fn single_lanes(table: &mut Table, mode: Mode, encoding: Encoding, bits: u32) {
    let class = encoding.class();
    let general = general(bits.max(32));
    let need = if bits == 16 { "sse2" } else { "sse4.1" };
    for source in [Place::Register(general), mode.memory(bits)] {
        let name = encoding.name(&format!("PINSR{}", letter(bits)), &format!("r{}i", source.letter()));
        let operands = kinds(&[Place::Register(class), source]).into_iter().chain([Kind::any_number(8)]);
        table.row(name, [class], operands).needs(need).means(move |x| {
            let (whole, lane) = (x.value()?, source.read(x)?.slice(0, bits));
            let low = start_of_lane(x, bits)?;
            x.give(whole.insert(low, lane))
        });
    }
    let stems = [format!("PEXTR{}", letter(bits))].into_iter().chain((bits == 32).then(|| "EXTRACTPS".into()));
    for stem in stems {
        let row = table.row(encoding.name(&stem, "rri"), [general], [class.into(), Kind::any_number(8)]);
        row.needs(need).means(move |x| {
            let lane = x.value()?.slice(start_of_lane(x, bits)?, bits);
            x.give(lane.moved(|word| word.zext(general.bits)))
        });
        let operands = kinds(&[mode.memory(bits), Place::Register(class)]).into_iter().chain([Kind::any_number(8)]);
        table.row(encoding.name(&stem, "mri"), [], operands).needs("sse4.1").means(move |x| {
            let pointer = mode.pointer(x)?;
            let lane = x.value()?.slice(start_of_lane(x, bits)?, bits);
            x.store(pointer, lane)
        });
    }
}

/// Reads the number of a lane, of which only the low bits count, and gives that lane's lowest bit.
fn start_of_lane(x: &mut Operands, bits: u32) -> Result<u32> {
    Ok(x.count()? % (128 / bits) * bits)
}

/// The low or the high 64 bits, from memory or to it.
fn half_vectors(table: &mut Table, mode: Mode, encoding: Encoding, letter: char) {
    let (register, memory) = (Place::Register(encoding.class()), mode.memory(64));
    for (half, low) in [('L', 0), ('H', 64)] {
        let name = |form| encoding.name(&format!("MOV{half}P{letter}"), form);
        table.row(name("rm"), register.result(), kinds(&[register, memory])).means(move |x| {
            let result = x.value()?.insert(low, memory.read(x)?);
            x.give(result)
        });
        table.row(name("mr"), [], kinds(&[memory, register])).means(move |x| {
            let (pointer, half) = (mode.pointer(x)?, x.value()?.slice(low, 64));
            x.store(pointer, half)
        });
    }
}

/// The sign of each lane, as one bit of a general register.
fn signs(table: &mut Table) {
    for (stem, bits, need, wide) in
        [("PMOVMSKB", 8, "sse2", "avx2"), ("MOVMSKPS", 32, "sse", "avx"), ("MOVMSKPD", 64, "sse2", "avx")]
    {
        for encoding in Encoding::all(need, wide) {
            let row = table.row(encoding.name(stem, "rr"), [general(32)], [encoding.class()]);
            row.needs(encoding.need).means(move |x| {
                let signs: Vec<Value> = x.value()?.split(bits).map(|lane| lane.slice(bits - 1, 1)).collect();
                let result = Value::concat(&signs).moved(|word| word.zext(32));
                x.give(result)
            });
        }
    }
}

fn broadcasts(table: &mut Table, mode: Mode) {
    let integers = [8, 16, 32, 64].map(|bits| (format!("PBROADCAST{}", letter(bits)), bits, "avx2"));
    let floats = [("BROADCASTSS".into(), 32, "avx"), ("BROADCASTSD".into(), 64, "avx")];
    for (stem, bits, from_memory) in integers.into_iter().chain(floats) {
        // For two doubles there is `MOVDDUP`.
        let exists = |encoding: &Encoding| stem != "BROADCASTSD" || encoding.bits == 256;
        for encoding in Encoding::only_avx("avx").into_iter().filter(exists) {
            for (source, need) in [(Place::Register(vector(128)), "avx2"), (mode.memory(bits), from_memory)] {
                let name = encoding.name(&stem, &format!("r{}", source.letter()));
                table.row(name, [encoding.class()], source.kinds()).needs(need).means(move |x| {
                    let lane = source.read(x)?.slice(0, bits);
                    x.give(Value::concat(&vec![lane; (encoding.bits / bits) as usize]))
                });
            }
        }
    }
}

fn halves(table: &mut Table, mode: Mode) {
    let whole = Place::Register(vector(256));
    let half = vector(128).clearing(true);
    let byte = || [Kind::any_number(8)];
    for (letter, need) in [('F', "avx"), ('I', "avx2")] {
        for place in mode.places(half) {
            let operands = kinds(&[whole, place]).into_iter().chain(byte());
            let row = table.row(format!("VINSERT{letter}128r{}i", place.letter()), whole.result(), operands);
            row.needs(need).means(move |x| {
                let (whole, half, index) = (x.value()?, place.read(x)?, x.count()? & 1);
                x.give(whole.insert(128 * index, half))
            });
            let operands = kinds_of_move(place, whole);
            let name = format!("VEXTRACT{letter}128{}ri", place.letter());
            table.row(name, place.result(), operands.into_iter().chain(byte())).needs(need).means(move |x| {
                let pointer = place.pointer(x)?;
                let half = x.value()?.slice(128 * (x.count()? & 1), 128);
                write(x, pointer, half)
            });
        }
        let source = mode.memory(128);
        table.row(format!("VBROADCAST{letter}128rm"), whole.result(), source.kinds()).needs(need).means(move |x| {
            let half = source.read(x)?;
            x.give(Value::concat(&[half; 2]))
        });
        // Four bits for each half of the result pick one of the four halves, or zero.
        for second in mode.places(vector(256)) {
            let operands = kinds(&[whole, second]).into_iter().chain(byte());
            let row = table.row(format!("VPERM2{letter}128r{}i", second.letter()), whole.result(), operands);
            row.needs(need).means(move |x| {
                let all = Value::concat(&[x.value()?, second.read(x)?]);
                let (control, zero) = (x.count()?, x.number(128, 0).into());
                let half = |control: u32| if control & 8 == 0 { all.slice(128 * (control & 3), 128) } else { zero };
                x.give(Value::concat(&[half(control), half(control >> 4)]))
            });
        }
    }
}
