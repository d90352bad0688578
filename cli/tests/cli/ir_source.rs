//! LLVM IR as the source: calling conventions against `llc`'s, both selectors, and `check` on a `.ll` file.

use std::fmt::Write;

use crate::harness::{Folder, Ran, shared};
use crate::verify::{spoiled, with_ir};

const SUB: &str = "define i32 @sub(i32 %a, i32 %b) {\n  %r = sub i32 %a, %b\n  ret i32 %r\n}\n";
const SCALARS: &[&str] = &[
    "i1",
    "i1 zeroext",
    "i8",
    "i8 signext",
    "i16 zeroext",
    "i24 signext",
    "i32",
    "i32 signext",
    "i48 zeroext",
    "i64",
    "ptr",
    "half",
    "float",
    "double",
    "{ i32, float }",
];
const VECTORS: &[&str] =
    &["<2 x i16>", "<4 x i8>", "<2 x half>", "<3 x float>", "<8 x i16>", "<4 x i64>", "[2 x double]"];

/// For each type, a function that takes it after so many integers and as many floats and hands it on to memory, one that
/// returns it from there, and one that calls the like of both.
fn module(types: &[&str], earlier: usize, has_calls: bool) -> String {
    let mut text = String::new();
    for (number, written) in types.iter().enumerate() {
        let (ty, extension) =
            written.rsplit_once(' ').filter(|(_, word)| word.ends_with("ext")).unwrap_or((written, ""));
        let [before, given] = ["i32, float, ", "i32 1, float 2.0, "].map(|pair| pair.repeat(earlier));
        let (takes, gives) = (format!("(ptr %p, {before}{written} %x)"), format!("{extension} {ty}"));
        writeln!(text, "define void @takes{number}{takes} {{ store {ty} %x, ptr %p ret void }}").unwrap();
        writeln!(text, "define {gives} @gives{number}(ptr %p) {{ %x = load {ty}, ptr %p ret {ty} %x }}").unwrap();
        if has_calls {
            let call = format!("%y = call {gives} %f(ptr %p, {given}{written} %x) store {ty} %y, ptr %p");
            writeln!(text, "define void @calls{number}(ptr %p, ptr %f) {{ %x = load {ty}, ptr %p {call} ret void }}")
                .unwrap();
        }
    }
    text
}

#[test]
fn arguments_and_results_lie_where_selection_dag_has_them() {
    for (target, types, earlier) in [
        ("aarch64", [SCALARS, VECTORS, &["i128", "fp128"]].concat(), 2),
        ("aarch64", SCALARS[..14].to_vec(), 9),
        ("riscv64 --mattr +d", [SCALARS, &["i128"]].concat(), 1),
        ("riscv64 --mattr +d", SCALARS.to_vec(), 9),
        ("riscv32", SCALARS.to_vec(), 1),
        ("x86_64", [SCALARS, VECTORS, &["i128", "fp128"]].concat(), 1),
        ("x86_64", SCALARS.to_vec(), 9),
        ("amdgcn-amd-amdhsa", [SCALARS, VECTORS, &["i128", "<3 x i16>"]].concat(), 1),
        ("amdgcn-amd-amdhsa", SCALARS.to_vec(), 16),
    ] {
        let Some(folder) = with_ir(&module(&types, earlier, !target.starts_with("amdgcn"))) else { return };
        let options = "--llc llc-22 --isel dag --stop-after finalize-isel --json --timeout 100";
        let ran = folder.run(&format!("verify a.ll --triple {target} {options}"));
        let rest = ran.json().into_iter().filter(|it| it["verdict"] != "proved" || it["from"] != "ir");
        let rest = Vec::from_iter(
            rest.map(|it| format!("{} {} {} {}", it["function"], it["verdict"], it["reason"], it["fallback"])),
        );
        assert!(ran.status == 0 && rest.is_empty(), "{target}, after {earlier}: {rest:#?}\n{}", ran.stderr);
    }
}

#[test]
fn kernels_and_shaders_get_their_arguments() {
    let text = "define amdgpu_kernel void @k(i8 %a, <3 x i32> %v, ptr addrspace(1) %p) {\n  %x = extractelement <3 x i32> %v, i8 2\n  \
                %w = zext i8 %a to i32\n  %r = add i32 %x, %w\n  store i32 %r, ptr addrspace(1) %p\n  ret void\n}\n\
                define amdgpu_ps { i32, float } @s(i32 inreg %n, float %x) {\n  \
                %one = insertvalue { i32, float } poison, i32 %n, 0\n  %r = insertvalue { i32, float } %one, float %x, 1\n  \
                ret { i32, float } %r\n}\n";
    let Some(folder) = with_ir(text) else { return };
    for triple in ["amdgcn-amd-amdpal", "amdgcn", "amdgcn-mesa-mesa3d"] {
        let output = folder
            .command("llc-22")
            .args(["-mcpu=gfx900", "-mtriple", triple, "-stop-after=finalize-isel", "a.ll"])
            .status();
        assert!(output.unwrap().success());
        assert_eq!(folder.run("check a.ll a.s --json").exits(0).column("verdict"), ["proved"; 2]);
    }
}

#[test]
fn each_selector_is_blamed_for_its_first_output() {
    let Some(folder) = with_ir(SUB) else { return };
    for (isel, pass, edit) in [
        ("global", "irtranslator", "s/G_SUB/G_ADD/; s/SUBS*Wrr/ADDSWrr/"),
        ("dag", "aarch64-isel", "s/SUBSWrr/ADDSWrr/; s/SUBWrr/ADDWrr/"),
    ] {
        let options = format!("--triple aarch64 --json --isel {isel}");
        assert_eq!(folder.run(&format!("verify a.ll --llc llc-22 {options}")).exits(0).column("from"), ["ir"]);
        folder.script("llc", &spoiled(pass, edit));
        assert_eq!(folder.run(&format!("verify a.ll --llc ./llc {options}")).exits(1).column("pass"), [pass]);
    }
}

#[test]
fn the_translator_stands_in_for_a_convention_that_is_not_modelled_and_cannot_refute_selection_dag() {
    let Some(folder) = with_ir(&SUB.replace("define", "define swiftcc")) else { return };
    for (isel, pass, verdict) in
        [("global", "instruction-select", "miscompile"), ("dag", "aarch64-isel", "unsupported")]
    {
        let options = format!("--triple aarch64 --json --isel {isel}");
        let ran =
            folder.run(&format!("verify a.ll --llc llc-22 {options}")).exits(0).says("irtranslator for 1 function, as");
        assert_eq!(
            [ran.column("from"), ran.column("fallback")].concat(),
            ["irtranslator", "the calling convention swiftcc is not modelled"]
        );
        folder.script("llc", &spoiled(pass, "s/SUBSWrr/ADDSWrr/; s/SUBWrr/ADDWrr/"));
        assert_eq!(folder.run(&format!("verify a.ll --llc ./llc {options}")).column("verdict"), [verdict]);
    }
}

#[test]
fn what_selection_dag_knows_of_the_c_library_is_no_alarm() {
    let text = "declare float @fabsf(float) memory(none)\ndeclare float @floorf(float)\ndeclare ptr @mempcpy(ptr, ptr, i64)\n\
                define float @pure(float %x) {\n  %r = call float @fabsf(float %x)\n  ret float %r\n}\n\
                define float @impure(float %x) {\n  %r = call float @floorf(float %x)\n  ret float %r\n}\n\
                define ptr @copy(ptr %p, ptr %q) {\n  %r = call ptr @mempcpy(ptr %p, ptr %q, i64 8)\n  ret ptr %r\n}\n";
    let Some(folder) = with_ir(text) else { return };
    let verdicts = |isel| {
        folder
            .run(&format!("verify a.ll --llc llc-22 --triple aarch64-linux-gnu --json --isel {isel}"))
            .column("verdict")
    };
    assert_eq!([verdicts("dag"), verdicts("global")], [["proved", "proved", "unsupported"], ["proved"; 3]]);
}

#[test]
fn check_takes_ir_and_points_at_its_faults() {
    let after = "name: sub\nbody: |\n  bb.0:\n    %a:gpr32 = COPY $w0\n    %b:gpr32 = COPY $w1\n    %r:gpr32 = SUBWrr %a, %b\n    \
                 $w0 = COPY %r\n    RET_ReallyLR implicit $w0\n";
    let folder = Folder::new();
    let check = |before: &str| folder.write("a.ll", before).write("b.mir", after).run("check a.ll b.mir");
    let stated = format!("target triple = \"aarch64\"\n{SUB}");
    check(&format!("\u{feff}{}", stated.replace('\n', "\r\n"))).exits(0).says("1 proved");
    check(&stated.replace("%a, %b\n", "%b, %a\n")).exits(1).says("G_SUB %b, %a");
    check(&stated.replace("= sub", "= sup")).exits(2).says("a.ll:3:8: expected an instruction");
    check(&stated.replace("ret i32 %r", "ret i32 %s")).exits(2).says("a.ll:4:3: in function sub, %s is not defined");
    check(&stated.replace("%a,", "inreg %a,").replace("i32 inreg %a, %b", "i32 %a, %b")).exits(3).says("`inreg`");
    check(&format!("{stated}{}", SUB.replace("@sub", "@other"))).exits(3).says("missing from AFTER");
    check("declare void @f()").exits(2).says("holds no function");
    folder.run("check b.mir a.ll").exits(2).says("where MIR is expected");
}

#[test]
fn each_report_on_ir_is_caught_and_its_fix_proved() {
    let Some(reports) = shared("reports") else { return };
    let cases =
        reports.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.join("before.ll").exists());
    for case in cases {
        for (after, status) in [("wrong.mir", 1), ("right.mir", 0)] {
            Ran::of(Folder::new().mirtv("check").args([case.join("before.ll"), case.join(after)])).exits(status);
        }
    }
}

const EIGHT: &str = "i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0";

/// `llc`'s code for a module must be proved. Its code for the module after an edit must not be, against the first.
#[test]
fn code_for_a_nearly_equal_function_is_refused() {
    let stack = format!("define void @f(ptr %g, i17 %x) {{ call void %g({EIGHT}, i17 signext %x) ret void }}");
    for (options, text, [old, new]) in [
        (
            "-mtriple=amdgcn -mcpu=gfx900",
            "define void @f() { fence syncscope(\"agent\") seq_cst ret void }",
            ["agent", "wavefront"],
        ),
        ("-mtriple=aarch64", &stack, ["signext", "zeroext"]),
        (
            "-mtriple=aarch64",
            "define i8 @f({ i1 } %s) { %b = extractvalue { i1 } %s, 0 %r = zext i1 %b to i8 ret i8 %r }",
            ["{ i1 } %s) { %b = extractvalue { i1 } %s, 0 %r = zext i1 %b to i8", "i8 %r) {"],
        ),
        (
            "-mtriple=riscv64 -mattr=+d",
            "define half @f() { ret half 1.0 }",
            ["half @f() { ret half 1.0", "float @f() { ret float 0x37CE000000000000"],
        ),
        (
            "-mtriple=riscv64 -mattr=+d",
            "define half @f(ptr %g) { %r = tail call half %g() ret half %r }",
            ["ret half %r", "ret half 1.0"],
        ),
        (
            "-mtriple=x86_64",
            "define void @f(ptr sret(i8) %p, ptr %g) { tail call void %g(ptr sret(i8) %p) ret void }",
            ["%g(ptr sret(i8) %p)", "%g(ptr sret(i8) %g)"],
        ),
        (
            "-mtriple=x86_64-apple-macosx",
            "define zeroext i8 @f(ptr %g) { %r = tail call zeroext i8 %g() ret i8 %r }",
            ["define zeroext", "define signext"],
        ),
        (
            "-mtriple=x86_64 -mattr=+sse4.1",
            "define void @f(ptr %p, <2 x i64> %x) { %m = call <2 x i64> @llvm.smin.v2i64(<2 x i64> %x, <2 x i64> splat (i64 1)) store <2 x i64> %m, ptr %p ret void }",
            ["smin", "smax"],
        ),
        (
            "-mtriple=x86_64",
            "target datalayout = \"e-i64:64\"\n@g = dso_local global [8 x i32] zeroinitializer\ndefine void @f() { store <4 x i32> zeroinitializer, ptr @g, align 4 ret void }",
            ["<4 x", "<8 x"],
        ),
    ] {
        let Some(folder) = with_ir(text) else { return };
        folder.write("b.ll", text.replacen(old, new, 1));
        let verdicts = ["a", "b"].map(|name| {
            let arguments = format!("{options} -stop-after=finalize-isel {name}.ll -o out.mir");
            Ran::of(folder.command("llc-22").args(arguments.split(' '))).exits(0);
            folder.run("check a.ll out.mir --json").column("verdict").concat()
        });
        assert!(
            verdicts[0] == "proved" && matches!(&*verdicts[1], "miscompile" | "unsupported"),
            "{text}: {verdicts:?}"
        );
    }
}

#[test]
fn what_changes_a_convention_unseen_is_refused() {
    let after = "--- |\n  target triple = \"riscv64\"\n...\n---\nname: f\nbody: |\n  bb.0:\n    PseudoRET\n";
    let folder = Folder::new();
    let check = |before: &str| folder.write("a.ll", before).write("b.mir", after).run("check a.ll b.mir");
    check("define void @f() \"use-soft-float\"=\"false\" prefix { i8 } { i8 1 } !a !{} { ret void }")
        .exits(3)
        .says("vacuous");
    check("target triple = \"riscv32\"\ndefine void @f() { ret void }").exits(2).says("is for riscv32");
    for attribute in ["\"interrupt\"=\"machine\"", "\"use-soft-float\"=\"true\"", "\"aarch64_new_za\""] {
        check(&format!("define void @f() #0 {{ ret void }}\nattributes #0 = {{ {attribute} }}"))
            .exits(3)
            .says("the attribute");
    }
    check("define void @f(ptr addrspace(\"A\") %p) { store i8 0, ptr addrspace(\"A\") %p ret void }").exits(3);
    check("declare i8 @g() memory(none)\ndefine void @f() { call i8 @g() ret void }")
        .exits(3)
        .says("the dropping of a call");
}

#[test]
fn what_a_selector_may_do_with_free_bits_is_no_alarm() {
    let Some(folder) = with_ir("define i32 @f() {\n  %x = freeze i32 poison\n  ret i32 %x\n}\n") else { return };
    folder.run("verify a.ll --llc llc-22 --isel dag --triple aarch64 --require-proved").exits(0);
    for (target, reason, body) in [
        ("x86_64", "put back", "%x = load volatile i32, ptr %p %y = add i32 %x, 0 store i32 %y, ptr %p"),
        ("x86_64", "expanded", "call i32 @memcmp(ptr %p, ptr %p, i64 0) call i32 @memcmp(ptr %p, ptr %p, i64 %n)"),
        ("aarch64 --opt 0", "FastISel", "store atomic i8 0, ptr %p monotonic, align 1"),
    ] {
        folder.write(
            "b.ll",
            format!("declare i32 @memcmp(ptr, ptr, i64)\ndefine void @f(ptr %p, i64 %n) {{ {body} ret void }}"),
        );
        folder.run(&format!("verify b.ll --llc llc-22 --isel dag --triple {target}")).exits(3).says(reason);
    }
}

#[test]
fn a_search_for_a_bit_clears_the_high_half_if_it_finds_one_or_keeps_a_clear_register() {
    let count = |name: &str, is_poison: bool, more: &str| {
        format!(
            "define i64 @{name}(i32 %x) {{\n  %c = call i32 @llvm.cttz.i32(i32 %x, i1 {is_poison})\n  \
             %f = {more} i32 %c\n  %r = zext i32 %f to i64\n  ret i64 %r\n}}\n"
        )
    };
    let plain = |name, is_poison| count(name, is_poison, "bitcast").replace("bitcast i32 %c", "add i32 %c, 0");
    let Some(folder) = with_ir(&(plain("f", true) + &plain("g", false))) else { return };
    folder.run("verify a.ll --llc llc-22 --isel dag --triple x86_64 --require-proved").exits(0);
    let after = "--- |\n  target triple = \"x86_64\"\n...\n---\nname: f\nbody: |\n  bb.0:\n    %x:gr32 = COPY $edi\n    \
                 %old:gr32 = IMPLICIT_DEF\n    %c:gr32 = BSF32rr %old, %x, implicit-def dead $eflags\n    \
                 %r:gr64 = SUBREG_TO_REG 0, %c, %subreg.sub_32bit\n    $rax = COPY %r\n    RET 0, $rax\n";
    folder.write("b.mir", after).write("b.ll", plain("f", true)).run("check b.ll b.mir").exits(0);
    folder.write("b.ll", count("f", true, "freeze")).run("check b.ll b.mir").exits(1).says("$edi = 0x0");
    let copied = after.replace("%r:gr64 = SUBREG_TO_REG 0, %c", "%d:gr32 = COPY %c\n    %r:gr64 = SUBREG_TO_REG 0, %d");
    folder.write("b.mir", copied).write("b.ll", plain("f", true)).run("check b.ll b.mir").exits(0);
    let kept = after
        .replace("%old:gr32 = IMPLICIT_DEF", "$rax = MOV64ri 4294967328")
        .replace("%c:gr32 = BSF32rr %old", "$eax = BSF32rr $eax")
        .replace("%r:gr64", "%c:gr32 = COPY $eax\n    %r:gr64");
    folder.write("b.mir", kept).write("b.ll", plain("f", false)).run("check b.ll b.mir").exits(1);
}

#[test]
fn a_class_of_floats_is_promised_of_each_member() {
    let text = "define float @f({ float, float } nofpclass(nan) %a) {\n  %x = extractvalue { float, float } %a, 0\n  \
                %y = extractvalue { float, float } %a, 1\n  %r = call float @llvm.minimumnum.f32(float %x, float %y)\n  \
                ret float %r\n}\n";
    let Some(folder) = with_ir(text) else { return };
    folder.run("verify a.ll --llc llc-22 --isel dag --triple aarch64 --require-proved").exits(0);
}

#[test]
fn a_threads_storage_is_aligned_as_its_variables_are() {
    let text =
        "@t = dso_local thread_local global i64 0, align 8\ndefine i64 @f() { %x = load i64, ptr @t ret i64 %x }";
    let Some(folder) = with_ir(text) else { return };
    folder.run("verify a.ll --llc llc-22 --isel dag --triple riscv32 --require-proved").exits(0);
}

#[test]
fn a_variable_in_its_arguments_slot_is_refused() {
    let text = "declare void @g(ptr)\ndefine void @f(i64, i64, i64, i64, i64, i64, i64 %x) {\n  %p = alloca i64\n  \
                store i64 %x, ptr %p\n  call void @g(ptr %p)\n  ret void\n}\n";
    let Some(folder) = with_ir(text) else { return };
    folder.run("verify a.ll --llc llc-22 --isel dag --triple x86_64").exits(3).says("in the place of an argument");
}

#[test]
fn a_tail_call_may_not_load_its_callee_from_the_frame_that_it_leaves() {
    let after = "--- |\n  target triple = \"x86_64\"\n...\n---\nname: f\nstack:\n  - { id: 0, size: 4096, alignment: 8 }\n\
                 body: |\n  bb.0:\n    %f:gr64 = COPY $rdi\n    \
                 MOV64mr %stack.0, 1, $noreg, 0, $noreg, %f :: (store (s64) into %stack.0)\n    \
                 TCRETURNmi64 %stack.0, 1, $noreg, 0, $noreg, 0, csr_64, implicit $rsp :: (load (s64) from %stack.0)\n";
    let folder = Folder::new();
    folder.write("a.ll", "define void @f(ptr %f) { tail call void %f() ret void }").write("b.mir", after);
    folder.run("check a.ll b.mir").exits(3).says("a tail call through memory");
}
