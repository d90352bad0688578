//! Small changes to a function that keep its types and its SSA form, but seldom its meaning.

use mirtv_ir::{Flags, Function, Inst, Op, Operand, Pred, VReg, verify};

use crate::Ops;
use crate::programs::builder::constant_operand;
use crate::programs::dice::Dice;
use crate::programs::edges::Role;
use crate::programs::form::optional_flags;
use crate::programs::{edges, float, ops};

/// A draw may change nothing, or give invalid MIR.
const TRIES: usize = 16;

/// `function` with up to three changes. New opcodes come from `allowed`, and new flags from `flags`.
pub(crate) fn mutate(function: &Function, allowed: &Ops, flags: Flags, dice: &mut dyn Dice) -> Function {
    let mut mutant = function.clone();
    let mut wanted = 1 + dice.below(3);
    for _ in 0..TRIES {
        let blocks = mutant.blocks.iter().enumerate();
        let places = blocks.flat_map(|(at, block)| (0..block.insts.len()).map(move |index| (at, index)));
        let Some((block, index)) = dice.pick_from(places) else { break };
        let old = mutant.blocks[block].insts[index].clone();
        let mut new = old.clone();
        match dice.below(4) {
            0 => change_opcode(&mut new, allowed, dice),
            1 => new.flags ^= new.op().and_then(|op| dice.pick_from(optional_flags(op) & flags)).unwrap_or_default(),
            _ => change_operand(&mut new, &mutant, &mutant.blocks[block].insts[..index], dice),
        }
        if new == old {
            continue;
        }
        mutant.blocks[block].insts[index] = new;
        if verify(&mutant).is_err() {
            mutant.blocks[block].insts[index] = old;
        } else if wanted == 1 {
            break;
        } else {
            wanted -= 1;
        }
    }
    mutant
}

fn change_opcode(inst: &mut Inst, allowed: &Ops, dice: &mut dyn Dice) {
    let Some(old) = inst.op() else { return };
    let is_binary = |op: Op| op.signature() == "0=00" && ops::family(op) != Some("divide");
    // Other opcodes of one signature differ in the types that they take.
    let is_kin = |op: Op| {
        ops::class(op) == ops::class(old)
            && !matches!(ops::family(op), Some("merge" | "pointer" | "reverse" | "memory"))
    };
    let fits = |&op: &Op| {
        let is_on_floats = old.is_float() || op.is_float();
        if is_on_floats { is_float_kin(old, op) } else { is_binary(old) && is_binary(op) || is_kin(op) }
    };
    if let Some(op) = dice.pick_from(allowed.as_slice().iter().copied().filter(fits)) {
        inst.opcode = op.into();
        inst.flags &= optional_flags(op);
    }
}

/// Whether two opcodes take and give floats in the same places, and on the same types.
pub(crate) fn is_float_kin(a: Op, b: Op) -> bool {
    let floats = |op: Op| [op.gives_float(0), op.gives_float(1), op.takes_float(0), op.takes_float(1)];
    let has_one_type = !a.signature().contains('1');
    let are_related =
        ops::family(a) == ops::family(b) && (a.takes_float(0) == a.gives_float(0) || ops::class(a) == ops::class(b));
    a.signature() == b.signature() && floats(a) == floats(b) && (has_one_type || are_related)
}

fn change_operand(inst: &mut Inst, function: &Function, earlier: &[Inst], dice: &mut dyn Dice) {
    let Some(at) = dice.pick_from(0..inst.explicit().len()) else { return };
    let has_free_immediates = inst.op().is_none() || inst.op() == Some(Op::SExtInReg);
    let tests_classes = inst.op() == Some(Op::IsFpClass);
    match &mut inst.operands[at] {
        Operand::Const { bits, value } => {
            let bits = *bits;
            let role = dice.pick(&[Role::Data, Role::Below(32), Role::Below(64)]);
            let value = if dice.one_in(3) { &*value + dice.pick(&[1, -1]) } else { edges::constant(dice, bits, role) };
            inst.operands[at] = constant_operand(bits, &value);
        }
        Operand::Float { format, bits } => {
            let neighbours = [bits.get().wrapping_add(1), bits.get().wrapping_sub(1), bits.get() ^ format.sign_bit()];
            let bits = if dice.one_in(3) { dice.pick(&neighbours) } else { float::edges::constant(dice, *format) };
            inst.operands[at] = Operand::float(*format, bits);
        }
        Operand::FloatPred(pred) => *pred = float::edges::predicate(dice),
        Operand::Imm(mask) if tests_classes => *mask = float::edges::classes(dice).into(),
        Operand::Imm(value) if has_free_immediates => *value ^= 1 << dice.below(5),
        Operand::Pred(pred) => *pred = dice.pick(&Pred::ALL),
        Operand::ShuffleMask(mask) if !mask.is_empty() => {
            let lane = dice.below(mask.len());
            mask[lane] = Some(dice.below(2 * mask.len()) as u32).filter(|_| !dice.one_in(4));
        }
        Operand::Reg(reg) => {
            let Some(old) = reg.vreg().map(|vreg| function.reg(vreg)) else { return };
            let is_alike = |vreg: &VReg| (function.reg(*vreg).ty, &function.reg(*vreg).class) == (old.ty, &old.class);
            let defined = earlier.iter().flat_map(|inst| &inst.defs).filter_map(|def| def.vreg());
            if let Some(vreg) = dice.pick_from(defined.filter(is_alike)) {
                reg.reg = mirtv_ir::Reg::Virtual(vreg);
            }
        }
        _ => {}
    }
}
