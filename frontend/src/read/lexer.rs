//! LLVM IR as tokens: words, strings with their quotes, and single marks. Line breaks mean nothing.

use mirtv_ir::Error;

use super::{Result, Stop};
use crate::limits;

/// A place in the text, which is always at the start of a token or at the end.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    /// Where the next token starts and ends, and where the last one ended.
    start: usize,
    end: usize,
    last_end: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer { text, start: 0, end: 0, last_end: 0, line: 1 };
        lexer.next();
        lexer
    }

    /// Empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    pub(super) fn peek_second(mut self) -> &'a str {
        self.next();
        self.peek()
    }

    pub(super) fn next(&mut self) -> &'a str {
        let token = self.peek();
        let start = self.end + gap(&self.text[self.end..]);
        self.line += self.text.as_bytes()[self.start..start].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.last_end = self.end;
        self.start = start;
        self.end = start + token_length(&self.text[start..]);
        token
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.next();
        }
        is_next
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        let number = self.peek().parse().map_err(|_| self.expected(what))?;
        self.next();
        Ok(number)
    }

    /// Passes one token, or an opening bracket and all up to the one that closes it.
    pub(super) fn skip(&mut self) -> Result<()> {
        let (start, mut depth) = (*self, 0_usize);
        loop {
            if self.peek() == "\"" {
                return Err(self.error("this string is never closed"));
            }
            match self.next() {
                "" if depth == 0 => return Err(self.expected("more")),
                "" => return Err(start.error("this bracket is never closed")),
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" if depth == 0 => return Err(start.error("this bracket was never opened")),
                ")" | "]" | "}" | ">" => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// The tokens from `earlier` up to here, with what lies between them.
    pub(super) fn since(&self, earlier: Lexer) -> &'a str {
        &self.text[earlier.start..self.last_end.max(earlier.start)]
    }

    pub(super) fn line(&self) -> u32 {
        self.line
    }

    pub(super) fn expected(&self, what: &str) -> Stop {
        match self.peek() {
            "" => self.error(format!("expected {what}, but the file ends")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    pub(super) fn too_many_digits(&self) -> Stop {
        self.error(format!("a number is over the limit of {} digits", limits::DIGITS))
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Stop {
        let mut error = Error::on_line(self.line, message);
        error.column = self.text[..self.start].chars().rev().take_while(|&letter| letter != '\n').count() as u32 + 1;
        Stop::Invalid(error)
    }
}

/// The length of the space and the comments that `text` starts with.
fn gap(text: &str) -> usize {
    let mut rest = text.trim_ascii_start();
    loop {
        let end = match rest.as_bytes() {
            [b';', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            _ => return text.len() - rest.len(),
        };
        rest = rest[end..].trim_ascii_start();
    }
}

/// A string belongs to a sigil or a `c` right before it, and a colon to the label that it ends.
fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let sigil = usize::from(matches!(bytes, [b'%' | b'@' | b'!' | b'#' | b'$' | b'^', ..] | [b'c', b'"', ..]));
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"$_.+-\\".contains(byte);
    let length = match text[sigil..].strip_prefix('"') {
        Some(string) => string.find('"').map_or(sigil, |end| sigil + end + 2),
        None => sigil + bytes[sigil..].iter().take_while(is_in_word).count(),
    };
    match length {
        0 => text.chars().next().map_or(0, char::len_utf8),
        _ => length + usize::from(bytes.get(length) == Some(&b':')),
    }
}
