//! Fast-math flags, which every float operand and result of generic code passes through.

use mirtv_ir::{Flags, FloatFormat, Op, RegOperand, Type};

use crate::float::{Float, Question};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Side, Value, Word};

/// These speak of values, and so mean something on any instruction.
const OF_VALUES: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);
/// These allow other values, and LangRef does not say which.
const LOOSE: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN);

pub(crate) fn format_of(ty: Type) -> Result<FloatFormat> {
    FloatFormat::of(ty).or_unsupported(format_args!("a float of the type {}", ty.element()))
}

impl<'a> Step<'_, 'a> {
    /// The fast-math flags that hold, which the meaning hereby takes care of. Hardware has none.
    ///
    /// Those of the whole function were granted to the source, so they bind only a strict target.
    pub(crate) fn fast_math(&mut self) -> Flags {
        self.flag(Flags::FAST_MATH);
        match self.side() {
            _ if !self.inst.opcode.is_generic() => Flags::empty(),
            Side::Target => self.inst.flags & Flags::FAST_MATH,
            _ => self.inst.flags & Flags::FAST_MATH | self.float_modes().flags(),
        }
    }

    /// An operand of a computation on floats.
    pub(crate) fn float_operand(&mut self, value: Value<'a>, format: FloatFormat) -> Float<'a> {
        let (x, flags) = (Float::new(format, self.plain(value)), self.fast_math());
        self.poison_if(breaks(flags, x));
        x
    }

    /// The result of a computation on floats that rounds, or may.
    pub(crate) fn float_result(&mut self, mut x: Float<'a>) -> Word<'a> {
        let flags = self.fast_math();
        if self.side() == Side::Source && flags.intersects(LOOSE) {
            self.doubt("a difference that `reassoc`, `arcp` or `afn` may excuse");
        }
        if self.side() == Side::Source || (flags - OF_VALUES - self.float_modes().grants.to(self.inst)).is_empty() {
            return self.exact_float_result(x);
        }
        self.doubt("a fast-math flag that allows other values, and that the source does not have there");
        x = Float::new(x.format, self.machines_answer(Question::Result, x.format.bits(), &[x]));
        self.exact_float_result(x)
    }

    /// The result of a sign operation, a minimum or the like, which only `nnan`, `ninf` and `nsz` bear on.
    pub(crate) fn exact_float_result(&mut self, x: Float<'a>) -> Word<'a> {
        let flags = self.fast_math();
        self.poison_if(breaks(flags, x));
        self.either_zero(flags, x).bits
    }

    /// Under `nsz`, a zero has either sign.
    pub(crate) fn either_zero(&mut self, flags: Flags, x: Float<'a>) -> Float<'a> {
        if !flags.contains(Flags::NSZ) {
            return x;
        }
        let is_kept = self.float_modes().grants.of_target.contains(Flags::NSZ);
        let (number, own) = (x.number(), x.number().sign());
        let usual = if is_kept { own ^ self.machines_answer(Question::FlipsZero, 1, &[number]) } else { own };
        let sign = self.open(x.is_zero(), usual);
        if sign.id() == own.id() {
            return x;
        }
        let [result, number] = [x, number].map(|it| it.with_sign(x.is_zero().select(sign, it.sign())));
        result.bits.note_number(x.format, number.bits);
        result
    }

    /// The function's flags may or may not bear on a selection by a comparison of floats, whose arms may be integers.
    pub(crate) fn doubt_selected_float(&mut self, value: Value<'a>, ty: Type) {
        let flags = self.float_modes().flags();
        let condition = self.inst.reads().next().and_then(RegOperand::vreg);
        let is_by_floats = condition.and_then(|it| self.definition(it)).is_some_and(|it| it.op() == Some(Op::FCmp));
        let Some(format) = FloatFormat::of(ty).filter(|_| is_by_floats && self.side() == Side::Source) else { return };
        for x in value.split(format.bits()).map(|lane| Float::new(format, lane.bits)) {
            let is_excused = if flags.contains(Flags::NSZ) { breaks(flags, x) | x.is_zero() } else { breaks(flags, x) };
            self.doubt_if("a selected value that the function's fast-math attributes may excuse", is_excused);
        }
    }

    /// Applies the flags of an instruction that only moves bits, as a selection does, to its result of type `ty`.
    pub(crate) fn moved_float(&mut self, value: Value<'a>, ty: Type) -> Result<Value<'a>> {
        self.flag(Flags::FAST_MATH);
        let flags = self.inst.flags & OF_VALUES;
        if flags.is_empty() {
            return Ok(value);
        }
        let format = format_of(ty)?;
        let lane = |value: Value<'a>| {
            let x = Float::new(format, self.plain(value));
            let (broken, result) = (breaks(flags, x), self.either_zero(flags, x));
            if self.side() != Side::Source && self.float_modes().grants.of_source.contains(flags) {
                // LLVM leaves the flags on the parts of a selection that it splits, which are no floats.
                self.doubt_if("`nnan`, `ninf` or `nsz` on bits that may be no float", broken | result.bits.ne(x.bits));
            }
            self.poison_if(broken);
            self.computed(result.bits)
        };
        Ok(Value::concat(&value.split(format.bits()).map(lane).collect::<Vec<_>>()))
    }
}

/// Whether `x` is what `nnan` or `ninf` among the flags says that it is not.
fn breaks(flags: Flags, x: Float<'_>) -> Word<'_> {
    let never = x.bits.number(1, 0);
    let is_nan = if flags.contains(Flags::NNAN) { x.is_nan() } else { never };
    if flags.contains(Flags::NINF) { is_nan | x.is_infinite() } else { is_nan }
}
