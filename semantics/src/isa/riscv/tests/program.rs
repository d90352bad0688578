//! Building all cases into one program that needs no libc, and running it under QEMU.

use std::fmt::Write;
use std::fs;

use super::cases::{Case, GLOBALS, MEMORY_BYTES, MEMORY_START};
use super::{FEATURES, VLEN, tool};

/// What a trial leaves.
#[derive(Debug, PartialEq)]
pub(super) struct Results {
    pub x10: u64,
    pub memory: [u8; MEMORY_BYTES],
}

/// A function for each case, in their order.
pub(super) fn mir(cases: &[Case]) -> String {
    let mut text = "--- |\n".to_owned();
    text.extend(GLOBALS.map(|(name, _)| format!("  @{name} = external global i8\n")));
    text.extend((0..cases.len()).map(|index| format!("  define void @case{index}() nounwind {{ unreachable }}\n")));
    for (index, case) in cases.iter().enumerate() {
        let body = format!(
            "bb.0:\nliveins: $x10, $x11, $x12, $x13\n\
             %a:gpr = COPY $x10\n%b:gpr = COPY $x11\n%c:gpr = COPY $x12\n%d:gpr = COPY $x13\n\
             {}\n$x10 = COPY %r\nPseudoRET implicit $x10",
            case.body
        );
        write!(text, "...\n---\nname: case{index}\ntracksRegLiveness: true\n").unwrap();
        write!(text, "stack:\n  - {{ id: 0, size: 8, alignment: 8 }}\nbody: |\n").unwrap();
        text.extend(body.lines().map(|line| format!("  {line}\n")));
    }
    text + "...\n"
}

/// The results of every trial, in order.
pub(super) fn run(xlen: u32, mir: &str, cases: &[Case]) -> Vec<Results> {
    let folder = tempfile::tempdir().unwrap();
    let (folder, trials) = (folder.path(), cases.iter().flat_map(|case| &case.trials));
    let memory: Vec<u8> = trials.clone().flat_map(|trial| trial.memory).collect();
    fs::write(folder.join("cases.mir"), mir).unwrap();
    fs::write(folder.join("memory.bin"), &memory).unwrap();
    fs::write(folder.join("driver.s"), driver(xlen, cases, memory.len())).unwrap();

    // `finalize-isel` is what expands a select. With no optimization, nothing else changes an instruction.
    let passes = "-O0 -start-before=finalize-isel -verify-machineinstrs";
    tool(folder, "llc-22", &format!("-mtriple=riscv{xlen} -mattr={FEATURES} {passes} -filetype=obj cases.mir"));
    tool(folder, "llvm-mc-22", &format!("-triple=riscv{xlen} -mattr={FEATURES} -filetype=obj driver.s -o driver.o"));
    let symbols = GLOBALS.map(|(name, address)| format!("--defsym={name}={address}")).join(" ");
    let layout = format!("--threads=1 --no-relax --section-start=.trials={MEMORY_START:#x} {symbols}");
    tool(folder, "ld.lld-22", &format!("{layout} driver.o cases.o -o program"));
    let cpu = format!("rv{xlen},zba=true,zbb=true,zbs=true,zbkb=true,v=true,vlen={VLEN}");
    let output = tool(folder, &format!("qemu-riscv{xlen}"), &format!("-cpu {cpu} program"));

    let (memory, calls) = output.split_at(memory.len());
    assert_eq!(calls.len(), trials.count() * CALL_BYTES);
    let results = memory.chunks(MEMORY_BYTES).zip(calls.chunks(CALL_BYTES)).map(|(memory, call)| Results {
        x10: u64::from_le_bytes(call[..8].try_into().unwrap()),
        memory: memory.try_into().unwrap(),
    });
    results.collect()
}

/// A call is four arguments and the function, in 8 bytes each. Its result replaces the first argument.
const CALL_BYTES: usize = 40;

/// Makes each call, then writes the trials' memory and the calls to standard output.
fn driver(xlen: u32, cases: &[Case], memory_bytes: usize) -> String {
    let (load, store) = if xlen == 32 { ("lw", "sw") } else { ("ld", "sd") };
    let mut text = format!(
        "
        .globl _start
        _start: lla s0, calls
                lla s1, end
        call:   {load} a0, 0(s0)
                {load} a1, 8(s0)
                {load} a2, 16(s0)
                {load} a3, 24(s0)
                lw t1, 32(s0)
                jalr t1
                {store} a0, 0(s0)
                addi s0, s0, {CALL_BYTES}
                bne s0, s1, call
                lla a1, calls - {memory_bytes}
        write:  li a0, 1
                sub a2, s1, a1
                li a7, 64  # write
                ecall
                blez a0, exit
                add a1, a1, a0
                bne a1, s1, write
                li a0, 0
        exit:   li a7, 93  # exit
                ecall

        .section .trials, \"aw\"
        .incbin \"memory.bin\"
        calls:
        "
    );
    for (index, case) in cases.iter().enumerate() {
        for [a, b, c, d] in case.trials.iter().map(|trial| trial.registers) {
            writeln!(text, ".8byte {a:#x}, {b:#x}, {c:#x}, {d:#x}\n.4byte case{index}, 0").unwrap();
        }
    }
    text + "end:\n"
}
