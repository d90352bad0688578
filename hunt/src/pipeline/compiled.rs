//! The functions of one compilation, each checked against its IR.
//!
//! Where the IR has no meaning here, the output of `llc`'s translator is the source instead. That is only one of the lowerings
//! which the IR allows, so SelectionDAG may be proved against it, and not refuted.

use mirtv_frontend::Program;
use mirtv_ir::{Function, Globals, Inst};
use mirtv_llvm::{Compilation, Lowered, OwnPasses, Part};
use mirtv_proofs::{Checker, Verdict};
use mirtv_semantics::RESTS_ON_ACCURACY;

use super::bisect::{Bisection, Stages};
use super::confirm::confirm_in_ir;
use super::{Checked, Error, Origin, Outcome, Scope, map, outcome, source_of};

/// A module, and the passes of `llc`'s own pipeline that are checked on it.
pub(super) struct Compiled<'a> {
    pub checker: &'a Checker,
    pub compilation: &'a Compilation,
    pub own: &'a OwnPasses,
    /// How many of the checkable passes, or all.
    pub count: Option<usize>,
    pub confirm: bool,
}

/// A function's position among those of its part, its source, and what came of it.
type Row = (usize, (Function, Checked));

impl Compiled<'_> {
    /// Checks the functions that are wanted, by their position in the module.
    pub(super) fn check(&self, is_wanted: impl Fn(usize) -> bool) -> Result<(Scope, Vec<(Function, Checked)>), Error> {
        let (mut all, mut positions) = (Vec::new(), 0..);
        for mut part in self.compilation.run(self.own, self.count)? {
            let mut pairs = std::mem::take(&mut part.functions);
            pairs.retain(|_| positions.next().is_some_and(&is_wanted));
            all.extend(self.check_part(&part, pairs)?);
        }
        let mut passes = self.passes().to_vec();
        passes.splice(0..0, [self.own.selector().to_owned()]);
        Ok((Scope { is_translated: true, ..Scope::of(&passes) }, all))
    }

    fn passes(&self) -> &[String] {
        let checkable = self.own.checkable();
        &checkable[..self.count.unwrap_or(usize::MAX).min(checkable.len())]
    }

    /// `pairs` has each function as the first pass leaves it, and as the last does.
    fn check_part(&self, part: &Part, pairs: Vec<(Function, Lowered)>) -> Result<Vec<(Function, Checked)>, Error> {
        let text = part.ir.as_deref().unwrap_or_default();
        let (program, globals) = (Program::read(text), &Globals::of(text));
        let attempts = map(&pairs, |(first, lowered)| {
            let source = match (&program, lowered) {
                (_, Err(why)) => return Ok(Ok((first.clone(), Outcome::Failed(why.clone())))),
                (Err(error), _) => Err(format!("the IR cannot be read: {error}")),
                (Ok(program), _) => {
                    source_of(program, first, text, Some(self.compilation.llc())).map_err(|why| why.to_string())
                }
            };
            let source = match source {
                Ok(source) => source,
                Err(why) => return Ok(Err(why)),
            };
            match outcome(self.checker, globals, &source, lowered)? {
                Outcome::Verdict(Verdict::Unsupported(why))
                    if self.translator_helps(&why, globals, first, lowered)? =>
                {
                    Ok(Err(why))
                }
                outcome => Ok(Ok((source, outcome))),
            }
        })?;
        let (mut from_ir, mut others) = (Vec::new(), Vec::new());
        for (position, ((first, lowered), attempt)) in pairs.into_iter().zip(attempts).enumerate() {
            let (source, outcome, is_own) = match attempt {
                Ok((source, outcome)) => (source, outcome, true),
                Err(why) => (first.clone(), Outcome::Verdict(Verdict::Unsupported(why)), false),
            };
            let is_unsupported = matches!(outcome, Outcome::Verdict(Verdict::Unsupported(_)));
            let mut checked = Checked::new(outcome, lowered.ok());
            checked.origin = Some(Origin::Ir);
            // LLVM's translator gives some intrinsics the memory operands without which they have no meaning here.
            if !is_own || is_unsupported && may_access_by_intrinsic(&source) {
                others.push((position, (first, checked)));
            } else {
                from_ir.push((position, (source, checked)));
            }
        }
        let mut rows = self.follow_up(part, globals, self.passes(), from_ir)?;
        rows.extend(self.fall_back(part, globals, others)?);
        rows.sort_by_key(|(position, _)| *position);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    /// Whether what is `unsupported` against the IR, for that reason, is modelled against `first`, GlobalISel's own start.
    fn translator_helps(&self, why: &str, globals: &Globals, first: &Function, last: &Lowered) -> Result<bool, Error> {
        if !self.own.is_global() || self.passes().len() < 2 || why.contains(RESTS_ON_ACCURACY) {
            return Ok(false);
        }
        Ok(!matches!(outcome(self.checker, globals, first, last)?, Outcome::Verdict(Verdict::Unsupported(_))))
    }

    /// Checks against the translator's output the functions whose verdict says why their IR is no source.
    fn fall_back(&self, part: &Part, globals: &Globals, mut rows: Vec<Row>) -> Result<Vec<Row>, Error> {
        if rows.is_empty() || self.own.is_global() && self.passes().len() < 2 {
            return Ok(rows);
        }
        if self.own.is_global() {
            let outcomes = map(&rows, |(_, (source, checked))| self.outcome(globals, source, checked))?;
            rows.iter_mut().zip(outcomes).for_each(|((_, (_, checked)), outcome)| trust_translator(checked, outcome));
            return self.follow_up(part, globals, &self.passes()[1..], rows);
        }
        let Some(translated) = self.compilation.translation(part)? else { return Ok(rows) };
        let globals = &Globals::of(translated.ir.as_deref().unwrap_or_default());
        let sources = map(&rows, |(_, (first, checked))| {
            let source = translated.functions.iter().find(|it| it.name == first.name && !it.properties.failed_isel);
            source.map(|source| Ok((source.clone(), self.outcome(globals, source, checked)?))).transpose()
        })?;
        for ((_, (source, checked)), found) in rows.iter_mut().zip(sources) {
            if let Some((translated, outcome @ Outcome::Verdict(Verdict::Proved))) = found {
                *source = translated;
                trust_translator(checked, outcome);
            }
        }
        Ok(rows)
    }

    fn outcome(&self, globals: &Globals, source: &Function, checked: &Checked) -> Result<Outcome, Error> {
        outcome(self.checker, globals, source, &checked.target.clone().ok_or_else(String::new))
    }

    fn follow_up(&self, part: &Part, globals: &Globals, passes: &[String], rows: Vec<Row>) -> Result<Vec<Row>, Error> {
        let (positions, mut functions): (Vec<usize>, Vec<_>) = rows.into_iter().unzip();
        let stages = &Stops { compilation: self.compilation, part, passes };
        Bisection { stages, checker: self.checker, globals }.follow_up(&mut functions)?;
        // All of SelectionDAG's work shows in one stage.
        let blames = functions.iter_mut().filter_map(|(_, checked)| checked.blame.as_mut());
        blames.filter(|it| it.index == 0 && !self.own.is_global()).for_each(|it| it.pass = self.own.selector().into());
        if self.confirm {
            confirm_in_ir(&self.compilation.unfinished(part), globals, &mut functions);
        }
        Ok(positions.into_iter().zip(functions).collect())
    }
}

fn may_access_by_intrinsic(source: &Function) -> bool {
    source
        .insts()
        .filter_map(Inst::intrinsic)
        .any(|name| ["load", "store", "atomic", ".ld", ".st"].iter().any(|word| name.contains(word)))
}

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
