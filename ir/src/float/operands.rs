//! Which registers of a generic instruction hold floats. Their types do not say.

use crate::Op;

impl Op {
    /// Whether a result or an operand is a float.
    pub fn is_float(self) -> bool {
        self.gives_float(0) || self.takes_float(0)
    }

    /// Whether the result at `index` is a float, or a vector of floats.
    pub fn gives_float(self, index: usize) -> bool {
        let (results, _) = self.float_signature().split_once('=').unwrap_or_default();
        results.as_bytes().get(index) == Some(&b'f')
    }

    /// The same for the register operand at `index`. Other operands are not counted.
    pub fn takes_float(self, index: usize) -> bool {
        let (_, operands) = self.float_signature().split_once('=').unwrap_or_default();
        operands.as_bytes().get(index) == Some(&b'f')
    }

    /// Results, `=`, register operands: `f` for a float and `i` for an integer.
    fn float_signature(self) -> &'static str {
        use Op::*;
        match self {
            FConstant => "f=",
            FNeg | FAbs | FCanonicalize | FSqrt | StrictFSqrt | FpExt | FpTrunc | FpTruncRound | FCeil | FFloor
            | FRint | FNearbyInt | IntrinsicTrunc | IntrinsicRound | IntrinsicRoundEven | FExp | FExp2 | FExp10
            | FLog | FLog2 | FLog10 | FSin | FCos | FTan | FAsin | FAcos | FAtan | FSinh | FCosh | FTanh
            | ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax | ReduceFMinimum | ReduceFMaximum => "f=f",
            FAdd | FSub | FMul | FDiv | FRem | StrictFAdd | StrictFSub | StrictFMul | StrictFDiv | StrictFRem
            | FCopySign | FMinNum | FMaxNum | FMinNumIeee | FMaxNumIeee | FMinimum | FMaximum | FMinimumNum
            | FMaximumNum | FPow | FAtan2 | ReduceSeqFAdd | ReduceSeqFMul => "f=ff",
            Fma | FMad | StrictFma => "f=fff",
            FPowI | FLdexp | StrictFLdexp => "f=fi",
            FFrexp => "fi=f",
            FModf | FSinCos => "ff=f",
            SiToFp | UiToFp => "f=i",
            FpToSi | FpToUi | FpToSiSat | FpToUiSat | LRound | LlRound | LRint | LlRint | IsFpClass => "i=f",
            FCmp => "i=ff",
            _ => "",
        }
    }
}
