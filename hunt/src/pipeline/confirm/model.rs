//! What the interpreter says that the source does, in a program's real memory.
//!
//! The compiler chooses the addresses of the function's own frame, so they cannot be set. The interpreter is given two
//! sets of them that differ in every bit, and a run only counts if a caller sees the same with both.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use mirtv_ir::target::Registers;
use mirtv_ir::{Arch, BlockId, Function, Inst, Name, Reg};
use mirtv_llvm::execution::Program;
use mirtv_llvm::with_register_sinks;
use mirtv_semantics::observe::{Bit, Ending, Event, Observation, Region};
use mirtv_semantics::{
    Bits, Concrete, Config, FloatChoices, Inputs, Loops, Obligation, Outcome, Place, Setting, Side, Unset, Variable,
    execute, refinement,
};

use super::Alarm;
use crate::programs::dice::Quick;

/// An epilogue may change these.
const FLAGS: [&str; 2] = ["nzcv", "eflags"];
/// The interpreter's limits: on the trips round loops, and on the values that it computes.
const ROUNDS: u32 = 10_000;
const MOST_VALUES: usize = 2_000_000;
/// How many picks of the source are tried beside the usual one.
const OTHER_PICKS: u64 = 32;
/// Where the frame is imagined, once with the bits of [`FLIP`] flipped and once with all the others.
const FRAME: Range<u64> = 0x3000_0000..0x4000_0000;
/// Keeps it away from the pointers of a counterexample, which are often small.
const FLIP: u64 = 0x2aaa_0000_0000;
/// Between two of its objects. The low bits make their addresses differ in those too.
const FRAME_STEP: u64 = 0x10_5550;

/// The interpreter, set up for one alarm and for the program that holds its code.
pub(super) struct Model<'a> {
    pub alarm: &'a Alarm<'a>,
    pub program: &'a Program,
    /// The bytes of each register unit that a call can set.
    pub units: BTreeMap<String, usize>,
    /// For the source alone, and for the source with its target.
    alone: Setting<'a>,
    pair: Setting<'a>,
    /// The units in which a caller finds what the function left there.
    results: BTreeSet<Name>,
    /// The inputs that are addresses in or of the frame.
    pub of_frame: Vec<Name>,
}

/// What a caller sees of one run of the source. A bit is `None` where it is not defined.
#[derive(PartialEq)]
pub(super) struct Behaviour {
    pub registers: Vec<Register>,
    /// In order, and without those of the frame.
    pub accesses: Vec<Access>,
    pub path: Vec<BlockId>,
    /// Whether the source picked a value for an undef or a NaN.
    pub has_picks: bool,
    /// What the model may be too strict about.
    pub doubt: Option<&'static str>,
}

#[derive(PartialEq)]
pub(super) struct Register {
    pub place: String,
    pub unit: Name,
    pub low: usize,
    pub bits: Vec<Option<bool>>,
}

#[derive(PartialEq)]
pub(super) struct Access {
    pub address: u64,
    pub bytes: u64,
    pub stored: Option<Vec<Option<bool>>>,
}

/// Values for what is left open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Picks {
    /// Zeros, and the plainest NaNs.
    Usual,
    Ones,
    Random(u64),
}

impl Picks {
    pub(super) fn others() -> impl Iterator<Item = Picks> {
        [Picks::Ones].into_iter().chain((1..OTHER_PICKS).map(Picks::Random))
    }

    fn value(self, variable: &Variable, width: u32) -> Bits {
        match (self, variable) {
            (Picks::Ones, _) => Bits::ones(width),
            (Picks::Random(seed), Variable::Arbitrary(key) | Variable::Choice { key, .. }) => {
                let mut dice = Quick::new(seed ^ key);
                Bits::from_fn(width, || u128::from(dice.number()) << 64 | u128::from(dice.number()))
            }
            _ => Bits::new(width, 0),
        }
    }
}

impl<'a> Model<'a> {
    pub(super) fn new(alarm: &'a Alarm<'a>, program: &'a Program) -> Result<Model<'a>, String> {
        let Alarm { source, target, globals, .. } = *alarm;
        let setting = |other| Setting::new(source, other, globals).map_err(cannot_interpret);
        Ok(Model {
            alarm,
            program,
            units: program.registers().collect(),
            alone: setting(source)?,
            pair: setting(target)?,
            results: result_units(source, target),
            of_frame: frame_inputs(source, target),
        })
    }

    /// The highest address.
    pub(super) fn address_mask(&self) -> u64 {
        u64::MAX >> (64 - self.alarm.source.target.pointer_bits(0))
    }

    /// With the usual picks, if that does not rest on where the frame lies.
    pub(super) fn steady_behaviour(&self, inputs: &Inputs) -> Result<Behaviour, String> {
        let usual = self.behaviour(inputs, Picks::Usual)?;
        match self.behaviour_in(inputs, Picks::Usual, !FLIP & self.address_mask()) {
            Ok(other) if other == usual => Ok(usual),
            _ => Err("its result rests on the address of its own frame or code".into()),
        }
    }

    pub(super) fn behaviour(&self, inputs: &Inputs, picks: Picks) -> Result<Behaviour, String> {
        self.behaviour_in(inputs, picks, FLIP & self.address_mask())
    }

    /// `flip` has the bits that are flipped in each address of the frame.
    fn behaviour_in(&self, inputs: &Inputs, picks: Picks, flip: u64) -> Result<Behaviour, String> {
        let has_picks = Cell::new(false);
        let free = |variable: &Variable, width| {
            has_picks.set(true);
            picks.value(variable, width)
        };
        let inputs = self.with_frame(inputs, flip);
        let unset = |unset| self.unset(unset);
        let domain = Concrete::new(&inputs, &free).with_typed_inputs(&unset).with_budget(&|work| work > MOST_VALUES);
        let outcome = execute(&domain, self.alarm.source, &config(&self.alone, picks)).map_err(cannot_interpret)?;
        let observation = (outcome.ending() == Ending::Returned).then(|| outcome.observe(Bit::Marked)).flatten();
        let observation = observation.ok_or("the source does not return on the input that can be set up")?;
        if observation.events.iter().any(|event| matches!(event, Event::Call(_) | Event::Relaxed(_))) {
            return Err("it traps, or has an atomic operation".into());
        }
        if domain.inputs_read().variables.contains_key("vscale") {
            return Err("it rests on the length of a scalable vector".into());
        }
        let demands = refinement(&outcome, &outcome).map_err(cannot_interpret)?;
        Ok(Behaviour {
            registers: demands.obligations.iter().filter_map(|obligation| self.register(obligation)).collect(),
            accesses: accesses(&observation, flip)?,
            path: outcome.path.clone(),
            has_picks: has_picks.get() || outcome.picked_early,
            doubt: demands.doubts.iter().find(|doubt| !doubt.when.is_known_zero()).map(|doubt| doubt.what),
        })
    }

    /// Whether the checker's target is seen to be wrong on this input. That may take arbitrary values
    /// which are not tried.
    pub(super) fn is_counterexample(&self, inputs: &Inputs) -> bool {
        let inputs = self.with_frame(inputs, FLIP & self.address_mask());
        let unset = |unset| self.unset(unset);
        let is_wrong = |side: Side, arbitrary: Picks| {
            let free = |variable: &Variable, width| match variable {
                Variable::Arbitrary(_) => arbitrary.value(variable, width),
                _ => Bits::new(width, 0),
            };
            let domain =
                Concrete::new(&inputs, &free).with_typed_inputs(&unset).with_budget(&|work| work > MOST_VALUES);
            let config = config(&self.pair, Picks::Usual);
            let Ok(source) = execute(&domain, self.alarm.source, &config) else { return false };
            let Ok(target) = execute(&domain, self.alarm.target, &config.for_target(side, &source)) else {
                return false;
            };
            breaks_an_obligation(&source, &target)
        };
        [Picks::Usual, Picks::Ones, Picks::Random(1)].into_iter().any(|arbitrary| is_wrong(Side::Target, arbitrary))
            || !self.alarm.is_of_value && is_wrong(Side::StrictTarget, Picks::Usual)
    }

    /// What is listed of an input: its registers and symbols, and the memory that the source reads.
    pub(super) fn listed(&self, inputs: &Inputs, behaviour: &Behaviour) -> Vec<(String, String)> {
        let is_read = |address: u128| {
            let mut loads = behaviour.accesses.iter().filter(|access| access.stored.is_none());
            loads.any(|load| (address as u64).wrapping_sub(load.address) < load.bytes)
        };
        let mut read = inputs.clone();
        read.memory.retain(|&(_, address), _| is_read(address));
        let variables = inputs.variables.iter().map(|(name, bits)| (name.to_string(), bits.to_string()));
        variables.chain(read.memory_entries()).collect()
    }

    fn with_frame(&self, inputs: &Inputs, flip: u64) -> Inputs {
        let mut inputs = inputs.clone();
        // The stack pointer comes first, and has room below it.
        let addresses = (FRAME.start.midpoint(FRAME.end)..).step_by(FRAME_STEP as usize);
        for (name, address) in self.of_frame.iter().zip(addresses) {
            inputs.variables.insert(name.clone(), Bits::new(64, ((address ^ flip) & !0xf).into()));
        }
        inputs
    }

    /// The program's constants are as the linker left them, and all else that is not set is zero.
    fn unset(&self, unset: Unset) -> Bits {
        let byte = unset.address.and_then(|address| self.program.constant(address.try_into().ok()?));
        Bits::new(unset.width, byte.unwrap_or(0).into())
    }

    /// The bits that an obligation demands of a register, if a caller sees that register.
    fn register(&self, obligation: &Obligation) -> Option<Register> {
        let Place::Register(name) = &obligation.place else { return None };
        let layout = Registers::of(&self.alarm.source.target).layout(name)?;
        let [piece] = &layout.pieces[..] else { return None };
        let (bits, cared) = (obligation.expected.bits.known()?, obligation.cared_bits().known()?);
        if !self.results.contains(&piece.unit) {
            return None;
        }
        let unit_bytes = *self.units.get(piece.unit.as_str())? as u32;
        let width = bits.width().min(8 * unit_bytes - piece.low());
        let bits = (0..width).map(|index| cared.bit(index).then(|| bits.bit(index))).collect();
        Some(Register {
            place: obligation.place.to_string(),
            unit: piece.unit.clone(),
            low: piece.low() as usize,
            bits,
        })
    }
}

/// The names of the inputs whose addresses the compiler or the linker chooses. The stack pointer comes first.
fn frame_inputs(source: &Function, target: &Function) -> Vec<Name> {
    let description = source.target.description();
    let mut registers: Vec<&str> = [description.stack_pointer, description.link].into_iter().flatten().collect();
    if source.target.arch() == Arch::RiscV {
        // The global pointer and the thread pointer.
        registers.extend(["x3", "x4"]);
    }
    let registers = registers.into_iter().flat_map(|name| units(source, name)).map(|unit| format!("${unit}"));
    let slots = source.stack.iter().chain(&target.stack).filter(|slot| !slot.fixed);
    let slots = BTreeSet::from_iter(slots.map(|slot| format!("%stack.{}", slot.id)));
    let pool = BTreeSet::from_iter(source.pool.iter().chain(&target.pool).map(|entry| format!("%const.{}", entry.id)));
    registers.chain(slots).chain(pool).map(Name::from).collect()
}

fn config<'a>(setting: &'a Setting<'a>, picks: Picks) -> Config<'a> {
    let float_choices = if picks == Picks::Usual { FloatChoices::None } else { FloatChoices::All };
    Config { loops: Loops::Unroll(ROUNDS), trace: true, float_choices, ..Config::new(Side::Source, setting) }
}

fn breaks_an_obligation<'a>(source: &Outcome<'a>, target: &Outcome<'a>) -> bool {
    refinement(source, target).is_ok_and(|demands| {
        demands.excused.is_known_zero() && demands.obligations.iter().any(|it| !it.wrong_bits().is_known_zero())
    })
}

fn accesses(observation: &Observation, flip: u64) -> Result<Vec<Access>, String> {
    let defined = |bit: &Bit| if let Bit::Is(value) = bit { Some(*value) } else { None };
    let mut accesses = Vec::new();
    for access in observation.accesses.iter().filter(|access| !FRAME.contains(&(access.address as u64 ^ flip))) {
        if access.region != Region::Space(0) {
            return Err("it uses another address space".into());
        }
        let stored = access.stored.as_ref().map(|stored| stored.value.iter().map(defined).collect());
        accesses.push(Access { address: access.address as u64, bytes: access.bytes.into(), stored });
    }
    Ok(accesses)
}

/// Those that a return names once the function is compiled, but for the flags and those that an epilogue restores.
fn result_units(source: &Function, target: &Function) -> BTreeSet<Name> {
    let mask = match source.target.arch() {
        Arch::AArch64 => "csr_aarch64_aapcs",
        Arch::RiscV => "csr_ilp32d_lp64d",
        _ => "csr_64",
    };
    let saved = source.target.description().mask(mask).into_iter().flat_map(|mask| mask.kept());
    let saved: BTreeSet<Name> = saved.flat_map(|name| units(source, &name)).collect();
    let compiled = with_register_sinks(target);
    let returns = source.insts().chain(compiled.as_ref().unwrap_or(target).insts()).filter(|inst| inst.is_return());
    let named = physical_reads(returns).flat_map(|name| units(source, name));
    named.filter(|unit| !saved.contains(unit) && !FLAGS.contains(&unit.as_str())).collect()
}

pub(super) fn physical_reads<'f>(insts: impl Iterator<Item = &'f Inst>) -> impl Iterator<Item = &'f Name> {
    insts.flat_map(Inst::reads).filter_map(|operand| match &operand.reg {
        Reg::Physical(name) => Some(name),
        Reg::Virtual(_) => None,
    })
}

/// Those that a register lies in.
fn units(function: &Function, register: &str) -> Vec<Name> {
    let pieces = Registers::of(&function.target).layout(register).into_iter().flat_map(|layout| layout.pieces);
    pieces.map(|piece| piece.unit).collect()
}

fn cannot_interpret(why: impl std::fmt::Display) -> String {
    format!("the interpreter cannot run it: {why}")
}
