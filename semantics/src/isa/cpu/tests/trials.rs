//! One state to call a case in, and what the interpreter makes of it.

use fastrand::Rng;
use mirtv_ir::Globals;
use mirtv_ir::target::{File, Piece, Registers};
use mirtv_llvm::execution::{Ending, Region, State};
use num_bigint::BigUint;

use super::Platform;
use super::cases::Case;
use super::numbers::Element;
use crate::domain::Region::Space;
use crate::machine::events::Kind;
use crate::{Bits, Concrete, Config, FloatChoices, Inputs, Outcome, Result, Setting, Side, Symbol, Word, execute};

/// Where accesses go. As many bytes again lie before it, and twice as many from it on.
pub(crate) const DATA: u64 = 0x5fff_0040;
const MARGIN: u64 = 64;

pub(super) struct Trial {
    pub state: State,
    expected: Interpreted,
}

struct Interpreted {
    is_undefined: bool,
    /// The bits of each output, and which of them are defined.
    outputs: Vec<[Bits; 2]>,
    first_address: Option<u64>,
    stored: Vec<(u64, Bits)>,
}

pub(super) fn is_modelled(case: &Case) -> bool {
    interpret(case, &Inputs::default()).is_ok()
}

impl Trial {
    pub(super) fn new(platform: &Platform, case: &Case, rng: &mut Rng) -> Trial {
        let mut state = random_state(platform, case, rng);
        let run = |state: &State| interpret(case, &inputs(platform, case, state)).unwrap();
        // An address is its base plus something, so the base can move it into the memory that is there.
        if let Some((base, address)) = case.base.as_ref().and_then(|base| Some((base, run(&state).first_address?))) {
            let wanted = DATA + if case.is_atomic || rng.bool() { 0 } else { rng.u64(..MARGIN) };
            let bytes = state.registers.get_mut(base).unwrap();
            let moved = number(bytes).wrapping_add(wanted.wrapping_sub(address)).to_le_bytes();
            *bytes = moved[..bytes.len()].to_vec();
        }
        Trial { expected: run(&state), state }
    }

    pub(super) fn inputs(&self, case: &Case) -> String {
        let shown = case.inputs.iter().map(|name| format!("${name} = {:#x}", read(case, &self.state, name).unsigned()));
        shown.collect::<Vec<_>>().join(", ")
    }

    /// Behaviour is undefined just where the machine faults.
    pub(super) fn difference(&self, case: &Case, ending: &Ending) -> Option<String> {
        let got = match (ending, self.expected.is_undefined) {
            (Ending::Faulted(_), true) => return None,
            (Ending::Returned(got), false) => got,
            (Ending::Returned(_), true) => return Some("it is undefined, and returns".into()),
            _ => return Some(format!("it ends as {ending:?}")),
        };
        for (index, (name, [expected, defined])) in case.outputs.iter().zip(&self.expected.outputs).enumerate() {
            let (got, format) = (read(case, got, name), case.makes_nans.filter(|_| index == 0));
            let bits = format.map_or(8, |format| format.bits());
            let agrees = |low| {
                let [got, expected, defined] =
                    [&got, expected, defined].map(|it| it.slice(low, bits).to_u128().unwrap());
                let is_quiet =
                    |lane| format.is_some_and(|format| format.is_nan(lane) && lane & format.quiet_bit() != 0);
                (got ^ expected) & defined == 0 || is_quiet(got) && is_quiet(expected)
            };
            if !(0..expected.width()).step_by(bits as usize).all(agrees) {
                return Some(format!("${name} is {:#x}, and not {:#x}", got.unsigned(), expected.unsigned()));
            }
        }
        let Region { address: start, mut bytes } = self.state.memory[0].clone();
        for (address, value) in &self.expected.stored {
            for (byte, low) in bytes.iter_mut().skip((address - start) as usize).zip((0..value.width()).step_by(8)) {
                *byte = value.slice(low, 8).to_u128().unwrap() as u8;
            }
        }
        (got.memory[0].bytes != bytes).then(|| format!("memory is\n{:x?}, and not\n{bytes:x?}", got.memory[0].bytes))
    }
}

fn random_state(platform: &Platform, case: &Case, rng: &mut Rng) -> State {
    let any_integers = Element::Integer(8 << rng.u32(..4));
    let lane = case.floats.filter(|_| rng.u8(..8) > 0).map_or(any_integers, Element::Float);
    let mut state = State::default();
    state.memory.push(Region { address: DATA - MARGIN, bytes: lane.fill(3 * MARGIN as usize, rng) });
    let mut last: Vec<u8> = Vec::new();
    // The outputs are filled too, so that it shows if their high bits are kept.
    for name in case.outputs.iter().chain(&case.inputs) {
        let piece = piece(case, name);
        let (bits, count) = (piece.bits().unwrap(), piece.unit_bits.unwrap().min(256) as usize / 8);
        let file = Registers::of(&platform.target).file_of_unit(&piece.unit).unwrap();
        let mut bytes = match (file, platform.flags) {
            (File::Special, Some((_, mask))) => (rng.u32(..) & mask).to_le_bytes().to_vec(),
            _ if last.len() == count && rng.u8(..6) == 0 => last.clone(),
            (File::General, _) if rng.u8(..4) > 0 => Element::Integer(bits).fill(count, rng),
            (File::General, _) => any_integers.fill(count, rng),
            _ => lane.fill(count, rng),
        };
        if platform.boxes_floats && file == File::Float {
            bytes[bits as usize / 8..].fill(0xff);
        }
        last.clone_from(&bytes);
        state.registers.insert(piece.unit.into(), bytes);
    }
    state
}

fn piece(case: &Case, name: &str) -> Piece {
    Registers::of(&case.function.target).layout(name).unwrap().pieces.remove(0)
}

fn read(case: &Case, state: &State, name: &str) -> Bits {
    let piece = piece(case, name);
    let unit = BigUint::from_bytes_le(&state.registers[piece.unit.as_str()]);
    Bits::from_integer(piece.bits().unwrap(), &(unit >> piece.low()).into())
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

fn inputs(platform: &Platform, case: &Case, state: &State) -> Inputs {
    let mut inputs = Inputs::default();
    let registers = state.registers.iter().map(|(unit, bytes)| format!("${unit}={:#x}", BigUint::from_bytes_le(bytes)));
    let globals = platform.globals.iter().map(|(name, address)| format!("@{name}={address}"));
    // The runner's vector registers have 256 bits.
    for text in registers.chain(globals).chain(["%stack.0=0x1000".into(), "vscale=4".into()]) {
        inputs.assign(&platform.target, &text).unwrap();
    }
    let Region { address, bytes } = &state.memory[0];
    inputs.memory.extend((u128::from(*address)..).map(|address| (0, address)).zip(bytes.iter().copied()));
    // What an atomic access reads is an input of its own.
    for (time, &byte) in (0..8).zip(&bytes[MARGIN as usize..]).filter(|_| case.is_atomic) {
        inputs.set_call(Symbol::Volatile, time, Bits::new(8, byte.into()));
    }
    inputs
}

fn interpret(case: &Case, inputs: &Inputs) -> Result<Interpreted> {
    let globals = Globals::default();
    let setting = Setting::new(&case.function, &case.function, &globals)?;
    let domain = Concrete::new(inputs, &|_, width| Bits::new(width, 0));
    let config =
        Config { heeds_promises: false, float_choices: FloatChoices::None, ..Config::new(Side::Source, &setting) };
    let outcome = execute(&domain, &case.function, &config)?;
    let output = |name: &String| {
        let layout = setting.layout(name).unwrap();
        let value = outcome.registers.read(&layout, 0, crate::domain::Lane::This);
        [value.bits, value.defined()].map(|word| word.known().unwrap())
    };
    let accesses = accesses(&outcome);
    let address = |word: Word| word.known().unwrap().to_u128().unwrap() as u64;
    Ok(Interpreted {
        is_undefined: outcome.ub.is_known_ones(),
        outputs: case.outputs.iter().map(output).collect(),
        first_address: accesses.first().map(|&(at, _)| address(at)),
        stored: accesses.iter().filter_map(|&(at, stored)| Some((address(at), stored?.known()?))).collect(),
    })
}

/// The address of each access to ordinary memory, and what it stores.
fn accesses<'a>(outcome: &Outcome<'a>) -> Vec<(Word<'a>, Option<Word<'a>>)> {
    let atomic = outcome.events.iter().filter_map(|event| {
        let (Kind::Call(call) | Kind::Relaxed(call)) = &event.kind else { return None };
        let argument = |name| call.arguments.iter().find(|it| it.name == name).map(|it| it.value.bits);
        Some((argument("address")?, argument("stored")))
    });
    let plain = outcome
        .memory
        .accesses(outcome.memory.logged())
        .filter(|it| matches!(it.pointer.region, Space(_)) && !it.is_atomic);
    atomic.chain(plain.map(|access| (access.pointer.address, access.stored.map(|value| value.bits)))).collect()
}
