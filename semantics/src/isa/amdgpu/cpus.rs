//! The processors, their features, and sets of them.

use std::ops::RangeInclusive;

use mirtv_ir::Target;

use self::Feature::*;
use crate::{OrUnsupported, Result, unsupported};

/// A processor as `-mcpu` and `-mattr` describe it.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    /// 6 to 12.
    pub(super) generation: u32,
    /// Lanes in a wave.
    pub(super) wave: u32,
    features: Features,
}

/// The subtarget features of LLVM that a modelled instruction depends on.
#[derive(Clone, Copy)]
pub(super) enum Feature {
    AddNoCarry,
    AddSubU64,
    BitOp3,
    DeepLearning,
    /// Whether the registers may have error correction.
    ErrorCorrection,
    FlatAtomicAddF32,
    FmaMix,
    FmacF64,
    Gfx90a,
    Gfx940,
    /// The first processors of gfx10. No feature of LLVM names them.
    Gfx1010,
    Gfx1030,
    Gfx1250,
    Insts16,
    IntClamp,
    InlineInv2Pi,
    Literals64,
    LshlAddU64,
    MadMacF32,
    MadMix,
    Matrix,
    Minimum3,
    Movrel,
    PackedConversion,
    PackedF32,
    PackedMinimum3,
    PseudoScalar,
    ScalarFloats,
    Sdwa,
    SdwaScalar,
    SdwaSdst,
    Tanh,
    True16,
    VgprIndexMode,
    Vop3Literal,
    Vop3p,
    /// Follows from the size of the wave.
    Wave64,
}

/// Each feature's name in `-mattr`, and the generations in which every processor has it.
const FEATURES: &[(Feature, &str, &[u32])] = &[
    (AddNoCarry, "add-no-carry-insts", &[9, 10, 11, 12]),
    (AddSubU64, "add-sub-u64-insts", &[]),
    (BitOp3, "bitop3-insts", &[]),
    (DeepLearning, "dl-insts", &[10, 11, 12]),
    (ErrorCorrection, "sramecc", &[]),
    (FlatAtomicAddF32, "flat-atomic-fadd-f32-inst", &[]),
    (FmaMix, "fma-mix-insts", &[10, 11, 12]),
    (FmacF64, "fmacf64-inst", &[]),
    (Gfx90a, "gfx90a-insts", &[]),
    (Gfx940, "gfx940-insts", &[]),
    (Gfx1030, "gfx10-3-insts", &[11, 12]),
    (Gfx1250, "gfx1250-insts", &[]),
    (Insts16, "16-bit-insts", &[8, 9, 10, 11, 12]),
    (IntClamp, "int-clamp-insts", &[8, 9, 10, 11, 12]),
    (InlineInv2Pi, "inv-2pi-inline-imm", &[8, 9, 10, 11, 12]),
    (Literals64, "64-bit-literals", &[]),
    (LshlAddU64, "lshl-add-u64-inst", &[]),
    (MadMacF32, "mad-mac-f32-insts", &[6, 7, 8]),
    (MadMix, "mad-mix-insts", &[]),
    (Matrix, "mai-insts", &[]),
    (Minimum3, "minimum3-maximum3-f32", &[12]),
    (Movrel, "movrel", &[6, 7, 8, 10, 11, 12]),
    (PackedConversion, "cvt-pk-f16-f32-inst", &[]),
    (PackedF32, "packed-fp32-ops", &[]),
    (PackedMinimum3, "minimum3-maximum3-pkf16", &[]),
    (PseudoScalar, "pseudo-scalar-trans", &[12]),
    (ScalarFloats, "salu-float", &[12]),
    (Sdwa, "sdwa", &[8, 9, 10]),
    (SdwaScalar, "sdwa-scalar", &[9, 10]),
    (SdwaSdst, "sdwa-sdst", &[9, 10]),
    (Tanh, "tanh-insts", &[]),
    (True16, "true16", &[11, 12]),
    (VgprIndexMode, "vgpr-index-mode", &[8, 9]),
    (Vop3Literal, "vop3-literal", &[10, 11, 12]),
    (Vop3p, "vop3p", &[9, 10, 11, 12]),
];

/// The features that stand for a whole generation.
const GENERATIONS: &[(&str, u32)] = &[
    ("southern-islands", 6),
    ("sea-islands", 7),
    ("volcanic-islands", 8),
    ("gfx9", 9),
    ("gfx10", 10),
    ("gfx11", 11),
    ("gfx12", 12),
];

/// Processors that are alike in all that is modelled.
struct Family {
    generation: u32,
    /// Beyond those of the generation.
    features: Features,
    names: &'static [&'static str],
}

const fn family(generation: u32, features: &'static [Feature], names: &'static [&'static str]) -> Family {
    Family { generation, features: Features::NONE, names }.and(features)
}

impl Family {
    const fn and(self, features: &[Feature]) -> Family {
        match features {
            [] => self,
            [first, rest @ ..] => Family { features: self.features.with(*first), ..self }.and(rest),
        }
    }
}

/// Every processor that some release from LLVM 14 to 22 knows.
const FAMILIES: &[Family] = &[
    family(6, &[], &["generic", "gfx600", "gfx601", "gfx602", "tahiti", "pitcairn", "verde", "oland", "hainan"]),
    family(7, &[], &["gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705"]),
    family(7, &[], &["generic-hsa", "kaveri", "hawaii", "kabini", "mullins", "bonaire"]),
    family(8, &[], &["gfx801", "gfx802", "gfx803", "gfx805", "gfx810"]),
    family(8, &[], &["carrizo", "iceland", "tonga", "fiji", "polaris10", "polaris11", "stoney", "tongapro"]),
    family(9, &[MadMacF32], &["gfx9-generic"]),
    family(9, &[MadMacF32, MadMix], &["gfx900", "gfx902", "gfx909", "gfx90c"]),
    family(9, &[MadMacF32, FmaMix], &["gfx904"]),
    family(9, &[MadMacF32, FmaMix, DeepLearning, ErrorCorrection], &["gfx906"]),
    family(9, &[MadMacF32, FmaMix, DeepLearning, Matrix], &["gfx908"]).and(&[ErrorCorrection]),
    family(9, &[MadMacF32, FmaMix, DeepLearning, Matrix, Gfx90a, FmacF64, PackedF32], &["gfx90a"])
        .and(&[ErrorCorrection]),
    family(9, OF_GFX940, &["gfx940", "gfx941", "gfx942", "gfx9-4-generic"]),
    family(9, OF_GFX940, &["gfx950"]).and(&[BitOp3, Minimum3, PackedMinimum3, PackedConversion]),
    family(10, &[Gfx1010, MadMacF32], &["gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic"]),
    family(10, &[Gfx1030], &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"]),
    family(10, &[Gfx1030], &["gfx10-3-generic"]),
    family(11, &[], &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"]),
    family(11, &[ScalarFloats], &["gfx1150", "gfx1151", "gfx1152", "gfx1153"]),
    family(12, &[], &["gfx1200", "gfx1201", "gfx12-generic"]),
    family(12, &[Gfx1250, AddSubU64, BitOp3, Literals64, LshlAddU64], &["gfx1250", "gfx1251"]).and(&[
        FmacF64,
        PackedF32,
        PackedMinimum3,
        PackedConversion,
        Tanh,
        ErrorCorrection,
    ]),
];

const OF_GFX940: &[Feature] =
    &[FmaMix, DeepLearning, Matrix, Gfx90a, FmacF64, PackedF32, Gfx940, LshlAddU64, ErrorCorrection, FlatAtomicAddF32];

pub(crate) fn knows_cpu(target: &Target) -> bool {
    family_of(target).is_some()
}

/// Only of the features that calling conventions go by.
pub(crate) fn has_feature(target: &Target, name: &str) -> Option<bool> {
    let generation = family_of(target)?.generation;
    match name {
        "16-bit-insts" => Some(generation >= 8),
        "southern-islands" => Some(generation == 6),
        _ => None,
    }
}

fn family_of(target: &Target) -> Option<&'static Family> {
    let name = target.cpu()?;
    FAMILIES.iter().find(|family| family.names.contains(&name))
}

impl Gpu {
    pub(crate) fn new(target: &Target) -> Result<Gpu> {
        let cpu = target.cpu().unwrap_or("");
        let family = family_of(target).or_unsupported(format_args!("the CPU {cpu}"))?;
        let generation = family.generation;
        for &(name, named) in GENERATIONS {
            if target.feature(name).is_some_and(|is_on| is_on != (named == generation)) {
                return unsupported(format!("the feature {name}, which changes the generation of {cpu}"));
            }
        }
        let of_family = family.features;
        let sizes: &[u32] = match generation {
            ..=9 => &[64],
            _ if of_family.has(Gfx1250) => &[32],
            _ => &[32, 64],
        };
        let wave = wave_size(target, sizes)?;
        let mut features = of_family.set(Wave64, wave == 64);
        for &(feature, name, generations) in FEATURES {
            let is_default = generations.contains(&generation) || of_family.has(feature);
            features = features.set(feature, target.feature(name).unwrap_or(is_default));
        }
        Ok(Gpu { generation, wave, features })
    }

    pub(super) fn may_correct_errors(self) -> bool {
        self.features.has(ErrorCorrection)
    }

    /// Whether a flat pointer to private memory holds the lane's number, and so reaches that of any lane.
    pub(super) fn has_global_scratch(self) -> bool {
        self.is_among(Cpus::GFX1250)
    }

    pub(super) fn is_among(self, cpus: Cpus) -> bool {
        (cpus.first..=cpus.last).contains(&self.generation)
            && self.features.includes(cpus.features)
            && self.features.0 & cpus.lacking.0 == 0
    }
}

/// `possible` begins with the default. As in LLVM, turning a size off chooses no other.
fn wave_size(target: &Target, possible: &[u32]) -> Result<u32> {
    let sizes = [("wavefrontsize16", 16), ("wavefrontsize32", 32), ("wavefrontsize64", 64)];
    let is_missed = |name| fault!(FeaturesNeedLowerCase) && !target.features.iter().any(|all| all.contains(name));
    let is_stated = |name| target.feature(name) == Some(true) && !is_missed(name);
    let mut stated = sizes.into_iter().filter(|&(name, _)| is_stated(name)).map(|(_, size)| size);
    match (stated.next(), stated.next()) {
        (None, _) => Ok(possible[0]),
        (Some(size), None) if possible.contains(&size) => Ok(size),
        (Some(size), None) => unsupported(format!("a wave of {size} lanes on {}", target.cpu().unwrap_or(""))),
        (Some(_), Some(_)) => unsupported("more than one wave size"),
    }
}

/// The processors of some generations that have some features, and lack others.
#[derive(Clone, Copy)]
pub(super) struct Cpus {
    first: u32,
    last: u32,
    features: Features,
    lacking: Features,
}

pub(super) const fn gfx(generations: RangeInclusive<u32>) -> Cpus {
    Cpus { first: *generations.start(), last: *generations.end(), features: Features::NONE, lacking: Features::NONE }
}

pub(super) const fn since(generation: u32) -> Cpus {
    gfx(generation..=u32::MAX)
}

pub(super) const fn only(generation: u32) -> Cpus {
    gfx(generation..=generation)
}

impl Cpus {
    pub(super) const ALL: Cpus = since(6);
    pub(super) const GFX1250: Cpus = only(12).with(Gfx1250);

    pub(super) const fn with(self, feature: Feature) -> Cpus {
        Cpus { features: self.features.with(feature), ..self }
    }

    pub(super) const fn without(self, feature: Feature) -> Cpus {
        Cpus { lacking: self.lacking.with(feature), ..self }
    }

    pub(super) fn is_empty(self) -> bool {
        self.first > self.last || self.features.0 & self.lacking.0 != 0
    }

    /// Those that are in both sets.
    pub(super) const fn and(self, other: Cpus) -> Cpus {
        Cpus {
            first: if self.first > other.first { self.first } else { other.first },
            last: if self.last < other.last { self.last } else { other.last },
            features: Features(self.features.0 | other.features.0),
            lacking: Features(self.lacking.0 | other.lacking.0),
        }
    }
}

#[derive(Clone, Copy)]
struct Features(u64);

impl Features {
    const NONE: Features = Features(0);

    const fn with(self, feature: Feature) -> Features {
        Features(self.0 | 1 << feature as u32)
    }

    fn set(self, feature: Feature, is_on: bool) -> Features {
        if is_on { self.with(feature) } else { Features(self.0 & !Features::NONE.with(feature).0) }
    }

    fn has(self, feature: Feature) -> bool {
        self.includes(Features::NONE.with(feature))
    }

    fn includes(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }
}
