//! Calls, and the ways in which a function may end with one.

use super::{Convention, Register, Writer};

impl Writer<'_> {
    /// Where calls are not modelled, the checker must refuse one that can be reached.
    pub(super) fn call(&mut self) {
        match (self.platform.convention, self.platform.call) {
            (Some(convention), _) => {
                let has_result = !self.dice.one_in(3);
                let result = self.framed_call(convention, has_result);
                result.into_iter().for_each(|result| self.keep(result, self.platform.word));
            }
            (None, Some(call)) => self.line(call.into()),
            (None, None) => self.arithmetic(),
        }
    }

    /// Memory is used on both sides of a call, so that it matters which side.
    pub(super) fn call_between_accesses(&mut self) {
        let access: [fn(&mut Self); 3] = [Self::load, Self::store, Self::update];
        self.dice.pick(&access)(self);
        self.call();
        self.dice.pick(&access)(self);
    }

    /// As code at `-O0` does, in a slot that the callee cannot reach.
    pub(super) fn kept_across_call(&mut self) {
        let (slot, word) = (self.slot().register, self.platform.word);
        let value = self.operand(word);
        self.line(format!("G_STORE {value}, {slot} :: (store (s{word}), align 4)"));
        self.call();
        let value = self.scalar(word, format!("G_LOAD {slot} :: (load (s{word}), align 4)"));
        self.keep(value, word);
    }

    pub(super) fn reload_after_call(&mut self) {
        let place = self.place();
        self.load_and_keep(place);
        self.call();
        self.load_and_keep(place);
    }

    /// What a machine with no floats calls the library for.
    pub(super) fn float_routine(&mut self) {
        let (a, b) = (self.variable(32), self.variable(32));
        let (bits, inst) = match self.dice.pick(&[None, None, Some("olt"), Some("ogt")]) {
            None => (32, format!("G_SITOFP {a}")),
            Some(pred) => (1, format!("G_FCMP floatpred({pred}), {a}, {b}")),
        };
        let result = self.scalar(bits, inst);
        self.keep(result, bits);
    }

    pub(super) fn trap(&mut self) {
        let trap = self.dice.pick(&["G_TRAP", "G_DEBUGTRAP", "G_UBSANTRAP 1", "G_UBSANTRAP 2"]);
        self.line(trap.into());
    }

    /// Ends the block with a tail call, a call and then a return, or a call or a trap and then `unreachable`.
    pub(super) fn exit_by_call(&mut self, convention: &Convention, exit: &str) {
        let unread = self.take_unread(0, self.platform.word);
        let sum = self.folded(unread, self.platform.word);
        self.keep(sum, self.platform.word);
        match self.dice.below(6) {
            0 | 1 => {
                let (callee, arguments) = (self.callee(), self.register_arguments(convention));
                let names = self.pass(arguments);
                self.line(convention.tail_call(&callee, &names));
            }
            2 | 3 => {
                // The callee may then read a slot, which it could not after a tail call.
                if self.dice.one_in(2) {
                    let slot = self.slot();
                    self.pointers.push(slot);
                    let place = self.place_in(self.pointers.len() - 1);
                    self.store_something(place);
                    let number = self.scalar(slot.ty.bits(), format!("G_PTRTOINT {}", slot.register));
                    self.keep(number, slot.ty.bits());
                }
                let has_result = self.dice.one_in(2);
                let name = convention.integer_register(0);
                match self.framed_call(convention, has_result) {
                    Some(result) => {
                        self.line(format!("${name} = COPY {result}"));
                        self.return_with(exit, &[name]);
                    }
                    None => self.return_with(exit, &[]),
                }
            }
            4 => {
                self.framed_call(convention, false);
                self.no_successors();
            }
            _ => {
                self.trap();
                self.no_successors();
            }
        }
    }

    fn framed_call(&mut self, convention: &Convention, has_result: bool) -> Option<Register> {
        let (callee, arguments) = (self.callee(), self.register_arguments(convention));
        let count = if self.dice.one_in(4) { 1 + self.dice.bits_below(2) } else { 0 };
        let on_stack: Vec<Register> = (0..count).map(|_| self.operand(self.platform.word)).collect();
        let [open, close] = convention.frame(8 * count);
        self.line(open);
        for (value, position) in on_stack.into_iter().zip(0..) {
            let ty = self.pointer_type(0);
            let top = self.define(ty, format!("COPY ${}", convention.stack_pointer));
            let offset = self.constant(ty.bits(), 8 * position);
            let address = self.define(ty, format!("G_PTR_ADD {top}, {offset}"));
            self.line(format!("G_STORE {value}, {address} :: (store (s{}) into stack, align 1)", self.platform.word));
        }
        let names = self.pass(arguments);
        let result = has_result.then(|| convention.integer_register(0));
        self.line(convention.call(&callee, &names, result));
        self.line(close);
        let (word, name) = (self.platform.word, result?);
        let result = self.scalar(word, format!("COPY ${name}"));
        if !self.dice.one_in(3) {
            return Some(result);
        }
        // Only `@g` promises this.
        self.scalar(word, format!("G_ASSERT_SEXT {result}, 8"));
        Some(self.scalar(word, format!("G_SEXT_INREG {result}, 8")))
    }

    fn callee(&mut self) -> String {
        match self.dice.below(5) {
            0 | 1 => "@f".into(),
            2 | 3 => "@g".into(),
            _ => self.pointer_input(self.platform.pointers).register.to_string(),
        }
    }

    /// A pointer among them lets its slot escape.
    fn register_arguments(&mut self, convention: &Convention) -> Vec<(&'static str, Register)> {
        let argument = |writer: &mut Self, position| {
            let pointer = writer.dice.pick_from(writer.pointers.iter().copied()).filter(|_| writer.dice.one_in(2));
            match pointer {
                Some(pointer) => (convention.pointer_register(position), pointer.register),
                None => (convention.integer_register(position), writer.operand(writer.platform.word)),
            }
        };
        let count = self.dice.pick(&[1, 1, 2, 2, convention.register_count(), 0]);
        (0..count).map(|position| argument(self, position)).collect()
    }

    fn pass(&mut self, arguments: Vec<(&'static str, Register)>) -> Vec<&'static str> {
        arguments.iter().for_each(|(name, value)| self.line(format!("${name} = COPY {value}")));
        arguments.into_iter().map(|(name, _)| name).collect()
    }
}
