//! Calls of the runtime library, which are events only if their opcodes are.
//!
//! A routine takes its arguments from where the calling convention has them, does what its opcode does, clobbers what the
//! call's mask does not preserve, and leaves its results. A register that the call does not name as a use is dead, and one
//! that it does not name as a definition holds no result.

use mirtv_ir::target::Layout;
use mirtv_ir::{DenormalMode, Inst, Op, Pred, Reg, RegFlags, RegOperand};

use super::CallOperands;
use super::atomics::{AtomicClaims, Change};
use crate::generic::atomics::{exchanged, updated};
use crate::generic::runtime::{AtomicWork, Body, Location, Passed, Routine, Work};
use crate::generic::{BlockOperands, BlockOperation, Order, stated_result};
use crate::machine::memory::Claims;
use crate::machine::site::{Aside, Site};
use crate::machine::state::{Form, Origin, Pointer, Slot, Taint};
use crate::machine::step::Step;
use crate::machine::{Machine, Uses};
use crate::{Bits, OrUnsupported, Result, Side, Value, Word, unsupported};

/// What a routine leaves in the low bits of a unit.
type Left<'a> = (&'static str, Slot<'a>);

impl<'a> Machine<'a> {
    pub(super) fn call_routine(&mut self, inst: &'a Inst, site: Site, routine: &'a Routine) -> Result<()> {
        let left = self.run_routine(inst, site, routine, false)?;
        for (position, def) in inst.writes().enumerate() {
            let Reg::Physical(name) = &def.reg else { return unsupported("a result in a virtual register") };
            if !self.is_left_alone(def) {
                let site = site.aside(Aside::Write, position);
                let slot = self.left_in(inst, site, &left, &self.config.setting.layout(name)?)?;
                self.write_physical(name, def.flags | RegFlags::IMPLICIT, slot, site)?;
            }
        }
        Ok(())
    }

    pub(super) fn tail_call_routine(&mut self, inst: &'a Inst, site: Site, routine: &'a Routine) -> Result<()> {
        let left = self.run_routine(inst, site, routine, true)?;
        for (position, (unit, _)) in left.iter().enumerate() {
            let layout = self.config.setting.layout(unit)?;
            let slot = self.left_in(inst, site.aside(Aside::Write, position), &left, &layout)?;
            self.leave_in(&layout, slot)?;
        }
        self.return_from_tail_call(site)
    }

    fn run_routine(
        &mut self,
        inst: &'a Inst,
        site: Site,
        routine: &'a Routine,
        is_tail: bool,
    ) -> Result<Vec<Left<'a>>> {
        let has_exposed_slots = !self.exposed_slots().is_empty();
        let mut step = Step::in_this_lane(self, inst, site.aside(Aside::Operand, 0));
        step.consumed.operand(0);
        let CallOperands { mask, form, uses } = step.call_operands(is_tail, 1)?;
        if form != Form::default() || mask.is_none() && !is_tail {
            return unsupported("a call of the runtime library that has no mask, or that moves the stack pointer");
        }
        if step.side() != Side::Source && step.setting().calls.source_keeps_registers {
            step.doubt("a physical register that the source keeps alive across what becomes a call");
        }
        step.check_consumed(inst.writes().count())?;
        let call = RoutineCall { routine, uses, site, is_tail };
        call.check_modes(&mut step)?;
        let has_memory = routine.results.iter().any(|result| matches!(result.location, Location::Memory(..)));
        if is_tail && has_exposed_slots && (has_memory || matches!(routine.work, Work::Block(_))) {
            // A source's pointer may meet an exposed slot here though it cannot in LLVM.
            step.doubt("a tail call of the runtime library from a function with exposed slots");
            step.machine.undefine_exposed_slots();
        }
        let results = call.work(&mut step)?;
        let mut left = Vec::new();
        for (passed, slot) in routine.results.iter().zip(results) {
            call.leave(&mut step, passed, slot, &mut left)?;
        }
        self.clobber(self.config.setting.mask_or_usual(mask), site)?;
        Ok(left)
    }

    /// What a register holds once a routine has returned.
    fn left_in(&mut self, inst: &'a Inst, site: Site, left: &[Left<'a>], layout: &Layout) -> Result<Slot<'a>> {
        let [piece] = &layout.pieces[..] else { return unsupported("a result in several registers") };
        let (low, bits) = (piece.low(), piece.bits().or_unsupported("a result of unknown width")?);
        let mut step = Step::in_this_lane(self, inst, site);
        Ok(match left.iter().find(|(unit, _)| *unit == piece.unit) {
            Some((_, slot)) => Slot::uniform(step.any_resize(slot.this, low + bits).slice(low, bits), slot.taint),
            None => Slot::uniform(step.undef(bits), Taint::default()),
        })
    }

    /// Runs a routine's instruction on registers of its own.
    fn run_body(&mut self, body: &'a Body, arguments: Vec<Slot<'a>>, site: Site) -> Result<Vec<Slot<'a>>> {
        let mut vregs: Vec<_> = arguments.into_iter().map(Some).collect();
        vregs.resize(body.function.regs.len(), None);
        let uses = vec![Uses::default(); vregs.len()];
        let caller = (
            std::mem::replace(&mut self.function, &body.function),
            std::mem::replace(&mut self.vregs, vregs),
            std::mem::replace(&mut self.uses, uses),
        );
        let effects = self.evaluate(body.inst(), site, 0, &Step::meaning);
        (self.function, self.vregs, self.uses) = caller;
        Ok(effects?.results.into_vec())
    }
}

struct RoutineCall<'a> {
    routine: &'a Routine,
    /// The registers that the call keeps alive.
    uses: Vec<&'a RegOperand>,
    site: Site,
    is_tail: bool,
}

impl<'a> RoutineCall<'a> {
    fn check_modes(&self, step: &mut Step<'_, 'a>) -> Result<()> {
        let modes = step.float_modes();
        for format in self.routine.formats() {
            if modes.denormals(format) != DenormalMode::default() {
                return unsupported("a function of the runtime library in a mode that flushes, which it may not heed");
            }
            if modes.rounds_dynamically {
                return unsupported("a function of the runtime library where the direction of rounding may change");
            }
        }
        // A machine with no floating-point unit has another convention, and the same mask.
        let floats = self.routine.arguments.iter().chain(&self.routine.results).filter(|it| it.format.is_some());
        let units: Vec<&str> = floats.flat_map(Passed::units).copied().collect();
        let mut named = step.inst.writes().chain(self.uses.iter().copied()).filter_map(|reg| step.piece_of(reg));
        if !units.is_empty() && !named.any(|piece| units.contains(&piece.unit.as_str())) {
            step.doubt("a call of the runtime library that has its floats in other registers than the usual ones");
        }
        Ok(())
    }

    fn work(&self, step: &mut Step<'_, 'a>) -> Result<Vec<Slot<'a>>> {
        let run = |step: &mut Step<'_, 'a>, body| {
            let arguments = self.routine.arguments.iter().map(|it| self.argument(step, it)).collect::<Result<_>>()?;
            step.machine.run_body(body, arguments, self.site)
        };
        match &self.routine.work {
            Work::Block(op) => Ok(vec![self.block(step, *op)?]),
            Work::Atomic(work, order) => Ok(vec![self.atomic(step, *work, order)?]),
            Work::Compute(body) => run(step, body),
            Work::Compare(body, to_zero) => {
                let truth = run(step, body)?[0];
                Ok(vec![Slot::uniform(some_integer(step, truth.this, *to_zero), truth.taint)])
            }
        }
    }

    /// Gives the destination.
    fn block(&self, step: &mut Step<'_, 'a>, op: Op) -> Result<Slot<'a>> {
        let arguments = &self.routine.arguments;
        let to = self.argument(step, &arguments[0])?;
        let last = &arguments[arguments.len() - 1];
        let length = self.argument(step, last)?;
        step.taint = length.taint;
        let operation = BlockOperation {
            op,
            length: step.exact(length.this),
            stated: self.stated(step, last.units()[0], length.this),
            write: Claims::NOTHING,
            read: matches!(op, Op::Memcpy | Op::Memmove).then_some(Claims::NOTHING),
        };
        operation.perform(step, self)?;
        Ok(to)
    }

    /// Gives the old value.
    fn atomic(&self, step: &mut Step<'_, 'a>, work: AtomicWork, order: &Order) -> Result<Slot<'a>> {
        let Some((address, operands)) = self.routine.arguments.split_last().filter(|_| !self.is_tail) else {
            return unsupported("a tail call of an atomic routine");
        };
        let slots: Vec<Slot> = operands.iter().map(|it| self.argument(step, it)).collect::<Result<_>>()?;
        step.taint = slots.iter().map(|slot| slot.taint).reduce(Taint::join).unwrap_or_default();
        let claims = AtomicClaims { order: order.clone(), ty: operands[0].ty };
        let pointer = self.address_in(step, address.units()[0], claims.ty.bits() / 8)?;
        let old = step.atomic(pointer, claims, |step, old| {
            Ok(match work {
                AtomicWork::Exchange => Change::Update { new: slots[0].this, succeeds: None },
                AtomicWork::CompareExchange => exchanged(step, old, [slots[0].this, slots[1].this]).0,
                AtomicWork::Update(new) => updated(step, new, old, slots[0].this),
            })
        })?;
        Ok(Slot::uniform(old.into(), Taint::default()))
    }

    /// The constant that the call's block has put in the whole of a unit, if the text says so.
    fn stated(&self, step: &Step<'_, 'a>, unit: &str, value: Value) -> Option<Bits> {
        let may_write = |inst: &&Inst| {
            step.setting().calls_anything(inst)
                || inst.writes().any(|def| step.piece_of(def).is_some_and(|piece| piece.unit == unit))
        };
        let (before, _) = step.neighbours();
        let last = before.iter().rfind(may_write)?;
        let is_whole = |reg: &RegOperand| step.piece_of(reg).is_some_and(|piece| piece.part.is_none());
        let [to] = &last.defs[..] else { return None };
        let is_taken_whole = is_whole(to) && self.use_of(step, unit).is_some_and(is_whole);
        stated_result(step, last, value).filter(|_| is_taken_whole && !to.flags.contains(RegFlags::DEAD))
    }

    /// The widest use that starts at the lowest bit of a unit.
    fn use_of(&self, step: &Step<'_, 'a>, unit: &str) -> Option<&'a RegOperand> {
        let bits = |reg| step.piece_of(reg).filter(|piece| piece.unit == unit && piece.low() == 0)?.bits();
        self.uses.iter().copied().filter(|reg| bits(reg).is_some()).max_by_key(|reg| bits(reg))
    }

    fn low_bits(&self, step: &mut Step<'_, 'a>, unit: &str, bits: u32) -> Result<Value<'a>> {
        Ok(match self.use_of(step, unit) {
            Some(reg) => {
                let value = step.read(reg, None)?;
                step.any_resize(value, bits)
            }
            None => step.undef(bits),
        })
    }

    fn address_in(&self, step: &mut Step<'_, 'a>, unit: &str, align: u32) -> Result<Pointer<'a>> {
        let pointer = step.pointer(0, |step| {
            let address = self.low_bits(step, unit, step.target().pointer_bits(0))?;
            if self.is_tail && step.taint.origin != Origin::None {
                return unsupported("a tail call that takes a pointer to the function's own frame");
            }
            Ok(address)
        })?;
        if align > 1 {
            step.ub_if(pointer.raw.slice(0, align.trailing_zeros()).any());
        }
        Ok(pointer)
    }

    fn argument(&self, step: &mut Step<'_, 'a>, passed: &Passed) -> Result<Slot<'a>> {
        let bits = passed.ty.bits();
        step.taint = Taint::default();
        let value = match passed.location {
            Location::Register(unit) => self.low_bits(step, unit, bits)?,
            Location::Extended(unit, wide) => {
                let whole = self.low_bits(step, unit, wide)?;
                let whole = step.plain(whole);
                if !fault!(RoutinesIgnoreExtension) {
                    step.poison_if(!whole.fits(bits, true));
                }
                step.computed(whole.slice(0, bits))
            }
            Location::Pair([low, high]) => {
                Value::concat(&[self.low_bits(step, low, bits / 2)?, self.low_bits(step, high, bits / 2)?])
            }
            Location::Memory(unit, align) => {
                let pointer = self.address_in(step, unit, align)?;
                let value = step.load(pointer, bits / 8, Claims::NOTHING)?;
                // The copy belongs to the routine, which may change it.
                let (taint, lost) = (step.taint, step.undef(bits));
                step.store(pointer, lost, Claims::NOTHING)?;
                step.taint = taint;
                value
            }
        };
        Ok(Slot::uniform(value, step.taint))
    }

    fn leave(&self, step: &mut Step<'_, 'a>, passed: &Passed, slot: Slot<'a>, left: &mut Vec<Left<'a>>) -> Result<()> {
        let mut leave_in = |unit, value| left.push((unit, Slot::uniform(value, slot.taint)));
        match passed.location {
            Location::Register(unit) => leave_in(unit, slot.this),
            Location::Extended(unit, wide) => leave_in(unit, slot.this.moved(|word| word.sext(wide))),
            Location::Pair(units) => {
                for (unit, half) in units.into_iter().zip(slot.this.split(passed.ty.bits() / 2)) {
                    leave_in(unit, half);
                }
            }
            Location::Memory(unit, align) => {
                step.taint = slot.taint;
                let pointer = self.address_in(step, unit, align)?;
                step.store(pointer, slot.this, Claims::NOTHING)?;
            }
        }
        Ok(())
    }
}

impl<'a> BlockOperands<'a> for RoutineCall<'a> {
    fn pointer(&self, step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
        self.address_in(step, self.routine.arguments[index].units()[0], 1)
    }

    fn byte(&self, step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
        self.low_bits(step, self.routine.arguments[1].units()[0], 8)
    }
}

/// Any `int` for which `to_zero` gives `truth`.
fn some_integer<'a>(step: &mut Step<'_, 'a>, truth: Value<'a>, to_zero: Pred) -> Value<'a> {
    let truth = step.plain(truth);
    let key = step.key();
    let zero = step.number(32, 0);
    let any = if fault!(ComparisonsGiveOnes) { zero } else { step.machine.free(key, zero) };
    let [minus_one, one] = [zero.ones(), zero.like(1)];
    let [if_true, if_false]: [Word; 2] = match to_zero {
        Pred::Ne | Pred::Sgt => [one, zero],
        Pred::Slt => [minus_one, zero],
        Pred::Sge => [zero, minus_one],
        _ => [zero, one],
    };
    let fits = any.compare(to_zero, zero).eq(truth);
    step.computed(fits.select(any, truth.select(if_true, if_false)))
}
