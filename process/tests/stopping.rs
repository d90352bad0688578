//! Stopping lasts for the rest of the process, so this test has a program of its own.

use std::io::ErrorKind;
use std::process::Command;
use std::thread;
use std::time::Duration;

use mirtv_process::{Limits, run, stop_children};

#[test]
fn stopping_ends_a_running_child_and_lets_no_other_start() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        run(command.args(["-c", script]).current_dir(&folder), b"", Limits::of_time(Duration::from_secs(60)))
    };
    thread::scope(|scope| {
        let running = scope.spawn(|| shell("touch started; sleep 30; touch finished"));
        while !folder.path().join("started").exists() && !running.is_finished() {
            thread::sleep(Duration::from_millis(10));
        }
        stop_children();
        assert_eq!(running.join().unwrap().unwrap_err().kind(), ErrorKind::Interrupted);
    });
    assert_eq!(shell("touch finished").unwrap_err().kind(), ErrorKind::Interrupted);
    assert!(!folder.path().join("finished").exists());
}
