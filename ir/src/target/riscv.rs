//! RISC-V, of 32 and 64 bits.

use super::Arch;
use super::description::ByteOrder::{Big, Little};
use super::description::Rest::Lost;
use super::description::Width::{Bits, Register, Unknown};
use super::description::{
    Class, Control, Convention, Description, Exit, File, Mask, Role, Space, TableStep, True, Unit, Variant, View,
};

const SOFT_FLOAT: Convention = Convention {
    integers: &["x10", "x11", "x12", "x13", "x14", "x15"],
    integer_results: &["x10", "x11"],
    floats: &["f10", "f11", "f12", "f13", "f14", "f15", "f16", "f17"],
    float_results: &["f10", "f11"],
    float_bits: 0,
    extends_words: true,
};

pub(super) const RISCV: Description = Description {
    arch: Arch::RiscV,
    // The embedded ABIs align the stack to a register only.
    variants: &[
        Variant::new(&["riscv32"], Little, 32).stack_align(4),
        Variant::new(&["riscv64"], Little, 64).stack_align(8),
        Variant::new(&["riscv32be"], Big, 32).stack_align(4),
        Variant::new(&["riscv64be"], Big, 64).stack_align(8),
    ],
    units: Some(&[
        Unit::new("x0", Register).role(Role::Zero),
        Unit::new("x#", Register),
        Unit::new("f#", Bits(64)).file(File::Float),
        Unit::new("v#", Unknown).file(File::Special),
    ]),
    views: &[
        View::low("x#_w", "x#", 32, Lost),
        View::low("x#_h", "x#", 16, Lost),
        View::low("f#_d", "f#", 64, Lost),
        View::low("f#_f", "f#", 32, Lost),
        View::low("f#_h", "f#", 16, Lost),
    ],
    // Nothing that is modelled writes it.
    ambient: &["frm"],
    link: Some("x1"),
    stack_pointer: Some("x2"),
    // x3 and x4 are reserved, for the global pointer and the thread's.
    masks: &[
        Mask::new(&["csr_ilp32_lp64"], &[("x#", 1..=4), ("x#", 8..=9), ("x#", 18..=27)]).of(&SOFT_FLOAT),
        Mask::new(
            &["csr_ilp32f_lp64f"],
            &[("x#", 1..=4), ("x#", 8..=9), ("x#", 18..=27), ("f#_f", 8..=9), ("f#_f", 18..=27)],
        )
        .of(&Convention { float_bits: 32, ..SOFT_FLOAT }),
        Mask::new(
            &["csr_ilp32d_lp64d"],
            &[("x#", 1..=4), ("x#", 8..=9), ("x#", 18..=27), ("f#", 8..=9), ("f#", 18..=27)],
        )
        .of(&Convention { float_bits: 64, ..SOFT_FLOAT }),
        Mask::new(&["csr_ilp32e_lp64e"], &[("x#", 1..=4), ("x#", 8..=9)]).of(&SOFT_FLOAT),
        Mask::new(&["csr_rt_mostregs"], &[("x#", 1..=5), ("x#", 8..=27), ("x#", 29..=31)]),
        Mask::new(&["csr_rt_mostregs_rve"], &[("x#", 1..=5), ("x#", 8..=15)]),
    ],
    callee_flags: &["riscv-call", "riscv-plt"],
    // `gprx0` and `sp` are left out, as a register of those cannot hold just any value.
    classes: &[
        Class::general("gpr", Register),
        Class::general("gprc", Register),
        Class::general("gprc_and_*", Register),
        Class::general("gprjalr*", Register),
        Class::general("gprnox*", Register),
        Class::general("gprtc*", Register),
        Class::general("sr07", Register),
        Class::float("fpr16", 16),
        Class::float("fpr32*", 32),
        Class::float("fpr64*", 64),
    ],
    spaces: &[Space::new(0..=u32::MAX).in_memory(0)],
    scalar_true: Some(True::One),
    vector_true: Some(True::One),
    control: &[
        ("PseudoBR", Control::Jump),
        ("PseudoRET", Control::Return(Exit::Caller, &[])),
        ("PseudoCALL", Control::Call),
        ("PseudoCALLIndirect", Control::Call),
        ("PseudoCALLIndirectNonX7", Control::Call),
        ("PseudoCALLIndirectX7", Control::Call),
        ("PseudoTAIL", Control::TailCall),
        ("PseudoTAILIndirect", Control::TailCall),
        ("PseudoTAILIndirectNonX7", Control::TailCall),
        ("PseudoTAILIndirectX7", Control::TailCall),
        ("ADJCALLSTACKDOWN", Control::OpenCallFrame),
        ("ADJCALLSTACKUP", Control::CloseCallFrame),
    ],
    traps: &["UNIMP", "EBREAK"],
    fences: &["FENCE", "FENCE_TSO", "MEMBARRIER"],
    table_steps: &[
        ("PseudoMovAddr", TableStep::Address),
        ("PseudoLLA", TableStep::Address),
        ("LUI", TableStep::High),
        ("ADDI", TableStep::Low),
        ("ADD", TableStep::Sum),
        ("SH2ADD", TableStep::ScaledSum),
        ("SH3ADD", TableStep::ScaledSum),
        ("SH2ADD_UW", TableStep::ScaledSum),
        ("SH3ADD_UW", TableStep::ScaledSum),
        ("LW", TableStep::Load(4)),
        ("LD", TableStep::Load(8)),
        ("PseudoBRIND", TableStep::Branch),
        ("PseudoBRINDNonX7", TableStep::Branch),
        ("PseudoBRINDX7", TableStep::Branch),
    ],
    ..Description::UNKNOWN
};
