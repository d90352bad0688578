//! The undef of a generic function, and the same function with defined values in its place.

use mirtv_ir::{Function, Inst, Op, Operand, Type};

use crate::programs::builder::constant_operand;
use crate::programs::shape;

pub(crate) fn has_undef(function: &Function) -> bool {
    let has_gap = |operand: &Operand| matches!(operand, Operand::ShuffleMask(mask) if mask.contains(&None));
    function
        .insts()
        .any(|inst| matches!(inst.op(), Some(Op::ImplicitDef | Op::AnyExt)) || inst.operands.iter().any(has_gap))
}

/// Undef becomes zero, and a shuffle's undef lane the first lane.
pub(crate) fn without_undef(function: &Function) -> Function {
    let mut result = function.clone();
    for (at, block) in function.blocks.iter().enumerate() {
        let mut insts = Vec::new();
        for mut inst in block.insts.iter().cloned() {
            let ty = shape::defs(&inst).next().and_then(|def| function.reg(def).ty);
            match (inst.op(), ty, inst.operands.last_mut()) {
                (Some(Op::AnyExt), ..) => inst.opcode = Op::ZExt.into(),
                (Some(Op::ImplicitDef), Some(ty), _) if !ty.is_scalable() => {
                    let zero = result.new_reg(Type::scalar(ty.bits()));
                    insts.push(Inst::new(Op::Constant, [zero.into()], [constant_operand(ty.bits(), &0.into())]));
                    inst = Inst::new(Op::Copy, inst.defs, [zero.into()]);
                }
                (.., Some(Operand::ShuffleMask(mask))) => mask.iter_mut().for_each(|lane| *lane = lane.or(Some(0))),
                _ => {}
            }
            insts.push(inst);
        }
        result.blocks[at].insts = insts;
    }
    result
}
