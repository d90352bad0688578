//! AMDGPU, from gfx6 on.

use super::Arch;
use super::description::Bank::{LaneBit, PerLane, Uniform};
use super::description::ReturnOperand::{Address, Immediate, Results};
use super::description::Width::{Bits, LaneMask, Numbered, Unknown};
use super::description::{
    ByteOrder, Class, Control, Description, Exit, Mask, Preserved, Rest, Role, Space, SubRegister, True, Unit, Variant,
    View,
};

const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const REGION: u32 = 2;
const LOCAL: u32 = 3;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;
const CONSTANT_32: u32 = 6;

const fn half(name: &'static str, unit: &'static str, low: u32) -> View {
    View { name, unit, low, bits: 16, rest: Rest::Kept }
}

/// Every convention preserves every other run of eight.
const VGPRS: Preserved = &[
    ("vgpr#", 40..=47),
    ("vgpr#", 56..=63),
    ("vgpr#", 72..=79),
    ("vgpr#", 88..=95),
    ("vgpr#", 104..=111),
    ("vgpr#", 120..=127),
    ("vgpr#", 136..=143),
    ("vgpr#", 152..=159),
    ("vgpr#", 168..=175),
    ("vgpr#", 184..=191),
    ("vgpr#", 200..=207),
    ("vgpr#", 216..=223),
    ("vgpr#", 232..=239),
    ("vgpr#", 248..=255),
];
const AGPRS: Preserved = &[("agpr#", 32..=255)];
/// Before LLVM 21, also those between.
const SGPRS: Preserved =
    &[("sgpr#", 30..=39), ("sgpr#", 48..=55), ("sgpr#", 64..=71), ("sgpr#", 80..=87), ("sgpr#", 96..=105)];
const SGPRS_OF_GRAPHICS: Preserved = &[("sgpr#", 4..=31), ("sgpr#", 64..=105)];

pub(super) const AMDGPU: Description = Description {
    arch: Arch::Amdgpu,
    variants: &[Variant { register_bits: 32, ..Variant::new(&["amdgcn"], ByteOrder::Little, 64).stack_align(16) }],
    units: Some(&[
        Unit::new("vgpr#", Bits(32)).per_lane(),
        Unit::new("sgpr#", Bits(32)),
        Unit::new("agpr#", Bits(32)).per_lane(),
        Unit::new("ttmp#", Bits(32)),
        Unit::new("scc", Bits(1)).role(Role::Scratch),
        Unit::new("vcc_lo", Bits(32)).role(Role::Scratch),
        Unit::new("vcc_hi", Bits(32)).role(Role::Scratch),
        Unit::new("m0", Bits(32)).role(Role::Scratch),
        Unit::new("exec_lo", Bits(32)).role(Role::Fixed),
        Unit::new("exec_hi", Bits(32)).role(Role::Fixed),
        Unit::new("sgpr_null", Bits(32)).role(Role::Zero),
        Unit::new("sp_reg", Bits(32)),
        Unit::new("fp_reg", Bits(32)),
        Unit::new("private_rsrc_reg", Bits(128)).role(Role::Fixed),
        Unit::new("src_shared_base_lo", Bits(32)).role(Role::Fixed),
        Unit::new("src_shared_base_hi", Bits(32)).role(Role::Fixed),
        Unit::new("src_private_base_lo", Bits(32)).role(Role::Fixed),
        Unit::new("src_private_base_hi", Bits(32)).role(Role::Fixed),
    ]),
    zeros: &[],
    views: &[
        half("vgpr#_lo16", "vgpr#", 0),
        half("vgpr#_hi16", "vgpr#", 16),
        half("sgpr#_lo16", "sgpr#", 0),
        half("sgpr#_hi16", "sgpr#", 16),
        half("agpr#_lo16", "agpr#", 0),
        half("agpr#_hi16", "agpr#", 16),
        half("ttmp#_lo16", "ttmp#", 0),
    ],
    groups: &[
        ("vcc", &["vcc_lo", "vcc_hi"]),
        ("exec", &["exec_lo", "exec_hi"]),
        ("src_shared_base", &["src_shared_base_lo", "src_shared_base_hi"]),
        ("src_private_base", &["src_private_base_lo", "src_private_base_hi"]),
    ],
    has_tuples: true,
    // The machine knows which lanes are active, the mode of floating point, and where scratch memory lies.
    ambient: &["exec", "exec_lo", "mode", "flat_scr"],
    active_lanes: &["exec", "exec_lo", "exec_hi"],
    lane_conditions: Some("vcc_lo"),
    handed_to_callees: &["sgpr0", "sgpr1", "sgpr2", "sgpr3", "private_rsrc_reg", "sp_reg", "fp_reg"],
    link: Some("sgpr30_sgpr31"),
    stack_pointer: Some("sgpr32"),
    stack_grows_up: true,
    masks: &[
        Mask::joined(&["csr_amdgpu"], &[SGPRS, VGPRS]),
        Mask::joined(&["csr_amdgpu_gfx90ainsts"], &[SGPRS, VGPRS, AGPRS]),
        Mask::joined(&["csr_amdgpu_si_gfx"], &[SGPRS_OF_GRAPHICS, VGPRS]),
        Mask::joined(&["csr_amdgpu_si_gfx_gfx90ainsts"], &[SGPRS_OF_GRAPHICS, VGPRS, AGPRS]),
    ],
    callee_flags: &[],
    names_callee_twice: true,
    reserves_call_frames: true,
    placeholders: &["sp_reg", "fp_reg", "private_rsrc_reg"],
    reserving_keys: &["scratchRSrcReg"],
    classes: &[
        Class::new("vgpr", Unknown, PerLane),
        Class::new("sgpr", Unknown, Uniform),
        Class::new("agpr", Unknown, PerLane),
        Class::new("vcc", Unknown, LaneBit),
        Class::new("vreg_1", Bits(1), LaneBit),
        Class::new("sreg_1", LaneMask, Uniform),
        Class::new("sreg_1_*", LaneMask, Uniform),
        Class::new("vgpr_#*", Numbered, PerLane),
        Class::new("vgpr_lo16", Bits(16), PerLane),
        Class::new("vgpr_hi16", Bits(16), PerLane),
        Class::new("vreg_#*", Numbered, PerLane),
        Class::new("sreg_#*", Numbered, Uniform),
        Class::new("sreg_lo16*", Bits(16), Uniform),
        Class::new("sgpr_#*", Numbered, Uniform),
        Class::new("sgpr_lo16", Bits(16), Uniform),
        Class::new("ccr_sgpr_64*", Bits(64), Uniform),
        Class::new("gfx_ccr_sgpr_64*", Bits(64), Uniform),
        Class::new("ttmp_#*", Numbered, Uniform),
        Class::new("agpr_#*", Numbered, PerLane),
        Class::new("agpr_lo16", Bits(16), PerLane),
        Class::new("areg_#*", Numbered, PerLane),
        Class::new("av_#*", Numbered, PerLane),
    ],
    sub_registers: &[
        SubRegister::new("sub#", 0, 32),
        SubRegister::new("lo16", 0, 16),
        SubRegister::new("hi16", 16, 16),
    ],
    spaces: &[
        Space { is_per_lane: true, windows: &[LOCAL, PRIVATE], ..Space::new(FLAT..=FLAT).in_memory(GLOBAL) },
        Space::new(GLOBAL..=GLOBAL).in_memory(GLOBAL),
        Space::new(REGION..=REGION).bits(32).in_memory(REGION),
        Space::new(LOCAL..=LOCAL).bits(32).in_memory(LOCAL),
        Space::new(CONSTANT..=CONSTANT).in_memory(GLOBAL).constant(),
        Space { is_per_lane: true, ..Space::new(PRIVATE..=PRIVATE).bits(32).in_memory(PRIVATE) },
        Space::new(CONSTANT_32..=CONSTANT_32).bits(32).in_memory(GLOBAL).constant(),
        // Buffer pointers: a resource with an offset, a resource alone, and one with an index and an offset.
        Space::new(7..=7).bits(160).index_bits(32),
        Space::new(8..=8).bits(128).index_bits(48),
        Space::new(9..=9).bits(192).index_bits(32),
    ],
    memory_hints: &["\"amdgpu-noclobber\"", "\"amdgpu-last-use\""],
    stack_space: PRIVATE,
    scalar_true: Some(True::One),
    vector_true: Some(True::One),
    control: &[
        ("S_ENDPGM", Control::Return(Exit::End, &[Immediate])),
        ("SI_RETURN", Control::Return(Exit::Caller, &[])),
        ("SI_RETURN_TO_EPILOG", Control::Return(Exit::Epilog, &[Results])),
        ("S_SETPC_B64", Control::Return(Exit::Caller, &[Address])),
        ("S_SETPC_B64_return", Control::Return(Exit::Caller, &[Address])),
        ("S_NOP", Control::Sink),
        ("S_BRANCH", Control::Jump),
        ("SI_CALL", Control::Call),
        ("G_SI_CALL", Control::Call),
        ("SI_TCRETURN", Control::TailCall),
        ("SI_TCRETURN_GFX", Control::TailCall),
        ("ADJCALLSTACKUP", Control::OpenCallFrame),
        ("ADJCALLSTACKDOWN", Control::CloseCallFrame),
    ],
    fences: &["ATOMIC_FENCE"],
    barriers: &[
        "llvm.amdgcn.s.barrier",
        "llvm.amdgcn.s.barrier.signal",
        "llvm.amdgcn.s.barrier.wait",
        "llvm.amdgcn.wave.barrier",
        "S_BARRIER",
        "S_BARRIER_SIGNAL_IMM",
        "S_BARRIER_WAIT",
        "WAVE_BARRIER",
    ],
    ..Description::UNKNOWN
};
