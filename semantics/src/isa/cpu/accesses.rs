//! Loads, stores and atomic updates. Their address and size come from the instruction, and never from its memory operand.

use mirtv_ir::Type;

use super::Operands;
use crate::generic::Order;
use crate::isa::operations::require_alignment;
use crate::machine::calls::{AtomicClaims, Change};
use crate::machine::memory::Pointer;
use crate::machine::{Direction, Step};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

impl<'m, 'a> Operands<'_, 'm, 'a> {
    /// The address that `read` makes of the next operands, the first of which is its base.
    pub(crate) fn pointer(
        &mut self,
        read: impl FnOnce(&mut Operands<'_, 'm, 'a>) -> Result<Value<'a>>,
    ) -> Result<Pointer<'a>> {
        let register = self.peek().vreg();
        // The step is lent out meanwhile, so `read` gets operands of its own, which start and end where these do.
        let (row, features, mut next) = (self.row, self.features, self.next);
        let pointer = self.step.pointer(0, |step| {
            let mut operands = Operands::new(step, row, features);
            operands.next = next;
            let address = read(&mut operands);
            next = operands.next;
            address
        })?;
        self.next = next;
        self.step.note_address(pointer);
        Ok(Pointer { register, ..pointer })
    }

    /// The same for a register with no offset.
    pub(crate) fn plain_pointer(&mut self) -> Result<Pointer<'a>> {
        self.pointer(|x| x.value())
    }

    /// The number that so many bytes hold.
    pub(crate) fn load(&mut self, pointer: Pointer<'a>, bytes: u32) -> Result<Value<'a>> {
        if self.is_atomic() {
            return Ok(self.update(pointer, bytes, |_, _| Change::Nothing)?.into());
        }
        let claims = self.step.claims(Direction::Load)?;
        let loaded = self.step.load(pointer, bytes, claims)?;
        self.in_byte_order(loaded)
    }

    pub(crate) fn store(&mut self, pointer: Pointer<'a>, value: Value<'a>) -> Result<()> {
        if self.is_atomic() {
            return self.update(pointer, value.width() / 8, |_, _| Change::Overwrite(value)).map(drop);
        }
        let claims = self.step.claims(Direction::Store)?;
        self.step.store(pointer, self.in_byte_order(value)?, claims)
    }

    /// An atomic access, which gives what it reads. It has the ordering of its memory operand, as far as the instruction
    /// guarantees that.
    pub(crate) fn update(
        &mut self,
        pointer: Pointer<'a>,
        bytes: u32,
        change: impl FnOnce(&mut Step<'m, 'a>, Word<'a>) -> Change<'a>,
    ) -> Result<Word<'a>> {
        let strength = self.strength.or_unsupported("an atomic access by an instruction that makes none")?;
        let stated = self.step.atomic_claims(pointer)?.order;
        let order = stated.clone().limited_to(strength);
        if !order.includes(&stated) && self.features.has("ztso") {
            return unsupported("an access that relies on the orderings of Ztso");
        }
        require_alignment(self.step, pointer, bytes);
        let claims = AtomicClaims { order, ty: Type::scalar(8 * bytes) };
        self.step.atomic(pointer, claims, |step, old| Ok(change(step, old)))
    }

    /// The whole meaning of a hint to fetch memory, which never faults.
    pub(crate) fn prefetch(&mut self) -> Result<()> {
        self.skip_many(self.row.operands.len())?;
        self.ignore_memory_operand()
    }

    /// Consumes the memory operand of a hint, or of a load from the table of globals' addresses. Neither is an access.
    pub(crate) fn ignore_memory_operand(&mut self) -> Result<()> {
        let Some(operand) = self.step.inst.memory.first() else { return Ok(()) };
        let claims = self.step.claims(if operand.store { Direction::Store } else { Direction::Load })?;
        if claims.is_volatile() { unsupported("a volatile access that has no effect") } else { Ok(()) }
    }

    fn is_atomic(&self) -> bool {
        self.row.is_atomic || Order::of(self.step.inst).is_some()
    }

    /// Turns a number into its bytes in the order of addresses, and back.
    fn in_byte_order(&self, value: Value<'a>) -> Result<Value<'a>> {
        Ok(if self.step.is_big_endian()? { value.moved(|word| word.reverse(8)) } else { value })
    }
}
