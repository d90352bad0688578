//! Mutates what `llc` made of real functions: the checker must not prove a mutant that the interpreter tells apart.
//!
//! Few random inputs get far in real code. So inputs are first sought on which the source is defined, and each mutant
//! is run on those of them that reach the block that was changed.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use mirtv_ir::{BlockId, Function, Globals, Inst, Module, Op};
use mirtv_proofs::{Checker, Options, Verdict};
use mirtv_semantics::Setting;
use rayon::prelude::*;

use super::inputs::Input;
use super::oracle::{Claim, Comparison};
use crate::pipeline::{Verify, with_timeout};
use crate::programs::dice::{Quick, Seeded};
use crate::programs::rewrite::mutant_of_real;
use crate::programs::structured::Platform;
use crate::{Counts, Error};

/// How many inputs are drawn for a function: so many for each block, within these bounds.
const DRAWS_A_BLOCK: usize = 4;
const FEWEST_DRAWS: usize = 24;
const MOST_DRAWS: usize = 160;
/// On how many of the useful ones a mutant is run, unless it is proved. Then it is run on all.
const RUNS_UNLESS_PROVED: usize = 4;
/// A mutant gets this long, and so many times as long as the proof of its function took.
const LEAST_TIME: Duration = Duration::from_millis(100);
const MARGIN: u32 = 3;

/// Checks the checker on mutants of real functions.
pub struct Mutants {
    checker: Checker,
    seed: u64,
    per_function: u64,
}

/// What came of some mutants. It prints as a table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MutantTotals {
    /// The verdicts on the functions as `llc` lowered them. Only those that are proved are mutated.
    pub functions: Counts,
    pub mutants: Counts,
    /// The mutants that the interpreter told apart from their sources, by verdict.
    pub told_apart: Counts,
    /// The mutants that were run on a defined input through the block that was changed, by verdict.
    pub reached: Counts,
    pub wrong_proofs: u64,
    /// The wrong proofs, and the errors of the checker.
    pub failures: Vec<MutantFailure>,
}

/// A pair on which the checker is wrong, as two files for `mirtv check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MutantFailure {
    pub function: String,
    pub why: String,
    pub before: String,
    pub after: String,
}

impl MutantTotals {
    pub fn add(&mut self, other: MutantTotals) {
        self.functions.merge(&other.functions);
        self.mutants.merge(&other.mutants);
        self.told_apart.merge(&other.told_apart);
        self.reached.merge(&other.reached);
        self.wrong_proofs += other.wrong_proofs;
        self.failures.extend(other.failures);
    }
}

impl fmt::Display for MutantTotals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MutantTotals { functions, mutants, told_apart, reached, wrong_proofs, failures } = self;
        for (label, counts) in
            [("functions", functions), ("mutants", mutants), ("change reached", reached), ("told apart", told_apart)]
        {
            writeln!(f, "{label:16}{:6}  {counts}", counts.total())?;
        }
        writeln!(f, "{:16}{wrong_proofs:6}", "wrong proofs")?;
        write!(f, "{:16}{:6}", "other errors", failures.len() as u64 - wrong_proofs)
    }
}

impl Mutants {
    /// `timeout` is for the proof of a function as it was lowered, and bounds that of a mutant.
    pub fn new(timeout: Duration, seed: u64, per_function: u64) -> Mutants {
        let mut options = Options::default();
        options.timeout = timeout;
        Mutants { checker: Checker::new(options), seed, per_function }
    }

    /// Compiles a module as `verify` does, and tries the mutants of each function.
    pub fn check(&self, verify: &Verify, ir: &[u8]) -> Result<MutantTotals, Error> {
        let mut totals = MutantTotals::default();
        for part in verify.compile(ir)? {
            let globals = &Globals::of(part.ir.as_deref().unwrap_or_default());
            let pairs = part.functions.par_iter().with_max_len(1);
            let pairs = pairs.filter_map(|(source, lowered)| Some((source, lowered.as_ref().ok()?)));
            let results = pairs.map(|(source, target)| {
                let claim = Claim { source, target, globals, is_strict: false, is_vacuous: false };
                let mut original = Original { claim, ir: part.ir.as_deref(), totals: MutantTotals::default() };
                original.run(self);
                original.totals
            });
            results.collect::<Vec<_>>().into_iter().for_each(|more| totals.add(more));
        }
        Ok(totals)
    }
}

/// A function as `llc` lowered it, and what has come of its mutants.
struct Original<'a> {
    claim: Claim<'a>,
    ir: Option<&'a str>,
    totals: MutantTotals,
}

/// An input on which the source is defined, and the blocks that the lowered function enters on it.
struct Useful {
    input: Input,
    blocks: BTreeSet<BlockId>,
}

impl Original<'_> {
    fn run(&mut self, mutants: &Mutants) {
        let lowered = self.claim.target;
        let start = Instant::now();
        let Some(verdict) = self.verdict(&mutants.checker, lowered) else { return };
        self.totals.functions.add(verdict.name(), 1);
        let Some(platform) = Platform::of(&lowered.target).filter(|_| verdict == Verdict::Proved) else { return };
        let checker = with_timeout(&mutants.checker, LEAST_TIME + MARGIN * start.elapsed());
        // By its name, a function keeps its mutants when others are added to its file.
        let mut hasher = fnv::FnvHasher::default();
        (mutants.seed, &lowered.name).hash(&mut hasher);
        let inputs = match self.useful_inputs(hasher.finish()) {
            Ok(inputs) => inputs,
            Err(why) => return self.wrong_proof(lowered, &why),
        };
        let mut seen = vec![lowered.clone()];
        for index in 0..mutants.per_function {
            let mutant = mutant_of_real(lowered, platform, &mut Seeded::new(hasher.finish(), index));
            if !seen.contains(&mutant) {
                self.try_mutant(&checker, &mutant, &inputs);
                seen.push(mutant);
            }
        }
    }

    /// The error says how the function as it was lowered differs from its source.
    fn useful_inputs(&self, seed: u64) -> Result<Vec<Useful>, String> {
        let Claim { source, target, globals, .. } = self.claim;
        let setting = Setting::new(source, target, globals).map_err(|why| why.to_string())?;
        let mut seeds = Quick::new(seed);
        let mut found = Vec::new();
        for _ in 0..(DRAWS_A_BLOCK * target.blocks.len()).clamp(FEWEST_DRAWS, MOST_DRAWS) {
            let mut input = Input::for_real_code(source, target, seeds.number());
            let run = self.claim.run_until_defined(&setting, &mut input)?;
            match run.comparison {
                Comparison::Same => found.push(Useful { input, blocks: run.path.into_iter().collect() }),
                Comparison::Inconclusive => {}
                Comparison::Different(how) => {
                    self.unless_other_pairing(self.claim, &input, how)?;
                    break;
                }
            }
        }
        Ok(found)
    }

    fn try_mutant(&mut self, checker: &Checker, mutant: &Function, inputs: &[Useful]) {
        let Some(verdict) = self.verdict(checker, mutant) else { return };
        self.totals.mutants.add(verdict.name(), 1);
        let is_proved = matches!(verdict, Verdict::Proved | Verdict::Vacuous);
        // A change that is in no block, as one to a jump table or a slot, may show anywhere.
        let changed = changed_blocks(self.claim.target, mutant);
        let reaches = |useful: &&Useful| changed.is_empty() || !changed.is_disjoint(&useful.blocks);
        let (near, far): (Vec<&Useful>, Vec<&Useful>) = inputs.iter().partition(reaches);
        self.totals.reached.add(verdict.name(), u64::from(!near.is_empty()));
        // A changed constant may be used far from its block.
        let runs = if is_proved { [near, far].concat() } else { near.into_iter().take(RUNS_UNLESS_PROVED).collect() };
        let claim = Claim { target: mutant, is_vacuous: verdict == Verdict::Vacuous, ..self.claim };
        match self.difference(claim, &runs) {
            Ok(None) => {}
            Ok(Some(how)) => {
                self.totals.told_apart.add(verdict.name(), 1);
                if is_proved {
                    self.wrong_proof(mutant, &how);
                }
            }
            Err(why) if is_proved => self.wrong_proof(mutant, &why),
            Err(_) => {}
        }
    }

    /// The error says why the interpreter cannot run the pair.
    fn difference(&self, claim: Claim, inputs: &[&Useful]) -> Result<Option<String>, String> {
        let setting = Setting::new(claim.source, claim.target, claim.globals).map_err(|why| why.to_string())?;
        for Useful { input, .. } in inputs {
            if let Comparison::Different(how) = claim.run(&setting, input, &[])?.comparison {
                return Ok(self.unless_other_pairing(claim, input, how).err());
            }
        }
        Ok(None)
    }

    /// A target is right if it is under some pairing of the stack slots. The error is `how`, with the input.
    fn unless_other_pairing(&self, claim: Claim, input: &Input, how: String) -> Result<(), String> {
        let setting = Setting::new(claim.source, claim.target, claim.globals).map_err(|why| why.to_string())?;
        let read = claim.run(&setting, input, &[])?.input_read();
        let other = setting.with_other_pairing(claim.source, claim.target);
        match other.map(|other| claim.run(&other, input, &[])).transpose()?.map(|run| run.comparison) {
            Some(Comparison::Same) => Ok(()),
            _ => Err(format!("{how}\non the input{read}")),
        }
    }

    /// `None` after an error of the checker, which is recorded.
    fn verdict(&mut self, checker: &Checker, target: &Function) -> Option<Verdict> {
        let check = || checker.check_with(self.claim.globals, self.claim.source, target);
        let why = match catch_unwind(AssertUnwindSafe(check)) {
            Ok(Ok(verdict)) => return Some(verdict),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the checker panicked".to_owned(),
        };
        self.fail(target, why);
        None
    }

    fn wrong_proof(&mut self, target: &Function, why: &str) {
        self.totals.wrong_proofs += 1;
        self.fail(target, format!("it is proved, but {why}"));
    }

    fn fail(&mut self, target: &Function, why: String) {
        let ir = self.ir.map(|ir| mirtv_llvm::extract(ir, self.claim.source));
        let file = |function: &Function| Module { ir: ir.clone(), functions: vec![function.clone()] }.to_string();
        let [before, after] = [self.claim.source, target].map(file);
        self.totals.failures.push(MutantFailure { function: target.name.clone(), why, before, after });
    }
}

/// The blocks whose instructions differ in more than a branch to the next block, which some mutations spell out.
fn changed_blocks(original: &Function, mutant: &Function) -> BTreeSet<BlockId> {
    let pairs = original.blocks.iter().zip(&mutant.blocks);
    let is_spelled_out =
        |old: &[_], new: &[Inst]| new.split_last().is_some_and(|(last, rest)| rest == old && last.op() == Some(Op::Br));
    let changed = pairs.filter(|(old, new)| old.insts != new.insts && !is_spelled_out(&old.insts, &new.insts));
    changed.map(|(old, _)| old.id).collect()
}
