//! Mutates what `llc` makes of real functions, and tests each proof of a mutant in the interpreter.
//!
//! ```text
//! cargo run --release -p mirtv-hunt --example mutants -- [--OPTION=VALUE | FILE.ll]...
//! ```
//!
//! The options are `--llc`, `--opt` and `--stop-after` as for `mirtv verify`, `--timeout` in seconds, `--seed`, `--each` for
//! the number of mutants of each function, and `--out` for a folder that gets each failing pair. An option holds for the
//! files after it. It exits with 1 at a wrong proof or an error of the checker.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use mirtv_hunt::pipeline::Verify;
use mirtv_hunt::{MutantFailure, MutantTotals, Mutants};
use mirtv_llvm::Llc;

struct Options {
    llc: PathBuf,
    opt: u8,
    stop_after: Option<String>,
    timeout: Duration,
    seed: u64,
    each: u64,
    out: Option<PathBuf>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (llc, timeout) = ("llc-22".into(), Duration::from_secs(1));
    let mut options = Options { llc, opt: 2, stop_after: None, timeout, seed: 0, each: 6, out: None };
    let mut totals = MutantTotals::default();
    for argument in env::args().skip(1) {
        match argument.strip_prefix("--").map(|option| option.split_once('=')) {
            Some(Some(("llc", value))) => options.llc = value.into(),
            Some(Some(("opt", value))) => options.opt = value.parse()?,
            Some(Some(("stop-after", value))) => options.stop_after = Some(value.into()),
            Some(Some(("timeout", value))) => options.timeout = Duration::try_from_secs_f64(value.parse()?)?,
            Some(Some(("seed", value))) => options.seed = value.parse()?,
            Some(Some(("each", value))) => options.each = value.parse()?,
            Some(Some(("out", value))) => options.out = Some(value.into()),
            Some(_) => return Err(format!("`{argument}` is no option; each is written --NAME=VALUE").into()),
            None => {
                let more = check_file(&options, &argument).map_err(|error| format!("{argument}: {error}"))?;
                for (failure, number) in more.failures.iter().zip(totals.failures.len()..) {
                    println!("{argument}: {}: {}", failure.function, failure.why.lines().next().unwrap_or_default());
                    options.out.iter().try_for_each(|out| save(failure, &out.join(number.to_string())))?;
                }
                eprintln!("{argument}: {} mutants: {}", more.mutants.total(), more.mutants);
                totals.add(more);
            }
        }
    }
    println!("{totals}");
    if totals.mutants.total() == 0 {
        return Err("there was no mutant to check".into());
    }
    Ok(if totals.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_file(options: &Options, path: &str) -> Result<MutantTotals, Box<dyn Error>> {
    let mut verify = Verify::new(Llc::new(&options.llc)?);
    (verify.opt, verify.stop_after) = (options.opt, options.stop_after.clone());
    Ok(Mutants::new(options.timeout, options.seed, options.each).check(&verify, &fs::read(path)?)?)
}

fn save(failure: &MutantFailure, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let files = [("why.txt", &failure.why), ("before.mir", &failure.before), ("after.mir", &failure.after)];
    files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}
