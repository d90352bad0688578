//! Loads and stores.

use super::addresses::{offset, offset_kind};
use super::classes::{float, general};
use crate::generic::Ordering;
use crate::isa::cpu::{Class, Kind, Operands, Table};
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::memory::Pointer;
use crate::{Result, Value};

pub(super) fn add(table: &mut Table, xlen: u32) {
    let class = general(xlen);
    for (letter, bytes) in [('B', 1), ('H', 2), ('W', 4), ('D', 8)].into_iter().filter(|(_, bytes)| 8 * bytes <= xlen) {
        load(table, format!("L{letter}"), xlen, class, bytes, SIGNED);
        if 8 * bytes < xlen {
            load(table, format!("L{letter}U"), xlen, class, bytes, UNSIGNED);
        }
        store(table, format!("S{letter}"), xlen, class, bytes);
    }
    for (letter, bytes, need) in [('H', 2, "zfhmin"), ('W', 4, "f"), ('D', 8, "d")] {
        table.needing(&[need], |table| {
            load(table, format!("FL{letter}"), xlen, float(8 * bytes), bytes, UNSIGNED);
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
