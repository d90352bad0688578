//! The functions of one compilation, each checked against its IR.
//!
//! Where the IR has no meaning here, the output of `llc`'s translator is the source instead. That is only one of the lowerings
//! which the IR allows, so SelectionDAG may be proved against it, and not refuted.

use mirtv_ir::{Function, Globals, Inst};
use mirtv_llvm::{Compilation, Lowered, OwnPasses, Part};
use mirtv_proofs::{Checker, Verdict};
use mirtv_semantics::RESTS_ON_ACCURACY;

use super::bisect::{Bisection, Stages};
use super::checking::{outcome, parallel_map};
use super::confirm::confirm_in_ir;
use super::source::SourceModule;
use super::{Checked, Error, Origin, Outcome, Scope};

/// A module, and the passes of `llc`'s own pipeline that are checked on it.
pub(super) struct Compiled<'a> {
    pub checker: &'a Checker,
    pub compilation: &'a Compilation,
    pub own: &'a OwnPasses,
    /// How many of the checkable passes, or all.
    pub count: Option<usize>,
    pub confirm: bool,
}

/// One function of a part, and what has come of it so far.
struct Row {
    /// Among the functions of its part.
    position: usize,
    source: Function,
    checked: Checked,
}

/// What came of the check of a function against its IR.
enum Attempt {
    /// The outcome stands.
    Final { source: Box<Function>, outcome: Outcome },
    /// It is `unsupported` for this reason, and the translator's output is to be tried as the source.
    FallBack {
        why: String,
        /// The outcome against the output of the first pass, if that has been checked already.
        against_first: Option<Outcome>,
    },
}

impl Compiled<'_> {
    /// Checks the functions that are wanted, by their position in the module.
    pub(super) fn check(&self, is_wanted: impl Fn(usize) -> bool) -> Result<(Scope, Vec<(Function, Checked)>), Error> {
        let mut all = Vec::new();
        let mut positions = 0..;
        for mut part in self.compilation.run(self.own, self.count)? {
            let mut pairs = std::mem::take(&mut part.functions);
            pairs.retain(|_| positions.next().is_some_and(&is_wanted));
            all.extend(self.check_part(&part, pairs)?);
        }
        let mut passes = vec![self.own.selector().to_owned()];
        passes.extend_from_slice(self.passes());
        Ok((Scope { is_translated: true, ..Scope::of(&passes) }, all))
    }

    fn passes(&self) -> &[String] {
        let checkable = self.own.checkable();
        &checkable[..self.count.unwrap_or(usize::MAX).min(checkable.len())]
    }

    /// Whether the first pass is GlobalISel's translator, and there are others that can be checked against its output.
    fn goes_past_translator(&self) -> bool {
        self.own.is_global() && self.passes().len() >= 2
    }

    /// `pairs` has each function as the first pass leaves it, and as the last does.
    fn check_part(&self, part: &Part, pairs: Vec<(Function, Lowered)>) -> Result<Vec<(Function, Checked)>, Error> {
        let text = part.ir.as_deref().unwrap_or_default();
        let module = SourceModule::read(text);
        let globals = &Globals::of(text);
        let attempts = parallel_map(&pairs, |(first, last)| self.check_against_ir(&module, globals, first, last))?;

        let (mut from_ir, mut others) = (Vec::new(), Vec::new());
        for (position, ((first, last), attempt)) in pairs.into_iter().zip(attempts).enumerate() {
            let row = |source, outcome| {
                let checked = Checked { origin: Some(Origin::Ir), ..Checked::new(outcome, last.ok()) };
                Row { position, source, checked }
            };
            match attempt {
                Attempt::Final { source, outcome } => from_ir.push(row(*source, outcome)),
                Attempt::FallBack { why, against_first } => {
                    others.push((row(first, Outcome::unsupported(why)), against_first))
                }
            }
        }
        let mut rows = self.follow_up(part, globals, self.passes(), from_ir)?;
        rows.extend(self.fall_back(part, globals, others)?);
        rows.sort_by_key(|row| row.position);
        Ok(rows.into_iter().map(|row| (row.source, row.checked)).collect())
    }

    fn check_against_ir(
        &self,
        module: &SourceModule,
        globals: &Globals,
        first: &Function,
        last: &Lowered,
    ) -> Result<Attempt, Error> {
        if let Err(why) = last {
            return Ok(Attempt::Final { source: Box::new(first.clone()), outcome: Outcome::Failed(why.clone()) });
        }
        let source = match module.source_of(first, self.compilation.llc()) {
            Ok(source) => Box::new(source),
            Err(why) => return Ok(Attempt::FallBack { why, against_first: None }),
        };
        let why = match outcome(self.checker, globals, &source, last)? {
            Outcome::Verdict(Verdict::Unsupported(why)) => why,
            outcome => return Ok(Attempt::Final { source, outcome }),
        };

        let against_first = if self.goes_past_translator() && !why.contains(RESTS_ON_ACCURACY) {
            Some(outcome(self.checker, globals, first, last)?)
        } else {
            None
        };
        let translator_helps = !matches!(against_first, None | Some(Outcome::Verdict(Verdict::Unsupported(_))));
        // LLVM's translator gives some intrinsics the memory operands without which they have no meaning here.
        if translator_helps || may_access_by_intrinsic(&source) {
            Ok(Attempt::FallBack { why, against_first })
        } else {
            Ok(Attempt::Final { source, outcome: Outcome::unsupported(why) })
        }
    }

    /// Checks against the translator's output the functions whose verdict says why their IR is no source. Each comes with
    /// its outcome against the first pass, if that is known.
    fn fall_back(&self, part: &Part, globals: &Globals, rows: Vec<(Row, Option<Outcome>)>) -> Result<Vec<Row>, Error> {
        if !rows.is_empty() && self.goes_past_translator() {
            return self.fall_back_to_first_pass(part, globals, rows);
        }
        let rows: Vec<Row> = rows.into_iter().map(|(row, _)| row).collect();
        if rows.is_empty() || self.own.is_global() { Ok(rows) } else { self.fall_back_to_translation(part, rows) }
    }

    /// For GlobalISel, which starts from the translator's output itself. Any verdict counts.
    fn fall_back_to_first_pass(
        &self,
        part: &Part,
        globals: &Globals,
        rows: Vec<(Row, Option<Outcome>)>,
    ) -> Result<Vec<Row>, Error> {
        let outcomes = parallel_map(&rows, |(row, known)| match known {
            Some(outcome) => Ok(outcome.clone()),
            None => self.outcome_against(globals, &row.source, &row.checked),
        })?;
        let mut checked_rows = Vec::new();
        for ((mut row, _), outcome) in rows.into_iter().zip(outcomes) {
            trust_translator(&mut row.checked, outcome);
            checked_rows.push(row);
        }
        self.follow_up(part, globals, &self.passes()[1..], checked_rows)
    }

    /// For SelectionDAG, beside which the translator must be run. Only a proof counts.
    fn fall_back_to_translation(&self, part: &Part, mut rows: Vec<Row>) -> Result<Vec<Row>, Error> {
        let Some(translated) = self.compilation.translation(part)? else { return Ok(rows) };
        let globals = &Globals::of(translated.ir.as_deref().unwrap_or_default());
        let results = parallel_map(&rows, |row| {
            let is_its_translation = |it: &&Function| it.name == row.source.name && !it.properties.failed_isel;
            let Some(source) = translated.functions.iter().find(is_its_translation) else { return Ok(None) };
            Ok(Some((source.clone(), self.outcome_against(globals, source, &row.checked)?)))
        })?;
        for (row, result) in rows.iter_mut().zip(results) {
            if let Some((source, outcome @ Outcome::Verdict(Verdict::Proved))) = result {
                row.source = source;
                trust_translator(&mut row.checked, outcome);
            }
        }
        Ok(rows)
    }

    /// The outcome of the target of `checked` against another source.
    fn outcome_against(&self, globals: &Globals, source: &Function, checked: &Checked) -> Result<Outcome, Error> {
        outcome(self.checker, globals, source, &checked.target.clone().ok_or_else(String::new))
    }

    /// Searches `passes` for how far each function is proved, or for the one to blame. Runs each miscompile on request.
    fn follow_up(&self, part: &Part, globals: &Globals, passes: &[String], rows: Vec<Row>) -> Result<Vec<Row>, Error> {
        let positions: Vec<usize> = rows.iter().map(|row| row.position).collect();
        let mut functions: Vec<_> = rows.into_iter().map(|row| (row.source, row.checked)).collect();
        let stages = &Stops { compilation: self.compilation, part, passes };
        Bisection { stages, checker: self.checker, globals }.follow_up(&mut functions)?;
        for blame in functions.iter_mut().filter_map(|(_, checked)| checked.blame.as_mut()) {
            // All of SelectionDAG's work shows in one stage.
            if blame.index == 0 && !self.own.is_global() {
                blame.pass = self.own.selector().into();
            }
        }
        if self.confirm {
            confirm_in_ir(&self.compilation.unfinished(part), globals, &mut functions);
        }
        let row = |(position, (source, checked))| Row { position, source, checked };
        Ok(positions.into_iter().zip(functions).map(row).collect())
    }
}

fn may_access_by_intrinsic(source: &Function) -> bool {
    const WORDS: [&str; 5] = ["load", "store", "atomic", ".ld", ".st"];
    source.insts().filter_map(Inst::intrinsic).any(|name| WORDS.iter().any(|word| name.contains(word)))
}

/// Replaces the outcome against the IR, whose reason then says why the translator is trusted.
fn trust_translator(checked: &mut Checked, outcome: Outcome) {
    let why = std::mem::replace(&mut checked.outcome, outcome).reason().unwrap_or_default().to_owned();
    checked.origin = Some(Origin::Translator(why));
}

/// The stages of `llc`'s own pipeline.
struct Stops<'a> {
    compilation: &'a Compilation,
    part: &'a Part,
    passes: &'a [String],
}

impl Stages for Stops<'_> {
    fn passes(&self) -> &[String] {
        self.passes
    }

    fn after(&self, index: usize, sources: &[&Function]) -> Result<Vec<Option<Function>>, Error> {
        let names = Vec::from_iter(sources.iter().map(|source| source.name.as_str()));
        let mut stage = self.compilation.stage_of(self.part, &self.passes[index], &names)?;
        Ok(sources.iter().map(|source| stage.remove(&source.name)?.ok()).collect())
    }
}
