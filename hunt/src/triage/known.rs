//! The list of accepted miscompiles, which keeps a known bug from failing every run.

use std::path::Path;

use mirtv_ir::{Function, Target};
use mirtv_proofs::Kind;
use serde_json::Value;

/// Accepted miscompiles, one a line. A line is `FILE:FUNCTION`, a function, a file, the identifier of a finding, or
/// an object that `--json` printed. `#` starts a comment, and an optional line `version 1` states the format.
///
/// An object accepts only the kind and the target that it states.
#[derive(Clone, Debug, Default)]
pub struct Known {
    entries: Vec<Entry>,
}

/// One line of the list.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Entry {
    line: u32,
    name: String,
    kind: Option<String>,
    target: Target,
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
                entries.extend(json_entry(&object, line));
                continue;
            }
            let entry = content.split(" #").next().unwrap_or("").trim_end();
            match entry.strip_prefix("version ") {
                Some("1") => {}
                Some(other) => return Err(error(format!("this program reads version 1 of the list, not {other}"))),
                None if entry.is_empty() || entry.starts_with('#') => {}
                None => entries.push(Entry { line, name: entry.to_owned(), ..Entry::default() }),
            }
        }
        Ok(Known { entries })
    }

    #[doc(hidden)]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Whether a function of a file is listed, for any kind and target.
    pub fn has_function(&self, file: &Path, function: &str) -> bool {
        self.entries.iter().any(|entry| entry.names(file, function))
    }

    /// Whether the identifier of a finding is listed.
    pub fn has_finding(&self, id: &str) -> bool {
        self.entries.iter().any(|entry| entry.name == id)
    }
}

impl Entry {
    /// Counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// What it lists, such as `FILE:FUNCTION`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it accepts a miscompile of this kind, of a function of a file, for that function's target.
    pub fn accepts(&self, file: &Path, source: &Function, kind: Kind) -> bool {
        let fits = |stated: Option<&str>, actual: Option<&str>| stated.is_none() || stated == actual;
        let (stated, actual) = (&self.target, &source.target);
        self.names(file, &source.name)
            && fits(self.kind.as_deref(), Some(&kind.to_string()))
            && fits(stated.triple.as_deref(), Some(actual.triple()))
            && fits(stated.cpu.as_deref(), actual.cpu())
            && fits(stated.features.as_deref(), Some(actual.features.as_deref().unwrap_or("")))
    }

    /// The path may lack the file's leading folders, or have more.
    fn names(&self, file: &Path, function: &str) -> bool {
        const SEPARATORS: [char; 3] = [':', ' ', '\t'];
        let path = self.name.strip_suffix(function).filter(|rest| rest.ends_with(SEPARATORS));
        let path = path.map_or(&*self.name, |path| path.trim_end_matches(SEPARATORS));
        self.name == function || !path.is_empty() && same_file(Path::new(path), file)
    }
}

/// A whole run's output may serve as the list, so only its miscompiles count.
fn json_entry(object: &Value, line: u32) -> Option<Entry> {
    let field = |key: &str| object.get(key)?.as_str();
    if field("verdict").is_some_and(|verdict| verdict != "miscompile") {
        return None;
    }
    let of_function = || Some(format!("{}:{}", field("file").unwrap_or(""), field("function")?));
    let name = field("id").map(str::to_owned).or_else(of_function)?;
    // An object with a `run` states its features, unless it has none.
    let features = field("mattr").or(field("run").map(|_| ""));
    let [triple, cpu, features] = [field("triple"), field("cpu"), features].map(|text| text.map(Into::into));
    Some(Entry {
        line,
        name,
        kind: field("kind").map(str::to_owned),
        target: Target { triple, cpu, features, layout: None },
    })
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
    fn an_object_accepts_only_its_own_kind_and_target() {
        let json = r#"{"file":"a.mir","function":"f","kind":"poison","triple":"amdgcn","cpu":"fiji","run":"-O0"}"#;
        let accepts = |text: &str, target: &Target, kind| {
            Known::parse(text).unwrap().entries()[0].accepts(
                Path::new("a.mir"),
                &Function::new("f", target.clone()),
                kind,
            )
        };
        let fiji = Target::amdgpu("fiji");
        assert!(accepts(json, &fiji, Kind::Poison) && !accepts(json, &fiji, Kind::Value));
        let with_feature = Target { features: Some("+a".into()), ..fiji };
        for other in [Target::amdgpu("tahiti"), Target::new("amdgcn-amd-amdhsa", "fiji"), with_feature] {
            assert!(!accepts(json, &other, Kind::Poison) && accepts("a.mir:f", &other, Kind::Value), "{other:?}");
        }
    }

    #[test]
    fn an_unreadable_line_is_named() {
        assert_eq!(Known::parse("f\nversion 2").unwrap_err().line, 2);
        assert_eq!(Known::parse("{").unwrap_err().line, 1);
    }
}
