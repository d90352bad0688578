//! Against Rust's `f64`, and so the processor.
//!
//! A double holds each narrower float, and has more than twice its precision. So a sum, a product, a quotient or a root
//! that is rounded to a double first is still rounded rightly. The second rounding is a search among the floats.

use mirtv_ir::FloatFormat::{self, BFloat, Double, Half, Single};
use mirtv_ir::FloatPred;

use crate::Kind::{Exponent, Float, Integer};
use crate::operands::{WIDTHS, cases};
use crate::{Answer, Direction, Probe, Tally};

const FORMATS: [FloatFormat; 4] = [Half, BFloat, Single, Double];

/// An opcode, and what it computes.
type Row<const N: usize> = (&'static str, fn([f64; N]) -> f64);

fn number(format: FloatFormat, bits: u128) -> f64 {
    match format {
        Double => f64::from_bits(bits as u64),
        Single => f32::from_bits(bits as u32).into(),
        BFloat => f32::from_bits((bits as u32) << 16).into(),
        _ => {
            let magnitude = match (bits as i32 >> 10 & 31, f64::from(bits as u32 & 1023)) {
                (0, fraction) => fraction * 2f64.powi(-24),
                (31, 0.0) => f64::INFINITY,
                (31, _) => f64::NAN,
                (exponent, fraction) => (1024.0 + fraction) * 2f64.powi(exponent - 25),
            };
            if bits >> 15 == 1 { -magnitude } else { magnitude }
        }
    }
}

fn rounded(format: FloatFormat, x: f64, direction: Direction) -> u128 {
    if format == Double || x.is_nan() {
        return if x.is_nan() { format.quiet_nan() } else { x.to_bits().into() };
    }
    let with_next_bit = |low: u128, bit: u32| Some(low | 1 << bit).filter(|&it| number(format, it) <= x.abs());
    let low = (0..format.bits() - 1).rev().fold(0, |low, bit| with_next_bit(low, bit).unwrap_or(low));
    let goes_up = number(format, low) < x.abs()
        && match direction {
            Direction::Nearest => {
                // Infinity stands where the next float would.
                let step = number(format, low + 1) - number(format, low);
                let step = if step.is_finite() { step } else { number(format, low) - number(format, low - 1) };
                let middle = number(format, low) + step / 2.0;
                x.abs() > middle || x.abs() == middle && low % 2 == 1
            }
            Direction::Up => x > 0.0,
            Direction::Down => x < 0.0,
            Direction::TowardZero => false,
        };
    (low + u128::from(goes_up)) | if x.is_sign_negative() { format.sign_bit() } else { 0 }
}

fn nearest(format: FloatFormat, x: f64) -> Answer {
    Some(rounded(format, x, Direction::Nearest))
}

impl Tally {
    /// Gives `theirs` each case's operands as numbers, and compares wherever it says anything.
    fn on_numbers<const N: usize>(&mut self, probe: &Probe, theirs: impl Fn([f64; N]) -> Option<Answer>) {
        for case in cases(&probe.operands) {
            let numbers = std::array::from_fn(|at| match probe.operands[at] {
                Float(format) => number(format, case[at]),
                _ => (case[at] as i32).into(),
            });
            theirs(numbers).into_iter().for_each(|answer| self.compare(probe, &case, answer));
        }
    }

    fn rows<const N: usize>(&mut self, format: FloatFormat, rows: &[Row<N>]) {
        for (opcode, value) in rows {
            let probe = Probe::of(opcode, Float(format), &[Float(format); N]);
            self.on_numbers(&probe, |operands| Some(nearest(format, value(operands))));
        }
    }
}

#[test]
fn arithmetic() {
    let mut tally = Tally::default();
    for format in FORMATS {
        let binary: &[Row<2>] = &[
            ("G_FADD", |[a, b]| a + b),
            ("G_FSUB", |[a, b]| a - b),
            ("G_FMUL", |[a, b]| a * b),
            ("G_FDIV", |[a, b]| a / b),
            ("G_FREM", |[a, b]| a % b),
        ];
        tally.rows(format, binary);
        tally.rows(format, &[("G_FSQRT", |[x]| x.sqrt())]);
        let unfused = |[a, b, c]: [f64; 3]| Some(nearest(format, number(format, nearest(format, a * b)?) + c));
        tally.on_numbers(&Probe::of("G_FMAD", Float(format), &[Float(format); 3]), unfused);
    }
    tally.rows(Single, &[("G_FMA", |[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into())]);
    // The range of a half is so small that a double holds each sum that comes near a tie.
    [Half, Double].into_iter().for_each(|format| tally.rows(format, &[("G_FMA", |[a, b, c]| a.mul_add(b, c))]));
    for format in [Half, BFloat, Single] {
        let probe = Probe::of("G_FLDEXP", Float(format), &[Float(format), Exponent(format)]);
        tally.on_numbers(&probe, |[x, power]| Some(nearest(format, x * power.clamp(-500.0, 500.0).exp2())));
    }
    tally.all_agree(20_000);
}

#[test]
fn the_root_of_every_half() {
    let (mut tally, probe) = (Tally::default(), Probe::of("G_FSQRT", Float(Half), &[Float(Half)]));
    (0..Half.infinity()).for_each(|x| tally.compare(&probe, &[x], nearest(Half, number(Half, x).sqrt())));
    tally.all_agree(30_000);
}

#[test]
fn roundings_and_parts() {
    let mut tally = Tally::default();
    for format in FORMATS {
        let (float, ty) = (Float(format), format.ty());
        let roundings: &[Row<1>] = &[
            ("G_FCEIL", |[x]| x.ceil()),
            ("G_FFLOOR", |[x]| x.floor()),
            ("G_INTRINSIC_TRUNC", |[x]| x.trunc()),
            ("G_INTRINSIC_ROUND", |[x]| x.round()),
            ("G_INTRINSIC_ROUNDEVEN", |[x]| x.round_ties_even()),
            ("G_FRINT", |[x]| x.round_ties_even()),
            ("G_FNEARBYINT", |[x]| x.round_ties_even()),
        ];
        tally.rows(format, roundings);
        let fraction = |x: f64| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x);
        let parts: [(String, &dyn Fn(f64) -> f64); 3] = [
            (format!("%r, %w:_({ty}) = G_FMODF %x"), &fraction),
            (format!("%f:_({ty}), %r = G_FMODF %x"), &f64::trunc),
            ("%r, %e:_(s32) = G_FFREXP %x".to_owned(), &|x| frexp(x).0),
        ];
        for (inst, part) in parts {
            tally.on_numbers(&Probe::new(&inst, float, &[float]), |[x]| Some(nearest(format, part(x))));
        }
        let exponent = Probe::new(&format!("%f:_({ty}), %r = G_FFREXP %x"), Integer(32), &[float]);
        tally.on_numbers(&exponent, |[x]| x.is_finite().then(|| Some(frexp(x).1 as u128)));
    }
    tally.all_agree(10_000);
}

fn frexp(mut x: f64) -> (f64, i32) {
    let mut exponent = 0;
    while x.is_finite() && x != 0.0 && !(0.5..1.0).contains(&x.abs()) {
        (x, exponent) = if x.abs() < 0.5 { (x * 2.0, exponent - 1) } else { (x / 2.0, exponent + 1) };
    }
    (x, exponent)
}

#[test]
fn conversions_between_formats() {
    let mut tally = Tally::default();
    for (wide, narrow) in FORMATS.into_iter().flat_map(|wide| FORMATS.map(|narrow| (wide, narrow))) {
        if wide.bits() <= narrow.bits() {
            continue;
        }
        tally.on_numbers(&Probe::of("G_FPEXT", Float(wide), &[Float(narrow)]), |[x]| Some(nearest(wide, x)));
        let truncation = |inst: &str| Probe::new(&format!("%r = {inst}"), Float(narrow), &[Float(wide)]);
        tally.on_numbers(&truncation("G_FPTRUNC %x"), |[x]| Some(nearest(narrow, x)));
        for direction in Direction::ALL {
            let probe = truncation(&format!("G_INTRINSIC_FPTRUNC_ROUND %x, {}", direction.number_in_llvm()));
            tally.on_numbers(&probe, |[x]| Some(Some(rounded(narrow, x, direction))));
        }
    }
    let odd = |x: f64| {
        let short = rounded(Single, x, Direction::TowardZero);
        short | u128::from(number(Single, short) != x)
    };
    tally.on_numbers(&Probe::of("G_FPTRUNC_ODD", Float(Single), &[Float(Double)]), |[x]| Some(Some(odd(x))));
    tally.all_agree(8_000);
}

/// An integral float as an integer of `bits`, clamped, and whether it fits. Rust's own casts saturate at 128 bits.
fn clamped(x: f64, bits: u32, signed: bool) -> (u128, bool) {
    let limit = 2f64.powi(bits as i32 - i32::from(signed));
    match signed {
        true => {
            ((x as i128).clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)) as u128, -limit <= x && x < limit)
        }
        false => ((x as u128).min(u128::MAX >> (128 - bits)), 0.0 <= x && x < limit),
    }
}

#[test]
fn conversions_to_integers() {
    let mut tally = Tally::default();
    for format in FORMATS {
        for (bits, signed) in WIDTHS.into_iter().flat_map(|bits| [(bits, true), (bits, false)]) {
            let opcode = if signed { "G_FPTOSI" } else { "G_FPTOUI" };
            let [plain, saturating] =
                ["", "_SAT"].map(|suffix| Probe::of(&format!("{opcode}{suffix}"), Integer(bits), &[Float(format)]));
            let value = |x: f64| clamped(x.trunc(), bits, signed);
            tally.on_numbers(&plain, |[x]| Some(value(x).1.then_some(value(x).0)));
            tally.on_numbers(&saturating, |[x]| Some(Some(value(x).0)));
        }
        let roundings: [(Row<1>, u32); 4] = [
            (("G_LROUND", |[x]| x.round()), 32),
            (("G_LLROUND", |[x]| x.round()), 64),
            (("G_INTRINSIC_LRINT", |[x]| x.round_ties_even()), 32),
            (("G_INTRINSIC_LLRINT", |[x]| x.round_ties_even()), 64),
        ];
        for ((opcode, round), bits) in roundings {
            let in_range = |x| Some(clamped(round(x), bits, true)).filter(|it| it.1).map(|it| Some(it.0));
            tally.on_numbers(&Probe::of(opcode, Integer(bits), &[Float(format)]), in_range);
        }
    }
    tally.all_agree(30_000);
}

#[test]
fn conversions_from_integers() {
    let mut tally = Tally::default();
    for (bits, format) in WIDTHS.into_iter().flat_map(|bits| [Half, Single, Double].map(|format| (bits, format))) {
        for (opcode, signed) in [("G_SITOFP", true), ("G_UITOFP", false)] {
            let probe = Probe::of(opcode, Float(format), &[Integer(bits)]);
            for case in cases(&probe.operands) {
                let extended = (case[0] << (128 - bits)) as i128 >> (128 - bits);
                // An integer that a double does not hold is too large for a half.
                let x = match (format, signed) {
                    (Single, true) => (extended as f32).into(),
                    (Single, false) => (case[0] as f32).into(),
                    (_, true) => extended as f64,
                    (_, false) => case[0] as f64,
                };
                tally.compare(&probe, &case, nearest(format, x));
            }
        }
    }
    tally.all_agree(8_000);
}

#[test]
fn comparisons_and_extremes() {
    let (mut tally, floats) = (Tally::default(), [Float(Single); 2]);
    for pred in FloatPred::ALL {
        let probe = Probe::new(&format!("%r = G_FCMP floatpred({}), %x, %y", pred.name()), Integer(1), &floats);
        let bit = |[a, b]: [f64; 2]| [a == b, a > b, a < b, true].iter().position(|&holds| holds).unwrap();
        tally.on_numbers(&probe, |operands| Some(Some(pred as u128 >> bit(operands) & 1)));
    }
    fn first([a, b]: [f64; 2]) -> f64 {
        if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() { a } else { b }
    }
    let extremes: &[Row<2>] = &[
        ("G_FMINIMUMNUM", first),
        ("G_FMAXIMUMNUM", |[a, b]| -first([-a, -b])),
        ("G_FMINIMUM", |[a, b]| if a.is_nan() || b.is_nan() { f64::NAN } else { first([a, b]) }),
        ("G_FMAXIMUM", |[a, b]| if a.is_nan() || b.is_nan() { f64::NAN } else { -first([-a, -b]) }),
    ];
    tally.rows(Single, extremes);
    let signals = |bits: &u128| Single.is_nan(*bits) && bits & Single.quiet_bit() == 0;
    for (opcode, sign) in [("G_FMINNUM_IEEE", 1.0), ("G_FMAXNUM_IEEE", -1.0)] {
        let probe = Probe::of(opcode, Float(Single), &floats);
        for case in cases(&floats) {
            let ignoring_nans = sign * first([0, 1].map(|at| sign * number(Single, case[at])));
            tally.compare(
                &probe,
                &case,
                nearest(Single, if case.iter().any(signals) { f64::NAN } else { ignoring_nans }),
            );
        }
    }
    tally.all_agree(10_000);
}

#[test]
fn opcodes_of_aarch64_and_riscv() {
    let (mut tally, float) = (Tally::default(), Float(Double));
    let mask = |holds: bool| Some(Some(if holds { u128::MAX } else { 0 }));
    let tests =
        [("EQ", f64::eq as fn(&f64, &f64) -> bool), ("GE", f64::ge), ("GT", f64::gt), ("LE", f64::le), ("LT", f64::lt)];
    for (name, test) in tests {
        tally.on_numbers(&Probe::of(&format!("G_FCM{name}Z"), Integer(64), &[float]), |[x]| mask(test(&x, &0.0)));
    }
    for (name, test) in &tests[..3] {
        tally.on_numbers(&Probe::of(&format!("G_FCM{name}"), Integer(64), &[float; 2]), |[a, b]| mask(test(&a, &b)));
    }
    let riscv = |inst: &str| Probe::on("riscv64", "", &format!("%r = {inst}"), Integer(64), &[float]);
    for (field, round) in [f64::round_ties_even, f64::trunc, f64::floor, f64::ceil, f64::round].into_iter().enumerate()
    {
        let integral = |x: f64| if x.is_nan() { f64::INFINITY } else { round(x) };
        let [signed, unsigned] = ["W", "WU"].map(|name| riscv(&format!("G_FCVT_{name}_RV64 %x, {field}")));
        tally.on_numbers(&signed, |[x]| Some(Some(integral(x) as i32 as u128)));
        tally.on_numbers(&unsigned, |[x]| Some(Some(integral(x) as u32 as i32 as u128)));
    }
    let class = |x: f64| {
        let size = [x == 0.0, x.is_subnormal(), x.is_normal(), x.is_infinite()].iter().position(|&is| is);
        let of_nan = 8 + (x.to_bits() >> 51 & 1) as usize;
        size.map_or(of_nan, |size| if x.is_sign_negative() { 3 - size } else { 4 + size })
    };
    tally.on_numbers(&riscv("G_FCLASS %x"), |[x]| Some(Some(1 << class(x))));
    tally.all_agree(5_000);
}

/// A proof takes these for uninterpreted, but a counterexample shows their values.
#[test]
fn functions_of_the_library_are_those_of_their_names() {
    let functions: [Row<2>; 18] = [
        ("G_FPOW %x, %y", |[x, y]| x.powf(y)),
        ("G_FATAN2 %x, %y", |[x, y]| x.atan2(y)),
        ("G_FEXP %x", |[x, _]| x.exp()),
        ("G_FEXP2 %x", |[x, _]| x.exp2()),
        ("G_FEXP10 %x", |[x, _]| 10f64.powf(x)),
        ("G_FLOG %x", |[x, _]| x.ln()),
        ("G_FLOG2 %x", |[x, _]| x.log2()),
        ("G_FLOG10 %x", |[x, _]| x.log10()),
        ("G_FSIN %x", |[x, _]| x.sin()),
        ("G_FCOS %x", |[x, _]| x.cos()),
        ("G_FTAN %x", |[x, _]| x.tan()),
        ("G_FASIN %x", |[x, _]| x.asin()),
        ("G_FACOS %x", |[x, _]| x.acos()),
        ("G_FATAN %x", |[x, _]| x.atan()),
        ("G_FSINH %x", |[x, _]| x.sinh()),
        ("G_FCOSH %x", |[x, _]| x.cosh()),
        ("G_FTANH %x", |[x, _]| x.tanh()),
        ("G_FPOWI %x, %y", |[x, y]| x.powf(y)),
    ];
    let both: [Row<2>; 2] =
        [("%r, %c:_(s32) = G_FSINCOS %x", |[x, _]| x.sin()), ("%s:_(s32), %r = G_FSINCOS %x", |[x, _]| x.cos())];
    let single = functions.map(|(inst, value)| (format!("%r = {inst}"), value));
    let mut tally = Tally::default();
    for (inst, value) in single.into_iter().chain(both.map(|(inst, value)| (inst.to_owned(), value))) {
        let takes_integer = inst.contains("POWI");
        let second = if takes_integer { Exponent(Single) } else { Float(Single) };
        let probe = Probe::new(&inst, Float(Single), &[Float(Single), second]);
        // Libraries differ on a signalling NaN in `pow`.
        for case in cases(&probe.operands).into_iter().filter(|case| !case.iter().any(|&x| Single.is_nan(x))).step_by(3)
        {
            let y = if takes_integer { (case[1] as i32).into() } else { number(Single, case[1]) };
            tally.compare_within(1, &probe, &case, nearest(Single, value([number(Single, case[0]), y])));
        }
    }
    tally.all_agree(3_000);
}
