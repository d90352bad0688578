//! Ordered loads and stores, the updates of LSE, and barriers. Exclusive loads and stores are not modelled.

use mirtv_ir::{Inst, Operand};

use crate::generic::atomics::{Update, exchanged, updated};
use crate::generic::{Order, Ordering};
use crate::isa::aarch64::classes::{Size, W, X_OR_SP};
use crate::isa::cpu::{Kind, Operands, Table, any_of};
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::calls::Change;
use crate::{Result, Value, unsupported};

const ACCESS_SIZES: [(char, u32); 4] = [('B', 1), ('H', 2), ('W', 4), ('X', 8)];

const ORDERINGS: [(&str, Ordering); 4] =
    [("", Ordering::MONOTONIC), ("A", Ordering::ACQUIRE), ("L", Ordering::RELEASE), ("AL", Ordering::SEQ_CST)];

const UPDATES: [(&str, Update); 8] = [
    ("ADD", |old, x| old + x),
    ("CLR", |old, x| old & !x),
    ("EOR", |old, x| old ^ x),
    ("SET", |old, x| old | x),
    ("SMAX", |old, x| old.max(x, SIGNED)),
    ("SMIN", |old, x| old.min(x, SIGNED)),
    ("UMAX", |old, x| old.max(x, UNSIGNED)),
    ("UMIN", |old, x| old.min(x, UNSIGNED)),
];

const ADDRESS: Kind = Kind::Base(X_OR_SP);

/// The barriers of the inner shareable domain.
const FOR_LOADS: i64 = 9;
const FOR_ALL: i64 = 11;

pub(super) fn add(table: &mut Table) {
    for (letter, bytes) in ACCESS_SIZES {
        let class = Size::holding(8 * bytes).class;
        let load = move |x: &mut Operands| {
            let pointer = x.plain_pointer()?;
            let loaded = x.load(pointer, bytes)?;
            x.give(loaded.bits.zext(class.bits))
        };
        table.row(format!("LDAR{letter}"), [class], [ADDRESS]).atomic(Ordering::SEQ_CST).means(load);
        table.row(format!("LDAPR{letter}"), [class], [ADDRESS]).needs("rcpc").atomic(Ordering::ACQUIRE).means(load);
        table.row(format!("STLR{letter}"), [], [class.into(), ADDRESS]).atomic(Ordering::SEQ_CST).means(move |x| {
            let (value, pointer) = (x.value()?.slice(0, 8 * bytes), x.plain_pointer()?);
            x.store(pointer, value)
        });
        table.needing(&["lse"], |table| {
            ORDERINGS.into_iter().for_each(|ordering| updates(table, letter, bytes, ordering))
        });
        // This becomes a loop of exclusive accesses, whose status is its second result.
        let operands = [ADDRESS, class.into(), class.into()];
        let row = table.row(format!("CMP_SWAP_{}", 8 * bytes), [class, W], operands);
        row.atomic(Ordering::SEQ_CST).means(move |x| {
            let pointer = x.plain_pointer()?;
            let operands = x.values()?.map(|it: Value| it.slice(0, 8 * bytes));
            let old = x.update(pointer, bytes, |step, old| exchanged(step, old, operands).0)?;
            let status = x.step.undef(32);
            x.give(old.zext(class.bits))?;
            x.give(status)
        });
    }
    table.row("DMB", [], [any_of([FOR_LOADS, FOR_ALL])]).not_run(Table::ORDERS).means(|x| {
        let ordering = if x.imm()? == FOR_LOADS { Ordering::ACQUIRE } else { Ordering::SEQ_CST };
        x.step.fence(Order::of_barrier(ordering))
    });
    table.bare("MEMBARRIER", []).not_run(Table::ORDERS).means(|x| x.step.fence(Order::of_compiler_barrier()));
}

fn updates(table: &mut Table, letter: char, bytes: u32, (suffix, ordering): (&str, Ordering)) {
    let (class, bits) = (Size::holding(8 * bytes).class, 8 * bytes);
    let all =
        UPDATES.map(|(name, update)| (format!("LD{name}"), Some(update))).into_iter().chain([("SWP".into(), None)]);
    for (name, update) in all {
        let row = table.row(format!("{name}{suffix}{letter}"), [class], [class.into(), ADDRESS]);
        row.atomic(ordering).means(move |x| {
            check_result_is_kept(x, ordering)?;
            let (operand, pointer) = (x.value()?.slice(0, bits), x.plain_pointer()?);
            let old = x.update(pointer, bytes, |step, old| match update {
                Some(update) => updated(step, update, old, operand),
                None => Change::Update { new: operand, succeeds: None },
            })?;
            x.give(old.zext(class.bits))
        });
    }
    let operands = [class.into(), class.into(), ADDRESS];
    table.row(format!("CAS{suffix}{letter}"), [class], operands).atomic(ordering).means(move |x| {
        let (operands, pointer) = (x.values()?.map(|it: Value| it.slice(0, bits)), x.plain_pointer()?);
        let old = x.update(pointer, bytes, |step, old| exchanged(step, old, operands).0)?;
        x.give(old.zext(class.bits))
    });
}

/// An update into the zero register is no load. So it acquires nothing, and a barrier for loads does not wait for it.
fn check_result_is_kept(x: &Operands, ordering: Ordering) -> Result<()> {
    let orders_loads = |inst: &Inst| inst.opcode.name() == "DMB" && inst.explicit() == [Operand::Imm(FOR_LOADS)];
    let is_ordered =
        || [Ordering::ACQUIRE, Ordering::SEQ_CST].contains(&ordering) || x.step.function().insts().any(orders_loads);
    if x.step.inst.defs[0].vreg().is_none() && is_ordered() {
        return unsupported(
            "a result in a physical register, which as the zero register would not be ordered as a load",
        );
    }
    Ok(())
}
