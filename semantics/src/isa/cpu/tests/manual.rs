//! The manual's lists of instructions, which are made from the tables.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use crate::isa::cpu::{Architecture, Instruction};
use crate::isa::{aarch64, riscv, x86};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/opcodes.md");
const START: &str = "<!-- From the tables: MIRTV_UPDATE=1 ./dev test -->\n";
const END: &str = "<!-- End of the tables -->\n";
const LINE: usize = 120;

/// Each table that the harness runs: its title, its architecture, and the widths of its general registers.
const TABLES: [(&str, &Architecture, &[u32]); 3] =
    [("AArch64", &aarch64::AARCH64, &[64]), ("RISC-V", &riscv::RISCV, &[32, 64]), ("X86-64", &x86::X86, &[64])];

#[test]
fn the_manual_lists_every_row() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    let sections = TABLES.map(|(title, architecture, widths)| section(title, &rows(architecture, widths))).concat();
    let generated = format!("{before}{START}{sections}\n{END}{after}");
    if env::var_os("MIRTV_UPDATE").is_some() {
        return fs::write(PAGE, generated).unwrap();
    }
    assert!(page == generated, "docs/opcodes.md is out of date; run the tests with MIRTV_UPDATE=1");
}

#[test]
fn names_that_end_alike_share_braces() {
    let names = ["ADDWrr", "ADDXrr", "SUBWrr", "ADD8ri", "ADD8rr", "SUB8ri", "SUB8rr", "LW", "PseudoLA", "PseudoLI"];
    assert_eq!(abridged(names), ["LW", "PseudoLA", "PseudoLI", "{ADD,SUB}{8ri,8rr}", "{ADDW,ADDX,SUBW}rr"]);
}

fn rows(architecture: &Architecture, widths: &[u32]) -> Vec<&'static Instruction> {
    widths.iter().flat_map(|&bits| (architecture.table)(bits).rows()).collect()
}

fn section(title: &str, rows: &[&Instruction]) -> String {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for (row, why) in rows.iter().filter_map(|row| Some((row, row.not_run?))) {
        by_reason.entry(why).or_default().push(&row.name);
    }
    let run = rows.iter().filter(|row| row.not_run.is_none()).count();
    let list = wrapped(abridged(rows.iter().map(|row| row.name.as_str())));
    let reasons: String =
        by_reason.into_iter().map(|(why, names)| format!("| `{}` | {why} |\n", abridged(names).join("`, `"))).collect();
    format!(
        "\n### {title}\n\n{run} of {} rows are run.\n\n```text\n{list}```\n\n| Not run | Because |\n|---|---|\n{reasons}",
        rows.len()
    )
}

/// Words that a shell would expand to just those names.
fn abridged<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<String> {
    let mut endings = BTreeMap::<&str, BTreeSet<&str>>::new();
    for name in names {
        let capitals = name.find(|letter: char| !letter.is_ascii_uppercase()).filter(|&count| count > 1);
        let (stem, ending) = name.split_at(capitals.unwrap_or(name.len()));
        endings.entry(stem).or_default().insert(ending);
    }
    let mut stems = BTreeMap::<BTreeSet<&str>, BTreeSet<&str>>::new();
    endings.into_iter().for_each(|(stem, endings)| _ = stems.entry(endings).or_default().insert(stem));
    let whole = stems.remove(&BTreeSet::from([""])).into_iter().flatten().map(str::to_owned);
    let mut words: Vec<String> = stems.iter().map(|(endings, stems)| braces(stems) + &braces(endings)).collect();
    words.sort_by(|a, b| a.trim_start_matches('{').cmp(b.trim_start_matches('{')));
    whole.chain(words).collect()
}

fn braces(parts: &BTreeSet<&str>) -> String {
    let list = Vec::from_iter(parts.iter().copied()).join(",");
    if parts.len() > 1 { format!("{{{list}}}") } else { list }
}

/// A word that is longer than a line goes on after a comma, with an indent.
fn wrapped(words: Vec<String>) -> String {
    let mut lines = vec![String::new()];
    for word in words {
        for (index, part) in word.split_inclusive(',').enumerate() {
            let line = lines.last_mut().unwrap();
            let needed = if index == 0 { 1 + word.len() } else { part.len() };
            if !line.is_empty() && line.len() + needed > LINE {
                lines.push(format!("{}{part}", if index == 0 { "" } else { "  " }));
            } else {
                *line += if index == 0 && !line.is_empty() { " " } else { "" };
                *line += part;
            }
        }
    }
    lines.join("\n") + "\n"
}
