//! A reduced failure, with all that it takes to show it and to file it.

mod confirm;
mod filing;
mod issue;
mod listed;
mod of_ir;
mod twin;

use mirtv_ir::{Function, Module, Target};
use mirtv_proofs::Counterexample;
use serde::{Deserialize, Serialize};

pub(crate) use self::filing::{Clerk, command, selector_word};
use self::filing::{Filing, Options};
use crate::Error;
use crate::pipeline::flags::without_flags;
use crate::pipeline::{Blame, Floats, Numbers, Pipeline};
use crate::programs::shape;
use crate::triage::symptom::{Judge, Symptom};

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

/// An instruction or a block's label, and the results on the failing input. A float has its number beside its bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    pub text: String,
    pub values: Vec<String>,
    /// Whether the failure starts here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_first_wrong: bool,
}

/// What triage has learnt of a failure.
pub(crate) struct Evidence<'a> {
    pub(crate) judge: Judge<'a>,
    pub(crate) symptom: &'a Symptom,
    pub(crate) source: Function,
    pub(crate) blame: Option<Blame>,
    pub(crate) pass_input: Option<Function>,
    /// The words that tell this cause from others of its pass and kind.
    pub(crate) cause: Vec<String>,
}

impl Finding {
    /// Worst first. The first three are miscompiles.
    pub const KINDS: [&str; 6] = ["value", "ub", "poison", "crash", "hang", "refusal"];

    pub(crate) fn new(evidence: &Evidence) -> Result<Finding, Error> {
        let Evidence { judge, symptom, source, blame, .. } = evidence;
        let lowered = judge.lower(source)?;
        // A wrong flag beside a wrong value would be what the checker shows, so it is then left out.
        let shown = lowered.as_ref().ok().and_then(|target| {
            let fits = |it: &Counterexample| {
                **symptom == Symptom::Flag || **symptom == Symptom::of_example(it, source, target)
            };
            let example = judge.refute_patiently(source, target).filter(|it| fits(it));
            example.or_else(|| judge.refute_patiently(source, &without_flags(target)))
        });
        let (kind, label, what) = words_for(symptom);
        let describe = |inst: &mirtv_ir::Inst| {
            (inst.opcode.to_string(), shape::main_type(source, inst).map_or(String::new(), |ty| ty.to_string()))
        };
        let instructions: Vec<(String, String)> = shape::core(source).map(describe).collect();
        let subject: Vec<String> = instructions.iter().take(4).map(|(opcode, ty)| format!("{opcode} {ty}")).collect();
        let subject = if subject.is_empty() { "casts and merges".into() } else { subject.join(", ") };
        let pass = blame.as_ref().map_or("llc", |blame| &blame.pass);
        let arch = source.target.triple().split('-').next().unwrap_or_default();
        let mut finding = Finding {
            id: identifier([arch, pass, label].into_iter().chain(evidence.cause.iter().map(String::as_str))),
            kind,
            title: format!("{pass} {what} for {subject}"),
            compiler: compiler(judge.pipeline),
            pass: blame.as_ref().map(|blame| blame.pass.clone()),
            rule: blame.as_ref().and_then(|blame| blame.rule.clone()),
            reason: lowered.as_ref().err().cloned(),
            function: source.name.clone(),
            instructions,
            source: listing(source, &[], None),
            ..Finding::default()
        };
        if let Ok(target) = &lowered {
            finding.target = listing(target, &[], None);
            finding.lowered = Some(file(judge.ir, target));
            shown.into_iter().for_each(|example| finding.show(&example, source, target));
        }
        finding.reproducer = format!(
            "{}{}{}",
            run_line(judge.pipeline, judge.pipeline.passes(), source),
            finding.comment('#'),
            file(judge.ir, source)
        );
        let alone = |input| format!("{}{}", run_line(judge.pipeline, &[pass.to_owned()], input), file(judge.ir, input));
        finding.pass_reproducer = evidence.pass_input.as_ref().map(alone);
        finding.twin = twin_test(judge.pipeline, source);
        finding.seems_like = listed::like_mir(&finding, source, evidence.pass_input.as_ref());
        Ok(finding)
    }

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

    fn comment(&self, mark: char) -> String {
        let lines = [String::new(), format!("{} ({})", self.title, self.compiler)].into_iter().chain(self.facts());
        // A line break or a `RUN:` from a user's file must not become a command of the test.
        lines
            .map(|line| {
                format!("{mark} {}", line.replace(char::is_control, " ").replace("RUN:", "RUN")).trim_end().to_owned()
                    + "\n"
            })
            .collect()
    }
}

/// The kind, the word in an identifier, and the words in a title.
fn words_for(symptom: &Symptom) -> (String, &'static str, &'static str) {
    match symptom {
        Symptom::Wrong(kind @ mirtv_proofs::Kind::Value) => (kind.to_string(), "value", "computes a wrong value"),
        Symptom::Wrong(kind @ mirtv_proofs::Kind::Ub) => (kind.to_string(), "ub", "adds undefined behaviour"),
        Symptom::Wrong(kind) => (kind.to_string(), "poison", "leans on poison or undef"),
        Symptom::OtherNan => ("value".into(), "nan", "gives another NaN"),
        Symptom::Flag => ("poison".into(), "flag", "leaves a flag that does not hold"),
        Symptom::Crash(_) => ("crash".into(), "crash", "crashes"),
        Symptom::Hang => ("hang".into(), "hang", "hangs"),
        Symptom::Refusal(_) => ("refusal".into(), "refusal", "gives up"),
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

fn listing(function: &Function, trace: &[Vec<String>], first_wrong: Option<usize>) -> Vec<Line> {
    let values = trace.iter().cloned().chain(std::iter::repeat(Vec::new()));
    let mut lines = function.display_insts().into_iter().zip(values).zip(0..).map(|((text, values), at)| Line {
        text,
        values,
        is_first_wrong: first_wrong == Some(at),
    });
    let mut all = Vec::new();
    for block in &function.blocks {
        all.extend((function.blocks.len() > 1).then(|| Line {
            text: format!("bb.{}:", block.id.0),
            values: Vec::new(),
            is_first_wrong: false,
        }));
        all.extend(lines.by_ref().take(block.insts.len()));
    }
    all
}

fn file(ir: Option<&str>, function: &Function) -> String {
    let functions = vec![function.clone()];
    match ir {
        Some(ir) => Module { ir: Some(ir.to_owned()), functions },
        None => Module::stating_target(functions),
    }
    .to_string()
}

/// `llc` and the arguments that select the target, each quoted for a shell.
fn llc_command(pipeline: &Pipeline, function: &Function, last: &str) -> Option<String> {
    Some(command_for(&function.target, pipeline.llc()?.args().iter().cloned().chain([last.to_owned()])))
}

fn command_for(target: &Target, args: impl IntoIterator<Item = String>) -> String {
    let options = [("mtriple", Some(target.triple())), ("mcpu", target.cpu()), ("mattr", target.features.as_deref())];
    let options = options.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value?)));
    options.chain(args).fold("llc".to_owned(), |command, word| format!("{command} {}", quoted(&word)))
}

fn quoted(word: &str) -> String {
    let word = word.replace(char::is_control, " ");
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=,+._".contains(&byte));
    if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
}

fn run_line(pipeline: &Pipeline, passes: &[String], function: &Function) -> String {
    let passes = passes.join(",");
    let lower = match llc_command(pipeline, function, &format!("-run-pass={passes}")) {
        Some(command) => format!("{command} %s -o -"),
        None => format!("mirtv lower --passes {} %s", quoted(&passes)),
    };
    format!("# RUN: {lower} | mirtv check %s -\n")
}

/// LLVM IR for `source`. Whether `llc` goes wrong on it is for a [`Clerk`] to say.
fn twin_test(pipeline: &Pipeline, source: &Function) -> Option<String> {
    let (command, ir) = (llc_command(pipeline, source, "-global-isel")?, twin::translate(source)?);
    pipeline.llc()?.translate(&ir, &source.target).ok()?;
    Some(format!("; RUN: {command} %s -o -\n{ir}"))
}
