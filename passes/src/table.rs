//! The table of a pass: for each opcode, the lines that say what is legal and which rule takes the rest.

use std::sync::Arc;

use mirtv_ir::{Inst, Op, Type};

use crate::rule::{Action, erase};
use crate::{Builder, Outcome, Rule};

type Condition = Arc<dyn Fn(&Builder) -> bool + Send + Sync>;

fn always(_: &Builder) -> bool {
    true
}

/// A line of a table. The first whose condition holds decides, unless it is a rule that declines.
#[derive(Clone)]
pub(crate) struct Entry {
    when: Condition,
    pub(crate) step: Step,
}

impl Entry {
    pub(crate) fn applies(&self, b: &Builder) -> bool {
        (self.when)(b)
    }
}

#[derive(Clone)]
pub(crate) enum Step {
    /// The instruction may stand in the pass's output.
    Legal,
    /// No later line applies. The combiner leaves the instruction; in another pass it is an error unless it dies.
    Unsupported,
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

    pub(crate) fn ops(&mut self, ops: &[Op]) -> RuleSet<'_> {
        RuleSet { table: self, rows: ops.iter().map(|&op| op as usize).collect() }
    }

    pub(crate) fn ops_where(&mut self, is_wanted: impl Fn(Op) -> bool) -> RuleSet<'_> {
        self.ops(&Vec::from_iter(Op::ALL.iter().copied().filter(|&op| is_wanted(op))))
    }

    /// The row of all that is not an [`Op`], such as a target's own instructions.
    pub(crate) fn other_opcodes(&mut self) -> RuleSet<'_> {
        RuleSet { table: self, rows: vec![Op::ALL.len()] }
    }

    pub(crate) fn row(&self, inst: &Inst) -> &[Entry] {
        &self.rows[inst.op().map_or(Op::ALL.len(), |op| op as usize)]
    }

    pub(crate) fn is_legal(&self, b: &Builder) -> bool {
        let mut verdicts = self.row(b.inst()).iter().filter(|entry| !matches!(entry.step, Step::Rule { .. }));
        verdicts.find(|entry| entry.applies(b)).is_some_and(|entry| matches!(entry.step, Step::Legal))
    }

    /// Whether an opcode is legal at some type, or has a rule.
    pub(crate) fn covers(&self, op: Op) -> bool {
        self.rows[op as usize].iter().any(|entry| !matches!(entry.step, Step::Unsupported))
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
            self.rows[op as usize].insert(0, Entry { when: Arc::new(always), step });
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

/// Adds lines to the rows of several opcodes at once, as LLVM's `LegalizeRuleSet` does.
///
/// An opcode may be in several sets. Its lines are tried in the order in which they were added.
pub(crate) struct RuleSet<'a> {
    table: &'a mut Table,
    rows: Vec<usize>,
}

impl RuleSet<'_> {
    pub(crate) fn legal_if(&mut self, when: impl Fn(&Builder) -> bool + Send + Sync + 'static) -> &mut Self {
        self.push(Entry { when: Arc::new(when), step: Step::Legal })
    }

    pub(crate) fn always_legal(&mut self) -> &mut Self {
        self.legal_if(always)
    }

    /// Legal if the first result has one of these types.
    pub(crate) fn legal_for(&mut self, types: &'static [Type]) -> &mut Self {
        self.legal_if(move |b| types.contains(&b.ty()))
    }

    /// Legal if the results and then the operands have the types of one of these lists.
    pub(crate) fn legal_for_types(&mut self, lists: &'static [&'static [Type]]) -> &mut Self {
        self.legal_if(move |b| lists.iter().any(|types| b.types().eq(types.iter().copied())))
    }

    /// Legal if each result and each operand has this type.
    pub(crate) fn legal_if_all_are(&mut self, ty: Type) -> &mut Self {
        self.legal_if(move |b| b.types().all(|other| other == ty))
    }

    /// Keeps the instruction from all later lines.
    pub(crate) fn unsupported_if(&mut self, when: fn(&Builder) -> bool) -> &mut Self {
        self.push(Entry { when: Arc::new(when), step: Step::Unsupported })
    }

    /// A rule, which traces and findings show by `name`. An action that gives `None` leaves it to the next line.
    pub(crate) fn rule_if<R: Outcome + 'static>(
        &mut self,
        name: &'static str,
        when: fn(&Builder) -> bool,
        action: fn(&Builder) -> R,
    ) -> &mut Self {
        self.push(Entry { when: Arc::new(when), step: Step::Rule { name, action: erase(action), is_custom: false } })
    }

    /// A rule for whatever the lines above have left.
    pub(crate) fn rule<R: Outcome + 'static>(&mut self, name: &'static str, action: fn(&Builder) -> R) -> &mut Self {
        self.rule_if(name, always, action)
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
