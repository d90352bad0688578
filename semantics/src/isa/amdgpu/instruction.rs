//! A row of the table: one opcode with one list of operands.

use mirtv_ir::{FloatFormat, Inst, Operand, Reg, RegFlags, RegOperand};

use super::alu::Meaning;
use super::cpus::{Cpus, Gpu};
use super::forms::Form;
use super::memory::Access;
use super::{immediates, symbols};
use crate::isa::LaneRole;
use crate::{Result, unsupported};

pub(super) struct Instruction {
    pub opcode: String,
    pub cpus: Cpus,
    pub form: Form,
    /// The registers left of `=`.
    pub results: Vec<Data>,
    /// The explicit operands, in order.
    pub operands: Vec<(Name, Kind)>,
    pub implicit_uses: Vec<Implicit>,
    pub implicit_defs: Vec<Implicit>,
    pub meaning: Meaning,
    pub access: Option<Access>,
}

/// LLVM's name for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name {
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
pub(super) enum Kind {
    Data(Data),
    /// An immediate that is a field of the encoding.
    Field,
}

/// An operand or result that holds a value.
#[derive(Clone, Copy)]
pub(super) struct Data {
    pub ty: Ty,
    /// Of a float, or of each of a packed pair.
    pub format: Option<FloatFormat>,
    pub places: &'static [Place],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ty {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Sgpr,
    Vgpr,
    Agpr,
    Immediate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Implicit {
    Exec,
    Vcc,
    Scc,
    M0,
    FlatScratch,
    /// The virtual register that an operand is a part of.
    Whole,
}

impl Instruction {
    /// Refuses an instruction whose operands are not those of this row. Registers are checked once their classes are
    /// at hand, in [`registers`](super::registers).
    pub(super) fn check(&self, gpu: Gpu, inst: &Inst) -> Result<()> {
        let given = inst.explicit();
        if inst.defs.len() != self.results.len() || given.len() != self.operands.len() {
            return unsupported("this number of operands");
        }
        for (&(name, kind), operand) in self.operands.iter().zip(given) {
            let fits = match (kind, operand) {
                (Kind::Field, Operand::Imm(_)) | (Kind::Data(_), Operand::Reg(_)) => true,
                (Kind::Data(data), Operand::Imm(_)) => data.places.contains(&Place::Immediate),
                // A later pass puts the address where the instruction can take it.
                (Kind::Data(data), Operand::Stack { .. }) => data.ty == Ty::B32,
                (Kind::Data(data), Operand::Other(_)) => {
                    data.ty == Ty::B32 && self.opcode.contains("_MOV_") && symbols::half_of_address(operand).is_some()
                }
                _ => false,
            };
            if !fits {
                return unsupported(format!("this kind of operand as {name}"));
            }
        }
        let has =
            |wanted: Implicit, reg: &RegOperand| reg.flags.contains(RegFlags::IMPLICIT) && wanted.is(gpu, &reg.reg);
        if let Some(missing) = self.implicit_uses.iter().find(|&&wanted| !inst.reads().any(|reg| has(wanted, reg))) {
            return unsupported(format!("no implicit {}", missing.describe(gpu)));
        }
        if let Some(missing) = self.implicit_defs.iter().find(|&&wanted| !inst.writes().any(|reg| has(wanted, reg))) {
            return unsupported(format!("no implicit-def {}", missing.describe(gpu)));
        }
        immediates::check(gpu, self, inst)
    }

    pub(super) fn lane_role(&self) -> LaneRole {
        let is_scalar = self.form.encoding == super::forms::Encoding::Scalar || self.opcode.starts_with("S_MOV_");
        let stem = self.opcode.strip_prefix("S_").and_then(|rest| rest.split('_').next()).filter(|_| is_scalar);
        let (operand, result) = (self.position(Name::MaskIn), self.results.iter().position(|data| data.ty == Ty::Mask));
        match stem {
            Some("MOV") => LaneRole::Move,
            Some("CSELECT") => LaneRole::Select,
            Some("NOT") => LaneRole::Logic(|a, _| !a),
            Some("AND") => LaneRole::Logic(|a, b| a & b),
            Some("OR") => LaneRole::Logic(|a, b| a | b),
            Some("XOR") => LaneRole::Logic(|a, b| a ^ b),
            Some("ANDN2") => LaneRole::Logic(|a, b| a & !b),
            Some("ORN2") => LaneRole::Logic(|a, b| a | !b),
            Some("NAND") => LaneRole::Logic(|a, b| !(a & b)),
            Some("NOR") => LaneRole::Logic(|a, b| !(a | b)),
            Some("XNOR") => LaneRole::Logic(|a, b| a == b),
            _ if ["V_READFIRSTLANE_", "V_READLANE_"].iter().any(|it| self.opcode.starts_with(it)) => LaneRole::Gathers,
            _ if ["V_MBCNT_", "V_WRITELANE_"].iter().any(|it| self.opcode.starts_with(it)) => LaneRole::Own,
            _ if operand.or(result).is_some() => LaneRole::Masks { operand, result },
            _ => LaneRole::Plain,
        }
    }

    pub(super) fn position(&self, wanted: Name) -> Option<usize> {
        self.operands.iter().position(|&(name, _)| name == wanted)
    }

    pub(super) fn source(&self, number: usize) -> Option<Data> {
        match self.operands[self.position(Name::Src(number))?].1 {
            Kind::Data(data) => Some(data),
            Kind::Field => None,
        }
    }

    /// The operands of `inst` that hold values.
    pub(super) fn data<'i>(&self, inst: &'i Inst) -> impl Iterator<Item = (Name, Data, &'i Operand)> {
        self.operands.iter().zip(&inst.operands).filter_map(|(&(name, kind), operand)| match kind {
            Kind::Data(data) => Some((name, data, operand)),
            Kind::Field => None,
        })
    }
}

impl Ty {
    /// The width of a value.
    pub(super) fn bits(self, gpu: Gpu) -> u32 {
        match self {
            Ty::B16 | Ty::True16 => 16,
            Ty::B32 | Ty::Packed | Ty::Constant { .. } => 32,
            Ty::U64 | Ty::I64 | Ty::PackedSingles => 64,
            Ty::Float(format) => format.bits(),
            Ty::Mask => gpu.wave,
            Ty::Tuple(registers) => 32 * registers,
        }
    }

    pub(super) fn is_held_by(self, gpu: Gpu, register_bits: u32) -> bool {
        match self {
            Ty::B16 => register_bits == 32,
            Ty::True16 => register_bits == 16 || register_bits == 32,
            _ => register_bits == self.bits(gpu),
        }
    }
}

impl Implicit {
    /// The physical registers that may stand for it. LLVM narrows a mask's name to 32 lanes only in some passes.
    pub(super) fn names(self, gpu: Gpu) -> &'static [&'static str] {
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

    pub(super) fn is(self, gpu: Gpu, reg: &Reg) -> bool {
        match reg {
            Reg::Physical(name) => self.names(gpu).contains(&name.as_str()),
            Reg::Virtual(_) => self == Implicit::Whole,
        }
    }

    fn describe(self, gpu: Gpu) -> String {
        self.names(gpu).first().map_or("virtual register".into(), |name| format!("${name}"))
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Name::Src(number) => write!(f, "src{number}"),
            Name::SrcModifiers(number) => write!(f, "src{number}_modifiers"),
            Name::SrcSel(number) => write!(f, "src{number}_sel"),
            Name::MaskIn => f.write_str("the lane mask"),
            Name::OldResult => f.write_str("vdst_in"),
            Name::Omod => f.write_str("omod"),
            Name::Clamp => f.write_str("clamp"),
            Name::OpSel => f.write_str("op_sel"),
            Name::OpSelHi => f.write_str("op_sel_hi"),
            Name::NegLo => f.write_str("neg_lo"),
            Name::NegHi => f.write_str("neg_hi"),
            Name::DstSel => f.write_str("dst_sel"),
            Name::DstUnused => f.write_str("dst_unused"),
            Name::BitOp3 => f.write_str("bitop3"),
            Name::Offset => f.write_str("offset"),
            Name::SecondOffset => f.write_str("offset1"),
            Name::Address => f.write_str("vaddr"),
            Name::ScalarBase => f.write_str("saddr"),
            Name::ScalarOffset => f.write_str("soffset"),
            Name::Descriptor => f.write_str("srsrc"),
            Name::Data(number) => write!(f, "data{number}"),
            Name::Policy => f.write_str("cpol"),
            Name::Swizzled => f.write_str("swz"),
            Name::Gds => f.write_str("gds"),
        }
    }
}
