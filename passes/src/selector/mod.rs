//! The instruction selector's table: from generic instructions with banks to AMDGPU's own.
//!
//! A value narrower than 32 bits lies in the low bits of a register, with anything above it. A lane mask takes a
//! pair of sgprs. The scalar unit's condition travels through `$scc` from one instruction to the next, and no further.
//!
//! [`memory`] has a table that runs before this one, and [`divergent`] takes the branches that this one leaves.

mod addresses;
mod branches;
mod conditions;
pub(crate) mod divergent;
mod emit;
mod float;
pub(crate) mod memory;
mod moves;
mod pointers;
mod scalar;
mod vector;

use mirtv_ir::Op::*;

use self::conditions::*;
use crate::cpu::{Bank, Cpu, S1, S16, S32, S64, V2S16};
use crate::inst::is_sink;
use crate::table::Table;

pub(crate) fn table(cpu: Cpu) -> Table {
    let mut table = Table::new();
    table.other_opcodes().legal_if(|b| is_sink(b.inst()) || memory::is_selected(b.inst()));
    table.ops(&[Copy]).rule_if("select-lane-mask", moves::makes_lane_mask, moves::lane_mask).rule_if(
        "select-copy",
        holds_bits,
        moves::copy,
    );
    table.ops(&[Freeze, Bitcast, PtrToInt, IntToPtr, AnyExt, Trunc]).rule_if(
        "select-copy",
        |b| holds_bits(b) && is_one_bank(b) && keeps_bits(b),
        moves::copy,
    );
    table.ops(&[ImplicitDef]).rule_if("select-undef", holds_bits, moves::undef);
    table.ops(&[Constant]).rule_if("select-constant", |b| holds_bits(b) && b.ty() == S32, moves::constant);
    table.ops(&[MergeValues, BuildVector]).rule_if(
        "select-reg-sequence",
        |b| holds_bits(b) && is_one_bank(b) && b.source_type() == S32,
        moves::merge,
    );
    table.ops(&[BuildVector]).only_if(cpu.has_gfx9(), |set| {
        set.rule_if("select-pack", |b| holds_bits(b) && is_one_bank(b) && b.ty() == V2S16, moves::pack)
    });
    table.ops(&[UnmergeValues]).rule_if(
        "select-sub-registers",
        |b| holds_bits(b) && is_one_bank(b) && b.ty() == S32,
        moves::unmerge,
    );

    table.ops(&[Or]).rule_if("select-disjoint-or", |b| is_divergent(b, &[S32; 3]), vector::disjoint_or);
    table
        .ops(&[And, Or, Xor])
        .rule_if("select-lane-mask-logic", |b| is_divergent(b, &[S1; 3]), scalar::lane_mask_logic)
        .rule_if("select-salu", |b| is_uniform(b, &[V2S16; 3]), scalar::alu)
        .rule_if("select-valu", |b| is_divergent(b, &[V2S16; 3]), vector::alu)
        .rule_if("select-salu-64", |b| is_uniform(b, &[S64; 3]), scalar::alu_64);
    table
        .ops(&[And, Or, Xor, Add, Sub, Mul, UMulH, SMulH, UMin, UMax, SMin, SMax, Shl, LShr, AShr])
        .rule_if("select-salu", |b| is_uniform(b, &[S32; 3]), scalar::alu)
        .rule_if("select-valu", |b| is_divergent(b, &[S32; 3]), vector::alu);
    table
        .ops(&[Add, Sub, Mul, UMin, UMax, SMin, SMax, Shl, LShr, AShr])
        .only_if(cpu.has_gfx8(), |set| set.rule_if("select-valu-16", |b| is_divergent(b, &[S16; 3]), vector::alu_16))
        .only_if(cpu.has_gfx9(), |set| set.rule_if("select-packed", |b| is_divergent(b, &[V2S16; 3]), vector::packed));
    table
        .ops(&[Shl, LShr, AShr])
        .rule_if("select-salu-64", |b| is_uniform(b, &[S64, S64, S32]), scalar::alu_64)
        .rule_if("select-valu-shift-64", |b| is_divergent(b, &[S64, S64, S32]), vector::shift_64);
    table
        .ops(&[Ctpop, CtlzZeroUndef, CttzZeroUndef, BitReverse, SExtInReg])
        .rule_if("select-salu", |b| is_uniform(b, &[S32; 2]), scalar::alu)
        .rule_if("select-valu", |b| is_divergent(b, &[S32; 2]), vector::alu);
    table.ops(&[ZExt, SExt]).rule_if(
        "select-extend",
        |b| is_uniform(b, &[S32, S1]) || is_uniform(b, &[S32, S16]),
        scalar::extend,
    );
    table
        .ops(&[UAddO, USubO, UAddE, USubE])
        .rule_if("select-scalar-carry", |b| is_uniform(b, &[S32; 5]), scalar::carry)
        .rule_if("select-vector-carry", |b| is_divergent(b, &[S32, S1, S32, S32, S1]), vector::carry);
    table
        .ops(&[ICmp])
        .rule_if(
            "select-scalar-compare",
            |b| is_uniform(b, &[S32; 3]) || is_uniform(b, &[S32, S64, S64]),
            scalar::compare,
        )
        .rule_if(
            "select-vector-compare",
            |b| is_divergent(b, &[S1, S32, S32]) || is_divergent(b, &[S1, S64, S64]),
            vector::compare,
        );
    table
        .ops(&[Select])
        .rule_if("select-cselect", |b| is_uniform(b, &[S32; 4]) || is_uniform(b, &[S64, S32, S64, S64]), scalar::select)
        .rule_if("select-cndmask", |b| is_divergent(b, &[S32, S1, S32, S32]), vector::select);
    table.ops(&[PtrAdd]).rule_if("select-ptr-add", is_address_sum, pointers::add);

    table.ops(&[Phi]).rule_if("select-phi", |b| holds_bits(b) && all_in(b, Bank::Vgpr), branches::phi);
    table.ops(&[Br]).rule("select-jump", branches::jump);
    table.ops(&[BrCond]).rule_if(
        "select-scalar-branch",
        |b| is_uniform(b, &[S32]) || is_divergent(b, &[S1]) && bug!(b, ScalarBranchOnDivergentCondition),
        branches::conditional,
    );
    table.ops(&[BrCond]).legal_if(|b| is_divergent(b, &[S1]));
    float::add_floats(&mut table, cpu);
    table
}
