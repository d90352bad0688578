//! Moves a counterexample to addresses that a real process can have.
//!
//! Globals and the arguments on the stack go where the program has them. Pointers are found by trial, as selected code
//! has no types: for the first access that cannot be mapped, the memory around it is copied to a free place, and the
//! distance is added to one or two inputs. A move is kept if it mends that access and leaves a counterexample.

use std::ops::Range;
use std::time::{Duration, Instant};

use mirtv_ir::target::Registers;
use mirtv_ir::{Arch, BlockId, Name};
use mirtv_llvm::execution::{RESERVED, STACK_POINTER};
use mirtv_semantics::{Bits, Inputs, MACHINE};

use super::model::{Access, Model, Picks, physical_reads};
use super::obstacles::named_globals;

/// No host and no QEMU puts anything of its own here.
pub(super) const MAPPABLE: Range<u64> = 0x0010_0000..0x2000_0000;
/// The caller's part of the stack.
pub(super) const ARGUMENTS: Range<u64> = STACK_POINTER..RESERVED.end;
/// Memory that lies this near to an access moves with it.
const REACH: u64 = 1 << 20;
/// The middle of each free place.
const FREE_PLACES: Range<u64> = 0x1010_0000..MAPPABLE.end - REACH;
/// A move keeps every alignment up to this.
const ALIGNMENT: u64 = 1 << 16;
/// For all the trials on one counterexample.
const TIME: Duration = Duration::from_secs(10);

/// The input, and whether it is another than the counterexample's.
pub(super) fn to_real_addresses(model: &Model) -> Result<(Inputs, bool), String> {
    let mut original = Inputs::default();
    for (name, value) in model.alarm.input {
        original.assign(&model.alarm.source.target, &format!("{name}={value}")).map_err(|error| error.to_string())?;
    }
    let path =
        if model.is_counterexample(&original) { None } else { Some(model.behaviour(&original, Picks::Usual)?.path) };
    let mut mover = Mover { model, path, inputs: settable(model, &original), moves: Vec::new(), places_taken: 0 };
    let is_kept = |(name, bits): (&Name, &Bits)| {
        bits.is_zero() || mover.inputs.variables.contains_key(name) || model.of_frame.contains(name)
    };
    let is_whole = original.variables.iter().all(is_kept);
    box_floats(model, &mut mover.inputs);
    mover.place_symbols(&original)?;

    let deadline = Instant::now() + TIME;
    loop {
        let accesses = model.behaviour(&mover.inputs, Picks::Usual)?.accesses;
        let Some(first) = first_unmappable(model, &accesses) else { break };
        if !mover.mend(&accesses, first, deadline) {
            return Err(format!(
                "its access at {:#x} cannot be moved to memory that can be mapped",
                accesses[first].address
            ));
        }
    }
    let is_moved = !is_whole || !mover.moves.is_empty();
    if is_moved && !mover.is_as_good(&mover.inputs) {
        return Err("the counterexample needs an address or a state that a real process cannot be given".into());
    }
    Ok((mover.inputs, is_moved))
}

/// Without what a call cannot set, such as a rounding mode or what a volatile load reads. The kind of NaNs
/// stays, as the source may make those on any machine.
fn settable(model: &Model, original: &Inputs) -> Inputs {
    let mut inputs = original.clone();
    let unit = |name: &Name| name.strip_prefix('$').and_then(|rest| rest.split('.').next()).map(str::to_owned);
    inputs
        .variables
        .retain(|name, _| name == MACHINE || unit(name).is_some_and(|unit| model.units.contains_key(&unit)));
    inputs
}

/// RISC-V takes a float for a NaN unless the rest of its register is all ones.
fn box_floats(model: &Model, inputs: &mut Inputs) {
    let source = model.alarm.source;
    if source.target.arch() != Arch::RiscV {
        return;
    }
    let read = physical_reads(source.insts().filter(|inst| !inst.is_return()));
    let layouts = read.filter_map(|name| Registers::of(&source.target).layout(name));
    let is_float = |unit: &str| unit.starts_with('f') && model.units.contains_key(unit);
    for piece in layouts.flat_map(|layout| layout.pieces).filter(|piece| is_float(&piece.unit)) {
        let name = Name::from(format!("${}", piece.unit));
        if let (Some(bits @ ..64), Some(value)) = (piece.bits(), inputs.variables.get_mut(&name)) {
            *value = Bits::new(64, value.to_u128().unwrap_or(0) | u128::MAX << bits);
        }
    }
}

fn first_unmappable(model: &Model, accesses: &[Access]) -> Option<usize> {
    let is_mappable = |access: &Access| {
        let Some(last) = access.address.checked_add(access.bytes.saturating_sub(1)) else { return false };
        let lies_in = |holds: &dyn Fn(u64) -> bool| holds(access.address) && holds(last);
        lies_in(&|address| MAPPABLE.contains(&address))
            || lies_in(&|address| ARGUMENTS.contains(&address))
            || lies_in(&|address| model.program.is_variable(address))
            || access.stored.is_none() && lies_in(&|address| model.program.constant(address).is_some())
    };
    accesses.iter().position(|access| !is_mappable(access))
}

/// So many bytes from `start` on are copied `distance` further. Both wrap around.
#[derive(Clone, Copy)]
struct Move {
    start: u64,
    bytes: u64,
    distance: u64,
}

impl Move {
    /// Whether it copies the byte at `address`. `mask` is the highest address.
    fn covers(self, address: u64, mask: u64) -> bool {
        address.wrapping_sub(self.start) & mask < self.bytes
    }
}

/// An input that may be a pointer.
#[derive(Clone, PartialEq)]
enum Word {
    Register(Name),
    Memory(u64),
}

struct Mover<'a> {
    model: &'a Model<'a>,
    /// The source's, if the target is only wrong for arbitrary values that the counterexample does not list.
    path: Option<Vec<BlockId>>,
    inputs: Inputs,
    moves: Vec<Move>,
    places_taken: u64,
}

impl Mover<'_> {
    /// Whether an input can stand for the counterexample.
    fn is_as_good(&self, inputs: &Inputs) -> bool {
        match &self.path {
            Some(path) => self.model.behaviour(inputs, Picks::Usual).is_ok_and(|behaviour| behaviour.path == *path),
            None => self.model.is_counterexample(inputs),
        }
    }

    /// Moves the globals and the arguments on the stack to where the program has them.
    fn place_symbols(&mut self, original: &Inputs) -> Result<(), String> {
        let (alarm, program) = (self.model.alarm, self.model.program);
        let mut places = Vec::new();
        for name in named_globals(alarm.source) {
            let symbol = name.trim_matches('"');
            let real = program.symbol(symbol).or_else(|| program.symbol(&format!(".L{symbol}")));
            let real = real.ok_or_else(|| format!("@{name} has no symbol in the compiled code"))?;
            let bytes = if real.is_empty() { ALIGNMENT } else { real.end - real.start };
            let align = alarm.globals.get(&name).map_or(1, |global| global.align);
            places.push((Name::from(format!("@{name}")), align, real.start, bytes));
        }
        if alarm.source.stack.iter().any(|object| object.fixed) {
            let align = alarm.source.stack.iter().filter(|it| it.fixed).map(|it| it.align).fold(1, u64::max);
            let by_abi = alarm.source.target.variant().map_or(1, |variant| variant.stack_align);
            places.push(("frame".into(), align.max(by_abi), STACK_POINTER, ALIGNMENT));
        }
        for (name, align, address, bytes) in places {
            let stated = original.variables.get(&name).and_then(Bits::to_u128).unwrap_or(0) as u64;
            let start = stated & !(align - 1);
            if self.inputs.variables.insert(name, Bits::new(64, address.into())).is_none() {
                let step = Move { start, bytes, distance: address.wrapping_sub(start) };
                copy(self.model, original, &mut self.inputs, step);
                self.moves.push(step);
            }
        }
        self.inputs.memory.retain(|&(_, address), _| program.constant(address as u64).is_none());
        Ok(())
    }

    /// Makes the accesses up to `first` mappable, if it can.
    fn mend(&mut self, accesses: &[Access], first: usize, deadline: Instant) -> bool {
        let (address, mask) = (accesses[first].address, self.model.address_mask());
        // An earlier move comes first, as it keeps pointers that were equal so.
        let earlier = self.moves.iter().rev().filter(|step| step.covers(address, mask));
        let mut steps: Vec<(Move, bool)> = earlier.map(|&step| (step, false)).collect();
        let old = address & !(ALIGNMENT - 1);
        let new = FREE_PLACES.start + self.places_taken * 2 * REACH;
        let fresh = Move { start: old.wrapping_sub(REACH), bytes: 2 * REACH, distance: new.wrapping_sub(old) };
        steps.extend(FREE_PLACES.contains(&new).then_some((fresh, true)));

        for words in self.candidates(&accesses[..first]).take_while(|_| Instant::now() < deadline) {
            for &(step, is_fresh) in &steps {
                let mut moved = self.inputs.clone();
                if is_fresh {
                    copy(self.model, &self.inputs, &mut moved, step);
                }
                words.iter().for_each(|word| add(self.model, &mut moved, word, step.distance));
                let Ok(behaviour) = self.model.behaviour(&moved, Picks::Usual) else { continue };
                let is_mended = first_unmappable(self.model, &behaviour.accesses).is_none_or(|next| next > first);
                if is_mended && self.is_as_good(&moved) {
                    self.inputs = moved;
                    self.moves.push(step);
                    self.places_taken += u64::from(is_fresh);
                    return true;
                }
            }
        }
        false
    }

    /// Each word that was loaded `before`, the latest first, and each register; then each two of those.
    fn candidates(&self, before: &[Access]) -> impl Iterator<Item = Vec<Word>> + use<> {
        let word_bytes = u64::from(self.model.address_mask().count_ones() / 8);
        let loads = before.iter().rev().filter(|access| access.stored.is_none() && access.bytes == word_bytes);
        let loads = loads.filter(|load| self.model.program.constant(load.address).is_none());
        let registers = self.inputs.variables.keys().filter(|name| name.starts_with('$'));
        let mut words = Vec::new();
        for word in loads.map(|load| Word::Memory(load.address)).chain(registers.cloned().map(Word::Register)) {
            if !words.contains(&word) {
                words.push(word);
            }
        }
        let count = words.len();
        let singles = (0..count).map(|index| vec![index]);
        let pairs = (0..count).flat_map(move |one| (one + 1..count).map(move |other| vec![one, other]));
        singles.chain(pairs).map(move |indices| indices.into_iter().map(|index| words[index].clone()).collect())
    }
}

fn copy(model: &Model, from: &Inputs, to: &mut Inputs, step: Move) {
    let mask = model.address_mask();
    for (&(space, address), &byte) in &from.memory {
        if step.covers(address as u64, mask) {
            to.memory.insert((space, ((address as u64).wrapping_add(step.distance) & mask).into()), byte);
        }
    }
}

/// Adds `distance` to the pointer that `word` holds.
fn add(model: &Model, inputs: &mut Inputs, word: &Word, distance: u64) {
    let mask = model.address_mask();
    match word {
        Word::Register(name) => {
            let old = &inputs.variables[name];
            let sum = (old.to_u128().unwrap_or(0) as u64).wrapping_add(distance) & mask;
            inputs.variables.insert(name.clone(), Bits::new(old.width(), sum.into()));
        }
        &Word::Memory(address) => {
            let places = (0..mask.count_ones() / 8).map(|offset| (0, u128::from(address) + u128::from(offset)));
            let byte = |place| u64::from(inputs.memory.get(&place).copied().unwrap_or(0));
            let old = places.clone().rev().fold(0, |high, place| high << 8 | byte(place));
            inputs.memory.extend(places.zip(old.wrapping_add(distance).to_le_bytes()));
        }
    }
}
