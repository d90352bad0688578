//! Child processes that stay within limits of time and memory, and end with us.
//!
//! Each child leads a process group, so that what a wrapper script starts is killed with it. A terminal's Ctrl-C does
//! not reach those groups, so a program must call [`stop_children`] when it is interrupted.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use mirtv_ir::limits;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, getrlimit, kill_process_group, prlimit, waitid,
};

const TIME_TO_ABORT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub time: Duration,
    /// Of address space, for each process of the group.
    pub bytes: Option<u64>,
}

pub(crate) struct Output<T = String> {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub stdout: T,
    pub stderr: String,
}

impl Output<Vec<u8>> {
    pub(crate) fn into_text(self) -> Output {
        Output { status: self.status, stdout: text(self.stdout), stderr: self.stderr }
    }
}

/// Runs `command` on `input`. Its streams are nameless files, which cannot fill up as pipes do and leave no litter.
pub(crate) fn run(command: &mut Command, input: &[u8], limits: Limits) -> io::Result<Output<Vec<u8>>> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut child = {
        let mut groups = groups();
        let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let child = command.spawn()?;
        groups.push(Pid::from_child(&child));
        child
    };
    let pid = Pid::from_child(&child);
    limits.bytes.into_iter().for_each(|bytes| limit_memory(pid, bytes));
    let ended = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        // The child is not reaped yet, so its number cannot pass to a stranger before the kill below.
        let wait = move || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        scope.spawn(move || sender.send(rustix::io::retry_on_intr(wait).is_ok()));
        let ended = receiver.recv_timeout(limits.time).is_ok();
        // LLVM's crash handler names the function that it was working on.
        if !ended && kill_process_group(pid, Signal::ABORT).is_ok() {
            let _ = receiver.recv_timeout(TIME_TO_ABORT);
        }
        let _ = kill_process_group(pid, Signal::KILL);
        ended
    });
    let was_stopped = groups().as_mut().map(|groups| groups.retain(|group| *group != pid)).is_none();
    let status = child.wait()?;
    if was_stopped {
        return Err(io::ErrorKind::Interrupted.into());
    }
    Ok(Output { status: ended.then_some(status), stdout: read(stdout)?, stderr: text(read(stderr)?) })
}

/// Limits a process that has just started, and then what it has started already, as a wrapper script may have. Later
/// children inherit the limit. Setting it before `exec` would take a `fork`, which slows a run of LLVM's tests by a fifth.
fn limit_memory(pid: Pid, bytes: u64) {
    let ours = getrlimit(Resource::As);
    let current = Some(ours.current.map_or(bytes, |ours| ours.min(bytes)));
    // Either call fails for a process that has ended.
    let _ = prlimit(Some(pid), Resource::As, Rlimit { current, ..ours });
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", pid.as_raw_nonzero())).unwrap_or_default();
    for child in children.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)) {
        limit_memory(child, bytes);
    }
}

/// Kills every running `llc`, and lets no new one start. For a program that is about to exit.
pub fn stop_children() {
    let mut groups = groups();
    for group in groups.take().unwrap_or_default() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// The running children; `None` after [`stop_children`].
fn groups() -> MutexGuard<'static, Option<Vec<Pid>>> {
    static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads one byte more than the parser takes, so that it refuses a cut text.
fn read(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
