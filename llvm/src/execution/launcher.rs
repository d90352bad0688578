//! How a linked program is started: on the host, or under QEMU.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::driver::Machine;

#[derive(Clone, Debug)]
pub(super) struct Launcher {
    pub machine: Machine,
    /// `None` if the host runs the code.
    pub emulator: Option<Emulator>,
}

#[derive(Clone, Debug)]
pub(super) struct Emulator {
    pub program: PathBuf,
    pub cpu: String,
}

impl Launcher {
    pub(super) fn command(&self, program: &Path) -> Command {
        let Some(emulator) = &self.emulator else { return Command::new(program) };
        let mut command = Command::new(&emulator.program);
        command.args(["-cpu", &emulator.cpu]).arg(program);
        command
    }
}
