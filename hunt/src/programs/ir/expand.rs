//! From an idiom's tree to instructions.
//!
//! A combine is seldom wrong on the shape that it was written for, and more often on one that it should have refused. So
//! one idiom in three is a near miss: one of its words, constants or variables is another.

use mirtv_frontend::syntax::{Operand, Operation, Type, Value};
use mirtv_ir::Op;

use super::builder::IrBuilder;
use super::constants::{Constants, integer};
use super::idioms::{Tree, alternatives, is_variable, siblings};
use super::types::{bits, is_storable, is_valid_cast};
use super::words::{self, Compound, Signature, Word};

/// How many idioms are tried for a value. One fails if a type that it needs does not exist.
const TRIES: usize = 6;

/// One use of an idiom.
struct Instance {
    result: Type,
    /// Which side of each `/` is taken.
    side: usize,
    /// How many more trees come before the one that is changed.
    until_miss: Option<usize>,
    constants: Constants,
    /// What each letter gave from each type.
    types: Vec<(&'static str, Type, Type)>,
    /// What each tree and each variable gave.
    values: Vec<(&'static Tree, Operand)>,
    variables: Vec<(&'static str, Operand)>,
}

impl IrBuilder<'_> {
    pub(super) fn idiom(&mut self, ty: &Type) -> Option<Operand> {
        self.idiom_on(ty, None)
    }

    /// `x` is `given`, wherever it has that type.
    pub(super) fn idiom_on(&mut self, ty: &Type, given: Option<&Operand>) -> Option<Operand> {
        (0..TRIES).find_map(|_| {
            let tree = self.generator.pick_idiom(self.dice, ty, self.budget + 1)?;
            let (budget, available) = (self.budget, self.available.len());
            self.budget = self.budget.saturating_sub(tree.size());
            let mut instance = Instance {
                result: ty.clone(),
                side: self.dice.below(2),
                until_miss: self.dice.one_in(3).then(|| self.dice.below(2 * tree.size() + 1)),
                constants: Constants::new(self.dice, ty),
                types: Vec::new(),
                values: Vec::new(),
                variables: Vec::from_iter(given.map(|value| ("x", value.clone()))),
            };
            let value = self.expand(&mut instance, tree, ty);
            if value.is_none() {
                self.budget = budget;
                self.available.truncate(available);
            }
            value
        })
    }

    fn expand(&mut self, instance: &mut Instance, tree: &'static Tree, ty: &Type) -> Option<Operand> {
        let is_miss = instance.until_miss == Some(0);
        instance.until_miss = instance.until_miss.and_then(|count| count.checked_sub(1));
        let known = instance.values.iter().find(|(other, value)| *other == tree && value.ty == *ty);
        if let Some((_, value)) = known.filter(|_| !is_miss) {
            return Some(value.clone());
        }
        let value = match tree {
            Tree::Leaf(names) => self.leaf(instance, names, ty, is_miss)?,
            Tree::Node { words, types, operands } => {
                let word = self.word(words, instance.side, is_miss)?;
                let letter = types.and_then(|letters| self.dice.pick_from(letters.split('|')));
                self.node(instance, word, letter, operands, ty)?
            }
        };
        instance.values.push((tree, value.clone()));
        Some(value)
    }

    fn leaf(&mut self, instance: &mut Instance, names: &'static str, ty: &Type, is_miss: bool) -> Option<Operand> {
        let name = self.dice.pick_from(names.split('|'))?;
        if !is_variable(name) {
            let error = if is_miss { self.dice.pick(&[1, -1]) } else { 0 };
            return instance.constants.named(self.dice, name, ty, error);
        }
        let known = instance.variables.iter().find(|(other, value)| *other == name && value.ty == *ty);
        if let Some((_, value)) = known.filter(|_| !is_miss) {
            return Some(value.clone());
        }
        let value = self.value(ty);
        instance.variables.push((name, value.clone()));
        Some(value)
    }

    fn word(&mut self, words: &'static str, side: usize, is_miss: bool) -> Option<Word> {
        let mut name = self.dice.pick_from(alternatives(words.split('/').nth(side).unwrap_or(words)))?;
        if is_miss {
            name = self.dice.pick_from(siblings(name)).unwrap_or(name);
        }
        Word::named(name).filter(|word| word.op().is_some_and(|op| self.allows(op) || super::is_cast(op)))
    }

    /// The type that a letter gives from `ty`, which is the same throughout the idiom.
    fn related(&mut self, instance: &mut Instance, letter: &'static str, ty: &Type) -> Option<Type> {
        if letter == "T" {
            return Some(instance.result.clone());
        }
        if let Some((.., known)) = instance.types.iter().find(|(other, from, _)| *other == letter && from == ty) {
            return Some(known.clone());
        }
        let related = self.palette.related(self.dice, letter, ty)?;
        instance.types.push((letter, ty.clone(), related.clone()));
        Some(related)
    }

    fn node(
        &mut self,
        instance: &mut Instance,
        word: Word,
        letter: Option<&'static str>,
        trees: &'static [Tree],
        ty: &Type,
    ) -> Option<Operand> {
        let usual = match word.op()? {
            Op::ICmp => Some("A"),
            Op::FCmp | Op::IsFpClass => Some("F"),
            Op::Select => Some("B"),
            _ => None,
        };
        let inner = match letter.or(usual) {
            Some(letter) => self.related(instance, letter, ty)?,
            None => ty.clone(),
        };
        let types = operand_types(&word, &inner, ty)?;
        let operands = trees.iter().zip(&types).map(|(tree, ty)| self.expand(instance, tree, ty));
        let mut operands: Vec<Operand> = operands.collect::<Option<_>>()?;
        if operands.len() != types.len() {
            return None;
        }
        let commutes = matches!(word.op()?, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::FAdd | Op::FMul);
        if commutes && self.dice.one_in(4) {
            operands.reverse();
        }
        match word {
            Word::Instruction(Operation::Listed(Op::ShuffleVector)) => {
                let mask = self.mask(inner.lanes()?, ty.lanes()?);
                let [first, second] = operands.try_into().ok()?;
                Some(self.shuffle(first, second, mask))
            }
            Word::Instruction(operation) => {
                if matches!(operation, Operation::Listed(Op::ExtractVectorElt | Op::InsertVectorElt)) {
                    operands.push(self.lane_index(inner.lanes()?));
                }
                Some(self.emit(ty, operation, operands))
            }
            Word::Intrinsic(stem, _, signature) => self.intrinsic(stem, signature, operands, ty, letter.is_some()),
            Word::Compound(Compound::Splat) => self.splat(operands.pop()?, ty),
            Word::Compound(Compound::Build) => self.build_vector(ty),
            Word::Compound(Compound::Load) => is_storable(ty).then(|| self.load_anywhere(ty)),
            Word::Compound(Compound::Pieces) => self.load_in_pieces(ty),
            Word::Compound(Compound::Diamond) => Some(self.diamond(ty)),
            Word::Compound(Compound::Switch) => Some(self.switch(ty)),
        }
    }

    /// Of one that overflows, it gives the flag if `wants_flag`, and else the value.
    fn intrinsic(
        &mut self,
        stem: &str,
        signature: Signature,
        mut arguments: Vec<Operand>,
        ty: &Type,
        wants_flag: bool,
    ) -> Option<Operand> {
        // The groups that C has a test for, and their like.
        const CLASSES: [usize; 12] = [0x3, 0x204, 0x207, 0x60, 0x90, 0xf0, 0x108, 0x1f8, 0x3c, 0x3c0, 0x1, 0x3fc];
        const ALL_CLASSES: usize = 0x3ff;
        let first = arguments.first()?.ty.clone();
        match signature {
            Signature::Poisoning => arguments.push(integer(1, self.dice.below(2))),
            Signature::Fixed => arguments.push(integer(32, self.dice.bits_below(bits(ty.element())))),
            Signature::Classifying => {
                let choices = [self.dice.pick(&CLASSES), 1 << self.dice.below(10), self.dice.below(ALL_CLASSES + 1)];
                arguments.push(integer(32, self.dice.pick(&choices) ^ self.dice.pick(&[0, 0, ALL_CLASSES])));
            }
            _ => {}
        }
        arguments.insert(0, words::callee(stem, signature, ty, &arguments)?);
        if signature != Signature::Overflowing {
            return Some(self.emit(ty, words::call(), arguments));
        }
        let pair = Type::tuple(vec![first.clone(), first.with_element(Type::BOOL)]);
        let earlier = self.insts().iter().find(|inst| inst.operands == arguments).and_then(|inst| inst.name.clone());
        let both = match earlier {
            Some(name) => Operand::new(pair, Value::Local(name)),
            None => self.emit(&pair, words::call(), arguments),
        };
        Some(self.emit(ty, Operation::ExtractValue(vec![wants_flag.into()]), vec![both]))
    }
}

/// The types of the operands that a tree gives. `None` if `word` cannot make a `ty` of an `inner`.
fn operand_types(word: &Word, inner: &Type, ty: &Type) -> Option<Vec<Type>> {
    let (width, element) = (bits(ty.element()), ty.element().clone());
    let inners = |count: usize| vec![inner.clone(); count];
    match word {
        Word::Instruction(Operation::Cast(op)) => is_valid_cast(*op, inner, ty).then(|| inners(1)),
        Word::Instruction(Operation::Listed(Op::Select)) => Some(vec![inner.clone(), ty.clone(), ty.clone()]),
        Word::Instruction(Operation::Listed(Op::InsertVectorElt)) => Some(vec![ty.clone(), element]),
        Word::Instruction(Operation::Listed(Op::ShuffleVector)) => (*inner.element() == element).then(|| inners(2)),
        Word::Instruction(Operation::Listed(_)) => Some(inners(1)),
        Word::Instruction(_) => Some(inners(2)),
        Word::Intrinsic(_, Op::Bswap, _) if !width.is_multiple_of(16) => None,
        Word::Intrinsic(_, Op::UCmp | Op::SCmp, _) if width < 2 => None,
        Word::Intrinsic(.., Signature::Same(count) | Signature::Converting(count)) => Some(inners(*count)),
        Word::Intrinsic(.., Signature::Fixed | Signature::Overflowing) => Some(inners(2)),
        Word::Intrinsic(.., Signature::Scaling) => Some(vec![ty.clone(), ty.with_element(Type::Int(32))]),
        Word::Intrinsic(..) => Some(inners(1)),
        Word::Compound(Compound::Splat) => Some(vec![element]),
        Word::Compound(_) => Some(Vec::new()),
    }
}
