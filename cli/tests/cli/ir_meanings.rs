//! What LLVM IR means here: against `lli` where it is defined, and by pairs of functions where that is the question.

use std::fmt::Write;

use mirtv_frontend::{Machine, Program};
use mirtv_ir::{Function, Target};
use mirtv_proofs::{Checker, Options};
use mirtv_semantics::{Inputs, run};

use crate::harness::{Folder, Ran, has_llvm};

const MEANINGS: &str = include_str!("../ir/meanings.ll");
const EDGES: [i64; 10] = [0, 1, -1, 2, -3, 0x7c00, 0x4123_8000_c2f7, i64::MIN, i64::MAX, -0x1e37_79b9_7f4a_7c15];

fn translated(program: &Program, name: &str) -> Function {
    program.translate(name, &Machine::new(Target::new("x86_64", "x86-64"))).expect(name)
}

/// `None` for poison and for undefined behaviour.
fn our_result(function: &Function, a: i64, b: i64) -> Option<u64> {
    let mut inputs = Inputs::default();
    [format!("$rdi={a}"), format!("$rsi={b}")].iter().for_each(|it| inputs.assign(&function.target, it).unwrap());
    let execution = run(function, &inputs).unwrap();
    let (_, value) = execution.outputs.iter().find(|(place, _)| place == "$rax")?;
    u64::from_str_radix(value.trim_start_matches("0x"), 16).ok().filter(|_| !execution.undefined_behaviour)
}

#[test]
fn lli_gives_the_same_results() {
    if !has_llvm("lli-22") {
        return;
    }
    let program = Program::read(MEANINGS).unwrap();
    let (mut main, mut expected) = (String::new(), Vec::new());
    for name in program.definitions() {
        let (function, before) = (translated(&program, &name), expected.len());
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let Some(result) = our_result(&function, a, b) else { continue };
            let number = expected.len();
            writeln!(main, "%r{number} = call i64 @{name}(i64 {a}, i64 {b})").unwrap();
            writeln!(main, "call i32 (ptr, ...) @printf(ptr @format, i64 %r{number})").unwrap();
            expected.push((format!("{name}({a}, {b})"), format!("{result:x}")));
        }
        assert!(expected.len() > before + 5, "{name} is hardly ever defined");
    }
    let driver = "@format = constant [6 x i8] c\"%llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)";
    let folder = Folder::new();
    folder.write("all.ll", format!("{MEANINGS}{driver}\ndefine i32 @main() {{\n{main}ret i32 0\n}}\n"));
    let printed = Ran::of(folder.command("lli-22").args(["-O0", "all.ll"])).exits(0).stdout;
    assert_eq!(printed.lines().count(), expected.len());
    let wrong = Vec::from_iter(expected.iter().zip(printed.lines()).filter(|((_, ours), theirs)| ours != theirs));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The parameters, then a body that the next one refines, and the reverse does not. `;` ends a line.
const STRICTLY_REFINED: &[(&str, &str, &str)] = &[
    ("i8 %x", "%c = icmp eq i8 %x, 3;%r = select i1 %c, i8 poison, i8 %x", "%r = add i8 %x, 0"),
    ("i8 %x", "%r = call i8 @llvm.abs.i8(i8 %x, i1 true)", "%r = call i8 @llvm.abs.i8(i8 %x, i1 false)"),
    ("i8 %x", "%r = call i8 @llvm.ctlz.i8(i8 %x, i1 true)", "%r = call i8 @llvm.ctlz.i8(i8 %x, i1 false)"),
    ("i8 %x", "%c = icmp ult i8 %x, 4;call void @llvm.assume(i1 %c);%r = and i8 %x, 3", "%r = add i8 %x, 0"),
    ("i8 %x", "%v = insertelement <1 x i8> poison, i8 7, i8 %x;%r = bitcast <1 x i8> %v to i8", "%r = add i8 7, 0"),
    ("ptr %p", "%r = load i8, ptr %p, !range !0", "%r = load i8, ptr %p"),
    ("ptr %p", "%l = load i8, ptr %p, !range !0, !noundef !1;%r = freeze i8 %l", "%r = load i8, ptr %p"),
    ("ptr %p", "%r = load i8, ptr %p, align 2", "%r = load i8, ptr %p, align 1"),
    ("ptr %p", "%q = load ptr, ptr %p, !nonnull !1;%r = ptrtoint ptr %q to i8", "%r = load i8, ptr %p, align 8"),
    (
        "ptr %p",
        "%q = getelementptr nuw i8, ptr %p, i64 9;%r = ptrtoint ptr %q to i8",
        "%n = ptrtoint ptr %p to i8;%r = add i8 %n, 9",
    ),
    (
        "i64 %n",
        "%q = getelementptr nusw i16, ptr null, i64 %n;%r = ptrtoint ptr %q to i8",
        "%t = trunc i64 %n to i8;%r = shl i8 %t, 1",
    ),
    ("i8 %x", "%r = call range(i8 0, 4) i8 @g()", "%r = call i8 @g()"),
    (
        "float %x",
        "%y = call nofpclass(nan) float @llvm.fabs.f32(float %x);%b = bitcast float %y to i32;%r = trunc i32 %b to i8",
        "%b = bitcast float %x to i32;%r = trunc i32 %b to i8",
    ),
];

/// Neither body refines the other.
const DIFFERENT: &[(&str, &str, &str)] = &[
    ("i8 %x", "%r = call i8 @h(i8 signext %x)", "%r = call i8 @h(i8 zeroext %x)"),
    ("i8 %x", "%r = call i8 @g()", "%u = call i8 @g();%r = call i8 @g()"),
    (
        "i8 %x",
        "switch i8 %x, label %a [ i8 1, label %b ];a:;ret i8 0;b:;%r = add i8 1, 0",
        "switch i8 %x, label %a [ i8 2, label %b ];a:;ret i8 0;b:;%r = add i8 1, 0",
    ),
    (
        "i16 %x",
        "%f = bitcast i16 %x to half;%r = call i8 @llvm.fptosi.sat.i8.f16(half %f)",
        "%f = bitcast i16 %x to bfloat;%r = call i8 @llvm.fptosi.sat.i8.bf16(bfloat %f)",
    ),
    (
        "ptr %p",
        "%a = load { i8, i16 }, ptr %p, align 1;%w = extractvalue { i8, i16 } %a, 1;%r = trunc i16 %w to i8",
        "%a = load <{ i8, i16 }>, ptr %p, align 1;%w = extractvalue <{ i8, i16 }> %a, 1;%r = trunc i16 %w to i8",
    ),
    ("ptr %p", "%r = atomicrmw add ptr %p, i8 1 seq_cst", "%r = atomicrmw sub ptr %p, i8 1 seq_cst"),
];

fn verdict(heads: [&str; 2], bodies: [&str; 2]) -> &'static str {
    let rest = "declare i8 @g()\ndeclare i8 @h(i8)\ndeclare ptr @same(ptr returned)\n!0 = !{i8 0, i8 4}\n!1 = !{}";
    let programs = [0, 1].map(|side| {
        let text = format!("define {} {{\n{}\n}}\n{rest}", heads[side], bodies[side].replace(';', "\n"));
        Program::read(&text).expect(&text)
    });
    let [source, target] = programs.each_ref().map(|program| translated(program, "f"));
    let mut options = Options::default();
    options.timeout *= 10;
    Checker::new(options).check_with(programs[0].globals(), &source, &target).unwrap().name()
}

#[test]
fn each_construct_allows_what_langref_does_and_no_more() {
    for (rows, forwards) in [(STRICTLY_REFINED, "proved"), (DIFFERENT, "miscompile")] {
        for (parameters, first, second) in rows {
            let head = &*format!("i8 @f({parameters})");
            let [first, second] = [first, second].map(|body| format!("{body};ret i8 %r"));
            let verdicts = [verdict([head; 2], [&first, &second]), verdict([head; 2], [&second, &first])];
            assert_eq!(verdicts, [forwards, "miscompile"], "{first}");
        }
    }
}

#[test]
fn one_poison_lane_spoils_no_other_on_its_way_to_a_register() {
    let head = "<2 x i16> @f(<2 x i16> %v)";
    let body = |lane| {
        format!("%r = shufflevector <2 x i16> %v, <2 x i16> %v, <2 x i32> <i32 poison, i32 {lane}>;ret <2 x i16> %r")
    };
    assert_eq!(verdict([head; 2], [&body(1), "ret <2 x i16> %v"]), "proved");
    assert_eq!(verdict([head; 2], [&body(0), "ret <2 x i16> %v"]), "miscompile");
}

#[test]
fn attributes_are_promises_and_demands() {
    let (widened, raw) = ("%r = zext i8 %x to i32;ret i32 %r", "ret i32 %x");
    assert_eq!(verdict(["i32 @f(i8 zeroext %x)", "i32 @f(i32 %x)"], [widened, raw]), "proved");
    assert_eq!(verdict(["i32 @f(i8 %x)", "i32 @f(i32 %x)"], [widened, raw]), "miscompile");
    assert_eq!(verdict(["zeroext i1 @f(i1 %x)", "i1 @f(i1 %x)"], ["ret i1 %x"; 2]), "miscompile");
    let masked = "%r = and i32 %x, 7;ret i32 %r";
    assert_eq!(verdict(["i32 @f(i32 range(i32 0, 8) %x)", "i32 @f(i32 %x)"], [masked, raw]), "proved");
    assert_eq!(verdict(["i32 @f(i32 range(i32 0, 9) %x)", "i32 @f(i32 %x)"], [masked, raw]), "miscompile");

    let bodies = |callee| ["%p", "%r"].map(|result| format!("%r = call ptr {callee}(ptr %p);ret ptr {result}"));
    for (callee, expected) in [("@same", "proved"), ("%p", "miscompile")] {
        assert_eq!(verdict(["ptr @f(ptr %p)"; 2], bodies(callee).each_ref().map(String::as_str)), expected);
    }
}

#[test]
fn a_function_that_never_returns_is_not_taken_to_fall_off_its_end() {
    let bodies = ["%r = call i8 @g();unreachable", "%r = call i8 @g();ret void"];
    assert_eq!(verdict(["void @f()"; 2], bodies), "proved");
}
