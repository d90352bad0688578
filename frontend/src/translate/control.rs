//! Blocks, phis and branches.

use mirtv_ir::{Block, BlockId, Flags, Inst, Name, Op, Operand, Pred, VReg};

use super::{Result, Translator};
use crate::syntax::{self, Operation, Type};

impl Translator<'_> {
    /// Blocks are translated in an order in which each value is defined before its uses, and stay where the IR has them.
    pub(super) fn body(&mut self) -> Result<()> {
        let blocks = self.source.blocks();
        for (position, block) in blocks.iter().enumerate() {
            if self.blocks.insert(&block.name, position).is_some() {
                return Err(self.invalid(format!("block {} is defined twice", block.name)));
            }
            self.out.blocks.push(Block { id: BlockId(position as u32), label: label(&block.name), ..Block::default() });
        }
        let order = self.reverse_postorder()?;
        order.iter().try_for_each(|&position| self.open_phis(position))?;
        self.block = 0;
        self.line = self.source.line;
        self.receive_parameters()?;
        for position in order {
            // The entry keeps those that its parameters have made.
            if position != 0 {
                self.constants.clear();
            }
            self.block = position;
            for inst in blocks[position].insts.iter().skip_while(|inst| matches!(inst.operation, Operation::Phi(_))) {
                self.line = inst.line;
                if inst.is_terminator() {
                    self.terminator(inst)?;
                    continue;
                }
                let leaves = self.inst(inst)?;
                if let Some(name) = &inst.name {
                    self.define(name, &inst.ty, leaves)?;
                }
            }
        }
        // A block that cannot be reached has got no terminator, and so no list.
        self.out.blocks.retain(|block| block.successors.is_some());
        Ok(())
    }

    fn reverse_postorder(&mut self) -> Result<Vec<usize>> {
        let blocks = self.source.blocks();
        let mut order = Vec::new();
        let mut is_seen = vec![false; blocks.len()];
        // Each open block, with the index of its next edge.
        let mut stack = vec![(0, 0)];
        while let Some((position, edge)) = stack.pop() {
            is_seen[position] = true;
            let last = blocks[position].insts.last().ok_or_else(|| self.invalid("a block is empty"))?;
            self.line = last.line;
            match last.successors().get(edge).map(|name| self.position(name)).transpose()? {
                Some(0) => return Err(self.invalid("a branch goes to the entry")),
                Some(next) => {
                    stack.push((position, edge + 1));
                    if !is_seen[next] {
                        stack.push((next, 0));
                    }
                }
                None => order.push(position),
            }
        }
        order.reverse();
        Ok(order)
    }

    fn position(&self, block: &str) -> Result<usize> {
        self.blocks.get(block).copied().ok_or_else(|| self.invalid(format!("there is no block {block}")))
    }

    /// Adds the phis that something uses, as LLVM does. Each predecessor adds its own arms.
    fn open_phis(&mut self, position: usize) -> Result<()> {
        self.block = position;
        for (phi, name) in phis_of(&self.source.blocks()[position]) {
            self.line = phi.line;
            if position == 0 {
                return Err(self.invalid("the entry has a phi"));
            }
            if !self.used.contains(name) {
                continue;
            }
            let mut leaves = Vec::new();
            for leaf in self.layout.leaves(&phi.ty)? {
                let flags = if phi.ty.is_aggregate() { Flags::empty() } else { phi.flags };
                leaves.push(self.apply_with(flags, Op::Phi, self.layout.register_type(&leaf.ty)?, &[]));
            }
            self.define(name, &phi.ty, leaves)?;
            if let Operation::Phi(arms) = &phi.operation {
                for (arm, from) in arms.iter().enumerate() {
                    self.phi_arms.entry((name, from)).or_insert(arm);
                }
            }
        }
        Ok(())
    }

    /// Adds the arm of the block at hand to each phi of `successor`.
    fn feed_phis(&mut self, successor: usize) -> Result<()> {
        let blocks = self.source.blocks();
        let mut values: Vec<VReg> = Vec::new();
        let own = &blocks[self.block].name;
        for (phi, name) in phis_of(&blocks[successor]) {
            if !self.used.contains(name) {
                continue;
            }
            self.line = phi.line;
            let arm = self.phi_arms.get(&(name, own)).copied();
            let arm = arm.ok_or_else(|| self.invalid(format!("the phi has no value for block {own}")))?;
            values.extend(self.leaves(&phi.operands[arm])?);
        }
        let from = Operand::Block(BlockId(self.block as u32));
        for (phi, value) in self.out.blocks[successor].insts.iter_mut().zip(values) {
            phi.operands.extend([value.into(), from.clone()]);
        }
        Ok(())
    }

    /// A `switch` is a row of conditional branches.
    fn terminator(&mut self, inst: &syntax::Inst) -> Result<()> {
        let targets: Vec<usize> = inst.successors().iter().map(|name| self.position(name)).collect::<Result<_>>()?;
        let mut distinct = targets.clone();
        distinct.sort_unstable();
        distinct.dedup();
        distinct.iter().try_for_each(|&successor| self.feed_phis(successor))?;
        self.line = inst.line;
        self.out.blocks[self.block].successors = Some(distinct.iter().map(|&it| (BlockId(it as u32), None)).collect());

        let (conditional, otherwise) = match (&inst.operation, &inst.operands[..], &targets[..]) {
            (Operation::Return, value, _) => return self.ret(value.first()),
            (Operation::Unreachable, ..) => return Ok(()),
            (Operation::Branch(_), [], &[only]) => (Vec::new(), only),
            (Operation::Branch(_), [condition], &[taken, otherwise]) if condition.ty == Type::BOOL => {
                (vec![(self.register(condition)?, taken)], otherwise)
            }
            (Operation::Switch(_), [value, cases @ ..], [default, targets @ ..])
                if matches!(value.ty, Type::Int(_)) =>
            {
                (self.cases(value, cases, targets)?, *default)
            }
            _ => return Err(self.invalid("this is no condition")),
        };
        let block = |position: usize| Operand::Block(BlockId(position as u32));
        for (condition, target) in conditional {
            self.push(Inst::new(Op::BrCond, [], [condition.into(), block(target)]));
        }
        self.push(Inst::new(Op::Br, [], [block(otherwise)]));
        Ok(())
    }

    /// Whether each case of a `switch` is taken, with its block.
    fn cases(
        &mut self,
        value: &syntax::Operand,
        cases: &[syntax::Operand],
        targets: &[usize],
    ) -> Result<Vec<(VReg, usize)>> {
        let value = self.register(value)?;
        let mut conditional = Vec::new();
        for (case, &target) in cases.iter().zip(targets) {
            let case = self.register(case)?;
            conditional.push((self.compare(Pred::Eq, value, case), target));
        }
        Ok(conditional)
    }
}

fn phis_of(block: &syntax::Block) -> impl Iterator<Item = (&syntax::Inst, &Name)> {
    let phis = block.insts.iter().take_while(|inst| matches!(inst.operation, Operation::Phi(_)));
    phis.filter_map(|phi| Some((phi, phi.name.as_ref()?)))
}

/// As LLVM labels the machine block that comes of a block, by which the two are paired.
fn label(name: &str) -> String {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-$".contains(&byte));
    if is_word && name.parse::<u64>().is_err() { format!(".{name}") } else { format!(" (%ir-block.{name})") }
}
