//! Runs a fuzz target as a child process, and reports on it.
//!
//! libFuzzer owns the target's `main` and its signals, and leaves by `_Exit`. Only another process can hide its lines
//! and still have the last word.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ChildStderr, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::record::{self, WATCHED};
use super::screen::Screen;

/// The watcher takes lines in batches, so that it is not woken for each program.
const READ_EVERY: Duration = Duration::from_millis(10);
const PIPE_SIZE: usize = 1 << 16;
const TICK: Duration = Duration::from_millis(50);

/// With these, libFuzzer does something else than fuzz in one process, or its standard error is of no use to us.
const OTHER_JOBS: [&str; 12] = [
    "analyze_dict",
    "cleanse_crash",
    "close_fd_mask",
    "collect_data_flow",
    "fork",
    "help",
    "jobs",
    "merge",
    "merge_inner",
    "minimize_crash",
    "minimize_crash_internal_step",
    "set_cover_merge",
];

/// The watcher of a run of a fuzz target. It serves the crate in `fuzz/`.
pub struct Watcher {
    is_verbose: bool,
}

impl Watcher {
    /// `None` if these arguments of libFuzzer's ask for anything but a plain run, or this process is watched already.
    pub fn for_arguments(arguments: &[OsString]) -> Option<Watcher> {
        let flag = |name| last_value(arguments, name).is_some_and(|value| value != "0");
        let runs_files = arguments.iter().any(|argument| Path::new(argument).is_file());
        let is_plain = !runs_files && !OTHER_JOBS.into_iter().any(flag) && !record::is_watched();
        is_plain.then(|| Watcher { is_verbose: flag("verbosity") })
    }

    /// Runs `target` until it ends or `stop` is set, and gives the status to exit with. That is 0 for a stopped run.
    pub fn run(&self, target: &mut Command, stop: &AtomicBool) -> io::Result<i32> {
        let is_terminal = io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb");
        self.run_on(Screen::new(io::stderr(), is_terminal, self.is_verbose), target, stop)
    }

    /// libFuzzer's flags for a watched run. The user's go after them.
    pub fn flags(&self) -> Vec<&'static str> {
        // Ctrl-C is the watcher's to report. And no other process adds to the corpus, so rereading it is wasted.
        let mut flags = vec!["-handle_int=0", "-handle_term=0", "-reload=0"];
        if !self.is_verbose {
            flags.extend(["-verbosity=0", "-print_funcs=0"]);
        }
        flags
    }

    fn run_on(&self, mut screen: Screen<impl Write>, target: &mut Command, stop: &AtomicBool) -> io::Result<i32> {
        let start = Instant::now();
        let mut child = target.env(WATCHED, "1").stderr(Stdio::piped()).spawn()?;
        let stderr = child.stderr.take().expect("it is piped");
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || read_lines(stderr, &sender));
        loop {
            match lines.recv_timeout(TICK) {
                Ok(line) => screen.read(&line)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if stop.load(Ordering::Relaxed) {
                child.kill()?;
            }
            screen.tick(start.elapsed())?;
        }
        let status = child.wait()?;
        let code = match (status.code(), status.signal()) {
            (Some(code), _) => code,
            (None, _) if stop.load(Ordering::Relaxed) => 0,
            (None, signal) => {
                screen.read(&format!("error: the fuzz target ended with {status}\n"))?;
                128 + signal.unwrap_or_default()
            }
        };
        screen.finish(start.elapsed(), code != 0)?;
        Ok(code)
    }
}

/// Of two equal flags, libFuzzer takes the last.
fn last_value<'a>(arguments: &'a [OsString], flag: &str) -> Option<&'a str> {
    let value = |argument: &'a OsString| argument.to_str()?.strip_prefix('-')?.strip_prefix(flag)?.strip_prefix('=');
    arguments.iter().rev().find_map(value)
}

fn read_lines(stderr: ChildStderr, lines: &Sender<String>) {
    let mut reader = BufReader::with_capacity(PIPE_SIZE, stderr);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        if lines.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
            return;
        }
        line.clear();
        if reader.buffer().is_empty() {
            thread::sleep(READ_EVERY);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watcher(arguments: &[&str]) -> Option<Watcher> {
        Watcher::for_arguments(&arguments.iter().map(OsString::from).collect::<Vec<_>>())
    }

    /// The status and the output of a run with a script for its target.
    fn watch(script: &str, stop: bool) -> (i32, String) {
        let mut out = Vec::new();
        let screen = Screen::new(&mut out, false, false);
        let code = watcher(&[]).unwrap().run_on(screen, Command::new("sh").args(["-c", script]), &stop.into());
        (code.unwrap(), String::from_utf8(out).unwrap())
    }

    #[test]
    fn only_a_plain_run_is_watched() {
        let (folder, file) = (env!("CARGO_MANIFEST_DIR"), concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
        for plain in [&[folder][..], &["-runs=5", "-merge_control_file=x"], &["-fork=2", "-fork=0"]] {
            assert!(watcher(plain).is_some(), "{plain:?}");
        }
        for other in [file, "-help=1", "-merge=1", "-fork=2", "-minimize_crash=1"] {
            assert!(watcher(&[other]).is_none(), "{other}");
        }
    }

    #[test]
    fn libfuzzer_is_silenced_unless_its_verbosity_is_set() {
        assert!(watcher(&[]).unwrap().flags().contains(&"-verbosity=0"));
        assert!(!watcher(&["-verbosity=1"]).unwrap().flags().contains(&"-verbosity=0"));
    }

    #[test]
    fn a_finished_run_ends_with_its_summary() {
        let (code, text) = watch(r"printf 'mirtv-record\tverdict\tproved\n' >&2", false);
        assert_eq!(code, 0);
        assert!(text.ends_with(": 100.0% proved\n  verdicts      1 proved\n"), "{text}");
    }

    #[test]
    fn a_failure_keeps_its_text_and_status() {
        assert_eq!(watch("echo crash-1 >&2; exit 77", false), (77, "crash-1\n".into()));
    }

    #[test]
    fn a_killed_target_is_a_failure() {
        let (code, text) = watch("kill -9 $$", false);
        assert_eq!(code, 137);
        assert!(text.contains("SIGKILL"), "{text}");
    }

    #[test]
    fn a_stopped_run_is_no_failure() {
        let (code, text) = watch("exec sleep 600", true);
        assert_eq!(code, 0);
        assert!(text.starts_with("mirtv: 0 programs"), "{text}");
    }
}
