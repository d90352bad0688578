//! An outside check of the meanings. Interpreter and prover share one definition of each opcode, and so its mistakes.
//! Here each generic opcode with a twin in LLVM IR is evaluated on edge values by our interpreter, and by LLVM: `opt`
//! folds what it can, poison included, and `lli` runs the rest.
//!
//! Blind spots: `opt` ignores flags when it folds, so a flag's twin spells out the LangRef's condition in IR, and it
//! folds undefined behaviour to poison, so the two are not told apart.

use std::collections::BTreeMap;
use std::fmt::Write;

use mirtv_ir::{FloatPred, Op, Pred, Target, parse};
use mirtv_semantics::{Inputs, run};
use num_bigint::BigInt;

use crate::harness::{Folder, Ran, has_llvm};

mod floats;
mod table;

use table::Twin;

/// A twin at one width, on one choice of operands.
struct Case<'a> {
    twin: &'a Twin,
    width: u32,
    operands: Vec<(&'static str, BigInt)>,
}

/// `None` is poison or undefined behaviour.
type Answer = Option<BigInt>;

#[test]
fn each_opcode_agrees_with_its_twin() {
    if !has_llvm("opt-22") || !has_llvm("lli-22") {
        return;
    }
    let twins = table::twins();
    let cases = Vec::from_iter(twins.iter().flat_map(cases));
    let mut wrong = BTreeMap::new();
    for (case, theirs) in cases.iter().zip(llvm_answers(&cases)) {
        let ours = our_answer(case);
        if !case.agrees(&ours, &theirs) {
            let report = format!("s{} {:x?}: ours {ours:x?}, LLVM's {theirs:x?}", case.width, case.operands);
            wrong.entry(&case.twin.mir).or_insert(report);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_opcode_has_a_twin_or_a_reason_for_none() {
    let text = String::from_iter(table::twins().iter().map(|twin| format!("{} ", twin.mir)));
    let is_covered = |op: &&Op| text.contains(&format!("{op} ")) || table::lacks_twin(**op);
    assert_eq!(Vec::from_iter(Op::ALL.iter().filter(|op| !is_covered(op))), [&Op::Add; 0]);
    assert!(Pred::ALL.iter().all(|pred| text.contains(&format!("intpred({})", pred.name()))));
    assert!(FloatPred::ALL.iter().all(|pred| text.contains(&format!("floatpred({})", pred.name()))));
}

fn cases(twin: &Twin) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for &width in twin.widths {
        let mut choices = vec![Vec::new()];
        let names = Vec::from_iter(["%a", "%b", "%c"].into_iter().filter(|name| twin.mir.contains(name)));
        let edges = if twin.takes_floats { floats::edges(width, names.len()) } else { edges(width) };
        for name in names {
            let with = |choice: &Vec<_>, value| [choice.clone(), vec![(name, value)]].concat();
            choices = choices.iter().flat_map(|it| edges.iter().map(move |edge| with(it, edge.clone()))).collect();
        }
        // Of the triples, a stride that shares no factor with the number of edges.
        let stride = if choices.len() > 200 { 7 } else { 1 };
        cases.extend(choices.into_iter().step_by(stride).map(|operands| Case { twin, width, operands }));
    }
    cases
}

fn edges(width: u32) -> Vec<BigInt> {
    let (sign, ones) = (BigInt::from(1) << (width - 1), (BigInt::from(1) << width) - 1);
    let mixed = BigInt::from(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834_u128);
    let small = [0, 1, 2, -1, -3, i64::from(width) - 1, width.into()].map(BigInt::from);
    let mut values = Vec::from_iter(small.into_iter().chain([&sign - 1, sign, mixed]).map(|value| value & &ones));
    values.sort();
    values.dedup();
    values
}

/// Fills in the widths that [`Twin`] describes.
fn expand(template: &str, letter: char, width: u32) -> String {
    let widths = [("$T", width), ("$D", 2 * width), ("$Q", 4 * width), ("$B", 1)];
    let text =
        widths.iter().fold(template.to_owned(), |text, (mark, bits)| text.replace(mark, &format!("{letter}{bits}")));
    let text = text.replace("$F", floats::format(width).map_or("", |format| format.name()));
    text.replace("$N", &width.to_string()).replace(';', "\n")
}

fn our_answer(case: &Case) -> Answer {
    let constants = case.operands.iter().map(|(name, value)| format!("{name}:_($T) = G_CONSTANT i$N {value};"));
    let text =
        expand(&format!("{}{};S_ENDPGM 0, implicit %r", String::from_iter(constants), case.twin.mir), 's', case.width);
    let function = &parse(&text, &Target::default()).expect(&text).functions[0];
    let execution = run(function, &Inputs::default()).expect(&text);
    let value = &execution.trace[execution.trace.len() - 2][case.twin.result];
    (!execution.undefined_behaviour && value != "poison").then(|| hexadecimal(value.trim_start_matches("0x")))
}

fn hexadecimal(digits: &str) -> BigInt {
    BigInt::parse_bytes(digits.as_bytes(), 16).expect(digits)
}

fn llvm_answers(cases: &[Case]) -> Vec<Answer> {
    let mut module = String::new();
    for (index, case) in cases.iter().enumerate() {
        let fill = |text: String, (name, value): &(&str, BigInt)| text.replace(name, &value.to_string());
        let body = expand(&case.operands.iter().fold(case.twin.ir.clone(), fill), 'i', case.width);
        let ty = expand(case.twin.ty, 'i', case.width);
        writeln!(module, "define {ty} @f{index}() {{\n{body}\nret {ty} %r\n}}").unwrap();
    }
    let folder = Folder::new();
    folder.write("all.ll", module);
    let folded = Ran::of(folder.command("opt-22").args(["-S", "-passes=instsimplify", "all.ll"])).exits(0).stdout;
    let functions = folded.split("\ndefine ").skip(1).map(|rest| rest.split_once("\n}").unwrap().0);
    let (mut answers, mut unfolded) = (Vec::new(), Vec::new());
    for (index, function) in functions.enumerate() {
        let (ty, value) = function.rsplit_once("ret ").unwrap().1.split_once(' ').unwrap();
        let ones = (BigInt::from(1) << ty[1..].parse::<u32>().unwrap()) - 1;
        unfolded.extend(value.starts_with('%').then_some((index, ty, function)));
        answers.push(value.replace("true", "1").replace("false", "0").parse().ok().map(|value: BigInt| value & ones));
    }
    assert_eq!(answers.len(), cases.len());
    for ((index, ..), line) in unfolded.iter().zip(execute(&folder, &unfolded)) {
        answers[*index] = Some(hexadecimal(&line));
    }
    answers
}

/// Runs functions, each given by its number, its type of at most 256 bits, and its text. One line for each.
fn execute(folder: &Folder, functions: &[(usize, &str, &str)]) -> Vec<String> {
    let mut module = "@format = constant [30 x i8] c\"%016llx%016llx%016llx%016llx\\0A\\00\"\n".to_owned();
    module += "declare i32 @printf(ptr, ...)\ndefine void @show(i256 %x) {\n";
    for word in 0..4 {
        writeln!(module, "%s{word} = lshr i256 %x, {}\n%w{word} = trunc i256 %s{word} to i64", 64 * word).unwrap();
    }
    module += "call i32 (ptr, ...) @printf(ptr @format, i64 %w3, i64 %w2, i64 %w1, i64 %w0)\nret void\n}\n";
    let mut main = "define i32 @main() {\n".to_owned();
    for (index, ty, function) in functions {
        let cast = if *ty == "i256" { "bitcast" } else { "zext" };
        writeln!(module, "define {function}\n}}").unwrap();
        writeln!(main, "%r{index} = call {ty} @f{index}()\n%x{index} = {cast} {ty} %r{index} to i256").unwrap();
        writeln!(main, "call void @show(i256 %x{index})").unwrap();
    }
    folder.write("rest.ll", module + &main + "ret i32 0\n}\n");
    let printed = Ran::of(folder.command("lli-22").args(["-O0", "rest.ll"])).exits(0).stdout;
    assert_eq!(printed.lines().count(), functions.len());
    printed.lines().map(str::to_owned).collect()
}
