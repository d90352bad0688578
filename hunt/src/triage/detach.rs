//! Takes a function in MIR out of its file, so that it needs none of that file's IR.

use mirtv_ir::{Function, Inst, Operand};

use crate::programs::float::modes;

/// Whether `inst` may name something that only the IR defines.
pub(crate) fn needs_ir(inst: &Inst) -> bool {
    inst.operands
        .iter()
        .any(|operand| matches!(operand, Operand::Global { .. } | Operand::Other(_) | Operand::Annotation(_)))
}

/// Without what only describes the IR that the function came from.
pub(crate) fn detached(function: &Function) -> Function {
    let mut function = function.clone();
    function.other_keys.retain(|(_, text)| !text.contains(['!', '@']));
    modes::state_hardware_mode(&mut function);
    for object in &mut function.stack {
        object.other.retain(|(key, _)| key != "name" && !key.starts_with("debug"));
    }
    for block in &mut function.blocks {
        block.label.clear();
        block.insts.retain(|inst| !inst.is_debug());
        for inst in &mut block.insts {
            inst.operands.retain(|operand| !matches!(operand, Operand::Annotation(text) if text.contains('!')));
            for access in &mut inst.memory {
                access.base.take_if(|base| base.starts_with(['`', '@']) || base.starts_with("%ir."));
                access.metadata.clear();
            }
        }
    }
    function
}
