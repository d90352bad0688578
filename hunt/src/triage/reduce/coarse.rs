//! Cuts a large function down in few steps, before single edits are tried.
//!
//! First go the edges that the counterexample does not take. Then effects are dropped and values become inputs, all at
//! once, in halves, in quarters and so on, as in delta debugging.

use std::ops::Range;
use std::time::{Duration, Instant};

use mirtv_ir::{BlockId, Cfg, Function, Inst, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cost::size;
use super::tidy::{is_pure, tidy};
use super::valid::is_valid;
use super::{blocks, edits};
use crate::Error;
use crate::pipeline::flags::without_flags;
use crate::pipeline::with_timeout;
use crate::programs::abi::Abi;
use crate::programs::calls;
use crate::programs::shape::{self, Part};
use crate::triage::judge::Judge;
use crate::triage::symptom::Symptom;

/// Single edits are quick enough for a function of this many instructions, if it has no call.
const SMALL: usize = 40;
/// Into how many chunks the cuts of one kind are split, at most.
const MOST_CHUNKS: usize = 32;
/// At how many places a value is tried as the only result.
const EARLY_ENDS: usize = 8;
/// Most candidates that are right would take the whole timeout to prove. A check gets this long, and so many times as
/// long as the last refutation took.
const LEAST_TIME: Duration = Duration::from_millis(100);
const MARGIN: u32 = 3;

fn is_large(function: &Function) -> bool {
    size(function) > SMALL || function.insts().any(|inst| calls::opens_frame(function, inst))
}

/// A smaller function that shows `symptom`, or else `source` itself.
pub(crate) fn cut_down(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Function, Error> {
    // Each candidate on which llc hangs costs its whole time limit.
    let attempts = if *symptom == Symptom::Hang { 16 } else { 1500 };
    let mut cutter = Cutter { judge, symptom, best: source.clone(), attempts, time: judge.checker.options().timeout };
    loop {
        let before = size(&cutter.best);
        for step in [Cutter::follow_path, Cutter::drop_effects, Cutter::end_early, Cutter::drop_values] {
            if is_large(&cutter.best) {
                step(&mut cutter)?;
            }
        }
        if size(&cutter.best) == before {
            return Ok(cutter.best);
        }
    }
}

struct Cutter<'a> {
    judge: Judge<'a>,
    symptom: &'a Symptom,
    best: Function,
    attempts: usize,
    /// For one check.
    time: Duration,
}

impl Cutter<'_> {
    /// Keeps `candidate` if it is smaller and fails in the same way.
    fn offer(&mut self, mut candidate: Function) -> Result<bool, Error> {
        tidy(&mut candidate);
        if self.attempts == 0 || size(&candidate) >= size(&self.best) || !is_valid(&candidate) {
            return Ok(false);
        }
        self.attempts -= 1;
        let lowered = self.judge.lower(&candidate)?;
        let checker = with_timeout(self.judge.checker, self.time);
        let start = Instant::now();
        let fails = Judge { checker: &checker, ..self.judge }.shows(self.symptom, &candidate, &lowered);
        if fails {
            self.time = LEAST_TIME + MARGIN * start.elapsed();
            self.best = candidate;
        }
        Ok(fails)
    }

    /// Makes as many of `cuts` as keep the failure. `apply` makes some of them in the function as it is now.
    fn try_in_chunks<T: Clone>(
        &mut self,
        mut cuts: Vec<T>,
        apply: impl Fn(&Function, &[T]) -> Option<Function>,
    ) -> Result<(), Error> {
        let base = self.best.clone();
        let mut made = Vec::new();
        let mut length = cuts.len();
        while length > 0 && cuts.len() <= length * MOST_CHUNKS && is_large(&self.best) {
            let mut refused = Vec::new();
            for chunk in cuts.chunks(length) {
                let more = [&made[..], chunk].concat();
                match apply(&base, &more).map(|candidate| self.offer(candidate)).transpose()? {
                    Some(true) => made = more,
                    _ => refused.extend_from_slice(chunk),
                }
            }
            if length == 1 {
                break;
            }
            length = length.min(refused.len()).div_ceil(2);
            cuts = refused;
        }
        Ok(())
    }

    /// Lets each branch go only where the counterexample does; then only where it went last, which leaves loops.
    fn follow_path(&mut self) -> Result<(), Error> {
        let path = self.path()?;
        let mut taken = FxHashMap::<BlockId, FxHashSet<BlockId>>::default();
        let mut last = FxHashMap::default();
        for (&from, &to) in path.iter().zip(path.iter().skip(1)) {
            taken.entry(from).or_default().insert(to);
            last.insert(from, to);
        }
        self.fold_branches(|from, _| last.get(&from).copied().filter(|_| taken[&from].len() == 1))?;
        self.fold_branches(|from, _| last.get(&from).copied())?;
        // A crash has no path, and a wrong target may take another than its source.
        self.fold_branches(|_, successors| successors.last().copied())?;
        self.fold_branches(|_, successors| successors.first().copied())
    }

    /// The blocks that the source enters on a failing input, if there is one.
    fn path(&mut self) -> Result<Vec<BlockId>, Error> {
        if !self.symptom.is_miscompile() || self.best.blocks.len() <= 1 {
            return Ok(Vec::new());
        }
        let Ok(target) = self.judge.lower(&self.best)? else { return Ok(Vec::new()) };
        let target = if *self.symptom == Symptom::Flag { target } else { without_flags(&target) };
        let start = Instant::now();
        let Some(example) = self.judge.refute(&self.best, &target) else { return Ok(Vec::new()) };
        self.time = LEAST_TIME + MARGIN * start.elapsed();
        Ok(example.source_path)
    }

    /// `choose` gets a block that has several successors, and those.
    fn fold_branches(&mut self, choose: impl Fn(BlockId, &[BlockId]) -> Option<BlockId>) -> Result<(), Error> {
        let (cfg, blocks) = (Cfg::new(&self.best), &self.best.blocks);
        let edge = |&from: &usize| {
            let successors: Vec<BlockId> = cfg.successors(from).iter().map(|&to| blocks[to].id).collect();
            let to =
                choose(blocks[from].id, &successors).filter(|to| successors.len() > 1 && successors.contains(to))?;
            Some((blocks[from].id, to))
        };
        let edges = cfg.order().iter().filter_map(edge).collect();
        self.try_in_chunks(edges, blocks::with_only_edges)
    }

    fn drop_effects(&mut self) -> Result<(), Error> {
        let calls = calls::sequences(&self.best);
        let is_in_call = |at: usize| calls.iter().any(|call| call.contains(&at));
        let is_effect = |inst: &Inst| {
            let writes_register = inst.writes().any(|written| written.vreg().is_none());
            !is_pure(inst) && !blocks::is_terminator(&self.best, inst) && !writes_register
        };
        let singles = self.best.insts().enumerate().filter(|&(at, inst)| is_effect(inst) && !is_in_call(at));
        let mut effects: Vec<Range<usize>> = singles.map(|(at, _)| at..at + 1).chain(calls.iter().cloned()).collect();
        effects.sort_by_key(|effect| effect.start);
        self.try_in_chunks(effects, edits::without)
    }

    /// Makes an inner value the only result, the earliest first.
    fn end_early(&mut self) -> Result<(), Error> {
        let Some(abi) = Abi::new(&self.best.target) else { return Ok(()) };
        let base = self.best.clone();
        let values: Vec<_> = shape::core(&base).flat_map(shape::defs).collect();
        let stride = values.len().div_ceil(EARLY_ENDS).max(1);
        for &value in values.rchunks(stride).rev().filter_map(<[_]>::last) {
            if let Some(candidate) = edits::observing(&base, abi, value)
                && self.offer(candidate)?
            {
                break;
            }
        }
        Ok(())
    }

    fn drop_values(&mut self) -> Result<(), Error> {
        let is_computed = |(inst, part): &(&Inst, Part)| {
            let is_address = matches!(inst.op(), Some(Op::FrameIndex | Op::GlobalValue));
            *part == Part::Core && !is_address && is_pure(inst) && edits::can_be_input(&self.best, inst)
        };
        let insts = self.best.insts().zip(shape::parts(&self.best)).enumerate();
        let values = insts.filter(|(_, it)| is_computed(it)).map(|(at, _)| at..at + 1).collect();
        self.try_in_chunks(values, edits::without)
    }
}
