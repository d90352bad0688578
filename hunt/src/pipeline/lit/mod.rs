//! One of LLVM's tests: run each of its `llc` commands, and check each function.

mod checks;
mod listed_passes;
mod own_pipeline;

use std::collections::HashSet;
use std::hash::Hash;

pub use checks::Checks;
use mirtv_ir::{Arch, Function, Module, Name, Target, ir_target, parse};
use mirtv_llvm::{Llc, NotUnderstood, RunLine, read_run_lines, run_lines};
use mirtv_proofs::Checker;

use super::checking::parallel_map;
pub use super::run::{Refusal, Run};
use super::{Error, Pipeline};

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
    /// Whether to run the compiled code of each miscompile.
    #[doc(hidden)]
    pub confirm: bool,
}

/// The language of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Mir,
    /// LLVM IR, which `llc`'s translator turns into generic MIR first.
    Ir,
}

type Command = Result<RunLine, NotUnderstood>;

impl Lit {
    pub fn new(llc: Llc) -> Lit {
        Lit { llc, target: Target::default(), passes: None, first_run: false, confirm: false }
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
    /// Unless [`Lit::passes`] is set, IR goes through `llc`'s own pipeline, as for [`Verify`](super::Verify).
    pub fn check(&self, checker: &Checker, text: &str, language: Language) -> Result<Vec<Run>, Error> {
        let commands = self.commands(text, language);
        let understood: Vec<&RunLine> = commands.iter().flatten().collect();
        let mut runs = match (language, &self.passes) {
            (Language::Ir, None) => parallel_map(&understood, |run| self.compile(checker, text, run))?,
            _ => self.run_passes(checker, text, language, &understood)?,
        };
        let not_understood = commands.iter().filter_map(|command| command.as_ref().err());
        runs.extend(not_understood.map(|command| Run::not_understood(command.line, &command.why)));
        runs.sort_by_key(|run| run.line);
        Ok(runs)
    }

    /// A file with no `RUN` line gets one command, whose line is 0.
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
}

/// The commands that differ by `key`, or the first of them. One that is not understood is first only if all are.
fn chosen<K: Eq + Hash>(mut commands: Vec<Command>, first_only: bool, key: impl Fn(&RunLine) -> K) -> Vec<Command> {
    if first_only {
        commands.sort_by_key(Result::is_err);
        commands.truncate(1);
    }
    let mut seen = HashSet::new();
    commands.retain(|command| command.as_ref().map_or(true, |run| seen.insert(key(run))));
    commands
}

/// The test's functions, each for the target that the command gives it. What `given` states overrules that.
fn read_mir(text: &str, given: &Target, run: &RunLine) -> Result<Module, Refusal> {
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
