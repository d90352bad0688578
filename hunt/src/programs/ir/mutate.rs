//! Mutants of the user's functions in LLVM IR. A test of a combine is the nearest thing to an input that it gets wrong.

use mirtv_frontend::syntax::{Attribute, Function, Inst, Module, Operand, Operation, Type, Value};
use mirtv_ir::{Arch, FloatFormat, Op};

use super::IrGenerator;
use super::builder::IrBuilder;
use super::constants::{from_bits, integer};
use super::edit::{self, Position, Retyping};
use super::idioms::siblings;
use super::types::bits;
use super::words::{self, Word};
use crate::programs::abi::has_flat_pointers;
use crate::programs::dice::Dice;
use crate::programs::edges::Role;
use crate::programs::{edges, float};

/// Larger functions are slow to prove and to reduce.
const MAX_INSTRUCTIONS: usize = 40;
const MAX_BITS: u32 = 512;
/// The intrinsics of `llvm.amdgcn` that are kept. Most others of any target are not modelled, or stop `llc` on a CPU that
/// lacks them.
const ON_EVERY_GPU: &[&str] = &[
    "ubfe",
    "sbfe",
    "sffbh",
    "mul.i24",
    "mul.u24",
    "alignbyte",
    "class",
    "fmed3",
    "fract",
    "frexp.mant",
    "frexp.exp",
    "cvt.pkrtz",
    "readfirstlane",
    "workitem.id.x",
    "workitem.id.y",
    "workitem.id.z",
];

/// The functions of a module that can stand alone in one for `arch`, without what refers to their own.
pub(crate) fn detached(module: &Module, arch: Arch) -> Vec<Function> {
    let is_kept = |it: &Attribute| match it.name() {
        "signext" | "zeroext" | "noundef" | "noalias" | "align" | "range" | "nofpclass" => true,
        "inreg" | "amdgpu_ps" | "amdgpu_cs" | "amdgpu_kernel" | "amdgpu_gfx" => arch == Arch::Amdgpu,
        _ => false,
    };
    let detach = |function: &Function| {
        let mut function = edit::renamed(function.clone());
        function.attributes.0.retain(|it| matches!(it.name(), "optsize" | "minsize"));
        function.prefix.0.retain(is_kept);
        function.parameters.iter_mut().for_each(|it| it.attributes.0.retain(is_kept));
        for inst in edit::insts_mut(&mut function) {
            inst.metadata.clear();
            if let Operation::Call(_) = inst.operation {
                inst.operation = words::call();
                inst.operands.iter_mut().for_each(|it| it.attributes.0.retain(|it| it.name() == "align"));
            }
        }
        edit::with_uniform_convention(function)
    };
    module.functions.iter().filter(|it| stands_alone(it, arch)).map(detach).collect()
}

fn stands_alone(function: &Function, arch: Arch) -> bool {
    let is_known = |stem: &str| match stem.strip_prefix("amdgcn.") {
        Some(name) => arch == Arch::Amdgpu && ON_EVERY_GPU.contains(&name),
        None => words::intrinsic(stem).is_some() || stem == "fmuladd",
    };
    let is_plain_type = |ty: &Type| is_self_contained(ty, arch);
    let is_plain_operand = |it: &Operand| is_plain_type(&it.ty) && is_plain_value(&it.value);
    let is_plain = |inst: &Inst| match &inst.operation {
        Operation::Call(_) => {
            inst.callee().and_then(|name| words::stem(name)).is_some_and(is_known)
                && inst.operands[1..].iter().all(is_plain_operand)
        }
        Operation::Address(ty) | Operation::Alloca { element: ty, .. } if !is_plain_type(ty) => false,
        _ => inst.operands.iter().all(is_plain_operand),
    };
    (2..=MAX_INSTRUCTIONS).contains(&function.insts().count())
        && !function.is_variadic
        && function.parameters.iter().all(is_plain_operand)
        && function.insts().all(|inst| is_plain_type(&inst.ty) && is_plain(inst))
}

fn is_self_contained(ty: &Type, arch: Arch) -> bool {
    match ty {
        Type::Other(_) => false,
        Type::Pointer(space) => *space == 0 || arch == Arch::Amdgpu,
        Type::Struct(it) => it.name.is_none() && it.fields.iter().all(|field| is_self_contained(field, arch)),
        Type::Vector(_, element) | Type::Array(_, element) => bits(ty) <= MAX_BITS && is_self_contained(element, arch),
        _ => bits(ty) <= MAX_BITS,
    }
}

fn is_plain_value(value: &Value) -> bool {
    match value {
        Value::Global(_) | Value::Expression(_) | Value::Metadata(_) => false,
        Value::Members(members) => members.iter().all(|it| is_plain_value(&it.value)),
        Value::Splat(lane) => is_plain_value(&lane.value),
        _ => true,
    }
}

impl IrGenerator {
    /// Whether its CPU has the pointers of a function.
    pub(crate) fn can_mutate(&self, parent: &Function) -> bool {
        let is_flat = |inst: &Inst| inst.callee().is_none() && inst.operands.iter().any(|it| it.ty == Type::Pointer(0));
        has_flat_pointers(&self.target) || !parent.insts().any(is_flat)
    }

    /// With one to three changes. `parent` is [`detached`].
    pub(crate) fn mutant(&self, parent: &Function, dice: &mut dyn Dice) -> Function {
        let mut function = parent.clone();
        for _ in 0..1 + dice.below(3) {
            let changed = (0..16).find_map(|_| self.changed(&function, dice).filter(|it| *it != function));
            function = changed.map_or(function, edit::renamed);
        }
        edit::tidied(function)
    }

    fn changed(&self, function: &Function, dice: &mut dyn Dice) -> Option<Function> {
        let position = dice.pick_from(Position::all(function))?;
        let mut changed = function.clone();
        let inst = position.of_mut(&mut changed);
        let operand = dice.pick_from((0..inst.operands.len()).filter(|at| edit::is_free(inst, *at)));
        let is_phi = matches!(inst.operation, Operation::Phi(_));
        match dice.below(12) {
            0 | 1 => swap_word(inst, dice).filter(|()| words::op_of(inst).is_some_and(|op| self.ops.contains(op)))?,
            2 => inst.flags ^= dice.pick_from((words::flags_of(inst) & self.flags).iter())?,
            3 if inst.operation == Operation::Listed(Op::ShuffleVector) => change_mask(inst, dice)?,
            // A phi's operands for one block must stay the same.
            _ if is_phi => return None,
            3..7 => change_constant(&mut inst.operands[operand?], dice)?,
            7 => {
                let operand = &mut inst.operands[operand?];
                let earlier = position.earlier_values(function);
                operand.value = dice.pick_from(earlier.iter().filter(|it| it.ty == operand.ty))?.value.clone();
            }
            8 => return self.retyping(function, dice)?.apply(function),
            _ => self.graft(&mut changed, position, operand?, dice)?,
        }
        Some(changed)
    }

    fn retyping(&self, function: &Function, dice: &mut dyn Dice) -> Option<Retyping> {
        let old = dice.pick_from(&edit::types(function))?.clone();
        let new = match (old.element(), old.lanes()) {
            (_, Some(lanes @ 3..)) if dice.one_in(3) => return Some(Retyping::Lanes(lanes, Some(lanes - 1))),
            (Type::Int(1), _) => return None,
            (Type::Float(_), _) => {
                Type::Float(dice.pick(&[FloatFormat::Half, FloatFormat::Single, FloatFormat::Double]))
            }
            _ => self.palette(dice).related(dice, "A", &Type::BOOL)?,
        };
        Some(Retyping::Element(old.element().clone(), new))
    }

    /// Puts an idiom between an operand and its use.
    fn graft(&self, function: &mut Function, position: Position, at: usize, dice: &mut dyn Dice) -> Option<()> {
        let old = position.of(function).operands[at].clone();
        let old = Some(Operand::new(old.ty, old.value)).filter(|it| bits(&it.ty) > 0)?;
        let mut builder = IrBuilder::new(self, dice, "new.".into());
        builder.available = position.earlier_values(function);
        builder.budget = 1;
        builder.has_effects = false;
        builder.uniform_share = 0;
        let new = builder.idiom_on(&old.ty, Some(&old))?;
        position.of_mut(function).operands[at].value = new.value;
        let insts = &mut edit::blocks_mut(function)[position.block].insts;
        insts.splice(position.index..position.index, builder.insts().drain(..));
        function.parameters.append(&mut builder.parameters);
        Some(())
    }
}

fn swap_word(inst: &mut Inst, dice: &mut dyn Dice) -> Option<()> {
    let word = match &inst.operation {
        Operation::ICmp(_) => "eq",
        Operation::FCmp(_) => "f.oeq",
        Operation::Binary(Op::And | Op::Or | Op::Xor) if dice.one_in(3) => "add",
        _ => words::word_of(inst),
    };
    match (Word::named(dice.pick_from(siblings(word))?)?, &inst.operation) {
        (Word::Instruction(operation), _) => inst.operation = operation,
        (Word::Intrinsic(stem, _, signature), Operation::Call(_)) => {
            let is_alike = matches!(words::intrinsic(word), Some(Word::Intrinsic(.., old)) if old == signature);
            inst.operands[0] = words::callee(stem, signature, &inst.ty, &inst.operands[1..]).filter(|_| is_alike)?;
        }
        _ => return None,
    }
    inst.flags &= words::flags_of(inst);
    Some(())
}

fn change_mask(inst: &mut Inst, dice: &mut dyn Dice) -> Option<()> {
    let from = inst.operands[0].ty.lanes()?;
    let Value::Members(lanes) = &mut inst.operands[2].value else { return None };
    let at = dice.below(lanes.len());
    lanes[at].value = if dice.one_in(3) { Value::Poison } else { integer(32, dice.bits_below(2 * from)).value };
    Some(())
}

/// To a neighbour or an edge, in one lane or in all.
fn change_constant(operand: &mut Operand, dice: &mut dyn Dice) -> Option<()> {
    let width = bits(&operand.ty);
    let number = match (&mut operand.value, &operand.ty) {
        (Value::Splat(lane), ty) => {
            operand.value = Value::Members(vec![(**lane).clone(); ty.lanes()? as usize]);
            return change_constant(operand, dice);
        }
        (Value::Members(lanes), Type::Vector(..)) => {
            let (at, kind) = (dice.below(lanes.len()), dice.below(4));
            change_constant(&mut lanes[at], dice)?;
            let changed = lanes[at].clone();
            match kind {
                0 => lanes[at].value = Value::Poison,
                1 => {}
                _ => lanes.fill(changed),
            }
            return Some(());
        }
        (Value::Float(_), Type::Float(format)) => float::edges::constant(dice, *format).into(),
        (Value::Int(old), _) => match dice.below(8) {
            0..3 => old.clone() + dice.pick(&[1, -1]),
            3 => [old.clone() << 1, old.clone() >> 1, -old.clone(), !old.clone()][dice.below(4)].clone(),
            // A small number is likely an amount or an index.
            _ if u32::try_from(&*old).is_ok_and(|old| old < width) => edges::constant(dice, width, Role::Below(width)),
            _ => edges::constant(dice, width, Role::Data),
        },
        _ => return None,
    };
    operand.value = from_bits(&operand.ty, number).value;
    Some(())
}
