//! A long search whose findings and progress are kept in a folder.
//!
//! Programs are numbered, and a program depends only on its number, the seed and the pipeline. Batches of them are
//! lowered and checked on all threads, but alarms go to triage strictly in order. So the findings do not depend on the
//! number of threads, and a campaign goes on from a saved position as if it had never stopped.

mod folder;
mod html;
mod programs;
mod report;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mirtv_ir::Function;
use mirtv_proofs::{Checker, Verdict};
use rayon::prelude::*;

use crate::pipeline::{self, Outcome, Pipeline, is_changed};
use crate::programs::shape;
use crate::triage::finding::Finding;
use crate::triage::symptom::{Judge, Symptom};
use crate::{Counts, Error, Generator};
use folder::{Folder, Run};
use programs::{BATCH, Program, Programs};
pub use report::{Entry, Report};

/// Programs that may wait for triage.
const MOST_AHEAD: usize = 4096;
/// How long past the campaign's time `llc` may go on with the work in hand.
const GRACE: Duration = Duration::from_secs(5);

/// What to search, and for how long.
#[non_exhaustive]
pub struct Campaign<'a> {
    pub pipeline: &'a Pipeline,
    pub checker: &'a Checker,
    pub generator: Generator,
    pub seed: u64,
    /// Programs are numbered from 0 up to this, over all shards together.
    pub count: Option<u64>,
    /// How long this call may take. The work in hand gets five seconds more, and is otherwise left for the next call.
    pub time: Option<Duration>,
    /// `(i, n)` takes the programs whose number is `i` modulo `n`.
    pub shard: (u64, u64),
    /// Functions to mutate, for half of the programs.
    pub corpus: Vec<Function>,
}

/// What a running campaign tells its caller.
#[non_exhaustive]
pub enum Event<'a> {
    /// The verdicts of the whole run, and how many programs this call has checked.
    Progress { counts: &'a Counts, findings: usize, checked: u64 },
    /// A new cause, which is on disk by now.
    Found(&'a Finding),
    /// The checker failed on a function, which is counted as unknown.
    Fault(&'a Function, &'a str),
    /// One program has been counted. `is_changed` is `None` if the pipeline failed on it.
    #[non_exhaustive]
    Counted { verdict: &'a str, reason: Option<&'a str>, is_changed: Option<bool> },
    /// `llc` was stopped in the middle of its work, as the time was over.
    CutShort,
}

/// What became of one program.
struct Trial {
    source: Function,
    outcome: Outcome,
    is_changed: Option<bool>,
    symptom: Option<Symptom>,
    fault: Option<String>,
}

impl<'a> Campaign<'a> {
    /// With seed 0, no limit, one shard and no corpus.
    pub fn new(pipeline: &'a Pipeline, checker: &'a Checker, generator: Generator) -> Campaign<'a> {
        Campaign { pipeline, checker, generator, seed: 0, count: None, time: None, shard: (0, 1), corpus: Vec::new() }
    }

    /// Whether `folder` holds a campaign of the same compiler, passes and target.
    pub fn fits(&self, folder: &Path) -> bool {
        Folder::existing(folder, self).is_some()
    }

    /// Whether `folder` holds a run of the same programs too, which [`Campaign::run`] would go on with.
    pub fn has_begun(&self, folder: &Path) -> bool {
        Folder::existing(folder, self).is_some_and(|folder| folder.has_run(self))
    }

    /// Starts in `folder`, or goes on where the same campaign stopped there. Reports on this run alone, although
    /// other seeds and shards may share the folder.
    pub fn run(&self, folder: &Path, mut notify: impl FnMut(Event) + Send) -> Result<Report, Error> {
        let deadline = self.time.and_then(|time| Instant::now().checked_add(time));
        let end = deadline.and_then(|deadline| deadline.checked_add(GRACE));
        let pipeline = &end.map_or_else(|| self.pipeline.clone(), |end| self.pipeline.with_deadline(end));
        let bounded = Campaign { pipeline, generator: self.generator.clone(), corpus: self.corpus.clone(), ..*self };
        let programs = in_time(Programs::new(&bounded))?;
        let folder = Folder::create(folder, self)?;
        let mut run = folder.read_run(self)?;
        let searched = programs.map(|programs| bounded.search(&programs, &folder, &mut run, deadline, &mut notify));
        if in_time(searched.transpose())?.flatten().is_none() {
            folder.write_run(self, &run)?;
            notify(Event::CutShort);
        }
        Report::of_run(&folder, &run)
    }

    fn search(
        &self,
        programs: &Programs,
        folder: &Folder,
        run: &mut Run,
        deadline: Option<Instant>,
        notify: &mut (impl FnMut(Event) + Send),
    ) -> Result<(), Error> {
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let judge = Judge { pipeline: self.pipeline, checker: self.checker, ir: None };
        let checked = AtomicU64::new(0);
        let search = |start: u64, is_first: bool| -> Result<Vec<Trial>, Error> {
            let end = (start / BATCH + rayon::current_num_threads() as u64).saturating_mul(BATCH).min(programs.count);
            if start >= end || is_late() && !is_first {
                return Ok(Vec::new());
            }
            // However short the time, a few programs are checked, so that repeated calls get on.
            let batch = programs.lower(start..end)?.into_iter().enumerate();
            let batch = batch.take_while(|(at, _)| !is_late() || is_first && *at < 16).par_bridge();
            let mut trials: Vec<(usize, Trial)> =
                batch.map(|(at, program)| (at, try_program(judge, program))).collect();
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
                        if is_late() && !run.seen.hits.is_empty() && run.seen.needs_work(symptom, &trial.source) {
                            is_whole = false;
                            break;
                        }
                        if let (_, Some(finding)) = run.seen.add(judge, symptom, &trial.source)? {
                            folder.write_finding(&finding)?;
                            notify(Event::Found(&finding));
                        }
                    }
                    trial.fault.iter().for_each(|fault| notify(Event::Fault(&trial.source, fault)));
                    run.count(trial);
                    let Trial { outcome, is_changed, .. } = trial;
                    notify(Event::Counted {
                        verdict: outcome.name(),
                        reason: outcome.reason(),
                        is_changed: *is_changed,
                    });
                    let (findings, checked) = (run.seen.hits.len(), checked.load(Ordering::Relaxed));
                    notify(Event::Progress { counts: &run.counts, findings, checked });
                }
                folder.write_run(self, run).map(|()| is_whole)
            };
            // Reducing a hang leaves the other threads idle for seconds, so they search on meanwhile.
            let is_sifted = AtomicBool::new(false);
            let search_ahead = || -> Result<Vec<Trial>, Error> {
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
            let (is_whole, following) =
                rayon::join(|| (sift(), is_sifted.store(true, Ordering::Relaxed)).0, search_ahead);
            trials = if is_whole? { following? } else { Vec::new() };
        }
        Ok(())
    }
}

/// `None` if the time ran out.
fn in_time<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Pipeline(pipeline::Error::Llc(error))) if error.is_out_of_time() => Ok(None),
        result => result.map(Some),
    }
}

fn try_program(judge: Judge, Program { source, lowered }: Program) -> Trial {
    let (outcome, fault) = match lowered.as_ref().map(|target| judge.check(&source, target)) {
        Ok(Ok(verdict)) => (Outcome::Verdict(verdict), None),
        Ok(Err(error)) => (Outcome::Verdict(Verdict::Unknown(error.to_string())), Some(error.to_string())),
        Err(why) => (Outcome::Failed(why.clone()), None),
    };
    let is_changed = lowered.as_ref().ok().map(|target| is_changed(&source, target));
    let symptom = (outcome.is_miscompile() || lowered.is_err()).then(|| judge.symptom(&source, &lowered)).flatten();
    // That a compiler cannot lower a type is no bug, so it is only counted.
    let symptom = symptom.filter(|symptom| !matches!(symptom, Symptom::Refusal(_)));
    Trial { source, outcome, is_changed, symptom, fault }
}

impl Run {
    fn count(&mut self, trial: &Trial) {
        self.position += 1;
        self.counts.add(trial.outcome.name(), 1);
        for inst in shape::core(&trial.source) {
            if let Some(ty) = shape::main_type(&trial.source, inst) {
                let types = self.coverage.entry(inst.opcode.to_string()).or_default();
                types.entry(report::column(ty)).or_default().add(trial.outcome.name(), 1);
            }
        }
    }
}
