//! Moves, extensions and addresses in general registers.

use super::flags::{EFLAGS, Flags};
use super::places::{Mode, Place, accumulators, general, kinds, write};
use crate::generic::Ordering;
use crate::isa::cpu::{Kind, Table};

const IS_TWIN: &str = "it is its twin, with fewer registers to choose from";

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        let ([register, memory], widest) =
            (mode.places(general(bits)), Place::Immediate { bits, stored: bits.min(32) });
        copy(table, format!("MOV{bits}rr"), register, register);
        copy(table, format!("MOV{bits}mr"), memory, register);
        copy(table, format!("MOV{bits}m{}", widest.letter()), memory, widest);
        load(table, mode, bits);
        constant(table, format!("MOV{bits}ri"), mode, bits, bits);
        extensions(table, mode, bits);
    }
    let [byte, memory] = mode.places(general(8));
    for (form, to, from) in [("rr", byte, byte), ("rm", byte, memory), ("mr", memory, byte)] {
        copy_row(table, format!("MOV8{form}_NOREX"), to, from, Some(IS_TWIN));
    }
    for bits in mode.sizes(16) {
        table.needing(&["movbe"], |table| swapping(table, mode, bits));
    }
    for bits in mode.sizes(32) {
        let ([register, memory], name) =
            (mode.places(general(bits)), if bits == 32 { "MOVNTImr" } else { "MOVNTI_64mr" });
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

pub(super) fn copy(table: &mut Table, name: String, to: Place, from: Place) {
    copy_row(table, name, to, from, None);
}

/// Such a store is not ordered with others, so it is never atomic.
pub(super) fn copy_past_caches(table: &mut Table, name: String, to: Place, from: Place) {
    table.row(name, [], kinds(&[to, from])).means(move |x| {
        let (pointer, value) = (to.pointer(x)?, from.read(x)?);
        write(x, pointer, value)
    });
}

/// A store may pass a later load, so it only releases.
fn copy_row(table: &mut Table, name: String, to: Place, from: Place, not_run: Option<&'static str>) {
    let operands = if to.result().is_some() { from.kinds() } else { kinds(&[to, from]) };
    let strength = matches!(to, Place::Memory { bits: ..=64, .. }).then_some(Ordering::RELEASE);
    table.row(name, to.result(), operands).may_be_atomic(strength).not_run(not_run).means(move |x| {
        let (pointer, value) = (to.pointer(x)?, from.read(x)?);
        x.step.keeps_origin = matches!(from, Place::Register(_));
        write(x, pointer, value)
    });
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

fn extensions(table: &mut Table, mode: Mode, bits: u32) {
    for (from, signed) in mode.sizes(8).filter(|&from| from < bits).flat_map(|from| [(from, true), (from, false)]) {
        // A plain move of 32 bits extends with zeros.
        for source in mode.places(general(from)).into_iter().filter(|_| signed || from < 32) {
            let name = format!("MOV{}X{bits}r{}{from}", if signed { 'S' } else { 'Z' }, source.letter());
            let without_rex = ((bits, from) == (32, 8)).then(|| format!("{name}_NOREX"));
            for name in without_rex.into_iter().chain([name]) {
                let not_run = name.ends_with("_NOREX").then_some(IS_TWIN);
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
        let (address, _segment) = (mode.address(x, bits, |x, bits| x.low_word(bits))?, x.skip()?);
        x.give_address(address)
    });
}
