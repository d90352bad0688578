//! Locked updates and fences. Each update orders all accesses.

use crate::Word;
use crate::generic::atomics::{exchanged, updated};
use crate::generic::{Order, Ordering};
use crate::isa::cpu::Table;
use crate::isa::operations::Binary;
use crate::isa::x86::classes::{accumulators, general};
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::machine::calls::Change;

type FlagsOf = for<'a> fn(Word<'a>, Word<'a>) -> Flags<'a>;

/// The updates that give only flags.
const LOCKED: [(&str, Binary, FlagsOf); 5] = [
    ("ADD", |a, b| a + b, |a, b| Flags::of_sum(a, b)),
    ("SUB", |a, b| a - b, |a, b| Flags::of_difference(a, b)),
    ("AND", |a, b| a & b, |a, b| Flags::of_logic(a & b)),
    ("OR", |a, b| a | b, |a, b| Flags::of_logic(a | b)),
    ("XOR", |a, b| a ^ b, |a, b| Flags::of_logic(a ^ b)),
];

pub(super) fn add(table: &mut Table, mode: Mode) {
    for bits in mode.sizes(8) {
        let (class, [accumulator, _]) = (general(bits), accumulators(bits));
        let (register, memory) = (Place::Register(class), mode.memory(bits));
        let row = table.row(format!("XCHG{bits}rm"), [class], kinds(&[register, memory]));
        row.atomic(Ordering::SEQ_CST).means(move |x| {
            let (new, pointer) = (x.value()?, mode.pointer(x)?);
            // It is also how a store that orders all accesses is made.
            let is_store = x.step.inst.memory.iter().all(|operand| !operand.load);
            let change = if is_store { Change::Overwrite(new) } else { Change::Update { new, succeeds: None } };
            let old = x.update(pointer, bits / 8, |_, _| change)?;
            x.give(old)
        });
        let add = table.row(format!("LXADD{bits}"), [class], kinds(&[register, memory])).sets([EFLAGS]);
        add.atomic(Ordering::SEQ_CST).means(move |x| {
            let (operand, pointer) = (x.value()?, mode.pointer(x)?);
            let old = x.update(pointer, bits / 8, |step, old| updated(step, |old, x| old + x, old, operand))?;
            x.give(old)?;
            Flags::of_sum(old, x.step.plain(operand)).set(x)
        });
        for (name, operation, flags) in LOCKED {
            for source in [register, Place::widest_immediate(bits)] {
                let row = table.row(format!("LOCK_{name}{bits}m{}", source.letter()), [], kinds(&[memory, source]));
                row.sets([EFLAGS]).atomic(Ordering::SEQ_CST).means(move |x| {
                    let (pointer, operand) = (mode.pointer(x)?, source.read(x)?);
                    let old = x.update(pointer, bits / 8, |step, old| updated(step, operation, old, operand))?;
                    flags(old, x.step.plain(operand)).set(x)
                });
            }
        }
        let [add, sub, ..] = LOCKED;
        for (name, (_, operation, flags)) in [("INC", add), ("DEC", sub)] {
            let row = table.row(format!("LOCK_{name}{bits}m"), [], memory.kinds()).sets([EFLAGS]);
            row.atomic(Ordering::SEQ_CST).means(move |x| {
                let (pointer, one) = (mode.pointer(x)?, x.number(bits, 1));
                let old = x.update(pointer, bits / 8, |step, old| updated(step, operation, old, one.into()))?;
                Flags { carry: None, of: None, ..flags(old, one) }.set(x)
            });
        }
        let exchange = table.row(format!("LCMPXCHG{bits}"), [], kinds(&[memory, register]));
        exchange.uses([accumulator]).sets([accumulator, EFLAGS]).atomic(Ordering::SEQ_CST).means(move |x| {
            let (pointer, new, expected) = (mode.pointer(x)?, x.value()?, x.implicit(accumulator)?);
            let old = x.update(pointer, bits / 8, |step, old| exchanged(step, old, [expected, new]).0)?;
            x.set(accumulator, old)?;
            Flags::of_difference(x.step.plain(expected), old).set(x)
        });
    }
    let full = table.bare("MFENCE", []).needs("sse2").not_run(Table::ORDERS);
    full.means(|x| x.step.fence(Order::of_barrier(Ordering::SEQ_CST)));
    // The machine keeps the order of all accesses, but for a load after a store.
    table.bare("MEMBARRIER", []).not_run(Table::ORDERS).means(|x| {
        x.step.doubt("a MEMBARRIER, which may stand for any fence within one thread");
        x.step.fence(Order::of_barrier(Ordering::ACQ_REL))
    });
}
