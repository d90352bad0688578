//! The updates of A, the loops of reserved accesses that LLVM has as one instruction, and fences.

use super::classes::general;
use crate::generic::atomics::{Update, exchanged, updated};
use crate::generic::{Order, Ordering};
use crate::isa::cpu::{Kind, Operands, Table, any_of};
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::calls::Change;
use crate::{Result, unsupported};

const UPDATES: [(&str, Option<Update>); 9] = [
    ("SWAP", None),
    ("ADD", Some(|old, x| old + x)),
    ("AND", Some(|old, x| old & x)),
    ("OR", Some(|old, x| old | x)),
    ("XOR", Some(|old, x| old ^ x)),
    ("MIN", Some(|old, x| old.min(x, SIGNED))),
    ("MAX", Some(|old, x| old.max(x, SIGNED))),
    ("MINU", Some(|old, x| old.min(x, UNSIGNED))),
    ("MAXU", Some(|old, x| old.max(x, UNSIGNED))),
];

const ORDERINGS: [(&str, Ordering); 4] =
    [("", Ordering::MONOTONIC), ("_AQ", Ordering::ACQUIRE), ("_RL", Ordering::RELEASE), ("_AQRL", Ordering::SEQ_CST)];

/// By the numbers of LLVM's `AtomicOrdering`.
const STATED_ORDERINGS: [(i64, Ordering); 5] = [
    (2, Ordering::MONOTONIC),
    (4, Ordering::ACQUIRE),
    (5, Ordering::RELEASE),
    (6, Ordering::ACQ_REL),
    (7, Ordering::SEQ_CST),
];

pub(super) fn add(table: &mut Table, xlen: u32) {
    for (letter, bits) in [('W', 32), ('D', 64)].into_iter().filter(|&(_, bits)| bits <= xlen) {
        table.needing(&["zaamo"], |table| updates(table, xlen, letter, bits));
        table.needing(&["zalrsc"], |table| loops(table, xlen, bits));
    }
    const READS: i64 = 2;
    const WRITES: i64 = 1;
    const BOTH: i64 = READS | WRITES;
    table.row("FENCE", [], [any_of([READS, BOTH]), any_of([WRITES, BOTH])]).not_run(Table::ORDERS).means(|x| {
        let ordering = match (x.imm()?, x.imm()?) {
            (BOTH, BOTH) => Ordering::SEQ_CST,
            (READS, BOTH) => Ordering::ACQUIRE,
            (BOTH, WRITES) => Ordering::RELEASE,
            _ => Ordering::MONOTONIC,
        };
        x.step.fence(Order::of_barrier(ordering))
    });
    table.bare("FENCE_TSO", []).not_run(Table::ORDERS).means(|x| x.step.fence(Order::of_barrier(Ordering::ACQ_REL)));
    table.bare("MEMBARRIER", []).not_run(Table::ORDERS).means(|x| match x.features.has("ztso") {
        true => unsupported("a fence that relies on the orderings of Ztso"),
        false => x.step.fence(Order::of_compiler_barrier()),
    });
}

fn updates(table: &mut Table, xlen: u32, letter: char, bits: u32) {
    let class = general(xlen);
    for (name, update) in UPDATES {
        for (suffix, ordering) in ORDERINGS {
            let row = table.row(format!("AMO{name}_{letter}{suffix}"), [class], [class.into(), Kind::Base(class)]);
            row.atomic(ordering).means(move |x| {
                // `_AQRL` was spelled otherwise then.
                if suffix != "_AQRL" {
                    x.step.doubt("an AMO, whose two operands LLVM had in the other order before release 22");
                }
                let (operand, pointer) = (x.value()?.slice(0, bits), x.plain_pointer()?);
                let old = x.update(pointer, bits / 8, |step, old| match update {
                    Some(update) => updated(step, update, old, operand),
                    None => Change::Update { new: operand, succeeds: None },
                })?;
                x.give(old.sext(xlen))
            });
        }
    }
}

/// Each has a second result, which it only works in.
fn loops(table: &mut Table, xlen: u32, bits: u32) {
    let (class, ordering) = (general(xlen), || any_of(STATED_ORDERINGS.map(|(number, _)| number)));
    let nand =
        table.row(format!("PseudoAtomicLoadNand{bits}"), [class; 2], [Kind::Base(class), class.into(), ordering()]);
    nand.atomic(Ordering::SEQ_CST).means(move |x| {
        let (pointer, operand) = (x.plain_pointer()?, x.value()?.slice(0, bits));
        read_ordering(x)?;
        let old = x.update(pointer, bits / 8, |step, old| updated(step, |old, x| !(old & x), old, operand))?;
        let scratch = x.step.undef(xlen);
        x.give(old.sext(xlen))?;
        x.give(scratch)
    });
    let operands = [Kind::Base(class), class.into(), class.into(), ordering()];
    table.row(format!("PseudoCmpXchg{bits}"), [class; 2], operands).atomic(Ordering::SEQ_CST).means(move |x| {
        let (pointer, [expected, new]) = (x.plain_pointer()?, x.values()?);
        read_ordering(x)?;
        // It compares whole registers.
        let old = x.update(pointer, bits / 8, |step, old| exchanged(step, old, [expected, new.slice(0, bits)]).0)?;
        let scratch = x.step.undef(xlen);
        x.give(old.sext(xlen))?;
        x.give(scratch)
    });
}

fn read_ordering(x: &mut Operands) -> Result<()> {
    let stated = x.imm()?;
    x.strength = STATED_ORDERINGS.into_iter().find(|&(number, _)| number == stated).map(|(_, ordering)| ordering);
    Ok(())
}
