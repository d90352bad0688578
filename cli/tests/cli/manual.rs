//! The manual's `console` blocks: each command is run, and must print what the page shows.

use std::path::Path;
use std::{env, fs};

use crate::harness::{Folder, PROGRAM, Ran, has_llvm, root};

/// A block that names one of these needs it.
const TOOLS: [&str; 2] = ["llc-22", "clang-22"];

#[test]
fn the_readme_is_true() {
    run_page("README.md");
}

#[test]
fn the_page_of_commands_is_true() {
    run_page("docs/commands.md");
}

fn run_page(page: &str) {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let sessions = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1).map(move |it| (block, it))));
    assert!(!sessions.is_empty());
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), env::var("PATH").unwrap());
    let folder = Folder::new();
    for (block, session) in sessions {
        let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
        if TOOLS.iter().any(|tool| block.contains(tool) && !has_llvm(tool)) {
            continue;
        }
        let Ran { status, stdout, stderr } = Ran::of(folder.command("sh").args(["-c", command]).env("PATH", &path));
        assert!(status == 0 || status == 1, "{command}: status {status}\n{stderr}");
        assert!(fits(stdout.trim_end(), shown.trim_end()), "{command}:\n{stdout}");
    }
}

/// Each `…` in what is shown stands for any text.
fn fits(output: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return output == shown };
    let Some(output) = output.strip_prefix(start) else { return false };
    (0..=output.len()).filter_map(|skipped| output.get(skipped..)).any(|output| fits(output, rest))
}
