//! Child processes that stay within limits of time and memory, and end with us.
//!
//! Each child leads a process group, so that what a wrapper script starts is killed with it. A terminal's Ctrl-C does
//! not reach those groups, so a program must call [`stop_children`] when it is interrupted.

// It only serves other crates of the workspace.
#![doc(hidden)]

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, getrlimit, kill_process_group, prlimit, waitid,
};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// With this, a child that is late first gets `SIGABRT`, and so long for its crash handler to say where it was.
    pub time_to_abort: Option<Duration>,
    /// Of address space, for each process of the group.
    pub memory_bytes: Option<u64>,
    /// How much of each stream is kept.
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
}

impl Limits {
    /// With no other limit.
    pub const fn of_time(time: Duration) -> Limits {
        Limits { time, time_to_abort: None, memory_bytes: None, stdout_bytes: u64::MAX, stderr_bytes: u64::MAX }
    }
}

#[derive(Debug)]
pub struct Output<T = String> {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub stdout: T,
    pub stderr: String,
}

impl Output<Vec<u8>> {
    /// Replaces what is not UTF-8.
    pub fn into_text(self) -> Output {
        Output { status: self.status, stdout: text(self.stdout), stderr: self.stderr }
    }
}

/// Runs `command` on `input`. Its streams are nameless files, which cannot fill up as pipes do and leave no litter.
/// After [`stop_children`], the error is `Interrupted`.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> io::Result<Output<Vec<u8>>> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    let errors = if limits.stderr_bytes == 0 { Stdio::null() } else { stderr.try_clone()?.into() };
    let mut child = start_group(command.stdin(stdin).stdout(stdout.try_clone()?).stderr(errors))?;
    let pid = Pid::from_child(&child);
    if let Some(bytes) = limits.memory_bytes {
        limit_memory(pid, bytes);
    }
    let is_in_time = wait_and_kill_group(pid, limits);
    let forgotten = forget_group(pid);
    let status = child.wait()?;
    forgotten?;
    Ok(Output {
        status: is_in_time.then_some(status),
        stdout: read(stdout, limits.stdout_bytes)?,
        stderr: text(read(stderr, limits.stderr_bytes)?),
    })
}

/// Holds the lock meanwhile, so that [`stop_children`] cannot miss the child.
fn start_group(command: &mut Command) -> io::Result<Child> {
    let mut groups = groups();
    let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
    let child = command.process_group(0).spawn()?;
    groups.push(Pid::from_child(&child));
    Ok(child)
}

/// Whether the group's leader ended in time. It is not reaped, so its number cannot pass to a stranger before the kill.
fn wait_and_kill_group(leader: Pid, limits: Limits) -> bool {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let wait = move || waitid(WaitId::Pid(leader), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        scope.spawn(move || sender.send(rustix::io::retry_on_intr(wait).is_ok()));
        let is_in_time = receiver.recv_timeout(limits.time).is_ok();
        if !is_in_time
            && let Some(time_to_abort) = limits.time_to_abort
            && kill_process_group(leader, Signal::ABORT).is_ok()
        {
            let _ = receiver.recv_timeout(time_to_abort);
        }
        let _ = kill_process_group(leader, Signal::KILL);
        is_in_time
    })
}

/// An error if [`stop_children`] may be what ended it.
fn forget_group(leader: Pid) -> io::Result<()> {
    groups().as_mut().ok_or(io::ErrorKind::Interrupted)?.retain(|group| *group != leader);
    Ok(())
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

/// Kills every running child, and lets no new one start. For a program that is about to exit.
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

fn read(mut file: File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
