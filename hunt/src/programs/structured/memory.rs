//! Statements that touch memory. A program has few pointers, and comes back to the same places.

use mirtv_ir::{Arch, MemOperand, Type};

use super::{Register, Writer};
use crate::programs::abi::GLOBAL;

/// The size of a stack slot. Accesses stay within so many bytes of any pointer.
pub(super) const REACH: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub register: Register,
    pub ty: Type,
    /// What may be claimed of it.
    pub align: u32,
    pub object: Object,
}

/// What a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Object {
    Slot,
    Constant,
    Other,
}

/// The bytes of an access, `offset` after `base`.
#[derive(Clone, Copy)]
pub(super) struct Place {
    base: Pointer,
    address: Register,
    offset: u32,
    bytes: u32,
    is_volatile: bool,
}

impl Writer<'_> {
    pub(super) fn pointer_type(&self, space: u32) -> Type {
        Type::pointer(space, self.target.pointer_bits(space))
    }

    fn index_bits(&self, ty: Type) -> u32 {
        self.target.index_bits(ty.address_space().unwrap_or(0))
    }

    pub(super) fn base_pointers(&mut self) {
        for _ in 0..self.dice.pick(&[1, 1, 2, 3]) {
            let pointer = match self.dice.below(16) {
                0..9 => self.pointer_input(self.platform.pointers),
                9..13 => self.slot(),
                13 => self.argument(),
                _ => self.global(),
            };
            self.pointers.push(pointer);
        }
    }

    pub(super) fn pointer_input(&mut self, registers: &[(&str, u32)]) -> Pointer {
        let (name, space) = self.dice.pick(registers);
        let ty = self.pointer_type(space);
        let register = self.define_in_prologue(ty, format!("COPY ${name}"));
        Pointer { register, ty, align: self.dice.pick(&[4, 4, 8, 16, 1]), object: Object::Other }
    }

    pub(super) fn slot(&mut self) -> Pointer {
        let (id, align) = (self.slots.len(), self.dice.pick(&[4, 8, 16]));
        self.slots.push(format!("  - {{ id: {id}, size: {REACH}, alignment: {align} }}\n"));
        let ty = self.pointer_type(self.target.description().stack_space);
        let register = self.define_in_prologue(ty, format!("G_FRAME_INDEX %stack.{id}"));
        Pointer { register, ty, align, object: Object::Slot }
    }

    /// An object in the caller's frame.
    fn argument(&mut self) -> Pointer {
        let id = self.arguments.len();
        let object = self.dice.pick(&[Object::Constant, Object::Other]);
        let (offset, is_immutable) = (id as u32 * REACH, object == Object::Constant);
        let keys = format!("id: {id}, offset: {offset}, size: {REACH}, alignment: 4, isImmutable: {is_immutable}");
        self.arguments.push(format!("  - {{ {keys} }}\n"));
        let ty = self.pointer_type(self.target.description().stack_space);
        let register = self.define_in_prologue(ty, format!("G_FRAME_INDEX %fixed-stack.{id}"));
        Pointer { register, ty, align: 4, object }
    }

    fn global(&mut self) -> Pointer {
        let ty = self.pointer_type(if self.target.arch() == Arch::Amdgpu { GLOBAL } else { 0 });
        let (a, b, c) = (("a", 16, Object::Other), ("b", 8, Object::Other), ("c", 4, Object::Constant));
        // The contents of the last are known.
        let known = if self.platform.convention.is_some() { ("d", 4, Object::Constant) } else { c };
        let (name, align, object) = self.dice.pick(&[a, b, c, known]);
        Pointer { register: self.define_in_prologue(ty, format!("G_GLOBAL_VALUE @{name}")), ty, align, object }
    }

    /// Gives the pointer that a loop's phi would start from, and its type. Slots are left out, as they are short,
    /// and constants.
    pub(super) fn pointer_to_walk(&mut self) -> Option<(Register, Type)> {
        let pointer =
            self.dice.pick_from(self.pointers.iter().copied().filter(|pointer| pointer.object == Object::Other))?;
        Some((pointer.register, pointer.ty))
    }

    /// Accesses may go through `register` until [`Writer::pointers`] is cut back. Gives the step to the next trip's.
    pub(super) fn walk(&mut self, register: Register, ty: Type) -> Register {
        self.pointers.push(Pointer { register, ty, align: 4, object: Object::Other });
        self.constant(self.index_bits(ty), 4)
    }

    pub(super) fn place(&mut self) -> Place {
        if !self.dice.one_in(3)
            && let Some(place) = self.dice.pick_from(self.places.iter().copied())
        {
            return place;
        }
        let index = self.dice.below(self.pointers.len());
        self.place_in(index)
    }

    /// A new place behind one of [`Writer::pointers`].
    pub(super) fn place_in(&mut self, index: usize) -> Place {
        let (base, word) = (self.pointers[index], self.platform.word / 8);
        let bytes = self.dice.pick(&[word, word, word, 4, 8, 2, 1]);
        let is_volatile = self.style.has_volatile && !self.dice.one_in(3);
        let mut place = Place { base, address: base.register, offset: 0, bytes, is_volatile };
        if self.dice.one_in(6) {
            return self.indexed(place);
        }
        let is_in_prologue = self.prologue.iter().any(|line| line.starts_with(&format!("{}:", base.register)));
        if self.dice.one_in(2) {
            place.offset = bytes * self.dice.bits_below(REACH / bytes);
            let offset = self.constant(self.index_bits(base.ty), place.offset);
            let sum = format!("G_PTR_ADD {}, {offset}", base.register);
            place.address =
                if is_in_prologue { self.define_in_prologue(base.ty, sum) } else { self.define(base.ty, sum) };
        }
        self.places.extend(is_in_prologue.then_some(place));
        place
    }

    /// The same at an offset that some value decides.
    fn indexed(&mut self, place: Place) -> Place {
        let (ty, bits) = (place.base.ty, self.index_bits(place.base.ty));
        let (index, mask) = (self.variable(bits), self.constant(bits, REACH - place.bytes));
        let offset = self.scalar(bits, format!("G_AND {index}, {mask}"));
        let address = self.define(ty, format!("G_PTR_ADD {}, {offset}", place.address));
        Place { address, base: Pointer { align: place.base.align.min(place.bytes), ..place.base }, ..place }
    }

    /// The memory operand of a load. It claims the alignment of the base, or only that of the access.
    fn mem_operand(&mut self, place: Place) -> MemOperand {
        let space = place.base.ty.address_space().unwrap_or(0);
        let load = MemOperand::load(Type::scalar(8 * place.bytes), place.base.align.into(), space);
        let of_base = MemOperand { volatile: place.is_volatile, offset: place.offset.into(), ..load };
        if self.dice.one_in(3) {
            return of_base;
        }
        MemOperand { offset: 0, base_align: of_base.align().min(place.bytes.into()), ..of_base }
    }

    /// Gives the value and its width.
    fn load_from(&mut self, place: Place) -> (Register, u32) {
        let mem_operand = self.mem_operand(place);
        let bits = self.platform.word.max(8 * place.bytes);
        let opcode = if bits > 8 * place.bytes { self.dice.pick(&["G_ZEXTLOAD", "G_SEXTLOAD"]) } else { "G_LOAD" };
        (self.scalar(bits, format!("{opcode} {} :: {mem_operand}", place.address)), bits)
    }

    /// Writes nothing for a constant.
    fn store_to(&mut self, place: Place, value: Register) {
        if place.base.object == Object::Constant {
            return;
        }
        let mem_operand = MemOperand { load: false, store: true, ..self.mem_operand(place) };
        self.line(format!("G_STORE {value}, {} :: {mem_operand}", place.address));
    }

    pub(super) fn store_something(&mut self, place: Place) {
        let value = self.operand(self.platform.word.max(8 * place.bytes));
        self.store_to(place, value);
    }

    pub(super) fn load_and_keep(&mut self, place: Place) {
        let (value, bits) = self.load_from(place);
        self.keep(value, bits);
    }

    pub(super) fn load(&mut self) {
        let place = self.place();
        self.load_and_keep(place);
    }

    pub(super) fn store(&mut self) {
        let place = self.place();
        self.store_something(place);
    }

    pub(super) fn load_twice(&mut self) {
        let place = self.place();
        self.load_and_keep(place);
        self.load_and_keep(place);
    }

    pub(super) fn store_and_load(&mut self) {
        let place = self.place();
        self.store_something(place);
        let place = if self.dice.one_in(2) { self.place() } else { place };
        self.load_and_keep(place);
    }

    pub(super) fn update(&mut self) {
        let place = self.place();
        let (old, bits) = self.load_from(place);
        let opcode = self.dice.pick(&["G_ADD", "G_ADD", "G_XOR"]);
        let change = self.operand(bits);
        let new = self.scalar(bits, format!("{opcode} {old}, {change}"));
        self.store_to(place, new);
    }

    pub(super) fn block_operation(&mut self) {
        let [to, from] = [self.place(), self.place()];
        let length = self.constant(self.index_bits(to.base.ty), to.bytes.min(from.bytes));
        let [write, read] = [to, from].map(|place| MemOperand { volatile: false, ..self.mem_operand(place) });
        let write = MemOperand { load: false, store: true, ..write };
        let line = match self.dice.pick(&["G_MEMMOVE", "G_MEMCPY", "G_MEMSET"]) {
            "G_MEMSET" => format!("G_MEMSET {}, {}, {length}, 0 :: {write}", to.address, self.operand(8)),
            opcode => format!("{opcode} {}, {}, {length}, 0 :: {write}, {read}", to.address, from.address),
        };
        self.line(line);
    }

    /// Rounds a pointer down, and keeps each word of the result.
    pub(super) fn masked_pointer(&mut self) {
        let is_fat = !self.platform.fat_pointers.is_empty() && !self.dice.one_in(3);
        let pointer = self.pointer_input(if is_fat { self.platform.fat_pointers } else { self.platform.pointers });
        let mask = -1 << self.dice.below(6);
        let mask = self.constant(self.index_bits(pointer.ty), mask);
        let masked = self.define(pointer.ty, format!("G_PTRMASK {}, {mask}", pointer.register));
        let number = self.scalar(pointer.ty.bits(), format!("G_PTRTOINT {masked}"));
        if pointer.ty.bits() <= 64 {
            return self.keep(number, pointer.ty.bits());
        }
        let words: Vec<Register> = (0..pointer.ty.bits() / 32).map(|_| self.register()).collect();
        let results: Vec<String> = words.iter().map(|word| format!("{word}:_(s32)")).collect();
        self.line(format!("{} = G_UNMERGE_VALUES {number}", results.join(", ")));
        words.into_iter().for_each(|word| self.keep(word, 32));
    }
}
