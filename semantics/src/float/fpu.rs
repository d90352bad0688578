//! Arithmetic as an instruction does it: operands flushed, an exact operation, the result flushed, and a NaN made.

use mirtv_ir::{DenormalMode, Denormals, FloatFormat, FloatPred};
use smallvec::SmallVec;

use super::{Float, FloatOp, FloatPrim, Inexact, NanMaker, Rounding};
use crate::inputs::{DENORMAL_MODE, ROUNDING_MODE};
use crate::machine::Step;
use crate::{Side, Word};

/// How one instruction treats floats.
#[derive(Clone, Copy)]
pub(crate) struct Fpu {
    pub inputs: Flushing,
    pub outputs: Flushing,
    pub round: Round,
    /// Whether a signalling NaN surely comes out quiet. Plain arithmetic of LLVM may hand it on.
    pub quiets: bool,
}

/// Whether denormals become zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flushing {
    /// If the mode says so, and the source chooses to.
    Perhaps,
    /// The same, where the machine does not.
    AgainstHardware,
    ByMode,
    Always,
    Never,
}

#[derive(Clone, Copy)]
pub(crate) enum Round {
    /// To the nearest, as LLVM assumes that the mode says. Where that may say otherwise, the source can follow it.
    Assumed,
    ByMode,
    Fixed(Rounding),
}

/// Where a value is flushed. Each has a mode of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Port {
    Input,
    Output,
}

impl Fpu {
    pub(crate) const GENERIC: Fpu =
        Fpu { inputs: Flushing::Perhaps, outputs: Flushing::Perhaps, round: Round::Assumed, quiets: false };
    pub(crate) const CONSTRAINED: Fpu = Fpu { round: Round::ByMode, quiets: true, ..Fpu::GENERIC };
    pub(crate) const HARDWARE: Fpu =
        Fpu { inputs: Flushing::ByMode, outputs: Flushing::ByMode, round: Round::ByMode, quiets: true };

    pub(crate) const fn rounding(self, rounding: Rounding) -> Fpu {
        Fpu { round: Round::Fixed(rounding), ..self }
    }

    pub(crate) const fn flushing(self, flushing: Flushing) -> Fpu {
        Fpu { inputs: flushing, outputs: flushing, ..self }
    }

    pub(crate) fn add<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>) -> Float<'a> {
        self.operation(step, FloatOp::Add, NanMaker::Add, &[a, b])
    }

    pub(crate) fn mul<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>) -> Float<'a> {
        self.operation(step, FloatOp::Mul, NanMaker::Mul, &[a, b])
    }

    pub(crate) fn div<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>) -> Float<'a> {
        self.operation(step, FloatOp::Div, NanMaker::Div, &[a, b])
    }

    pub(crate) fn rem<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>) -> Float<'a> {
        self.rounding(Rounding::NearestEven).operation(step, FloatOp::Rem, NanMaker::Other, &[a, b])
    }

    pub(crate) fn sqrt<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>) -> Float<'a> {
        self.operation(step, FloatOp::Sqrt, NanMaker::Other, &[x])
    }

    /// `a * b + c`, rounded once.
    pub(crate) fn fma<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>, c: Float<'a>) -> Float<'a> {
        step.note_product(a, b, c);
        self.operation(step, FloatOp::Fma, NanMaker::Fma, &[a, b, c])
    }

    /// `a * b + c`, rounded twice.
    pub(crate) fn mad<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, b: Float<'a>, c: Float<'a>) -> Float<'a> {
        let product = self.mul(step, a, b);
        self.add(step, product, c)
    }

    pub(crate) fn round_to_integral<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>, rounding: Rounding) -> Float<'a> {
        // No integer is denormal.
        let fpu = Fpu { outputs: Flushing::Never, ..self.rounding(rounding) };
        fpu.operation(step, FloatOp::RoundToIntegral, NanMaker::Other, &[x])
    }

    /// `x` times 2 to the power of a signed number of any width.
    pub(crate) fn scale<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>, power: Word<'a>) -> Float<'a> {
        let power = if power.width() > 32 { power.saturate(32, true) } else { power.sext(32) };
        let args = [self.operand(step, x.number()).bits, power];
        let number = self.rounded(step, FloatPrim::new(FloatOp::Scale, x.format), &args);
        self.result(step, number, NanMaker::Other, &[x])
    }

    pub(crate) fn convert<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>, to: FloatFormat) -> Float<'a> {
        let mut fpu = if to.bits() > x.format.bits() { self.rounding(Rounding::NearestEven) } else { self };
        if to.exponent_bits() > x.format.exponent_bits() {
            fpu.outputs = Flushing::Never;
        }
        // A comparison must flush, and is often done on extended operands.
        if step.side() == Side::StrictTarget && fpu.inputs == Flushing::Perhaps {
            fpu.inputs = Flushing::ByMode;
        }
        let args = [fpu.operand(step, x.number()).bits];
        let number = fpu.rounded(step, FloatPrim { to, ..FloatPrim::new(FloatOp::Convert, x.format) }, &args);
        fpu.result(step, number, NanMaker::Other, &[x])
    }

    /// Of the two neighbours of an inexact result, the one whose last bit is set.
    pub(crate) fn convert_to_odd<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>, to: FloatFormat) -> Float<'a> {
        let [down, up] = [Rounding::Down, Rounding::Up].map(|way| self.rounding(way).convert(step, x, to));
        Float::select(down.number().bits.bit(0), down, up)
    }

    /// `integer` has at most 128 bits.
    pub(crate) fn of_integer<'a>(
        self,
        step: &mut Step<'_, 'a>,
        integer: Word<'a>,
        signed: bool,
        to: FloatFormat,
    ) -> Float<'a> {
        // With one width for all narrow integers, extending one first changes nothing.
        let integer = integer.resize(integer.width().next_power_of_two().max(64), signed);
        let signed = signed || integer.sign().is_known_zero();
        self.rounded(step, FloatPrim::new(FloatOp::FromInt { signed }, to), &[integer])
    }

    /// An uninterpreted function of floats of one format, and perhaps of `integers`.
    pub(crate) fn inexact<'a>(
        self,
        step: &mut Step<'_, 'a>,
        function: Inexact,
        operands: &[Float<'a>],
        integers: &[Word<'a>],
    ) -> Float<'a> {
        let format = operands[0].format;
        step.note_inexact(function, format);
        let mut args = vec![step.float_machine()];
        args.extend(operands.iter().map(|x| self.operand(step, x.canonical()).bits).chain(integers.iter().copied()));
        let number = Float::new(format, Word::float(FloatPrim::new(FloatOp::Inexact(function), format), &args));
        // It is canonical already, but a proof does not know that.
        self.result(step, number.canonical(), NanMaker::Other, operands)
    }

    /// Flushes a denormal and quiets a NaN.
    pub(crate) fn canonicalize<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>) -> Float<'a> {
        let number = self.operand(step, x.canonical());
        self.result(step, number, NanMaker::Canonicalize, &[x])
    }

    /// It must flush, as LangRef says of every operation: no fold of LLVM takes it for a move.
    pub(crate) fn compare<'a>(self, step: &mut Step<'_, 'a>, a: Float<'a>, pred: FloatPred, b: Float<'a>) -> Word<'a> {
        let [a, b] = [a, b].map(|x| self.flushing(Flushing::ByMode).operand(step, x.number()));
        a.compare(pred, b)
    }

    /// An operand, flushed if it is to be.
    pub(crate) fn operand<'a>(self, step: &mut Step<'_, 'a>, x: Float<'a>) -> Float<'a> {
        flush(step, x, self.inputs, Port::Input)
    }

    /// Flushes `number`. If that is a NaN, which must be a quiet one with no payload, makes one from `operands`.
    pub(crate) fn result<'a>(
        self,
        step: &mut Step<'_, 'a>,
        number: Float<'a>,
        maker: NanMaker,
        operands: &[Float<'a>],
    ) -> Float<'a> {
        let number = flush(step, number, self.outputs, Port::Output);
        super::nan::made(step, number, maker, operands, self.quiets)
    }

    fn operation<'a>(self, step: &mut Step<'_, 'a>, op: FloatOp, maker: NanMaker, operands: &[Float<'a>]) -> Float<'a> {
        let args: SmallVec<[Word; 3]> = operands.iter().map(|x| self.operand(step, x.number()).bits).collect();
        let number = self.rounded(step, FloatPrim::new(op, operands[0].format), &args);
        self.result(step, number, maker, operands)
    }

    fn rounded<'a>(self, step: &mut Step<'_, 'a>, prim: FloatPrim, args: &[Word<'a>]) -> Float<'a> {
        let value = |rounding| Word::float(FloatPrim { rounding, ..prim }, args);
        let mode = step.float_modes().rounds_dynamically.then(|| args[0].input(ROUNDING_MODE, 2));
        let by_mode = |mode: Word<'a>| {
            let directed = [Rounding::Up, Rounding::Down, Rounding::TowardZero].into_iter().zip(1..);
            directed
                .fold(value(Rounding::NearestEven), |rest, (rounding, at)| mode.is(at).select(value(rounding), rest))
        };
        let bits = match (self.round, mode) {
            (Round::Fixed(rounding), _) => value(rounding),
            (Round::ByMode, Some(mode)) => by_mode(mode),
            (Round::Assumed, Some(mode)) if step.side() == Side::Source => {
                step.open(mode.any(), mode.number(1, 0)).select(by_mode(mode), value(Rounding::NearestEven))
            }
            _ => value(Rounding::NearestEven),
        };
        Float::new(prim.to, bits)
    }
}

fn flush<'a>(step: &mut Step<'_, 'a>, x: Float<'a>, flushing: Flushing, port: Port) -> Float<'a> {
    let (modes, yes) = (step.float_modes(), step.number(1, 1));
    let of_port = |mode: DenormalMode| if port == Port::Input { mode.input } else { mode.output };
    let (actual, stated) = (of_port(modes.denormals(x.format)), of_port(modes.stated_denormals(x.format)));
    let flushed_as = |denormals| match denormals {
        Denormals::Ieee => x,
        Denormals::PreserveSign => x.flushed(yes, yes),
        Denormals::PositiveZero => x.flushed(yes, !yes),
        _ => {
            // See `DENORMAL_MODE` for the bits.
            let mode = yes.input(DENORMAL_MODE, 8).slice(if modes.has_own_mode(x.format) { 4 } else { 0 }, 4);
            let bit = u32::from(port == Port::Output);
            let is_on = mode.bit(bit);
            let keeps_sign = if modes.may_drop_signs() { !mode.bit(bit + 2) } else { yes };
            x.flushed(is_on, keeps_sign)
        }
    };
    // LLVM asks now the attributes and now the machine's mode, so generic code may follow either.
    let is_contradicted = actual != stated && step.inst.opcode.is_generic();
    match flushing {
        Flushing::Never => x,
        Flushing::Always => flushed_as(Denormals::PreserveSign),
        Flushing::ByMode if !is_contradicted => flushed_as(actual),
        _ if actual == Denormals::Ieee && stated == Denormals::Ieee => x,
        _ => {
            if is_contradicted && step.side() != Side::Source {
                step.doubt_if(
                    "denormals that the attributes and the machine's mode treat differently",
                    x.is_denormal(),
                );
            }
            let usual = yes.like((actual != Denormals::Ieee && flushing != Flushing::AgainstHardware).into());
            let flushes = step.open(x.is_denormal(), usual);
            Float::select(flushes, flushed_as(if actual == Denormals::Ieee { stated } else { actual }), x)
        }
    }
}
