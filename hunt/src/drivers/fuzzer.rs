//! What the fuzz targets check. Each check takes bytes, so that libFuzzer, proptest and a seed can all drive it.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, slice};

use mirtv_ir::{Flags, Function, Inst, Target, parse, verify};
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Engine, Options, Verdict};

use crate::pipeline::{Outcome, Pipeline};
use crate::programs::dice::{Dice, Seeded, Stretched};
use crate::programs::mutate::mutate;
use crate::programs::ops;
use crate::{Counts, Error, Failure, Generator, Ops};

/// Nearly all proofs take a few milliseconds, and the rest, mostly products, would take minutes.
const TIMEOUT: Duration = Duration::from_millis(50);
const REPORT_EVERY: Duration = Duration::from_secs(10);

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
    /// One for each CPU.
    generators: Vec<Generator>,
    /// With the combiner, and without: it folds away some of what the later passes must also get right.
    pipelines: [Pipeline; 2],
    checker: Checker,
    strict: Checker,
    direct: Checker,
}

struct Progress {
    counts: Counts,
    start: Instant,
    reports: u32,
}

impl Fuzzer {
    pub fn new(lowerings: Vec<Lowering>, ops: Ops) -> Result<Fuzzer, Error> {
        if lowerings.is_empty() {
            return Err(Error::Usage("a fuzzer needs the passes of at least one CPU".into()));
        }
        let passes = Pass::ALL.map(Pass::name);
        let pipelines = [
            Pipeline::with_lowerings(lowerings.clone(), &passes[1..])?,
            Pipeline::with_lowerings(lowerings.clone(), &passes)?,
        ];
        let generator = |it: &Lowering| {
            Ok(Generator::new(Target::amdgpu(it.cpu()))?.with_ops(ops.clone()).suited_to(&pipelines[0]))
        };
        let generators = lowerings.iter().map(generator).collect::<Result<_, Error>>()?;
        let checker = |strict, engine| {
            let mut options = Options::default();
            (options.timeout, options.strict, options.engine) = (TIMEOUT, strict, engine);
            Checker::new(options)
        };
        Ok(Fuzzer {
            generators,
            pipelines,
            checker: checker(false, Engine::Auto),
            strict: checker(true, Engine::Auto),
            direct: checker(false, Engine::Direct),
        })
    }

    /// The stock passes for every CPU.
    pub fn stock(ops: Ops) -> Result<Fuzzer, Error> {
        Fuzzer::new(Lowering::CPUS.iter().filter_map(|cpu| Lowering::new(cpu).ok()).collect(), ops)
    }

    /// The whole body of a fuzz target for the stock passes, on the opcodes that `MIRTV_OPS` lists. It panics if `check`
    /// fails, and prints the rate and the shares of verdicts every ten seconds.
    pub fn fuzz_target(check: fn(&Fuzzer, &[u8]) -> Result<&'static str, Failure>, bytes: &[u8]) {
        static STATE: LazyLock<(Fuzzer, Mutex<Progress>)> = LazyLock::new(|| {
            let ops = env::var_os("MIRTV_OPS").unwrap_or("built-in".into()).to_string_lossy().parse();
            let fuzzer = ops.and_then(Fuzzer::stock).unwrap_or_else(|error| {
                eprintln!("MIRTV_OPS: {error}");
                std::process::exit(2)
            });
            (fuzzer, Mutex::new(Progress { counts: Counts::default(), start: Instant::now(), reports: 0 }))
        });
        let verdict = check(&STATE.0, bytes).unwrap_or_else(|failure| panic!("\n{failure}"));
        let Progress { counts, start, reports } = &mut *STATE.1.lock().unwrap_or_else(PoisonError::into_inner);
        counts.add(verdict, 1);
        if start.elapsed() >= REPORT_EVERY * (*reports + 1) {
            *reports += 1;
            let rate = counts.total() as f64 / start.elapsed().as_secs_f64();
            eprintln!("mirtv: {} programs, {rate:.0} a second: {counts}", counts.total());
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
        let lowered = pipeline.explain(&source).map_err(|error| Failure::new(error, &[&source]))?.0;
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
            [first, rest @ ..] if first % 2 == 1 && *first != b'-' => {
                let (program, edits) = rest.split_at(rest.len().min(48));
                let mut text = self.program(&mut Stretched::new(program)).0.to_string().into_bytes();
                for edit in edits.split(|&byte| byte == 0).filter(|edit| edit.len() >= 3) {
                    let start = usize::from(u16::from_le_bytes([edit[0], edit[1]])) % (text.len() + 1);
                    text.splice(start..text.len().min(start + usize::from(edit[2] % 8)), edit[3..].iter().copied());
                }
                text
            }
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

    fn program(&self, dice: &mut dyn Dice) -> (Function, Pipeline) {
        let (cpu, combines) = (dice.below(self.generators.len()), dice.one_in(2));
        let (source, pipeline) =
            (self.generators[cpu].roll("fuzzed".into(), dice), &self.pipelines[usize::from(combines)]);
        let stops_early = source.blocks.len() > 1 || source.insts().filter_map(Inst::op).any(ops::is_generic_only);
        (source, pipeline.prefix(pipeline.passes().len() - usize::from(stops_early)))
    }

    fn lower_and_check(&self, dice: &mut dyn Dice) -> Result<&'static str, Failure> {
        let (source, pipeline) = self.program(dice);
        let results = pipeline.check(&self.checker, None, slice::from_ref(&source));
        let checked = results.map_err(|error| Failure::new(error, &[&source]))?.remove(0);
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
