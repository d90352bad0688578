//! The encodings, and the forms that an operation takes in them.

use super::operands::OpName::{self, Clamp, DstSel, DstUnused, NegHi, NegLo, OpSel, OpSelHi, SrcSel};
use super::operands::Place::{self, Immediate, Sgpr, Vgpr};
use super::operands::{Implicit, Ty};
use crate::isa::amdgpu::cpus::Feature::{Sdwa, SdwaScalar, True16, Vop3p};
use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};

/// One way to write an operation.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// What the opcode adds to the operation's name.
    pub suffix: &'static str,
    pub encoding: Encoding,
    pub cpus: Cpus,
    /// The release of LLVM whose `llc` confirms the form. It is less than 22 for a form that has since been dropped.
    pub release: u32,
    pub result_places: &'static [Place],
    /// For each source. The last stands for the rest.
    pub source_places: &'static [&'static [Place]],
    pub modifiers: Modifiers,
    /// Whether the third source is the register of the result. It takes no modifier.
    pub accumulates: bool,
    /// What follows the sources.
    pub fields: &'static [OpName],
    pub uses: &'static [Implicit],
    pub defs: &'static [Implicit],
    /// Implicit definitions that are left with no meaningful value.
    pub clobbers: &'static [Implicit],
    /// What becomes of a 16-bit operand.
    pub half: Ty,
    /// Whether a 16-bit result clears the high half, as `GCNSubtarget::zeroesHigh16BitsOfDest` says. Otherwise that half
    /// keeps what the register held.
    pub zeroes_high_half: bool,
    /// Whether only one scalar value may be read even from gfx10 on.
    pub has_narrow_bus: bool,
}

/// Which sources have their modifiers before them.
#[derive(Clone, Copy)]
pub(crate) enum Modifiers {
    None,
    OfFloats,
    OfAll,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// SOP1, SOP2 and SOPC.
    Scalar,
    /// VOP1, VOP2 and VOPC, in 32 bits. Lane masks are in `$vcc`.
    Short,
    /// VOP3 and VOP3P, in 64 bits.
    Long,
    /// Sub-dword addressing: sources and result are bytes or halves of their registers.
    Sdwa,
    /// A pseudo-instruction that LLVM expands to whatever its operands need.
    Expanded,
    /// SMEM, DS, FLAT and MUBUF.
    Memory,
}

pub(crate) const SGPR: &[Place] = &[Sgpr];
pub(crate) const VGPR: &[Place] = &[Vgpr];
pub(crate) const SCALAR: &[Place] = &[Sgpr, Immediate];
pub(crate) const ANY: &[Place] = &[Vgpr, Sgpr, Immediate];

pub(crate) const SOP: Form = Form {
    suffix: "",
    encoding: Encoding::Scalar,
    cpus: Cpus::ALL,
    release: 22,
    result_places: SGPR,
    source_places: &[SCALAR],
    modifiers: Modifiers::None,
    accumulates: false,
    fields: &[],
    uses: &[],
    defs: &[],
    clobbers: &[],
    half: Ty::B16,
    zeroes_high_half: false,
    has_narrow_bus: false,
};

pub(crate) const E64: Form = Form {
    suffix: "_e64",
    encoding: Encoding::Long,
    result_places: VGPR,
    source_places: &[ANY],
    uses: &[Implicit::Exec],
    ..SOP
};
pub(crate) const E32: Form = Form { suffix: "_e32", encoding: Encoding::Short, source_places: &[ANY, VGPR], ..E64 };
pub(crate) const E64_CLAMP: Form = E64.fields(&[Clamp]);
pub(crate) const E64_MODIFIERS: Form = Form { modifiers: Modifiers::OfAll, ..E64 };
pub(crate) const E64_OP_SEL: Form = E64_MODIFIERS.fields(&[Clamp, OpSel]);
pub(crate) const VECTOR_PSEUDO: Form = Form { suffix: "_PSEUDO", encoding: Encoding::Expanded, ..E64 };

pub(crate) const PACKED: Form = Form {
    suffix: "",
    cpus: since(9).with(Vop3p),
    fields: &[Clamp, OpSel, OpSelHi, NegLo, NegHi],
    half: Ty::Packed,
    ..E64_MODIFIERS
};

/// gfx8 takes the sources of SDWA only from vgprs.
pub(crate) const SDWA_GFX8: Form = Form {
    suffix: "_sdwa",
    encoding: Encoding::Sdwa,
    cpus: only(8).with(Sdwa),
    source_places: &[VGPR],
    fields: &[Clamp, DstSel, DstUnused, SrcSel(0), SrcSel(1)],
    ..E64_MODIFIERS
};
pub(crate) const SDWA: Form =
    Form { cpus: gfx(9..=10).with(Sdwa).with(SdwaScalar), source_places: &[ANY], ..SDWA_GFX8 };

impl Form {
    pub(crate) const fn named(self, suffix: &'static str) -> Form {
        Form { suffix, ..self }
    }

    pub(crate) const fn on(self, cpus: Cpus) -> Form {
        Form { cpus: self.cpus.and(cpus), ..self }
    }

    pub(crate) const fn fields(self, fields: &'static [OpName]) -> Form {
        Form { fields, ..self }
    }

    pub(crate) const fn in_llvm(self, release: u32) -> Form {
        Form { release, ..self }
    }

    /// The 16-bit instructions of gfx8, which gfx9 kept as they were.
    pub(crate) const fn legacy(self) -> Form {
        Form { zeroes_high_half: true, ..self.on(gfx(8..=9)) }
    }

    /// An encoding of gfx11 and later, with 16-bit values in 16-bit registers.
    pub(crate) const fn true16(self, suffix: &'static str) -> Form {
        Form { half: Ty::True16, ..self.fake16(suffix) }
    }

    /// The same with 16-bit values in 32-bit registers.
    pub(crate) const fn fake16(self, suffix: &'static str) -> Form {
        self.named(suffix).on(since(11).with(True16))
    }
}
