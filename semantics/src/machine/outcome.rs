//! What an execution comes to.

use std::collections::BTreeMap;

use mirtv_ir::target::Bank;
use mirtv_ir::{BlockId, FloatFormat, Function, Name, VReg};
use rustc_hash::FxHashSet;

use super::config::{Config, Loops};
use super::state::{Constants, Grant, Halts, Memory, NamedRegisters, RegisterFile, Trace};
use crate::domain::Lane;
use crate::{Bits, Cut, Inexact, Setting, Side, Value, Word};

/// All that can be observed of an execution.
pub struct Outcome<'a> {
    /// Whether it has undefined behaviour.
    pub ub: Word<'a>,
    /// Whether the input cannot occur, as one that puts two objects in one place.
    pub impossible: Word<'a>,
    /// The part of those two that excuses everything and costs little, which a prover does well to assume false.
    pub plainly_excused: Word<'a>,
    /// Whether it was still in a loop at the bound.
    pub unfinished: Word<'a>,
    /// Whether some value computed from undef was used twice, but could not be picked anew.
    pub approximate: bool,
    /// Whether [`Config::picks_before_shifts`] or [`Config::float_choices`] made a difference.
    pub picked_early: bool,
    /// For a piece, the cuts that it may get to.
    pub arrivals: Vec<Arrival<'a>>,
    /// For a piece, the bits of each virtual register that it sets, and each address that a CPU's instruction adds up.
    pub values: Vec<Word<'a>>,
    /// Those of them that a later piece may use.
    pub kept: Vec<Word<'a>>,
    /// How many calls were made before behaviour became undefined, in a domain that knows.
    pub calls_while_defined: u32,
    /// The index of the instruction at which behaviour became undefined. Kept only with the trace.
    pub first_undefined: Option<usize>,
    /// Each block that was entered. Kept only with the trace.
    pub path: Vec<BlockId>,
    /// For a source, the bytes that a target may touch though it does not.
    pub(crate) grants: Vec<Grant<'a>>,
    pub(crate) halts: Halts<'a>,
    pub(crate) doubts: Vec<Doubt<'a>>,
    /// How often each uninterpreted function on floats was computed.
    pub(crate) inexact: BTreeMap<(Inexact, FloatFormat), usize>,
    /// The operands of each fused multiply-add.
    pub(super) fused: FxHashSet<[u32; 3]>,
    pub(crate) side: Side,
    /// Whether it is that of one piece of the function.
    pub(crate) is_piece: bool,
    pub(crate) setting: &'a Setting<'a>,
    pub(crate) registers: RegisterFile<'a>,
    /// The physical registers that are written or returned.
    pub(crate) observed: NamedRegisters,
    pub(crate) events: Trace<'a>,
    pub(crate) memory: Memory<'a>,
    pub(super) has_second_lane: bool,
    /// Whether a run as a wave has not followed its second lane to the end.
    pub has_lost_lane: bool,
    /// The physical registers that are read. Kept only with the trace, as is each instruction's last results.
    pub(super) read: NamedRegisters,
    pub(super) results: Vec<Vec<Value<'a>>>,
    /// Each write to a physical register: the instruction's index, the name and the width. Kept only with the trace.
    pub(crate) register_writes: Vec<(usize, Name, u32)>,
}

/// Control getting to a cut.
pub struct Arrival<'a> {
    pub cut: Cut,
    pub guard: Word<'a>,
    /// What the phis there receive.
    pub phis: Vec<Value<'a>>,
    pub(crate) time: Word<'a>,
}

/// Why nothing can be said where the two sides compute with different uninterpreted functions.
pub const RESTS_ON_ACCURACY: &str = "the lowering rests on the accuracy of an estimate or of a library function";

/// Where `when` holds, the model demands more than LLVM may. A proof stands, and a counterexample there does not.
#[derive(Clone, Copy)]
pub struct Doubt<'a> {
    pub what: &'static str,
    pub when: Word<'a>,
    /// Whether it is about a promise of the IR, which the checker could not rule out that a pass has used.
    pub is_of_promise: bool,
}

impl<'a> Doubt<'a> {
    pub(crate) fn new(what: &'static str, when: Word<'a>) -> Self {
        Doubt { what, when, is_of_promise: false }
    }
}

impl<'a> Outcome<'a> {
    pub(super) fn new(function: &Function, config: &Config<'a>, truth: Word<'a>, has_second_lane: bool) -> Self {
        let mut memory = Memory::default();
        // The bytes of constants are a promise, like any other.
        if config.heeds_promises {
            memory.constants = Constants::of(config.setting, truth);
        }
        Outcome {
            ub: !truth,
            impossible: !truth,
            plainly_excused: !truth,
            halts: Halts::never(truth),
            unfinished: !truth,
            approximate: false,
            picked_early: false,
            arrivals: Vec::new(),
            values: Vec::new(),
            kept: Vec::new(),
            calls_while_defined: 0,
            first_undefined: None,
            path: Vec::new(),
            grants: Vec::new(),
            register_writes: Vec::new(),
            doubts: Vec::new(),
            inexact: BTreeMap::new(),
            fused: FxHashSet::default(),
            side: config.side,
            is_piece: matches!(config.loops, Loops::Cut),
            setting: config.setting,
            registers: RegisterFile::new(config.setting, truth),
            observed: NamedRegisters::default(),
            events: Trace::default(),
            memory,
            has_second_lane,
            has_lost_lane: false,
            read: NamedRegisters::default(),
            results: vec![Vec::new(); if config.trace { function.insts().count() } else { 0 }],
        }
    }

    /// Whether it is that of a piece with a seal before its last access.
    pub fn is_sealed(&self) -> bool {
        self.memory.seals().first().is_some_and(|&place| place + 1 < self.memory.logged())
    }

    pub(crate) fn truth(&self) -> Word<'a> {
        self.registers.truth
    }

    pub(crate) fn doubt(&mut self, what: &'static str, when: Word<'a>) {
        self.add_doubt(Doubt::new(what, when));
    }

    /// Says that where `when` holds, the input may break a promise of the IR that is not modelled.
    pub(crate) fn doubt_of_promise(&mut self, what: &'static str, when: Word<'a>) {
        self.add_doubt(Doubt { what, when, is_of_promise: true });
    }

    fn add_doubt(&mut self, new: Doubt<'a>) {
        match self.doubts.iter_mut().find(|doubt| doubt.what == new.what) {
            Some(doubt) => doubt.when = doubt.when | new.when,
            None => self.doubts.push(new),
        }
    }

    /// For each instruction, its results when it last ran. Needs [`Config::trace`] and a domain that knows them.
    pub fn trace(&self) -> Vec<Vec<String>> {
        self.results.iter().map(|values| values.iter().filter_map(Value::show).collect()).collect()
    }

    /// The first result of an instruction when it last ran. Needs [`Config::trace`].
    pub fn last_result(&self, index: usize) -> Option<Value<'a>> {
        self.results.get(index)?.first().copied()
    }

    /// What a phi last held, as a piece would be handed it. Needs [`Config::trace`].
    pub fn last_of_phi(&self, index: usize, phi: VReg) -> Option<Value<'a>> {
        let value = self.last_result(index)?;
        let own_bit = value.lane_bit.filter(|_| self.setting.wave(self.side).is_only_mask(phi));
        Some(own_bit.map_or(value, |bit| Value { poison: value.has_poison(), ..bit.into() }))
    }

    /// The initial values of the registers that were read, by the names that the function uses, in a domain that
    /// knows them. Needs [`Config::trace`].
    pub fn register_inputs(&self) -> Vec<(String, Bits)> {
        let start = RegisterFile::new(self.setting, self.truth());
        let input = |name: &Name, width: u32, lane: Lane| {
            let layout = self.setting.layout(name).ok()?;
            let bits = start.read(&layout, width, lane).bits.known()?;
            let is_own = lane == Lane::This || layout.pieces[0].bank == Bank::PerLane;
            is_own.then(|| (format!("{}${name}", lane.prefix()), bits))
        };
        let lanes: &[Lane] = if self.has_second_lane { &[Lane::This, Lane::Other] } else { &[Lane::This] };
        let named = lanes.iter().flat_map(|&lane| self.read.iter().map(move |(name, width)| (name, *width, lane)));
        named.filter_map(|(name, width, lane)| input(name, width, lane)).collect()
    }
}

/// What one run tells the next.
impl<'a> Config<'a> {
    /// This configuration for the target of `source`.
    pub fn for_target(&self, side: Side, source: &Outcome<'a>) -> Self {
        let (volatile_of_source, seals) = (source.events.only_volatile().into(), source.memory.seals_to_follow());
        Config {
            side,
            replace: None,
            volatile_of_source,
            seals,
            source_lost_lane: source.has_lost_lane,
            ..self.clone()
        }
    }

    /// This configuration for another run of `source`, which is to do as `target` does.
    pub fn for_second_run(&self, source: &Outcome<'a>, target: &Outcome<'a>) -> Self {
        let fused_by_target = (!target.fused.is_empty()).then(|| target.fused.clone().into());
        Config { fused_by_target, seals: source.memory.seals_to_follow(), ..self.clone() }
    }
}
