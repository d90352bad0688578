//! `fuzz --isel`, and the issues of findings: against `llc` as it is, and with its output spoiled by a wrapper.

use crate::harness::{Folder, has_llvm, has_optional};

const FUZZ: &str = "fuzz --llc ./llc --triple riscv64 --mattr +m --opt 2 --types scalar --json";
/// Only the MIR is spoiled, so the compiled code stays right.
const WRONG_SHIFT: &str = r#"case $* in *-stop-*) llc-22 "$@" | sed 's/= SRA /= SRL /' ;; *) exec llc-22 "$@" ;; esac"#;
const CAUSE: &str = "riscv64-dag-riscv-isel-value-shl";

fn with_llc(script: &str) -> Option<Folder> {
    let folder = has_llvm("llc-22").then(Folder::new)?;
    folder.script("llc", script);
    Some(folder)
}

fn can_run() -> bool {
    ["qemu-riscv64", "llvm-mc-22", "ld.lld-22"].into_iter().all(has_optional)
}

/// Checks that `text` holds each of `parts`, in this order.
#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in:\n{text}")).1);
}

#[test]
fn a_cause_is_listed_once_as_a_small_test_in_ir() {
    let Some(folder) = with_llc(WRONG_SHIFT) else { return };
    let fuzz = format!("{FUZZ} --isel dag --ops ashr,xor --size 3 --count 100 --out out --also-llc llc-22");
    let ran = folder.run(&fuzz).exits(1);
    assert_eq!([&ran.column("id")[0], &ran.column("pass")[0], &ran.column("isel")[0]], [CAUSE, "riscv-isel", "dag"]);
    assert!(ran.json()[0]["programs"].as_u64() > Some(1), "{}", ran.stdout);
    let path = &ran.column("reproducer")[0];
    let test = folder.read(path);
    assert!(test.starts_with("; RUN: llc -mtriple=riscv64 -mattr=+m -global-isel=0 -O2 %s -o -\n"), "{test}");
    assert_eq!(test.lines().filter(|line| line.starts_with("  %")).count(), 1, "{test}");
    folder.run(&format!("lit {path} --llc ./llc")).exits(1);

    let issue = folder.read(&format!("out/findings/{CAUSE}/issue.md"));
    let parts = ["# [SelectionDAG] riscv-isel", "```llvm\ndefine", "```sh\nllc ", "```asm", "## With GlobalISel"];
    assert_in_order(&issue, &parts);
    assert_in_order(&issue, &["| miscompile (value) |", "| proved |"]);
    assert!(!can_run() || issue.contains("gives the right result") && !issue.contains("wrong assembly"), "{issue}");

    assert_eq!(folder.run("report out --json --html page.html").exits(1).stdout, ran.stdout);
    assert_in_order(&folder.read("page.html"), &[CAUSE, "ashr i64", "Assembly"]);
    folder.write("known", &ran.stdout);
    assert_eq!(folder.run(&format!("{fuzz} --known known")).exits(0).stdout, "");
}

#[test]
fn a_run_in_steps_and_on_threads_finds_the_same() {
    let Some(folder) = with_llc(WRONG_SHIFT) else { return };
    let fuzz = "fuzz --llc ./llc --triple riscv64 --isel dag --ops ashr --types scalar --size 1 --patient --json";
    let whole = folder.run(&format!("{fuzz} --count 150 --out a --jobs 1")).exits(1);
    folder.run(&format!("{fuzz} --count 40 --out b --jobs 2"));
    let resumed = folder.run(&format!("{fuzz} --count 150 --out b --jobs 3")).exits(1).says("150 programs");
    assert_eq!(resumed.says("110 checked").stdout.replace("\"b/", "\"a/"), whole.stdout);
    folder.run(&format!("{fuzz} --count 1 --out a --opt 1")).exits(2).says("another folder");
}

#[test]
fn a_crash_is_reduced_but_is_no_miscompile() {
    let script = r#"text=$(cat); case $text in *"= ashr"*) kill -KILL $$ ;; esac; printf '%s\n' "$text" | llc-22 "$@""#;
    let Some(folder) = with_llc(script) else { return };
    let ran = folder.run(&format!("{FUZZ} --isel global --ops ashr,sum,logic --count 6 --out out")).exits(0);
    assert_eq!(ran.column("kind"), ["crash"]);
    let test = folder.read(&ran.column("reproducer")[0]);
    assert_eq!(test.lines().filter(|line| line.starts_with("  %")).count(), 1, "{test}");
}

#[test]
fn a_mutant_of_the_corpus_finds_a_listed_bug_that_is_wrong_when_run() {
    let Some(folder) = with_llc(r#"exec llc-22 "$@""#) else { return };
    let swap =
        "define i64 @f(i64 %x) {\n  %s = call i64 @llvm.bswap.i64(i64 %x)\n  %r = xor i64 %s, 5\n  ret i64 %r\n}\n";
    folder.write("corpus/a.ll", swap).write("corpus/b.ll", "define (");
    let fuzz = format!("{FUZZ} --isel global --ops xor --count 16 --corpus corpus --confirm --out out");
    let ran = folder.run(&fuzz).exits(1).says("skipped corpus/b.ll");
    assert_eq!(ran.column("id"), ["riscv64-global-legalizer-value-bswap"]);
    assert_eq!(ran.column("seems_like"), ["bswap-s64-mask"]);
    let issue = folder.read("out/findings/riscv64-global-legalizer-value-bswap/issue.md");
    assert_in_order(&issue, &["# [GlobalISel]", "The wrong assembly", "With SelectionDAG", "mirtv proves", "seems to"]);
    assert!(!can_run() || issue.contains("was run, and goes wrong") && ran.json()[0]["confirmed"] == true, "{issue}");
}

#[test]
fn a_twin_is_said_to_fail_only_if_the_whole_pipeline_does() {
    let script = r#"case $* in *-run-pass*) llc-22 "$@" | sed 's/G_ASHR/G_LSHR/' ;; *) exec llc-22 "$@" ;; esac"#;
    let Some(folder) = with_llc(script) else { return };
    let fuzz = "fuzz --llc ./llc --triple riscv64 --passes legalizer --types scalar --count 40 --also-llc llc-22";
    folder.run(&format!("{fuzz} --ops ashr --out right")).exits(1);
    let issue = folder.read("right/findings/riscv64-legalizer-value-g_shl/issue.md");
    assert_in_order(&issue, &["| proved |", "## Reproducer", "## In LLVM IR", "was not seen to fail"]);
    assert!(!issue.contains("```asm"), "{issue}");

    folder.run(&format!("{fuzz} --ops bswap --out wrong")).exits(1);
    let issue = folder.read("wrong/findings/riscv64-legalizer-value-g_bswap/issue.md");
    assert_in_order(
        &issue,
        &["```llvm\ndefine", "The wrong assembly", "seems to repeat bswap-s64-mask", "## Reproducer"],
    );
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let folder = Folder::new();
    folder.run("fuzz --isel dag --out out").exits(2).says("--llc");
    folder.run("fuzz --isel dag --llc llc --passes legalizer --out out").exits(2).says("--passes");
    folder.run("fuzz --opt 1 --out out").exits(2).says("--isel");
    folder.run("generate --ir --ops G_UBFX").exits(2).says("no program in LLVM IR");
    if has_llvm("llc-22") {
        folder.run("fuzz --isel dag --llc llc-22 --cpu none --out out").exits(2).says("knows no CPU");
    }
    assert!(!folder.path("out").exists());
}
