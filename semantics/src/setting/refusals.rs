//! Pairs that are refused for what their text says, before either function runs.

use std::collections::BTreeSet;

use mirtv_ir::target::Control;
use mirtv_ir::{Function, Inst, MemOperand, Op, StackObject, Target};

use super::objects::{local_offset, reaches_across};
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
    if !stray_memory_operands(machine, target, spared).is_subset(&stray_memory_operands(machine, source, None)) {
        return unsupported("a memory operand of another address space than its pointer");
    }
    let is_pad = |label: &str| label.contains("landing-pad") || label.contains("ehfunclet-entry");
    if source.blocks.iter().chain(&target.blocks).any(|block| is_pad(&block.label)) {
        return unsupported("a block that an exception leads to");
    }
    // The callee is loaded after the epilogue.
    let is_tail_call =
        |inst: &&Inst| matches!(machine.description().control(inst.opcode.name()), Some(Control::TailCall));
    if layout(target).next().is_some() && target.insts().filter(is_tail_call).any(loads_callee) {
        return unsupported("a tail call through memory in a function with stack slots");
    }
    if has_slot_twice(source) || has_slot_twice(target) {
        return unsupported("a stack object that is declared twice");
    }
    if has_misplaced_slots(source) || has_misplaced_slots(target) {
        return unsupported("slots whose local-offsets make them overlap, or break their alignment");
    }
    // The block is laid out as the target says, and the source must find each slot in its place there.
    if reaches_across(source) && !layout(source).eq(layout(target)) {
        return unsupported("a source that relies on local-offsets, and a target with other slots");
    }
    super::calls::check(machine, source, target)
}

fn layout(function: &Function) -> impl Iterator<Item = &StackObject> {
    function.stack.iter().filter(|slot| !slot.fixed)
}

/// X86 has such calls, which start with an address.
fn loads_callee(call: &Inst) -> bool {
    call.opcode.name().starts_with("TCRETURNm")
}

fn has_slot_twice(function: &Function) -> bool {
    function.stack.iter().map(|slot| (slot.fixed, slot.id)).collect::<BTreeSet<_>>().len() < function.stack.len()
}

fn has_pointer(function: &Function) -> bool {
    function.regs.iter().any(|reg| reg.ty.is_some_and(|ty| ty.address_space().is_some()))
}

/// What a pointer reaches.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reach {
    memory: Option<u32>,
    has_windows: bool,
}

/// An access goes by its pointer's address space, and a selector by its memory operand's, so the two must agree. In many
/// tests they do not. Gives each way in which they differ. Pointers of the address space `spared` do not count.
fn stray_memory_operands(machine: &Target, function: &Function, spared: Option<u32>) -> BTreeSet<(Reach, Reach)> {
    let reach = |number| {
        let space = machine.description().space(number);
        Reach {
            memory: space.and_then(|space| space.memory),
            has_windows: space.is_some_and(|space| !space.windows.is_empty()),
        }
    };
    let stray = |inst: &Inst, operand: &MemOperand| {
        let space = address_space_of(function, inst, operand).filter(|&space| Some(space) != spared)?;
        let (needed, stated) = (reach(space), reach(operand.address_space));
        (needed.memory != stated.memory || needed.has_windows && !stated.has_windows).then_some((needed, stated))
    };
    function.insts().flat_map(|inst| inst.memory.iter().filter_map(|operand| stray(inst, operand))).collect()
}

/// That of the pointer which a memory operand of a generic instruction goes with.
fn address_space_of(function: &Function, inst: &Inst, operand: &MemOperand) -> Option<u32> {
    let index = match inst.op()? {
        Op::Store | Op::IndexedStore => 1,
        Op::Memcpy | Op::MemcpyInline | Op::Memmove => usize::from(!operand.store),
        _ => 0,
    };
    function.reg(inst.operands.get(index)?.vreg()?).ty?.address_space()
}

/// The machine keeps slots apart and aligned, whatever their stated places.
fn has_misplaced_slots(function: &Function) -> bool {
    let mut placed: Vec<_> =
        function.stack.iter().filter_map(|slot| Some((i128::from(local_offset(slot)?), slot))).collect();
    placed.sort_by_key(|&(offset, _)| offset);
    let is_misaligned = placed.iter().any(|(offset, slot)| offset % i128::from(slot.align.max(1)) != 0);
    let mut neighbours = placed.iter().zip(placed.iter().skip(1));
    is_misaligned || neighbours.any(|((offset, slot), (next, _))| offset + i128::from(slot.size) > *next)
}
