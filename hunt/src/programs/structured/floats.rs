//! Floats: a statement, which meets loops and memory, and whole programs by the generator, which has every opcode.

use std::sync::LazyLock;

use mirtv_ir::{FloatFormat, Function, Target, Type};

use super::{Register, Writer};
use crate::programs::dice::Dice;
use crate::programs::float;
use crate::{Generator, Ops, Types};

/// `None` for a target that the generator does not know.
pub(super) fn generated(target: &Target, dice: &mut dyn Dice) -> Option<Function> {
    static OPS: LazyLock<Ops> = LazyLock::new(|| "float,G_SELECT".parse().expect("these are opcodes"));
    let types = dice.pick(&[Types::Scalar, Types::Scalar, Types::Common]);
    let generator = Generator::new(target.clone()).ok()?.with_ops(OPS.clone()).with_types(types).with_size(3);
    Some(Generator { idiom_odds: 2, ..generator }.roll("source".into(), dice))
}

impl Writer<'_> {
    pub(super) fn float_arithmetic(&mut self) {
        const UNARY: &[&str] = &["G_FNEG", "G_FABS", "G_FCANONICALIZE", "G_FFLOOR", "G_SITOFP", "G_FPTOUI_SAT"];
        const BINARY: &[&str] = &["G_FADD", "G_FSUB", "G_FMUL", "G_FMINNUM", "G_FMAXIMUM", "G_FCOPYSIGN"];
        let format = self.dice.pick(&[FloatFormat::Single, FloatFormat::Half]);
        let (bits, a) = (format.bits(), self.variable(format.bits()));
        let inst = if self.dice.one_in(3) {
            format!("{} {a}", self.dice.pick(UNARY))
        } else {
            let flags = if self.style.has_flags { self.dice.pick(&["", "nnan ", "ninf ", "nsz "]) } else { "" };
            format!("{flags}{} {a}, {}", self.dice.pick(BINARY), self.float_operand(format))
        };
        let result = self.define(Type::scalar(bits), inst);
        self.keep(result, bits);
    }

    fn float_operand(&mut self, format: FloatFormat) -> Register {
        if !self.dice.one_in(3) {
            return self.variable(format.bits());
        }
        let bits = float::edges::constant(self.dice, format);
        self.constant(format.bits(), bits)
    }
}
