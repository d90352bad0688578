//! Each generic opcode beside the LLVM IR that means the same.

use mirtv_ir::{Op, Pred};
use num_bigint::BigInt;

use super::{Answer, Case, floats};

/// Two programs that leave the same value in `%r`, given `%a`, `%b` and `%c` of the type `$T`.
/// `$N` is its width; `$D` and `$Q` are twice and four times as wide, and `$B` is one bit. `;` ends a line.
pub(super) struct Twin {
    pub mir: String,
    pub ir: String,
    /// The type of `%r`.
    pub ty: &'static str,
    /// Which result of the last MIR instruction is `%r`.
    pub result: usize,
    pub widths: &'static [u32],
    /// Whether the operands are the bits of floats, whose type is `$F`.
    pub takes_floats: bool,
    pub leeway: Leeway,
}

/// What the LangRef leaves open, so that two right answers may differ.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leeway {
    None,
    /// We round down, and LLVM may round up.
    Rounding,
    /// The sign and the payload of a NaN.
    Nan,
    /// Those, which of two zeros is less, and what comes of a signalling NaN.
    Order,
    /// The integer for a float that is beyond 64 bits.
    Range,
}

const ALL: &[u32] = &[1, 7, 32, 65, 128];
const WIDE: &[u32] = &[7, 32, 65];
const NARROW: &[u32] = &[7, 32];

impl Twin {
    pub(super) fn at(self, widths: &'static [u32]) -> Twin {
        Twin { widths, ..self }
    }

    pub(super) fn with(self, leeway: Leeway) -> Twin {
        Twin { leeway, ..self }
    }
}

impl Case<'_> {
    pub(super) fn agrees(&self, ours: &Answer, theirs: &Answer) -> bool {
        match (self.twin.leeway, ours, theirs) {
            (Leeway::Rounding, Some(ours), Some(theirs)) => {
                ours == theirs || (ours + 1) % (BigInt::from(1) << self.width) == *theirs
            }
            // Overflow is undefined behaviour, which `lli` does not show.
            (Leeway::Rounding, None, Some(_)) => !self.twin.mir.contains("SAT"),
            (Leeway::Nan | Leeway::Order, Some(ours), Some(theirs)) => self.floats_agree(ours, theirs),
            (Leeway::Range, Some(_), Some(_)) if self.is_out_of_range() => true,
            _ => ours == theirs,
        }
    }

    fn is_out_of_range(&self) -> bool {
        let format = floats::format(self.width).unwrap();
        u128::try_from(&self.operands[0].1).unwrap() & !format.sign_bit() >= format.nearest(2f64.powi(63))
    }

    fn floats_agree(&self, ours: &BigInt, theirs: &BigInt) -> bool {
        let format = floats::format(self.twin.ty[1..].parse().unwrap_or(self.width)).unwrap();
        let bits = |value: &BigInt| u128::try_from(value).unwrap();
        let operands = || self.operands.iter().map(|(_, value)| bits(value));
        let is_open = || {
            operands().any(|it| format.is_nan(it) && it & format.quiet_bit() == 0)
                || operands().chain([bits(ours)]).all(|it| it & !format.sign_bit() == 0)
        };
        ours == theirs
            || format.is_nan(bits(ours)) && format.is_nan(bits(theirs))
            || self.twin.leeway == Leeway::Order && is_open()
    }
}

pub(super) fn twin(ty: &'static str, mir: impl Into<String>, ir: impl Into<String>) -> Twin {
    let (mir, ir): (String, String) = (mir.into(), ir.into());
    // In one bit, -1 / -1 overflows, but `opt` folds it as a division by 1 first.
    let widths = if ir.contains("= sdiv ") || ir.contains("= srem ") { &ALL[1..] } else { ALL };
    Twin { mir, ir, ty, result: 0, widths, takes_floats: false, leeway: Leeway::None }
}

/// One instruction on each side, with a result of the operands' type.
fn same(mir: impl AsRef<str>, ir: impl AsRef<str>) -> Twin {
    twin("$T", format!("%r:_($T) = {}", mir.as_ref()), format!("%r = {}", ir.as_ref()))
}

/// `ir` leaves the value in `%v`, and in `%p` whether it is poison.
fn guarded(mir: impl AsRef<str>, ir: impl AsRef<str>) -> Twin {
    twin("$T", format!("%r:_($T) = {}", mir.as_ref()), format!("{};%r = select i1 %p, $T poison, $T %v", ir.as_ref()))
}

fn generic(name: &str) -> String {
    format!("G_{}", name.replace('.', "").to_uppercase())
}

/// Opcodes with no twin in IR, or one whose value is not fixed by constants alone.
pub(super) fn lacks_twin(op: Op) -> bool {
    use Op::*;
    let elsewhere = ["G_AMDGPU_", "G_INDEXED_", "G_MEM", "G_ASSERT_"].iter().any(|start| op.name().starts_with(start));
    elsewhere
        || floats::lacks_twin(op)
        || !op.name().starts_with("G_")
        || matches!(op, ImplicitDef | Constant | AnyExt | AddrSpaceCast | VScale | StepVector | SplatVector)
        || matches!(op, FrameIndex | GlobalValue | ConstantPool | Load | ZExtLoad | SExtLoad | Store | Bzero)
}

pub(super) fn twins() -> Vec<Twin> {
    [plain, flags, overflow, widened, conversions, vectors, fixed_point, floats::twins]
        .iter()
        .flat_map(|family| family())
        .collect()
}

fn plain() -> Vec<Twin> {
    let mut twins = Vec::new();
    for name in ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"] {
        twins.push(same(format!("{} %a, %b", generic(name)), format!("{name} $T %a, %b")));
    }
    for name in ["umin", "umax", "smin", "smax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"] {
        twins.push(same(format!("{} %a, %b", generic(name)), format!("call $T @llvm.{name}($T %a, $T %b)")));
    }
    for name in ["ushl.sat", "sshl.sat"] {
        let ir = format!("%v = call $T @llvm.{name}($T %a, $T %b);%p = icmp uge $T %b, $N");
        twins.push(guarded(format!("{} %a, %b", generic(name)), ir).at(WIDE));
    }
    for name in ["ucmp", "scmp"] {
        twins.push(same(format!("{} %a, %b", generic(name)), format!("call $T @llvm.{name}($T %a, $T %b)")).at(WIDE));
    }
    for (name, rotate) in [("fshl", "G_ROTL"), ("fshr", "G_ROTR")] {
        twins.push(same(format!("{} %a, %b, %c", generic(name)), format!("call $T @llvm.{name}($T %a, $T %b, $T %c)")));
        twins.push(same(format!("{rotate} %a, %b"), format!("call $T @llvm.{name}($T %a, $T %a, $T %b)")));
    }
    for name in ["ctlz", "cttz"] {
        for (suffix, poison) in [("", false), ("_ZERO_UNDEF", true), ("_ZERO_POISON", true)] {
            twins.push(same(
                format!("{}{suffix} %a", generic(name)),
                format!("call $T @llvm.{name}($T %a, i1 {poison})"),
            ));
        }
    }
    for pred in Pred::ALL.map(Pred::name) {
        let mir = format!("%r:_($B) = G_ICMP intpred({pred}), %a, %b");
        twins.push(twin("$B", mir, format!("%r = icmp {pred} $T %a, %b")).at(&[1, 65]));
    }
    for (sign, letter) in [("u", "U"), ("s", "S")] {
        let mir = |results: [&str; 2]| format!("{}:_($T), {}:_($T) = G_{letter}DIVREM %a, %b", results[0], results[1]);
        twins.push(twin("$T", mir(["%r", "%x"]), format!("%r = {sign}div $T %a, %b")));
        twins.push(Twin { result: 1, ..twin("$T", mir(["%x", "%r"]), format!("%r = {sign}rem $T %a, %b")) });
    }
    twins.extend([
        same("G_ABS %a", "call $T @llvm.abs($T %a, i1 false)"),
        same("G_CTPOP %a", "call $T @llvm.ctpop($T %a)"),
        same("G_BITREVERSE %a", "call $T @llvm.bitreverse($T %a)"),
        same("G_BSWAP %a", "call $T @llvm.bswap($T %a)").at(&[16, 48, 128]),
        same("G_FREEZE %a", "freeze $T %a"),
        same("G_CONSTANT_FOLD_BARRIER %a", "bitcast $T %a to $T"),
        twin(
            "$T",
            "%k:_($B) = G_ICMP intpred(slt), %a, %b;%s:_($T) = G_SHL %a, %b;%r:_($T) = G_SELECT %k, %s, %b",
            "%k = icmp slt $T %a, %b;%s = shl $T %a, %b;%r = select i1 %k, $T %s, $T %b",
        ),
        twin(
            "$T",
            "%k:_($B) = G_ICMP intpred(ult), %a, %b;G_BRCOND %k, %bb.2;bb.1:;G_BR %bb.2;bb.2:;\
             %r:_($T) = G_PHI %a, %bb.0, %b, %bb.1",
            "%k = icmp ult $T %a, %b;br i1 %k, label %j, label %e;e:;br label %j;j:;%r = phi $T [%a, %0], [%b, %e]",
        )
        .at(&[7]),
    ]);
    twins
}

fn flags() -> Vec<Twin> {
    let mut twins = Vec::new();
    let flagged = |flag: &str, name: &str, poison: String| {
        guarded(format!("{flag} {} %a, %b", generic(name)), format!("%v = {name} $T %a, %b;{poison}"))
    };
    for name in ["add", "sub", "mul"] {
        for (flag, sign) in [("nuw", "u"), ("nsw", "s")] {
            let call = format!("%o = call {{$T, i1}} @llvm.{sign}{name}.with.overflow($T %a, $T %b)");
            twins.push(flagged(flag, name, call + ";%p = extractvalue {$T, i1} %o, 1"));
        }
    }
    let undone = [("nuw", "shl", "lshr"), ("nsw", "shl", "ashr"), ("exact", "lshr", "shl"), ("exact", "ashr", "shl")];
    for (flag, name, undo) in undone.into_iter().chain([("exact", "udiv", "mul"), ("exact", "sdiv", "mul")]) {
        twins.push(flagged(flag, name, format!("%u = {undo} $T %v, %b;%p = icmp ne $T %u, %a")));
    }
    twins.push(flagged("disjoint", "or", "%u = and $T %a, %b;%p = icmp ne $T %u, 0".into()));
    for (flag, extend) in [("nuw", "zext"), ("nsw", "sext")] {
        let ir = format!("%v = trunc $T %a to i3;%u = {extend} i3 %v to $T;%p = icmp ne $T %u, %a");
        let mir = format!("%r:_(s3) = {flag} G_TRUNC %a");
        twins.push(twin("i3", mir, ir + ";%r = select i1 %p, i3 poison, i3 %v").at(WIDE));
    }
    let negative = "%v = zext $T %a to $D;%p = icmp slt $T %a, 0;%r = select i1 %p, $D poison, $D %v";
    let signs = "%v = icmp ult $T %a, %b;%u = xor $T %a, %b;%p = icmp slt $T %u, 0;%r = select i1 %p, i1 poison, i1 %v";
    twins.push(twin("$D", "%r:_($D) = nneg G_ZEXT %a", negative));
    twins.push(twin("$B", "%r:_($B) = samesign G_ICMP intpred(ult), %a, %b", signs));
    twins
}

fn overflow() -> Vec<Twin> {
    let mut twins = Vec::new();
    let mut both = |before: &str, inst: String, ir: [String; 2], widths| {
        let [value, flag] = ir;
        twins.push(twin("$T", format!("{before}%r:_($T), %x:_($B) = {inst}"), value).at(widths));
        twins.push(Twin { result: 1, ..twin("$B", format!("{before}%x:_($T), %r:_($B) = {inst}"), flag).at(widths) });
    };
    for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        let call = format!("%o = call {{$T, i1}} @llvm.{name}.with.overflow($T %a, $T %b)");
        both(
            "",
            format!("{}O %a, %b", generic(name)),
            [0, 1].map(|at| format!("{call};%r = extractvalue {{$T, i1}} %o, {at}")),
            ALL,
        );
    }
    for (name, extend) in [("uadd", "zext"), ("sadd", "sext"), ("usub", "zext"), ("ssub", "sext")] {
        let step = &name[1..];
        let exact = format!(
            "%x = {extend} $T %a to $D;%y = {extend} $T %b to $D;%k = trunc $T %c to i1;%z = zext i1 %k to $D;\
             %s = {step} $D %x, %y;%t = {step} $D %s, %z;%v = trunc $D %t to $T;%u = {extend} $T %v to $D"
        );
        let ir = ["%r = or $T %v, 0", "%r = icmp ne $D %t, %u"].map(|last| format!("{exact};{last}"));
        both("%k:_($B) = G_TRUNC %c;", format!("{}E %a, %b, %k", generic(name)), ir, WIDE);
    }
    twins
}

/// Opcodes that LLVM defines by arithmetic at twice the width.
fn widened() -> Vec<Twin> {
    let mut twins = Vec::new();
    for (sign, extend) in [("U", "zext"), ("S", "sext")] {
        for (name, steps) in [
            (format!("{sign}MULH"), "%s = mul $D %x, %y;%t = lshr $D %s, $N"),
            (format!("{sign}AVGFLOOR"), "%s = add $D %x, %y;%t = lshr $D %s, 1"),
            (format!("{sign}AVGCEIL"), "%s = add $D %x, %y;%u = add $D %s, 1;%t = lshr $D %u, 1"),
            (format!("ABD{sign}"), "%s = sub $D %x, %y;%t = call $D @llvm.abs($D %s, i1 false)"),
        ] {
            let ir = format!("%x = {extend} $T %a to $D;%y = {extend} $T %b to $D;{steps};%r = trunc $D %t to $T");
            twins.push(twin("$T", format!("%r:_($T) = G_{name} %a, %b"), ir));
        }
    }
    for (name, shift) in [("G_UBFX", "lshr"), ("G_SBFX", "ashr")] {
        // Out of range, or with no bits, one of the shifts is by the width or more.
        let ir = format!(
            "%x = zext $T %b to $D;%y = zext $T %c to $D;%e = add $D %x, %y;%p = icmp ugt $D %e, $N;\
             %h = sub $T $N, %c;%l = sub $T %h, %b;%u = shl $T %a, %l;%v = {shift} $T %u, %h"
        );
        twins.push(guarded(format!("{name} %a, %b, %c"), ir).at(WIDE));
    }
    twins
}

fn conversions() -> Vec<Twin> {
    let narrow =
        |mir: &str, ir: &str| twin("i3", format!("%r:_(s3) = {mir}"), format!("{ir};%r = trunc $T %v to i3")).at(WIDE);
    let clamp = |low: i32, high: i32| {
        format!("%u = call $T @llvm.smax($T %a, $T {low});%v = call $T @llvm.smin($T %u, $T {high})")
    };
    let pointer = |inst: &str, ir: &str| {
        let mir = format!("%p:_(p0) = G_INTTOPTR %a;%q:_(p0) = {inst} %p, %b;%r:_($T) = G_PTRTOINT %q");
        twin("$T", mir, format!("%p = inttoptr $T %a to ptr;%q = {ir};%r = ptrtoint ptr %q to $T")).at(&[64])
    };
    vec![
        twin("$D", "%r:_($D) = G_ZEXT %a", "%r = zext $T %a to $D"),
        twin("$D", "%r:_($D) = G_SEXT %a", "%r = sext $T %a to $D"),
        narrow("G_TRUNC %a", "%v = or $T %a, 0"),
        narrow("G_EXTRACT %a, 2", "%v = lshr $T %a, 2"),
        narrow("G_TRUNC_SSAT_S %a", &clamp(-4, 3)),
        narrow("G_TRUNC_SSAT_U %a", &clamp(0, 7)),
        narrow("G_TRUNC_USAT_U %a", "%v = call $T @llvm.umin($T %a, $T 7)"),
        twin("$T", "%r:_($T) = G_SEXT_INREG %a, 3", "%v = trunc $T %a to i3;%r = sext i3 %v to $T").at(WIDE),
        twin(
            "$T",
            "%v:_(s3) = G_TRUNC %b;%r:_($T) = G_INSERT %a, %v, 2",
            "%x = and $T %a, -29;%y = and $T %b, 7;%z = shl $T %y, 2;%r = or $T %x, %z",
        )
        .at(WIDE),
        pointer("G_PTR_ADD", "getelementptr i8, ptr %p, $T %b"),
        pointer("G_PTRMASK", "call ptr @llvm.ptrmask(ptr %p, $T %b)"),
    ]
}

fn vectors() -> Vec<Twin> {
    const PAIR: &str = "<2 x $T> <$T %a, $T %b>";
    const BACK: &str = "<2 x $T> <$T %b, $T %a>";
    const BUILD: &str = "%x:_(<2 x $T>) = G_BUILD_VECTOR %a, %b;%y:_(<2 x $T>) = G_BUILD_VECTOR %b, %a";
    // Both leave a vector in `%v`.
    let whole = |lanes: u32, mir: &str, ir: &str| {
        let (vector, ty) = (format!("<{lanes} x $T>"), if lanes == 2 { "$D" } else { "$Q" });
        let mir = format!("{BUILD};{};%r:_({ty}) = G_BITCAST %v", mir.replace("%v =", &format!("%v:_({vector}) =")));
        twin(ty, mir, format!("{ir};%r = bitcast {vector} %v to {ty}")).at(NARROW)
    };
    let scalar = |mir: &str, ir: &str| twin("$T", format!("{BUILD};%r:_($T) = {mir}"), format!("%r = {ir}")).at(NARROW);
    let shuffle = |mask: [u32; 4]| {
        format!("%v = shufflevector {PAIR}, {BACK}, <4 x i32> <{}>", mask.map(|lane| format!("i32 {lane}")).join(", "))
    };
    let four = "%w:_(<4 x $T>) = G_BUILD_VECTOR %a, %a, %b, %a";
    let mut twins = vec![
        twin("$D", "%r:_($D) = G_MERGE_VALUES %a, %b", format!("%r = bitcast {PAIR} to $D")).at(NARROW),
        Twin { result: 1, ..twin("$T", format!("{BUILD};%z:_($T), %r:_($T) = G_UNMERGE_VALUES %x"), format!("%r = extractelement {PAIR}, i32 1")) },
        scalar("G_EXTRACT_VECTOR_ELT %x, %c", &format!("extractelement {PAIR}, $T %c")),
        whole(2, "%v = G_SUB %x, %y", &format!("%v = sub {PAIR}, <$T %b, $T %a>")),
        whole(2, "%w:_($D) = G_SEXT %a;%z:_($D) = G_SEXT %b;%v = G_BUILD_VECTOR_TRUNC %w, %z", &format!("%v = freeze {PAIR}")),
        whole(4, "%v = G_CONCAT_VECTORS %x, %y", &shuffle([0, 1, 2, 3])),
        whole(4, "%v = G_SHUFFLE_VECTOR %x, %y, shufflemask(2, 0, 3, 3)", &shuffle([2, 0, 3, 3])),
        whole(
            2,
            &format!("{four};%v = G_EXTRACT_SUBVECTOR %w, 2"),
            "%v = call <2 x $T> @llvm.vector.extract(<4 x $T> <$T %a, $T %a, $T %b, $T %a>, i64 2)",
        ),
        whole(
            4,
            &format!("{four};%v = G_INSERT_SUBVECTOR %w, %x, 2"),
            &format!("%v = call <4 x $T> @llvm.vector.insert(<4 x $T> <$T %a, $T %a, $T %b, $T %a>, {PAIR}, i64 2)"),
        ),
        whole(
            2,
            "%k:_(<2 x $B>) = G_TRUNC %x;%v = G_SELECT %k, %x, %y",
            &format!("%k = trunc {PAIR} to <2 x i1>;%v = select <2 x i1> %k, {PAIR}, {BACK}"),
        ),
        whole(
            2,
            "%k:_(<2 x $B>) = G_TRUNC %x;%v = G_VECTOR_COMPRESS %x, %k, %y",
            &format!("%k = trunc {PAIR} to <2 x i1>;%v = call <2 x $T> @llvm.experimental.vector.compress({PAIR}, <2 x i1> %k, {BACK})"),
        )
        .at(&[32]),
    ];
    // `opt` loses poison in a bitcast of a vector, so these are read a lane at a time.
    for lane in 0..2 {
        let mir = format!(
            "{BUILD};%v:_(<2 x $T>) = G_INSERT_VECTOR_ELT %x, %c, %c;%i:_(s32) = G_CONSTANT i32 {lane};\
             %r:_($T) = G_EXTRACT_VECTOR_ELT %v, %i"
        );
        let ir = format!("%v = insertelement {PAIR}, $T %c, $T %c;%r = extractelement <2 x $T> %v, i32 {lane}");
        twins.push(twin("$T", mir, ir).at(NARROW));
    }
    for name in ["add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax"] {
        let mir =
            format!("%x:_(<3 x $T>) = G_BUILD_VECTOR %a, %b, %c;%r:_($T) = G_VECREDUCE_{} %x", name.to_uppercase());
        twins.push(
            twin("$T", mir, format!("%r = call $T @llvm.vector.reduce.{name}(<3 x $T> <$T %a, $T %b, $T %c>)"))
                .at(NARROW),
        );
    }
    twins
}

fn fixed_point() -> Vec<Twin> {
    let names = ["umul", "smul", "udiv", "sdiv"]
        .into_iter()
        .flat_map(|name| [".fix", ".fix.sat"].map(|end| [name, end].concat()));
    let with_scale = |name: String| {
        let ir = format!(
            "%v = call $T @llvm.{name}($T %a, $T %b, i32 3);%z = icmp eq $T %b, 0;%p = and i1 %z, {}",
            name.contains("div")
        );
        Twin { leeway: Leeway::Rounding, ..guarded(format!("{} %a, %b, 3", generic(&name)), ir).at(NARROW) }
    };
    names.map(with_scale).collect()
}
