//! What the instruction sets of CPUs share: a [`table`] whose rows say, as data, which operands an instruction has.
//!
//! That data serves twice. [`checks`] refuses an instruction that the hardware could not encode, so a meaning reads its
//! [`operands`] in order and checks nothing. The tests build instructions from it, and run them.
//!
//! A row names its results and the [`kinds`] of its operands, then what else is to be said of it, and ends with its meaning:
//!
//! ```text
//! table.row("ADDXrr", [X], [X, X]).means(|x| x.binary(|a, b| a + b));
//! ```
//!
//! In every meaning, `x` is the [`Operands`] of the instruction at hand. [`accesses`] and [`symbols`] add to its methods.

mod accesses;
mod checks;
mod features;
mod kinds;
mod operands;
mod symbols;
mod table;
#[cfg(test)]
pub(super) mod tests;

use std::cell::OnceCell;
use std::sync::LazyLock;

use mirtv_ir::target::File;
use mirtv_ir::{Function, Inst, Operand, Target};

pub(super) use self::features::{Catalogue, Features};
pub use self::kinds::{Class, Kind};
pub(super) use self::kinds::{any_of, range};
pub(super) use self::operands::Operands;
pub use self::table::Instruction;
pub(super) use self::table::Table;
use super::{GenericRow, Isa, Row, execute_generic, find_generic};
use crate::float::MadeNans;
use crate::machine::Step;
use crate::{Halt, Result, Value};

/// All that tells one architecture of CPUs from another.
pub(super) struct Architecture {
    /// The generic opcodes and intrinsics that it adds.
    pub generic: &'static [GenericRow],
    /// The machine instructions, for general registers of so many bits.
    pub table: fn(u32) -> &'static Table,
    pub features: &'static LazyLock<Catalogue>,
    /// The size of a `va_list`, if that is modelled.
    pub list_bytes: fn(&Target) -> Option<u32>,
    /// Refuses a source and a target for what no single row can see.
    pub check_pair: fn(&Function, &Function) -> Result<()>,
    pub nans: MadeNans,
    /// Whether a copy from another file into so many bits clears the rest of the unit.
    pub copy_clears_above: fn(File, u32) -> bool,
}

/// An architecture, with the width and the features of one target.
pub(super) struct Cpu {
    architecture: &'static Architecture,
    target: Target,
    features: OnceCell<Features>,
}

impl Cpu {
    pub(super) fn new(architecture: &'static Architecture, target: &Target) -> Cpu {
        Cpu { architecture, target: target.clone(), features: OnceCell::new() }
    }

    fn table(&self) -> &'static Table {
        (self.architecture.table)(self.target.variant().map_or(64, |variant| variant.register_bits))
    }

    fn row_of(&self, inst: &Inst) -> Option<&'static Instruction> {
        let table = self.table();
        table.find(inst).map(|index| &table[index])
    }

    /// Those that the target has.
    pub(super) fn rows(&self) -> impl Iterator<Item = &'static Instruction> + use<> {
        let features = self.features();
        self.table().rows().iter().filter(move |row| row.needs.iter().all(|need| features.meets(need)))
    }

    pub(super) fn has_feature(&self, name: &str) -> Option<bool> {
        let is_known =
            self.target.cpu().is_none_or(|cpu| cpu.starts_with("generic") || self.architecture.features.lists(cpu));
        let has_it = self.features().has(name) || self.target.feature(name) == Some(true);
        (has_it || is_known).then_some(has_it)
    }

    fn features(&self) -> Features {
        *self.features.get_or_init(|| self.architecture.features.of(&self.target))
    }
}

/// The generic rows are numbered first.
impl Isa for Cpu {
    fn decode(&self, inst: &Inst) -> Result<Row> {
        let generic = self.architecture.generic;
        if inst.opcode.is_generic() {
            return find_generic(generic, inst).map(Row).ok_or(Halt::UnknownOpcode);
        }
        let index = self.table().find(inst).ok_or(Halt::UnknownOpcode)?;
        self.table()[index].needs.iter().try_for_each(|need| self.features().check(need))?;
        Ok(Row(generic.len() + index))
    }

    fn execute(&self, Row(index): Row, step: &mut Step) -> Result<()> {
        let generic = self.architecture.generic;
        if let Some(row) = generic.get(index) {
            return execute_generic(row, step);
        }
        let row = &self.table()[index - generic.len()];
        checks::check(row, step, self.features())?;
        (row.meaning)(&mut Operands::new(step, row, self.features()))?;
        step.heed_marks_of_liveness()
    }

    fn check_pair(&self, source: &Function, target: &Function) -> Result<()> {
        (self.architecture.check_pair)(source, target)
    }

    fn load_callee<'a>(&self, step: &mut Step<'_, 'a>) -> Result<Option<(Value<'a>, usize)>> {
        let Some(row) = self.row_of(step.inst) else { return Ok(None) };
        checks::check_first_operands(row, step, self.features())?;
        let mut operands = Operands::new(step, row, self.features());
        (row.meaning)(&mut operands)?;
        Ok(operands.callee.map(|callee| (callee, operands.next)))
    }

    fn has_machine_code(&self) -> bool {
        true
    }

    fn may_keep<'i>(&self, inst: &'i Inst) -> Option<&'i [Operand]> {
        let tied = self.row_of(inst)?.may_keep?;
        inst.operands.get(..tied)
    }

    fn clears_above(&self, inst: Option<&Inst>, file: File, bits: u32) -> bool {
        let Some(inst) = inst else { return (self.architecture.copy_clears_above)(file, bits) };
        let Some(row) = self.row_of(inst) else { return false };
        if row.sets_whole && row.results.is_empty() {
            return (self.architecture.copy_clears_above)(file, bits);
        }
        let mut alike = row.results.iter().filter(|class| (class.file, class.bits) == (file, bits)).peekable();
        alike.peek().is_some() && alike.all(|class| class.clears_above)
    }

    fn made_nans(&self) -> MadeNans {
        self.architecture.nans
    }

    fn list_bytes(&self, target: &Target) -> Option<u32> {
        (self.architecture.list_bytes)(target)
    }
}
