//! The shapes of control flow in which lanes that part are sure to meet again.

use std::collections::BTreeSet;

use mirtv_ir::{BlockId, Cfg, Function, Inst, Operand, RegOperand, VReg};

/// A loop whose one latch is also the only block that leaves it.
pub(crate) struct Loop {
    pub(crate) header: BlockId,
    pub(crate) latch: BlockId,
    pub(crate) exit: BlockId,
    /// The blocks outside that lead to the header.
    pub(crate) entries: Vec<BlockId>,
    body: BTreeSet<BlockId>,
    /// The blocks that each trip passes. Only code that cannot be reached may read after the loop what the others define.
    always_run: BTreeSet<BlockId>,
}

impl Loop {
    /// The loop that the block at the position `latch` closes.
    pub(crate) fn of(function: &Function, cfg: &Cfg, latch: usize) -> Option<Loop> {
        let &[first, second] = cfg.successors(latch) else { return None };
        [(first, second), (second, first)].into_iter().find_map(|(header, exit)| {
            if header == 0 || cfg.rank(latch).is_none() || !cfg.dominates(header, latch) {
                return None;
            }
            let body = natural_loop(cfg, header, latch);
            let stays_inside =
                |&block: &usize| cfg.successors(block).iter().all(|to| *to != header && body.contains(to));
            let has_one_exit = !body.contains(&exit) && body.iter().filter(|&&block| block != latch).all(stays_inside);
            let id = |position: usize| function.blocks[position].id;
            has_one_exit.then(|| Loop {
                header: id(header),
                latch: id(latch),
                exit: id(exit),
                entries: cfg.predecessors(header).iter().filter(|&&from| from != latch).map(|&from| id(from)).collect(),
                body: body.iter().copied().map(id).collect(),
                always_run: body.iter().copied().filter(|&block| cfg.dominates(block, latch)).map(id).collect(),
            })
        })
    }

    /// The registers that the loop defines and that are read after it, in order.
    pub(crate) fn live_outs(&self, function: &Function) -> Vec<VReg> {
        let inside = function.blocks.iter().filter(|block| self.always_run.contains(&block.id));
        let outside = function.blocks.iter().filter(|block| !self.body.contains(&block.id));
        let later = outside.flat_map(|block| &block.insts).filter(|inst| !inst.is_debug());
        let read: BTreeSet<VReg> =
            later.flat_map(|inst| self.later_operands(inst).filter_map(|index| inst.operands[index].vreg())).collect();
        let defined = inside.flat_map(|block| &block.insts).flat_map(|inst| &inst.defs);
        defined.filter_map(RegOperand::vreg).filter(|vreg| read.contains(vreg)).collect()
    }

    /// Has all that reads `old` after the loop read `new`.
    pub(super) fn replace_later_uses(&self, function: &mut Function, old: VReg, new: VReg) {
        let outside = function.blocks.iter_mut().filter(|block| !self.body.contains(&block.id));
        for inst in outside.flat_map(|block| &mut block.insts) {
            for index in Vec::from_iter(self.later_operands(inst)) {
                match &mut inst.operands[index] {
                    Operand::Reg(reg) if reg.vreg() == Some(old) => reg.reg = mirtv_ir::Reg::Virtual(new),
                    _ => {}
                }
            }
        }
    }

    /// The operands that an instruction outside the loop reads there: a phi reads its arm for the latch in the latch.
    fn later_operands(&self, inst: &Inst) -> impl Iterator<Item = usize> {
        let latch = Operand::Block(self.latch);
        (0..inst.operands.len()).filter(move |index| !inst.is_phi() || inst.operands.get(index + 1) != Some(&latch))
    }
}

/// The header, and the blocks that get to the latch without passing it.
fn natural_loop(cfg: &Cfg, header: usize, latch: usize) -> BTreeSet<usize> {
    let mut body = BTreeSet::from([header]);
    let mut work = vec![latch];
    while let Some(block) = work.pop() {
        if cfg.rank(block).is_some() && body.insert(block) {
            work.extend(cfg.predecessors(block));
        }
    }
    body
}

/// A branch whose two arms have one way in each, and lead only to the same block.
pub(crate) struct Fork {
    /// For each arm, its blocks that lead to the join. For an empty arm, that is the block of the branch.
    pub(crate) ends: [Vec<BlockId>; 2],
    pub(crate) join: BlockId,
}

impl Fork {
    /// The fork from the block at the position `head` to those at `starts`.
    pub(crate) fn of(function: &Function, cfg: &Cfg, head: usize, starts: [usize; 2]) -> Option<Fork> {
        let [first, second] = starts.map(|start| edges_out_of_arm(cfg, head, start));
        let edges = [first?, second?];
        let (_, join) = edges[0][0];
        let meets = starts[0] != starts[1] && edges.iter().flatten().all(|&(_, to)| to == join);
        let id = |position: usize| function.blocks[position].id;
        meets.then(|| Fork { ends: edges.map(|arm| arm.iter().map(|&(from, _)| id(from)).collect()), join: id(join) })
    }
}

/// As (from, to). `None` if the arm may return, or has no way out.
fn edges_out_of_arm(cfg: &Cfg, head: usize, start: usize) -> Option<Vec<(usize, usize)>> {
    let is_inside = |block: usize| cfg.dominates(start, block);
    if is_inside(head) || !cfg.predecessors(start).iter().all(|&from| from == head || is_inside(from)) {
        return Some(vec![(head, start)]);
    }
    let mut edges = Vec::new();
    for &block in cfg.order().iter().filter(|&&block| is_inside(block)) {
        if cfg.successors(block).is_empty() {
            return None;
        }
        edges.extend(cfg.successors(block).iter().filter(|&&to| !is_inside(to)).map(|&to| (block, to)));
    }
    (!edges.is_empty()).then_some(edges)
}
