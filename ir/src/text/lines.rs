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
        let (mut line_start, mut at) = (0, 0);
        while let Some(&byte) = self.rest.as_bytes().get(at).filter(|byte| byte.is_ascii_whitespace()) {
            at += 1;
            if byte == b'\n' {
                (line_start, self.number) = (at, self.number + 1);
            }
        }
        self.rest = &self.rest[if at == self.rest.len() { at } else { line_start }..];
        (self.rest, self.number)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (&'a str, u32);

    fn next(&mut self) -> Option<(&'a str, u32)> {
        let (text, number) = self.rest();
        if text.is_empty() {
            return None;
        }
        let (line, rest) = match memchr::memchr(b'\n', text.as_bytes()) {
            Some(end) => (&text[..end], &text[end + 1..]),
            None => (text, ""),
        };
        *self = Lines::new(rest, number + 1);
        Some((line.strip_suffix('\r').unwrap_or(line), number))
    }
}
