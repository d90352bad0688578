//! X86, of 32 and 64 bits.

use std::ops::RangeInclusive;

use super::Arch;
use super::description::ByteOrder::Little;
use super::description::Rest::{Kept, Lost};
use super::description::ReturnOperand::{Immediate, Results};
use super::description::TableStep::{Address, Branch, Load, Sum};
use super::description::Width::{Bits, Register};
use super::description::{
    Class, Control, Convention, Description, Exit, File, Mask, Role, Space, SubRegister, True, Unit, Variant, View,
};

const fn high_byte(name: &'static str, unit: &'static str) -> View {
    View { name, unit, low: 8, bits: 8, rest: Kept }
}

const SYSTEM_V: Convention = Convention {
    integers: &["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
    integer_results: &["rax", "rdx"],
    floats: &["zmm0", "zmm1", "zmm2", "zmm3", "zmm4", "zmm5", "zmm6", "zmm7"],
    float_results: &["zmm0", "zmm1"],
    float_bits: 128,
    extends_words: false,
};

/// For a register with no number.
const ONE: RangeInclusive<u32> = 0..=0;

pub(super) const X86: Description = Description {
    arch: Arch::X86,
    variants: &[
        Variant::new(&["x86_64", "amd64", "x86_64h"], Little, 64).stack_align(16),
        Variant::new(&["i#", "x86"], Little, 32).stack_align(4),
    ],
    units: Some(&[
        // Products, quotients and shifts have operands in these three.
        Unit::new("rax", Register).role(Role::Scratch),
        Unit::new("rcx", Register).role(Role::Scratch),
        Unit::new("rdx", Register).role(Role::Scratch),
        Unit::new("rbx", Register),
        Unit::new("rsi", Register),
        Unit::new("rdi", Register),
        Unit::new("rbp", Register),
        Unit::new("rsp", Register),
        Unit::new("r#", Bits(64)),
        Unit::new("zmm#", Bits(512)).file(File::Float),
        Unit::new("fp#", Bits(80)).file(File::Special),
        Unit::new("eflags", Bits(32)).role(Role::Scratch).file(File::Special),
    ]),
    views: &[
        View::low("eax", "rax", 32, Lost),
        View::low("ax", "rax", 16, Kept),
        View::low("al", "rax", 8, Kept),
        high_byte("ah", "rax"),
        View::low("ebx", "rbx", 32, Lost),
        View::low("bx", "rbx", 16, Kept),
        View::low("bl", "rbx", 8, Kept),
        high_byte("bh", "rbx"),
        View::low("ecx", "rcx", 32, Lost),
        View::low("cx", "rcx", 16, Kept),
        View::low("cl", "rcx", 8, Kept),
        high_byte("ch", "rcx"),
        View::low("edx", "rdx", 32, Lost),
        View::low("dx", "rdx", 16, Kept),
        View::low("dl", "rdx", 8, Kept),
        high_byte("dh", "rdx"),
        View::low("esi", "rsi", 32, Lost),
        View::low("si", "rsi", 16, Kept),
        View::low("sil", "rsi", 8, Kept),
        View::low("edi", "rdi", 32, Lost),
        View::low("di", "rdi", 16, Kept),
        View::low("dil", "rdi", 8, Kept),
        View::low("ebp", "rbp", 32, Lost),
        View::low("bp", "rbp", 16, Kept),
        View::low("bpl", "rbp", 8, Kept),
        View::low("esp", "rsp", 32, Lost),
        View::low("sp", "rsp", 16, Kept),
        View::low("spl", "rsp", 8, Kept),
        View::low("r#d", "r#", 32, Lost),
        View::low("r#w", "r#", 16, Kept),
        View::low("r#b", "r#", 8, Kept),
        View::low("xmm#", "zmm#", 128, Lost),
        View::low("ymm#", "zmm#", 256, Lost),
    ],
    // No modelled instruction touches the shadow stack, but for a call and its return. None writes the modes, or a segment.
    ambient: &["ssp", "mxcsr", "fs"],
    stack_pointer: Some("rsp"),
    masks: &[
        Mask::new(&["csr_64"], &[("rbx", ONE), ("rbp", ONE), ("r#", 12..=15)]).of(&SYSTEM_V),
        Mask::new(&["csr_64_swifttail"], &[("rbx", ONE), ("rbp", ONE), ("r12", ONE), ("r15", ONE)]),
        Mask::new(&["csr_64_noneregs"], &[("rbp", ONE)]),
        Mask::new(
            &["csr_64_mostregs"],
            &[
                ("rbx", ONE),
                ("rcx", ONE),
                ("rdx", ONE),
                ("rsi", ONE),
                ("rdi", ONE),
                ("rbp", ONE),
                ("r#", 8..=15),
                ("xmm#", 0..=15),
            ],
        ),
        Mask::new(
            &["csr_win64"],
            &[("rbx", ONE), ("rsi", ONE), ("rdi", ONE), ("rbp", ONE), ("r#", 12..=15), ("xmm#", 6..=15)],
        ),
        Mask::new(&["csr_32"], &[("ebx", ONE), ("esi", ONE), ("edi", ONE), ("ebp", ONE)]),
    ],
    callee_flags: &["x86-plt"],
    classes: &[
        Class::general("gr8*", Bits(8)),
        Class::general("gr16*", Bits(16)),
        Class::general("gr32*", Bits(32)),
        Class::general("gr64*", Bits(64)),
        Class::general("low32_addr_access*", Bits(32)),
        Class::float("fr16*", 16),
        Class::float("fr32*", 32),
        Class::float("fr64*", 64),
        Class::float("vr128*", 128),
        Class::float("vr256*", 256),
        Class::float("vr512*", 512),
    ],
    sub_registers: &[
        SubRegister::new("sub_8bit", 0, 8),
        SubRegister::new("sub_8bit_hi", 8, 8),
        SubRegister::new("sub_16bit", 0, 16),
        SubRegister::new("sub_32bit", 0, 32).losing_rest_of(64),
        SubRegister::new("sub_xmm", 0, 128).losing_rest_of(512),
        SubRegister::new("sub_ymm", 0, 256).losing_rest_of(512),
    ],
    spaces: &[Space::new(0..=255).in_memory(0), Space::new(270..=271).bits(32), Space::new(272..=272).bits(64)],
    scalar_true: Some(True::One),
    vector_true: Some(True::AllOnes),
    control: &[
        ("RET", Control::Return(Exit::Caller, &[Immediate, Results])),
        ("RET32", Control::Return(Exit::Caller, &[Results])),
        ("RET64", Control::Return(Exit::Caller, &[Results])),
        ("RETL", Control::Return(Exit::Caller, &[Results])),
        ("RETQ", Control::Return(Exit::Caller, &[Results])),
        ("JMP_1", Control::Jump),
        ("CALLpcrel32", Control::Call),
        ("CALL64pcrel32", Control::Call),
        ("CALL32r", Control::Call),
        ("CALL64r", Control::Call),
        ("CALL32m", Control::Call),
        ("CALL64m", Control::Call),
        ("TCRETURNdi", Control::TailCall),
        ("TCRETURNdi64", Control::TailCall),
        ("TCRETURNri", Control::TailCall),
        ("TCRETURNri64", Control::TailCall),
        ("TCRETURNmi", Control::TailCall),
        ("TCRETURNmi64", Control::TailCall),
        ("ADJCALLSTACKDOWN32", Control::OpenCallFrame),
        ("ADJCALLSTACKDOWN64", Control::OpenCallFrame),
        ("ADJCALLSTACKUP32", Control::CloseCallFrame),
        ("ADJCALLSTACKUP64", Control::CloseCallFrame),
    ],
    traps: &["TRAP", "INT3"],
    fences: &["MFENCE", "MEMBARRIER"],
    table_steps: &[
        ("LEA64r", Address),
        ("MOV64ri", Address),
        ("MOV32ri64", Address),
        ("MOVSX64rm32", Load(4)),
        ("MOV64rm", Load(8)),
        ("ADD64rr", Sum),
        ("JMP32r", Branch),
        ("JMP32m", Branch),
        ("JMP64r", Branch),
        ("JMP64m", Branch),
        ("JMP32r_NT", Branch),
        ("JMP32m_NT", Branch),
        ("JMP64r_NT", Branch),
        ("JMP64m_NT", Branch),
    ],
    ..Description::UNKNOWN
};
