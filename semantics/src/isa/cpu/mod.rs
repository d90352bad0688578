//! What the instruction sets of CPUs share: a table whose rows say, as data, which operands an instruction has.
//!
//! That data serves twice. [`kinds`] refuses an instruction that the hardware could not encode, so a meaning reads its
//! [`operands`] in order and checks nothing. The tests build instructions from it, and run them.

mod accesses;
mod features;
mod kinds;
mod operands;
mod table;
#[cfg(test)]
pub(super) mod tests;

use std::cell::OnceCell;
use std::sync::LazyLock;

pub(super) use features::{Catalogue, Features};
pub use kinds::{Class, Kind};
pub(super) use kinds::{any_of, range};
use mirtv_ir::target::File;
use mirtv_ir::{Function, Inst, Operand, Target};
pub(super) use operands::Operands;
pub use table::Instruction;
pub(super) use table::Table;

use super::{GenericRow, Isa, Row, execute_generic, find_generic};
use crate::float::MadeNans;
use crate::machine::Step;
use crate::{Halt, Result, Value};

pub(super) struct Architecture {
    /// The generic opcodes and intrinsics that it adds.
    pub generic: &'static [GenericRow],
    /// The machine instructions, for general registers of so many bits.
    pub table: fn(u32) -> &'static Table,
    pub features: &'static LazyLock<Catalogue>,
    pub list_bytes: fn(&Target) -> Option<u32>,
    /// Refuses a source and a target for what no single row can see.
    pub check_pair: fn(&Function, &Function) -> Result<()>,
    pub nans: MadeNans,
    /// Whether a copy from another file into so many bits clears the rest of the unit.
    pub copy_clears_above: fn(File, u32) -> bool,
}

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

    /// Those that the target has.
    pub(super) fn rows(&self) -> impl Iterator<Item = &'static Instruction> + use<> {
        let features = self.features();
        self.table().rows().iter().filter(move |row| row.needs.iter().all(|need| features.meet(need)))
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
        kinds::check(row, step, self.features())?;
        (row.meaning)(&mut Operands::new(step, row, self.features()))?;
        step.heed_marks_of_liveness()
    }

    fn check_pair(&self, source: &Function, target: &Function) -> Result<()> {
        (self.architecture.check_pair)(source, target)
    }

    fn load_callee<'a>(&self, step: &mut Step<'_, 'a>) -> Result<Option<(Value<'a>, usize)>> {
        let Some(row) = self.table().find(step.inst).map(|index| &self.table()[index]) else { return Ok(None) };
        kinds::check_first_operands(row, step, self.features())?;
        let mut operands = Operands::new(step, row, self.features());
        (row.meaning)(&mut operands)?;
        Ok(operands.callee.map(|callee| (callee, operands.next)))
    }

    fn has_machine_code(&self) -> bool {
        true
    }

    fn may_keep<'i>(&self, inst: &'i Inst) -> Option<&'i [Operand]> {
        inst.operands.get(..self.table()[self.table().find(inst)?].may_keep?)
    }

    fn clears_above(&self, inst: Option<&Inst>, file: File, bits: u32) -> bool {
        let Some(inst) = inst else { return (self.architecture.copy_clears_above)(file, bits) };
        let Some(row) = self.table().find(inst).map(|index| &self.table()[index]) else { return false };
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
