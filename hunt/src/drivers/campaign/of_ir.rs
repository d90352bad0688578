//! A campaign whose programs are LLVM IR, and go through `llc`'s whole pipeline.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use mirtv_frontend::syntax::Function;
use mirtv_ir::{Arch, Flags, Target};
use mirtv_llvm::Llc;
use mirtv_proofs::Checker;
use rayon::prelude::*;

use super::clock::Clock;
use super::folder::{Format, Identity, digest};
use super::search::{self, Supply, Trial};
use super::shard::Shard;
use super::{Event, Report, settings};
use crate::pipeline::pairs::Pair;
use crate::pipeline::{Selector, Verify};
use crate::programs::dice::{Dice, Seeded};
use crate::programs::ir::{self, mutate};
use crate::triage::cause::{self, Cause};
use crate::triage::finding::{self, Clerk, Finding};
use crate::triage::ir::judge::IrJudge;
use crate::triage::ir::marks::{instructions, marks};
use crate::triage::symptom::Symptom;
use crate::{Error, IrGenerator};

/// Programs in one module, which share a CPU and a level.
const BATCH: u64 = 128;
/// Every `llc` that works compiles it.
const PROBE: &[u8] = b"define void @f(ptr %p) {\n  ret void\n}\n";

/// What to search, and for how long. The CPU and the features vary, unless the generator's target has either.
#[non_exhaustive]
pub struct IrCampaign<'a> {
    pub llc: &'a Llc,
    pub selector: Selector,
    /// The `N` of `-ON`. It varies if neither this nor an argument of `llc` states it.
    pub opt: Option<u8>,
    pub checker: &'a Checker,
    pub generator: IrGenerator,
    pub seed: u64,
    /// Programs are numbered from 0 up to this, over all shards together.
    pub count: Option<u64>,
    /// How long this call may take. The work in hand gets five seconds more, and is otherwise left for the next call.
    pub time: Option<Duration>,
    /// `(i, n)` takes the programs whose number is `i` modulo `n`.
    pub shard: (u64, u64),
    /// Other releases, on which each finding is tried too.
    pub other_releases: Vec<Llc>,
    corpus: Vec<Function>,
}

impl<'a> IrCampaign<'a> {
    /// With seed 0, no limit, one shard and no corpus.
    pub fn new(llc: &'a Llc, selector: Selector, checker: &'a Checker, generator: IrGenerator) -> IrCampaign<'a> {
        IrCampaign {
            llc,
            selector,
            opt: None,
            checker,
            generator,
            seed: 0,
            count: None,
            time: None,
            shard: (0, 1),
            other_releases: Vec::new(),
            corpus: Vec::new(),
        }
    }

    /// Adds a module's functions to those that are mutated, for half of the programs. It takes the small ones that use
    /// no global and call only common intrinsics, and tells how many those are.
    pub fn add_to_corpus(&mut self, ir: &str) -> Result<usize, mirtv_ir::Error> {
        let functions = mutate::detached(&mirtv_frontend::parse(ir)?, self.generator.target.arch());
        self.corpus.extend_from_slice(&functions);
        Ok(functions.len())
    }

    /// As [`Campaign::run`](super::Campaign::run).
    pub fn run(&self, folder: &Path, notify: impl FnMut(Event) + Send) -> Result<Report, Error> {
        let clock = Clock::start(self.time);
        search::run(IrPrograms::new(self, clock), folder, &self.identity(), clock, notify)
    }

    fn identity(&self) -> Identity {
        let IrGenerator { target, ops, types, size, .. } = &self.generator;
        let selector = format!("--isel {}", finding::selector_word(self.selector));
        let mut words = vec![format!("llc {}", self.llc.version()), selector, target.triple().to_owned()];
        words.extend(target.cpu.iter().chain(&target.features).map(|word| word.to_string()));
        words.extend(self.opt.map(|level| format!("-O{level}")));
        words.extend(self.llc.args().iter().cloned());
        words.extend(self.checker.options().strict.then(|| "strict".to_owned()));
        let corpus = self.corpus.iter().map(Function::to_string);
        let programs = digest([format!("{ops} {types} {size}")].into_iter().chain(corpus));
        Identity { format: Format::Ir, subject: words.join(" "), seed: self.seed, shard: self.shard, programs }
    }
}

struct IrPrograms<'a> {
    campaign: &'a IrCampaign<'a>,
    /// The campaign's, with its deadline.
    llc: Llc,
    other_releases: Vec<Llc>,
    /// The campaign's, told to avoid what this `llc` cannot read or lower.
    generator: IrGenerator,
    /// Those that this `llc` knows.
    targets: Vec<Target>,
    shard: Shard,
}

/// A function, and how it is compiled.
struct Source {
    function: Function,
    verify: Arc<Verify>,
}

impl<'a> IrPrograms<'a> {
    fn new(campaign: &'a IrCampaign<'a>, clock: Clock) -> Result<IrPrograms<'a>, Error> {
        if campaign.llc.release().is_some_and(|release| release < 16) {
            return Err(Error::Usage(format!(
                "programs in LLVM IR need llc 16 or later, not {}",
                campaign.llc.version()
            )));
        }
        let mut programs = IrPrograms {
            campaign,
            llc: clock.bound(campaign.llc).for_small_modules(),
            other_releases: campaign.other_releases.iter().map(|llc| clock.bound(llc).for_small_modules()).collect(),
            generator: suited_generator(campaign),
            targets: Vec::new(),
            shard: Shard::new(campaign.shard, campaign.count)?,
        };
        programs.targets = programs.known_targets()?;
        Ok(programs)
    }

    /// Those for which `llc` compiles an empty function. If there is none, the error is that of the first.
    fn known_targets(&self) -> Result<Vec<Target>, Error> {
        let targets = settings::targets(&self.campaign.generator.target);
        let probes: Vec<Result<(), Error>> = targets.par_iter().map(|target| self.probe(target)).collect();
        let is_any_known = probes.iter().any(Result::is_ok);
        let mut known = Vec::new();
        for (target, probe) in targets.into_iter().zip(probes) {
            match probe {
                Ok(()) => known.push(target),
                Err(error) if !is_any_known || error.is_out_of_time() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(known)
    }

    fn probe(&self, target: &Target) -> Result<(), Error> {
        match self.verify(target, 2).pairs(PROBE)?.into_iter().find_map(|pair| pair.lowered.err()) {
            Some(why) => Err(Error::Usage(format!("even an empty function fails: {why}"))),
            None => Ok(()),
        }
    }

    fn verify(&self, target: &Target, opt: u8) -> Verify {
        Verify { target: target.clone(), opt, isel: self.campaign.selector, ..Verify::new(self.llc.clone()) }
    }

    /// `positions` are of one batch.
    fn batch(&self, positions: Range<u64>) -> Result<Vec<(Source, Pair)>, Error> {
        // Streams from the top down, which no program's own stream reaches.
        let dice: &mut dyn Dice = &mut Seeded::new(self.campaign.seed, !self.shard.number(positions.start / BATCH));
        let target = &self.targets[dice.below(self.targets.len())];
        let level = dice.pick(&settings::LEVELS);
        let verify = Arc::new(self.verify(target, self.campaign.opt.unwrap_or(level)));
        let mut generator = self.generator.clone();
        generator.target = target.clone();
        let functions = Vec::from_iter(positions.map(|position| self.program(&generator, self.shard.number(position))));
        let compiled = self.judge(&verify).compile(&functions)?;
        Ok(functions.into_iter().map(|function| Source { function, verify: verify.clone() }).zip(compiled).collect())
    }

    fn program(&self, generator: &IrGenerator, number: u64) -> Function {
        let IrCampaign { seed, corpus, .. } = self.campaign;
        let dice: &mut dyn Dice = &mut Seeded::new(!seed, number);
        let parent = (!corpus.is_empty() && dice.one_in(2)).then(|| &corpus[dice.below(corpus.len())]);
        match parent.filter(|parent| generator.can_mutate(parent)) {
            Some(parent) => generator.mutant(parent, dice),
            None => generator.seeded(*seed, number),
        }
    }

    fn judge<'b>(&'b self, verify: &'b Verify) -> IrJudge<'b> {
        IrJudge { verify, checker: self.campaign.checker }
    }
}

fn suited_generator(campaign: &IrCampaign) -> IrGenerator {
    let mut generator = campaign.generator.clone();
    let release = campaign.llc.release();
    // Release 19 reads them on a `trunc`, and 20 reads `samesign`.
    for (flags, since) in [(Flags::DISJOINT | Flags::NNEG, 18), (Flags::NUW | Flags::NSW, 19), (Flags::SAMESIGN, 20)] {
        if release.is_some_and(|release| release < since) {
            generator.flags -= flags;
        }
    }
    // There GlobalISel gives up on most vectors, or does not end.
    if campaign.selector == Selector::Global && matches!(generator.target.arch(), Arch::X86 | Arch::RiscV) {
        generator.vector_odds = 256;
    }
    generator
}

impl Supply for IrPrograms<'_> {
    type Source = Source;
    type Program = (Source, Pair);
    const BATCH: u64 = BATCH;

    fn count(&self) -> u64 {
        self.shard.count
    }

    fn lower(&self, positions: Range<u64>) -> Result<Vec<(Source, Pair)>, Error> {
        let batch = |index: u64| self.batch(positions.start.max(index * BATCH)..positions.end.min((index + 1) * BATCH));
        let batches = (positions.start / BATCH..positions.end.div_ceil(BATCH)).into_par_iter().map(batch);
        Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    fn try_program(&self, (source, compiled): (Source, Pair)) -> Trial<Source> {
        let result = self.judge(&source.verify).examine(&compiled);
        // A selector always changes what it compiles.
        let is_changed = compiled.lowered.is_ok().then_some(true);
        Trial::new(source, is_changed, result)
    }

    fn marks(source: &Source) -> BTreeSet<String> {
        marks(&source.function)
    }

    fn investigate(&self, symptom: &Symptom, source: &Source) -> Result<Cause, Error> {
        let plainest = self.verify(&self.generator.target, self.campaign.opt.unwrap_or(2));
        cause::in_ir::investigate(self.judge(&source.verify), symptom, &source.function, &plainest)
    }

    fn complete(&self, finding: Finding) -> Result<Finding, Error> {
        Clerk::new(&self.llc, &self.other_releases, self.campaign.checker).complete(finding)
    }

    fn instructions(source: &Source) -> Vec<(String, String)> {
        instructions(&source.function)
    }

    fn tell_fault(Source { function, verify }: &Source, fault: &str, notify: &mut impl FnMut(Event)) {
        let test = format!("; RUN: {} %s -o -\n{}", finding::command(verify), ir::module(slice::from_ref(function)));
        notify(Event::FaultInIr(&test, fault));
    }
}
