//! The legalizer's table: for each opcode, which types are legal and which rule takes the others.
//!
//! The legal core is small: 32-bit arithmetic, 64-bit logic, shifts, comparisons and selects, and where the CPU has
//! them 16-bit and packed arithmetic. All of it is legal to LLVM too. Vectors are scalarized, odd widths widened,
//! wide scalars narrowed, and every other opcode lowered to simpler ones at its own width. Floats have their lines
//! in `float/mod.rs`.
//!
//! [`RuleSet`](crate::table::RuleSet) explains the words of a line, and `actions.rs` adds some for this table.

mod actions;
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

use mirtv_ir::Op::*;

use self::conditions::*;
pub(crate) use self::{artifacts::is_artifact, memory::is_legal as is_legal_access};
use crate::cpu::{Cpu, S1, S16, S32, S64, V2S16, fills_register};
use crate::inst::is_sink;
use crate::table::Table;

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

/// The lines after these see `bf16` only in float instructions.
fn add_bfloat(table: &mut Table) {
    table
        .ops(&[Bitcast])
        .rule_if("bitcast-of-bitcast", bfloat::is_relabelling, artifacts::cancel_casts)
        .unsupported_if(bfloat::is_relabelling);
    table.ops_where(|op| !op.is_float()).rule_if("bfloat-as-bits", bfloat::is_present, bfloat::as_bits);
    table.other_opcodes().rule_if("bfloat-as-bits", |b| is_sink(b.inst()) && bfloat::is_present(b), bfloat::as_bits);
}

/// A form that is unsupported here is still of use: it dies once its users have looked through it.
fn add_artifacts(table: &mut Table, cpu: Cpu) {
    table.scalarized(&[Trunc]).legal_for_types(&[&[S1, S32], &[S16, S32]]).rule_if(
        "trunc-to-words",
        |b| b.source_type().bits() != b.width().next_multiple_of(32),
        artifacts::trunc,
    );
    table
        .scalarized(&[AnyExt])
        .rule("anyext-of-trunc", artifacts::anyext_of_trunc)
        .rule_if("anyext-boolean", |b| types_are(b, &[S32, S1]), artifacts::anyext_boolean)
        .legal_for_types(&[&[S32, S16]])
        .rule_if("anyext-to-words", |b| b.width() != b.source_type().bits().next_multiple_of(32), artifacts::anyext);
    table.scalarized(&[ZExt]).rule("zext-to-words", artifacts::extend);
    table.scalarized(&[SExt]).rule("sext-to-words", artifacts::extend);
    table
        .ops(&[MergeValues])
        .rule("merge-of-unmerge", artifacts::merge_of_unmerge)
        .legal_if(|b| joins_words(b) && fills_register(b.ty()))
        .unsupported_if(joins_words)
        .rule("merge-to-words", artifacts::merge);
    table
        .ops(&[UnmergeValues])
        .rule("unmerge-of-merge", artifacts::unmerge_of_merge)
        .rule("unmerge-of-build-vector", artifacts::unmerge_of_build_vector)
        .legal_if(|b| splits_to_words(b) && fills_register(b.source_type()))
        .unsupported_if(splits_to_words)
        .rule("unmerge-to-words", artifacts::unmerge);
    table
        .ops(&[Bitcast])
        .rule("bitcast-of-build-vector", artifacts::bitcast_of_build_vector)
        .only_if(cpu.has_gfx9(), |set| {
            set.rule("bitcast-of-bitcast", artifacts::cancel_casts).legal_for_types(&[&[S32, V2S16], &[V2S16, S32]])
        })
        .legal_if(|b| b.ty().is_scalar() && is_word_vector(b.source_type()))
        .unsupported_if(|b| b.ty().is_scalar() && b.source_type().is_vector())
        .rule("bitcast-to-lanes", artifacts::bitcast);
    table
        .ops(&[BuildVector])
        .only_if(cpu.has_gfx9(), |set| {
            set.rule_if("build-vector-of-halves", |b| b.ty() == V2S16, artifacts::build_vector_of_halves)
                .legal_for(&[V2S16])
        })
        .legal_if(|b| is_word_vector(b.ty()));
    table
        .ops(&[PtrToInt, IntToPtr])
        .scalarize()
        .unsupported_if(|b| b.types().filter(|ty| ty.is_scalar()).count() != 1)
        .rule_if("resize-pointer-cast", |b| b.width() != b.source_type().bits(), artifacts::resize_pointer_cast)
        .rule("cancel-pointer-casts", artifacts::cancel_casts)
        .legal_if(|b| matches!(b.width(), 32 | 64));
}

/// The opcodes that are legal at some type.
fn add_core(table: &mut Table, cpu: Cpu) {
    table
        .ops(&[And, Or, Xor, Add, Sub, Mul, UMulH, Shl, LShr, AShr])
        .rule_if("fold-constants", |b| all_are(b, S32), fold::constants)
        .rule_if("fold-identity", |b| all_are(b, S32), fold::identity);
    let sixteen_bit = [Add, Sub, Mul, UMin, UMax, SMin, SMax, Shl, LShr, AShr];
    table.ops(&sixteen_bit).only_if(cpu.has_gfx8(), |set| set.legal_if_all_are(S16));
    table
        .ops(&[&sixteen_bit[..], &[And, Or, Xor]].concat())
        .only_if(cpu.has_gfx9(), |set| set.legal_if_all_are(V2S16).clamp_to_packed_pairs());
    table.ops(&[ImplicitDef, Constant, Freeze, Select, ICmp]).rule_if(
        "pointers-as-integers",
        has_pointer,
        resize::as_integers,
    );

    table.scalarized(&[ImplicitDef, Freeze]).legal_for(&[S32]).widen_scalar_to_words().narrow_scalar_by_words();
    table.ops(&[Constant]).legal_for(&[S32]).rule("split-constant", narrow::constant);
    table.scalarized(&[And, Or, Xor]).legal_for(&[S1, S32, S64]).widen_scalar_to_words().narrow_scalar_by_words();
    table
        .scalarized(&[Select])
        .narrow_booleans()
        .legal_if(|b| matches!(b.ty(), S32 | S64) && b.source_type() == S1)
        .widen_scalar_to_words()
        .narrow_scalar_by_words();
    table.scalarized(&[Add, Sub]).legal_for(&[S32]).widen_scalar_to_words().rule("narrow-add", narrow::add);
    table
        .scalarized(&[UAddO, USubO, UAddE, USubE])
        .narrow_booleans()
        .legal_if(|b| b.ty() == S32 && !has_wide_boolean(b))
        .rule_if("widen-carry", has_partial_word, resize::widen_carry)
        .rule("narrow-carry", narrow::carry);
    table.scalarized(&[Mul]).legal_for(&[S32]).widen_scalar_to_words().rule("narrow-mul", narrow::mul);
    table.scalarized(&[UMulH, SMulH]).legal_for(&[S32]).rule("lower-mulh", arithmetic::mul_high);
    table
        .scalarized(&[UMin, UMax, SMin, SMax])
        .legal_for(&[S32])
        .rule_if("widen-min-max", |b| b.width() < 32, resize::widen_min_max)
        .rule("lower-min-max", arithmetic::min_max);
    table
        .scalarized(&[ICmp])
        .narrow_booleans()
        .legal_if(|b| b.ty() == S1 && matches!(b.source_type(), S32 | S64))
        .rule_if("widen-compare", |b| b.source_type().bits() % 32 != 0, resize::widen_compare)
        .rule("narrow-compare", narrow::compare);
    table
        .scalarized(&[Shl, LShr, AShr])
        .rule_if("narrow-shift-by-constant", |b| b.width() > 32, shifts::by_constant)
        .legal_for_types(&[&[S32, S32, S32], &[S64, S64, S32]])
        .rule("resize-shift-amount", shifts::resize_amount)
        .rule_if("widen-shift", |b| b.width() < 32 || !b.width().is_power_of_two(), shifts::widen)
        .rule("narrow-shift", shifts::narrow);
    table.scalarized(&[SExtInReg]).legal_for(&[S32]).rule("lower-sext-inreg", bitwise::sext_in_reg);
    table.scalarized(&[Ctpop]).legal_if_all_are(S32).rule("narrow-ctpop", bitwise::ctpop);
    table.scalarized(&[BitReverse]).legal_for(&[S32]).rule("narrow-bitreverse", bitwise::bitreverse);
    table.ops(&[CtlzZeroUndef, CttzZeroUndef]).legal_if_all_are(S32);
    table.scalarized(&[Ctlz, CtlzZeroUndef, CtlzZeroPoison]).rule("narrow-ctlz", bitwise::ctlz);
    table.scalarized(&[Cttz, CttzZeroUndef, CttzZeroPoison]).rule("narrow-cttz", bitwise::cttz);
}

/// The opcodes that are legal at none.
fn add_lowered(table: &mut Table) {
    let hints = [ConstantFoldBarrier, AssertSext, AssertZext, AssertAlign, AmdgpuReadAnyLane];
    table.ops(&hints).rule("drop-hint", |b| b.args::<1>());
    table.scalarized(&[SAddO, SSubO, SAddE, SSubE]).rule("lower-signed-overflow", arithmetic::signed_overflow);
    table.scalarized(&[UMulO, SMulO]).rule("lower-mulo", arithmetic::mul_overflow);
    table.scalarized(&[UAddSat, USubSat]).rule("lower-unsigned-sat", arithmetic::unsigned_sat);
    table.scalarized(&[SAddSat, SSubSat]).rule("lower-signed-sat", arithmetic::signed_sat);
    table.scalarized(&[TruncSSatS, TruncSSatU, TruncUSatU]).rule("lower-trunc-sat", arithmetic::trunc_sat);
    table.scalarized(&[UMulFix, SMulFix, UMulFixSat, SMulFixSat]).rule("lower-mulfix", arithmetic::mul_fixed);
    table.scalarized(&[Abs]).rule("lower-abs", arithmetic::abs);
    table.scalarized(&[AbdU, AbdS]).rule("lower-abd", arithmetic::abs_diff);
    table.scalarized(&[UAvgFloor, UAvgCeil, SAvgFloor, SAvgCeil]).rule("lower-avg", arithmetic::average);
    table.scalarized(&[UCmp, SCmp]).rule("lower-three-way-compare", arithmetic::three_way_compare);
    table.scalarized(&[UDiv, URem, UDivRem]).rule("divide-by-power-of-two", division::by_power_of_two).rule_if(
        "lower-unsigned-division",
        division::is_affordable,
        division::unsigned,
    );
    table.scalarized(&[SDiv, SRem, SDivRem]).rule_if("lower-signed-division", |b| b.width() <= 64, division::signed);
    table.scalarized(&[UDivFix, SDivFix, UDivFixSat, SDivFixSat]).rule_if(
        "lower-divfix",
        |b| b.width() <= 64,
        division::fixed,
    );
    table.scalarized(&[UShlSat, SShlSat]).rule("lower-shlsat", shifts::saturating);
    table.scalarized(&[RotL, RotR]).rule("lower-rotate", shifts::rotate);
    table.scalarized(&[FShl, FShr]).rule("lower-funnel-shift", shifts::funnel);
    table.scalarized(&[Ubfx, Sbfx]).rule("lower-bit-field", shifts::bit_field_extract);
    table.scalarized(&[Bswap]).rule_if("lower-bswap", |b| b.width() % 8 == 0, bitwise::bswap);
    table.ops(&[Extract]).rule("lower-extract", bitwise::extract);
    table.ops(&[Insert]).rule("lower-insert", bitwise::insert);
    table.scalarized(&[AmdgpuFfbhU32, AmdgpuFfblB32]).rule("lower-find-bit", bitwise::find_bit);
    table.scalarized(&[AmdgpuSMed3, AmdgpuUMed3]).rule("lower-med3", arithmetic::med3);
    table
        .scalarized(&[AmdgpuSMulU64U32, AmdgpuSMulI64I32])
        .rule("lower-s-mul", |b| b.emit(Mul, b.ty(), &b.args::<2>()));
    table.scalarized(&[AmdgpuMadU64U32, AmdgpuMadI64I32]).rule_if("lower-mad", is_mad, arithmetic::mad);
    table.ops(&[AmdgpuCvtPkI16I32]).rule_if("lower-cvt-pk", is_pack, arithmetic::pack_saturated);
}

fn add_vectors(table: &mut Table) {
    table.ops(&[BuildVectorTrunc]).rule_if("lower-build-vector-trunc", has_no_pointers, vectors::build_trunc);
    table.ops(&[ConcatVectors]).rule_if("lower-concat", keeps_element, vectors::concat);
    table.ops(&[SplatVector]).rule("lower-splat", vectors::splat);
    table.ops(&[StepVector]).rule_if("lower-step-vector", has_no_pointers, vectors::step);
    table.ops(&[ShuffleVector]).rule("lower-shuffle", vectors::shuffle);
    table.ops(&[ExtractSubvector]).rule("lower-extract-subvector", vectors::extract_subvector);
    table.ops(&[InsertSubvector]).rule("lower-insert-subvector", vectors::insert_subvector);
    table.ops(&[VectorCompress]).rule("lower-compress", vectors::compress);
    table
        .ops(&[ExtractVectorElt])
        .unsupported_if(|b| !keeps_element(b) || !ends_in_scalar(b))
        .rule("extract-constant-lane", vectors::extract_constant)
        .rule("extract-dynamic-lane", vectors::extract_dynamic);
    table
        .ops(&[InsertVectorElt])
        .unsupported_if(|b| b.types().nth(2) != Some(b.ty().element()) || !ends_in_scalar(b))
        .rule("insert-constant-lane", vectors::insert_constant)
        .rule("insert-dynamic-lane", vectors::insert_dynamic);
    table
        .ops(&[ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceUMin, ReduceUMax, ReduceSMin, ReduceSMax])
        .rule_if("lower-reduction", has_no_pointers, vectors::reduce);
}

fn add_copies_and_control(table: &mut Table) {
    table
        .ops(&[Copy])
        .legal_if(copies::is_legal_copy)
        .rule_if("forward-copy", |b| b.types().count() == 2, copies::forward_copy)
        .rule("retype-copy", copies::retype_copy);
    table
        .other_opcodes()
        .unsupported_if(|b| !is_sink(b.inst()))
        .legal_if(|b| b.types().all(|ty| !ty.is_vector() && fills_register(ty)))
        .rule("widen-sink", copies::widen_sink);
    table
        .ops(&[Phi])
        .legal_for(&[S32, S64])
        .rule_if("scalarize-phi", gives_vector, phis::scalarize)
        .rule_if("widen-phi", |b| has_partial_word(b) || b.ty().is_pointer(), phis::widen)
        .rule("narrow-phi", phis::narrow);
    table.ops(&[Br]).always_legal();
    table
        .ops(&[BrCond])
        .legal_if_all_are(S1)
        .unsupported_if(has_non_scalar)
        .rule("narrow-boolean", resize::narrow_boolean);
}

fn add_memory(table: &mut Table) {
    table.ops(&[FrameIndex, GlobalValue]).legal_if(|b| b.ty().is_pointer());
    table.ops(&[PtrAdd, PtrMask, AddrSpaceCast]).scalarize();
    table.ops(&[PtrAdd, PtrMask]).unsupported_if(|b| !matches!(b.width(), 32 | 64) || !ends_in_scalar(b));
    table
        .ops(&[PtrAdd])
        .legal_if(|b| b.types().all(|ty| ty.bits() == b.width()))
        .rule("resize-offset", memory::resize_offset);
    table.ops(&[PtrMask]).rule("lower-ptrmask", memory::ptrmask);
    table.ops(&[AddrSpaceCast]).rule("lower-addrspace-cast", memory::cast_address_space);
    table.ops(&[Load, ZExtLoad, SExtLoad, Store]).legal_if(memory::is_legal).unsupported_if(|b| !memory::is_plain(b));
    table
        .ops(&[Load, ZExtLoad, SExtLoad])
        .rule("scalarize-load", memory::scalarize_load)
        .rule("load-as-bytes", memory::load_as_bytes)
        .rule("widen-load", memory::widen_load)
        .rule("split-load", memory::split_load);
    table
        .ops(&[Store])
        .rule("scalarize-store", memory::scalarize_store)
        .rule("store-as-bytes", memory::store_as_bytes)
        .rule("split-store", memory::split_store);
}
