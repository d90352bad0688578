//! Faults that can be switched on, to measure how well the fuzzer finds them.
//!
//! Each is a `bug!` in the rule that it spoils. Without the feature `planted` this module is not compiled, and each
//! `bug!` is `false`.

use mirtv_ir::Op;

use crate::Pass;

macro_rules! bugs {
    ($($(#[$doc:meta])* $variant:ident $name:literal $pass:ident)*) => {
        /// A fault for [`Lowering::with_bug`](crate::Lowering::with_bug).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Bug {
            $($(#[$doc])* $variant,)*
        }

        impl Bug {
            pub const ALL: &[Bug] = &[$(Bug::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Bug::$variant => $name,)* }
            }

            /// The pass that holds the fault. Each is in code that gfx900 uses.
            pub const fn pass(self) -> Pass {
                match self { $(Bug::$variant => Pass::$pass,)* }
            }
        }
    };
}

impl Bug {
    /// Whether only a program with loads or stores shows the fault.
    pub const fn needs_memory(self) -> bool {
        use Bug::*;
        matches!(
            self,
            StorePaddingNotZeroed
                | SplitStoreIsBigEndian
                | SplitLoadRoundsOffsetToWords
                | ScalarLoadOfDivergentAddress
                | OffsetLosesSign
        )
    }

    /// Whether only a program with branches shows the fault.
    pub const fn needs_branches(self) -> bool {
        matches!(self, Bug::LaneMaskLeavesLoop | Bug::ScalarBranchOnDivergentCondition)
    }

    /// The float opcode whose lowering the fault spoils, or one of them, if only such an opcode shows it.
    pub const fn float_opcode(self) -> Option<Op> {
        use Bug::*;
        Some(match self {
            FnegSetsSign => Op::FNeg,
            CopySignKeepsOldSign => Op::FCopySign,
            SmallestNormalIsSubnormal => Op::IsFpClass,
            RoundTiesToEven | RoundLosesSignOfZero => Op::IntrinsicRound,
            TiesRoundUp | UnsignedConversionIsSigned => Op::UiToFp,
            DoubleToHalfRoundsTwice => Op::FpTrunc,
            FptoiDropsOne => Op::FpToSi,
            SaturatedNanIsMinimum => Op::FpToSiSat,
            SitofpWidenedWithZext => Op::SiToFp,
            HalfFmaRoundsTwice => Op::Fma,
            HalfComparedAsBfloat | NotEqualIsOrdered => Op::FCmp,
            FmadIsFused => Op::FMad,
            MinimumNumberSeesSignallingNan => Op::FMinimumNum,
            MinimumMissesSecondNan => Op::FMinimum,
            FsubOperandsReversed => Op::FSub,
            _ => return None,
        })
    }

    pub fn from_name(name: &str) -> Option<Bug> {
        Bug::ALL.iter().copied().find(|bug| bug.name() == name)
    }
}

// A new one goes last, as each variant's number is part of the interface.
bugs! {
    /// The last lane counts as out of range.
    LastLaneOutOfRange "last-lane-out-of-range" Combiner
    /// An extract looks through an insert whose index is not known.
    ExtractSkipsDynamicInsert "extract-skips-dynamic-insert" Combiner
    /// The mask's length, not the operand's, tells which operand a lane is from.
    ShuffleFoldUsesMaskLength "shuffle-fold-uses-mask-length" Combiner
    /// A wide truncation keeps the high words.
    TruncTakesHighWords "trunc-takes-high-words" Legalizer
    /// A true comparison is sign-extended to 1.
    SextOfCompareIsOne "sext-of-compare-is-one" Legalizer
    /// A zero extension of an odd width over 32 leaves the last word unmasked.
    ZextSkipsMaskAboveOneWord "zext-skips-mask-above-one-word" Legalizer
    /// A sign extension takes the sign from bit 31 of a word that is not full.
    SextFillsFromRawWord "sext-fills-from-raw-word" Legalizer
    /// Narrow parts are packed without a mask.
    MergeKeepsHighBits "merge-keeps-high-bits" Legalizer
    /// A merge cancels an unmerge if only its first part comes from there.
    MergeOfUnmergeChecksFirstPart "merge-of-unmerge-checks-first-part" Legalizer
    /// An unmerge into vectors steps by one lane.
    UnmergeToVectorsOverlaps "unmerge-to-vectors-overlaps" Legalizer
    /// Lanes of s8 are packed highest first.
    BitcastPacksBytesBigEndian "bitcast-packs-bytes-big-endian" Legalizer
    /// Halves of two words are taken for one word.
    HalvesOfDifferentWords "halves-of-different-words" Legalizer
    /// A constant is shifted right without its sign.
    FoldAshrAsLshr "fold-ashr-as-lshr" Legalizer
    /// `0 - x` folds to `x`.
    FoldZeroMinusX "fold-zero-minus-x" Legalizer
    /// Lanes from the ninth on repeat the first.
    ScalarizeStopsAtEightLanes "scalarize-stops-at-eight-lanes" Legalizer
    /// The first lane is dropped in place of the padding.
    MoreElementsDropsFirstLane "more-elements-drops-first-lane" Legalizer
    /// A widened carry is read from the top of the word.
    WidenedCarryReadsTopBit "widened-carry-reads-top-bit" Legalizer
    /// A signed minimum or maximum is widened with zeros.
    WidenSignedMinWithZext "widen-signed-min-with-zext" Legalizer
    /// An equality is widened with undefined bits.
    WidenEqualityWithAnyext "widen-equality-with-anyext" Legalizer
    /// A true boolean wider than s1 is -1.
    WideTrueIsAllOnes "wide-true-is-all-ones" Legalizer
    /// A constant loses its bits above 64.
    ConstantKeepsSixtyFourBits "constant-keeps-sixty-four-bits" Legalizer
    /// A wide add with carry ignores that carry.
    NarrowDropsCarryIn "narrow-drops-carry-in" Legalizer
    /// The carry into the third word is lost.
    CarryLostAtThirdWord "carry-lost-at-third-word" Legalizer
    /// Partial products take the signed high half.
    NarrowMulUsesSignedHigh "narrow-mul-uses-signed-high" Legalizer
    /// The low words of a signed comparison are compared as signed.
    LowWordsComparedSigned "low-words-compared-signed" Legalizer
    /// A narrow shift amount is widened with undefined bits.
    ShiftAmountAnyext "shift-amount-anyext" Legalizer
    /// A right shift is widened with undefined bits.
    WidenLshrWithAnyext "widen-lshr-with-anyext" Legalizer
    /// A constant shift by the width less one counts as out of range.
    LargestShiftIsPoison "largest-shift-is-poison" Legalizer
    /// `<=` for `<` at the half width of a narrowed shift.
    ShiftBoundary "shift-boundary" Legalizer
    /// A narrowed shift by 0 shifts the other half by its whole width.
    ShiftHasNoZeroCase "shift-has-no-zero-case" Legalizer
    /// A long arithmetic shift fills with zeros.
    LongAshrFillsZeros "long-ashr-fills-zeros" Legalizer
    /// The halves of a rotate are joined with a `disjoint` flag.
    RotateClaimsDisjoint "rotate-claims-disjoint" Legalizer
    /// An amount is masked though the width is no power of two.
    OddRotateMasksAmount "odd-rotate-masks-amount" Legalizer
    /// Bits are counted in a word with undefined high bits.
    CountSeesHighBits "count-sees-high-bits" Legalizer
    /// Leading zeros are counted from the top of the last word.
    CtlzCountsPadding "ctlz-counts-padding" Legalizer
    /// Zero has 32 leading and trailing zeros at every width.
    CountOfZeroIsWordWidth "count-of-zero-is-word-width" Legalizer
    /// Each word is reversed in its place.
    BitReverseKeepsWordOrder "bit-reverse-keeps-word-order" Legalizer
    /// An extract starts at the byte below its offset.
    ExtractRoundsToBytes "extract-rounds-to-bytes" Legalizer
    /// A signed product is checked for unsigned overflow.
    SignedMuloChecksUnsigned "signed-mulo-checks-unsigned" Legalizer
    /// Signed overflow is judged before the carry is added.
    SignedOverflowIgnoresCarry "signed-overflow-ignores-carry" Legalizer
    /// A saturated difference takes the sign of the second operand.
    SignedSatTakesSignOfSecond "signed-sat-takes-sign-of-second" Legalizer
    /// An average loses the carry of its sum.
    AverageOverflows "average-overflows" Legalizer
    /// A signed remainder has the sign of the quotient.
    RemainderTakesQuotientSign "remainder-takes-quotient-sign" Legalizer
    /// A division starts one bit too low.
    DivisionSkipsTopBit "division-skips-top-bit" Legalizer
    /// The second operand's first lane is read from the first operand.
    ShuffleBoundary "shuffle-boundary" Legalizer
    /// A narrow index is read as signed.
    IndexIsSignExtended "index-is-sign-extended" Legalizer
    /// No select tests for the last lane.
    DynamicExtractMissesLastLane "dynamic-extract-misses-last-lane" Legalizer
    /// A reduction of an odd vector leaves out a lane.
    ReductionDropsOddLane "reduction-drops-odd-lane" Legalizer
    /// A store of an odd size leaves its padding undefined.
    StorePaddingNotZeroed "store-padding-not-zeroed" Legalizer
    /// The pieces of a store are written highest first.
    SplitStoreIsBigEndian "split-store-is-big-endian" Legalizer
    /// A piece of a load is read from the start of its word.
    SplitLoadRoundsOffsetToWords "split-load-rounds-offset-to-words" Legalizer
    /// A select of uniform values is uniform whatever its condition.
    SelectIgnoresDivergentCondition "select-ignores-divergent-condition" RegBankSelect
    /// A shift of a uniform value is uniform whatever its amount.
    ShiftIgnoresDivergentAmount "shift-ignores-divergent-amount" RegBankSelect
    /// A merge is uniform if its first part is.
    MergeTakesBankOfFirstPart "merge-takes-bank-of-first-part" RegBankSelect
    /// A uniform 16-bit arithmetic shift is widened with zeros.
    UniformAshrWidenedWithZext "uniform-ashr-widened-with-zext" RegBankSelect
    /// One operand of split 64-bit logic has its halves swapped.
    SplitSwapsHalves "split-swaps-halves" RegBankSelect
    /// A lane mask is made without clearing the bits above bit 0.
    LaneMaskTestsWholeWord "lane-mask-tests-whole-word" InstructionSelect
    /// A uniform 0 or 1 serves as a lane mask.
    BooleanUsedAsLaneMask "boolean-used-as-lane-mask" InstructionSelect
    /// Lane masks are joined by the wrong opcode.
    LaneMaskXorIsOr "lane-mask-xor-is-or" InstructionSelect
    /// `sub2` and `sub3` of a 128-bit tuple are swapped.
    SwappedSubRegisters "swapped-sub-registers" InstructionSelect
    /// The low lane is packed without a mask.
    PackKeepsHighHalf "pack-keeps-high-half" InstructionSelect
    /// The width of a scalar bit field is in the wrong bits.
    BitFieldWidthMisplaced "bit-field-width-misplaced" InstructionSelect
    /// A scalar carry comes from the signed add.
    ScalarCarryIsSignedOverflow "scalar-carry-is-signed-overflow" InstructionSelect
    /// A 16-bit `REV` shift has its operands in the generic order.
    ShiftOperandsNotReversed "shift-operands-not-reversed" InstructionSelect
    /// A 32-bit product is taken of 24-bit operands.
    MulUsesTwentyFourBits "mul-uses-twenty-four-bits" InstructionSelect
    /// A packed operand lacks `op_sel_hi`.
    PackedHighLaneReadsLowHalf "packed-high-lane-reads-low-half" InstructionSelect
    /// `sle` is selected as `slt`.
    CompareDropsEquality "compare-drops-equality" InstructionSelect
    /// A negation sets the sign bit.
    FnegSetsSign "fneg-sets-sign" Legalizer
    /// A sign is copied on top of the old one.
    CopySignKeepsOldSign "copy-sign-keeps-old-sign" Legalizer
    /// The smallest normal number is in the class of subnormals.
    SmallestNormalIsSubnormal "smallest-normal-is-subnormal" Legalizer
    /// `G_INTRINSIC_ROUND` takes a tie above 1 to the even neighbour.
    RoundTiesToEven "round-ties-to-even" Legalizer
    /// A negative number that rounds to zero gives +0.
    RoundLosesSignOfZero "round-loses-sign-of-zero" Legalizer
    /// A conversion to a float takes every tie away from zero.
    TiesRoundUp "ties-round-up" Legalizer
    /// A double becomes a half by way of a float.
    DoubleToHalfRoundsTwice "double-to-half-rounds-twice" Legalizer
    /// A number between 1 and 2 converts to a wide 0.
    FptoiDropsOne "fptoi-drops-one" Legalizer
    /// A NaN saturates to the least integer.
    SaturatedNanIsMinimum "saturated-nan-is-minimum" Legalizer
    /// A narrow signed integer is widened with zeros before it is converted.
    SitofpWidenedWithZext "sitofp-widened-with-zext" Legalizer
    /// A fused multiply-add of halves is done in a float.
    HalfFmaRoundsTwice "half-fma-rounds-twice" Legalizer
    /// Halves are extended as if they were bfloats before they are compared.
    HalfComparedAsBfloat "half-compared-as-bfloat" Legalizer
    /// `G_FMAD` does not round its product.
    FmadIsFused "fmad-is-fused" Legalizer
    /// The operands of `G_FMINIMUMNUM` are not made quiet.
    MinimumNumberSeesSignallingNan "minimum-number-sees-signalling-nan" Legalizer
    /// `G_FMINIMUM` looks for a NaN only in its first operand.
    MinimumMissesSecondNan "minimum-misses-second-nan" Legalizer
    /// A difference of floats is selected in its `REV` form.
    FsubOperandsReversed "fsub-operands-reversed" InstructionSelect
    /// An unsigned conversion is selected as the signed one.
    UnsignedConversionIsSigned "unsigned-conversion-is-signed" InstructionSelect
    /// `une` is selected as `one`.
    NotEqualIsOrdered "not-equal-is-ordered" InstructionSelect
    /// A negative offset is folded into an access as a positive one.
    OffsetLosesSign "offset-loses-sign" InstructionSelect
    /// The whole wave takes a branch if any lane does.
    ScalarBranchOnDivergentCondition "scalar-branch-on-divergent-condition" InstructionSelect
    /// A load of constant memory is scalar whatever its address.
    ScalarLoadOfDivergentAddress "scalar-load-of-divergent-address" RegBankSelect
    /// A boolean leaves a divergent loop as a lane mask, which later trips overwrite.
    LaneMaskLeavesLoop "lane-mask-leaves-loop" RegBankSelect
}
