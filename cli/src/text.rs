//! Styles, and the small pieces of text that messages are made of.

use std::path::Path;

use anstyle::{AnsiColor, Style};

pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const OPEN: Style = AnsiColor::Yellow.on_default();
pub(crate) const VALUE: Style = AnsiColor::Cyan.on_default();

pub(crate) fn style_of(verdict: &str) -> Style {
    match verdict {
        "proved" => GOOD,
        "miscompile" => BAD,
        _ => OPEN,
    }
}

pub(crate) fn without_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Text from a user's file, made harmless to a terminal.
pub(crate) fn plain(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() })
        .collect()
}

pub(crate) fn plain_path(path: &Path) -> String {
    plain(&path.display().to_string())
}

/// The start of a reason, since `llc` quotes whole instructions, which may have hundreds of operands.
pub(crate) fn shortened(reason: &str) -> String {
    const WIDEST: usize = 200;
    match reason.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…", &reason[..end]),
        None => reason.to_owned(),
    }
}

/// Such as `1 function` or `2 functions`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A file, and the line of its command unless that is 0.
pub(crate) fn place(file: &str, line: u32) -> String {
    if line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

/// Lines under one label, which stands beside the first.
pub(crate) struct Fact {
    pub label: &'static str,
    pub lines: Vec<String>,
}

impl Fact {
    pub(crate) fn new(label: &'static str, lines: impl IntoIterator<Item = String>) -> Fact {
        Fact { label, lines: lines.into_iter().collect() }
    }
}

/// Each line after a line break, with the labels in a column of this width.
pub(crate) fn table(facts: &[Fact], width: usize) -> String {
    let mut text = String::new();
    for fact in facts {
        for (index, line) in fact.lines.iter().enumerate() {
            let label = if index == 0 { fact.label } else { "" };
            text += &format!("\n  {label:width$}{line}");
        }
    }
    text
}
