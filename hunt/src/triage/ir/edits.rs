//! The functions that one edit makes of a function in LLVM IR. Each is valid, and may hold dead code.

use mirtv_frontend::syntax::{Attribute, Attributes, Block, Body, Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::{FloatFormat, Name, Op};
use rustc_hash::FxHashSet;

use crate::programs::ir::constants::from_bits;
use crate::programs::ir::edit::{self, Position, Retyping};
use crate::programs::ir::types::bits;

pub(super) fn edits(function: &Function) -> Vec<Function> {
    let mut edits = Edits { function, all: Vec::new() };
    for position in Position::all(function) {
        edits.end_at(position);
        edits.drop(position);
        edits.fold_branch(position);
        edits.drop_flags(position);
        edits.simplify_constants(position);
    }
    edits.drop_attributes();
    edits.retype();
    edits.all
}

struct Edits<'a> {
    function: &'a Function,
    all: Vec<Function>,
}

impl Edits<'_> {
    fn add(&mut self, change: impl FnOnce(&mut Function)) {
        let mut function = self.function.clone();
        change(&mut function);
        self.all.push(function);
    }

    /// Makes a result, or a value that is stored, that of the function; or gives it none.
    fn end_at(&mut self, position: Position) {
        let inst = position.of(self.function);
        let value = match inst.operation {
            Operation::Store(_) => Some(inst.operands[0].clone()),
            Operation::Return => None,
            _ if inst.name.is_some() && !inst.ty.is_aggregate() => edit::result(inst),
            _ => return,
        };
        // A kernel returns nothing.
        if self.function.prefix.has("amdgpu_kernel") {
            return;
        }
        self.end_with(position, None, value.clone());
        // A counterexample is easier to read if all of its result is defined.
        if let Some(narrow) = value.filter(|value| is_narrow(&value.ty)) {
            let ty = Type::Int(if bits(&narrow.ty) < 32 { 32 } else { 64 });
            let extension = Inst::new(Some("new".into()), ty, Operation::Cast(Op::ZExt), vec![narrow]);
            let result = edit::result(&extension);
            self.end_with(position, Some(extension), result);
        }
    }

    /// Ends the block at `position` with `last` and a return of `value`. Other returns give zero.
    fn end_with(&mut self, position: Position, last: Option<Inst>, value: Option<Operand>) {
        let keeps_it = position.of(self.function).name.is_some();
        let exit = |value: Option<Operand>| Inst::new(None, Type::Void, Operation::Return, Vec::from_iter(value));
        self.add(|function| {
            function.result = value.as_ref().map_or(Type::Void, |it| it.ty.clone());
            function.prefix.0.retain(|it| it.name().starts_with("amdgpu_"));
            let nothing = value.as_ref().map(|it| Operand::new(it.ty.clone(), Value::Zero));
            let exits = edit::insts_mut(function).filter(|it| it.operation == Operation::Return);
            exits.for_each(|it| *it = exit(nothing.clone()));
            let insts = &mut edit::blocks_mut(function)[position.block].insts;
            insts.truncate(position.index + usize::from(keeps_it));
            insts.extend(last.into_iter().chain([exit(value)]));
            mend_flow(function);
        });
    }

    /// Its result becomes an argument, zero, or one of its operands.
    fn drop(&mut self, position: Position) {
        let inst = position.of(self.function);
        let remove =
            |function: &mut Function| _ = edit::blocks_mut(function)[position.block].insts.remove(position.index);
        let Some((name, result)) = inst.name.as_ref().zip(edit::result(inst)) else {
            if !inst.is_terminator() {
                self.add(remove);
            }
            return;
        };
        self.add(|function| {
            remove(function);
            function.parameters.push(result.clone());
        });
        if self.function.parameters.iter().any(|it| it.attributes.has("inreg")) {
            self.add(|function| {
                remove(function);
                let attributes = Attributes(vec![Attribute("inreg".into())]);
                function.parameters.push(Operand { attributes, ..result });
            });
        }
        let is_phi = matches!(inst.operation, Operation::Phi(_));
        let operands = inst.operands.iter().filter(|it| it.ty == inst.ty && !matches!(it.value, Value::Global(_)));
        let operands = operands.filter(|it| !is_phi || it.local().is_none()).map(|it| it.value.clone());
        for value in operands.chain((bits(&inst.ty) > 0).then_some(Value::Zero)) {
            let value = if value == Value::Zero { constant(&inst.ty, 0) } else { value };
            self.add(|function| {
                remove(function);
                edit::replace_uses(function, name, &value);
            });
        }
    }

    /// Takes one way always, or drops one case.
    fn fold_branch(&mut self, position: Position) {
        let inst = position.of(self.function);
        if inst.operands.is_empty() {
            return;
        }
        for (at, successor) in inst.successors().iter().enumerate() {
            self.add(|function| {
                let jump = Operation::Branch(vec![successor.clone()]);
                *position.of_mut(function) = Inst::new(None, Type::Void, jump, Vec::new());
                mend_flow(function);
            });
            self.add(|function| {
                // The first successor is the default, which must stay.
                if at > 0
                    && let Inst { operation: Operation::Switch(blocks), operands, .. } = position.of_mut(function)
                {
                    blocks.remove(at);
                    operands.remove(at);
                }
                mend_flow(function);
            });
        }
    }

    /// Each flag in turn, and `volatile`.
    fn drop_flags(&mut self, position: Position) {
        for flag in position.of(self.function).flags.iter() {
            self.add(|function| position.of_mut(function).flags -= flag);
        }
        self.add(|function| {
            if let Operation::Load(access) | Operation::Store(access) = &mut position.of_mut(function).operation {
                access.is_volatile = false;
            }
        });
    }

    fn drop_attributes(&mut self) {
        self.add(|function| function.attributes.0.clear());
        self.add(|function| function.prefix.0.clear());
        self.add(|function| function.parameters.iter_mut().for_each(|it| it.attributes.0.clear()));
        for (at, parameter) in self.function.parameters.iter().enumerate() {
            for attribute in 0..parameter.attributes.0.len() {
                self.add(|function| _ = function.parameters[at].attributes.0.remove(attribute));
            }
        }
    }

    fn simplify_constants(&mut self, position: Position) {
        let inst = position.of(self.function);
        for (at, operand) in inst.operands.iter().enumerate().filter(|(at, _)| edit::is_free(inst, *at)) {
            if operand.local().is_some() || bits(&operand.ty) == 0 {
                continue;
            }
            let mut values = vec![constant(&operand.ty, 0)];
            values.extend(matches!(operand.ty.element(), Type::Int(_)).then(|| constant(&operand.ty, 1)));
            if let Value::Members(lanes) = &operand.value {
                values.extend(lanes.iter().take(4).map(|lane| Value::Members(vec![lane.clone(); lanes.len()])));
            }
            for value in values {
                self.add(|function| position.of_mut(function).operands[at].value = value);
            }
            if !matches!(inst.operation, Operation::Phi(_)) {
                self.add(|function| {
                    let argument = Operand::new(operand.ty.clone(), Value::Local("new".into()));
                    position.of_mut(function).operands[at].value = argument.value.clone();
                    function.parameters.push(argument);
                });
            }
        }
    }

    fn retype(&mut self) {
        for ty in edit::types(self.function) {
            let elements = match ty.element() {
                Type::Int(1) => Vec::new(),
                Type::Int(_) => [32, 16, 8, 64].map(Type::Int).into(),
                _ => vec![Type::Float(FloatFormat::Single)],
            };
            let fewer = |lanes: u32| [None, Some(2), Some(lanes.div_ceil(2))].map(|it| Retyping::Lanes(lanes, it));
            let narrower = elements.into_iter().map(|new| Retyping::Element(ty.element().clone(), new));
            let all = ty.lanes().filter(|lanes| *lanes > 1).into_iter().flat_map(fewer).chain(narrower);
            self.all.extend(all.filter_map(|retyping| retyping.apply(self.function)));
        }
    }
}

/// An integer that leaves part of a byte open in its register.
pub(super) fn is_narrow(ty: &Type) -> bool {
    matches!(ty, Type::Int(bits @ ..64) if !bits.is_multiple_of(8))
}

/// With these bits in each lane.
fn constant(ty: &Type, number: u8) -> Value {
    let lane = from_bits(ty.element(), number.into());
    match ty.lanes() {
        Some(_) if number == 0 => Value::Zero,
        Some(lanes) => Value::Members(vec![lane; lanes as usize]),
        None => lane.value,
    }
}

/// After edges have gone: drops the blocks that are not reached and their arms of phis, and joins straight blocks.
fn mend_flow(function: &mut Function) {
    let Body::Blocks(blocks) = &mut function.body else { return };
    let successors = |block: &Block| block.insts.last().map_or(Vec::new(), |it| it.successors().to_vec());
    let (mut reached, mut pending) = (FxHashSet::default(), vec![blocks[0].name.clone()]);
    while let Some(name) = pending.pop() {
        let block = blocks.iter().find(|it| it.name == name).filter(|_| reached.insert(name));
        pending.extend(block.into_iter().flat_map(successors));
    }
    blocks.retain(|block| reached.contains(&block.name));
    let edges = blocks.iter().flat_map(|block| successors(block).into_iter().map(|to| (block.name.clone(), to)));
    let edges: Vec<(Name, Name)> = edges.collect();
    let ways_into =
        |name: &Name| Vec::from_iter(edges.iter().filter(|(_, to)| to == name).map(|(from, _)| from.clone()));
    for block in blocks.iter_mut() {
        for Inst { operation, operands, .. } in &mut block.insts {
            let Operation::Phi(origins) = operation else { continue };
            let arm = |from: &Name| Some(operands[origins.iter().position(|it| it == from)?].clone());
            *operands = ways_into(&block.name).iter().filter_map(arm).collect();
            *origins = ways_into(&block.name);
        }
    }
    let is_straight = |(from, to): &&(Name, Name)| {
        ways_into(to).len() == 1 && edges.iter().filter(|(other, _)| other == from).count() == 1
    };
    if let Some((from, to)) = edges.iter().find(is_straight) {
        join(function, from, to);
        mend_flow(function);
    }
}

/// Moves the block `to` to the end of `from`, which is the only way into it.
fn join(function: &mut Function, from: &Name, to: &Name) {
    let Body::Blocks(blocks) = &mut function.body else { return };
    let Some(at) = blocks.iter().position(|it| it.name == *to) else { return };
    let is_phi = |inst: &Inst| matches!(inst.operation, Operation::Phi(_));
    let (phis, mut rest): (Vec<Inst>, Vec<Inst>) = blocks.remove(at).insts.into_iter().partition(is_phi);
    for block in blocks.iter_mut().filter(|it| it.name == *from) {
        block.insts.pop();
        block.insts.append(&mut rest);
    }
    for inst in edit::insts_mut(function) {
        if let Operation::Phi(origins) = &mut inst.operation {
            origins.iter_mut().filter(|it| *it == to).for_each(|it| *it = from.clone());
        }
    }
    for phi in phis {
        phi.name.iter().for_each(|name| edit::replace_uses(function, name, &phi.operands[0].value));
    }
}
