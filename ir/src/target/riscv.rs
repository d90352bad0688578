//! RISC-V, of 32 and 64 bits.

use super::Arch;
use super::description::Bank::Uniform;
use super::description::ByteOrder::{Big, Little};
use super::description::Rest::Lost;
use super::description::Width::{Bits, Register, Unknown};
use super::description::{Class, Control, Convention, Description, Exit, Mask, Role, Space, True, Unit, Variant, View};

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
        Unit::new("f#", Bits(64)),
        Unit::new("v#", Unknown),
    ]),
    views: &[
        View::low("x#_w", "x#", 32, Lost),
        View::low("x#_h", "x#", 16, Lost),
        View::low("f#_d", "f#", 64, Lost),
        View::low("f#_f", "f#", 32, Lost),
        View::low("f#_h", "f#", 16, Lost),
    ],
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
    // Only classes of whole general registers, which is how an integer instruction knows its operands. `gprx0` and `sp`
    // are left out, as a register of those cannot hold just any value.
    classes: &[
        Class::new("gpr", Register, Uniform),
        Class::new("gprc", Register, Uniform),
        Class::new("gprc_and_*", Register, Uniform),
        Class::new("gprjalr*", Register, Uniform),
        Class::new("gprnox*", Register, Uniform),
        Class::new("gprtc*", Register, Uniform),
        Class::new("sr07", Register, Uniform),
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
    ..Description::UNKNOWN
};
