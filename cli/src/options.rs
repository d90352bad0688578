//! The options that several commands share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use mirtv_hunt::is_generic_only;
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::Pipeline;
use mirtv_ir::{Arch, Name, Op, Target};
use mirtv_llvm::Llc;
use mirtv_proofs::{Checker, Engine, Options};

use crate::{exit, input};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Target")]
pub(crate) struct TargetOptions {
    /// Target triple [default: the file's own, else amdgcn]
    #[arg(long)]
    pub triple: Option<String>,
    /// Target CPU [default: the file's own, else gfx900]
    #[arg(long)]
    pub cpu: Option<String>,
    /// Target features, such as +wavefrontsize64,-real-true16
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub mattr: Option<String>,
}

impl TargetOptions {
    /// Only what was stated, so that a file can state the rest.
    pub(crate) fn target(&self) -> Target {
        let name = |text: &Option<String>| text.as_deref().map(Name::from);
        Target { triple: name(&self.triple), cpu: name(&self.cpu), features: name(&self.mattr), ..Target::default() }
    }
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Checking")]
pub(crate) struct CheckOptions {
    /// Seconds for each function
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// Spread poison in the target too, and let its undef differ at each use
    #[arg(long)]
    pub strict: bool,
    /// How to decide
    #[arg(long, value_enum, default_value = "auto")]
    engine: EngineName,
    /// Keep proved queries in this folder between runs
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Write each solver query to this folder as SMT-LIB
    #[arg(long, value_name = "DIR")]
    dump_smt: Option<PathBuf>,
    /// A solver to use in place of Z3; it reads SMT-LIB on standard input, and is run without a shell
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EngineName {
    /// Rewriting, sampling and small cached queries first
    Auto,
    /// One plain query: the baseline and the second opinion
    Direct,
}

impl CheckOptions {
    pub(crate) fn checker(&self) -> Result<Checker> {
        for folder in self.cache.iter().chain(&self.dump_smt) {
            fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        let mut options = Options::default();
        options.strict = self.strict;
        options.timeout = self.timeout;
        options.engine = match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Direct => Engine::Direct,
        };
        options.cache.clone_from(&self.cache);
        options.dump_smt.clone_from(&self.dump_smt);
        options.solver = match self.solver.as_deref().map(shlex::split) {
            None => None,
            Some(Some(words)) if !words.is_empty() => Some(words),
            Some(_) => bail!("--solver needs a program and its arguments, with each quote closed"),
        };
        if options.solver.is_some() {
            exit::stop_children_on_signal();
        }
        Ok(Checker::new(options))
    }
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Pipeline")]
pub(crate) struct LlcOptions {
    /// Lower with this llc, from LLVM 14 on, in place of the built-in passes
    #[arg(long)]
    llc: Option<PathBuf>,
    /// An argument for llc; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "llc")]
    llc_arg: Vec<String>,
    /// The address space of each llc, in MiB; 0 for no limit, which a build with a sanitizer needs
    #[arg(long, value_name = "MIB", default_value_t = Llc::MEMORY_MIB)]
    llc_memory: u64,
}

impl LlcOptions {
    /// `timeout` is how long `llc` may take on a function.
    pub(crate) fn required(&self, timeout: Duration) -> Result<Llc> {
        let program = self.llc.as_ref().context("--llc is needed")?;
        self.with_program(program, timeout)
    }

    /// Another `llc`, with the same arguments and limits.
    pub(crate) fn with_program(&self, program: &Path, timeout: Duration) -> Result<Llc> {
        exit::stop_children_on_signal();
        let args = self.llc_arg.iter().filter(|arg| target_option(arg).is_none());
        let llc = Llc::new(program)?.with_args(args.cloned()).with_timeout(timeout);
        Ok(llc.with_memory_limit(Some(self.llc_memory).filter(|mib| *mib > 0)))
    }

    /// The target that both kinds of option state. The checker must model the one that `llc` compiles for.
    pub(crate) fn target(&self, options: &TargetOptions) -> Target {
        let mut target = options.target();
        for (option, value) in self.llc_arg.iter().filter_map(|arg| target_option(arg)) {
            match (option, &target.features) {
                ("mtriple", _) => target.triple = Some(value.into()),
                ("mcpu", _) => target.cpu = Some(value.into()),
                (_, Some(features)) => target.features = Some(format!("{features},{value}").into()),
                (_, None) => target.features = Some(value.into()),
            }
        }
        target
    }
}

/// The name and value of an argument of `llc` that states the target.
fn target_option(arg: &str) -> Option<(&str, &str)> {
    arg.trim_start_matches('-').split_once('=').filter(|(option, _)| matches!(*option, "mtriple" | "mcpu" | "mattr"))
}

#[derive(Args, Clone, Debug)]
pub(crate) struct PipelineOptions {
    #[command(flatten)]
    pub compiler: LlcOptions,
    /// Passes by LLVM's names [default: legalizer,regbankselect,instruction-select]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub passes: Option<Vec<String>>,
}

impl PipelineOptions {
    /// `timeout` is how long `llc` may take on a function.
    pub(crate) fn pipeline(&self, timeout: Duration) -> Result<Pipeline> {
        let passes = self.passes.clone().unwrap_or_else(|| Pipeline::DEFAULT_PASSES.map(String::from).into());
        Ok(match self.llc(timeout)? {
            Some(llc) => Pipeline::with_llc(llc, &passes),
            None => Pipeline::built_in(&passes)?,
        })
    }

    /// Unless told otherwise, it stops before selection where the selected code of `ops` would not be modelled.
    pub(crate) fn pipeline_for(&self, target: &Target, ops: &[Op], timeout: Duration) -> Result<Pipeline> {
        let pipeline = self.pipeline(timeout)?;
        Ok(if is_selection_modelled(target, ops) { pipeline } else { self.without_selection(&pipeline) })
    }

    /// Passes that the user has named all stay.
    pub(crate) fn without_selection(&self, pipeline: &Pipeline) -> Pipeline {
        if self.passes.is_some() { pipeline.clone() } else { pipeline.prefix(Pipeline::DEFAULT_PASSES.len() - 1) }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.compiler.llc.is_none()
    }

    pub(crate) fn llc(&self, timeout: Duration) -> Result<Option<Llc>> {
        (!self.is_built_in()).then(|| self.compiler.required(timeout)).transpose()
    }
}

pub(crate) fn is_selection_modelled(target: &Target, ops: &[Op]) -> bool {
    match target.arch() {
        Arch::Amdgpu => !ops.iter().copied().any(is_generic_only),
        Arch::AArch64 | Arch::RiscV | Arch::X86 => true,
        _ => false,
    }
}

/// What fails a run that meets many functions.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Exit status")]
pub(crate) struct GateOptions {
    /// A list of accepted miscompiles, which do not fail the run
    #[arg(long, value_name = "FILE")]
    pub known: Option<PathBuf>,
    /// Exit with 3 if any function is neither proved nor a miscompile
    #[arg(long)]
    pub require_proved: bool,
}

impl GateOptions {
    pub(crate) fn known(&self) -> Result<Known> {
        let Some(path) = &self.known else { return Ok(Known::default()) };
        let file = input::Source::read(path)?;
        Known::parse(&file.text).map_err(|error| file.error(error.line, 0, &error.message))
    }
}

/// A positive time. It is capped at a year, so that adding it to the clock cannot overflow.
pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    seconds.map(|seconds| Duration::from_secs_f64(seconds.min(3.2e7))).ok_or("expected a positive number of seconds")
}

/// `I/N`, as an index from 0 and a count.
pub(crate) fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers = text.split_once('/').map(|(index, count)| (index.parse::<u64>(), count.parse::<u64>()));
    match numbers {
        Some((Ok(index), Ok(count))) if count > 0 && index <= count => Ok((index % count, count)),
        _ => Err("expected I/N with I at most N, such as 1/8"),
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Selector {
    /// GlobalISel
    Global,
    /// SelectionDAG, which llc uses by default
    Dag,
}

impl From<Selector> for mirtv_hunt::pipeline::Selector {
    fn from(selector: Selector) -> Self {
        match selector {
            Selector::Global => Self::Global,
            Selector::Dag => Self::Dag,
        }
    }
}
