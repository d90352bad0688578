//! A cursor over one line of a function's body.

use crate::{Error, Target, Type, limits};

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    line: &'a str,
    number: u32,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(line: &'a str, number: u32) -> Self {
        let mut scanner = Scanner { line, number, rest: line };
        scanner.advance(0);
        scanner
    }

    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    pub(super) fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        let before = self.line[..self.line.len() - self.rest.len()].trim_end();
        let column =
            if self.at_end() { before.chars().count() } else { self.line.chars().count() - self.rest.chars().count() };
        Error { line: self.number, column: column as u32 + 1, message: message.into() }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        match self.rest.split_whitespace().next() {
            Some(found) => {
                self.error(format!("expected {what}, found `{}`", found.chars().take(40).collect::<String>()))
            }
            None => self.error(format!("expected {what} before the end of the line")),
        }
    }

    /// Takes `bytes`, then the spaces and comments after them.
    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, mut rest) = self.rest.split_at(bytes);
        loop {
            rest = rest.trim_ascii_start();
            match rest.as_bytes() {
                [b';', ..] => rest = "",
                [b'/', b'*', ..] => rest = rest[2..].split_once("*/").map_or("", |(_, after)| after),
                _ => break,
            }
        }
        self.rest = rest;
        taken
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    /// Tells `%const.0`, a constant, from `%const.sub0`, half of a register.
    pub(super) fn eat_before_digit(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
            && self.eat(text)
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub(super) fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        self.advance(self.rest.bytes().position(|byte| !byte.is_ascii() || !keep(byte)).unwrap_or(self.rest.len()))
    }

    /// A register's name, an opcode or a keyword; empty if there is none.
    pub(super) fn word(&mut self) -> &'a str {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte))
    }

    pub(super) fn peek_word(&self) -> &'a str {
        let mut ahead = *self;
        ahead.word()
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.rest.starts_with(word) && self.peek_word() == word && self.eat(word)
    }

    /// Decimal, or hexadecimal after `0x`.
    pub(super) fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T, Error> {
        let start = *self;
        let radix = if self.eat("0x") { 16 } else { 10 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        u64::from_str_radix(digits, radix)
            .ok()
            .and_then(|value| value.try_into().ok())
            .ok_or_else(|| start.expected(what))
    }

    /// An optional `+ 4` or `- 4`.
    pub(super) fn offset(&mut self) -> Result<i64, Error> {
        if self.eat("+") {
            self.number("an offset")
        } else if self.eat("-") {
            self.number("an offset").map(|offset: u64| (offset as i64).wrapping_neg())
        } else {
            Ok(0)
        }
    }

    /// Text up to a byte for which `stop` holds, outside brackets and quotes.
    pub(super) fn balanced(&mut self, stop: impl Fn(&[u8]) -> bool) -> Result<&'a str, Error> {
        let bytes = self.rest.as_bytes();
        let mut depth = 0u32;
        let mut quote = None;
        let mut end = 0;
        while let Some(&byte) = bytes.get(end) {
            match (quote, byte) {
                (Some(open), _) => quote = quote.filter(|_| byte != open),
                (None, b';') => break,
                (None, _) if depth == 0 && stop(&bytes[end..]) => break,
                (None, b'"' | b'`') => quote = Some(byte),
                (None, b'(' | b'<') => depth += 1,
                (None, b')' | b'>') if depth == 0 => break,
                (None, b')' | b'>') => depth -= 1,
                _ => {}
            }
            end += 1;
        }
        if depth > 0 || quote.is_some() {
            return Err(self.error("a bracket or a quote is not closed"));
        }
        Ok(self.advance(end).trim_ascii_end())
    }

    pub(super) fn ty(&mut self, target: &Target) -> Result<Type, Error> {
        let start = *self;
        if !self.eat("<") {
            return self.element(target);
        }
        let scalable = self.eat("vscale");
        if scalable {
            self.expect("x")?;
        }
        let lanes: u64 = self.number("a number of lanes")?;
        self.expect("x")?;
        let element = self.element(target)?;
        self.expect(">")?;
        if !(1..=limits::LANES.into()).contains(&lanes) {
            return Err(start.error(format!("a vector must have 1 to {} lanes", limits::LANES)));
        }
        start.width(lanes * u64::from(element.bits()))?;
        Ok(if scalable { Type::scalable(lanes as u32, element) } else { Type::vector(lanes as u32, element) })
    }

    fn element(&mut self, target: &Target) -> Result<Type, Error> {
        let start = *self;
        if self.eat("p") {
            let space = self.number("an address space")?;
            Ok(Type::pointer(space, target.pointer_bits(space)))
        } else if self.eat_word("bf16") {
            Ok(Type::BFLOAT)
        } else if self.eat("s") || self.eat("i") || self.eat("f") {
            // Newer LLVM tells integers from floats. The opcode does that too.
            start.width(self.number("a width")?).map(Type::scalar)
        } else {
            Err(self.expected("a type"))
        }
    }

    /// Refuses a width that no type may have.
    pub(super) fn width(&self, bits: u64) -> Result<u32, Error> {
        match u32::try_from(bits) {
            Ok(bits @ 1..=limits::TYPE_BITS) => Ok(bits),
            _ => Err(self.error(format!("a type must have 1 to {} bits", limits::TYPE_BITS))),
        }
    }
}
