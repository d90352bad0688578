//! Each generic opcode on floats beside the LLVM IR that means the same.
//!
//! The operands are still integers. A twin's IR has `%x`, `%y` and `%z`, which are their bits as floats of the type `$F`.

use mirtv_ir::{FloatFormat, FloatPred, Op};
use num_bigint::BigInt;

use super::table::{Leeway, Twin, twin};

const ALL: &[u32] = &[16, 32, 64, 128];
/// `opt` leaves some opcodes to `lli`, which has no library for an fp128.
const SHORT: &[u32] = &[16, 32, 64];
const SINGLE: &[u32] = &[32];

/// Opcodes that IR does not have, and those whose value only a math library knows.
pub(super) fn lacks_twin(op: Op) -> bool {
    use Op::*;
    matches!(op, FMinNumIeee | FMaxNumIeee | FPow | FPowI | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10)
        || matches!(op, FSin | FCos | FSinCos | FTan | FAsin | FAcos | FAtan | FAtan2 | FSinh | FCosh | FTanh)
}

pub(super) fn twins() -> Vec<Twin> {
    [arithmetic, parts, order, flags, conversions, reductions].iter().flat_map(|family| family()).collect()
}

pub(super) fn format(width: u32) -> Option<FloatFormat> {
    FloatFormat::of(mirtv_ir::Type::scalar(width))
}

/// The floats of `width`. A twin of several operands gets only the first.
pub(super) fn edges(width: u32, operands: usize) -> Vec<BigInt> {
    let format = format(width).unwrap();
    let (sign, infinity, least_normal) = (format.sign_bit(), format.infinity(), 1 << format.fraction_bits());
    let number = |value: f64| format.nearest(value);
    let mut bits = vec![0, sign, 1, sign | least_normal, infinity - 1, infinity, sign | infinity, format.quiet_nan()];
    bits.extend([infinity | 1, number(1.0), number(1.0) + 1, number(-2.5), number(0.1)]);
    if operands == 1 {
        let last_with_fraction = number(2f64.powi(format.fraction_bits() as i32)) - 1;
        bits.extend([least_normal - 1, sign | 1, sign | infinity | 2, number(0.5) - 1, last_with_fraction]);
        bits.extend(
            [0.5, -0.5, 1.5, 3.5, -1.0, 127.5, 128.0, -128.5, -129.0, 255.5, 256.0, 65520.0, 1e-7, 3e9].map(number),
        );
        // At and just past the middle between two halves.
        bits.extend([0, 1].map(|past| number(1.0 + 2f64.powi(-11)) + past));
    }
    bits.into_iter().map(BigInt::from).collect()
}

/// `mir` and `ir` leave an integer of the type `ty` in `%r`.
fn reading(ty: &'static str, mir: impl Into<String>, ir: impl AsRef<str>) -> Twin {
    let mir = mir.into();
    let casts = [("%a", "%x"), ("%b", "%y"), ("%c", "%z")].into_iter().filter(|(bits, _)| mir.contains(bits));
    let casts: String = casts.map(|(bits, float)| format!("{float} = bitcast $T {bits} to $F;")).collect();
    Twin { takes_floats: true, ..twin(ty, mir, casts + ir.as_ref()).at(ALL) }
}

/// One instruction, and IR that leaves the same float in `%v`.
fn steps(mir: impl AsRef<str>, ir: impl AsRef<str>) -> Twin {
    let (mir, ir) = (format!("%r:_($T) = {}", mir.as_ref()), format!("{};%r = bitcast $F %v to $T", ir.as_ref()));
    reading("$T", mir, ir).with(Leeway::Nan)
}

fn same(mir: impl AsRef<str>, ir: impl AsRef<str>) -> Twin {
    steps(mir, format!("%v = {}", ir.as_ref()))
}

/// An opcode and the intrinsic on as many floats.
fn call(op: Op, name: &str) -> Twin {
    let count = (0..3).filter(|&at| op.takes_float(at)).count();
    let (mir, ir) = (["%a", "%b", "%c"][..count].join(", "), ["$F %x", "$F %y", "$F %z"][..count].join(", "));
    same(format!("{op} {mir}"), format!("call $F @llvm.{name}({ir})"))
}

fn arithmetic() -> Vec<Twin> {
    use Op::*;
    let mut twins = Vec::new();
    for name in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        let (opcode, ir) = (name.to_uppercase(), format!("{name} $F %x, %y"));
        twins.push(same(format!("G_{opcode} %a, %b"), &ir));
        twins.push(same(format!("nofpexcept G_STRICT_{opcode} %a, %b"), ir).at(SINGLE));
    }
    let roundings = [(FCeil, "ceil"), (FFloor, "floor"), (FRint, "rint"), (FNearbyInt, "nearbyint")];
    let intrinsics = [(IntrinsicTrunc, "trunc"), (IntrinsicRound, "round"), (IntrinsicRoundEven, "roundeven")];
    let others = [(FSqrt, "sqrt"), (FCanonicalize, "canonicalize")];
    twins.extend(roundings.into_iter().chain(intrinsics).chain(others).map(|(op, name)| call(op, name).at(SHORT)));
    twins.extend([
        same("G_FNEG %a", "fneg $F %x").with(Leeway::None),
        call(FAbs, "fabs").with(Leeway::None),
        call(FCopySign, "copysign").with(Leeway::None),
        call(Fma, "fma"),
        steps("G_FMAD %a, %b, %c", "%m = fmul $F %x, %y;%v = fadd $F %m, %z").at(SINGLE),
        same("nofpexcept G_STRICT_FMA %a, %b, %c", "call $F @llvm.fma($F %x, $F %y, $F %z)").at(SINGLE),
        same("nofpexcept G_STRICT_FSQRT %a", "call $F @llvm.sqrt($F %x)").at(SINGLE),
        same("G_FCONSTANT $F -1.250000e+00", "fneg $F 1.25").at(SHORT),
    ]);
    twins
}

/// The opcodes that join a float from two parts, or split it.
fn parts() -> Vec<Twin> {
    // `%b` is an integer here, of which the low bits are the exponent.
    let scaled = |inst: &str| {
        let mir = "%h:_(s8) = G_TRUNC %b;%n:_(s8) = G_CONSTANT i8 -25;%k:_(s8) = G_ADD %h, %n;%e:_(s32) = G_SEXT %k";
        let ir = "%h = trunc $T %b to i8;%k = add i8 %h, -25;%e = sext i8 %k to i32";
        let twin = steps(format!("{inst} %a, %e"), format!("{ir};%v = call $F @llvm.ldexp($F %x, i32 %e)"));
        let mir = format!("{mir};{}", twin.mir);
        Twin { mir, ..twin }
    };
    let float_of = |inst: &str, name: &str, pair: &str, result: usize| {
        let ir = format!("%o = call {pair} @llvm.{name}($F %x);%v = extractvalue {pair} %o, {result}");
        Twin { result, ..reading("$T", inst, ir + ";%r = bitcast $F %v to $T").with(Leeway::Nan) }
    };
    let exponent = "%o = call {$F, i32} @llvm.frexp($F %x);%r = extractvalue {$F, i32} %o, 1";
    vec![
        scaled("G_FLDEXP"),
        scaled("nofpexcept G_STRICT_FLDEXP").at(SINGLE),
        float_of("%r:_($T), %e:_(s32) = G_FFREXP %a", "frexp", "{$F, i32}", 0),
        Twin { result: 1, ..reading("i32", "%f:_($T), %r:_(s32) = G_FFREXP %a", exponent) },
        float_of("%r:_($T), %w:_($T) = G_FMODF %a", "modf", "{$F, $F}", 0).at(&[32, 64]),
        float_of("%f:_($T), %r:_($T) = G_FMODF %a", "modf", "{$F, $F}", 1).at(&[32, 64]),
    ]
}

fn order() -> Vec<Twin> {
    use Op::*;
    let mut twins = Vec::new();
    for pred in FloatPred::ALL.map(FloatPred::name) {
        let mir = format!("%r:_($B) = G_FCMP floatpred({pred}), %a, %b");
        let widths = if pred == "ule" { ALL } else { SINGLE };
        twins.push(reading("$B", mir, format!("%r = fcmp {pred} $F %x, %y")).at(widths));
    }
    for mask in (0..10).map(|bit| 1 << bit).chain([0, 0x3ff, 0x2a5]) {
        let ir = format!("%r = call i1 @llvm.is.fpclass($F %x, i32 {mask})");
        twins.push(reading("$B", format!("%r:_($B) = G_IS_FPCLASS %a, {mask}"), ir));
    }
    let exact =
        [(FMinimum, "minimum"), (FMaximum, "maximum"), (FMinimumNum, "minimumnum"), (FMaximumNum, "maximumnum")];
    twins.extend(exact.map(|(op, name)| call(op, name).at(&[16, 64])));
    twins.extend(
        [(FMinNum, "minnum"), (FMaxNum, "maxnum")].map(|(op, name)| call(op, name).with(Leeway::Order).at(&[16, 64])),
    );
    twins
}

fn flags() -> Vec<Twin> {
    let flagged = |flag: &str, classes: u32| {
        let tests = ["%x", "%y", "%m"].map(|it| format!("{it}.is = call i1 @llvm.is.fpclass($F {it}, i32 {classes});"));
        let ir = format!(
            "%m = fmul $F %x, %y;{}%o = or i1 %x.is, %y.is;%p = or i1 %o, %m.is;%v = select i1 %p, $F poison, $F %m",
            tests.concat()
        );
        steps(format!("{flag} G_FMUL %a, %b"), ir).at(SINGLE)
    };
    let negative = "%f = uitofp $T %a to float;%v = bitcast float %f to i32;%p = icmp slt $T %a, 0;%r = select i1 %p, i32 poison, i32 %v";
    vec![flagged("nnan", 0x3), flagged("ninf", 0x204), twin("i32", "%r:_(s32) = nneg G_UITOFP %a", negative)]
}

fn conversions() -> Vec<Twin> {
    let mut twins = Vec::new();
    let formats = [("i16", "half"), ("i32", "float"), ("i64", "double"), ("i128", "fp128")];
    for (at, (ty, float)) in formats.into_iter().enumerate() {
        let mir = |inst: &str| format!("%r:_(s{}) = {inst}", &ty[1..]);
        let ir = |cast: &str| format!("%v = {cast} to {float};%r = bitcast {float} %v to {ty}");
        twins.push(reading(ty, mir("G_FPEXT %a"), ir("fpext $F %x")).with(Leeway::Nan).at(&ALL[..at]));
        twins.push(reading(ty, mir("G_FPTRUNC %a"), ir("fptrunc $F %x")).with(Leeway::Nan).at(&ALL[at + 1..]));
        twins.push(twin(ty, mir("G_SITOFP %a"), ir("sitofp $T %a")));
        twins.push(twin(ty, mir("G_UITOFP %a"), ir("uitofp $T %a")));
    }
    // `lli` takes a constrained operation's direction on trust, and always rounds to the nearest.
    let nearest = "%v = fptrunc $F %x to half;%r = bitcast half %v to i16";
    twins.push(reading("i16", "%r:_(s16) = G_INTRINSIC_FPTRUNC_ROUND %a, 1", nearest).with(Leeway::Nan).at(&[32, 64]));
    for ty in ["i8", "i32", "i65"] {
        for name in ["fptosi", "fptoui"] {
            let mir = |suffix: &str| format!("%r:_(s{}) = G_{}{suffix} %a", &ty[1..], name.to_uppercase());
            twins.push(reading(ty, mir(""), format!("%r = {name} $F %x to {ty}")));
            twins.push(reading(ty, mir("_SAT"), format!("%r = call {ty} @llvm.{name}.sat($F %x)")));
        }
    }
    for (op, name) in [(Op::LRound, "lround"), (Op::LlRound, "llround"), (Op::LRint, "lrint"), (Op::LlRint, "llrint")] {
        let (mir, ir) = (format!("%r:_(s64) = {op} %a"), format!("%r = call i64 @llvm.{name}($F %x)"));
        twins.push(reading("i64", mir, ir).with(Leeway::Range).at(&[32, 64]));
    }
    twins
}

fn reductions() -> Vec<Twin> {
    let reduce = |inst: &str, name: &str, start: &str| {
        let lanes = "%u = insertelement <2 x $F> poison, $F %x, i32 0;%w = insertelement <2 x $F> %u, $F %y, i32 1";
        let ir =
            format!("{lanes};%v = call $F @llvm.vector.reduce.{name}({start}<2 x $F> %w);%r = bitcast $F %v to $T");
        reading("$T", format!("%w:_(<2 x $T>) = G_BUILD_VECTOR %a, %b;%r:_($T) = G_VECREDUCE_{inst}"), ir)
            .with(Leeway::Nan)
            .at(SINGLE)
    };
    vec![
        reduce("SEQ_FADD %c, %w", "fadd", "$F %z, "),
        reduce("SEQ_FMUL %c, %w", "fmul", "$F %z, "),
        reduce("FADD %w", "fadd", "$F -0.0, "),
        reduce("FMUL %w", "fmul", "$F 1.0, "),
        reduce("FMIN %w", "fmin", "").with(Leeway::Order),
        reduce("FMAX %w", "fmax", "").with(Leeway::Order),
        reduce("FMINIMUM %w", "fminimum", ""),
        reduce("FMAXIMUM %w", "fmaximum", ""),
    ]
}
