//! Reporting a run over many files, as `lit` and `verify` make: each function in turn, then what the run came to.

mod accepted;
mod baseline;
mod comparison;

use std::collections::HashSet;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mirtv_hunt::pipeline::lit::Run;
use mirtv_hunt::pipeline::{Checked, Origin, Outcome};
use mirtv_ir::Function;
use mirtv_proofs::Verdict;
use serde_json::{Value, json};

use self::accepted::Accepted;
use self::baseline::{Baseline, Change, Entry};
use self::comparison::Comparison;
use crate::coverage::Coverage;
use crate::options::GateOptions;
use crate::reasons::Reasons;
use crate::results::{Record, Status, Tally};
use crate::{junit, output};

#[derive(clap::Args)]
pub(crate) struct SuiteOptions {
    /// Run each miscompiled function's compiled code on its counterexample, natively or under QEMU
    #[arg(long)]
    pub confirm: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List every function that was not proved, and not only the miscompiles
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON object for each function and command
    #[arg(long)]
    json: bool,
    /// The --json output of an earlier run: print only what changed, and exit with 1 only if a function is worse
    #[arg(long, value_name = "FILE", help_heading = "Exit status")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    pub gate: GateOptions,
}

pub(crate) struct Suite<'a> {
    options: &'a SuiteOptions,
    /// Whether a function that is not decided fails a run with no baseline.
    requires_proofs: bool,
    /// Whether the run leaves out functions of its files on purpose.
    pub is_partial: bool,
    accepted: Accepted,
    comparison: Option<Comparison>,
    junit: Option<(File, junit::Report)>,
    tally: Tally,
    coverage: Coverage,
    reasons: Reasons,
    /// Functions that fail the run against its baseline.
    regressions: usize,
    /// Files with no command to check.
    skipped: usize,
    /// The functions of the file at hand whose miscompile has been shown in full.
    explained: HashSet<String>,
}

/// One function under one command.
struct Item<'a> {
    path: &'a Path,
    run: &'a Run,
    source: &'a Function,
    checked: &'a Checked,
    /// Its entry in the baseline.
    old: Option<&'a Entry>,
}

impl<'a> Suite<'a> {
    pub(crate) fn new(
        options: &'a SuiteOptions,
        paths: &[PathBuf],
        coverage: Coverage,
        requires_proofs: bool,
    ) -> Result<Self> {
        let accepted = Accepted::new(options.gate.known()?);
        let baseline = options.baseline.as_ref().map(|path| Baseline::read(path, paths)).transpose()?;
        let junit =
            options.junit.as_ref().map(|path| File::create(path).with_context(|| cannot_write(path))).transpose()?;
        Ok(Suite {
            options,
            requires_proofs,
            is_partial: false,
            accepted,
            comparison: baseline.map(Comparison::new),
            junit: junit.map(|file| (file, junit::Report::default())),
            tally: Tally::default(),
            coverage,
            reasons: Reasons::default(),
            regressions: 0,
            skipped: 0,
            explained: HashSet::new(),
        })
    }

    /// Checks the files on all threads, and reports them in order. `check` also gets a file's position.
    pub(crate) fn run(&mut self, paths: &[PathBuf], check: impl Fn(usize, &Path) -> Result<Vec<Run>> + Sync) {
        let progress = output::progress(paths.len(), "files");
        output::in_order(
            &Vec::from_iter(paths.iter().enumerate()),
            |&(position, path)| {
                let runs = check(position, path);
                progress.inc(1);
                runs
            },
            |(_, path), runs| progress.suspend(|| self.file(path, runs)),
        );
        progress.finish_and_clear();
    }

    /// Whether there was neither a function nor an error.
    pub(crate) fn is_empty(&self) -> bool {
        self.tally.total() == 0 && !self.tally.has_errors()
    }

    pub(crate) fn finish(self) -> Result<Status> {
        if let Some(((file, report), path)) = self.junit.as_ref().zip(self.options.junit.as_ref()) {
            report.write(BufWriter::new(file)).with_context(|| cannot_write(path))?;
        }
        match (self.tally.total(), self.options.json) {
            (0, _) => {}
            (_, true) => output::note(self.summary()),
            (_, false) => output::println(self.summary()),
        }
        self.coverage.warn_if_idle();
        self.options.gate.known.iter().for_each(|list| self.accepted.warn_of_stale(list));
        let Some(comparison) = &self.comparison else { return Ok(self.tally.status(self.requires_proofs)) };
        comparison.warn_if_unrelated(self.tally.total());
        Ok(match (self.regressions, self.tally.has_errors()) {
            (0, false) => Status::Success,
            (0, true) => Status::Error,
            _ => Status::Miscompile,
        })
    }

    fn summary(&self) -> String {
        let mut text = format!("{}\n{}", self.tally.summary(), self.coverage.text());
        text.extend(self.tally.confirmations().row());
        text.extend((self.skipped > 0).then(|| format!("\nfiles with no RUN line that leaves MIR: {}", self.skipped)));
        match &self.comparison {
            Some(comparison) => format!("{text}\n{}", comparison.text()),
            None if self.options.json => text,
            None => text + &self.reasons.text(),
        }
    }

    fn file(&mut self, path: &Path, runs: Result<Vec<Run>>) {
        let runs = match runs {
            Ok(runs) => runs,
            Err(error) => {
                self.junit.iter_mut().for_each(|(_, report)| report.add_error(&path.display().to_string(), &error));
                return self.tally.error(&error);
            }
        };
        self.skipped += usize::from(runs.is_empty());
        self.explained.clear();
        let mut entries = self.comparison.as_mut().map(|comparison| comparison.baseline.file(path, &runs));
        for run in &runs {
            for (source, checked) in run.functions.iter().flatten() {
                // A function with no name stands for all those of a command that failed as a whole.
                let lost =
                    entries.as_mut().filter(|_| source.name.is_empty()).map_or(Vec::new(), |it| it.take_all(run));
                lost.iter()
                    .for_each(|old| self.add(Item { path, run, source: &old.stand_in(), checked, old: Some(old) }));
                if lost.is_empty() {
                    let old = entries.as_mut().and_then(|entries| entries.take(run, source));
                    self.add(Item { path, run, source, checked, old: old.as_ref() });
                }
            }
        }
        if let Some((comparison, entries)) = self.comparison.as_mut().zip(entries).filter(|_| !self.is_partial) {
            comparison.add_gone(entries.rest());
        }
    }

    fn add(&mut self, item: Item) {
        let Item { path, run, source, checked, old } = item;
        let (file, outcome) = (path.display().to_string(), &checked.outcome);
        let record =
            Record { known: self.accepted.accepts(path, source, outcome), ..Record::new(&file, source, checked) };
        let place =
            place(&file, run.line) + &checked.prefix.as_ref().map_or(String::new(), |prefix| format!(" ({prefix})"));
        self.tally.add(&record);
        let is_changed = self.coverage.add(&run.scope, source, checked);
        let named = if source.name.is_empty() { place.clone() } else { format!("{place}: {}", source.name) };
        self.reasons.add(outcome.name(), outcome.reason(), Some(&named));

        let is_proved = *outcome == Outcome::Verdict(Verdict::Proved);
        let change = self.comparison.as_ref().and_then(|_| Change::between(old, checked));
        let (fails, is_shown) = match &mut self.comparison {
            Some(comparison) => {
                comparison.count(change);
                let is_slow = change == Some(Change::Slower) && self.options.gate.require_proved;
                (change == Some(Change::Worse) && !record.known || is_slow, change.is_some())
            }
            None if outcome.is_miscompile() => (!record.known, true),
            None => (self.requires_proofs && !is_proved, self.options.json || self.options.verbose && !is_proved),
        };
        self.regressions += usize::from(fails);
        if let Some((_, report)) = &mut self.junit {
            report.add(&record, format!("{} (line {})", source.name, run.line), fails);
        }
        if is_shown && self.options.json {
            output::println(json(&item, &record, is_changed, change));
        } else if is_shown {
            // A function that several commands get wrong is listed in full once.
            let is_news = outcome.is_miscompile() && matches!(change, None | Some(Change::Worse));
            let target = record.target.filter(|_| is_news && self.explained.insert(source.name.clone()));
            let label = change.map_or(String::new(), |change| comparison::label(change, old));
            output::println(label + &Record { target, ..record }.text(&place));
        }
    }
}

fn json(
    &Item { run, source, checked, old, .. }: &Item,
    record: &Record,
    is_changed: Option<bool>,
    change: Option<Change>,
) -> Value {
    let mut object = record.json();
    let last = checked.through.as_ref().or(run.scope.passes.as_ref().map(|(_, last)| last));
    let more = json!({
        "line": run.line,
        "triple": source.target.triple(),
        "cpu": source.target.cpu.as_deref(),
        "run": run.options,
        "mattr": source.target.features.as_deref().filter(|_| run.options.is_some()),
        "prefix": checked.prefix,
        "from": checked.origin.as_ref().map(Origin::name).or(run.scope.is_translated.then_some("irtranslator")),
        "fallback": if let Some(Origin::Translator(why)) = &checked.origin { Some(why) } else { None },
        "through": last,
        "proved_through": checked.proved_through,
        "changed": is_changed,
        "change": change.map(Change::name),
        "was": old.map(|old| &old.verdict),
        "was_kind": old.and_then(|old| old.kind.as_ref()),
    });
    for (key, value) in more.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        object[key] = value.clone();
    }
    object
}

/// A file, and the line of its command if it has one.
fn place(file: &str, line: u32) -> String {
    if line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
