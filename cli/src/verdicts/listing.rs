//! A function's instructions, each with its results on one input.

use maud::{Markup, html};
use mirtv_hunt::finding::Line;
use mirtv_hunt::page;
use mirtv_ir::{BlockId, Function};

use super::{excerpt, path};
use crate::text::{self, BAD, Fact, VALUE, plain};

/// Values line up in one column, which an instruction longer than this does not push further out.
const WIDEST_INSTRUCTION: usize = 80;
const LABEL_WIDTH: usize = 12;

/// The results of each instruction, in the order of [`Function::insts`].
type Trace = [Vec<String>];

pub(crate) struct Listing {
    /// Of a part, how it was chosen.
    facts: Vec<Fact>,
    rows: Vec<Row>,
}

enum Row {
    Block(BlockId),
    /// Stands for instructions that are left out between two of one block.
    Gap,
    Instruction {
        text: String,
        values: String,
        is_first_wrong: bool,
    },
}

impl Listing {
    pub(crate) fn whole(function: &Function, trace: &Trace, first_wrong: Option<usize>) -> Listing {
        Listing { facts: Vec::new(), rows: rows(function, |_| true, trace, first_wrong) }
    }

    /// The path through a function, and some of its lines.
    pub(super) fn part(
        function: &Function,
        path: &[BlockId],
        lines: &excerpt::Lines,
        trace: &Trace,
        first_wrong: Option<usize>,
    ) -> Listing {
        let facts = vec![
            Fact::new(" path", if function.blocks.len() > 1 { path::lines(path) } else { Vec::new() }),
            Fact::new(" shown", [format!("{} of {} instructions", lines.len(), function.insts().count())]),
        ];
        Listing { facts, rows: rows(function, |line| lines.contains(&line), trace, first_wrong) }
    }

    /// Each line after a line break.
    pub(crate) fn text(&self) -> String {
        let width_of = |row: &Row| match row {
            Row::Instruction { text, .. } if text.len() <= WIDEST_INSTRUCTION => text.len(),
            _ => 0,
        };
        let width = self.rows.iter().map(width_of).max().unwrap_or(0);
        let mut lines = text::table(&self.facts, LABEL_WIDTH);
        for row in &self.rows {
            lines += &match row {
                Row::Block(id) => format!("\n   bb.{}:", id.0),
                Row::Gap => "\n    …".to_owned(),
                Row::Instruction { text, values, .. } if values.is_empty() => format!("\n    {}", plain(text)),
                Row::Instruction { text, values, .. } => {
                    format!("\n    {:width$}  {VALUE}; {values}{VALUE:#}", plain(text))
                }
            };
            if let Row::Instruction { is_first_wrong: true, .. } = row {
                lines += &format!("{BAD}{}{BAD:#}", Line::FIRST_WRONG);
            }
        }
        lines
    }

    pub(super) fn html(&self, heading: &str) -> Markup {
        let rows = html! {
            @for fact in self.facts.iter().filter(|fact| !fact.lines.is_empty()) {
                tr { td colspan="2" { b { (fact.label) } " " (fact.lines.join(" ")) } }
            }
            @for row in &self.rows {
                @match row {
                    Row::Block(id) => (page::instruction(&format!("bb.{}:", id.0), "", false)),
                    Row::Gap => (page::instruction("…", "", false)),
                    Row::Instruction { text, values, is_first_wrong } => (page::instruction(text, values, *is_first_wrong)),
                }
            }
        };
        page::listing(heading, rows)
    }
}

/// A block is left out if all its lines are.
fn rows(function: &Function, is_shown: impl Fn(usize) -> bool, trace: &Trace, first_wrong: Option<usize>) -> Vec<Row> {
    let lines = function.display_insts();
    let is_whole = (0..lines.len()).all(&is_shown);
    let mut lines = lines.into_iter().enumerate();
    let mut rows = Vec::new();
    for block in &function.blocks {
        let shown: Vec<_> = lines.by_ref().take(block.insts.len()).filter(|(line, _)| is_shown(*line)).collect();
        if function.blocks.len() > 1 && (is_whole || !shown.is_empty()) {
            rows.push(Row::Block(block.id));
        }
        for (position, (line, text)) in shown.into_iter().enumerate() {
            if position > 0 && !is_shown(line - 1) {
                rows.push(Row::Gap);
            }
            let values = trace.get(line).map(|values| values.join(", ")).unwrap_or_default();
            rows.push(Row::Instruction { text, values, is_first_wrong: first_wrong == Some(line) });
        }
    }
    rows
}
