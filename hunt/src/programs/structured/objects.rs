//! Statements on whole objects: their lives, their addresses as data, and blocks of any length.

use super::Writer;
use super::memory::{Object, Pointer, REACH};

impl Writer<'_> {
    /// A slot that lives for a few statements.
    pub(super) fn scoped_slot(&mut self) {
        let (id, pointer) = (self.slots.len(), self.slot());
        self.line(format!("LIFETIME_START %stack.{id}"));
        self.use_for_a_while(pointer);
        self.line(format!("LIFETIME_END %stack.{id}"));
    }

    /// Room on the stack, which is mostly given back.
    pub(super) fn dynamic_allocation(&mut self) {
        let ty = self.pointer_type(0);
        self.slots.push(format!("  - {{ id: {}, type: variable-sized, alignment: 1 }}\n", self.slots.len()));
        let saved = (!self.dice.one_in(3)).then(|| self.define(ty, "G_STACKSAVE".into()));
        let (wish, mask) = (self.variable(ty.bits()), self.constant(ty.bits(), 3 * REACH));
        let more = self.scalar(ty.bits(), format!("G_AND {wish}, {mask}"));
        let least = self.constant(ty.bits(), REACH);
        let size = self.scalar(ty.bits(), format!("G_ADD {more}, {least}"));
        let align = self.dice.pick(&[1, 1, 32]);
        let register = self.define(ty, format!("G_DYN_STACKALLOC {size}, {align}"));
        self.use_for_a_while(Pointer { register, ty, align: 4, object: Object::Slot });
        saved.into_iter().for_each(|saved| self.line(format!("G_STACKRESTORE {saved}")));
    }

    fn use_for_a_while(&mut self, pointer: Pointer) {
        let pointers = std::mem::replace(&mut self.pointers, vec![pointer]);
        let places = std::mem::take(&mut self.places);
        self.store();
        if !self.dice.one_in(3) {
            self.call();
        }
        self.load();
        (self.pointers, self.places) = (pointers, places);
    }

    /// An address goes through an integer, a selection or memory, and is then used.
    pub(super) fn hidden_pointer(&mut self) {
        let [old, other] = [(); 2].map(|()| self.dice.pick(&self.pointers));
        let (ty, bits) = (old.ty, old.ty.bits());
        let register = match self.dice.below(3) {
            1 if other.object != Object::Constant => {
                let condition = self.condition();
                self.define(ty, format!("G_SELECT {condition}, {}, {}", old.register, other.register))
            }
            2 if other.object != Object::Constant => {
                self.line(format!("G_STORE {}, {} :: (store ({ty}), align 1)", old.register, other.register));
                self.define(ty, format!("G_LOAD {} :: (load ({ty}), align 1)", other.register))
            }
            _ => {
                let number = self.scalar(bits, format!("G_PTRTOINT {}", old.register));
                self.define(ty, format!("G_INTTOPTR {number}"))
            }
        };
        self.pointers.push(Pointer { register, align: old.align.min(other.align), ..old });
        let place = self.place_in(self.pointers.len() - 1);
        if self.dice.one_in(2) {
            self.store_something(place)
        } else {
            self.load_and_keep(place)
        }
        self.pointers.pop();
        self.load();
    }

    /// Its length is mostly no constant, and at most [`REACH`].
    pub(super) fn block_of_any_length(&mut self) {
        let [to, from] = [(); 2].map(|()| self.dice.pick(&self.pointers));
        if to.object == Object::Constant {
            return self.load();
        }
        let (bits, mask) = (to.ty.bits(), self.dice.pick(&[REACH - 1, 7, 3]));
        let mut length = self.constant(bits, mask);
        if !self.dice.one_in(4) {
            let wish = self.variable(bits);
            length = self.scalar(bits, format!("G_AND {wish}, {length}"));
        }
        let (to, from) = (to.register, from.register);
        let line = match self.dice.pick(&["G_MEMMOVE", "G_MEMCPY", "G_MEMSET"]) {
            "G_MEMSET" => format!("G_MEMSET {to}, {}, {length}, 0 :: (store (s8))", self.operand(8)),
            opcode => format!("{opcode} {to}, {from}, {length}, 0 :: (store (s8)), (load (s8))"),
        };
        self.line(line);
        if self.dice.one_in(2) {
            self.load();
        }
    }

    /// A load that promises a small number, by a node of [`GLOBALS`](super::GLOBALS).
    pub(super) fn load_in_range(&mut self) {
        let pointer = self.dice.pick(&self.pointers).register;
        let node = self.dice.below(2);
        let value = self.scalar(8, format!("G_LOAD {pointer} :: (load (s8), !range !{node})"));
        self.keep(value, 8);
    }
}
