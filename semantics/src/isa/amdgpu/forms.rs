//! The encodings, and how one of them lays out the operands of an operation.

use mirtv_ir::FloatFormat::{Half, Single};

use super::cpus::Feature::{Sdwa, SdwaScalar, True16, Vop3p};
use super::cpus::{Cpus, gfx, only, since};
use super::instruction::Name::{Clamp, DstSel, DstUnused, NegHi, NegLo, OpSel, OpSelHi, SrcSel};
use super::instruction::Place::{Immediate, Sgpr, Vgpr};
use super::instruction::{Data, Implicit, Instruction, Kind, Name, Place, Ty};
use super::rows::Operation;

/// One way to write an operation.
#[derive(Clone, Copy)]
pub(super) struct Form {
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
    pub fields: &'static [Name],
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
pub(super) enum Modifiers {
    None,
    OfFloats,
    OfAll,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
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

pub(super) const SGPR: &[Place] = &[Sgpr];
pub(super) const VGPR: &[Place] = &[Vgpr];
pub(super) const SCALAR: &[Place] = &[Sgpr, Immediate];
pub(super) const ANY: &[Place] = &[Vgpr, Sgpr, Immediate];

pub(super) const SOP: Form = Form {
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

pub(super) const E64: Form = Form {
    suffix: "_e64",
    encoding: Encoding::Long,
    result_places: VGPR,
    source_places: &[ANY],
    uses: &[Implicit::Exec],
    ..SOP
};
pub(super) const E32: Form = Form { suffix: "_e32", encoding: Encoding::Short, source_places: &[ANY, VGPR], ..E64 };
pub(super) const E64_CLAMP: Form = E64.fields(&[Clamp]);
pub(super) const E64_MODIFIERS: Form = Form { modifiers: Modifiers::OfAll, ..E64 };
pub(super) const E64_OP_SEL: Form = E64_MODIFIERS.fields(&[Clamp, OpSel]);
pub(super) const VECTOR_PSEUDO: Form = Form { suffix: "_PSEUDO", encoding: Encoding::Expanded, ..E64 };

pub(super) const PACKED: Form = Form {
    suffix: "",
    cpus: since(9).with(Vop3p),
    fields: &[Clamp, OpSel, OpSelHi, NegLo, NegHi],
    half: Ty::Packed,
    ..E64_MODIFIERS
};

/// gfx8 takes the sources of SDWA only from vgprs.
pub(super) const SDWA_GFX8: Form = Form {
    suffix: "_sdwa",
    encoding: Encoding::Sdwa,
    cpus: only(8).with(Sdwa),
    source_places: &[VGPR],
    fields: &[Clamp, DstSel, DstUnused, SrcSel(0), SrcSel(1)],
    ..E64_MODIFIERS
};
pub(super) const SDWA: Form =
    Form { cpus: gfx(9..=10).with(Sdwa).with(SdwaScalar), source_places: &[ANY], ..SDWA_GFX8 };

impl Form {
    pub(super) const fn named(self, suffix: &'static str) -> Form {
        Form { suffix, ..self }
    }

    pub(super) const fn on(self, cpus: Cpus) -> Form {
        Form { cpus: self.cpus.and(cpus), ..self }
    }

    pub(super) const fn fields(self, fields: &'static [Name]) -> Form {
        Form { fields, ..self }
    }

    pub(super) const fn in_llvm(self, release: u32) -> Form {
        Form { release, ..self }
    }

    /// The 16-bit instructions of gfx8, which gfx9 kept as they were.
    pub(super) const fn legacy(self) -> Form {
        Form { zeroes_high_half: true, ..self.on(gfx(8..=9)) }
    }

    /// An encoding of gfx11 and later, with 16-bit values in 16-bit registers.
    pub(super) const fn true16(self, suffix: &'static str) -> Form {
        Form { half: Ty::True16, ..self.fake16(suffix) }
    }

    /// The same with 16-bit values in 32-bit registers.
    pub(super) const fn fake16(self, suffix: &'static str) -> Form {
        self.named(suffix).on(since(11).with(True16))
    }

    fn data(self, ty: Ty, places: &'static [Place]) -> Data {
        let format = if let Ty::Float(format) = ty { Some(format) } else { None };
        let ty = match ty {
            Ty::B16 | Ty::Float(Half) => self.half,
            Ty::Float(Single) if self.half == Ty::Packed => Ty::PackedSingles,
            _ => ty,
        };
        Data { ty, format, places }
    }

    pub(super) fn lay_out(self, operation: &Operation) -> Instruction {
        let data = |ty, places| self.data(ty, places);
        let mut row = Instruction {
            opcode: [&operation.name, self.suffix].concat(),
            cpus: operation.cpus.and(self.cpus),
            form: self,
            results: Vec::new(),
            operands: Vec::new(),
            implicit_uses: self.uses.to_vec(),
            implicit_defs: [self.defs, self.clobbers].concat(),
            meaning: operation.meaning,
            access: None,
        };
        let is_in_vcc =
            self.encoding == Encoding::Short || self.encoding == Encoding::Sdwa && operation.results != [Ty::Mask];
        for &ty in &operation.results {
            match ty {
                Ty::Mask if is_in_vcc => row.implicit_defs.push(Implicit::Vcc),
                Ty::Mask => row.results.push(data(ty, SGPR)),
                _ => row.results.push(data(ty, self.result_places)),
            }
        }
        for (number, &ty) in operation.sources.iter().enumerate() {
            match ty {
                Ty::Mask if is_in_vcc => row.implicit_uses.push(Implicit::Vcc),
                Ty::Mask => row.operands.push((Name::MaskIn, Kind::Data(data(ty, SGPR)))),
                _ => {
                    let places = self.source_places[number.min(self.source_places.len() - 1)];
                    let has_modifiers = match self.modifiers {
                        Modifiers::None => false,
                        _ if self.accumulates && number == 2 && self.encoding == Encoding::Sdwa => false,
                        Modifiers::OfFloats => matches!(ty, Ty::Float(_)),
                        Modifiers::OfAll => true,
                    };
                    row.operands.extend(has_modifiers.then_some((Name::SrcModifiers(number), Kind::Field)));
                    row.operands.push((Name::Src(number), Kind::Data(data(ty, places))));
                }
            }
        }
        let kind = |name| if name == Name::OldResult { Kind::Data(data(Ty::B32, VGPR)) } else { Kind::Field };
        row.operands.extend(self.fields.iter().map(|&name| (name, kind(name))));
        row
    }
}
