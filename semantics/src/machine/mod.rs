//! Executes a function in a [`Domain`]. Nothing here names an architecture: that comes from the target's description
//! and from its [`Isa`](crate::isa::Isa).
//!
//! There is one state and no forking. Blocks run in order, each under the condition that control reaches it, and a
//! write takes effect under that condition. In the interpreter the conditions are known, so one path runs.
//!
//! Where many lanes run each instruction, the state is that of one lane, on its own path. If a value that differs between
//! lanes moves to a register that they share, the function is run again with a second lane beside the first, which has
//! registers and private memory of its own and follows the same path. Only in [`wave`] do the two part.

mod access;
mod aliasing;
mod allocation;
mod blocks;
pub(crate) mod calls;
mod comparisons;
mod constants;
mod consumed;
mod control;
pub(crate) mod events;
mod freedom;
mod high_bits;
mod invariant;
mod lanes;
mod last_call;
mod liveness;
mod marks;
pub(crate) mod memory;
mod objects;
mod operands;
mod outcome;
mod pieces;
mod promises;
mod refusal;
pub(crate) mod registers;
mod seals;
mod slot;
mod spans;
mod spots;
mod step;
mod switches;
mod touches;
mod wave;
mod windows;

use std::collections::BTreeMap;
use std::rc::Rc;

pub(crate) use access::{Claims, Direction};
pub(crate) use comparisons::{Compared, Comparison};
pub(crate) use consumed::is_ambient;
use events::{Clock, Trace};
pub use freedom::FloatChoices;
pub(crate) use invariant::MISFIT;
pub use invariant::{PhiBits, PhiPart, PhiShape, Relation};
use mirtv_ir::target::Bank;
use mirtv_ir::{Function, Inst, Name, Reg, RegInfo, RegOperand, VReg};
pub use outcome::{Doubt, Outcome};
pub use pieces::{Arrival, Loans, Walk};
use rustc_hash::{FxHashMap, FxHashSet};
pub use seals::Seals;
pub(crate) use slot::{Origin, Slot, Taint};
pub use spots::{Cell, Spot};
pub(crate) use step::Step;

use crate::{Bits, Domain, Result, Setting, Word};

/// How many instructions of one execution may be run again for a fresh pick of undef.
const REDRAWS: u32 = 2000;

/// Runs `function`, which must have passed the verifier and be on the side of the setting that `config` says.
pub fn execute<'a>(domain: &'a dyn Domain, function: &'a Function, config: &Config<'a>) -> Result<Outcome<'a>> {
    let mut foresight = Foresight { has_second_lane: config.in_wave };
    loop {
        let mut machine = Machine::new(domain, function, config.clone(), foresight)?;
        if config.heeds_promises {
            machine.undefine_exposed_slots();
        }
        machine.run()?;
        if machine.learned() == foresight {
            machine.finish()?;
            return Ok(machine.out);
        }
        foresight = machine.learned();
    }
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
    /// Stop at the next cut. Only a [`Walk`] does so.
    Cut,
    /// Go through these blocks, by their places, and stop after the phis of the last unless it is an exit. An input that
    /// takes another path, or on which a call does not return, counts as unfinished.
    Along(&'a [usize]),
}

/// Sees each computed value, and may return bits with no choice in them that agree with it where it is defined.
/// The second argument says whether the value rests on a choice, which such bits then settle for all of its uses.
type Replace<'a> = dyn Fn(&crate::Value<'a>, bool) -> Option<Word<'a>> + 'a;

#[derive(Clone)]
pub struct Config<'a> {
    pub side: Side,
    pub setting: &'a Setting<'a>,
    pub loops: Loops<'a>,
    /// Whether two lanes are run as a wave runs them. The domain must know its values.
    pub in_wave: bool,
    /// For a target in a wave, whether its second lane may have undefined behaviour in the source that was not seen.
    pub source_lost_lane: bool,
    /// Keep each instruction's results.
    pub trace: bool,
    /// Whether a path ends once its behaviour is known to be undefined.
    pub stops_when_undefined: bool,
    /// Whether [`Outcome::impossible`] also holds where objects overlap or constants are written, which is costly.
    pub heeds_promises: bool,
    pub replace: Option<&'a Replace<'a>>,
    /// Whether a target's poison is a mark that spreads. That covers each value that it may have, and leaves the target's
    /// bits as the source's are.
    pub marks_poison: bool,
    pub seals: Seals,
    /// Whether a source picks its undef before a shift by a variable, in place of shifting the marks. It then has fewer
    /// behaviours, and a result that is easier to compare.
    pub picks_before_shifts: bool,
    pub float_choices: FloatChoices,
    /// For a source, the products that its target is seen to fuse.
    pub fused_by_target: Option<Rc<FxHashSet<[u32; 3]>>>,
    /// For a target, the volatile accesses of its source. A load that it splits then reads what the source's did.
    pub volatile_of_source: Rc<Trace<'a>>,
}

impl<'a> Config<'a> {
    /// Unrolls loops for no trip.
    pub fn new(side: Side, setting: &'a Setting<'a>) -> Self {
        Config {
            side,
            setting,
            loops: Loops::Unroll(0),
            in_wave: false,
            source_lost_lane: false,
            trace: false,
            stops_when_undefined: false,
            heeds_promises: true,
            replace: None,
            marks_poison: false,
            seals: Seals::None,
            picks_before_shifts: false,
            float_choices: FloatChoices::All,
            fused_by_target: None,
            volatile_of_source: Rc::default(),
        }
    }

    /// The same for the target of `source`.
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

    /// The same for another run of `source`, which is to do as `target` does.
    pub fn for_second_run(&self, source: &Outcome<'a>, target: &Outcome<'a>) -> Self {
        let fused_by_target = (!target.fused.is_empty()).then(|| target.fused.clone().into());
        Config { fused_by_target, seals: source.memory.seals_to_follow(), ..self.clone() }
    }
}

/// What a run must know from its start, and only an earlier run can find out. It only grows, so runs come to an end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Foresight {
    has_second_lane: bool,
}

pub(crate) struct Machine<'a> {
    function: &'a Function,
    config: Config<'a>,
    out: Outcome<'a>,
    vregs: Vec<Option<Slot<'a>>>,
    uses: Vec<Uses<'a>>,
    /// Whether control reaches the instruction at hand.
    guard: Word<'a>,
    clock: Clock<'a>,
    /// The block at hand, by its place, and whether control reaches its start.
    block: usize,
    block_guard: Word<'a>,
    /// The block in which the piece that is run has its cut.
    start_of_piece: usize,
    /// Only in a wave.
    lanes: Option<wave::Lanes<'a>>,
    /// The addresses of the globals of address space 0 that have been named.
    globals: BTreeMap<Name, Word<'a>>,
    needs_second_lane: bool,
    redraws_left: u32,
    /// In a walk, what the source picked when no bits were replaced, by key.
    picks: FxHashMap<u64, Word<'a>>,
    /// The last flags that a comparison has set.
    comparison: Option<(Word<'a>, Comparison<'a>)>,
    /// For a carry, and whether it is a borrow, the operands that it comes of.
    carries: FxHashMap<(u32, bool), [Word<'a>; 2]>,
}

/// How a virtual register is defined and used.
#[derive(Clone, Copy, Default)]
struct Uses<'a> {
    count: u32,
    writes: u32,
    /// Whether its instruction has been seen to touch memory.
    is_from_memory: bool,
    /// In a walk, whether a later piece may use it.
    is_kept: bool,
    definition: Option<Definition<'a>>,
    /// The bank and width of its class, if that is described.
    class: Option<(Bank, Option<u32>)>,
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    inst: &'a Inst,
    /// The instruction's index in the function.
    index: u32,
    /// Which of its results the register is.
    position: u32,
}

impl<'a> Machine<'a> {
    fn new(domain: &'a dyn Domain, function: &'a Function, config: Config<'a>, foresight: Foresight) -> Result<Self> {
        let truth = Word::constant(domain, Bits::new(1, 1));
        let setting = config.setting;
        let class = |info: &RegInfo| setting.registers.class(info.class.as_deref()?, setting.isa.lanes());
        let mut uses: Vec<Uses> =
            function.regs.iter().map(|info| Uses { class: class(info), ..Uses::default() }).collect();
        for (inst, index) in function.insts().zip(0..).filter(|(inst, _)| !inst.is_debug()) {
            inst.reads().filter_map(|reg| reg.vreg()).for_each(|vreg| uses[vreg.index()].count += 1);
            for (def, position) in inst.writes().zip(0..) {
                if let Some(vreg) = def.vreg() {
                    uses[vreg.index()].writes += 1;
                    uses[vreg.index()].definition = Some(Definition { inst, index, position });
                }
            }
        }
        let mut out = Outcome::new(function, &config, truth, foresight.has_second_lane);
        out.impossible = objects::misplaced(config.setting, truth)?;
        Ok(Machine {
            function,
            block: 0,
            start_of_piece: 0,
            block_guard: truth,
            lanes: config.in_wave.then(wave::Lanes::new),
            config,
            out,
            vregs: vec![None; function.regs.len()],
            uses,
            guard: truth,
            clock: Clock::start(truth),
            globals: BTreeMap::new(),
            needs_second_lane: foresight.has_second_lane,
            redraws_left: REDRAWS,
            picks: FxHashMap::default(),
            comparison: None,
            carries: FxHashMap::default(),
        })
    }

    fn learned(&self) -> Foresight {
        Foresight { has_second_lane: self.needs_second_lane }
    }

    fn finish(&mut self) -> Result<()> {
        self.out.memory.check_windows(self.config.setting)?;
        self.out.plainly_excused = self.out.ub | self.out.impossible;
        self.out.ub = self.out.ub | self.out.halts.when;
        self.grant_arguments();
        if !self.config.heeds_promises {
            return Ok(());
        }
        if !self.is_cut() {
            self.release_exposed_slots();
        }
        self.heed_promises()
    }

    fn is_cut(&self) -> bool {
        matches!(self.config.loops, Loops::Cut)
    }

    /// A source whose slots keep their bytes has fewer behaviours, and is more like a target that has lost the markers.
    fn ignores_lifetimes(&self) -> bool {
        self.is_cut() && self.config.side == Side::Source && !self.config.setting.target_has_markers
    }

    fn ub_if(&mut self, condition: Word<'a>) {
        self.out.ub = self.out.ub | self.guard & condition;
    }

    /// Sets a virtual register on the paths that reach here.
    fn define(&mut self, vreg: VReg, new: Slot<'a>) {
        let old = self.vregs[vreg.index()].filter(|_| !self.guard.is_known_ones() && !self.is_cut());
        self.vregs[vreg.index()] = Some(old.map_or(new, |old| self.select(self.guard, new, old)));
    }

    /// `None` before bank selection.
    fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        let setting = self.config.setting;
        match &reg.reg {
            Reg::Physical(name) => Some(setting.layout(name).ok()?.pieces[0].bank),
            Reg::Virtual(vreg) => {
                let uses = &self.uses[vreg.index()];
                let definition = uses.definition.filter(|_| uses.writes == 1).map(|definition| definition.inst);
                Some(setting.isa.bank(uses.class?, self.function.reg(*vreg).ty, definition))
            }
        }
    }

    fn select(&self, condition: Word<'a>, then: Slot<'a>, otherwise: Slot<'a>) -> Slot<'a> {
        Slot::select(condition, then, otherwise, self.out.has_second_lane)
    }
}
