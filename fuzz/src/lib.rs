//! How the targets start: with our defaults for libFuzzer, and under a process that reports on the run.

#[cfg(not(sanitized))]
mod unsanitized;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, io};

use mirtv_hunt::Watcher;
use signal_hook::consts::{SIGINT, SIGTERM};

/// Weighing rare features takes libFuzzer twice as long as the proofs take. And a program is some hundred choices, so
/// inputs that start at four bytes would decide little of it.
const DEFAULTS: [&str; 3] = ["-entropic=0", "-len_control=0", "-max_len=200"];

/// Runs this target anew with our defaults for libFuzzer, which reads them only from the command line.
/// The user's flags come later, and so overrule them. A plain run is [watched](restart_watched) too.
pub fn restart_with_defaults() {
    watch_plain_run(&DEFAULTS);
    if !env::args_os().any(|arg| arg == DEFAULTS[0]) {
        let error = this_target().args(DEFAULTS).args(env::args_os().skip(1)).exec();
        panic!("cannot restart: {error}");
    }
}

/// Runs this target anew as a child, shows its progress and a summary, and exits with its status. It returns only in
/// that child, or if libFuzzer was given another job than fuzzing, such as `-merge=1`.
pub fn restart_watched() {
    watch_plain_run(&[]);
}

fn watch_plain_run(defaults: &[&str]) {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let Some(watcher) = Watcher::for_arguments(&arguments) else { return };
    let mut target = this_target();
    target.args(defaults).args(watcher.flags()).args(arguments);
    let status = stop_on_signals().and_then(|stop| watcher.run(&mut target, &stop));
    process::exit(status.unwrap_or_else(|error| panic!("cannot watch the target: {error}")));
}

fn this_target() -> Command {
    Command::new(env::current_exe().expect("a running program has a path"))
}

fn stop_on_signals() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    Ok(stop)
}
