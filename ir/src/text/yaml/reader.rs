//! The parser's events, a key or an item at a time. A list can have a million items, so it need not be held whole.

use saphyr_parser::{Event, Parser, Span, StrInput};

use super::node::Value;
use super::{Excerpt, Node};
use crate::{Error, limits};

pub(in crate::text) struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    first_line: u32,
}

impl<'a> Reader<'a> {
    pub(in crate::text) fn new(excerpt: Excerpt<'a>) -> Reader<'a> {
        Reader { parser: Parser::new_from_str(excerpt.text), first_line: excerpt.first_line }
    }

    /// Steps into the mapping that the text must be, and tells whether it is in braces. `None` if the text is null.
    pub(in crate::text) fn open_root(&mut self) -> Result<Option<bool>, Error> {
        let (event, span) = self.event()?;
        if matches!(event, Event::MappingStart(..)) {
            return Ok(Some(!span.is_empty()));
        }
        match self.node_from(event, span, 0)? {
            Some(root) if !root.is_null() => root.map().map(|_| None),
            _ => self.expect_end().map(|()| None),
        }
    }

    /// The root's next key, or `None` at the end of the text.
    pub(in crate::text) fn key(&mut self) -> Result<Option<Node<'a>>, Error> {
        match self.node(1)? {
            None => self.expect_end().map(|()| None),
            key => Ok(key),
        }
    }

    pub(in crate::text) fn value(&mut self) -> Result<Node<'a>, Error> {
        self.node(1)?.ok_or_else(|| Error::on_line(self.first_line, "expected a value"))
    }

    /// Gives `take` each item of the value, which must be a list. A key with no value is an empty list.
    pub(in crate::text) fn items(&mut self, mut take: impl FnMut(&Node) -> Result<(), Error>) -> Result<(), Error> {
        let (event, span) = self.event()?;
        if !matches!(event, Event::SequenceStart(..)) {
            let other = self.node_from(event, span, 1)?.filter(|value| !value.is_null());
            return other.map_or(Ok(()), |value| Err(Error::on_line(value.line, "expected a list")));
        }
        while let Some(item) = self.node(2)? {
            take(&item)?;
        }
        Ok(())
    }

    fn expect_end(&mut self) -> Result<(), Error> {
        self.node(0)?.map_or(Ok(()), |extra| Err(Error::on_line(extra.line, "expected `---` before this")))
    }

    /// The next node, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node<'a>>, Error> {
        let (event, span) = self.event()?;
        self.node_from(event, span, depth)
    }

    fn node_from(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Option<Node<'a>>, Error> {
        let line = self.line(span.start.line());
        if depth > limits::YAML_DEPTH {
            let message = format!("YAML is nested past the limit of {} levels", limits::YAML_DEPTH);
            return Err(Error::on_line(line, message));
        }
        let value = match event {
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

    fn event(&mut self) -> Result<(Event<'a>, Span), Error> {
        let is_frame =
            |event: &Event| matches!(event, Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd);
        let next = self.parser.find(|item| !matches!(item, Ok((event, _)) if is_frame(event)));
        next.unwrap_or(Ok((Event::StreamEnd, Span::default()))).map_err(|error| Error {
            line: self.line(error.marker().line()),
            column: error.marker().col() as u32 + 1,
            message: format!("invalid YAML: {}", error.info()),
        })
    }

    fn line(&self, in_excerpt: usize) -> u32 {
        self.first_line + (in_excerpt as u32).saturating_sub(1)
    }
}
