//! A finding as the text of an issue.

use super::{Finding, Line};

impl Finding {
    /// Markdown for a bug tracker.
    pub(crate) fn issue(&self) -> String {
        let mut text = format!("# [GlobalISel] {}\n\nSeen with {}.\n", escaped(&self.title), escaped(&self.compiler));
        let mut section = |heading: &str, language: &str, body: &str| {
            // A fence is longer than any run of backticks inside it.
            let longest = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(3.max(longest + 1));
            if !body.is_empty() {
                text += &format!("\n## {heading}\n\n{fence}{language}\n{}\n{fence}\n", body.trim_end());
            }
        };
        section("What goes wrong", "text", &self.facts().join("\n"));
        section("Reproducer", "yaml", &self.reproducer);
        if self.is_miscompile() {
            section("The input, with each value", "text", &Line::table(&self.source));
            section("The output, with each value", "text", &Line::table(&self.target));
        }
        section("For that pass alone", "yaml", self.pass_reproducer.as_deref().unwrap_or(""));
        section("In LLVM IR", "llvm", self.twin.as_deref().unwrap_or(""));
        text
    }
}

impl Line {
    /// The lines as text, with their values in one column.
    pub fn table(lines: &[Line]) -> String {
        let width = lines.iter().filter(|line| !line.values.is_empty()).map(|line| line.text.len());
        let width = width.filter(|width| *width <= 80).max().unwrap_or(0);
        let row = |line: &Line| match line.values.is_empty() {
            true => format!("{}{}\n", line.text, line.mark()),
            false => format!("{:width$}  ; {}{}\n", line.text, line.values.join(", "), line.mark()),
        };
        lines.iter().map(row).collect()
    }

    /// What follows the values of the line at which a failure starts.
    pub const FIRST_WRONG: &str = "  <-- first goes wrong here";

    pub(crate) fn mark(&self) -> &'static str {
        if self.is_first_wrong { Line::FIRST_WRONG } else { "" }
    }
}

fn escaped(text: &str) -> String {
    let is_markup = |letter: char| "\\`*<>[]&!#|~".contains(letter);
    let letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    letters.flat_map(|letter| is_markup(letter).then_some('\\').into_iter().chain([letter])).collect()
}
