//! Values that come from branches: two ways or a `switch`, joined by a phi. There are no loops.

use mirtv_frontend::syntax::{Block, Operand, Operation, Type};
use mirtv_ir::{Name, Op};

use super::builder::IrBuilder;
use super::constants::integer;

impl IrBuilder<'_> {
    pub(super) fn diamond(&mut self, ty: &Type) -> Operand {
        let condition = self.value(&Type::BOOL);
        let arms = vec![self.fresh_name('b'), self.fresh_name('b')];
        self.push(Operation::Branch(arms.clone()), vec![condition]);
        self.join(arms, ty)
    }

    /// Its cases are near each other or far apart, and share arms, as tables, bit tests and ranges need.
    pub(super) fn switch(&mut self, ty: &Type) -> Operand {
        let width = if self.palette.is_odd { self.dice.pick(&[4, 7, 33]) } else { self.dice.pick(&[32, 8, 64, 16]) };
        let mut operands = vec![self.value(&Type::Int(width))];
        let arms: Vec<Name> = (0..2 + self.dice.below(3)).map(|_| self.fresh_name('b')).collect();
        let mut targets = vec![arms[0].clone()];
        let top = (1 << (width - 1)) - 3;
        let mut case = self.dice.pick(&[0i128, 1, -2, 30, 60, top]);
        let step = self.dice.pick(&[1, 1, 2, 9, 1000]);
        for turn in 1..arms.len() + self.dice.below(4) {
            if !operands.contains(&integer(width, case)) {
                operands.push(integer(width, case));
                targets.push(arms.get(turn).unwrap_or(&arms[self.dice.below(arms.len())]).clone());
            }
            case += 1 + self.dice.below(step) as i128;
        }
        let reached = arms.into_iter().filter(|arm| targets.contains(arm)).collect();
        self.push(Operation::Switch(targets), operands);
        self.join(reached, ty)
    }

    fn join(&mut self, arms: Vec<Name>, ty: &Type) -> Operand {
        let (end, dominating) = (self.fresh_name('b'), self.available.len());
        let (mut values, mut origins) = (Vec::new(), Vec::new());
        for name in arms {
            self.blocks.push(Block { name, insts: Vec::new() });
            let value = if self.dice.one_in(3) { self.constant(ty) } else { self.value(ty) };
            if self.allows(Op::Store) && self.dice.one_in(6) {
                self.store_anywhere(value.clone());
            }
            values.push(value);
            origins.extend(self.blocks.last().map(|block| block.name.clone()));
            self.push(Operation::Branch(vec![end.clone()]), Vec::new());
            self.available.truncate(dominating);
        }
        self.blocks.push(Block { name: end, insts: Vec::new() });
        self.emit(ty, Operation::Phi(origins), values)
    }
}
