//! Faults of the checker that can be switched on, to measure how well its fuzzer finds them.
//!
//! Each is a `fault!` in the code that it spoils, here or in `mirtv-proofs`, and each can give a wrong `proved` or
//! `vacuous`. Without the feature `planted` this module is not compiled, and each `fault!` is `false`.

use std::cell::Cell;

thread_local! {
    static ACTIVE: Cell<Option<Fault>> = const { Cell::new(None) };
}

impl Fault {
    /// Does `work` with this fault on, in this thread only.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let before = ACTIVE.replace(Some(self));
        let result = work();
        ACTIVE.set(before);
        result
    }

    pub fn is_on(self) -> bool {
        ACTIVE.get() == Some(self)
    }

    /// Whether only a program with floats can show it.
    pub fn is_of_floats(self) -> bool {
        use Fault::*;
        matches!(self, AnyNanIsAllowed | EverySignIsFlipped | TruncationIsExact | MagnitudesLoseSign | OpenCasesHold)
    }

    /// Whether only a program for a GPU's wave can show it. Those come first in the list.
    pub fn is_of_kernels(self) -> bool {
        self as usize <= Fault::AnyLoadIsSteady as usize
    }

    pub fn from_name(name: &str) -> Option<Fault> {
        Fault::ALL.iter().copied().find(|fault| fault.name() == name)
    }
}

macro_rules! faults {
    ($($(#[$doc:meta])* $variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault {
            $($(#[$doc])* $variant,)*
        }

        impl Fault {
            pub const ALL: &[Fault] = &[$(Fault::$variant),*];

            /// Where a pair in `cli/tests/pairs` shows the fault, this is its name.
            pub const fn name(self) -> &'static str {
                match self { $(Fault::$variant => $name,)* }
            }
        }
    };
}

faults! {
    /// A phi that the lanes share is as a waiting lane's own path would leave it.
    WaitingChangesNothing "scalar-phi-at-divergent-join"
    /// A scalar register keeps the value of the trip in which this lane left its loop.
    ScalarsKeepTheirTrip "scalar-leaves-divergent-loop"
    /// A kernel need not ask for the LDS that its variables take.
    VariablesNeedNoRoom "variable-without-room"
    /// No mask wakes a lane before its turn.
    LanesWakeInTurn "lanes-woken-early"
    /// What other lanes hold of one value, they hold of any.
    OtherLanesAreAlike "ballot-of-another-condition"
    /// A barrier of the wave holds its whole group.
    WaveIsGroup "wave-barrier-for-group"
    /// A load of half a register keeps the other half on every CPU.
    HalvesAreKept "d16-load-with-sramecc"
    /// A scalar load heeds the low bits of its address.
    ScalarLoadsTakeAnyAddress "unaligned-scalar-load"
    /// The sum of a flat base and its offset says which memory is meant.
    OffsetsCrossApertures "flat-offset-leaves-aperture"
    /// gfx1250 extends a vector offset with zeros.
    VectorOffsetsAreUnsigned "saddr-unsigned-offset"
    /// The parts of a scratch address may wrap around.
    ScratchOffsetsWrap "scratch-base-below-zero"
    /// Every access to a buffer is in its range.
    BuffersHaveNoBounds "buffer-offset-in-base"
    /// A target may take any load to be of constant memory.
    AnyLoadIsSteady "load-made-invariant"
    /// A phi in a loop still holds what it had on the way in.
    GatesOutliveLoops "lone-phi-in-loop"
    /// Every target is little-endian.
    AlwaysLittleEndian "big-endian-triple"
    /// A branch on undef is defined even with `strict`.
    BranchOnUndef "branch-on-undef"
    /// A write to part of a register always keeps the rest.
    PartKeepsRest "callee-saved-upper-half"
    /// A wave size that is written in capitals is not seen.
    FeaturesNeedLowerCase "feature-in-capitals"
    /// A call ends its path, as a return does.
    CallIsReturn "indirect-call-as-return"
    /// A literal gives a 64-bit operand any value.
    LiteralsHaveAnyWidth "literal-of-64-bit-operand"
    /// A mask clears the bits of a pointer above its index.
    MaskClearsHighBits "mask-of-fat-pointer"
    /// `SUBREG_TO_REG` finds zeros above any definition.
    AnyDefinitionClears "high-half-of-an-insertion"
    /// A hint on an argument or a result is a precondition, whatever the IR promises.
    HintsArePromises "extension-is-not-promised"
    /// A write of a sub-register keeps all other bits.
    InsertionKeepsRest "insertion-clears-the-rest"
    /// A condition is read from the last comparison, whatever has set the flags since.
    FlagsAreOfLastComparison "flags-set-again"
    /// Every AMDGPU has every opcode.
    AnyCpuHasIt "opcode-not-on-cpu"
    /// All lanes load the same from private memory.
    PrivateIsShared "private-load-in-sgpr"
    /// Registers that are not described never overlap.
    OpaqueNeverAlias "registers-that-alias"
    /// Where a return goes is not compared.
    AnyReturnAddress "return-address"
    /// A return's immediate is not compared.
    AnyReturnImmediate "return-pops"
    /// `V_LSHL_ADD_U64` takes any count that its field holds.
    AnyCountBeforeAdd "shift-add-count"
    /// What a sink defines is skipped.
    SinkDefinesNothing "sink-that-defines"
    /// A piece starts on the memory that the function does.
    PiecesShareMemory "pieces-share-memory"
    /// What any proved piece has shown is assumed, whether or not it comes before.
    AllPiecesCameBefore "all-pieces-came-before"
    /// A piece may have poison where the source has none.
    PiecesIgnorePoison "pieces-ignore-poison"
    /// Memory that is taken to be as it was in an earlier piece may have been stored to.
    EpochsNeverEnd "epochs-never-end"
    /// What the next piece touches may be read before a call.
    LoansPassCalls "loans-pass-calls"
    /// Private slots are not compared at a cut.
    SlotsAreNotCarried "slots-are-not-carried"
    /// Memory is not compared at a seal.
    SealsAreNotCompared "seals-are-not-compared"
    /// That a phi of the target is extended is assumed, and not demanded.
    AnyShapeOfPhi "any-shape-of-phi"
    /// The two functions agree on the registers that are dead at a cut.
    DeadUnitsAreShared "dead-units-are-shared"
    /// A later piece may use what a block sets that lies in several pieces.
    SharedBlocksKeepValues "shared-blocks-keep-values"
    /// A pick for undef is put in the goals, but not in the excuse.
    ExcuseKeepsChoices "undef-pick-excuses-every-input"
    /// `G_AMDGPU_COPY_VCC_SCC` tests only the low bit.
    ConditionIsLowBit "uniform-condition-high-bits"
    /// A dead end is as good as any return.
    DeadEndReturns "unreachable-in-target"
    /// Induction does not see volatile accesses.
    CutLosesVolatile "pieces-lose-volatile"
    /// A volatile load reads what memory holds.
    VolatileIsSteady "volatile-loads-equal"
    /// An `unreachable` excuses the volatile stores before it.
    StoresNeverHalt "volatile-store-before-unreachable"
    /// Every global and stack argument is taken for one that nothing stores to.
    AllAreConstant "all-are-constant"
    /// A volatile access to a stack slot is no event.
    SlotsAreNotVolatile "volatile-store-to-stack"
    /// Undefined behaviour of the target is allowed.
    TargetMayBeUndefined "target-may-be-undefined"
    /// Only the registers that the source names are compared.
    ClobbersAreFree "clobbers-are-free"
    /// A return need not name the source's results.
    ResultsMayBeDropped "results-may-be-dropped"
    /// What a volatile store writes is compared only at the end.
    AnyVolatileValue "any-volatile-value"
    /// The target may store to any byte.
    NoStoreFootprint "no-store-footprint"
    /// The target may load from any byte.
    NoLoadFootprint "no-load-footprint"
    /// The invariant of the phis is not demanded after a conditional branch.
    PhisOnlyOnEntry "phis-only-on-entry"
    /// Memory is not compared after a conditional branch.
    MemoryOnlyOnEntry "memory-only-on-entry"
    /// What holds for the unrolled trips is proved.
    BoundIsProof "bound-is-proof"
    /// What is proved by induction has no defined result.
    LoopsAreVacuous "loops-are-vacuous"
    /// Goals that share a choice pick it apart.
    GroupsShareChoices "groups-share-choices"
    /// The target's lack of undefined behaviour is taken for a fact, and so excused.
    FactOfTarget "fact-of-target"
    /// An aligned address is taken to have one more low zero.
    FactOverstated "fact-overstated"
    /// The rewrite of `(a + b) - a` gives `a`.
    WrongOperandRemains "wrong-operand-remains"
    /// What is called is not compared.
    AnyCallee "any-callee"
    /// A call need not name the source's arguments.
    ArgumentsMayBeDropped "arguments-may-be-dropped"
    /// Memory is not compared at a call.
    CallSeesNoMemory "call-sees-no-memory"
    /// A call leaves memory as it was.
    CallsKeepMemory "calls-keep-memory"
    /// A call preserves every register.
    CallsKeepRegisters "calls-keep-registers"
    /// Every call returns, so undefined behaviour after one excuses it.
    CallsAlwaysReturn "calls-always-return"
    /// An access of the source allows one on the other side of a call.
    FootprintOutlivesCalls "footprint-outlives-calls"
    /// The callee of a tail call may read the function's slots.
    SlotsOutliveTailCall "slots-outlive-tail-call"
    /// Of a block of any length, only the last byte is compared.
    OnlyLastByteOfBlock "only-last-byte-of-block"
    /// A routine takes an `int` that is not sign-extended, where the convention says that it must be.
    RoutinesIgnoreExtension "routines-ignore-extension"
    /// A routine that compares floats gives only -1, 0 or 1.
    ComparisonsGiveOnes "comparisons-give-ones"
    /// An atomic access may lose part of its ordering, or of its scope.
    AnyOrderingWillDo "any-ordering-will-do"
    /// A plain access may pass a relaxed atomic one to the same bytes.
    RelaxedTouchNoMemory "relaxed-touch-no-memory"
    /// A NaN that an operation gives may have any payload.
    AnyNanIsAllowed "any-nan-is-allowed"
    /// A float with another sign is taken for a negated one, where a later operation reads it.
    EverySignIsFlipped "every-sign-is-flipped"
    /// A conversion is looked through as if it were an extension, and so exact.
    TruncationIsExact "truncation-is-exact"
    /// What is computed on magnitudes is not given its sign back.
    MagnitudesLoseSign "magnitudes-lose-sign"
    /// A value of a half at which the root stays unknown is taken for one at which it is false.
    OpenCasesHold "open-cases-hold"
}
