//! Calls and traps, as events.
//!
//! Nothing is known of a callee. It sees its arguments and all memory but the function's private slots. Its results, what it
//! leaves in that memory, and whether it returns at all go by its number on the path, and so both functions share them.

mod atomics;
mod frames;
mod routines;

pub(crate) use atomics::{AtomicClaims, Change};
use mirtv_ir::target::{Exit, Layout, Mask, Piece};
use mirtv_ir::{Inst, Name, Operand, Reg, RegFlags, RegOperand};

use super::Machine;
use super::site::{Aside, Site};
pub(crate) use super::state::Argument;
use super::state::{Call, Callee, Form, Kind, Origin, Return, Slot, Taint};
use super::step::Step;
use crate::domain::{CALL_BITS, Lane, UnitName};
use crate::generic::runtime::external_name;
use crate::setting::is_ambient;
use crate::{LAST_CALL, OrUnsupported, Result, Symbol, Value, Word, unsupported};

/// What follows the callee in a call.
pub(super) struct CallOperands<'a> {
    pub mask: Option<&'static Mask>,
    pub form: Form<'a>,
    /// The registers that it keeps alive.
    pub uses: Vec<&'a RegOperand>,
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        if let Some(routine) = self.config.setting.routine(inst) {
            return self.call_routine(inst, site, routine);
        }
        let call = self.read_call(inst, site, false)?;
        let mask = call.mask;
        self.call_out(site, call)?;
        self.clobber(mask, site)?;
        let calls = &self.config.setting.calls;
        for (unit, _) in calls.clobbered(mask).iter().filter(|(unit, _)| calls.shared.contains(&unit.unit)) {
            let layout = Layout::from(unit.clone());
            self.leave_in(&layout, self.returned(inst, &layout)?)?;
        }
        for (position, def) in self.in_order_of_writing(inst) {
            let Reg::Physical(name) = &def.reg else { return unsupported("a result in a virtual register") };
            if !self.is_left_alone(def) {
                let value = self.returned(inst, &self.config.setting.layout(name)?)?;
                self.write_physical(name, def.flags | RegFlags::IMPLICIT, value, site.aside(Aside::Write, position))?;
            }
        }
        Ok(())
    }

    /// The function's own slots are dead by then, and the callee's results are its own.
    pub(super) fn tail_call(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        if let Some(routine) = self.config.setting.routine(inst) {
            return self.tail_call_routine(inst, site, routine);
        }
        if !fault!(SlotsOutliveTailCall) {
            self.undefine_exposed_slots();
        }
        let setting = self.config.setting;
        let call = self.read_call(inst, site, true)?;
        let mask = setting.mask_or_usual(call.mask);
        self.call_out(site, call)?;
        for (unit, kept) in setting.calls.clobbered(mask) {
            let layout = Layout::from(unit.clone());
            let mut slot = self.returned(inst, &layout)?;
            slot.this = self.with_kept_part(slot.this, kept.as_ref());
            self.leave_in(&layout, slot)?;
        }
        self.return_from_tail_call(site)
    }

    pub(super) fn return_from_tail_call(&mut self, site: Site) -> Result<()> {
        let exit = Return { is_tail: true, ..self.plain_return(Exit::Caller)? };
        self.record(site.aside(Aside::Operand, 0).key, Kind::Return(Some(exit)));
        self.guard = self.guard.like(0);
        Ok(())
    }

    fn read_call(&mut self, inst: &'a Inst, site: Site, is_tail: bool) -> Result<Call<'a>> {
        let setting = self.config.setting;
        let stack_pointer =
            setting.description.stack_pointer.or_unsupported("calls are not modelled on this target")?;
        let mut step = Step::in_this_lane(self, inst, site);
        let (callee, taken) = match step.isa().load_callee(&mut step)? {
            Some((address, taken)) => (Callee::Address(step.exact(address).into()), taken),
            None => (step.callee()?, 1),
        };
        let CallOperands { mask, form, uses } = step.call_operands(is_tail, taken)?;
        let logged = step.machine.out.memory.logged();
        if setting.extensions.may_be_lost {
            step.doubt("a promise about the result of a callee that the target does not name");
        }
        let mut call = Call { callee, arguments: Vec::new(), mask, form, is_tail, logged, inst: site.index };
        let unnamed = [stack_pointer].into_iter().chain(setting.calls.shared.iter().map(Name::as_str));
        let unnamed = Vec::from_iter(unnamed.map(RegOperand::physical));
        let named = uses.into_iter().filter(|reg| unnamed.iter().all(|other| other.reg != reg.reg));
        for reg in unnamed.iter().chain(named) {
            let Reg::Physical(name) = &reg.reg else { return unsupported("an argument in a virtual register") };
            let value = step.read(reg, None)?;
            let mut low = 0;
            for piece in setting.layout(name)?.pieces {
                let bits = piece.bits().or_unsupported("an argument of unknown width")?;
                call.arguments.push(Argument {
                    name: format!("${name}").into(),
                    piece: Some(piece),
                    value: value.slice(low, bits),
                });
                low += bits;
            }
        }
        if step.taint.origin != Origin::None || step.machine.out.memory.taint.origin != Origin::None {
            return unsupported("a pointer to a slot or to the constant pool that the callee may reach");
        }
        step.check_consumed(inst.writes().count())?;
        Ok(call)
    }

    /// Hands control to something outside, which may change memory, and may not hand it back.
    pub(super) fn call_out(&mut self, site: Site, call: Call<'a>) -> Result<()> {
        if self.out.has_second_lane && self.lanes.is_none() {
            return unsupported("a call where a value of another lane is read");
        }
        if self.is_waiting() {
            return Ok(());
        }
        self.record(site.key, Kind::Call(call));
        self.clock.calls = self.clock.calls + 1;
        // A piece ends after this instruction, and the next starts on other memory.
        if self.is_cut() {
            return Ok(());
        }
        if !fault!(CallsKeepMemory) {
            self.out.memory.forget_at_call(self.clock.calls, self.guard);
        }
        if !fault!(CallsAlwaysReturn) && self.lanes.is_none() {
            self.guard = self.guard & self.guard.input(LAST_CALL, CALL_BITS).ne(self.clock.calls);
        }
        Ok(())
    }

    /// What a mask does not preserve is arbitrary, unless it is reserved.
    pub(super) fn clobber(&mut self, mask: Option<&'static Mask>, site: Site) -> Result<()> {
        let setting = self.config.setting;
        let lost = setting.calls.clobbered(mask).iter().filter(|(unit, _)| !setting.calls.shared.contains(&unit.unit));
        for (number, (unit, kept)) in lost.enumerate().filter(|_| !fault!(CallsKeepRegisters)) {
            let bits = unit.unit_bits.or_unsupported("a call that clobbers a register of unknown width")?;
            let value = self.with_kept_part(self.undef(site.aside(Aside::Clobber, number).key, bits), kept.as_ref());
            let slot = Slot::uniform(value, Taint::of_bank(unit.bank));
            self.leave_in(&unit.clone().into(), slot)?;
        }
        Ok(())
    }

    /// Writes what a callee leaves in a register, which no operand of the call need name.
    fn leave_in(&mut self, layout: &Layout, slot: Slot<'a>) -> Result<()> {
        self.out.registers.write(layout, slot, None, self.guard, false)
    }

    /// `value` for a whole unit, but for the part that a call preserves.
    fn with_kept_part(&self, value: Value<'a>, kept: Option<&Piece>) -> Value<'a> {
        let Some(kept) = kept else { return value };
        value.insert(kept.low(), self.out.registers.read_piece(kept, value.width(), Lane::This))
    }

    /// What the last call has left in a register.
    fn returned(&self, call: &Inst, layout: &Layout) -> Result<Slot<'a>> {
        let mut parts = Vec::new();
        for piece in &layout.pieces {
            let bits = piece.bits().or_unsupported("a result of unknown width")?;
            let whole = self.result_of_call(&piece.unit, piece.low() + bits)?;
            parts.push(self.config.setting.extended_result(call, &piece.unit, whole).slice(piece.low(), bits));
        }

        Ok(Slot::uniform(Word::concat(parts).into(), Taint::of_bank(layout.pieces[0].bank)))
    }

    /// The low `bits` of what the last call gave in a unit.
    fn result_of_call(&self, unit: &str, bits: u32) -> Result<Word<'a>> {
        let symbol = Symbol::Returned(UnitName::new(unit).or_unsupported("a result in this register")?);
        let byte = |index: u32| Word::concat([self.clock.calls, self.guard.number(16, index.into())]).pass_to(symbol);
        Ok(Word::concat((0..bits.div_ceil(8)).map(byte)).slice(0, bits))
    }

    /// Whether a definition only tells LLVM's passes not to move the instruction.
    pub(super) fn is_left_alone(&self, def: &RegOperand) -> bool {
        let description = self.config.setting.description;
        let unit = |name: &str| self.config.setting.layout(name).ok().map(|layout| layout.pieces[0].unit.clone());
        let own = if let Reg::Physical(name) = &def.reg { unit(name) } else { None };
        let is_stack_pointer = own.is_some() && own == description.stack_pointer.and_then(unit);
        is_stack_pointer || is_ambient(&def.reg, description)
    }
}

impl<'a> Step<'_, 'a> {
    fn callee(&mut self) -> Result<Callee<'a>> {
        let operand = self.operand(0)?;
        let description = self.setting().description;
        if let Some(name) = external_name(description, operand) {
            return Ok(Callee::Runtime(name.into()));
        }
        if operand.reg().is_some() {
            let address = self.arg(0)?;
            return Ok(Callee::Address(self.exact(address).into()));
        }
        let flagged = operand.flagged_symbol().filter(|(flags, _)| description.callee_flags.contains(flags));
        match flagged.as_ref().map_or(operand, |(_, symbol)| symbol) {
            global @ Operand::Global { .. } => {
                Ok(Callee::Address(self.address(global, self.target().pointer_bits(0))?.into()))
            }
            _ => Err(self.odd_operand(0, "is no callee")),
        }
    }

    /// `taken` is the number of operands that give the callee.
    pub(super) fn call_operands(&self, is_tail: bool, taken: usize) -> Result<CallOperands<'a>> {
        let description = self.setting().description;
        let mut found = CallOperands { mask: None, form: Form::default(), uses: Vec::new() };
        let first = taken + usize::from(description.names_callee_twice);
        found.form.symbol = description.names_callee_twice.then(|| self.operand(1)).transpose()?;
        found.form.popped = if is_tail { 0 } else { self.popped_by_callee() };
        for (index, operand) in self.inst.operands.iter().enumerate().skip(first) {
            match operand {
                Operand::Other(name) if found.mask.is_none() => {
                    found.mask = description.mask(name);
                    if found.mask.is_some() {
                        self.consumed.operand(index);
                    }
                }
                Operand::Imm(_) if is_tail && index == first => found.form.moved = self.imm(index)?,
                _ => found.uses.extend(self.live_operand(index)),
            }
        }
        if found.uses.iter().any(|reg| reg.vreg().is_some()) || found.form.symbol.is_some_and(|it| it.reg().is_some()) {
            return unsupported("an argument in a virtual register");
        }
        Ok(found)
    }

    /// A trap with so many immediates. A handler sees memory, and may go on.
    pub(crate) fn trap(&mut self, immediates: usize) -> Result<()> {
        let immediates: Vec<i64> = (0..immediates).map(|index| self.imm(index)).collect::<Result<_>>()?;
        self.trap_as(self.inst.opcode.name(), &immediates)
    }

    /// The trap that a generic opcode with these immediates is.
    pub(crate) fn trap_as(&mut self, opcode: &str, immediates: &[i64]) -> Result<()> {
        self.operation(format!("{opcode} {immediates:?}"), Vec::new())
    }

    /// Something that the machine does, and that is to the function as a call is.
    pub(crate) fn operation(&mut self, what: String, arguments: Vec<Argument<'a>>) -> Result<()> {
        let logged = self.machine.out.memory.logged();
        let call = Call::without_mask(Callee::Operation(what), arguments, logged, self.site.index);
        self.touched_memory = true;
        if self.lane == Lane::This { self.machine.call_out(self.site, call) } else { Ok(()) }
    }
}
