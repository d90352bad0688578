//! What the fuzz targets check. Each check takes bytes, so that libFuzzer, proptest and a seed can all drive it.
//!
//! A target reports through a second process. It sends `record`s, which that process (`watch`) adds up in a `tally` and
//! shows on a `screen`.

pub(crate) mod record;
mod screen;
mod tally;
pub(crate) mod watch;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, iter};

use mirtv_ir::{Flags, Function, Target, parse, verify};
use mirtv_passes::{Fired, Lowering, Pass};
use mirtv_proofs::{Checker, Engine, Options, Verdict};

use crate::pipeline::{Outcome, Pipeline, stock_lowerings};
use crate::programs::dice::{Dice, Seeded, Stretched};
use crate::programs::mutate::mutate;
use crate::{Counts, Error, Failure, Generator, Ops};
use record::{Record, Recorder};
use screen::LOG_EVERY;
use tally::Tally;

/// Nearly all proofs take a few milliseconds. A longer limit proves few more, and leaves less time for other programs.
const TIMEOUT: Duration = Duration::from_millis(50);
/// One in so many of a fuzz target's programs is on floats, whose proofs often take the whole limit.
const FLOAT_ODDS: usize = 8;
/// How much of an input for the parser chooses the program that the rest edits.
const PROGRAM_BYTES: usize = 48;

/// Lowers generated programs with the built-in passes, and proves each result.
///
/// ```
/// use mirtv_hunt::Fuzzer;
/// use mirtv_passes::Lowering;
///
/// let fuzzer = Fuzzer::new(vec![Lowering::new("gfx900")?], "shift".parse()?)?;
/// let counts = fuzzer.run(1, 50)?;
/// assert!(counts.get("proved") > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Fuzzer {
    /// Each program is from any of these, which are for all the CPUs.
    generators: Vec<Generator>,
    with_combiner: Pipeline,
    /// The combiner folds away some of what the later passes must also get right.
    without_combiner: Pipeline,
    checker: Checker,
    strict: Checker,
    direct: Checker,
    /// Only in a fuzz target that is watched.
    recorder: Option<Mutex<Recorder>>,
}

impl Fuzzer {
    pub fn new(lowerings: Vec<Lowering>, ops: Ops) -> Result<Fuzzer, Error> {
        if lowerings.is_empty() {
            return Err(Error::Usage("a fuzzer needs the passes of at least one CPU".into()));
        }
        let passes = Pass::ALL.map(Pass::name);
        let without_combiner = Pipeline::with_lowerings(lowerings.clone(), &passes[1..])?;
        let with_combiner = Pipeline::with_lowerings(lowerings.clone(), &passes)?;
        let generator = |it: &Lowering| {
            Ok(Generator::new(Target::amdgpu(it.cpu()))?.with_ops(ops.clone()).suited_to(without_combiner.llc()))
        };
        let generators = lowerings.iter().map(generator).collect::<Result<_, Error>>()?;
        let checker = |strict, engine| {
            let mut options = Options::default();
            (options.timeout, options.strict, options.engine) = (TIMEOUT, strict, engine);
            Checker::new(options)
        };
        Ok(Fuzzer {
            generators,
            with_combiner,
            without_combiner,
            checker: checker(false, Engine::Auto),
            strict: checker(true, Engine::Auto),
            direct: checker(false, Engine::Direct),
            recorder: None,
        })
    }

    /// The stock passes for every CPU.
    pub fn stock(ops: Ops) -> Result<Fuzzer, Error> {
        Fuzzer::new(stock_lowerings(), ops)
    }

    /// The whole body of a fuzz target for the stock passes, on the opcodes that `MIRTV_OPS` lists. It panics if `check`
    /// fails. The rate and the shares of verdicts are printed every ten seconds, or left to a process that watches it.
    pub fn fuzz_target(check: fn(&Fuzzer, &[u8]) -> Result<&'static str, Failure>, bytes: &[u8]) {
        static FUZZER: LazyLock<Fuzzer> = LazyLock::new(Fuzzer::of_environment);
        let result = check(&FUZZER, bytes);
        let verdict = match &result {
            Ok(verdict) => verdict,
            Err(failure) if failure.is_miscompile => "miscompile",
            Err(_) => "failed",
        };
        match FUZZER.recorder() {
            Some(mut recorder) => record::send(&recorder.finish(verdict)),
            None => log_progress(verdict),
        }
        if let Err(failure) = result {
            panic!("\n{failure}");
        }
    }

    fn of_environment() -> Fuzzer {
        let fuzzer = match env::var_os("MIRTV_OPS") {
            Some(ops) => ops.to_string_lossy().parse().and_then(Fuzzer::stock),
            None => Fuzzer::of_all_rules(),
        };
        let fuzzer = fuzzer.unwrap_or_else(|error| {
            eprintln!("MIRTV_OPS: {error}");
            std::process::exit(2)
        });
        if record::is_watched() { fuzzer.with_recorder() } else { fuzzer }
    }

    fn of_all_rules() -> Result<Fuzzer, Error> {
        let integers = Fuzzer::stock("built-in".parse()?)?;
        let floats = Fuzzer::stock("built-in-float,core".parse()?)?;
        let most = iter::repeat_n(integers.generators.clone(), FLOAT_ODDS - 1).flatten();
        Ok(Fuzzer { generators: most.chain(floats.generators).collect(), ..integers })
    }

    fn with_recorder(self) -> Fuzzer {
        let recorder = Recorder::new(stock_lowerings().iter().flat_map(Lowering::rule_names));
        Fuzzer { recorder: Some(Mutex::new(recorder)), ..self }
    }

    fn recorder(&self) -> Option<MutexGuard<'_, Recorder>> {
        Some(self.recorder.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn record_lowering(&self, source: &Function, fired: &[Vec<Fired>]) {
        if let Some(mut recorder) = self.recorder() {
            recorder.lowered(source, fired);
        }
    }

    /// Checks the first `count` programs of a seed as [`Fuzzer::legalize`] does, and stops at the first failure.
    pub fn run(&self, seed: u64, count: u64) -> Result<Counts, Failure> {
        let mut counts = Counts::default();
        for index in 0..count {
            counts.add(self.lower_and_check(&mut Seeded::new(seed, index))?, 1);
        }
        Ok(counts)
    }

    /// The passes must lower the program that `bytes` stand for, and must not miscompile it. Gives the verdict's name.
    pub fn legalize(&self, bytes: &[u8]) -> Result<&'static str, Failure> {
        self.lower_and_check(&mut Stretched::new(bytes))
    }

    /// Where both engines decide, they must agree: on a right lowering, and on one with a few random changes.
    /// Gives the name of the verdict on the changed one.
    pub fn engines(&self, bytes: &[u8]) -> Result<&'static str, Failure> {
        let dice: &mut dyn Dice = &mut Stretched::new(bytes);
        let (source, pipeline) = self.program(dice);
        let pipeline = pipeline.prefix(pipeline.passes().len() - dice.below(pipeline.passes().len()));
        let (lowered, fired) = pipeline.explain(&source).map_err(|error| Failure::new(error, &[&source]))?;
        self.record_lowering(&source, &fired);
        let right = lowered.map_err(|why| Failure::new(why, &[&source]))?;
        self.compare_engines(&source, &right)?;
        self.compare_engines(&source, &mutate(&right, &Ops::default(), Flags::all(), dice))
    }

    /// No program is a miscompile of itself, with or without `strict`. Gives the name of the strict verdict.
    pub fn reflexive(&self, bytes: &[u8]) -> Result<&'static str, Failure> {
        let (source, _) = self.program(&mut Stretched::new(bytes));
        let check = |checker: &Checker| match checker.check(&source, &source) {
            Ok(Verdict::Miscompile(example)) => {
                let why = format!("a miscompile of itself (strict: {}): {example:?}", checker.options().strict);
                Err(Failure::new(why, &[&source]))
            }
            Ok(verdict) => Ok(verdict.name()),
            Err(error) => Err(Failure::new(error, &[&source])),
        };
        check(&self.checker).and(check(&self.strict))
    }

    /// The parser and the verifier never panic, and what was read prints as text that reads back the same.
    /// If the first byte is odd, the others are a program and edits to its text: few raw inputs get past the YAML.
    pub fn parse(&self, bytes: &[u8]) -> Result<&'static str, Failure> {
        let text = match bytes {
            // A real file starts with `---`, whose byte is odd too.
            [first, rest @ ..] if first % 2 == 1 && *first != b'-' => self.edited_text(rest),
            _ => bytes.to_vec(),
        };
        let Ok(module) = parse(&String::from_utf8_lossy(&text), &Target::default()) else { return Ok("refused") };
        let is_valid = module.functions.iter().all(|function| verify(function).is_ok());
        let printed = module.to_string();
        match parse(&printed, &Target::default()).map(|again| again.to_string()) {
            Ok(again) if again == printed => Ok(if is_valid { "valid" } else { "invalid" }),
            Ok(again) => Err(Failure::of_text(format!(
                "# This file changes when it is read and printed.\n{printed}\n# To:\n{again}"
            ))),
            Err(error) => Err(Failure::of_text(format!(
                "# Line {} of this output cannot be read: {error}\n{printed}",
                error.line
            ))),
        }
    }

    /// The first bytes stand for a program. The others are edits with zeros between them: two bytes of position, one
    /// that says how much to delete, and the text to insert.
    fn edited_text(&self, bytes: &[u8]) -> Vec<u8> {
        let (program, edits) = bytes.split_at(bytes.len().min(PROGRAM_BYTES));
        let (function, _) = self.program(&mut Stretched::new(program));
        let mut text = function.to_string().into_bytes();
        for edit in edits.split(|&byte| byte == 0) {
            let [low, high, deleted, inserted @ ..] = edit else { continue };
            let start = usize::from(u16::from_le_bytes([*low, *high])) % (text.len() + 1);
            let end = text.len().min(start + usize::from(deleted % 8));
            text.splice(start..end, inserted.iter().copied());
        }
        text
    }

    fn program(&self, dice: &mut dyn Dice) -> (Function, Pipeline) {
        let generator = &self.generators[dice.below(self.generators.len())];
        let pipeline = if dice.one_in(2) { &self.with_combiner } else { &self.without_combiner };
        (generator.roll("fuzzed".into(), dice), pipeline.clone())
    }

    fn lower_and_check(&self, dice: &mut dyn Dice) -> Result<&'static str, Failure> {
        let (source, pipeline) = self.program(dice);
        let result = pipeline.check_and_explain(&self.checker, &source);
        let (checked, fired) = result.map_err(|error| Failure::new(error, &[&source]))?;
        self.record_lowering(&source, &fired);
        let why = match &checked.outcome {
            Outcome::Failed(why) => format!("failed: {why}"),
            Outcome::Verdict(Verdict::Unsupported(why)) => format!("unsupported: {why}"),
            Outcome::Verdict(Verdict::Miscompile(example)) => {
                let blame = checked.blame.as_ref().map_or(String::new(), |blame| format!(" in {blame}"));
                let inputs = example.input.iter().map(|(name, value)| format!("\n  input {name} = {value}"));
                let wrong = example.differences.iter();
                let wrong = wrong.map(|it| format!("\n  {}: expected {}, got {}", it.place, it.expected, it.got));
                format!("miscompile ({}){blame}{}", example.kind, inputs.chain(wrong).collect::<String>())
            }
            Outcome::Verdict(_) => return Ok(checked.outcome.name()),
        };
        let command = format!("mirtv reduce THIS.mir --passes {}", pipeline.passes().join(","));
        let failure = Failure::new(format!("{why}\nTo make it smaller: {command}"), &[&source]);
        Err(Failure { is_miscompile: checked.outcome.is_miscompile(), ..failure })
    }

    fn compare_engines(&self, source: &Function, target: &Function) -> Result<&'static str, Failure> {
        let fail = |why: String| Failure::new(why, &[source, &Function { name: "lowered".into(), ..target.clone() }]);
        let [auto, direct] = [&self.checker, &self.direct].map(|checker| checker.check(source, target));
        match (auto.map_err(|error| fail(error.to_string()))?, direct.map_err(|error| fail(error.to_string()))?) {
            (auto @ (Verdict::Proved | Verdict::Vacuous), direct @ Verdict::Miscompile(_))
            | (auto @ Verdict::Miscompile(_), direct @ (Verdict::Proved | Verdict::Vacuous))
            | (auto @ Verdict::Proved, direct @ Verdict::Vacuous)
            | (auto @ Verdict::Vacuous, direct @ Verdict::Proved) => {
                Err(fail(format!("the engine `auto` says {}, and `direct` says {}", auto.name(), direct.name())))
            }
            (auto, _) => Ok(auto.name()),
        }
    }
}

/// The report of a target that no process watches, such as one of `-jobs`.
fn log_progress(verdict: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static STATE: LazyLock<Mutex<(Tally, Duration)>> = LazyLock::new(|| Mutex::new((Tally::default(), LOG_EVERY)));
    let (tally, due) = &mut *STATE.lock().unwrap_or_else(PoisonError::into_inner);
    tally.add(Record::Verdict(verdict));
    if START.elapsed() >= *due {
        *due += LOG_EVERY;
        eprintln!("{}", tally.progress(START.elapsed()));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_few_of_a_targets_programs_are_on_floats() {
        let fuzzer = Fuzzer::of_all_rules().unwrap();
        let programs = (0..400).map(|index| fuzzer.program(&mut Seeded::new(1, index)).0);
        let count = programs.filter(crate::programs::float::is_in).count();
        assert!((20..80).contains(&count), "{count}");
    }

    #[test]
    fn the_records_name_each_rule_that_fired_once() {
        let fuzzer = Fuzzer::stock("logic".parse().unwrap()).unwrap().with_recorder();
        let (mut lines, mut expected) = (String::new(), BTreeSet::new());
        for byte in 0..20 {
            let verdict = fuzzer.legalize(&[byte]).unwrap();
            lines += &fuzzer.recorder().unwrap().finish(verdict);
            let (source, pipeline) = fuzzer.program(&mut Stretched::new(&[byte]));
            expected.extend(pipeline.explain(&source).unwrap().1.iter().flatten().map(|fired| fired.rule));
        }
        let records: Vec<_> = lines.lines().map(|line| Record::parse(line).unwrap()).collect();
        let fired = records.iter().filter(|record| matches!(record, Record::Fired(_)));
        assert_eq!(fired.count(), expected.len());
        for rule in expected {
            assert!(records.contains(&Record::Rule(rule)) && records.contains(&Record::Fired(rule)), "{rule}");
        }
        assert_eq!(records.iter().filter(|record| matches!(record, Record::Verdict(_))).count(), 20);
        assert!(records.iter().any(|record| matches!(record, Record::Opcodes(names) if names.contains("G_XOR"))));
    }
}
