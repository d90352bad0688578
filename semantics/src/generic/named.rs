//! Opcodes that are the same on every target, and that the verifier does not know.

use mirtv_ir::Inst;

use crate::isa::{GenericRow, execute_generic, find_generic};
use crate::machine::{Direction, Step};
use crate::{Halt, OrUnsupported, Result, Side, unsupported};

const ROWS: &[GenericRow] = &[
    ("LIFETIME_START", |step| step.lifetime_marker()),
    ("LIFETIME_END", |step| step.lifetime_marker()),
    ("G_POISON", poison),
    ("G_ASSUME", assume),
    ("G_ASSUME_EQUAL", assume_equal),
    ("G_DEREFERENCEABLE", dereferenceable),
    ("G_TRAP", |step| step.trap(0)),
    ("G_DEBUGTRAP", |step| step.trap(0)),
    ("G_UBSANTRAP", |step| step.trap(1)),
    ("G_JUMP_TABLE", |step| step.jump_table()),
    ("G_BRJT", |step| step.branch_by_index()),
    ("JUMP_TABLE_DEBUG_INFO", |step| step.imm(0).map(drop)),
    ("G_BRINDIRECT", |step| step.branch_to_entry()),
    ("G_DYN_STACKALLOC", |step| step.allocate()),
    ("G_STACKSAVE", |step| step.save_stack()),
    ("G_STACKRESTORE", |step| step.restore_stack()),
    ("llvm.va_copy", super::variadic::copy),
    ("llvm.va_copy.p0", super::variadic::copy),
    ("G_PREFETCH", prefetch),
    ("llvm.threadlocal.address", thread_local_address),
];

pub(crate) fn is_named(inst: &Inst) -> bool {
    find_generic(ROWS, inst).is_some()
}

pub(crate) fn execute_named(step: &mut Step) -> Result<()> {
    if let Some(done) = super::atomics::execute_named(step) {
        return done;
    }
    execute_generic(&ROWS[find_generic(ROWS, step.inst).ok_or(Halt::UnknownOpcode)?], step)
}

/// This and the next three are no opcodes of LLVM's. They stand for what only IR can say.
fn poison(step: &mut Step) -> Result<()> {
    super::single(step, |step| {
        step.poison_if(step.number(1, 1));
        Ok(step.number(step.result_type(0)?.bits(), 0).into())
    })
}

fn assume(step: &mut Step) -> Result<()> {
    let condition = step.arg(0)?;
    let holds = step.truth_of(condition, false)?;
    step.poison_is_ub();
    step.ub_if(!holds);
    Ok(())
}

/// Only of the bits that both operands define. It tells what the source may take as known, and does nothing in the target.
fn assume_equal(step: &mut Step) -> Result<()> {
    let [a, b] = [step.arg(0)?, step.arg(1)?];
    if a.width() != b.width() {
        return unsupported("these types");
    }
    if step.side() == Side::Source && !step.taint.picked {
        step.ub_if(((a.bits ^ b.bits) & a.defined() & b.defined()).any());
    }
    Ok(())
}

/// So many bytes of constant memory, which a target may read from here on.
fn dereferenceable(step: &mut Step) -> Result<()> {
    let (pointer, bytes) = (super::pointers::pointer(step, 0)?, step.imm(1)?);
    step.grant_constant(pointer, u64::try_from(bytes).ok().or_unsupported("this size")?)
}

/// A hint, which never faults: any address, then whether it is for a store, its locality, and which cache.
fn prefetch(step: &mut Step) -> Result<()> {
    step.arg(0)?;
    (1..=3).try_for_each(|index| step.imm(index).map(drop))?;
    let Some(operand) = step.inst.memory.first() else { return Ok(()) };
    step.claims(if operand.store { Direction::Store } else { Direction::Load }).map(drop)
}

/// A function runs in one thread, whose variable `G_GLOBAL_VALUE` already names.
fn thread_local_address(step: &mut Step) -> Result<()> {
    if step.arg_type(1)? != step.result_type(0)? {
        return unsupported("these types");
    }
    step.copy(1)
}
