//! What the harness in `cpu/tests` must know to run these rows, and the features against LLVM.

use mirtv_ir::Target;
use mirtv_ir::target::File;

use super::RISCV;
use crate::isa::cpu::tests::{DATA, Platform, assembles};

fn platform(xlen: u32) -> Platform {
    let features = "+m,+a,+d,+zfh,+zicond,+zba,+zbb,+zbs,+zbkb,+v";
    Platform {
        architecture: &RISCV,
        target: Target { features: Some(features.into()), ..Target::new(&format!("riscv{xlen}"), "generic") },
        exit: "PseudoRET",
        jump: "PseudoBR",
        flags: None,
        register: |file, bits, index| match file {
            File::Float => format!("f{}_{}", 10 + index, ["h", "f", "d"][bits.ilog2() as usize - 4]),
            _ => format!("x{}", 10 + index),
        },
        parts: |_| Vec::new(),
        whole: |_| None,
        ambient: |_| None,
        boxes_floats: true,
        // They lie on both sides of the carry from `%lo` into `%hi`.
        globals: &[("data", DATA), ("below", 0x1234_57ff), ("above", 0x1234_5800)],
        scripts: vec![
            "SW %a, %stack.0, 4\n%p:gpr = ADDI %stack.0, 6\n%r:gpr = LH %p, 0".into(),
            "%p:gpr = LUI target-flags(riscv-hi) @data + 4\n%r:gpr = LW %p, target-flags(riscv-lo) @data + 4".into(),
            "%r:gpr = SUB $x0, %a".into(),
        ],
        emulator_may_lack: &["zicond"],
        // QEMU 7.2 counts on into the high word if the low one is zero. The specification says that the count is then 32.
        is_misemulated: |row, state| row == "CTZW" && state.registers["x10"][..4] == [0; 4],
    }
}

#[test]
fn every_row_computes_what_rv32_does() {
    platform(32).every_row_computes_what_the_machine_does();
}

#[test]
fn every_row_computes_what_rv64_does() {
    platform(64).every_row_computes_what_the_machine_does();
}

#[test]
fn cpus_and_features_are_as_in_llvm() {
    let probes = [
        ("zmmul", "mul a0, a0, a0"),
        ("m", "div a0, a0, a0"),
        ("zba", "sh1add a0, a0, a0"),
        ("zbb", "clz a0, a0"),
        ("zbs", "bset a0, a0, a0"),
        ("zbkb", "brev8 a0, a0"),
        ("zve32x", "vsetvli a0, a0, e8, m1, ta, ma"),
        ("f", "fadd.s f0, f0, f0"),
        ("d", "fadd.d f0, f0, f0"),
        ("zfh", "fadd.h f0, f0, f0"),
        ("zfhmin", "fcvt.s.h f0, f0"),
        ("zaamo", "amoadd.w a0, a0, (a0)"),
        ("zalrsc", "lr.w a0, (a0)"),
        ("zicond", "czero.eqz a0, a0, a0"),
    ];
    let orders =
        ["+m,-zmmul", "+m,-m", "-zba,+b", "+b,-zba", "+b,-b", "+v,-v", "+zve32x,-zvl32b", "+d,-zicsr", "+zfh,-f"];
    // A CPU has only one of the widths, and `g` is known only as part of an ISA string.
    platform(64).features_are_as(&orders, |target| {
        let narrow = Target { triple: Some("riscv32".into()), ..target.clone() };
        assembles(target, &probes).or_else(|| assembles(&narrow, &probes)).unwrap_or_default()
    });
}

#[test]
fn the_harness_tells_other_instructions_apart() {
    for (row, other) in [("LW", "LWU"), ("FMSUB_D", "FNMSUB_D")] {
        platform(64).tells_apart(row, other);
    }
}
