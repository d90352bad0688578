//! Against `opt`'s constant folder. A case that it does not fold fails.

use std::fmt::Write;

use mirtv_ir::FloatFormat::{self, BFloat, Double, Half, Quad, Single};
use mirtv_ir::FloatPred;

use crate::Kind::{Exponent, Float, Integer};
use crate::operands::{WIDTHS, cases};
use crate::{Answer, Direction, Probe, Tally, llvm};

/// A probe, and IR that computes `%r` from `%x`, `%y` and `%z`.
type Row = (Probe, String);

#[test]
fn opt_agrees_on_bfloats() {
    let (float, mut rows) = (Float(BFloat), Vec::new());
    for name in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        let probe = Probe::of(&format!("G_{}", name.to_uppercase()), float, &[float; 2]);
        rows.push((probe, format!("%r = {name} bfloat %x, %y")));
    }
    for name in ["minimum", "maximum", "minimumnum", "maximumnum", "copysign"] {
        rows.push(calling(name, Probe::of(&format!("G_F{}", name.to_uppercase()), float, &[float; 2]), ""));
    }
    for pred in [FloatPred::Oeq, FloatPred::Olt, FloatPred::Uge].map(FloatPred::name) {
        let probe = Probe::new(&format!("%r = G_FCMP floatpred({pred}), %x, %y"), Integer(1), &[float; 2]);
        rows.push((probe, format!("%r = fcmp {pred} bfloat %x, %y")));
    }
    // Each class is in another subset of these.
    for mask in [0x155, 0x266, 0x78, 0x380] {
        let probe = Probe::new(&format!("%r = G_IS_FPCLASS %x, {mask}"), Integer(1), &[float]);
        rows.push(calling("is.fpclass", probe, &format!(", i32 {mask}")));
    }
    rows.push(calling("fma", Probe::of("G_FMA", float, &[float; 3]), ""));
    rows.push(calling("ldexp", Probe::of("G_FLDEXP", float, &[float, Exponent(BFloat)]), ""));
    rows.extend([Single, Double, Quad].map(|wide| cast("fptrunc", Float(wide), float)));
    rows.extend([Single, Double, Quad].map(|wide| cast("fpext", float, Float(wide))));
    rows.extend(WIDTHS.into_iter().flat_map(|bits| ["sitofp", "uitofp"].map(|name| cast(name, Integer(bits), float))));
    compare(&rows, "", 15_000);
}

#[test]
fn opt_agrees_on_quads_and_integers() {
    let (quad, mut rows) = (Float(Quad), Vec::new());
    for integer in WIDTHS.map(Integer) {
        rows.extend(["sitofp", "uitofp"].map(|name| cast(name, integer, quad)));
        for name in ["fptosi", "fptoui"] {
            let saturating = Probe::of(&format!("G_{}_SAT", name.to_uppercase()), integer, &[quad]);
            rows.extend([cast(name, quad, integer), calling(&format!("{name}.sat"), saturating, "")]);
        }
    }
    compare(&rows, "", 10_000);
}

#[test]
fn opt_agrees_on_directed_arithmetic_of_sixteen_bits() {
    let mut rows = Vec::new();
    for (direction, mode) in Direction::ALL.into_iter().zip(["tonearest", "upward", "downward", "towardzero"]).skip(1) {
        let environment = format!(", metadata !\"round.{mode}\", metadata !\"fpexcept.ignore\"");
        for (name, count) in [("fadd", 2), ("fsub", 2), ("fmul", 2), ("fdiv", 2), ("fma", 3)] {
            for float in [Float(Half), Float(BFloat)] {
                let probe = Probe::of(&format!("G_STRICT_{}", name.to_uppercase()), float, &vec![float; count]);
                rows.push(calling(
                    &format!("experimental.constrained.{name}"),
                    probe.rounding(direction),
                    &environment,
                ));
            }
        }
    }
    compare(&rows, "strictfp", 15_000);
}

/// No other opcode is sure to flush.
#[test]
fn opt_agrees_on_what_canonicalize_flushes() {
    let modes = ["preserve-sign", "positive-zero", "ieee,preserve-sign", "preserve-sign,ieee", "ieee,positive-zero"];
    let mut attributes = Vec::from(modes.map(|mode| format!(r#""denormal-fp-math"="{mode}""#)));
    attributes.push(r#""denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee""#.to_owned());
    for attributes in attributes {
        let row = |format: FloatFormat| {
            let probe = Probe::on("aarch64", &attributes, "%r = G_FCANONICALIZE %x", Float(format), &[Float(format)]);
            // `opt` does not fold that of a NaN.
            let ir = "%n = fcmp uno $F %x, %x\n%c = call $F @llvm.canonicalize($F %x)\n%r = select i1 %n, $F %x, $F %c";
            (probe, ir.replace("$F", format.name()))
        };
        compare(&[Half, Single].map(row), &attributes, 400);
    }
}

fn cast(name: &str, from: crate::Kind, to: crate::Kind) -> Row {
    let probe = Probe::of(&format!("G_{}", name.to_uppercase()), to, &[from]);
    (probe, format!("%r = {name} {} %x to {}", from.name(), to.name()))
}

/// An intrinsic, on the probe's operands and then `more`.
fn calling(name: &str, probe: Probe, more: &str) -> Row {
    let operands = probe.operands.iter().zip(["%x", "%y", "%z"]).map(|(kind, name)| format!("{} {name}", kind.name()));
    let ir = format!("%r = call {} @llvm.{name}({}{more})", probe.result.name(), Vec::from_iter(operands).join(", "));
    (probe, ir)
}

/// In functions with these attributes.
fn compare(rows: &[Row], attributes: &str, at_least: usize) {
    let all = Vec::from_iter(rows.iter().flat_map(|row| cases(&row.0.operands).into_iter().map(move |it| (row, it))));
    let mut module = String::new();
    for (number, ((probe, ir), case)) in all.iter().enumerate() {
        let (result, bits) = (probe.result.name(), probe.result.bits());
        writeln!(module, "define i{bits} @f{number}() {attributes} {{").unwrap();
        for ((kind, name), value) in probe.operands.iter().zip(["%x", "%y", "%z"]).zip(case) {
            writeln!(module, "{name} = bitcast i{} {value} to {}", kind.bits(), kind.name()).unwrap();
        }
        writeln!(module, "{ir}\n%bits = bitcast {result} %r to i{bits}\nret i{bits} %bits\n}}").unwrap();
    }
    let Some(folded) = llvm("opt-22", &["-S", "-passes=instsimplify"], &module, "") else { return };
    let returned = Vec::from_iter(folded.lines().filter_map(|line| line.strip_prefix("  ret ")?.split_once(' ')));
    assert_eq!(returned.len(), all.len());
    let mut tally = Tally::default();
    for (((probe, _), case), (_, value)) in all.iter().zip(returned) {
        let theirs = constant(value).unwrap_or_else(|| panic!("`opt` does not fold {} of {case:x?}", probe.label));
        tally.compare(probe, case, theirs);
    }
    tally.all_agree(at_least);
}

fn constant(text: &str) -> Option<Answer> {
    match text {
        "poison" => Some(None),
        "true" | "false" => Some(Some((text == "true").into())),
        _ => text.parse::<i128>().ok().map(|value| Some(value as u128)),
    }
}
