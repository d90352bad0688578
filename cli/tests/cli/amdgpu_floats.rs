//! AMDGPU's float instructions against `llc`, which must select for each operation what has its meaning here.

use crate::harness::{Folder, has_llvm};

const FLUSH: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;

/// Attributes, and a body that computes `%r` of the type `T` from `%a`, `%b`, `%c`, `%i` and the uniform `%s`.
const OPERATIONS: &[(&str, &str)] = &[
    ("", "%n = fneg T %a; %m = call T @llvm.fabs(T %b); %r = fadd T %n, %m"),
    ("", "%m = fmul T %a, -4.0; %r = fsub T %m, %b"),
    ("", "%r = call T @llvm.fma(T %a, T %b, T 10.0)"),
    (FLUSH, "%m = fmul T %a, %b; %r = fadd T %m, %c"),
    (FLUSH, "%r = call T @llvm.canonicalize(T %a)"),
    ("", "%x = fadd T %a, %b; %m = call T @llvm.maxnum(T %x, T 0.0); %r = call T @llvm.minnum(T %m, T 1.0)"),
    ("", "%r = call T @llvm.maximum(T %a, T %b)"),
    ("", "%p = fcmp ule T %a, %b; %r = select i1 %p, T %c, T %b"),
    ("", "%p = call i1 @llvm.is.fpclass(T %a, i32 165); %r = select i1 %p, T %c, T %b"),
    ("", "%r = call T @llvm.floor(T %a)"),
    ("", "%r = call T @llvm.ldexp(T %a, i32 %i)"),
    ("", "%p = call {T, i32} @llvm.frexp(T %a); %r = extractvalue {T, i32} %p, 0"),
    ("", "%r = uitofp i32 %i to T"),
    ("", "%n = fneg T %a; %r = call T @llvm.amdgcn.rcp(T %n)"),
    ("", "%r = call T @llvm.amdgcn.div.fixup(T %a, T %b, T %c)"),
    ("", "%x = fadd T %s, 3.0; %p = fcmp olt T %x, %s; %r = select i1 %p, T %x, T %s"),
];

/// The same for one type each.
const OTHERS: &[(&str, &str)] = &[
    ("<2 x half>", "%n = fneg T %c; %r = call T @llvm.fma(T %a, T %b, T %n)"),
    ("<2 x float>", "%r = fmul T %a, %b"),
    ("float", "%h = fptrunc T %a to half; %e = fpext half %h to T; %r = call T @llvm.fma(T %e, T %b, T %c)"),
    ("float", "%x = lshr i32 %i, 8; %m = and i32 %x, 255; %r = uitofp i32 %m to T"),
    (
        "float",
        "%p = call {T, i1} @llvm.amdgcn.div.scale(T %a, T %b, i1 true); %x = extractvalue {T, i1} %p, 0; \
         %y = extractvalue {T, i1} %p, 1; %r = call T @llvm.amdgcn.div.fmas(T %x, T %b, T %c, i1 %y)",
    ),
];

fn folder(functions: impl IntoIterator<Item = (&'static str, &'static str, &'static str)>) -> Option<Folder> {
    let mut module = "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned();
    for (number, (ty, attributes, body)) in functions.into_iter().enumerate() {
        let head = format!("define T @f{number}(T %a, T %b, T %c, i32 %i, T inreg %s) {attributes}");
        module += &format!("{head} {{; {body}; ret T %r; }}; ").replace('T', ty).replace("; ", "\n");
    }
    let folder = has_llvm("llc-22").then(Folder::new)?;
    folder.write("a.ll", module);
    Some(folder)
}

#[test]
fn what_llc_selects_is_proved() {
    let each_type = ["half", "float", "double"].map(|ty| OPERATIONS.iter().map(move |&(mode, body)| (ty, mode, body)));
    let others = OTHERS.iter().map(|&(ty, body)| (ty, "", body));
    let Some(folder) = folder(each_type.into_iter().flatten().chain(others)) else { return };
    for cpu in ["fiji", "gfx90a", "gfx1200"] {
        folder.run(&format!("verify a.ll --llc llc-22 --cpu {cpu} --timeout 60 --require-proved")).exits(0);
    }
}

#[test]
fn a_lowering_into_estimates_says_so() {
    let division = "%r = fdiv T %a, %b";
    let functions = [("float", "", division), ("float", FLUSH, division), ("half", "", "%r = call T @llvm.exp2(T %a)")];
    let Some(folder) = folder(functions) else { return };
    let ran = folder.run("verify a.ll --llc llc-22 --cpu gfx900 --json");
    assert_eq!(ran.column("verdict"), ["unsupported"; 3]);
    assert!(ran.column("reason").iter().all(|reason| reason.contains("rests on the accuracy")));
}
