//! Changes to a function's blocks and edges, which a rule for one instruction cannot make.
//!
//! Blocks are named by their [`BlockId`], since a new block moves the positions of the others.

mod lcssa;
mod shapes;

use mirtv_ir::{Block, BlockId, Cfg, Function, Inst, Op, Opcode, Operand, RegInfo, VReg};

pub(crate) use self::lcssa::close_loops;
pub(crate) use self::shapes::{Fork, Loop};

pub(crate) fn block_mut(function: &mut Function, id: BlockId) -> &mut Block {
    function.blocks.iter_mut().find(|block| block.id == id).expect("the verifier knows each block that is named")
}

/// The block that a branch leads to. `None` for any other instruction.
pub(crate) fn destination(inst: &Inst) -> Option<BlockId> {
    inst.operands.iter().filter(|_| !inst.is_phi()).find_map(|operand| match operand {
        Operand::Block(id) => Some(*id),
        _ => None,
    })
}

pub(crate) fn insert_after_phis(block: &mut Block, inst: Inst) {
    let phis = block.insts.iter().take_while(|inst| inst.is_phi()).count();
    block.insts.insert(phis, inst);
}

pub(crate) fn insert_before_branches(block: &mut Block, inst: Inst) {
    let first_branch = block.insts.iter().position(|inst| destination(inst).is_some());
    block.insts.insert(first_branch.unwrap_or(block.insts.len()), inst);
}

/// Has `inst` name the block `new` wherever it names `old`.
pub(crate) fn rename_block(inst: &mut Inst, old: BlockId, new: BlockId) {
    for operand in inst.operands.iter_mut().filter(|operand| **operand == Operand::Block(old)) {
        *operand = Operand::Block(new);
    }
}

/// A new register with the type and class of `vreg`.
pub(crate) fn reg_like(function: &mut Function, vreg: VReg) -> VReg {
    function.add_reg(RegInfo { name: None, ..function.reg(vreg).clone() })
}

/// The instruction that always branches, before selection or after it.
#[derive(Clone, Copy)]
pub(crate) enum Jump {
    Generic,
    Selected,
}

impl Jump {
    pub(crate) fn to(self, block: BlockId) -> Inst {
        let opcode: Opcode = match self {
            Jump::Generic => Op::Br.into(),
            Jump::Selected => "S_BRANCH".into(),
        };
        Inst::new(opcode, [], [Operand::Block(block)])
    }
}

/// Ends each block that falls into the next with a jump there, so that a block may be put between them.
pub(crate) fn spell_out_jumps(function: &mut Function, jump: Jump) {
    for position in 0..function.blocks.len() {
        if let Some(next) = Cfg::fallthrough(function, position) {
            let next = function.blocks[next].id;
            function.blocks[position].insts.push(jump.to(next));
        }
    }
}

/// Leads the edges from `sources` to `target` through a new block, which has a phi for each of the target's.
pub(crate) fn split_predecessors(function: &mut Function, sources: &[BlockId], target: BlockId, jump: Jump) -> BlockId {
    spell_out_jumps(function, jump);
    let id = (0..).map(BlockId).find(|&id| function.blocks.iter().all(|block| block.id != id));
    let id = id.expect("there are fewer blocks than numbers");
    for &source in sources {
        let block = block_mut(function, source);
        block.insts.iter_mut().filter(|inst| !inst.is_phi()).for_each(|inst| rename_block(inst, target, id));
        block.successors = None;
    }

    let mut of_target = std::mem::take(&mut block_mut(function, target).insts);
    let mut insts = Vec::new();
    for phi in of_target.iter_mut().filter(|inst| inst.is_phi()) {
        let is_gathered = |arm: &&[Operand]| matches!(arm, [_, Operand::Block(from)] if sources.contains(from));
        let (gathered, others): (Vec<_>, Vec<_>) = phi.operands.chunks(2).partition(is_gathered);
        let result = reg_like(function, phi.defs[0].vreg().expect("a phi has a virtual result"));
        insts.push(Inst::new(phi.opcode.clone(), [result.into()], gathered.concat()));
        phi.operands = [others.concat(), vec![result.into(), Operand::Block(id)]].concat();
    }
    insts.push(jump.to(target));
    block_mut(function, target).insts = of_target;

    let position = function.blocks.iter().take_while(|block| block.id != target).count();
    // The entry stays first.
    function.blocks.insert(position.max(1), Block { id, insts, ..Block::default() });
    id
}

/// A block that only the edges from `sources` to `target` lead to: the target itself, or a new one before it.
pub(crate) fn dedicated_block(function: &mut Function, sources: &[BlockId], target: BlockId, jump: Jump) -> BlockId {
    let cfg = Cfg::new(function);
    let is_dedicated = |position| {
        position != 0 && cfg.predecessors(position).iter().all(|&from| sources.contains(&function.blocks[from].id))
    };
    if cfg.position(target).is_some_and(is_dedicated) {
        target
    } else {
        split_predecessors(function, sources, target, jump)
    }
}
