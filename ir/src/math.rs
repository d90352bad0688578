//! The functions of `math.h` that are a generic opcode, with their names in C and in LLVM IR.

use crate::Op;

#[derive(Clone, Copy, Debug)]
pub struct MathFunction {
    pub op: Op,
    /// That of the function on doubles. A suffix such as `f` names its twin on another format.
    c_name: &'static str,
    /// What follows `llvm.` in the name of its intrinsic, if it has one.
    intrinsic: Option<&'static str>,
    /// Whether SelectionDAG may make the operation of a call that writes no memory.
    pub is_folded: bool,
}

/// One whose intrinsic has the same name.
const fn row(name: &'static str, op: Op) -> MathFunction {
    MathFunction { op, c_name: name, intrinsic: Some(name), is_folded: false }
}

const FUNCTIONS: &[MathFunction] = &[
    row("fabs", Op::FAbs).folded(),
    row("copysign", Op::FCopySign).folded(),
    row("fma", Op::Fma),
    row("sqrt", Op::FSqrt).folded(),
    row("ldexp", Op::FLdexp).folded(),
    row("frexp", Op::FFrexp),
    row("modf", Op::FModf),
    row("fmin", Op::FMinNum).intrinsic("minnum").folded(),
    row("fmax", Op::FMaxNum).intrinsic("maxnum").folded(),
    row("fminimum", Op::FMinimum).intrinsic("minimum"),
    row("fmaximum", Op::FMaximum).intrinsic("maximum"),
    row("fminimum_num", Op::FMinimumNum).intrinsic("minimumnum").folded(),
    row("fmaximum_num", Op::FMaximumNum).intrinsic("maximumnum").folded(),
    row("ceil", Op::FCeil).folded(),
    row("floor", Op::FFloor).folded(),
    row("rint", Op::FRint).folded(),
    row("nearbyint", Op::FNearbyInt).folded(),
    row("trunc", Op::IntrinsicTrunc).folded(),
    row("round", Op::IntrinsicRound).folded(),
    row("roundeven", Op::IntrinsicRoundEven),
    row("lround", Op::LRound),
    row("llround", Op::LlRound),
    row("lrint", Op::LRint),
    row("llrint", Op::LlRint),
    row("pow", Op::FPow),
    row("exp", Op::FExp),
    row("exp2", Op::FExp2).folded(),
    row("exp10", Op::FExp10).folded(),
    row("log", Op::FLog),
    row("log2", Op::FLog2).folded(),
    row("log10", Op::FLog10),
    row("sin", Op::FSin).folded(),
    row("cos", Op::FCos).folded(),
    row("sincos", Op::FSinCos),
    row("tan", Op::FTan).folded(),
    row("asin", Op::FAsin).folded(),
    row("acos", Op::FAcos).folded(),
    row("atan", Op::FAtan).folded(),
    row("atan2", Op::FAtan2).folded(),
    row("sinh", Op::FSinh).folded(),
    row("cosh", Op::FCosh).folded(),
    row("tanh", Op::FTanh).folded(),
    // IR has the instruction `frem` for it.
    MathFunction { intrinsic: None, ..row("fmod", Op::FRem) },
];

impl MathFunction {
    /// By its name in C, without the suffix of a format.
    pub fn of_c_name(stem: &str) -> Option<MathFunction> {
        FUNCTIONS.iter().find(|function| function.c_name == stem).copied()
    }

    /// By what follows `llvm.`, without the types that overload it.
    pub fn of_intrinsic(name: &str) -> Option<MathFunction> {
        FUNCTIONS.iter().find(|function| function.intrinsic == Some(name)).copied()
    }

    const fn intrinsic(self, name: &'static str) -> MathFunction {
        MathFunction { intrinsic: Some(name), ..self }
    }

    const fn folded(self) -> MathFunction {
        MathFunction { is_folded: true, ..self }
    }
}
