//! What the driver reads for a list of calls, and what it writes back.

use std::collections::BTreeSet;

use super::driver::{ARGUMENT, CALL, DATA, Machine, REGISTERS, SIGNAL, Slot, SystemCalls};
use super::{Call, Ending, RESERVED, Region, Signal, State};
use crate::Error;

const PAGE: u64 = 4096;
/// The processor's time for one call. Its end kills the driver, since a handler could cut into a step.
const CALL_MICROSECONDS: u64 = 500_000;
/// Handlers get a stack of their own, as a fault may come of a wrong stack pointer.
const HANDLER_STACK: u64 = DATA + PAGE;
const HANDLER_STACK_BYTES: u64 = 1 << 20;

const PROT_READ_WRITE: u64 = 0x3;
/// A system that lacks the last takes the address as a hint, and so replaces nothing either.
const MAP_PRIVATE_ANONYMOUS_FIXED_NOREPLACE: u64 = 0x10_0022;
/// A handler never returns, so its signal must not be blocked.
const SA_ONSTACK_NODEFER: u64 = 0x4800_0000;
const SA_RESTORER: u64 = 0x0400_0000;
const ITIMER_VIRTUAL: u64 = 1;
const SIGSET_BYTES: u64 = 8;
const NO_FILE: u64 = u64::MAX;
const STDIN: u64 = 0;
const STDOUT: u64 = 1;

pub(super) struct Steps {
    machine: Machine,
    system: SystemCalls,
    slots: Vec<Slot>,
    bytes: Vec<u8>,
}

impl Steps {
    /// Starts with the steps that have `handler` catch faults.
    pub(super) fn new(machine: Machine, handler: u64) -> Steps {
        let mut steps = Steps { machine, system: machine.system_calls(), slots: machine.slots(), bytes: Vec::new() };
        steps.set_argument(&[HANDLER_STACK, 0, HANDLER_STACK_BYTES]);
        steps.step(steps.system.sigaltstack, &[ARGUMENT], 0);
        // X86 insists on a restorer, though none is used.
        let flags = SA_ONSTACK_NODEFER | if machine == Machine::X86_64 { SA_RESTORER } else { 0 };
        steps.set_argument(&[handler, flags, 0, 0, 0]);
        for signal in Signal::ALL {
            steps.step(steps.system.rt_sigaction, &[signal as u64, ARGUMENT, 0, SIGSET_BYTES], 0);
        }
        steps
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Adds a call of the function at `address`. One that cannot be mapped ends the driver before it writes anything.
    pub(super) fn call(&mut self, address: u64, state: &State) -> Result<(), Error> {
        let block = self.block(state)?;
        let pages = pages(&state.memory);
        for &page in &pages {
            let arguments = [page, PAGE, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS_FIXED_NOREPLACE, NO_FILE];
            self.step(self.system.mmap, &arguments, page);
        }
        state.memory.iter().for_each(|region| self.fill(region.address, &region.bytes));
        self.set_argument(&[0, 0, 0, CALL_MICROSECONDS]);
        self.step(self.system.setitimer, &[ITIMER_VIRTUAL, ARGUMENT], 0);
        self.fill(SIGNAL, &block);
        self.step(CALL, &[address], 0);
        self.report(SIGNAL, block.len());
        state.memory.iter().for_each(|region| self.report(region.address, region.bytes.len()));
        pages.iter().for_each(|&page| self.step(self.system.munmap, &[page, PAGE], 0));
        Ok(())
    }

    /// Takes the answer to `call` off the front of the driver's `output`, if all of it is there.
    pub(super) fn ending(&self, call: &Call, output: &mut &[u8]) -> Option<Ending> {
        let block = output.split_off(..self.block_bytes())?;
        let mut memory = Vec::new();
        for region in &call.state.memory {
            memory.push(Region { address: region.address, bytes: output.split_off(..region.bytes.len())?.to_vec() });
        }
        if let Some(signal) = Signal::ALL.into_iter().find(|signal| *signal as u8 == block[0]) {
            return Some(Ending::Faulted(signal));
        }
        let registers = self.slots.iter().map(|slot| (slot.name.clone(), block[start(slot)..][..slot.bytes].to_vec()));
        Some(Ending::Returned(State { registers: registers.collect(), memory }))
    }

    /// No signal, and then the registers.
    fn block(&self, state: &State) -> Result<Vec<u8>, Error> {
        let mut block = vec![0; self.block_bytes()];
        for (name, value) in &state.registers {
            let Some(slot) = self.slots.iter().find(|slot| slot.name == *name && value.len() <= slot.bytes) else {
                return Err(Error::new(format!("a call cannot set {} bytes of ${name}", value.len())));
            };
            block[start(slot)..][..value.len()].copy_from_slice(value);
        }
        Ok(block)
    }

    fn block_bytes(&self) -> usize {
        self.slots.last().map_or(0, |slot| start(slot) + slot.bytes)
    }

    /// Writes a struct of words where the next system call looks for it.
    fn set_argument(&mut self, words: &[u64]) {
        let word_bytes = self.machine.word_bytes();
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(word_bytes)).collect();
        self.fill(ARGUMENT, &bytes);
    }

    /// Has the driver read `bytes`, which follow the step, into its memory.
    fn fill(&mut self, address: u64, bytes: &[u8]) {
        self.step(self.system.read, &[STDIN, address, bytes.len() as u64], bytes.len() as u64);
        self.bytes.extend(bytes);
    }

    /// Has the driver write out some of its memory.
    fn report(&mut self, address: u64, length: usize) {
        self.step(self.system.write, &[STDOUT, address, length as u64], length as u64);
    }

    fn step(&mut self, number: u64, arguments: &[u64], result: u64) {
        let mut words = [number, 0, 0, 0, 0, 0, 0, result];
        words[1..][..arguments.len()].copy_from_slice(arguments);
        self.bytes.extend(words.into_iter().flat_map(u64::to_le_bytes));
    }
}

/// Where a register lies in the block that starts with the signal.
fn start(slot: &Slot) -> usize {
    (REGISTERS - SIGNAL) as usize + slot.offset
}

/// Those that must be mapped.
fn pages(memory: &[Region]) -> BTreeSet<u64> {
    let of_region = |region: &Region| {
        region.address / PAGE..region.address.saturating_add(region.bytes.len() as u64).div_ceil(PAGE)
    };
    memory.iter().flat_map(of_region).map(|number| number * PAGE).filter(|page| !RESERVED.contains(page)).collect()
}
