//! A function line by line, with what each line gives on the failing input.

use mirtv_ir::Function;
use serde::{Deserialize, Serialize};

/// A line that is longer than this does not push the column of values to the right.
const WIDEST_ALIGNED: usize = 80;

/// An instruction or a block's label, and the results on the failing input. A float has its number beside its bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    pub text: String,
    pub values: Vec<String>,
    /// Whether the failure starts here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_first_wrong: bool,
}

impl Line {
    /// With no values.
    pub(super) fn plain(text: impl Into<String>) -> Line {
        Line { text: text.into(), values: Vec::new(), is_first_wrong: false }
    }

    /// The lines as text, with their values in one column.
    pub fn table(lines: &[Line]) -> String {
        let width = lines.iter().filter(|line| !line.values.is_empty()).map(|line| line.text.len());
        let width = width.filter(|width| *width <= WIDEST_ALIGNED).max().unwrap_or(0);
        let row = |line: &Line| match line.values.is_empty() {
            true => format!("{}{}\n", line.text, line.mark()),
            false => format!("{:width$}  ; {}{}\n", line.text, line.values.join(", "), line.mark()),
        };
        lines.iter().map(row).collect()
    }

    /// What follows the values of the line at which a failure starts.
    #[doc(hidden)]
    pub const FIRST_WRONG: &str = "  <-- first goes wrong here";

    pub(crate) fn mark(&self) -> &'static str {
        if self.is_first_wrong { Line::FIRST_WRONG } else { "" }
    }
}

/// `trace` has the values of each instruction, or of the first few. `first_wrong` is a position among the instructions.
pub(super) fn listing(function: &Function, trace: &[Vec<String>], first_wrong: Option<usize>) -> Vec<Line> {
    let line = |(at, text): (usize, String)| Line {
        text,
        values: trace.get(at).cloned().unwrap_or_default(),
        is_first_wrong: first_wrong == Some(at),
    };
    let mut insts = function.display_insts().into_iter().enumerate().map(line);
    let mut lines = Vec::new();
    for block in &function.blocks {
        if function.blocks.len() > 1 {
            lines.push(Line::plain(format!("bb.{}:", block.id.0)));
        }
        lines.extend(insts.by_ref().take(block.insts.len()));
    }
    lines
}
