//! Conditional selections, comparisons and branches, and traps.

use crate::isa::aarch64::classes::{SIZES, Size, X, X_OR_SP};
use crate::isa::aarch64::flags::{Flags, NZCV, code, condition};
use crate::isa::cpu::{Kind, Table, any_of, range};
use crate::isa::operations::Unary;
use crate::{Value, unsupported};

pub(super) fn add(table: &mut Table) {
    for size in SIZES {
        selections(table, size);
        comparisons(table, size);
        branches(table, size);
    }
    table.row("Bcc", [], [code(), Kind::Block]).uses([NZCV]).means(|x| {
        let taken = condition(x)?;
        x.branch_if(taken)
    });
    let lookup = table.row("JumpTableDest32", [X, X_OR_SP], [X.into(), X.into(), Kind::Symbol("")]);
    lookup.not_run(Table::IN_SWITCH).means(|x| {
        let (_base, index, _table) = (x.skip()?, x.word()?, x.skip()?);
        let (destination, scratch) = (x.step.table_destination(index)?, x.step.undef(64));
        x.give(destination)?;
        x.give(scratch)
    });
    table.row("BR", [], [X]).not_run(Table::IN_SWITCH).means(|x| x.step.branch_to_entry());
    table.row("BRK", [], [range(0..=0xffff)]).not_run(Table::TRAPS).means(|x| match x.imm()? {
        1 => x.step.trap_as("G_TRAP", &[]),
        0xf000 => x.step.trap_as("G_DEBUGTRAP", &[]),
        kind @ 0x5500..=0x55ff => x.step.trap_as("G_UBSANTRAP", &[kind & 0xff]),
        _ => unsupported("a trap that no generic opcode stands for"),
    });
    // `NOP`. The other hints may wait, or sign a pointer.
    table.row("HINT", [], [any_of([0])]).means(|x| x.skip().map(drop));
}

fn selections(table: &mut Table, size: Size) {
    let class = size.class;
    let operands = || [size.class.into(), size.class.into(), code()];
    table.row(format!("CSEL{size}r"), [class], operands()).uses([NZCV]).means(|x| {
        let ([a, b], holds) = (x.values()?, condition(x)?);
        x.give(Value::select(holds, a, b))
    });
    for (name, change) in [("CSINC", (|b| b + 1) as Unary), ("CSINV", |b| !b), ("CSNEG", |b| -b)] {
        table.row(format!("{name}{size}r"), [class], operands()).uses([NZCV]).means(move |x| {
            let [a, b] = x.values()?;
            // As a lane of its own, `b` spoils the result only if it is chosen.
            let changed = x.lanes(1, [b], |_, [b]| change(b));
            let holds = condition(x)?;
            x.give(Value::select(holds, a, changed))
        });
    }
}

fn comparisons(table: &mut Table, size: Size) {
    for (name, subtract) in [("CCMP", true), ("CCMN", false)] {
        for (form, second) in [('r', size.class.into()), ('i', range(0..=31))] {
            let row = table.row(format!("{name}{size}{form}"), [], [size.class.into(), second, range(0..=15), code()]);
            row.uses([NZCV]).sets([NZCV]).means(move |x| {
                let (a, b) = (x.word()?, x.word_or_imm(size.bits)?);
                let flags = if subtract { Flags::of_difference(a, b) } else { Flags::of_sum(a, b) };
                flags.set_conditionally(x)
            });
        }
    }
}

fn branches(table: &mut Table, size: Size) {
    for (suffix, on_zero) in [("Z", true), ("NZ", false)] {
        table.row(format!("CB{suffix}{size}"), [], [size.class.into(), Kind::Block]).means(move |x| {
            let is_zero = x.word()?.is(0);
            x.branch_if(if on_zero { is_zero } else { !is_zero })
        });
        // The encoding of the `X` form has the top bit of the number set.
        let bit = range(size.last_bit() - 31..=size.last_bit());
        table.row(format!("TB{suffix}{size}"), [], [size.class.into(), bit, Kind::Block]).means(move |x| {
            let bit = x.value()?.slice(x.count()?, 1);
            let is_set = x.step.plain(bit);
            x.branch_if(if on_zero { !is_set } else { is_set })
        });
    }
}
