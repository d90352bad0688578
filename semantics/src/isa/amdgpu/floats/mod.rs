//! Floating point. Each operation is written once, for the generic opcode or intrinsic and for the instruction that it
//! is selected to.

pub(super) mod arithmetic;
pub(super) mod estimates;
pub(super) mod extremes;
pub(super) mod generic;
pub(super) mod machine;

use super::cpus::Gpu;
use crate::Word;
use crate::float::{Float, Fpu, Question};
use crate::machine::Step;

/// What an operation runs on.
pub(super) struct FloatUnit<'s, 'm, 'a> {
    pub gpu: Gpu,
    /// Generic code leaves flushing to the source, and the hardware follows its mode.
    pub fpu: Fpu,
    pub step: &'s mut Step<'m, 'a>,
}

impl<'s, 'm, 'a> FloatUnit<'s, 'm, 'a> {
    pub(super) fn generic(gpu: Gpu, step: &'s mut Step<'m, 'a>) -> Self {
        FloatUnit { gpu, fpu: Fpu::GENERIC, step }
    }

    /// Whether the machine follows the second of two references, which differ where `matters`. A proof must hold under
    /// both, and a counterexample that rests on either is none.
    fn follows_other(&mut self, what: &'static str, matters: Word<'a>, operands: &[Float<'a>]) -> Word<'a> {
        self.step.doubt_if(what, matters);
        let numbers = Vec::from_iter(operands.iter().map(|x| x.number()));
        matters & self.step.machines_answer(Question::Result, 1, &numbers)
    }
}
