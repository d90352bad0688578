//! One of LLVM's tests, judged by its own `CHECK` lines. No `llc` runs.

use mirtv_ir::{Function, Globals, Target, defined_name};
use mirtv_llvm::{CheckLines, RunLine, read_run_lines};
use mirtv_proofs::Checker;

use super::{Language, chosen, read_mir};
use crate::pipeline::checking::{parallel_map, verdict};
use crate::pipeline::run::{Run, Scope, unsupported};
use crate::pipeline::{Blame, Checked, Error, Outcome};

/// How to judge tests.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// What this states overrules the `RUN` lines.
    pub target: Target,
    /// Take only the first command of each test.
    pub first_run: bool,
}

impl Checks {
    /// One entry for each distinct command that gives MIR to FileCheck.
    pub fn check(&self, checker: &Checker, text: &str, language: Language) -> Result<Vec<Run>, Error> {
        let mut commands = read_run_lines(text, false);
        commands.retain(|command| command.as_ref().map_or(true, |run| run.prints_mir() && !run.prefixes.is_empty()));
        let commands = chosen(commands, self.first_run, |run| (run.options(), run.prefixes.clone()));
        parallel_map(&commands, |command| match (command, language) {
            (Err(refusal), _) => Ok(Run::not_understood(refusal.line, &refusal.why)),
            (Ok(run), Language::Mir) => self.check_command(checker, text, run),
            (Ok(run), Language::Ir) => {
                let why = "the source is LLVM IR, which only llc turns into MIR; use --llc";
                let functions = unsupported(text.lines().filter_map(defined_name), &self.target.or(&run.target), why);
                Ok(Run::of(run, Scope::default(), Ok(functions)))
            }
        })
    }

    fn check_command(&self, checker: &Checker, text: &str, run: &RunLine) -> Result<Run, Error> {
        let scope = Scope::of_command(run);
        let module = match read_mir(text, &self.target, run) {
            Ok(module) => module,
            Err(refusal) => return Ok(Run::of(run, scope, Err(refusal))),
        };
        let lines = CheckLines::read(text, &run.prefixes);
        let globals = Globals::of(&module.ir.unwrap_or_default());
        let check = |source: &Function| {
            let mut checked = match lines.output(source) {
                Ok(target) => {
                    Checked::new(Outcome::Verdict(verdict(checker, &globals, source, &target)?), Some(target))
                }
                Err(why) => Checked::new(Outcome::unsupported(why), None),
            };
            checked.prefix = lines.prefix(&source.name).map(str::to_owned);
            // There are no stages to search, so only a lone pass can be blamed.
            if let [pass] = &run.passes[..]
                && checked.outcome.is_miscompile()
            {
                checked.blame = Some(Blame::on_pass(pass, 0));
            }
            Ok(checked)
        };
        let results = parallel_map(&module.functions, check)?;
        Ok(Run::of(run, scope, Ok(module.functions.into_iter().zip(results).collect())))
    }
}
