//! `lit` and the driver against a script that stands for `llc`, and goes wrong on demand.

use std::fs;
use std::process::Stdio;

use crate::harness::{Folder, eventually, function, interrupt};

/// Copies its input. The pass `break` turns subtractions into additions, and some names of functions are fatal.
const SCRIPT: &str = r#"
[ "$1" = --version ] && exit
echo "$@" >>calls
text=$(cat)
case $text in
  *"name: crashes"*) kill -KILL $$ ;;
  *"name: refused"*) echo "error: no good" >&2; exit 1 ;;
  *"name: loops"*) trap "echo \"Running pass 'P' on function '@loops'\" >&2; exit 1" ABRT; sleep 600 & wait ;;
  *"name: hangs"*) sleep 600 & echo $! >pid.new; mv pid.new pid; wait ;;
  *"name: shy"*S_ENDPGM*) exit 1 ;;
esac
case $* in
  *break*) printf '%s\n' "$text" | sed s/G_SUB/G_ADD/ ;;
  *) printf '%s\n' "$text" ;;
esac
"#;

const SUB: &str = "%r:_(s32) = G_SUB %x, %y";

fn with_test(passes: &str, functions: &str) -> Folder {
    let folder = Folder::new();
    folder.script("llc", SCRIPT).write("t/a.mir", format!("# RUN: llc -mcpu=fiji -run-pass={passes} %s\n{functions}"));
    folder
}

/// Whether the script's own child is gone, or waits only to be reaped.
fn sleeper_ends(folder: &Folder) -> bool {
    let stat = format!("/proc/{}/stat", folder.read("pid").trim());
    eventually(|| fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z ")))
}

#[test]
fn many_functions_share_one_process() {
    let folder = with_test("keep", &["f", "g", "h"].map(|name| function(name, SUB)).concat());
    assert_eq!(folder.run("lit t --llc ./llc --json --llc-arg -O0").exits(0).column("verdict"), ["proved"; 3]);
    let calls = folder.read("calls");
    let [call] = calls.lines().filter(|call| call.contains("-run-pass=keep")).collect::<Vec<_>>().try_into().unwrap();
    assert!(call.contains("-O0 -mtriple=amdgcn -mcpu=fiji"), "{call}");
}

#[test]
fn only_the_function_at_fault_fails() {
    let folder = with_test("keep", &["a", "crashes", "b", "c", "refused", "d"].map(|it| function(it, SUB)).concat());
    let ran = folder.run("lit t --llc ./llc --json").exits(0);
    let reasons = ["", "llc crashed with signal: 9 (SIGKILL)", "", "", "llc refused it: no good", ""];
    assert_eq!(ran.column("reason"), reasons);
    folder.run("lit t --llc ./llc --require-proved").exits(3);
}

#[test]
fn a_hang_is_found_and_leaves_no_process() {
    let folder = with_test("keep", &(function("f", SUB) + &function("hangs", SUB)));
    let ran = folder.run("lower t/a.mir --llc ./llc --timeout 2").exits(3);
    assert_eq!(ran.stderr, "t/a.mir: hangs: failed: llc hung: no answer within 2 s\n");
    assert!(sleeper_ends(&folder));
}

#[test]
fn a_hang_that_llc_names_is_not_searched_for() {
    let names = ["a", "b", "c", "d", "e", "loops", "f", "g"];
    let folder = with_test("keep", &names.map(|name| function(name, SUB)).concat());
    assert!(
        folder
            .run("lower t/a.mir --llc ./llc --passes keep --timeout 2")
            .exits(3)
            .stderr
            .contains("loops: failed: llc hung")
    );
    // The whole, then those before it, itself, and those after it.
    assert_eq!(folder.read("calls").lines().filter(|call| call.contains("-run-pass=keep")).count(), 4);
}

#[test]
fn an_interrupt_leaves_no_process() {
    let folder = with_test("keep", &function("hangs", SUB));
    let child = folder.mirtv("lit t --llc ./llc --timeout 600").stderr(Stdio::piped()).spawn().unwrap();
    assert!(eventually(|| folder.path("pid").exists()));
    let output = interrupt(child);
    assert_eq!((output.status.code(), output.stderr.len()), (None, 0));
    assert!(sleeper_ends(&folder));
}

#[test]
fn the_first_wrong_pass_is_blamed() {
    for passes in ["break,a,b", "a,break,b", "a,b,break"] {
        let ran = with_test(passes, &function("f", SUB)).run("lit t --llc ./llc --json").exits(1);
        assert_eq!(ran.column("pass"), ["break"]);
    }
    let ran = with_test("keep", &function("f", SUB)).run("lit t --llc ./llc --passes a,break").exits(1);
    assert!(ran.stdout.starts_with("t/a.mir:1: f: miscompile (value) in break\n"), "{}", ran.stdout);
}

#[test]
fn an_unused_result_is_checked_unless_llc_refuses_its_sink() {
    let unused = "%unused:_(s32) = G_SUB %x, %y;%r:_(s32) = COPY %x";
    for (name, verdict) in [("bold", "miscompile"), ("shy", "proved")] {
        assert_eq!(
            with_test("break", &function(name, unused)).run("lit t --llc ./llc --json").column("verdict"),
            [verdict]
        );
    }
}

#[test]
fn only_a_new_miscompile_fails_the_run() {
    let folder = with_test("break", &(function("f", SUB) + &function("g", SUB)));
    folder.write("known", "a.mir:f\n").run("lit t --llc ./llc --known known").exits(1);
    folder.write("known", folder.run("lit t --llc ./llc --json").stdout);
    assert!(folder.run("lit t --llc ./llc --known known").exits(0).stdout.contains("g: miscompile (value, known)"));
}

#[test]
fn each_distinct_run_line_counts_unless_only_the_first_is_asked_for() {
    let more = "# RUN: llc -mcpu=tahiti -run-pass=break %s\n# RUN: llc -mcpu=fiji -run-pass=keep %s\n# RUN: llc %s\n";
    let folder = with_test("keep", &(more.to_owned() + &function("f", SUB)));
    assert_eq!(folder.run("lit t --llc ./llc --json").exits(1).column("cpu"), ["fiji", "tahiti"]);
    assert_eq!(folder.run("lit t --llc ./llc --json --first-run").exits(0).column("cpu"), ["fiji"]);
}

#[test]
fn nothing_decided_is_no_success() {
    let folder = with_test("keep", &function("f", "%r:_(s32) = G_READCYCLECOUNTER"));
    assert!(
        folder.run("lit t --llc ./llc").exits(3).stdout.contains("commonest unsupported:\n      1  G_READCYCLECOUNTER")
    );
    let ran = folder.write("t/a.mir", "# RUN: true\n").run("lit t --llc ./llc").exits(2);
    assert!(ran.stderr.contains("nothing to check"), "{}", ran.stderr);
}

#[test]
fn an_unreadable_test_is_an_error_and_the_rest_go_on() {
    let folder = with_test("keep", &(function("f", SUB) + &function("ill", "%r:_(s16) = G_ADD %x, %y")));
    let ran = folder.write("t/0.mir", "name: [").run("lit t --llc ./llc --json").exits(2);
    assert!(ran.stderr.starts_with("error: t/0.mir:"), "{}", ran.stderr);
    assert_eq!(ran.column("verdict"), ["proved", "unsupported"]);
}

#[test]
fn a_test_stays_text_in_commands_and_in_the_junit_report() {
    let functions = function("'<b>&\"$(touch made)'", SUB) + &function("f", "%r:_(s32) = G_ADD %x, %y");
    let folder = with_test("break %s '-a=$(touch made)' -o made; touch made | cat", &functions);
    folder.run("lit t --llc ./llc --junit report.xml").exits(1);
    assert!(folder.read("calls").contains("-a=$(touch made)") && !folder.path("made").exists());
    let report = folder.read("report.xml");
    assert!(report.contains(r#"<testsuite name="t/a.mir" tests="2" failures="1" errors="0" skipped="0">"#), "{report}");
    assert!(report.contains(r#"<testcase name="&lt;b&gt;&amp;&quot;$(touch made) (line 1)""#), "{report}");
    assert!(!report.contains("<b>") && !report.contains('\x1b'), "{report}");
}

#[test]
fn a_run_says_what_it_covered_and_warns_if_the_passes_did_nothing() {
    let folder = with_test("a,break,c", &(function("f", SUB) + &function("g", "%r:_(s32) = G_AND %x, %y")));
    let ran = folder.run("lit t --llc ./llc").says("llc unknown (./llc)").says("a to c").says("1 of the 2 functions");
    assert_eq!(ran.stderr, "");
    folder.run("lit t --llc ./llc --passes keep --json").exits(0).says("warning: the passes changed no function");
    folder.run("prove --opcode G_XOR --types scalar --cases 1").exits(0).says("built-in passes, not LLVM's");
}

#[test]
fn the_text_gives_the_reason_for_a_failure() {
    let folder = with_test("keep", &(function("f", SUB) + &function("refused", SUB)));
    folder.run("lit t --llc ./llc").exits(0).says("llc refused it: no good [t/a.mir:1: refused]");
}

#[test]
fn blame_takes_few_runs_among_many_passes() {
    let passes = format!("{}break{}", "a,".repeat(40), ",b".repeat(23));
    let folder = with_test(&passes, &["f", "g", "h"].map(|name| function(name, SUB)).concat());
    assert_eq!(folder.run("lit t --llc ./llc --json").exits(1).column("pass"), ["break"; 3]);
    assert_eq!(folder.read("calls").lines().count(), 1 + 6);
}

#[test]
fn a_known_object_accepts_only_its_kind_and_target_and_a_stale_entry_is_named() {
    let folder = with_test("break", &function("f", SUB));
    let object = folder.run("lit t --llc ./llc --json").stdout;
    let ran = folder.write("known", format!("a.mir:mended\n{object}")).run("lit t --llc ./llc --known known").exits(0);
    assert_eq!(ran.stderr, "warning: known:1: stale entry a.mir:mended: it accepts no miscompile of this run\n");
    folder.run("lit t --llc ./llc --known known --cpu tahiti").exits(1).says("known:2: stale entry t/a.mir:f");
    folder.write("known", object.replace("\"value\"", "\"poison\"")).run("lit t --llc ./llc --known known").exits(1);
}

#[test]
fn substitutions_reach_llc_and_a_line_that_is_not_understood_is_reported() {
    let lines = "# DEFINE: %{cpu} = -mcpu=tahiti\n# RUN: llc %{cpu} -run-pass=%if asserts %{a%} %else %{break%} %s\n\
                 # RUN: llc %{other} -run-pass=keep %s\n";
    let ran = with_test("keep", &(lines.to_owned() + &function("f", SUB))).run("lit t --llc ./llc --json").exits(1);
    assert_eq!(ran.column("verdict"), ["proved", "miscompile", "unsupported"]);
    assert_eq!(ran.column("cpu")[1], "tahiti");
    assert_eq!(ran.column("reason")[2], "the RUN line is not understood: %{other} is not defined");
}

#[test]
fn what_a_wrapper_starts_runs_under_the_memory_limit() {
    let folder = with_test("keep", &function("f", SUB));
    folder.script(
        "llc",
        "[ $1 = --version ] && exit\nsh -c 'sleep 1; ulimit -v >limit'\necho 'LLVM ERROR: out of memory' >&2\nexit 1",
    );
    folder.run("lit t --llc ./llc").says("llc ran out of memory: --llc-memory allows 2048 MiB");
    assert_eq!(folder.read("limit"), "2097152\n");
    folder.run("lit t --llc ./llc --llc-memory 100");
    assert_eq!(folder.read("limit"), "102400\n");
}

#[test]
fn a_campaign_ends_though_llc_hangs_on_every_program() {
    let folder = Folder::new();
    folder.script("llc", "case $(cat) in *G_*) exec sleep 600 ;; esac");
    folder.run("fuzz --llc ./llc --time 1 --out out").exits(3).says("the time ran out while llc was still at work");
}
