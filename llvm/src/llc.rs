//! An `llc` program: its arguments and limits, one run of it, and the words for a run that went wrong.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use mirtv_ir::{Function, Module, Target, parse};
use mirtv_process::Output;

use crate::diagnostics::{self, unreadable};
use crate::{Error, args, process};

/// What the passes on IR and the first machine pass are allowed for each byte of IR.
const TIME_A_BYTE: Duration = Duration::from_micros(30);

/// A function's lowered form, or why there is none.
pub type Lowered = Result<Function, String>;

/// An `llc` program, from LLVM 14 on, with the arguments that each run gets.
#[derive(Clone, Debug)]
pub struct Llc {
    program: PathBuf,
    version: String,
    has_assertions: bool,
    args: Vec<String>,
    timeout: Duration,
    memory_mib: Option<u64>,
    deadline: Option<Instant>,
    has_small_modules: bool,
}

impl Llc {
    /// The address space of one process, in MiB, unless [`Llc::with_memory_limit`] sets another.
    pub const MEMORY_MIB: u64 = 2048;

    /// Asks `program` for its version, to see that it runs.
    pub fn new(program: impl Into<PathBuf>) -> Result<Llc, Error> {
        let mut llc = Llc {
            program: program.into(),
            version: String::new(),
            has_assertions: false,
            args: Vec::new(),
            timeout: Duration::from_secs(10),
            memory_mib: None,
            deadline: None,
            has_small_modules: false,
        };
        let Output { status, stdout, .. } = llc.run(Command::new(&llc.program).arg("--version"), b"", llc.timeout)?;
        if status.is_none() {
            return Err(Error::new(format!("`{} --version` gives no answer", llc.program.display())));
        }
        let version = stdout.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next());
        llc.version = version.unwrap_or("unknown").to_owned();
        llc.has_assertions = stdout.contains("with assertions");
        Ok(llc.with_memory_limit(Some(Llc::MEMORY_MIB)))
    }

    /// Adds arguments to each run.
    pub fn with_args(mut self, args: impl IntoIterator<Item = String>) -> Llc {
        self.args.extend(args);
        self
    }

    /// Chooses the selector, whatever the arguments say.
    #[doc(hidden)]
    pub fn with_global_isel(self, is_on: bool) -> Llc {
        self.without_option("global-isel").with_args([if is_on { "-global-isel" } else { "-global-isel=0" }.to_owned()])
    }

    pub(crate) fn without_option(mut self, option: &str) -> Llc {
        self.args.retain(|arg| args::name(arg) != option);
        self
    }

    /// Sets the time after which `llc` is taken to hang on a function.
    pub fn with_timeout(self, timeout: Duration) -> Llc {
        Llc { timeout, ..self }
    }

    /// Sets the address space of each process, in MiB. A build with a sanitizer needs `None`.
    pub fn with_memory_limit(self, memory_mib: Option<u64>) -> Llc {
        Llc { memory_mib, ..self }
    }

    /// Sets a moment at which all work stops, with an error that [is out of time](Error::is_out_of_time).
    pub fn with_deadline(self, deadline: Instant) -> Llc {
        Llc { deadline: Some(deadline), ..self }
    }

    /// Says that the passes on IR and the selector need no more than the timeout, so that a hang in them shows soon.
    #[doc(hidden)]
    pub fn for_small_modules(self) -> Llc {
        Llc { has_small_modules: true, ..self }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Such as `22.1.0`, or `unknown`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The major version, such as 22.
    #[doc(hidden)]
    pub fn release(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    /// Whether it was built with assertions.
    #[doc(hidden)]
    pub fn has_assertions(&self) -> bool {
        self.has_assertions
    }

    pub fn args(&self) -> &[String] {
        &self.args
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The time for work that no function's lowering is part of, which a short timeout must not cut.
    pub(crate) fn patience(&self) -> Duration {
        self.timeout.max(Duration::from_secs(10))
    }

    /// The time to read `ir` and to run the passes up to the first machine pass.
    pub(crate) fn time_to_read(&self, ir: &[u8]) -> Duration {
        let to_start = if self.has_small_modules { self.timeout } else { self.patience() };
        to_start.saturating_add(TIME_A_BYTE.saturating_mul(ir.len().try_into().unwrap_or(u32::MAX)))
    }

    /// Turns LLVM IR into generic MIR, with no debug information. What `given` states overrules the IR.
    /// A function that the translator gives up on is marked `failedISel`.
    pub fn translate(&self, ir: &str, given: &Target) -> Result<Module, Error> {
        let ir = ir.trim_start_matches('\u{feff}');
        let target = &given.or(&mirtv_ir::ir_target(ir));
        let mut command = self.command(target);
        command.args(["-x", "ir", "-global-isel", "-stop-after=irtranslator"]);
        let output = self.run(&mut command, ir.as_bytes(), self.timeout.saturating_mul(10))?;
        self.check_cpu(&output, target)?;
        if let Some(why) = self.failure(&output) {
            return Err(Error::in_input(why, &output.stderr));
        }
        let mut module = parse(&output.stdout, given).map_err(|error| Error::new(unreadable(&error)))?;
        module.functions.iter_mut().for_each(Function::strip_debug_info);
        Ok(module)
    }

    /// A module as LLVM prints it, before any pass. An error is one of the IR itself.
    pub(crate) fn as_printed(&self, ir: &[u8], triple: Option<&str>) -> Result<String, Error> {
        let mut command = self.bare_command();
        command.args(["-x", "ir", "-stop-before=pre-isel-intrinsic-lowering"]);
        command.args(triple.map(|triple| format!("-mtriple={triple}")));
        let output = self.run(&mut command, ir, self.time_to_read(ir))?;
        if let Some(why) = self.failure(&output) {
            return Err(Error::in_input(why, &output.stderr));
        }
        let first_document = output.stdout.split("\n...\n").next().unwrap_or("");
        let module = parse(first_document, &Target::default()).map_err(|error| Error::new(unreadable(&error)))?;
        Ok(module.ir.unwrap_or_default())
    }

    /// Compiles LLVM IR to the end.
    #[doc(hidden)]
    pub fn assembly(&self, ir: &[u8], target: &Target) -> Result<String, Error> {
        let output = self.run(self.command(target).args(["-x", "ir"]), ir, self.patience())?;
        match self.failure(&output) {
            Some(why) => Err(Error::new(why)),
            None => Ok(output.stdout),
        }
    }

    /// Reads standard input and writes standard output.
    fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Naming the frames of a crash takes a hundred times as long as the run.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("LLVM_DISABLE_CRASH_REPORT", "1");
        command.args(["-o", "-", "-"]);
        command
    }

    /// The same, with the arguments and the target.
    pub(crate) fn command(&self, target: &Target) -> Command {
        let mut command = self.bare_command();
        command.args(&self.args);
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
            if !self.args.iter().any(|arg| args::name(arg) == option) {
                command.args(value.map(|value| format!("-{option}={value}")));
            }
        }
        command
    }

    /// A run that fails or hangs is no error here: see [`Llc::failure`].
    pub(crate) fn run(&self, command: &mut Command, input: &[u8], time: Duration) -> Result<Output, Error> {
        self.run_binary(command, input, time).map(Output::into_text)
    }

    pub(crate) fn run_binary(
        &self,
        command: &mut Command,
        input: &[u8],
        time: Duration,
    ) -> Result<Output<Vec<u8>>, Error> {
        // Every run comes here, wherever its arguments came from.
        let turned_on = self.args.iter().filter(|arg| !args::turns_off(arg));
        if let Some(why) = turned_on.map(String::as_str).find_map(args::why_not_modelled) {
            return Err(Error::new(why));
        }
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let cut = left.filter(|left| *left < time);
        if cut == Some(Duration::ZERO) {
            return Err(Error::out_of_time());
        }
        let limits = process::limits(cut.unwrap_or(time), self.memory_mib.map(|mib| mib.saturating_mul(1 << 20)));
        match mirtv_process::run(command, input, limits) {
            Ok(output) if output.status.is_none() && cut.is_some() => Err(Error::out_of_time()),
            Ok(output) => Ok(output),
            Err(error) => Err(Error::new(format!("cannot run `{}`: {error}", self.program.display()))),
        }
    }

    pub(crate) fn check_cpu<T>(&self, output: &Output<T>, target: &Target) -> Result<(), Error> {
        match target.cpu().filter(|cpu| diagnostics::ignores_cpu(&output.stderr, cpu)) {
            Some(cpu) => Err(Error::new(format!("llc {} knows no CPU `{cpu}` for {}", self.version, target.triple()))),
            None => Ok(()),
        }
    }

    /// Why the process gave no result, if it gave none.
    pub(crate) fn failure<T>(&self, output: &Output<T>) -> Option<String> {
        let what = match output.status {
            Some(status) if status.success() => return None,
            Some(_) if diagnostics::lacks_memory(&output.stderr) && self.memory_mib.is_some() => {
                return self.memory_mib.map(|mib| format!("llc ran out of memory: --llc-memory allows {mib} MiB"));
            }
            Some(status) if status.code().is_some() => "llc refused it".to_owned(),
            Some(status) => format!("llc crashed with {status}"),
            None => return Some(format!("llc hung: no answer within {} s", self.timeout.as_secs_f64())),
        };
        Some(match diagnostics::summary(&output.stderr) {
            Some(summary) => format!("{what}: {summary}"),
            None => what,
        })
    }
}
