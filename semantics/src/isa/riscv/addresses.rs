//! Constants and addresses.
//!
//! `%lo` of an address is its low 12 bits, signed, and `%hi` is the rest, so that their sum is the address. `LUI` holds
//! only 32 bits of that rest, and a linker refuses a program in which it needs more. So the meaning is exact for every
//! program that links, and a proof holds for those addresses and for more.

use mirtv_ir::RegOperand;

use super::classes::{SIMM12, general};
use super::generic::vector_bytes;
use crate::isa::cpu::{Kind, Operands, Table, range};
use crate::isa::operations::SIGNED;
use crate::machine::Side;
use crate::{Result, Word, unsupported};

const HIGH: &str = "riscv-hi";
const LOW: &str = "riscv-lo";
/// The same of a thread-local variable's offset from `$x4`.
const THREAD_HIGH: &str = "riscv-tprel-hi";
const THREAD_LOW: &str = "riscv-tprel-lo";

pub(super) fn add(table: &mut Table, xlen: u32) {
    let class = general(xlen);
    let row = table.row("LUI", [class], [range(0..=0xf_ffff).or(Kind::Symbol(HIGH)).or(Kind::Symbol(THREAD_HIGH))]);
    row.means(move |x| {
        let upper = upper(x, xlen)?;
        x.give_address(upper)
    });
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
        let is_thread_pointer = |def: &RegOperand| def.physical_name().is_some_and(|name| name.starts_with("x4"));
        if x.step.function().insts().any(|inst| inst.writes().any(is_thread_pointer)) {
            return unsupported("a function that sets the thread pointer");
        }
        let (offset, _x4) = (x.word()?, x.skip()?);
        let [_, thread] = x.thread_local(xlen)?;
        x.give(offset + thread)
    });
    table.bare("PseudoReadVLENB", [class]).needs("zve32x").means(|x| {
        let bytes = vector_bytes(x.step);
        x.give(bytes)
    });
}

pub(super) fn offset_kind() -> Kind {
    range(SIMM12).or(Kind::Symbol(LOW)).or(Kind::Symbol(THREAD_LOW))
}

/// A simm12 or a `%lo`, to be added to what was just read.
pub(super) fn offset<'a>(x: &mut Operands<'_, '_, 'a>, xlen: u32) -> Result<Word<'a>> {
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
                x.step.ub_if(!high_part.fits(32, SIGNED));
            }
            Ok(high_part)
        }
    }
}

fn low_part(address: Word) -> Word {
    address.slice(0, 12).sext(address.width())
}
