//! Shapes that combiners and selectors match, which chance alone would seldom build.

use std::sync::LazyLock;

use mirtv_ir::{Op, Operand, Pred, Type, VReg};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use super::tree::Tree;
use crate::programs::edges::{self, Role};

/// A letter stands for the same value each time: `x`, `y` and `z` are inputs, `c` and `d` constants, `m` a mask, `a` and
/// `b` constant amounts, `r` the width less `a`, `w` the width, `k` the width less 1, `i` and `j` lanes, `n` their number,
/// and `u` is undef.
const IDIOMS: &[&str] = &[
    "shl|lshr|ashr shl|lshr|ashr x a b",
    "shl|lshr|ashr shl|lshr|ashr x a a",
    "shl|lshr|ashr and|or|xor|add x c a",
    "shl|lshr|ashr and|or|xor shl|lshr|ashr x a y b",
    "lshr|ashr and x m a",
    "and lshr|ashr|shl x a m",
    "and|or|xor and|or|xor x c d",
    "and|or|xor c and|or|xor x m",
    "and|or|xor and|or|xor x y y",
    "and|or|xor and|or|xor x y and|or|xor x z",
    "xor|and|or and|or and|or|xor x y and|or x and|or y x y",
    "or and x y and xor y -1 z",
    "and|or|xor xor x -1 y",
    "and|or|xor shl|lshr|ashr x z shl|lshr|ashr y z",
    "and|or|xor|add zext|sext|anyext x zext|sext|anyext y",
    "or shl x a lshr x r",
    "or shl x a lshr y r",
    "or shl x z lshr y sub w z",
    "or|add shl x a y",
    "or shl zext|anyext x a zext y",
    "add|sub add|sub x c d",
    "add|sub c add|sub d x",
    "add|sub add|sub x y y",
    "add|sub add|sub x y add|sub y z",
    "add|sub x sub 0 y",
    "add|sub add|sub x c add|sub y d",
    "add|sub x zext|sext icmp y z",
    "add|sub mul x y z",
    "add mul zext|sext x zext|sext y z",
    "mul|udiv|sdiv|urem|srem|umulh|smulh x c",
    "mul|udiv|urem x shl 1 y",
    "mul and x m and y m",
    "udiv|sdiv|add urem|srem x y y",
    "add udiv|sdiv x y urem|srem x|z y",
    "ptrtoint ptr_add ptr_add x c|y d",
    "ptrtoint ptr_add inttoptr x c|y",
    "zext|sext|anyext trunc x",
    "zext|sext|anyext zext|sext|anyext x",
    "trunc zext|sext|anyext x",
    "trunc shl|lshr|ashr x a",
    "trunc add|sub|mul|and|or|xor x c",
    "trunc lshr|ashr add zext|sext x zext|sext y 1",
    "zext|sext trunc lshr|ashr|and x a",
    "shl|lshr|ashr zext|sext|anyext x a",
    "and zext|sext|anyext x m",
    "sext_inreg lshr|ashr|shl x a",
    "sext_inreg sext_inreg|zext|sext x",
    "trunc smin|umin smax|umax x c d",
    "trunc smax smin x c d",
    "smin|umin|smax|umax smin|umin|smax|umax x c d",
    "smin|umin|smax|umax x sub 0 x",
    "select icmp x y x y",
    "select icmp x c c d",
    "select icmp x y 1|0|-1 1|0|-1",
    "select icmp x 0 sub 0 x x",
    "select icmp x 0 -1|w ctlz|cttz|ctlz_zero_undef|cttz_zero_undef x",
    "select xor icmp x y -1 x z",
    "select x u y",
    "select and|or|xor icmp x y icmp y z x z",
    "select icmp x y z c",
    "select x y z",
    "zext|sext xor icmp x y icmp y z",
    "add|and|or|shl select x c d c",
    "zext|sext select icmp x c 1|0 icmp lshr|shl y x z",
    "zext|sext and|or|xor icmp x c icmp x d",
    "zext|sext and|or icmp add x c d icmp x m",
    "zext|sext xor and|or icmp x y icmp y z -1",
    "zext|sext icmp add|sub|xor x y x",
    "zext|sext icmp and|or x m c",
    "zext|sext icmp zext|sext x c",
    "zext|sext icmp zext|sext icmp x y 0|1|-1",
    "xor add x ashr x k ashr x k",
    "freeze add|shl|or x c",
    "and|or|xor|add|sub|mul|shl x 0|1|-1|u|x",
    "rotl|rotr x and y k",
    "fshl|fshr x x|y|0|u a|w|z|u",
    "bswap|bitreverse shl|lshr bswap|bitreverse x a",
    "ubfx|sbfx x 0|a w|b|r",
    "extract_vector_elt insert_vector_elt x y i i|j",
    "extract_vector_elt insert_vector_elt x y z i|z",
    "extract_vector_elt insert_vector_elt insert_vector_elt x y i z j i|j",
    "extract_vector_elt build_vector|build_vector_trunc i",
    "extract_vector_elt shuffle_vector x y|u i",
    "extract_vector_elt shuffle_vector shuffle_vector x y x|u i",
    "extract_vector_elt x add|and z j",
    "select icmp x y x extract_vector_elt z n",
];

static TREES: LazyLock<Vec<Tree>> = LazyLock::new(|| IDIOMS.iter().map(|idiom| Tree::of(idiom)).collect());

/// The choices that hold throughout one idiom.
struct Scope {
    ty: Type,
    /// The lanes of the vectors in an idiom on lanes.
    lanes: u32,
    amount: u32,
    /// The value of each letter, at each type.
    leaves: FxHashMap<(&'static str, Type), VReg>,
}

impl Draft<'_> {
    /// Adds an idiom, if the opcodes allow one.
    pub(super) fn idiom(&mut self) -> bool {
        let allowed = &self.generator.ops;
        // The few idioms on lanes have as many cases as all the others.
        let on_lanes = self.dice.one_in(3) && allowed.contains(Op::ExtractVectorElt);
        let fits = |tree: &&Tree| {
            tree.uses_only(&|op| allowed.contains(op))
                && (!on_lanes || matches!(tree, Tree::Node(ops, _) if ops[0] == Op::ExtractVectorElt))
        };
        let Some(tree) = self.dice.pick_from(TREES.iter().filter(fits)) else { return false };
        let scalar = Type::scalar(self.dice.pick(&[32, 64, 16, 32]));
        let needs_scalar = [Op::ExtractVectorElt, Op::Ubfx, Op::PtrToInt].into_iter().any(|op| tree.has(op));
        let lanes = self.dice.pick(&[2, 4, 3]);
        let ty = if self.dice.one_in(6) && self.has_vectors() && !needs_scalar {
            Type::vector(lanes, scalar)
        } else {
            scalar
        };
        let amount = self.dice.bits_below(scalar.bits());
        let result = self.grow(tree, ty, &mut Scope { ty, lanes, amount, leaves: FxHashMap::default() });
        self.define(result);
        true
    }

    fn grow(&mut self, tree: &Tree, ty: Type, scope: &mut Scope) -> VReg {
        let (ops, children) = match tree {
            Tree::Leaf(choices) => {
                let name = self.dice.pick(choices);
                return self.leaf(name, ty, scope);
            }
            Tree::Node(ops, children) => (ops, children),
        };
        let allowed = ops.iter().copied().filter(|&op| self.generator.ops.contains(op));
        let op = self.dice.pick_from(allowed).expect("the idiom uses allowed opcodes");
        let with_width = |bits: u32| ty.with_element(Type::scalar(bits));
        let (width, index) = (ty.element_bits(), self.generator.abi.index_type());

        let types = match op {
            Op::ZExt | Op::SExt | Op::AnyExt if children[0].has(Op::ICmp) => vec![with_width(1)],
            Op::ZExt | Op::SExt | Op::AnyExt => vec![with_width(width / self.dice.pick(&[2, 2, 4]))],
            Op::Trunc => vec![with_width(width * if width < 64 { self.dice.pick(&[2, 2, 4]) } else { 2 })],
            Op::ICmp => vec![scope.ty; 2],
            Op::PtrToInt => {
                let space = self.dice.pick(self.generator.abi.writable_spaces());
                vec![Type::pointer(space, self.generator.target.pointer_bits(space))]
            }
            Op::IntToPtr => vec![Type::scalar(width)],
            Op::PtrAdd => vec![ty, Type::scalar(width)],
            Op::Select => vec![with_width(1), ty, ty],
            Op::ExtractVectorElt => vec![Type::vector(scope.lanes, ty), index],
            Op::InsertVectorElt => vec![ty, ty.element(), index],
            Op::ShuffleVector => vec![Type::vector(self.dice.pick(&[ty.lanes(), 2, 4]), ty.element()); 2],
            _ => vec![ty; children.len()],
        };
        let mut operands: Vec<Operand> =
            children.iter().zip(&types).map(|(child, &ty)| self.grow(child, ty, scope).into()).collect();
        match op {
            Op::ICmp => operands.insert(0, Operand::Pred(self.dice.pick(&Pred::ALL))),
            Op::SExtInReg => operands.push(Operand::Imm((1 + self.dice.bits_below(width - 1)).into())),
            Op::ShuffleVector => {
                let lanes = 2 * types[0].lanes();
                let lane = |_| Some(self.dice.bits_below(lanes + 1)).filter(|&lane| lane < lanes);
                operands.push(Operand::ShuffleMask((0..ty.lanes()).map(lane).collect()));
            }
            Op::BuildVector | Op::BuildVectorTrunc => {
                let lane = Type::scalar(if op == Op::BuildVector { width } else { 2 * width });
                operands.extend((0..ty.lanes()).map(|_| Operand::from(self.operand(lane, Role::Data))));
            }
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul if self.dice.one_in(4) => operands.reverse(),
            _ => {}
        }
        let flags = self.flags(op);
        self.builder.emit_with(op, ty, flags, operands)
    }

    fn leaf(&mut self, name: &'static str, ty: Type, scope: &mut Scope) -> VReg {
        if let Some(&value) = scope.leaves.get(&(name, ty)) {
            return value;
        }
        let width = ty.element_bits();
        let value = match name {
            "c" | "d" => self.constant(ty, Role::Data),
            "m" => self.builder.constant(ty, edges::mask(self.dice, width)),
            "a" => self.builder.constant(ty, scope.amount % width),
            "b" => self.constant(ty, Role::Below(width)),
            "r" => self.builder.constant(ty, width - scope.amount % width),
            "w" => self.builder.constant(ty, width),
            "k" => self.builder.constant(ty, width - 1),
            "n" => self.builder.constant(ty, scope.lanes),
            "i" | "j" => self.constant(ty, Role::Below(scope.lanes)),
            "u" if self.generator.ops.contains(Op::ImplicitDef) => self.builder.emit(Op::ImplicitDef, ty, &[]),
            _ => match name.parse::<i32>() {
                Ok(number) => self.builder.constant(ty, number),
                Err(_) => self.input(ty),
            },
        };
        scope.leaves.insert((name, ty), value);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_idiom_is_one_whole_tree() {
        assert!(TREES.iter().all(|tree| matches!(tree, Tree::Node(..))));
    }
}
