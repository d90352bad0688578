//! Functions like a user's own: the same pattern on other types, with other constants and flags, and with inner values
//! that have a further use. Those are the side conditions that the author of a combine forgets.

use mirtv_ir::{Flags, FloatFormat, Function, Inst, Op, Operand, Reg, RegFlags, RegOperand, Type, VReg, verify};

use crate::Generator;
use crate::programs::builder::{constant_operand, renumber};
use crate::programs::dice::{Dice, Seeded};
use crate::programs::edges::{self, Role};
use crate::programs::float::{self, LOOSE_FLAGS, modes};
use crate::programs::form::optional_flags;
use crate::programs::retype::{Change, core_types, retyped};
use crate::programs::shape::{self, Part};

/// The pattern's own type gets so many times the cases of another.
const OWN_TYPE_SHARE: usize = 8;
/// Draws for each case, since many are ill typed or repeat an earlier one.
const TRIES: usize = 4;

/// The pattern itself, then up to `limit` distinct variants for each type, each with that type.
///
/// A pattern that is already legalized keeps its types, as others would not be legal.
pub(crate) fn variants(generator: &Generator, pattern: &Function, limit: usize) -> Vec<(Option<Type>, Function)> {
    let own = shape::core(pattern).find_map(|inst| shape::main_type(pattern, inst));
    let others = generator.types.grid().into_iter().map(Some).filter(|ty| *ty != own && !pattern.properties.legalized);
    let mut all = vec![(own, pattern.clone())];
    for (ty, stream) in [own].into_iter().chain(others).zip(0..) {
        // Where the variants of this type start in `all`, and how many are wanted.
        let (first, count) = if ty == own { (0, OWN_TYPE_SHARE * limit) } else { (all.len(), limit) };
        let dice = &mut Seeded::new(0, stream);
        for _ in 0..TRIES * count {
            let variant = variant(generator, pattern, own.zip(ty), dice).filter(is_valid);
            let is_new = |variant: &Function| all[first..].iter().all(|(_, earlier)| earlier != variant);
            all.extend(variant.filter(is_new).map(|variant| (ty, variant)));
            if all.len() - first >= count {
                break;
            }
        }
    }
    all
}

/// Our verifier lets a branch have a vector for its condition, and LLVM's does not.
fn is_valid(function: &Function) -> bool {
    let mut conditions = function.insts().filter(|inst| inst.op() == Some(Op::BrCond)).flat_map(shape::uses);
    verify(function).is_ok()
        && function.insts().all(|inst| float::is_well_typed(function, inst))
        && !conditions.any(|condition| function.reg(condition).ty.is_some_and(Type::is_vector))
}

/// `types` are the pattern's main type and the wanted one.
fn variant(
    generator: &Generator,
    pattern: &Function,
    types: Option<(Type, Type)>,
    dice: &mut dyn Dice,
) -> Option<Function> {
    let mut function = pattern.clone();
    if dice.one_in(2) {
        unshare_constants(&mut function);
    }
    let inner: Vec<VReg> = shape::core(&function).flat_map(shape::defs).collect();
    // The inner values that are to get a further use.
    let mut used: Vec<VReg> =
        if dice.one_in(2) { inner.into_iter().filter(|_| dice.one_in(2)).collect() } else { Vec::new() };
    for change in types.map_or(Vec::new(), |(old, new)| changes(generator, &function, old, new, dice)) {
        function = retyped(&function, generator.abi, change, &std::mem::take(&mut used))?;
    }
    if !used.is_empty() {
        function = with_uses(generator, function, &used);
    }
    // This time the lanes of a splat part ways.
    if dice.one_in(6) {
        unshare_constants(&mut function);
    }
    vary_constants(&mut function, dice);
    vary_flags(&mut function, generator.flags, dice);
    if float::is_in(&function) && modes::are_open(&function) && dice.one_in(6) {
        modes::vary(&mut function, dice);
    }
    renumber(&mut function);
    Some(function)
}

/// The changes that take the type `old` to `new`. Now and then another width of the function changes too.
fn changes(generator: &Generator, function: &Function, old: Type, new: Type, dice: &mut dyn Dice) -> Vec<Change> {
    let mut changes = Vec::new();
    let other_widths =
        core_types(function).into_iter().map(Type::element_bits).filter(|&bits| bits > 1 && bits != old.element_bits());
    if let Some(bits) = dice.pick_from(other_widths).filter(|_| !function.properties.legalized && dice.one_in(2)) {
        changes.push(Change::ScaledWidth(bits, dice.pick(generator.types.widths())));
    }
    if old.element_bits() != new.element_bits() {
        changes.push(Change::ScaledWidth(old.element_bits(), new.element_bits()));
    }
    if old.lanes() != new.lanes() {
        changes.push(if old.is_vector() {
            Change::Lanes(old.lanes(), new.lanes())
        } else {
            Change::Vectors(new.lanes())
        });
    }
    changes
}

/// `function` with `values` among its results, or else as operands of its last return.
fn with_uses(generator: &Generator, mut function: Function, values: &[VReg]) -> Function {
    let same_types = Change::Registers { divergent: false };
    if !function.properties.legalized
        && let Some(returning) = retyped(&function, generator.abi, same_types, values)
    {
        return returning;
    }
    let mut insts = function.blocks.iter_mut().flat_map(|block| &mut block.insts);
    if let Some(end) = insts.rfind(|inst| shape::is_sink(inst)) {
        let implicit = |&value: &VReg| Operand::from(RegOperand::from(value).with_flags(RegFlags::IMPLICIT));
        end.operands.extend(values.iter().map(implicit));
    }
    function
}

/// Gives each use of a constant a constant of its own.
fn unshare_constants(function: &mut Function) {
    let is_constant = |inst: &Inst| matches!(inst.op(), Some(Op::Constant | Op::FConstant));
    let constants: Vec<Inst> = function.insts().filter(|inst| is_constant(inst)).cloned().collect();
    for at in 0..function.blocks.len() {
        let mut insts = Vec::new();
        for mut inst in std::mem::take(&mut function.blocks[at].insts) {
            let has_room = !inst.is_phi() && !shape::is_sink(&inst);
            for operand in inst.operands.iter_mut().filter(|_| has_room) {
                let Operand::Reg(RegOperand { reg: Reg::Virtual(used), .. }) = operand else { continue };
                let Some(constant) = constants.iter().find(|it| shape::defs(it).any(|def| def == *used)) else {
                    continue;
                };
                *used = function.add_reg(mirtv_ir::RegInfo { name: None, ..function.reg(*used).clone() });
                insts.push(Inst { defs: vec![(*used).into()], ..constant.clone() });
            }
            insts.push(inst);
        }
        function.blocks[at].insts = insts;
    }
    let used: Vec<VReg> = function.insts().flat_map(shape::uses).collect();
    let is_dead = |inst: &Inst| is_constant(inst) && !shape::defs(inst).any(|def| used.contains(&def));
    function.blocks.iter_mut().for_each(|block| block.insts.retain(|inst| !is_dead(inst)));
}

/// Half of them stay, as a pattern may match only its own.
fn vary_constants(function: &mut Function, dice: &mut dyn Dice) {
    let old = function.clone();
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let is_varied = dice.one_in(2);
        let Some(def) = shape::defs(inst).next().filter(|_| is_varied) else { continue };
        let width = old.reg(def).ty.map_or(1, Type::element_bits);
        match (inst.op(), &mut inst.operands[..]) {
            (Some(Op::Constant), [operand @ Operand::Const { .. }]) => {
                *operand = constant_operand(width, &edges::constant(dice, width, role(&old, def)));
            }
            (Some(Op::FConstant), [Operand::Float { format, .. }]) => {
                inst.operands[0] = Operand::float(*format, float::edges::constant(dice, *format));
            }
            (Some(Op::IsFpClass), [_, Operand::Imm(mask)]) => *mask = float::edges::classes(dice).into(),
            (Some(Op::FCmp), [Operand::FloatPred(pred), ..]) => *pred = float::edges::predicate(dice),
            (Some(Op::SExtInReg | Op::AssertSext | Op::AssertZext), [_, Operand::Imm(bits)]) if width > 1 => {
                *bits = 1 + i64::from(dice.bits_below(width - 1));
            }
            (Some(Op::ShuffleVector), [.., Operand::ShuffleMask(mask)]) if !mask.is_empty() => {
                let (to, from) = (dice.below(mask.len()), dice.below(mask.len()));
                mask[to] = mask[from].filter(|_| to != from);
            }
            _ => {}
        }
    }
}

/// What the first instruction that reads `value`, or a vector of it, takes it for.
fn role(function: &Function, value: VReg) -> Role {
    let position = |inst: &Inst| inst.operands.iter().position(|operand| operand.vreg() == Some(value));
    let Some((user, at)) = function.insts().find_map(|inst| Some((inst, position(inst)?))) else { return Role::Data };
    let ty = shape::main_type(function, user).unwrap_or(Type::scalar(1));
    match (user.op(), at) {
        (Some(Op::BuildVector), _) => shape::defs(user).next().map_or(Role::Data, |vector| role(function, vector)),
        (Some(Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat | Op::Ubfx | Op::Sbfx), 1..) => {
            Role::Below(ty.element_bits())
        }
        (Some(Op::RotL | Op::RotR), 1) | (Some(Op::FShl | Op::FShr), 2) => Role::Modulo(ty.element_bits()),
        (Some(Op::ExtractVectorElt), 1) | (Some(Op::InsertVectorElt), 2) => Role::Below(ty.lanes()),
        (Some(Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::UDivRem | Op::SDivRem), 1) => Role::Divisor,
        (Some(Op::FLdexp | Op::StrictFLdexp | Op::FPowI), 1) => FloatFormat::of(ty).map_or(Role::Data, Role::Exponent),
        _ => Role::Data,
    }
}

fn vary_flags(function: &mut Function, allowed: Flags, dice: &mut dyn Dice) {
    let parts = shape::parts(function);
    let insts = function.blocks.iter_mut().flat_map(|block| &mut block.insts);
    for (inst, _) in insts.zip(parts).filter(|(_, part)| *part == Part::Core) {
        let optional = inst.op().map_or(Flags::empty(), optional_flags) & allowed;
        for flag in optional - Flags::FAST_MATH {
            inst.flags.set(flag, dice.one_in(3));
        }
        // A combine on floats mostly needs its pattern's flags, and a loose one would excuse any result.
        for flag in ((optional - LOOSE_FLAGS) | inst.flags) & Flags::FAST_MATH {
            inst.flags.set(flag, inst.flags.contains(flag) != dice.one_in(6));
        }
    }
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    const PATTERN: &str = "name: f\nbody: |\n  %x:_(s32) = COPY $vgpr0\n  %k:_(s32) = G_CONSTANT i32 1\n  \
        %a:_(s32) = G_ASHR %x, %k\n  %b:_(s32) = G_ASHR %a, %k\n  $vgpr0 = COPY %b\n  SI_RETURN implicit $vgpr0\n";

    #[test]
    fn types_constants_flags_and_uses_vary_and_the_pattern_stays() {
        let pattern = parse(PATTERN, &Target::default()).unwrap().functions.remove(0);
        let variants = variants(&Generator::new(Target::default()).unwrap(), &pattern, 8);
        let shifts =
            |function: &Function| Vec::from_iter(function.insts().filter(|it| it.op() == Some(Op::AShr)).cloned());
        for (ty, variant) in &variants {
            let [inner, outer] = &shifts(variant)[..] else { panic!("{variant}") };
            assert_eq!((outer.operands[0].vreg(), shape::main_type(variant, inner)), (inner.defs[0].vreg(), *ty));
        }
        let some = |holds: &dyn Fn(&Function, &Inst, &Inst) -> bool| {
            variants.iter().any(|(_, variant)| holds(variant, &shifts(variant)[0], &shifts(variant)[1]))
        };
        assert!(some(&|_, inner, outer| inner.flags.is_empty() && outer.flags == Flags::EXACT));
        assert!(some(&|_, inner, outer| inner.operands[1] != outer.operands[1]));
        assert!(some(&|it, inner, _| it
            .insts()
            .flat_map(shape::uses)
            .filter(|&used| Some(used) == inner.defs[0].vreg())
            .count()
            > 1));
        assert!(
            some(&|it, _, _| it.to_string().contains("<3 x s16>"))
                && some(&|it, _, _| it.to_string().contains("i64 32"))
        );
    }
}
