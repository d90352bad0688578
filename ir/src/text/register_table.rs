//! The list of a function's registers, as `llc` prints it.
//!
//! It has a line for each register that there ever was, and a YAML parser would spend more time on it than the checker
//! does on the function. So it is cut out and read in place, as a body is. A list in any other form stays in the YAML.

use super::yaml::Excerpt;

/// What may follow the class: nothing, or the defaults that LLVM prints up to release 19, and since.
const ENDINGS: [&str; 3] = [" }", ", preferred-register: '' }", ", preferred-register: '', flags: [  ] }"];

pub(super) struct Row<'a> {
    pub id: &'a str,
    pub class: &'a str,
}

/// The rows, and the keys that stand before and after them. The first part ends in the key `registers`, with no value.
pub(super) fn cut(keys: Excerpt<'_>) -> Option<(Vec<Row<'_>>, [Excerpt<'_>; 2])> {
    let (_, key_line) = keys.lines().find(|(line, _)| *line == "registers:")?;
    let (before, list) = keys.split_before(|_, number| number > key_line);
    let (list, after) = list.split_before(|line, _| line.starts_with(char::is_alphabetic));
    let rows: Vec<Row> = list.lines().map(|(text, _)| row(text)).collect::<Option<_>>()?;
    (!rows.is_empty()).then_some((rows, [before, after]))
}

fn row(text: &str) -> Option<Row<'_>> {
    let (id, rest) = split_word(text.strip_prefix("  - { id: ")?, |byte| byte.is_ascii_digit())?;
    let (class, rest) =
        split_word(rest.strip_prefix(", class: ")?, |byte| byte.is_ascii_alphanumeric() || byte == b'_')?;
    // YAML reads a number with a leading zero as octal.
    (ENDINGS.contains(&rest) && (id == "0" || !id.starts_with('0'))).then_some(Row { id, class })
}

fn split_word(text: &str, is_part: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    text.bytes().position(|byte| !is_part(byte)).filter(|&end| end > 0).map(|end| text.split_at(end))
}
