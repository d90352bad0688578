//! What the harness in `cpu/tests` must know to run these rows, and the features against LLVM.

use mirtv_ir::Target;
use mirtv_ir::target::File;

use super::AARCH64;
use super::classes::{D, Q, X};
use crate::isa::cpu::tests::{DATA, Platform, assembles};

fn platform() -> Platform {
    let [page, in_page] = ["target-flags(aarch64-page)", "target-flags(aarch64-pageoff, aarch64-nc)"];
    Platform {
        architecture: &AARCH64,
        target: Target { features: Some("+v8.9a,+fullfp16".into()), ..Target::new("aarch64", "generic") },
        exit: "RET_ReallyLR",
        jump: "B",
        flags: Some(("nzcv", 0xf000_0000)),
        register: |file, bits, index| {
            let letters = if file == File::General { "..wx" } else { "bhsdq" };
            format!("{}{index}", letters.as_bytes()[bits.ilog2() as usize - 3] as char)
        },
        parts: |class| {
            let (part, index) = if class.name.starts_with('d') { (D, "dsub") } else { (Q, "qsub") };
            (0..class.bits / 128)
                .filter(|_| class.bits > 128)
                .map(|number| (part, format!("{index}{number}")))
                .collect()
        },
        whole: |class| match (class.file, class.bits) {
            (File::General, 32) => Some((X, "sub_32")),
            (File::Float, bits @ ..128) => Some((Q, ["bsub", "hsub", "ssub", "dsub"][bits.ilog2() as usize - 3])),
            _ => None,
        },
        ambient: |row| {
            let is_exact = ["FABS", "FNEG", "FMOV", "FCSEL", "FCCMP"].iter().any(|stem| row.name.starts_with(stem));
            (row.name.starts_with('F') && !is_exact || row.name.contains("CVTF")).then_some("fpcr")
        },
        boxes_floats: false,
        // `ADR` reaches no further.
        globals: &[("data", DATA), ("last", 0x5ffe_1fff), ("first", 0x5ffe_3000)],
        scripts: vec![
            "STRXui %a, %stack.0, 1\n%p:gpr64sp = ADDXri %stack.0, 12, 0\n%r:gpr64 = LDURSHXi %p, -2".into(),
            "STURXi %a, %stack.0, 3\n%r:gpr64 = LDRSWui %stack.0, 1".into(),
            format!("%p:gpr64common = ADRP {page} @data + 8\n%r:gpr64 = LDRXui %p, {in_page} @data + 8"),
            "%r:gpr64 = SUBSXrr $xzr, %a, implicit-def dead $nzcv".into(),
        ],
        emulator_may_lack: &["cssc"],
        is_misemulated: |_, _| false,
    }
}

#[test]
fn every_row_computes_what_the_machine_does() {
    platform().every_row_computes_what_the_machine_does();
}

#[test]
fn cpus_and_features_are_as_in_llvm() {
    let probes = [
        ("fp-armv8", "fadd s0, s0, s0"),
        ("neon", "add v0.4s, v0.4s, v0.4s"),
        ("fullfp16", "fadd h0, h0, h0"),
        ("lse", "swp w0, w1, [x2]"),
        ("rcpc", "ldapr w0, [x1]"),
        ("dotprod", "udot v0.4s, v0.16b, v0.16b"),
        ("cssc", "abs w0, w0"),
    ];
    let orders = ["-neon", "+fullfp16,-fp-armv8", "+dotprod,-neon", "-fp-armv8,+sve", "+v8.4a,-lse"];
    platform().features_are_as(&orders, |target| assembles(target, &probes).unwrap());
}

#[test]
fn the_harness_tells_other_instructions_apart() {
    for (row, other) in [
        ("SUBSXrr", "ADDSXrr"),
        ("STRWui", "STRHHui"),
        ("FMULv4f32", "FDIVv4f32"),
        ("LDADDALX", "LDEORALX"),
        ("CBZW", "CBNZW"),
    ] {
        platform().tells_apart(row, other);
    }
}
