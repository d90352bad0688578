//! `check` and `lower`: verdicts, JSON, exit statuses and the terminal.

use std::fs::File;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Folder, Ran, eventually, function, interrupt, shared};

const DOUBLE: &str = "%r:_(s32) = G_ADD %x, %x";
const SHIFT: &str = "%one:_(s32) = G_CONSTANT i32 1;%r:_(s32) = G_SHL %x, %one";
/// The remainder, two ways. A plain query cannot tell that they are equal at 64 bits.
const HARD: [&str; 2] = [
    "%a:_(s64) = G_MERGE_VALUES %x, %y;%b:_(s64) = G_MERGE_VALUES %y, %x;%m:_(s64) = G_UREM %a, %b;\
     %n:_(s32), %r:_(s32) = G_UNMERGE_VALUES %m",
    "%a:_(s64) = G_MERGE_VALUES %x, %y;%b:_(s64) = G_MERGE_VALUES %y, %x;%q:_(s64) = G_UDIV %a, %b;\
     %p:_(s64) = G_MUL %q, %b;%m:_(s64) = G_SUB %a, %p;%n:_(s32), %r:_(s32) = G_UNMERGE_VALUES %m",
];
const UBFX: &str = "check examples/ubfx.mir examples/ubfx-selected.mir";

fn pair(before: &str, after: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.mir", before).write("b.mir", after);
    folder
}

#[test]
fn each_verdict_has_its_word_and_status() {
    for (before, after, verdict, status) in [
        (DOUBLE, SHIFT, "proved", 0),
        (DOUBLE, "%r:_(s32) = G_ADD %x, %y", "miscompile", 1),
        (DOUBLE, "%r:_(s32) = G_READCYCLECOUNTER", "unsupported", 3),
        ("%r:_(s32) = G_IMPLICIT_DEF", DOUBLE, "vacuous", 3),
    ] {
        let folder = pair(&function("f", before), &function("f", after));
        for engine in ["auto", "direct"] {
            let ran = folder.run(&format!("check a.mir b.mir --json --engine {engine}")).exits(status);
            assert_eq!(ran.column("verdict"), [verdict]);
        }
        assert!(folder.run("check a.mir b.mir").exits(status).stdout.ends_with(&format!("1 function: 1 {verdict}\n")));
    }
}

#[test]
fn a_miscompile_gives_the_one_input_that_shows_it() {
    let after = "%k:_(s32) = G_CONSTANT i32 48879;%c:_(s1) = G_ICMP intpred(eq), %x, %k;%z:_(s32) = G_ZEXT %c;\
                 %r:_(s32) = G_XOR %x, %z";
    let folder = pair(&function("f", "%r:_(s32) = COPY %x"), &function("f", after));
    let object = folder.run("check a.mir b.mir --json").exits(1).json().remove(0);
    assert_eq!([&object["file"], &object["function"], &object["kind"]], ["a.mir", "f", "value"]);
    assert_eq!(object["input"]["$vgpr0"], "0xbeef");
    assert_eq!([&object["expected"], &object["got"]], [&json!({"$vgpr0": "0xbeef"}), &json!({"$vgpr0": "0xbeee"})]);
    let text = folder.run("check a.mir b.mir").stdout;
    let beside = |inst: &str| text.lines().find(|line| line.contains(inst)).unwrap().split_once("; ").unwrap().1;
    assert_eq!([beside("%r:_(s32) = COPY"), beside("G_XOR")], ["0xbeef", "0xbeee  <-- first goes wrong here"]);
}

#[test]
fn a_function_that_was_not_lowered_has_failed() {
    let before = ["f", "g", "h"].map(|name| function(name, DOUBLE)).concat();
    let after = function("h", DOUBLE).replace("body", "failedISel: true\nbody") + &function("f", SHIFT);
    let ran = pair(&before, &after).run("check a.mir b.mir --json").exits(3);
    assert_eq!(ran.column("reason"), ["", "the function is missing from AFTER", "AFTER is marked failedISel: true"]);
    assert_eq!(ran.column("verdict"), ["proved", "failed", "failed"]);
}

#[test]
fn the_order_of_output_is_that_of_before_on_any_number_of_threads() {
    let names = Vec::from_iter((0..60).rev().map(|number| format!("f{number}")));
    let [before, after] = [DOUBLE, SHIFT].map(|insts| String::from_iter(names.iter().map(|it| function(it, insts))));
    let ran = pair(&before, &after).run("check a.mir b.mir --json --jobs 7").exits(0);
    assert_eq!(ran.column("function"), names);
}

#[test]
fn a_triple_in_one_file_holds_for_both() {
    let plain = "---\nname: f\nbody: |\n  bb.0:\n    %p:_(p0) = COPY $x10\n    %i:_(s32) = G_PTRTOINT %p\n    \
                 %n:_(p0) = G_CONSTANT i32 0\n    $x10 = COPY %i\n";
    let stated = format!("--- |\n  target triple = \"riscv32\"\n  define void @f() {{ ret void }}\n...\n{plain}");
    let folder = pair(plain, &stated);
    folder.run("check a.mir b.mir").exits(0);
    folder.run("check b.mir a.mir").exits(0);
}

#[test]
fn a_pasted_body_pairs_with_a_lone_function() {
    let body = format!("%x:_(s32) = COPY $vgpr0;{SHIFT};$vgpr0 = COPY %r").replace(';', "\r\n");
    let folder = pair(&function("f", DOUBLE), &format!("\u{feff}{body}"));
    Ran::of(folder.mirtv("check a.mir -").stdin(File::open(folder.path("b.mir")).unwrap())).exits(0);
}

#[test]
fn lowered_code_states_its_target_and_is_proved() {
    let folder = Folder::new();
    let ran = folder.run("lower examples/shift.mir --cpu tahiti --explain").exits(0);
    assert!(ran.stdout.contains("\"target-cpu\"=\"tahiti\"") && !ran.stdout.contains("= G_"), "{}", ran.stdout);
    assert!(ran.stderr.starts_with("wide:\n  legalizer:\n    "), "{}", ran.stderr);
    folder.write("b.mir", ran.stdout).run("check examples/shift.mir b.mir").exits(0);
}

#[test]
fn a_function_that_cannot_be_lowered_is_marked_and_the_rest_go_on() {
    let folder = Folder::new();
    folder.write("a.mir", function("f", "%r:_(s32) = G_READCYCLECOUNTER") + &function("g", SHIFT));
    let ran = folder.run("lower a.mir").exits(3);
    assert!(ran.stderr.starts_with("a.mir: f: failed: legalizer: "), "{}", ran.stderr);
    assert_eq!(
        folder.write("b.mir", ran.stdout).run("check a.mir b.mir --json").column("verdict"),
        ["failed", "proved"]
    );
}

#[test]
fn colour_is_for_terminals_and_obeys_no_color() {
    let folder = Folder::new();
    let has_colour = |variables: &[&str]| {
        Ran::of(folder.mirtv(UBFX).envs(variables.iter().map(|name| (name, "1")))).exits(1).stdout.contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour), [false, true, false]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let text = function(r#""a\e[2J\nb""#, "%r:_(s32) = G_READCYCLECOUNTER");
    let ran = Ran::of(pair(&text, &text).mirtv("check a.mir b.mir").env("CLICOLOR_FORCE", "1")).exits(3);
    assert!(ran.stdout.starts_with(r"a.mir: a\u{1b}[2J\nb: "), "{}", ran.stdout);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::of(Folder::new().mirtv(UBFX).stdout(Stdio::from(writer))).exits(141).stderr, "");
}

#[test]
fn a_proof_ends_with_its_time_and_the_run_goes_on() {
    let [before, after] = [(HARD[0], DOUBLE), (HARD[1], SHIFT)].map(|(f, g)| function("f", f) + &function("g", g));
    let ran = pair(&before, &after).run("check a.mir b.mir --json --engine direct --timeout 2").exits(3);
    assert_eq!(ran.column("verdict"), ["unknown", "proved"]);
}

#[test]
fn an_interrupt_ends_the_run_and_not_just_one_query() {
    let folder = pair(&function("f", HARD[0]), &function("f", HARD[1]));
    let mut command = folder.mirtv("check a.mir b.mir --engine direct --dump-smt queries --timeout 60");
    let child = command.stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| folder.path("queries").read_dir().is_ok_and(|mut files| files.next().is_some())));
    // The query is written just before Z3 starts on it.
    thread::sleep(Duration::from_millis(500));
    assert_eq!(interrupt(child).status.code(), None);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let chain = |operands: fn(usize) -> String| {
        let link = |n: usize| format!("%{}:_(s32) = {} {};", n + 1, ["G_XOR", "G_ADD"][n % 2], operands(n));
        let links = String::from_iter((0..100_000).map(link));
        function("f", &format!("%0:_(s32) = COPY %x;{links}%r:_(s32) = COPY %100000"))
    };
    let folder = pair(&chain(|n| format!("%{n}, %y")), &chain(|n| format!("%y, %{n}")));
    folder.run("check a.mir b.mir --timeout 600").exits(0);
}

#[test]
fn version_help_and_completions() {
    let folder = Folder::new();
    assert!(folder.run("--version").exits(0).stdout.contains("\nZ3 5."));
    assert!(folder.run("lit --help").exits(0).stdout.contains("Examples:\n  mirtv lit "));
    assert!(folder.run("completions bash").exits(0).stdout.contains("--dump-smt"));
}

#[test]
fn real_miscompiles_are_found_and_their_fixes_proved() {
    let Some(cases) = shared("miscompiles") else { return };
    let folder = Folder::new();
    for case in cases.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let status = |after: &str, options: &str| {
            Ran::of(folder.mirtv(&format!("check {options}")).args([case.join("before.mir"), case.join(after)])).status
        };
        // A missing freeze shows only under --strict.
        let options = if status("wrong.mir", "") == 1 { "" } else { "--strict" };
        assert_eq!(options == "--strict", case.to_string_lossy().contains("freeze"), "{}", case.display());
        assert_eq!(status("wrong.mir", options), 1, "{}", case.display());
        if case.join("right.mir").exists() {
            assert_eq!(status("right.mir", options), 0, "{}", case.display());
        }
    }
}
