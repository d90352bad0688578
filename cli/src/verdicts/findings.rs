//! Findings, which are reduced failures, as text and as JSON.

use mirtv_hunt::campaign::{Entry, Report};
use mirtv_hunt::finding::{Difference, Finding, Line};
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::Confirmation;
use serde_json::{Map, Value, json};

use super::confirmation;
use super::tally::status_of_proofs;
use crate::exit::Status;
use crate::output;
use crate::text::{self, BAD, Fact, OPEN, counted, plain};

const LABEL_WIDTH: usize = 10;

/// Lists the findings that are not known, and gives the exit status.
pub(crate) fn show(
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
            object["reproducer"] = path.into();
            object["programs"] = (*hits).into();
            if let Some(confirmation) = &confirmation {
                confirmation::add_keys(&mut object, confirmation);
            }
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
    } else {
        status_of_proofs(counts, require_proved)
    }
}

/// The keys that `check` prints for a function, and what names the cause.
pub(crate) fn json(finding: &Finding, file: &str) -> Value {
    let verdict = if finding.is_miscompile() { "miscompile" } else { "failed" };
    let mut object = json!({"file": file, "function": finding.function, "verdict": verdict, "kind": finding.kind});
    if finding.is_miscompile() {
        let by_place = |field: fn(&Difference) -> Option<&String>| {
            let entries = finding.differences.iter().filter_map(|it| Some((it.place.clone(), json!(field(it)?))));
            Value::from(Map::from_iter(entries))
        };
        object["input"] = finding.input.iter().cloned().collect();
        object["expected"] = by_place(|it| Some(&it.expected));
        object["got"] = by_place(|it| Some(&it.got));
        object["wrong_bits"] = by_place(|it| it.wrong_bits.as_ref());
        if !finding.floats.is_empty() {
            object["floats"] = json!(finding.floats);
        }
    }
    if finding.releases.len() > 1 {
        object["releases"] = finding.releases.iter().cloned().collect();
    }
    for (key, text) in [
        ("reason", finding.reason.as_ref()),
        ("pass", finding.pass.as_ref()),
        ("rule", finding.rule.as_ref()),
        ("isel", finding.selector.as_ref()),
        ("seems_like", finding.seems_like.as_ref()),
        ("id", Some(&finding.id)),
        ("title", Some(&finding.title)),
    ] {
        if let Some(text) = text {
            object[key] = json!(text);
        }
    }
    object
}

/// The kind and title, then the identifier and the failing input.
pub(crate) fn heading(finding: &Finding, hits: u64, confirmation: Option<&Confirmation>) -> String {
    let style = if finding.is_miscompile() { BAD } else { OPEN };
    let rule = finding.rule.as_ref().map_or(String::new(), |rule| format!(", by rule {}", plain(rule)));
    let mut facts: String = finding.facts().iter().map(|fact| format!("\n  {}", plain(fact))).collect();
    let mut trials = confirmation.map(confirmation::facts).unwrap_or_default();
    if finding.releases.len() > 1 {
        let releases = Vec::from_iter(finding.releases.iter().map(|(version, verdict)| format!("{version} {verdict}")));
        trials.push(Fact::new("releases", [plain(&releases.join(", "))]));
    }
    facts += &text::table(&trials, LABEL_WIDTH);
    if let Some(name) = &finding.seems_like {
        facts += &format!("\n  seems to repeat the listed finding {}", plain(name));
    }
    let (kind, title, id) = (plain(&finding.kind), plain(&finding.title), plain(&finding.id));
    let times = counted(hits as usize, "time");
    format!("{style}{kind}{style:#}: {title}{rule}\n  {id}, seen {times}{facts}")
}

/// Both functions, with each result beside its instruction.
pub(crate) fn listings(finding: &Finding) -> String {
    let mut text = String::new();
    for (label, lines) in [("before", &finding.source), ("after", &finding.target)] {
        if !lines.is_empty() {
            text += &format!("\n  {label}:\n");
            text.extend(Line::table(lines).lines().map(|line| format!("    {}\n", plain(line))));
        }
    }
    text
}
