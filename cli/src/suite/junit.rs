//! A JUnit XML report: one suite for each file, one case for each function and command.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::text::{plain, without_styles};
use crate::verdicts::Record;

#[derive(Default)]
pub(super) struct Report {
    cases: Vec<Case>,
}

struct Case {
    file: String,
    name: String,
    /// `None` for a pass.
    remark: Option<Remark>,
}

struct Remark {
    /// `failure`, `error` or `skipped`.
    element: &'static str,
    message: String,
    details: String,
}

impl Report {
    /// A case fails just when it fails the run.
    pub(super) fn add(&mut self, record: &Record, name: String, fails: bool) {
        let outcome = &record.checked.outcome;
        let verdict = outcome.name();
        let remark = (verdict != "proved").then(|| Remark {
            element: if fails { "failure" } else { "skipped" },
            message: outcome.reason().map_or(verdict.to_owned(), |reason| format!("{verdict}: {reason}")),
            details: if fails { without_styles(&record.text(record.file)) } else { String::new() },
        });
        self.cases.push(Case { file: record.file.to_owned(), name, remark });
    }

    pub(super) fn add_error(&mut self, file: &str, error: &anyhow::Error) {
        let remark = Remark { element: "error", message: format!("{error:#}"), details: String::new() };
        self.cases.push(Case { file: file.to_owned(), name: file.to_owned(), remark: Some(remark) });
    }

    pub(super) fn write(&self, out: impl Write) -> io::Result<()> {
        let mut writer = Writer::new_with_indent(out, b' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        group(&mut writer, "testsuites", "mirtv", &self.cases, |writer| {
            self.cases.chunk_by(|a, b| a.file == b.file).try_for_each(|cases| {
                group(writer, "testsuite", &cases[0].file, cases, |writer| {
                    cases.iter().try_for_each(|it| case(writer, it))
                })
            })
        })?;
        writer.get_mut().flush()
    }
}

fn group<W: Write>(
    writer: &mut Writer<W>,
    element: &str,
    name: &str,
    cases: &[Case],
    content: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    let count = |element| cases.iter().flat_map(|case| &case.remark).filter(|it| it.element == element).count();
    let counts = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let counts = counts.map(|(key, count)| (key, count.to_string()));
    let element = writer.create_element(element).with_attribute(("name", &*attribute(name)));
    element.with_attributes(counts.iter().map(|(key, count)| (*key, &**count))).write_inner_content(content).map(drop)
}

fn case<W: Write>(writer: &mut Writer<W>, case: &Case) -> io::Result<()> {
    let (name, file) = (attribute(&case.name), attribute(&case.file));
    let element = writer.create_element("testcase").with_attributes([("name", &*name), ("classname", &*file)]);
    let Some(remark) = &case.remark else { return element.write_empty().map(drop) };
    let content = |writer: &mut Writer<W>| {
        let element = writer.create_element(remark.element).with_attribute(("message", &*attribute(&remark.message)));
        element.write_text_content(BytesText::new(&allowed_in_xml(&remark.details))).map(drop)
    };
    element.write_inner_content(content).map(drop)
}

/// A reader would turn a tab or a line break in an attribute into a space, so those are spelled out too.
fn attribute(text: &str) -> String {
    allowed_in_xml(&plain(text))
}

/// Spells out each character that XML 1.0 forbids, even as a reference.
fn allowed_in_xml(text: &str) -> String {
    let mut allowed = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'.. => allowed.push(letter),
            _ => allowed.extend(letter.escape_unicode()),
        }
    }
    allowed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_xml_forbids_is_spelled_out_in_every_place() {
        let text = || "é\0\u{b}\u{1f}\u{fffe}\u{ffff}\u{10000}".to_owned();
        let remark = Some(Remark { element: "failure", message: text(), details: text() });
        let mut written = Vec::new();
        Report { cases: vec![Case { file: text(), name: text(), remark }] }.write(&mut written).unwrap();
        let written = String::from_utf8(written).unwrap();
        // The suite's name, the case's name and class, the message and the details.
        assert_eq!(written.matches(r"é\u{0}\u{b}\u{1f}\u{fffe}\u{ffff}𐀀").count(), 5, "{written}");
    }
}
