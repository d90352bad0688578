//! The order in which one function is simpler than another.

use mirtv_ir::{Function, Inst, Op, Operand, Reg, RegOperand, Type};

use super::floats;
use crate::programs::float::modes;
use crate::programs::shape;

/// What a reader has to take in. The fields compare in order, so the weightiest is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    core_instructions: usize,
    /// Flags, volatile accesses, constants, undef and float modes.
    special_cases: u64,
    size: usize,
    type_bits: u64,
    /// Of operands, float opcodes, top-level keys and stack objects.
    detail: u64,
}

pub(super) fn cost(function: &Function) -> Cost {
    let types = function.insts().flat_map(shape::defs).filter_map(|def| function.reg(def).ty);
    let of_operands: u64 = function.insts().flat_map(|inst| &inst.operands).map(operand_detail).sum();
    let of_floats: u64 = function.insts().map(floats::detail).sum();
    Cost {
        core_instructions: shape::core(function).count(),
        special_cases: function.insts().map(special_cases).sum::<u64>() + u64::from(modes::has_modes(function)),
        size: size(function),
        type_bits: types.map(type_bits).sum(),
        detail: of_operands + of_floats + (function.other_keys.len() + function.stack.len()) as u64,
    }
}

/// Its instructions and blocks.
pub(super) fn size(function: &Function) -> usize {
    function.insts().count() + function.blocks.len()
}

fn special_cases(inst: &Inst) -> u64 {
    // A failure on inputs says more than one on constants, and is not folded away when written as IR.
    let leaf = match inst.op() {
        Some(Op::ImplicitDef) => 2,
        Some(Op::Constant | Op::FConstant) => 1,
        _ => 0,
    };
    let volatile_accesses = inst.memory.iter().filter(|access| access.volatile).count() as u64;
    u64::from(inst.flags.bits().count_ones()) + leaf + volatile_accesses
}

/// An odd width counts double.
fn type_bits(ty: Type) -> u64 {
    u64::from(ty.bits()) * if ty.element_bits().is_power_of_two() { 1 } else { 2 }
}

fn operand_detail(operand: &Operand) -> u64 {
    match operand {
        Operand::Const { value, .. } => value.bits() + value.magnitude().count_ones() + u64::from(*value < 0.into()),
        Operand::ShuffleMask(mask) => mask.iter().map(|lane| lane.map_or(64, u64::from)).sum(),
        // Digits sort before letters, so this prefers the first registers, and vgprs to sgprs.
        Operand::Reg(RegOperand { reg: Reg::Physical(name), .. }) => {
            name.bytes().map(|byte| u64::from(if byte == b's' { b'z' } else { byte })).sum()
        }
        _ => 0,
    }
}
