//! What reads the flags: branches, selections and booleans. Also traps, and calls and jumps that are indirect.

use crate::Value;
use crate::isa::cpu::{Class, Kind, Table, range};
use crate::isa::x86::classes::{general, vector};
use crate::isa::x86::flags::{self, EFLAGS, Flags, condition};
use crate::isa::x86::places::{Mode, Place, kinds, write};

fn code() -> Kind {
    range(0..=15)
}

pub(super) fn add(table: &mut Table, mode: Mode) {
    table.row("JCC_1", [], [Kind::Block, code()]).uses([EFLAGS]).means(|x| {
        let (block, taken) = (x.skip()?, condition(x)?);
        x.step.branch_if(taken, block)
    });
    for place in mode.places(general(8)) {
        let address = if place.result().is_some() { Vec::new() } else { place.kinds() };
        let row = table.row(format!("SETCC{}", place.letter()), place.result(), address.into_iter().chain([code()]));
        row.uses([EFLAGS]).means(move |x| {
            let (pointer, holds) = (place.pointer(x)?, condition(x)?);
            write(x, pointer, holds.zext(8))
        });
    }
    for bits in mode.sizes(16) {
        for place in mode.places(general(bits)) {
            table.needing(&["cmov"], |table| {
                select(table, format!("CMOV{bits}r{}", place.letter()), general(bits), place)
            });
        }
    }
    // These become branches and a phi, which clears nothing.
    let integers = [8, 16, 32].map(|bits| (format!("GR{bits}"), general(bits).clearing(false), None));
    let others = [("FR32", 32, "sse"), ("FR64", 64, "sse2"), ("VR128", 128, "sse"), ("VR256", 256, "avx")];
    let others = others.map(|(name, bits, need)| (name.into(), vector(bits), Some(need)));
    for (name, class, need) in integers.into_iter().chain(others) {
        table.needing(need.as_slice(), |table| select(table, format!("CMOV_{name}"), class, Place::Register(class)));
    }
    for bits in mode.sizes(32) {
        table.bare(format!("SETB_C{bits}r"), [general(bits)]).uses([EFLAGS]).sets([EFLAGS]).means(move |x| {
            let carry = flags::carry(x)?;
            x.give(carry.repeat(bits))?;
            Flags { carry: Some(carry), ..Flags::default() }.set(x)
        });
    }
    let entry = mode.memory(mode.bits);
    for name in [format!("CALL{}m", mode.bits), format!("TCRETURNmi{}", if mode.bits == 64 { "64" } else { "" })] {
        table.row(name, [], entry.kinds()).not_run(Table::CALLS).means(move |x| {
            x.callee = Some(entry.read(x)?);
            Ok(())
        });
    }
    // With `_NT`, the destination need not be marked as one.
    for suffix in ["", "_NT"] {
        let name = |form| format!("JMP{}{form}{suffix}", mode.bits);
        table.row(name('r'), [], [general(mode.bits)]).not_run(Table::IN_SWITCH).means(|x| x.step.branch_to_entry());
        table.row(name('m'), [], entry.kinds()).not_run(Table::IN_SWITCH).means(move |x| {
            let pointer = mode.pointer(x)?;
            let entry = x.load(pointer, mode.bits / 8)?;
            x.step.branch_to_loaded(pointer, entry)
        });
    }
    for (name, generic) in [("TRAP", "G_TRAP"), ("INT3", "G_DEBUGTRAP")] {
        table.bare(name, []).not_run(Table::TRAPS).means(move |x| x.step.trap_as(generic, &[]));
    }
}

/// The second operand, which is loaded in any case, if the condition holds.
fn select(table: &mut Table, name: String, class: Class, second: Place) {
    let operands = kinds(&[Place::Register(class), second]).into_iter().chain([code()]);
    table.row(name, [class], operands).uses([EFLAGS]).means(move |x| {
        let (otherwise, then, holds) = (x.value()?, second.read(x)?, condition(x)?);
        x.give(Value::select(holds, then, otherwise))
    });
}
