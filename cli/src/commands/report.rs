//! `mirtv report`: the findings of campaigns, merged.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use mirtv_hunt::campaign::{Entry, Report};
use mirtv_hunt::finding::{Difference, Finding, Line};
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::Confirmation;
use serde_json::{Map, Value, json};

use crate::confirmation;
use crate::options::GateOptions;
use crate::output::{self, BAD, OPEN, counted, plain};
use crate::results::Status;

const EXAMPLES: &str = "\
Examples:
  mirtv report findings
  mirtv report shard-* --html report.html";

/// Merge the folders of campaigns, and list each finding once
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Folders that `mirtv fuzz --out` wrote
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate: GateOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let known = args.gate.known()?;
    let report = Report::read(&args.folders)?;
    if let Some(path) = &args.html {
        fs::write(path, report.html()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    report.subjects.iter().for_each(|subject| output::note(format_args!("campaign: {}", plain(subject))));
    Ok(show(&report, &known, args.json, args.gate.require_proved, |_| None))
}

/// Lists the findings that are not known, and gives the exit status.
pub(super) fn show(
    report: &Report,
    known: &Known,
    json: bool,
    require_proved: bool,
    confirm: impl Fn(&Finding) -> Option<Confirmation>,
) -> Status {
    let new: Vec<&Entry> = report.entries.iter().filter(|entry| !known.has_finding(&entry.finding.id)).collect();
    for Entry { finding, reproducer, hits, .. } in &new {
        let (path, confirmation) = (reproducer.display().to_string(), confirm(finding));
        if json {
            let mut object = self::json(finding, &path);
            (object["reproducer"], object["programs"]) = (path.into(), (*hits).into());
            confirmation.iter().for_each(|it| confirmation::add_keys(&mut object, it));
            output::println(object);
        } else {
            output::println(format_args!("{}\n  {}\n", heading(finding, *hits, confirmation.as_ref()), plain(&path)));
        }
    }
    let (counts, silenced) = (&report.counts, report.entries.len() - new.len());
    output::note(format_args!(
        "{} programs: {counts}; {:.1}% useful\n{}{}",
        counts.total(),
        counts.percent(counts.decided()),
        counted(new.len(), "finding"),
        if silenced > 0 { format!(", and {silenced} known") } else { String::new() },
    ));
    if new.iter().any(|entry| entry.finding.is_miscompile()) {
        Status::Miscompile
    } else if counts.decided() == 0 || require_proved && counts.decided() < counts.total() {
        Status::NotProved
    } else {
        Status::Success
    }
}

/// The keys that `check` prints for a function, and what names the cause.
pub(super) fn json(finding: &Finding, file: &str) -> Value {
    let verdict = if finding.is_miscompile() { "miscompile" } else { "failed" };
    let mut object = json!({"file": file, "function": finding.function, "verdict": verdict, "kind": finding.kind});
    if finding.is_miscompile() {
        let by_place = |field: fn(&Difference) -> Option<&String>| {
            let entries = finding.differences.iter().filter_map(|it| Some((it.place.clone(), json!(field(it)?))));
            Value::from(Map::from_iter(entries))
        };
        object["input"] = Map::from_iter(finding.input.iter().map(|(name, value)| (name.clone(), json!(value)))).into();
        object["expected"] = by_place(|it| Some(&it.expected));
        object["got"] = by_place(|it| Some(&it.got));
        object["wrong_bits"] = by_place(|it| it.wrong_bits.as_ref());
        if !finding.floats.is_empty() {
            object["floats"] = json!(finding.floats);
        }
    }
    if finding.releases.len() > 1 {
        object["releases"] = Map::from_iter(finding.releases.iter().map(|(llc, it)| (llc.clone(), json!(it)))).into();
    }
    let texts = [("reason", &finding.reason), ("pass", &finding.pass), ("rule", &finding.rule)];
    for (key, text) in texts.into_iter().chain([("isel", &finding.selector), ("seems_like", &finding.seems_like)]) {
        text.iter().for_each(|text| object[key] = json!(text));
    }
    (object["id"], object["title"]) = (json!(finding.id), json!(finding.title));
    object
}

/// The kind and title, then the identifier and the failing input.
pub(super) fn heading(finding: &Finding, hits: u64, confirmation: Option<&Confirmation>) -> String {
    let style = if finding.is_miscompile() { BAD } else { OPEN };
    let rule = finding.rule.as_ref().map_or(String::new(), |rule| format!(", by rule {}", plain(rule)));
    let mut facts: String = finding.facts().iter().map(|fact| format!("\n  {}", plain(fact))).collect();
    for (mut label, lines) in confirmation.into_iter().flat_map(confirmation::rows) {
        facts.extend(lines.iter().map(|line| format!("\n  {:<10}{line}", std::mem::take(&mut label))));
    }
    if finding.releases.len() > 1 {
        let releases = Vec::from_iter(finding.releases.iter().map(|(version, verdict)| format!("{version} {verdict}")));
        facts += &format!("\n  releases  {}", plain(&releases.join(", ")));
    }
    facts.extend(
        finding.seems_like.iter().map(|name| format!("\n  seems to repeat the listed finding {}", plain(name))),
    );
    let (kind, title, id) = (plain(&finding.kind), plain(&finding.title), plain(&finding.id));
    let times = counted(hits as usize, "time");
    format!("{style}{kind}{style:#}: {title}{rule}\n  {id}, seen {times}{facts}")
}

/// Both functions, with each result beside its instruction.
pub(super) fn listings(finding: &Finding) -> String {
    let sides = [("before", &finding.source), ("after", &finding.target)].into_iter().filter(|side| !side.1.is_empty());
    let indented =
        |lines: &[Line]| Line::table(lines).lines().map(|line| format!("    {}\n", plain(line))).collect::<String>();
    sides.map(|(label, lines)| format!("\n  {label}:\n{}", indented(lines))).collect()
}
