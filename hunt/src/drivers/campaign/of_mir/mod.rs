//! Where a campaign's programs in MIR come from: the generator in changing mixes, mutants of the user's functions, and
//! mutants of the programs whose output showed something new.

mod survey;

use std::collections::BTreeSet;
use std::ops::Range;

use mirtv_ir::{Flags, Function, Inst, Opcode, Type};
use mirtv_llvm::Lowered;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{Supply, Trial};
use super::shard::Shard;
use super::{Campaign, Event};
use crate::pipeline::{Outcome, is_changed};
use crate::programs::dice::{Dice, Seeded};
use crate::programs::mutate::mutate;
use crate::programs::{ops, shape};
use crate::triage::cause::{self, Cause};
use crate::triage::detach::{detached, needs_ir};
use crate::triage::finding::{Clerk, Finding};
use crate::triage::judge::Judge;
use crate::triage::marks::marks;
use crate::triage::symptom::Symptom;
use crate::{Error, Generator, Types};

/// A batch is the unit of feedback, so it must not depend on the number of threads.
const BATCH: u64 = 256;
/// The rest of a batch follows up on these.
const FRESH: u64 = 208;
/// Programs with one mix of opcodes and types.
const MIX: u64 = 32;
/// Of one program whose output showed something new.
const MUTANTS_OF_NOVEL: usize = 3;
/// For one `llc` process, outside a batch.
const CHUNK: usize = 96;

pub(super) struct Program {
    source: Function,
    lowered: Lowered,
}

/// The programs of one shard, by their position in it.
pub(super) struct MirPrograms<'a> {
    campaign: &'a Campaign<'a>,
    /// The campaign's generator, told to avoid what the pipeline cannot lower.
    generator: Generator,
    corpus: Vec<Function>,
    /// What the outputs of single instructions show.
    familiar: FxHashSet<Feature>,
    shard: Shard,
}

/// An opcode and a type in an output.
type Feature = (Opcode, Option<Type>);

impl<'a> MirPrograms<'a> {
    pub(super) fn new(campaign: &'a Campaign<'a>) -> Result<MirPrograms<'a>, Error> {
        let shard = Shard::new(campaign.shard, campaign.count)?;
        let generator = campaign.generator.clone().suited_to(campaign.pipeline.llc());
        let mut programs =
            MirPrograms { campaign, generator, corpus: Vec::new(), familiar: FxHashSet::default(), shard };
        programs.survey()?;
        programs.read_corpus()?;
        Ok(programs)
    }

    /// Keeps the user's functions that are for this architecture, hold only known opcodes, and can be lowered.
    fn read_corpus(&mut self) -> Result<(), Error> {
        let target = &self.campaign.generator.target;
        let is_plain = |inst: &Inst| (inst.op().is_some() || shape::is_sink(inst)) && !needs_ir(inst);
        let fitting =
            self.campaign.corpus.iter().filter(|it| it.target.triple.is_none() || it.target.arch() == target.arch());
        let fitting = fitting.map(|it| Function { target: target.clone(), ..detached(it) });
        let lowered = self.lower_all(fitting.filter(|it| it.insts().all(is_plain)).collect())?;
        self.corpus = lowered.into_iter().filter(|it| it.lowered.is_ok()).map(|it| it.source).collect();
        if self.corpus.is_empty() && !self.campaign.corpus.is_empty() {
            return Err(Error::Usage(
                "no function of the corpus can be lowered by these passes for this target".into(),
            ));
        }
        Ok(())
    }

    /// Any number of functions, each under a new name.
    fn lower_all(&self, mut sources: Vec<Function>) -> Result<Vec<Program>, Error> {
        for (index, source) in sources.iter_mut().enumerate() {
            source.name = format!("f{index}");
        }
        let chunks = sources.par_chunks(CHUNK).map(|chunk| self.campaign.pipeline.lower(None, chunk));
        let lowered = chunks.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        Ok(sources.into_iter().zip(lowered).map(|(source, lowered)| Program { source, lowered }).collect())
    }

    fn judge(&self) -> Judge<'a> {
        Judge { pipeline: self.campaign.pipeline, checker: self.campaign.checker, ir: None }
    }

    fn batch(&self, positions: Range<u64>) -> Result<Vec<Program>, Error> {
        let split = positions.end.min(positions.start + FRESH);
        let mut programs =
            self.lower_together((positions.start..split).map(|position| self.fresh(position)).collect())?;
        let novel = self.novel(&programs);
        let follow_up = |(position, turn): (u64, usize)| match novel.get(turn / MUTANTS_OF_NOVEL) {
            Some(parent) => self.mutant(parent, position),
            None => self.fresh(position),
        };
        let rest = (split..positions.end).zip(0..).map(follow_up).collect();
        programs.extend(self.lower_together(rest)?);
        Ok(programs)
    }

    /// The sources whose output has a feature that no other's has, and that is not familiar.
    fn novel<'p>(&self, programs: &'p [Program]) -> Vec<&'p Function> {
        let outputs = programs.iter().filter_map(|it| Some((&it.source, features(it.lowered.as_ref().ok()?))));
        let outputs: Vec<(&Function, FxHashSet<Feature>)> = outputs.collect();
        let mut uses = FxHashMap::<&Feature, usize>::default();
        for feature in outputs.iter().flat_map(|(_, features)| features) {
            *uses.entry(feature).or_default() += 1;
        }
        let is_new = |feature: &Feature| uses[feature] == 1 && !self.familiar.contains(feature);
        outputs.iter().filter(|(_, features)| features.iter().any(is_new)).map(|(source, _)| *source).collect()
    }

    fn lower_together(&self, sources: Vec<Function>) -> Result<Vec<Program>, Error> {
        let lowered = self.campaign.pipeline.lower(None, &sources)?;
        Ok(sources.into_iter().zip(lowered).map(|(source, lowered)| Program { source, lowered }).collect())
    }

    fn fresh(&self, position: u64) -> Function {
        let (seed, number) = (self.campaign.seed, self.shard.number(position));
        // Streams from the top down, which no program's own stream reaches.
        let dice: &mut dyn Dice = &mut Seeded::new(seed, !(number / MIX));
        if !self.corpus.is_empty() && (number / MIX).is_multiple_of(2) {
            let parent = Seeded::new(!seed, number).below(self.corpus.len());
            return self.mutant(&self.corpus[parent], position);
        }
        self.mix(dice).seeded(seed, number)
    }

    fn mutant(&self, parent: &Function, position: u64) -> Function {
        let number = self.shard.number(position);
        let dice = &mut Seeded::new(self.campaign.seed, number);
        Function { name: format!("f{number}"), ..mutate(parent, &self.generator.ops, self.generator.flags, dice) }
    }

    /// A few families at a time meet each other far more often than they do among all.
    fn mix(&self, dice: &mut dyn Dice) -> Generator {
        let mut generator = self.generator.clone().with_size(dice.pick(&[1, 2, 3, 5]));
        if dice.one_in(2) {
            let families = [(); 3].map(|()| ops::family(dice.pick(generator.ops.as_slice())));
            let chosen = generator.ops.filter(|op| families.contains(&ops::family(*op)));
            generator.ops = chosen.unwrap_or(generator.ops);
        }
        let combines = self.campaign.pipeline.passes().iter().any(|pass| pass.contains("combiner"));
        generator.idiom_odds = if combines { dice.pick(&[1, 2, 4]) } else { 8 };
        if generator.types == Types::All {
            generator.types = dice.pick(&[Types::All, Types::All, Types::Scalar]);
        }
        if dice.one_in(2) {
            generator.flags = Flags::empty();
        }
        // Some of what cannot be lowered crashes the compiler, which is worth knowing too.
        if dice.one_in(16) {
            generator.avoid = Default::default();
        }
        generator
    }
}

impl Supply for MirPrograms<'_> {
    type Source = Function;
    type Program = Program;
    const BATCH: u64 = BATCH;

    fn count(&self) -> u64 {
        self.shard.count
    }

    fn lower(&self, positions: Range<u64>) -> Result<Vec<Program>, Error> {
        let first = positions.start / BATCH;
        let batch = |index: u64| self.batch(index * BATCH..positions.end.min((index + 1) * BATCH));
        let batches =
            (first..positions.end.div_ceil(BATCH)).into_par_iter().map(batch).collect::<Result<Vec<_>, _>>()?;
        Ok(batches.into_iter().flatten().skip((positions.start - first * BATCH) as usize).collect())
    }

    fn try_program(&self, Program { source, lowered }: Program) -> Trial<Function> {
        let judge = self.judge();
        let outcome = match &lowered {
            Ok(target) => judge.check(&source, target).map(Outcome::Verdict),
            Err(why) => Ok(Outcome::Failed(why.clone())),
        };
        let result = outcome.map(|outcome| {
            let symptom = (outcome.is_miscompile() || lowered.is_err()).then(|| judge.symptom(&source, &lowered));
            (outcome, symptom.flatten())
        });
        let is_changed = lowered.as_ref().ok().map(|target| is_changed(&source, target));
        Trial::new(source, is_changed, result)
    }

    fn marks(source: &Function) -> BTreeSet<String> {
        marks(source)
    }

    fn investigate(&self, symptom: &Symptom, source: &Function) -> Result<Cause, Error> {
        cause::in_mir::investigate_root(self.judge(), symptom, source)
    }

    fn complete(&self, finding: Finding) -> Result<Finding, Error> {
        match self.campaign.pipeline.llc() {
            Some(llc) => Clerk::new(llc, &self.campaign.other_releases, self.campaign.checker).complete(finding),
            None => Ok(finding),
        }
    }

    fn instructions(source: &Function) -> Vec<(String, String)> {
        let typed = |inst: &Inst| Some((inst.opcode.to_string(), shape::main_type(source, inst)?.to_string()));
        shape::core(source).filter_map(typed).collect()
    }

    fn tell_fault(source: &Function, fault: &str, notify: &mut impl FnMut(Event)) {
        notify(Event::Fault(source, fault));
    }
}

fn features(target: &Function) -> FxHashSet<Feature> {
    target.insts().map(|inst| (inst.opcode.clone(), shape::main_type(target, inst))).collect()
}
