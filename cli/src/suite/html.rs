//! A run over many files as one page: its summary, each miscompile, the reasons for the rest, and each file's verdicts.

use std::collections::HashMap;

use maud::{Markup, html};
use mirtv_hunt::pipeline::Outcome;
use mirtv_hunt::{Counts, page};

use crate::text::{Fact, plain, shortened, without_styles};
use crate::verdicts::{Reasons, Record};

/// With more miscompiles or files than this, they start folded. A browser unfolds one to follow a link to its content.
const MOST_OPEN: usize = 5;

#[derive(Default)]
pub(super) struct Report {
    files: Vec<FileReport>,
    miscompiles: Vec<Miscompile>,
}

/// What is only known at the end of the run.
pub(super) struct Summary<'a> {
    pub verdicts: String,
    pub facts: Vec<Fact>,
    pub remarks: Vec<String>,
    pub reasons: &'a Reasons,
}

#[derive(Default)]
struct FileReport {
    name: String,
    counts: Counts,
    /// Why it was not checked.
    error: Option<String>,
    rows: Vec<Markup>,
    /// The position among the miscompiles, by function and particulars. Commands that go wrong alike share one.
    explained: HashMap<(String, String), usize>,
}

struct Miscompile {
    title: String,
    place: String,
    explanation: Markup,
}

impl Report {
    /// `line` is that of the command, or 0. `change` is the label that a baseline gives the function.
    pub(super) fn add(&mut self, record: &Record, line: u32, change: &str) {
        let verdict = record.checked.outcome.name();
        let (name, particulars) = (plain(&record.source.name), record.particulars());
        let target = &record.source.target;
        let target = plain(&format!("{} {}", target.triple(), target.cpu.as_deref().unwrap_or("")));
        let command = if line == 0 { target } else { format!("line {line}, {target}") };

        let file = file_named(&mut self.files, record.file);
        file.counts.add(verdict, 1);
        let miscompile = record.explanation().map(|explanation| {
            *file.explained.entry((name.clone(), particulars.clone())).or_insert_with(|| {
                let (title, place) = (format!("{name}{particulars}"), format!("{}, {command}", file.name));
                self.miscompiles.push(Miscompile { title, place, explanation: explanation.html() });
                self.miscompiles.len() - 1
            })
        });
        let remark = shortened(particulars.trim_start_matches([':', ';', ' ']));
        file.rows.push(html! {
            tr {
                td { @if name.is_empty() { i { "the whole command" } } @else { (name) } }
                td { (command) }
                td { span class={ "kind " (class_of(verdict)) } { (verdict) } }
                td {
                    @if !change.is_empty() { b { (without_styles(change)) } }
                    @if let Some(index) = miscompile { a href={ "#miscompile-" (index) } { (remark) } } @else { (remark) }
                }
            }
        });
    }

    pub(super) fn add_error(&mut self, file: &str, error: &anyhow::Error) {
        file_named(&mut self.files, file).error = Some(format!("{error:#}"));
    }

    pub(super) fn page(&self, summary: &Summary) -> String {
        let reasons = summary.reasons.html();
        let has_reasons = !reasons.0.is_empty();
        page::whole(html! {
            p { b { (without_styles(&summary.verdicts)) } }
            table.code {
                @for fact in &summary.facts {
                    @for (index, line) in fact.lines.iter().enumerate() {
                        (page::remark(if index == 0 { fact.label } else { "" }, line))
                    }
                }
            }
            @for remark in &summary.remarks { pre { (remark) } }
            nav {
                a href="#files" { "Files" }
                @if has_reasons { a href="#reasons" { "Why the rest is not decided" } }
                @if !self.miscompiles.is_empty() { a href="#miscompiles" { "Miscompiles" } }
                a href="#functions" { "Functions" }
            }
            h2 #files { "Files" }
            (self.table_of_files())
            @if has_reasons { h2 #reasons { "Why the rest is not decided" } (reasons) }
            @if !self.miscompiles.is_empty() { h2 #miscompiles { "Miscompiles" } }
            @for (index, miscompile) in self.miscompiles.iter().enumerate() {
                details.miscompile open[self.miscompiles.len() <= MOST_OPEN] {
                    summary { span.kind.bad { "miscompile" } " " b { (miscompile.title) } " " code { (miscompile.place) } }
                    div.landing id={ "miscompile-" (index) } { (miscompile.explanation) }
                }
            }
            h2 #functions { "Functions" }
            @for (index, file) in self.files.iter().enumerate() { (file.functions(index, self.files.len() <= MOST_OPEN)) }
        })
    }

    /// Those with an error come first, then those with a miscompile.
    fn table_of_files(&self) -> Markup {
        let mut files = Vec::from_iter(self.files.iter().enumerate());
        files.sort_by_key(|(_, file)| (file.error.is_none(), file.counts.get("miscompile") == 0));
        html! {
            div.scroll.tall {
                table.index {
                    tr { th { "File" } @for verdict in Outcome::NAMES { th.count { (verdict) } } }
                    @for (index, file) in files {
                        tr {
                            td { a href={ "#file-" (index) } { code { (file.name) } } }
                            @if file.error.is_some() {
                                td.bad colspan=(Outcome::NAMES.len()) { "not checked, for an error" }
                            } @else {
                                @for verdict in Outcome::NAMES { (cell(verdict, file.counts.get(verdict))) }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl FileReport {
    fn functions(&self, index: usize, is_open: bool) -> Markup {
        html! {
            details open[is_open] {
                summary { code { (self.name) } }
                div.landing id={ "file-" (index) } {
                    @if let Some(error) = &self.error { pre { (error) } }
                    table.code.listing.functions { @for row in &self.rows { (row) } }
                }
            }
        }
    }
}

/// Files are reported one after another.
fn file_named<'a>(files: &'a mut Vec<FileReport>, name: &str) -> &'a mut FileReport {
    let name = plain(name);
    if files.last().is_none_or(|file| file.name != name) {
        files.push(FileReport { name, ..FileReport::default() });
    }
    files.last_mut().expect("there is one now")
}

fn cell(verdict: &str, count: u64) -> Markup {
    html! { @if count == 0 { td {} } @else { td class={ "count " (class_of(verdict)) } { (count) } } }
}

fn class_of(verdict: &str) -> &'static str {
    match verdict {
        "proved" => "proved",
        "miscompile" => "bad",
        _ => "open",
    }
}
