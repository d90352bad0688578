//! Changes to a function in LLVM IR that keep it valid, for the mutator and the reducer alike.

use std::collections::BTreeSet;

use mirtv_frontend::syntax::{Attribute, Block, Body, Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::{Name, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::from_bits;
use super::types::{bits, is_valid_cast};
use super::words::{self, Signature, Word};

/// Where an instruction stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub(crate) block: usize,
    pub(crate) index: usize,
}

impl Position {
    pub(crate) fn all(function: &Function) -> Vec<Position> {
        let of_block = |(block, it): (usize, &Block)| (0..it.insts.len()).map(move |index| Position { block, index });
        function.blocks().iter().enumerate().flat_map(of_block).collect()
    }

    pub(crate) fn of(self, function: &Function) -> &Inst {
        &function.blocks()[self.block].insts[self.index]
    }

    pub(crate) fn of_mut(self, function: &mut Function) -> &mut Inst {
        &mut blocks_mut(function)[self.block].insts[self.index]
    }

    /// The arguments, and the results before it in its block.
    pub(crate) fn earlier_values(self, function: &Function) -> Vec<Operand> {
        let arguments = function.parameters.iter().map(|it| Operand::new(it.ty.clone(), it.value.clone()));
        arguments.chain(function.blocks()[self.block].insts[..self.index].iter().filter_map(result)).collect()
    }
}

pub(crate) fn blocks_mut(function: &mut Function) -> &mut [Block] {
    if let Body::Blocks(blocks) = &mut function.body { blocks } else { &mut [] }
}

pub(crate) fn insts_mut(function: &mut Function) -> impl Iterator<Item = &mut Inst> {
    blocks_mut(function).iter_mut().flat_map(|block| &mut block.insts)
}

pub(crate) fn result(inst: &Inst) -> Option<Operand> {
    Some(Operand::new(inst.ty.clone(), Value::Local(inst.name.clone()?)))
}

pub(crate) fn replace_uses(function: &mut Function, name: &Name, value: &Value) {
    let operands = insts_mut(function).flat_map(|inst| &mut inst.operands);
    operands.filter(|it| it.local() == Some(name)).for_each(|it| it.value = value.clone());
}

/// Whether an operand may be any value of its type. A mask, a case, a callee or an intrinsic's constant may not.
pub(crate) fn is_free(inst: &Inst, at: usize) -> bool {
    match &inst.operation {
        Operation::Listed(Op::ShuffleVector) => at < 2,
        Operation::Switch(_) => at == 0,
        Operation::Address(_) => at < 2,
        Operation::Alloca { .. } => false,
        Operation::Call(_) => match words::intrinsic(words::word_of(inst)) {
            Some(Word::Intrinsic(.., Signature::Same(_) | Signature::Overflowing | Signature::Converting(_))) => at > 0,
            _ => inst.operands[at].local().is_some(),
        },
        _ => true,
    }
}

pub(crate) fn has_effect(inst: &Inst) -> bool {
    match &inst.operation {
        Operation::Load(access) => access.is_volatile || !access.orderings.is_empty(),
        Operation::Update(..) | Operation::CompareExchange { .. } => true,
        _ => inst.name.is_none(),
    }
}

/// Without the instructions and the arguments that nothing uses.
pub(crate) fn tidied(mut function: Function) -> Function {
    loop {
        let operands = function.insts().flat_map(|inst| &inst.operands);
        let used: FxHashSet<Name> = operands.filter_map(Operand::local).cloned().collect();
        let is_live = |inst: &Inst| has_effect(inst) || inst.name.as_ref().is_some_and(|name| used.contains(name));
        if function.insts().all(is_live) {
            function.parameters.retain(|it| it.local().is_some_and(|name| used.contains(name)));
            return function;
        }
        blocks_mut(&mut function).iter_mut().for_each(|block| block.insts.retain(is_live));
    }
}

/// On AMDGPU, the checker knows where `inreg` arguments are only in the conventions of graphics.
pub(super) fn with_uniform_convention(mut function: Function) -> Function {
    let has_convention = function.prefix.0.iter().any(|it| it.name().starts_with("amdgpu_"));
    if !has_convention && function.parameters.iter().any(|it| it.attributes.has("inreg")) {
        function.prefix.0.insert(0, Attribute("amdgpu_gfx".into()));
    }
    function
}

/// With arguments, results and blocks numbered in order, and a letter before each number.
pub(crate) fn renamed(mut function: Function) -> Function {
    let numbered = |letter: char, names: Vec<&Name>| {
        Vec::from_iter(names.into_iter().zip(0..).map(|(old, at)| (old.clone(), Name::from(format!("{letter}{at}")))))
    };
    let names = [
        numbered('a', function.parameters.iter().filter_map(Operand::local).collect()),
        numbered('v', function.insts().filter_map(|inst| inst.name.as_ref()).collect()),
        numbered('b', function.blocks().iter().map(|block| &block.name).collect()),
    ];
    let names = FxHashMap::from_iter(names.concat());
    let rename = |name: &mut Name| *name = names.get(name).unwrap_or(name).clone();
    let rename_value = |operand: &mut Operand| {
        if let Value::Local(name) = &mut operand.value {
            rename(name);
        }
    };
    function.parameters.iter_mut().for_each(rename_value);
    blocks_mut(&mut function).iter_mut().for_each(|block| rename(&mut block.name));
    for inst in insts_mut(&mut function) {
        inst.name.iter_mut().for_each(rename);
        inst.operands.iter_mut().for_each(rename_value);
        if let Operation::Phi(blocks) | Operation::Branch(blocks) | Operation::Switch(blocks) = &mut inst.operation {
            blocks.iter_mut().for_each(rename);
        }
    }
    function
}

/// The types of all values, each once, in the order in which they come.
pub(crate) fn types(function: &Function) -> Vec<Type> {
    let mut all = Vec::new();
    let results = function.insts().map(|inst| &inst.ty);
    for ty in function.parameters.iter().map(|it| &it.ty).chain(results).filter(|ty| bits(ty) > 0) {
        if !all.contains(ty) {
            all.push(ty.clone());
        }
    }
    all
}

/// A change of types throughout a function.
#[derive(Clone, Debug)]
pub(crate) enum Retyping {
    /// One scalar for another of its kind, also as a lane.
    Element(Type, Type),
    /// Vectors of so many lanes get fewer, or become scalars.
    Lanes(u32, Option<u32>),
}

impl Retyping {
    /// `None` if the function would not be valid.
    pub(crate) fn apply(&self, function: &Function) -> Option<Function> {
        let mut function = function.clone();
        function.result = self.ty(&function.result);
        function.parameters.iter_mut().try_for_each(|it| self.operand(it))?;
        insts_mut(&mut function).try_for_each(|inst| self.inst(inst))?;
        Some(function)
    }

    fn ty(&self, ty: &Type) -> Type {
        match (self, ty) {
            (_, Type::Struct(it)) if !it.is_packed => Type::tuple(it.fields.iter().map(|it| self.ty(it)).collect()),
            (_, Type::Array(count, element)) => Type::Array(*count, self.ty(element).into()),
            (Retyping::Element(old, new), _) if ty.element() == old => ty.with_element(new.clone()),
            (Retyping::Lanes(old, new), Type::Vector(lanes, element)) if lanes == old => {
                new.map_or((**element).clone(), |lanes| Type::Vector(lanes, element.clone()))
            }
            _ => ty.clone(),
        }
    }

    fn operand(&self, operand: &mut Operand) -> Option<()> {
        let ty = self.ty(&operand.ty);
        if ty == operand.ty {
            return Some(());
        }
        operand.attributes.0.retain(|it| matches!(it.name(), "inreg" | "signext" | "zeroext" | "noundef"));
        operand.value = match (operand.value.clone(), &operand.ty, &ty) {
            (Value::Int(number), ..) => from_bits(&ty, number).value,
            (Value::Float(number), Type::Float(old), Type::Float(new)) => Value::Float(new.convert(number, *old).0),
            (Value::Splat(mut lane), ..) => {
                self.operand(&mut lane)?;
                if ty.lanes().is_some() { Value::Splat(lane) } else { lane.value }
            }
            (Value::Members(mut members), ..) => {
                members.iter_mut().try_for_each(|it| self.operand(it))?;
                members.truncate(ty.lanes().map_or(usize::MAX, |lanes| lanes as usize));
                if ty.lanes().is_some() || ty.is_aggregate() {
                    Value::Members(members)
                } else {
                    members.remove(0).value
                }
            }
            (Value::Expression(_), ..) => return None,
            (other, ..) => other,
        };
        operand.ty = ty;
        Some(())
    }

    fn inst(&self, inst: &mut Inst) -> Option<()> {
        let before = inst.clone();
        inst.ty = self.ty(&inst.ty);
        for (at, operand) in inst.operands.iter_mut().enumerate() {
            let is_case = matches!(before.operation, Operation::Switch(_));
            if is_free(&before, at) || is_case || operand.local().is_some() {
                self.operand(operand)?;
            }
        }
        if *inst == before {
            return Some(());
        }
        let first = inst.operands.first().map(|it| it.ty.clone());
        let is_valid = match (&inst.operation, self) {
            (Operation::Cast(op), _) => is_valid_cast(*op, &first?, &inst.ty),
            (
                Operation::Listed(Op::ShuffleVector | Op::ExtractVectorElt | Op::InsertVectorElt),
                Retyping::Lanes(..),
            ) => false,
            (Operation::Switch(_), _) => {
                BTreeSet::from_iter(inst.operands.iter().map(Operand::to_string)).len() == inst.operands.len()
            }
            (Operation::Call(_), _) => return rename_callee(inst),
            (Operation::Load(access) | Operation::Store(access), _) => access.orderings.is_empty(),
            (Operation::Update(..) | Operation::CompareExchange { .. } | Operation::Address(_), _) => false,
            _ => true,
        };
        is_valid.then_some(())
    }
}

/// Names an intrinsic after its present types. `None` if it has no form for them.
fn rename_callee(inst: &mut Inst) -> Option<()> {
    let Word::Intrinsic(stem, op, signature) = words::intrinsic(words::word_of(inst))? else { return None };
    let (first, width) = (&inst.operands.get(1)?.ty, bits(inst.ty.element()));
    let is_valid = match signature {
        Signature::Same(_) => op != Op::Bswap || width.is_multiple_of(16),
        Signature::Converting(_) => width > 1,
        Signature::Poisoning => *first == inst.ty,
        Signature::Classifying => first.lanes() == inst.ty.lanes(),
        Signature::Reducing => first.lanes().is_some() && *first.element() == inst.ty,
        Signature::Overflowing => true,
        Signature::Fixed | Signature::Scaling | Signature::Block => false,
    };
    inst.operands[0] = words::callee(stem, signature, &inst.ty, &inst.operands[1..]).filter(|_| is_valid)?;
    Some(())
}
