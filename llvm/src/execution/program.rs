//! A linked program, and calls of its functions.

use std::fs;
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::time::Duration;

use object::{Object as _, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::driver::{HANDLER, Machine, STEP_FAILED};
use super::launcher::Launcher;
use super::steps::Steps;
use super::{Call, Ending};
use crate::{Error, process};

/// A process gets calls until its steps are this long, which bounds what is written again after one that ends it.
const MOST_STEP_BYTES: usize = 4 << 20;
const TIME: Duration = Duration::from_secs(60);
const MEMORY_BYTES: u64 = 2 << 30;
/// QEMU reserves all the address space of a 32-bit guest.
const GUEST_BYTES: u64 = 4 << 30;
const SIGVTALRM: i32 = 26;

/// An object with its driver, ready to run.
pub struct Program {
    launcher: Launcher,
    folder: TempDir,
    symbols: FxHashMap<String, Range<u64>>,
    /// All constants, and where they start.
    constants: (u64, Vec<u8>),
    variables: Vec<Range<u64>>,
}

impl Program {
    pub(super) const FILE: &str = "program";

    /// Of the file that the linker left in `folder`.
    pub(super) fn open(launcher: Launcher, folder: TempDir) -> Result<Program, Error> {
        let unreadable =
            |error: &dyn std::error::Error| Error::new(format!("the linked program cannot be read: {error}"));
        let bytes = fs::read(folder.path().join(Program::FILE)).map_err(|error| unreadable(&error))?;
        let file = object::File::parse(&*bytes).map_err(|error| unreadable(&error))?;
        let symbols = file.symbols().filter(|symbol| !symbol.is_undefined()).filter_map(|symbol| {
            Some((symbol.name().ok()?.to_owned(), symbol.address()..symbol.address().checked_add(symbol.size())?))
        });
        let constants = file.section_by_name(".rodata").and_then(|it| Some((it.address(), it.data().ok()?.to_vec())));
        let variables = [".data", ".bss"].into_iter().filter_map(|name| file.section_by_name(name));
        let variables = variables.map(|section| section.address()..section.address() + section.size()).collect();
        Ok(Program {
            launcher,
            folder,
            symbols: symbols.collect(),
            constants: constants.unwrap_or_default(),
            variables,
        })
    }

    /// The addresses of a function or a variable.
    pub fn symbol(&self, name: &str) -> Option<Range<u64>> {
        self.symbols.get(name).cloned()
    }

    /// The byte at an address among the program's constants.
    pub fn constant(&self, address: u64) -> Option<u8> {
        let (start, bytes) = &self.constants;
        bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?).copied()
    }

    pub fn is_variable(&self, address: u64) -> bool {
        self.variables.iter().any(|section| section.contains(&address))
    }

    /// The name and the bytes of each register that a call can set and see.
    pub fn registers(&self) -> impl Iterator<Item = (String, usize)> {
        self.launcher.machine.slots().into_iter().map(|slot| (slot.name, slot.bytes))
    }

    /// How each call ended. Many share a process, so one may see what an earlier one left in the program's variables.
    pub fn run(&self, calls: &[Call]) -> Result<Vec<Ending>, Error> {
        let mut endings = Vec::with_capacity(calls.len());
        while endings.len() < calls.len() {
            endings.extend(self.run_some(&calls[endings.len()..])?);
        }
        Ok(endings)
    }

    /// The endings of the first calls, and at least of one.
    fn run_some(&self, calls: &[Call]) -> Result<Vec<Ending>, Error> {
        let machine = self.launcher.machine;
        let mut steps = Steps::new(machine, self.address(HANDLER)?);
        let mut count = 0;
        while count < calls.len() && steps.bytes().len() < MOST_STEP_BYTES && self.is_in_reach(&calls[count]) {
            steps.call(self.address(&calls[count].function)?, &calls[count].state)?;
            count += 1;
        }
        if count == 0 {
            return Ok(vec![Ending::Unmappable]);
        }

        let mut command = self.launcher.command(&self.path());
        let bytes = MEMORY_BYTES + if machine == Machine::RiscV32 { GUEST_BYTES } else { 0 };
        // A core dump, if the user allows them, goes with the folder.
        let output =
            mirtv_process::run(command.current_dir(&self.folder), steps.bytes(), process::limits(TIME, Some(bytes)));
        let output = output.map_err(|error| Error::new(format!("cannot run the compiled code: {error}")))?;

        let mut rest = &output.stdout[..];
        let mut endings: Vec<Ending> = calls[..count].iter().map_while(|call| steps.ending(call, &mut rest)).collect();
        if endings.len() < count {
            match output.status {
                Some(status) if status.signal() == Some(SIGVTALRM) => endings.push(Ending::Endless),
                Some(status) if status.code() == Some(STEP_FAILED) => endings.push(Ending::Unmappable),
                // The call at which it stopped gets another try, as the first of a process.
                _ if !endings.is_empty() => {}
                Some(status) => {
                    return Err(Error::new(format!("the driver ended with {status}: {}", output.stderr.trim())));
                }
                None => return Err(Error::new(format!("the driver gave no answer within {} s", TIME.as_secs()))),
            }
        }
        Ok(endings)
    }

    /// Whether its memory has addresses of the machine's width, which the driver would otherwise cut.
    fn is_in_reach(&self, call: &Call) -> bool {
        let limit = 1u128 << (8 * self.launcher.machine.word_bytes());
        call.state.memory.iter().all(|region| u128::from(region.address) + (region.bytes.len() as u128) < limit)
    }

    fn address(&self, name: &str) -> Result<u64, Error> {
        let symbol =
            self.symbol(name).ok_or_else(|| Error::new(format!("the compiled code has no symbol `{name}`")))?;
        Ok(symbol.start)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join(Program::FILE)
    }
}
