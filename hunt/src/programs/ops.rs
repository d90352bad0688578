//! Sets of opcodes, and the names of their groups.

use std::fmt;
use std::str::FromStr;

use mirtv_ir::Op::{self, *};

use crate::Error;

/// The opcodes that a generator may choose. Whatever the set, programs also hold the constants, extensions, merges
/// and unmerges that it takes to pass values in and out.
///
/// ```
/// use mirtv_hunt::Ops;
/// use mirtv_ir::Op;
///
/// let ops: Ops = "shift,G_ADD,-ashr".parse()?;
/// assert_eq!(ops.as_slice(), [Op::Add, Op::Shl, Op::LShr]);
/// # Ok::<(), mirtv_hunt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ops(Vec<Op>);

/// Every opcode that can be generated is in one family. Those of a family tend to share their lowering.
const FAMILIES: &[(&str, &[Op])] = &[
    ("shift", &[Shl, LShr, AShr]),
    ("merge", &[MergeValues, UnmergeValues, BuildVector, BuildVectorTrunc, ConcatVectors, Bitcast]),
    ("shuffle", &[ShuffleVector]),
    ("extract", &[Extract, Insert, ExtractVectorElt, InsertVectorElt]),
    ("extend", &[AnyExt, ZExt, SExt, Trunc, SExtInReg]),
    ("logic", &[And, Or, Xor]),
    ("sum", &[Add, Sub]),
    ("compare", &[ICmp, Select]),
    ("undef", &[ImplicitDef]),
    ("rotate", &[RotL, RotR, FShl, FShr]),
    ("bitfield", &[Ubfx, Sbfx]),
    ("count", &[Ctlz, Cttz, CtlzZeroUndef, CttzZeroUndef, Ctpop]),
    ("reverse", &[Bswap, BitReverse]),
    ("carry", &[UAddO, SAddO, USubO, SSubO, UAddE, SAddE, USubE, SSubE]),
    ("saturate", &[UAddSat, SAddSat, USubSat, SSubSat, UShlSat, SShlSat]),
    ("minmax", &[UMin, UMax, SMin, SMax, Abs]),
    ("order", &[UCmp, SCmp, AbdU, AbdS]),
    ("multiply", &[Mul, UMulH, SMulH, UMulO, SMulO]),
    ("divide", &[UDiv, SDiv, URem, SRem, UDivRem, SDivRem]),
    ("reduce", &[ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceUMin, ReduceUMax, ReduceSMin, ReduceSMax]),
    ("hint", &[Freeze, ConstantFoldBarrier, AssertSext, AssertZext]),
    ("subvector", &[ExtractSubvector, InsertSubvector, VectorCompress]),
    ("average", &[UAvgFloor, UAvgCeil, SAvgFloor, SAvgCeil]),
    ("clamp", &[TruncSSatS, TruncSSatU, TruncUSatU]),
    ("fixed", &[UMulFix, SMulFix, UMulFixSat, SMulFixSat, UDivFix, SDivFix, UDivFixSat, SDivFixSat]),
    ("pointer", &[PtrAdd, PtrMask, PtrToInt, IntToPtr]),
    ("memory", &[Load, ZExtLoad, SExtLoad, Store]),
    ("branch", &[Phi]),
    ("rare", &[Copy, SplatVector, StepVector, AddrSpaceCast, CtlzZeroPoison, CttzZeroPoison]),
    (
        "amdgpu",
        &[
            AmdgpuFfbhU32,
            AmdgpuFfblB32,
            AmdgpuSMed3,
            AmdgpuUMed3,
            AmdgpuCvtPkI16I32,
            AmdgpuMadU64U32,
            AmdgpuMadI64I32,
            AmdgpuSMulU64U32,
            AmdgpuSMulI64I32,
        ],
    ),
];

/// The families of the group `float`.
const FLOAT_FAMILIES: &[(&str, &[Op])] = &[
    ("float-sign", &[FNeg, FAbs, FCopySign]),
    ("float-arith", &[FAdd, FSub, FMul, Fma, FMad, FCanonicalize]),
    ("float-divide", &[FDiv, FRem, FSqrt]),
    ("float-scale", &[FLdexp, FFrexp]),
    ("float-compare", &[FCmp, IsFpClass]),
    ("float-minmax", &[FMinNum, FMaxNum, FMinNumIeee, FMaxNumIeee, FMinimum, FMaximum, FMinimumNum, FMaximumNum]),
    ("float-round", &[FCeil, FFloor, FRint, FNearbyInt, IntrinsicTrunc, IntrinsicRound, IntrinsicRoundEven, FModf]),
    ("float-resize", &[FpExt, FpTrunc, FpTruncRound]),
    ("float-convert", &[FpToSi, FpToUi, FpToSiSat, FpToUiSat, SiToFp, UiToFp, LRound, LlRound, LRint, LlRint]),
    (
        "float-reduce",
        &[ReduceSeqFAdd, ReduceSeqFMul, ReduceFAdd, ReduceFMul, ReduceFMin, ReduceFMax, ReduceFMinimum, ReduceFMaximum],
    ),
    (
        "float-strict",
        &[StrictFAdd, StrictFSub, StrictFMul, StrictFDiv, StrictFRem, StrictFma, StrictFSqrt, StrictFLdexp],
    ),
    (
        "float-math",
        &[
            FPow, FPowI, FExp, FExp2, FExp10, FLog, FLog2, FLog10, FSin, FCos, FSinCos, FTan, FAsin, FAcos, FAtan,
            FAtan2, FSinh, FCosh, FTanh,
        ],
    ),
];

/// Float opcodes that differ only in sign or direction, the one that stands for them first.
const FLOAT_CLASSES: &[&[Op]] = &[
    &[FMinNum, FMaxNum],
    &[FMinNumIeee, FMaxNumIeee],
    &[FMinimum, FMaximum],
    &[FMinimumNum, FMaximumNum],
    &[FCeil, FFloor],
    &[FRint, FNearbyInt],
    &[FpToSi, FpToUi],
    &[FpToSiSat, FpToUiSat],
    &[SiToFp, UiToFp],
    &[LRound, LlRound],
    &[LRint, LlRint],
    &[ReduceFMin, ReduceFMax],
    &[ReduceFMinimum, ReduceFMaximum],
];

/// Groups of families, each a prefix of [`FAMILIES`], by the name of its last.
const PREFIXES: &[(&str, &str)] =
    &[("moves", "extract"), ("core", "undef"), ("default", "pointer"), ("all", "branch"), ("built-in", "amdgpu")];

impl Ops {
    /// Each group's name and its opcodes.
    pub fn groups() -> impl Iterator<Item = (&'static str, Ops)> {
        let prefixes = PREFIXES.iter().map(|&(name, last)| {
            let count = FAMILIES.iter().take_while(|(family, _)| *family != last).count() + 1;
            (name, Ops::of_families(&FAMILIES[..count]))
        });
        let floats = Ops::of_families(FLOAT_FAMILIES);
        let built_in = Ops::sorted(floats.0.iter().copied().filter(|&op| has_built_in_rule(op)));
        let families = families().map(|&(name, ops)| (name, Ops::sorted(ops.iter().copied())));
        prefixes.chain([("float", floats), ("built-in-float", built_in)]).chain(families)
    }

    pub fn as_slice(&self) -> &[Op] {
        &self.0
    }

    pub(crate) fn contains(&self, op: Op) -> bool {
        self.0.contains(&op)
    }

    pub(crate) fn has_floats(&self) -> bool {
        self.0.iter().any(|op| op.is_float())
    }

    /// The opcodes for which `keep` holds, unless there is none.
    pub(crate) fn filter(&self, keep: impl FnMut(&Op) -> bool) -> Option<Ops> {
        let kept: Vec<Op> = self.0.iter().copied().filter(keep).collect();
        (!kept.is_empty()).then_some(Ops(kept))
    }

    fn of_families(families: &[(&str, &[Op])]) -> Ops {
        Ops::sorted(families.iter().flat_map(|(_, ops)| ops.iter().copied()))
    }

    fn sorted(ops: impl IntoIterator<Item = Op>) -> Ops {
        let mut ops: Vec<Op> = ops.into_iter().collect();
        ops.sort_unstable();
        ops.dedup();
        Ops(ops)
    }

    fn named(word: &str) -> Result<Ops, Error> {
        if let Some((_, ops)) = Ops::groups().find(|(name, _)| *name == word) {
            return Ok(ops);
        }
        let name = word.to_ascii_uppercase();
        let op = Op::from_name(&format!("G_{name}")).or_else(|| Op::from_name(&name)).ok_or_else(|| {
            let groups: Vec<&str> = Ops::groups().map(|(name, _)| name).collect();
            Error::Usage(format!("`{word}` is no opcode and no group; the groups are {}", groups.join(", ")))
        })?;
        Ops::only(op)
    }

    pub(crate) fn only(op: Op) -> Result<Ops, Error> {
        match op {
            Br | BrCond => Ok(Ops(vec![Phi])),
            _ if family(op).is_some() => Ok(Ops(vec![op])),
            _ => Err(Error::Usage(format!("{op} cannot be generated on its own"))),
        }
    }
}

fn families() -> impl Iterator<Item = &'static (&'static str, &'static [Op])> {
    FAMILIES.iter().chain(FLOAT_FAMILIES)
}

/// The name of the family of an opcode that can be generated.
pub(crate) fn family(op: Op) -> Option<&'static str> {
    families().find(|(_, ops)| ops.contains(&op)).map(|(name, _)| *name)
}

/// Whether it multiplies or divides, which can cost a proof as much as a hundred other instructions.
pub(crate) fn is_costly(op: Op) -> bool {
    matches!(family(op), Some("multiply" | "divide" | "fixed"))
        || matches!(op, ReduceMul | AmdgpuMadU64U32 | AmdgpuMadI64I32 | AmdgpuSMulU64U32 | AmdgpuSMulI64I32)
}

/// Whether most code has it, so that programs get more of it.
pub(crate) fn is_basic(op: Op) -> bool {
    matches!(family(op), Some("shift" | "merge" | "shuffle" | "extract" | "extend" | "logic"))
        || matches!(op, Add | Sub | ICmp | Select | Load | Store | Phi)
        || matches!(op, FNeg | FAbs | FAdd | FSub | FMul | FCmp | FpExt | FpTrunc)
}

/// Of how many draws of `op` a program keeps one, if its lowering can seldom be judged or is slow to prove.
pub(crate) fn rarity(op: Op) -> Option<usize> {
    if is_estimated(op) {
        return Some(16);
    }
    (is_costly(op) || matches!(family(op), Some("reduce" | "float-reduce" | "float-strict"))).then_some(4)
}

/// Whether the built-in passes lower this opcode on floats.
fn has_built_in_rule(op: Op) -> bool {
    !is_estimated(op) && family(op) != Some("float-strict") && op != FpTruncRound
}

/// Whether its lowering is mostly a hardware estimate or a call of a library, which the checker cannot judge.
fn is_estimated(op: Op) -> bool {
    matches!(family(op), Some("float-divide" | "float-math")) || matches!(op, StrictFDiv | StrictFRem | StrictFSqrt)
}

/// Whether a campaign on AMDGPU stops before selection for the opcode, unless it is told the passes.
pub fn is_generic_only(op: Op) -> bool {
    matches!(family(op), Some("memory" | "branch"))
}

/// The opcode that stands for all that differ from `op` only in sign, direction or the like.
pub(crate) fn class(op: Op) -> Op {
    if op.is_float() {
        return FLOAT_CLASSES.iter().find(|class| class.contains(&op)).map_or(op, |class| class[0]);
    }
    let kin = FAMILIES.iter().find(|(_, ops)| ops.contains(&op)).map_or(&[][..], |(_, ops)| ops);
    kin.iter().copied().find(|other| other.signature() == op.signature()).unwrap_or(op)
}

/// The opcodes on integers, but for memory and branches.
impl Default for Ops {
    fn default() -> Ops {
        Ops::named("default").expect("it is a group")
    }
}

/// Reads opcodes (`G_ADD` or `add`) and groups, with commas between. A leading `-` takes away.
impl FromStr for Ops {
    type Err = Error;

    fn from_str(list: &str) -> Result<Ops, Error> {
        let mut ops = if list.trim_start().starts_with('-') { Ops::default().0 } else { Vec::new() };
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match word.strip_prefix('-') {
                Some(word) => {
                    let unwanted = Ops::named(word)?;
                    ops.retain(|op| !unwanted.contains(*op));
                }
                None => ops.extend(Ops::named(word)?.0),
            }
        }
        if ops.is_empty() { Err(Error::Usage(format!("`{list}` leaves no opcode"))) } else { Ok(Ops::sorted(ops)) }
    }
}

impl fmt::Display for Ops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Ops::groups().find(|(_, ops)| ops == self) {
            Some((name, _)) => f.write_str(name),
            None => f.write_str(&self.0.iter().map(|op| op.name()).collect::<Vec<_>>().join(",")),
        }
    }
}
