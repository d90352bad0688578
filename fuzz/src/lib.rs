//! What the targets that generate programs share.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Weighing rare features takes libFuzzer twice as long as the proofs take. And a program is some hundred choices, so
/// inputs that start at four bytes would decide little of it.
const DEFAULTS: [&str; 3] = ["-entropic=0", "-len_control=0", "-max_len=200"];

/// Runs this target anew with our defaults for libFuzzer, which reads them only from the command line.
/// The user's flags come later, and so overrule them.
pub fn restart_with_defaults() {
    if !env::args_os().any(|arg| arg == DEFAULTS[0]) {
        let program = env::current_exe().expect("a running program has a path");
        let error = Command::new(program).args(DEFAULTS).args(env::args_os().skip(1)).exec();
        panic!("cannot restart: {error}");
    }
}
