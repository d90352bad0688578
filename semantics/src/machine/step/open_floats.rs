//! The means that a meaning has to deal with what LLVM leaves open about floats.

use mirtv_ir::FloatFormat;
use smallvec::SmallVec;

use super::Step;
use crate::float::{Float, FloatOp, FloatPrim, Inexact, Modes, Question};
use crate::inputs::MACHINE;
use crate::key::mix;
use crate::machine::config::FloatChoices;
use crate::machine::site::{Aside, Site};
use crate::{Side, Word};

impl<'a> Step<'_, 'a> {
    pub(crate) fn float_modes(&self) -> &'a Modes {
        &self.setting().float_modes
    }

    /// A value that is left open, and that counts only where `matters`. The source chooses it once for all uses.
    /// A target has the `usual` one, but in generic code under `strict`.
    pub(crate) fn open(&mut self, matters: Word<'a>, usual: Word<'a>) -> Word<'a> {
        self.open_unless(self.machine.config.float_choices != FloatChoices::All, matters, usual)
    }

    /// The same for the NaN that an operation makes.
    pub(crate) fn open_nan(&mut self, matters: Word<'a>, usual: Word<'a>) -> Word<'a> {
        self.open_unless(self.machine.config.float_choices == FloatChoices::None, matters, usual)
    }

    fn open_unless(&mut self, source_is_usual: bool, matters: Word<'a>, usual: Word<'a>) -> Word<'a> {
        // An instruction is run again to pick its undef anew. Its other lanes must then make the same choices.
        self.opened += 1;
        let site = Site::new(self.site.index, self.site.round).aside(Aside::OpenFloat, self.lane as usize);
        let key = mix(site.key, self.opened);
        match self.side() {
            _ if matters.is_known_zero() => usual,
            Side::Target => usual,
            Side::StrictTarget if !self.inst.opcode.is_generic() => usual,
            Side::Source if source_is_usual => {
                self.machine.out.picked_early = true;
                usual
            }
            _ => self.machine.free(key, usual),
        }
    }

    /// The first argument of each uninterpreted operation.
    pub(crate) fn float_machine(&self) -> Word<'a> {
        self.machine.guard.input(MACHINE, 8)
    }

    /// What the machine does about something open, in at most 128 bits. That depends on nothing but the operands.
    pub(crate) fn machines_answer(&self, question: Question, width: u32, operands: &[Float<'a>]) -> Word<'a> {
        let bits = |x: &Float<'a>| if question == Question::HeedsSignalling { x.bits } else { x.canonical().bits };
        let args: SmallVec<[Word; 4]> = [self.float_machine()].into_iter().chain(operands.iter().map(bits)).collect();
        Word::float(FloatPrim::new(FloatOp::Open { question, width: width as u8 }, operands[0].format), &args)
    }

    pub(crate) fn note_inexact(&mut self, function: Inexact, format: FloatFormat) {
        *self.machine.out.inexact.entry((function, format)).or_default() += 1;
    }

    /// Notes that `a * b + c` is fused.
    pub(crate) fn note_product(&mut self, a: Float<'a>, b: Float<'a>, c: Float<'a>) {
        self.machine.out.fused.insert(fused_key(a, b, c));
    }

    /// Whether the target, if it has been run, is seen to fuse the same. This is only a guess at a choice.
    pub(crate) fn target_fuses(&self, a: Float<'a>, b: Float<'a>, c: Float<'a>) -> bool {
        self.machine.config.fused_by_target.as_ref().is_some_and(|fused| fused.contains(&fused_key(a, b, c)))
    }
}

/// The same for the same magnitudes, wherever the signs have been moved to.
fn fused_key(a: Float, b: Float, c: Float) -> [u32; 3] {
    let [a, b, c] = [a, b, c].map(|x| x.number().magnitude().id());
    [a.min(b), a.max(b), c]
}
