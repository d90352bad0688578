//! Running one instruction, and the means that its meaning has to deal with undef, poison and undefined behaviour.

use mirtv_ir::{Arch, Flags, Inst, Op, Reg, RegFlags, RegOperand, Target};
use smallvec::SmallVec;

use super::registers::Layout;
use super::{Machine, Origin, Side, Slot, Taint};
use crate::amdgpu::Gpu;
use crate::domain::mix;
use crate::value::{either, mark};
use crate::{Bits, Result, Value, Variable, Word, amdgpu, generic, unsupported};

/// Flags that say nothing about values.
const HINTS: Flags = Flags::FRAME_SETUP
    .union(Flags::FRAME_DESTROY)
    .union(Flags::NOFPEXCEPT)
    .union(Flags::NOMERGE)
    .union(Flags::UNPREDICTABLE)
    .union(Flags::NOCONVERGENT);

/// An instruction at one point of the execution.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The instruction's index in the function.
    pub index: usize,
    pub round: u32,
    /// The root of the keys of the variables that arise here.
    pub key: u64,
}

impl Site {
    pub(super) fn new(index: usize, round: u32) -> Site {
        Site { index, round, key: mix(index as u64 + 1, round.into()) }
    }

    pub(super) fn after(self, count: usize) -> Site {
        Site::new(self.index + count, self.round)
    }
}

impl<'a> Machine<'a> {
    pub(super) fn step(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        let mut results = self.evaluate(inst, site, 0, &Step::meaning)?;
        if let Some(replace) = self.config.replace {
            for slot in results.iter_mut().filter(|slot| slot.lanes[0].lane_bit.is_none()) {
                let has_second = self.out.lanes == 2 && slot.taint.divergent;
                if !(has_second && slot.taint.picked)
                    && let Some(bits) = replace(&slot.lanes[0], slot.taint.picked)
                {
                    (slot.lanes[0].bits, slot.taint.picked) = (bits, false);
                    if !slot.taint.divergent {
                        slot.lanes[1] = slot.lanes[0];
                    }
                }
            }
        }
        self.commit(inst, site, &results)
    }

    /// The results of `meaning` in each lane, implicit definitions last.
    /// `depth` counts the instructions that wait for this one to be run again.
    pub(super) fn evaluate(
        &mut self,
        inst: &'a Inst,
        site: Site,
        depth: u32,
        meaning: &dyn Fn(&mut Step<'_, 'a>) -> Result<()>,
    ) -> Result<SmallVec<[Slot<'a>; 2]>> {
        let mut step = Step::new(self, inst, site, 0, depth);
        meaning(&mut step)?;
        if step.results.len() != inst.writes().count() {
            return unsupported("its results and implicit definitions are not the expected ones");
        }
        let to_sgpr: SmallVec<[bool; 2]> =
            inst.writes().map(|def| step.taint.divergent && step.read_per_lane && step.is_sgpr(def)).collect();
        let Step { results: first, mut taint, .. } = step;
        let mut second = None;
        if self.out.lanes == 2 && (taint.divergent || !inst.memory.is_empty()) {
            let mut step = Step::new(self, inst, Site { key: !site.key, ..site }, 1, depth);
            meaning(&mut step)?;
            taint = taint.join(step.taint);
            second = Some(step.results);
        }
        let mut results = SmallVec::new();
        for (index, &this) in first.iter().enumerate() {
            let other = second.as_ref().map_or(this, |second| second[index]);
            results.push(if to_sgpr[index] && this.lane_bit.is_none() {
                self.needs_second_lane = true;
                let value = Value::select(self.reads_other_lane(site), other, this);
                Slot { lanes: [value; 2], taint: Taint { divergent: false, ..taint } }
            } else {
                Slot { lanes: [this, other], taint }
            });
        }
        Ok(results)
    }

    /// Which lane a move to an sgpr reads. The hardware reads the first active lane, the same in every move of the
    /// target. The source promises only some lane.
    fn reads_other_lane(&self, site: Site) -> Word<'a> {
        let first_active = self.guard.input("read-other-lane", 1);
        match self.config.side {
            Side::Source => {
                first_active.variable(Variable::Choice { key: site.index as u64, hint: first_active.id() }, 1)
            }
            Side::Target | Side::StrictTarget => first_active,
        }
    }

    pub(super) fn commit(&mut self, inst: &'a Inst, site: Site, results: &[Slot<'a>]) -> Result<()> {
        for (def, &slot) in inst.writes().zip(results) {
            match &def.reg {
                Reg::Virtual(vreg) => self.define(*vreg, slot),
                Reg::Physical(name) => {
                    let layout = Layout::of(self.config.target, name)?;
                    self.out.registers.write(&layout, slot, self.guard, self.out.lanes)?;
                    if !def.flags.intersects(RegFlags::IMPLICIT | RegFlags::DEAD) {
                        Step::new(self, inst, site, 0, 0).observe(name, Some(slot.lanes[0].width()))?;
                    }
                }
            }
        }
        if let Some(traced) = self.out.results.get_mut(site.index) {
            *traced = results.iter().take(inst.defs.len()).map(|slot| slot.lanes[0]).collect();
        }
        Ok(())
    }
}

/// One instruction in one lane.
///
/// A computing meaning takes its operands through [`Step::plain`] and gives its result through [`Step::computed`],
/// which is poison if anything that was read since the last result was, or if [`Step::poison_if`] said so.
pub(crate) struct Step<'m, 'a> {
    pub(super) machine: &'m mut Machine<'a>,
    pub inst: &'a Inst,
    pub(super) site: Site,
    pub(super) lane: usize,
    pub(super) depth: u32,
    /// Of all that has been read, which the results inherit.
    pub taint: Taint,
    /// Whether a register outside the sgprs has been read.
    pub(super) read_per_lane: bool,
    pub(super) results: SmallVec<[Value<'a>; 2]>,
    keys: u64,
    poisoned: Option<Word<'a>>,
    flags_read: Flags,
}

impl<'m, 'a> Step<'m, 'a> {
    pub(super) fn new(machine: &'m mut Machine<'a>, inst: &'a Inst, site: Site, lane: usize, depth: u32) -> Self {
        let (taint, results) = (Taint::default(), SmallVec::new());
        Step {
            machine,
            inst,
            site,
            lane,
            depth,
            taint,
            read_per_lane: false,
            results,
            keys: 0,
            poisoned: None,
            flags_read: HINTS,
        }
    }

    pub(super) fn meaning(step: &mut Step<'_, 'a>) -> Result<()> {
        let is_generic = step.inst.opcode.name().starts_with("G_");
        match step.inst.op() {
            Some(op) => generic::execute(step, op)?,
            None if is_generic => generic::execute_target_specific(step)?,
            None if step.machine.gpu.is_some() => amdgpu::execute(step)?,
            None => return unsupported(""),
        }
        // Selection copies flags onto machine instructions, where the hardware never sees them.
        if let Some(flag) = (step.inst.flags - step.flags_read).words().next().filter(|_| is_generic) {
            return unsupported(format!("the flag {flag}"));
        }
        let keeps_origin = matches!(step.inst.op(), Some(Op::Copy | Op::PtrAdd | Op::FrameIndex | Op::ConstantPool));
        if !keeps_origin && step.taint.origin != Origin::None {
            step.taint.origin = Origin::Lost;
        }
        Ok(())
    }

    pub(crate) fn side(&self) -> Side {
        self.machine.config.side
    }

    pub(crate) fn target(&self) -> &'a Target {
        self.machine.config.target
    }

    pub(crate) fn function(&self) -> &'a mirtv_ir::Function {
        self.machine.function
    }

    pub(crate) fn gpu(&self) -> Result<Gpu<'a>> {
        self.machine.gpu.map_or_else(|| unsupported("not on this target"), Ok)
    }

    pub(crate) fn constant(&self, bits: Bits) -> Word<'a> {
        Word::constant(self.machine.domain, bits)
    }

    pub(crate) fn number(&self, width: u32, value: u128) -> Word<'a> {
        self.constant(Bits::new(width, value))
    }

    /// Whether the instruction has `flag`, which the meaning hereby takes care of.
    pub(crate) fn flag(&mut self, flag: Flags) -> bool {
        self.flags_read |= flag;
        self.inst.flags.intersects(flag)
    }

    /// Each call takes a key, needed or not, so that keys do not depend on what the domain knows.
    pub(super) fn key(&mut self) -> u64 {
        self.keys += 1;
        mix(self.site.key, self.keys)
    }

    fn free(&self, key: u64, hint: Word<'a>) -> Word<'a> {
        let is_source = self.side() == Side::Source;
        hint.variable(
            if is_source { Variable::Choice { key, hint: hint.id() } } else { Variable::Arbitrary(key) },
            hint.width(),
        )
    }

    pub(crate) fn undef(&mut self, width: u32) -> Value<'a> {
        let (key, zero) = (self.key(), self.number(width, 0));
        if self.side() == Side::Target {
            self.free(key, zero).into()
        } else {
            Value { undef: Some(zero.ones()), ..zero.into() }
        }
    }

    /// Truncates, or extends with undef.
    pub(crate) fn any_resize(&mut self, value: Value<'a>, width: u32) -> Value<'a> {
        match width.saturating_sub(value.width()) {
            0 => value.slice(0, width),
            extra => Value::concat(&[value, self.undef(extra)]),
        }
    }

    /// Puts a free value in place of the bits that `marks` names.
    pub(crate) fn fill(&mut self, bits: Word<'a>, marks: Option<Word<'a>>) -> Word<'a> {
        let key = self.key();
        marks.map_or(bits, |marks| bits & !marks | self.free(key, bits) & marks)
    }

    /// Picks a value for the undef bits, for this use.
    pub(crate) fn pick(&mut self, value: Value<'a>) -> Word<'a> {
        self.taint.picked |= value.undef.is_some();
        self.fill(value.bits, value.undef)
    }

    /// An operand of a computation that keeps undef as a mark.
    pub(crate) fn unpoisoned(&mut self, value: Value<'a>) -> Value<'a> {
        self.poisoned = either(self.poisoned, value.has_poison());
        Value { poison: None, ..value }
    }

    /// An operand of a computation.
    pub(crate) fn plain(&mut self, value: Value<'a>) -> Word<'a> {
        let value = self.unpoisoned(value);
        self.pick(value)
    }

    pub(crate) fn poison_if(&mut self, condition: Word<'a>) {
        self.poisoned = either(self.poisoned, mark(condition));
    }

    /// The condition under which the next result is poison, which is cleared.
    pub(crate) fn take_poison(&mut self) -> Option<Word<'a>> {
        self.poisoned.take()
    }

    pub(crate) fn computed(&mut self, result: impl Into<Value<'a>>) -> Value<'a> {
        let poisoned = self.take_poison();
        self.poisoned_if(poisoned, result.into())
    }

    pub(crate) fn poisoned_if(&mut self, condition: Option<Word<'a>>, value: Value<'a>) -> Value<'a> {
        let key = self.key();
        match condition {
            None => value,
            Some(condition) if self.side() == Side::Target => {
                condition.select(self.free(key, value.bits), value.bits).into()
            }
            Some(condition) => Value { poison: either(value.poison, Some(condition.repeat(value.width()))), ..value },
        }
    }

    pub(crate) fn ub_if(&mut self, condition: Word<'a>) {
        // The second lane's behaviour is covered when it is the first. An instruction run again has had its effect.
        if self.lane == 0 && self.depth == 0 {
            self.machine.out.ub = self.machine.out.ub | self.machine.guard & condition;
        }
    }

    pub(crate) fn poison_is_ub(&mut self) {
        if let Some(condition) = self.take_poison() {
            self.ub_if(condition);
        }
    }

    /// Whether true is all ones in a boolean wider than one bit, as each target's `setBooleanContents` says.
    fn true_is_all_ones(&self, in_vector: bool) -> Result<bool> {
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| self.target().triple().starts_with(prefix));
        match self.target().arch() {
            Arch::AArch64 | Arch::X86 => Ok(in_vector),
            Arch::Amdgpu | Arch::RiscV => Ok(false),
            _ if has_prefix(&["mips", "arm", "thumb", "powerpc", "ppc"]) && !in_vector => Ok(false),
            _ => unsupported("this target's wide booleans"),
        }
    }

    pub(crate) fn boolean(&self, truth: Word<'a>, width: u32, in_vector: bool) -> Result<Word<'a>> {
        Ok(truth.resize(width, width > 1 && self.true_is_all_ones(in_vector)?))
    }

    /// Reads a boolean, which is poison unless it is false or true.
    pub(crate) fn truth_of(&mut self, value: Value<'a>, in_vector: bool) -> Result<Word<'a>> {
        let word = self.plain(value);
        self.poison_if(self.boolean(word.bit(0), word.width(), in_vector)?.ne(word));
        Ok(word.bit(0))
    }

    /// Notes that the caller sees a physical register.
    pub(super) fn observe(&mut self, name: &mirtv_ir::Name, width: Option<u32>) -> Result<()> {
        let own_width = Layout::of(self.target(), name)?.width();
        // An opaque register that is returned but never written keeps its value, as any other does.
        self.machine.out.observed.extend(own_width.or(width).map(|width| (name.clone(), width)));
        Ok(())
    }

    /// The register that the next result goes to.
    pub(crate) fn next_def(&self) -> Result<&'a RegOperand> {
        self.inst.writes().nth(self.results.len()).map_or_else(|| unsupported("a result is missing"), Ok)
    }
}
