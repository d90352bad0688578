//! A test's MIR through the passes that its commands list, with sinks for what it leaves unused.

use mirtv_ir::{Function, Globals, Module};
use mirtv_llvm::{Lowered, RunLine, Sinks, loses_register_write, with_register_sinks, with_sinks};
use mirtv_proofs::Checker;
use rayon::prelude::*;

use super::{Language, Lit, Refusal, Run, read_mir, with_targets};
use crate::pipeline::bisect::Bisection;
use crate::pipeline::blame::Prefixes;
use crate::pipeline::checking::{outcome, parallel_map};
use crate::pipeline::confirm::confirm_in_mir;
use crate::pipeline::{Checked, Error, Outcome, Pipeline, Scope};

/// A test's functions, as one of its commands has lowered them.
struct LoweredTest {
    pipeline: Pipeline,
    ir: Option<String>,
    globals: Globals,
    functions: Vec<(Function, Lowered)>,
}

impl Lit {
    /// One result for each command.
    pub(super) fn run_passes(
        &self,
        checker: &Checker,
        text: &str,
        language: Language,
        commands: &[&RunLine],
    ) -> Result<Vec<Run>, Error> {
        let runs: Vec<RunLine> = commands.iter().map(|command| self.as_run(command, language)).collect();
        let lowerings: Vec<_> = runs.par_iter().with_max_len(1).map(|run| self.lower(run, text, language)).collect();
        let usable: Vec<&LoweredTest> = lowerings.iter().flatten().collect();
        let count = usable.iter().map(|lowering| lowering.functions.len()).max().unwrap_or(0);
        // A row for each function, with an outcome for each usable command. Each command takes the next of every row.
        let rows = parallel_map(&Vec::from_iter(0..count), |&index| check_function(checker, &usable, index))?;
        let mut rows: Vec<_> = rows.into_iter().map(Vec::into_iter).collect();
        let mut results = Vec::new();
        for ((command, run), lowering) in commands.iter().zip(&runs).zip(lowerings) {
            let functions = match lowering {
                Ok(lowering) => {
                    Ok(lowering.conclude(checker, self.confirm, rows.iter_mut().map_while(Iterator::next))?)
                }
                Err(refusal) => Err(refusal),
            };
            let scope = Scope { is_translated: language == Language::Ir, ..Scope::of_command(run) };
            results.push(Run::of(command, scope, functions));
        }
        Ok(results)
    }

    fn lower(&self, run: &RunLine, text: &str, language: Language) -> Result<LoweredTest, Refusal> {
        let refusal = |error: mirtv_llvm::Error| Refusal::Llc(error.to_string());
        let Module { ir, functions } = match language {
            Language::Mir => read_mir(text, &self.target, run)?,
            Language::Ir => {
                let module = self.llc.translate(text, &self.target.or(&run.target)).map_err(refusal)?;
                with_targets(module, &self.target, run)
            }
        };
        let llc = self.llc.clone().with_args(run.args.clone());
        let lower = |sources: &[&Function]| llc.lower(&run.passes, ir.as_deref(), sources);
        let mut functions = lower_with_sinks(&functions, lower).map_err(refusal)?;
        keep_register_writes(&mut functions, lower).map_err(refusal)?;
        let globals = Globals::of(ir.as_deref().unwrap_or_default());
        Ok(LoweredTest { pipeline: Pipeline::with_llc(llc, &run.passes), ir, globals, functions })
    }
}

impl LoweredTest {
    /// Joins each function with its outcome, and follows those up among the passes.
    fn conclude(
        self,
        checker: &Checker,
        confirm: bool,
        outcomes: impl Iterator<Item = Outcome>,
    ) -> Result<Vec<(Function, Checked)>, Error> {
        let checked = |((source, lowered), outcome)| (source, Checked::new(outcome, Result::ok(lowered)));
        let mut functions: Vec<_> = self.functions.into_iter().zip(outcomes).map(checked).collect();
        let stages = &Prefixes { pipeline: &self.pipeline, ir: self.ir.as_deref() };
        Bisection { stages, checker, globals: &self.globals }.follow_up(&mut functions)?;
        if confirm {
            confirm_in_mir(&self.pipeline, self.ir.as_deref(), &self.globals, &mut functions);
        }
        Ok(functions)
    }
}

/// Gives each function the most sinks with which `llc` still lowers it.
fn lower_with_sinks(
    originals: &[Function],
    lower: impl Fn(&[&Function]) -> Result<Vec<Lowered>, mirtv_llvm::Error>,
) -> Result<Vec<(Function, Lowered)>, mirtv_llvm::Error> {
    let mut results: Vec<Option<(Function, Lowered)>> = vec![None; originals.len()];
    for sinks in [Some(Sinks::All), Some(Sinks::Computed), None] {
        let (mut slots, mut sources) = (Vec::new(), Vec::new());
        for (original, slot) in originals.iter().zip(&mut results) {
            if matches!(slot, Some((_, Ok(_)))) {
                continue;
            }
            let source = sinks.and_then(|sinks| with_sinks(original, sinks)).unwrap_or_else(|| original.clone());
            if slot.as_ref().is_none_or(|(tried, _)| *tried != source) {
                slots.push(slot);
                sources.push(source);
            }
        }
        let lowered = lower(&Vec::from_iter(&sources))?;
        for (slot, result) in slots.into_iter().zip(sources.into_iter().zip(lowered)) {
            *slot = Some(result);
        }
    }
    Ok(results.into_iter().flatten().collect())
}

/// Where a pass deleted a write to a register that nothing reads, gives that register a sink and lowers again. Other
/// functions get none, since a live register changes what passes may do.
fn keep_register_writes(
    functions: &mut [(Function, Lowered)],
    lower: impl Fn(&[&Function]) -> Result<Vec<Lowered>, mirtv_llvm::Error>,
) -> Result<(), mirtv_llvm::Error> {
    let (mut slots, mut sources) = (Vec::new(), Vec::new());
    for slot in functions {
        if let (source, Ok(target)) = &*slot
            && loses_register_write(source, target)
            && let Some(with_sinks) = with_register_sinks(source)
        {
            slots.push(slot);
            sources.push(with_sinks);
        }
    }
    let lowered = lower(&Vec::from_iter(&sources))?;
    for (slot, result) in slots.into_iter().zip(sources.into_iter().zip(lowered)) {
        *slot = result;
    }
    Ok(())
}

/// Checks one function under each command that has it. Commands often differ in ways that leave the same output.
fn check_function(checker: &Checker, lowerings: &[&LoweredTest], index: usize) -> Result<Vec<Outcome>, Error> {
    let mut seen: Vec<(&(Function, Lowered), Outcome)> = Vec::new();
    for lowering in lowerings {
        let Some(pair @ (source, lowered)) = lowering.functions.get(index) else { continue };
        let outcome = match seen.iter().find(|(other, _)| *other == pair) {
            Some((_, outcome)) => outcome.clone(),
            None => outcome(checker, &lowering.globals, source, lowered)?,
        };
        seen.push((pair, outcome));
    }
    Ok(seen.into_iter().map(|(_, outcome)| outcome).collect())
}
