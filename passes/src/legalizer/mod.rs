//! The legalizer's table: for each opcode, which types are legal and which rule takes the others.
//!
//! The legal core is small: 32-bit arithmetic, 64-bit logic, shifts, comparisons and selects, and where the CPU has
//! them 16-bit and packed arithmetic. All of it is legal to LLVM too. Vectors are scalarized, odd widths widened,
//! wide scalars narrowed, and every other opcode lowered to simpler ones at its own width. Floats have their lines
//! in `float/mod.rs`.

mod arithmetic;
mod artifacts;
mod bfloat;
mod bitwise;
mod conditions;
mod copies;
mod division;
mod float;
mod fold;
mod memory;
mod narrow;
mod phis;
mod resize;
mod shifts;
mod vectors;

use mirtv_ir::Op::{self, *};

use self::conditions::*;
pub(crate) use self::{artifacts::is_artifact, memory::is_legal as is_legal_access};
use crate::cpu::{Cpu, S1, S16, S32, S64, V2S16};
use crate::inst::is_sink;
use crate::rule::{Rows, Table, always};

pub(crate) fn table(cpu: Cpu) -> Table {
    let mut table = Table::new();
    add_bfloat(&mut table);
    add_artifacts(&mut table, cpu);
    add_core(&mut table, cpu);
    add_lowered(&mut table);
    add_vectors(&mut table);
    add_copies_and_control(&mut table);
    add_memory(&mut table);
    float::add_floats(&mut table, cpu);
    table
}

/// The first lines of opcodes that work lane by lane. The lines after them see only scalars.
fn lanewise<'a>(table: &'a mut Table, ops: &[Op]) -> Rows<'a> {
    let mut rows = table.ops(ops);
    rows.rule("scalarize", gives_vector, resize::scalarize).stop(has_non_scalar);
    rows
}

/// The lines after these see `bf16` only in float instructions.
fn add_bfloat(table: &mut Table) {
    table.ops(&[Bitcast]).rule("bitcast-of-bitcast", bfloat::is_relabelling, artifacts::cancel_casts);
    table.ops(&[Bitcast]).stop(bfloat::is_relabelling);
    let others: Vec<Op> = Op::ALL.iter().copied().filter(|op| !op.is_float()).collect();
    table.ops(&others).rule("bfloat-as-bits", bfloat::is_present, bfloat::as_bits);
    table.others().rule("bfloat-as-bits", |b| is_sink(b.inst()) && bfloat::is_present(b), bfloat::as_bits);
}

fn add_artifacts(table: &mut Table, cpu: Cpu) {
    lanewise(table, &[Trunc]).legal(|b| is(b, &[S1, S32]) || is(b, &[S16, S32])).rule(
        "trunc-to-words",
        |b| b.source_type().bits() != b.width().next_multiple_of(32),
        artifacts::trunc,
    );
    lanewise(table, &[AnyExt])
        .lower("anyext-of-trunc", artifacts::anyext_of_trunc)
        .rule("anyext-boolean", |b| is(b, &[S32, S1]), artifacts::anyext_boolean)
        .legal(|b| is(b, &[S32, S16]))
        .rule("anyext-to-words", |b| b.width() != b.source_type().bits().next_multiple_of(32), artifacts::anyext);
    lanewise(table, &[ZExt]).lower("zext-to-words", artifacts::extend);
    lanewise(table, &[SExt]).lower("sext-to-words", artifacts::extend);
    table
        .ops(&[MergeValues])
        .lower("merge-of-unmerge", artifacts::merge_of_unmerge)
        .legal(|b| joins_words(b) && crate::cpu::fills_register(b.ty()))
        .stop(joins_words)
        .lower("merge-to-words", artifacts::merge);
    table
        .ops(&[UnmergeValues])
        .lower("unmerge-of-merge", artifacts::unmerge_of_merge)
        .lower("unmerge-of-build-vector", artifacts::unmerge_of_build_vector)
        .legal(|b| splits_to_words(b) && crate::cpu::fills_register(b.source_type()))
        .stop(splits_to_words)
        .lower("unmerge-to-words", artifacts::unmerge);
    table
        .ops(&[Bitcast])
        .lower("bitcast-of-build-vector", artifacts::bitcast_of_build_vector)
        .only_if(cpu.has_gfx9(), |rows| {
            rows.lower("bitcast-of-bitcast", artifacts::cancel_casts)
                .legal(|b| is(b, &[S32, V2S16]) || is(b, &[V2S16, S32]))
        })
        .legal(|b| b.ty().is_scalar() && is_word_vector(b.source_type()))
        .stop(|b| b.ty().is_scalar() && b.source_type().is_vector())
        .lower("bitcast-to-lanes", artifacts::bitcast);
    table
        .ops(&[BuildVector])
        .only_if(cpu.has_gfx9(), |rows| {
            rows.rule("build-vector-of-halves", |b| b.ty() == V2S16, artifacts::build_vector_of_halves)
                .legal(|b| b.ty() == V2S16)
        })
        .legal(|b| is_word_vector(b.ty()));
    table
        .ops(&[PtrToInt, IntToPtr])
        .rule("scalarize", gives_vector, resize::scalarize)
        .stop(|b| b.types().filter(|ty| ty.is_scalar()).count() != 1)
        .rule("resize-pointer-cast", |b| b.width() != b.source_type().bits(), artifacts::resize_pointer_cast)
        .lower("cancel-pointer-casts", artifacts::cancel_casts)
        .legal(|b| matches!(b.width(), 32 | 64));
}

fn add_core(table: &mut Table, cpu: Cpu) {
    table
        .ops(&[And, Or, Xor, Add, Sub, Mul, UMulH, Shl, LShr, AShr])
        .rule("fold-constants", |b| all_are(b, S32), fold::constants)
        .rule("fold-identity", |b| all_are(b, S32), fold::identity);
    let sixteen_bit = [Add, Sub, Mul, UMin, UMax, SMin, SMax, Shl, LShr, AShr];
    table.ops(&sixteen_bit).only_if(cpu.has_gfx8(), |rows| rows.legal(|b| all_are(b, S16)));
    table.ops(&[&sixteen_bit[..], &[And, Or, Xor]].concat()).only_if(cpu.has_gfx9(), |rows| {
        rows.legal(|b| all_are(b, V2S16))
            .rule("more-elements", |b| is_packable(b) && b.ty().lanes() % 2 == 1, resize::more_elements)
            .rule("fewer-elements", is_packable, resize::fewer_elements)
    });
    table.ops(&[ImplicitDef, Constant, Freeze, Select, ICmp]).rule(
        "pointers-as-integers",
        has_pointer,
        resize::as_integers,
    );

    lanewise(table, &[ImplicitDef, Freeze])
        .legal(|b| b.ty() == S32)
        .rule("widen-anyext", is_odd, resize::widen_anyext)
        .lower("narrow-by-words", narrow::by_words);
    table.ops(&[Constant]).legal(|b| b.ty() == S32).lower("split-constant", narrow::constant);
    lanewise(table, &[And, Or, Xor])
        .legal(|b| matches!(b.ty(), S1 | S32 | S64))
        .rule("widen-anyext", is_odd, resize::widen_anyext)
        .lower("narrow-by-words", narrow::by_words);
    lanewise(table, &[Select])
        .rule("narrow-boolean", has_wide_boolean, resize::narrow_boolean)
        .legal(|b| matches!(b.ty(), S32 | S64) && b.source_type() == S1)
        .rule("widen-anyext", is_odd, resize::widen_anyext)
        .lower("narrow-by-words", narrow::by_words);
    lanewise(table, &[Add, Sub])
        .legal(|b| b.ty() == S32)
        .rule("widen-anyext", is_odd, resize::widen_anyext)
        .lower("narrow-add", narrow::add);
    lanewise(table, &[UAddO, USubO, UAddE, USubE])
        .rule("narrow-boolean", has_wide_boolean, resize::narrow_boolean)
        .legal(|b| b.ty() == S32 && !has_wide_boolean(b))
        .rule("widen-carry", is_odd, resize::widen_carry)
        .lower("narrow-carry", narrow::carry);
    lanewise(table, &[Mul])
        .legal(|b| b.ty() == S32)
        .rule("widen-anyext", is_odd, resize::widen_anyext)
        .lower("narrow-mul", narrow::mul);
    lanewise(table, &[UMulH, SMulH]).legal(|b| b.ty() == S32).lower("lower-mulh", arithmetic::mul_high);
    lanewise(table, &[UMin, UMax, SMin, SMax])
        .legal(|b| b.ty() == S32)
        .rule("widen-min-max", |b| b.width() < 32, resize::widen_min_max)
        .lower("lower-min-max", arithmetic::min_max);
    lanewise(table, &[ICmp])
        .rule("narrow-boolean", has_wide_boolean, resize::narrow_boolean)
        .legal(|b| b.ty() == S1 && matches!(b.source_type(), S32 | S64))
        .rule("widen-compare", |b| b.source_type().bits() % 32 != 0, resize::widen_compare)
        .lower("narrow-compare", narrow::compare);
    lanewise(table, &[Shl, LShr, AShr])
        .rule("narrow-shift-by-constant", |b| b.width() > 32, shifts::by_constant)
        .legal(|b| is(b, &[S32, S32, S32]) || is(b, &[S64, S64, S32]))
        .lower("resize-shift-amount", shifts::resize_amount)
        .rule("widen-shift", |b| b.width() < 32 || !b.width().is_power_of_two(), shifts::widen)
        .lower("narrow-shift", shifts::narrow);
    lanewise(table, &[SExtInReg]).legal(|b| b.ty() == S32).lower("lower-sext-inreg", bitwise::sext_in_reg);
    lanewise(table, &[Ctpop]).legal(|b| all_are(b, S32)).lower("narrow-ctpop", bitwise::count_ones);
    lanewise(table, &[BitReverse]).legal(|b| b.ty() == S32).lower("narrow-bitreverse", bitwise::reverse_bits);
    table.ops(&[CtlzZeroUndef, CttzZeroUndef]).legal(|b| all_are(b, S32));
    lanewise(table, &[Ctlz, CtlzZeroUndef, CtlzZeroPoison]).lower("narrow-ctlz", bitwise::leading_zeros);
    lanewise(table, &[Cttz, CttzZeroUndef, CttzZeroPoison]).lower("narrow-cttz", bitwise::trailing_zeros);
}

fn add_lowered(table: &mut Table) {
    let hints = [ConstantFoldBarrier, AssertSext, AssertZext, AssertAlign, AmdgpuReadAnyLane];
    table.ops(&hints).lower("drop-hint", |b| b.args::<1>());
    lanewise(table, &[SAddO, SSubO, SAddE, SSubE]).lower("lower-signed-overflow", arithmetic::signed_overflow);
    lanewise(table, &[UMulO, SMulO]).lower("lower-mulo", arithmetic::mul_overflow);
    lanewise(table, &[UAddSat, USubSat]).lower("lower-unsigned-sat", arithmetic::unsigned_sat);
    lanewise(table, &[SAddSat, SSubSat]).lower("lower-signed-sat", arithmetic::signed_sat);
    lanewise(table, &[TruncSSatS, TruncSSatU, TruncUSatU]).lower("lower-trunc-sat", arithmetic::trunc_sat);
    lanewise(table, &[UMulFix, SMulFix, UMulFixSat, SMulFixSat]).lower("lower-mulfix", arithmetic::mul_fixed);
    lanewise(table, &[Abs]).lower("lower-abs", arithmetic::abs);
    lanewise(table, &[AbdU, AbdS]).lower("lower-abd", arithmetic::distance);
    lanewise(table, &[UAvgFloor, UAvgCeil, SAvgFloor, SAvgCeil]).lower("lower-avg", arithmetic::average);
    lanewise(table, &[UCmp, SCmp]).lower("lower-three-way-compare", arithmetic::three_way);
    lanewise(table, &[UDiv, URem, UDivRem]).lower("divide-by-power-of-two", division::by_power_of_two).rule(
        "lower-unsigned-division",
        division::is_affordable,
        division::unsigned,
    );
    lanewise(table, &[SDiv, SRem, SDivRem]).rule("lower-signed-division", |b| b.width() <= 64, division::signed);
    lanewise(table, &[UDivFix, SDivFix, UDivFixSat, SDivFixSat]).rule(
        "lower-divfix",
        |b| b.width() <= 64,
        division::fixed,
    );
    lanewise(table, &[UShlSat, SShlSat]).lower("lower-shlsat", shifts::saturating);
    lanewise(table, &[RotL, RotR]).lower("lower-rotate", shifts::rotate);
    lanewise(table, &[FShl, FShr]).lower("lower-funnel-shift", shifts::funnel);
    lanewise(table, &[Ubfx, Sbfx]).lower("lower-bit-field", shifts::bit_field);
    lanewise(table, &[Bswap]).rule("lower-bswap", |b| b.width() % 8 == 0, bitwise::reverse_bytes);
    table.ops(&[Extract]).lower("lower-extract", bitwise::extract);
    table.ops(&[Insert]).lower("lower-insert", bitwise::insert);
    lanewise(table, &[AmdgpuFfbhU32, AmdgpuFfblB32]).lower("lower-find-bit", bitwise::find_bit);
    lanewise(table, &[AmdgpuSMed3, AmdgpuUMed3]).lower("lower-med3", arithmetic::median);
    lanewise(table, &[AmdgpuSMulU64U32, AmdgpuSMulI64I32])
        .lower("lower-s-mul", |b| b.emit(Mul, b.ty(), &b.args::<2>()));
    lanewise(table, &[AmdgpuMadU64U32, AmdgpuMadI64I32]).rule("lower-mad", is_mad, arithmetic::multiply_add);
    table.ops(&[AmdgpuCvtPkI16I32]).rule("lower-cvt-pk", is_pack, arithmetic::pack_saturated);
}

fn add_vectors(table: &mut Table) {
    table.ops(&[BuildVectorTrunc]).rule("lower-build-vector-trunc", has_no_pointers, vectors::build_trunc);
    table.ops(&[ConcatVectors]).rule("lower-concat", keeps_element, vectors::concat);
    table.ops(&[SplatVector]).lower("lower-splat", vectors::splat);
    table.ops(&[StepVector]).rule("lower-step-vector", has_no_pointers, vectors::step);
    table.ops(&[ShuffleVector]).lower("lower-shuffle", vectors::shuffle);
    table.ops(&[ExtractSubvector]).lower("lower-extract-subvector", vectors::extract_subvector);
    table.ops(&[InsertSubvector]).lower("lower-insert-subvector", vectors::insert_subvector);
    table.ops(&[VectorCompress]).lower("lower-compress", vectors::compress);
    table
        .ops(&[ExtractVectorElt])
        .stop(|b| !keeps_element(b) || !b.types().last().is_some_and(|index| index.is_scalar()))
        .lower("extract-constant-lane", vectors::extract_constant)
        .lower("extract-dynamic-lane", vectors::extract_dynamic);
    table
        .ops(&[InsertVectorElt])
        .stop(|b| {
            b.types().nth(2) != Some(b.ty().element()) || !b.types().last().is_some_and(|index| index.is_scalar())
        })
        .lower("insert-constant-lane", vectors::insert_constant)
        .lower("insert-dynamic-lane", vectors::insert_dynamic);
    table
        .ops(&[ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceUMin, ReduceUMax, ReduceSMin, ReduceSMax])
        .rule("lower-reduction", has_no_pointers, vectors::reduce);
}

fn add_copies_and_control(table: &mut Table) {
    table
        .ops(&[Copy])
        .legal(copies::is_legal_copy)
        .rule("forward-copy", |b| b.types().count() == 2, copies::forward_copy)
        .lower("retype-copy", copies::retype_copy);
    table
        .others()
        .stop(|b| !is_sink(b.inst()))
        .legal(|b| b.types().all(|ty| !ty.is_vector() && crate::cpu::fills_register(ty)))
        .lower("widen-sink", copies::widen_sink);
    table
        .ops(&[Phi])
        .legal(|b| matches!(b.ty(), S32 | S64))
        .rule("scalarize-phi", gives_vector, phis::scalarize)
        .rule("widen-phi", |b| is_odd(b) || b.ty().is_pointer(), phis::widen)
        .lower("narrow-phi", phis::narrow);
    table.ops(&[Br]).legal(always);
    table.ops(&[BrCond]).legal(|b| all_are(b, S1)).stop(has_non_scalar).lower("narrow-boolean", resize::narrow_boolean);
}

fn add_memory(table: &mut Table) {
    table.ops(&[FrameIndex, GlobalValue]).legal(|b| b.ty().is_pointer());
    table.ops(&[PtrAdd, PtrMask, AddrSpaceCast]).rule("scalarize", gives_vector, resize::scalarize);
    table
        .ops(&[PtrAdd, PtrMask])
        .stop(|b| !matches!(b.width(), 32 | 64) || !b.types().last().is_some_and(|offset| offset.is_scalar()));
    table
        .ops(&[PtrAdd])
        .legal(|b| b.types().all(|ty| ty.bits() == b.width()))
        .lower("resize-offset", memory::resize_offset);
    table.ops(&[PtrMask]).lower("lower-ptrmask", memory::mask_pointer);
    table.ops(&[AddrSpaceCast]).lower("lower-addrspace-cast", memory::cast_address_space);
    table.ops(&[Load, ZExtLoad, SExtLoad, Store]).legal(memory::is_legal).stop(|b| !memory::is_plain(b));
    table
        .ops(&[Load, ZExtLoad, SExtLoad])
        .lower("scalarize-load", memory::scalarize_load)
        .lower("load-as-bytes", memory::load_as_bytes)
        .lower("widen-load", memory::widen_load)
        .lower("split-load", memory::split_load);
    table
        .ops(&[Store])
        .lower("scalarize-store", memory::scalarize_store)
        .lower("store-as-bytes", memory::store_as_bytes)
        .lower("split-store", memory::split_store);
}
