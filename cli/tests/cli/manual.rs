//! The manual's `console` blocks: each command is run, and must print what the page shows.

use std::path::Path;
use std::{env, fs};

use crate::harness::{Folder, PROGRAM, Ran, has_llvm, root};

#[test]
fn the_readme_is_true() {
    run_page("README.md");
}

#[test]
fn the_page_of_commands_is_true() {
    run_page("docs/commands.md");
}

/// `…` stands for any text, once.
fn run_page(page: &str) {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let sessions = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    assert!(!sessions.is_empty());
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), env::var("PATH").unwrap());
    let folder = Folder::new();
    for session in sessions {
        let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
        if command.contains("llc-22") && !has_llvm("llc-22") {
            continue;
        }
        let Ran { status, stdout, stderr } = Ran::of(folder.command("sh").args(["-c", command]).env("PATH", &path));
        assert!(status == 0 || status == 1, "{command}: status {status}\n{stderr}");
        match shown.split_once('…') {
            Some((start, end)) => assert!(
                stdout.starts_with(start) && stdout.trim_end().ends_with(end.trim_end()),
                "{command}:\n{stdout}"
            ),
            None => assert_eq!(stdout.trim_end(), shown.trim_end(), "{command}"),
        }
    }
}
