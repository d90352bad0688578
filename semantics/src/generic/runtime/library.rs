//! The names of the routines, each with its opcode and its prototype: those of libgcc and compiler-rt, and of the C library.

use mirtv_ir::FloatFormat::{self, Double, Half, Quad, Single};
use mirtv_ir::{Arch, FloatPred, MathFunction, Op, Pred, Target};

use self::CType::{Float, Integer, Pointer};
use super::AtomicWork;
use crate::generic::Ordering;

pub(super) struct Signature {
    pub meaning: Meaning,
    pub arguments: Vec<CType>,
    /// The opcode's results. All but the first `returned` are stored through further arguments.
    pub results: Vec<CType>,
    pub returned: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Block(Op),
    Opcode(Op),
    /// The predicate holds just if the result stands so to zero.
    Compare(FloatPred, Pred),
    Atomic(AtomicWork, Ordering),
}

/// A type of C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CType {
    Integer(u32),
    Float(FloatFormat),
    Pointer,
}

const INT: CType = Integer(32);

impl Signature {
    fn new(meaning: Meaning, arguments: &[CType], results: &[CType]) -> Signature {
        Signature { meaning, arguments: arguments.into(), results: results.into(), returned: results.len() }
    }

    fn of(op: Op, arguments: &[CType], result: CType) -> Signature {
        Signature::new(Meaning::Opcode(op), arguments, &[result])
    }

    pub(super) fn values(&self) -> impl Iterator<Item = CType> {
        self.arguments.iter().chain(&self.results).copied()
    }
}

pub(super) fn signature(machine: &Target, name: &str) -> Option<Signature> {
    let found = of_blocks(machine, name)
        .or_else(|| of_compiler(name))
        .or_else(|| of_atomics(machine, name))
        .or_else(|| of_math(machine, name))?;
    // Darwin's routines for X86 are older than the convention for halves, and take them as integers.
    let has_half = found.values().any(|kind| kind == Float(Half));
    (!(has_half && machine.arch() == Arch::X86 && machine.is_darwin())).then_some(found)
}

fn of_blocks(machine: &Target, name: &str) -> Option<Signature> {
    let size = Integer(machine.pointer_bits(0));
    Some(match name {
        "memcpy" => Signature::new(Meaning::Block(Op::Memcpy), &[Pointer, Pointer, size], &[Pointer]),
        "memmove" => Signature::new(Meaning::Block(Op::Memmove), &[Pointer, Pointer, size], &[Pointer]),
        // It takes an `int`, and looks at the low byte only.
        "memset" => Signature::new(Meaning::Block(Op::Memset), &[Pointer, Integer(8), size], &[Pointer]),
        "bzero" | "__bzero" => Signature::new(Meaning::Block(Op::Bzero), &[Pointer, size], &[]),
        _ => return None,
    })
}

/// A name such as `__aarch64_cas4_acq`: an operation, a size in bytes, and an ordering.
fn of_atomics(machine: &Target, name: &str) -> Option<Signature> {
    let (stem, ordering) =
        name.strip_prefix("__aarch64_").filter(|_| machine.arch() == Arch::AArch64)?.split_once('_')?;
    let ordering = match ordering {
        "relax" => Ordering::MONOTONIC,
        "acq" => Ordering::ACQUIRE,
        "rel" => Ordering::RELEASE,
        // AArch64's acquires and releases are sequentially consistent.
        "acq_rel" => Ordering::SEQ_CST,
        _ => return None,
    };
    let (operation, size) = stem.split_at(stem.find(|letter: char| letter.is_ascii_digit())?);
    let work = match operation {
        "cas" => AtomicWork::CompareExchange,
        "swp" => AtomicWork::Exchange,
        "ldadd" => AtomicWork::Update(|old, x| old + x),
        "ldclr" => AtomicWork::Update(|old, x| old & !x),
        "ldeor" => AtomicWork::Update(|old, x| old ^ x),
        "ldset" => AtomicWork::Update(|old, x| old | x),
        _ => return None,
    };
    let x = match (size, work) {
        ("1" | "2" | "4" | "8", _) | ("16", AtomicWork::CompareExchange) => Integer(8 * size.parse::<u32>().ok()?),
        _ => return None,
    };
    let arguments = if let AtomicWork::CompareExchange = work { &[x, x, Pointer][..] } else { &[x, Pointer] };
    Some(Signature::new(Meaning::Atomic(work, ordering), arguments, &[x]))
}

/// GCC's machine modes, which follow the operation in a name.
const MODES: &[(&str, CType)] = &[
    ("si", Integer(32)),
    ("di", Integer(64)),
    ("ti", Integer(128)),
    ("hf", Float(Half)),
    ("sf", Float(Single)),
    ("df", Float(Double)),
    ("tf", Float(Quad)),
];

fn strip_mode(name: &str) -> Option<(&str, CType)> {
    MODES.iter().find_map(|&(mode, kind)| Some((name.strip_suffix(mode)?, kind)))
}

/// A name such as `__divti3`: an operation, one or two modes, and perhaps the number of its operands and results.
fn of_compiler(name: &str) -> Option<Signature> {
    let name = name.strip_prefix("__")?;
    let bare = name.strip_suffix(['2', '3']).unwrap_or(name);
    let (stem, last) = strip_mode(bare)?;
    let count = &name[bare.len()..];
    let binary = |op| Signature::of(op, &[last, last], last);
    let shift = |op| Signature::of(op, &[last, INT], last);
    let compare = |pred, to_zero| Signature::new(Meaning::Compare(pred, to_zero), &[last, last], &[INT]);
    Some(match (stem, last, count) {
        ("mul", Integer(_), "3") => binary(Op::Mul),
        ("div", Integer(_), "3") => binary(Op::SDiv),
        ("udiv", Integer(_), "3") => binary(Op::UDiv),
        ("mod", Integer(_), "3") => binary(Op::SRem),
        ("umod", Integer(_), "3") => binary(Op::URem),
        ("ashl", Integer(_), "3") => shift(Op::Shl),
        ("lshr", Integer(_), "3") => shift(Op::LShr),
        ("ashr", Integer(_), "3") => shift(Op::AShr),
        ("clz", Integer(_), "2") => Signature::of(Op::CtlzZeroUndef, &[last], INT),
        ("ctz", Integer(_), "2") => Signature::of(Op::CttzZeroUndef, &[last], INT),
        ("popcount", Integer(_), "2") => Signature::of(Op::Ctpop, &[last], INT),
        ("add", Float(_), "3") => binary(Op::FAdd),
        ("sub", Float(_), "3") => binary(Op::FSub),
        ("mul", Float(_), "3") => binary(Op::FMul),
        ("div", Float(_), "3") => binary(Op::FDiv),
        ("powi", Float(_), "2") => Signature::of(Op::FPowI, &[last, INT], last),
        ("eq", Float(_), "2") => compare(FloatPred::Oeq, Pred::Eq),
        ("ne", Float(_), "2") => compare(FloatPred::Une, Pred::Ne),
        ("lt", Float(_), "2") => compare(FloatPred::Olt, Pred::Slt),
        ("le", Float(_), "2") => compare(FloatPred::Ole, Pred::Sle),
        ("gt", Float(_), "2") => compare(FloatPred::Ogt, Pred::Sgt),
        ("ge", Float(_), "2") => compare(FloatPred::Oge, Pred::Sge),
        ("unord", Float(_), "2") => compare(FloatPred::Uno, Pred::Ne),
        _ => {
            let (stem, from) = strip_mode(stem)?;
            Signature::of(conversion(stem, from, last, count)?, &[from], last)
        }
    })
}

fn conversion(stem: &str, from: CType, to: CType, count: &str) -> Option<Op> {
    Some(match (stem, from, to, count) {
        ("extend", Float(from), Float(to), "2") if from.bits() < to.bits() => Op::FpExt,
        ("trunc", Float(from), Float(to), "2") if from.bits() > to.bits() => Op::FpTrunc,
        ("fix", Float(_), Integer(_), "") => Op::FpToSi,
        ("fixuns", Float(_), Integer(_), "") => Op::FpToUi,
        ("float", Integer(_), Float(_), "") => Op::SiToFp,
        ("floatun", Integer(_), Float(_), "") => Op::UiToFp,
        _ => return None,
    })
}

/// A function of `math.h`, whose suffix tells the format.
fn of_math(machine: &Target, name: &str) -> Option<Signature> {
    let has_long_quads = matches!(machine.arch(), Arch::AArch64 | Arch::RiscV) && !machine.is_darwin();
    let long_double = (has_long_quads && !machine.is_windows()).then_some(("l", Quad));
    let mut suffixes = [("", Double), ("f", Single), ("f128", Quad)].into_iter().chain(long_double);
    let long = Integer(if machine.is_windows() { 32 } else { machine.pointer_bits(0) });
    let of_darwin = |format| Signature::new(Meaning::Opcode(Op::FSinCos), &[Float(format)], &[Float(format); 2]);
    match name {
        "__sincos_stret" if machine.arch() == Arch::AArch64 => Some(of_darwin(Double)),
        "__sincosf_stret" if machine.arch() == Arch::AArch64 => Some(of_darwin(Single)),
        _ => suffixes.find_map(|(suffix, format)| math_function(name.strip_suffix(suffix)?, Float(format), long)),
    }
}

fn math_function(stem: &str, x: CType, long: CType) -> Option<Signature> {
    // Darwin has a name of its own for one of them.
    let op = MathFunction::of_c_name(if stem == "__exp10" { "exp10" } else { stem })?.op;
    let storing =
        |results: [CType; 2], returned| Signature { returned, ..Signature::new(Meaning::Opcode(op), &[x], &results) };
    Some(match op {
        // No lowering calls it.
        Op::FAbs => return None,
        Op::FLdexp => Signature::of(op, &[x, INT], x),
        Op::LRound | Op::LRint => Signature::of(op, &[x], long),
        Op::LlRound | Op::LlRint => Signature::of(op, &[x], Integer(64)),
        Op::FFrexp => storing([x, INT], 1),
        Op::FModf => storing([x, x], 1),
        Op::FSinCos => storing([x, x], 0),
        _ => {
            let operands = (0..).take_while(|&index| op.takes_float(index)).count();
            Signature::of(op, &vec![x; operands], x)
        }
    })
}
