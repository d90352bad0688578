//! The one-instruction functions that stand for an opcode on a type.

use mirtv_ir::{Arch, Flags, Function, Op, Type, VReg};
use num_bigint::BigInt;

use crate::programs::builder::Builder;
use crate::programs::dice::{Dice, Seeded};
use crate::programs::edges::{self, Role};
use crate::programs::float::LOOSE_FLAGS;
use crate::programs::form::{Form, Forms, optional_flags};
use crate::{Generator, Types};

/// How many sequences of choices are followed for one type. Only shuffles and memory accesses have more.
const MAX_FORMS: usize = 256;

/// Where an operand comes from.
#[derive(Clone, Debug)]
enum Origin {
    Divergent,
    Uniform,
    Constant(BigInt),
    Undef,
    Poison,
    /// The same register as an earlier operand.
    Same(usize),
}

/// One case before it is built.
#[derive(Clone)]
struct Recipe<'a> {
    form: &'a Form,
    origins: Vec<Origin>,
    flags: Flags,
}

/// Up to `limit` functions. The plain ones on each bank and with all flags come first. Then come the other forms, in
/// turn with special operands, in an order that `salt` decides: runs on several CPUs then see different ones.
pub(crate) fn cases(generator: &Generator, op: Op, ty: Type, limit: usize, salt: u64) -> Vec<Function> {
    let dice: &mut dyn Dice = &mut Seeded::new(salt, u64::from(ty.bits()) << 16 | op as u64);
    let forms = forms(generator, op, ty);
    let Some(first) = forms.first() else { return Vec::new() };
    let has_banks = generator.abi.arch == Arch::Amdgpu;
    let flags = optional_flags(op) & generator.flags;
    let banks: &[Origin] = if has_banks { &[Origin::Divergent, Origin::Uniform] } else { &[Origin::Divergent] };

    let mut recipes: Vec<Recipe> = banks.iter().map(|bank| Recipe::plain(first, bank)).collect();
    recipes.extend((!flags.is_empty()).then(|| recipes[0].flagged(flags)));
    let plain = forms.iter().flat_map(|form| banks.iter().map(move |bank| Recipe::plain(form, bank)));
    let mut plain: Vec<Recipe> = plain.collect();
    let mut special: Vec<Recipe> = plain.iter().flat_map(|recipe| recipe.variations(flags, has_banks)).collect();
    plain.drain(..banks.len());
    while recipes.len() < limit && plain.len() + special.len() > 0 {
        let is_plain = special.is_empty() || !plain.is_empty() && recipes.len() % 3 == 2;
        let pool = if is_plain { &mut plain } else { &mut special };
        recipes.push(pool.swap_remove(dice.below(pool.len())));
    }
    recipes.iter().take(limit).map(|recipe| recipe.build(generator)).collect()
}

/// Every distinct form, found by counting through the choices.
fn forms(generator: &Generator, op: Op, ty: Type) -> Vec<Form> {
    let mut odometer = Odometer { digits: Vec::new(), next: 0, details: Seeded::new(0, op as u64) };
    let mut forms = Vec::new();
    for _ in 0..MAX_FORMS {
        let Generator { target, abi, types, is_lenient, .. } = generator;
        let wide_booleans = generator.wide_booleans && *types == Types::All;
        let dice = &mut odometer;
        let form =
            Forms { target, abi: *abi, types: *types, wide_booleans, is_lenient: *is_lenient, dice }.choose(op, ty);
        forms.extend(form.filter(|form| !forms.contains(form)));
        if !odometer.advance() {
            break;
        }
    }
    forms
}

/// Answers each sequence of questions in a new way, as the wheels of a counter turn.
struct Odometer {
    /// Each answer, and its bound.
    digits: Vec<(usize, usize)>,
    next: usize,
    details: Seeded,
}

impl Odometer {
    /// Turns to the next sequence of answers, if there is one.
    fn advance(&mut self) -> bool {
        self.digits.truncate(std::mem::take(&mut self.next));
        while self.digits.pop_if(|(digit, bound)| *digit + 1 >= *bound).is_some() {}
        let Some((digit, _)) = self.digits.last_mut() else { return false };
        *digit += 1;
        true
    }
}

impl Dice for Odometer {
    fn below(&mut self, bound: usize) -> usize {
        if self.next == self.digits.len() {
            self.digits.push((0, bound));
        }
        let (digit, _) = self.digits[self.next];
        self.next += 1;
        // A bound may depend on a detail, and so differ from the last time.
        digit.min(bound - 1)
    }

    fn detail(&mut self, bound: usize) -> usize {
        self.details.below(bound)
    }
}

impl<'a> Recipe<'a> {
    fn plain(form: &'a Form, bank: &Origin) -> Recipe<'a> {
        Recipe { form, origins: form.registers().map(|_| bank.clone()).collect(), flags: Flags::empty() }
    }

    /// Each change of one operand or of the flags, and all operands constant.
    fn variations(&self, flags: Flags, has_banks: bool) -> Vec<Recipe<'a>> {
        let registers: Vec<(Type, Role)> = self.form.registers().collect();
        let mut recipes: Vec<Recipe> = flags.iter().map(|flags| Recipe { flags, ..self.clone() }).collect();
        let mut constants = Vec::new();
        for (at, &(ty, role)) in registers.iter().enumerate().take(4) {
            // Most constants break an assertion, as 0 breaks a count, which leaves nothing to prove.
            let has_none = role == Role::Address || matches!(self.form.op, Op::AssertSext | Op::AssertZext);
            let mut edges = if has_none { Vec::new() } else { edges::edges(ty.element_bits(), role) };
            edges.retain(|edge| *edge != BigInt::ZERO || !self.form.op.name().contains("_ZERO_"));
            // The case with all operands constant takes their third and second edges in turn.
            constants.extend(edges.get((2 - at % 2) % edges.len().max(1)).cloned().map(Origin::Constant));
            let mut origins: Vec<Origin> = edges.into_iter().map(Origin::Constant).collect();
            origins.extend(registers[..at].iter().position(|&(other, _)| other == ty).map(Origin::Same));
            if has_banks && registers.len() > 1 && matches!(self.origins[at], Origin::Uniform) {
                origins.push(Origin::Divergent);
            } else if has_banks && registers.len() > 2 {
                origins.push(Origin::Uniform);
            }
            // Where an undef or poison operand allows any result, there is nothing to prove.
            let takes_any = role.is_data() || matches!(role, Role::Modulo(_));
            if registers.len() > 1 && takes_any || self.form.op == Op::Freeze {
                origins.push(Origin::Undef);
            }
            if role == Role::Data && can_drop_poison(self.form.op, at) {
                origins.push(Origin::Poison);
            }
            for origin in origins {
                let mut recipe = self.clone();
                recipe.origins[at] = origin;
                if !flags.is_empty() && at > 0 {
                    recipes.push(recipe.flagged(flags));
                }
                recipes.push(recipe);
            }
        }
        let is_whole = constants.len() == registers.len() && constants.len() > 1;
        recipes.extend(is_whole.then(|| Recipe { origins: constants, ..self.clone() }));
        recipes
    }

    /// With all of `flags` but those that would excuse any result.
    fn flagged(&self, flags: Flags) -> Recipe<'a> {
        Recipe { flags: flags - LOOSE_FLAGS, ..self.clone() }
    }

    fn build(&self, generator: &Generator) -> Function {
        let mut builder = Builder::new("", &generator.target, generator.abi);
        let mut values: Vec<VReg> = Vec::new();
        for ((ty, role), origin) in self.form.registers().zip(&self.origins) {
            values.push(match origin {
                Origin::Divergent => builder.input_for(role, ty, false),
                Origin::Uniform => builder.input_for(role, ty, true),
                Origin::Constant(value) => builder.constant_for(role, ty, value.clone()),
                Origin::Undef => builder.emit(Op::ImplicitDef, ty, &[]),
                Origin::Poison => builder.poison(ty),
                Origin::Same(at) => values[*at],
            });
        }
        let mut results = self.form.emit(&mut builder, &values, self.flags);
        // A lone undef would leave nothing to prove.
        if self.form.op == Op::ImplicitDef {
            let ty = builder.ty(results[0]);
            let operands = [builder.input(Type::scalar(1), false), builder.input(ty, false), results[0]];
            results[0] = builder.emit(Op::Select, ty, &operands);
        }
        builder.finish(&results)
    }
}

/// Whether some of the result is defined although this operand is poison.
fn can_drop_poison(op: Op, operand: usize) -> bool {
    use Op::*;
    match op {
        // Not the condition, and not the mask.
        Select => matches!(operand, 1 | 2),
        VectorCompress => matches!(operand, 0 | 2),
        Freeze | MergeValues | BuildVector | BuildVectorTrunc | ConcatVectors | ShuffleVector => true,
        Insert | InsertVectorElt | InsertSubvector => true,
        _ => false,
    }
}
