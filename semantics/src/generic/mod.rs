//! The meanings of generic opcodes, a file for each family.

mod arithmetic;
pub(crate) mod atomics;
mod bitwise;
mod blocks;
mod control;
mod float;
mod lanewise;
mod memory;
mod moves;
mod named;
mod order;
mod pointers;
pub(crate) mod runtime;
mod stated;
mod subregisters;
mod variadic;

pub(crate) use arithmetic::with_overflow;
pub(crate) use blocks::{BlockOperands, BlockOperation};
pub(crate) use float::{format_of, from_integer};
pub(crate) use lanewise::single;
use mirtv_ir::{Op, RegOperand};
pub(crate) use moves::vscale;
pub(crate) use named::{execute_named, is_named};
pub(crate) use order::{Order, Ordering};
pub(crate) use stated::stated_result;
pub(crate) use variadic::{list_bytes, start_list};

use crate::machine::Step;
use crate::{Halt, Result};

pub(crate) fn execute(step: &mut Step, op: Op) -> Result<()> {
    check_untyped(step)?;
    // Each family says whether the opcode is one of its own.
    let families = [
        moves::execute,
        subregisters::execute,
        bitwise::execute,
        arithmetic::execute,
        pointers::execute,
        memory::execute,
        blocks::execute,
        control::execute,
        float::execute,
    ];
    families.iter().find_map(|family| family(step, op)).unwrap_or(Err(Halt::UnknownOpcode))
}

/// The verifier passes over registers with no type. Here they have their class's width, which must fit as well.
fn check_untyped(step: &Step) -> Result<()> {
    let mut regs = step.inst.defs.iter().chain(step.inst.explicit().iter().filter_map(|operand| operand.reg()));
    if !step.inst.opcode.is_generic() || regs.clone().all(|reg| step.type_of(reg).is_some_and(|ty| !ty.is_scalable())) {
        return Ok(());
    }
    regs.try_for_each(|reg| step.shape(reg).map(drop))?;
    mirtv_ir::check_types(step.inst, |reg: &RegOperand| step.shape(reg).ok()).map_err(Halt::Unsupported)
}
