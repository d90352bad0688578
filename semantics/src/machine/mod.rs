//! Executes a function in a [`Domain`]. Nothing here names an architecture: that comes from the target's description
//! and from its [`Isa`](crate::isa::Isa).
//!
//! There is one state and no forking. Blocks run in order, each under the condition that control reaches it, and a
//! write takes effect under that condition. In the interpreter the conditions are known, so one path runs.
//!
//! Where many lanes run each instruction, the state is that of one lane, on its own path. If a value that differs between
//! lanes moves to a register that they share, the function is run again with a second lane beside the first, which has
//! registers and private memory of its own and follows the same path. Only in [`wave`] do the two part.
//!
//! | Module | Its job |
//! |---|---|
//! | `config`, `outcome` | What goes into a run, and what comes of it |
//! | `state` | Registers, the log of memory and the trace of events, as data |
//! | `site` | The keys of arbitrary values |
//! | `step` | One instruction: operands, results, undef and poison |
//! | `memory` | Pointers, loads, stores and stack slots |
//! | `promises` | The inputs that the program rules out, such as objects that overlap |
//! | `events`, `calls` | Sinks and returns; calls, the runtime library and atomics |
//! | `control` | Blocks, phis, branches and jump tables |
//! | `pieces` | Running from cut to cut, for proofs by induction |
//! | `wave` | The other lanes of a GPU |

pub(crate) mod calls;
mod config;
mod control;
pub(crate) mod events;
pub(crate) mod memory;
mod outcome;
mod pieces;
mod promises;
mod site;
pub(crate) mod state;
mod step;
mod wave;

use std::collections::BTreeMap;

pub use config::{Config, FloatChoices, Loops};
pub(crate) use memory::{Claims, Direction};
use mirtv_ir::target::Bank;
use mirtv_ir::{Function, Inst, Name, Reg, RegInfo, RegOperand};
pub use outcome::{Arrival, Doubt, Outcome, RESTS_ON_ACCURACY};
pub(crate) use pieces::{Equality, MISFIT};
pub use pieces::{Loans, PhiBits, PhiPart, PhiShape, Relation, Walk};
use rustc_hash::FxHashMap;
pub(crate) use state::Origin;
use state::{Clock, Slot, misplaced};
pub use state::{Seals, Spot};
pub(crate) use step::{Compared, Comparison, Step};
use wave::Lanes;

pub(crate) use crate::Side;
use crate::{Bits, Domain, Result, Word};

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

/// What a run must know from its start, and only an earlier run can find out. It only grows, so runs come to an end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Foresight {
    has_second_lane: bool,
}

/// One run of a function: what it has come to so far, and where it stands.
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
    lanes: Option<Lanes<'a>>,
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

impl<'a> Uses<'a> {
    fn only_definition(&self) -> Option<&'a Inst> {
        self.definition.filter(|_| self.writes == 1).map(|definition| definition.inst)
    }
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
            for vreg in inst.reads().filter_map(RegOperand::vreg) {
                uses[vreg.index()].count += 1;
            }
            for (def, position) in inst.writes().zip(0..) {
                if let Some(vreg) = def.vreg() {
                    uses[vreg.index()].writes += 1;
                    uses[vreg.index()].definition = Some(Definition { inst, index, position });
                }
            }
        }
        let mut out = Outcome::new(function, &config, truth, foresight.has_second_lane);
        out.impossible = misplaced(config.setting, truth)?;
        Ok(Machine {
            function,
            block: 0,
            start_of_piece: 0,
            block_guard: truth,
            lanes: config.in_wave.then(Lanes::new),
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

    /// Whether only a piece of the function is run.
    fn is_cut(&self) -> bool {
        matches!(self.config.loops, Loops::Cut)
    }

    fn ub_if(&mut self, condition: Word<'a>) {
        self.out.ub = self.out.ub | self.guard & condition;
    }

    /// `None` before bank selection.
    fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        let setting = self.config.setting;
        match &reg.reg {
            Reg::Physical(name) => Some(setting.layout(name).ok()?.pieces[0].bank),
            Reg::Virtual(vreg) => {
                let uses = &self.uses[vreg.index()];
                Some(setting.isa.bank(uses.class?, self.function.reg(*vreg).ty, uses.only_definition()))
            }
        }
    }

    fn select(&self, condition: Word<'a>, then: Slot<'a>, otherwise: Slot<'a>) -> Slot<'a> {
        Slot::select(condition, then, otherwise, self.out.has_second_lane)
    }
}
