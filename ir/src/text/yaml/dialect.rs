//! Rewrites LLVM's dialect of YAML as standard YAML, with each line where it was.
//!
//! | LLVM writes or reads | It becomes |
//! |---|---|
//! | A list of `- item` lines inside braces, as in `callSites` | A list in brackets |
//! | Brackets or quotes that go on at any indentation | The same, indented enough |
//! | A comma too many, or none after a quote or a bracket | One comma |
//! | A comment with no space before it | The same, with a space |
//! | A tab as indentation | A space |

use super::excerpt::indent_of;

/// The most that a line is indented by: deeper than any key within the limit on nesting, in steps of four.
const MOST_INDENT: usize = 4 * crate::limits::YAML_DEPTH + 4;

/// `None` if there is nothing to rewrite.
pub(in crate::text) fn standard_form(text: &str) -> Option<String> {
    let mut writer = Writer::default();
    text.split_inclusive('\n').for_each(|line| writer.line(line));
    Some(writer.out).filter(|out| out != text)
}

#[derive(Default)]
struct Writer {
    out: String,
    /// The collections that are open, innermost last.
    open: Vec<Collection>,
    /// The quote of a scalar that has not ended.
    quote: Option<char>,
    /// Inside a `|` block, the indentation of the line that opened it.
    block_margin: Option<usize>,
    /// The indentation that a line gets inside the open collections or quote.
    continuation: usize,
    last: Token,
}

#[derive(PartialEq)]
enum Collection {
    Bracketed,
    /// A list of `- item` lines inside brackets. The text has nothing that closes it.
    Dashed,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Token {
    /// An opening bracket or a comma.
    #[default]
    Separator,
    Colon,
    Plain,
    /// A closing bracket or quote.
    Closer,
}

impl Writer {
    fn line(&mut self, line: &str) {
        let mut rest = line.trim_start_matches([' ', '\t']);
        if rest.trim().is_empty() || self.block_margin.is_some_and(|margin| indent_of(line) > margin) {
            return self.out.push_str(line);
        }
        self.block_margin = None;
        let mut indent = line.len() - rest.len();
        if self.open.is_empty() && self.quote.is_none() {
            // A key can stand to the right of any number of `- `.
            let key_column = line.len() - rest.trim_start_matches(['-', ' ']).len();
            self.continuation = MOST_INDENT.min(key_column + 2);
        } else {
            indent = indent.max(self.continuation);
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        while !rest.is_empty() {
            let length = match self.quote {
                Some(quote) => self.quoted(rest, quote),
                None => self.token(rest, indent),
            };
            rest = &rest[length..];
        }
    }

    /// Writes what stands for the first token of `rest`, and returns that token's length.
    fn token(&mut self, rest: &str, indent: usize) -> usize {
        let in_brackets = !self.open.is_empty();
        let stands_alone = rest.as_bytes().get(1).is_none_or(u8::is_ascii_whitespace);
        match rest.as_bytes()[0] {
            b' ' | b'\t' | b'\r' | b'\n' => {}
            b'#' => {
                if !self.out.is_empty() && !self.out.ends_with(char::is_whitespace) {
                    self.out.push(' ');
                }
                return self.copy(rest);
            }
            b'|' | b'>' if !in_brackets => {
                self.block_margin = Some(indent);
                return self.copy(rest);
            }
            quote @ (b'\'' | b'"') => {
                self.start_value();
                self.quote = Some(quote.into());
            }
            b'[' | b'{' => {
                self.start_value();
                self.open.push(Collection::Bracketed);
                self.last = Token::Separator;
            }
            b']' | b'}' if in_brackets => {
                self.close_dashed();
                self.open.pop();
                self.last = Token::Closer;
            }
            b',' if in_brackets => {
                self.close_dashed();
                if std::mem::replace(&mut self.last, Token::Separator) == Token::Separator {
                    self.out.push(' ');
                    return 1;
                }
            }
            b'-' if stands_alone && in_brackets => {
                self.dash();
                return 1;
            }
            b'-' if stands_alone => {}
            b':' if stands_alone || self.last == Token::Closer => self.last = Token::Colon,
            _ => {
                self.start_value();
                self.last = Token::Plain;
                return self.copy(plain_scalar(rest, in_brackets));
            }
        }
        self.copy(&rest[..1])
    }

    /// Copies `rest` up to and with the closing quote, or else all of it.
    fn quoted(&mut self, rest: &str, quote: char) -> usize {
        let mut letters = rest.char_indices();
        while let Some((at, letter)) = letters.next() {
            let is_escape = if quote == '"' { letter == '\\' } else { rest[at..].starts_with("''") };
            if is_escape {
                letters.next();
            } else if letter == quote {
                (self.quote, self.last) = (None, Token::Closer);
                return self.copy(&rest[..=at]);
            }
        }
        self.copy(rest)
    }

    fn start_value(&mut self) {
        if !self.open.is_empty() && self.last == Token::Closer {
            self.close_dashed();
            self.out.push(',');
        }
    }

    fn dash(&mut self) {
        if self.open.last() == Some(&Collection::Dashed) {
            self.out.push(',');
        } else {
            self.open.push(Collection::Dashed);
            self.out.push('[');
        }
        self.last = Token::Separator;
    }

    fn close_dashed(&mut self) {
        if self.open.pop_if(|innermost| *innermost == Collection::Dashed).is_some() {
            self.out.push(']');
            self.last = Token::Closer;
        }
    }

    fn copy(&mut self, text: &str) -> usize {
        self.out.push_str(text);
        text.len()
    }
}

/// The scalar without quotes that `text` starts with. It is never empty.
fn plain_scalar(text: &str, in_brackets: bool) -> &str {
    let ends_at = |&at: &usize| match text.as_bytes()[at..] {
        [b':', b' ' | b'\t' | b'\r' | b'\n', ..] | [b' ' | b'\t', b'#', ..] => true,
        [b',' | b'[' | b']' | b'{' | b'}', ..] => in_brackets,
        _ => false,
    };
    &text[..(1..text.len()).find(ends_at).unwrap_or(text.len())]
}
