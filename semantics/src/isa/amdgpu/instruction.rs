//! A row of the table: one opcode with one list of operands.

use mirtv_ir::{Inst, Operand};

use super::alu::Meaning;
use super::cpus::Cpus;
use super::encoding::access::Access;
use super::encoding::forms::{Encoding, Form};
use super::encoding::operands::{Data, Implicit, Kind, OpName, Ty};
use crate::isa::LaneRole;

pub(super) struct Instruction {
    pub opcode: String,
    pub cpus: Cpus,
    pub form: Form,
    /// The registers left of `=`.
    pub results: Vec<Data>,
    /// The explicit operands, in order.
    pub operands: Vec<(OpName, Kind)>,
    pub implicit_uses: Vec<Implicit>,
    pub implicit_defs: Vec<Implicit>,
    pub meaning: Meaning,
    /// What it does, if it is a memory instruction.
    pub access: Option<Access>,
}

impl Instruction {
    pub(super) fn lane_role(&self) -> LaneRole {
        let is_scalar = self.form.encoding == Encoding::Scalar || self.opcode.starts_with("S_MOV_");
        let stem = self.opcode.strip_prefix("S_").and_then(|rest| rest.split('_').next()).filter(|_| is_scalar);
        let operand = self.position(OpName::MaskIn);
        let result = self.results.iter().position(|data| data.ty == Ty::Mask);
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

    pub(super) fn position(&self, wanted: OpName) -> Option<usize> {
        self.operands.iter().position(|&(name, _)| name == wanted)
    }

    pub(super) fn source(&self, number: usize) -> Option<Data> {
        let (_, kind) = self.operands[self.position(OpName::Src(number))?];
        match kind {
            Kind::Data(data) => Some(data),
            Kind::Field => None,
        }
    }

    /// The operands of `inst` that hold values.
    pub(super) fn data<'i>(&self, inst: &'i Inst) -> impl Iterator<Item = (OpName, Data, &'i Operand)> {
        self.operands.iter().zip(&inst.operands).filter_map(|(&(name, kind), operand)| match kind {
            Kind::Data(data) => Some((name, data, operand)),
            Kind::Field => None,
        })
    }
}
