//! One interface over the built-in passes and `llc`: lower functions, check the results, and say who is to blame.
//!
//! Functions come from the caller, from one of LLVM's tests ([`lit`]) or from a program in LLVM IR ([`Verify`]). Each gets
//! an [`Outcome`]; nothing here makes or changes a program.

mod bisect;
mod blame;
mod changed;
mod checking;
mod compiled;
pub(crate) mod confirm;
mod confirmation;
pub(crate) mod counts;
mod error;
pub(crate) mod flags;
mod floats;
pub mod lit;
mod outcome;
pub(crate) mod pairs;
mod run;
mod source;
mod verify;

use std::time::Instant;

use mirtv_ir::{Arch, Function, Globals, Module, Target};
use mirtv_llvm::Llc;
pub use mirtv_llvm::Lowered;
use mirtv_passes::{Fired, Lowering, Pass};
use mirtv_proofs::Checker;
use rustc_hash::FxHashSet;

pub(crate) use self::checking::with_timeout;
use self::checking::{outcome, parallel_map};
pub use self::error::Error;
pub use self::floats::Numbers;
pub use self::outcome::{Blame, Checked, Outcome};
pub use self::run::Scope;
pub use self::source::Origin;
pub use self::verify::{Selector, Verify};
#[doc(hidden)]
pub use self::{
    changed::is_changed,
    confirmation::{Confirmation, RealResult, RealRun},
    floats::Floats,
    source::source_of,
};
use crate::programs::float::modes::has_attributes;

/// A list of passes, and the compiler that runs them. Each function is lowered for its own target.
#[derive(Clone, Debug)]
pub struct Pipeline {
    passes: Vec<String>,
    compiler: Compiler,
}

#[derive(Clone, Debug)]
enum Compiler {
    /// One lowering for each CPU.
    BuiltIn(Vec<Lowering>),
    Llc(Llc),
}

impl Pipeline {
    /// From generic MIR to machine instructions.
    pub const DEFAULT_PASSES: [&str; 3] = ["legalizer", "regbankselect", "instruction-select"];

    /// The built-in passes, by LLVM's names.
    pub fn built_in(passes: &[impl AsRef<str>]) -> Result<Pipeline, Error> {
        Pipeline::with_lowerings(stock_lowerings(), passes)
    }

    /// The built-in passes as the caller has set them up, for those CPUs only.
    pub fn with_lowerings(lowerings: Vec<Lowering>, passes: &[impl AsRef<str>]) -> Result<Pipeline, Error> {
        passes.iter().try_for_each(|name| built_in_pass(name.as_ref()).map(drop))?;
        Ok(Pipeline::new(Compiler::BuiltIn(lowerings), passes))
    }

    /// `llc -run-pass`. With no `passes`, `llc`'s own arguments must say where to start and stop.
    pub fn with_llc(llc: Llc, passes: &[impl AsRef<str>]) -> Pipeline {
        Pipeline::new(Compiler::Llc(llc), passes)
    }

    fn new(compiler: Compiler, passes: &[impl AsRef<str>]) -> Pipeline {
        Pipeline { compiler, passes: passes.iter().map(|name| name.as_ref().to_owned()).collect() }
    }

    pub fn passes(&self) -> &[String] {
        &self.passes
    }

    /// `None` for the built-in passes.
    pub fn llc(&self) -> Option<&Llc> {
        match &self.compiler {
            Compiler::Llc(llc) => Some(llc),
            Compiler::BuiltIn(_) => None,
        }
    }

    /// The same pipeline with only its first `count` passes.
    pub fn prefix(&self, count: usize) -> Pipeline {
        Pipeline::new(self.compiler.clone(), &self.passes[..count.min(self.passes.len())])
    }

    /// The same pipeline, whose `llc` stops work at `deadline`.
    pub(crate) fn with_deadline(&self, deadline: Instant) -> Pipeline {
        match self.llc() {
            Some(llc) => Pipeline::with_llc(llc.clone().with_deadline(deadline), &self.passes),
            None => self.clone(),
        }
    }

    /// The same pipeline with only the passes at these positions.
    pub(crate) fn select(&self, positions: impl IntoIterator<Item = usize>) -> Pipeline {
        let passes: Vec<&String> = positions.into_iter().filter_map(|at| self.passes.get(at)).collect();
        Pipeline::new(self.compiler.clone(), &passes)
    }

    /// One result for each function, in order. `ir` is the IR module of their file, which only `llc` reads.
    pub fn lower(&self, ir: Option<&str>, functions: &[Function]) -> Result<Vec<Lowered>, Error> {
        if let Compiler::Llc(llc) = &self.compiler {
            if ir.is_none() && functions.iter().any(has_attributes) {
                return self.lower_with_attributes(functions);
            }
            return Ok(llc.lower(&self.passes, ir, &functions.iter().collect::<Vec<_>>())?);
        }
        parallel_map(functions, |function| Ok(self.explain(function)?.0))
    }

    /// Only IR can tell `llc` of a function's attributes, and it can define each name once.
    fn lower_with_attributes(&self, functions: &[Function]) -> Result<Vec<Lowered>, Error> {
        let names: FxHashSet<&String> = functions.iter().map(|function| &function.name).collect();
        let batch_size = if names.len() == functions.len() { functions.len() } else { 1 };
        let mut results = Vec::new();
        for batch in functions.chunks(batch_size) {
            let ir = Module::stating_target(batch.to_vec()).ir.unwrap_or_default();
            results.extend(self.lower(Some(&ir), batch)?);
        }
        Ok(results)
    }

    /// Lowers with the built-in passes, and lists the rules that fired in each pass that finished.
    pub fn explain(&self, source: &Function) -> Result<(Lowered, Vec<Vec<Fired>>), Error> {
        let lowering = self.lowering(&source.target)?;
        let (mut function, mut fired) = (source.clone(), Vec::new());
        for name in &self.passes {
            match lowering.run(built_in_pass(name)?, &mut function) {
                Ok(rules) => fired.push(rules),
                Err(error) => return Ok((Err(format!("{name}: {error}")), fired)),
            }
        }
        Ok((Ok(function), fired))
    }

    /// Lowers and checks each function, and finds who is to blame for each miscompile.
    pub fn check(&self, checker: &Checker, ir: Option<&str>, functions: &[Function]) -> Result<Vec<Checked>, Error> {
        let mut results = self.check_without_blame(checker, ir, functions)?;
        let wrong = functions.iter().zip(&mut results).filter(|(_, checked)| checked.outcome.is_miscompile());
        self.blame_all(checker, ir, wrong.collect())?;
        Ok(results)
    }

    /// [`Pipeline::check`] and [`Pipeline::explain`] in one, so that the function is lowered once.
    pub(crate) fn check_and_explain(
        &self,
        checker: &Checker,
        source: &Function,
    ) -> Result<(Checked, Vec<Vec<Fired>>), Error> {
        let (lowered, fired) = self.explain(source)?;
        let mut checked = Checked::new(outcome(checker, &Globals::of(""), source, &lowered)?, lowered.ok());
        if checked.outcome.is_miscompile() {
            self.blame_all(checker, None, vec![(source, &mut checked)])?;
        }
        Ok((checked, fired))
    }

    /// Like [`Pipeline::check`], for a caller such as a reducer, which meets many miscompiles and shows few.
    pub fn check_without_blame(
        &self,
        checker: &Checker,
        ir: Option<&str>,
        functions: &[Function],
    ) -> Result<Vec<Checked>, Error> {
        let lowered = self.lower(ir, functions)?;
        let globals = Globals::of(ir.unwrap_or_default());
        let pairs: Vec<_> = functions.iter().zip(&lowered).collect();
        let outcomes = parallel_map(&pairs, |(source, lowered)| outcome(checker, &globals, source, lowered))?;
        Ok(outcomes.into_iter().zip(lowered).map(|(outcome, target)| Checked::new(outcome, target.ok())).collect())
    }

    fn lowering(&self, target: &Target) -> Result<&Lowering, Error> {
        let Compiler::BuiltIn(lowerings) = &self.compiler else {
            return Err(Error::Usage("only the built-in passes can name their rules".into()));
        };
        let cpu = target.cpu().filter(|_| target.arch() == Arch::Amdgpu);
        lowerings.iter().find(|lowering| Some(lowering.cpu()) == cpu).ok_or_else(|| {
            let known: Vec<_> = lowerings.iter().map(Lowering::cpu).collect();
            let (asked, known) = (cpu.unwrap_or(target.triple()), known.join(", "));
            Error::Usage(format!("the built-in passes know no `{asked}`, only amdgcn's {known}; for others, use --llc"))
        })
    }
}

/// The built-in passes of each CPU that has them.
pub(crate) fn stock_lowerings() -> Vec<Lowering> {
    Lowering::CPUS.iter().filter_map(|cpu| Lowering::new(cpu).ok()).collect()
}

fn built_in_pass(name: &str) -> Result<Pass, Error> {
    Pass::from_name(name).ok_or_else(|| {
        let known = Pass::ALL.map(Pass::name).join(", ");
        Error::Usage(format!("there is no built-in pass `{name}`, only {known}; for others, use --llc"))
    })
}
