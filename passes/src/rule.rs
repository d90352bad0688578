//! Rules, and the tables that order them for each opcode.

use std::sync::Arc;

use mirtv_ir::{Inst, Op, VReg};

use crate::{Builder, Pass};

/// A named rewrite of one instruction, for [`Lowering::with_rule`](crate::Lowering::with_rule).
///
/// The action reads the instruction from the [`Builder`], builds its replacement there, and returns the registers
/// that stand for its results, or `None` to leave it to the next rule. What it builds need not be legal: the
/// legalizer goes on with it.
#[derive(Clone)]
pub struct Rule {
    pub(crate) pass: Pass,
    ops: Vec<Op>,
    name: &'static str,
    action: Action,
}

impl Rule {
    /// A rule of the legalizer for each of `ops`.
    pub fn new<R: Outcome>(
        name: &'static str,
        ops: &[Op],
        action: impl Fn(&Builder) -> R + Send + Sync + 'static,
    ) -> Rule {
        Rule { pass: Pass::Legalizer, ops: ops.to_vec(), name, action: erase(action) }
    }

    /// The same rule, run by the combiner instead.
    pub fn in_combiner(self) -> Rule {
        Rule { pass: Pass::Combiner, ..self }
    }
}

/// What an action may return: a register for each result of the instruction, or an `Option` of that.
pub trait Outcome {
    fn into_results(self) -> Option<Vec<VReg>>;
}

impl Outcome for () {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(Vec::new())
    }
}

impl Outcome for VReg {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(vec![self])
    }
}

impl<const N: usize> Outcome for [VReg; N] {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(self.to_vec())
    }
}

impl Outcome for Vec<VReg> {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(self)
    }
}

impl<T: Outcome> Outcome for Option<T> {
    fn into_results(self) -> Option<Vec<VReg>> {
        self?.into_results()
    }
}

pub(crate) type Action = Arc<dyn Fn(&Builder) -> Option<Vec<VReg>> + Send + Sync>;
pub(crate) type Condition = fn(&Builder) -> bool;

pub(crate) fn erase<R: Outcome>(action: impl Fn(&Builder) -> R + Send + Sync + 'static) -> Action {
    Arc::new(move |b| action(b).into_results())
}

pub(crate) fn always(_: &Builder) -> bool {
    true
}

/// A line of a table. The first whose condition holds decides, unless it is a rule that declines.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) when: Condition,
    pub(crate) step: Step,
}

#[derive(Clone)]
pub(crate) enum Step {
    /// The instruction may stand in the pass's output.
    Legal,
    /// No later line applies. The instruction is an error unless it dies.
    Stop,
    /// What a custom rule builds is type-checked at once, so that an error names it.
    Rule { name: &'static str, action: Action, is_custom: bool },
}

/// One pass's lines for each opcode, with a last row for all that are not an [`Op`].
#[derive(Clone)]
pub(crate) struct Table {
    rows: Vec<Vec<Entry>>,
}

impl Table {
    pub(crate) fn new() -> Table {
        Table { rows: vec![Vec::new(); Op::ALL.len() + 1] }
    }

    pub(crate) fn ops(&mut self, ops: &[Op]) -> Rows<'_> {
        Rows { table: self, rows: ops.iter().map(|&op| op as usize).collect() }
    }

    /// The row of a target's own instructions.
    pub(crate) fn others(&mut self) -> Rows<'_> {
        Rows { table: self, rows: vec![Op::ALL.len()] }
    }

    pub(crate) fn row(&self, inst: &Inst) -> &[Entry] {
        &self.rows[inst.op().map_or(Op::ALL.len(), |op| op as usize)]
    }

    pub(crate) fn is_legal(&self, b: &Builder) -> bool {
        let mut verdicts = self.row(b.inst()).iter().filter(|entry| !matches!(entry.step, Step::Rule { .. }));
        verdicts.find(|entry| (entry.when)(b)).is_some_and(|entry| matches!(entry.step, Step::Legal))
    }

    /// Whether an opcode is legal at some type, or has a rule.
    pub(crate) fn covers(&self, op: Op) -> bool {
        self.rows[op as usize].iter().any(|entry| !matches!(entry.step, Step::Stop))
    }

    /// In alphabetical order.
    pub(crate) fn rule_names(&self) -> Vec<&'static str> {
        let name = |entry: &Entry| if let Step::Rule { name, .. } = entry.step { Some(name) } else { None };
        let mut names: Vec<_> = self.rows.iter().flatten().filter_map(name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(crate) fn prepend(&mut self, rule: &Rule) {
        for &op in &rule.ops {
            let step = Step::Rule { name: rule.name, action: rule.action.clone(), is_custom: true };
            self.rows[op as usize].insert(0, Entry { when: always, step });
        }
    }

    pub(crate) fn replace(&mut self, old: &str, new: &Action) {
        for entry in self.rows.iter_mut().flatten() {
            if let Step::Rule { name, action, is_custom } = &mut entry.step
                && *name == old
            {
                (*action, *is_custom) = (new.clone(), true);
            }
        }
    }
}

/// Adds lines to the rows of several opcodes at once.
pub(crate) struct Rows<'a> {
    table: &'a mut Table,
    rows: Vec<usize>,
}

impl Rows<'_> {
    pub(crate) fn legal(&mut self, when: Condition) -> &mut Self {
        self.push(Entry { when, step: Step::Legal })
    }

    pub(crate) fn stop(&mut self, when: Condition) -> &mut Self {
        self.push(Entry { when, step: Step::Stop })
    }

    pub(crate) fn rule<R: Outcome + 'static>(
        &mut self,
        name: &'static str,
        when: Condition,
        action: fn(&Builder) -> R,
    ) -> &mut Self {
        self.push(Entry { when, step: Step::Rule { name, action: erase(action), is_custom: false } })
    }

    /// A rule for whatever the lines above have left.
    pub(crate) fn lower<R: Outcome + 'static>(&mut self, name: &'static str, action: fn(&Builder) -> R) -> &mut Self {
        self.rule(name, always, action)
    }

    /// Adds lines only on a CPU that has some feature.
    pub(crate) fn only_if(&mut self, has_feature: bool, lines: fn(&mut Self) -> &mut Self) -> &mut Self {
        if has_feature { lines(self) } else { self }
    }

    fn push(&mut self, entry: Entry) -> &mut Self {
        self.rows.iter().for_each(|&row| self.table.rows[row].push(entry.clone()));
        self
    }
}
