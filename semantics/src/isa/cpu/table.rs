//! The rows of a CPU's table, and how one is written.

use std::ops::Index;

use mirtv_ir::{FloatFormat, Inst};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Class, Kind, Operands};
use crate::Result;
use crate::generic::Ordering;

type Meaning = dyn Fn(&mut Operands) -> Result<()> + Send + Sync;

/// A row: one opcode, with one list of operands.
pub struct Instruction {
    pub name: String,
    /// The registers left of `=`.
    pub results: Vec<Class>,
    /// The explicit operands, in LLVM's order.
    pub operands: Vec<Kind>,
    /// The physical registers that it reads, and those that it writes, in LLVM's order.
    pub uses: Vec<&'static str>,
    pub sets: Vec<&'static str>,
    /// Whether those that it writes lose the bits above them, where a copy into such a register clears those.
    pub(super) sets_whole: bool,
    /// If it either clears the bits above its result or leaves that register alone, how many operands are tied to it.
    pub(super) may_keep: Option<usize>,
    /// Features. Where one has several names between `|`, any of those is enough.
    pub needs: Vec<&'static str>,
    /// The ordering that it guarantees as an atomic access, if it can be one.
    pub(crate) strength: Option<Ordering>,
    /// Whether it is never anything else.
    pub is_atomic: bool,
    /// The format of the floats that it reads, or else of those that it gives.
    pub floats: Option<FloatFormat>,
    /// The format of its results, if a NaN among them is the machine's choice.
    pub makes_nans: Option<FloatFormat>,
    /// Why the tests cannot run it, if they cannot.
    pub not_run: Option<&'static str>,
    pub(super) meaning: Box<Meaning>,
}

#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Instruction>,
    /// A name has several rows where LLVM's releases differ in its operands. The newest comes first.
    by_name: FxHashMap<String, SmallVec<[usize; 1]>>,
    /// What the rows that are being added need.
    needs: Vec<&'static str>,
}

/// Why rows cannot be run alone.
impl Table {
    pub(crate) const TRAPS: &str = "it traps";
    pub(crate) const CALLS: &str = "it is a call";
    pub(crate) const ORDERS: &str = "only another thread could see what it does";
    pub(crate) const IN_SWITCH: &str = "it is a step from a jump table to a branch, whose addresses are not modelled";
    pub(crate) const IN_THREAD: &str = "it needs thread-local storage, which the driver does not set up";
    pub(crate) const IS_OLD: &str = "only earlier releases of LLVM have this form";
}

impl Table {
    /// Starts a row, which [`Draft::means`] adds.
    pub(crate) fn row<K: Into<Kind>>(
        &mut self,
        name: impl Into<String>,
        results: impl IntoIterator<Item = Class>,
        operands: impl IntoIterator<Item = K>,
    ) -> Draft<'_> {
        let row = Instruction {
            name: name.into(),
            results: results.into_iter().collect(),
            operands: operands.into_iter().map(Into::into).collect(),
            uses: Vec::new(),
            sets: Vec::new(),
            sets_whole: false,
            may_keep: None,
            needs: self.needs.clone(),
            strength: None,
            is_atomic: false,
            floats: None,
            makes_nans: None,
            not_run: None,
            meaning: Box::new(|_| Ok(())),
        };
        Draft { table: self, row }
    }

    /// A row with no explicit operand.
    pub(crate) fn bare(&mut self, name: impl Into<String>, results: impl IntoIterator<Item = Class>) -> Draft<'_> {
        self.row::<Kind>(name, results, [])
    }

    /// Each row that `add` adds needs these features too.
    pub(crate) fn needing(&mut self, needs: &[&'static str], add: impl FnOnce(&mut Table)) {
        let outer = self.needs.len();
        self.needs.extend(needs);
        add(self);
        self.needs.truncate(outer);
    }

    /// The row of the opcode with as many operands, or else its newest, whose check then says what is wrong.
    pub(super) fn find(&self, inst: &Inst) -> Option<usize> {
        let rows = self.by_name.get(inst.opcode.name())?;
        let fitting = rows.iter().find(|&&index| self.rows[index].operands.len() == inst.explicit().len());
        fitting.or(rows.first()).copied()
    }

    pub(crate) fn rows(&self) -> &[Instruction] {
        &self.rows
    }
}

impl Index<usize> for Table {
    type Output = Instruction;

    fn index(&self, index: usize) -> &Instruction {
        &self.rows[index]
    }
}

/// A row that is being written. Each method sets the field of [`Instruction`] that it is named for.
#[must_use]
pub(crate) struct Draft<'t> {
    table: &'t mut Table,
    row: Instruction,
}

impl Draft<'_> {
    pub(crate) fn uses(mut self, registers: impl IntoIterator<Item = &'static str>) -> Self {
        self.row.uses.extend(registers);
        self
    }

    pub(crate) fn sets(mut self, registers: impl IntoIterator<Item = &'static str>) -> Self {
        self.row.sets.extend(registers);
        self
    }

    /// The same where it always writes them, and does not merely name them.
    pub(crate) fn sets_whole(mut self, registers: impl IntoIterator<Item = &'static str>) -> Self {
        self.row.sets_whole = true;
        self.sets(registers)
    }

    pub(crate) fn may_keep(mut self, tied: Option<usize>) -> Self {
        self.row.may_keep = tied;
        self
    }

    pub(crate) fn needs(mut self, need: &'static str) -> Self {
        self.row.needs.push(need);
        self
    }

    /// A plain access, which is atomic if its memory operand says so.
    pub(crate) fn may_be_atomic(mut self, strength: Option<Ordering>) -> Self {
        self.row.strength = strength;
        self
    }

    pub(crate) fn atomic(mut self, strength: Ordering) -> Self {
        self.row.strength = Some(strength);
        self.row.is_atomic = true;
        self
    }

    /// `None` says nothing, here and in [`makes_floats`](Self::makes_floats).
    pub(crate) fn reads_floats(mut self, format: impl Into<Option<FloatFormat>>) -> Self {
        self.row.floats = format.into().or(self.row.floats);
        self
    }

    /// For results among which a NaN is the machine's choice.
    pub(crate) fn makes_floats(mut self, format: impl Into<Option<FloatFormat>>) -> Self {
        if let Some(format) = format.into() {
            self.row.floats.get_or_insert(format);
            self.row.makes_nans = Some(format);
        }
        self
    }

    pub(crate) fn not_run(mut self, why: impl Into<Option<&'static str>>) -> Self {
        self.row.not_run = why.into();
        self
    }

    /// Adds the row to its table.
    pub(crate) fn means(mut self, meaning: impl Fn(&mut Operands) -> Result<()> + Send + Sync + 'static) {
        self.row.meaning = Box::new(meaning);
        self.table.by_name.entry(self.row.name.clone()).or_default().push(self.table.rows.len());
        self.table.rows.push(self.row);
    }
}
