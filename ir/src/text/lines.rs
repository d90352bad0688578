//! The lines of a text that hold anything. A file may have millions that do not, and is walked several times.

/// Each line that is not all white space, without its line break, and its number.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    rest: &'a str,
    number: u32,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str, first_line: u32) -> Lines<'a> {
        Lines { rest: text, number: first_line }
    }

    /// The text from the next line on, and that line's number.
    pub(super) fn rest(&mut self) -> (&'a str, u32) {
        let space = &self.rest[..self.rest.len() - self.rest.trim_ascii_start().len()];
        let empty_lines = space.trim_end_matches(|letter| letter != '\n');
        self.number += empty_lines.bytes().filter(|&byte| byte == b'\n').count() as u32;
        self.rest = &self.rest[if space.len() == self.rest.len() { space.len() } else { empty_lines.len() }..];
        (self.rest, self.number)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (&'a str, u32);

    fn next(&mut self) -> Option<(&'a str, u32)> {
        let (text, number) = Some(self.rest()).filter(|(text, _)| !text.is_empty())?;
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        *self = Lines::new(rest, number + 1);
        Some((line.strip_suffix('\r').unwrap_or(line), number))
    }
}
