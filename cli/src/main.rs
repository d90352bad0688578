//! The `mirtv` program: arguments, terminal output and JSON.

mod commands;
mod confirmation;
mod coverage;
mod display;
mod excerpt;
mod input;
mod junit;
mod memory;
mod options;
mod output;
mod path;
mod reasons;
mod results;
mod runtime;
mod suite;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use commands::Command;
use results::Status;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

const EXAMPLES: &str = "\
Examples:
  mirtv check before.mir after.mir
  mirtv verify program.ll --llc llc-22
  mirtv lit llvm/test/CodeGen/AMDGPU/GlobalISel --llc build/bin/llc
  mirtv fuzz --llc build/bin/llc --time 60 --out findings

Exit status:
  0  everything was proved
  1  a miscompile
  2  bad usage, unreadable input or an internal error
  3  no miscompile, but something was not proved";

/// Proves that a GlobalISel lowering kept what a function computes, or shows an input on which it did not.
#[derive(Parser)]
#[command(name = "mirtv", after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(long, short, global = true, value_name = "N", display_order = 100)]
    jobs: Option<NonZeroUsize>,
}

fn main() -> ExitCode {
    let version = format!("{}\nZ3 {}", env!("CARGO_PKG_VERSION"), mirtv_proofs::z3_version().trim_start_matches("Z3 "));
    let cli =
        Cli::from_arg_matches(&Cli::command().version(version).get_matches()).unwrap_or_else(|error| error.exit());
    let status = runtime::run(cli.jobs, || cli.command.run()).unwrap_or_else(|error| {
        output::error(&error);
        Status::Error
    });
    ExitCode::from(status as u8)
}
