//! Architectures of which only enough is known to read generic MIR. Their registers are opaque.

use super::description::ByteOrder::{Big, Little};
use super::description::ReturnOperand::{Always, Immediate, NoRegister, Results};
use super::description::{Control, Description, Exit, True, Variant};

/// `ARMCC::AL`, and the register of an instruction that has no condition.
const ARM_RETURN: Control = Control::Return(Exit::Caller, &[Always(14), NoRegister]);

pub(super) const ARM: Description = Description {
    variants: &[
        Variant::new(&["armeb*", "arm*eb", "thumbeb*", "thumb*eb"], Big, 32).stack_align(4),
        Variant::new(&["arm*", "thumb*"], Little, 32).stack_align(4),
    ],
    scalar_true: Some(True::One),
    control: &[("BX_RET", ARM_RETURN), ("tBX_RET", ARM_RETURN), ("MOVPCLR", ARM_RETURN)],
    ..Description::UNKNOWN
};

pub(super) const MIPS: Description = Description {
    variants: &[
        Variant::new(&["mips", "mipseb", "mipsr6", "mipsisa32r6"], Big, 32).stack_align(8),
        Variant::new(&["mipsel", "mipsr6el", "mipsisa32r6el"], Little, 32).stack_align(8),
        Variant::new(&["mips64", "mips64eb", "mips64r6", "mipsisa64r6"], Big, 64).stack_align(8),
        Variant::new(&["mips64el", "mips64r6el", "mipsisa64r6el"], Little, 64).stack_align(8),
    ],
    zeros: &["zero", "zero_64"],
    scalar_true: Some(True::One),
    control: &[("RetRA", Control::Return(Exit::Caller, &[]))],
    ..Description::UNKNOWN
};

pub(super) const POWERPC: Description = Description {
    variants: &[
        Variant::new(&["powerpc", "powerpcspe", "ppc", "ppc32"], Big, 32).stack_align(16),
        Variant::new(&["powerpcle", "ppcle", "ppc32le"], Little, 32).stack_align(16),
        Variant::new(&["powerpc64", "ppc64", "ppu"], Big, 64).stack_align(16),
        Variant::new(&["powerpc64le", "ppc64le"], Little, 64).stack_align(16),
    ],
    scalar_true: Some(True::One),
    control: &[("BLR", Control::Return(Exit::Caller, &[])), ("BLR8", Control::Return(Exit::Caller, &[]))],
    ..Description::UNKNOWN
};

pub(super) const M68K: Description = Description {
    variants: &[Variant::new(&["m68k"], Big, 32)],
    control: &[
        ("RTS", Control::Return(Exit::Caller, &[])),
        ("RET", Control::Return(Exit::Caller, &[Immediate, Results])),
    ],
    ..Description::UNKNOWN
};

/// Those of which only the byte order and the width of a pointer are known.
pub(super) const REST: Description = Description {
    variants: &[
        Variant::new(&["sparc", "lanai"], Big, 32),
        Variant::new(&["s390x", "systemz", "sparcv9", "sparc64", "bpfeb"], Big, 64),
        Variant::new(&["sparcel", "loongarch32", "wasm32", "nvptx", "hexagon"], Little, 32),
        Variant::new(&["bpfel", "loongarch64", "wasm64", "nvptx64"], Little, 64),
    ],
    ..Description::UNKNOWN
};
