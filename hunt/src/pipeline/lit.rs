//! One of LLVM's tests: run each of its `llc` commands, and check each function.

use mirtv_ir::{Arch, Function, Globals, Module, Name, Target, defined_name, ir_target, parse};
use mirtv_llvm::{
    Compilation, Llc, Lowered, NotUnderstood, OwnPasses, RunLine, Sinks, loses_register_write, read_run_lines,
    run_lines, with_register_sinks, with_sinks,
};
use mirtv_proofs::Checker;
use rayon::prelude::*;

use super::bisect::Bisection;
use super::blame::Prefixes;
pub use super::checks::Checks;
pub use super::run::{Refusal, Run};
use super::run::{Scope, unsupported};
use super::verify::check_compilation;
use super::{Checked, Error, Outcome, Pipeline, Verify, map, outcome};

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

type Command = Result<RunLine, NotUnderstood>;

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

    /// One entry for each distinct command that can leave MIR, or is not understood; none if the test has no such command.
    ///
    /// Unless [`Lit::passes`] is set, IR goes through `llc`'s own pipeline, as for [`Verify`].
    pub fn check(&self, checker: &Checker, text: &str, language: Language) -> Result<Vec<Run>, Error> {
        let commands = self.commands(text, language);
        let understood: Vec<&RunLine> = commands.iter().flatten().collect();
        let mut runs = match (language, &self.passes) {
            (Language::Ir, None) => map(&understood, |run| self.compile(checker, text, run))?,
            _ => self.run_passes(checker, text, language, &understood)?,
        };
        runs.extend(commands.iter().filter_map(|it| it.as_ref().err()).map(|it| Run::not_understood(it.line, &it.why)));
        runs.sort_by_key(|run| run.line);
        Ok(runs)
    }

    fn commands(&self, text: &str, language: Language) -> Vec<Command> {
        if !text.contains("RUN:") {
            return vec![Ok(RunLine::default())];
        }
        let mut commands = read_run_lines(text, self.llc.has_assertions());
        let takes_any = language == Language::Ir || self.passes.is_some();
        commands.retain(|command| takes_any || command.as_ref().map_or(true, RunLine::prints_mir));
        chosen(commands, self.first_run, |run| self.as_run(run, language).options())
    }

    /// The command with our passes in place of its own, where it is to have them.
    fn as_run(&self, command: &RunLine, language: Language) -> RunLine {
        let mut run = command.clone();
        match (&self.passes, language) {
            (None, Language::Mir) if run.line == 0 => {
                run.with_passes(Pipeline::DEFAULT_PASSES.map(String::from).into())
            }
            (None, _) => run,
            (Some(passes), Language::Mir) => run.with_passes(passes.clone()),
            (Some(passes), Language::Ir) => {
                // Its other arguments are about a whole compilation, perhaps not even by GlobalISel.
                run.args.clear();
                run.with_passes(passes.clone())
            }
        }
    }

    /// A command on IR, through `llc`'s own pipeline.
    fn compile(&self, checker: &Checker, text: &str, run: &RunLine) -> Result<Run, Error> {
        let result = match run.line {
            0 => {
                Verify { target: self.target.clone(), ..Verify::new(self.llc.clone()) }.check(checker, text.as_bytes())
            }
            _ => self.compile_as_written(checker, text, run),
        };
        match result {
            Err(Error::Llc(error)) => Ok(Run::of(run, Scope::default(), Err(Refusal::Llc(error.to_string())))),
            result => result,
        }
    }

    fn compile_as_written(&self, checker: &Checker, text: &str, run: &RunLine) -> Result<Run, Error> {
        let mut defaults = run.target.clone();
        defaults.cpu = defaults.cpu.or_else(|| generic_cpu(&self.target.or(&run.target).or(&ir_target(text))));
        let args = run.args.iter().filter(|arg| !arg.starts_with("-stop-"));
        let compilation =
            Compilation::new(self.llc.clone().with_args(args.cloned()), text.as_bytes(), &self.target, &defaults)?;
        let refuse = |why| {
            let functions = unsupported(text.lines().filter_map(defined_name), compilation.target(), why);
            Ok(Run::of(run, Scope::default(), Ok(functions)))
        };
        if !run.passes.is_empty() || run.option("passes").is_some() {
            return refuse("the RUN line runs chosen passes on IR, and no selector");
        }
        let own = compilation.passes()?;
        let Some(checkable) = own.checkable() else {
            return refuse("the RUN line asks for SelectionDAG, which is not checked; add -global-isel to it");
        };
        match stop_of(run, &own) {
            Some(0) => {
                refuse("the RUN line stops at no pass after irtranslator, which is trusted; mirtv verify goes on")
            }
            count => {
                let (scope, functions) = check_compilation(checker, &compilation, checkable, count, |_| true)?;
                Ok(Run::of(run, scope, Ok(functions)))
            }
        }
    }

    /// Commands with a list of passes.
    fn run_passes(
        &self,
        checker: &Checker,
        text: &str,
        language: Language,
        commands: &[&RunLine],
    ) -> Result<Vec<Run>, Error> {
        let runs: Vec<RunLine> = commands.iter().map(|command| self.as_run(command, language)).collect();
        let lowerings: Vec<_> = runs.par_iter().with_max_len(1).map(|run| self.lower(run, text, language)).collect();
        let usable: Vec<&Lowering> = lowerings.iter().flatten().collect();
        let count = usable.iter().map(|lowering| lowering.functions.len()).max().unwrap_or(0);
        let rows = map(&Vec::from_iter(0..count), |&index| check_function(checker, &usable, index))?;
        let mut rows: Vec<_> = rows.into_iter().map(Vec::into_iter).collect();
        let mut results = Vec::new();
        for ((command, run), lowering) in commands.iter().zip(&runs).zip(lowerings) {
            let functions = match lowering {
                Ok(lowering) => Ok(lowering.conclude(checker, rows.iter_mut().map_while(Iterator::next))?),
                Err(refusal) => Err(refusal),
            };
            let scope = Scope { is_translated: language == Language::Ir, ..Scope::of_command(run) };
            results.push(Run::of(command, scope, functions));
        }
        Ok(results)
    }

    fn lower(&self, run: &RunLine, text: &str, language: Language) -> Result<Lowering, Refusal> {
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
        Ok(Lowering { pipeline: Pipeline::with_llc(llc, &run.passes), ir, globals, functions })
    }
}

impl Lowering {
    /// Joins each function with its outcome, and follows those up among the passes.
    fn conclude(
        self,
        checker: &Checker,
        outcomes: impl Iterator<Item = Outcome>,
    ) -> Result<Vec<(Function, Checked)>, Error> {
        let checked = |((source, lowered), outcome)| (source, Checked::new(outcome, Result::ok(lowered)));
        let mut functions: Vec<_> = self.functions.into_iter().zip(outcomes).map(checked).collect();
        let stages = &Prefixes { pipeline: &self.pipeline, ir: self.ir.as_deref() };
        Bisection { stages, checker, globals: &self.globals }.follow_up(&mut functions)?;
        Ok(functions)
    }
}

/// The commands that differ by `key`, or the first of them. One that is not understood is first only if all are.
pub(super) fn chosen<K: PartialEq>(
    mut commands: Vec<Command>,
    first_only: bool,
    key: impl Fn(&RunLine) -> K,
) -> Vec<Command> {
    if first_only {
        commands.sort_by_key(Result::is_err);
        commands.truncate(1);
    }
    let mut seen = Vec::new();
    commands.retain(|command| {
        let Ok(run) = command else { return true };
        let (key, count) = (key(run), seen.len());
        seen.extend(Some(key).filter(|key| !seen.contains(key)));
        seen.len() > count
    });
    commands
}

/// How many of the checkable passes a command on IR runs. `None` if it goes to the end.
fn stop_of(run: &RunLine, own: &OwnPasses) -> Option<usize> {
    // What is no machine pass is one on IR.
    let count = |pass| own.count_through(pass).unwrap_or(0);
    run.option("stop-after").map(count).or_else(|| run.option("stop-before").map(|pass| count(pass).saturating_sub(1)))
}

/// The test's functions, each for the target that the command gives it. What `given` states overrules that.
pub(super) fn read_mir(text: &str, given: &Target, run: &RunLine) -> Result<Module, Refusal> {
    let triple = Target { triple: given.or(&run.target).triple, ..Target::default() };
    Ok(with_targets(parse(text, &triple).map_err(Refusal::Syntax)?, given, run))
}

/// As in `llc`, a function's own CPU comes before that of the command, and their features add up.
fn with_targets(mut module: Module, given: &Target, run: &RunLine) -> Module {
    for Function { target: own, .. } in &mut module.functions {
        let lists = [own, &run.target, given].map(|target| target.features.as_deref());
        let features = lists.into_iter().flatten().collect::<Vec<_>>().join(",");
        let stated = [given, own, &run.target].into_iter().find_map(|target| target.cpu.clone());
        own.cpu = stated.or_else(|| generic_cpu(own).filter(|_| run.line != 0));
        own.features = (!features.is_empty()).then(|| features.into());
    }
    module
}

/// What `llc` takes when a test names no CPU, where that is not our default.
fn generic_cpu(target: &Target) -> Option<Name> {
    let name = if target.triple().contains("amdhsa") { "generic-hsa" } else { "generic" };
    (target.arch() == Arch::Amdgpu).then(|| name.into())
}

/// Gives each function the most sinks with which `llc` still lowers it.
fn lower_with_sinks(
    originals: &[Function],
    lower: impl Fn(&[&Function]) -> Result<Vec<Lowered>, mirtv_llvm::Error>,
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
        let lowered = lower(&Vec::from_iter(&sources))?;
        slots.into_iter().zip(sources.into_iter().zip(lowered)).for_each(|(slot, result)| *slot = Some(result));
    }
    Ok(results.into_iter().flatten().collect())
}

/// Where a pass deleted a write to a register that nothing reads, gives that register a sink and lowers again. Other
/// functions get none, since a live register changes what passes may do.
fn keep_register_writes(
    functions: &mut [(Function, Lowered)],
    lower: impl Fn(&[&Function]) -> Result<Vec<Lowered>, mirtv_llvm::Error>,
) -> Result<(), mirtv_llvm::Error> {
    let loses = |(source, lowered): &&mut (Function, Lowered)| {
        lowered.as_ref().is_ok_and(|it| loses_register_write(source, it))
    };
    let (sources, slots): (Vec<_>, Vec<_>) =
        functions.iter_mut().filter(loses).filter_map(|slot| Some((with_register_sinks(&slot.0)?, slot))).unzip();
    let lowered = lower(&Vec::from_iter(&sources))?;
    slots.into_iter().zip(sources.into_iter().zip(lowered)).for_each(|(slot, result)| *slot = result);
    Ok(())
}

/// Checks one function under each command that has it. Commands often differ in ways that leave the same output.
fn check_function(checker: &Checker, lowerings: &[&Lowering], index: usize) -> Result<Vec<Outcome>, Error> {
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
