//! Calls, routines and atomics as `llc` makes them, and register masks as it knows them.

use std::collections::BTreeSet;

use mirtv_ir::Target;
use mirtv_ir::target::{Piece, Registers, Role};

use crate::harness::{Folder, Ran, has_llvm};

/// Each function of `ir` must be proved, for each of the triples with its options.
fn assert_proved(ir: &str, machines: &[&str]) {
    let Some(folder) = has_llvm("llc-22").then(Folder::new) else { return };
    folder.write("a.ll", ir);
    for machine in machines {
        let options = "--llc llc-22 --stop-after regbankselect --timeout 120 --require-proved -v";
        folder.run(&format!("verify a.ll {options} --triple {machine}")).exits(0);
    }
}

#[test]
fn calls_of_every_form_are_proved() {
    let ir = "
        declare i32 @g(i32, ...)
        define i32 @variadic(i32 %x) { %r = call i32 (i32, ...) @g(i32 1, i32 %x)\n %m = mul i32 %r, 8\n ret i32 %m }
        define i32 @indirect(ptr %f, i32 %x) { %m = mul i32 %x, 8\n %r = call i32 %f(i32 %m)\n ret i32 %r }
        declare hidden i32 @h(i32, i32, i32, i32, i32, i32, i32, i32, i32)
        define i32 @tail(i32, i32, i32, i32, i32, i32, i32, i32, i32 %x) { %m = mul i32 %x, 8
          %r = tail call i32 @h(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 %m)\n ret i32 %r }";
    assert_proved(ir, &["aarch64", "arm64-apple-macos", "riscv32", "riscv64", "x86_64-linux", "i386-linux"]);
}

#[test]
fn amdgpus_calls_are_proved() {
    let ir = "
        declare void @many(<32 x i32>, i32)
        declare hidden i32 @g(i32)
        define void @on_stack(i32 %x) { call void @many(<32 x i32> zeroinitializer, i32 %x)\n ret void }
        define i32 @tail(i32 %x) { %m = mul i32 %x, 8\n %r = tail call i32 @g(i32 %m)\n ret i32 %r }";
    assert_proved(ir, &["amdgcn-amd-amdhsa --cpu gfx900", "amdgcn-amd-amdhsa --cpu gfx90a"]);
}

#[test]
fn the_legalizers_calls_are_proved() {
    let ir = "
        define void @move(ptr %p, ptr %q, i32 %n) { call void @llvm.memmove(ptr %p, ptr %q, i32 %n, i1 0)\n ret void }
        define void @fill(ptr %p, i8 %b, i32 %n) { tail call void @llvm.memset(ptr %p, i8 %b, i32 %n, i1 0)\n ret void }
        define double @remainder(double %x, double %y) { %r = frem double %x, %y\n ret double %r }
        define float @sine(float %x) { %r = tail call float @llvm.sin(float %x)\n ret float %r }
        define float @scaled(float %x, i32 %n) { %r = call float @llvm.ldexp(float %x, i32 %n)\n ret float %r }
        define float @of_unsigned(i32 %x) { %r = uitofp i32 %x to float\n ret float %r }
        define i1 @unequal(float %x, float %y) { %r = fcmp one float %x, %y\n ret i1 %r }
        define i64 @quotient(i64 %x, i64 %y) { %r = sdiv i64 %x, %y\n ret i64 %r }";
    assert_proved(ir, &["aarch64", "riscv32", "riscv32 --mattr +f", "riscv64", "riscv64 --mattr +d"]);
}

#[test]
fn atomics_are_proved() {
    let ir = "
        define i32 @subtract(ptr %p, i32 %x) { %r = atomicrmw sub ptr %p, i32 %x acq_rel\n ret i32 %r }
        define i32 @count(ptr %p) { %r = atomicrmw add ptr %p, i32 1 monotonic\n ret i32 %r }
        define i1 @exchange(ptr %p, i64 %x, i64 %y) { %r = cmpxchg ptr %p, i64 %x, i64 %y seq_cst acquire
          %c = extractvalue {i64, i1} %r, 1\n ret i1 %c }
        define i32 @publish(ptr %p, ptr %q) { store i32 1, ptr %q\n store atomic i8 1, ptr %p release, align 1
          fence seq_cst\n %r = load atomic i8, ptr %p acquire, align 1\n %e = zext i8 %r to i32\n ret i32 %e }";
    assert_proved(ir, &["aarch64 --mattr +lse", "aarch64-linux --mattr +outline-atomics", "riscv64 --mattr +a"]);
}

/// A triple, `llc`'s further arguments, and calling conventions.
const CONVENTIONS: &[(&str, &str, &[&str])] = &[
    ("aarch64-linux", "", AARCH64),
    ("arm64-apple-macos", "", AARCH64),
    ("riscv64", "-target-abi=lp64", &["ccc", "preserve_mostcc"]),
    ("riscv64", "-target-abi=lp64f -mattr=+f", &["ccc"]),
    ("riscv64", "-target-abi=lp64d -mattr=+d", &["ccc"]),
    ("riscv64", "-target-abi=lp64e -mattr=+e", &["ccc", "preserve_mostcc"]),
    ("x86_64-linux", "", &["ccc", "coldcc", "preserve_nonecc", "swifttailcc"]),
    ("x86_64-windows", "", &["ccc"]),
    ("i386-linux", "", &["ccc"]),
    ("amdgcn-amd-amdhsa", "-mcpu=gfx900", &["ccc", "amdgpu_gfx"]),
    ("amdgcn-amd-amdhsa", "-mcpu=gfx90a", &["ccc", "amdgpu_gfx"]),
];
const AARCH64: &[&str] =
    &["ccc", "preserve_mostcc", "preserve_allcc", "preserve_nonecc", "aarch64_vector_pcs", "swifttailcc", "ghccc"];

/// No mask lists these, and no callee changes them.
fn reserved(triple: &str, mask: &str) -> &'static [&'static str] {
    match triple {
        "riscv64" => &["x2", "x3", "x4"],
        _ if mask.contains("darwin") => &["x18"],
        _ => &[],
    }
}

/// Each bit that some of the registers hold.
fn bits<'n>(target: &Target, names: impl Iterator<Item = &'n str>) -> BTreeSet<(String, u32)> {
    let pieces = names.filter_map(|name| Registers::of(target).layout(name)).flat_map(|layout| layout.pieces);
    let each_bit =
        |piece: Piece| (0..piece.bits().unwrap()).map(move |bit| (piece.unit.to_string(), piece.low() + bit));
    pieces.filter(|piece| piece.role == Role::General).flat_map(each_bit).collect()
}

#[test]
fn each_mask_keeps_what_llc_says() {
    let Some(folder) = has_llvm("llc-22").then(Folder::new) else { return };
    let mut seen = BTreeSet::new();
    for &(triple, arguments, conventions) in CONVENTIONS {
        let target = Target { triple: Some(triple.into()), ..Target::default() };
        let returning = conventions.iter().map(|&it| (it, "")).chain([("ccc", "returned")]);
        for (convention, returned) in returning {
            let call = format!("{convention} ptr @g(ptr {returned}");
            folder.write("a.ll", format!("declare {call})\ndefine void @f() {{ call {call} null)\n ret void }}"));
            let mut llc = folder.command("llc-22");
            llc.args(["a.ll", "-o", "-", "-mtriple", triple, "-global-isel=0", "-print-regmask-num-regs=-1"]);
            llc.args(["-stop-after=finalize-isel", "-print-after=finalize-isel"]).args(arguments.split_whitespace());
            let Ran { stdout, stderr, .. } = Ran::of(&mut llc).exits(0);
            let name = stdout.split([' ', ',']).find(|word| word.starts_with("csr_")).unwrap();
            let listed = stderr.split_once("<regmask").unwrap().1.split_once('>').unwrap().0;
            let listed = listed.split_whitespace().map(|register| &register[1..]);
            let kept: Vec<_> = target.description().mask(name).expect(name).kept().collect();
            let theirs = bits(&target, listed.chain(reserved(triple, name).iter().copied()));
            let ours = bits(&target, kept.iter().map(|name| name.as_str()));
            let differing: BTreeSet<_> = ours.symmetric_difference(&theirs).map(|(unit, _)| unit).collect();
            assert!(differing.is_empty(), "{name}: {differing:?}");
            seen.insert(name.to_owned());
        }
    }
    for &(triple, ..) in CONVENTIONS {
        let masks = Target { triple: Some(triple.into()), ..Target::default() }.description().masks;
        assert_eq!(masks.iter().flat_map(|mask| mask.names).find(|&&name| !seen.contains(name)), None);
    }
}
