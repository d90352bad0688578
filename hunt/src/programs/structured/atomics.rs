//! Atomic accesses and fences, mostly between plain accesses.

use super::Writer;
use super::memory::Object;

/// LLVM's numbers for acquire, release, acq_rel and seq_cst.
pub(crate) const FENCE_ORDERINGS: [i64; 4] = [4, 5, 6, 7];
pub(crate) const LOAD_ORDERINGS: &[&str] = &["monotonic", "acquire", "monotonic", "seq_cst", "unordered"];
pub(crate) const STORE_ORDERINGS: &[&str] = &["monotonic", "release", "monotonic", "seq_cst", "unordered"];
pub(crate) const UPDATE_ORDERINGS: &[&str] = &["monotonic", "acq_rel", "monotonic", "seq_cst", "acquire", "release"];
/// On success, and on failure.
pub(crate) const EXCHANGE_ORDERINGS: &[&str] =
    &["seq_cst seq_cst", "monotonic monotonic", "acq_rel acquire", "acq_rel monotonic", "release monotonic"];

impl Writer<'_> {
    pub(super) fn atomic(&mut self) {
        if self.dice.one_in(2) {
            self.store();
        }
        self.atomic_alone();
        if self.dice.one_in(2) {
            self.load();
        }
    }

    fn atomic_alone(&mut self) {
        let shared = self.pointers.iter().copied().filter(|it| it.object != Object::Constant && it.align >= 4);
        let Some(pointer) = self.dice.pick_from(shared).filter(|_| !self.dice.one_in(5)) else {
            let (ordering, scope) = (self.dice.pick(&FENCE_ORDERINGS), self.dice.pick(&[1, 1, 0]));
            return self.line(format!("G_FENCE {ordering}, {scope}"));
        };
        let (address, value) = (pointer.register, self.operand(32));
        if self.dice.one_in(3) {
            let plain = self.operand(32);
            self.line(format!("G_STORE {plain}, {address} :: (store (s32))"));
        }
        let result = match self.dice.below(4) {
            0 => {
                let ordering = self.dice.pick(LOAD_ORDERINGS);
                self.scalar(32, format!("G_LOAD {address} :: (load {ordering} (s32))"))
            }
            1 => {
                let ordering = self.dice.pick(STORE_ORDERINGS);
                return self.line(format!("G_STORE {value}, {address} :: (store {ordering} (s32))"));
            }
            2 => {
                let operation = self.dice.pick(&["ADD", "XCHG", "SUB", "AND", "OR", "XOR", "UMAX", "MIN"]);
                let ordering = self.dice.pick(UPDATE_ORDERINGS);
                self.scalar(32, format!("G_ATOMICRMW_{operation} {address}, {value} :: (load store {ordering} (s32))"))
            }
            _ => {
                let expected = self.operand(32);
                let orderings = self.dice.pick(EXCHANGE_ORDERINGS);
                let (old, has_succeeded) = (self.register(), self.register());
                self.line(format!(
                    "{old}:_(s32), {has_succeeded}:_(s1) = G_ATOMIC_CMPXCHG_WITH_SUCCESS {address}, {expected}, {value} \
                     :: (load store {orderings} (s32))"
                ));
                self.keep(has_succeeded, 1);
                old
            }
        };
        self.keep(result, 32);
    }
}
