//! Makes the readers of one virtual register read another.

use mirtv_ir::{Function, Operand, Reg, VReg};

pub(super) fn with_uses_replaced(mut function: Function, old: VReg, new: VReg) -> Function {
    for operand in function.blocks.iter_mut().flat_map(|block| &mut block.insts).flat_map(|inst| &mut inst.operands) {
        if let Operand::Reg(reg) = operand
            && reg.vreg() == Some(old)
        {
            reg.reg = Reg::Virtual(new);
        }
    }
    function
}
