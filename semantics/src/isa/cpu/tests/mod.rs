//! The tables against real code: each row is built in MIR with random operands, compiled by `llc`, run natively or under
//! QEMU, and compared with the interpreter in its results, its flags and memory.
//!
//! `MIRTV_CASES=N` builds each row N times in place of once, `MIRTV_SEED` picks other operands, and `MIRTV_ROWS` keeps only
//! the rows whose names start so.

mod cases;
mod manual;
mod numbers;
mod trials;

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::{env, io, thread};

use cases::Case;
use fastrand::Rng;
use mirtv_ir::Target;
use mirtv_ir::target::File;
use mirtv_llvm::Llc;
use mirtv_llvm::execution::{Call, Ending, Language, Program, Signal, State, Toolchain};
pub(crate) use trials::DATA;
use trials::Trial;

use super::{Architecture, Class, Features, Instruction};

const TRIALS: usize = 12;
/// So many cases are compiled at once.
const BATCH: usize = 1500;

/// What the harness must know of an architecture.
pub(crate) struct Platform {
    pub architecture: &'static Architecture,
    /// With every feature that a row needs.
    pub target: Target,
    /// A return, up to its implicit operands.
    pub exit: &'static str,
    pub jump: &'static str,
    /// The register of the flags, and the bits of it that are flags.
    pub flags: Option<(&'static str, u32)>,
    /// The name of one of eight registers of a file and a width, of which a function may write the first four.
    pub register: fn(File, u32, usize) -> String,
    /// The registers of a tuple, each with its index. Empty for any other class.
    pub parts: fn(Class) -> Vec<(Class, String)>,
    /// The whole register that a class is the low part of, and the index of that part.
    pub whole: fn(Class) -> Option<(Class, &'static str)>,
    /// The register of modes, if LLVM says that the row reads it.
    pub ambient: fn(&Instruction) -> Option<&'static str>,
    /// Whether a narrow float needs ones above it.
    pub boxes_floats: bool,
    /// Where the linker puts each global. `@data` is in the memory that a trial fills.
    pub globals: &'static [(&'static str, u64)],
    /// Lines of MIR for what random operands do not reach. They make `%r` of `%a`, and may use `%stack.0`.
    pub scripts: Vec<String>,
    /// Features that are newer than some releases of QEMU. Their rows are skipped there, which the test says.
    pub emulator_may_lack: &'static [&'static str],
    /// Whether the emulator is known to be wrong on a row, in this state.
    pub is_misemulated: fn(&str, &State) -> bool,
}

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(default)
}

impl Platform {
    pub(crate) fn every_row_computes_what_the_machine_does(&self) {
        let Some(toolchain) = self.toolchain() else { return };
        let (mut rng, prefix) = (Rng::with_seed(setting("MIRTV_SEED", 0)), setting("MIRTV_ROWS", String::new()));
        let lacking: Vec<&str> =
            self.emulator_may_lack.iter().copied().filter(|it| self.lacks(&toolchain, it)).collect();
        lacking.iter().for_each(|feature| say_skipped(&format!("the rows of {feature}, which this QEMU lacks")));
        let can_run = |row: &&Instruction| row.not_run.is_none() && !row.needs.iter().any(|it| lacking.contains(it));
        let rows = self.table().rows().iter().filter(can_run).filter(|row| row.name.starts_with(&prefix));
        let mut cases: Vec<Case> = self.scripts.iter().map(|script| Case::scripted(self, script)).collect();
        for row in rows {
            cases.extend((0..setting("MIRTV_CASES", 1)).map(|_| Case::of_row(self, row, &mut rng)));
        }
        let mut failures = Vec::new();
        cases.chunks(BATCH).for_each(|batch| self.run(&toolchain, batch, &mut rng, &mut failures));
        failures.dedup_by(|a, b| a.0 == b.0);
        let names = Vec::from_iter(failures.iter().map(|(name, _)| name.as_str())).join(" ");
        let shown: String = failures.iter().take(20).map(|(name, why)| format!("{name}: {why}\n")).collect();
        assert!(failures.is_empty(), "{shown}\n{} rows differ: {names}", failures.len());
    }

    fn lacks(&self, toolchain: &Toolchain, feature: &str) -> bool {
        let row = self.table().rows().iter().find(|row| row.needs.contains(&feature)).unwrap();
        let program = self.build(toolchain, &[Case::of_row(self, row, &mut Rng::with_seed(0))]).unwrap();
        program.run(&[Call::new("case0")]).unwrap() == [Ending::Faulted(Signal::IllegalInstruction)]
    }

    fn build(&self, toolchain: &Toolchain, cases: &[Case]) -> Result<Program, mirtv_llvm::Error> {
        // `finalize-isel` is what expands a selection. With no optimization, nothing else changes an instruction.
        let passes = ["-O0", "-start-before=finalize-isel", "-verify-machineinstrs"];
        let object = toolchain.compile(cases::module(self, cases).as_bytes(), Language::Mir, &self.target, &passes)?;
        toolchain.link(&object, self.globals)
    }

    /// The harness must be able to fail: it runs a case of `row` with `other` in its place.
    pub(crate) fn tells_apart(&self, row: &str, other: &str) {
        let Some(toolchain) = self.toolchain() else { return };
        let (mut rng, mut failures) = (Rng::with_seed(0), Vec::new());
        let mut case = Case::of_row(self, self.table().rows().iter().find(|it| it.name == row).unwrap(), &mut rng);
        case.body = case.body.replace(row, other);
        self.run(&toolchain, &[case], &mut rng, &mut failures);
        assert!(failures.iter().any(|(_, why)| why.contains(", and not")), "{row} and {other}: {failures:?}");
    }

    fn toolchain(&self) -> Option<Toolchain> {
        or_skip(Llc::new("llc-22").and_then(|llc| Toolchain::find(&llc, &self.target)))
    }

    fn table(&self) -> &'static super::Table {
        (self.architecture.table)(self.target.pointer_bits(0))
    }

    /// Adds the name of each case that fails, and why.
    fn run(&self, toolchain: &Toolchain, cases: &[Case], rng: &mut Rng, failures: &mut Vec<(String, String)>) {
        let program = match (self.build(toolchain, cases), cases) {
            (Ok(program), _) => program,
            (Err(error), [case]) => return failures.push((case.name.clone(), format!("{error}\n{}", case.body))),
            (Err(_), _) => {
                return cases.chunks(cases.len().div_ceil(4)).for_each(|part| self.run(toolchain, part, rng, failures));
            }
        };
        let (mut calls, mut expected) = (Vec::new(), Vec::new());
        for (index, case) in cases.iter().enumerate() {
            let trials = (0..).map(|_| Trial::new(self, case, rng));
            for trial in trials.filter(|trial| !(self.is_misemulated)(&case.name, &trial.state)).take(TRIALS) {
                calls.push(Call { function: format!("case{index}"), state: trial.state.clone() });
                expected.push((case, trial));
            }
        }
        let endings = program.run(&calls).unwrap();
        assert_eq!(endings.len(), expected.len());
        for ((case, trial), ending) in expected.iter().zip(&endings) {
            if let Some(difference) = trial.difference(case, ending) {
                failures.push((case.name.clone(), format!("{difference}\non {}\n{}", trial.inputs(case), case.body)));
            }
        }
    }

    /// Holds the features of each CPU, of each name of a feature, and of each list in `orders` to what `has` finds.
    pub(crate) fn features_are_as(&self, orders: &[&str], has: impl Fn(&Target) -> Vec<(&'static str, bool)>) {
        if or_skip(Llc::new("llc-22")).is_none() {
            return;
        }
        let (catalogue, plain) = (self.architecture.features, Target { features: None, ..self.target.clone() });
        let [cpus, features] = catalogue.names();
        let lists = features.iter().map(|name| format!("+{name}")).chain(orders.iter().map(|&list| list.to_owned()));
        let by_features = lists.map(|list| Target { features: Some(list.into()), ..plain.clone() });
        let mut compared = 0;
        for target in cpus.iter().map(|&cpu| Target { cpu: Some(cpu.into()), ..plain.clone() }).chain(by_features) {
            let ours: Features = catalogue.of(&target);
            for (feature, is_on) in has(&target) {
                assert_eq!(ours.has(feature), is_on, "{feature} of {target:?}");
                compared += 1;
            }
        }
        assert!(compared > cpus.len() + features.len());
    }
}

/// Which features let `llvm-mc` assemble their instruction. `None` if it refuses the target.
pub(crate) fn assembles(target: &Target, probes: &[(&'static str, &str)]) -> Option<Vec<(&'static str, bool)>> {
    let input: String = probes.iter().map(|(_, line)| format!("{line}\n")).collect();
    let errors = String::from_utf8(tool("llvm-mc-22", "-triple", target, &input).stderr).unwrap();
    let has = |(line, &(feature, _))| (feature, !errors.contains(&format!("<stdin>:{line}:")));
    (!errors.contains("LLVM ERROR") && !errors.contains("not a recognized"))
        .then(|| (1..).zip(probes).map(has).collect())
}

pub(crate) fn tool(program: &str, triple_option: &str, target: &Target, input: &str) -> Output {
    let mut command = Command::new(program);
    command.args([triple_option, target.triple(), "-mcpu", target.cpu().unwrap()]);
    command.arg(format!("-mattr={}", target.features.as_deref().unwrap_or("")));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may have ended already.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// If a tool is missing, the test says that it is skipped, or fails under `MIRTV_REQUIRE_LLVM`.
fn or_skip<T>(found: Result<T, mirtv_llvm::Error>) -> Option<T> {
    if let Err(error) = &found {
        assert!(env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{error}");
        say_skipped(&error.to_string());
    }
    found.ok()
}

/// Past the test runner's capture, so that the line shows when the test passes.
fn say_skipped(what: &str) {
    let line = format!("SKIPPED {}: {what}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
}
