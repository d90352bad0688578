//! Large files under a limit on the address space: a verdict or one clear error, and never an abort.

use std::fmt::Write;

use mirtv_ir::limits;

use crate::harness::{Folder, PROGRAM, Ran, function};

fn run_within(mebibytes: u32, folder: &Folder, args: &str) -> Ran {
    let script = format!("ulimit -v {} && exec \"$0\" {args}", mebibytes << 10);
    Ran::of(folder.command("sh").args(["-c", &script, PROGRAM]))
}

/// A function of that many instructions. The first is on line 4.
fn chain(name: &str, instructions: usize) -> String {
    let mut text = format!("name: {name}\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n");
    (1..instructions).for_each(|index| writeln!(text, "    %{index}:_(s32) = G_ADD %{}, %0", index - 1).unwrap());
    text
}

#[test]
fn two_functions_of_the_greatest_length_are_read_in_a_gibibyte() {
    let folder = Folder::new();
    folder.write("f.mir", chain("f", limits::INSTRUCTIONS)).write("g.mir", chain("g", limits::INSTRUCTIONS));
    // Names are paired once both files are read and verified.
    let ran = run_within(1024, &folder, "check f.mir g.mir").exits(2);
    assert_eq!(ran.stderr, "error: f.mir and g.mir have no function name in common\n");

    let ran = run_within(512, &folder, "check f.mir g.mir").exits(2);
    assert_eq!(ran.stderr, "error: f.mir, g.mir: out of memory; the address space is limited to 512 MiB (ulimit -v)\n");
}

#[test]
fn a_longer_function_is_refused_before_it_takes_memory() {
    let folder = Folder::new();
    folder.write("f.mir", chain("f", limits::INSTRUCTIONS + 1));
    let ran = run_within(400, &folder, "check f.mir f.mir").exits(2);
    let message = "error: f.mir:1000004:5: a function may have at most 1000000 instructions\n";
    assert!(ran.stderr.starts_with(message), "{}", ran.stderr);
}

#[test]
fn blank_lines_take_no_memory_of_their_own() {
    let folder = Folder::new();
    let insts = format!("{}    %r:_(s32) = G_ADD %x, %y", "\n".repeat(16 << 20));
    folder.write("f.mir", function("f", &insts));
    assert_eq!(run_within(300, &folder, "check f.mir f.mir").exits(0).stdout, "1 function: 1 proved\n");
}

#[test]
fn a_message_does_not_repeat_a_huge_line() {
    let folder = Folder::new();
    folder.write("f.mir", function("f", &format!("%r:_(s32) = G_ADD %x{}", ", %y".repeat(9999))));
    let ran = folder.run("check f.mir f.mir").exits(2);
    assert!(ran.stderr.len() < 2000 && ran.stderr.contains("expected 2 operands, found 10000"), "{}", ran.stderr);
}
