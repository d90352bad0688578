//! Other ways to compute what an instruction on floats does. Each is right for some opcodes, and a mutation for the rest.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, FloatFormat, FloatPred, Inst, Operand, Pred, RegOperand, Type};

use super::editor::{Editor, Spot, result};
use super::{DISGUISE, RARE_NUMBER};
use crate::programs::float;
use crate::programs::mutate::is_float_kin;

/// An instruction on floats with one result.
struct Original {
    op: Op,
    ty: Type,
    flags: Flags,
    operands: Vec<Operand>,
}

/// Adds code at the spot, and gives the value that is to stand for the original's.
type Variant = fn(&mut Editor, &mut Spot, &Original) -> Option<Operand>;

/// Each with the opcodes for which it is right, also with `strict` and in any mode that programs have.
const VARIANTS: &[(Variant, &[Op])] = &[
    (swapped, &[FAdd, FMul, Fma, FMad, StrictFAdd, StrictFMul, FMinimum, FMaximum, FMinimumNum, FMaximumNum]),
    (mirrored, &[FMul, FDiv, FRem, FCeil, FFloor, FRint, IntrinsicRound, FpExt, FpTrunc, FMinimum, FMaximum]),
    (widened, &[FAdd, FSub, FMul, FDiv, FRem, FSqrt, FCeil, FFloor, FRint, IntrinsicTrunc, FCmp, FpToSiSat, FpToUi]),
    (spelled_out, &[FNeg, FAbs, FSub, FMad, FCmp, FpToSi, FpToUi]),
    (fused_if_allowed, &[FAdd]),
    (fused, &[]),
    (in_other_format, &[]),
    (in_two_steps, &[]),
    (with_other_operand, &[]),
    (with_other_operand, &[]),
    (with_other_opcode, &[]),
    (with_more_flags, &[]),
    (skipped, &[]),
    (narrowed_and_back, &[]),
    (narrowed_and_back, &[]),
    (with_other_special, &[]),
];

pub(super) fn restate(editor: &mut Editor) -> Option<()> {
    (0..4).find_map(|_| {
        let (variant, ops) = editor.dice.pick_from(VARIANTS.iter().copied().filter(|(_, ops)| !ops.is_empty()))?;
        let mut spot = editor.pick(|inst| inst.op().is_some_and(|op| ops.contains(&op)))?;
        let original = original(editor, spot)?;
        let value = variant(editor, &mut spot, &original)?;
        replace(editor, spot, value)
    })
}

/// Half are wrong only on an input that sampling does not try, and so reach the solver.
pub(super) fn vary(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(|inst| inst.op().is_some_and(|op| op.is_float() && op != FConstant))?;
    let original = original(editor, spot)?;
    let (variant, _) = editor.dice.pick(VARIANTS);
    let mut value = variant(editor, &mut spot, &original)?;
    if editor.dice.one_in(2) {
        let (name, bits) = *editor.platform.spares.iter().find(|(_, bits)| *bits == 32)?;
        let trigger = editor.emit(&mut spot, Copy, Type::scalar(bits), &[RegOperand::physical(name).into()]);
        let [factor, rare] =
            [DISGUISE, RARE_NUMBER.wrapping_mul(DISGUISE)].map(|it| editor.constant(&mut spot, bits, it.into()));
        let trigger = editor.emit(&mut spot, Mul, Type::scalar(bits), &[trigger, factor]);
        let is_rare = editor.emit(&mut spot, ICmp, Type::scalar(1), &[Operand::Pred(Pred::Eq), trigger, rare]);
        let right = original.again(editor, &mut spot, &original.operands);
        value = editor.emit(&mut spot, Select, original.ty, &[is_rare, value, right]);
    }
    replace(editor, spot, value)?;
    editor.function.insts().all(|inst| float::is_well_typed(&editor.function, inst)).then_some(())
}

fn original(editor: &Editor, spot: Spot) -> Option<Original> {
    let inst = &editor[spot];
    Some(Original { op: inst.op()?, ty: editor.ty(result(inst)?)?, flags: inst.flags, operands: inst.operands.clone() })
}

fn replace(editor: &mut Editor, spot: Spot, value: Operand) -> Option<()> {
    editor[spot] = Inst::new(Copy, [result(&editor[spot])?.into()], [value]);
    Some(())
}

impl Original {
    /// The same on other operands, and with no flags.
    fn again(&self, editor: &mut Editor, spot: &mut Spot, operands: &[Operand]) -> Operand {
        editor.emit(spot, self.op, self.ty, operands)
    }

    /// The places of the operands that are floats.
    fn floats(&self) -> Vec<usize> {
        let registers = (0..self.operands.len()).filter(|&at| self.operands[at].reg().is_some());
        registers.enumerate().filter(|&(number, _)| self.op.takes_float(number)).map(|(_, at)| at).collect()
    }
}

fn type_of(editor: &Editor, value: &Operand) -> Option<Type> {
    editor.ty(value.vreg()?)
}

fn unary(editor: &mut Editor, spot: &mut Spot, op: Op, value: &Operand) -> Option<Operand> {
    Some(editor.emit(spot, op, type_of(editor, value)?, std::slice::from_ref(value)))
}

/// `None` if the two are as wide.
fn converted(editor: &mut Editor, spot: &mut Spot, value: &Operand, element: Type) -> Option<Operand> {
    let ty = type_of(editor, value).filter(|ty| ty.element_bits() != element.bits())?;
    let op = if ty.element_bits() < element.bits() { FpExt } else { FpTrunc };
    Some(editor.emit(spot, op, ty.with_element(element), std::slice::from_ref(value)))
}

fn any_format(editor: &mut Editor) -> Type {
    editor.dice.pick(FloatFormat::ALL).ty()
}

fn swapped(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let [first, second] = *old.floats().first_chunk()?;
    let mut operands = old.operands.clone();
    operands.swap(first, second);
    Some(old.again(editor, spot, &operands))
}

/// On negated operands, and negated.
fn mirrored(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    // A product or a quotient changes its sign with one operand.
    let count = if matches!(old.op, FMul | FDiv | StrictFMul | StrictFDiv) { 1 } else { 3 };
    let mut operands = old.operands.clone();
    for at in old.floats().into_iter().take(count) {
        operands[at] = unary(editor, spot, FNeg, &operands[at])?;
    }
    let mirrors = [[FCeil, FFloor], [FMinimum, FMaximum], [FMinNum, FMaxNum]];
    let op = match mirrors.into_iter().find(|pair| pair.contains(&old.op)) {
        Some([first, second]) if first == old.op => second,
        Some([first, _]) => first,
        None => old.op,
    };
    let value = editor.emit(spot, op, old.ty, &operands);
    unary(editor, spot, FNeg, &value)
}

fn widened(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let bits = type_of(editor, &old.operands[*old.floats().first()?])?.element_bits();
    computed_in(editor, spot, old, FloatFormat::of(Type::scalar(2 * bits))?.ty())
}

fn in_other_format(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let element = any_format(editor);
    computed_in(editor, spot, old, element)
}

fn computed_in(editor: &mut Editor, spot: &mut Spot, old: &Original, element: Type) -> Option<Operand> {
    let mut operands = old.operands.clone();
    for at in old.floats() {
        operands[at] = converted(editor, spot, &operands[at], element)?;
    }
    if !old.op.gives_float(0) {
        return Some(old.again(editor, spot, &operands));
    }
    let value = editor.emit(spot, old.op, old.ty.with_element(element), &operands);
    converted(editor, spot, &value, old.ty.element())
}

fn in_two_steps(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let between = Some(any_format(editor)).filter(|_| matches!(old.op, FpExt | FpTrunc))?;
    let value = converted(editor, spot, &old.operands[0], between)?;
    converted(editor, spot, &value, old.ty.element())
}

/// By simpler opcodes.
fn spelled_out(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let is_short = old.ty.is_scalar() && old.ty.bits() <= 64;
    let (op, operands) = match (old.op, &old.operands[..]) {
        (FNeg | FAbs, [x]) if is_short => {
            let sign = -1 << (old.ty.bits() - 1);
            let (op, mask) = if old.op == FNeg { (Xor, sign) } else { (And, !sign) };
            (op, vec![x.clone(), editor.constant(spot, old.ty.bits(), mask)])
        }
        (FSub, [a, b]) => (FAdd, vec![a.clone(), unary(editor, spot, FNeg, b)?]),
        (FMad | Fma, [a, b, c]) => (FAdd, vec![editor.emit(spot, FMul, old.ty, &[a.clone(), b.clone()]), c.clone()]),
        // One test for each outcome that it holds of.
        (FCmp, [Operand::FloatPred(pred), a, b]) => {
            let outcomes = [FloatPred::Oeq, FloatPred::Ogt, FloatPred::Olt, FloatPred::Uno];
            let mut test = |pred| editor.emit(spot, FCmp, old.ty, &[Operand::FloatPred(pred), a.clone(), b.clone()]);
            let tests = Vec::from_iter(outcomes.into_iter().filter(|&one| *pred as u8 & one as u8 != 0).map(&mut test));
            return tests.into_iter().reduce(|all, test| editor.emit(spot, Or, old.ty, &[all, test]));
        }
        (FpToSi, [x]) => (FpToSiSat, vec![x.clone()]),
        (FpToUi, [x]) => (FpToUiSat, vec![x.clone()]),
        _ => return None,
    };
    Some(editor.emit(spot, op, old.ty, &operands))
}

fn fused_if_allowed(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let flags = old.flags & editor.definition(&old.operands[0])?.flags;
    flags.contains(Flags::CONTRACT).then(|| fused(editor, spot, old))?
}

fn fused(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let factors = editor.operands_of(FMul, &old.operands[0]).filter(|_| matches!(old.op, FAdd | FSub))?;
    Some(editor.emit(spot, Fma, old.ty, &[factors, vec![old.operands[1].clone()]].concat()))
}

fn with_other_operand(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let at = editor.dice.pick_from(old.floats())?;
    let mut operands = old.operands.clone();
    let op = editor.dice.pick(&[FNeg, FAbs, FCanonicalize]);
    operands[at] = unary(editor, spot, op, &operands[at])?;
    Some(old.again(editor, spot, &operands))
}

fn with_other_opcode(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let op = editor.dice.pick_from(Op::ALL.iter().copied().filter(|&op| op.is_float() && is_float_kin(old.op, op)))?;
    Some(editor.emit(spot, op, old.ty, &old.operands))
}

fn with_more_flags(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let flag = editor.dice.pick_from(Flags::FAST_MATH - old.flags).filter(|_| float::takes_fast_math(old.op))?;
    let value = old.again(editor, spot, &old.operands);
    editor[Spot { index: spot.index - 1, ..*spot }].flags = old.flags | flag;
    Some(value)
}

fn skipped(editor: &mut Editor, _: &mut Spot, old: &Original) -> Option<Operand> {
    let operand = &old.operands[editor.dice.pick_from(old.floats())?];
    (type_of(editor, operand)? == old.ty).then(|| operand.clone())
}

fn narrowed_and_back(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let between = Some(any_format(editor)).filter(|_| old.op.gives_float(0))?;
    let value = old.again(editor, spot, &old.operands);
    let value = converted(editor, spot, &value, between)?;
    converted(editor, spot, &value, old.ty.element())
}

/// One bit of the result is flipped, if that is a NaN, a zero or a denormal.
fn with_other_special(editor: &mut Editor, spot: &mut Spot, old: &Original) -> Option<Operand> {
    let format = FloatFormat::of(old.ty).filter(|_| old.op.gives_float(0) && !old.ty.is_vector())?;
    let right = old.again(editor, spot, &old.operands);
    let classes = editor.dice.pick(&[0x3, 0x3, 0x60, 0x90]);
    let is_special = editor.emit(spot, IsFpClass, Type::scalar(1), &[right.clone(), Operand::Imm(classes)]);
    let bit = Operand::float(format, editor.dice.pick(&[format.sign_bit(), format.quiet_bit(), 4]));
    let bit = editor.emit(spot, FConstant, old.ty, &[bit]);
    let wrong = editor.emit(spot, Xor, old.ty, &[right.clone(), bit]);
    Some(editor.emit(spot, Select, old.ty, &[is_special, wrong, right]))
}
