//! What markers and indentation alone decide: where each document and each `|` block starts and ends.

use super::excerpt::{Excerpt, has_marker, indent_of, is_blank};
use super::reader::Reader;
use crate::Error;

/// A block of text under a `|` or a `>`.
pub(in crate::text) struct Literal<'a> {
    /// The lines as they stand in the file, so that columns are right.
    pub content: Excerpt<'a>,
    /// Whether it opens with `>`, which joins lines.
    is_folded: bool,
    indent: usize,
    /// All that follows the block.
    pub rest: Excerpt<'a>,
}

/// The documents that hold more than comments, each with its `---`.
pub(in crate::text) fn documents(text: &str) -> impl Iterator<Item = Excerpt<'_>> {
    let mut rest = Excerpt { text, first_line: 1 };
    std::iter::from_fn(move || {
        while !rest.text.is_empty() {
            let ends_it =
                |line: &str, number| has_marker(line, "...") || has_marker(line, "---") && number > rest.first_line;
            let (document, after) = rest.split_before(ends_it);
            rest = if has_marker(after.text, "...") { after.split_at("...".len()).1 } else { after };
            if !document.without_marker().lines().all(|(line, _)| is_blank(line) || is_directive(line)) {
                return Some(document);
            }
        }
        None
    })
}

/// The LLVM IR and what follows it, if `document` opens with a block. `llc` needs no `---` between the two.
pub(in crate::text) fn module(document: Excerpt) -> Result<Option<(String, Excerpt)>, Error> {
    let Some(block) = Literal::at(document.without_marker(), None)? else { return Ok(None) };
    if block.is_folded {
        let (whole, _) = document.split_at(document.text.len() - block.rest.text.len());
        let ir = Reader::new(whole).value()?.text()?.trim_matches('\n').to_owned();
        return Ok(Some((ir, block.rest)));
    }
    let mut ir = String::with_capacity(block.content.text.len());
    let lines = block.content.text.lines().map(|line| &line[indent_of(line).min(block.indent)..]);
    lines.skip_while(|line| line.is_empty()).for_each(|line| ir.extend([line, "\n"]));
    ir.truncate(ir.trim_end_matches('\n').len());
    Ok(Some((ir, block.rest)))
}

fn is_directive(line: &str) -> bool {
    line.starts_with("%YAML ") || line.starts_with("%TAG ")
}

impl<'a> Excerpt<'a> {
    /// What stands before the top-level `key`, and the `|` block that is its value. `None` if there is no such block.
    pub(in crate::text) fn split_at_block(self, key: &str) -> Result<Option<(Excerpt<'a>, Literal<'a>)>, Error> {
        let first_key = self.lines().find(|(line, _)| !is_blank(line) && !has_marker(line, "---"));
        let margin = first_key.map_or(0, |(line, _)| indent_of(line));
        let value_start = |line: &str| {
            let after_key = line.get(margin..).filter(|_| indent_of(line) == margin)?.strip_prefix(key)?;
            let value = after_key.trim_start_matches([' ', '\t']).strip_prefix(':')?;
            value.chars().next().is_none_or(char::is_whitespace).then(|| line.len() - value.len())
        };
        let (before, entry) = self.split_before(|line, _| value_start(line).is_some());
        let Some(start) = value_start(entry.text) else { return Ok(None) };
        let block = Literal::at(entry.split_at(start).1, Some(margin))?;
        Ok(block.filter(|block| !block.is_folded).map(|block| (before, block)))
    }
}

impl<'a> Literal<'a> {
    /// The block that `value` opens with, if it does. `margin` is the indentation of its key, if it has one.
    fn at(value: Excerpt<'a>, margin: Option<usize>) -> Result<Option<Literal<'a>>, Error> {
        let (_, value) = value.split_before(|line, _| !is_blank(line));
        let Some(header) = value.text.lines().next().and_then(Header::read) else { return Ok(None) };
        let lines = value.without_first_line();
        let indent = match (header.indent, lines.lines().next()) {
            (Some(stated), _) => margin.unwrap_or(0) + stated,
            (None, Some((first, _))) => indent_of(first).max(margin.map_or(0, |margin| margin + 1)),
            (None, None) => usize::MAX,
        };
        let (content, rest) = lines.split_before(|line, _| indent_of(line) < indent);
        if let Some(at) = content.text.find('\0') {
            return Err(Error::on_line(content.split_at(at).1.first_line, "found an unprintable character"));
        }
        if let Some((next, number)) = rest.lines().find(|(line, _)| !is_blank(line))
            && margin.is_some_and(|margin| indent_of(next) != margin)
        {
            return Err(Error::on_line(number, "the `|` block above has ended, at a line that is indented too little"));
        }
        Ok(Some(Literal { content, is_folded: header.is_folded, indent, rest }))
    }
}

/// The line that opens a block: `|`, `>-`, `!!str |2 # a comment`.
struct Header {
    is_folded: bool,
    indent: Option<usize>,
}

impl Header {
    fn read(line: &str) -> Option<Header> {
        let is_tag_or_anchor = |word: &&str| word.starts_with(['!', '&']);
        let mut words = line.split_whitespace().skip_while(is_tag_or_anchor).take_while(|word| !word.starts_with('#'));
        let word = words.next().filter(|_| words.next().is_none())?;
        let indent = match word.strip_prefix(['|', '>'])?.trim_matches(['+', '-']).as_bytes() {
            [] => None,
            [digit @ b'1'..=b'9'] => Some(usize::from(digit - b'0')),
            _ => return None,
        };
        Some(Header { is_folded: word.starts_with('>'), indent })
    }
}
