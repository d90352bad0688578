//! What a memory operand claims of its access.

use mirtv_ir::{MemOperand, Op, Type};

use crate::domain::Region;
use crate::machine::state::{Caching, Pointer};
use crate::machine::step::Step;
use crate::value::mark;
use crate::{Bits, OrUnsupported, Result, Value, Word, unsupported};

/// Words of a memory operand that only license transformations which we would report if they changed a result.
const HINTS: &[&str] = &["non-temporal", "invariant", "dereferenceable"];
const ALIAS_METADATA: &[&str] = &["!tbaa ", "!alias.scope ", "!noalias "];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Load,
    Store,
}

/// What a memory operand says of an access. Its address and size come from the instruction.
#[derive(Clone, Copy)]
pub(crate) struct Claims<'a> {
    pub(in crate::machine) operand: Option<&'a MemOperand>,
    /// Whether the operand speaks of this very address.
    pub(super) states_alignment: bool,
}

impl Claims<'_> {
    pub(crate) const NOTHING: Self = Claims { operand: None, states_alignment: false };

    pub(crate) fn at_any_alignment(self) -> Self {
        Claims { states_alignment: false, ..self }
    }

    /// `None` if there is no memory operand, or its size is unknown.
    pub(crate) fn ty(self) -> Option<Type> {
        self.operand?.ty
    }

    pub(crate) fn is_volatile(self) -> bool {
        self.operand.is_some_and(|operand| operand.volatile)
    }
}

impl<'a> Step<'_, 'a> {
    /// Consumes the memory operand of a load or a store. An instruction that has none claims nothing.
    pub(crate) fn claims(&mut self, direction: Direction) -> Result<Claims<'a>> {
        let goes_that_way = |operand: &MemOperand| {
            (operand.load, operand.store) == (direction == Direction::Load, direction == Direction::Store)
        };
        let Some(index) = self.inst.memory.iter().position(goes_that_way) else {
            // LLVM treats such an access as if it might be volatile.
            if self.machine.config.volatile_of_source.iter().next().is_some() {
                self.doubt("an access with no memory operand, which may be a volatile one");
            }
            return Ok(Claims::NOTHING);
        };
        self.consumed.memory_operand(index);
        let operand = &self.inst.memory[index];
        if let Some(ordering) = &operand.atomic {
            return unsupported(format!("an atomic access ({ordering})"));
        }
        let is_hint = |word: &str| HINTS.contains(&word) || self.setting().description.memory_hints.contains(&word);
        let word = operand.hints.iter().find(|word| !is_hint(word));
        let is_load = matches!(self.inst.op(), Some(Op::Load | Op::ZExtLoad | Op::SExtLoad));
        let takes_range = direction == Direction::Load && (is_load || !self.inst.opcode.is_generic());
        let is_known = |item: &str| {
            ALIAS_METADATA.iter().any(|known| item.starts_with(known)) || takes_range && item.starts_with("!range ")
        };
        let metadata = operand.metadata.iter().find(|item| !is_known(item));
        let claims = Claims { operand: Some(operand), states_alignment: true };
        word.or(metadata).map_or(Ok(claims), |what| unsupported(format!("an access marked {what}")))
    }

    /// The same for an instruction that stands for several accesses, and may have a memory operand for each. Those come in
    /// any order, and so say nothing of its alignment.
    pub(crate) fn claims_of_merged(&mut self, direction: Direction) -> Result<Claims<'a>> {
        let claims = self.claims(direction)?;
        let all = &self.inst.memory;
        if all.len() <= 1 {
            return Ok(claims);
        }
        let is_alike = |it: &MemOperand| (it.load, it.store) == (all[0].load, all[0].store);
        if all.iter().any(|it| it.volatile || it.atomic.is_some() || !is_alike(it)) {
            return unsupported("several memory operands, of which one is volatile or atomic");
        }
        (0..all.len()).for_each(|index| self.consumed.memory_operand(index));
        let weakest = all.iter().find(|it| !self.setting().is_constant(it));
        Ok(Claims { operand: weakest.or(claims.operand), states_alignment: false })
    }

    /// Whether a load is said to be of constant memory, where the target has such. It then reads what the function started
    /// with, and a target's load is held to be of bytes of which its source says the same.
    pub(in crate::machine) fn is_steady(&self, pointer: Pointer, claims: Claims) -> bool {
        let spaces = self.setting().description.spaces;
        let may_be = spaces.iter().any(|it| it.is_constant && it.memory.map(Region::Space) == Some(pointer.region));
        let may_matter = self.machine.is_cut() || self.setting().changes_memory;
        may_be && may_matter && !pointer.is_per_lane && !claims.is_volatile() && self.is_said_to_be_constant(claims)
    }

    fn is_said_to_be_constant(&self, claims: Claims) -> bool {
        claims.operand.is_some_and(|operand| operand.load && self.setting().is_constant(operand))
    }

    /// Whether nothing in the function has stored to what a load reads, as far as the text says.
    pub(crate) fn is_unwritten(&self, claims: Claims) -> bool {
        !self.setting().changes_memory || self.is_said_to_be_unwritten(claims)
    }

    fn is_said_to_be_unwritten(&self, claims: Claims) -> bool {
        let is_marked = |it: &MemOperand| !it.volatile && it.hints.iter().any(|word| word.contains("noclobber"));
        self.is_said_to_be_constant(claims) || claims.operand.is_some_and(is_marked)
    }

    pub(super) fn caching(&self, claims: Claims) -> Caching {
        let is_scalar = self.isa().lanes() > 1 && self.inst.defs.first().is_some_and(|def| self.is_uniform(def));
        match is_scalar {
            true if self.inst.is_machine_code() => Caching::Stale,
            _ if is_scalar || self.is_said_to_be_unwritten(claims) => Caching::MayBeStale,
            _ => Caching::Fresh,
        }
    }

    /// Poisons each lane that is outside the `!range` of a load. Hardware never sees that of a machine instruction.
    pub(super) fn within_range(&mut self, loaded: Value<'a>, claims: Claims<'a>) -> Result<Value<'a>> {
        let has_range = |operand: &&MemOperand| operand.metadata_named("!range").is_some();
        let Some(operand) = claims.operand.filter(has_range).filter(|_| self.inst.opcode.is_generic()) else {
            return Ok(loaded);
        };
        let metadata = self.setting().globals.metadata();
        let ranges = metadata.ranges(operand).filter(|_| self.function().properties.range_digest == metadata.digest());
        let ranges = ranges.or_unsupported("a !range that the source's IR does not define in the same way")?;
        let fits = |ty: Type| ty.element_bits() == ranges.bits && ty.bits() == loaded.width();
        if !ranges.bits.is_multiple_of(8) || !operand.ty.is_some_and(fits) {
            return unsupported("a !range of another type than is loaded");
        }
        let mut lanes = Vec::new();
        for lane in loaded.split(ranges.bits) {
            let number = self.pick(lane);
            let number = if ranges.bits > 8 && self.is_big_endian()? { number.reverse(8) } else { number };
            let is_outside = ranges.intervals.iter().fold(self.number(1, 1), |outside, (low, high)| {
                let [low, high] = [low, high].map(|bound| self.constant(Bits::from_integer(ranges.bits, bound)));
                outside & !(number - low).ult(high - low)
            });
            lanes.push(self.poisoned_if(mark(is_outside), lane));
        }
        Ok(Value::concat(&lanes))
    }
}

/// The operand claims that the address, less its offset, is aligned as its base is.
pub(in crate::machine) fn is_misaligned<'a>(address: Word<'a>, operand: &MemOperand) -> Word<'a> {
    match operand.base_align.trailing_zeros() {
        0 => address.number(1, 0),
        zeros => {
            let offset = address.number(64, (operand.offset as u64 % operand.base_align).into()).zext(address.width());
            (address - offset).zext(zeros).any()
        }
    }
}
