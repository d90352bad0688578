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

/// IR strings write a byte as `\XX`.
pub fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        let code = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(code);
        bytes.extend(part[if code.is_some() { 2 } else { 0 }..].bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The inverse of [`unescape`].
pub(crate) fn escape(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    text.bytes().map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:02X}") }).collect()
}
