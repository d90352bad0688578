//! Which stack slots a generic function exposes: those whose address it does more with than to copy it, add offsets to it,
//! and load and store through it.
//!
//! Either answer is sound. An exposed slot only costs more, and a pointer to a private one that goes astray is unsupported.

use std::collections::BTreeSet;

use mirtv_ir::{Cfg, Function, Inst, Op, Operand, Reg, Target, VReg};
use rustc_hash::FxHashMap;

use crate::generic::runtime::external_name;
use crate::setting::text::call_that_takes;

pub(super) fn exposed_slots(machine: &Target, function: &Function) -> BTreeSet<u32> {
    let (slots, description) = (pointers_to_slots(function), machine.description());
    let mut exposed = BTreeSet::new();
    // The list that it makes points to slots that no operand names.
    if function.insts().any(|inst| inst.opcode.name() == "G_VASTART") {
        exposed.extend(function.stack.iter().filter(|slot| !slot.fixed).map(|slot| slot.id));
    }
    for block in &function.blocks {
        for (position, inst) in block.insts.iter().enumerate().filter(|(_, inst)| !inst.is_debug()) {
            // A function of the runtime library means an opcode, and keeps no pointer.
            let is_for_runtime = || match (inst.op(), inst.defs.first().map(|def| &def.reg)) {
                (Some(Op::Copy), Some(Reg::Physical(name))) => {
                    call_that_takes(description, &block.insts[position..], name).is_some_and(|call| {
                        call.operands.first().and_then(|it| external_name(description, it)).is_some()
                    })
                }
                _ => false,
            };
            for (index, operand) in inst.operands.iter().enumerate() {
                let Some(&slot) = operand.vreg().and_then(|vreg| slots.get(&vreg)) else { continue };
                if !is_address(inst, index) && passed_on(inst, index).is_none() && !is_for_runtime() {
                    exposed.insert(slot);
                }
            }
        }
    }
    exposed
}

/// For each register that holds a slot's address plus an offset, the slot.
fn pointers_to_slots(function: &Function) -> FxHashMap<VReg, u32> {
    let mut slots = FxHashMap::default();
    // In this order, a definition comes before its uses.
    for inst in Cfg::new(function).order().iter().flat_map(|&block| &function.blocks[block].insts) {
        match (inst.op(), inst.operands.first()) {
            (Some(Op::FrameIndex), Some(&Operand::Stack { id, fixed: false })) => {
                slots.extend(inst.defs.first().and_then(|def| def.vreg()).map(|def| (def, id)));
            }
            (_, Some(first)) => {
                let slot = first.vreg().and_then(|vreg| slots.get(&vreg).copied());
                slots.extend(passed_on(inst, 0).zip(slot));
            }
            _ => {}
        }
    }
    slots
}

/// The result, if it is operand `index` or an offset from it.
fn passed_on(inst: &Inst, index: usize) -> Option<VReg> {
    inst.defs.first().filter(|_| index == 0 && matches!(inst.op(), Some(Op::Copy | Op::PtrAdd)))?.vreg()
}

fn is_address(inst: &Inst, index: usize) -> bool {
    let is_atomic = inst.memory.iter().any(|operand| operand.atomic.is_some());
    match inst.op().filter(|_| !is_atomic) {
        Some(Op::Load | Op::ZExtLoad | Op::SExtLoad | Op::Memset | Op::Bzero) => index == 0,
        Some(Op::Store) => index == 1,
        Some(Op::Memcpy | Op::MemcpyInline | Op::Memmove) => index <= 1,
        _ => false,
    }
}
