//! Register bank selection.
//!
//! An instruction stays on the scalar unit if all its operands are in sgprs and that unit has it. Otherwise its
//! operands are copied to vgprs, and its conditions to lane masks. Nothing is ever copied back, so a value that
//! differs between lanes cannot reach an sgpr. As in LLVM, the scalar unit's conditions are an s32 of 0 or 1.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, Pred, VReg};

use crate::Builder;
use crate::cpu::{AddressSpace, Bank, Cpu, S1, S16, S32, S64, V2S16, tuple};
use crate::table::Table;

pub(crate) fn table(cpu: Cpu) -> Table {
    let mut table = Table::new();
    table.other_opcodes().always_legal();
    table.ops(&[Br]).always_legal();
    table.ops(&[Copy]).legal_if(|b| b.results().next().is_none()).rule("bank-of-input", input);
    table.ops(&[Phi]).rule("phi-to-vgprs", phi);
    table.ops(&[Load]).rule_if("scalar-unit", |b| is_uniform(b) && suits_scalar_load(b), scalar);
    table.ops(&[Load, ZExtLoad, SExtLoad, Store]).rule("vector-unit", vector);
    table
        .ops(&[Constant, ImplicitDef, FrameIndex, GlobalValue, Freeze, Trunc, AnyExt, Bitcast, PtrToInt, IntToPtr])
        .rule("bank-of-operands", follow_operands);
    table.ops(&[MergeValues, UnmergeValues, BuildVector]).rule("bank-of-operands", follow_operands);

    table.ops(&[And, Or, Xor]).rule_if("widen-scalar-unit", |b| is_uniform(b) && b.ty() == S1, widen_scalar);
    table.ops(&[Add, Sub, Mul, UMin, UMax, SMin, SMax, Shl, LShr, AShr]).only_if(cpu.has_gfx8(), |set| {
        set.rule_if("widen-scalar-unit", |b| is_uniform(b) && b.ty() == S16, widen_scalar)
    });
    table
        .ops(&[And, Or, Xor, Select])
        .rule_if("scalar-unit", is_uniform, scalar)
        .rule_if("split-vector-halves", |b| b.ty() == S64, split_halves)
        .rule("vector-unit", vector);
    table
        .ops(&[Add, Sub, Mul, UMulH, SMulH, UMin, UMax, SMin, SMax, Shl, LShr, AShr, UAddO, USubO, UAddE, USubE])
        .rule_if("scalar-unit", |b| is_uniform(b) && has_scalar_form(b), scalar)
        .rule("vector-unit", vector);
    table
        .ops(&[ICmp, SExtInReg, Ctpop, CtlzZeroUndef, CttzZeroUndef, BitReverse, PtrAdd, BrCond])
        .rule_if("scalar-unit", |b| is_uniform(b) && has_scalar_form(b), scalar)
        .rule("vector-unit", vector);
    // These CPUs have no scalar float instructions.
    table.ops_where(Op::is_float).rule("vector-unit", vector);
    table
}

fn is_uniform(b: &Builder) -> bool {
    let is_ignored = |index| match b.op() {
        Select => index == 0 && bug!(b, SelectIgnoresDivergentCondition),
        Shl | LShr | AShr => index == 1 && bug!(b, ShiftIgnoresDivergentAmount),
        MergeValues => index > 0 && bug!(b, MergeTakesBankOfFirstPart),
        Load => bug!(b, ScalarLoadOfDivergentAddress),
        _ => false,
    };
    b.uses().enumerate().all(|(index, x)| b.bank_of(x) == Some(Bank::Sgpr) || is_ignored(index))
}

fn has_scalar_form(b: &Builder) -> bool {
    match b.op() {
        UMulH | SMulH => b.cpu().has_gfx9(),
        ICmp => b.source_type() == S32 || b.cpu().has_gfx8() && matches!(b.pred(), Pred::Eq | Pred::Ne),
        _ => b.types().all(|ty| ty != V2S16),
    }
}

/// The scalar unit loads whole, aligned words, through a cache that sees no store.
pub(crate) fn suits_scalar_load(b: &Builder) -> bool {
    let access = &b.inst().memory[0];
    let is_unwritten = match AddressSpace::of(b.source_type()) {
        Some(AddressSpace::Constant) => true,
        Some(AddressSpace::Global) => access.hints.iter().any(|hint| hint == "invariant"),
        _ => false,
    };
    let is_of_words = access.align() >= 4 && access.ty.is_some_and(|ty| matches!(ty.bits(), 32 | 64 | 128));
    is_unwritten && is_of_words && !access.volatile && access.atomic.is_none()
}

/// `x` in `bank`, by a copy if need be.
pub(crate) fn copy_to_bank(b: &Builder, x: VReg, bank: Bank) -> VReg {
    if b.bank_of(x) == Some(bank) { x } else { b.on(bank).emit(Copy, b.type_of(x), &[x]) }
}

fn input(b: &Builder) -> Option<VReg> {
    let (bank, _) = tuple(b.inst().reads().next()?)?;
    Some(b.on(bank).rebuild_as(b.inst().flags, b.ty(), []))
}

/// Lanes may have come by different paths, so a phi is divergent whatever its inputs are.
fn phi(b: &Builder) -> VReg {
    let copy = |(x, block)| b.at_end_of(block, || b.on(Bank::Vgpr).emit(Copy, b.ty(), &[x]));
    let inputs: Vec<_> = b.incoming().map(copy).collect();
    b.on(Bank::Vgpr).rebuild_as(Flags::empty(), b.ty(), inputs)
}

/// For instructions that only move bits, which either kind of register can hold.
fn follow_operands(b: &Builder) -> Vec<VReg> {
    let bank = if is_uniform(b) { Bank::Sgpr } else { Bank::Vgpr };
    let operands: Vec<_> = b.uses().map(|x| copy_to_bank(b, x, bank)).collect();
    let results: Vec<_> = b.result_types().map(|ty| b.on(bank).new_reg(ty)).collect();
    b.rebuild(b.inst().flags, &results, operands);
    results
}

fn scalar(b: &Builder) -> Vec<VReg> {
    let place = |x| if b.type_of(x) == S1 { scalar_condition(b, x) } else { copy_to_bank(b, x, Bank::Sgpr) };
    let operands: Vec<_> = b.uses().map(place).collect();
    b.on(Bank::Sgpr);
    let results: Vec<_> = b.result_types().map(|ty| b.new_reg(if ty == S1 { S32 } else { ty })).collect();
    b.rebuild(b.inst().flags, &results, operands);
    results.into_iter().zip(b.result_types()).map(|(x, ty)| if ty == S1 { b.trunc(x, 1) } else { x }).collect()
}

/// An s1 as an s32 of 0 or 1. What a comparison gave is that already.
fn scalar_condition(b: &Builder, x: VReg) -> VReg {
    let word = b.match_def(x, Trunc).map(|uses| uses[0]);
    let compared = word.filter(|&word| b.match_def(word, ICmp).is_some());
    compared.unwrap_or_else(|| {
        let x = copy_to_bank(b, x, Bank::Sgpr);
        b.on(Bank::Sgpr).zext(x, 32)
    })
}

/// The scalar unit has nothing narrower than 32 bits.
fn widen_scalar(b: &Builder) -> VReg {
    let (first, second) = match b.op() {
        SMin | SMax => (SExt, SExt),
        UMin | UMax | LShr => (ZExt, ZExt),
        AShr if bug!(b, UniformAshrWidenedWithZext) => (ZExt, ZExt),
        AShr => (SExt, ZExt),
        Shl => (AnyExt, ZExt),
        _ => (AnyExt, AnyExt),
    };
    let [x, y] = b.args().map(|x| copy_to_bank(b, x, Bank::Sgpr));
    b.on(Bank::Sgpr);
    b.trunc(b.binary(b.op(), b.resize(first, x, 32), b.resize(second, y, 32)), b.width())
}

fn vector(b: &Builder) -> Vec<VReg> {
    let operands: Vec<_> = b.uses().map(|x| copy_to_bank(b, x, Bank::of_divergent(b.type_of(x)))).collect();
    let results: Vec<_> = b.result_types().map(|ty| b.on(Bank::of_divergent(ty)).new_reg(ty)).collect();
    b.rebuild(b.inst().flags, &results, operands);
    results
}

/// The vector unit has no 64-bit logic and no 64-bit select.
fn split_halves(b: &Builder) -> VReg {
    let halves = |x| match copy_to_bank(b, x, Bank::of_divergent(b.type_of(x))) {
        condition if b.type_of(x) == S1 => vec![condition; 2],
        whole => b.on(Bank::Vgpr).unmerge(whole, S32),
    };
    let mut operands: Vec<_> = b.uses().map(halves).collect();
    if bug!(b, SplitSwapsHalves) {
        operands[1].reverse();
    }
    let half =
        |index: usize| b.on(Bank::Vgpr).rebuild_as(b.integer_flags(), S32, operands.iter().map(|halves| halves[index]));
    b.merge(&[half(0), half(1)])
}
