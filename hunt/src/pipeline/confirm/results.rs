//! The interpreter's input as a real call, and the call's results against the interpreter's.

use std::collections::{BTreeMap, BTreeSet};

use mirtv_llvm::execution::{Call, Region, State};
use mirtv_semantics::{Bits, Inputs};

use super::RealResult;
use super::model::{Behaviour, Model};
use super::moving::{ARGUMENTS, MAPPABLE};

/// So many bytes on each side of an access are watched too, for a store that is too wide.
const MARGIN: u64 = 64;
/// Is XORed into the bytes that [`with_marked_memory`] changes.
const MARK: u8 = 0xa5;

/// The call on `inputs`, with the memory that `behaviour` touches.
pub(super) fn call(model: &Model, inputs: &Inputs, behaviour: &Behaviour) -> Call {
    let mut call = Call::new(&model.alarm.source.name);
    for (unit, &bytes) in &model.units {
        // The interpreter keeps a wide register in parts of 8 bytes.
        let part = |index: usize| {
            let name = if index == 0 { format!("${unit}") } else { format!("${unit}.{index}") };
            (inputs.variables.get(name.as_str()).and_then(Bits::to_u128).unwrap_or(0) as u64).to_le_bytes()
        };
        call.state.registers.insert(unit.clone(), (0..).flat_map(part).take(bytes).collect());
    }

    let mut addresses = BTreeSet::new();
    for access in behaviour.accesses.iter().filter(|access| model.program.constant(access.address).is_none()) {
        // Beside a variable of the program lie others, and tables of the linker's.
        let margin = if MAPPABLE.contains(&access.address) { MARGIN } else { 0 };
        addresses.extend(access.address - margin..access.address + access.bytes + margin);
    }
    for address in addresses {
        let byte = inputs.memory.get(&(0, address.into())).copied().unwrap_or(0);
        match call.state.memory.last_mut() {
            Some(region) if region.address + region.bytes.len() as u64 == address => region.bytes.push(byte),
            _ => call.state.memory.push(Region { address, bytes: vec![byte] }),
        }
    }
    call
}

/// With another value in each byte that the source does not read. A stray store of zeros over zeros would not show.
pub(super) fn with_marked_memory(mut call: Call, behaviour: &Behaviour) -> Call {
    let loads = behaviour.accesses.iter().filter(|access| access.stored.is_none());
    let read: BTreeSet<u64> = loads.flat_map(|load| load.address..load.address + load.bytes).collect();
    for region in &mut call.state.memory {
        let unread = (region.address..).zip(&mut region.bytes).filter(|(address, _)| !read.contains(address));
        unread.for_each(|(_, byte)| *byte ^= MARK);
    }
    call
}

/// The places at which a bit that the source defines is another after the call.
pub(super) fn wrong(expected: &Behaviour, [before, after]: [&State; 2]) -> Vec<RealResult> {
    let mut wrong = Vec::new();
    for register in &expected.registers {
        let got = bits(&after.registers[register.unit.as_str()]);
        wrong.extend(difference(&register.place, &register.bits, &got[register.low..][..register.bits.len()]));
    }

    // `memory` becomes what the source leaves. A place is an address and a count of bytes.
    let (mut memory, real) = (bytes(before), bytes(after));
    let mut places = BTreeSet::new();
    for access in &expected.accesses {
        let Some(stored) = &access.stored else { continue };
        memory.extend((access.address..).zip(stored.chunks(8).map(<[_]>::to_vec)));
        places.insert((access.address, access.bytes));
    }
    let written: BTreeSet<u64> = places.iter().flat_map(|&(address, count)| address..address + count).collect();
    places.extend(real.keys().filter(|address| !written.contains(address)).map(|&address| (address, 1)));
    // A function may do as it likes with its arguments on the stack.
    for (address, count) in places.into_iter().filter(|(address, _)| !ARGUMENTS.contains(address)) {
        let read = |from: &BTreeMap<u64, Vec<Option<bool>>>| {
            Vec::from_iter(from.range(address..address + count).flat_map(|(_, byte)| byte.iter().copied()))
        };
        wrong.extend(difference(&format!("p0[{address:#x}]"), &read(&memory), &read(&real)));
    }
    wrong
}

fn difference(place: &str, expected: &[Option<bool>], got: &[Option<bool>]) -> Option<RealResult> {
    let differs =
        expected.len() != got.len() || expected.iter().zip(got).any(|(ours, theirs)| ours.is_some() && ours != theirs);
    differs.then(|| RealResult { place: place.to_owned(), expected: hexadecimal(expected), got: hexadecimal(got) })
}

fn bytes(state: &State) -> BTreeMap<u64, Vec<Option<bool>>> {
    let of_region =
        |region: &Region| Vec::from_iter((region.address..).zip(region.bytes.iter().map(|&byte| bits(&[byte]))));
    state.memory.iter().flat_map(of_region).collect()
}

/// The lowest first.
fn bits(bytes: &[u8]) -> Vec<Option<bool>> {
    bytes.iter().flat_map(|byte| (0..8).map(move |index| Some(byte >> index & 1 == 1))).collect()
}

/// As in a counterexample, with `?` for a digit that is not defined.
fn hexadecimal(bits: &[Option<bool>]) -> String {
    let digit = |bits: &[Option<bool>]| {
        let value = bits.iter().rev().try_fold(0, |high, bit| Some(high << 1 | u32::from((*bit)?)));
        value.and_then(|value| char::from_digit(value, 16)).unwrap_or('?')
    };
    let digits: String = bits.chunks(4).rev().map(digit).collect();
    format!("0x{:0>1}", digits.trim_start_matches('0'))
}
