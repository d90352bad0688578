//! Moves, extensions and addresses in general registers.

use crate::generic::Ordering;
use crate::isa::cpu::{Kind, Table};
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::isa::x86::classes::{accumulators, general};
use crate::isa::x86::copies::{copy, copy_past_caches, copy_row};
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds, write};

const IS_TWIN: &str = "it is its twin, with fewer registers to choose from";

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        let [register, memory] = mode.places(general(bits));
        let widest = Place::widest_immediate(bits);
        copy(table, format!("MOV{bits}rr"), register, register);
        copy(table, format!("MOV{bits}mr"), memory, register);
        copy(table, format!("MOV{bits}m{}", widest.letter()), memory, widest);
        load(table, mode, bits);
        constant(table, format!("MOV{bits}ri"), mode, bits, bits);
        for from in mode.sizes(8).filter(|&from| from < bits) {
            extensions(table, mode, from, bits);
        }
    }
    let [byte, memory] = mode.places(general(8));
    for (form, to, from) in [("rr", byte, byte), ("rm", byte, memory), ("mr", memory, byte)] {
        copy_row(table, format!("MOV8{form}_NOREX"), to, from, Some(IS_TWIN));
    }
    for bits in mode.sizes(16) {
        table.needing(&["movbe"], |table| swapping(table, mode, bits));
    }
    for bits in mode.sizes(32) {
        let [register, memory] = mode.places(general(bits));
        let name = if bits == 32 { "MOVNTImr" } else { "MOVNTI_64mr" };
        table.needing(&["sse2"], |table| copy_past_caches(table, name.into(), memory, register));
    }
    for hint in ["T0", "T1", "T2", "NTA"] {
        table.row(format!("PREFETCH{hint}"), [], mode.address_kinds()).needs("sse").means(|x| x.prefetch());
    }
    for (name, value) in [("MOV32r0", 0), ("MOV32r1", 1), ("MOV32r_1", -1)] {
        table.bare(name, [general(32)]).sets([EFLAGS]).means(move |x| {
            x.give(x.number(32, value))?;
            Flags::default().set(x)
        });
    }
    address(table, format!("LEA{}r", mode.bits), mode, mode.bits);
    if mode.bits == 64 {
        address(table, "LEA64_32r".into(), mode, 32);
        constant(table, "MOV32ri64".into(), mode, 64, 32);
        copy(table, "MOV64ri32".into(), Place::Register(general(64)), Place::Immediate { bits: 64, stored: 32 });
    }
    for (bits, [widens, spreads]) in mode.sizes(16).zip([["CBW", "CWD"], ["CWDE", "CDQ"], ["CDQE", "CQO"]]) {
        let ([narrow, _], [low, high]) = (accumulators(bits / 2), accumulators(bits));
        table.bare(widens, []).uses([narrow]).sets([low]).means(move |x| {
            let value = x.implicit_word(narrow)?;
            x.set(low, value.sext(bits))
        });
        table.bare(spreads, []).uses([low]).sets([low, high]).means(move |x| {
            let value = x.implicit_word(low)?;
            x.set(low, value)?;
            x.set(high, value.sign().repeat(bits))
        });
    }
}

/// A load and a store that reverse the bytes.
fn swapping(table: &mut Table, mode: Mode, bits: u32) {
    let [register, memory] = mode.places(general(bits));
    table.row(format!("MOVBE{bits}rm"), register.result(), memory.kinds()).means(move |x| {
        let value = memory.word(x)?;
        x.give(value.reverse(8))
    });
    table.row(format!("MOVBE{bits}mr"), [], kinds(&[memory, register])).means(move |x| {
        let (pointer, value) = (memory.pointer(x)?, x.word()?);
        write(x, pointer, value.reverse(8))
    });
}

fn load(table: &mut Table, mode: Mode, bits: u32) {
    let row = table.row(format!("MOV{bits}rm"), [general(bits)], mode.address_kinds());
    row.may_be_atomic(Some(Ordering::SEQ_CST)).means(move |x| {
        let value = mode.memory(bits).read(x)?;
        x.give(value)
    });
}

/// A number of `stored` bits, extended with zeros, or a symbol. That fits in each program that links.
fn constant(table: &mut Table, name: String, mode: Mode, bits: u32, stored: u32) {
    let kind = if bits >= 32 { Kind::any_number(stored).or(Kind::Symbol("")) } else { Kind::any_number(stored) };
    table.row(name, [general(bits)], [kind]).means(move |x| {
        let value = if x.symbol_flags().is_some() { x.symbol(mode.bits)? } else { x.imm_word(stored)? };
        x.give_address(value.zext(bits))
    });
}

fn extensions(table: &mut Table, mode: Mode, from: u32, bits: u32) {
    for (sign, signed) in [('S', SIGNED), ('Z', UNSIGNED)] {
        // A plain move of 32 bits extends with zeros.
        if from == 32 && !signed {
            continue;
        }
        for source in mode.places(general(from)) {
            let name = format!("MOV{sign}X{bits}r{}{from}", source.letter());
            let twin = ((bits, from) == (32, 8)).then(|| (format!("{name}_NOREX"), Some(IS_TWIN)));
            for (name, not_run) in twin.into_iter().chain([(name, None)]) {
                let row = table.row(name, [general(bits)], source.kinds()).not_run(not_run);
                row.may_be_atomic(Some(Ordering::SEQ_CST)).means(move |x| {
                    let value = source.read(x)?;
                    let value = x.extended(value, bits, signed);
                    x.give(value)
                });
            }
        }
    }
}

fn address(table: &mut Table, name: String, mode: Mode, bits: u32) {
    table.row(name, [general(bits)], mode.address_kinds()).means(move |x| {
        let address = mode.address(x, bits, |x, bits| x.low_word(bits))?;
        let _segment = x.skip()?;
        x.give_address(address)
    });
}
