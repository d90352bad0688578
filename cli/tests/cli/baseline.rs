//! `--baseline`: bad patches, as wrappers of `llc`, and each way in which a function can change.

use crate::harness::{Folder, function, has_llvm, root};

#[test]
fn bad_patches_fail_and_an_unchanged_llc_passes() {
    if !has_llvm("llc-22") {
        return;
    }
    let folder = Folder::new();
    folder.write("t/rotate.mir", std::fs::read(root().join("docs/findings/rotate-disjoint.mir")).unwrap());
    folder.write(
        "t/sums.mir",
        function("add", "%r:_(s32) = G_ADD %x, %y") + &function("sub", "%r:_(s32) = G_SUB %x, %y"),
    );
    folder.write("main.jsonl", folder.run("lit t --llc llc-22 --json").exits(1).stdout);
    let ran = folder.run("lit t --llc llc-22 --baseline main.jsonl").exits(0);
    assert!(ran.stdout.starts_with("3 functions") && ran.stdout.ends_with("3 as before\n"), "{}", ran.stdout);
    let crash =
        "text=$(cat)\ncase $text in *G_SUB\\ %x*) kill -SEGV $$ ;; esac\nprintf '%s\\n' \"$text\" | llc-22 \"$@\"";
    for (patch, line) in [
        (
            "llc-22 \"$@\" | sed 's/disjoint G_OR/G_ADD/'",
            "worse, was miscompile (poison): t/rotate.mir:1: rotate_disjoint: miscompile (value)",
        ),
        (crash, "worse, was proved: t/sums.mir: sub: failed: llc crashed"),
        ("llc-22 \"$@\" | sed s/V_ADD_U32/V_ADD_F32/", "worse, was proved: t/sums.mir: add: unsupported: V_ADD_F32"),
    ] {
        let ran =
            folder.script("llc", patch).run("lit t --llc ./llc --baseline main.jsonl --junit report.xml").exits(1);
        ran.says(line).says("1 worse, 2 as before");
        assert!(folder.read("report.xml").contains(r#"tests="3" failures="1""#));
    }
}

const RUN: &str = "# RUN: llc -mcpu=fiji -run-pass=p %s\n";

/// A test whose `llc` turns `G_SUB` into what its function's name asks for.
fn with_test(text: &str) -> Folder {
    let folder = Folder::new();
    let script = "case $* in *refused*) exit 1 ;; esac\n\
                  sed '/name: value/,/^\\.\\.\\./s/G_SUB/G_ADD/; /name: poison/,/^\\.\\.\\./s/G_SUB/nuw G_SUB/'";
    folder.script("llc", script).write("t/a.mir", text);
    folder
}

fn sub(name: &str) -> String {
    function(name, "%r:_(s32) = G_SUB %x, %y")
}

#[test]
fn each_change_is_ranked() {
    let vacuous = function("vacuous", "%k:_(s32) = G_CONSTANT i32 99;%s:_(s32) = G_OR %x, %y;%r:_(s32) = G_SHL %s, %k");
    for (test, old, change, status) in [
        (sub("value"), r#""verdict":"miscompile","kind":"value""#, None, 0),
        (sub("value"), r#""verdict":"miscompile","kind":"ub""#, Some("worse"), 1),
        (sub("value"), r#""verdict":"unsupported""#, Some("worse"), 1),
        (sub("poison"), r#""verdict":"miscompile","kind":"value""#, Some("better"), 0),
        (sub("right"), r#""verdict":"miscompile","kind":"poison""#, Some("better"), 0),
        (sub("right"), r#""verdict":"failed""#, Some("better"), 0),
        (vacuous.clone(), r#""verdict":"proved""#, Some("worse"), 1),
        (vacuous.clone(), r#""verdict":"unsupported","proved_through":"p""#, Some("worse"), 1),
        (vacuous.clone(), r#""verdict":"unknown""#, Some("other"), 0),
        (vacuous, r#""verdict":"vacuous""#, None, 0),
    ] {
        let name = test.lines().find_map(|line| line.strip_prefix("name: ")).unwrap();
        // As the first release printed it, with no `run`.
        let entry =
            format!(r#"{{"file":"t/a.mir","function":"{name}",{old},"line":1,"triple":"amdgcn","cpu":"fiji"}}"#);
        let folder = with_test(&format!("{RUN}{test}"));
        let ran = folder.write("old", entry).run("lit t --llc ./llc --baseline old --json").exits(status);
        assert_eq!(ran.column("change"), Vec::from_iter(change), "{name}, {old}");
    }
}

#[test]
fn a_proof_that_became_unknown_fails_only_on_request() {
    let folder = with_test(&format!("{RUN}{}", sub("f")));
    folder.write("old", folder.run("lit t --llc ./llc --json").exits(0).stdout);
    // x - y = ~(~x + y), which only the solver can tell, and this one gives up.
    folder.script(
        "llc",
        "sed 's/%r:_(s32) = G_SUB %x, %y/%k:_(s32) = G_CONSTANT i32 -1\\n    %n:_(s32) = G_XOR %x, %k\\n    \
                          %s:_(s32) = G_ADD %n, %y\\n    %r:_(s32) = G_XOR %s, %k/'",
    );
    let command = "lit t --llc ./llc --baseline old --engine direct --solver 'echo unknown'";
    folder.run(command).exits(0).says("undecided, was proved: t/a.mir:1: f: unknown");
    folder.run(&format!("{command} --require-proved")).exits(1);
}

#[test]
fn lines_may_move_and_the_checkout_may_be_another() {
    let folder = with_test(&format!("{RUN}{}{}", sub("value"), sub("old")));
    let saved = folder.run("lit t --llc ./llc --json").exits(1).stdout.replace("t/a.mir", "/main/t/a.mir");
    folder.write("old", format!("\u{feff}# main\r\nversion 1\r\n\r\n{}", saved.replace('\n', "\r\n").trim_end()));
    folder.write("t/a.mir", format!("# A remark.\n{RUN}{}{}", sub("new"), sub("value")));
    let ran = folder.run("lit t --llc ./llc --baseline old").exits(0).says("new: t/a.mir:2: new: proved");
    ran.says("gone, was proved: /main/t/a.mir:1: old").says("1 new, 1 gone, 1 as before");
    // The same function under a new line is a new miscompile.
    folder.write("t/a.mir", format!("{}{RUN}{}", RUN.replace("=p", "=q"), sub("value")));
    assert_eq!(folder.run("lit t --llc ./llc --baseline old --json").exits(1).json()[0]["line"], 1);
    folder.write("known", "value").run("lit t --llc ./llc --baseline old --known known").exits(0);
}

#[test]
fn a_command_that_now_fails_as_a_whole_loses_each_of_its_proofs() {
    let folder = with_test(&format!("{}{}{}", RUN.replace("=p", "=refused"), sub("f"), sub("g")));
    folder.script("good", "cat").write("old", folder.run("lit t --llc ./good --json").exits(0).stdout);
    let ran = folder.run("lit t --llc ./llc --baseline old --json").exits(1);
    assert_eq!([ran.column("function"), ran.column("change")].concat(), ["f", "g", "worse", "worse"]);
    folder.write("old", r#"{"file":"t/a.mir","function":"","verdict":"failed","line":1,"triple":"amdgcn"}"#);
    folder.run("lit t --llc ./llc --baseline old").exits(0).says("baseline: 1 as before");
}

#[test]
fn a_file_that_is_no_baseline_is_refused_and_an_unrelated_one_is_warned_of() {
    let folder = with_test(&format!("{RUN}{}", sub("f")));
    let entry = r#"{"file":"b.mir","function":"f","verdict":"proved"}"#;
    for (text, words) in [
        (String::new(), "lists no function"),
        ("# old\r{}".to_owned(), "carriage return alone"),
        (format!("{entry}\n1 function: 1 proved"), "old:2:"),
        (entry.replace("proved", "miscompile"), "old:1:"),
        ("version 2".into(), "old:1:"),
    ] {
        folder.write("old", text).run("lit t --llc ./llc --baseline old").exits(2).says(words);
    }
    folder.write("old", entry).run("lit t --llc ./llc --baseline old").exits(0).says("the baseline has none of");
}
