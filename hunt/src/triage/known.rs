//! The list of accepted miscompiles, which keeps a known bug from failing every run.

use std::path::Path;

use serde_json::Value;

/// Accepted miscompiles, one a line. A line is `FILE:FUNCTION`, a function, a file, the identifier of a finding, or
/// an object that `--json` printed. `#` starts a comment, and an optional line `version 1` states the format.
#[derive(Clone, Debug, Default)]
pub struct Known {
    entries: Vec<String>,
}

/// A line that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub line: u32,
    pub message: String,
}

impl Known {
    pub fn parse(text: &str) -> Result<Known, Error> {
        let mut entries = Vec::new();
        for (content, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
            let error = |message| Error { line, message };
            if content.starts_with('{') {
                let object = serde_json::from_str(content).map_err(|why| error(format!("invalid JSON: {why}")))?;
                entries.extend(json_entry(&object));
                continue;
            }
            let entry = content.split(" #").next().unwrap_or("").trim_end();
            match entry.strip_prefix("version ") {
                Some("1") => {}
                Some(other) => return Err(error(format!("this program reads version 1 of the list, not {other}"))),
                None if entry.is_empty() || entry.starts_with('#') => {}
                None => entries.push(entry.to_owned()),
            }
        }
        Ok(Known { entries })
    }

    /// Whether a function of a file is listed. An entry's path may lack the file's leading folders, or have more.
    pub fn has_function(&self, file: &Path, function: &str) -> bool {
        const SEPARATORS: [char; 3] = [':', ' ', '\t'];
        self.entries.iter().any(|entry| {
            let path = entry.strip_suffix(function).filter(|rest| rest.ends_with(SEPARATORS));
            let path = path.map_or(&**entry, |path| path.trim_end_matches(SEPARATORS));
            entry == function || !path.is_empty() && same_file(Path::new(path), file)
        })
    }

    /// Whether the identifier of a finding is listed.
    pub fn has_finding(&self, id: &str) -> bool {
        self.entries.iter().any(|entry| entry == id)
    }
}

/// A whole run's output may serve as the list, so only its miscompiles count.
fn json_entry(object: &Value) -> Option<String> {
    let field = |key: &str| object.get(key)?.as_str();
    if field("verdict").is_some_and(|verdict| verdict != "miscompile") {
        return None;
    }
    field("id").map(str::to_owned).or_else(|| Some(format!("{}:{}", field("file").unwrap_or(""), field("function")?)))
}

fn same_file(a: &Path, b: &Path) -> bool {
    let [a, b] = [a, b].map(|path| path.strip_prefix(".").unwrap_or(path));
    a.ends_with(b) || b.ends_with(a)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists(text: &str, file: &str, function: &str) -> bool {
        Known::parse(text).unwrap().has_function(Path::new(file), function)
    }

    #[test]
    fn each_form_of_entry_lists_its_function() {
        let json = r#"{"file": "./AMDGPU/a.mir", "function": "f", "verdict": "miscompile"}"#;
        for text in ["f", "a.mir", "AMDGPU/a.mir:f", "\u{feff}# why\r\nversion 1\r\na.mir\tf # why\r\n", json] {
            assert!(lists(text, "test/AMDGPU/a.mir", "f"), "{text}");
        }
    }

    #[test]
    fn a_near_miss_is_not_listed() {
        let json = r#"{"file": "a.mir", "function": "f", "verdict": "proved"}"#;
        for text in ["", "# f", "ff", "a.mir:ff", "a.mir:g", "X86/a.mir:f", "PU/a.mir:f", "b.mir:f", json] {
            assert!(!lists(text, "test/AMDGPU/a.mir", "f"), "{text}");
        }
    }

    #[test]
    fn an_unreadable_line_is_named() {
        assert_eq!(Known::parse("f\nversion 2").unwrap_err().line, 2);
        assert_eq!(Known::parse("{").unwrap_err().line, 1);
    }
}
