//! [`Step`], through which a meaning reads its operands and has its effects.
//!
//! Its methods lie with their subjects: here for registers and marks, and in the folders beside this one for memory,
//! calls, branches and other lanes.

mod comparisons;
mod consumed;
mod evaluation;
mod high_bits;
mod liveness;
mod marks;
mod open_floats;
mod operands;
mod refusal;
mod results;
mod shapes;

pub(crate) use comparisons::{Compared, Comparison};
use consumed::Consumed;
pub(super) use evaluation::Effects;
use mirtv_ir::{BlockId, Flags, Function, Inst, Op, Operand, Reg, Target};
use smallvec::SmallVec;

use super::Machine;
use super::site::Site;
use super::state::{Clock, Origin, Taint};
use crate::domain::Lane;
use crate::isa::Isa;
use crate::key::mix;
use crate::{Bits, Halt, Result, Setting, Side, Value, Word, generic};

/// The first that is taken counts.
pub(super) type Branches<'a> = SmallVec<[Branch<'a>; 1]>;

#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    pub to: BlockId,
    pub taken: Word<'a>,
    /// Whether `taken` rests on a pick for undef.
    pub is_picked: bool,
}

/// One instruction in one lane: all that a meaning can do.
///
/// A computing meaning takes its operands through [`Step::plain`] and gives its result through [`Step::computed`],
/// which is poison if anything that was read since the last result was, or if [`Step::poison_if`] said so.
pub(crate) struct Step<'m, 'a> {
    pub(super) machine: &'m mut Machine<'a>,
    pub inst: &'a Inst,
    pub(super) site: Site,
    pub(super) lane: Lane,
    pub(super) depth: u32,
    /// Of all that has been read, which the results inherit.
    pub taint: Taint,
    /// Whether the result points into the object that an operand does, as a copy or an offset from it does.
    pub keeps_origin: bool,
    /// Whether something has been read that each lane has of its own.
    pub(super) read_per_lane: bool,
    /// Whether its results are those of the first active lane.
    pub(super) gathers: bool,
    pub(super) touched_memory: bool,
    /// Whether its accesses are those of an atomic event.
    pub(super) is_atomic: bool,
    pub(super) results: SmallVec<[Value<'a>; 2]>,
    pub(super) poisoned: Option<Word<'a>>,
    /// The operands with the flag `undef` that have been read.
    pub(super) undef_reads: Vec<(Reg, Value<'a>)>,
    pub(super) consumed: Consumed,
    pub(super) branches: Branches<'a>,
    keys: u64,
    /// How many values have been left open about floats.
    pub(super) opened: u64,
}

impl<'m, 'a> Step<'m, 'a> {
    pub(super) fn new(machine: &'m mut Machine<'a>, inst: &'a Inst, site: Site, lane: Lane, depth: u32) -> Self {
        Step {
            machine,
            inst,
            site,
            lane,
            depth,
            taint: Taint::default(),
            keeps_origin: false,
            read_per_lane: false,
            gathers: false,
            touched_memory: false,
            is_atomic: false,
            results: SmallVec::new(),
            poisoned: None,
            undef_reads: Vec::new(),
            consumed: Consumed::nothing_of(inst),
            branches: Branches::new(),
            keys: 0,
            opened: 0,
        }
    }

    /// For an instruction that is run once, and only in the observed lane.
    pub(super) fn in_this_lane(machine: &'m mut Machine<'a>, inst: &'a Inst, site: Site) -> Self {
        Step::new(machine, inst, site, Lane::This, 0)
    }

    /// Runs the generic meaning of the instruction, or else that of the instruction set.
    pub(super) fn meaning(step: &mut Step<'_, 'a>) -> Result<()> {
        let generic = match step.inst.op() {
            Some(op) => generic::execute(step, op),
            None => generic::execute_named(step),
        };
        match generic {
            Err(Halt::UnknownOpcode) => step.isa().execute(step.isa().decode(step.inst)?, step),
            done => done,
        }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        if self.inst.flags.intersects(Flags::FAST_MATH) {
            self.heed_flags_on_a_move()?;
        }
        if !self.float_modes().flags().is_empty()
            && self.inst.op() == Some(Op::Select)
            && let Some(ty) = self.inst.defs.first().and_then(|def| self.type_of(def))
        {
            self.doubt_selected_float(self.results[0], ty);
        }
        if !self.keeps_origin && self.taint.origin != Origin::None {
            self.taint.origin = Origin::Lost;
        }
        self.check_consumed(self.results.len())
    }

    /// Fails if anything of the instruction has not been read, or it has not so many `results`.
    pub(super) fn check_consumed(&self, results: usize) -> Result<()> {
        self.consumed.check(self.function(), self.inst, results, self.setting().description)
    }

    /// `nnan` and its kin on a selection, a phi, a copy or a load say that the result is such a float. Once it is selected,
    /// and so has no type, nothing reads them.
    fn heed_flags_on_a_move(&mut self) -> Result<()> {
        let is_move = self.inst.op().is_some_and(|op| !op.is_float() || op == Op::FConstant) && self.results.len() == 1;
        let ty = self.inst.defs.first().and_then(|def| self.type_of(def));
        if let Some(ty) = ty.filter(|_| is_move && !self.consumed.flags.intersects(Flags::FAST_MATH)) {
            self.results[0] = self.moved_float(self.results[0], ty)?;
        }
        Ok(())
    }

    pub(crate) fn side(&self) -> Side {
        self.machine.config.side
    }

    pub(crate) fn target_spells_lists(&self) -> bool {
        self.setting().target_spells_lists
    }

    pub(super) fn setting(&self) -> &'a Setting<'a> {
        self.machine.config.setting
    }

    pub(crate) fn target(&self) -> &'a Target {
        &self.setting().target
    }

    pub(crate) fn isa(&self) -> &'a dyn Isa {
        &*self.setting().isa
    }

    pub(crate) fn function(&self) -> &'a Function {
        self.machine.function
    }

    pub(crate) fn constant(&self, bits: Bits) -> Word<'a> {
        self.machine.guard.beside(bits)
    }

    pub(crate) fn number(&self, width: u32, value: u128) -> Word<'a> {
        self.constant(Bits::new(width, value))
    }

    /// Whether the instruction has `flag`, which the meaning hereby takes care of.
    pub(crate) fn flag(&mut self, flag: Flags) -> bool {
        self.consumed.flags |= flag;
        self.inst.flags.intersects(flag)
    }

    /// Each call takes a key, needed or not, so that keys do not depend on what the domain knows.
    pub(super) fn key(&mut self) -> u64 {
        self.keys += 1;
        mix(self.site.key, self.keys)
    }

    /// Outside a wave, the second lane's behaviour is covered when it is the first.
    /// An instruction run again has had its effect.
    fn has_effect(&self) -> bool {
        (self.lane == Lane::This || self.is_in_wave()) && self.depth == 0
    }

    pub(crate) fn ub_if(&mut self, condition: Word<'a>) {
        if self.has_effect() {
            self.machine.ub_if(condition);
        }
    }

    /// Says that no input makes `condition` hold.
    pub(crate) fn rule_out(&mut self, condition: Word<'a>) {
        self.machine.rule_out(condition);
    }

    /// Says that this instruction is held to more than LLVM may promise. See [`Doubt`](super::Doubt).
    pub(crate) fn doubt(&mut self, what: &'static str) {
        self.machine.out.doubt(what, self.machine.guard);
    }

    /// The same only where `condition` holds.
    pub(crate) fn doubt_if(&mut self, what: &'static str, condition: Word<'a>) {
        self.machine.out.doubt(what, self.machine.guard & condition);
    }

    /// Goes to the block of operand `index` if `taken` holds. It is undefined if what was read for it is poison.
    pub(crate) fn branch_if(&mut self, taken: Word<'a>, index: usize) -> Result<()> {
        let Operand::Block(to) = *self.operand(index)? else {
            return Err(self.odd_operand(index, "is no block"));
        };
        self.branch_to(taken, to);
        Ok(())
    }

    /// The same for a block that no operand names. Of several branches, the first that is taken counts.
    pub(crate) fn branch_to(&mut self, taken: Word<'a>, to: BlockId) {
        self.poison_is_ub();
        self.branches.push(Branch { to, taken, is_picked: self.taint.picked });
    }

    /// Does `work` with its accesses and its undefined behaviour only where `condition` holds.
    pub(crate) fn only_if<T>(&mut self, condition: Word<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, before) = (self.machine.guard, self.machine.clock);
        self.machine.guard = outer & condition;
        let result = work(self);
        // An event that does not happen takes no time, which is how one too many is seen.
        let after = self.machine.clock;
        if after.now.id() != before.now.id() && !condition.is_known_ones() {
            self.machine.clock = Clock::select(condition, after, before);
            self.machine.clock.calls = after.calls;
        }
        self.machine.guard = outer;
        result
    }
}
