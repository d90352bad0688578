//! The findings of campaigns as one page.

use maud::{Markup, html};

use super::report::{COLUMNS, column_named};
use super::{Entry, Report};
use crate::page;
use crate::triage::finding::{Difference, Line};

impl Report {
    /// The findings, each with the code before and after side by side, and a map of what was proved.
    pub fn html(&self) -> String {
        page::whole(html! {
            @for subject in &self.subjects { p { code { (subject) } } }
            p { (self.counts.total()) " programs: " (self.counts) ". " a href="#map" { "Map of opcodes by types" } }
            h2 { "Findings" }
            @if self.entries.is_empty() { p { "None." } } @else { (self.index()) }
            @for entry in &self.entries { (section(entry)) }
            h2 id="map" { "Opcodes by types" }
            (self.map())
        })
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
                @for (name, value) in &finding.input { (page::input(name, value, &finding.floats)) }
                @for Difference { place, expected, got, wrong_bits } in &finding.differences {
                    @if place == mirtv_proofs::Difference::BEHAVIOUR {
                        (page::broken_rule(expected))
                    } @else {
                        (page::wrong_place(place, [expected, got], wrong_bits.as_deref(), &finding.floats))
                    }
                }
            }
            div.sides {
                (listing("Before", &finding.source))
                @if !finding.target.is_empty() { (listing("After", &finding.target)) }
            }
            details open[finding.selector.is_some()] { summary { "Reproducer" } pre { (finding.reproducer) } }
            @if let Some((command, assembly)) = finding.assembly() {
                details { summary { "Assembly" } pre { (command) "\n\n" (assembly) } }
            }
            @if let Some(twin) = &finding.twin { details { summary { "LLVM IR" } pre { (twin) } } }
        }
    }
}

fn listing(heading: &str, lines: &[Line]) -> Markup {
    let rows =
        html! { @for line in lines { (page::instruction(&line.text, &line.values.join(", "), line.is_first_wrong)) } };
    page::listing(heading, rows)
}
