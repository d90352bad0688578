//! Loads and stores of one register or of a pair, in each addressing mode.

use mirtv_ir::Operand;
use mirtv_ir::target::File;

use crate::generic::Ordering;
use crate::isa::aarch64::classes::{W, X, X_OR_SP, float};
use crate::isa::aarch64::symbols::{PLACE_IN_PAGE, place_in_page};
use crate::isa::cpu::{Class, Kind, Operands, Table, range};
use crate::machine::memory::Pointer;
use crate::{Result, Value, unsupported};

/// What moves between a register and memory.
#[derive(Clone, Copy)]
struct Transfer {
    name: &'static str,
    class: Class,
    bytes: u32,
    signed: bool,
}

const fn plain(name: &'static str, class: Class, bytes: u32) -> Transfer {
    Transfer { name, class, bytes, signed: false }
}

const fn signed(name: &'static str, class: Class, bytes: u32) -> Transfer {
    Transfer { name, class, bytes, signed: true }
}

const SINGLES: [Transfer; 8] = [
    plain("BB", W, 1),
    plain("HH", W, 2),
    plain("B", float(8), 1),
    plain("H", float(16), 2),
    signed("SBW", W, 1),
    signed("SBX", X, 1),
    signed("SHW", W, 2),
    signed("SHX", X, 2),
];

/// These have pairs too.
const WIDE: [Transfer; 6] = [
    plain("W", W, 4),
    plain("X", X, 8),
    plain("S", float(32), 4),
    plain("D", float(64), 8),
    plain("Q", float(128), 16),
    signed("SW", X, 4),
];

#[derive(Clone, Copy)]
enum Addressing {
    /// 12 bits that count the size of the access, or a symbol's place in its page.
    Scaled,
    /// A register of so many bits, whether to extend its sign, and whether it counts the size of the access.
    Indexed(u32),
    /// A signed immediate of `bits` that counts `unit` bytes.
    Signed { bits: u32, unit: u32, update: Writeback },
}

/// Whether the base plus the offset is a result, and whether it is accessed.
#[derive(Clone, Copy, PartialEq)]
enum Writeback {
    Never,
    Before,
    After,
}

const WRITEBACKS: [(&str, Writeback); 3] =
    [("i", Writeback::Never), ("pre", Writeback::Before), ("post", Writeback::After)];

pub(super) fn add(table: &mut Table) {
    for transfer in SINGLES.into_iter().chain(WIDE) {
        let others = [("ui", Addressing::Scaled), ("roW", Addressing::Indexed(32)), ("roX", Addressing::Indexed(64))];
        let signed = WRITEBACKS.map(|(suffix, update)| (suffix, Addressing::Signed { bits: 9, unit: 1, update }));
        for (suffix, mode) in others.into_iter().chain(signed) {
            let stem = if suffix == "i" { "UR" } else { "R" };
            rows(table, &format!("{stem}{}{suffix}", transfer.name), transfer, mode, 1);
        }
    }
    for transfer in WIDE {
        for (suffix, update) in WRITEBACKS {
            let mode = Addressing::Signed { bits: 7, unit: transfer.bytes, update };
            rows(table, &format!("P{}{suffix}", transfer.name), transfer, mode, 2);
            if update == Writeback::Never && !transfer.signed {
                rows(table, &format!("NP{}i", transfer.name), transfer, mode, 2);
            }
        }
    }
    let unscaled = Addressing::Signed { bits: 9, unit: 1, update: Writeback::Never };
    let hints = [
        ("PRFMui", Addressing::Scaled),
        ("PRFMroW", Addressing::Indexed(32)),
        ("PRFMroX", Addressing::Indexed(64)),
        ("PRFUMi", unscaled),
    ];
    for (name, mode) in hints {
        table.row(name, [], [vec![range(0..=23)], mode.kinds()].concat()).means(|x| x.prefetch());
    }
}

/// The load and the store of `count` registers.
fn rows(table: &mut Table, name: &str, transfer: Transfer, mode: Addressing, count: usize) {
    let Transfer { class, bytes, signed, .. } = transfer;
    let (updated, registers) = (mode.updates().then_some(X_OR_SP), vec![class; count]);
    let is_float = class.file != File::General;
    let strength = (count == 1 && bytes <= 8).then_some(Ordering::MONOTONIC);
    table.needing(if is_float { &["fp-armv8"] } else { &[] }, |table| {
        let load = table.row(format!("LD{name}"), updated.into_iter().chain(registers.clone()), mode.kinds());
        load.may_be_atomic(strength).means(move |x| {
            let pointer = mode.pointer(x, bytes)?;
            let loaded = x.load(pointer, bytes * count as u32)?;
            mode.update_base(x, 0)?;
            in_order(x, loaded.split(8 * bytes).collect())?.into_iter().try_for_each(|value| {
                let value = x.extended(value, class.bits, signed);
                x.give(value)
            })
        });
        if signed {
            return;
        }
        let operands = registers.into_iter().map(Kind::from).chain(mode.kinds());
        table.row(format!("ST{name}"), updated, operands).may_be_atomic(strength).means(move |x| {
            let values: Vec<Value> = (0..count).map(|_| Ok(x.value()?.slice(0, 8 * bytes))).collect::<Result<_>>()?;
            let pointer = mode.pointer(x, bytes)?;
            x.store(pointer, Value::concat(&in_order(x, values)?))?;
            mode.update_base(x, count)
        });
    });
}

/// The first of a pair has the lower address in either byte order.
fn in_order<'a>(x: &Operands<'_, '_, 'a>, mut values: Vec<Value<'a>>) -> Result<Vec<Value<'a>>> {
    if x.step.is_big_endian()? {
        values.reverse();
    }
    Ok(values)
}

impl Addressing {
    fn updates(self) -> bool {
        matches!(self, Addressing::Signed { update: Writeback::Before | Writeback::After, .. })
    }

    fn kinds(self) -> Vec<Kind> {
        let base = Kind::Base(X_OR_SP);
        match self {
            Addressing::Scaled => vec![base.or(Kind::Slot), range(0..=4095).or(Kind::Symbol(PLACE_IN_PAGE))],
            Addressing::Indexed(bits) => vec![base, if bits == 32 { W } else { X }.into(), range(0..=1), range(0..=1)],
            Addressing::Signed { bits, .. } => {
                let reach = 1 << (bits - 1);
                vec![if self.updates() { base } else { base.or(Kind::Slot) }, range(-reach..=reach - 1)]
            }
        }
    }

    fn pointer<'a>(self, x: &mut Operands<'_, '_, 'a>, bytes: u32) -> Result<Pointer<'a>> {
        x.pointer(|x| {
            let base = x.value()?;
            let offset = match self {
                Addressing::Scaled if x.symbol_flags().is_some() => {
                    // The instruction has no room for the low bits, and the linker refuses to drop them.
                    let offset = place_in_page(x)?;
                    let is_misaligned = (offset & (bytes - 1)).any();
                    if x.step.names_global_of_unstated_alignment() {
                        x.step.doubt_if("the alignment of a global that states none", is_misaligned);
                    }
                    x.step.ub_if(is_misaligned);
                    offset
                }
                Addressing::Scaled => x.imm_word(64)? * bytes,
                Addressing::Indexed(bits) => {
                    // The index is followed by whether it is signed, and then by whether it is scaled.
                    let is_plain = bits == 64 && x.step.imm(x.next + 2)? == 0;
                    let index = if is_plain { x.exact_word()? } else { x.as_number(|x| x.exact_word())? };
                    index.resize(64, x.imm()? != 0) << (x.count()? * bytes.ilog2())
                }
                Addressing::Signed { unit, update, .. } => {
                    let scale = if update == Writeback::After { 0 } else { unit };
                    x.imm_word(64)? * scale
                }
            };
            // Any mark makes the access undefined, so it does not matter which bits of the sum have one.
            Ok(Value { bits: base.bits + offset, ..base })
        })
    }

    /// Gives the new base, if there is one. The old one is the operand of this index.
    fn update_base(self, x: &mut Operands, base: usize) -> Result<()> {
        let Addressing::Signed { unit, update: Writeback::Before | Writeback::After, .. } = self else { return Ok(()) };
        let updated = &x.step.inst.defs[0].reg;
        if x.step.inst.operands[..base].iter().filter_map(Operand::reg).any(|stored| stored.reg == *updated) {
            return unsupported("a store of the base that it updates");
        }
        x.next = base;
        let moved = x.word()? + x.imm_word(64)? * unit;
        x.give(moved)
    }
}
