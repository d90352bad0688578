//! Which registers an instruction can name: their file, their width, and how many scalar ones a vector instruction reads.

use std::fmt::Display;

use mirtv_ir::target::Bank;
use mirtv_ir::{Inst, Operand, Reg, RegOperand};
use smallvec::SmallVec;

use super::immediates::is_inline;
use crate::isa::amdgpu::cpus::Feature::SdwaSdst;
use crate::isa::amdgpu::cpus::{Gpu, since};
use crate::isa::amdgpu::encoding::forms::Encoding;
use crate::isa::amdgpu::encoding::operands::{Data, Implicit, Place, Ty};
use crate::isa::amdgpu::instruction::Instruction;
use crate::machine::{Side, Step};
use crate::{OrUnsupported, Result, unsupported};

pub(crate) fn check(gpu: Gpu, row: &Instruction, step: &mut Step) -> Result<()> {
    let inst = step.inst;
    for (&data, def) in row.results.iter().zip(&inst.defs) {
        place(gpu, step, def, data, "its result")?;
        let must_be_vcc =
            data.ty == Ty::Mask && row.form.encoding == Encoding::Sdwa && !gpu.is_among(since(9).with(SdwaSdst));
        if must_be_vcc && !Implicit::Vcc.is(gpu, &def.reg) {
            return unsupported("a result other than $vcc");
        }
    }
    let mut sgprs: SmallVec<[&RegOperand; 3]> = SmallVec::new();
    for (name, data, operand) in row.data(inst) {
        let Operand::Reg(reg) = operand else { continue };
        let is_new = !sgprs.iter().any(|other| other.reg == reg.reg && other.sub == reg.sub);
        if place(gpu, step, reg, data, name)? == Place::Sgpr && is_new {
            sgprs.push(reg);
        }
    }
    match row.form.encoding {
        Encoding::Scalar | Encoding::Expanded | Encoding::Memory => Ok(()),
        Encoding::Short | Encoding::Long | Encoding::Sdwa => check_constant_bus(gpu, row, inst, &sgprs),
    }
}

/// Where a register lies, if it can hold `data`.
fn place(gpu: Gpu, step: &mut Step, reg: &RegOperand, data: Data, what: impl Display) -> Result<Place> {
    // Each lane has its own value of a generic register that has no bank yet.
    let bank = step.bank(reg).or(step.type_of(reg).map(|_| Bank::PerLane));
    let (place, bits) = match bank.or_unsupported(format_args!("a register of no known bank as {what}"))? {
        Bank::LaneBit if step.width_of(reg)? == Some(1) => (Place::Sgpr, gpu.wave),
        Bank::LaneBit => {
            return unsupported(format!("a lane mask of another type than s1, or a part of one, as {what}"));
        }
        Bank::Uniform => (Place::Sgpr, register_bits(step, reg)?),
        Bank::PerLane => (vector_file(step, reg, data), register_bits(step, reg)?),
    };
    if !data.places.contains(&place) {
        let found = match place {
            Place::Sgpr => "an sgpr",
            Place::Agpr => "an agpr",
            _ => "a vgpr",
        };
        return unsupported(format!("{found} as {what}"));
    }
    // This is code for the wrong wave size. The hardware would use the next register too, whatever that holds.
    let is_half_a_mask = data.ty == Ty::Mask && bits == 32 && gpu.wave == 64;
    if is_half_a_mask && step.side() != Side::Source {
        step.ub_if(step.number(1, 1));
    } else if !data.ty.is_held_by(gpu, bits) {
        return unsupported(format!("a register of {bits} bits as {what}"));
    }
    Ok(place)
}

/// A type may be narrower than the register that holds it.
fn register_bits(step: &Step, reg: &RegOperand) -> Result<u32> {
    let bits = step.width_of(reg)?.or_unsupported("a register of unknown width")?;
    let Some(typed) = reg.vreg().filter(|_| step.type_of(reg).is_some()) else { return Ok(bits) };
    match step.class_width(typed) {
        None => Ok(bits.next_multiple_of(32)),
        Some(of_class) if of_class >= bits => Ok(of_class),
        Some(_) => unsupported("a type that is wider than its register class"),
    }
}

/// Each lane has vgprs and agprs. An `av` class leaves the choice to the register allocator.
fn vector_file(step: &Step, reg: &RegOperand, wanted: Data) -> Place {
    let name = match &reg.reg {
        Reg::Physical(name) => name.as_str(),
        Reg::Virtual(vreg) => step.function().reg(*vreg).class.as_deref().unwrap_or(""),
    };
    let is_agpr = name.starts_with("agpr") || name.starts_with("areg_");
    let may_be_agpr = name.starts_with("av_") && wanted.places.contains(&Place::Agpr);
    if is_agpr || may_be_agpr { Place::Agpr } else { Place::Vgpr }
}

/// Sgprs and the literal reach the vector unit over one bus, which carries one value, or from gfx10 on two.
fn check_constant_bus(gpu: Gpu, row: &Instruction, inst: &Inst, sgprs: &[&RegOperand]) -> Result<()> {
    let is_null = |reg: &RegOperand| reg.physical_name() == Some("sgpr_null");
    let is_literal = |data: Data, operand: &Operand| operand.imm().is_some_and(|value| !is_inline(gpu, data, value));
    let explicit = sgprs.iter().filter(|reg| !is_null(reg)).count();
    let has_literal = row.data(inst).any(|(_, data, operand)| is_literal(data, operand));
    let implicit = row.implicit_uses.iter().filter(|reg| matches!(reg, Implicit::Vcc | Implicit::M0)).count();
    let limit = if gpu.generation >= 10 && !row.form.has_narrow_bus { 2 } else { 1 };
    if explicit + implicit + usize::from(has_literal) > limit {
        return unsupported("more sgprs and literals than the constant bus carries");
    }
    Ok(())
}
