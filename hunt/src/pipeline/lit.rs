//! One of LLVM's tests: run each of its `llc` commands, and check each function.

use mirtv_ir::{Arch, Function, Globals, Module, Name, Target, ir_target, parse};
use mirtv_llvm::{Llc, Lowered, RunLine, Sinks, run_lines, with_sinks};
use mirtv_proofs::Checker;
use rayon::prelude::*;

use super::{Checked, Error, Outcome, Pipeline, map, verdict};

/// How to run tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lit {
    pub llc: Llc,
    /// What this states overrules the `RUN` lines.
    pub target: Target,
    /// Passes to run in place of those of the `RUN` lines.
    pub passes: Option<Vec<String>>,
    /// Take only the first command of each test.
    pub first_run: bool,
}

/// The language of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Mir,
    /// LLVM IR, which `llc`'s translator turns into generic MIR first.
    Ir,
}

/// One `llc` command and what came of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// The line of its `RUN:`, or 0 in a file that has none.
    pub line: u32,
    /// Each function as `llc` was given it, sinks included. An error is about the file as a whole.
    pub functions: Result<Vec<(Function, Checked)>, Refusal>,
}

/// Why no function of a command could be tried.
#[derive(Debug)]
pub enum Refusal {
    /// We cannot read the file.
    Syntax(mirtv_ir::Error),
    /// `llc` does not take the file's IR or the command's arguments.
    Llc(String),
}

/// A command whose functions have been lowered.
struct Lowering {
    pipeline: Pipeline,
    ir: Option<String>,
    globals: Globals,
    functions: Vec<(Function, Lowered)>,
}

impl Lit {
    pub fn new(llc: Llc) -> Lit {
        Lit { llc, target: Target::default(), passes: None, first_run: false }
    }

    /// Refuses a CPU, a pass or an argument that would fail every test alike. `text` is any test, for its triple.
    pub fn try_arguments(&self, text: &str) -> Result<(), Error> {
        if self.target == Target::default() && self.passes.is_none() && self.llc.args().is_empty() {
            return Ok(());
        }
        let of_command = run_lines(text).into_iter().find_map(|run| run.target.triple);
        let triple = of_command.or_else(|| ir_target(text).triple);
        let passes = self.passes.clone().unwrap_or_else(|| vec!["none".into()]);
        Ok(self.llc.try_arguments(&passes, &self.target.or(&Target { triple, ..Target::default() }))?)
    }

    /// One entry for each distinct command that leaves MIR; none if the test has no such command.
    pub fn check(&self, checker: &Checker, text: &str, language: Language) -> Result<Vec<Run>, Error> {
        let commands = self.commands(text, language);
        let lowerings: Vec<_> =
            commands.par_iter().with_max_len(1).map(|run| self.lower(run, text, language)).collect();
        let usable: Vec<&Lowering> = lowerings.iter().flatten().collect();
        let count = usable.iter().map(|lowering| lowering.functions.len()).max().unwrap_or(0);
        let rows = map(&Vec::from_iter(0..count), |&index| check_function(checker, &usable, index))?;
        let mut rows: Vec<_> = rows.into_iter().map(Vec::into_iter).collect();
        let runs = commands.iter().zip(lowerings).map(|(run, lowering)| {
            let join = |((source, target), row): ((Function, Lowered), &mut std::vec::IntoIter<Checked>)| {
                Some((source, Checked { target: target.ok(), ..row.next()? }))
            };
            let functions = lowering.map(|it| it.functions.into_iter().zip(&mut rows).filter_map(join).collect());
            Run { line: run.line, functions }
        });
        Ok(runs.collect())
    }

    fn commands(&self, text: &str, language: Language) -> Vec<RunLine> {
        let passes = || self.passes.clone().unwrap_or_else(|| Pipeline::DEFAULT_PASSES.map(String::from).into());
        if !text.contains("RUN:") {
            return vec![RunLine::default().with_passes(passes())];
        }
        let mut commands: Vec<RunLine> = Vec::new();
        for mut run in run_lines(text) {
            // The other arguments of an IR test are about a whole compilation, perhaps not even by GlobalISel.
            if language == Language::Ir {
                run.args.clear();
            }
            if language == Language::Ir || self.passes.is_some() {
                run = run.with_passes(passes());
            }
            let is_same = |it: &RunLine| (&it.target, &it.passes, &it.args) == (&run.target, &run.passes, &run.args);
            if run.prints_mir() && !commands.iter().any(is_same) {
                commands.push(run);
            }
        }
        commands.truncate(if self.first_run { 1 } else { usize::MAX });
        commands
    }

    fn lower(&self, run: &RunLine, text: &str, language: Language) -> Result<Lowering, Refusal> {
        let refusal = |error: mirtv_llvm::Error| Refusal::Llc(error.to_string());
        let given = self.target.or(&run.target);
        let Module { ir, mut functions } = match language {
            Language::Ir => self.llc.translate(text, &given).map_err(refusal)?,
            Language::Mir => {
                parse(text, &Target { triple: given.triple, ..Target::default() }).map_err(Refusal::Syntax)?
            }
        };
        for function in &mut functions {
            function.target = self.target_of(&function.target, run);
        }
        let llc = self.llc.clone().with_args(run.args.clone());
        let functions = lower_with_sinks(&llc, &run.passes, ir.as_deref(), functions).map_err(refusal)?;
        let globals = Globals::of(ir.as_deref().unwrap_or_default());
        Ok(Lowering { pipeline: Pipeline::with_llc(llc, &run.passes), ir, globals, functions })
    }

    /// As in `llc`, a function's own CPU comes before that of the command, and their features add up.
    fn target_of(&self, own: &Target, run: &RunLine) -> Target {
        let lists = [own, &run.target, &self.target].map(|target| target.features.as_deref());
        let features = lists.into_iter().flatten().collect::<Vec<_>>().join(",");
        // What llc takes when a test names no CPU, which is not our default.
        let generic = if own.triple().contains("amdhsa") { "generic-hsa" } else { "generic" };
        let generic = (own.arch() == Arch::Amdgpu && run.line != 0).then(|| Name::from(generic));
        let cpu = [&self.target, own, &run.target].into_iter().find_map(|target| target.cpu.clone()).or(generic);
        Target { cpu, features: (!features.is_empty()).then(|| features.into()), ..own.clone() }
    }
}

/// Gives each function the most sinks with which `llc` still lowers it.
fn lower_with_sinks(
    llc: &Llc,
    passes: &[String],
    ir: Option<&str>,
    originals: Vec<Function>,
) -> Result<Vec<(Function, Lowered)>, mirtv_llvm::Error> {
    let mut results: Vec<Option<(Function, Lowered)>> = vec![None; originals.len()];
    for sinks in [Some(Sinks::All), Some(Sinks::Computed), None] {
        let (mut slots, mut sources) = (Vec::new(), Vec::new());
        for (original, slot) in originals.iter().zip(&mut results).filter(|(_, it)| !matches!(it, Some((_, Ok(_))))) {
            let source = sinks.and_then(|sinks| with_sinks(original, sinks)).unwrap_or_else(|| original.clone());
            if slot.as_ref().is_none_or(|(tried, _)| *tried != source) {
                slots.push(slot);
                sources.push(source);
            }
        }
        let lowered = llc.lower(passes, ir, &Vec::from_iter(&sources))?;
        slots.into_iter().zip(sources.into_iter().zip(lowered)).for_each(|(slot, result)| *slot = Some(result));
    }
    Ok(results.into_iter().flatten().collect())
}

/// Checks one function under each command that has it. Commands often differ in ways that leave the same output.
fn check_function(checker: &Checker, lowerings: &[&Lowering], index: usize) -> Result<Vec<Checked>, Error> {
    let mut seen: Vec<(&(Function, Lowered), Checked)> = Vec::new();
    for lowering in lowerings {
        let Some(pair @ (source, lowered)) = lowering.functions.get(index) else { continue };
        let outcome = match (seen.iter().find(|(other, _)| *other == pair), lowered) {
            (Some((_, checked)), _) => checked.outcome.clone(),
            (None, Ok(target)) => Outcome::Verdict(verdict(checker, &lowering.globals, source, target)?),
            (None, Err(why)) => Outcome::Failed(why.clone()),
        };
        let mut checked = Checked::new(outcome, None);
        if checked.outcome.is_miscompile() {
            checked.blame = lowering.pipeline.blame(checker, lowering.ir.as_deref(), source)?;
        }
        seen.push((pair, checked));
    }
    Ok(seen.into_iter().map(|(_, checked)| checked).collect())
}
