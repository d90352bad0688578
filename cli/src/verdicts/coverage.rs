//! What a run covered: the compiler, the passes, what was trusted, and how much the passes did.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mirtv_hunt::pipeline::{Checked, Origin, Scope, is_changed};
use mirtv_ir::Function;
use mirtv_llvm::Llc;

use crate::output;
use crate::text::{self, Fact, counted, plain};

/// A suite of tests has dozens of lists of passes.
const MOST_SCOPES: usize = 5;

#[derive(Default)]
pub(crate) struct Coverage {
    compiler: String,
    /// How many functions went through each.
    scopes: BTreeMap<Scope, usize>,
    lowered: usize,
    changed: usize,
    /// For each pass, how many functions are proved up to it and no further.
    partly_proved: BTreeMap<String, usize>,
    /// Whether any function has its own IR for a source.
    is_from_ir: bool,
    /// How many have the translator's output instead, by the reason.
    fallbacks: BTreeMap<String, usize>,
}

impl Coverage {
    pub(crate) const LABEL_WIDTH: usize = 10;

    /// `None` stands for the built-in passes.
    pub(crate) fn of(llc: Option<&Llc>) -> Coverage {
        Coverage::new(match llc {
            Some(llc) => format!("llc {} ({})", llc.version(), llc.program().display()),
            None => "mirtv's built-in passes, not LLVM's; give --llc to test those".into(),
        })
    }

    pub(crate) fn new(compiler: String) -> Coverage {
        Coverage { compiler, ..Coverage::default() }
    }

    /// Counts a function, and tells whether the passes changed it, if they lowered it.
    pub(crate) fn add(&mut self, scope: &Scope, source: &Function, checked: &Checked) -> Option<bool> {
        let is_changed = checked.target.as_ref().map(|target| is_changed(source, target));
        self.count(scope, is_changed);
        if let Some(pass) = &checked.proved_through {
            *self.partly_proved.entry(pass.clone()).or_default() += 1;
        }
        match &checked.origin {
            Some(Origin::Translator(why)) => *self.fallbacks.entry(why.clone()).or_default() += 1,
            origin => self.is_from_ir |= origin.is_some(),
        }
        is_changed
    }

    pub(crate) fn count(&mut self, scope: &Scope, is_changed: Option<bool>) {
        if scope.passes.is_some() {
            *self.scopes.entry(scope.clone()).or_default() += 1;
        }
        self.lowered += usize::from(is_changed.is_some());
        self.changed += usize::from(is_changed == Some(true));
    }

    /// Says that each source is the IR itself, for a run that only [counts](Coverage::count).
    pub(crate) fn with_ir_as_source(self) -> Coverage {
        Coverage { is_from_ir: true, ..self }
    }

    /// Each line after a line break.
    pub(crate) fn text(&self) -> String {
        text::table(&self.facts(), Coverage::LABEL_WIDTH)
    }

    pub(crate) fn facts(&self) -> Vec<Fact> {
        let changed = format!("{} of the {} that the passes lowered", self.changed, counted(self.lowered, "function"));
        let partly = |(pass, count): (&String, &usize)| {
            format!("{} proved through {pass}, and not beyond", counted(*count, "function"))
        };
        let sections = [
            ("compiler", vec![self.compiler.clone()]),
            ("passes", self.passes()),
            ("trusted", self.trusted()),
            ("changed", vec![changed]),
            ("in part", self.partly_proved.iter().map(partly).collect()),
        ];
        sections.map(|(label, lines)| Fact::new(label, lines.iter().map(|line| plain(line)))).into()
    }

    /// A run in which no pass did anything is green, and shows nothing.
    pub(crate) fn warn_if_idle(&self) {
        if self.lowered > 0 && self.changed == 0 {
            output::warn(
                "the passes changed no function, so each was only compared with itself; are these the compiler and the passes that you meant?",
            );
        }
    }

    fn passes(&self) -> Vec<String> {
        let mut scopes =
            Vec::from_iter(self.scopes.iter().filter_map(|(scope, count)| Some((scope.passes.as_ref()?, *count))));
        scopes.sort_by_key(|(_, count)| Reverse(*count));
        let row = |((first, last), count): &(&(String, String), usize)| {
            let range = if first == last { first.clone() } else { format!("{first} to {last}") };
            if scopes.len() == 1 { range } else { format!("{range}, for {}", counted(*count, "function")) }
        };
        let mut rows: Vec<String> = scopes.iter().take(MOST_SCOPES).map(row).collect();
        rows.extend((scopes.len() > MOST_SCOPES).then(|| format!("and {} more", scopes.len() - MOST_SCOPES)));
        if rows.is_empty() { vec!["none".into()] } else { rows }
    }

    fn trusted(&self) -> Vec<String> {
        let has_source = |is_translated| self.scopes.keys().any(|scope| scope.is_translated == is_translated);
        let mut rows = Vec::new();
        if has_source(true) {
            let translator = if self.is_from_ir { "" } else { " irtranslator," };
            rows.push(format!("llc's passes on IR,{translator} and all after the last pass"));
        }
        if let Some((why, _)) = self.fallbacks.iter().max_by_key(|(_, count)| **count) {
            let functions = counted(self.fallbacks.values().sum(), "function");
            let often = if self.fallbacks.len() > 1 { "most often " } else { "" };
            rows.push(format!("irtranslator for {functions}, {often}as {why}"));
        }
        if has_source(false) {
            rows.push("the MIR that the first pass is given, and all after the last pass".to_owned());
        }
        rows
    }
}
