//! The `mirtv` program: arguments, terminal output, JSON and reports.
//!
//! `commands` has a file for each command. They share `options`, `input` and `verdicts`, and `verify` and `lit` also
//! share `suite`. Below those lie `output` and `text`, and the process itself: `threads`, `memory` and `exit`.

mod commands;
mod exit;
mod input;
mod memory;
mod options;
mod output;
mod suite;
mod text;
mod threads;
mod verdicts;
mod z3_library;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use commands::Command;
use exit::Status;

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

/// Proves that LLVM's lowering kept what a function computes, or shows an input on which it did not.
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
    // Help is there without Z3.
    let z3 = z3_library::load().map(|()| mirtv_proofs::z3_version());
    let z3_version = z3.as_ref().map_or("not found", |version| version.trim_start_matches("Z3 "));
    let version = format!("{}\nZ3 {z3_version}", env!("CARGO_PKG_VERSION"));
    let arguments = Cli::command().version(version).get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let status = z3.and_then(|_| threads::run(cli.jobs, || cli.command.run())).unwrap_or_else(|error| {
        output::error(&error);
        Status::Error
    });
    ExitCode::from(status as u8)
}
