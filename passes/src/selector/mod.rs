//! The instruction selector's table: from generic instructions with banks to AMDGPU's own.
//!
//! A value narrower than 32 bits lies in the low bits of a register, with anything above it. A lane mask takes a
//! pair of sgprs. The scalar unit's condition travels through `$scc` from one instruction to the next, and no further.
//!
//! [`memory`] has a table that runs before this one, and [`divergent`] takes the branches that this one leaves.

mod addresses;
mod branches;
pub(crate) mod divergent;
mod float;
pub(crate) mod memory;
mod moves;
mod scalar;
pub(crate) mod scratch;
mod vector;

use mirtv_ir::Op::*;
use mirtv_ir::{Inst, Operand, RegFlags, RegInfo, RegOperand, Type, VReg};

use crate::Builder;
use crate::cpu::{Bank, Cpu, S1, S16, S32, S64, V2S16, fills_register};
use crate::legalizer::is_sink;
use crate::rule::Table;

pub(crate) fn table(cpu: Cpu) -> Table {
    let mut table = Table::new();
    table.others().legal(|b| is_sink(b.inst()) || memory::is_selected(b.inst()));
    table.ops(&[Copy]).rule("select-lane-mask", moves::makes_lane_mask, moves::lane_mask).rule(
        "select-copy",
        holds_bits,
        moves::copy,
    );
    table.ops(&[Freeze, Bitcast, PtrToInt, IntToPtr, AnyExt, Trunc]).rule(
        "select-copy",
        |b| holds_bits(b) && is_one_bank(b) && keeps_bits(b),
        moves::copy,
    );
    table.ops(&[ImplicitDef]).rule("select-undef", holds_bits, moves::undef);
    table.ops(&[Constant]).rule("select-constant", |b| holds_bits(b) && b.ty() == S32, moves::constant);
    table.ops(&[MergeValues, BuildVector]).rule(
        "select-reg-sequence",
        |b| holds_bits(b) && is_one_bank(b) && b.source_type() == S32,
        moves::merge,
    );
    table.ops(&[BuildVector]).only_if(cpu.has_gfx9(), |rows| {
        rows.rule("select-pack", |b| holds_bits(b) && is_one_bank(b) && b.ty() == V2S16, moves::pack)
    });
    table.ops(&[UnmergeValues]).rule(
        "select-sub-registers",
        |b| holds_bits(b) && is_one_bank(b) && b.ty() == S32,
        moves::unmerge,
    );

    table.ops(&[Or]).rule("select-disjoint-or", |b| is_divergent(b, &[S32; 3]), vector::disjoint_or);
    table
        .ops(&[And, Or, Xor])
        .rule("select-lane-mask-logic", |b| is_divergent(b, &[S1; 3]), scalar::lane_mask_logic)
        .rule("select-salu", |b| is_uniform(b, &[V2S16; 3]), scalar::alu)
        .rule("select-valu", |b| is_divergent(b, &[V2S16; 3]), vector::alu)
        .rule("select-salu-64", |b| is_uniform(b, &[S64; 3]), scalar::alu_64);
    table
        .ops(&[And, Or, Xor, Add, Sub, Mul, UMulH, SMulH, UMin, UMax, SMin, SMax, Shl, LShr, AShr])
        .rule("select-salu", |b| is_uniform(b, &[S32; 3]), scalar::alu)
        .rule("select-valu", |b| is_divergent(b, &[S32; 3]), vector::alu);
    table
        .ops(&[Add, Sub, Mul, UMin, UMax, SMin, SMax, Shl, LShr, AShr])
        .only_if(cpu.has_gfx8(), |rows| rows.rule("select-valu-16", |b| is_divergent(b, &[S16; 3]), vector::alu_16))
        .only_if(cpu.has_gfx9(), |rows| rows.rule("select-packed", |b| is_divergent(b, &[V2S16; 3]), vector::packed));
    table.ops(&[Shl, LShr, AShr]).rule("select-salu-64", |b| is_uniform(b, &[S64, S64, S32]), scalar::alu_64).rule(
        "select-valu-shift-64",
        |b| is_divergent(b, &[S64, S64, S32]),
        vector::shift_64,
    );
    table
        .ops(&[Ctpop, CtlzZeroUndef, CttzZeroUndef, BitReverse, SExtInReg])
        .rule("select-salu", |b| is_uniform(b, &[S32; 2]), scalar::alu)
        .rule("select-valu", |b| is_divergent(b, &[S32; 2]), vector::alu);
    table.ops(&[ZExt, SExt]).rule(
        "select-extend",
        |b| is_uniform(b, &[S32, S1]) || is_uniform(b, &[S32, S16]),
        scalar::extend,
    );
    table
        .ops(&[UAddO, USubO, UAddE, USubE])
        .rule("select-scalar-carry", |b| is_uniform(b, &[S32; 5]), scalar::carry)
        .rule("select-vector-carry", |b| is_divergent(b, &[S32, S1, S32, S32, S1]), vector::carry);
    table
        .ops(&[ICmp])
        .rule("select-scalar-compare", |b| is_uniform(b, &[S32; 3]) || is_uniform(b, &[S32, S64, S64]), scalar::compare)
        .rule(
            "select-vector-compare",
            |b| is_divergent(b, &[S1, S32, S32]) || is_divergent(b, &[S1, S64, S64]),
            vector::compare,
        );
    table
        .ops(&[Select])
        .rule("select-cselect", |b| is_uniform(b, &[S32; 4]) || is_uniform(b, &[S64, S32, S64, S64]), scalar::select)
        .rule("select-cndmask", |b| is_divergent(b, &[S32, S1, S32, S32]), vector::select);
    table.ops(&[PtrAdd]).rule("select-ptr-add", is_address_sum, ptr_add);

    table.ops(&[Phi]).rule(
        "select-phi",
        |b| holds_bits(b) && banks(b).all(|bank| bank == Some(Bank::Vgpr)),
        branches::phi,
    );
    table.ops(&[Br]).lower("select-jump", branches::jump);
    table.ops(&[BrCond]).rule(
        "select-scalar-branch",
        |b| is_uniform(b, &[S32]) || is_divergent(b, &[S1]) && bug!(b, ScalarBranchOnDivergentCondition),
        branches::conditional,
    );
    table.ops(&[BrCond]).legal(|b| is_divergent(b, &[S1]));
    float::add_floats(&mut table, cpu);
    table
}

fn banks(b: &Builder) -> impl Iterator<Item = Option<Bank>> {
    b.results().chain(b.uses()).map(|x| b.bank_of(x))
}

/// Whether the results and operands are sgprs, and their types the first of `types`.
fn is_uniform(b: &Builder, types: &[Type]) -> bool {
    b.types().zip(types).all(|(found, &ty)| found == ty) && banks(b).all(|bank| bank == Some(Bank::Sgpr))
}

/// The same for vgprs, with a lane mask for each s1.
fn is_divergent(b: &Builder, types: &[Type]) -> bool {
    let wanted = |ty| Some(if ty == S1 { Bank::Vcc } else { Bank::Vgpr });
    b.types().zip(banks(b)).zip(types).all(|((found, bank), &ty)| found == ty && bank == wanted(ty))
}

/// Whether each register is in sgprs or vgprs, and some class can hold it.
fn holds_bits(b: &Builder) -> bool {
    banks(b).all(|bank| matches!(bank, Some(Bank::Sgpr | Bank::Vgpr)))
        && b.types().all(|ty| ty.bits() < 32 || fills_register(ty))
}

fn is_one_bank(b: &Builder) -> bool {
    banks(b).all(|bank| bank == Some(result_bank(b)))
}

/// Whether a cast leaves every bit where it is, in a register of the same size.
fn keeps_bits(b: &Builder) -> bool {
    match b.op() {
        AnyExt | Trunc => b.types().all(|ty| ty.is_scalar() && ty.bits() <= 32),
        _ => b.ty().bits() == b.source_type().bits(),
    }
}

fn is_address_sum(b: &Builder) -> bool {
    holds_bits(b) && is_one_bank(b) && matches!(b.width(), 32 | 64) && b.types().all(|ty| ty.bits() == b.width())
}

fn ptr_add(b: &Builder) -> VReg {
    let bank = result_bank(b);
    let [base, offset] = b.args().map(|x| moves::split(b, x, bank));
    let add = if bank == Bank::Sgpr { scalar::add_words } else { vector::add_words };
    let mut carry = None;
    let sum = base.into_iter().zip(offset).map(|(x, y)| {
        let [word, carry_out] = add(b, false, x, y, carry);
        carry = Some(carry_out);
        word
    });
    moves::join(b, &sum.collect::<Vec<_>>(), bank)
}

fn result_bank(b: &Builder) -> Bank {
    b.results().next().and_then(|result| b.bank_of(result)).unwrap_or(Bank::Vgpr)
}

fn new_reg(b: &Builder, bank: Bank, bits: u32) -> VReg {
    b.add_reg(RegInfo { name: None, ty: None, class: Some(bank.class(bits)) })
}

/// Builds a machine instruction with one result.
fn machine(b: &Builder, opcode: &str, (bank, bits): (Bank, u32), operands: impl IntoIterator<Item = Operand>) -> VReg {
    let result = new_reg(b, bank, bits);
    b.push(Inst::new(opcode, [result.into()], operands));
    result
}

fn implicit(name: &'static str, flags: RegFlags) -> Operand {
    RegOperand::physical(name).with_flags(RegFlags::IMPLICIT | flags).into()
}

fn exec() -> Operand {
    implicit("exec", RegFlags::empty())
}
