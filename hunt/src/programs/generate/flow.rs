//! Branches: an `if` with or without an `else`, whose arms meet in phis.

use mirtv_ir::{BlockId, Flags, Inst, Op, Operand, Type, VReg};

use super::program::Program;
use crate::programs::form::Role;

/// What an arm leaves for the phis.
struct Arm {
    last_block: BlockId,
    values: Vec<VReg>,
}

impl Program<'_> {
    pub(super) fn branch(&mut self) {
        let condition = if self.dice.one_in(3) { self.input(Type::scalar(1)) } else { self.condition() };
        let head = self.builder.function.blocks.len() - 1;
        let mut types = Vec::new();
        let first = self.arm(&mut types);
        let middle = self.builder.function.blocks.len();
        let second = self.arm(&mut types);
        let join = self.open_block();

        let jump = |to: BlockId| Inst::new(Op::Br, [], [Operand::Block(to)]);
        let blocks = &mut self.builder.function.blocks;
        let fork = Inst::new(Op::BrCond, [], [condition.into(), Operand::Block(BlockId(middle as u32))]);
        blocks[head].insts.extend([fork, jump(BlockId(head as u32 + 1))]);
        for arm in [&first, &second] {
            blocks[arm.last_block.0 as usize].insts.push(jump(join));
        }
        for (at, &ty) in types.iter().enumerate() {
            let arms = [&first, &second].map(|arm| [arm.values[at].into(), Operand::Block(arm.last_block)]);
            let phi = self.builder.emit_with(Op::Phi, ty, Flags::empty(), arms.concat());
            self.define(phi);
        }
    }

    /// Fills an arm. The first one sets the `types` of the phis, by the results that it leaves unread; the second
    /// only supplies values of those types, so that nothing in it is dead.
    fn arm(&mut self, types: &mut Vec<Type>) -> Arm {
        self.open_block();
        let outer = self.values.len();
        let mut values = Vec::new();
        if types.is_empty() {
            for _ in 0..self.dice.below(3).min(self.fuel) {
                self.step();
            }
            values.extend(self.unread.iter().filter(|value| self.values[outer..].contains(value)));
            if values.is_empty() {
                let ty = self.any_type();
                values.push(self.operand(ty, Role::Data));
            }
            types.extend(values.iter().map(|&value| self.builder.ty(value)));
        } else {
            for &ty in types.iter() {
                values.push(self.operand(ty, if ty.is_pointer() { Role::Address } else { Role::Data }));
            }
        }
        let inner = self.values.split_off(outer);
        self.unread.retain(|value| !inner.contains(value));
        Arm { last_block: BlockId(self.builder.function.blocks.len() as u32 - 1), values }
    }

    /// Blocks are numbered by their position.
    fn open_block(&mut self) -> BlockId {
        let id = BlockId(self.builder.function.blocks.len() as u32);
        self.builder.open_block(id);
        id
    }
}
