//! A report as one page that needs no other file and runs no script.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::report::{COLUMNS, column_named};
use super::{Entry, Report};
use crate::triage::finding::{Difference, Line};

impl Report {
    /// The findings, each with its source and target side by side, and a map of what was proved.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { "mirtv report" }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1 { "mirtv report" }
                    @for subject in &self.subjects { p { code { (subject) } } }
                    p { (self.counts.total()) " programs: " (self.counts) ". " a href="#map" { "Map of opcodes by types" } }
                    h2 { "Findings" }
                    @if self.entries.is_empty() { p { "None." } } @else { (self.index()) }
                    @for entry in &self.entries { (section(entry)) }
                    h2 id="map" { "Opcodes by types" }
                    (self.map())
                }
            }
        };
        page.into_string()
    }

    fn index(&self) -> Markup {
        html! {
            table.index {
                tr { th { "Kind" } th { "Target" } th { "Finding" } th { "Programs" } }
                @for Entry { finding, hits, .. } in &self.entries {
                    tr {
                        td { span.kind.bad[finding.is_miscompile()] { (finding.kind) } }
                        td { (finding.id.split('-').next().unwrap_or_default()) }
                        td { a href={ "#" (finding.id) } { (finding.title) } }
                        td.number { (hits) }
                    }
                }
            }
        }
    }

    fn map(&self) -> Markup {
        let cell = |opcode: &str, column: &str| {
            let holds = |(op, ty): &(String, String)| op == opcode && column_named(ty) == column;
            let wrong =
                self.entries.iter().find(|it| it.finding.is_miscompile() && it.finding.instructions.iter().any(holds));
            let counts = self.coverage[opcode].get(column).cloned().unwrap_or_default();
            let hint = format!("{opcode} {column}, {} programs: {counts}", counts.total());
            html! {
                @if let Some(entry) = wrong {
                    td.bad title=(hint) { a href={ "#" (entry.finding.id) } { "✗" } }
                } @else if counts.get("proved") > 0 {
                    td.proved title=(hint) { "✓" }
                } @else if counts.total() > 0 {
                    td.open title=(hint) { "?" }
                } @else {
                    td {}
                }
            }
        };
        html! {
            p {
                span.kind.proved { "✓" } " in a program that was proved; " span.kind.bad { "✗" } " in a finding; "
                span.kind.open { "?" } " tried, and never proved. Point at a cell for its verdicts."
            }
            div.scroll {
                table.map {
                    tr { th {} @for column in COLUMNS.iter() { th.column scope="col" { span { (column) } } } }
                    @for opcode in self.coverage.keys() {
                        tr { th scope="row" { (opcode) } @for column in COLUMNS.iter() { (cell(opcode, column)) } }
                    }
                }
            }
        }
    }
}

fn section(Entry { finding, reproducer, .. }: &Entry) -> Markup {
    html! {
        section id=(finding.id) {
            h3 { span.kind.bad[finding.is_miscompile()] { (finding.kind) } " " (finding.title) }
            p { (finding.compiler) @if let Some(rule) = &finding.rule { ", rule " code { (rule) } } ", " code { (reproducer.display()) } }
            @if let Some(name) = &finding.seems_like { p { "It seems to repeat the listed finding " code { (name) } "." } }
            @if finding.releases.len() > 1 {
                table.code { @for (version, verdict) in &finding.releases { tr { th { "llc " (version) } td { (verdict) } } } }
            }
            @if let Some(reason) = &finding.reason { p { code { (reason) } } }
            table.code {
                @for (name, value) in &finding.input { (row("input", name, html! { (value) }, &finding.floats.input)) }
                @for difference in &finding.differences {
                    @if difference.place == mirtv_proofs::Difference::BEHAVIOUR {
                        tr { th { "violates" } td colspan="2" { "the rule " mark { (difference.expected) } } }
                    } @else {
                        (row("expected", &difference.place, marked(&difference.expected, difference), &finding.floats.expected))
                        (row("got", &difference.place, marked(&difference.got, difference), &finding.floats.got))
                    }
                }
            }
            div.sides {
                (listing("Source", &finding.source))
                @if !finding.target.is_empty() { (listing("Target", &finding.target)) }
            }
            details open[finding.selector.is_some()] { summary { "Reproducer" } pre { (finding.reproducer) } }
            @if let Some((command, assembly)) = finding.assembly() {
                details { summary { "Assembly" } pre { (command) "\n\n" (assembly) } }
            }
            @if let Some(twin) = &finding.twin { details { summary { "LLVM IR" } pre { (twin) } } }
        }
    }
}

/// An input's or a place's bits, and their number if `numbers` has it.
fn row(label: &str, name: &str, bits: Markup, numbers: &BTreeMap<String, String>) -> Markup {
    html! {
        tr { th { (label) } td { (name) } td.number { (bits) } @if let Some(number) = numbers.get(name) { td.number { (number) } } }
    }
}

fn listing(heading: &str, lines: &[Line]) -> Markup {
    html! {
        div {
            h4 { (heading) }
            table.code.listing { @for line in lines { tr { td { (line.text) } td.values { (line.values.join(", ")) (line.mark()) } } } }
        }
    }
}

/// `value` with the hexadecimal digits that hold a wrong bit marked. Words are marked whole.
fn marked(value: &str, difference: &Difference) -> Markup {
    let mask = difference.wrong_bits.as_deref().and_then(|mask| mask.strip_prefix("0x"));
    let (Some(digits), Some(mask)) = (value.strip_prefix("0x"), mask) else {
        return html! { @if value == difference.got { mark { (value) } } @else { (value) } };
    };
    let width = digits.len().max(mask.len()).min(u16::MAX.into());
    let (digits, mask) = (format!("{digits:0>width$}"), format!("{mask:0>width$}"));
    html! { "0x" @for (digit, wrong) in digits.chars().zip(mask.chars()) { @if wrong == '0' { (digit) } @else { mark { (digit) } } } }
}
