//! `--confirm`: miscompiles of `llc-22`, and of a wrapper that spoils its output, are compiled to the end and run.

use serde_json::{Value, json};

use crate::harness::{Folder, Ran, has_llvm};

const TOOLS: [&str; 7] =
    ["llc-22", "llvm-mc-22", "ld.lld-22", "qemu-aarch64", "qemu-riscv32", "qemu-riscv64", "qemu-x86_64"];

/// The legalizer's `bswap` of 64 bits is wrong on RISC-V, and its rotate has a `disjoint` that does not hold.
const PROGRAM: &str = r#"
target triple = "riscv64-unknown-linux-gnu"
@outside = external global i64
@inside = internal global i64 1
@table = private constant [2 x i64] [i64 4294967296, i64 8589934592]
declare void @other()

define i64 @plain(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
define void @through_pointers(ptr %p, ptr %out) {
  %q = load ptr, ptr %p
  %x = load i64, ptr %q
  %r = call i64 @llvm.bswap.i64(i64 %x)
  store i64 %r, ptr %out
  ret void
}
define void @globals() {
  %x = load i64, ptr @outside
  %r = call i64 @llvm.bswap.i64(i64 %x)
  store i64 %r, ptr @inside
  ret void
}
define i64 @constant(i1 %i) {
  %index = zext i1 %i to i64
  %p = getelementptr i64, ptr @table, i64 %index
  %x = load i64, ptr %p
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
define i64 @on_the_stack(i64, i64, i64, i64, i64, i64, i64, i64, i64 %x) {
  %slot = alloca i64
  store volatile i64 0, ptr %slot
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
define i64 @rotate(i64 %x, i64 %n) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 %n)
  ret i64 %r
}
define i64 @calls(i64 %x) {
  call void @other()
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
define i64 @own_address() {
  %slot = alloca i64
  %x = ptrtoint ptr %slot to i64
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
define i64 @right(i64 %x) {
  ret i64 %x
}
"#;

/// An `llc` whose chosen passes turn a difference into a sum, or add a flag, and whose other runs are right.
const SPOILED: &str = r#"case "$*" in
*-run-pass*) llc-22 "$@" | sed 's/G_SUB/G_ADD/; s/= G_MUL/= nuw G_MUL/' ;;
*) exec llc-22 "$@" ;;
esac"#;

fn folder() -> Option<Folder> {
    let folder = TOOLS.into_iter().all(has_llvm).then(Folder::new)?;
    folder.script("llc", SPOILED);
    Some(folder)
}

/// `true`, `false`, the reason, or null.
fn answer(object: &Value) -> Value {
    assert!(object.get("confirmed").is_none() || object.get("not_run").is_none());
    object.get("confirmed").unwrap_or(&object["not_run"]).clone()
}

/// A test with no return, no IR and no list of live registers.
fn mir(triple: &str, insts: &str) -> String {
    let body = insts.replace(';', "\n    ");
    format!("# RUN: llc -mtriple={triple} -run-pass=legalizer %s -o -\n---\nname: f\nbody: |\n  bb.0:\n    {body}\n")
}

fn answer_of_test(folder: &Folder, text: &str) -> Value {
    answer(&folder.write("a.mir", text).run("lit a.mir --llc ./llc --confirm --json").exits(1).json()[0])
}

#[test]
fn a_program_is_run_with_its_pointers_globals_and_stack_arguments() {
    let Some(folder) = folder() else { return };
    let ran = folder.write("a.ll", PROGRAM).run("verify a.ll --llc llc-22 --stop-after legalizer --confirm --json");
    let objects = ran.exits(1).says("confirmed 5 wrong when run, 1 right when run, 2 not run").json();
    let own_address = "its result rests on the address of its own frame or code";
    let expected = json!([true, true, true, true, true, false, "it makes a call", own_address, null]);
    assert_eq!(Value::from_iter(objects.iter().map(answer)), expected);

    let real = &objects[0]["real"];
    let number = |value: &Value| u64::from_str_radix(&value["$x10"].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!(number(&real["expected"]), number(&real["input"]).swap_bytes());
    assert_eq!(real["got"], objects[0]["got"]);
}

#[test]
fn nothing_is_run_unless_it_is_asked_for() {
    let Some(folder) = folder() else { return };
    let ran = folder.run("verify examples/bswap.ll --llc llc-22 --json").exits(1);
    assert_eq!(answer(&ran.json()[0]), Value::Null);
    folder.run("lit examples/bswap.ll --llc llc-22 --confirm").exits(1).says("real        $x10 = ");
}

#[test]
fn a_test_goes_on_from_its_last_pass_on_each_architecture() {
    let Some(folder) = folder() else { return };
    for (triple, ty, pointer, value) in [
        ("aarch64", "s32", "x1", "w0"),
        ("riscv32", "s32", "x11", "x10"),
        ("riscv64", "s64", "x11", "x10"),
        ("x86_64", "s32", "rsi", "eax"),
    ] {
        let test = |opcode: &str| {
            let inputs = format!(
                "%p:_(p0) = COPY ${pointer};%x:_({ty}) = COPY ${value};%y:_({ty}) = G_LOAD %p :: (load ({ty}))"
            );
            mir(&format!("{triple} -mattr=+m"), &format!("{inputs};%r:_({ty}) = {opcode} %x, %y;${value} = COPY %r"))
        };
        assert_eq!(answer_of_test(&folder, &test("G_SUB")), true, "{triple}");
        assert_eq!(answer_of_test(&folder, &test("G_MUL")), false, "{triple}");
    }
}

#[test]
fn a_store_that_is_too_wide_shows_though_it_stores_zeros() {
    let Some(folder) = folder() else { return };
    let test = crate::harness::root().join("docs/findings/indexed-store-too-wide.mir");
    let ran = Ran::of(folder.mirtv("lit --llc llc-22 --confirm --json").arg(test)).exits(1);
    assert_eq!(answer(&ran.json()[0]), true);
}

#[test]
fn a_fault_confirms_undefined_behaviour() {
    let Some(folder) = folder() else { return };
    let insts = "%p:_(p0) = COPY $x0;%n:_(s64) = G_CONSTANT i64 4194304;%zero:_(s64) = G_SUB %n, %n;\
                 %q:_(p0) = G_PTR_ADD %p, %zero;%r:_(s64) = G_LOAD %q :: (load (s64));$x0 = COPY %r";
    folder.write("a.mir", mir("aarch64", insts));
    let objects = folder.run("lit a.mir --llc ./llc --confirm --json").exits(1).json();
    assert_eq!(objects[0]["real"]["got"], json!({"behaviour": "SIGSEGV"}));
}

#[test]
fn what_no_caller_sees_or_a_later_pass_turns_into_a_call_is_not_run() {
    let Some(folder) = folder() else { return };
    let inputs = "%x:_(s64) = COPY $x10;%y:_(s64) = COPY $x11;%r:_(s64) = G_SUB %x, %y";
    let saved = mir("riscv64", &format!("{inputs};$x18 = COPY %r"));
    assert_eq!(answer_of_test(&folder, &saved), "no caller can see what is wrong");
    let divides = mir("riscv64", &format!("{inputs};%q:_(s64) = G_SDIV %r, %y;$x10 = COPY %q"));
    let divides = divides.replace("legalizer", "riscv-prelegalizer-combiner");
    assert_eq!(answer_of_test(&folder, &divides), "it makes a call: call __divdi3");
}

#[test]
fn amdgpu_and_a_missing_emulator_are_named() {
    let Some(folder) = folder() else { return };
    folder.run("lit examples/ubfx.mir --llc llc-22 --confirm").exits(1).says("not run: code for amdgcn");

    let links = "mkdir bin && for name in llc-22 llvm-mc-22 ld.lld-22; do ln -s \"$(command -v $name)\" bin; done";
    assert!(folder.command("sh").args(["-c", links]).status().unwrap().success());
    let mut command = folder.mirtv("verify examples/bswap.ll --llc bin/llc-22 --confirm");
    Ran::of(command.env("PATH", "")).exits(1).says("not run: there is no qemu-riscv64");
}

#[test]
fn the_findings_of_a_campaign_are_run_even_those_of_an_earlier_one() {
    let Some(folder) = folder() else { return };
    let fuzz =
        "fuzz --llc ./llc --triple aarch64 --passes legalizer --ops G_SUB --types scalar --count 30 --out out --json";
    assert_eq!(answer(&folder.run(fuzz).exits(1).json()[0]), Value::Null);
    assert_eq!(answer(&folder.run(&format!("{fuzz} --confirm")).exits(1).json()[0]), true);
    let prove =
        "prove --llc ./llc --triple aarch64 --passes legalizer --opcode G_SUB --types scalar --cases 1 --confirm";
    folder.run(prove).exits(1).says("confirmed yes");
}

#[test]
fn a_test_with_a_module_of_ir_keeps_its_globals_and_may_name_its_blocks() {
    let Some(folder) = folder() else { return };
    let ir = "--- |\n  @g = global i64 0\n  define void @other() { ret void }\n  \
              define void @f() {\n  entry:\n    ret void\n  }\n...\n---\nname: other\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n---\n";
    let insts = "%p:_(p0) = G_GLOBAL_VALUE @g;%x:_(s64) = COPY $x0;%y:_(s64) = G_LOAD %p :: (load (s64) from @g);\
                 %r:_(s64) = G_SUB %x, %y;$x0 = COPY %r;RET_ReallyLR implicit $x0";
    folder.write("a.mir", mir("aarch64", insts).replace("bb.0", "bb.0.entry").replace("---\n", ir));
    let ran = folder.run("lit a.mir --llc ./llc --passes aarch64-prelegalizer-combiner --confirm --json").exits(1);
    assert_eq!(Value::from_iter(ran.json().iter().map(answer)), json!([null, true]));
}

#[test]
fn a_volatile_load_that_is_made_twice_is_not_called_right() {
    let Some(folder) = folder() else { return };
    // X86's selector folds the load into `BSF`, and keeps it too.
    let ir = "define i32 @f(ptr %p) {\n  %x = load volatile i32, ptr %p\n  \
              %r = call i32 @llvm.cttz.i32(i32 %x, i1 true)\n  ret i32 %r\n}\n";
    let ran = folder.write("a.ll", ir).run("verify a.ll --triple x86_64 --llc llc-22 --confirm").exits(1);
    ran.says("not run: its results are right, and a run does not show its volatile accesses");
}
