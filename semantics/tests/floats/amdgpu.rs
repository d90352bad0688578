//! AMDGPU's intrinsics and instructions, against `opt`'s folds and against values worked out from the references.

use std::fmt::Write;

use mirtv_ir::FloatFormat::Single;
use mirtv_ir::{Function, Target, parse};
use mirtv_semantics::{Inputs, run};

use crate::Kind::Float;
use crate::operands::cases;
use crate::{Kind, llvm};

const ONE: u128 = 0x3f80_0000;
const TWO: u128 = 0x4000_0000;
const MINUS_TWO: u128 = 0xc000_0000;
const QUARTER: u128 = 0x3e80_0000;
const MINUS_ZERO: u128 = 0x8000_0000;
const INFINITY: u128 = 0x7f80_0000;
const QUIET: u128 = 0x7fc0_0000;
const SIGNALLING: u128 = 0x7f80_0001;
/// 1 in the low half and -2 in the high one.
const HALVES: u128 = 0xc000_3c00;

const FLUSH: &str = "fp32-input-denormals: false, fp32-output-denormals: false";
const FLUSH_HALVES: &str = "fp64-fp16-input-denormals: false, fp64-fp16-output-denormals: false";
const GRAPHICS: &str = "ieee: false, fp32-input-denormals: false, fp32-output-denormals: false";

/// `code` reads `%a`, `%b` and `%c`, and defines `%r`.
fn function(cpu: &str, mode: &str, code: &str) -> Function {
    let head = "%a:_(s32) = COPY $vgpr0; %b:_(s32) = COPY $vgpr1; %c:_(s32) = COPY $vgpr2";
    let body = format!("  {head}; {code}; S_ENDPGM 0, implicit %r\n").replace("; ", "\n  ");
    let text = format!("name: f\nmachineFunctionInfo:\n  mode: {{{mode}}}\nbody: |\n{body}");
    parse(&text, &Target::amdgpu(cpu)).expect(&text).functions.remove(0)
}

/// A comparison is made a 0 or a 1.
fn instruction(cpu: &str, mode: &str, inst: &str) -> Function {
    let inst = format!("{inst}, implicit $mode, implicit $exec");
    let code = match inst.starts_with("V_CMP") {
        true => format!("%m:sreg_64 = {inst}; %r:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %m, implicit $exec"),
        false => format!("%r:vgpr_32 = {inst}"),
    };
    function(cpu, mode, &code)
}

/// The result, or why there is none.
fn result(function: &Function, operands: &[u128]) -> String {
    let mut inputs = Inputs::default();
    for (number, bits) in operands.iter().enumerate() {
        inputs.assign(&function.target, &format!("$vgpr{number}={bits:#x}")).unwrap();
    }
    run(function, &inputs).map_or_else(|why| why.0, |execution| execution.outputs[0].1.clone())
}

/// A processor, its mode, an instruction, its operands, and its result or a part of its refusal.
type Case<'t> = (&'t str, &'t str, &'t str, &'t [u128], &'t str);

#[track_caller]
fn all_give(cases: &[Case]) {
    let mut wrong = String::new();
    for &(cpu, mode, inst, operands, expected) in cases {
        let found = result(&instruction(cpu, mode, inst), operands);
        if found != expected && (expected.starts_with("0x") || !found.contains(expected)) {
            writeln!(wrong, "{cpu} {mode}: {inst} on {operands:x?} gives {found}, not {expected}").unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[rustfmt::skip]
fn modifiers_and_modes() {
    all_give(&[
        ("gfx900", "", "V_ADD_F32_e64 3, %a, 2, %b, 0, 0", &[ONE, MINUS_TWO], "0x3f800000"),
        ("gfx900", "", "V_ADD_F32_e64 0, %a, 0, %b, 1, 0", &[ONE, ONE], "0x3f800000"),
        ("gfx900", "", "V_MUL_F32_e64 0, %a, 0, %b, 1, 0", &[ONE, MINUS_ZERO], "0x0"),
        ("gfx900", "", "V_MUL_F32_e64 0, %a, 0, %b, 1, 0", &[ONE, QUIET], "0x0"),
        ("gfx900", "dx10-clamp: false", "V_MUL_F32_e64 0, %a, 0, %b, 1, 0", &[ONE, QUIET], "0x7fc00000"),
        ("gfx1200", "dx10-clamp: false", "V_MUL_F32_e64 0, %a, 0, %b, 1, 0", &[ONE, QUIET], "0x0"),
        ("gfx900", GRAPHICS, "V_MUL_F32_e64 0, %a, 0, %a, 0, 1", &[ONE], "0x40000000"),
        ("gfx900", GRAPHICS, "V_MUL_F32_e64 0, %a, 0, %a, 0, 2", &[ONE], "0x40800000"),
        ("gfx900", GRAPHICS, "V_MUL_F32_e64 0, %a, 0, %a, 1, 3", &[TWO], "0x3f800000"),
        ("gfx900", GRAPHICS, "V_MUL_F32_e64 0, %a, 0, %b, 0, 3", &[ONE, MINUS_ZERO], "0x0"),
        ("gfx900", FLUSH, "V_MUL_F32_e64 0, %a, 0, %a, 0, 1", &[ONE], "0x3f800000"),
        ("gfx900", "ieee: false", "V_MUL_F32_e64 0, %a, 0, %a, 0, 1", &[ONE], "0x3f800000"),
        ("gfx900", FLUSH, "V_MUL_F32_e32 %a, %b", &[ONE, MINUS_ZERO | 1], "0x80000000"),
        ("gfx900", FLUSH, "V_CMP_EQ_F32_e64 0, %a, 0, 0, 0", &[1], "0x1"),
        ("gfx900", FLUSH, "V_CMP_CLASS_F32_e64 1, %a, 16", &[1], "0x1"),
        ("gfx900", "", "V_CMP_NLT_F32_e64 0, %a, 0, %b, 0", &[QUIET, ONE], "0x1"),
        ("gfx900", "", "V_CMP_LG_F32_e64 0, %a, 0, %b, 0", &[QUIET, ONE], "0x0"),
        ("gfx900", "", "V_CMP_NEQ_F32_e64 0, %a, 0, %b, 0", &[QUIET, ONE], "0x1"),
        ("gfx900", "", "V_CMP_EQ_F32_e64 0, %a, 0, %b, 1", &[], "this clamp"),
        ("gfx900", "", "V_CVT_I32_F32_e64 0, %a, 0, 1", &[], "this omod"),
        ("gfx900", "", "V_MAC_F32_e64 0, %a, 0, %b, 1, %c, 0, 0", &[], "also the result"),
    ]);
}

#[test]
#[rustfmt::skip]
fn arithmetic_and_extremes() {
    all_give(&[
        ("gfx900", "", "V_SUBREV_F32_e32 %a, %b", &[ONE, TWO], "0x3f800000"),
        // The product is 1 + 2^-11 + 2^-24.
        ("gfx900", "", "V_FMA_F32_e64 0, %a, 0, %a, 1, %b, 0, 0", &[0x3f80_0800, ONE], "0x3a000400"),
        ("gfx900", "", "V_MAD_F32_e64 0, %a, 0, %a, 1, %b, 0, 0", &[0x3f80_0800, ONE], "0x3a000000"),
        ("gfx900", "", "V_MAC_F32_e32 %a, %b, %c", &[ONE, 1, 1], "0x0"),
        ("gfx900", "", "V_MADMK_F32 %a, 1077936128, %b", &[TWO, ONE], "0x40e00000"),
        ("gfx900", "", "V_MADAK_F32 %a, %b, 1077936128", &[TWO, ONE], "0x40a00000"),
        ("gfx900", "", "V_MAD_LEGACY_F32_e64 0, %a, 0, %b, 0, %c, 0, 0", &[1, INFINITY, TWO], "0x40000000"),
        ("gfx900", "", "V_LDEXP_F16_e64 0, %a, 0, %b, 0, 0", &[HALVES, 0xffff], "0x3800"),
        ("gfx900", "", "V_MIN_F32_e32 %a, %b", &[SIGNALLING, ONE], "0x7fc00000"),
        ("gfx900", "ieee: false", "V_MIN_F32_e32 %a, %b", &[SIGNALLING, ONE], "0x3f800000"),
        ("gfx1200", "", "V_MIN_F32_e32 %a, %b", &[SIGNALLING, ONE], "0x3f800000"),
        ("gfx1200", "", "V_MINIMUM_F32_e64 0, %a, 0, %b, 0, 0", &[QUIET, ONE], "0x7fc00000"),
        ("gfx900", "", "V_MAX_F32_e32 %a, %b", &[MINUS_ZERO, 0], "0x0"),
        ("gfx900", FLUSH, "V_MAX_F32_e32 %a, %a", &[1], "0x0"),
        ("fiji", FLUSH, "V_MAX_F32_e32 %a, %a", &[1], "0x1"),
        ("gfx1100", "", "V_MINMAX_F32_e64 0, %a, 0, %b, 0, %c, 0, 0", &[MINUS_TWO, TWO, ONE], "0x3f800000"),
        ("gfx1100", "", "V_MAXMIN_F32_e64 0, %a, 0, %b, 0, %c, 0, 0", &[MINUS_TWO, ONE, TWO], "0x3f800000"),
        ("gfx900", "", "V_MED3_F32_e64 0, %a, 0, %b, 0, %c, 0, 0", &[SIGNALLING, ONE, TWO], "0x40000000"),
        ("tahiti", "", "V_MIN_LEGACY_F32_e32 %a, %b", &[ONE, QUIET], "0x7fc00000"),
        ("tahiti", "", "V_MAX_LEGACY_F32_e32 %a, %b", &[QUIET, ONE], "0x3f800000"),
        ("tahiti", "", "V_FREXP_EXP_I32_F32_e32 %a", &[INFINITY], "0xffffffff"),
        ("tahiti", "", "V_FREXP_MANT_F32_e32 %a", &[INFINITY], "0x7fc00000"),
        ("gfx900", "", "V_RNDNE_F32_e32 %a", &[0x4020_0000], "0x40000000"),
        ("gfx900", "", "V_CEIL_F32_e64 1, %a, 0, 0", &[QUARTER], "0x80000000"),
        ("gfx900", "", "V_SIN_F32_e32 %a", &[QUARTER], "0x3f800000"),
        ("gfx900", "", "V_RCP_F32_e32 %a", &[MINUS_TWO], "0xbf000000"),
    ]);
}

#[test]
#[rustfmt::skip]
fn conversions_and_halves() {
    all_give(&[
        ("gfx900", "", "V_CVT_I32_F32_e64 1, %a, 0, 0", &[INFINITY], "0x80000000"),
        ("gfx900", "", "V_CVT_U32_F32_e32 %a", &[MINUS_TWO], "0x0"),
        ("gfx900", "", "V_CVT_I32_F32_e32 %a", &[QUIET], "0x0"),
        ("gfx900", "", "V_CVT_F32_UBYTE2_e32 %a", &[0x01ff_0203], "0x437f0000"),
        ("gfx900", "", "V_CVT_F16_I16_e32 %a", &[0xfffe], "0xc000"),
        ("gfx1030", "", "V_CVT_F16_F32_e32 %a", &[ONE], "0x????3c00"),
        ("fiji", FLUSH_HALVES, "V_CVT_F32_F16_e32 %a", &[1], "0x0"),
        ("hawaii", FLUSH_HALVES, "V_CVT_F32_F16_e32 %a", &[1], "0x33800000"),
        ("gfx900", "", "V_CVT_F32_F16_sdwa 1, %a, 0, 0, 6, 0, 5", &[HALVES], "0x40000000"),
        ("gfx900", "", "V_ADD_F16_sdwa 0, %a, 2, %a, 0, 0, 5, 0, 4, 5", &[HALVES], "0x42000000"),
        ("gfx900", "", "V_FMA_F16_gfx9_e64 4, %a, 4, %a, 0, %a, 0, 0, 0", &[HALVES], "0x????4500"),
        ("gfx900", "", "V_FMA_F16_gfx9_e64 8, %a, 0, %a, 0, %a, 0, 0, 0", &[], "this source modifier"),
        ("gfx900", "", "V_PACK_B32_F16_e64 4, %a, 1, %a, 0, 0", &[HALVES], "0xbc00c000"),
        ("gfx900", "", "V_PK_ADD_F16 10, %a, 4, %a, 0, 0, 0, 0, 0", &[HALVES], "0x4200bc00"),
        ("gfx900", "", "V_PK_MUL_F16 8, %a, 0, 14336, 1, 0, 0, 0, 0", &[HALVES], "0x3800"),
        ("gfx900", "", "V_PK_ADD_F16 8, %a, 8, 15360, 0, 0, 0, 0, 0", &[HALVES], "0xc0004000"),
        ("gfx900", "", "V_PK_ADD_U16 11, %a, 8, %b, 0, 0, 0, 0, 0", &[1, 2], "0x3"),
        ("gfx906", "", "V_FMA_MIX_F32 14, %a, 9, %a, 0, %b, 0, 0, 0", &[HALVES, ONE], "0xbf800000"),
        ("gfx906", "", "V_FMA_MIXHI_F16 0, %b, 0, %b, 8, %a, 0, %c, 0, 0", &[HALVES, ONE, 0x1234_5678], "0x40005678"),
        ("gfx900", "", "V_FMA_MIX_F32 0, %a, 0, %a, 0, %a, 0, 0, 0", &[], "this CPU does not have it"),
        ("gfx900", "", "V_ADD_F16_e64 0, %a, 0, 16896, 0, 0", &[], "no room"),
        ("gfx900", "", "V_MADAK_F32 $sgpr0, %a, 1065353216", &[], "constant bus"),
    ]);
}

#[test]
fn a_double_takes_a_literal_as_its_high_half() {
    let ceiling = |bits: u64| {
        let code = format!("%r:vreg_64 = V_CEIL_F64_e32 {bits}, implicit $mode, implicit $exec");
        result(&function("gfx900", "", &code), &[])
    };
    assert_eq!(ceiling(2.5f64.to_bits()), format!("{:#x}", 3f64.to_bits()));
    assert!(ceiling(2.1f64.to_bits()).contains("does not extend"));
}

#[test]
fn opt_folds_the_intrinsics_as_they_and_their_instructions_run() {
    const F: Kind = Float(Single);
    let rows: [(&str, &str, &[Kind], &str); 7] = [
        ("fract", "float", &[F], "V_FRACT_F32_e32 %a"),
        ("frexp.mant", "float", &[F], "V_FREXP_MANT_F32_e32 %a"),
        ("frexp.exp", "i32", &[F], "V_FREXP_EXP_I32_F32_e32 %a"),
        ("fmul.legacy", "float", &[F; 2], "V_MUL_LEGACY_F32_e32 %a, %b"),
        ("fma.legacy", "float", &[F; 3], "V_FMA_LEGACY_F32_e64 0, %a, 0, %b, 0, %c, 0, 0"),
        ("fmed3", "float", &[F; 3], "V_MED3_F32_e64 0, %a, 0, %b, 0, %c, 0, 0"),
        ("cvt.pkrtz", "<2 x half>", &[F; 2], "V_CVT_PKRTZ_F16_F32_e32 %a, %b"),
    ];
    for (name, ty, kinds, inst) in rows {
        // `opt` takes a signalling NaN in `minnum` for a quiet one.
        let signals = |bits: &u128| Single.is_nan(*bits) && bits & Single.quiet_bit() == 0;
        // Its folds of a median follow now one reference and now the other.
        let is_disputed = |case: &[u128]| name == "fmed3" && case.contains(&0) && case.contains(&MINUS_ZERO);
        let is_judged = |case: &Vec<u128>| !case.iter().any(signals) && !is_disputed(case);
        let cases = Vec::from_iter(cases(kinds).into_iter().filter(is_judged).step_by(3));
        let Some(folded) = folds(name, ty, &cases) else { return };
        let registers = ["%a", "%b", "%c"][..kinds.len()].join(", ");
        let call = format!("%r:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.{name}), {registers}");
        let ours = [function("gfx1030", "", &call), instruction("gfx1030", "", inst)];
        assert!(folded.len() == cases.len() && cases.len() > 50, "{name}");
        for ((case, theirs), function) in cases.iter().zip(folded).flat_map(|it| ours.iter().map(move |f| (it, f))) {
            let found = u32::from_str_radix(&result(function, case)[2..], 16).unwrap();
            assert_eq!(alike(ty, found), alike(ty, theirs), "{name} of {case:x?}");
        }
    }
}

fn folds(name: &str, ty: &str, cases: &[Vec<u128>]) -> Option<Vec<u32>> {
    let mut module = "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned();
    for (number, case) in cases.iter().enumerate() {
        let operands = Vec::from_iter(case.iter().map(|bits| format!("float bitcast (i32 {bits} to float)")));
        let call = format!("%r = call {ty} @llvm.amdgcn.{name}({})", operands.join(", "));
        writeln!(module, "define i32 @f{number}() {{\n{call}\n%b = bitcast {ty} %r to i32\nret i32 %b\n}}").unwrap();
    }
    let folded = llvm("opt-22", &["-S", "-mcpu=gfx1030", "-passes=instcombine"], &module, "")?;
    let returned = folded.lines().filter_map(|line| line.strip_prefix("  ret i32 "));
    Some(returned.map(|value| value.parse::<i32>().expect(name) as u32).collect())
}

/// One NaN for all.
fn alike(ty: &str, bits: u32) -> u32 {
    let half = |bits: u32| if bits & 0x7fff > 0x7c00 { 0x7e00 } else { bits & 0xffff };
    match ty {
        "float" if Single.is_nan(bits.into()) => QUIET as u32,
        "<2 x half>" => half(bits >> 16) << 16 | half(bits),
        _ => bits,
    }
}
