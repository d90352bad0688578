//! The table of opcodes that are the same on every target, and AMDGPU's generic ones.

use std::fmt;

use crate::Name;

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// A row of the table.
    Known(Op),
    /// A target's own instruction, or anything else that the table lacks, by its name in MIR.
    Other(Name),
}

impl Opcode {
    pub fn name(&self) -> &str {
        match self {
            Opcode::Known(op) => op.name(),
            Opcode::Other(name) => name,
        }
    }

    /// Whether it is one of GlobalISel's, a target's own included. LLVM names them all `G_…`.
    pub fn is_generic(&self) -> bool {
        self.name().starts_with("G_")
    }
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Self {
        Opcode::Known(op)
    }
}

impl From<&str> for Opcode {
    fn from(name: &str) -> Self {
        Op::from_name(name).map_or_else(|| Opcode::Other(name.into()), Opcode::Known)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

macro_rules! ops {
    ($($variant:ident $name:literal $signature:literal)*) => {
        /// An opcode whose operands the verifier knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$variant),*];

            /// The name in MIR, such as `G_ADD`.
            pub const fn name(self) -> &'static str {
                match self { $(Op::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Op> {
                match name { $($name => Some(Op::$variant),)* _ => None }
            }

            /// Results, `=`, operands. A digit is a register, and equal digits have equal types, as LLVM's type
            /// indices do. `+` repeats the digit before it. `i` is an immediate, `c` a typed constant, `p` a predicate,
            /// `f` a predicate on floats, `m` a shuffle mask, `b` a block, `?` any one operand and `*` any number.
            pub const fn signature(self) -> &'static str {
                match self { $(Op::$variant => $signature,)* }
            }
        }
    };
}

impl Op {
    /// Whether the opcode reads its operands as signed, where it has a twin that reads them as unsigned.
    pub const fn is_signed(self) -> bool {
        use Op::*;
        matches!(
            self,
            AssertSext
                | SExt
                | SExtLoad
                | IndexedSExtLoad
                | TruncSSatS
                | SMulH
                | SDiv
                | SRem
                | SDivRem
                | SAddO
                | SSubO
                | SMulO
                | SAddE
                | SSubE
                | SAddSat
                | SSubSat
                | SShlSat
                | SMulFix
                | SMulFixSat
                | SDivFix
                | SDivFixSat
                | SMin
                | SMax
                | AbdS
                | SAvgFloor
                | SAvgCeil
                | Sbfx
                | SCmp
                | ReduceSMin
                | ReduceSMax
                | AmdgpuSMed3
                | AmdgpuMadI64I32
                | AmdgpuSMulI64I32
                | FpToSi
                | FpToSiSat
                | SiToFp
        )
    }
}

ops! {
    Copy "COPY" "?=?"
    MachineImplicitDef "IMPLICIT_DEF" "?="
    RegSequence "REG_SEQUENCE" "?=*"
    InsertSubreg "INSERT_SUBREG" "?=???"
    SubregToReg "SUBREG_TO_REG" "?=*"
    MachinePhi "PHI" "?=*"
    ImplicitDef "G_IMPLICIT_DEF" "0="
    Constant "G_CONSTANT" "0=c"
    Freeze "G_FREEZE" "0=0"
    ConstantFoldBarrier "G_CONSTANT_FOLD_BARRIER" "0=0"
    AssertSext "G_ASSERT_SEXT" "0=0i"
    AssertZext "G_ASSERT_ZEXT" "0=0i"
    AssertAlign "G_ASSERT_ALIGN" "0=0i"
    AnyExt "G_ANYEXT" "0=1"
    ZExt "G_ZEXT" "0=1"
    SExt "G_SEXT" "0=1"
    Trunc "G_TRUNC" "0=1"
    SExtInReg "G_SEXT_INREG" "0=0i"
    TruncSSatS "G_TRUNC_SSAT_S" "0=1"
    TruncSSatU "G_TRUNC_SSAT_U" "0=1"
    TruncUSatU "G_TRUNC_USAT_U" "0=1"
    Bitcast "G_BITCAST" "0=1"
    PtrToInt "G_PTRTOINT" "0=1"
    IntToPtr "G_INTTOPTR" "0=1"
    AddrSpaceCast "G_ADDRSPACE_CAST" "0=1"
    MergeValues "G_MERGE_VALUES" "0=1+"
    UnmergeValues "G_UNMERGE_VALUES" "0+=1"
    BuildVector "G_BUILD_VECTOR" "0=1+"
    BuildVectorTrunc "G_BUILD_VECTOR_TRUNC" "0=1+"
    ConcatVectors "G_CONCAT_VECTORS" "0=1+"
    Extract "G_EXTRACT" "0=1i"
    Insert "G_INSERT" "0=01i"
    ExtractVectorElt "G_EXTRACT_VECTOR_ELT" "0=12"
    InsertVectorElt "G_INSERT_VECTOR_ELT" "0=012"
    ExtractSubvector "G_EXTRACT_SUBVECTOR" "0=1i"
    InsertSubvector "G_INSERT_SUBVECTOR" "0=01i"
    ShuffleVector "G_SHUFFLE_VECTOR" "0=11m"
    SplatVector "G_SPLAT_VECTOR" "0=1"
    StepVector "G_STEP_VECTOR" "0=c"
    VectorCompress "G_VECTOR_COMPRESS" "0=010"
    VScale "G_VSCALE" "0=c"
    And "G_AND" "0=00"
    Or "G_OR" "0=00"
    Xor "G_XOR" "0=00"
    Add "G_ADD" "0=00"
    Sub "G_SUB" "0=00"
    Mul "G_MUL" "0=00"
    UMulH "G_UMULH" "0=00"
    SMulH "G_SMULH" "0=00"
    UDiv "G_UDIV" "0=00"
    SDiv "G_SDIV" "0=00"
    URem "G_UREM" "0=00"
    SRem "G_SREM" "0=00"
    UDivRem "G_UDIVREM" "00=00"
    SDivRem "G_SDIVREM" "00=00"
    UAddO "G_UADDO" "01=00"
    SAddO "G_SADDO" "01=00"
    USubO "G_USUBO" "01=00"
    SSubO "G_SSUBO" "01=00"
    UMulO "G_UMULO" "01=00"
    SMulO "G_SMULO" "01=00"
    UAddE "G_UADDE" "01=001"
    SAddE "G_SADDE" "01=001"
    USubE "G_USUBE" "01=001"
    SSubE "G_SSUBE" "01=001"
    UAddSat "G_UADDSAT" "0=00"
    SAddSat "G_SADDSAT" "0=00"
    USubSat "G_USUBSAT" "0=00"
    SSubSat "G_SSUBSAT" "0=00"
    UShlSat "G_USHLSAT" "0=01"
    SShlSat "G_SSHLSAT" "0=01"
    UMulFix "G_UMULFIX" "0=00i"
    SMulFix "G_SMULFIX" "0=00i"
    UMulFixSat "G_UMULFIXSAT" "0=00i"
    SMulFixSat "G_SMULFIXSAT" "0=00i"
    UDivFix "G_UDIVFIX" "0=00i"
    SDivFix "G_SDIVFIX" "0=00i"
    UDivFixSat "G_UDIVFIXSAT" "0=00i"
    SDivFixSat "G_SDIVFIXSAT" "0=00i"
    UMin "G_UMIN" "0=00"
    UMax "G_UMAX" "0=00"
    SMin "G_SMIN" "0=00"
    SMax "G_SMAX" "0=00"
    Abs "G_ABS" "0=0"
    AbdU "G_ABDU" "0=00"
    AbdS "G_ABDS" "0=00"
    UAvgFloor "G_UAVGFLOOR" "0=00"
    UAvgCeil "G_UAVGCEIL" "0=00"
    SAvgFloor "G_SAVGFLOOR" "0=00"
    SAvgCeil "G_SAVGCEIL" "0=00"
    Shl "G_SHL" "0=01"
    LShr "G_LSHR" "0=01"
    AShr "G_ASHR" "0=01"
    RotL "G_ROTL" "0=01"
    RotR "G_ROTR" "0=01"
    FShl "G_FSHL" "0=001"
    FShr "G_FSHR" "0=001"
    Ubfx "G_UBFX" "0=011"
    Sbfx "G_SBFX" "0=011"
    Ctlz "G_CTLZ" "0=1"
    Cttz "G_CTTZ" "0=1"
    CtlzZeroUndef "G_CTLZ_ZERO_UNDEF" "0=1"
    CttzZeroUndef "G_CTTZ_ZERO_UNDEF" "0=1"
    CtlzZeroPoison "G_CTLZ_ZERO_POISON" "0=1"
    CttzZeroPoison "G_CTTZ_ZERO_POISON" "0=1"
    Ctpop "G_CTPOP" "0=1"
    Bswap "G_BSWAP" "0=0"
    BitReverse "G_BITREVERSE" "0=0"
    ICmp "G_ICMP" "0=p11"
    UCmp "G_UCMP" "0=11"
    SCmp "G_SCMP" "0=11"
    Select "G_SELECT" "0=100"
    ReduceAdd "G_VECREDUCE_ADD" "0=1"
    ReduceMul "G_VECREDUCE_MUL" "0=1"
    ReduceAnd "G_VECREDUCE_AND" "0=1"
    ReduceOr "G_VECREDUCE_OR" "0=1"
    ReduceXor "G_VECREDUCE_XOR" "0=1"
    ReduceUMin "G_VECREDUCE_UMIN" "0=1"
    ReduceUMax "G_VECREDUCE_UMAX" "0=1"
    ReduceSMin "G_VECREDUCE_SMIN" "0=1"
    ReduceSMax "G_VECREDUCE_SMAX" "0=1"
    PtrAdd "G_PTR_ADD" "0=01"
    PtrMask "G_PTRMASK" "0=01"
    FrameIndex "G_FRAME_INDEX" "0=?"
    GlobalValue "G_GLOBAL_VALUE" "0=?"
    ConstantPool "G_CONSTANT_POOL" "0=?"
    Load "G_LOAD" "0=1"
    ZExtLoad "G_ZEXTLOAD" "0=1"
    SExtLoad "G_SEXTLOAD" "0=1"
    Store "G_STORE" "=01"
    IndexedLoad "G_INDEXED_LOAD" "01=12i"
    IndexedZExtLoad "G_INDEXED_ZEXTLOAD" "01=12i"
    IndexedSExtLoad "G_INDEXED_SEXTLOAD" "01=12i"
    IndexedStore "G_INDEXED_STORE" "0=102i"
    Memcpy "G_MEMCPY" "=012i"
    MemcpyInline "G_MEMCPY_INLINE" "=012"
    Memmove "G_MEMMOVE" "=012i"
    Memset "G_MEMSET" "=012i"
    Bzero "G_BZERO" "=01i"
    Phi "G_PHI" "0=*"
    Br "G_BR" "=b"
    BrCond "G_BRCOND" "=0b"
    AmdgpuFfbhU32 "G_AMDGPU_FFBH_U32" "0=1"
    AmdgpuFfblB32 "G_AMDGPU_FFBL_B32" "0=1"
    AmdgpuSMed3 "G_AMDGPU_SMED3" "0=000"
    AmdgpuUMed3 "G_AMDGPU_UMED3" "0=000"
    AmdgpuCvtPkI16I32 "G_AMDGPU_CVT_PK_I16_I32" "0=12"
    AmdgpuMadU64U32 "G_AMDGPU_MAD_U64_U32" "01=22?"
    AmdgpuMadI64I32 "G_AMDGPU_MAD_I64_I32" "01=22?"
    AmdgpuSMulU64U32 "G_AMDGPU_S_MUL_U64_U32" "0=00"
    AmdgpuSMulI64I32 "G_AMDGPU_S_MUL_I64_I32" "0=00"
    AmdgpuReadAnyLane "G_AMDGPU_READANYLANE" "0=0"
    AmdgpuCopyVccScc "G_AMDGPU_COPY_VCC_SCC" "0=1"
    AmdgpuCopySccVcc "G_AMDGPU_COPY_SCC_VCC" "0=1"
    AmdgpuWaveAddress "G_AMDGPU_WAVE_ADDRESS" "0=?"
    FConstant "G_FCONSTANT" "0=?"
    FNeg "G_FNEG" "0=0"
    FAbs "G_FABS" "0=0"
    FCopySign "G_FCOPYSIGN" "0=01"
    FCanonicalize "G_FCANONICALIZE" "0=0"
    FAdd "G_FADD" "0=00"
    FSub "G_FSUB" "0=00"
    FMul "G_FMUL" "0=00"
    FDiv "G_FDIV" "0=00"
    FRem "G_FREM" "0=00"
    Fma "G_FMA" "0=000"
    FMad "G_FMAD" "0=000"
    FSqrt "G_FSQRT" "0=0"
    FLdexp "G_FLDEXP" "0=01"
    FFrexp "G_FFREXP" "01=0"
    FModf "G_FMODF" "00=0"
    StrictFAdd "G_STRICT_FADD" "0=00"
    StrictFSub "G_STRICT_FSUB" "0=00"
    StrictFMul "G_STRICT_FMUL" "0=00"
    StrictFDiv "G_STRICT_FDIV" "0=00"
    StrictFRem "G_STRICT_FREM" "0=00"
    StrictFma "G_STRICT_FMA" "0=000"
    StrictFSqrt "G_STRICT_FSQRT" "0=0"
    StrictFLdexp "G_STRICT_FLDEXP" "0=01"
    FCmp "G_FCMP" "0=f11"
    IsFpClass "G_IS_FPCLASS" "0=1i"
    FMinNum "G_FMINNUM" "0=00"
    FMaxNum "G_FMAXNUM" "0=00"
    FMinNumIeee "G_FMINNUM_IEEE" "0=00"
    FMaxNumIeee "G_FMAXNUM_IEEE" "0=00"
    FMinimum "G_FMINIMUM" "0=00"
    FMaximum "G_FMAXIMUM" "0=00"
    FMinimumNum "G_FMINIMUMNUM" "0=00"
    FMaximumNum "G_FMAXIMUMNUM" "0=00"
    FCeil "G_FCEIL" "0=0"
    FFloor "G_FFLOOR" "0=0"
    FRint "G_FRINT" "0=0"
    FNearbyInt "G_FNEARBYINT" "0=0"
    IntrinsicTrunc "G_INTRINSIC_TRUNC" "0=0"
    IntrinsicRound "G_INTRINSIC_ROUND" "0=0"
    IntrinsicRoundEven "G_INTRINSIC_ROUNDEVEN" "0=0"
    FpExt "G_FPEXT" "0=1"
    FpTrunc "G_FPTRUNC" "0=1"
    FpTruncRound "G_INTRINSIC_FPTRUNC_ROUND" "0=1i"
    FpToSi "G_FPTOSI" "0=1"
    FpToUi "G_FPTOUI" "0=1"
    FpToSiSat "G_FPTOSI_SAT" "0=1"
    FpToUiSat "G_FPTOUI_SAT" "0=1"
    SiToFp "G_SITOFP" "0=1"
    UiToFp "G_UITOFP" "0=1"
    LRound "G_LROUND" "0=1"
    LlRound "G_LLROUND" "0=1"
    LRint "G_INTRINSIC_LRINT" "0=1"
    LlRint "G_INTRINSIC_LLRINT" "0=1"
    FPow "G_FPOW" "0=00"
    FPowI "G_FPOWI" "0=01"
    FExp "G_FEXP" "0=0"
    FExp2 "G_FEXP2" "0=0"
    FExp10 "G_FEXP10" "0=0"
    FLog "G_FLOG" "0=0"
    FLog2 "G_FLOG2" "0=0"
    FLog10 "G_FLOG10" "0=0"
    FSin "G_FSIN" "0=0"
    FCos "G_FCOS" "0=0"
    FSinCos "G_FSINCOS" "00=0"
    FTan "G_FTAN" "0=0"
    FAsin "G_FASIN" "0=0"
    FAcos "G_FACOS" "0=0"
    FAtan "G_FATAN" "0=0"
    FAtan2 "G_FATAN2" "0=00"
    FSinh "G_FSINH" "0=0"
    FCosh "G_FCOSH" "0=0"
    FTanh "G_FTANH" "0=0"
    ReduceSeqFAdd "G_VECREDUCE_SEQ_FADD" "0=12"
    ReduceSeqFMul "G_VECREDUCE_SEQ_FMUL" "0=12"
    ReduceFAdd "G_VECREDUCE_FADD" "0=1"
    ReduceFMul "G_VECREDUCE_FMUL" "0=1"
    ReduceFMin "G_VECREDUCE_FMIN" "0=1"
    ReduceFMax "G_VECREDUCE_FMAX" "0=1"
    ReduceFMinimum "G_VECREDUCE_FMINIMUM" "0=1"
    ReduceFMaximum "G_VECREDUCE_FMAXIMUM" "0=1"
}
