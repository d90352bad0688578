//! Runs the checker's own fuzzer with no corpus and no coverage feedback.
//!
//! ```text
//! cargo run --release -p mirtv-hunt --features planted --example checker faults [SECONDS [FAULT...]]
//! cargo run --release -p mirtv-hunt --features planted --example checker clean|floats|calls|kernels SECONDS [SEED]
//! ```
//!
//! `faults` times how long one thread takes to find each fault that is planted in the checker. A fault counts as found
//! only at a wrong proof that is gone without it. It exits with 1 if one is not found in time (120 seconds).
//! `clean` fuzzes the checker as it is, prints the totals, and exits with 1 at a failure. `floats` does the same on
//! programs with floats, as `faults` does for a fault in those, `calls` on programs with calls and their like, and
//! `kernels` on those for a GPU's wave.

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use mirtv_hunt::CheckerFuzzer;
use mirtv_semantics::planted::Fault;
use rayon::prelude::*;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let succeeded = match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["faults"] => find_all(Fault::ALL, 120.0),
        ["faults", seconds] => find_all(Fault::ALL, seconds.parse()?),
        ["faults", seconds, names @ ..] => {
            let named = names.iter().map(|name| Fault::from_name(name).ok_or(format!("there is no fault `{name}`")));
            find_all(&named.collect::<Result<Vec<Fault>, _>>()?, seconds.parse()?)
        }
        [what @ ("clean" | "floats" | "calls" | "kernels"), seconds] => runs_clean(what, seconds.parse()?, 1),
        [what @ ("clean" | "floats" | "calls" | "kernels"), seconds, seed] => {
            runs_clean(what, seconds.parse()?, seed.parse()?)
        }
        _ => {
            return Err(
                "usage: checker faults [SECONDS [FAULT...]] | checker clean|floats|calls|kernels SECONDS [SEED]".into(),
            );
        }
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The numbers of programs, for so many seconds from now.
fn programs_for(seconds: f64) -> impl Iterator<Item = u64> {
    let start = Instant::now();
    (0..).take_while(move |_| start.elapsed().as_secs_f64() < seconds)
}

/// A check on floats samples for long, and one with calls has more to do. They need more time to reach the solver.
fn fuzzer(kind: &str) -> CheckerFuzzer {
    let quick = CheckerFuzzer::QUICK;
    match kind {
        "floats" => CheckerFuzzer::new(10 * quick).on_floats(),
        "calls" => CheckerFuzzer::new(3 * quick).on_calls(),
        "kernels" => CheckerFuzzer::new(3 * quick).on_kernels(),
        _ => CheckerFuzzer::new(quick),
    }
}

fn runs_clean(kind: &str, seconds: f64, seed: u64) -> bool {
    let mut fuzzer = fuzzer(kind);
    let failure = programs_for(seconds).find_map(|index| Some((index, fuzzer.check_seeded(seed, index).err()?)));
    eprintln!("{}", fuzzer.totals());
    if let Some((index, failure)) = &failure {
        println!("# Program {index} of seed {seed}.\n{failure}");
    }
    failure.is_none()
}

fn find_all(faults: &[Fault], limit: f64) -> bool {
    let mut times: Vec<f64> = faults.iter().par_bridge().map(|&fault| find(fault, limit)).collect();
    times.sort_by(f64::total_cmp);
    let found = times.iter().filter(|seconds| seconds.is_finite()).count();
    if let Some(worst) = times.last() {
        println!("{found} of {} found; median {:.2} s, worst {worst:.2} s", times.len(), times[times.len() / 2]);
    }
    found == times.len()
}

/// The seconds until the first wrong proof, or infinity.
fn find(fault: Fault, limit: f64) -> f64 {
    let kinds: &[&str] = match fault {
        _ if fault.is_of_floats() => &["floats"],
        _ if fault.is_of_kernels() => &["kernels"],
        _ => &["clean", "calls"],
    };
    let search =
        |kind: &&str| Search { faulty: fuzzer(kind).with_fault(fault), clean: fuzzer(kind), programs: 0, seconds: 0.0 };
    let mut searches: Vec<Search> = kinds.iter().map(search).collect();
    // Each kind of program gets the same time.
    let mut step = |_| searches.iter_mut().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).is_some_and(Search::step);
    let is_found = programs_for(limit).any(&mut step);
    let programs: u64 = searches.iter().map(|search| search.programs).sum();
    let seconds: f64 = searches.iter().map(|search| search.seconds).sum();
    if !is_found {
        println!("{:36} not found in {programs} programs", fault.name());
        return f64::INFINITY;
    }
    println!("{:36} {seconds:7.2} s {programs:7} programs", fault.name());
    seconds
}

/// The search for one fault among one kind of program.
struct Search {
    faulty: CheckerFuzzer,
    clean: CheckerFuzzer,
    programs: u64,
    seconds: f64,
}

impl Search {
    /// Whether the next program shows the fault.
    fn step(&mut self) -> bool {
        let (start, index) = (Instant::now(), self.programs);
        let shows_fault = self.faulty.check_seeded(0, index).is_err_and(|failure| failure.is_wrong_proof())
            && self.clean.check_seeded(0, index).is_ok();
        self.programs += 1;
        self.seconds += start.elapsed().as_secs_f64();
        shows_fault
    }
}
