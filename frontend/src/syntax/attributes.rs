//! Attributes, and the other words that stand among them, as they were written.

use mirtv_ir::Name;

/// Such as `noundef`, `align 4`, `range(i8 0, 5)`, `"key"="value"`, `#0` or `fastcc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute(pub Name);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(pub Vec<Attribute>);

impl Attribute {
    /// Without quotes.
    pub fn name(&self) -> &str {
        let (name, _) = self.split();
        name
    }

    /// Without quotes or parentheses. It is empty if there is none.
    pub fn argument(&self) -> &str {
        let (_, rest) = self.split();
        let rest = rest.trim_start_matches(['=', ' ', '\t']);
        let inner = |open: char, close: char| rest.strip_prefix(open)?.strip_suffix(close);
        inner('(', ')').or_else(|| inner('"', '"')).unwrap_or(rest).trim()
    }

    fn split(&self) -> (&str, &str) {
        match self.0.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => self.0.split_at(self.0.find(['(', '=', ' ', '\t']).unwrap_or(self.0.len())),
        }
    }
}

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.0.iter().rfind(|it| it.name() == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}
