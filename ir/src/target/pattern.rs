//! The patterns in which descriptions write names: `#` stands for a number and `*` for any text.

use crate::Name;

/// If `text` fits, the number that stands for the pattern's `#`, or 0 if it has none.
pub(super) fn read(pattern: &str, text: &str) -> Option<u32> {
    let Some(at) = pattern.bytes().position(|byte| byte == b'#' || byte == b'*') else {
        return (pattern == text).then_some(0);
    };
    let (rest, after) = (text.strip_prefix(&pattern[..at])?, &pattern[at + 1..]);
    if pattern.as_bytes()[at] == b'*' {
        return rest.ends_with(after).then_some(0);
    }
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    read(after, rest)?;
    digits.parse::<u16>().ok().map(u32::from)
}

/// The name with `number` in place of the pattern's `#`.
pub(super) fn write(pattern: &'static str, number: u32) -> Name {
    match pattern.split_once('#') {
        Some((before, after)) => smol_str::format_smolstr!("{before}{number}{after}"),
        None => Name::new_static(pattern),
    }
}
