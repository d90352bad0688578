//! Shapes on floats that combiners and selectors match. Each brings the integer opcodes that it needs.

use std::sync::LazyLock;

use mirtv_ir::{Flags, FloatFormat, Op, Operand, Pred, Type, VReg};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::Generator;
use super::draft::Draft;
use super::tree::Tree;
use crate::programs::edges::Role;
use crate::programs::float::{self, EXACT_FLAGS};
use crate::programs::form::{optional_flags, with_width};

/// A letter stands for the same value each time: `x`, `y`, `z` and `w` are inputs, `c` and `d` constants, `p` a power of
/// two, `s` the sign bit, `m` all other bits, and `u` is undef. `min` and `max` stand for each kind.
const IDIOMS: &[&str] = &[
    // Signs.
    "fneg|fabs fneg|fabs x",
    "fneg|fabs fadd|fsub|fmul x y",
    "fneg|fabs fadd|fsub|fmul fneg|fabs x c",
    "fneg fma|fmad x y z",
    "fneg min|max x y|c|0.0",
    "fneg|fabs fpext|fptrunc|fcanonicalize|frint|intrinsic_trunc|intrinsic_round|ffloor|fceil x",
    "fneg|fabs select fcmp x y fneg|fabs z w|c",
    "fadd|fsub|fmul|fdiv|min|max fneg|fabs x fneg|fabs y",
    "fadd|fsub|fmul x fneg fabs y",
    "fadd|fsub x fneg x|y",
    "fma|fmad fneg|fabs x fneg y z",
    "fma|fmad x y fneg|fabs z",
    "fsub 0.0|-0.0 x",
    "fadd|fmul|min|max fsub 0.0|-0.0 x y",
    "fcopysign fneg|fabs x y|c",
    "fcopysign x|c fneg|fabs|fpext|fptrunc y",
    "fcopysign fcopysign x y z",
    "fadd|fmul xor|and|or x s|m y",
    "xor|and|or fneg|fabs x s|m",
    // Identities and constants.
    "fadd|fsub|fmul|fdiv|min|max x 0.0|-0.0|1.0|-1.0|2.0|inf|-inf|nan|x|u",
    "fma|fmad x 0.0|1.0|-1.0|y 0.0|-0.0|z",
    "fadd|fsub|fmul|fdiv|frem|fcopysign|min|max c d",
    "fma|fmad c d c|d|p",
    "fneg|fabs|fsqrt|fcanonicalize|fpext|fptrunc|flog2 c|u",
    "fceil|ffloor|frint|fnearbyint|intrinsic_trunc|intrinsic_round|intrinsic_roundeven c",
    "sitofp|uitofp|fptosi|fptoui|fptosi_sat|fptoui_sat c",
    "fadd|fmul fadd|fmul x c d",
    // Comparisons.
    "select fcmp x y x y",
    "select fcmp x y y x",
    "select fcmp x c x c",
    "select fcmp x 0.0|-0.0 x 0.0|-0.0",
    "select fcmp x 0.0 fneg x x",
    "select fcmp x c fneg x fneg c",
    "select fcmp x x|y c d",
    "select xor fcmp x y -1 z w",
    "zext|sext fcmp fneg|fabs x inf|-inf|0.0|c",
    "zext|sext fcmp fneg|fpext x fneg|fpext y",
    "zext|sext fcmp c x|d",
    "zext|sext fcmp fsub x y 0.0",
    "zext|sext and|or|xor fcmp x y fcmp x|y y|x|z",
    "zext|sext and|or fcmp x 0.0|x fcmp y 0.0|y",
    "zext|sext xor and|or fcmp x y fcmp y z -1",
    "zext|sext and|or is_fpclass x is_fpclass x",
    "zext|sext is_fpclass fneg|fabs|fcanonicalize x",
    "zext|sext icmp fneg|fabs x 0|-1|s",
    // Clamps and medians.
    "min max x 0.0|-0.0 1.0",
    "max min x 1.0 0.0|-0.0",
    "min max fadd|fmul|fsub x y 0.0 1.0",
    "max min fmul|fadd x y 1.0 0.0",
    "min max fcanonicalize|fneg|fabs x 0.0|c 1.0|d",
    "min max x 0.5|2.0|c 4.0|d",
    "max min x 4.0|c 0.5|2.0|d",
    "max min x y min max x y z",
    "min|max min|max x y z|x",
    // Contraction.
    "fadd|fsub fmul x y z|c",
    "fadd|fsub z fmul x y|c",
    "fadd|fsub fmul x y fmul z w",
    "fsub|fadd fneg fmul x y z",
    "fadd|fsub fpext fmul x y z",
    "fadd|fsub z fpext fmul x y",
    "fsub fpext|fneg fneg|fpext fmul x y z",
    "fadd fma|fmad x y fmul z w x",
    "fadd fma|fmad x y fpext fmul z w x",
    "fma|fmad fpext x fpext y z",
    "fptrunc fma|fmad fpext x fpext y fpext z",
    "fmul fadd|fsub x 1.0|-1.0 y",
    // Conversions, there and back.
    "fptrunc fpext x",
    "fpext fptrunc|fpext|fneg|fabs x",
    "fptrunc fptrunc|sitofp|uitofp x",
    "fptrunc fadd|fsub|fmul|fdiv|min|max fpext x fpext y",
    "fptrunc fsqrt|fneg|fabs|ffloor|frint fpext x",
    "sitofp|uitofp fptosi|fptoui|fptosi_sat|fptoui_sat x",
    "fptosi|fptoui|fptosi_sat|fptoui_sat sitofp|uitofp|fpext x",
    "fptosi|fptoui ffloor|fceil|frint|intrinsic_trunc|intrinsic_round|intrinsic_roundeven|fneg|fabs x",
    "fptosi|fptoui ffloor fadd x 0.5",
    "fptosi|fptoui min max x c d",
    "trunc smin|umin smax fptosi|fptoui x c d",
    "sitofp|uitofp zext|sext x",
    "sitofp|uitofp fcmp x y",
    "sitofp|uitofp and x 255|65535|c",
    "uitofp|sitofp and lshr|shl x 8|4 255",
    "ffloor|fceil|frint|intrinsic_trunc sitofp|uitofp|ffloor|fceil|frint x",
    "fsub x ffloor|intrinsic_trunc x",
    // Powers of two.
    "fmul|fdiv x p",
    "fmul fadd|fmul x y 0.5|2.0|4.0",
    "fmul x select fcmp y z p 1.0|-1.0|2.0|0.5|c",
    "fptosi|fptoui fmul x p",
    "fmul|fdiv sitofp|uitofp x p",
    "fmul x uitofp shl 1 and y 7",
    "fldexp x|c|1.0 y|c",
    "fldexp fldexp x y|c z|d",
    "fldexp fneg|fabs x y",
    // What is canonical already.
    "fcanonicalize fcanonicalize|fneg|fabs|fpext|fptrunc|sitofp|ffloor x",
    "fcanonicalize fadd|fmul|fcopysign|min|max x y|c",
    "fcanonicalize select fcmp x y fadd x y z|c",
    "min|max fcanonicalize|fneg|fabs|fpext x y|c",
    "min|max fadd|fmul|fcopysign x y z|c",
];

const MINIMA: &str = "fminnum|fminnum|fminnum_ieee|fminimum|fminimumnum";
const MAXIMA: &str = "fmaxnum|fmaxnum|fmaxnum_ieee|fmaximum|fmaximumnum";

static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| IDIOMS.iter().map(|idiom| spelled_out(idiom)).collect());
static TREES: LazyLock<Vec<Tree>> = LazyLock::new(|| TEXTS.iter().map(|idiom| Tree::of(idiom)).collect());

fn spelled_out(idiom: &str) -> String {
    let choice = |name| match name {
        "min" => MINIMA,
        "max" => MAXIMA,
        _ => name,
    };
    let word = |word| str::split(word, '|').map(choice).collect::<Vec<_>>().join("|");
    idiom.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// The choices that hold throughout one idiom.
struct Scope {
    ty: Type,
    /// Most instructions get these, as a combine asks for a flag on all that it matches.
    flags: Flags,
    /// The value of each letter, at each type.
    leaves: FxHashMap<(&'static str, Type), VReg>,
}

/// The type of a value, and what it is for.
type Wanted = (Type, Role);

impl Draft<'_> {
    /// Adds an idiom on floats, if the opcodes allow one.
    pub(super) fn float_idiom(&mut self) -> bool {
        let (generator, ty) = (self.generator, self.float_type());
        let trees = TREES.iter().filter(|tree| tree.uses_only(&|op| is_allowed(generator, op, ty)));
        let Some(tree) = self.dice.pick_from(trees) else { return false };
        let flags = match self.dice.below(3) {
            0 => Flags::empty(),
            1 => EXACT_FLAGS & self.generator.flags,
            _ => self.some_of(optional_flags(Op::FAdd)),
        };
        let result = self.grow_float(tree, as_float(ty), &mut Scope { ty, flags, leaves: FxHashMap::default() });
        self.define(result);
        true
    }

    fn grow_float(&mut self, tree: &Tree, (ty, role): Wanted, scope: &mut Scope) -> VReg {
        let (ops, children) = match tree {
            Tree::Leaf(choices) => {
                let name = self.dice.pick(choices);
                return self.float_leaf(name, (ty, role), scope);
            }
            Tree::Node(ops, children) => (ops, children),
        };
        let allowed = ops.iter().copied().filter(|&op| is_allowed(self.generator, op, scope.ty));
        let op = self.dice.pick_from(allowed).expect("the idiom uses allowed opcodes");
        let Some(wanted) = self.operand_types(op, children, (ty, role), scope) else {
            return self.grow_float(&children[0], (ty, role), scope);
        };
        let mut operands: Vec<Operand> =
            children.iter().zip(wanted).map(|(child, wanted)| self.grow_float(child, wanted, scope).into()).collect();
        match op {
            Op::ICmp => operands.insert(0, Operand::Pred(self.dice.pick(&Pred::ALL))),
            Op::FCmp => operands.insert(0, Operand::FloatPred(float::edges::predicate(self.dice))),
            Op::IsFpClass => operands.push(Operand::Imm(float::edges::classes(self.dice).into())),
            Op::FAdd | Op::FMul if self.dice.one_in(4) => operands.reverse(),
            _ => {}
        }
        let takes_flags = float::takes_fast_math(op) || op == Op::Select;
        let flags = if takes_flags && !self.dice.one_in(5) { scope.flags } else { Flags::empty() };
        self.builder.emit_with(op, ty, flags, operands)
    }

    /// `None` for a conversion from a format that there is not.
    fn operand_types(&mut self, op: Op, children: &[Tree], (ty, role): Wanted, scope: &Scope) -> Option<Vec<Wanted>> {
        let integer = |bits: u32| (with_width(ty, bits), Role::Data);
        let width = ty.element_bits();
        let reads_condition = [Op::FCmp, Op::IsFpClass, Op::ICmp].into_iter().any(|op| children[0].has(op));
        Some(match op {
            Op::FpExt | Op::FpTrunc => {
                let formats = self.types.formats(self.generator.abi).iter().map(|format| ty.with_element(format.ty()));
                let leads_here =
                    |from: &Type| if op == Op::FpExt { from.bits() < ty.bits() } else { from.bits() > ty.bits() };
                let others = Vec::from_iter(
                    formats.filter(leads_here).filter(|&from| !self.generator.avoids(op, from, Some(ty))),
                );
                let goes_back = others.contains(&scope.ty) && !self.dice.one_in(4);
                vec![as_float(if goes_back { scope.ty } else { self.dice.pick_from(others)? })]
            }
            Op::SiToFp | Op::UiToFp | Op::ZExt | Op::SExt if reads_condition => vec![integer(1)],
            Op::SiToFp | Op::UiToFp => {
                vec![(with_width(ty, self.dice.pick(&[32, 32, 64, 16])), Role::Rounded(FloatFormat::of(ty)?))]
            }
            Op::ZExt | Op::SExt => vec![integer(width / self.dice.pick(&[2, 4]))],
            Op::Trunc => vec![integer(2 * width)],
            Op::ICmp => vec![(scope.ty, Role::Data); 2],
            Op::Select => vec![integer(1), (ty, role), (ty, role)],
            Op::FLdexp => vec![as_float(ty), (with_width(ty, 32), Role::Exponent(FloatFormat::of(ty)?))],
            _ if op.gives_float(0) => vec![as_float(ty); children.len()],
            _ if op.is_float() => vec![as_float(scope.ty); children.len()],
            _ => vec![(ty, Role::Data); children.len()],
        })
    }

    fn float_leaf(&mut self, name: &'static str, (ty, role): Wanted, scope: &mut Scope) -> VReg {
        if let Some(&value) = scope.leaves.get(&(name, ty)) {
            return value;
        }
        let sign = BigInt::from(1) << (ty.element_bits() - 1);
        let value = match (name, role, name.parse::<f64>()) {
            ("c" | "d", ..) => self.constant(ty, role),
            ("s", ..) => self.builder.constant(ty, sign),
            ("m", ..) => self.builder.constant(ty, sign - 1),
            ("u", ..) => self.builder.emit(Op::ImplicitDef, ty, &[]),
            ("p", Role::Float(format), _) => {
                self.builder.float_constant(ty, float::edges::any_power(self.dice, format))
            }
            (_, Role::Float(format), Ok(number)) => self.builder.float_constant(ty, format.nearest(number)),
            (.., Ok(number)) => self.builder.constant(ty, number as i64),
            _ => self.input_for(ty, role),
        };
        scope.leaves.insert((name, ty), value);
        value
    }
}

/// Whether an idiom on `ty` may have `op`. A conversion's other type is still open.
fn is_allowed(generator: &Generator, op: Op, ty: Type) -> bool {
    let is_lowered = matches!(op, Op::FpExt | Op::FpTrunc) || !generator.avoids(op, ty, None);
    !op.is_float() || generator.ops.contains(op) && is_lowered
}

fn as_float(ty: Type) -> Wanted {
    (ty, FloatFormat::of(ty).map_or(Role::Data, Role::Float))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_idiom_is_one_tree_with_a_float_in_it() {
        assert!(TREES.iter().all(|tree| !tree.uses_only(&|op| !op.is_float())));
    }
}
