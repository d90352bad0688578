//! How LLVM IR spells names and strings.

use crate::Name;

/// One spelling for each global: without the quotes that it does not need.
pub fn global_name(written: &str) -> Name {
    let is_plain = |name: &&str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte))
    };
    let unquoted = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(is_plain).unwrap_or(written).into()
}

/// IR strings write a byte as `\XX`, and a backslash also as `\\`. Any other backslash stands for itself.
pub fn unescape(text: &str) -> String {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some(&first) = rest.first() {
        let escaped = match *rest {
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', high, low, ..] => digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low, 3)),
            _ => None,
        };
        let (byte, length) = escaped.unwrap_or((first, 1));
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The inverse of [`unescape`].
pub(crate) fn escape(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    text.bytes().map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:02X}") }).collect()
}
