//! F, D and Zfh. A float that is narrower than its register is taken to be boxed, as each instruction that writes one does.

use mirtv_ir::FloatFormat::{self, Double, Half, Single};
use mirtv_ir::FloatPred;

use super::classes::{float, general};
use crate::float::{Extreme, Float, Fpu, Nans, Rounding};
use crate::isa::cpu::{Class, Kind, Operands, Table, any_of};
use crate::isa::operations::{Binary, SIGNED, UNFIXED_ROUNDING, UNSIGNED};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Value, Word};

/// Each format with its letter, the extension that computes on it, and the one that moves and converts it.
const FORMATS: [(FloatFormat, char, &str, &str); 3] =
    [(Half, 'H', "zfh", "zfhmin"), (Single, 'S', "f", "f"), (Double, 'D', "d", "d")];

/// The code of the direction that `frm` holds.
const DYNAMIC: i64 = 7;

type Rounded<const N: usize> = for<'a> fn(Fpu, &mut Step<'_, 'a>, [Float<'a>; N]) -> Float<'a>;

const ARITHMETIC: [(&str, Rounded<2>); 4] = [
    ("FADD", |fpu, step, [a, b]| fpu.add(step, a, b)),
    ("FSUB", |fpu, step, [a, b]| fpu.add(step, a, b.neg())),
    ("FMUL", |fpu, step, [a, b]| fpu.mul(step, a, b)),
    ("FDIV", |fpu, step, [a, b]| fpu.div(step, a, b)),
];

const FUSED: [(&str, Rounded<3>); 4] = [
    ("FMADD", |fpu, step, [a, b, c]| fpu.fma(step, a, b, c)),
    ("FMSUB", |fpu, step, [a, b, c]| fpu.fma(step, a, b, c.neg())),
    ("FNMSUB", |fpu, step, [a, b, c]| fpu.fma(step, a.neg(), b, c)),
    ("FNMADD", |fpu, step, [a, b, c]| fpu.fma(step, a.neg(), b, c.neg())),
];

pub(super) fn add(table: &mut Table, xlen: u32) {
    for (format, letter, computes, moves) in FORMATS {
        table.needing(&[computes], |table| {
            for (name, operation) in ARITHMETIC {
                rounded(table, format!("{name}_{letter}"), format, operation);
            }
            for (name, operation) in FUSED {
                rounded(table, format!("{name}_{letter}"), format, operation);
            }
            rounded(table, format!("FSQRT_{letter}"), format, |fpu, step, [x]| fpu.sqrt(step, x));
            exact(table, general(xlen), format, letter);
            integers(table, xlen, format, letter);
        });
        table.needing(&[moves], |table| {
            for (from, old, _, need) in FORMATS.into_iter().filter(|(from, ..)| *from != format) {
                table.needing(&[need], |table| convert(table, format!("FCVT_{letter}_{old}"), from, format));
            }
            if format.bits() <= xlen {
                self::moves(table, general(xlen), format.bits(), if format == Single { 'W' } else { letter });
            }
        });
    }
    if xlen == 32 {
        table.row("BuildPairF64Pseudo", [float(64)], [general(32); 2]).needs("d").means(|x| {
            let halves = x.values::<2>()?;
            x.give(Value::concat(&halves))
        });
        let split = table.row("SplitF64Pseudo", [general(32); 2], [float(64)]).needs("d");
        split.means(|x| x.value()?.split(32).try_for_each(|half| x.give(half)));
    }
}

/// `None` for [`DYNAMIC`] too.
pub(super) fn rounding_of(code: i64) -> Option<Rounding> {
    use Rounding::*;
    [NearestEven, TowardZero, Down, Up, NearestAway].get(usize::try_from(code).ok()?).copied()
}

fn direction() -> Kind {
    any_of([0, 1, 2, 3, 4, DYNAMIC])
}

/// By the direction that is the next operand.
fn fpu(x: &mut Operands) -> Result<Fpu> {
    Ok(rounding_of(x.imm()?).map_or(Fpu::HARDWARE, |rounding| Fpu::HARDWARE.rounding(rounding)))
}

fn rounded<const N: usize>(table: &mut Table, name: String, format: FloatFormat, operation: Rounded<N>) {
    let class = float(format.bits());
    let row = table.row(name, [class], [class; N].map(Kind::from).into_iter().chain([direction()]));
    row.makes_floats(format).means(move |x| {
        let (operands, fpu) = (x.values()?, fpu(x)?);
        let result = x.floats(format, operands, |step, operands| operation(fpu, step, operands).bits);
        x.give(result)
    });
}

/// The operands of a conversion. Before LLVM 18, one that is exact had no direction.
fn conversion_forms(source: Class, is_exact: bool) -> impl Iterator<Item = (Vec<Kind>, Option<&'static str>)> {
    let current = (vec![source.into(), direction()], None);
    let old = is_exact.then(|| (vec![source.into()], Some(Table::IS_OLD)));
    [current].into_iter().chain(old)
}

fn fpu_if_stated(x: &mut Operands) -> Result<Fpu> {
    if x.next < x.step.inst.explicit().len() { fpu(x) } else { Ok(Fpu::HARDWARE) }
}

fn convert(table: &mut Table, name: String, from: FloatFormat, to: FloatFormat) {
    for (operands, not_run) in conversion_forms(float(from.bits()), to.bits() > from.bits()) {
        let row = table.row(&name, [float(to.bits())], operands);
        row.reads_floats(from).makes_floats(to).not_run(not_run).means(move |x| {
            let (source, fpu) = (x.values()?, fpu_if_stated(x)?);
            let result = x.floats(from, source, |step, [x]| fpu.convert(step, x, to).bits);
            x.give(result)
        });
    }
}

fn exact(table: &mut Table, general: Class, format: FloatFormat, letter: char) {
    let class = float(format.bits());
    for (name, sign) in [("FSGNJ", (|_, b| b) as Binary), ("FSGNJN", |_, b| !b), ("FSGNJX", |a, b| a ^ b)] {
        let row = table.row(format!("{name}_{letter}"), [class], [class; 2]).reads_floats(format);
        row.means(move |x| x.on_floats(format, |_, [a, b]| a.with_sign(sign(a.sign(), b.sign()))));
    }
    for (name, extreme) in [("FMIN", Extreme::Min), ("FMAX", Extreme::Max)] {
        let row = table.row(format!("{name}_{letter}"), [class], [class; 2]).makes_floats(format);
        row.means(move |x| {
            x.on_floats(format, |step, both| Fpu::HARDWARE.extreme(step, extreme, Nans::AreIgnored, both))
        });
    }
    for (name, pred) in [("FEQ", FloatPred::Oeq), ("FLT", FloatPred::Olt), ("FLE", FloatPred::Ole)] {
        table.row(format!("{name}_{letter}"), [general], [class; 2]).reads_floats(format).means(move |x| {
            let [a, b] = x.words()?.map(|word| Float::new(format, word));
            let holds = Fpu::HARDWARE.compare(x.step, a, pred, b);
            x.give(holds.zext(general.bits))
        });
    }
    table.row(format!("FCLASS_{letter}"), [general], [class]).reads_floats(format).means(move |x| {
        let class = class_of(Float::new(format, x.word()?));
        x.give(class.zext(general.bits))
    });
}

/// The bits of `llvm.is.fpclass`, but for the two NaNs, which come last.
pub(super) fn class_of(x: Float) -> Word {
    let mut class = x.class();
    class.rotate_left(2);
    Word::concat(class)
}

/// It saturates, and gives the largest number for a NaN.
pub(super) fn to_integer<'a>(
    step: &mut Step<'_, 'a>,
    fpu: Fpu,
    x: Float<'a>,
    rounding: Rounding,
    bits: u32,
    signed: bool,
) -> Word<'a> {
    let integral = if rounding == Rounding::TowardZero { x } else { fpu.round_to_integral(step, x, rounding) };
    let word = integral.to_integer(bits, signed);
    x.is_nan().select(word.extreme(word.number(1, 0), signed), word)
}

fn integers(table: &mut Table, xlen: u32, format: FloatFormat, letter: char) {
    let (class, general) = (float(format.bits()), general(xlen));
    let kinds = [("W", 32, SIGNED), ("WU", 32, UNSIGNED), ("L", 64, SIGNED), ("LU", 64, UNSIGNED)];
    for (name, bits, signed) in kinds.into_iter().filter(|&(_, bits, _)| bits <= xlen) {
        let row = table.row(format!("FCVT_{name}_{letter}"), [general], [class.into(), direction()]);
        row.reads_floats(format).means(move |x| {
            let source = Float::new(format, x.word()?);
            let of_mode = (!x.step.float_modes().rounds_dynamically).then_some(Rounding::NearestEven);
            let rounding = rounding_of(x.imm()?).or(of_mode).or_unsupported(UNFIXED_ROUNDING)?;
            let result = to_integer(x.step, Fpu::HARDWARE, source, rounding, bits, signed);
            x.give(result.sext(xlen))
        });
        for (operands, not_run) in conversion_forms(general, bits <= format.fraction_bits()) {
            table.row(format!("FCVT_{letter}_{name}"), [class], operands).not_run(not_run).means(move |x| {
                let (integer, fpu) = (x.low_word(bits)?, fpu_if_stated(x)?);
                let result = fpu.of_integer(x.step, integer, signed, format);
                x.give(result.bits)
            });
        }
    }
}

fn moves(table: &mut Table, general: Class, bits: u32, letter: char) {
    table.row(format!("FMV_X_{letter}"), [general], [float(bits)]).means(move |x| {
        let source = x.value()?;
        let value = x.extended(source, general.bits, SIGNED);
        x.give(value)
    });
    table.row(format!("FMV_{letter}_X"), [float(bits)], [general]).means(move |x| {
        let value = x.value()?.slice(0, bits);
        x.give(value)
    });
}
