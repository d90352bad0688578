//! Small functions in LLVM IR, for `llc`'s whole pipeline.
//!
//! Common code is well tested by others. These are made of the shapes that combines match (`idioms.txt`), nested in each
//! other, on edge constants and odd types, and often wrong by one detail.

mod builder;
pub(crate) mod constants;
pub(crate) mod edit;
mod expand;
mod flow;
mod idioms;
mod memory;
pub(crate) mod mutate;
pub(crate) mod types;
mod vectors;
pub(crate) mod words;

use std::collections::BTreeSet;

use mirtv_frontend::syntax::{Attribute, Function, Inst, Operand, Type};
use mirtv_ir::{Arch, Flags, Op, Target};

use self::builder::IrBuilder;
use self::idioms::{IDIOMS, Idiom, Tree, alternatives};
use self::types::Palette;
use self::words::Word;
use crate::programs::dice::{Dice, Seeded};
use crate::{Error, Generator, Ops, Types};

/// Makes functions in LLVM IR for AMDGPU, AArch64, RISC-V or X86.
///
/// ```
/// use mirtv_hunt::IrGenerator;
/// use mirtv_ir::Target;
///
/// let generator = IrGenerator::new(Target::new("x86_64", "x86-64"))?.with_ops("shift,logic".parse()?)?;
/// assert!(generator.module(1, 0..10).contains(" @f9("));
/// # Ok::<(), mirtv_hunt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct IrGenerator {
    pub(crate) target: Target,
    pub(crate) ops: Ops,
    pub(crate) types: Types,
    pub(crate) size: usize,
    /// The flags that may appear.
    pub(crate) flags: Flags,
    /// One program in this many may have vectors.
    pub(crate) vector_odds: usize,
    /// Those that `ops` allows, each with its size.
    idioms: Vec<(&'static Idiom, usize)>,
}

impl IrGenerator {
    /// A generator of all opcodes on integers and floats, over all types. Fails for another architecture.
    pub fn new(target: Target) -> Result<IrGenerator, Error> {
        let Generator { target, ops, types, .. } = Generator::new(target)?;
        let vector_odds = if matches!(target.arch(), Arch::AArch64 | Arch::X86) { 2 } else { 4 };
        IrGenerator { target, ops, types, size: 8, flags: Flags::all(), vector_odds, idioms: Vec::new() }
            .with_ops("all,float".parse()?)
    }

    /// An instruction counts as the generic opcode that it is translated to. Fails if IR has none of them.
    pub fn with_ops(self, ops: Ops) -> Result<IrGenerator, Error> {
        let ops_of = |words| alternatives(words).filter_map(|word| Word::named(word)?.op());
        let is_allowed = |idiom: &&Idiom| {
            let nodes = idiom.tree.nodes();
            nodes.iter().all(|words| ops_of(words).any(|op| ops.contains(op) || is_cast(op)))
                && nodes.iter().any(|words| ops_of(words).any(|op| ops.contains(op)))
        };
        let idioms: Vec<_> = IDIOMS.iter().filter(is_allowed).map(|idiom| (idiom, idiom.tree.size())).collect();
        if idioms.is_empty() {
            return Err(Error::Usage(format!(
                "no program in LLVM IR is made of `{ops}` alone; add others, such as core"
            )));
        }
        Ok(IrGenerator { ops, idioms, ..self })
    }

    pub fn with_types(self, types: Types) -> IrGenerator {
        IrGenerator { types, ..self }
    }

    /// About the most instructions that are chosen for a program, 8 unless set. Those that pass values come on top.
    pub fn with_size(self, size: usize) -> IrGenerator {
        IrGenerator { size: size.max(1), ..self }
    }

    /// The programs of a seed with these numbers, each named `f` and its number.
    pub fn module(&self, seed: u64, numbers: impl IntoIterator<Item = u64>) -> String {
        module(&Vec::from_iter(numbers.into_iter().map(|number| self.seeded(seed, number))))
    }

    pub(crate) fn seeded(&self, seed: u64, number: u64) -> Function {
        let dice: &mut dyn Dice = &mut Seeded::new(seed, number);
        let mut roll = || IrBuilder::new(self, dice, String::new()).function(format!("f{number}").into());
        // A type may have no idiom among the opcodes.
        let found = (0..32).map(|_| roll()).find(|function| function.insts().count() > 1);
        let mut function = found.unwrap_or_else(roll);
        if dice.one_in(16) {
            function.attributes.0.push(Attribute(dice.pick(&["optsize", "minsize"]).into()));
        }
        edit::renamed(function)
    }

    fn palette(&self, dice: &mut dyn Dice) -> Palette {
        let lacks_integers = self.ops.as_slice().iter().all(|op| op.is_float());
        Palette {
            types: self.types,
            has_vectors: self.types != Types::Scalar && dice.one_in(self.vector_odds),
            has_floats: self.ops.has_floats() && (lacks_integers || dice.one_in(4)),
            is_odd: self.types == Types::All && dice.one_in(4),
        }
    }

    /// One that gives a `ty`, by its weight.
    fn pick_idiom(&self, dice: &mut dyn Dice, ty: &Type, max_instructions: usize) -> Option<&'static Tree> {
        // Arithmetic on booleans is worth a try, but a condition is mostly a comparison.
        let wants_condition = *ty.element() == Type::BOOL && !dice.one_in(6);
        let fits = |(idiom, size): &&(&Idiom, usize)| {
            *size <= max_instructions && idiom.gives(ty) && (!wants_condition || idiom.is_for_booleans())
        };
        let fitting: Vec<&Idiom> = self.idioms.iter().filter(fits).map(|(idiom, _)| *idiom).collect();
        let mut ticket = dice.below(fitting.iter().map(|idiom| idiom.weight).sum::<usize>().max(1));
        for idiom in fitting {
            match ticket.checked_sub(idiom.weight) {
                Some(rest) => ticket = rest,
                None => return Some(&idiom.tree),
            }
        }
        None
    }
}

/// These appear with any set of opcodes.
fn is_cast(op: Op) -> bool {
    matches!(op, Op::Trunc | Op::ZExt | Op::SExt | Op::Bitcast)
}

/// The text of functions that call only intrinsics, with the declarations of those.
pub(crate) fn module(functions: &[Function]) -> String {
    let declaration = |inst: &Inst| {
        let types = Vec::from_iter(inst.operands.iter().skip(1).map(|it: &Operand| it.ty.to_string()));
        Some(format!("declare {} @{}({})\n", inst.ty, inst.callee()?, types.join(", ")))
    };
    let declarations = BTreeSet::from_iter(functions.iter().flat_map(Function::insts).filter_map(declaration));
    functions.iter().map(Function::to_string).chain(declarations).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::programs::ir::constants::Constants;

    fn generator() -> IrGenerator {
        IrGenerator::new(Target::new("aarch64", "generic")).unwrap()
    }

    fn assert_known(tree: &Tree) {
        let dice: &mut dyn Dice = &mut Seeded::new(0, 0);
        match tree {
            Tree::Node { words, operands, .. } => {
                alternatives(words).for_each(|word| assert!(Word::named(word).is_some(), "{word}"));
                operands.iter().for_each(assert_known);
            }
            Tree::Leaf(names) => {
                for name in names.split('|').filter(|name| !idioms::is_variable(name)) {
                    let types = [Type::Int(32), Type::Float(mirtv_ir::FloatFormat::Single)];
                    assert!(
                        types.iter().any(|ty| Constants::new(dice, ty).named(dice, name, ty, 0).is_some()),
                        "{name}"
                    );
                }
            }
        }
    }

    #[test]
    fn each_word_and_constant_of_the_table_has_a_meaning() {
        IDIOMS.iter().for_each(|idiom| assert_known(&idiom.tree));
    }

    #[test]
    fn a_program_depends_only_on_its_seed_and_number() {
        assert_eq!(generator().seeded(3, 7), generator().seeded(3, 7));
        assert_ne!(generator().module(3, 0..4), generator().module(4, 0..4));
    }

    #[test]
    fn programs_keep_to_the_opcodes_and_types() {
        let generator = generator().with_ops("shift,add".parse().unwrap()).unwrap().with_types(Types::Scalar);
        let functions = Vec::from_iter((0..300).map(|number| generator.seeded(0, number)));
        let insts = || functions.iter().flat_map(Function::insts);
        let used = BTreeSet::from_iter(insts().filter_map(words::op_of).filter(|op| !is_cast(*op)));
        assert_eq!(used, BTreeSet::from([Op::Add, Op::Shl, Op::LShr, Op::AShr]));
        assert!(insts().all(|inst| inst.ty.lanes().is_none() && types::bits(&inst.ty) <= 64));
    }
}
