//! What users stored with a release opens whole. `../released/README.md` says how each file was made.

use crate::harness::{Folder, Ran, function, root};

/// A copy of the release's files, with an `llc` of the campaign's version that turns each `G_SUB` into a `G_XOR`.
fn first_release() -> Folder {
    let folder = Folder::new();
    Ran::of(folder.command("cp").arg("-R").arg(root().join("cli/tests/released/ce6b118/.")).arg(".")).exits(0);
    folder.script("llc", "[ \"$1\" = --version ] && echo LLVM version 22.1.8 && exit\nsed s/G_SUB/G_XOR/");
    folder
}

#[test]
fn a_campaign_is_reported_as_the_release_did() {
    let folder = first_release();
    let ran = folder.run("report campaign --json --html page.html").exits(1);
    assert_eq!(ran.stdout, folder.read("findings.jsonl"));
    ran.says("200 programs: 70.0% proved, 30.0% miscompile");
    let page = folder.read("page.html");
    assert_eq!(page.matches("<section").count(), 3);
    assert_eq!(page.matches("<summary>LLVM IR</summary>").count(), 3);
}

#[test]
fn a_campaign_goes_on_where_the_release_stopped() {
    let folder = first_release();
    let settings = "--cpu gfx900 --passes legalizer,regbankselect --ops G_ROTL,G_SEXT_INREG --types common";
    let ran = folder.run(&format!("fuzz --llc ./llc {settings} --count 210 --out campaign --json")).exits(1);
    assert_eq!(ran.stdout, folder.read("findings.jsonl"));
    ran.says("210 programs").says("10 checked");
}

#[test]
fn a_cache_answers_the_lemmas_that_the_release_proved() {
    let folder = first_release();
    let stored = folder.read("cache/lemmas-1");
    // A lemma that is proved anew is appended.
    folder.run("check before.mir after.mir --cache empty").exits(0);
    assert_eq!(folder.read("empty/lemmas-1").len(), stored.len());
    folder.run("check before.mir after.mir --cache cache").exits(0);
    assert_eq!(folder.read("cache/lemmas-1"), stored);
}

#[test]
fn each_entry_of_a_known_list_accepts_its_miscompile() {
    let folder = first_release();
    let ran = folder.run("report campaign --known known.txt --json").exits(1);
    assert_eq!(ran.column("id"), ["amdgcn-regbankselect-poison-g_shl"]);

    let test = |names: &[&str]| {
        let functions: String = names.iter().map(|name| function(name, "%r:_(s32) = G_SUB %x, %y")).collect();
        format!("# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer %s -o -\n{functions}")
    };
    folder.write("tests/shift.mir", test(&["any"]));
    folder.write("tests/examples/wrong.mir", test(&["by_name", "alone", "new"]));
    folder.write("tests/examples/ubfx.mir", test(&["whole_field"]));
    let objects = folder.run("lit tests --llc ./llc --known known.txt --json").exits(1).json();
    let new = Vec::from_iter(objects.iter().filter(|object| object["known"] != true).map(|object| &object["function"]));
    assert_eq!(objects.len(), 5);
    assert_eq!(new, ["new"]);
}
