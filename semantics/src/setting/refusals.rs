//! Pairs that are refused for what their text says, before either function runs.

use mirtv_ir::{Function, Inst, Target};

use super::local_offset;
use crate::{Result, unsupported};

pub(super) fn check(machine: &Target, source: &Function, target: &Function) -> Result<()> {
    if source.target.conflicts_with(&target.target) {
        return unsupported(format!(
            "a source for {} and a target for {}",
            source.target.triple(),
            target.target.triple()
        ));
    }
    if machine.known_pointer_bits(0).is_none() && (has_pointer(source) || has_pointer(target)) {
        return unsupported(format!("a pointer of {}, whose width only a data layout would tell", machine.triple()));
    }
    // LLVM gives no address space to the accesses of a slot that it adds.
    let spared = (target.stack.len() > source.stack.len()).then_some(machine.description().stack_space);
    if has_stray_memory_operand(machine, target, spared) && !has_stray_memory_operand(machine, source, None) {
        return unsupported("a memory operand of another address space than its pointer");
    }
    if has_misplaced_slots(source) || has_misplaced_slots(target) {
        return unsupported("slots whose local-offsets make them overlap, or break their alignment");
    }
    Ok(())
}

fn has_pointer(function: &Function) -> bool {
    function.regs.iter().any(|reg| reg.ty.is_some_and(|ty| ty.address_space().is_some()))
}

/// An access goes by its pointer's address space, and a selector by its memory operand's, so the two must agree. In many
/// tests they do not. Pointers of the address space `spared` do not count.
fn has_stray_memory_operand(machine: &Target, function: &Function, spared: Option<u32>) -> bool {
    let description = machine.description();
    let memory = |number| description.space(number).and_then(|space| space.memory);
    let is_stray = |inst: &Inst, stated: u32| {
        let mut spaces = inst.reads().filter_map(|reg| function.reg(reg.vreg()?).ty?.address_space()).peekable();
        spaces.peek().is_some() && spaces.all(|space| memory(space) != memory(stated) && Some(space) != spared)
    };
    function.insts().any(|inst| inst.memory.iter().any(|operand| is_stray(inst, operand.address_space)))
}

/// The machine keeps slots apart and aligned, whatever their stated places.
fn has_misplaced_slots(function: &Function) -> bool {
    let mut placed: Vec<_> =
        function.stack.iter().filter_map(|slot| Some((i128::from(local_offset(slot)?), slot))).collect();
    placed.sort_by_key(|&(offset, _)| offset);
    placed.iter().any(|(offset, slot)| offset % i128::from(slot.align.max(1)) != 0)
        || placed.windows(2).any(|pair| pair[0].0 + i128::from(pair[0].1.size) > pair[1].0)
}
