//! Arithmetic on floats and their comparisons, alone and in vectors.

use mirtv_ir::{FloatFormat, FloatPred};

use super::names::{ROUNDINGS, float_lanes};
use crate::float::{Extreme, Float, Fpu, Nans, Rounding};
use crate::isa::aarch64::classes::{FORMATS, Lanes, float};
use crate::isa::aarch64::elements::{indexed_operands, lane_everywhere};
use crate::isa::aarch64::flags::{Flags, NZCV, code, condition};
use crate::isa::cpu::{Class, Operands, Table, range};
use crate::isa::operations::{OnFloats, UNFIXED_ROUNDING, pairs};
use crate::{Result, Value, unsupported};

const FPU: Fpu = Fpu::HARDWARE;

const MUL: OnFloats<2> = |step, [a, b]| FPU.mul(step, a, b);
const ADD: OnFloats<2> = |step, [a, b]| FPU.add(step, a, b);

/// These have forms that take pairs of lanes, or all lanes.
const EXTREMES: [(&str, OnFloats<2>); 4] = [
    ("FMIN", |step, both| FPU.extreme(step, Extreme::Min, Nans::Spread, both)),
    ("FMAX", |step, both| FPU.extreme(step, Extreme::Max, Nans::Spread, both)),
    ("FMINNM", |step, both| FPU.extreme(step, Extreme::Min, Nans::SpreadIfSignalling, both)),
    ("FMAXNM", |step, both| FPU.extreme(step, Extreme::Max, Nans::SpreadIfSignalling, both)),
];

const ARITHMETIC: [(&str, OnFloats<2>); 4] = [
    ("FADD", ADD),
    ("FSUB", |step, [a, b]| FPU.add(step, a, b.neg())),
    ("FMUL", MUL),
    ("FDIV", |step, [a, b]| FPU.div(step, a, b)),
];

const DISTANCE: OnFloats<2> = |step, [a, b]| FPU.add(step, a, b.neg()).abs();

/// The sum is the last operand.
const FUSED: [(&str, OnFloats<3>); 4] = [
    ("FMADD", |step, [a, b, c]| FPU.fma(step, a, b, c)),
    ("FMSUB", |step, [a, b, c]| FPU.fma(step, a.neg(), b, c)),
    ("FNMADD", |step, [a, b, c]| FPU.fma(step, a.neg(), b, c.neg())),
    ("FNMSUB", |step, [a, b, c]| FPU.fma(step, a, b, c.neg())),
];

/// The sum is the first operand.
const ACCUMULATING: [(&str, OnFloats<3>); 2] =
    [("FMLA", |step, [c, a, b]| FPU.fma(step, a, b, c)), ("FMLS", |step, [c, a, b]| FPU.fma(step, a.neg(), b, c))];

pub(super) fn add(table: &mut Table) {
    for (format, letter, needs) in FORMATS {
        table.needing(needs, |table| {
            scalars(table, format, letter);
            flags(table, format, letter);
            table.needing(&["neon"], |table| {
                row(table, format!("FABD{}", format.bits()), format, float(format.bits()), DISTANCE);
                let one = Lanes { count: 1, bits: format.bits() };
                masks(table, format, one, &format.bits().to_string());
                by_element(table, format, one);
                reductions(table, format);
                Lanes::of(&[format.bits()]).for_each(|lanes| vectors(table, format, lanes));
            });
        });
    }
}

fn row<const N: usize>(table: &mut Table, name: String, format: FloatFormat, class: Class, operation: OnFloats<N>) {
    table.row(name, [class], [class; N]).makes_floats(format).means(move |x| x.on_floats(format, operation));
}

fn scalars(table: &mut Table, format: FloatFormat, letter: char) {
    let class = float(format.bits());
    unary(table, format, class, &format!("{letter}r"));
    for (name, operation) in ARITHMETIC.into_iter().chain(EXTREMES) {
        row(table, format!("{name}{letter}rr"), format, class, operation);
    }
    row(table, format!("FNMUL{letter}rr"), format, class, |step, both| MUL(step, both).neg());
    for (name, operation) in FUSED {
        row(table, format!("{name}{letter}rrr"), format, class, operation);
    }
}

fn unary(table: &mut Table, format: FloatFormat, class: Class, suffix: &str) {
    for (name, operation) in [("FABS", (|_, [x]| x.abs()) as OnFloats<1>), ("FNEG", |_, [x]| x.neg())] {
        let row = table.row(format!("{name}{suffix}"), [class], [class]);
        row.reads_floats(format).means(move |x| x.on_floats(format, operation));
    }
    row(table, format!("FSQRT{suffix}"), format, class, |step, [x]| FPU.sqrt(step, x));
    let by_mode = ['I', 'X'].map(|letter| (letter, None));
    for (letter, rounding) in ROUNDINGS.map(|(letter, rounding)| (letter, Some(rounding))).into_iter().chain(by_mode) {
        table.row(format!("FRINT{letter}{suffix}"), [class], [class]).makes_floats(format).means(move |x| {
            if rounding.is_none() && x.step.float_modes().rounds_dynamically {
                return unsupported(UNFIXED_ROUNDING);
            }
            x.on_floats(format, |step, [x]| FPU.round_to_integral(step, x, rounding.unwrap_or(Rounding::NearestEven)))
        });
    }
}

/// The forms with an `E` differ only in the exceptions that they raise.
fn flags(table: &mut Table, format: FloatFormat, letter: char) {
    let class = float(format.bits());
    fn compared<'a>(x: &mut Operands<'_, '_, 'a>, format: FloatFormat, with_zero: bool) -> Result<Flags<'a>> {
        let a = Float::new(format, x.word()?);
        let b = if with_zero { a.like(0) } else { Float::new(format, x.word()?) };
        Ok(Flags::of_floats(x, a, b))
    }
    for signalling in ["", "E"] {
        for (form, operands) in [("rr", vec![class; 2]), ("ri", vec![class])] {
            let row = table.row(format!("FCMP{signalling}{letter}{form}"), [], operands);
            row.sets([NZCV]).reads_floats(format).means(move |x| compared(x, format, form == "ri")?.set(x));
        }
        let row =
            table.row(format!("FCCMP{signalling}{letter}rr"), [], [class.into(), class.into(), range(0..=15), code()]);
        row.uses([NZCV])
            .sets([NZCV])
            .reads_floats(format)
            .means(move |x| compared(x, format, false)?.set_conditionally(x));
    }
    table.row(format!("FCSEL{letter}rrr"), [class], [class.into(), class.into(), code()]).uses([NZCV]).means(|x| {
        let ([a, b], holds) = (x.values()?, condition(x)?);
        x.give(Value::select(holds, a, b))
    });
}

fn vectors(table: &mut Table, format: FloatFormat, lanes: Lanes) {
    let (class, suffix) = (lanes.class(), float_lanes(lanes));
    unary(table, format, class, &suffix);
    for (name, operation) in ARITHMETIC.into_iter().chain(EXTREMES).chain([("FABD", DISTANCE)]) {
        row(table, format!("{name}{suffix}"), format, class, operation);
    }
    for (name, operation) in ACCUMULATING {
        row(table, format!("{name}{suffix}"), format, class, operation);
    }
    for (name, operation) in EXTREMES.into_iter().chain([("FADD", ADD)]) {
        table.row(format!("{name}P{suffix}"), [class], [class; 2]).makes_floats(format).means(move |x| {
            let both = pairs(Value::concat(&x.values::<2>()?), lanes.bits);
            let result = x.floats(format, both, |step, pair| operation(step, pair).bits);
            x.give(result)
        });
    }
    masks(table, format, lanes, &suffix);
    by_element(table, format, lanes);
}

/// Comparisons that give all ones or zero in each lane. One with a single operand compares that with zero.
fn masks(table: &mut Table, format: FloatFormat, lanes: Lanes, suffix: &str) {
    use FloatPred::*;
    const OF_MAGNITUDES: bool = true;
    let class = lanes.class();
    for (name, pred) in [("EQ", Oeq), ("GE", Oge), ("GT", Ogt), ("LE", Ole), ("LT", Olt)] {
        let mut add = |name: String, operands: usize, of_magnitudes: bool| {
            table.row(name, [class], vec![class; operands]).reads_floats(format).means(move |x| {
                let a = x.value()?;
                let b = if operands == 1 { a.bits.like(0).into() } else { x.value()? };
                let mask = x.floats(format, [a, b], |step, both| {
                    let [a, b] = if of_magnitudes { both.map(Float::abs) } else { both };
                    FPU.compare(step, a, pred, b).repeat(lanes.bits)
                });
                x.give(mask)
            });
        };
        add(format!("FCM{name}{lanes}rz"), 1, !OF_MAGNITUDES);
        if matches!(pred, Oeq | Oge | Ogt) {
            add(format!("FCM{name}{suffix}"), 2, !OF_MAGNITUDES);
        }
        if matches!(pred, Oge | Ogt) {
            add(format!("FAC{name}{suffix}"), 2, OF_MAGNITUDES);
        }
    }
}

/// Products whose second factor is one lane of a register.
fn by_element(table: &mut Table, format: FloatFormat, lanes: Lanes) {
    let class = lanes.class();
    let row = table.row(format!("FMUL{lanes}_indexed"), [class], indexed_operands(&[class], lanes.bits));
    row.makes_floats(format).means(move |x| {
        let factors = [x.value()?, lane_everywhere(x, lanes)?];
        let result = x.floats(format, factors, |step, factors| MUL(step, factors).bits);
        x.give(result)
    });
    for (name, operation) in ACCUMULATING {
        let row = table.row(format!("{name}{lanes}_indexed"), [class], indexed_operands(&[class; 2], lanes.bits));
        row.makes_floats(format).means(move |x| {
            let operands = [x.value()?, x.value()?, lane_everywhere(x, lanes)?];
            let result = x.floats(format, operands, |step, operands| operation(step, operands).bits);
            x.give(result)
        });
    }
}

/// All lanes into one, by a tree whose leaves are neighbours.
fn reductions(table: &mut Table, format: FloatFormat) {
    let bits = format.bits();
    let two = EXTREMES
        .into_iter()
        .chain([("FADD", ADD)])
        .map(|(name, operation)| (format!("{name}Pv2i{bits}p"), 2, operation));
    let more = Lanes::of(&[16, 32]).filter(|lanes| lanes.bits == bits && lanes.count > 2);
    let more =
        more.flat_map(|lanes| EXTREMES.map(|(name, operation)| (format!("{name}V{lanes}v"), lanes.count, operation)));
    for (name, count, operation) in two.chain(more) {
        table.row(name, [float(bits)], [float((count * bits).max(64))]).makes_floats(format).means(move |x| {
            let mut rest = x.value()?.slice(0, count * bits);
            while rest.width() > bits {
                rest = x.floats(format, pairs(rest, bits), |step, pair| operation(step, pair).bits);
            }
            x.give(rest)
        });
    }
}
