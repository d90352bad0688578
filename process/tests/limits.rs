//! A child gets its input, stays within its limits, and leaves no process behind.

use std::fs;
use std::io::ErrorKind;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use mirtv_process::{Limits, Output, run};

const LONG: Duration = Duration::from_secs(60);
/// Enough for a shell to start, even on a busy machine.
const SHORT: Duration = Duration::from_secs(2);

fn shell(script: &str, input: &str, limits: Limits) -> Output {
    run(Command::new("sh").args(["-c", script]), input.as_bytes(), limits).unwrap().into_text()
}

/// A zombie has ended too: in a container, nothing may ever reap an orphan.
fn assert_ends(pid: &str) {
    let stat = format!("/proc/{}/stat", pid.trim().parse::<u32>().unwrap());
    let start = Instant::now();
    while fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")) {
        assert!(start.elapsed() < LONG, "process {pid} is still running");
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn streams_may_be_larger_than_a_pipe() {
    let input = "line\n".repeat(100_000);
    let output = shell("cat; echo note >&2; exit 3", &input, Limits::of_time(LONG));
    assert_eq!(output.status.unwrap().code(), Some(3));
    assert!(output.stdout == input);
    assert_eq!(output.stderr, "note\n");
}

#[test]
fn each_stream_is_cut_at_its_limit() {
    let limits = Limits { stdout_bytes: 3, stderr_bytes: 0, ..Limits::of_time(LONG) };
    let output = shell("echo result; echo note >&2", "", limits);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("res", ""));
}

#[test]
fn a_missing_program_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let result = run(&mut Command::new(folder.path().join("missing")), b"", Limits::of_time(LONG));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_late_child_is_killed_with_what_it_started() {
    let output = shell("trap 'echo aborted >&2' ABRT; sleep 300 & echo $!; wait", "", Limits::of_time(SHORT));
    assert_eq!((output.status, output.stderr.as_str()), (None, ""));
    assert_ends(&output.stdout);
}

#[test]
fn what_a_child_leaves_behind_is_killed() {
    let output = shell("sleep 300 & echo $!", "", Limits::of_time(LONG));
    assert!(output.status.unwrap().success());
    assert_ends(&output.stdout);
}

#[test]
fn a_late_child_may_be_aborted_first() {
    let limits = Limits { time_to_abort: Some(LONG), ..Limits::of_time(SHORT) };
    let output = shell("ulimit -c 0; trap 'echo aborted; exit' ABRT; sleep 300 & wait", "", limits);
    assert_eq!((output.status, output.stdout.as_str()), (None, "aborted\n"));
}

/// The limit is set just after the child has started, so the script waits for it.
#[test]
fn memory_is_limited() {
    let limits = Limits { memory_bytes: Some(300 << 20), ..Limits::of_time(LONG) };
    let output = shell("until [ \"$(ulimit -v)\" = 307200 ]; do sleep 0.01; done", "", limits);
    assert!(output.status.unwrap().success());
}
