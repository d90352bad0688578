//! A function's YAML document.

use rustc_hash::FxHashSet;

use super::body::{Body, check_length};
use super::entries::{hardware_mode, pool_entry, stack_object};
use super::ir_module::Declared;
use super::register_table;
use super::yaml::{Excerpt, Node, Reader, is_blank, standard_form};
use crate::{Error, Function, Name, limits};

/// `None` for a document that holds nothing.
pub(super) fn read(document: Excerpt, declared: impl Fn(&str) -> Declared) -> Result<Option<Function>, Error> {
    let (around, block) = match document.split_at_block("body")? {
        Some((before, block)) => (vec![before, block.rest], Some(block.content)),
        None => (vec![document], None),
    };
    // A block has no more lines than bytes.
    if let Some(block) = block.filter(|block| block.text.len() > limits::INSTRUCTIONS) {
        check_length(block.lines())?;
    }
    let Keys { mut body, seen, inline_body } = match Keys::as_printed(&around, block.is_some()) {
        Some(keys) => keys,
        None => Keys::in_dialect(&around, block.is_some())?,
    };
    if seen.is_empty() {
        return Ok(None);
    }
    if !seen.contains("name") {
        return Err(Error::on_line(document.first_line, "the key `name` is missing"));
    }
    (body.function.target, body.function.properties.floats) = declared(&body.function.name);
    body.function.stack.sort_by_key(|object| !object.fixed);
    if let Some(block) = block {
        block.lines().try_for_each(|(line, number)| body.read_line(line, number))?;
    } else if let Some((text, number)) = inline_body {
        check_length(text.lines().map(|line| (line, number)))?;
        text.lines().try_for_each(|line| body.read_line(line, number))?;
    }
    Ok(Some(body.finish()))
}

/// What a document's keys say, apart from the instructions.
struct Keys {
    body: Body,
    seen: FxHashSet<Name>,
    /// A body that is no `|` block, with its line.
    inline_body: Option<(String, u32)>,
}

impl Keys {
    /// The quick way, for a valid document with a list of registers as `llc` prints it.
    fn as_printed(parts: &[Excerpt], has_block: bool) -> Option<Keys> {
        let (rows, first) = register_table::cut(parts[0])?;
        let mut keys = Keys::read(&[&first, &parts[1..]].concat(), has_block).ok()?;
        keys.body.reserve_registers(rows.len());
        rows.into_iter().all(|row| keys.body.declare(row.id, row.class).is_ok()).then_some(keys)
    }

    /// Reads standard YAML, or else what LLVM's own parser takes.
    fn in_dialect(parts: &[Excerpt], has_block: bool) -> Result<Keys, Error> {
        let error = match Keys::read(parts, has_block) {
            Ok(keys) => return Ok(keys),
            Err(error) => error,
        };
        let rewritten: Vec<_> = parts.iter().map(|part| standard_form(part.text)).collect();
        if rewritten.iter().all(Option::is_none) {
            return Err(error);
        }
        let standard = parts.iter().zip(&rewritten);
        let standard = standard.map(|(part, text)| Excerpt { text: text.as_deref().unwrap_or(part.text), ..*part });
        // Rewriting keeps lines, but not columns.
        Keys::read(&Vec::from_iter(standard), has_block)
            .map_err(|again| if again.message == error.message { error } else { Error { column: 0, ..again } })
    }

    /// `has_block` tells that a `body` was cut out from between the parts.
    fn read(parts: &[Excerpt], has_block: bool) -> Result<Keys, Error> {
        let seen = has_block.then(|| "body".into()).into_iter().collect();
        let mut keys = Keys { body: Body::new(Function::default()), seen, inline_body: None };
        parts.iter().filter(|part| !part.is_blank()).try_for_each(|&part| keys.read_part(part))?;
        Ok(keys)
    }

    fn read_part(&mut self, part: Excerpt) -> Result<(), Error> {
        let mut reader = Reader::new(part);
        let Some(in_braces) = reader.open_root()? else { return Ok(()) };
        let mut rest = part;
        let mut next = reader.key()?;
        while let Some(key) = next {
            let name = key.text()?;
            if !self.seen.insert(name.into()) {
                return Err(Error::on_line(key.line, format!("the key `{name}` comes twice; is a `---` missing?")));
            }
            let unread = self.read_value(name, &mut reader)?;
            next = reader.key()?;
            let Some(value) = unread else { continue };
            if !is_word(name) {
                return Err(Error::on_line(key.line, format!("expected a key such as `body`, found `{name}`")));
            }
            take_lines_before(&mut rest, key.line);
            let own_lines = take_lines_before(&mut rest, next.as_ref().map_or(u32::MAX, |next| next.line));
            let text = kept_text(name, &value, own_lines).filter(|_| !in_braces);
            self.body.function.other_keys.push((name.into(), text.unwrap_or_else(|| format!("{key}: {value}"))));
        }
        Ok(())
    }

    /// Gives back the value of a key that we only pass on.
    fn read_value<'a>(&mut self, key: &str, reader: &mut Reader<'a>) -> Result<Option<Node<'a>>, Error> {
        let function = &mut self.body.function;
        match key {
            "name" => function.name = reader.value()?.text()?.to_owned(),
            "legalized" => function.properties.legalized = reader.value()?.flag()?,
            "regBankSelected" => function.properties.reg_bank_selected = reader.value()?.flag()?,
            "selected" => function.properties.selected = reader.value()?.flag()?,
            "failedISel" => function.properties.failed_isel = reader.value()?.flag()?,
            "tracksRegLiveness" => function.properties.tracks_reg_liveness = reader.value()?.flag()?,
            "stack" | "fixedStack" => {
                let fixed = key == "fixedStack";
                reader.items(|entry| stack_object(entry, fixed).map(|object| function.stack.push(object)))?;
            }
            "constants" => reader.items(|entry| pool_entry(entry).map(|entry| function.pool.push(entry)))?,
            "registers" => reader.items(|entry| declare_register(entry, &mut self.body))?,
            "body" => {
                let value = reader.value()?;
                if value.text()?.contains('\0') {
                    return Err(Error::on_line(value.line, "found an unprintable character"));
                }
                self.inline_body = Some((value.text()?.to_owned(), value.line));
            }
            "machineFunctionInfo" => {
                let value = reader.value()?;
                if let Ok(Some(mode)) = value.get("mode") {
                    function.properties.hardware_mode = hardware_mode(mode)?;
                    function.properties.states_hardware_mode = true;
                }
                return Ok(Some(value));
            }
            _ => return reader.value().map(Some),
        }
        Ok(None)
    }
}

fn is_word(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn take_lines_before<'a>(rest: &mut Excerpt<'a>, line: u32) -> &'a str {
    let (taken, after) = rest.split_before(|_, number| number >= line);
    *rest = after;
    taken.text
}

/// A key's own lines, moved to the left margin. `None` unless they start with the key, written without quotes.
fn kept_text(key: &str, value: &Node, text: &str) -> Option<String> {
    let (indent, entry) = text.split_at(text.len() - text.trim_start_matches(' ').len());
    if !entry.strip_prefix(key)?.trim_start_matches([' ', '\t']).starts_with(':') {
        return None;
    }
    // Inside a text, what looks like a comment is none.
    let has_hash = value.has_hash();
    let (mut kept, mut end) = (String::new(), 0);
    for line in text.lines().filter(|line| has_hash || !is_blank(line)) {
        kept += line.strip_prefix(indent).unwrap_or(line).trim_ascii_end();
        if !is_blank(line) {
            end = kept.len();
        }
        kept.push('\n');
    }
    kept.truncate(end);
    Some(kept)
}

fn declare_register(entry: &Node, body: &mut Body) -> Result<(), Error> {
    let id = entry.require("id")?;
    let name = match id.integer::<u64>("a number") {
        Ok(number) => smol_str::format_smolstr!("{number}"),
        Err(_) => id.text()?.into(),
    };
    body.declare(&name, entry.require("class")?.text()?).map(drop).map_err(|why| Error::on_line(entry.line, why))
}
