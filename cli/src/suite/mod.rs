//! Reporting a run over many files, as `lit` and `verify` make: each function in turn, then what the run came to.

mod accepted;
mod baseline;
mod comparison;
mod html;
mod junit;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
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
use crate::exit::Status;
use crate::options::GateOptions;
use crate::text::{self, Fact, place};
use crate::verdicts::{Coverage, Reasons, Record, Tally};
use crate::{output, threads};

#[derive(clap::Args)]
pub(crate) struct SuiteOptions {
    /// Run each miscompiled function's compiled code on its counterexample, natively or under QEMU
    #[arg(long)]
    pub confirm: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write one self-contained page, with the verdicts by file and function
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
    junit: Option<Output<'a, junit::Report>>,
    html: Option<Output<'a, html::Report>>,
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

/// A report and its file, which is made at the start so that a wrong path does not cost a whole run.
struct Output<'a, R> {
    path: &'a Path,
    file: File,
    report: R,
}

impl<'a, R: Default> Output<'a, R> {
    fn create(path: &'a Path) -> Result<Self> {
        Ok(Output { path, file: File::create(path).with_context(|| cannot_write(path))?, report: R::default() })
    }

    fn write(&self, write: impl FnOnce(&R, &File) -> io::Result<()>) -> Result<()> {
        write(&self.report, &self.file).with_context(|| cannot_write(self.path))
    }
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
        Ok(Suite {
            options,
            requires_proofs,
            is_partial: false,
            accepted,
            comparison: baseline.map(Comparison::new),
            junit: options.junit.as_deref().map(Output::create).transpose()?,
            html: options.html.as_deref().map(Output::create).transpose()?,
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
        threads::in_order(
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
        if let Some(junit) = &self.junit {
            junit.write(|report, file| report.write(BufWriter::new(file)))?;
        }
        if let Some(html) = &self.html {
            let summary = html::Summary {
                verdicts: self.tally.summary(),
                facts: self.facts(),
                remarks: self.remarks(),
                reasons: &self.reasons,
            };
            html.write(|report, mut file| file.write_all(report.page(&summary).as_bytes()))?;
        }
        match (self.tally.total(), self.options.json) {
            (0, _) => {}
            (_, true) => output::note(self.summary()),
            (_, false) => output::println(self.summary()),
        }
        self.coverage.warn_if_idle();
        if let Some(list) = &self.options.gate.known {
            self.accepted.warn_of_stale(list);
        }
        let Some(comparison) = &self.comparison else { return Ok(self.tally.status(self.requires_proofs)) };
        comparison.warn_if_unrelated(self.tally.total());
        Ok(match (self.regressions, self.tally.has_errors()) {
            (0, false) => Status::Success,
            (0, true) => Status::Error,
            _ => Status::Miscompile,
        })
    }

    fn summary(&self) -> String {
        let mut text = self.tally.summary() + &text::table(&self.facts(), Coverage::LABEL_WIDTH);
        text.extend(self.remarks().iter().map(|remark| format!("\n{remark}")));
        if self.comparison.is_none() && !self.options.json {
            text += &self.reasons.text();
        }
        text
    }

    fn facts(&self) -> Vec<Fact> {
        let mut facts = self.coverage.facts();
        facts.push(self.tally.confirmed());
        facts
    }

    fn remarks(&self) -> Vec<String> {
        let skipped = (self.skipped > 0).then(|| format!("files with no RUN line that leaves MIR: {}", self.skipped));
        skipped.into_iter().chain(self.comparison.as_ref().map(Comparison::text)).collect()
    }

    fn file(&mut self, path: &Path, runs: Result<Vec<Run>>) {
        let runs = match runs {
            Ok(runs) => runs,
            Err(error) => return self.error(&path.display().to_string(), &error),
        };
        self.skipped += usize::from(runs.is_empty());
        self.explained.clear();
        let mut entries = self.comparison.as_mut().map(|comparison| comparison.baseline.file(path, &runs));
        for run in &runs {
            for (source, checked) in run.functions.iter().flatten() {
                // A function with no name stands for all those of a command that failed as a whole.
                let lost = match &mut entries {
                    Some(entries) if source.name.is_empty() => entries.take_all(run),
                    _ => Vec::new(),
                };
                for old in &lost {
                    self.add(Item { path, run, source: &old.stand_in(), checked, old: Some(old) });
                }
                if lost.is_empty() {
                    let old = entries.as_mut().and_then(|entries| entries.take(run, source));
                    self.add(Item { path, run, source, checked, old: old.as_ref() });
                }
            }
        }
        if let (Some(comparison), Some(entries)) = (&mut self.comparison, entries)
            && !self.is_partial
        {
            comparison.add_gone(entries.rest());
        }
    }

    fn error(&mut self, file: &str, error: &anyhow::Error) {
        if let Some(junit) = &mut self.junit {
            junit.report.add_error(file, error);
        }
        if let Some(html) = &mut self.html {
            html.report.add_error(file, error);
        }
        self.tally.error(error);
    }

    fn add(&mut self, item: Item) {
        let Item { path, run, source, checked, old } = item;
        let (file, outcome) = (path.display().to_string(), &checked.outcome);
        let mut record = Record::new(&file, source, checked);
        record.is_known = self.accepted.accepts(path, source, outcome);
        let mut place = place(&file, run.line);
        if let Some(prefix) = &checked.prefix {
            place += &format!(" ({prefix})");
        }
        self.tally.add(&record);
        let is_changed = self.coverage.add(&run.scope, source, checked);
        let named = if source.name.is_empty() { place.clone() } else { format!("{place}: {}", source.name) };
        self.reasons.add(outcome.name(), outcome.reason(), Some(&named));
        let change = self.comparison.as_mut().and_then(|comparison| {
            let change = Change::between(old, checked);
            comparison.count(change);
            change
        });
        let label = change.map_or(String::new(), |change| comparison::label(change, old));

        let fails = self.fails(&record, change);
        self.regressions += usize::from(fails);
        if let Some(junit) = &mut self.junit {
            junit.report.add(&record, format!("{} (line {})", source.name, run.line), fails);
        }
        if let Some(html) = &mut self.html {
            html.report.add(&record, run.line, &label);
        }
        if !self.is_shown(outcome, change) {
            return;
        }
        if self.options.json {
            return output::println(json(&item, &record, is_changed, change));
        }
        // A function that several commands get wrong is listed in full once.
        let is_news = outcome.is_miscompile() && matches!(change, None | Some(Change::Worse));
        if !(is_news && self.explained.insert(source.name.clone())) {
            record.target = None;
        }
        output::println(label + &record.text(&place));
    }

    /// Whether a function fails the run.
    fn fails(&self, record: &Record, change: Option<Change>) -> bool {
        let outcome = &record.checked.outcome;
        match (&self.comparison, change) {
            (Some(_), Some(Change::Worse)) => !record.is_known,
            (Some(_), Some(Change::Undecided)) => self.options.gate.require_proved,
            (Some(_), _) => false,
            (None, _) if outcome.is_miscompile() => !record.is_known,
            (None, _) => self.requires_proofs && !is_proved(outcome),
        }
    }

    fn is_shown(&self, outcome: &Outcome, change: Option<Change>) -> bool {
        if self.comparison.is_some() {
            return change.is_some();
        }
        outcome.is_miscompile() || self.options.json || self.options.verbose && !is_proved(outcome)
    }
}

fn is_proved(outcome: &Outcome) -> bool {
    *outcome == Outcome::Verdict(Verdict::Proved)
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

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
