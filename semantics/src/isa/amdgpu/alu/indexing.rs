//! Reading and writing a register tuple at an index. The index counts 32-bit registers, whatever the element's size.

use mirtv_ir::{Operand, RegFlags, RegOperand};

use super::Alu;
use crate::isa::amdgpu::encoding::operands::{Implicit, OpName};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

// LLVM's internal numbers for the sub-registers of a first element. Those of later elements change between releases.
pub(crate) const SUB0: i64 = 3;
pub(crate) const SUB0_SUB1: i64 = 4;

/// `MOVRELS`: the source is a part of an implicit tuple, and `$m0` counts from there.
pub(crate) fn read_relative(alu: &mut Alu) -> Result<()> {
    let (position, ty) = alu.locate(OpName::Src(0))?;
    let base = alu.step.operand(position)?.reg().or_unsupported("a base that is no register")?;
    let sub = base.sub.as_ref().or_unsupported("a base that is no sub-register")?;
    let first = alu.step.sub_register(sub)?.low / 32;
    let is_whole = |reg: &RegOperand| reg.reg == base.reg && reg.sub.is_none();
    if !alu.step.inst.reads().find(|reg| is_implicit(reg) && reg.vreg().is_some()).is_some_and(is_whole) {
        return unsupported("a base that is no part of the implicit register");
    }
    let tuple = alu.implicit(Implicit::Whole)?;
    let index = m0(alu)? + first;
    read(alu, tuple, ty.bits(alu.gpu), index)
}

/// `INDIRECT_REG_WRITE_MOVREL`: a tuple and an element, with the index in `$m0`.
pub(crate) fn write_relative(alu: &mut Alu) -> Result<()> {
    let [tuple, element] = alu.sources()?;
    let index = m0(alu)?;
    write(alu, tuple, element, index)
}

/// `INDIRECT_REG_READ_GPR_IDX`: a tuple and an index.
pub(crate) fn read_indexed(alu: &mut Alu) -> Result<()> {
    let [tuple, index] = alu.sources()?;
    check_offset(alu, 32)?;
    ignore_m0(alu)?;
    let index = alu.step.plain(index);
    read(alu, tuple, 32, index)
}

/// `INDIRECT_REG_WRITE_GPR_IDX`: a tuple, an element and an index.
pub(crate) fn write_indexed(alu: &mut Alu) -> Result<()> {
    let [tuple, element, index] = alu.sources()?;
    ignore_m0(alu)?;
    let index = alu.step.plain(index);
    write(alu, tuple, element, index)
}

fn read<'a>(alu: &mut Alu<'_, '_, 'a>, tuple: Value<'a>, width: u32, index: Word<'a>) -> Result<()> {
    let elements = elements(alu, tuple, width, index)?;
    let (first, _) = elements[0];
    alu.result(elements[1..].iter().fold(first, |rest, &(element, is_hit)| Value::select(is_hit, element, rest)))
}

fn write<'a>(alu: &mut Alu<'_, '_, 'a>, tuple: Value<'a>, new: Value<'a>, index: Word<'a>) -> Result<()> {
    check_offset(alu, new.width())?;
    // The write is in place. Only for virtual registers does LLVM still copy the tuple there.
    let result = &alu.step.inst.defs[0];
    let source = alu.step.reg(alu.index_of(OpName::Src(0))?)?;
    if result.vreg().is_none() && result.reg != source.reg {
        return unsupported("a result that is not in the tuple's registers");
    }
    let elements = elements(alu, tuple, new.width(), index)?;
    // Beyond a physical tuple lie registers that are known, and the write goes to one of them.
    if result.vreg().is_none() {
        alu.step.ub_if(!is_any_hit(&elements));
    }
    let written: Vec<Value> = elements.into_iter().map(|(old, is_hit)| Value::select(is_hit, new, old)).collect();
    alu.result(Value::concat(&written))
}

/// Each element, and whether the index names it. The result is poison if it names none.
fn elements<'a>(
    alu: &mut Alu<'_, '_, 'a>,
    tuple: Value<'a>,
    width: u32,
    index: Word<'a>,
) -> Result<Vec<(Value<'a>, Word<'a>)>> {
    if !tuple.width().is_multiple_of(width) {
        return unsupported("a tuple of this size");
    }
    let indices = (0..).step_by(width as usize / 32);
    let elements: Vec<_> = tuple.split(width).zip(indices).map(|(element, at)| (element, index.is(at))).collect();
    alu.step.poison_if(!is_any_hit(&elements));
    Ok(elements)
}

fn is_any_hit<'a>(elements: &[(Value<'a>, Word<'a>)]) -> Word<'a> {
    elements[1..].iter().fold(elements[0].1, |any, &(_, is_hit)| any | is_hit)
}

fn check_offset(alu: &mut Alu, element_bits: u32) -> Result<()> {
    let first = if element_bits == 64 { SUB0_SUB1 } else { SUB0 };
    if alu.field(OpName::Offset)? == first { Ok(()) } else { unsupported("a base other than the first register") }
}

fn m0<'a>(alu: &mut Alu<'_, '_, 'a>) -> Result<Word<'a>> {
    let value = alu.implicit(Implicit::M0)?;
    Ok(alu.step.plain(value))
}

/// Switching the index mode on keeps some bits of `$m0`, which is why it counts as read. The result does not depend on it.
fn ignore_m0(alu: &Alu) -> Result<()> {
    let is_use = |reg: &RegOperand| is_implicit(reg) && !reg.flags.contains(RegFlags::DEF);
    let is_m0 = |operand: &Operand| operand.reg().is_some_and(|reg| is_use(reg) && Implicit::M0.is(alu.gpu, &reg.reg));
    let position = alu.step.inst.operands.iter().position(is_m0).or_unsupported("no implicit $m0")?;
    alu.step.operand(position).map(drop)
}

fn is_implicit(reg: &RegOperand) -> bool {
    reg.flags.contains(RegFlags::IMPLICIT)
}
