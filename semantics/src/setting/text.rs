//! Small questions about an instruction's text, which the target's description answers.

use mirtv_ir::target::{Control, Description, Mask};
use mirtv_ir::{Inst, Name, Opcode, Operand, Reg, RegFlags, RegOperand, VReg};

pub(super) fn control(description: &Description, inst: &Inst) -> Option<&'static Control> {
    if let Opcode::Other(name) = &inst.opcode { description.control(name) } else { None }
}

pub(super) fn is_call(description: &Description, inst: &Inst) -> bool {
    matches!(control(description, inst), Some(Control::Call | Control::TailCall))
}

pub(super) fn mask_of(description: &Description, call: &Inst) -> Option<&'static Mask> {
    call.operands.iter().find_map(|operand| match operand {
        Operand::Other(name) => description.mask(name),
        _ => None,
    })
}

/// The call in `later` that comes first, if it has `register` for an argument.
pub(super) fn call_that_takes<'f>(description: &Description, later: &'f [Inst], register: &Name) -> Option<&'f Inst> {
    let call = later.iter().find(|inst| is_call(description, inst))?;
    call.reads().any(|reg| physical_name(reg) == Some(register)).then_some(call)
}

pub(super) fn physical_name(reg: &RegOperand) -> Option<&Name> {
    if let Reg::Physical(name) = &reg.reg { Some(name) } else { None }
}

/// Whether instructions name the register only so that passes keep their order.
pub(crate) fn is_ambient(reg: &Reg, description: &Description) -> bool {
    matches!(reg, Reg::Physical(name) if description.ambient.contains(&name.as_str()))
}

pub(super) fn is_stack_pointer(description: &Description, reg: &RegOperand) -> bool {
    matches!(&reg.reg, Reg::Physical(name) if description.stack_pointer == Some(name))
}

/// Whether a generic instruction sets the stack pointer, which it does not name.
pub(super) fn sets_stack_pointer(inst: &Inst) -> bool {
    matches!(inst.opcode.name(), "G_DYN_STACKALLOC" | "G_STACKRESTORE")
}

/// A phi names blocks too, and goes to none.
pub(super) fn branches_to_block(inst: &Inst) -> bool {
    !inst.is_phi() && inst.operands.iter().any(|operand| matches!(operand, Operand::Block(_)))
}

/// The virtual register, if the operand reads all of it.
pub(super) fn whole_vreg(reg: &RegOperand) -> Option<VReg> {
    reg.vreg().filter(|_| reg.sub.is_none() && !reg.flags.contains(RegFlags::UNDEF))
}
