//! Against the processor and the C library, in each direction of rounding. `lli` only calls them.

use std::fmt::Write;

use mirtv_ir::FloatFormat::{self, Double, Quad, Single};

use crate::Kind::{Exponent, Float, Integer};
use crate::operands::cases;
use crate::{Direction, Probe, Tally, llvm};

/// Reads lines of a function's number, a direction and three operands, and prints each result. The host is little-endian.
const MAIN: &str = r#"
@in = constant [30 x i8] c"%d %d %lx %lx %lx %lx %lx %lx\00"
@out = constant [14 x i8] c"%016lx%016lx\0A\00"
@words = global [6 x i64] zeroinitializer, align 16
@spare = global fp128 zeroinitializer
declare i32 @scanf(ptr, ...)
declare i32 @printf(ptr, ...)
define i32 @main() {
  %number = alloca i32
  %direction = alloca i32
  br label %read
read:
  %count = call i32 (ptr, ...) @scanf(ptr @in, ptr %number, ptr %direction, $WORDS)
  %has_line = icmp eq i32 %count, 8
  br i1 %has_line, label %run, label %end
run:
  %d = load i32, ptr %direction
  call void @llvm.set.rounding(i32 %d)
  %n = load i32, ptr %number
  %entry = getelementptr ptr, ptr @table, i32 %n
  %function = load ptr, ptr %entry
  %result = call i128 %function()
  %shifted = lshr i128 %result, 64
  %high = trunc i128 %shifted to i64
  %low = trunc i128 %result to i64
  call i32 (ptr, ...) @printf(ptr @out, i64 %high, i64 %low)
  br label %read
end:
  ret i32 0
}
"#;

/// A probe, and IR that computes `%r` from `%x`, `%y` and `%z`.
type Row = (Probe, String);

#[test]
fn the_c_library_agrees() {
    let rows: Vec<Row> = [Single, Double, Quad].into_iter().flat_map(directed).chain(on_quads()).collect();
    let all: Vec<(usize, Vec<u128>)> = (0..rows.len())
        .flat_map(|number| cases(&rows[number].0.operands).into_iter().map(move |case| (number, case)))
        .collect();
    let mut input = String::new();
    for (number, case) in &all {
        let words = case.iter().chain(&[0; 2]).take(3).map(|bits| format!(" {:x} {:x}", *bits as u64, bits >> 64));
        writeln!(input, "{number} {}{}", rows[*number].0.direction.number_in_llvm(), String::from_iter(words)).unwrap();
    }
    let Some(printed) = llvm("lli-22", &["-O0"], &module(&rows), &input) else { return };
    assert_eq!(printed.lines().count(), all.len());
    let mut tally = Tally::default();
    for ((number, case), line) in all.iter().zip(printed.lines()) {
        let (probe, theirs) = (&rows[*number].0, u128::from_str_radix(line, 16).unwrap());
        let is_unspecified = matches!(probe.result, Integer(32)) && case[0] & Quad.infinity() == Quad.infinity();
        if !is_unspecified {
            tally.compare(probe, case, Some(theirs));
        }
    }
    tally.all_agree(50_000);
}

/// The constrained opcodes.
fn directed(format: FloatFormat) -> Vec<Row> {
    let (float, mut rows) = (Float(format), Vec::new());
    for direction in Direction::ALL {
        let probe =
            |name: &str, operands: &[_]| Probe::of(&format!("G_STRICT_{name}"), float, operands).rounding(direction);
        for name in ["fadd", "fsub", "fmul", "fdiv"] {
            rows.push((probe(&name.to_uppercase(), &[float; 2]), format!("%r = {name} {format} %x, %y")));
        }
        rows.push(calling("sqrt", probe("FSQRT", &[float]), ""));
        rows.push(calling("fma", probe("FMA", &[float; 3]), ""));
        rows.push(calling("ldexp", probe("FLDEXP", &[float, Exponent(format)]), ""));
    }
    rows.push(calling("fmod", Probe::of("G_STRICT_FREM", float, &[float; 2]).rounding(Direction::Down), ""));
    rows
}

fn on_quads() -> Vec<Row> {
    let quad = Float(Quad);
    let roundings = [
        ("G_FCEIL", "ceil"),
        ("G_FFLOOR", "floor"),
        ("G_FRINT", "rint"),
        ("G_INTRINSIC_TRUNC", "trunc"),
        ("G_INTRINSIC_ROUND", "round"),
        ("G_INTRINSIC_ROUNDEVEN", "roundeven"),
    ];
    let mut rows = Vec::from(roundings.map(|(opcode, name)| calling(name, Probe::of(opcode, quad, &[quad]), "")));
    let exponent = "call fp128 @frexpf128(fp128 %x, ptr @spare)\n%r = load i32, ptr @spare";
    rows.extend([
        calling("modf", Probe::new("%r, %w:_(s128) = G_FMODF %x", quad, &[quad]), ", ptr @spare"),
        calling("frexp", Probe::new("%r, %e:_(s32) = G_FFREXP %x", quad, &[quad]), ", ptr @spare"),
        (Probe::new("%f:_(s128), %r = G_FFREXP %x", Integer(32), &[quad]), exponent.to_owned()),
    ]);
    for (to, direction) in [Single, Double].into_iter().flat_map(|to| Direction::ALL.map(|direction| (to, direction))) {
        let inst = format!("%r = G_INTRINSIC_FPTRUNC_ROUND %x, {}", direction.number_in_llvm());
        rows.push((
            Probe::new(&inst, Float(to), &[quad]).rounding(direction),
            format!("%r = fptrunc fp128 %x to {to}"),
        ));
    }
    rows
}

/// The function `name` of the result's format, on the probe's operands and then `more`.
fn calling(name: &str, probe: Probe, more: &str) -> Row {
    let suffix = match probe.result {
        Float(Single) => "f",
        Float(Quad) => "f128",
        _ => "",
    };
    let operands = probe.operands.iter().zip(["%x", "%y", "%z"]).map(|(kind, name)| format!("{} {name}", kind.name()));
    let ir =
        format!("%r = call {} @{name}{suffix}({}{more})", probe.result.name(), Vec::from_iter(operands).join(", "));
    (probe, ir)
}

fn module(rows: &[Row]) -> String {
    let word = |index: usize| format!("ptr getelementptr (i64, ptr @words, i32 {index})");
    let mut module = MAIN.replace("$WORDS", &Vec::from_iter((0..6).map(word)).join(", "));
    let table = Vec::from_iter((0..rows.len()).map(|number| format!("ptr @f{number}")));
    writeln!(module, "@table = constant [{} x ptr] [{}]", rows.len(), table.join(", ")).unwrap();
    let mut declarations = std::collections::BTreeSet::new();
    for (number, (probe, ir)) in rows.iter().enumerate() {
        writeln!(module, "define i128 @f{number}() {{").unwrap();
        for (index, (kind, name)) in probe.operands.iter().zip(["%x", "%y", "%z"]).enumerate() {
            writeln!(module, "{name} = load {}, {}", kind.name(), word(2 * index)).unwrap();
        }
        let result = probe.result.name();
        writeln!(module, "{ir}\nstore {result} %r, ptr @words\n%bits = load i128, ptr @words\nret i128 %bits\n}}")
            .unwrap();
        let call = ir.lines().next().and_then(|line| line.split_once("call "));
        declarations.extend(call.map(|(_, call)| format!("declare {}\n", call.replace(" @spare", ""))));
    }
    module + &String::from_iter(declarations)
}
