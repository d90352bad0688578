//! The instructions and intrinsics of LLVM IR by name, each with the generic opcode that `--ops` knows it by.

use mirtv_frontend::syntax::{self, BINARY, CASTS, Inst, LISTED, Operand, Operation, Type, Value};
use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, FloatPred, Name, Pred};

use crate::programs::form::optional_flags;

/// What a word of an idiom makes.
#[derive(Clone, Debug)]
pub(super) enum Word {
    Instruction(Operation),
    Intrinsic(&'static str, Op, Signature),
    /// Several instructions.
    Compound(Compound),
}

/// The operands of an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Signature {
    /// So many, of the result's type.
    Same(usize),
    /// One, and whether an edge of its range gives poison.
    Poisoning,
    /// Two, and a scale.
    Fixed,
    /// Two. It gives a value and a flag.
    Overflowing,
    /// So many, of another type.
    Converting(usize),
    Reducing,
    /// A float and a set of classes.
    Classifying,
    /// A float and an exponent.
    Scaling,
    /// It gives no value, so no idiom has it.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Compound {
    Splat,
    /// A vector, lane by lane.
    Build,
    Load,
    /// An integer from narrower loads.
    Pieces,
    Diamond,
    Switch,
}

const INTRINSICS: &[(Signature, &[(&str, Op)])] = &[
    (Signature::Same(1), &[("ctpop", Ctpop), ("bswap", Bswap), ("bitreverse", BitReverse)]),
    (Signature::Same(1), &[("fabs", FAbs), ("sqrt", FSqrt)]),
    (Signature::Same(1), &[("floor", FFloor), ("ceil", FCeil), ("rint", FRint), ("roundeven", IntrinsicRoundEven)]),
    (Signature::Same(1), &[("trunc", IntrinsicTrunc), ("round", IntrinsicRound), ("canonicalize", FCanonicalize)]),
    (Signature::Same(2), &[("umin", UMin), ("umax", UMax), ("smin", SMin), ("smax", SMax), ("copysign", FCopySign)]),
    (Signature::Same(2), &[("uadd.sat", UAddSat), ("sadd.sat", SAddSat), ("usub.sat", USubSat), ("ssub.sat", SSubSat)]),
    (Signature::Same(2), &[("ushl.sat", UShlSat), ("sshl.sat", SShlSat), ("minnum", FMinNum), ("maxnum", FMaxNum)]),
    (Signature::Same(2), &[("minimum", FMinimum), ("maximum", FMaximum)]),
    (Signature::Same(2), &[("minimumnum", FMinimumNum), ("maximumnum", FMaximumNum)]),
    (Signature::Same(3), &[("fshl", FShl), ("fshr", FShr), ("fma", Fma)]),
    (Signature::Poisoning, &[("abs", Abs), ("ctlz", Ctlz), ("cttz", Cttz)]),
    (Signature::Fixed, &[("umul.fix", UMulFix), ("smul.fix", SMulFix)]),
    (Signature::Fixed, &[("umul.fix.sat", UMulFixSat), ("smul.fix.sat", SMulFixSat)]),
    (Signature::Overflowing, &[("uadd.with.overflow", UAddO), ("sadd.with.overflow", SAddO)]),
    (Signature::Overflowing, &[("usub.with.overflow", USubO), ("ssub.with.overflow", SSubO)]),
    (Signature::Overflowing, &[("umul.with.overflow", UMulO), ("smul.with.overflow", SMulO)]),
    (Signature::Converting(1), &[("fptosi.sat", FpToSiSat), ("fptoui.sat", FpToUiSat)]),
    (Signature::Converting(2), &[("ucmp", UCmp), ("scmp", SCmp)]),
    (Signature::Reducing, &[("vector.reduce.add", ReduceAdd), ("vector.reduce.and", ReduceAnd)]),
    (Signature::Reducing, &[("vector.reduce.or", ReduceOr), ("vector.reduce.xor", ReduceXor)]),
    (Signature::Reducing, &[("vector.reduce.umin", ReduceUMin), ("vector.reduce.umax", ReduceUMax)]),
    (Signature::Reducing, &[("vector.reduce.smin", ReduceSMin), ("vector.reduce.smax", ReduceSMax)]),
    (Signature::Reducing, &[("vector.reduce.fmin", ReduceFMin), ("vector.reduce.fmax", ReduceFMax)]),
    (Signature::Reducing, &[("vector.reduce.fminimum", ReduceFMinimum), ("vector.reduce.fmaximum", ReduceFMaximum)]),
    (Signature::Classifying, &[("is.fpclass", IsFpClass)]),
    (Signature::Scaling, &[("ldexp", FLdexp)]),
    (Signature::Block, &[("memcpy", Memcpy), ("memmove", Memmove), ("memset", Memset)]),
];

const COMPOUNDS: &[(&str, Compound, Op)] = &[
    ("splat", Compound::Splat, ShuffleVector),
    ("build", Compound::Build, BuildVector),
    ("load", Compound::Load, Load),
    ("pieces", Compound::Pieces, Load),
    ("phi", Compound::Diamond, Phi),
    ("switch", Compound::Switch, Phi),
];

impl Word {
    /// A float's predicate starts with `f.`, and an intrinsic that shares its name with another word with `llvm.`.
    pub(super) fn named(word: &str) -> Option<Word> {
        let find = |table: &[(&str, Op)]| table.iter().find(|(name, _)| *name == word).map(|(_, op)| *op);
        let float_predicate = || FloatPred::ALL.into_iter().find(|it| Some(it.name()) == word.strip_prefix("f."));
        let operation = (find(BINARY).map(Operation::Binary))
            .or_else(|| find(CASTS).map(Operation::Cast))
            .or_else(|| find(LISTED).map(Operation::Listed))
            .or_else(|| Pred::ALL.iter().find(|it| it.name() == word).map(|it| Operation::ICmp(*it)))
            .or_else(|| float_predicate().map(Operation::FCmp));
        let compound = || COMPOUNDS.iter().find(|(name, ..)| *name == word).map(|(_, it, _)| Word::Compound(*it));
        operation.map(Word::Instruction).or_else(compound).or_else(|| intrinsic(word.trim_start_matches("llvm.")))
    }

    pub(super) fn op(&self) -> Option<Op> {
        match self {
            Word::Instruction(operation) => op_of_operation(operation),
            Word::Intrinsic(_, op, _) => Some(*op),
            Word::Compound(compound) => COMPOUNDS.iter().find(|(_, it, _)| it == compound).map(|(.., op)| *op),
        }
    }
}

fn intrinsics() -> impl Iterator<Item = (&'static str, Op, Signature)> {
    INTRINSICS.iter().flat_map(|(signature, rows)| rows.iter().map(|(name, op)| (*name, *op, *signature)))
}

pub(super) fn intrinsic(stem: &str) -> Option<Word> {
    intrinsics().find(|(name, ..)| *name == stem).map(|(name, op, signature)| Word::Intrinsic(name, op, signature))
}

fn op_of_operation(operation: &Operation) -> Option<Op> {
    Some(match operation {
        Operation::Binary(op) | Operation::Cast(op) | Operation::Listed(op) => *op,
        Operation::ICmp(_) => ICmp,
        Operation::FCmp(_) => FCmp,
        Operation::Load(_) => Load,
        Operation::Store(_) => Store,
        Operation::Address(_) => PtrAdd,
        Operation::Phi(_) => Phi,
        _ => return None,
    })
}

pub(crate) fn op_of(inst: &Inst) -> Option<Op> {
    op_of_operation(&inst.operation).or_else(|| intrinsic(stem(inst.callee()?)?)?.op())
}

/// The keyword, or the name of the intrinsic without its types.
pub(crate) fn word_of(inst: &Inst) -> &str {
    inst.callee().and_then(|callee| stem(callee)).unwrap_or(inst.keyword())
}

/// The word of an opcode in IR.
pub(crate) fn word_for(op: Op) -> Option<&'static str> {
    let instructions = BINARY.iter().chain(CASTS).chain(LISTED).copied();
    instructions.chain(intrinsics().map(|(name, op, _)| (name, op))).find(|(_, it)| *it == op).map(|(name, _)| name)
}

/// `fshl` of `llvm.fshl.v2i32`.
pub(super) fn stem(callee: &str) -> Option<&str> {
    let mut stem = callee.strip_prefix("llvm.")?;
    while let Some((rest, _)) = stem.rsplit_once('.').filter(|(_, last)| is_mangled_type(last)) {
        stem = rest;
    }
    Some(stem)
}

fn is_mangled_type(word: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let element = word.strip_prefix('v').map_or(word, |rest| rest.trim_start_matches(is_digit));
    element.ends_with(is_digit) && matches!(element.trim_end_matches(is_digit), "i" | "f" | "bf" | "p")
}

/// The callee of an intrinsic of [`INTRINSICS`].
pub(super) fn callee(stem: &str, signature: Signature, result: &Type, arguments: &[Operand]) -> Option<Operand> {
    let types = arguments.iter().map(|argument| &argument.ty);
    let overloaded: Vec<&Type> = match signature {
        Signature::Converting(_) => [result].into_iter().chain(types.take(1)).collect(),
        Signature::Scaling => types.collect(),
        // The value of a `memset` is always a byte.
        Signature::Block => types.take(3).filter(|ty| **ty != Type::Int(8)).collect(),
        _ => types.take(1).collect(),
    };
    let suffixes: Vec<String> = overloaded.into_iter().map(Type::mangled).collect::<Option<_>>()?;
    Some(Operand::new(Type::Pointer(0), Value::Global(Name::from(format!("llvm.{stem}.{}", suffixes.join("."))))))
}

pub(super) fn call() -> Operation {
    Operation::Call(Box::<syntax::Call>::default())
}

/// The flags that `inst` may have, but for those that excuse any difference.
pub(super) fn flags_of(inst: &Inst) -> Flags {
    let gives_float = matches!(inst.ty.element(), Type::Float(_));
    let fast_math = Flags::NNAN | Flags::NINF | Flags::NSZ;
    match (&inst.operation, op_of(inst)) {
        (Operation::FCmp(_), _) => fast_math,
        (Operation::Binary(_) | Operation::Listed(FNeg | Select) | Operation::Call(_), _) if gives_float => fast_math,
        (Operation::Binary(_) | Operation::Cast(Trunc | ZExt) | Operation::ICmp(_), Some(op)) => optional_flags(op),
        _ => Flags::empty(),
    }
}
