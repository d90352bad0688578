//! Loads, stores and atomic updates, scalar and vector. The size and the address come from the opcode and its operands.
//!
//! What is moved follows AMD's pseudocode for RDNA3 and CDNA, and CLRX's pages on SMRD, SMEM, DS, FLAT and MUBUF.
//! [`addresses`] and [`buffers`] name the references for where it goes.

mod addresses;
mod atomics;
mod buffers;
pub(super) mod intrinsics;
mod location;

use mirtv_ir::Type;

use self::location::Location;
use super::alu::Alu;
use super::cpus::Cpus;
use super::encoding::access::policy::{CACHING, RETURNS, SCALES_OFFSET};
use super::encoding::access::{Access, Action, Addressing, Part, Update};
use super::encoding::operands::OpName;
use super::symbols;
use crate::generic::Order;
use crate::machine::Direction;
use crate::machine::calls::Change;
use crate::{OrUnsupported, Result, Value, Word, unsupported};

pub(super) fn execute(alu: &mut Alu) -> Result<()> {
    let access @ Access { action, bytes, .. } = alu.row.access.or_unsupported("a row with no access")?;
    alu.check_policy(access)?;
    match action {
        Action::Load { signed, part } => {
            let loaded = alu.load(access)?;
            alu.place_loaded(loaded, signed, part)
        }
        Action::Store { part } => {
            let low = if part == Part::High { 16 } else { 0 };
            let value = alu.data(OpName::Data(0))?.slice(low, 8 * bytes);
            alu.store(access, value)
        }
        Action::LoadTwo { stride } => {
            let claims = alu.step.claims_of_merged(Direction::Load)?.at_any_alignment();
            let [first, second] = alu.two_local_pointers(bytes, stride)?;
            let halves = [alu.step.load(first, bytes, claims)?, alu.step.load(second, bytes, claims)?];
            alu.result(Value::concat(&halves))
        }
        Action::StoreTwo { stride } => {
            let claims = alu.step.claims_of_merged(Direction::Store)?.at_any_alignment();
            if alu.field(OpName::Offset)? == alu.field(OpName::SecondOffset)? {
                return unsupported("two stores to one place, whose order no reference gives");
            }
            let [first, second] = alu.two_local_pointers(bytes, stride)?;
            let values = [alu.data(OpName::Data(0))?, alu.data(OpName::Data(1))?];
            alu.step.store(first, values[0], claims)?;
            alu.step.store(second, values[1], claims)
        }
        Action::Atomic(update) => alu.update(access, update),
    }
}

impl<'a> Alu<'_, '_, 'a> {
    fn data(&mut self, name: OpName) -> Result<Value<'a>> {
        let (index, ty) = self.locate(name)?;
        self.raw(index, ty.bits(self.gpu))
    }

    fn check_policy(&mut self, access: Access) -> Result<()> {
        let policy = self.field(OpName::Policy)?;
        let is_atomic = matches!(access.action, Action::Atomic(_));
        let known = CACHING | if self.gpu.is_among(Cpus::GFX1250) { SCALES_OFFSET } else { 0 };
        let has_policy = self.row.position(OpName::Policy).is_some();
        if policy as u32 & !(known as u32) != 0 {
            return unsupported("this cpol");
        }
        if is_atomic && has_policy && (policy & RETURNS != 0) == self.row.results.is_empty() {
            return unsupported("an atomic update whose cpol does not say whether it has a result");
        }
        if self.field(OpName::Gds)? != 0 {
            return unsupported("an access to the global data share");
        }
        Ok(())
    }

    /// What an offset in a register counts in.
    fn scale(&mut self, bytes: u32) -> Result<u32> {
        Ok(if self.field(OpName::Policy)? & SCALES_OFFSET == 0 { 1 } else { bytes })
    }

    fn load(&mut self, access: Access) -> Result<Value<'a>> {
        if let Some(address) = self.entry_of_got(access)? {
            return Ok(address.into());
        }
        if Order::of(self.step.inst).is_some() {
            let ty = Type::scalar(8 * access.bytes);
            return Ok(self.atomic_location(access)?.atomically(self.step, ty, |_, _| Change::Nothing)?.into());
        }
        let claims = self.step.claims_of_merged(Direction::Load)?;
        if access.addressing == Addressing::Scalar && !self.step.is_unwritten(claims) {
            return unsupported("a scalar load of memory that the function may write, which its cache does not see");
        }
        match self.location(access)? {
            Location::Pointer(pointer) => self.step.load(pointer, access.bytes, claims),
            Location::Buffer(buffer) => buffer.load(self.step, access.bytes, claims),
        }
    }

    /// An entry of the GOT never changes and may always be read, so this is no access.
    fn entry_of_got(&mut self, access: Access) -> Result<Option<Word<'a>>> {
        let base = self.row.position(OpName::ScalarBase).filter(|_| access.addressing == Addressing::Scalar);
        let Some(symbol) = base.and_then(|index| symbols::loaded_symbol(self.step, self.step.reg(index).ok()?)) else {
            return Ok(None);
        };
        let is_volatile = self.step.claims(Direction::Load)?.is_volatile();
        if access.bytes != 8 || is_volatile || self.field(OpName::Offset)? != 0 {
            return unsupported("this access to the GOT");
        }
        self.step.operand(self.index_of(OpName::ScalarBase)?)?;
        self.step.address(&symbol, 64).map(Some)
    }

    fn place_loaded(&mut self, loaded: Value<'a>, signed: bool, part: Part) -> Result<()> {
        let width = if part == Part::Whole { loaded.width().max(32) } else { 16 };
        let value = match (loaded.width() < width, signed) {
            (false, _) => loaded,
            (true, true) => self.step.plain(loaded).sext(width).into(),
            (true, false) => loaded.moved(|word| word.zext(width)),
        };
        let value = self.step.computed(value);
        if matches!(part, Part::Whole | Part::Half) {
            return self.result(value);
        }
        let old = self.data(OpName::OldResult)?;
        // With error correction on, the whole register is written: `GCNSubtarget::d16PreservesUnusedBits`.
        let old = if self.gpu.may_correct_errors() && !fault!(HalvesAreKept) { self.step.undef(32) } else { old };
        self.result(old.insert(if part == Part::High { 16 } else { 0 }, value))
    }

    fn store(&mut self, access: Access, value: Value<'a>) -> Result<()> {
        if Order::of(self.step.inst).is_some() {
            let ty = Type::scalar(value.width());
            return self.atomic_location(access)?.atomically(self.step, ty, |_, _| Change::Overwrite(value)).map(drop);
        }
        let claims = self.step.claims_of_merged(Direction::Store)?;
        match self.location(access)? {
            Location::Pointer(pointer) => self.step.store(pointer, value, claims),
            Location::Buffer(buffer) => buffer.store(self.step, value, claims),
        }
    }

    fn update(&mut self, access: Access, update: Update) -> Result<()> {
        let mut data = self.data(OpName::Data(0))?;
        if self.row.position(OpName::Data(1)).is_some() {
            data = Value::concat(&[data, self.data(OpName::Data(1))?]);
        }
        let old = self.atomic_location(access)?.update(self.step, update, access.bytes, data)?;
        if self.row.results.is_empty() { Ok(()) } else { self.result(old) }
    }

    fn atomic_location(&mut self, access: Access) -> Result<Location<'a>> {
        if access.addressing == Addressing::Scalar || access.bytes > 8 {
            return unsupported("an atomic access by an instruction that makes none");
        }
        self.location(access)
    }
}
