//! A program in LLVM IR through `llc`'s own pipeline: the translator's output against that of the last pass.

use mirtv_ir::{Function, Globals, Target};
use mirtv_llvm::{Compilation, Llc, OwnPasses, Part};
use mirtv_proofs::Checker;

use super::bisect::{Bisection, Stages};
use super::confirm::confirm_in_ir;
use super::run::{Run, Scope};
use super::{Checked, Error, map, outcome};

/// How to verify programs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verify {
    pub llc: Llc,
    /// What this states overrules the IR.
    pub target: Target,
    /// The `N` of `-ON`, unless `llc`'s arguments have one.
    pub opt: u8,
    /// The last pass to check. `None` for the last one that leaves the code in SSA form.
    pub stop_after: Option<String>,
    /// Whether to run the compiled code of each miscompile.
    pub confirm: bool,
}

impl Verify {
    /// At `-O2`, to the end.
    pub fn new(llc: Llc) -> Verify {
        Verify { llc, target: Target::default(), opt: 2, stop_after: None, confirm: false }
    }

    /// Checks each function of a module, which is text or bitcode.
    pub fn check(&self, checker: &Checker, ir: &[u8]) -> Result<Run, Error> {
        self.check_some(checker, ir, |_| true)
    }

    /// Checks the functions that are wanted, by their position in the module.
    pub fn check_some(&self, checker: &Checker, ir: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Run, Error> {
        let (compilation, all, count) = self.plan(ir)?;
        let (scope, functions) = check_compilation(checker, &compilation, &all, count, self.confirm, is_wanted)?;
        Ok(Run { line: 0, options: None, target: Target::default(), scope, functions: Ok(functions) })
    }

    /// The pairs that [`Verify::check`] would check.
    pub(crate) fn compile(&self, ir: &[u8]) -> Result<Vec<Part>, Error> {
        let (compilation, all, count) = self.plan(ir)?;
        Ok(compilation.run(count.filter(|count| *count < all.len()).map(|count| all[count - 1].as_str()))?)
    }

    /// The module, the passes that can be checked, and how many of them are asked for.
    fn plan(&self, ir: &[u8]) -> Result<(Compilation, Vec<String>, Option<usize>), Error> {
        let compilation = Compilation::new(self.llc_with_selector(), ir, &self.target, &Target::default())?;
        let own = compilation.passes()?;
        let all =
            own.checkable().ok_or_else(|| Error::Usage("with these options llc does not use GlobalISel".into()))?;
        let count = self.stop_after.as_deref().map(|pass| count_through(&own, all, pass)).transpose()?;
        Ok((compilation, all.to_vec(), count))
    }

    fn llc_with_selector(&self) -> Llc {
        let given = || self.llc.args().iter().map(|arg| arg.trim_start_matches('-'));
        let selector =
            (!given().any(|arg| arg.split('=').next() == Some("global-isel"))).then(|| "-global-isel".into());
        let level = (!given().any(|arg| arg.starts_with('O'))).then(|| format!("-O{}", self.opt));
        self.llc.clone().with_args(selector.into_iter().chain(level))
    }
}

fn count_through(own: &OwnPasses, checkable: &[String], pass: &str) -> Result<usize, Error> {
    let why = match own.count_through(pass) {
        Some(count) if (1..=checkable.len()).contains(&count) => return Ok(count),
        Some(0) => "it is trusted, so nothing would be checked",
        Some(_) => "its output is not in SSA form",
        None => "llc runs no such machine pass for this target and level",
    };
    Err(Error::Usage(format!("cannot stop after `{pass}`: {why}. Name one of: {}", checkable.join(" "))))
}

/// Checks the first `count` of the `checkable` passes, or all of them.
pub(super) fn check_compilation(
    checker: &Checker,
    compilation: &Compilation,
    checkable: &[String],
    count: Option<usize>,
    confirm: bool,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<(Scope, Vec<(Function, Checked)>), Error> {
    let passes = &checkable[..count.unwrap_or(usize::MAX).min(checkable.len())];
    let last = passes.last().filter(|_| passes.len() < checkable.len());
    let (mut all, mut positions) = (Vec::new(), 0..);
    for mut part in compilation.run(last.map(String::as_str))? {
        let mut pairs = std::mem::take(&mut part.functions);
        pairs.retain(|_| positions.next().is_some_and(&is_wanted));
        let globals = &Globals::of(part.ir.as_deref().unwrap_or_default());
        let outcomes = map(&pairs, |(source, lowered)| outcome(checker, globals, source, lowered))?;
        let checked = |((source, lowered), outcome)| (source, Checked::new(outcome, Result::ok(lowered)));
        let mut functions: Vec<_> = pairs.into_iter().zip(outcomes).map(checked).collect();
        Bisection { stages: &Stops { compilation, part: &part, passes }, checker, globals }
            .follow_up(&mut functions)?;
        if confirm {
            confirm_in_ir(&compilation.unfinished(&part), globals, &mut functions);
        }
        all.extend(functions);
    }
    Ok((Scope { is_translated: true, ..Scope::of(passes) }, all))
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
