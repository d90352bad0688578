//! Statements that compute: arithmetic, division, undef, and traffic with physical registers.

use mirtv_ir::{Pred, Type};

use super::{Register, Writer};
use crate::programs::edges::{self, Role};

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub register: Register,
    pub bits: u32,
    pub is_read: bool,
}

impl Writer<'_> {
    pub(super) fn inputs(&mut self) {
        let (all, word) = (self.platform.inputs, self.platform.word);
        let first = self.dice.below(all.len());
        for input in all.iter().cycle().skip(first).take(2 + self.dice.below(all.len() - 1)) {
            let register = self.define_in_prologue(Type::scalar(word), format!("COPY ${input}"));
            self.values.push(Value { register, bits: word, is_read: true });
        }
    }

    pub(super) fn scalar(&mut self, bits: u32, inst: String) -> Register {
        self.define(Type::scalar(bits), inst)
    }

    pub(super) fn constant(&mut self, bits: u32, value: impl std::fmt::Display) -> Register {
        self.define_in_prologue(Type::scalar(bits), format!("G_CONSTANT i{bits} {value}"))
    }

    /// Offers a value to later statements.
    pub(super) fn keep(&mut self, register: Register, bits: u32) {
        self.values.push(Value { register, bits, is_read: false });
    }

    /// Writes an instruction, and keeps its result.
    fn result(&mut self, bits: u32, inst: String) {
        let register = self.scalar(bits, inst);
        self.keep(register, bits);
    }

    /// Some value, often the latest.
    pub(super) fn variable(&mut self, bits: u32) -> Register {
        let back = if self.dice.one_in(3) { 0 } else { self.dice.below(self.values.len()) };
        let index = self.values.len() - 1 - back;
        self.values[index].is_read |= !self.dice.one_in(4);
        self.resized(self.values[index], bits)
    }

    pub(super) fn operand(&mut self, bits: u32) -> Register {
        if !self.dice.one_in(4) {
            return self.variable(bits);
        }
        let value = edges::constant(self.dice, bits, Role::Data);
        self.constant(bits, value)
    }

    fn resized(&mut self, value: Value, bits: u32) -> Register {
        let opcode = match value.bits.cmp(&bits) {
            std::cmp::Ordering::Equal => return value.register,
            std::cmp::Ordering::Less => self.dice.pick(&["G_ZEXT", "G_SEXT"]),
            std::cmp::Ordering::Greater => "G_TRUNC",
        };
        self.scalar(bits, format!("{opcode} {}", value.register))
    }

    /// Takes the values from `first` on that nothing has read, in pieces of `bits`.
    pub(super) fn take_unread(&mut self, first: usize, bits: u32) -> Vec<Register> {
        let mut pieces = Vec::new();
        for index in first..self.values.len() {
            let value = self.values[index];
            self.values[index].is_read = true;
            if !value.is_read && value.bits == 2 * bits {
                let (low, high) = (self.register(), self.register());
                self.line(format!("{low}:_(s{bits}), {high}:_(s{bits}) = G_UNMERGE_VALUES {}", value.register));
                pieces.extend([low, high]);
            } else if !value.is_read {
                pieces.push(self.resized(value, bits));
            }
        }
        pieces
    }

    /// One value that depends on all of `parts`.
    pub(super) fn folded(&mut self, parts: Vec<Register>, bits: u32) -> Register {
        let folded = parts.into_iter().reduce(|all, part| {
            let opcode = self.dice.pick(&["G_XOR", "G_ADD"]);
            self.scalar(bits, format!("{opcode} {all}, {part}"))
        });
        folded.unwrap_or_else(|| self.operand(bits))
    }

    pub(super) fn condition(&mut self) -> Register {
        let word = self.platform.word;
        if self.dice.one_in(4) {
            return self.variable(1);
        }
        let pred = self.dice.pick(&Pred::ALL).name();
        let a = self.variable(word);
        let b = self.operand(word);
        self.scalar(1, format!("G_ICMP intpred({pred}), {a}, {b}"))
    }

    pub(super) fn width(&mut self) -> u32 {
        let word = self.platform.word;
        self.dice.pick(&[word, word, word, word, 64, 64, 32, 16, 8])
    }

    fn flags(&mut self, opcode: &str) -> &'static str {
        let allowed: &[&str] = match opcode {
            "G_ADD" | "G_SUB" | "G_SHL" | "G_MUL" => &["", "nuw ", "nsw "],
            "G_LSHR" | "G_ASHR" | "G_UDIV" | "G_SDIV" => &["", "exact "],
            "G_OR" => &["", "disjoint "],
            _ => &[""],
        };
        if self.style.has_flags { self.dice.pick(allowed) } else { "" }
    }

    fn binary(&mut self, opcode: &str, bits: u32, a: Register, b: Register) -> Register {
        let flags = self.flags(opcode);
        self.scalar(bits, format!("{flags}{opcode} {a}, {b}"))
    }

    pub(super) fn arithmetic(&mut self) {
        const PLAIN: &[&str] = &["G_ADD", "G_SUB", "G_AND", "G_OR", "G_XOR", "G_UMIN", "G_SMAX"];
        let bits = self.width();
        let a = self.variable(bits);
        let (opcode, b) = match self.dice.below(8) {
            0..5 => (self.dice.pick(PLAIN), self.operand(bits)),
            5 | 6 => {
                let count = self.dice.bits_below(bits);
                let count = if self.dice.one_in(4) { self.variable(bits) } else { self.constant(bits, count) };
                (self.dice.pick(&["G_SHL", "G_LSHR", "G_ASHR", "G_ROTR"]), count)
            }
            _ if self.dice.one_in(2) => ("G_MUL", self.constant(bits, 3)),
            _ => {
                let opcode = self.dice.pick(&["G_CTLZ", "G_CTTZ", "G_CTPOP"]);
                return self.result(bits, format!("{opcode} {a}"));
            }
        };
        let result = self.binary(opcode, bits, a, b);
        self.keep(result, bits);
    }

    /// Shapes that selectors and the checker's rewrites match.
    pub(super) fn idiom(&mut self) {
        let bits = self.dice.pick(&[self.platform.word, 64]);
        let [a, b] = [self.variable(bits), self.operand(bits)];
        let (opcode, inner, last) = match self.dice.below(4) {
            0 => {
                let condition = self.condition();
                return self.result(bits, format!("G_SELECT {condition}, {a}, {b}"));
            }
            1 => ("G_ADD", self.binary("G_ADD", bits, a, b), self.variable(bits)),
            2 => ("G_SUB", self.binary("G_ADD", bits, a, b), self.dice.pick(&[a, b])),
            _ => {
                let count = 1 + self.dice.below(7);
                let count = self.constant(self.platform.word, count);
                ("G_ADD", self.binary("G_SHL", bits, a, count), b)
            }
        };
        let result = self.binary(opcode, bits, inner, last);
        self.keep(result, bits);
    }

    pub(super) fn division(&mut self) {
        let divisor = self.operand(8);
        let one = self.constant(8, 1);
        let divisor = if self.dice.one_in(3) { divisor } else { self.scalar(8, format!("G_OR {divisor}, {one}")) };
        self.divide_by(divisor, 8);
    }

    /// Mostly narrow, as a wide division that has been lowered takes long to prove.
    fn divide_by(&mut self, register: Register, bits: u32) {
        let is_wide = self.target.arch() == mirtv_ir::Arch::RiscV && self.dice.one_in(2);
        let width = if is_wide { self.platform.word } else { bits };
        let dividend = self.variable(width);
        let divisor = self.resized(Value { register, bits, is_read: true }, width);
        let opcode = self.dice.pick(&["G_UDIV", "G_UDIV", "G_UREM", "G_SDIV", "G_SREM"]);
        let quotient = self.binary(opcode, width, dividend, divisor);
        self.keep(quotient, width);
    }

    fn fresh_undef(&mut self, bits: u32) -> Register {
        self.scalar(bits, "G_IMPLICIT_DEF".into())
    }

    /// Undef, plain or frozen, or a freeze of what may be poison.
    fn wild(&mut self, bits: u32) -> Register {
        let value = if self.dice.one_in(4) { self.variable(bits) } else { self.fresh_undef(bits) };
        if self.dice.one_in(4) { value } else { self.scalar(bits, format!("G_FREEZE {value}")) }
    }

    pub(super) fn undef(&mut self) {
        let bits = self.dice.pick(&[self.platform.word, 1, 2, 8]);
        let wild = self.wild(bits);
        self.keep(wild, bits);
        // A second use, which has to agree with the first only after a freeze.
        let opcode = self.dice.pick(&["G_XOR", "G_ADD", "G_AND", "G_OR"]);
        let other = self.operand(bits);
        self.result(bits, format!("{opcode} {wild}, {other}"));
    }

    /// What the translation of LLVM IR makes of a promise: poison where it is broken, or undefined behaviour.
    pub(super) fn promise(&mut self) {
        let bits = self.width();
        let (holds, value) = (self.condition(), self.variable(bits));
        match self.dice.below(4) {
            0 => self.line(format!("G_ASSUME {holds}")),
            1 => {
                let other = self.operand(bits);
                let same = self.scalar(bits, format!("G_SELECT {holds}, {value}, {other}"));
                self.line(format!("G_ASSUME_EQUAL {value}, {same}"));
            }
            _ => {
                let poison = self.scalar(bits, "G_POISON".into());
                self.result(bits, format!("G_SELECT {holds}, {value}, {poison}"));
            }
        }
    }

    /// Divides by a number that is 1 under every choice for undef, though no single step shows it.
    ///
    /// It rests on one choice in two ways: through a sum, from which the checker can tell what to pick, and through a
    /// product with more undef, from which it cannot.
    pub(super) fn opaque_divisor(&mut self) {
        let bits = self.dice.pick(&[4, 8]);
        let [base, noise, one] = [self.wild(bits), self.fresh_undef(bits), self.constant(bits, 1)];
        let odd = self.scalar(bits, format!("G_OR {noise}, {one}"));
        let product = self.scalar(bits, format!("G_MUL {base}, {odd}"));
        let known = self.variable(bits);
        let mix = self.dice.pick(&["G_ADD", "G_SUB"]);
        let step = self.scalar(bits, format!("G_SHL {known}, {one}"));
        let sum = self.scalar(bits, format!("{mix} {base}, {step}"));
        self.keep(sum, bits);
        let even = self.scalar(bits, format!("G_XOR {sum}, {product}"));
        let zero = self.scalar(bits, format!("G_AND {even}, {one}"));
        let divisor = self.scalar(bits, format!("G_XOR {zero}, {one}"));
        self.divide_by(divisor, bits);
    }

    pub(super) fn sink(&mut self) {
        let Some(sink) = self.platform.sink else { return self.arithmetic() };
        let value = if self.dice.one_in(4) { self.condition() } else { self.variable(self.platform.word) };
        self.line(format!("{sink}, implicit {value}"));
    }

    pub(super) fn spare_registers(&mut self) {
        (0..1 + self.dice.below(3)).for_each(|_| self.spare_register());
    }

    fn spare_register(&mut self) {
        let (name, bits) = self.dice.pick(self.platform.spares);
        if self.dice.one_in(2) {
            self.result(bits, format!("COPY ${name}"));
        } else {
            let value = self.variable(bits);
            self.line(format!("${name} = COPY {value}"));
        }
    }
}
