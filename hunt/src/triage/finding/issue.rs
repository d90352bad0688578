//! A finding as the text of an issue.

use super::command::selector_name;
use super::filing::{Filing, Output};
use super::{Finding, Line};

impl Finding {
    /// Markdown for a bug tracker. It leads with the IR, if `llc` goes wrong on some.
    pub(crate) fn issue(&self) -> String {
        let selector = selector_name(self.selector.as_deref() == Some("dag"));
        let mut page = Page(format!("# [{selector}] {}\n", escaped(&self.title)));
        if let Some(filing) = &self.filing {
            page.filing(filing);
        }
        self.provenance(&mut page);
        if self.selector.is_none() {
            page.section(
                if self.filing.is_some() { "What goes wrong in MIR" } else { "What goes wrong" },
                "text",
                &self.facts().join("\n"),
            );
            page.section("Reproducer", "yaml", &self.reproducer);
        } else if self.filing.is_none() {
            page.section("Reproducer", "llvm", &self.reproducer);
        }
        if self.is_miscompile() {
            page.section("The input, with each value", "text", &Line::table(&self.source));
            page.section("The output, with each value", "text", &Line::table(&self.target));
        }
        page.section("For that pass alone", "yaml", self.pass_reproducer.as_deref().unwrap_or(""));
        page.section("In LLVM IR", "llvm", self.twin.as_deref().filter(|_| self.filing.is_none()).unwrap_or(""));
        page.0
    }

    fn provenance(&self, page: &mut Page) {
        page.heading("Releases");
        page.paragraph(&format!("Seen with {}.", escaped(&self.compiler)));
        if self.releases.len() > 1 {
            let row =
                |(version, verdict): &(String, String)| format!("\n| {} | {} |", escaped(version), escaped(verdict));
            page.paragraph(&format!(
                "| llc | Verdict |\n|---|---|{}",
                String::from_iter(self.releases.iter().map(row))
            ));
        }
        if let Some(name) = self.seems_like.as_deref().map(escaped) {
            page.paragraph(&format!(
                "By its pass and opcodes, this seems to repeat {name}, which mirtv lists in docs/findings.md."
            ));
        }
    }
}

/// Markdown, as it is written.
struct Page(String);

impl Page {
    fn filing(&mut self, Filing { ir, facts, wrong, other, is_wrong_when_run, run }: &Filing) {
        self.block("llvm", ir);
        self.block("sh", &format!("{} test.ll -o -", wrong.command));
        self.section("What goes wrong", "text", &facts.join("\n"));
        // Poison, or a broken rule of memory, need not show in what the assembly computes.
        let is_wrong = is_wrong_when_run.unwrap_or(wrong.verdict.contains("value"));
        let heading = if is_wrong { "The wrong assembly" } else { "The assembly" };
        self.section(heading, "asm", wrong.assembly.as_deref().unwrap_or(""));
        if !is_wrong && wrong.assembly.is_some() {
            let verdict = escaped(&wrong.verdict);
            self.paragraph(&format!(
                "The verdict is {verdict} before register allocation. No wrong result of this assembly was seen."
            ));
        }
        self.other_selector(other);
        if !run.is_empty() || is_wrong_when_run.is_some() {
            self.heading("Running it");
            self.paragraph(match is_wrong_when_run {
                Some(true) => "The compiled code was run, and goes wrong:",
                Some(false) => "The compiled code was run, and gives the right result on this input:",
                None => "It was not run:",
            });
            self.block("text", &run.join("\n"));
        }
    }

    fn other_selector(&mut self, Output { selector, command, verdict, assembly }: &Output) {
        self.heading(&format!("With {}", escaped(selector)));
        self.block("sh", &format!("{command} test.ll -o -"));
        self.block("asm", assembly.as_deref().unwrap_or(""));
        self.paragraph(&match verdict.as_str() {
            "proved" => "mirtv proves this code right, up to register allocation.".to_owned(),
            "failed" => "This selector does not compile the function.".to_owned(),
            verdict => format!("mirtv does not prove this one right. Its verdict is: {}.", escaped(verdict)),
        });
    }

    /// Nothing if `body` is empty.
    fn section(&mut self, heading: &str, language: &str, body: &str) {
        if !body.is_empty() {
            self.heading(heading);
            self.block(language, body);
        }
    }

    fn heading(&mut self, markdown: &str) {
        self.paragraph(&format!("## {markdown}"));
    }

    fn paragraph(&mut self, markdown: &str) {
        self.0 += &format!("\n{markdown}\n");
    }

    fn block(&mut self, language: &str, body: &str) {
        // A fence is longer than any run of backticks inside it.
        let longest = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest + 1));
        if !body.is_empty() {
            self.paragraph(&format!("{fence}{language}\n{}\n{fence}", body.trim_end()));
        }
    }
}

fn escaped(text: &str) -> String {
    let is_markup = |letter: char| "\\`*<>[]&!#|~".contains(letter);
    let mut escaped = String::new();
    for letter in text.chars() {
        if is_markup(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}
