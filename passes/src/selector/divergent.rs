//! Selection of the branches on a lane mask, once all else is selected.
//!
//! The wave runs both ways of such a branch, each with the lanes that take it. An `SI_IF`, `SI_ELSE` or `SI_LOOP` makes
//! the others wait, and an `SI_END_CF` wakes them. That takes a [`Fork`] or a [`Loop`]; any other shape is refused.

use std::sync::Arc;

use mirtv_ir::{Block, BlockId, Cfg, Function, Inst, Op, Operand, RegFlags, RegInfo, RegOperand, VReg};

use super::emit::{dead_scc, exec, implicit};
use crate::cpu::{Bank, Cpu};
use crate::fired::{Trace, describe};
use crate::flow::{self, Fork, Jump, Loop, block_mut, destination, insert_after_phis, insert_before_branches};
use crate::{Error, Fired, Pass};

const IF: &str = "select-if";
const IF_ELSE: &str = "select-if-else";
const LOOP: &str = "select-loop";
pub(crate) const RULES: [&str; 3] = [IF, IF_ELSE, LOOP];

const UNSTRUCTURED: &str =
    "a divergent branch must open an if whose arms meet again, or be a loop's only latch and exit";
const SCALAR_ESCAPES: &str = "an sgpr or a lane mask leaves the divergent loop";

/// Selects at most `steps` branches.
pub(crate) fn run(cpu: Cpu, function: &mut Function, steps: usize) -> Result<Trace, Error> {
    let is_generic = |inst: &&Inst| inst.op() == Some(Op::BrCond);
    let branch_of = |block: &Block| Some((block.id, block.insts.iter().find(is_generic)?.clone()));
    let branches: Vec<_> = function.blocks.iter().filter_map(branch_of).collect();
    let mut trace = Trace { fired: Vec::new(), is_finished: branches.len() <= steps };
    if branches.is_empty() {
        return Ok(trace);
    }
    let regs = Arc::new(function.regs.clone());
    flow::spell_out_jumps(function, Jump::Selected);
    for (head, inst) in branches.into_iter().take(steps) {
        let refuse =
            |why| Error::new(format!("{} cannot take `{}`: {why}", Pass::InstructionSelect, describe(&inst, &regs)));
        let rule = select(cpu, function, head).map_err(refuse)?;
        trace.fired.push(Fired { rule, depth: 0, inst, regs: regs.clone() });
    }
    Ok(trace)
}

/// Gives the name of the rule, or why there is none.
fn select(cpu: Cpu, function: &mut Function, head: BlockId) -> Result<&'static str, &'static str> {
    let cfg = Cfg::new(function);
    let position = |id| cfg.position(id).expect("the verifier knows each block that is named");
    let branch = Branch::ending(function, head).ok_or(UNSTRUCTURED)?;
    if let Some(the_loop) = Loop::of(function, &cfg, position(head)) {
        let is_shared = |&vreg: &VReg| Bank::of(function.reg(vreg)) != Some(Bank::Vgpr);
        if the_loop.live_outs(function).iter().any(is_shared) && !bug!(on cpu, LaneMaskLeavesLoop) {
            return Err(SCALAR_ESCAPES);
        }
        select_loop(function, branch, &the_loop);
        return Ok(LOOP);
    }
    let Fork { ends, join } =
        Fork::of(function, &cfg, position(head), branch.ways.map(position)).ok_or(UNSTRUCTURED)?;
    let dedicated_join = flow::dedicated_block(function, &ends.concat(), join, Jump::Selected);
    let (rule, waiting) = match branch.ways {
        [arm, way] | [way, arm] if way == join => (IF, select_if(function, branch, arm, dedicated_join)),
        _ => (IF_ELSE, select_if_else(function, branch, &ends[0], dedicated_join)),
    };
    end_cf(function, dedicated_join, waiting);
    Ok(rule)
}

/// A `G_BRCOND` and the jump after it.
#[derive(Clone, Copy)]
struct Branch {
    head: BlockId,
    condition: VReg,
    /// Where a lane goes if its bit is set, and where if it is not.
    ways: [BlockId; 2],
}

impl Branch {
    fn ending(function: &Function, head: BlockId) -> Option<Branch> {
        let insts = &function.blocks.iter().find(|block| block.id == head)?.insts;
        let [conditional, jump] = &insts[insts.iter().position(|inst| destination(inst).is_some())?..] else {
            return None;
        };
        let is_usual = conditional.op() == Some(Op::BrCond) && jump.opcode.name() == "S_BRANCH";
        let condition = conditional.operands[0].vreg().filter(|_| is_usual)?;
        Some(Branch { head, condition, ways: [destination(conditional)?, destination(jump)?] })
    }

    /// The mask of the lanes that go to `way`.
    fn lanes_for(self, function: &mut Function, way: BlockId) -> VReg {
        if way == self.ways[0] {
            return self.condition;
        }
        let others = new_mask(function);
        let operands = [self.condition.into(), RegOperand::physical("exec").into(), dead_scc()];
        insert_before_branches(block_mut(function, self.head), Inst::new("S_XOR_B64", [others.into()], operands));
        others
    }
}

/// Gives the mask of the lanes that wait at the join.
fn select_if(function: &mut Function, branch: Branch, arm: BlockId, join: BlockId) -> VReg {
    let entering = branch.lanes_for(function, arm);
    let waiting = new_mask(function);
    set_branches(function, branch.head, exec_write("SI_IF", Some(waiting), entering, Some(join)), arm);
    waiting
}

/// The first arm leads to a new block, where the lanes change over. Its phis carry that arm's values past the second.
fn select_if_else(function: &mut Function, branch: Branch, ends_of_first: &[BlockId], join: BlockId) -> VReg {
    let [first, second] = branch.ways;
    let middle = flow::split_predecessors(function, ends_of_first, join, Jump::Selected);
    let mut insts = std::mem::take(&mut block_mut(function, middle).insts);
    for phi in insts.iter_mut().filter(|inst| inst.is_phi()) {
        let unused = flow::reg_like(function, phi.defs[0].vreg().expect("a phi has a virtual result"));
        insert_before_branches(
            block_mut(function, branch.head),
            Inst::new(Op::MachineImplicitDef, [unused.into()], []),
        );
        phi.operands.extend([unused.into(), Operand::Block(branch.head)]);
    }
    block_mut(function, middle).insts = insts;
    let phis = block_mut(function, second).insts.iter_mut().filter(|inst| inst.is_phi());
    phis.for_each(|phi| flow::rename_block(phi, branch.head, middle));

    let entering = select_if(function, branch, first, middle);
    let waiting = new_mask(function);
    set_branches(function, middle, exec_write("SI_ELSE", Some(waiting), entering, Some(join)), second);
    waiting
}

/// A mask collects the lanes that have left, and the wave repeats until it holds them all.
fn select_loop(function: &mut Function, branch: Branch, the_loop: &Loop) {
    let exit = flow::dedicated_block(function, &[the_loop.latch], the_loop.exit, Jump::Selected);
    let [left_before, waiting, left] = std::array::from_fn(|_| new_mask(function));
    let mut arms = vec![left.into(), Operand::Block(the_loop.latch)];
    for &entry in &the_loop.entries {
        let nobody = new_mask(function);
        insert_before_branches(block_mut(function, entry), Inst::new("S_MOV_B64", [nobody.into()], [Operand::Imm(0)]));
        arms.extend([nobody.into(), Operand::Block(entry)]);
    }
    insert_after_phis(block_mut(function, the_loop.header), Inst::new(Op::MachinePhi, [left_before.into()], arms));

    // No active lane has left. Clearing their bits shows that in the latch alone, so a proof needs no invariant for it.
    let operands = [left_before.into(), RegOperand::physical("exec").into(), dead_scc()];
    insert_before_branches(block_mut(function, the_loop.latch), Inst::new("S_ANDN2_B64", [waiting.into()], operands));
    let operands = [branch.lanes_for(function, the_loop.exit).into(), waiting.into(), dead_scc()];
    insert_before_branches(block_mut(function, the_loop.latch), Inst::new("SI_IF_BREAK", [left.into()], operands));
    set_branches(function, the_loop.latch, exec_write("SI_LOOP", None, left, Some(the_loop.header)), exit);
    end_cf(function, exit, left);
}

/// The lanes of the mask `waiting` go on from the start of `block`.
fn end_cf(function: &mut Function, block: BlockId, waiting: VReg) {
    insert_after_phis(block_mut(function, block), exec_write("SI_END_CF", None, waiting, None));
}

/// An instruction that writes `$exec`.
fn exec_write(opcode: &str, result: Option<VReg>, mask: VReg, destination: Option<BlockId>) -> Inst {
    let explicit = [mask.into()].into_iter().chain(destination.map(Operand::Block));
    Inst::new(opcode, result.map(Into::into), explicit.chain([implicit("exec", RegFlags::DEF), dead_scc(), exec()]))
}

fn set_branches(function: &mut Function, id: BlockId, conditional: Inst, otherwise: BlockId) {
    let block = block_mut(function, id);
    block.insts.retain(|inst| destination(inst).is_none());
    block.insts.extend([conditional, Jump::Selected.to(otherwise)]);
    block.successors = None;
}

fn new_mask(function: &mut Function) -> VReg {
    function.add_reg(RegInfo { name: None, ty: None, class: Some(Bank::Vcc.class(64)) })
}
