//! Executes a function in a [`Domain`].
//!
//! There is one state and no forking. Blocks run in order, each under the condition that control reaches it, and a
//! write takes effect under that condition. In the interpreter the conditions are known, so one path runs.
//!
//! On AMDGPU the state is that of one lane. If a value that differs between lanes moves to an sgpr, the function is run
//! again with a second lane beside the first, which has vgprs of its own and follows the same path.

mod control;
pub(crate) mod memory;
mod operands;
pub(crate) mod registers;
mod step;

use mirtv_ir::{Arch, BlockId, Function, Inst, Name, Target, VReg};

use crate::amdgpu::Gpu;
use crate::inputs::OTHER_LANE;
use crate::{Bits, Domain, Result, Value, Word};
use memory::Memory;
use registers::{Layout, RegisterFile};
pub(crate) use step::Step;

/// Runs `function`, which must have passed the verifier.
pub fn execute<'a>(domain: &'a dyn Domain, function: &'a Function, config: &Config<'a>) -> Result<Outcome<'a>> {
    let mut machine = Machine::new(domain, function, config.clone(), 1)?;
    machine.run()?;
    if machine.needs_second_lane {
        machine = Machine::new(domain, function, config.clone(), 2)?;
        machine.run()?;
    }
    machine.out.memory.check_aliasing(machine.config.target)?;
    Ok(machine.out)
}

/// How undef and poison are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// They are marks, and the checker picks the value of undef.
    Source,
    /// Each is an arbitrary value, fixed where it arises.
    Target,
    /// They are marks, and undef is an arbitrary value at each use.
    StrictTarget,
}

#[derive(Clone, Copy)]
pub enum Loops<'a> {
    /// Take at most so many edges that close a cycle.
    Unroll(u32),
    /// Run each loop's body once, from any state: its header forgets memory, and its phis take these values.
    /// The arguments are the header, the phi's position and its width; `None` gives an arbitrary value.
    Cut(&'a dyn Fn(BlockId, usize, u32) -> Vec<(u32, Option<Word<'a>>)>),
}

type Replace<'a> = dyn Fn(&Value<'a>, bool) -> Option<Word<'a>> + 'a;

#[derive(Clone)]
pub struct Config<'a> {
    pub side: Side,
    pub target: &'a Target,
    pub loops: Loops<'a>,
    /// Keep each instruction's results.
    pub trace: bool,
    /// Sees each computed value, and may return bits with no choice in them that agree with it where it is defined.
    /// The second argument says whether the value rests on a choice, which such bits then settle for all of its uses.
    pub replace: Option<&'a Replace<'a>>,
}

impl<'a> Config<'a> {
    pub fn new(side: Side, target: &'a Target) -> Self {
        Config { side, target, loops: Loops::Unroll(4), trace: false, replace: None }
    }
}

/// All that can be observed of an execution.
pub struct Outcome<'a> {
    /// Whether it has undefined behaviour.
    pub ub: Word<'a>,
    /// Whether it was still in a loop at the bound.
    pub unfinished: Word<'a>,
    /// Whether some value computed from undef was used twice, but could not be picked anew.
    pub approximate: bool,
    /// Each time that control entered a loop's header.
    pub visits: Vec<Visit<'a>>,
    /// Whether loops were cut, not unrolled.
    pub(crate) is_cut: bool,
    pub(crate) side: Side,
    pub(crate) target: &'a Target,
    pub(crate) registers: RegisterFile<'a>,
    /// The physical registers that are written or returned, with their widths.
    pub(crate) observed: Vec<(Name, u32)>,
    pub(crate) sinks: Vec<Sink<'a>>,
    pub(crate) memory: Memory<'a>,
    /// The physical registers that are read, with their widths. Kept only with the trace.
    read: Vec<(Name, u32)>,
    lanes: usize,
    results: Vec<Vec<Value<'a>>>,
}

/// Control entering a loop's header.
pub struct Visit<'a> {
    pub header: BlockId,
    /// The edges that close a cycle which were taken before.
    pub round: u32,
    pub guard: Word<'a>,
    /// What the header's phis receive.
    pub phis: Vec<Value<'a>>,
    /// How many memory accesses and sinks came before.
    pub(crate) accesses: usize,
    pub(crate) sinks: Word<'a>,
}

/// An operand of an instruction that only keeps values alive.
pub(crate) struct Sink<'a> {
    pub guard: Word<'a>,
    /// How many such operands came before on this path.
    pub position: Word<'a>,
    pub name: String,
    pub value: Value<'a>,
    /// Whether the register is in AMDGPU's vcc bank.
    pub is_lane_bit: bool,
    /// This lane's bit, for a selected register that could be a lane mask.
    pub as_lane_bit: Option<Value<'a>>,
}

impl Outcome<'_> {
    /// For each instruction, its results when it last ran. Needs [`Config::trace`] and a domain that knows them.
    pub fn trace(&self) -> Vec<Vec<String>> {
        self.results.iter().map(|values| values.iter().filter_map(Value::show).collect()).collect()
    }

    /// The initial values of the registers that were read, by the names that the function uses, in a domain that
    /// knows them. Needs [`Config::trace`].
    pub fn register_inputs(&self) -> Vec<(String, Bits)> {
        let start = RegisterFile { written: Default::default(), ..self.registers.clone() };
        let mut inputs = Vec::new();
        for (lane, prefix) in ["", OTHER_LANE].iter().enumerate().take(self.lanes) {
            for (name, width) in self.read.iter().filter(|(name, _)| lane == 0 || registers::is_per_lane(name)) {
                let bits = Layout::of(self.target, name)
                    .ok()
                    .and_then(|layout| start.read(&layout, *width, lane).bits.known());
                inputs.extend(bits.map(|bits| (format!("{prefix}${name}"), bits)));
            }
        }
        inputs
    }
}

/// A register's value in each lane. With one lane, or a uniform value, both are the same.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub lanes: [Value<'a>; 2],
    pub taint: Taint,
}

/// What a value may depend on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Taint {
    /// A vgpr input, so that it may differ between lanes.
    pub divergent: bool,
    /// A pick for undef that no freeze has fixed.
    pub picked: bool,
    pub origin: Origin,
}

/// The function's own object that a pointer was derived from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    #[default]
    None,
    Stack(u32),
    Pool(u32),
    /// Some such object, by way of an operation that we do not follow.
    Lost,
}

impl Taint {
    pub(crate) fn join(self, other: Taint) -> Taint {
        let origin = if self.origin == other.origin { self.origin } else { Origin::Lost };
        Taint { divergent: self.divergent | other.divergent, picked: self.picked | other.picked, origin }
    }
}

pub(crate) struct Machine<'a> {
    domain: &'a dyn Domain,
    function: &'a Function,
    config: Config<'a>,
    gpu: Option<Gpu<'a>>,
    out: Outcome<'a>,
    vregs: Vec<Option<Slot<'a>>>,
    uses: Vec<Uses<'a>>,
    /// Whether control reaches the instruction at hand.
    guard: Word<'a>,
    /// How many sink operands have been passed.
    sink_count: Word<'a>,
    needs_second_lane: bool,
    /// How many more instructions may be run again for a fresh pick of undef.
    redraws_left: u32,
}

/// How a virtual register is defined and used.
#[derive(Clone, Copy, Default)]
struct Uses<'a> {
    count: u32,
    writes: u32,
    /// The instruction, its index in the function, and which of its results this is.
    definition: Option<(&'a Inst, usize, usize)>,
}

impl<'a> Machine<'a> {
    fn new(domain: &'a dyn Domain, function: &'a Function, config: Config<'a>, lanes: usize) -> Result<Self> {
        let truth = Word::constant(domain, Bits::new(1, 1));
        let gpu = (config.target.arch() == Arch::Amdgpu).then(|| Gpu::new(config.target, truth)).transpose()?;
        let mut uses = vec![Uses::default(); function.regs.len()];
        for (index, inst) in function.insts().enumerate().filter(|(_, inst)| !inst.is_debug()) {
            inst.reads().filter_map(|reg| reg.vreg()).for_each(|vreg| uses[vreg.index()].count += 1);
            for (position, def) in inst.defs.iter().enumerate() {
                if let Some(vreg) = def.vreg() {
                    uses[vreg.index()].writes += 1;
                    uses[vreg.index()].definition = Some((inst, index, position));
                }
            }
        }
        let out = Outcome {
            ub: !truth,
            unfinished: !truth,
            approximate: false,
            visits: Vec::new(),
            is_cut: matches!(config.loops, Loops::Cut(_)),
            side: config.side,
            target: config.target,
            registers: RegisterFile { written: Default::default(), exec: None, truth },
            observed: Vec::new(),
            sinks: Vec::new(),
            memory: Memory::default(),
            read: Vec::new(),
            lanes,
            results: vec![Vec::new(); if config.trace { function.insts().count() } else { 0 }],
        };
        let (vregs, sink_count) = (vec![None; function.regs.len()], truth.number(32, 0));
        Ok(Machine {
            domain,
            function,
            config,
            gpu,
            out,
            vregs,
            uses,
            guard: truth,
            sink_count,
            needs_second_lane: false,
            redraws_left: 2000,
        })
    }

    /// Sets a virtual register on the paths that reach here.
    fn define(&mut self, vreg: VReg, new: Slot<'a>) {
        let old = self.vregs[vreg.index()].filter(|_| !self.guard.is_known_ones());
        self.vregs[vreg.index()] = Some(old.map_or(new, |old| Slot::select(self.guard, new, old, self.out.lanes)));
    }
}

impl<'a> Slot<'a> {
    fn select(condition: Word<'a>, then: Self, otherwise: Self, lanes: usize) -> Self {
        let at = |lane: usize| Value::select(condition, then.lanes[lane], otherwise.lanes[lane]);
        let first = at(0);
        Slot { lanes: [first, if lanes == 2 { at(1) } else { first }], taint: then.taint.join(otherwise.taint) }
    }
}
