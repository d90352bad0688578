//! Every case of an opcode: its types, amount types, flags, banks and special operands, each lowered and checked.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use mirtv_ir::{Function, Inst, Op, Target, Type};
use mirtv_llvm::{Lowered, Sinks, with_sinks};
use mirtv_proofs::Checker;
use rayon::prelude::*;

use crate::pipeline::{self, Checked, Outcome, Pipeline, with_timeout};
use crate::programs::{cases, like, ops};
use crate::triage::detach::detached;
use crate::{Error, Generator, Ops, Types};

/// Time limits for the first tries at a case. Most need a millisecond, so hard ones wait until the easy are done.
const FIRST_TRIES: [Duration; 3] = [Duration::from_millis(10), Duration::from_millis(100), Duration::from_secs(1)];
/// For the second, third and last try: once it has decided nothing of so many of an opcode's types in a row, the others,
/// which are larger, do not get it. Without products, quotients, floats or a miscompile, this holds for the last try alone.
const PATIENCE: [usize; 3] = [usize::MAX, 4, 1];
/// Functions for one `llc` process. A crash costs another run of those before it.
const BATCH: usize = 200;

/// Enumerates and checks the cases of an opcode.
///
/// ```
/// use mirtv_hunt::{Prover, Types, pipeline::Pipeline};
/// use mirtv_ir::{Op, Target};
/// use mirtv_proofs::{Checker, Options};
///
/// let (pipeline, checker) = (Pipeline::built_in(&Pipeline::DEFAULT_PASSES)?, Checker::new(Options::default()));
/// let prover = Prover::new(&pipeline, &checker, [Target::amdgpu("fiji")])?.with_types(Types::Scalar);
/// assert!(prover.opcode(Op::Xor)?.iter().all(|case| !case.checked.outcome.is_miscompile()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Prover<'a> {
    pipeline: &'a Pipeline,
    checker: &'a Checker,
    first_tries: Vec<Checker>,
    /// One for each target.
    generators: Vec<Generator>,
    limit: usize,
    is_patient: bool,
}

/// One function, and what became of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The type of the main operand. `None` for a sequence of instructions.
    pub ty: Option<Type>,
    pub source: Function,
    /// Without blame, which [`Triage`](crate::Triage) finds once for each cause.
    pub checked: Checked,
    /// The built-in rules that fired.
    pub rules: Vec<&'static str>,
}

impl<'a> Prover<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        checker: &'a Checker,
        targets: impl IntoIterator<Item = Target>,
    ) -> Result<Prover<'a>, Error> {
        let shorter = FIRST_TRIES.into_iter().filter(|limit| *limit < checker.options().timeout);
        let first_tries = shorter.map(|limit| with_timeout(checker, limit)).collect();
        let generators = targets
            .into_iter()
            .map(|target| Ok(Generator::new(target)?.suited_to(pipeline.llc())))
            .collect::<Result<_, Error>>()?;
        Ok(Prover { pipeline, checker, first_tries, generators, limit: 32, is_patient: false })
    }

    pub fn with_types(mut self, types: Types) -> Self {
        self.generators.iter_mut().for_each(|generator| generator.types = types);
        self
    }

    /// The most cases for each type on each target, 32 unless set. The plainest come first.
    pub fn with_limit(self, limit: usize) -> Self {
        Prover { limit, ..self }
    }

    /// Gives each case the checker's whole time limit, however many smaller ones have run out of it.
    pub fn patient(self) -> Self {
        Prover { is_patient: true, ..self }
    }

    /// The cases of `op`, by type. Phis have no case of one instruction, so theirs are generated.
    pub fn opcode(&self, op: Op) -> Result<Vec<Case>, Error> {
        let only = Ops::only(op)?;
        if only.contains(Op::Phi) {
            return self.sequences(&only, 16 * self.limit.min(256));
        }
        let mut sources = Vec::new();
        for ty in self.generators.first().map_or(Vec::new(), |generator| generator.types.grid()) {
            for (generator, salt) in self.generators.iter().zip(0..) {
                sources.extend(cases::cases(generator, op, ty, self.limit, salt).into_iter().map(|it| (Some(ty), it)));
            }
        }
        self.check(op.name(), sources)
    }

    /// `pattern` itself, and functions like it with other types, constants and flags, and with further uses of its
    /// inner values. A result that it leaves unused is observed. One that cannot be lowered gets no variants.
    pub fn like(&self, pattern: &Function) -> Result<Vec<Case>, Error> {
        let alone = detached(pattern);
        let observed = with_sinks(&alone, Sinks::Computed).unwrap_or(alone);
        let mut sources = Vec::new();
        for generator in &self.generators {
            let own = [Function { target: generator.target.clone(), ..observed.clone() }];
            // What keeps the pattern from being lowered would cost a process for each of its variants.
            let limit = if self.pipeline.lower(None, &own)?[0].is_ok() { self.limit } else { 0 };
            sources.extend(like::variants(generator, &own[0], limit));
        }
        self.check("like", sources)
    }

    /// Generated programs, `count` for each target. They reach the rules that match several instructions.
    pub fn sequences(&self, ops: &Ops, count: usize) -> Result<Vec<Case>, Error> {
        let mut sources = Vec::new();
        for (generator, seed) in self.generators.iter().zip(0..) {
            let generator = Generator { idiom_odds: 2, ..generator.clone().with_ops(ops.clone()).with_size(3) };
            sources.extend((0..count as u64).map(|index| (None, generator.seeded(seed, index))));
        }
        self.check("sequence", sources)
    }

    fn check(&self, prefix: &str, sources: Vec<(Option<Type>, Function)>) -> Result<Vec<Case>, Error> {
        let (types, mut sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        for (index, source) in sources.iter_mut().enumerate() {
            source.name = format!("{}_{index}", prefix.to_lowercase());
        }
        let lowered = self.lower(&sources)?;
        let case = |((ty, source), (lowered, rules)): ((_, Function), (Lowered, _))| {
            let outcome = match &lowered {
                Ok(target) => verdict(self.first_tries.first().unwrap_or(self.checker), &source, target)?,
                Err(why) => Outcome::Failed(why.clone()),
            };
            Ok(Case { ty, source, checked: Checked::new(outcome, lowered.ok()), rules })
        };
        let all = types.into_par_iter().zip(sources).zip(lowered).with_max_len(4);
        let mut cases = all.map(case).collect::<Result<Vec<Case>, Error>>()?;
        self.retry_unknown(&mut cases)?;
        Ok(cases)
    }

    /// Gives the cases that ran out of time each longer limit in turn.
    fn retry_unknown(&self, cases: &mut [Case]) -> Result<(), Error> {
        let later = self.first_tries.iter().chain([self.checker]).skip(1);
        let is_costly = |op: Op| ops::is_costly(op) || op.is_float();
        let has_costly = cases.iter().flat_map(|case| case.source.insts()).filter_map(Inst::op).any(is_costly);
        for (attempt, (checker, hard_types)) in later.zip(PATIENCE).enumerate() {
            // Whoever has a miscompile to look at should not wait for the hard cases.
            let is_wrong = cases.iter().any(|case| case.checked.outcome.is_miscompile());
            if attempt > 0 && is_wrong && !self.is_patient {
                break;
            }
            let is_last = attempt + 1 == PATIENCE.len();
            let may_give_up = !self.is_patient && (is_wrong || is_last || has_costly && attempt > 0);
            let patience =
                if may_give_up { Patience { hard_types, misses: 1 + self.limit / 16 } } else { Patience::ENDLESS };
            retry(cases, checker, patience)?;
        }
        Ok(())
    }

    fn lower(&self, sources: &[Function]) -> Result<Vec<(Lowered, Vec<&'static str>)>, Error> {
        if self.pipeline.llc().is_some() {
            let batches = sources.par_chunks(BATCH).map(|batch| self.pipeline.lower(None, batch));
            let batches = batches.collect::<Result<Vec<_>, _>>()?;
            return Ok(batches.into_iter().flatten().map(|lowered| (lowered, Vec::new())).collect());
        }
        let explain = |source| {
            let (lowered, fired) = self.pipeline.explain(source)?;
            let mut rules: Vec<_> = fired.iter().flatten().map(|fired| fired.rule).collect();
            rules.sort_unstable();
            rules.dedup();
            Ok((lowered, rules))
        };
        sources.par_iter().map(explain).collect()
    }
}

/// When a try at the undecided cases gives up.
#[derive(Clone, Copy)]
struct Patience {
    /// It stops once nothing was decided of so many types in a row.
    hard_types: usize,
    /// It leaves a type once so many more of its cases have run out of time than have been decided.
    misses: usize,
}

impl Patience {
    const ENDLESS: Patience = Patience { hard_types: usize::MAX, misses: usize::MAX };
}

/// Checks the undecided cases again, smallest types first.
fn retry(cases: &mut [Case], checker: &Checker, patience: Patience) -> Result<(), Error> {
    let mut open: Vec<&mut Case> = cases.iter_mut().filter(|case| case.checked.outcome.is_unknown()).collect();
    open.sort_by_key(|case| case.ty.map_or((0, case.source.regs.len() as u32), |ty| (ty.element_bits(), ty.lanes())));
    let hard_types = AtomicUsize::new(0);
    open.chunk_by_mut(|a, b| a.ty.is_some() && a.ty == b.ty).par_bridge().try_for_each(|of_one_type| {
        if hard_types.load(Relaxed) >= patience.hard_types {
            return Ok(());
        }
        let (mut misses, mut hits) = (0, 0);
        for case in of_one_type {
            if misses >= patience.misses.saturating_add(hits) {
                break;
            }
            let Some(target) = &case.checked.target else { continue };
            case.checked.outcome = verdict(checker, &case.source, target)?;
            if case.checked.outcome.is_unknown() {
                misses += 1;
            } else {
                hits += 1;
            }
        }
        if hits == 0 {
            hard_types.fetch_add(1, Relaxed);
        } else {
            hard_types.store(0, Relaxed);
        }
        Ok(())
    })
}

fn verdict(checker: &Checker, source: &Function, target: &Function) -> Result<Outcome, Error> {
    let internal = |error| pipeline::Error::Internal { function: format!("{}\n{source}", source.name), error };
    Ok(Outcome::Verdict(checker.check(source, target).map_err(internal)?))
}
