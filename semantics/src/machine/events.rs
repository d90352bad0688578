//! Adding events to the trace, and the instructions that are nothing but events: sinks and returns.

use mirtv_ir::target::{Exit, ReturnOperand};
use mirtv_ir::{Inst, Operand, Reg, RegFlags, RegOperand};

use super::Machine;
use super::site::{Aside, Site};
pub(crate) use super::state::Kind;
use super::state::{Access, CLOCK_BITS, Clock, Event, Halts, RegisterFile, Return, Sink, Spot};
use super::step::Step;
use crate::domain::Lane;
use crate::setting::is_ambient;
use crate::{Result, Side, Symbol, Value, Word, unsupported};

impl<'a> Machine<'a> {
    pub(super) fn record(&mut self, key: u64, kind: Kind<'a>) {
        if self.is_waiting() {
            return;
        }
        let event = Event { guard: self.guard, start: self.clock, key, kind };
        self.clock = self.clock.after(event.ticks());
        if matches!(event.kind, Kind::Volatile(Access { stored: Some(_), .. })) {
            self.clock.stored_until = self.clock.now;
        }
        self.out.events.push(event);
    }

    /// Whether the lane at hand is one that a wave has left behind.
    pub(super) fn is_waiting(&self) -> bool {
        self.lanes.is_some() && self.guard.is_known_zero()
    }

    /// Behaviour is undefined here, unless a volatile store has come before: see [`Halts`].
    pub(super) fn reach_unreachable(&mut self) {
        let Clock { stored_until, .. } = self.clock;
        self.ub_if(if fault!(StoresNeverHalt) { self.guard } else { !stored_until.any() });
        let Halts { when, at } = self.out.halts;
        let here = self.guard & stored_until.any();
        if !here.is_known_zero() {
            self.out.halts = Halts { when: when | here, at: here.select(stored_until, at) };
        }
    }

    pub(super) fn fall_off(&mut self) {
        self.record(0, Kind::Return(None));
    }

    /// The bits in which a volatile load of `bytes` at `address` differs from memory.
    ///
    /// They go by the time at which the source reads each byte, so a target may read the parts of a load in any order.
    pub(super) fn disturbance(&self, address: Word<'a>, bytes: u32) -> Word<'a> {
        let mut time = self.clock.now;
        for event in self.config.volatile_of_source.during(self.clock, 1) {
            let Kind::Volatile(whole) = &event.kind else { continue };
            if whole.stored.is_none() && whole.bytes > bytes && whole.pointer.address.width() == address.width() {
                let is_under_way = event.guard & (self.clock.now - event.start.now).below(whole.bytes.into());
                time = is_under_way.select(event.start.now + (address - whole.pointer.address).zext(CLOCK_BITS), time);
            }
        }
        Word::concat((0..bytes).map(|index| (time + index).pass_to(Symbol::Volatile)))
    }

    pub(super) fn sink(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        let mut step = Step::in_this_lane(self, inst, site);
        step.imm(0)?;
        (inst.explicit().len()..inst.operands.len()).try_for_each(|index| step.sink(index))?;
        if fault!(SinkDefinesNothing) { Ok(()) } else { step.finish() }
    }

    /// A return that names no address goes where the function was called from.
    pub(super) fn plain_return(&self, exit: Exit) -> Result<Return<'a>> {
        let setting = self.config.setting;
        let link =
            setting.description.link.filter(|_| exit == Exit::Caller).map(|link| setting.layout(link)).transpose()?;
        let address = link.map(|link| RegisterFile::new(setting, self.out.truth()).read(&link, 0, Lane::This));
        Ok(Return { exit, address, immediate: 0, results: Vec::new(), definitions: Vec::new(), is_tail: false })
    }

    pub(super) fn leave(&mut self, inst: &'a Inst, site: Site, exit: Exit, operands: &[ReturnOperand]) -> Result<()> {
        let setting = self.config.setting;
        let mut event = self.plain_return(exit)?;
        let mut step = Step::in_this_lane(self, inst, site);
        let mut first_result = inst.explicit().len();
        for (index, operand) in operands.iter().enumerate() {
            let is_no_register =
                |operand: &Operand| operand.reg().is_some_and(|reg| reg.reg == Reg::Physical("noreg".into()));
            match *operand {
                ReturnOperand::Address => event.address = Some(step.return_address(index)?),
                ReturnOperand::Immediate => event.immediate = step.imm(index)?,
                ReturnOperand::Always(value) if step.imm(index)? == value => {}
                ReturnOperand::NoRegister if is_no_register(step.operand(index)?) => {}
                ReturnOperand::Always(_) | ReturnOperand::NoRegister => return unsupported("a condition"),
                ReturnOperand::Results => first_result = index,
            }
        }
        for index in first_result..inst.operands.len() {
            match step.live_operand(index) {
                Some(RegOperand { reg: Reg::Physical(name), .. }) => {
                    event.results.push((name.clone(), setting.layout(name)?))
                }
                _ => step.sink(index)?,
            }
        }
        for def in inst.writes() {
            let Reg::Physical(name) = &def.reg else { return unsupported("a result") };
            event.definitions.push(name);
        }
        step.check_consumed(event.definitions.len())?;
        // An opaque register that is returned but never written keeps its value, as any other does.
        for (name, layout) in &event.results {
            if let Some(width) = layout.width() {
                self.out.observed.add(name, width);
            }
        }
        self.record(site.key, Kind::Return(Some(event)));
        Ok(())
    }
}

impl<'a> Step<'_, 'a> {
    /// Consumes an operand that is a use, and gives it unless it keeps nothing alive.
    pub(super) fn live_operand(&self, index: usize) -> Option<&'a RegOperand> {
        let reg = self.reg(index).ok().filter(|reg| !reg.flags.contains(RegFlags::DEF))?;
        self.consumed.operand(index);
        let Reg::Physical(name) = &reg.reg else { return Some(reg) };
        let is_idle =
            name == "noreg" || reg.flags.contains(RegFlags::UNDEF) || is_ambient(&reg.reg, self.setting().description);
        (!is_idle).then_some(reg)
    }

    fn sink(&mut self, index: usize) -> Result<()> {
        let Some(reg) = self.live_operand(index) else { return Ok(()) };
        let site = self.site.aside(Aside::Operand, index);
        let mut step = Step::in_this_lane(self.machine, self.inst, site);
        let mut value = step.read(reg, None)?;
        if step.side() == Side::StrictTarget {
            value = Value { bits: step.pick(value), undef: None, ..value };
        }
        let may_be_mask = step.is_uniform(reg) && step.type_of(reg).is_none();
        let as_lane_bit = if may_be_mask { step.isa().own_bit(&mut step, value)? } else { None };
        let name = format!("{} operand {index}", self.inst.opcode);
        let spot = Spot { inst: self.site.index, operand: Some(index) };
        let sink = Sink { name, spot, value, is_lane_bit: step.is_lane_bit(reg), as_lane_bit };
        self.machine.record(site.key, Kind::Sink(sink));
        Ok(())
    }

    /// LLVM marks a physical return address `undef` to spare the verifier, and the hardware reads it all the same.
    fn return_address(&mut self, index: usize) -> Result<Value<'a>> {
        let mut reg = self.reg(index)?.clone();
        if reg.vreg().is_none() {
            reg.flags -= RegFlags::UNDEF;
        }
        self.consumed.operand(index);
        self.read(&reg, None)
    }
}
