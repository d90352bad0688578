//! The YAML layer: a file as documents, and a document as a tree with line numbers.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use crate::{Error, limits};

/// One YAML document, not yet parsed. Documents are split first so that they can be read in parallel.
pub(super) struct Document<'a> {
    pub text: &'a str,
    pub first_line: u32,
}

pub(super) fn split(text: &str) -> Vec<Document<'_>> {
    let mut documents = Vec::new();
    let (mut start, mut first_line, mut end, mut has_content) = (0, 1, 0, false);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let is_marker =
            |marker| line.strip_prefix(marker).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        let (opens, closes) = (is_marker("---"), is_marker("..."));
        if opens || closes {
            if has_content {
                documents.push(Document { text: &text[start..end], first_line });
            }
            (start, first_line) = if opens { (end, number) } else { (end + line.len(), number + 1) };
            has_content = opens && !is_blank(&line[3..]);
        } else {
            has_content = has_content || !is_blank(line);
        }
        end += line.len();
    }
    if has_content {
        documents.push(Document { text: &text[start..], first_line });
    }
    documents
}

/// Whether a line is empty or a comment.
pub(super) fn is_blank(line: &str) -> bool {
    matches!(line.trim_start().as_bytes().first(), None | Some(b'#'))
}

pub(super) struct Node<'a> {
    pub line: u32,
    pub value: Value<'a>,
}

pub(super) enum Value<'a> {
    Scalar(Cow<'a, str>),
    /// A `|` block.
    Literal(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> Document<'a> {
    /// Whether the document is one `|` block, as the IR module is.
    pub(super) fn is_block_scalar(&self) -> bool {
        let content = self.text.strip_prefix("---").unwrap_or(self.text);
        content.lines().find(|line| !is_blank(line)).is_some_and(|line| line.trim_start().starts_with('|'))
    }

    pub(super) fn read_text(&self) -> Result<String, Error> {
        Ok(self.read()?.text()?.trim_matches('\n').to_owned())
    }

    pub(super) fn read(&self) -> Result<Node<'a>, Error> {
        let mut reader = Reader { parser: Parser::new_from_str(self.text), first_line: self.first_line };
        let root = reader.node(0)?.ok_or_else(|| Error::on_line(self.first_line, "expected a YAML document"))?;
        match reader.node(0)? {
            Some(extra) => Err(Error::on_line(extra.line, "expected `---` before this")),
            None => Ok(root),
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    first_line: u32,
}

impl<'a> Reader<'a> {
    /// The next node, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node<'a>>, Error> {
        let Some((event, span)) = self.event()? else { return Ok(None) };
        let line = self.line(span.start.line());
        if depth > limits::YAML_DEPTH {
            return Err(Error::on_line(
                line,
                format!("YAML is nested past the limit of {} levels", limits::YAML_DEPTH),
            ));
        }
        let value = match event {
            Event::Scalar(text, ScalarStyle::Literal, ..) => Value::Literal(text),
            Event::Scalar(text, ..) => Value::Scalar(text),
            Event::SequenceStart(..) => {
                Value::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?)
            }
            Event::MappingStart(..) => {
                let mut entries = Vec::new();
                while let Some(key) = self.node(depth + 1)? {
                    entries.extend(self.node(depth + 1)?.map(|value| (key, value)));
                }
                Value::Map(entries)
            }
            Event::Alias(_) => return Err(Error::on_line(line, "YAML aliases are not accepted, by llc either")),
            _ => return Ok(None),
        };
        Ok(Some(Node { line, value }))
    }

    fn event(&mut self) -> Result<Option<(Event<'a>, Span)>, Error> {
        let is_frame =
            |event: &Event| matches!(event, Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd);
        let next = self.parser.find(|item| !matches!(item, Ok((event, _)) if is_frame(event)));
        next.transpose().map_err(|error| Error {
            line: self.line(error.marker().line()),
            column: error.marker().col() as u32 + 1,
            message: format!("invalid YAML: {}", error.info()),
        })
    }

    fn line(&self, in_document: usize) -> u32 {
        self.first_line + (in_document as u32).saturating_sub(1)
    }
}

impl<'a> Node<'a> {
    pub(super) fn text(&self) -> Result<&str, Error> {
        match &self.value {
            Value::Scalar(text) | Value::Literal(text) => Ok(text),
            _ => Err(Error::on_line(self.line, "expected a single value")),
        }
    }

    /// Whether a `#` is in any of its texts.
    pub(super) fn has_hash(&self) -> bool {
        match &self.value {
            Value::Scalar(text) | Value::Literal(text) => text.contains('#'),
            Value::List(items) => items.iter().any(Node::has_hash),
            Value::Map(entries) => entries.iter().any(|(key, value)| key.has_hash() || value.has_hash()),
        }
    }

    pub(super) fn parse<T: std::str::FromStr>(&self, what: &str) -> Result<T, Error> {
        let text = self.text()?;
        text.parse().map_err(|_| Error::on_line(self.line, format!("expected {what}, found `{text}`")))
    }

    /// A key with no value is an empty list.
    pub(super) fn list(&self) -> Result<&[Node<'a>], Error> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Scalar(text) if matches!(&**text, "" | "~") => Ok(&[]),
            _ => Err(Error::on_line(self.line, "expected a list")),
        }
    }

    pub(super) fn map(&self) -> Result<&[(Node<'a>, Node<'a>)], Error> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            _ => Err(Error::on_line(self.line, "expected keys such as `name:` and `body:`; is this a .mir file?")),
        }
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<&Node<'a>>, Error> {
        Ok(self.map()?.iter().find(|(name, _)| name.text() == Ok(key)).map(|(_, value)| value))
    }

    pub(super) fn require(&self, key: &str) -> Result<&Node<'a>, Error> {
        self.get(key)?.ok_or_else(|| Error::on_line(self.line, format!("the key `{key}` is missing")))
    }
}
