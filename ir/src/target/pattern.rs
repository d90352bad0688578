//! The patterns in which descriptions write names: `#` stands for a number and `*` for any text.

use crate::Name;

/// If `text` fits, the number that stands for the pattern's `#`, or 0 if it has none.
#[inline]
pub(super) fn read(pattern: &str, text: &str) -> Option<u32> {
    // Most rows of a table differ from the name in the first letter, so this is all that they cost.
    let same = pattern.bytes().zip(text.bytes()).take_while(|&(ours, theirs)| ours == theirs && ours != b'#').count();
    match pattern.as_bytes().get(same) {
        None => (same == text.len()).then_some(0),
        Some(b'*') => text[same..].ends_with(&pattern[same + 1..]).then_some(0),
        Some(b'#') => read_number(&pattern[same + 1..], &text[same..]),
        Some(_) => None,
    }
}

/// The number that `text` starts with, if what follows it fits `after`.
fn read_number(after: &str, text: &str) -> Option<u32> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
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
