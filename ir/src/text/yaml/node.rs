//! A YAML value as a tree with line numbers, and its scalars as LLVM reads them.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use super::scalar::Scalar;
use crate::Error;

pub(in crate::text) struct Node<'a> {
    pub line: u32,
    pub(super) value: Value<'a>,
}

pub(super) enum Value<'a> {
    Scalar(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> Node<'a> {
    pub(in crate::text) fn text(&self) -> Result<&str, Error> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(Error::on_line(self.line, "expected a single value")),
        }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.text(), Ok("" | "~" | "null" | "Null" | "NULL"))
    }

    /// Whether a `#` is in any of its texts.
    pub(in crate::text) fn has_hash(&self) -> bool {
        match &self.value {
            Value::Scalar(text) => text.contains('#'),
            Value::List(items) => items.iter().any(Node::has_hash),
            Value::Map(entries) => entries.iter().any(|(key, value)| key.has_hash() || value.has_hash()),
        }
    }

    pub(in crate::text) fn flag(&self) -> Result<bool, Error> {
        match self.text()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => Ok(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub(in crate::text) fn decimal(&self, what: &str) -> Result<u64, Error> {
        self.text()?.parse().map_err(|_| self.expected(what))
    }

    /// A number in the base that its prefix names. As in C, `010` is 8.
    pub(in crate::text) fn integer<T: TryFrom<i128>>(&self, what: &str) -> Result<T, Error> {
        let text = self.text()?;
        let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (radix, digits) = match magnitude.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
            [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
            [b'0', b'o', ..] => (8, &magnitude[2..]),
            [b'0', ..] => (8, magnitude),
            _ => (10, magnitude),
        };
        let value = u64::from_str_radix(digits, radix).map_err(|_| self.expected(what))?;
        T::try_from(sign * i128::from(value)).map_err(|_| self.expected(what))
    }

    /// A key with no value is an empty list.
    pub(in crate::text) fn list(&self) -> Result<&[Node<'a>], Error> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(Error::on_line(self.line, "expected a list")),
        }
    }

    pub(in crate::text) fn map(&self) -> Result<&[(Node<'a>, Node<'a>)], Error> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            _ => Err(Error::on_line(self.line, "expected keys such as `name:` and `body:`; is this a .mir file?")),
        }
    }

    pub(in crate::text) fn get(&self, key: &str) -> Result<Option<&Node<'a>>, Error> {
        Ok(self.map()?.iter().find(|(name, _)| name.text() == Ok(key)).map(|(_, value)| value))
    }

    pub(in crate::text) fn require(&self, key: &str) -> Result<&Node<'a>, Error> {
        self.get(key)?.ok_or_else(|| Error::on_line(self.line, format!("the key `{key}` is missing")))
    }

    fn expected(&self, what: &str) -> Error {
        Error::on_line(self.line, format!("expected {what}, found `{}`", self.text().unwrap_or("")))
    }
}

/// On one line.
impl Display for Node<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Scalar(text) => Scalar(text).fmt(f),
            Value::List(items) => {
                let items: Vec<_> = items.iter().map(Node::to_string).collect();
                write!(f, "[ {} ]", items.join(", "))
            }
            Value::Map(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                write!(f, "{{ {} }}", entries.join(", "))
            }
        }
    }
}
