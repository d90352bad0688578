//! The reducer's edits to control flow.

use mirtv_ir::{Cfg, Function, Inst, Op, Operand};

use super::edits::replaced;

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
                && function.blocks[next - 1].insts.iter().all(|inst| inst.op() != Some(Op::BrCond))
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
                function = replaced(function, old, new);
            }
        }
    }
}
