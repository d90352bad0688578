//! Writes a row as MIR.

use crate::isa::amdgpu::alu::indexing::{SUB0, SUB0_SUB1};
use crate::isa::amdgpu::cpus::Gpu;
use crate::isa::amdgpu::encoding::access::{Access, Action, Addressing, Update};
use crate::isa::amdgpu::encoding::forms::Encoding;
use crate::isa::amdgpu::encoding::operands::{Data, Implicit, Kind, OpName, Place, Ty};
use crate::isa::amdgpu::instruction::Instruction;

/// No class of virtual registers suits every 16-bit operand.
const HALF: &str = "$vgpr0_lo16";

pub(super) struct Writer {
    gpu: Gpu,
    registers: u32,
    /// Each source is defined just before its use, so that nothing is spilled.
    pub body: String,
    /// What some operands hold. Any other register is undef.
    pub values: Vec<(OpName, u128)>,
}

impl Writer {
    pub(super) fn new(gpu: Gpu) -> Writer {
        Writer { gpu, registers: 0, body: String::new(), values: Vec::new() }
    }

    pub(super) fn instruction(&mut self, row: &Instruction) -> String {
        let results: Vec<String> = row.results.iter().map(|&data| self.result(row, data)).collect();
        let mut operands: Vec<String> =
            row.operands.iter().map(|&(name, kind)| self.operand(row, name, kind)).collect();
        if row.opcode.starts_with("V_DIV_SCALE") {
            // What is scaled must be the numerator or the denominator.
            operands[1] = operands[3].clone();
        }
        let name = |implicit: &Implicit| implicit.names(self.gpu).first();
        let flags = if self.values.is_empty() { "implicit undef" } else { "implicit" };
        operands.extend(row.implicit_defs.iter().filter_map(name).map(|name| format!("implicit-def ${name}")));
        operands.extend(row.implicit_uses.iter().filter_map(name).map(|name| format!("{flags} ${name}")));
        operands.extend((has_floats(row) && row.access.is_none()).then(|| "implicit $mode".into()));
        if row.implicit_uses.contains(&Implicit::Whole) {
            operands.push(format!("implicit {}", operands[0].split('.').next().unwrap()));
        }
        let left = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        format!("    {left}{} {}{}\n", row.opcode, operands.join(", "), row.access.map(claim).unwrap_or_default())
    }

    fn result(&mut self, row: &Instruction, data: Data) -> String {
        if data.ty == Ty::Mask && row.form.encoding == Encoding::Sdwa && self.gpu.generation == 8 {
            return "$vcc".into();
        }
        if data.ty == Ty::True16 {
            return HALF.into();
        }
        format!("{}:{}", self.register(), self.class(data))
    }

    fn operand(&mut self, row: &Instruction, name: OpName, kind: Kind) -> String {
        let is_wide = |&(_, kind): &(OpName, Kind)| matches!(kind, Kind::Data(Data { ty: Ty::U64, .. }));
        let is_atomic = row.access.is_some_and(|access| matches!(access.action, Action::Atomic(_)));
        let given = self.values.iter().find(|&&(it, _)| it == name).map(|&(_, value)| value);
        match (name, kind, given) {
            (_, Kind::Field, Some(value)) => value.to_string(),
            (_, Kind::Data(data), Some(value)) if data.places == [Place::Immediate] => match data.ty.bits(self.gpu) {
                64 => (value as i64).to_string(),
                _ => (value as i32).to_string(),
            },
            (_, Kind::Data(data), Some(value)) => self.constant(data, value),
            (OpName::Offset, ..) if row.access.is_none() => {
                if row.operands.iter().any(is_wide) { SUB0_SUB1 } else { SUB0 }.to_string()
            }
            (OpName::DstSel | OpName::SrcSel(_), ..) => "6".into(),
            // Two sgprs would not fit on the constant bus.
            (OpName::Src(1), ..) if row.opcode.contains("WRITELANE") => "1".into(),
            (OpName::SecondOffset, ..) => "2".into(),
            (OpName::Policy, ..) if is_atomic => row.results.len().to_string(),
            (_, Kind::Field, _) => "0".into(),
            (_, Kind::Data(data), _) if data.places == [Place::Immediate] => "1".into(),
            (_, Kind::Data(Data { ty: Ty::True16, .. }), _) => format!("undef {HALF}"),
            (_, Kind::Data(data), _) if row.implicit_uses.contains(&Implicit::Whole) => {
                let whole = self.define(Data { ty: Ty::Tuple(4), ..data }, "IMPLICIT_DEF");
                whole + if data.ty == Ty::U64 { ".sub0_sub1" } else { ".sub0" }
            }
            (_, Kind::Data(data), _) => self.define(data, "IMPLICIT_DEF"),
        }
    }

    fn register(&mut self) -> String {
        self.registers += 1;
        format!("%r{}", self.registers)
    }

    fn define(&mut self, data: Data, inst: &str) -> String {
        let name = self.register();
        self.body += &format!("    {name}:{} = {inst}\n", self.class(data));
        name
    }

    fn constant(&mut self, data: Data, value: u128) -> String {
        let (name, bits) = (self.register(), data.ty.bits(self.gpu).max(32));
        self.body += &format!("    {name}:_(s{bits}) = G_CONSTANT i{bits} {}\n", value & u128::MAX >> (128 - bits));
        self.define(data, &format!("COPY {name}"))
    }

    /// A class that every opcode takes for such an operand.
    fn class(&self, data: Data) -> String {
        match (data.places[0], data.ty, data.ty.bits(self.gpu)) {
            (Place::Agpr, ..) => "agpr_32".into(),
            (Place::Vgpr, Ty::B16, _) if self.gpu.generation >= 11 => "vgpr_32_lo128".into(),
            (Place::Vgpr, _, ..=32) => "vgpr_32".into(),
            (Place::Vgpr, _, bits) => format!("vreg_{bits}_align2"),
            (_, _, ..=32) => "sreg_32_xm0_xexec".into(),

            (_, _, bits) => format!("sgpr_{bits}"),
        }
    }
}

/// LLVM has most of these read `$mode`.
pub(super) fn has_floats(row: &Instruction) -> bool {
    ["_F16", "_F32", "_F64"].iter().any(|format| row.opcode.contains(format))
}

pub(super) fn address_space(addressing: Addressing) -> u32 {
    match addressing {
        Addressing::Flat => 0,
        Addressing::Global => 1,
        Addressing::Local => 3,
        Addressing::Scalar => 4,
        Addressing::Scratch => 5,
        Addressing::Buffer(_) => 8,
    }
}

/// The memory operand.
fn claim(Access { addressing, action, bytes }: Access) -> String {
    let (direction, ty) = match action {
        Action::Load { .. } | Action::LoadTwo { .. } => ("load", None),
        Action::Store { .. } | Action::StoreTwo { .. } => ("store", None),
        Action::Atomic(Update::Float(_, 2)) => ("load store monotonic", Some("<2 x s16>".into())),
        Action::Atomic(_) => ("load store monotonic", None),
    };
    let ty = ty.unwrap_or_else(|| format!("s{}", 8 * bytes));
    format!(
        " :: ({direction} ({ty}), align {}, addrspace {})",
        bytes.min(4).next_power_of_two(),
        address_space(addressing)
    )
}
