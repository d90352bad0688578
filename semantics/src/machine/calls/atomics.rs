//! Atomic accesses and fences, as events.
//!
//! Other threads are not modelled. What an access reads goes by its time on the path, so both functions read the same, and
//! they must store the same for it. One that acquires or releases is to the function as a call is. A relaxed one keeps only
//! its place among the events: it is also logged as a plain access, which others may pass where they do not overlap it.

use mirtv_ir::{MemOperand, Name, Type};

use crate::domain::Lane;
use crate::generic::Order;
use crate::machine::memory::{Claims, is_misaligned};
use crate::machine::state::{Argument, Atomic, Call, Callee, Kind, Origin, Pointer, Taint, Writes};
use crate::machine::step::Step;
use crate::{OrUnsupported, Result, Value, Word, unsupported};

/// What an access does to its bytes.
pub(crate) enum Change<'a> {
    Nothing,
    /// Without reading them.
    Overwrite(Value<'a>),
    /// A failed exchange is no store, and gives the old value as the new one.
    Update {
        new: Value<'a>,
        succeeds: Option<Value<'a>>,
    },
    /// By the arithmetic of the generic opcode that is named, with this operand.
    Opaque(Name, Value<'a>),
}

/// What a memory operand says of an atomic access.
pub(crate) struct AtomicClaims {
    pub order: Order,
    pub ty: Type,
}

/// Words of a memory operand that do not bear on an atomic access.
const HINTS: &[&str] = &["non-temporal", "dereferenceable"];
const ALIAS_METADATA: &[&str] = &["!tbaa ", "!alias.scope ", "!noalias ", "!noalias.addrspace "];

impl<'a> Step<'_, 'a> {
    /// Consumes the instruction's memory operand, which must say nothing that an atomic access would have to heed.
    pub(crate) fn atomic_operand(&mut self) -> Result<&'a MemOperand> {
        let operand: &MemOperand = self.inst.memory.first().or_unsupported("no memory operand")?;
        self.consumed.memory_operand(0);
        let is_hint = |word: &str| HINTS.contains(&word) || self.setting().description.memory_hints.contains(&word);
        let word = operand.hints.iter().find(|word| !is_hint(word));
        let metadata = operand.metadata.iter().find(|item| !ALIAS_METADATA.iter().any(|known| item.starts_with(known)));
        if let Some(what) = word.or(metadata) {
            return unsupported(format!("an atomic access marked {what}"));
        }
        Ok(operand)
    }

    /// The same for one that must be atomic, and whose alignment `pointer` must have.
    pub(crate) fn atomic_claims(&mut self, pointer: Pointer<'a>) -> Result<AtomicClaims> {
        let operand = self.atomic_operand()?;
        let order = Order::of_access(operand).or_unsupported("a memory operand with no ordering")?;
        let ty =
            operand.ty.filter(|ty| !ty.is_scalable() && ty.bits() % 8 == 0).or_unsupported("this size in memory")?;
        self.ub_if(is_misaligned(pointer.raw, operand));
        Ok(AtomicClaims { order, ty })
    }

    /// Gives what the access reads, which `change` is also given. Values are numbers, whatever the order of bytes.
    pub(crate) fn atomic(
        &mut self,
        pointer: Pointer<'a>,
        AtomicClaims { order, ty }: AtomicClaims,
        change: impl FnOnce(&mut Self, Word<'a>) -> Result<Change<'a>>,
    ) -> Result<Word<'a>> {
        let bytes = ty.bits() / 8;
        if ty.is_vector() && self.is_big_endian()? {
            return unsupported("an atomic access to a big-endian vector");
        }
        let old = self.machine.disturbance(pointer.address, bytes);
        let change = change(self, old)?;
        if self.taint.origin != Origin::None || !pointer.region.is_shared() {
            return unsupported("an atomic access that may involve a private slot");
        }
        let argument = |name: &str, value| Argument { name: name.into(), piece: None, value };
        let mut arguments = vec![argument("address", pointer.address.into())];
        let is_opaque = matches!(change, Change::Opaque(..));
        let (writes, stored) = match change {
            Change::Nothing => (Writes::Nothing, None),
            Change::Overwrite(new) => (Writes::Value, Some(new)),
            Change::Update { new, .. } => (Writes::Value, Some(new)),
            Change::Opaque(ref opcode, operand) => (Writes::ResultOf(opcode.clone(), ty), Some(operand)),
        };
        let succeeds = if let Change::Update { succeeds, .. } = change { succeeds } else { None };
        let succeeds = succeeds.unwrap_or(old.number(1, 1).into());
        if let Some(stored) = stored {
            arguments.push(argument("stored", stored));
            arguments.push(argument("success", succeeds));
        }
        let reads = !matches!(change, Change::Overwrite(_));
        if order.is_unordered() {
            self.doubt("an unordered atomic access, which may be merged or dropped");
        }
        let is_relaxed = order.is_relaxed() && !is_opaque && !self.setting().calls.strengthens;
        if is_relaxed {
            let held = self.log_relaxed(pointer, bytes, reads, stored.map(|value| (value, succeeds.bits)))?;
            arguments.extend(held.map(|held| argument("memory", held)));
        } else if order.is_relaxed() {
            self.doubt("a relaxed atomic access that is taken for one that acquires and releases");
        }
        // The lanes of a wave take turns.
        if self.isa().lanes() > 1 && (stored.is_some() || pointer.is_per_lane) {
            self.take_from_own_lane();
        }
        let atomic = Atomic {
            order,
            region: Some(pointer.region),
            has_windows: self.setting().has_windows(pointer.address_space),
            bytes,
            reads,
            writes,
        };
        self.record_atomic(atomic, arguments, is_relaxed).map(|()| old)
    }

    pub(crate) fn fence(&mut self, order: Order) -> Result<()> {
        let fence = Atomic { order, region: None, has_windows: false, bytes: 0, reads: false, writes: Writes::Nothing };
        self.record_atomic(fence, Vec::new(), false)
    }

    /// Gives what the function itself has left in the bytes, if they are read. A value is stored where its bit is 1.
    fn log_relaxed(
        &mut self,
        pointer: Pointer<'a>,
        bytes: u32,
        reads: bool,
        stored: Option<(Value<'a>, Word<'a>)>,
    ) -> Result<Option<Value<'a>>> {
        if fault!(RelaxedTouchNoMemory) {
            return Ok(None);
        }
        let taint = self.taint;
        self.is_atomic = true;
        let held = reads.then(|| self.load(pointer, bytes, Claims::NOTHING)).transpose()?;
        self.taint = Taint { origin: Origin::None, ..self.taint.join(taint) };
        if let Some((value, succeeds)) = stored {
            let is_reversed = bytes > 1 && self.is_big_endian()?;
            let value = if is_reversed { value.moved(|word| word.reverse(8)) } else { value };
            self.only_if(succeeds, |step| step.store(pointer, value, Claims::NOTHING))?;
        }
        Ok(held)
    }

    fn record_atomic(&mut self, atomic: Atomic, arguments: Vec<Argument<'a>>, is_relaxed: bool) -> Result<()> {
        if self.is_in_wave() && self.lane == Lane::Other {
            return Ok(());
        }
        if self.machine.out.has_second_lane && !self.is_in_wave() {
            return unsupported("an atomic access or a fence where a value of another lane is read");
        }
        if !is_relaxed && self.machine.out.memory.taint.origin != Origin::None {
            return unsupported("a pointer to a slot or to the constant pool that another thread may reach");
        }
        if self.setting().calls.adds_order {
            self.doubt("a fence or an atomic access that the source does not have");
        }
        let logged = self.machine.out.memory.logged();
        let call = Call::without_mask(Callee::Atomic(atomic), arguments, logged, self.site.index);
        self.touched_memory = true;
        if is_relaxed {
            self.machine.record(self.site.key, Kind::Relaxed(call));
            return Ok(());
        }
        self.machine.call_out(self.site, call)
    }
}
