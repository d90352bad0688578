//! The CPUs and features that a campaign on LLVM IR goes through. The checker models their instructions.

use mirtv_ir::{Arch, Target};

/// A CPU and features. Either may be empty.
type Row = (&'static str, &'static str);

const AARCH64: &[Row] = &[
    ("", ""),
    ("", "+fullfp16"),
    ("", "+cssc"),
    ("", "+fullfp16,+cssc"),
    ("", "+strict-align"),
    ("cortex-a57", ""),
    ("neoverse-n1", ""),
];

const RISCV: &[Row] = &[
    ("", "+m"),
    ("", "+m,+f,+d"),
    ("", "+m,+f,+d,+zbb"),
    ("", "+m,+f,+d,+zba,+zbs"),
    ("", "+m,+f,+d,+zicond"),
    ("", "+m,+f,+zbkb"),
    ("", "+m,+f,+d,+zfh,+zba,+zbb,+zbs"),
    ("", "+m,+f,+d,+zfh,+zba,+zbb,+zbs,+zbkb,+zicond"),
    ("", "+m,+f,+d,+zba,+zbb,+unaligned-scalar-mem"),
];

const X86: &[Row] = &[
    ("", ""),
    ("", "+ssse3"),
    ("", "+sse4.1"),
    ("", "+bmi,+bmi2,+lzcnt,+popcnt"),
    ("", "+avx2"),
    ("x86-64-v2", ""),
    ("x86-64-v3", ""),
    ("sandybridge", ""),
    ("skylake", ""),
];

const AMDGPU: &[Row] = &[
    ("tahiti", ""),
    ("hawaii", ""),
    ("fiji", ""),
    ("gfx900", ""),
    ("gfx90a", ""),
    ("gfx942", ""),
    ("gfx950", ""),
    ("gfx1030", ""),
    ("gfx1030", "+wavefrontsize64"),
    ("gfx1100", ""),
    ("gfx1100", "-real-true16"),
    ("gfx1200", ""),
];

/// Most combines run only when optimizing, and the same ones from `-O1` on.
pub(super) const LEVELS: [u8; 8] = [2, 2, 2, 2, 3, 3, 1, 0];

/// Only `stated`, if that has a CPU or features.
pub(super) fn targets(stated: &Target) -> Vec<Target> {
    let rows = match stated.arch() {
        _ if stated.cpu.is_some() || stated.features.is_some() => return vec![stated.clone()],
        Arch::AArch64 => AARCH64,
        Arch::RiscV => RISCV,
        Arch::X86 => X86,
        _ => AMDGPU,
    };
    let name = |text: &str| (!text.is_empty()).then(|| text.into());
    rows.iter().map(|(cpu, features)| Target { cpu: name(cpu), features: name(features), ..stated.clone() }).collect()
}
