//! What the harness in `cpu/tests` must know to run these rows, and the features against LLVM.

use mirtv_ir::Target;
use mirtv_ir::target::File;

use super::X86;
use super::classes::{general, vector};
use crate::isa::cpu::tests::{DATA, Platform, tool};

fn platform() -> Platform {
    Platform {
        architecture: &X86,
        target: Target::new("x86_64", "haswell"),
        exit: "RET 0,",
        jump: "JMP_1",
        flags: Some(("eflags", 0x8d5)),
        register: |file, bits, index| match file {
            // `$xmm0` comes last, as it is the mask of SSE's blends.
            File::Float => format!("{}mm{}", if bits == 256 { 'y' } else { 'x' }, (index + 1) % 8),
            _ => format!("r{}{}", 8 + index, ["b", "w", "d", ""][bits.ilog2() as usize - 3]),
        },
        parts: |_| Vec::new(),
        whole: |class| match class.bits {
            32 => Some((general(64), "sub_32bit")),
            128 => Some((vector(256), "sub_xmm")),
            _ => None,
        },
        ambient: |row| {
            let is_exact = row.name.contains("CVTDQ2PD") || row.name.contains("CVTSI2SD");
            ((row.floats.is_some() || row.name.contains("CVT")) && !is_exact).then_some("mxcsr")
        },
        boxes_floats: false,
        globals: &[("data", DATA), ("other", 0x1234_57ff)],
        scripts: vec![
            "MOV64mr %stack.0, 1, $noreg, 8, $noreg, %a\n%r:gr64 = MOVSX64rm16 %stack.0, 1, $noreg, 10, $noreg".into(),
            "%r:gr64 = MOV64rm $rip, 1, $noreg, @data + 3, $noreg".into(),
            "%r:gr64 = MOV64rm $rip, 1, $noreg, target-flags(x86-gotpcrel) @other, $noreg".into(),
            "%r:gr64 = LEA64r $noreg, 8, %a, @other, $noreg".into(),
            "$rax = COPY %a\n$rdx = COPY %a\n%f:gr32 = MOV32ri 77\n\
             MUL32r %f, implicit-def dead $eax, implicit-def $edx, implicit-def dead $eflags, implicit $eax\n\
             %h:gr32 = COPY $edx\n%r:gr64 = SUBREG_TO_REG 0, %h, %subreg.sub_32bit"
                .into(),
            "%w:gr64_abcd = COPY %a\n%h:gr8_norex = COPY %w.sub_8bit_hi\n%z:gr32_norex = MOVZX32rr8_NOREX %h\n\
             %r:gr64 = SUBREG_TO_REG 0, %z, %subreg.sub_32bit"
                .into(),
        ],
        emulator_may_lack: &[],
        is_misemulated: |_, _| false,
    }
}

#[test]
fn every_row_computes_what_the_machine_does() {
    platform().every_row_computes_what_the_machine_does();
}

/// The assembler takes any instruction, so it is `llc` that shows what a CPU has, by what it selects.
#[test]
fn cpus_and_features_are_as_in_llvm() {
    let probes = [
        ("ssse3", "pabsd", "<4 x i32>", "call <4 x i32> @llvm.abs.v4i32(<4 x i32> %a, i1 0)"),
        ("sse4.1", "pminsd", "<4 x i32>", "call <4 x i32> @llvm.smin.v4i32(<4 x i32> %a, <4 x i32> %b)"),
        ("avx", "vaddps", "<8 x float>", "fadd <8 x float> %a, %b"),
        ("avx2", "vpsllvq", "<4 x i64>", "shl <4 x i64> %a, %b"),
        ("bmi", "andnq", "i64", "xor i64 %a, -1\n%s = and i64 %r, %b\nret i64 %s\nunused:"),
        ("bmi2", "shlxq", "i64", "shl i64 %a, %b"),
        ("lzcnt", "lzcntq", "i64", "call i64 @llvm.ctlz.i64(i64 %a, i1 0)"),
        ("movbe", "movbeq", "i64", "load i64, ptr null\n%s = call i64 @llvm.bswap.i64(i64 %r)\nret i64 %s\nunused:"),
        ("popcnt", "popcntq", "i64", "call i64 @llvm.ctpop.i64(i64 %a)"),
    ];
    let function = |(_, name, ty, body)| {
        format!("define {ty} @\"{}\"({ty} %a, {ty} %b) {{\n%r = {body}\nret {ty} %r\n}}\n", str::to_uppercase(name))
    };
    let module: String = probes.into_iter().map(function).collect();
    let platform = Platform { target: Target::new("x86_64", "x86-64"), ..platform() };
    platform.features_are_as(&["+avx2,-avx", "+avx,-sse4.1", "-ssse3,+sse4.2"], |target| {
        let output = tool("llc-22", "-mtriple", target, &module);
        let assembly = String::from_utf8(output.stdout).unwrap();
        // Some CPUs have no 64-bit mode.
        probes
            .iter()
            .filter(|_| output.status.success())
            .map(|&(feature, name, ..)| (feature, assembly.contains(name)))
            .collect()
    });
}

#[test]
fn the_harness_tells_other_instructions_apart() {
    for (row, other) in [("CMP32rr", "TEST32rr"), ("ADD16mr", "SUB16mr")] {
        platform().tells_apart(row, other);
    }
}
