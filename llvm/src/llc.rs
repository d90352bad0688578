//! Lowering with `llc`: many functions in one process, and only the one at fault lost when that process fails.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirtv_ir::{Function, Module, Target, parse};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{self, Place};
use crate::{Error, process, run_line};

/// A function's lowered form, or why there is none.
pub type Lowered = Result<Function, String>;

/// An `llc` program, from LLVM 14 on, with the arguments that each run gets.
#[derive(Clone, Debug)]
pub struct Llc {
    program: PathBuf,
    version: String,
    args: Vec<String>,
    timeout: Duration,
}

/// What one process is allowed, on top of the timeout, for each function that it is given.
const TIME_A_FUNCTION: Duration = Duration::from_millis(5);

impl Llc {
    /// Asks `program` for its version, to see that it runs.
    pub fn new(program: impl Into<PathBuf>) -> Result<Llc, Error> {
        let timeout = Duration::from_secs(10);
        let mut llc = Llc { program: program.into(), version: String::new(), args: Vec::new(), timeout };
        let stdout = llc.run(Command::new(&llc.program).arg("--version"), "", timeout)?.stdout;
        let version = stdout.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next());
        llc.version = version.unwrap_or("unknown").to_owned();
        Ok(llc)
    }

    /// Adds arguments to each run.
    pub fn with_args(mut self, args: impl IntoIterator<Item = String>) -> Llc {
        self.args.extend(args);
        self
    }

    /// Sets the time after which `llc` is taken to hang on a function.
    pub fn with_timeout(self, timeout: Duration) -> Llc {
        Llc { timeout, ..self }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Such as `22.1.0`, or `unknown`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn args(&self) -> &[String] {
        &self.args
    }

    /// Runs `passes` on each function, for that function's own target. `ir` is their file's IR module.
    /// With no `passes`, the arguments must say where to start and stop.
    pub fn lower(&self, passes: &[String], ir: Option<&str>, functions: &[&Function]) -> Result<Vec<Lowered>, Error> {
        // A function's attributes would overrule the arguments, and `Function::target` already takes them in.
        let ir =
            ir.map(|ir| ir.replace("\"target-cpu\"=", "\"cpu\"=").replace("\"target-features\"=", "\"features\"="));
        let header = Module { ir, functions: Vec::new() };
        let (defined, header) = (header.ir_functions(), header.to_string());
        let mut results = vec![Err(String::new()); functions.len()];
        for (target, indices) in groups(functions) {
            let batch = Batch { llc: self, passes, target, header: &header, defined: &defined };
            let texts: Vec<String> = indices.iter().map(|&index| functions[index].to_string()).collect();
            let inputs: Vec<_> = indices.iter().zip(&texts).map(|(&at, text)| (functions[at], &**text)).collect();
            for (index, lowered) in indices.into_iter().zip(batch.lower(&inputs)?) {
                results[index] = lowered;
            }
        }
        Ok(results)
    }

    /// Runs on no function, to see that `llc` takes the passes, the target and the arguments.
    pub fn try_arguments(&self, passes: &[String], target: &Target) -> Result<(), Error> {
        match (Batch { llc: self, passes, target, header: "", defined: &[] }).attempt(&[])? {
            Attempt::Stopped { why, .. } => Err(Error(why)),
            Attempt::Done(_) => Ok(()),
        }
    }

    /// Turns LLVM IR into generic MIR, with no debug information. What `given` states overrules the IR.
    /// A function that the translator gives up on is marked `failedISel`.
    pub fn translate(&self, ir: &str, given: &Target) -> Result<Module, Error> {
        let ir = ir.trim_start_matches('\u{feff}');
        let target = &given.or(&mirtv_ir::ir_target(ir));
        let mut command = self.command(target);
        command.args(["-x", "ir", "-global-isel", "-stop-after=irtranslator"]);
        let output = self.run(&mut command, ir, self.timeout.saturating_mul(10))?;
        self.check_cpu(&output, target)?;
        if let Some(why) = self.failure(&output) {
            return Err(Error(match diagnostics::place(&output.stderr) {
                Some(Place::Line(line)) => format!("line {line}: {why}"),
                _ => why,
            }));
        }
        let mut module = parse(&output.stdout, given).map_err(|error| Error(unreadable(&error)))?;
        module.functions.iter_mut().for_each(Function::strip_debug_info);
        Ok(module)
    }

    fn command(&self, target: &Target) -> Command {
        let mut command = Command::new(&self.program);
        // Naming the frames of a crash takes a hundred times as long as the run.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("LLVM_DISABLE_CRASH_REPORT", "1");
        command.args(["-o", "-", "-"]).args(&self.args);
        let defaults = [
            ("mtriple", Some(target.triple())),
            ("mcpu", target.cpu()),
            ("mattr", target.features.as_deref()),
            // Mark a function that cannot be lowered, say why, and go on with the next.
            ("global-isel-abort", Some("2")),
            ("pass-remarks-missed", Some("gisel")),
            ("simplify-mir", Some("true")),
        ];
        for (option, value) in defaults {
            // Old releases refuse an option that comes twice.
            if !self.args.iter().any(|arg| run_line::name(arg) == option) {
                command.args(value.map(|value| format!("-{option}={value}")));
            }
        }
        command
    }

    fn run(&self, command: &mut Command, input: &str, limit: Duration) -> Result<process::Output, Error> {
        process::run(command, input, limit)
            .map_err(|error| Error(format!("cannot run `{}`: {error}", self.program.display())))
    }

    fn check_cpu(&self, output: &process::Output, target: &Target) -> Result<(), Error> {
        match target.cpu().filter(|cpu| diagnostics::ignores_cpu(&output.stderr, cpu)) {
            Some(cpu) => Err(Error(format!("llc {} knows no CPU `{cpu}` for {}", self.version, target.triple()))),
            None => Ok(()),
        }
    }

    fn failure(&self, output: &process::Output) -> Option<String> {
        let what = match output.status {
            Some(status) if status.success() => return None,
            Some(status) if status.code().is_some() => "llc refused it".to_owned(),
            Some(status) => format!("llc crashed with {status}"),
            None => return Some(format!("llc hung: no answer within {} s", self.timeout.as_secs_f64())),
        };
        Some(diagnostics::summary(&output.stderr).map_or(what.clone(), |summary| format!("{what}: {summary}")))
    }
}

fn unreadable(error: &mirtv_ir::Error) -> String {
    format!("llc's output cannot be read: {error}")
}

/// The functions that can share a process: those with one target and different names.
fn groups<'a>(functions: &[&'a Function]) -> Vec<(&'a Target, Vec<usize>)> {
    let mut seen = FxHashMap::<_, usize>::default();
    let mut groups = FxHashMap::<_, Vec<usize>>::default();
    for (index, function) in functions.iter().enumerate() {
        let repeat = seen.entry(&function.name).and_modify(|count| *count += 1).or_default();
        groups.entry((&function.target, *repeat)).or_default().push(index);
    }
    groups.into_iter().map(|((target, _), indices)| (target, indices)).collect()
}

/// A function and its text.
type Input<'a> = (&'a Function, &'a str);

struct Batch<'a> {
    llc: &'a Llc,
    passes: &'a [String],
    target: &'a Target,
    /// The IR module as a YAML document, or nothing.
    header: &'a str,
    /// The functions that it defines.
    defined: &'a [String],
}

enum Attempt {
    Done(Vec<Lowered>),
    Stopped { why: String, culprit: Option<usize> },
}

impl Batch<'_> {
    fn lower(&self, inputs: &[Input]) -> Result<Vec<Lowered>, Error> {
        let mut results = Vec::with_capacity(inputs.len());
        let mut pending = vec![inputs];
        let mut is_set_up = false;
        while let Some(part) = pending.pop() {
            match self.attempt(part)? {
                Attempt::Done(lowered) => results.extend(lowered),
                Attempt::Stopped { why, culprit } => {
                    // Blame no function for a bad argument or a bad IR module.
                    if culprit.is_none()
                        && !std::mem::replace(&mut is_set_up, true)
                        && let Attempt::Stopped { why, .. } = self.attempt(&[])?
                    {
                        return Err(Error(why));
                    }
                    // A culprit is only blamed once it has failed alone.
                    let (start, end) = culprit.map_or((part.len() / 2, part.len() / 2), |at| (at, at + 1));
                    let parts = [&part[end..], &part[start..end], &part[..start]];
                    match part {
                        [_] => results.push(Err(why)),
                        _ => pending.extend(parts.into_iter().filter(|part| !part.is_empty())),
                    }
                }
            }
        }
        Ok(results)
    }

    fn attempt(&self, inputs: &[Input]) -> Result<Attempt, Error> {
        let mut command = self.llc.command(self.target);
        command.args(["-x", "mir"]);
        command.args((!self.passes.is_empty()).then(|| format!("-run-pass={}", self.passes.join(","))));
        let limit = self.llc.timeout.saturating_add(TIME_A_FUNCTION * inputs.len() as u32);
        let output = self.llc.run(&mut command, &self.text(inputs), limit)?;
        self.llc.check_cpu(&output, self.target)?;
        if let Some(why) = self.llc.failure(&output) {
            let culprit = diagnostics::place(&output.stderr).and_then(|place| self.locate(inputs, place));
            return Ok(Attempt::Stopped { why, culprit });
        }
        let module = match parse(&output.stdout, self.target) {
            Ok(module) => module,
            Err(error) => {
                return Ok(Attempt::Stopped { why: unreadable(&error), culprit: None });
            }
        };
        let mut lowered: FxHashMap<_, _> = module.functions.into_iter().map(|it| (it.name.clone(), it)).collect();
        let result = |(source, _): &Input| match lowered.remove(&source.name) {
            None => Err("the function is missing from llc's output".to_owned()),
            Some(function) if function.properties.failed_isel => {
                let why = diagnostics::remark(&output.stderr, &source.name).unwrap_or("failedISel: true");
                Err(format!("llc gave up: {why}"))
            }
            Some(function) => Ok(Function { target: source.target.clone(), ..function }),
        };
        Ok(Attempt::Done(inputs.iter().map(result).collect()))
    }

    fn text(&self, inputs: &[Input]) -> String {
        let mut text = self.header.to_owned();
        text.extend(inputs.iter().map(|(_, text)| *text));
        // llc crashes on an IR function with no machine function, but passes over one that has failed already.
        let present: FxHashSet<&String> = inputs.iter().map(|(function, _)| &function.name).collect();
        for name in self.defined.iter().filter(|name| !present.contains(name)) {
            let mut stand_in = Function::new(name, Target::default());
            stand_in.properties.failed_isel = true;
            let _ = write!(text, "{stand_in}");
        }
        text
    }

    fn locate(&self, inputs: &[Input], place: Place) -> Option<usize> {
        match place {
            Place::Function(name) => inputs.iter().position(|(function, _)| function.name == name),
            Place::Line(line) => {
                let mut end = Some(self.header.lines().count()).filter(|header| line > *header)?;
                inputs.iter().position(|(_, text)| {
                    end += text.lines().count();
                    line <= end
                })
            }
        }
    }
}
