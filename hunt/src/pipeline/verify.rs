//! A program in LLVM IR through `llc`'s own pipeline: the IR that the selector is given against the output of the last pass.

use mirtv_ir::Target;
use mirtv_llvm::{Compilation, Llc, OwnPasses, Part};
use mirtv_proofs::Checker;

use super::Error;
use super::compiled::Compiled;
use super::run::Run;

/// One of LLVM's instruction selectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector {
    /// GlobalISel.
    #[default]
    Global,
    /// SelectionDAG, with FastISel before it at `-O0`.
    Dag,
}

/// How to verify programs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verify {
    pub llc: Llc,
    /// What this states overrules the IR.
    pub target: Target,
    /// Unless `llc`'s arguments choose one.
    pub isel: Selector,
    /// The `N` of `-ON`, unless `llc`'s arguments have one.
    pub opt: u8,
    /// The last pass to check. `None` for the last one that leaves the code in SSA form.
    pub stop_after: Option<String>,
    /// Whether to run the compiled code of each miscompile.
    #[doc(hidden)]
    pub confirm: bool,
}

impl Verify {
    /// Through GlobalISel at `-O2`, to the end.
    pub fn new(llc: Llc) -> Verify {
        Verify { llc, target: Target::default(), isel: Selector::Global, opt: 2, stop_after: None, confirm: false }
    }

    /// Checks each function of a module, which is text or bitcode.
    pub fn check(&self, checker: &Checker, ir: &[u8]) -> Result<Run, Error> {
        self.check_some(checker, ir, |_| true)
    }

    /// Checks the functions that are wanted, by their position in the module.
    #[doc(hidden)]
    pub fn check_some(&self, checker: &Checker, ir: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Run, Error> {
        let (compilation, own, count) = &self.plan(ir)?;
        let compiled = Compiled { checker, compilation, own, count: *count, confirm: self.confirm };
        let (scope, functions) = compiled.check(is_wanted)?;
        Ok(Run { line: 0, options: None, target: Target::default(), scope, functions: Ok(functions) })
    }

    /// Each function as the first pass leaves it, and as the last does.
    pub(crate) fn compile(&self, ir: &[u8]) -> Result<Vec<Part>, Error> {
        let (compilation, own, count) = self.plan(ir)?;
        Ok(compilation.run(&own, count)?)
    }

    /// The module, `llc`'s passes, and how many of those that can be checked are asked for.
    fn plan(&self, ir: &[u8]) -> Result<(Compilation, OwnPasses, Option<usize>), Error> {
        let compilation = Compilation::new(self.llc_with_selector(), ir, &self.target, &Target::default())?;
        let own = compilation.passes()?;
        let count = self.stop_after.as_deref().map(|pass| count_through(&own, pass)).transpose()?;
        Ok((compilation, own, count))
    }

    /// `llc` with the options for the selector and the level, unless its own arguments state those.
    pub(crate) fn llc_with_selector(&self) -> Llc {
        let given = || self.llc.args().iter().map(|arg| arg.trim_start_matches('-'));
        let states_level = given().any(|arg| arg.starts_with('O'));
        let states_selector = given().any(|arg| arg.split('=').next() == Some("global-isel"));
        let mut llc = self.llc.clone();
        if !states_selector {
            llc = llc.with_global_isel(self.isel == Selector::Global);
        }
        llc.with_args((!states_level).then(|| format!("-O{}", self.opt)))
    }
}

fn count_through(own: &OwnPasses, pass: &str) -> Result<usize, Error> {
    let checkable = own.checkable();
    let why = match own.count_through(pass) {
        Some(count) if (1..=checkable.len()).contains(&count) => return Ok(count),
        Some(0) => "its output is not yet whole",
        Some(_) => "its output is not in SSA form",
        None => "llc runs no such machine pass for this target and level",
    };
    Err(Error::Usage(format!("cannot stop after `{pass}`: {why}. Name one of: {}", checkable.join(" "))))
}
