//! The reducer's edits to control flow.

use mirtv_ir::target::Control;
use mirtv_ir::{BlockId, Cfg, Function, Inst, Op, Operand};

use super::uses::with_uses_replaced;

pub(super) fn is_branch(inst: &Inst) -> bool {
    matches!(inst.opcode.name(), "G_BR" | "G_BRCOND" | "G_BRJT" | "G_BRINDIRECT")
}

pub(super) fn is_terminator(function: &Function, inst: &Inst) -> bool {
    let control = function.target.description().control(inst.opcode.name());
    let leaves = matches!(control, Some(Control::Jump | Control::Return(..) | Control::TailCall));
    leaves || is_branch(inst) || !inst.is_phi() && inst.operands.iter().any(|it| matches!(it, Operand::Block(_)))
}

fn jump(to: BlockId) -> Inst {
    Inst::new(Op::Br, [], [Operand::Block(to)])
}

/// The function in which the first block of each edge always goes to the second. `None` if its branches are selected.
pub(super) fn with_only_edges(function: &Function, edges: &[(BlockId, BlockId)]) -> Option<Function> {
    if function.properties.selected {
        return None;
    }
    let cfg = Cfg::new(function);
    let mut result = function.clone();
    // With no block falling into the next, they can be laid out in the order in which they run, and then joined.
    for (position, block) in result.blocks.iter_mut().enumerate() {
        block.insts.extend(Cfg::fallthrough(function, position).map(|next| jump(function.blocks[next].id)));
        if cfg.successors(position).is_empty() && !block.insts.iter().any(|inst| is_terminator(function, inst)) {
            block.successors = Some(Vec::new());
        }
    }
    for &(from, to) in edges {
        let block = &mut result.blocks[cfg.position(from)?];
        block.insts.retain(|inst| !is_terminator(function, inst));
        block.insts.push(jump(to));
        block.successors = None;
    }
    let mut result = pruned(result);
    result.blocks = Cfg::new(&result).order().iter().map(|&at| std::mem::take(&mut result.blocks[at])).collect();
    Some(joined(result))
}

/// The function with each conditional branch in turn always taken, and never.
pub(super) fn folded_branches(function: &Function) -> Vec<Function> {
    let mut found = Vec::new();
    for (position, block) in function.blocks.iter().enumerate() {
        let Some(at) = block.insts.iter().position(|inst| inst.op() == Some(Op::BrCond)) else { continue };
        let taken = vec![Inst::new(Op::Br, [], block.insts[at].operands.get(1).cloned())];
        for ending in [taken, block.insts[at + 1..].to_vec()] {
            let mut function = function.clone();
            function.blocks[position].insts.splice(at.., ending);
            function.blocks[position].successors = None;
            found.push(joined(pruned(function)));
        }
    }
    found
}

/// Without the blocks that cannot be reached, and the arms of phis that no edge leads to.
fn pruned(mut function: Function) -> Function {
    let cfg = Cfg::new(&function);
    for (position, block) in function.blocks.iter_mut().enumerate() {
        let has_edge = |arm: &&[Operand]| match arm {
            [_, Operand::Block(id)] => cfg
                .position(*id)
                .is_some_and(|from| cfg.rank(from).is_some() && cfg.predecessors(position).contains(&from)),
            _ => true,
        };
        for phi in block.insts.iter_mut().filter(|inst| inst.is_phi()) {
            phi.operands = phi.operands.chunks(2).filter(has_edge).flatten().cloned().collect();
        }
    }
    let mut positions = 0..;
    function.blocks.retain(|_| positions.next().is_some_and(|position| cfg.rank(position).is_some()));
    function
}

/// With each block appended to the one before it, where that is the only way between them.
fn joined(mut function: Function) -> Function {
    loop {
        let cfg = Cfg::new(&function);
        let is_straight = |&next: &usize| {
            cfg.successors(next - 1) == [next]
                && cfg.predecessors(next) == [next - 1]
                && function.blocks[next - 1].insts.iter().all(|inst| inst.op() == Some(Op::Br) || !is_branch(inst))
        };
        let Some(next) = (1..function.blocks.len()).find(is_straight) else { return function };
        let gone = function.blocks.remove(next);
        let (phis, rest): (Vec<Inst>, Vec<Inst>) = gone.insts.into_iter().partition(Inst::is_phi);
        let block = &mut function.blocks[next - 1];
        block.insts.retain(|inst| inst.op() != Some(Op::Br));
        block.insts.extend(rest);
        block.successors = gone.successors;
        let kept = block.id;
        for operand in function.blocks.iter_mut().flat_map(|block| &mut block.insts).flat_map(|inst| &mut inst.operands)
        {
            if *operand == Operand::Block(gone.id) {
                *operand = Operand::Block(kept);
            }
        }
        for phi in phis {
            if let Some((old, new)) = phi.defs[0].vreg().zip(phi.operands.first().and_then(Operand::vreg)) {
                function = with_uses_replaced(function, old, new);
            }
        }
    }
}
