//! Writing a text as a YAML scalar.

use std::fmt::{self, Display, Formatter, Write};

/// Prints in quotes, with escapes, unless it is a plain word.
pub(in crate::text) struct Scalar<'a>(pub &'a str);

impl Display for Scalar<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_plain = self.0.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        if is_plain {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(f, "\\{letter}")?,
                _ if letter.is_control() || "\u{feff}\u{fffe}\u{ffff}".contains(letter) => {
                    write!(f, "\\u{:04x}", u32::from(letter))?
                }
                _ => f.write_char(letter)?,
            }
        }
        f.write_char('"')
    }
}
