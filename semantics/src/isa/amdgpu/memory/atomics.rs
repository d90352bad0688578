//! Atomic accesses, wherever their bytes are. The updates follow AMD's pseudocode for RDNA3.

use mirtv_ir::Type;

use super::location::Location;
use crate::generic::Order;
use crate::generic::atomics::{exchanged, update_named, updated};
use crate::isa::amdgpu::encoding::access::Update;
use crate::isa::operations::require_alignment;
use crate::machine::Step;
use crate::machine::calls::{AtomicClaims, Change};
use crate::machine::memory::Pointer;
use crate::{OrUnsupported, Result, Value, Word, unsupported};

impl<'a> Location<'a> {
    /// Gives the old value. `data` holds both operands of an exchange that compares.
    pub(super) fn update(
        self,
        step: &mut Step<'_, 'a>,
        update: Update,
        bytes: u32,
        data: Value<'a>,
    ) -> Result<Word<'a>> {
        let bits = 8 * bytes;
        let ty = Type::scalar(bits);
        match update {
            Update::Exchange => self.atomically(step, ty, |_, _| Change::Update { new: data, succeeds: None }),
            Update::Integer(name) => {
                let new = update_named(name).or_unsupported("this update")?;
                self.atomically(step, ty, |step, old| updated(step, new, old, data))
            }
            Update::Float(name, lanes) => {
                let ty = match step.inst.memory.first().and_then(|it| it.ty) {
                    _ if lanes == 1 => ty,
                    Some(stated) if stated.lanes() == lanes && stated.bits() == bits => stated,
                    _ => return unsupported("a float of another type than is in memory"),
                };
                self.atomically(step, ty, |_, _| Change::Opaque(format!("G_ATOMICRMW_{name}").into(), data))
            }
            Update::CompareExchange { compared_first } => {
                let [low, high] = [data.slice(0, bits), data.slice(bits, bits)];
                let operands = if compared_first { [low, high] } else { [high, low] };
                self.atomically(step, ty, |step, old| exchanged(step, old, operands).0)
            }
        }
    }

    /// The ordering is that of the memory operand, from which a later pass makes waits and cache controls. Only an
    /// intrinsic's has none, and only that access may miss its buffer: it then changes nothing, and gives 0.
    pub(super) fn atomically(
        self,
        step: &mut Step<'_, 'a>,
        ty: Type,
        change: impl FnOnce(&mut Step<'_, 'a>, Word<'a>) -> Change<'a>,
    ) -> Result<Word<'a>> {
        let bytes = ty.bits() / 8;
        let access = |step: &mut Step<'_, 'a>, pointer: Pointer<'a>, order| {
            require_alignment(step, pointer, bytes);
            step.atomic(pointer, AtomicClaims { order, ty }, |step, old| Ok(change(step, old)))
        };
        let pointer = match self {
            Location::Pointer(pointer) => pointer,
            Location::Buffer(buffer) => {
                let is_in_range = buffer.is_in_range(step, 0, bytes);
                let pointer = buffer.pointer(step, 0)?;
                if Order::of(step.inst).is_none() {
                    let order = Order::of_intrinsic(step.atomic_operand()?);
                    let old = step.only_if(is_in_range, |step| access(step, pointer, order))?;
                    return Ok(is_in_range.select(old, old.like(0)));
                }
                step.ub_if(!is_in_range);
                pointer
            }
        };
        let order = step.atomic_claims(pointer)?.order;
        access(step, pointer, order)
    }
}
