//! The loop of a campaign, whatever its programs are written in: lower, check, triage in order, save.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use mirtv_proofs::{InternalError, Verdict};
use rayon::prelude::*;

use super::clock::Clock;
use super::folder::{Folder, Identity, Run};
use super::{Event, Report, report};
use crate::Error;
use crate::pipeline::Outcome;
use crate::triage::cause::Cause;
use crate::triage::finding::Finding;
use crate::triage::symptom::Symptom;

/// Programs that may wait for triage.
const MOST_AHEAD: usize = 4096;
/// However short the time, so many programs are checked, so that repeated calls get on.
const FEWEST_CHECKED: usize = 16;

/// The programs of one shard, by their position in it.
pub(super) trait Supply: Sync {
    type Source: Send + Sync;
    /// A source, and what the compiler made of it.
    type Program: Send;
    /// So many programs are lowered together. It must not depend on the number of threads.
    const BATCH: u64;

    fn count(&self) -> u64;

    fn lower(&self, positions: Range<u64>) -> Result<Vec<Self::Program>, Error>;

    /// Checks it.
    fn try_program(&self, program: Self::Program) -> Trial<Self::Source>;

    /// What it holds, to compare with the marks of findings.
    fn marks(source: &Self::Source) -> BTreeSet<String>;

    /// Reduces it, and names the cause of its failure.
    fn investigate(&self, symptom: &Symptom, source: &Self::Source) -> Result<Cause, Error>;

    /// Makes a new finding ready to file.
    fn complete(&self, finding: Finding) -> Result<Finding, Error>;

    /// The opcode and main type of each instruction that matters in it.
    fn instructions(source: &Self::Source) -> Vec<(String, String)>;

    /// Reports an internal error of the checker's on it.
    fn tell_fault(source: &Self::Source, fault: &str, notify: &mut impl FnMut(Event));
}

/// What became of one program.
pub(super) struct Trial<Source> {
    source: Source,
    outcome: Outcome,
    is_changed: Option<bool>,
    symptom: Option<Symptom>,
    /// An internal error of the checker's.
    fault: Option<String>,
}

impl<Source> Trial<Source> {
    pub(super) fn new(
        source: Source,
        is_changed: Option<bool>,
        result: Result<(Outcome, Option<Symptom>), InternalError>,
    ) -> Trial<Source> {
        let fault = result.as_ref().err().map(InternalError::to_string);
        let (outcome, symptom) =
            result.unwrap_or_else(|error| (Outcome::Verdict(Verdict::Unknown(error.to_string())), None));
        // That a compiler cannot lower a type is no bug, so it is only counted.
        let symptom = symptom.filter(|symptom| !matches!(symptom, Symptom::Refusal(_)));
        Trial { source, outcome, is_changed, symptom, fault }
    }
}

/// Starts in `folder`, or goes on where the same run stopped there.
pub(super) fn run(
    programs: Result<impl Supply, Error>,
    folder: &Path,
    identity: &Identity,
    clock: Clock,
    mut notify: impl FnMut(Event) + Send,
) -> Result<Report, Error> {
    let programs = in_time(programs)?;
    let folder = Folder::create(folder, identity)?;
    let mut run = folder.read_run(identity)?;
    let has_ended_in_time = match &programs {
        Some(programs) => {
            let search = Search { programs, folder: &folder, identity, clock, checked: AtomicU64::new(0) };
            in_time(search.go_on(&mut run, &mut notify))?.is_some()
        }
        None => false,
    };
    if !has_ended_in_time {
        folder.write_run(identity, &run)?;
        notify(Event::CutShort);
    }
    Report::of_run(&folder, &run)
}

/// What the threads of one call share.
struct Search<'a, S> {
    programs: &'a S,
    folder: &'a Folder,
    identity: &'a Identity,
    clock: Clock,
    /// How many programs this call has checked.
    checked: AtomicU64,
}

impl<S: Supply> Search<'_, S> {
    /// From the run's position, until the programs or the time are used up.
    fn go_on(&self, run: &mut Run, notify: &mut (impl FnMut(Event) + Send)) -> Result<(), Error> {
        let mut trials = self.check_batches(run.position, FEWEST_CHECKED)?;
        while !trials.is_empty() {
            let next = run.position + trials.len() as u64;
            let is_triaged = AtomicBool::new(false);
            let triage = || {
                let is_whole = self.triage(&trials, run, notify);
                is_triaged.store(true, Ordering::Relaxed);
                is_whole
            };
            // Reducing a hang leaves the other threads idle for seconds, so they search on meanwhile.
            let (is_whole, following) = rayon::join(triage, || self.check_ahead(next, &is_triaged));
            trials = if is_whole? { following? } else { Vec::new() };
        }
        Ok(())
    }

    /// Lowers and checks one batch for each thread, from `start` on. The first `at_least` programs are checked even if
    /// the time is over.
    fn check_batches(&self, start: u64, at_least: usize) -> Result<Vec<Trial<S::Source>>, Error> {
        let Search { programs, clock, .. } = *self;
        let end_batch = start / S::BATCH + rayon::current_num_threads() as u64;
        let end = end_batch.saturating_mul(S::BATCH).min(programs.count());
        if start >= end || clock.is_late() && at_least == 0 {
            return Ok(Vec::new());
        }
        let lowered = programs.lower(start..end)?.into_iter().enumerate();
        let in_time = lowered.take_while(|(at, _)| !clock.is_late() || *at < at_least);
        let mut trials: Vec<(usize, Trial<S::Source>)> =
            in_time.par_bridge().map(|(at, program)| (at, programs.try_program(program))).collect();
        trials.sort_unstable_by_key(|(at, _)| *at);
        self.checked.fetch_add(trials.len() as u64, Ordering::Relaxed);
        Ok(trials.into_iter().map(|(_, trial)| trial).collect())
    }

    /// Checks batch after batch from `start` on, until triage is ready for them.
    fn check_ahead(&self, start: u64, is_triaged: &AtomicBool) -> Result<Vec<Trial<S::Source>>, Error> {
        let mut ahead = Vec::new();
        loop {
            let more = self.check_batches(start + ahead.len() as u64, 0)?;
            let is_last = more.is_empty() || is_triaged.load(Ordering::Relaxed);
            ahead.extend(more);
            if is_last || ahead.len() >= MOST_AHEAD {
                return Ok(ahead);
            }
        }
    }

    /// Counts the trials in order, and saves each new finding and then the run. False if some are left for lack of time.
    fn triage(
        &self,
        trials: &[Trial<S::Source>],
        run: &mut Run,
        notify: &mut impl FnMut(Event),
    ) -> Result<bool, Error> {
        let mut is_whole = true;
        for Trial { source, outcome, is_changed, symptom, fault } in trials {
            if let Some(symptom) = symptom {
                let marks = S::marks(source);
                if self.clock.is_late() && !run.seen.hits.is_empty() && run.seen.needs_work(symptom, &marks) {
                    is_whole = false;
                    break;
                }
                let investigate = || self.programs.investigate(symptom, source);
                let (_, new) = run.seen.add(symptom, &marks, investigate, |finding| self.programs.complete(finding))?;
                if let Some(finding) = new {
                    self.folder.write_finding(&finding)?;
                    notify(Event::Found(&finding));
                }
            }
            if let Some(fault) = fault {
                S::tell_fault(source, fault, notify);
            }
            run.count(outcome, S::instructions(source));
            notify(Event::Counted { verdict: outcome.name(), reason: outcome.reason(), is_changed: *is_changed });
            let checked = self.checked.load(Ordering::Relaxed);
            notify(Event::Progress { counts: &run.counts, findings: run.seen.hits.len(), checked });
        }
        self.folder.write_run(self.identity, run)?;
        Ok(is_whole)
    }
}

/// `None` if the time ran out.
fn in_time<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.is_out_of_time() => Ok(None),
        result => result.map(Some),
    }
}

impl Run {
    fn count(&mut self, outcome: &Outcome, instructions: Vec<(String, String)>) {
        self.position += 1;
        self.counts.add(outcome.name(), 1);
        for (opcode, ty) in instructions {
            let types = self.coverage.entry(opcode).or_default();
            types.entry(report::column_named(&ty).to_owned()).or_default().add(outcome.name(), 1);
        }
    }
}
