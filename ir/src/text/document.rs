//! A function's YAML document.

use super::body::Body;
use super::yaml::{Document, Node, Value, is_blank};
use crate::{Error, Function, PoolEntry, StackObject, Target};

/// `None` for a document that holds nothing.
pub(super) fn read(document: &Document, target: impl Fn(&str) -> Target) -> Result<Option<Function>, Error> {
    let root = document.read()?;
    if matches!(root.text(), Ok("" | "~")) {
        return Ok(None);
    }
    let name = root.require("name")?.text()?;
    let mut body = Body::new(Function { name: name.to_owned(), target: target(name), ..Function::default() });
    let lines: Vec<&str> = document.text.lines().collect();
    let entries = root.map()?;
    let mut seen = rustc_hash::FxHashSet::default();
    for (index, (key, value)) in entries.iter().enumerate() {
        let place = |node: &Node| ((node.line - document.first_line) as usize).min(lines.len());
        let own_lines = &lines[place(key)..entries.get(index + 1).map_or(lines.len(), |(next, _)| place(next))];
        let function = &mut body.function;
        let flag = || value.parse::<bool>("true or false");
        match key.text()? {
            name if !seen.insert(name) => {
                return Err(Error::on_line(key.line, format!("the key `{name}` comes twice; is a `---` missing?")));
            }
            "name" => {}
            "legalized" => function.properties.legalized = flag()?,
            "regBankSelected" => function.properties.reg_bank_selected = flag()?,
            "selected" => function.properties.selected = flag()?,
            "failedISel" => function.properties.failed_isel = flag()?,
            "tracksRegLiveness" => function.properties.tracks_reg_liveness = flag()?,
            name @ ("stack" | "fixedStack") => {
                for entry in value.list()? {
                    function.stack.push(stack_object(entry, name == "fixedStack")?);
                }
            }
            "constants" => function.pool = value.list()?.iter().map(pool_entry).collect::<Result<_, _>>()?,
            "registers" => {
                for entry in value.list()? {
                    let declared = body.declare(entry.require("id")?.text()?, entry.require("class")?.text()?);
                    declared.map_err(|why| Error::on_line(entry.line, why))?;
                }
            }
            // The file's own lines, not YAML's copy of them, so that columns are right.
            "body" if matches!(value.value, Value::Literal(_)) => {
                let bar = own_lines.iter().position(|line| line.contains('|')).map_or(own_lines.len(), |at| at + 1);
                for (line, number) in own_lines[bar..].iter().zip(key.line + bar as u32..) {
                    body.read_line(line, number)?;
                }
            }
            "body" => value.text()?.lines().try_for_each(|line| body.read_line(line, value.line))?,
            name => function.other_keys.push((name.into(), kept_text(key, name, value, own_lines)?)),
        }
    }
    body.function.stack.sort_by_key(|object| !object.fixed);
    Ok(Some(body.finish()))
}

/// The lines of a key that we only pass on, moved to the left margin.
fn kept_text(key: &Node, name: &str, value: &Node, lines: &[&str]) -> Result<String, Error> {
    let is_word = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let starts_with_key = |line: &&&str| {
        line.trim_start_matches(' ').strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    let Some(first) = lines.first().filter(starts_with_key).filter(|_| is_word) else {
        return Err(Error::on_line(key.line, "expected a plain key at the start of a line"));
    };
    let indent = &first[..first.len() - first.trim_start_matches(' ').len()];
    // Inside a text, what looks like a comment is none.
    let (has_hash, end) = (value.has_hash(), lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1));
    let content = lines[..end].iter().filter(|line| has_hash || !is_blank(line));
    Ok(content.map(|line| line.strip_prefix(indent).unwrap_or(line).trim_end()).collect::<Vec<_>>().join("\n"))
}

fn stack_object(entry: &Node, fixed: bool) -> Result<StackObject, Error> {
    let mut object =
        StackObject { id: entry.require("id")?.parse("a number")?, fixed, align: 1, ..StackObject::default() };
    for (key, value) in entry.map()? {
        match key.text()? {
            "id" => {}
            "offset" => object.offset = value.parse("an offset")?,
            "size" => object.size = value.parse("a size")?,
            "alignment" => object.align = alignment(value)?,
            key => object.other.push((key.into(), value.text()?.into())),
        }
    }
    Ok(object)
}

fn pool_entry(entry: &Node) -> Result<PoolEntry, Error> {
    Ok(PoolEntry {
        id: entry.require("id")?.parse("a number")?,
        value: entry.require("value")?.text()?.to_owned(),
        align: entry.get("alignment")?.map(alignment).transpose()?,
    })
}

fn alignment(node: &Node) -> Result<u64, Error> {
    let align = node.parse::<u64>("an alignment")?.max(1);
    align
        .is_power_of_two()
        .then_some(align)
        .ok_or_else(|| Error::on_line(node.line, "an alignment must be a power of two"))
}
