//! A reduced failure, with all that it takes to show it and to file it.

mod clerk;
mod command;
mod confirm;
mod filing;
mod issue;
mod listed;
mod listing;
mod of_ir;
mod of_mir;
mod twin;

use mirtv_ir::{Function, Module};
use mirtv_proofs::{Counterexample, Kind};
use serde::{Deserialize, Serialize};

pub(crate) use self::clerk::Clerk;
pub(crate) use self::command::{command, selector_word};
use self::filing::{Filing, Options};
pub use self::listing::Line;
use self::listing::listing;
pub(crate) use self::of_mir::Evidence;
use crate::pipeline::{Floats, Numbers, Pipeline};
use crate::triage::symptom::Symptom;

const BUILT_IN: &str = "built-in";

/// One cause of failures. It holds only text, so showing it needs neither the compiler nor the checker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The same for the same cause in any run, such as `amdgcn-legalizer-value-g_ushlsat`. Fit for a file's name.
    pub id: String,
    /// One of [`Finding::KINDS`].
    pub kind: String,
    pub title: String,
    /// `llc` and its version, or `built-in`.
    pub compiler: String,
    pub pass: Option<String>,
    /// The built-in rule to blame.
    pub rule: Option<String>,
    /// What the pipeline said, if it made no output.
    pub reason: Option<String>,
    /// The name of the reduced function.
    pub function: String,
    /// The opcode and main type of each instruction that matters in it.
    pub instructions: Vec<(String, String)>,
    pub input: Vec<(String, String)>,
    pub differences: Vec<Difference>,
    /// The floats among the input and the differences.
    #[serde(default, skip_serializing_if = "Numbers::is_empty")]
    pub floats: Numbers,
    pub source: Vec<Line>,
    pub target: Vec<Line>,
    /// The reduced function as a `.mir` test, or a `.ll` test if it has a [`Finding::selector`], with its `RUN` line.
    pub reproducer: String,
    /// What the pipeline made of it.
    pub lowered: Option<String>,
    /// A test for the pass to blame alone, where that is not the first.
    pub pass_reproducer: Option<String>,
    /// The same computation in LLVM IR, as a test.
    pub twin: Option<String>,
    /// For a finding in LLVM IR, `global` or `dag`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// The version of each `llc` that a campaign tried it on, and the verdict. A miscompile's has its kind too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<(String, String)>,
    /// The name of a bug in the manual's list that has the same pass and opcodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seems_like: Option<String>,
    /// How `llc` compiles the reproducer, if that is LLVM IR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    options: Option<Options>,
    /// What `llc`'s whole pipeline makes of the reproducer or the twin, if it goes wrong there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    filing: Option<Filing>,
}

/// An observed place that is wrong. See [`mirtv_proofs::Difference`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    pub place: String,
    pub expected: String,
    pub got: String,
    pub wrong_bits: Option<String>,
}

impl Finding {
    /// Worst first. The first three are miscompiles.
    pub const KINDS: [&str; 6] = ["value", "ub", "poison", "crash", "hang", "refusal"];

    pub fn is_miscompile(&self) -> bool {
        Finding::KINDS[..3].contains(&&*self.kind)
    }

    /// The plain command on which `llc` goes wrong from LLVM IR, and the assembly that it makes.
    pub(crate) fn assembly(&self) -> Option<(&str, &str)> {
        let wrong = &self.filing.as_ref()?.wrong;
        Some((&wrong.command, wrong.assembly.as_deref()?))
    }

    /// The name of the file that holds [`Finding::reproducer`].
    pub(crate) fn reproducer_name(&self) -> &'static str {
        if self.selector.is_some() { "reproducer.ll" } else { "reproducer.mir" }
    }

    /// Sorts wrong values first.
    pub fn rank(&self) -> (usize, &str) {
        (Finding::KINDS.iter().position(|kind| *kind == self.kind).unwrap_or(usize::MAX), &self.id)
    }

    /// The failing input and what is wrong on it, or what the pipeline said.
    pub fn facts(&self) -> Vec<String> {
        let input = |(name, value): &(String, String)| {
            format!("input     {name} = {}", Numbers::beside(value, self.floats.input.get(name)))
        };
        let wrong = self.differences.iter().flat_map(|Difference { place, expected, got, .. }| {
            if place == mirtv_proofs::Difference::BEHAVIOUR {
                return vec![format!("violates  the rule \"{expected}\"")];
            }
            let expected = Numbers::beside(expected, self.floats.expected.get(place));
            let got = Numbers::beside(got, self.floats.got.get(place));
            vec![format!("expected  {place} = {expected}"), format!("got       {place} = {got}")]
        });
        self.reason.iter().cloned().chain(self.input.iter().map(input)).chain(wrong).collect()
    }

    /// Takes in a counterexample: its input, its differences and the values of each line.
    fn show(&mut self, example: &Counterexample, source: &Function, target: &Function) {
        let floats = Floats::of(source, Some(target));
        self.floats = floats.numbers(example);
        self.source = listing(source, &floats.source_trace(&example.source_trace), None);
        self.target = listing(target, &floats.target_trace(&example.target_trace), example.first_wrong);
        self.input.clone_from(&example.input);
        for mirtv_proofs::Difference { place, expected, got, wrong_bits, .. } in example.differences.iter().cloned() {
            self.differences.push(Difference { place, expected, got, wrong_bits });
        }
    }

    /// The title and the facts, for the head of a test whose comments start with `mark`.
    fn comment(&self, mark: char) -> String {
        let lines = [String::new(), format!("{} ({})", self.title, self.compiler)].into_iter().chain(self.facts());
        // A line break or a `RUN:` from a user's file must not become a command of the test.
        let harmless = |line: String| line.replace(char::is_control, " ").replace("RUN:", "RUN");
        lines.map(|line| format!("{mark} {}", harmless(line)).trim_end().to_owned() + "\n").collect()
    }
}

/// How a finding speaks of a symptom.
struct Wording {
    /// One of [`Finding::KINDS`].
    kind: String,
    in_id: &'static str,
    in_title: &'static str,
}

impl Wording {
    fn of(symptom: &Symptom) -> Wording {
        let (kind, in_id, in_title) = match symptom {
            Symptom::Wrong(kind @ Kind::Value) => (kind.to_string(), "value", "computes a wrong value"),
            Symptom::Wrong(kind @ Kind::Ub) => (kind.to_string(), "ub", "adds undefined behaviour"),
            Symptom::Wrong(kind) => (kind.to_string(), "poison", "leans on poison or undef"),
            Symptom::OtherNan => ("value".into(), "nan", "gives another NaN"),
            Symptom::Flag => ("poison".into(), "flag", "leaves a flag that does not hold"),
            Symptom::Crash(_) => ("crash".into(), "crash", "crashes"),
            Symptom::Hang => ("hang".into(), "hang", "hangs"),
            Symptom::Refusal(_) => ("refusal".into(), "refusal", "gives up"),
        };
        Wording { kind, in_id, in_title }
    }
}

pub(crate) fn compiler(pipeline: &Pipeline) -> String {
    pipeline.llc().map_or(BUILT_IN.into(), |llc| format!("llc {}", llc.version()))
}

fn identifier<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    let words = parts.flat_map(|part| part.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
    let mut id = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase();
    id.truncate(120);
    id
}

/// The text of a `.mir` file.
fn file(ir: Option<&str>, function: &Function) -> String {
    let functions = vec![function.clone()];
    let module = match ir {
        Some(ir) => Module { ir: Some(ir.to_owned()), functions },
        None => Module::stating_target(functions),
    };
    module.to_string()
}
