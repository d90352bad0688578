//! Parts of a file that know their line numbers, and what a single line of YAML is.

use crate::text::lines::Lines;

/// Part of a file, not yet parsed.
#[derive(Clone, Copy)]
pub(in crate::text) struct Excerpt<'a> {
    pub text: &'a str,
    pub first_line: u32,
}

impl<'a> Excerpt<'a> {
    pub(in crate::text) fn lines(self) -> Lines<'a> {
        Lines::new(self.text, self.first_line)
    }

    pub(in crate::text) fn is_blank(self) -> bool {
        self.without_marker().lines().all(|(line, _)| is_blank(line))
    }

    /// Splits before the first of its [`Lines`] that `is_next` holds of, or else at the end.
    pub(in crate::text) fn split_before(self, is_next: impl Fn(&str, u32) -> bool) -> (Excerpt<'a>, Excerpt<'a>) {
        let mut lines = self.lines();
        loop {
            let (rest, first_line) = lines.rest();
            if lines.next().is_none_or(|(line, number)| is_next(line, number)) {
                let text = &self.text[..self.text.len() - rest.len()];
                return (Excerpt { text, ..self }, Excerpt { text: rest, first_line });
            }
        }
    }

    pub(super) fn split_at(self, length: usize) -> (Excerpt<'a>, Excerpt<'a>) {
        let (text, rest) = self.text.split_at(length);
        let first_line = self.first_line + text.matches('\n').count() as u32;
        (Excerpt { text, ..self }, Excerpt { text: rest, first_line })
    }

    pub(super) fn without_first_line(self) -> Excerpt<'a> {
        Excerpt { text: self.text.split_once('\n').map_or("", |(_, rest)| rest), first_line: self.first_line + 1 }
    }

    pub(super) fn without_marker(self) -> Excerpt<'a> {
        if has_marker(self.text, "---") { self.split_at("---".len()).1 } else { self }
    }
}

/// Whether a line is empty or a comment.
pub(in crate::text) fn is_blank(line: &str) -> bool {
    matches!(line.trim_start().as_bytes().first(), None | Some(b'#'))
}

/// Whether `text` starts with `---` or `...`, as `marker` says, and no word goes on from that.
pub(super) fn has_marker(text: &str, marker: &str) -> bool {
    text.strip_prefix(marker).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
