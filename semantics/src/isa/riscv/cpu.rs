//! Which instructions a target has: its XLEN, and the extensions that its CPU and its features give it.
//!
//! Nothing is assumed. A target that names no CPU, or one that is not listed here, has the base set and what its
//! features add, as it has for `llc`.

use mirtv_ir::Target;

use super::table::Instruction;
use crate::{Result, unsupported};
use Extension::*;

/// The extensions that bear on the instructions which are modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extension {
    /// The base set with 16 registers.
    E,
    M,
    Zmmul,
    Zba,
    Zbb,
    Zbs,
    Zbkb,
    /// The least of the vector extensions.
    Zve32x,
}

impl Extension {
    pub(super) const ALL: [Extension; 8] = [E, M, Zmmul, Zba, Zbb, Zbs, Zbkb, Zve32x];

    /// The name of its feature.
    pub(super) fn name(self) -> &'static str {
        match self {
            E => "e",
            M => "m",
            Zmmul => "zmmul",
            Zba => "zba",
            Zbb => "zbb",
            Zbs => "zbs",
            Zbkb => "zbkb",
            Zve32x => "zve32x",
        }
    }
}

/// Features that stand for others. Turning one off leaves those on, as in LLVM.
pub(super) const BUNDLES: &[(&[&str], &[Extension])] = &[
    (&["g", "rva20u64", "rva20s64"], &[M]),
    (&["b"], &[Zba, Zbb, Zbs]),
    (&["zk", "zkn", "zks"], &[Zbkb]),
    (&["v", "zve32f", "zve64x", "zve64f", "zve64d"], &[Zve32x]),
    (&["rva22u64", "rva22s64", "rvb23u64", "rvb23s64", "experimental-rvm23u32"], &[M, Zba, Zbb, Zbs]),
    (&["rva23u64", "rva23s64"], &[M, Zba, Zbb, Zbs, Zve32x]),
];

/// Features that an extension cannot be without, so that it is turned off with them.
const PREREQUISITES: &[(&str, Extension)] = &[("zicsr", Zve32x), ("zvl32b", Zve32x)];

/// CPUs that are alike in all that is modelled.
pub(super) struct Family {
    pub xlen: u32,
    pub extensions: &'static [Extension],
    pub names: &'static [&'static str],
}

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    Family { xlen: 32, extensions: &[], names: &["generic-rv32", "rocket-rv32", "syntacore-scr1-base"] },
    Family { xlen: 32, extensions: &[M], names: &[
        "andes-a25", "andes-a45", "andes-n45", "sifive-e20", "sifive-e21", "sifive-e24", "sifive-e31", "sifive-e34",
        "sifive-e76", "syntacore-scr1-max", "syntacore-scr3-rv32", "syntacore-scr4-rv32", "syntacore-scr5-rv32",
    ] },
    Family { xlen: 32, extensions: &[M, Zba, Zbb, Zbs, Zbkb], names: &["rp2350-hazard3"] },
    Family { xlen: 64, extensions: &[], names: &["generic-rv64", "rocket-rv64"] },
    Family { xlen: 64, extensions: &[M], names: &[
        "andes-ax25", "andes-ax45", "andes-nx45", "sifive-s21", "sifive-s51", "sifive-s54", "sifive-s76",
        "sifive-u54", "sifive-u74", "syntacore-scr3-rv64", "syntacore-scr4-rv64", "syntacore-scr5-rv64",
    ] },
    Family { xlen: 64, extensions: &[M, Zve32x], names: &["andes-ax45mpv"] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb], names: &["mips-p8700", "sifive-p550"] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb, Zve32x], names: &["sifive-x280"] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb, Zbs], names: &["sifive-p450", "veyron-v1"] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb, Zbs, Zve32x], names: &[
        "sifive-p470", "sifive-p670", "sifive-p870", "sifive-x390", "spacemit-x60", "tt-ascalon-d8",
    ] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb, Zbs, Zbkb], names: &["xiangshan-nanhu"] },
    Family { xlen: 64, extensions: &[M, Zba, Zbb, Zbs, Zbkb, Zve32x], names: &[
        "syntacore-scr7", "xiangshan-kunminghu",
    ] },
];

#[derive(Clone, Copy)]
pub(super) struct Cpu {
    /// The width of a general register, by the triple.
    pub xlen: u32,
    /// Whether the target names a CPU of the other width.
    contradicts_triple: bool,
    /// Indexed by [`Extension`].
    extensions: [bool; Extension::ALL.len()],
}

impl Cpu {
    pub(super) fn of(target: &Target) -> Cpu {
        let xlen = target.pointer_bits(0);
        let family = target.cpu().and_then(|name| FAMILIES.iter().find(|family| family.names.contains(&name)));
        let contradicts_triple = family.is_some_and(|family| family.xlen != xlen);
        let mut cpu = Cpu { xlen, contradicts_triple, extensions: Default::default() };
        for &extension in family.map_or(&[][..], |family| family.extensions) {
            cpu.set(extension, true);
        }
        for word in target.features.as_deref().unwrap_or("").split(',') {
            cpu.apply(&word.trim_start_matches(['+', '-']).to_ascii_lowercase(), !word.starts_with('-'));
        }
        cpu
    }

    fn apply(&mut self, feature: &str, is_on: bool) {
        if let Some(extension) = Extension::ALL.into_iter().find(|extension| extension.name() == feature) {
            self.set(extension, is_on);
        } else if is_on && let Some((_, extensions)) = BUNDLES.iter().find(|(names, _)| names.contains(&feature)) {
            extensions.iter().for_each(|&extension| self.set(extension, true));
        } else if !is_on && let Some(&(_, extension)) = PREREQUISITES.iter().find(|(name, _)| *name == feature) {
            self.set(extension, false);
        }
    }

    /// M includes Zmmul.
    fn set(&mut self, extension: Extension, is_on: bool) {
        self.extensions[extension as usize] = is_on;
        match (extension, is_on) {
            (M, true) => self.set(Zmmul, true),
            (Zmmul, false) => self.set(M, false),
            _ => {}
        }
    }

    pub(super) fn has(self, extension: Extension) -> bool {
        self.extensions[extension as usize]
    }

    pub(super) fn registers(self) -> u8 {
        if self.has(E) { 16 } else { 32 }
    }

    pub(super) fn check_has(self, instruction: &Instruction) -> Result<()> {
        if self.contradicts_triple {
            return unsupported("a CPU of another width than the triple");
        }
        if let Some(xlen) = instruction.only_xlen.filter(|&xlen| xlen != self.xlen) {
            return unsupported(format!("only RV{xlen} has it"));
        }
        let any_of = instruction.extensions;
        if any_of.is_empty() || any_of.iter().any(|&extension| self.has(extension)) {
            return Ok(());
        }
        let features: Vec<String> = any_of.iter().map(|extension| format!("+{}", extension.name())).collect();
        unsupported(format!("it needs {}, which the target is not known to have", features.join(" or ")))
    }
}
