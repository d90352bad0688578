//! Finding an instruction's row.

use std::sync::LazyLock;

use mirtv_ir::Inst;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cpus::Gpu;
use super::floats::generic::FloatRow;
use super::instruction::Instruction;
use super::processor::WaveRow;
use super::{checks, control, floats, generic, kernel, memory, rows};
use crate::isa::{LaneRole, Row};
use crate::machine::Step;
use crate::{Halt, Result, unsupported};

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(Table::new);

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// An opcode has several rows where processors or releases of LLVM differ in its operands. An intrinsic stands
    /// here by its own name.
    by_opcode: FxHashMap<String, SmallVec<[Row; 2]>>,
}

pub(super) enum Entry {
    Wave(WaveRow),
    BufferAtomic(memory::intrinsics::Atomic),
    /// Every processor has the generic opcodes, and their types say the rest.
    Generic(fn(&mut Step) -> Result<()>),
    Float(FloatRow),
    Machine(Box<Instruction>),
}

impl Table {
    fn new() -> Table {
        let mut table = Table::default();
        for &(opcode, meaning) in generic::ROWS {
            table.add(opcode.into(), Entry::Generic(meaning));
        }
        for &row @ (name, ..) in [control::ROWS, kernel::ROWS, memory::intrinsics::ROWS].into_iter().flatten() {
            table.add(name.into(), Entry::Wave(row));
        }
        for (name, atomic) in memory::intrinsics::atomics() {
            table.add(name, Entry::BufferAtomic(atomic));
        }
        for &row @ (name, ..) in floats::generic::ROWS {
            table.add(name.into(), Entry::Float(row));
        }
        for opcode in floats::machine::MODE_OPCODES {
            table.add(opcode.into(), Entry::Generic(floats::machine::refuse_mode));
        }
        for row in rows::all() {
            table.add(row.opcode.clone(), Entry::Machine(Box::new(row)));
        }
        table
    }

    fn add(&mut self, opcode: String, entry: Entry) {
        self.by_opcode.entry(opcode).or_default().push(Row(self.entries.len()));
        self.entries.push(entry);
    }

    pub(super) fn entry(&self, Row(index): Row) -> &Entry {
        &self.entries[index]
    }

    fn rows_of(&self, inst: &Inst) -> Option<&[Row]> {
        let name = inst.intrinsic().unwrap_or(inst.opcode.name());
        self.by_opcode.get(name).map(SmallVec::as_slice)
    }

    /// The rows of one opcode have their masks in the same places.
    pub(super) fn lane_role(&self, inst: &Inst) -> LaneRole {
        match self.rows_of(inst).map(|rows| self.entry(rows[0])) {
            Some(&Entry::Wave((_, role, _))) => role,
            Some(Entry::Machine(row)) => row.lane_role(),
            Some(Entry::Float(("llvm.amdgcn.fcmp", ..))) => LaneRole::Gathers,
            _ => LaneRole::Plain,
        }
    }

    /// The first row that this CPU has and whose operands fit. If there is none, the first misfit says why.
    pub(super) fn decode(&self, gpu: Gpu, inst: &Inst) -> Result<Row> {
        let mut refusal = None;
        for &row in self.rows_of(inst).ok_or(Halt::UnknownOpcode)? {
            match self.entry(row) {
                Entry::Generic(_) | Entry::Float(_) | Entry::Wave(_) | Entry::BufferAtomic(_) => return Ok(row),
                Entry::Machine(machine) if fault!(AnyCpuHasIt) && checks::operands(gpu, machine, inst).is_ok() => {
                    return Ok(row);
                }
                Entry::Machine(machine) if gpu.is_among(machine.cpus) => match checks::operands(gpu, machine, inst) {
                    Ok(()) => return Ok(row),
                    Err(why) => refusal = refusal.or(Some(why)),
                },
                Entry::Machine(_) => {}
            }
        }
        refusal.map_or_else(|| unsupported("this CPU does not have it"), Err)
    }
}
