//! Constants and addresses, and the loads and stores through them.
//!
//! `%lo` of an address is its low 12 bits, signed, and `%hi` is the rest, so that their sum is the address. `LUI` holds
//! only 32 bits of that rest, and a linker refuses a program in which it needs more. So the meaning is exact for every
//! program that links, and a proof holds for those addresses and for more.

use mirtv_ir::{Reg, RegOperand};

use super::generic::vector_bytes;
use super::{SIMM12, float, general};
use crate::generic::Ordering;
use crate::isa::cpu::{Class, Kind, Operands, Table, range};
use crate::machine::Side;
use crate::machine::memory::Pointer;
use crate::{Result, Value, Word, unsupported};

const HIGH: &str = "riscv-hi";
const LOW: &str = "riscv-lo";
/// The same of a thread-local variable's offset from `$x4`.
const THREAD_HIGH: &str = "riscv-tprel-hi";
const THREAD_LOW: &str = "riscv-tprel-lo";

pub(super) fn add(table: &mut Table, xlen: u32) {
    let class = general(xlen);
    table.row("LUI", [class], [range(0..=0xf_ffff).or(Kind::Symbol(HIGH)).or(Kind::Symbol(THREAD_HIGH))]).means(
        move |x| {
            let upper = upper(x, xlen)?;
            x.give_address(upper)
        },
    );
    table.row("ADDI", [class], [Kind::from(class).or(Kind::Slot), offset_kind()]).means(move |x| {
        let sum = x.word()? + offset(x, xlen)?;
        x.give_address(sum)
    });
    table.row("PseudoMovImm", [class], [Kind::any_number(xlen)]).means(move |x| {
        let value = x.imm_word(xlen)?;
        x.give(value)
    });
    table.row("PseudoMovAddr", [class], [HIGH, LOW].map(Kind::Symbol)).means(move |x| {
        let address = upper(x, xlen)? + offset(x, xlen)?;
        x.give_address(address)
    });
    table.row("PseudoLLA", [class], [Kind::Symbol("")]).means(move |x| {
        let address = x.symbol(xlen)?;
        x.give_address(address)
    });
    table.row("PseudoLGA", [class], [Kind::Symbol("")]).means(move |x| {
        let address = x.address_from_got(xlen)?;
        x.give_address(address)
    });
    let operands = [class.into(), Kind::Fixed("x4"), Kind::Symbol("riscv-tprel-add")];
    table.row("PseudoAddTPRel", [class], operands).not_run(Table::IN_THREAD).means(move |x| {
        let is_thread_pointer = |def: &RegOperand| matches!(&def.reg, Reg::Physical(name) if name.starts_with("x4"));
        if x.step.function().insts().any(|inst| inst.writes().any(is_thread_pointer)) {
            return unsupported("a function that sets the thread pointer");
        }
        let (offset, _, [_, thread]) = (x.word()?, x.skip()?, x.thread_local(xlen)?);
        x.give(offset + thread)
    });
    table.bare("PseudoReadVLENB", [class]).needs("zve32x").means(|x| {
        let bytes = vector_bytes(x.step);
        x.give(bytes)
    });
    for (letter, bytes) in [('B', 1), ('H', 2), ('W', 4), ('D', 8)].into_iter().filter(|(_, bytes)| 8 * bytes <= xlen) {
        load(table, format!("L{letter}"), xlen, class, bytes, true);
        if 8 * bytes < xlen {
            load(table, format!("L{letter}U"), xlen, class, bytes, false);
        }
        store(table, format!("S{letter}"), xlen, class, bytes);
    }
    for (letter, bytes, need) in [('H', 2, "zfhmin"), ('W', 4, "f"), ('D', 8, "d")] {
        table.needing(&[need], |table| {
            load(table, format!("FL{letter}"), xlen, float(8 * bytes), bytes, false);
            store(table, format!("FS{letter}"), xlen, float(8 * bytes), bytes);
        });
    }
}

/// An aligned access of up to a register is atomic. Fences give it any stronger ordering.
fn strength(xlen: u32, bytes: u32) -> Option<Ordering> {
    (8 * bytes <= xlen).then_some(Ordering::MONOTONIC)
}

fn load(table: &mut Table, name: String, xlen: u32, class: Class, bytes: u32, signed: bool) {
    table.row(name, [class], address_kinds(xlen)).may_be_atomic(strength(xlen, bytes)).means(move |x| {
        let pointer = pointer(x, xlen)?;
        let loaded = x.load(pointer, bytes)?;
        let value = x.extended(loaded, class.bits, signed);
        x.give(value)
    });
}

fn store(table: &mut Table, name: String, xlen: u32, class: Class, bytes: u32) {
    let operands = [class.into()].into_iter().chain(address_kinds(xlen));
    table.row(name, [], operands).may_be_atomic(strength(xlen, bytes)).means(move |x| {
        let (value, pointer) = (x.value()?.slice(0, 8 * bytes), pointer(x, xlen)?);
        x.store(pointer, value)
    });
}

fn offset_kind() -> Kind {
    range(SIMM12).or(Kind::Symbol(LOW)).or(Kind::Symbol(THREAD_LOW))
}

fn address_kinds(xlen: u32) -> [Kind; 2] {
    [Kind::Base(general(xlen)).or(Kind::Slot), offset_kind()]
}

fn pointer<'a>(x: &mut Operands<'_, '_, 'a>, xlen: u32) -> Result<Pointer<'a>> {
    x.pointer(|x| {
        let base = x.value()?;
        // Any mark makes the access undefined, so it does not matter which bits of the sum have one.
        Ok(Value { bits: base.bits + offset(x, xlen)?, ..base })
    })
}

/// A simm12 or a `%lo`, to be added to what was just read.
fn offset<'a>(x: &mut Operands<'_, '_, 'a>, xlen: u32) -> Result<Word<'a>> {
    match x.symbol_flags() {
        None => x.imm_word(xlen),
        Some(THREAD_LOW) => x.thread_local(xlen).map(|[address, thread]| low_part(address - thread)),
        Some(_) => x.symbol_beside_its_part(xlen).map(low_part),
    }
}

/// A uimm20 or a `%hi`, in its place above the low 12 bits.
fn upper<'a>(x: &mut Operands<'_, '_, 'a>, xlen: u32) -> Result<Word<'a>> {
    match x.symbol_flags() {
        None => Ok((x.imm_word(32)? << 12).sext(xlen)),
        Some(THREAD_HIGH) => {
            x.thread_local(xlen).map(|[address, thread]| address - low_part(address - thread) - thread)
        }
        Some(_) => {
            let address = x.symbol(xlen)?;
            let high_part = address - low_part(address);
            // A pass may rely on its input being a program that links.
            if x.step.side() == Side::Source {
                x.step.ub_if(!high_part.fits(32, true));
            }
            Ok(high_part)
        }
    }
}

fn low_part(address: Word) -> Word {
    address.slice(0, 12).sext(address.width())
}
