//! The names and the types of operands, and where each may lie.

use mirtv_ir::{FloatFormat, Reg};

use crate::isa::amdgpu::cpus::Gpu;

/// LLVM's name for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpName {
    Src(usize),
    SrcModifiers(usize),
    SrcSel(usize),
    /// A carry or a condition.
    MaskIn,
    /// What the register of the result held.
    OldResult,
    Clamp,
    Omod,
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
    DstSel,
    DstUnused,
    BitOp3,
    /// What is added to an address, or the sub-register from which an index counts.
    Offset,
    SecondOffset,
    /// The part of an address that each lane has of its own.
    Address,
    ScalarBase,
    ScalarOffset,
    Descriptor,
    /// What is stored.
    Data(usize),
    Policy,
    Swizzled,
    Gds,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Data(Data),
    /// An immediate that is a field of the encoding.
    Field,
}

/// An operand or result that holds a value.
#[derive(Clone, Copy)]
pub(crate) struct Data {
    pub ty: Ty,
    /// Of a float, or of each of a packed pair.
    pub format: Option<FloatFormat>,
    pub places: &'static [Place],
}

/// What an operand holds, which says how wide its register is and how it takes a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    /// The low half of a 32-bit register.
    B16,
    /// A 16-bit register, or the low half of a 32-bit one.
    True16,
    /// Two halves.
    Packed,
    /// Two singles, in two registers.
    PackedSingles,
    /// A double takes a literal as its high half. A form makes one of the types above of a half.
    Float(FloatFormat),
    B32,
    /// Takes a literal zero-extended.
    U64,
    /// Takes a literal sign-extended.
    I64,
    /// The 16 bits of a SOPK instruction, which the hardware extends to 32.
    Constant {
        is_signed: bool,
    },
    /// A bit for each lane.
    Mask,
    /// This many 32-bit registers.
    Tuple(u32),
}

/// Where an operand may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Sgpr,
    Vgpr,
    Agpr,
    Immediate,
}

/// An implicit operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Implicit {
    Exec,
    Vcc,
    Scc,
    M0,
    FlatScratch,
    /// The virtual register that an operand is a part of.
    Whole,
}

impl Ty {
    /// The width of a value.
    pub(crate) fn bits(self, gpu: Gpu) -> u32 {
        match self {
            Ty::B16 | Ty::True16 => 16,
            Ty::B32 | Ty::Packed | Ty::Constant { .. } => 32,
            Ty::U64 | Ty::I64 | Ty::PackedSingles => 64,
            Ty::Float(format) => format.bits(),
            Ty::Mask => gpu.wave,
            Ty::Tuple(registers) => 32 * registers,
        }
    }

    pub(crate) fn is_held_by(self, gpu: Gpu, register_bits: u32) -> bool {
        match self {
            Ty::B16 => register_bits == 32,
            Ty::True16 => register_bits == 16 || register_bits == 32,
            _ => register_bits == self.bits(gpu),
        }
    }
}

impl Implicit {
    /// The physical registers that may stand for it. LLVM narrows a mask's name to 32 lanes only in some passes.
    pub(crate) fn names(self, gpu: Gpu) -> &'static [&'static str] {
        match (self, gpu.wave) {
            (Implicit::Exec, 32) => &["exec", "exec_lo"],
            (Implicit::Exec, _) => &["exec"],
            (Implicit::Vcc, 32) => &["vcc", "vcc_lo"],
            (Implicit::Vcc, _) => &["vcc"],
            (Implicit::Scc, _) => &["scc"],
            (Implicit::M0, _) => &["m0"],
            (Implicit::FlatScratch, _) => &["flat_scr"],
            (Implicit::Whole, _) => &[],
        }
    }

    pub(crate) fn is(self, gpu: Gpu, reg: &Reg) -> bool {
        match reg {
            Reg::Physical(name) => self.names(gpu).contains(&name.as_str()),
            Reg::Virtual(_) => self == Implicit::Whole,
        }
    }

    pub(crate) fn describe(self, gpu: Gpu) -> String {
        self.names(gpu).first().map_or("virtual register".into(), |name| format!("${name}"))
    }
}

impl std::fmt::Display for OpName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            OpName::Src(number) => write!(f, "src{number}"),
            OpName::SrcModifiers(number) => write!(f, "src{number}_modifiers"),
            OpName::SrcSel(number) => write!(f, "src{number}_sel"),
            OpName::MaskIn => f.write_str("the lane mask"),
            OpName::OldResult => f.write_str("vdst_in"),
            OpName::Omod => f.write_str("omod"),
            OpName::Clamp => f.write_str("clamp"),
            OpName::OpSel => f.write_str("op_sel"),
            OpName::OpSelHi => f.write_str("op_sel_hi"),
            OpName::NegLo => f.write_str("neg_lo"),
            OpName::NegHi => f.write_str("neg_hi"),
            OpName::DstSel => f.write_str("dst_sel"),
            OpName::DstUnused => f.write_str("dst_unused"),
            OpName::BitOp3 => f.write_str("bitop3"),
            OpName::Offset => f.write_str("offset"),
            OpName::SecondOffset => f.write_str("offset1"),
            OpName::Address => f.write_str("vaddr"),
            OpName::ScalarBase => f.write_str("saddr"),
            OpName::ScalarOffset => f.write_str("soffset"),
            OpName::Descriptor => f.write_str("srsrc"),
            OpName::Data(number) => write!(f, "data{number}"),
            OpName::Policy => f.write_str("cpol"),
            OpName::Swizzled => f.write_str("swz"),
            OpName::Gds => f.write_str("gds"),
        }
    }
}
