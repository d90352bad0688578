//! Times how long the fuzzer takes to find each planted bug, with no corpus and no coverage feedback.
//!
//! ```text
//! cargo run --release -p mirtv-hunt --features planted --example planted [SECONDS [BUG...]]
//! ```
//!
//! Each bug gets one thread and the default opcodes, or those of its kind. It counts as found only at a counterexample:
//! a bug that makes a pass give up has not been shown to miscompile. Exits with 1 if one is not found in time (120 seconds).

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use mirtv_hunt::{Fuzzer, Ops};
use mirtv_passes::Lowering;
use mirtv_passes::planted::Bug;
use rayon::prelude::*;

fn main() -> Result<ExitCode, Box<dyn Error + Send + Sync>> {
    let limit: f64 = env::args().nth(1).map_or(Ok(120.0), |seconds| seconds.parse())?;
    let named = env::args().skip(2).map(|name| Bug::from_name(&name).ok_or(format!("there is no bug `{name}`")));
    let named = named.collect::<Result<Vec<Bug>, _>>()?;
    let bugs = if named.is_empty() { Bug::ALL } else { &named };
    let times = bugs.iter().par_bridge().map(|&bug| hunt(bug, limit));
    let mut times = times.collect::<Result<Vec<f64>, _>>()?;
    times.sort_by(f64::total_cmp);
    let found = times.iter().filter(|seconds| seconds.is_finite()).count();
    if let Some(worst) = times.last() {
        println!("{found} of {} found; median {:.2} s, worst {worst:.2} s", times.len(), times[times.len() / 2]);
    }
    Ok(if found == times.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The seconds until the first counterexample, or infinity.
fn hunt(bug: Bug, limit: f64) -> Result<f64, Box<dyn Error + Send + Sync>> {
    let lowerings = Lowering::CPUS.iter().map(|cpu| Lowering::new(cpu).map(|lowering| lowering.with_bug(bug)));
    // A fault in a load, a store, a branch or a float cannot show among the default opcodes.
    let ops = match bug.float_opcode() {
        Some(_) => "built-in-float".parse()?,
        _ if bug.needs_memory() => "core,memory".parse()?,
        _ if bug.needs_branches() => "core,branch".parse()?,
        _ => Ops::default(),
    };
    let fuzzer = Fuzzer::new(lowerings.collect::<Result<_, _>>()?, ops)?;
    let start = Instant::now();
    for seed in (0..).take_while(|_| start.elapsed().as_secs_f64() < limit) {
        if fuzzer.run(seed, 1).is_err_and(|failure| failure.is_miscompile()) {
            let seconds = start.elapsed().as_secs_f64();
            println!("{:44} {seconds:7.2} s {:7} programs", bug.name(), seed + 1);
            return Ok(seconds);
        }
    }
    println!("{:44} not found", bug.name());
    Ok(f64::INFINITY)
}
