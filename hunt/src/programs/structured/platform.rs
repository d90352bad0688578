//! The targets that structured programs are written for, and the registers and returns that each has.

use mirtv_ir::{Arch, Target};

use super::convention::{self, Convention};
use crate::programs::dice::Dice;

pub(crate) struct Platform {
    triples: &'static [&'static str],
    /// Here and in the features, the empty name states nothing.
    cpus: &'static [&'static str],
    features: &'static [&'static str],
    /// For a triple that the checker has no description of.
    layouts: &'static [&'static str],
    /// The width of the inputs and of the results.
    pub word: u32,
    pub inputs: &'static [&'static str],
    /// Registers that hold a pointer at the start, each with its address space.
    pub pointers: &'static [(&'static str, u32)],
    /// The same for pointers that are wider than their index.
    pub fat_pointers: &'static [(&'static str, u32)],
    pub results: &'static [&'static str],
    /// Other registers, each with its width. They overlap each other.
    pub spares: &'static [(&'static str, u32)],
    /// Without the registers that they keep alive.
    pub returns: &'static [&'static str],
    pub sink: Option<&'static str>,
    /// A call, where calls are not modelled.
    pub call: Option<&'static str>,
    pub convention: Option<&'static Convention>,
}

impl Platform {
    pub(crate) const AMDGPU: &Platform = &AMDGPU;

    pub(crate) fn roll(dice: &mut dyn Dice) -> &'static Platform {
        const OTHERS: &[&Platform] =
            &[&AARCH64, &AARCH64, &AARCH64, &RV32, &RV32, &RV64, &RV64, &X86, &X86, &ARM, &MIPS, &UNDESCRIBED];
        if dice.one_in(2) { dice.pick(OTHERS) } else { dice.pick(&[&BUILT_IN, &BUILT_IN, &BUILT_IN, &AMDGPU]) }
    }

    /// One whose calls are modelled.
    pub(crate) fn roll_with_calls(dice: &mut dyn Dice) -> &'static Platform {
        dice.pick(&[&AARCH64, &AARCH64, &RV64, &RV32])
    }

    /// That of a function which was not generated.
    pub(crate) fn of(target: &Target) -> Option<&'static Platform> {
        Some(match target.arch() {
            Arch::Amdgpu => &AMDGPU,
            Arch::AArch64 => &AARCH64,
            Arch::RiscV if target.pointer_bits(0) == 32 => &RV32,
            Arch::RiscV => &RV64,
            Arch::X86 => &X86,
            _ => return None,
        })
    }

    pub(crate) fn target(&self, dice: &mut dyn Dice) -> Target {
        let mut stated = |names: &[&str]| Some(dice.pick(names)).filter(|name| !name.is_empty()).map(Into::into);
        Target {
            triple: stated(self.triples),
            cpu: stated(self.cpus),
            features: stated(self.features),
            layout: stated(self.layouts),
        }
    }

    /// The same machine for the most part, with another CPU or other features.
    pub(crate) fn retarget(&self, target: &Target, dice: &mut dyn Dice) -> Target {
        let other = if target.triple() == "amdgcn" { AMDGPU.target(dice) } else { self.target(dice) };
        Target { cpu: other.cpu, features: other.features, ..target.clone() }
    }
}

const AMDGPU: Platform = Platform {
    triples: &["amdgcn"],
    cpus: &["tahiti", "fiji", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1200"],
    features: &["", "", "+wavefrontsize64", "+WavefrontSize64", "-wavefrontsize32,+WAVEFRONTSIZE64"],
    layouts: &[""],
    word: 32,
    inputs: &["vgpr0", "vgpr1", "sgpr0", "sgpr1"],
    pointers: &[
        ("vgpr2_vgpr3", 1),
        ("sgpr2_sgpr3", 1),
        ("vgpr4_vgpr5", 1),
        ("sgpr6_sgpr7", 4),
        ("vgpr6", 3),
        ("sgpr8", 5),
        ("vgpr7", 5),
        ("vgpr8_vgpr9", 0),
    ],
    fat_pointers: &[("vgpr12_vgpr13_vgpr14_vgpr15", 8), ("vgpr12_vgpr13_vgpr14_vgpr15_vgpr16", 7)],
    results: &["vgpr0", "vgpr1", "vgpr2"],
    spares: &[("vgpr40_vgpr41", 64), ("vgpr40", 32), ("vgpr41", 32)],
    returns: &[
        "SI_RETURN",
        "SI_RETURN_TO_EPILOG",
        "S_ENDPGM 0",
        "S_SETPC_B64_return $sgpr30_sgpr31",
        "S_SETPC_B64 $sgpr4_sgpr5",
    ],
    sink: Some("S_NOP 0"),
    call: None,
    convention: None,
};

/// What the built-in passes lower.
const BUILT_IN: Platform = Platform { cpus: &mirtv_passes::Lowering::CPUS, features: &[""], ..AMDGPU };

/// What the platforms below have unless they say otherwise.
const CPU: Platform = Platform { cpus: &[""], features: &[""], fat_pointers: &[], sink: None, ..AMDGPU };

const AARCH64: Platform = Platform {
    triples: &["aarch64", "aarch64", "aarch64_be"],
    features: &["", "+v8.9a,+fullfp16"],
    inputs: &["w0", "w1", "w2"],
    pointers: &[("x3", 0), ("x4", 0)],
    results: &["w0", "w1", "w2"],
    spares: &[("x19", 64), ("w19", 32), ("d8", 64), ("s8", 32)],
    returns: &["RET_ReallyLR", "RET $lr", "RET $x9"],
    convention: Some(&convention::AARCH64),
    ..CPU
};

const RV32: Platform = Platform {
    triples: &["riscv32", "riscv32", "riscv32be"],
    features: &[
        "+m,+v,+zfh,+zba,+zbb,+zbs,+zbkb,+zicond",
        "+m,+d,+zba,+zbb,+zbs,+zbkb,+zicond",
        "+M,+Zba,+Zbb,+Zbs",
        "+m",
        "",
    ],
    inputs: &["x10", "x11", "x12"],
    pointers: &[("x13", 0), ("x14", 0)],
    results: &["x10", "x11", "x12"],
    spares: &[("x9", 32), ("x9_h", 16), ("f8_d", 64), ("f8_f", 32)],
    returns: &["PseudoRET"],
    convention: Some(&convention::RISCV),
    ..CPU
};

const RV64: Platform = Platform {
    triples: &["riscv64", "riscv64", "riscv64be"],
    word: 64,
    spares: &[("x9", 64), ("x9_w", 32), ("x9_h", 16)],
    ..RV32
};

const X86: Platform = Platform {
    triples: &["x86_64"],
    cpus: &["", "haswell"],
    inputs: &["edi", "esi", "edx"],
    pointers: &[("rcx", 0), ("r8", 0)],
    results: &["eax", "edx"],
    spares: &[("rbx", 64), ("ebx", 32), ("bx", 16), ("bh", 8)],
    returns: &["RET 0", "RET 8", "RET64"],
    call: Some("CALL64r $r11"),
    ..CPU
};

const ARM: Platform = Platform {
    triples: &["armv7", "armeb"],
    inputs: &["r0", "r1"],
    pointers: &[("r2", 0), ("r3", 0)],
    results: &["r0", "r1"],
    spares: &[("d0", 64), ("s0", 32), ("r4", 32)],
    returns: &["BX_RET 14, $noreg", "MOVPCLR 14, $noreg"],
    ..CPU
};

const MIPS: Platform = Platform {
    triples: &["mips", "mipsel"],
    inputs: &["a0", "a1"],
    pointers: &[("a2", 0), ("a3", 0)],
    results: &["v0", "v1"],
    spares: &[("d0", 64), ("f0", 32)],
    returns: &["RetRA"],
    ..CPU
};

const UNDESCRIBED: Platform =
    Platform { triples: &["xtensa"], layouts: &["e-p:32:32", "E-p:32:32", "e-p:64:64:64:32", ""], returns: &[], ..ARM };
