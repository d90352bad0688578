//! The page that `--html` writes for a run over many files.

use crate::harness::{Folder, function};

const RUN: &str = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer %s -o -\n";
const LIT: &str = "lit tests --llc ./llc --html page.html";

/// Its `llc` turns each `G_SUB` into a `G_XOR`.
fn with_tests() -> Folder {
    let folder = Folder::new();
    folder.script("llc", "[ \"$1\" = --version ] && exit\nsed s/G_SUB/G_XOR/");
    let functions = [("right", "G_ADD"), ("wrong", "G_SUB"), ("strange", "G_NOVEL")];
    let functions = functions.map(|(name, opcode)| function(name, &format!("%r:_(s32) = {opcode} %x, %y")));
    folder.write("tests/a.mir", format!("{RUN}{}{}", RUN.replace("gfx900", "fiji"), functions.concat()));
    folder
}

/// The row of a table that starts with this cell.
fn row<'a>(page: &'a str, cell: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("<tr><td>{cell}</td>")).unwrap_or_else(|| panic!("no {cell} in {page}"));
    rest.split("</tr>").next().unwrap()
}

#[test]
fn it_has_each_verdict_the_counterexample_and_the_reasons() {
    let folder = with_tests();
    let printed = folder.run("lit tests --llc ./llc");
    assert_eq!(folder.run(LIT).exits(1), printed);
    let page = folder.read("page.html");
    assert!(page.contains("6 functions: 2 proved, 2 miscompile, 2 unsupported"), "{page}");
    assert!(row(&page, "right").contains(">proved<"));
    assert!(row(&page, "strange").contains(">unsupported<") && row(&page, "strange").contains("G_NOVEL"));
    assert!(row(&page, "wrong").contains("href=\"#miscompile-0\""));
    // Both commands go wrong alike.
    assert_eq!(page.matches("id=\"miscompile-").count(), 1);
    assert!(page.contains("G_SUB %x, %y</td><td class=\"values\">0x") && page.contains("<mark>"));
    assert!(page.contains("<tr class=\"bad\"><td>%r:_(s32) = G_XOR %x, %y</td>"), "{page}");
    assert!(page.split_once("id=\"reasons\"").unwrap().1.contains("<td class=\"count\">2</td>"));
}

#[test]
fn it_has_a_file_with_an_error_and_the_changes_from_a_baseline() {
    let folder = with_tests();
    folder.write("old.jsonl", folder.run("lit tests --llc ./llc --json").stdout.replace("unsupported", "proved"));
    folder.write("tests/b.mir", format!("{RUN}name: ["));
    folder.run(&format!("{LIT} --baseline old.jsonl")).exits(1);
    let page = folder.read("page.html");
    assert!(row(&page, "strange").contains("worse, was proved"), "{page}");
    assert!(page.contains("not checked, for an error") && page.contains("tests/b.mir:"), "{page}");
}

#[test]
fn names_stay_text() {
    let folder = with_tests();
    folder.write("tests/\"><script>.mir", RUN.to_owned() + &function("'<script>'", "%r:_(s32) = G_SUB %x, %y"));
    folder.run(LIT).exits(1);
    let page = folder.read("page.html");
    assert!(page.contains("&quot;&gt;&lt;script&gt;.mir") && page.contains("<td>&lt;script&gt;</td>"), "{page}");
    assert!(!page.contains("<script"));
}

#[test]
fn a_path_that_cannot_be_written_is_told_before_the_run() {
    let ran = with_tests().run("lit tests --llc ./llc --html nowhere/page.html").exits(2);
    assert_eq!(ran.says("cannot write nowhere/page.html").stdout, "");
}
