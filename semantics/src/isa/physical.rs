//! Which physical register an operand names.

use mirtv_ir::{Operand, Reg, RegOperand};

/// `None` for a virtual register.
pub(super) fn physical_name(reg: &RegOperand) -> Option<&str> {
    match &reg.reg {
        Reg::Physical(name) => Some(name),
        Reg::Virtual(_) => None,
    }
}

pub(super) fn is_register(operand: &Operand, name: &str) -> bool {
    operand.reg().and_then(physical_name) == Some(name)
}
