//! Where a campaign's programs come from: the generator in changing mixes, mutants of the user's functions, and
//! mutants of the programs whose output showed something new.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use mirtv_ir::{Flags, Function, Op, Type};
use mirtv_llvm::Lowered;
use mirtv_proofs::Verdict;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{Supply, Trial, share};
use super::{Campaign, Event};
use crate::pipeline::{Outcome, is_changed, with_timeout};
use crate::programs::cases::cases;
use crate::programs::dice::{Dice, Seeded};
use crate::programs::form::optional_flags;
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
/// A campaign of fewer programs is over before a survey of all types would be.
const SHORT: u64 = 4000;

pub(super) struct Program {
    source: Function,
    lowered: Lowered,
}

/// The programs of one shard, by their position in it.
pub(super) struct Programs<'a> {
    campaign: &'a Campaign<'a>,
    /// The campaign's generator, told to avoid what the pipeline cannot lower.
    steered: Generator,
    corpus: Vec<Function>,
    /// What the outputs of single instructions show.
    familiar: FxHashSet<Feature>,
    count: u64,
}

/// An opcode and a type in an output.
type Feature = (mirtv_ir::Opcode, Option<Type>);

impl<'a> Programs<'a> {
    pub(super) fn new(campaign: &'a Campaign<'a>) -> Result<Programs<'a>, Error> {
        let count = share(campaign.count, campaign.shard)?;
        let steered = campaign.generator.clone().suited_to(campaign.pipeline);
        let mut programs = Programs { campaign, steered, corpus: Vec::new(), familiar: FxHashSet::default(), count };
        programs.survey()?;
        programs.read_corpus()?;
        Ok(programs)
    }

    /// Lowers each opcode alone on each type, to learn which flags, opcodes and types are not worth generating.
    fn survey(&mut self) -> Result<(), Error> {
        let generator = &self.campaign.generator;
        let plain =
            [Type::scalar(32), Type::scalar(64), Type::vector(2, Type::scalar(32)), Type::vector(4, Type::scalar(32))];
        let is_short = self.campaign.count.is_some_and(|count| count < SHORT)
            || self.campaign.time.is_some_and(|time| time < Duration::from_secs(20));
        let plain = &plain[..if generator.types == Types::Scalar { 2 } else { 4 }];
        let first = self.survey_types(generator.ops.as_slice(), plain)?;
        // Whether an output is modelled is known before any solving.
        let glance = with_timeout(self.campaign.checker, Duration::from_millis(1));
        let is_useful = |Program { source, lowered }: &Program| {
            lowered.as_ref().is_ok_and(|target| !matches!(glance.check(source, target), Ok(Verdict::Unsupported(_))))
        };
        let useful: FxHashSet<Op> = first.par_iter().filter(|(.., it)| is_useful(it)).map(|(op, ..)| *op).collect();
        let ops = generator.ops.filter(|op| useful.contains(op) || first.iter().all(|(tried, ..)| tried != op));
        self.steered.ops = ops.unwrap_or_else(|| generator.ops.clone());
        let rest: Vec<Type> =
            generator.types.grid().into_iter().filter(|ty| !is_short && !plain.contains(ty)).collect();
        for (op, ty, program) in first.into_iter().chain(self.survey_types(self.steered.ops.as_slice(), &rest)?) {
            // A float's lowering is modelled on one type, and a call of a library on the next.
            if op.is_float() && !is_useful(&program) {
                Arc::make_mut(&mut self.steered.avoid).insert((op, ty));
            }
            match program.lowered {
                Ok(target) => self.familiar.extend(features(&target)),
                Err(_) => drop(Arc::make_mut(&mut self.steered.avoid).insert((op, ty))),
            }
        }
        // Older releases cannot read the newer flags.
        for (op, flags) in [Op::Or, Op::ZExt, Op::ICmp, Op::PtrAdd].map(|op| (op, optional_flags(op) - Flags::NUW)) {
            let flagged = cases(generator, op, Type::scalar(generator.abi.word), 3, 0).into_iter();
            let flagged: Vec<Function> =
                flagged.filter(|it| it.insts().any(|inst| inst.flags.contains(flags))).collect();
            if self.campaign.pipeline.lower(None, &flagged)?.iter().all(Result::is_err) {
                self.steered.flags -= flags;
            }
        }
        Ok(())
    }

    fn survey_types(&self, ops: &[Op], types: &[Type]) -> Result<Vec<(Op, Type, Program)>, Error> {
        let pairs = ops.iter().flat_map(|&op| types.iter().map(move |&ty| (op, ty)));
        let case = |(op, ty)| Some(((op, ty), cases(&self.campaign.generator, op, ty, 1, 0).pop()?));
        let (pairs, sources): (Vec<_>, Vec<_>) = pairs.filter_map(case).unzip();
        Ok(pairs.into_iter().zip(self.lower_all(sources)?).map(|((op, ty), program)| (op, ty, program)).collect())
    }

    /// Keeps the user's functions that are for this architecture, hold only known opcodes, and can be lowered.
    fn read_corpus(&mut self) -> Result<(), Error> {
        let target = &self.campaign.generator.target;
        let is_plain = |inst: &mirtv_ir::Inst| (inst.op().is_some() || shape::is_sink(inst)) && !needs_ir(inst);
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

    fn lower_all(&self, mut sources: Vec<Function>) -> Result<Vec<Program>, Error> {
        sources.iter_mut().enumerate().for_each(|(index, source)| source.name = format!("f{index}"));
        let batches = sources.par_chunks(96).map(|batch| self.campaign.pipeline.lower(None, batch));
        let lowered = batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        Ok(sources.into_iter().zip(lowered).map(|(source, lowered)| Program { source, lowered }).collect())
    }

    fn judge(&self) -> Judge<'a> {
        Judge { pipeline: self.campaign.pipeline, checker: self.campaign.checker, ir: None }
    }

    fn batch(&self, positions: Range<u64>) -> Result<Vec<Program>, Error> {
        let split = positions.end.min(positions.start + FRESH);
        let mut programs =
            self.lower_together((positions.start..split).map(|position| self.fresh(position)).collect())?;
        let outputs = programs.iter().filter_map(|it| Some((&it.source, features(it.lowered.as_ref().ok()?))));
        let outputs: Vec<(&Function, FxHashSet<Feature>)> = outputs.collect();
        let mut uses = FxHashMap::<&Feature, usize>::default();
        outputs.iter().flat_map(|(_, features)| features).for_each(|feature| *uses.entry(feature).or_default() += 1);
        let is_new = |feature: &Feature| uses[feature] == 1 && !self.familiar.contains(feature);
        let novel: Vec<&Function> =
            outputs.iter().filter(|(_, features)| features.iter().any(is_new)).map(|it| it.0).collect();
        let follow_up = |(position, turn): (u64, usize)| match novel.get(turn / 3) {
            Some(parent) => self.mutant(parent, position),
            None => self.fresh(position),
        };
        let rest = (split..positions.end).zip(0..).map(follow_up).collect();
        programs.extend(self.lower_together(rest)?);
        Ok(programs)
    }

    fn lower_together(&self, sources: Vec<Function>) -> Result<Vec<Program>, Error> {
        let lowered = self.campaign.pipeline.lower(None, &sources)?;
        Ok(sources.into_iter().zip(lowered).map(|(source, lowered)| Program { source, lowered }).collect())
    }

    fn number(&self, position: u64) -> u64 {
        position.wrapping_mul(self.campaign.shard.1).wrapping_add(self.campaign.shard.0)
    }

    fn fresh(&self, position: u64) -> Function {
        let (seed, number) = (self.campaign.seed, self.number(position));
        // Streams from the top down, which no program's own stream reaches.
        let dice: &mut dyn Dice = &mut Seeded::new(seed, !(number / MIX));
        if !self.corpus.is_empty() && (number / MIX).is_multiple_of(2) {
            let parent = Seeded::new(!seed, number).below(self.corpus.len());
            return self.mutant(&self.corpus[parent], position);
        }
        self.mix(dice).seeded(seed, number)
    }

    fn mutant(&self, parent: &Function, position: u64) -> Function {
        let number = self.number(position);
        let dice = &mut Seeded::new(self.campaign.seed, number);
        Function { name: format!("f{number}"), ..mutate(parent, &self.steered.ops, self.steered.flags, dice) }
    }

    /// A few families at a time meet each other far more often than they do among all.
    fn mix(&self, dice: &mut dyn Dice) -> Generator {
        let mut generator = self.steered.clone().with_size(dice.pick(&[1, 2, 3, 5]));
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

impl Supply for Programs<'_> {
    type Source = Function;
    type Program = Program;
    const BATCH: u64 = BATCH;

    fn count(&self) -> u64 {
        self.count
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
        let typed =
            |inst: &mirtv_ir::Inst| Some((inst.opcode.to_string(), shape::main_type(source, inst)?.to_string()));
        shape::core(source).filter_map(typed).collect()
    }

    fn tell_fault(source: &Function, fault: &str, notify: &mut impl FnMut(Event)) {
        notify(Event::Fault(source, fault));
    }
}

fn features(target: &Function) -> FxHashSet<Feature> {
    target.insts().map(|inst| (inst.opcode.clone(), shape::main_type(target, inst))).collect()
}
