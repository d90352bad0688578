//! AArch64.

use super::Arch;
use super::description::ByteOrder::{Big, Little};
use super::description::Rest::Lost;
use super::description::Width::Bits;
use super::description::{
    Class, Control, Convention, Description, Exit, File, Mask, ReturnOperand, Role, Space, SubRegister, TableStep,
    True, Unit, Variant, View,
};

const AAPCS: Convention = Convention {
    integers: &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"],
    integer_results: &["x0", "x1"],
    floats: &["q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7"],
    float_results: &["q0", "q1"],
    float_bits: 128,
    extends_words: false,
};

pub(super) const AARCH64: Description = Description {
    arch: Arch::AArch64,
    variants: &[
        Variant::new(&["aarch64", "arm64", "arm64e", "arm64ec"], Little, 64).stack_align(16),
        Variant::new(&["aarch64_be", "arm64eb"], Big, 64).stack_align(16),
        Variant { register_bits: 64, ..Variant::new(&["aarch64_32", "arm64_32"], Little, 32).stack_align(16) },
    ],
    units: Some(&[
        Unit::new("x#", Bits(64)),
        Unit::new("q#", Bits(128)).file(File::Float),
        Unit::new("sp", Bits(64)),
        Unit::new("xzr", Bits(64)).role(Role::Zero),
        Unit::new("nzcv", Bits(32)).role(Role::Scratch).file(File::Special),
    ]),
    views: &[
        View::low("w#", "x#", 32, Lost),
        View::low("d#", "q#", 64, Lost),
        View::low("s#", "q#", 32, Lost),
        View::low("h#", "q#", 16, Lost),
        View::low("b#", "q#", 8, Lost),
        View::low("wzr", "xzr", 32, Lost),
        View::low("wsp", "sp", 32, Lost),
        View::low("fp", "x29", 64, Lost),
        View::low("lr", "x30", 64, Lost),
    ],
    // Nothing that is modelled writes it.
    ambient: &["fpcr"],
    link: Some("lr"),
    stack_pointer: Some("sp"),
    masks: &[
        Mask::new(&["csr_aarch64_aapcs"], &[("x#", 19..=30), ("d#", 8..=15)]).of(&AAPCS),
        Mask::new(&["csr_aarch64_aapcs_thisreturn"], &[("x#", 0..=0), ("x#", 19..=30), ("d#", 8..=15)]).of(&AAPCS),
        Mask::new(&["csr_aarch64_aavpcs"], &[("x#", 19..=30), ("q#", 8..=23)]),
        Mask::new(&["csr_aarch64_rt_mostregs"], &[("x#", 9..=15), ("x#", 19..=30), ("d#", 8..=15)]),
        Mask::new(&["csr_aarch64_rt_allregs"], &[("x#", 9..=15), ("x#", 19..=30), ("q#", 8..=31)]),
        Mask::new(
            &["csr_aarch64_aapcs_swifttail"],
            &[("x#", 19..=19), ("x#", 21..=21), ("x#", 23..=30), ("d#", 8..=15)],
        ),
        Mask::new(&["csr_aarch64_noneregs"], &[("x#", 29..=30)]),
        Mask::new(&["csr_aarch64_noregs"], &[]),
        // Darwin reserves x18.
        Mask::new(&["csr_darwin_aarch64_aavpcs"], &[("x#", 18..=30), ("q#", 8..=23)]),
        Mask::new(&["csr_darwin_aarch64_rt_mostregs"], &[("x#", 9..=15), ("x#", 18..=30), ("d#", 8..=15)]),
        Mask::new(&["csr_darwin_aarch64_rt_allregs"], &[("x#", 9..=15), ("x#", 18..=30), ("q#", 8..=31)]),
        Mask::new(
            &["csr_darwin_aarch64_aapcs_swifttail"],
            &[("x#", 18..=19), ("x#", 21..=21), ("x#", 23..=30), ("d#", 8..=15)],
        ),
        Mask::new(&["csr_darwin_aarch64_aapcs"], &[("x#", 18..=30), ("d#", 8..=15)]).of(&AAPCS),
        Mask::new(&["csr_darwin_aarch64_aapcs_thisreturn"], &[("x#", 0..=0), ("x#", 18..=30), ("d#", 8..=15)])
            .of(&AAPCS),
    ],
    classes: &[
        Class::general("gpr32*", Bits(32)),
        Class::general("gpr64", Bits(64)),
        Class::general("gpr64a*", Bits(64)),
        Class::general("gpr64common*", Bits(64)),
        Class::general("gpr64noip*", Bits(64)),
        Class::general("gpr64sp", Bits(64)),
        Class::general("gpr64_with_*", Bits(64)),
        Class::general("tcgpr*", Bits(64)),
        Class::general("xseqpairsclass", Bits(128)),
        Class::float("fpr8", 8),
        Class::float("fpr16*", 16),
        Class::float("fpr32*", 32),
        Class::float("fpr64*", 64),
        Class::float("fpr128*", 128),
        // A tuple of `d` registers lies as the `q` registers that hold them do, since `dsub1` names a part of either.
        Class::float("dd", 256),
        Class::float("ddd", 384),
        Class::float("dddd", 512),
        Class::float("qq", 256),
        Class::float("qqq", 384),
        Class::float("qqqq", 512),
    ],
    sub_registers: &[
        SubRegister::new("sub_32", 0, 32).losing_rest_of(64),
        SubRegister::new("bsub", 0, 8).losing_rest_of(128),
        SubRegister::new("hsub", 0, 16).losing_rest_of(128),
        SubRegister::new("ssub", 0, 32).losing_rest_of(128),
        SubRegister::new("dsub", 0, 64).losing_rest_of(128),
        SubRegister::new("dsub0", 0, 64).losing_rest_of(128),
        SubRegister::new("dsub1", 128, 64).losing_rest_of(128),
        SubRegister::new("dsub2", 256, 64).losing_rest_of(128),
        SubRegister::new("dsub3", 384, 64).losing_rest_of(128),
        SubRegister::new("qsub#", 0, 128),
        SubRegister::new("sube64", 0, 64),
        SubRegister::new("subo64", 64, 64),
    ],
    spaces: &[Space::new(0..=255).in_memory(0), Space::new(270..=271).bits(32), Space::new(272..=272).bits(64)],
    memory_hints: &["\"aarch64-suppress-pair\"", "\"aarch64-strided-access\""],
    scalar_true: Some(True::One),
    vector_true: Some(True::AllOnes),
    control: &[
        ("RET_ReallyLR", Control::Return(Exit::Caller, &[])),
        ("RET", Control::Return(Exit::Caller, &[ReturnOperand::Address])),
        // LLVM's tests of its selection patterns end in this.
        ("PATCHABLE_RET", Control::Return(Exit::Caller, &[ReturnOperand::Results])),
        ("B", Control::Jump),
        ("BL", Control::Call),
        ("BLR", Control::Call),
        ("BLRNoIP", Control::Call),
        ("TCRETURNdi", Control::TailCall),
        ("TCRETURNri", Control::TailCall),
        ("TCRETURNriALL", Control::TailCall),
        ("TCRETURNriBTI", Control::TailCall),
        ("TCRETURNrinotx16", Control::TailCall),
        ("TCRETURNrix16x17", Control::TailCall),
        ("TCRETURNrix17", Control::TailCall),
        ("ADJCALLSTACKDOWN", Control::OpenCallFrame),
        ("ADJCALLSTACKUP", Control::CloseCallFrame),
    ],
    traps: &["BRK"],
    fences: &["DMB", "MEMBARRIER"],
    table_steps: &[
        ("MOVaddrJT", TableStep::Address),
        ("JumpTableDest32", TableStep::Lookup),
        ("BR", TableStep::Branch),
    ],
    ..Description::UNKNOWN
};
