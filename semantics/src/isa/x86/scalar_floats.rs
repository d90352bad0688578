//! SSE's and AVX's instructions on one float. What they leave in the rest of a register is no part of its value.

use mirtv_ir::FloatFormat::{self, Double, Single};
use mirtv_ir::FloatPred;

use super::encodings::{Encoding, registers_then};
use super::flags::{EFLAGS, Flags};
use super::moves::copy;
use super::places::{Mode, Place, general, kinds, vector};
use crate::float::{Float, Fpu, Rounding};
use crate::isa::cpu::{Kind, Operands, Table, range};
use crate::isa::operations::OnFloats;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word};

pub(super) const FPU: Fpu = Fpu::HARDWARE;

/// Each format with its letter and its feature.
pub(super) const FORMATS: [(FloatFormat, char, &str); 2] = [(Single, 'S', "sse"), (Double, 'D', "sse2")];

/// Each with whether it makes NaNs. A minimum or maximum hands on its second operand unless the first wins.
pub(super) const BINARY: [(&str, OnFloats<2>, bool); 8] = [
    ("ADD", |step, [a, b]| FPU.add(step, a, b), true),
    ("SUB", |step, [a, b]| FPU.add(step, a, b.neg()), true),
    ("MUL", |step, [a, b]| FPU.mul(step, a, b), true),
    ("DIV", |step, [a, b]| FPU.div(step, a, b), true),
    ("MIN", |step, both| first_if(step, FloatPred::Olt, both), false),
    ("MAX", |step, both| first_if(step, FloatPred::Ogt, both), false),
    ("MINC", |step, both| commuted(step, FloatPred::Olt, both), false),
    ("MAXC", |step, both| commuted(step, FloatPred::Ogt, both), false),
];

/// A later pass may swap the operands.
fn commuted<'a>(step: &mut Step<'_, 'a>, pred: FloatPred, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    let any = step.undef(1);
    Float::select(step.pick(any), first_if(step, pred, [b, a]), first_if(step, pred, [a, b]))
}

fn first_if<'a>(step: &mut Step<'_, 'a>, pred: FloatPred, both: [Float<'a>; 2]) -> Float<'a> {
    let [a, b] = both.map(|it| FPU.operand(step, it));
    Float::select(a.compare(pred, b), a, b)
}

/// Each name with whether it negates the product, and the sum.
pub(super) const FUSED: [(&str, bool, bool); 4] =
    [("FMADD", false, false), ("FMSUB", false, true), ("FNMADD", true, false), ("FNMSUB", true, true)];
/// Which operands are the factors and the sum.
pub(super) const ORDERS: [(&str, [usize; 3]); 3] = [("132", [0, 2, 1]), ("213", [1, 0, 2]), ("231", [1, 2, 0])];

pub(super) fn fused<'a>(step: &mut Step<'_, 'a>, [a, b, c]: [Float<'a>; 3], negates: [bool; 2]) -> Float<'a> {
    FPU.fma(step, if negates[0] { a.neg() } else { a }, b, if negates[1] { c.neg() } else { c })
}

/// The immediates of a comparison. SSE has 8, and AVX's last 16 differ from its first only in their exceptions.
pub(super) fn predicates(encoding: Encoding) -> Kind {
    range(0..=if encoding.is_avx { 31 } else { 7 })
}

pub(super) fn mask<'a>(step: &mut Step<'_, 'a>, [a, b]: [Float<'a>; 2], code: u32) -> Word<'a> {
    use FloatPred::*;
    let preds = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
    FPU.compare(step, a, preds[code as usize % 16], b).repeat(a.format.bits())
}

/// By the immediate of `ROUND`: a direction, then a bit to follow the mode instead. `None` if the mode is not known.
pub(super) fn direction(step: &Step, code: u32) -> Option<Rounding> {
    let stated = [Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero][code as usize & 3];
    if code & 4 == 0 { Some(stated) } else { (!step.float_modes().rounds_dynamically).then_some(Rounding::NearestEven) }
}

/// What does not fit gives the least integer.
pub(super) fn truncated(x: Float, bits: u32) -> Word {
    let integer = x.to_integer(bits, true);
    x.fits(bits, true).select(integer, integer.signed_min())
}

/// The same after rounding as the mode says.
pub(super) fn rounded<'a>(step: &mut Step<'_, 'a>, x: Float<'a>, bits: u32) -> Result<Word<'a>> {
    let rounding = direction(step, 4).or_unsupported("a direction of rounding that is not fixed")?;
    Ok(truncated(FPU.round_to_integral(step, x, rounding), bits))
}

pub(super) fn add(table: &mut Table, mode: Mode) {
    for (format, letter, need) in FORMATS {
        for encoding in Encoding::narrow(need) {
            table.needing(&[encoding.need], |table| {
                let rows = Rows { mode, encoding, format, letter };
                mode.places(vector(format.bits())).into_iter().for_each(|place| rows.on_floats(table, place));
                mode.sizes(32).for_each(|bits| rows.with_integers(table, bits));
                rows.moves(table);
            });
        }
        table
            .bare(format!("FsFLD0S{letter}"), [vector(format.bits())])
            .needs(need)
            .means(move |x| x.give(x.number(format.bits(), 0)));
        mode.places(vector(format.bits())).into_iter().for_each(|place| fused_rows(table, format, letter, place));
    }
}

#[derive(Clone, Copy)]
struct Rows {
    mode: Mode,
    encoding: Encoding,
    format: FloatFormat,
    letter: char,
}

impl Rows {
    /// The operands of an instruction with one source. AVX has before it a register for the rest of the result.
    fn unary_kinds(self, result: FloatFormat, source: Place) -> Vec<Kind> {
        self.encoding.is_avx.then_some(vector(result.bits()).into()).into_iter().chain(source.kinds()).collect()
    }

    fn unary_source<'a>(self, x: &mut Operands<'_, '_, 'a>, source: Place) -> Result<Word<'a>> {
        if self.encoding.is_avx {
            x.skip()?;
        }
        source.word(x)
    }

    fn on_floats(self, table: &mut Table, place: Place) {
        let Rows { encoding, format, letter, .. } = self;
        let (class, last) = (vector(format.bits()), place.letter());
        let name = |stem: &str, form: String| encoding.name(&format!("{stem}S{letter}"), &form);
        let two = kinds(&[Place::Register(class), place]);
        for (stem, operation, makes_nans) in BINARY {
            let row = table.row(name(stem, format!("r{last}")), [class], two.clone()).reads_floats(format);
            let row = if makes_nans { row.makes_floats(format) } else { row };
            row.means(move |x| {
                let operands = registers_then(x, place)?;
                let result = x.floats(format, operands, |step, both| operation(step, both).bits);
                x.give(result)
            });
        }
        let operands = two.iter().cloned().chain([predicates(encoding)]);
        table.row(name("CMP", format!("r{last}i")), [class], operands).reads_floats(format).means(move |x| {
            let (operands, code) = (registers_then(x, place)?, x.count()?);
            let result = x.floats(format, operands, |step, both| mask(step, both, code));
            x.give(result)
        });
        for stem in ["UCOMI", "COMI"] {
            table.row(name(stem, format!("r{last}")), [], two.clone()).sets([EFLAGS]).reads_floats(format).means(
                move |x| {
                    let (a, b) = (Float::new(format, x.word()?), Float::new(format, place.word(x)?));
                    Flags::of_floats(x, a, b).set(x)
                },
            );
        }
        table.row(name("SQRT", last.clone()), [class], self.unary_kinds(format, place)).makes_floats(format).means(
            move |x| {
                let source = Float::new(format, self.unary_source(x, place)?);
                let result = FPU.sqrt(x.step, source);
                x.give(result.bits)
            },
        );
        let operands = self.unary_kinds(format, place).into_iter().chain([range(0..=15)]);
        table.row(name("ROUND", format!("{last}i")), [class], operands).needs("sse4.1").makes_floats(format).means(
            move |x| {
                let (source, code) = (Float::new(format, self.unary_source(x, place)?), x.count()?);
                let rounding = direction(x.step, code).or_unsupported("a direction of rounding that is not fixed")?;
                let result = FPU.round_to_integral(x.step, source, rounding);
                x.give(result.bits)
            },
        );
        let (to, other) = if format == Single { (Double, 'D') } else { (Single, 'S') };
        let name = encoding.name(&format!("CVTS{letter}2S{other}"), &format!("r{last}"));
        let convert = table.row(name, [vector(to.bits())], self.unary_kinds(to, place));
        convert.needs("sse2").reads_floats(format).makes_floats(to).means(move |x| {
            let source = Float::new(format, self.unary_source(x, place)?);
            let result = FPU.convert(x.step, source, to);
            x.give(result.bits)
        });
    }

    fn with_integers(self, table: &mut Table, bits: u32) {
        let Rows { mode, encoding, format, letter } = self;
        let (class, wide) = (vector(format.bits()), if bits == 64 { "64" } else { "" });
        for source in mode.places(general(bits)) {
            let name = encoding.name(&format!("CVTSI{wide}2S{letter}"), &format!("r{}", source.letter()));
            table.row(name, [class], self.unary_kinds(format, source)).means(move |x| {
                let integer = self.unary_source(x, source)?;
                let result = FPU.of_integer(x.step, integer, true, format);
                x.give(result.bits)
            });
        }
        for source in mode.places(class) {
            let name = encoding.name(&format!("CVTTS{letter}2SI{wide}"), &format!("r{}", source.letter()));
            table.row(name, [general(bits)], source.kinds()).reads_floats(format).means(move |x| {
                let result = truncated(Float::new(format, source.word(x)?), bits);
                x.give(result)
            });
            let name = encoding.name(&format!("CVTS{letter}2SI{wide}"), &format!("r{}", source.letter()));
            table.row(name, [general(bits)], source.kinds()).reads_floats(format).means(move |x| {
                let operand = Float::new(format, source.word(x)?);
                let result = rounded(x.step, operand, bits)?;
                x.give(result)
            });
        }
    }

    fn moves(self, table: &mut Table) {
        let Rows { mode, encoding, format, letter } = self;
        let ([register, memory], general) =
            (mode.places(vector(format.bits())), Place::Register(general(format.bits())));
        copy(table, encoding.name(&format!("MOVS{letter}"), "rm_alt"), register, memory);
        copy(table, encoding.name(&format!("MOVS{letter}"), "mr"), memory, register);
        let [into, out_of] = if format == Single { ["MOVDI2SS", "MOVSS2DI"] } else { ["MOV64toSD", "MOVSDto64"] };
        if format.bits() <= mode.bits {
            table.needing(&["sse2"], |table| {
                copy(table, encoding.name(into, "rr"), register, general);
                copy(table, encoding.name(out_of, "rr"), general, register);
            });
        }
    }
}

fn fused_rows(table: &mut Table, format: FloatFormat, letter: char, last: Place) {
    let class = vector(format.bits());
    for ((name, product, sum), (digits, order)) in FUSED.into_iter().flat_map(|it| ORDERS.map(|order| (it, order))) {
        let operands = kinds(&[Place::Register(class), Place::Register(class), last]);
        table
            .row(format!("V{name}{digits}S{letter}{}", last.letter()), [class], operands)
            .needs("fma")
            .makes_floats(format)
            .means(move |x| {
                let operands = registers_then::<3>(x, last)?;
                let result = x.floats(format, order.map(|index| operands[index]), |step, it| {
                    fused(step, it, [product, sum]).bits
                });
                x.give(result)
            });
    }
}
