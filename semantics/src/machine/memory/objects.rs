//! Pointers to the stack slots, pool constants and globals that operands name, and the bytes of the pool.
//!
//! The function's own objects are memories of their own, addressed by offset. A pointer belongs to one if it comes from
//! its address by copies and offsets. A slot whose address goes any other way is exposed, and lies in ordinary memory.

use mirtv_ir::target::ByteOrder;
use mirtv_ir::{Name, Operand, PoolEntry, StackObject, global_name};

use crate::domain::{ObjectId, Region};
use crate::inputs::THREAD_POINTER;
use crate::machine::state::{Origin, PAGE_BYTES, Pointer, Taint, address_of, aligned, fixed_address, global_address};
use crate::machine::step::Step;
use crate::setting::{Local, Placement};
use crate::{Bits, OrUnsupported, Result, Side, Value, Word, unsupported};

impl<'a> Step<'_, 'a> {
    /// The address, in `bits` bits, that an operand names: a stack object, a pool constant or a global.
    pub(crate) fn address(&mut self, operand: &Operand, bits: u32) -> Result<Word<'a>> {
        let (setting, truth) = (self.setting(), self.machine.out.truth());
        let offset = |bytes: i64| truth.number(64, bytes as u128).sext(bits);
        let local = match *operand {
            Operand::Global { ref name, offset: bytes } => {
                if setting.isa.guesses_addresses() && setting.isa.chosen_address(name).is_some() {
                    self.doubt("several variables whose order in memory the lowering chooses");
                }
                return Ok(self.global_address(&global_name(name), bits)? + offset(bytes));
            }
            // The caller's frame is ordinary memory.
            Operand::Stack { id, fixed: true } => {
                let object = self.function().stack.iter().find(|object| object.fixed && object.id == id);
                let object = object.or_unsupported("a stack object that is not declared")?;
                return Ok(fixed_address(setting, truth, object.offset, bits));
            }
            Operand::Stack { id, fixed: false } => Local::Slot(id),
            Operand::Pool(id) => Local::Pool(id),
            _ => return unsupported("this operand"),
        };
        let member = setting.objects.find(self.side(), local).or_unsupported("an object of no fixed size")?;
        let placement = setting.objects.placement(member.id);
        if placement.is_guessed {
            self.doubt("slots that may have been merged in another way");
        }
        // A slot that was private may no longer be, and less is known of its address.
        if placement.is_shared && (placement.is_exposed || setting.isa.slot_address_bits().is_some()) {
            self.doubt("slots that lie in one object");
        }
        if !placement.is_exposed {
            self.taint = self.taint.combine(Taint { origin: Origin::Object(member.id), ..Taint::default() });
        }
        let start = address_of(setting, truth, member.id);
        Ok((start + start.like(member.offset.into())).zext(bits))
    }

    /// The same where another part of that address has been read. The two make one pointer, and no sum of two.
    pub(crate) fn address_beside_its_part(&mut self, operand: &Operand, bits: u32) -> Result<Word<'a>> {
        let of_part = std::mem::take(&mut self.taint);
        let address = self.address(operand, bits)?;
        self.taint = self.taint.join(of_part);
        Ok(address)
    }

    fn global_address(&mut self, name: &Name, bits: u32) -> Result<Word<'a>> {
        if self.setting().globals.get(name).is_some_and(|global| global.is_thread_local)
            && !self.inst.opcode.is_generic()
        {
            return unsupported("a thread-local variable");
        }
        self.address_in_thread(name, bits)
    }

    /// Whether an operand is a global of an address space whose address is not for the lowering to choose.
    pub(crate) fn has_address(&self, operand: &Operand, space: u32) -> bool {
        !matches!(operand, Operand::Global { name, .. } if !self.setting().has_address(name, space))
    }

    /// LLVM may give such a global more than its type needs.
    pub(crate) fn names_global_of_unstated_alignment(&self) -> bool {
        self.inst.operands.iter().filter_map(Operand::flagged_symbol).any(|(_, symbol)| match symbol {
            Operand::Global { name, .. } => self.setting().globals.get(&name).is_none_or(|it| !it.states_align),
            _ => false,
        })
    }

    /// The address of a thread-local variable, at `offset` bytes.
    pub(crate) fn thread_local_address(&mut self, name: &str, offset: i64, bits: u32) -> Result<Word<'a>> {
        let name = global_name(name);
        if self.setting().globals.get(&name).is_some_and(|global| !global.is_thread_local) {
            return unsupported("a global that is not thread-local");
        }
        Ok(self.address_in_thread(&name, bits)? + self.number(64, offset as u128).sext(bits))
    }

    /// ELF aligns a thread's storage as much as any variable in it.
    pub(crate) fn thread_pointer(&self, bits: u32) -> Word<'a> {
        aligned(self.machine.out.truth(), THREAD_POINTER, bits, self.setting().thread_align)
    }

    fn address_in_thread(&mut self, name: &Name, bits: u32) -> Result<Word<'a>> {
        let address = global_address(self.setting(), self.machine.out.truth(), name, bits);
        let space = self.inst.defs.first().and_then(|def| self.type_of(def)?.address_space());
        if space.is_none_or(|space| space == 0) {
            self.machine.globals.insert(name.clone(), address);
        }
        Ok(address)
    }

    pub(super) fn offset_in(&self, id: ObjectId, address: Word<'a>) -> Word<'a> {
        let start = address_of(self.setting(), self.machine.out.truth(), id);
        (address - start.zext(address.width())).zext(start.width())
    }

    fn slot(&self, id: ObjectId) -> Option<&'a StackObject> {
        let objects = &self.setting().objects;
        objects.placement(id).slot_size?;
        self.function().stack.get(objects.position(self.side(), id)?)
    }

    pub(super) fn pool_entry(&self, pointer: Pointer<'a>) -> Option<&'a PoolEntry> {
        let Region::Object(id) = pointer.region else { return None };
        self.pool_entry_of(id)
    }

    fn pool_entry_of(&self, id: ObjectId) -> Option<&'a PoolEntry> {
        let objects = &self.setting().objects;
        if objects.placement(id).slot_size.is_some() {
            return None;
        }
        self.function().pool.get(objects.position(self.side(), id)?)
    }

    /// How many bytes of an object may be accessed. As elsewhere, a target may read on to the end of an aligned block.
    pub(super) fn reach_in(&self, id: ObjectId, is_load: bool) -> Result<u64> {
        if let Some(entry) = self.pool_entry_of(id) {
            return Ok(self.pool_content(entry)?.len() as u64);
        }
        let slot = self.slot(id).or_unsupported("an object of the other function")?;
        let (size, align) = match self.setting().objects.placement(id) {
            &Placement { is_shared: true, slot_size: Some(size), align, .. } => (size, align),
            _ => (slot.size, slot.align),
        };
        let whole_blocks = size.checked_next_multiple_of(align.min(PAGE_BYTES)).unwrap_or(size);
        Ok(if is_load && self.side() != Side::Source { whole_blocks } else { size })
    }

    /// The bytes at `pointer`, if it points into the constant pool.
    pub(super) fn constant_at(&mut self, pointer: Pointer<'a>, bytes: u32) -> Result<Option<Value<'a>>> {
        let Some(entry) = self.pool_entry(pointer) else { return Ok(None) };
        let content = self.pool_content(entry)?;
        let stated = self.constant(Bits::from_bytes(&Vec::from_iter(content.iter().map(|byte| byte.unwrap_or(0)))));
        let mut whole = Value::from(stated);
        if content.contains(&None) {
            let any = self.undef(stated.width());
            let byte = |(byte, index): (&Option<u8>, u32)| {
                let from = if byte.is_some() { whole } else { any };
                from.slice(8 * index, 8)
            };
            whole = Value::concat(&Vec::from_iter(content.iter().zip(0..).map(byte)));
        }
        let width = stated.width().max(8 * bytes).max(32);
        Ok(Some(whole.moved(|word| (word.zext(width) >> (pointer.address.zext(width) << 3)).zext(8 * bytes))))
    }

    /// In the order of addresses. `None` is a byte of an undef lane, which a later pass may fill as it likes.
    fn pool_content(&self, entry: &PoolEntry) -> Result<Vec<Option<u8>>> {
        let order = if self.is_big_endian()? { ByteOrder::Big } else { ByteOrder::Little };
        let bytes = |entry: &PoolEntry| entry.content().map(|content| content.bytes(order).to_vec());
        let is_known_but_for_undef = || {
            let value = entry.value.replace(" undef", " zeroinitializer").replace(" poison", " zeroinitializer");
            bytes(&PoolEntry { value, ..entry.clone() }).is_some_and(|bytes| !bytes.contains(&None))
        };
        let content = bytes(entry).filter(|bytes| (1..=PAGE_BYTES as usize).contains(&bytes.len()));
        let content = content.filter(|bytes| !bytes.contains(&None) || is_known_but_for_undef());
        content.or_unsupported(format_args!("the pool constant `{}`", entry.value))
    }
}
