//! Running the program in a folder of its own.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_mirtv");

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// An empty folder, apart from a link to `examples`.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        symlink(root().join("examples"), folder.path("examples")).unwrap();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    /// A shell script that can be run.
    pub(crate) fn script(&self, name: &str, body: &str) -> &Folder {
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        // Written by another process: a thread that forked while we held the file open would make it busy to run.
        Ran::of(self.command("install").args(["-m", "755", "script", name])).exits(0);
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Cargo sets a library path for tests, which a user does not have.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.env_remove("LD_LIBRARY_PATH").env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn mirtv(&self, args: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(shlex::split(args).unwrap());
        command
    }

    pub(crate) fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.mirtv(args))
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that standard output or standard error holds `words`.
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Ran {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no `{words}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub(crate) fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One key of each JSON object; empty where it is absent.
    pub(crate) fn column(&self, key: &str) -> Vec<String> {
        self.json().iter().map(|object| object[key].as_str().unwrap_or("").to_owned()).collect()
    }
}

/// Sends what Ctrl-C does, and waits for the end.
pub(crate) fn interrupt(child: Child) -> Output {
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.wait_with_output().unwrap()
}

/// Waits, for far longer than it should ever take, until something holds.
pub(crate) fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        holds()
    })
}

/// A function that leaves `%r` in `$vgpr0`, given `%x` and `%y`. `;` separates instructions.
pub(crate) fn function(name: &str, insts: &str) -> String {
    let body = format!("%x:_(s32) = COPY $vgpr0;%y:_(s32) = COPY $vgpr1;{insts};$vgpr0 = COPY %r");
    format!("---\nname: {name}\nbody: |\n  bb.0:\n    {}\n...\n", body.replace(';', "\n    "))
}

/// Whether a program of LLVM runs. If not, the test says that it is skipped, or fails under `MIRTV_REQUIRE_LLVM`.
pub(crate) fn has_llvm(program: &str) -> bool {
    let found = has_optional(program);
    assert!(found || env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{program} is required");
    found
}

pub(crate) fn has_optional(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok() || skip(program)
}

/// A folder of the reference data, which lies beside the checkout and is no part of it.
pub(crate) fn shared(name: &str) -> Option<PathBuf> {
    Some(root().join("../shared").join(name)).filter(|path| path.is_dir() || skip(&format!("../shared/{name}")))
}

/// Writes past the test runner's capture, so that the line shows when the test passes.
fn skip(missing: &str) -> bool {
    let line = format!("SKIPPED {}: there is no {missing}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
    false
}
