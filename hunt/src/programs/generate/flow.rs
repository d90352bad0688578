//! Branches: an `if` with or without an `else`, whose arms meet in phis, and a loop of a few trips.

use mirtv_ir::{BlockId, Flags, Inst, Op, Operand, Pred, Type, VReg};

use super::draft::Draft;
use crate::programs::builder::jump;
use crate::programs::edges::Role;

#[derive(PartialEq)]
enum Arms {
    If,
    IfElse,
}

/// What an arm leaves for the phis.
struct Arm {
    last_block: BlockId,
    values: Vec<VReg>,
}

impl Draft<'_> {
    pub(super) fn control_flow(&mut self) {
        match self.dice.below(4) {
            0 | 1 => self.branch(Arms::IfElse),
            2 => self.branch(Arms::If),
            _ => self.counted_loop(),
        }
    }

    fn branch(&mut self, arms: Arms) {
        let condition = if self.dice.one_in(3) { self.input(Type::scalar(1)) } else { self.condition() };
        let head = self.last_block();
        let mut types = Vec::new();
        let first = self.arm(&mut types);
        let mut second = self.arm(&mut types);
        let mut ways = [second.last_block, BlockId(head.0 + 1)];
        if arms == Arms::If {
            // The join takes the place of the second arm, whose values are computed before the branch.
            let supply = self.builder.function.blocks.pop().expect("the second arm is one block");
            self.insts_of(head).extend(supply.insts);
            second.last_block = head;
        }
        let join = self.open_block();

        if self.dice.one_in(2) {
            ways.reverse();
        }
        self.insts_of(head).extend(fork(condition, ways));
        for arm in [&first, &second].into_iter().filter(|arm| arm.last_block != head) {
            self.insts_of(arm.last_block).push(jump(join));
        }
        for (at, &ty) in types.iter().enumerate() {
            let incoming = [&first, &second].map(|arm| [arm.values[at].into(), Operand::Block(arm.last_block)]);
            let phi = self.builder.emit_with(Op::Phi, ty, Flags::empty(), incoming.concat());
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
        Arm { last_block: self.last_block(), values }
    }

    /// A loop of one to three trips, as an input says, that carries one value. What it computes may be used after it.
    fn counted_loop(&mut self) {
        let (word, ty) = (Type::scalar(32), self.any_type());
        let operands = [self.input(word), self.builder.constant(word, 3)];
        let trips = self.builder.emit(Op::And, word, &operands);
        let starts = [self.builder.constant(word, 0), self.operand(ty, Role::Data)];
        let (entry, header) = (self.last_block(), self.open_block());
        self.insts_of(entry).push(jump(header));
        let [count, carried] = starts.map(|start| {
            let arm = vec![start.into(), Operand::Block(entry)];
            self.builder.emit_with(Op::Phi, self.builder.ty(start), Flags::empty(), arm)
        });
        self.values.push(count);
        self.define(carried);

        for _ in 0..self.dice.below(3).min(self.fuel) {
            self.step();
        }
        if self.dice.one_in(2) {
            let bound = self.input(word);
            let is_early = self.compare(Pred::Ult, count, bound);
            self.define(is_early);
        }
        let next_carried = self.earlier(ty).expect("the carried value has this type");
        let one = self.builder.constant(word, 1);
        let next_count = self.builder.emit(Op::Add, word, &[count, one]);

        let (latch, exit) = (self.last_block(), BlockId(self.last_block().0 + 1));
        let (pred, ways) = self.dice.pick(&[(Pred::Ult, [header, exit]), (Pred::Uge, [exit, header])]);
        let condition = self.compare(pred, next_count, trips);
        self.insts_of(latch).extend(fork(condition, ways));
        for (phi, next) in self.insts_of(header).iter_mut().zip([next_count, next_carried]) {
            phi.operands.extend([next.into(), Operand::Block(latch)]);
        }
        self.open_block();
        // Its last use may be in the loop, where nothing would observe it.
        if !self.unread.contains(&next_carried) {
            self.unread.push(next_carried);
        }
    }

    fn compare(&mut self, pred: Pred, x: VReg, y: VReg) -> VReg {
        self.builder.emit_with(Op::ICmp, Type::scalar(1), Flags::empty(), vec![Operand::Pred(pred), x.into(), y.into()])
    }

    fn last_block(&self) -> BlockId {
        BlockId(self.builder.function.blocks.len() as u32 - 1)
    }

    fn insts_of(&mut self, block: BlockId) -> &mut Vec<Inst> {
        &mut self.builder.function.blocks[block.0 as usize].insts
    }

    /// Blocks are numbered by their position.
    fn open_block(&mut self) -> BlockId {
        let id = BlockId(self.builder.function.blocks.len() as u32);
        self.builder.open_block(id);
        id
    }
}

fn fork(condition: VReg, [if_true, if_false]: [BlockId; 2]) -> [Inst; 2] {
    [Inst::new(Op::BrCond, [], [condition.into(), Operand::Block(if_true)]), jump(if_false)]
}
