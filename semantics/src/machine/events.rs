//! The one ordered trace of what a function does that can be seen while it runs: sinks, volatile and atomic
//! accesses, calls, the return.
//!
//! Each event starts at a time on its path. A volatile access lasts a tick for each byte, so that the parts of a split
//! one fill the time of the whole. So does an atomic one, as what each byte of either reads goes by its time. Any other
//! event lasts one tick.

use mirtv_ir::target::{Exit, Layout, ReturnOperand};
use mirtv_ir::{Inst, Name, Operand, Reg, RegFlags, RegOperand};

use super::calls::{Call, Callee};
use super::consumed::is_ambient;
use super::memory::Access;
use super::registers::RegisterFile;
use super::step::{Aside, Site};
use super::{Machine, Side, Spot, Step};
use crate::domain::{CALL_BITS, Lane};
use crate::{Result, Symbol, Value, Word, unsupported};

const CLOCK_BITS: u32 = 48;

/// The time on the path at hand, and bounds on it that hold on every path.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a> {
    pub now: Word<'a>,
    earliest: u64,
    latest: u64,
    /// When the last volatile store ended, or 0.
    stored_until: Word<'a>,
    /// How many calls have been made. What lies between two is an era.
    pub calls: Word<'a>,
}

/// LangRef lets execution stop at a volatile store. So an `unreachable` after one excuses only what comes later.
#[derive(Clone, Copy)]
pub(crate) struct Halts<'a> {
    pub when: Word<'a>,
    at: Word<'a>,
}

impl<'a> Halts<'a> {
    pub(super) fn never(truth: Word<'a>) -> Self {
        Halts { when: !truth, at: truth.number(CLOCK_BITS, 0) }
    }

    /// Whether execution is sure to get to what starts at `time`.
    pub(crate) fn reaches(self, time: Word<'a>) -> Word<'a> {
        if self.when.is_known_zero() { !self.when } else { !self.when | time.ult(self.at) }
    }
}

impl<'a> Clock<'a> {
    pub(super) fn start(truth: Word<'a>) -> Self {
        let zero = truth.number(CLOCK_BITS, 0);
        Clock { now: zero, earliest: 0, latest: 0, stored_until: zero, calls: truth.number(CALL_BITS, 0) }
    }

    /// At a time that is not known, of which `any` gives the bits.
    pub(super) fn start_at(any: impl Fn(u32) -> Word<'a>) -> Self {
        let now = any(CLOCK_BITS);
        Clock { now, calls: any(CALL_BITS), ..Clock::start(now.number(1, 1)) }
    }

    fn after(self, ticks: u32) -> Self {
        let wide = u64::from(ticks);
        Clock { now: self.now + ticks, earliest: self.earliest + wide, latest: self.latest + wide, ..self }
    }

    pub(super) fn select(condition: Word<'a>, then: Self, otherwise: Self) -> Self {
        let (earliest, latest) = (then.earliest.min(otherwise.earliest), then.latest.max(otherwise.latest));
        let now = if earliest == latest { then.now } else { condition.select(then.now, otherwise.now) };
        let either = |a: Word<'a>, b: Word<'a>| if a.id() == b.id() { a } else { condition.select(a, b) };
        let (stored_until, calls) =
            (either(then.stored_until, otherwise.stored_until), either(then.calls, otherwise.calls));
        Clock { now, earliest, latest, stored_until, calls }
    }
}

pub(crate) struct Event<'a> {
    pub guard: Word<'a>,
    pub start: Clock<'a>,
    /// Names the event in every domain.
    pub key: u64,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    Sink(Sink<'a>),
    Volatile(Access<'a>),
    Call(Call<'a>),
    /// An atomic access that orders no other memory.
    Relaxed(Call<'a>),
    /// `None` for falling off the end of a test.
    Return(Option<Return<'a>>),
}

/// An operand of an instruction that only keeps values alive.
pub(crate) struct Sink<'a> {
    pub name: String,
    pub spot: Spot,
    pub value: Value<'a>,
    /// Whether the register holds a boolean for each lane.
    pub is_lane_bit: bool,
    /// This lane's bit, for a selected register that could be a lane mask.
    pub as_lane_bit: Option<Value<'a>>,
}

pub(crate) struct Return<'a> {
    pub exit: Exit,
    /// Where it goes, if that is in a register.
    pub address: Option<Value<'a>>,
    pub immediate: i64,
    /// The physical registers that it keeps alive for the caller.
    pub results: Vec<(Name, Layout)>,
    /// Those that it claims to write. No hardware does, and some tests say so.
    pub definitions: Vec<&'a Name>,
    /// Whether it ends a tail call, and so hands on whatever registers that leaves.
    pub is_tail: bool,
}

impl Event<'_> {
    fn ticks(&self) -> u32 {
        match &self.kind {
            Kind::Volatile(access) => access.bytes,
            Kind::Call(Call { callee: Callee::Atomic(atomic), .. })
            | Kind::Relaxed(Call { callee: Callee::Atomic(atomic), .. }) => atomic.bytes.max(1),
            _ => 1,
        }
    }
}

/// The events of all paths, in an order that agrees with each.
#[derive(Default)]
pub struct Trace<'a> {
    events: Vec<Event<'a>>,
    /// For each event, the latest time at which it or an earlier one may end.
    ended_by: Vec<u64>,
    /// For each event, the earliest time at which it or a later one may start.
    not_before: Vec<u64>,
}

impl<'a> Trace<'a> {
    fn push(&mut self, event: Event<'a>) {
        let (earliest, end) = (event.start.earliest, event.start.latest + u64::from(event.ticks()));
        self.ended_by.push(self.ended_by.last().map_or(end, |&before| before.max(end)));
        self.not_before.iter_mut().rev().take_while(|time| **time > earliest).for_each(|time| *time = earliest);
        self.not_before.push(earliest);
        self.events.push(event);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Event<'a>> {
        self.events.iter()
    }

    pub(super) fn only_volatile(&self) -> Trace<'a> {
        let mut trace = Trace::default();
        for &Event { guard, start, key, ref kind } in &self.events {
            if let Kind::Volatile(access) = *kind {
                trace.push(Event { guard, start, key, kind: Kind::Volatile(access) });
            }
        }
        trace
    }

    /// All the events that may be under way at some time in the `ticks` from `start`.
    pub(crate) fn during(&self, start: Clock, ticks: u32) -> impl Iterator<Item = &Event<'a>> + Clone {
        let (from, to) = (start.earliest, start.latest + u64::from(ticks));
        let first = self.ended_by.partition_point(|&end| end <= from);
        let last = self.not_before.partition_point(|&time| time < to);
        let overlaps =
            move |event: &&Event| event.start.earliest < to && from < event.start.latest + u64::from(event.ticks());
        self.events[first..last.max(first)].iter().filter(overlaps)
    }

    pub(crate) fn has_call(&self) -> bool {
        self.events.iter().any(|event| matches!(event.kind, Kind::Call(_)))
    }

    pub(crate) fn has_volatile_store(&self) -> bool {
        self.events.iter().any(|event| matches!(event.kind, Kind::Volatile(Access { stored: Some(_), .. })))
    }

    /// Whether the function returns.
    pub(crate) fn returns(&self, truth: Word<'a>) -> Word<'a> {
        let returns = self.events.iter().filter(|event| matches!(event.kind, Kind::Return(_)));
        returns.fold(!truth, |any, event| any | event.guard)
    }
}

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

    pub(super) fn reach_unreachable(&mut self) {
        let Clock { stored_until, .. } = self.clock;
        self.ub_if(if fault!(StoresNeverHalt) { self.guard } else { !stored_until.any() });
        let (Halts { when, at }, here) = (self.out.halts, self.guard & stored_until.any());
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
        let mut step = Step::new(self, inst, site, Lane::This, 0);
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
        let mut step = Step::new(self, inst, site, Lane::This, 0);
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
        step.consumed.check(step.function(), inst, event.definitions.len(), setting.description)?;
        // An opaque register that is returned but never written keeps its value, as any other does.
        for (name, layout) in &event.results {
            layout.width().into_iter().for_each(|width| self.out.observed.add(name, width));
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
        let mut step = Step::new(self.machine, self.inst, site, Lane::This, 0);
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
