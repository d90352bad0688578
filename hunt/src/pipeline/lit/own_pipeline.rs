//! A test in LLVM IR, through `llc`'s own pipeline with the options of a `RUN` line.

use mirtv_ir::{defined_name, ir_target};
use mirtv_llvm::{Compilation, OwnPasses, RunLine};
use mirtv_proofs::Checker;

use super::{Lit, Refusal, Run, generic_cpu};
use crate::pipeline::compiled::Compiled;
use crate::pipeline::run::unsupported;
use crate::pipeline::{Error, Scope, Verify};

impl Lit {
    /// A file with no `RUN` line is compiled as for [`Verify`].
    pub(super) fn compile(&self, checker: &Checker, text: &str, run: &RunLine) -> Result<Run, Error> {
        let result = match run.line {
            0 => Verify { target: self.target.clone(), confirm: self.confirm, ..Verify::new(self.llc.clone()) }
                .check(checker, text.as_bytes()),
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
        let count = stop_of(run, &own);
        if count == Some(0) {
            return refuse("the RUN line stops before the selector, so only passes on IR run, which are trusted");
        }
        let compiled = Compiled { checker, compilation: &compilation, own: &own, count, confirm: self.confirm };
        let (scope, functions) = compiled.check(|_| true)?;
        Ok(Run::of(run, scope, Ok(functions)))
    }
}

/// How many of the checkable passes a command on IR runs. `None` if it goes to the end. One that stops inside SelectionDAG's
/// work is taken to the end of that.
fn stop_of(run: &RunLine, own: &OwnPasses) -> Option<usize> {
    let after = run.option("stop-after");
    let pass = after.or(run.option("stop-before"))?;
    Some(match own.count_through(pass) {
        // What is no machine pass is one on IR.
        None => 0,
        Some(count) if after.is_some() => count.max(1),
        Some(_) if pass == own.selector() => 0,
        Some(count) => count.saturating_sub(1).max(1),
    })
}
