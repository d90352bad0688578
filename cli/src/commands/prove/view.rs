//! What `prove` prints: a grid of types by verdict, each distinct failure, and what the run covered.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mirtv_hunt::finding::Finding;
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::{Confirmation, Outcome, Pipeline, Scope};
use mirtv_hunt::{Case, Counts, Triage};
use mirtv_llvm::{Llc, Lowered};

use crate::exit::Status;
use crate::output;
use crate::text::{BAD, OPEN, plain};
use crate::verdicts::{Coverage, Reasons, Record, Tally, findings};

pub(super) struct View {
    json: bool,
    known: Known,
    is_built_in: bool,
    tally: Tally,
    coverage: Coverage,
    reasons: Reasons,
    pub fired: BTreeSet<&'static str>,
    open: Vec<Open>,
    has_header: bool,
}

/// A type, in the order of the grid.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    is_vector: bool,
    element_bits: u32,
    lanes: u32,
    name: String,
}

/// An opcode with cases that stayed unknown.
struct Open {
    name: String,
    types: Vec<String>,
    /// The reason given for the first of them.
    reason: String,
}

impl View {
    pub(super) fn new(json: bool, known: Known, llc: Option<&Llc>) -> View {
        let (tally, reasons, fired, open) = Default::default();
        let (is_built_in, coverage) = (llc.is_none(), Coverage::of(llc));
        View { json, known, is_built_in, tally, coverage, reasons, fired, open, has_header: false }
    }

    /// One row for the opcode, under one for each type if `by_type`.
    pub(super) fn show(
        &mut self,
        name: &str,
        pipeline: &Pipeline,
        cases: &[Case],
        triage: &mut Triage,
        by_type: bool,
    ) -> Result<()> {
        let (mut rows, mut all) = (BTreeMap::<Row, Counts>::new(), Counts::default());
        let faults: Vec<_> = cases.iter().map(|case| self.fault(case)).collect();
        let failures = cases.iter().zip(&faults).filter_map(|(case, fault)| Some((&case.source, fault.as_ref()?)));
        let mut findings = triage.add_all(&failures.collect::<Vec<_>>())?.into_iter();
        let scope = Scope::of(pipeline.passes());
        for (case, fault) in cases.iter().zip(&faults) {
            self.coverage.add(&scope, &case.source, &case.checked);
            self.record(name, case, fault.as_ref().and_then(|_| findings.next().flatten()));
            all.add(case.checked.outcome.name(), 1);
            if let Some(ty) = case.ty {
                let row = Row {
                    is_vector: ty.is_vector(),
                    element_bits: ty.element_bits(),
                    lanes: ty.lanes(),
                    name: ty.to_string(),
                };
                rows.entry(row).or_default().add(case.checked.outcome.name(), 1);
            }
        }
        if let Some(case) = cases.iter().find(|case| case.checked.outcome.name() == "unknown") {
            let types = rows.iter().filter(|(_, counts)| counts.get("unknown") > 0).map(|(row, _)| row.name.clone());
            let reason = case.checked.outcome.reason().unwrap_or("").to_owned();
            self.open.push(Open { name: name.to_owned(), types: types.collect(), reason });
        }
        if self.json {
            return Ok(());
        }
        if by_type || !std::mem::replace(&mut self.has_header, true) {
            let names: String = Outcome::NAMES.iter().map(|verdict| format!("{verdict:>12}")).collect();
            output::println(format_args!("{:24}{names}", if by_type { name } else { "" }));
        }
        if by_type {
            rows.iter().for_each(|(row, counts)| print_row(&format!("  {}", row.name), counts));
            print_row("  all", &all);
            output::println("");
        } else {
            print_row(name, &all);
        }
        Ok(())
    }

    /// What the pipeline made of a case, if that is a fault to be put down to a finding.
    fn fault(&self, case: &Case) -> Option<Lowered> {
        match (&case.checked.outcome, &case.checked.target) {
            (outcome, Some(target)) if outcome.is_miscompile() => Some(Ok(target.clone())),
            // That llc cannot lower a type is no bug of its own.
            (Outcome::Failed(why), _) if self.is_built_in || why.starts_with("llc crashed") => Some(Err(why.clone())),
            _ => None,
        }
    }

    fn record(&mut self, name: &str, case: &Case, finding: Option<&Finding>) {
        let mut record = Record::new(name, &case.source, &case.checked);
        record.is_known = finding.is_some_and(|finding| finding.is_miscompile() && self.known.has_finding(&finding.id));
        self.tally.add(&record);
        self.fired.extend(&case.rules);
        // The grid is followed by a list of its own for what stayed unknown.
        let (verdict, reason) = (case.checked.outcome.name(), case.checked.outcome.reason());
        self.reasons.add(verdict, reason.filter(|_| verdict != "unknown"), None);
        if self.json {
            let mut object = record.json();
            let ty = case.ty.map(|ty| ty.to_string());
            let mir = (object["verdict"] != "proved").then(|| case.source.to_string());
            let of_finding = |field: fn(&Finding) -> Option<&str>| finding.and_then(field);
            for (key, text) in [
                ("opcode", name.starts_with("G_").then_some(name)),
                ("type", ty.as_deref()),
                ("cpu", case.source.target.cpu()),
                ("id", of_finding(|it| Some(&it.id))),
                ("pass", of_finding(|it| it.pass.as_deref())),
                ("rule", of_finding(|it| it.rule.as_deref())),
                ("mir", mir.as_deref()),
            ] {
                if let Some(text) = text {
                    object[key] = text.into();
                }
            }
            output::println(object);
        }
    }

    /// What stayed unknown, then each finding.
    pub(super) fn list(&self, triages: &[Triage], confirm: impl Fn(&Finding) -> Option<Confirmation>) {
        if self.json {
            return;
        }
        for Open { name, types, reason } in &self.open {
            let types: String = types.iter().map(|ty| format!(" {ty}")).collect();
            output::println(format_args!("{OPEN}unknown{OPEN:#}: {name}{types}\n  first: {}", plain(reason)));
        }
        let mut findings: Vec<_> = triages.iter().flat_map(Triage::findings).collect();
        findings.sort_by_key(|(finding, _)| finding.rank());
        findings.dedup_by(|(later, later_hits), (first, hits)| {
            let is_same = later.id == first.id;
            if is_same {
                *hits += *later_hits;
            }
            is_same
        });
        for (finding, hits) in findings.into_iter().filter(|(finding, _)| !self.known.has_finding(&finding.id)) {
            let heading = findings::heading(finding, hits, confirm(finding).as_ref());
            output::println(format_args!("\n{heading}\n{}", findings::listings(finding)));
        }
    }

    pub(super) fn finish(self, require_proved: bool) -> Status {
        let reasons = if self.json { String::new() } else { self.reasons.text() };
        output::note(format_args!("{}{}{reasons}", self.tally.summary(), self.coverage.text()));
        self.coverage.warn_if_idle();
        self.tally.status(require_proved)
    }
}

fn print_row(label: &str, counts: &Counts) {
    let cell = |verdict: &str| match counts.get(verdict) {
        0 => format!("{:>12}", "."),
        count if verdict == "miscompile" => format!("{BAD}{count:12}{BAD:#}"),
        count => format!("{count:12}"),
    };
    output::println(format_args!("{label:24}{}", Outcome::NAMES.map(cell).concat()));
}
