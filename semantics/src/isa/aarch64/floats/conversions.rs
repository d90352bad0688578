//! Floats that are converted, moved between the files, or made from an immediate.

use mirtv_ir::FloatFormat::{self, Double, Half, Single};

use super::names::{ROUNDINGS, float_lanes};
use crate::float::{Fpu, Rounding};
use crate::isa::aarch64::classes::{D, FORMATS, Lanes, Q, SIGNS, SIZES, W, X, float};
use crate::isa::cpu::{Class, Operands, Table, any_of, range};
use crate::{Result, Value};

const FPU: Fpu = Fpu::HARDWARE;

pub(super) fn add(table: &mut Table) {
    for (from, old, _) in FORMATS {
        for (to, new, _) in FORMATS.into_iter().filter(|(to, ..)| *to != from) {
            let row = table.row(format!("FCVT{new}{old}r"), [float(to.bits())], [float(from.bits())]);
            row.reads_floats(from)
                .makes_floats(to)
                .means(move |x| x.on_floats(from, |step, [x]| FPU.convert(step, x, to)));
        }
    }
    table.needing(&["neon"], |table| {
        resizing(table, Half, Single);
        resizing(table, Single, Double);
        for (name, from, to) in [("FCVTXNv2f32", Q, D), ("FCVTXNv1i64", D, float(32))] {
            let row = table.row(name, [to], [from]).reads_floats(Double).makes_floats(Single);
            row.means(|x| x.on_floats(Double, |step, [x]| FPU.convert_to_odd(step, x, Single)));
        }
        table.row("FCVTXNv4f32", [Q], [Q, Q]).reads_floats(Double).makes_floats(Single).means(|x| {
            let [rest, source] = x.values()?;
            let half = x.floats(Double, [source], |step, [x]| FPU.convert_to_odd(step, x, Single).bits);
            x.give(rest.insert(64, half))
        });
    });
    for (format, letter, needs) in FORMATS {
        table.needing(needs, |table| {
            integers(table, format, letter);
            moves(table, format, letter);
        });
    }
    table.row("FMOVDXHighr", [X], [Q.into(), any_of([1])]).means(|x| {
        let (whole, _) = (x.value()?, x.skip()?);
        x.give(whole.slice(64, 64))
    });
}

/// `FCVTL` and `FCVTN`. Those that are named for a whole register of narrow lanes use its high half.
fn resizing(table: &mut Table, narrow: FloatFormat, wide: FloatFormat) {
    for lanes in Lanes::of(&[narrow.bits()]) {
        let (class, is_high) = (lanes.class(), lanes.whole() == 128);
        table.row(format!("FCVTL{lanes}"), [Q], [class]).reads_floats(narrow).makes_floats(wide).means(move |x| {
            let half = x.value()?.slice(class.bits - 64, 64);
            let result = x.floats(narrow, [half], |step, [x]| FPU.convert(step, x, wide).bits);
            x.give(result)
        });
        let row = table.row(format!("FCVTN{lanes}"), [class], vec![Q; 1 + usize::from(is_high)]);
        row.reads_floats(wide).makes_floats(narrow).means(move |x| {
            let rest = if is_high { Some(x.value()?) } else { None };
            let source = x.value()?;
            let half = x.floats(wide, [source], |step, [x]| FPU.convert(step, x, narrow).bits);
            x.give(rest.map_or(half, |rest| rest.insert(64, half)))
        });
    }
}

fn integers(table: &mut Table, format: FloatFormat, letter: char) {
    let (bits, scalar) = (format.bits(), float(format.bits()));
    for size in SIZES {
        let names = [format!("U{size}{letter}r"), format!("U{size}{letter}ri")];
        between(table, format, names, [scalar, size.class], size.bits);
        fixed_point(table, format, &format!("S{size}{letter}ri"), [scalar, size.class], size.bits);
    }
    table.needing(&["neon"], |table| {
        let one = if format == Half { "v1f16".into() } else { format!("v1i{bits}") };
        between(table, format, [one, format!("v1i{bits}")], [scalar; 2], bits);
        fixed_point(table, format, &letter.to_ascii_lowercase().to_string(), [scalar; 2], bits);
        for lanes in Lanes::of(&[bits]) {
            between(table, format, [float_lanes(lanes), float_lanes(lanes)], [lanes.class(); 2], bits);
            fixed_point(table, format, &format!("{lanes}_shift"), [lanes.class(); 2], bits);
        }
    });
}

/// The conversions to integers of `bits`, which saturate and give 0 for a NaN, and those from them.
fn between(table: &mut Table, format: FloatFormat, [to, from]: [String; 2], [floats, integers]: [Class; 2], bits: u32) {
    let count = integers.bits / bits;
    for (sign, signed) in SIGNS {
        for (letter, rounding) in ROUNDINGS {
            table.row(format!("FCVT{letter}{sign}{to}"), [integers], [floats]).reads_floats(format).means(move |x| {
                let source = x.values()?;
                let result = x.floats(format, source, |step, [x]| {
                    let is_truncated = rounding == Rounding::TowardZero;
                    let integral = if is_truncated { x } else { FPU.round_to_integral(step, x, rounding) };
                    integral.to_integer(bits, signed)
                });
                x.give(result)
            });
        }
        table.row(format!("{sign}CVTF{from}"), [floats], [integers]).means(move |x| {
            let source = x.values()?;
            let result = x.lanes(count, source, |step, [integer]| FPU.of_integer(step, integer, signed, format).bits);
            x.give(result)
        });
    }
}

/// The same for integers with so many bits of a fraction. Scaling is exact, but for a half, which is left out.
fn fixed_point(table: &mut Table, format: FloatFormat, suffix: &str, [floats, integers]: [Class; 2], bits: u32) {
    if format == Half {
        return;
    }
    let operands = |source: Class| [source.into(), range(1..=bits.into())];
    for (sign, signed) in SIGNS {
        table.row(format!("FCVTZ{sign}{suffix}"), [integers], operands(floats)).reads_floats(format).means(move |x| {
            let (source, scale) = (x.values()?, 2f64.powi(x.imm()? as i32));
            let result =
                x.floats(format, source, |step, [x]| FPU.mul(step, x, x.constant(scale)).to_integer(bits, signed));
            x.give(result)
        });
        table.row(format!("{sign}CVTF{suffix}"), [floats], operands(integers)).means(move |x| {
            let (source, scale) = (x.values()?, 2f64.powi(-x.imm()? as i32));
            let result = x.lanes(integers.bits / bits, source, |step, [integer]| {
                let whole = FPU.of_integer(step, integer, signed, format);
                FPU.mul(step, whole, whole.constant(scale)).bits
            });
            x.give(result)
        });
    }
}

fn moves(table: &mut Table, format: FloatFormat, letter: char) {
    let (bits, class) = (format.bits(), float(format.bits()));
    let generals = [('W', W), ('X', X)].into_iter().filter(|(_, general)| general.bits == bits || format == Half);
    let mut rows = vec![(format!("FMOV{letter}r"), class, class)];
    for (name, general) in generals {
        rows.extend([
            (format!("FMOV{letter}{name}r"), general, class),
            (format!("FMOV{name}{letter}r"), class, general),
        ]);
    }
    for (name, to, from) in rows {
        table.row(name, [to], [from]).means(move |x| {
            let value = x.value()?.moved(|word| word.zext(to.bits));
            x.give_address(value)
        });
    }
    table.bare(format!("FMOV{letter}0"), [class]).means(move |x| x.give(x.number(bits, 0)));
    let constant = move |x: &mut Operands, count: u32| -> Result<()> {
        let number = small_float(x.imm()?);
        let lane = Value::from(x.step.number(bits, format.nearest(number)));
        x.give(Value::concat(&vec![lane; count as usize]))
    };
    table.row(format!("FMOV{letter}i"), [class], [range(0..=255)]).means(move |x| constant(x, 1));
    for lanes in Lanes::of(&[bits]) {
        let row = table.row(format!("FMOV{}_ns", float_lanes(lanes)), [lanes.class()], [range(0..=255)]);
        row.needs("neon").means(move |x| constant(x, lanes.count));
    }
}

/// A sign, three bits for a power of two from -3 to 4, and four bits of a fraction.
fn small_float(code: i64) -> f64 {
    let (power, fraction) = ((code >> 4 & 7 ^ 4) as i32 - 3, (code & 15) as f64 / 16.0);
    let magnitude = (1.0 + fraction) * 2f64.powi(power);
    if code >> 7 == 0 { magnitude } else { -magnitude }
}
