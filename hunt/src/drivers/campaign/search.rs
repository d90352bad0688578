//! The loop of a campaign, whatever its programs are written in: lower, check, triage in order, save.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mirtv_llvm::Llc;
use mirtv_proofs::{InternalError, Verdict};
use rayon::prelude::*;

use super::folder::{Folder, Identity, Run};
use super::{Event, Report, report};
use crate::Error;
use crate::pipeline::Outcome;
use crate::triage::cause::Cause;
use crate::triage::finding::Finding;
use crate::triage::symptom::Symptom;

/// Programs that may wait for triage.
const MOST_AHEAD: usize = 4096;
/// How long past the campaign's time `llc` may go on with the work in hand.
const GRACE: Duration = Duration::from_secs(5);

/// The programs of one shard, by their position in it.
pub(super) trait Supply: Sync {
    type Source: Send + Sync;
    /// A source, and what the compiler made of it.
    type Program: Send;
    /// So many programs are lowered together. It must not depend on the number of threads.
    const BATCH: u64;

    fn count(&self) -> u64;

    fn lower(&self, positions: Range<u64>) -> Result<Vec<Self::Program>, Error>;

    fn try_program(&self, program: Self::Program) -> Trial<Self::Source>;

    /// What it holds, to compare with the marks of findings.
    fn marks(source: &Self::Source) -> BTreeSet<String>;

    /// Reduces it, and names the cause of its failure.
    fn investigate(&self, symptom: &Symptom, source: &Self::Source) -> Result<Cause, Error>;

    /// Makes a new finding ready to file.
    fn complete(&self, finding: Finding) -> Result<Finding, Error>;

    /// The opcode and main type of each instruction that matters in it.
    fn instructions(source: &Self::Source) -> Vec<(String, String)>;

    fn tell_fault(source: &Self::Source, fault: &str, notify: &mut impl FnMut(Event));
}

/// What became of one program.
pub(super) struct Trial<Source> {
    source: Source,
    outcome: Outcome,
    is_changed: Option<bool>,
    symptom: Option<Symptom>,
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

/// The time of one call.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    deadline: Option<Instant>,
}

impl Clock {
    pub(super) fn start(time: Option<Duration>) -> Clock {
        Clock { deadline: time.and_then(|time| Instant::now().checked_add(time)) }
    }

    fn is_late(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// When even the work in hand is left.
    pub(super) fn end(self) -> Option<Instant> {
        self.deadline?.checked_add(GRACE)
    }

    pub(super) fn bound(self, llc: &Llc) -> Llc {
        self.end().into_iter().fold(llc.clone(), Llc::with_deadline)
    }
}

/// How many of the programs below `count` are a shard's.
pub(super) fn share(count: Option<u64>, (index, shards): (u64, u64)) -> Result<u64, Error> {
    if index >= shards {
        return Err(Error::Usage(format!("there is no shard {index} of {shards}")));
    }
    Ok(count.unwrap_or(u64::MAX).min(u64::MAX >> 2).saturating_sub(index).div_ceil(shards))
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
    let searched = programs.map(|programs| search(&programs, &folder, identity, &mut run, clock, &mut notify));
    if in_time(searched.transpose())?.flatten().is_none() {
        folder.write_run(identity, &run)?;
        notify(Event::CutShort);
    }
    Report::of_run(&folder, &run)
}

fn search<S: Supply>(
    programs: &S,
    folder: &Folder,
    identity: &Identity,
    run: &mut Run,
    clock: Clock,
    notify: &mut (impl FnMut(Event) + Send),
) -> Result<(), Error> {
    let checked = AtomicU64::new(0);
    let search = |start: u64, is_first: bool| -> Result<Vec<Trial<S::Source>>, Error> {
        let end =
            (start / S::BATCH + rayon::current_num_threads() as u64).saturating_mul(S::BATCH).min(programs.count());
        if start >= end || clock.is_late() && !is_first {
            return Ok(Vec::new());
        }
        // However short the time, a few programs are checked, so that repeated calls get on.
        let batch = programs.lower(start..end)?.into_iter().enumerate();
        let batch = batch.take_while(|(at, _)| !clock.is_late() || is_first && *at < 16).par_bridge();
        let mut trials: Vec<(usize, Trial<S::Source>)> =
            batch.map(|(at, program)| (at, programs.try_program(program))).collect();
        trials.sort_unstable_by_key(|(at, _)| *at);
        checked.fetch_add(trials.len() as u64, Ordering::Relaxed);
        Ok(trials.into_iter().map(|(_, trial)| trial).collect())
    };

    let mut trials = search(run.position, true)?;
    while !trials.is_empty() {
        let next = run.position + trials.len() as u64;
        let mut sift = || -> Result<bool, Error> {
            let mut is_whole = true;
            for trial in &trials {
                if let Some(symptom) = &trial.symptom {
                    let marks = S::marks(&trial.source);
                    if clock.is_late() && !run.seen.hits.is_empty() && run.seen.needs_work(symptom, &marks) {
                        is_whole = false;
                        break;
                    }
                    let investigate = || programs.investigate(symptom, &trial.source);
                    if let (_, Some(finding)) =
                        run.seen.add(symptom, &marks, investigate, |it| programs.complete(it))?
                    {
                        folder.write_finding(&finding)?;
                        notify(Event::Found(&finding));
                    }
                }
                trial.fault.iter().for_each(|fault| S::tell_fault(&trial.source, fault, notify));
                run.count(&trial.outcome, S::instructions(&trial.source));
                let Trial { outcome, is_changed, .. } = trial;
                notify(Event::Counted { verdict: outcome.name(), reason: outcome.reason(), is_changed: *is_changed });
                let (findings, checked) = (run.seen.hits.len(), checked.load(Ordering::Relaxed));
                notify(Event::Progress { counts: &run.counts, findings, checked });
            }
            folder.write_run(identity, run).map(|()| is_whole)
        };
        // Reducing a hang leaves the other threads idle for seconds, so they search on meanwhile.
        let is_sifted = AtomicBool::new(false);
        let search_ahead = || -> Result<Vec<Trial<S::Source>>, Error> {
            let mut ahead = Vec::new();
            loop {
                let more = search(next + ahead.len() as u64, false)?;
                let is_last = more.is_empty() || is_sifted.load(Ordering::Relaxed);
                ahead.extend(more);
                if is_last || ahead.len() >= MOST_AHEAD {
                    return Ok(ahead);
                }
            }
        };
        let (is_whole, following) = rayon::join(|| (sift(), is_sifted.store(true, Ordering::Relaxed)).0, search_ahead);
        trials = if is_whole? { following? } else { Vec::new() };
    }
    Ok(())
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
