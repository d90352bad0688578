//! The reader: what it takes, what it says of bad input, and its limits.

use mirtv_frontend::{Machine, Program, Refusal, exercise, parse};
use mirtv_ir::{Error, Function, Target};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

const SAMPLE: &str = include_str!("sample.ll");

fn translations(text: &str) -> Vec<Result<Function, Refusal>> {
    let (program, machine) = (Program::read(text).unwrap(), Machine::new(Target::new("aarch64", "generic")));
    program.definitions().map(|name| program.translate(&name, &machine)).collect()
}

fn fault(text: &str) -> Error {
    Program::read(text).err().unwrap_or_else(|| match translations(text).remove(0) {
        Err(Refusal::Invalid(error)) => error,
        other => panic!("{text}: {other:?}"),
    })
}

#[test]
fn a_function_that_is_not_modelled_does_not_spoil_the_others() {
    let reasons = translations(SAMPLE).into_iter().map(|it| it.err().map(|why| why.to_string()));
    assert_eq!(Vec::from_iter(reasons), [None, None, None, Some("`invoke` is not modelled".into())]);
}

#[test]
fn what_is_printed_means_the_same() {
    let printed = parse(SAMPLE).unwrap().to_string();
    assert_eq!(parse(&printed).unwrap().to_string(), printed);
    assert_eq!(translations(&printed), translations(SAMPLE));
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let spread = SAMPLE.replace(", i32", " /* , */ ,\n\t i32").replace("!{i32 0 /* , */ ,\n\t", "!{i32 0,");
    for text in
        [format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")), SAMPLE.trim_end().replace('\n', " ; }\n\n"), spread]
    {
        assert_eq!(translations(&text), translations(SAMPLE));
    }
}

#[test]
fn a_fault_is_told_with_its_place() {
    for (body, line, column, words) in [
        ("%y = ad i32 %x, 1\nret i32 %y", 2, 6, "expected an instruction, found `ad`"),
        ("%y = add i32 %x 1\nret i32 %y", 2, 17, "expected `,`"),
        ("%y = load i32, i32* %x\nret i32 %y", 2, 19, "typed pointers"),
        ("ret %missing undef", 2, 5, "%missing is not defined"),
        ("ret i32 1.5", 2, 9, "a value of the type i32"),
        ("%y = select i32 %x, i32 1, i32 2\nret i32 %y", 2, 6, "do not fit `select`"),
        ("%y = add i32 %x, 1", 3, 1, "expected an instruction, found `}`"),
        ("\nret i32 %z", 3, 0, "%z is not defined"),
        ("%y = zext i16 %x to i32\nret i32 %y", 2, 0, "%x has the type i32, not i16"),
        ("%y = fadd i32 %x, %x\nret i32 %y", 2, 0, "a float stands for an integer"),
        ("%y = zext i32 %x to i32\nret i32 %y", 2, 0, "must be wider"),
        ("%x = add i32 1, 1\nret i32 %x", 2, 0, "defined twice"),
        ("ret i64 0", 2, 0, "returns i32"),
        ("br label %nowhere", 2, 0, "there is no block nowhere"),
        ("br label %b\nb:\n%p = phi i32 [ 1, %b ]\nret i32 %p", 4, 0, "no value for block 0"),
    ] {
        let error = fault(&format!("define i32 @f(i32 %x) {{\n{body}\n}}\n"));
        assert!((error.line, error.column) == (line, column) && error.message.contains(words), "{body}: {error:?}");
    }
    assert!(fault("define void @f() {\r  ret void\r}\r").message.contains("carriage return"));
    assert!(fault("@a = global i8 0, section \"x\ndefine void @f() { ret void }").message.contains("never closed"));
    assert!(fault("name: f\nbody: |\n").message.contains("expected a function"));
    assert!(fault("%t = type { %t }\ndeclare void @f(%t)").message.contains("holds itself"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = format!("declare void @f({}i8{})", "[1 x ".repeat(100_000), "]".repeat(100_000));
    assert!(fault(&deep).message.contains("limit of 64"));
    let chain =
        String::from_iter((0..1000).map(|n| format!("%t{} = type {{ %t{n} }}\ndeclare void @f{n}(%t{n})\n", n + 1)));
    assert!(fault(&format!("%t0 = type {{}}\n{chain}")).message.contains("limit of 64"));
    assert!(fault(&format!("define i8 @f() {{ ret i8 {} }}", "9".repeat(1_000_000))).message.contains("digits"));
    let range = format!("declare void @f(i8 range(i8 0, {}))", "9".repeat(1_000_000));
    assert!(fault(&range).message.contains("digits"));

    let large = "freeze [4000 x <1024 x i8>] zeroinitializer\n".repeat(40);
    assert!(matches!(
        translations(&format!("define void @f() {{ {large} ret void }}"))[0],
        Err(Refusal::Unsupported(_))
    ));

    let doubling = String::from_iter((0..50).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1)));
    for ty in ["%t50", "[4294967296 x [4294967296 x i8]]", "[1000000000 x {}]", "<4096 x i64000>", "i999999"] {
        let text = format!("%t0 = type {{}}\n{doubling}define void @f(ptr %p) {{ store {ty} undef, ptr %p ret void }}");
        assert!(matches!(translations(&text)[0], Err(Refusal::Unsupported(_))), "{ty}");
    }
}

/// At these sizes, quadratic time would be minutes.
#[test]
fn a_join_of_many_edges_and_many_fields_of_a_large_struct_are_translated() {
    const COUNT: usize = 50_000;
    let block = |n: usize| {
        let field = format!("getelementptr %s, ptr %p, i32 0, i32 {}", n % 4000);
        format!("b{n}:\n%p{n} = {field}\nbr i1 %c, label %join, label %b{}\n", n + 1)
    };
    let blocks = String::from_iter((0..COUNT).map(block));
    let arms = Vec::from_iter((0..COUNT).map(|n| format!("[ %p{n}, %b{n} ]"))).join(", ");
    let fields = vec!["i32"; 4000].join(", ");
    let text = format!(
        "%s = type {{ {fields} }}\ndefine ptr @f(ptr %p, i1 %c) {{\n{blocks}b{COUNT}:\nret ptr %p\n\
         join:\n%r = phi ptr {arms}\nret ptr %r\n}}"
    );
    assert_eq!(translations(&text).remove(0).unwrap().blocks.len(), COUNT + 2);
}

#[test]
fn no_edit_of_a_module_makes_it_panic() {
    let words = Vec::from_iter(SAMPLE.split_inclusive([' ', '\n', ',', '(']));
    let config =
        ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let (read, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let edits = prop::collection::vec((any::<Index>(), any::<Option<Index>>()), 1..3);
    let result = TestRunner::new(config).run(&edits, |edits| {
        let mut edited = words.clone();
        for (at, new) in edits {
            *at.get_mut(&mut edited) = new.map_or("", |new| words[new.index(words.len())]);
        }
        let count = if exercise(&edited.concat()).is_some() { &read } else { &refused };
        count.set(count.get() + 1);
        Ok(())
    });
    result.unwrap();
    assert!(read.get() > 300 && refused.get() > 300, "{read:?} read, {refused:?} refused");
}
