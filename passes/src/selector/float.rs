//! Selection of float instructions, all for the vector unit and in their long encoding, with no modifiers.

use mirtv_ir::Op::*;
use mirtv_ir::{Flags, FloatFormat, Inst, Operand, RegFlags, Type, VReg};

use super::conditions::{all_in, is_divergent};
use super::emit::{OFF, OP_SEL_HI, exec, implicit, new_reg, result_bank};
use crate::Builder;
use crate::cpu::{Bank, Cpu, S1, S16, S32, S64, V2S16};
use crate::table::Table;

// How many immediates follow the sources of each kind of instruction.
const CLAMP: usize = 1;
const CLAMP_OMOD: usize = 2;
const CLAMP_OMOD_OP_SEL: usize = 3;
/// `clamp`, `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi`.
const PACKED_CONTROLS: usize = 5;

pub(super) fn add_floats(table: &mut Table, cpu: Cpu) {
    let is_native_comparison = |b: &Builder| is_divergent(b, &[S1, S32, S32]) || is_divergent(b, &[S1, S64, S64]);
    table.ops(&[FAdd, FMul]).only_if(cpu.has_gfx9(), |set| set.rule_if("select-packed-float", is_packed, packed));
    table.ops(&[FAdd, FSub, FMul, Fma, FLdexp, FMinNumIeee, FMaxNumIeee]).rule_if("select-float", is_in_vgprs, alu);
    table.ops(&[IntrinsicTrunc, FFloor, FCeil, IntrinsicRoundEven]).rule_if("select-float", is_in_vgprs, alu);
    table.ops(&[FCanonicalize]).rule_if("select-canonicalize", is_in_vgprs, canonicalize);
    table.ops(&[FpExt, FpTrunc, FpToSi, FpToUi, SiToFp, UiToFp]).rule_if("select-conversion", is_in_vgprs, convert);
    table.ops(&[FCmp]).rule_if("select-float-compare", is_native_comparison, compare);
}

/// Whether the instruction has only scalars of 16, 32 or 64 bits, all in vgprs.
fn is_in_vgprs(b: &Builder) -> bool {
    b.types().all(|ty| matches!(ty, S16 | S32 | S64)) && all_in(b, Bank::Vgpr)
}

fn is_packed(b: &Builder) -> bool {
    is_divergent(b, &[V2S16; 3])
}

fn alu(b: &Builder) -> Option<VReg> {
    let cpu = b.cpu();
    let stem = match (b.op(), b.ty()) {
        (_, S16) if !cpu.has_gfx8() => return None,
        (Fma, S16) if cpu.has_gfx9() => return Some(select_as(b, "V_FMA_F16_gfx9_e64", sources(b), CLAMP_OMOD_OP_SEL)),
        (FAdd, _) => "ADD",
        (FSub, S16 | S32) if bug!(b, FsubOperandsReversed) => "SUBREV",
        (FSub, S16 | S32) => "SUB",
        (FMul, _) => "MUL",
        (Fma, _) => "FMA",
        (_, S16) => return None,
        (FMinNumIeee, _) => "MIN",
        (FMaxNumIeee, _) => "MAX",
        (FLdexp, _) if b.types().last() == Some(S32) => "LDEXP",
        (_, S64) if !cpu.has_gfx8() => return None,
        (IntrinsicTrunc, _) => "TRUNC",
        (FFloor, _) => "FLOOR",
        (FCeil, _) => "CEIL",
        (IntrinsicRoundEven, _) => "RNDNE",
        _ => return None,
    };
    Some(select_as(b, &format!("V_{stem}_F{}_e64", b.width()), sources(b), CLAMP_OMOD))
}

/// A product with 1 makes a NaN quiet, and flushes a denormal if the mode says so.
fn canonicalize(b: &Builder) -> Option<VReg> {
    let one = FloatFormat::of(b.ty()).filter(|_| b.ty() != S16)?.nearest(1.0);
    let sources = [OFF, Operand::Imm(one as i64)].into_iter().chain(sources(b));
    Some(select_as(b, &format!("V_MUL_F{}_e64", b.width()), sources.collect(), CLAMP_OMOD))
}

fn packed(b: &Builder) -> VReg {
    let sources = b.uses().flat_map(|x| [OP_SEL_HI, x.into()]).collect();
    select_as(b, if b.op() == FAdd { "V_PK_ADD_F16" } else { "V_PK_MUL_F16" }, sources, PACKED_CONTROLS)
}

fn convert(b: &Builder) -> Option<VReg> {
    let op = b.op();
    let is_signed = op.is_signed() || bug!(b, UnsignedConversionIsSigned);
    let name = |is_float: bool, ty: Type| match (is_float, is_signed) {
        (true, _) => Some(format!("F{}", ty.bits())),
        (false, true) => (ty == S32).then(|| "I32".to_owned()),
        (false, false) => (ty == S32).then(|| "U32".to_owned()),
    };
    let (to, from) = (name(op.gives_float(0), b.ty())?, name(op.takes_float(0), b.source_type())?);
    // A half converts only to and from a float.
    if b.types().any(|ty| ty == S16) && !matches!((&*to, &*from), ("F16", "F32") | ("F32", "F16")) {
        return None;
    }
    // An integer source has no modifiers.
    let sources = if op.takes_float(0) { sources(b) } else { vec![b.source().into()] };
    Some(select_as(b, &format!("V_CVT_{to}_{from}_e64"), sources, CLAMP_OMOD))
}

fn compare(b: &Builder) -> VReg {
    /// By the number of the predicate. One that holds of NaNs is the negation of one that does not.
    const RELATIONS: [&str; 16] =
        ["F", "EQ", "GT", "GE", "LT", "LE", "LG", "O", "U", "NLG", "NLE", "NLT", "NGE", "NGT", "NEQ", "TRU"];
    let relation = match RELATIONS[b.float_pred() as usize] {
        "NEQ" if bug!(b, NotEqualIsOrdered) => "LG",
        relation => relation,
    };
    select_as(b, &format!("V_CMP_{relation}_F{}_e64", b.source_type().bits()), sources(b), CLAMP)
}

/// Each operand, after its modifiers.
fn sources(b: &Builder) -> Vec<Operand> {
    b.uses().flat_map(|x| [OFF, x.into()]).collect()
}

/// The instruction at hand as `opcode`. After its sources come `controls` immediates, all off.
fn select_as(b: &Builder, opcode: &str, sources: Vec<Operand>, controls: usize) -> VReg {
    let result = new_reg(b, result_bank(b), b.ty().bits());
    let operands = sources.into_iter().chain(vec![OFF; controls]).chain([implicit("mode", RegFlags::empty()), exec()]);
    b.push(Inst { flags: Flags::NOFPEXCEPT, ..Inst::new(opcode, [result.into()], operands) });
    result
}
