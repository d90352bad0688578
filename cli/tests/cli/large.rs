//! A miscompile in a large function: how it is shown, and how it is reduced.

use std::fmt::Write;

use crate::harness::{Folder, has_llvm};

const STAGES: usize = 60;

/// A loop of three trips, then a chain of diamonds that mix a value in a stack slot. `middle` makes `%m` of `%v` halfway.
fn chain(middle: &str, extra: impl Fn(usize) -> String) -> String {
    let mut body = String::from(
        "bb.0:;liveins: $x10, $x11;%x:_(s64) = COPY $x10;%y:_(s64) = COPY $x11;%p:_(p0) = G_FRAME_INDEX %stack.0;\
         %zero:_(s64) = G_CONSTANT i64 0;%one:_(s64) = G_CONSTANT i64 1;%three:_(s64) = G_CONSTANT i64 3;\
         G_STORE %x, %p :: (store (s64));\
         bb.1:;%i:_(s64) = G_PHI %zero, %bb.0, %n, %bb.1;%n:_(s64) = G_ADD %i, %one;\
         %again:_(s1) = G_ICMP intpred(ult), %n, %three;G_BRCOND %again, %bb.1;",
    );
    for stage in 0..STAGES {
        let (test, arm, next) = (2 * stage + 2, 2 * stage + 3, 2 * stage + 4);
        let _ = write!(body, "bb.{test}:;");
        if stage == STAGES / 2 {
            let _ = write!(body, "%v:_(s64) = G_LOAD %p :: (load (s64));{middle};G_STORE %m, %p :: (store (s64));");
        }
        let _ = write!(
            body,
            "%k{stage}:_(s64) = G_CONSTANT i64 {stage};%c{stage}:_(s1) = G_ICMP intpred(ne), %y, %k{stage};\
             G_BRCOND %c{stage}, %bb.{next};\
             bb.{arm}:;%a{stage}:_(s64) = G_LOAD %p :: (load (s64));%b{stage}:_(s64) = G_XOR %a{stage}, %k{stage};\
             G_STORE %b{stage}, %p :: (store (s64));{}",
            extra(stage)
        );
    }
    let end = "%r:_(s64) = G_LOAD %p :: (load (s64));$x10 = COPY %r;PseudoRET implicit $x10";
    let _ = write!(body, "bb.{}:;{end}", 2 * STAGES + 2);
    let head = "---\nname: f\ntracksRegLiveness: true\nstack:\n  - { id: 0, size: 8, alignment: 8 }\nbody: |\n  ";
    format!("{head}{}\n...\n", body.replace(';', "\n  "))
}

#[test]
fn the_path_and_the_lines_that_matter_are_shown() {
    let folder = Folder::new();
    for (file, opcode) in [("a.mir", "G_ADD"), ("b.mir", "G_SUB")] {
        folder.write(file, chain(&format!("%m:_(s64) = {opcode} %v, %one"), |_| String::new()));
    }
    let ran = folder.run("check a.mir b.mir --triple riscv64").exits(1).says("bb.0 (bb.1)x3 bb.2 ");
    let (before, after) = ran.stdout.split_once("after:").unwrap();
    assert!(before.contains("G_ADD %v, %one") && after.contains("G_SUB %v, %one"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("%a7:") && ran.stdout.lines().count() < 90, "{}", ran.stdout);

    let object = folder.run("check a.mir b.mir --triple riscv64 --json").json().remove(0);
    let path = object["target_path"].as_array().unwrap();
    assert_eq!(path[..5], [0, 1, 1, 1, 2]);
    assert!(path.contains(&(STAGES + 2).into()) && path.len() < STAGES + 8, "{path:?}");
    assert_eq!(object["source_path"], object["target_path"]);
}

#[test]
fn a_function_with_calls_and_its_module_are_reduced() {
    if !has_llvm("llc-22") {
        return;
    }
    let call = |stage| {
        format!(
            "ADJCALLSTACKDOWN 0, 0, implicit-def $x2, implicit $x2;$x10 = COPY %b{stage};\
             PseudoCALL target-flags(riscv-call) @g, csr_ilp32_lp64, implicit-def $x1, implicit $x10, implicit-def $x10;\
             ADJCALLSTACKUP 0, 0, implicit-def $x2, implicit $x2;%g{stage}:_(s64) = COPY $x10;\
             G_STORE %g{stage}, %p :: (store (s64));"
        )
    };
    let ir =
        "--- |\n  target triple = \"riscv64\"\n  declare i64 @g(i64)\n  define void @f() {\n    ret void\n  }\n...\n";
    // LLVM 22 lowers this with a wrong mask.
    let text = ir.to_owned() + &chain("%m:_(s64) = G_BSWAP %v", call);
    let ran = Folder::new().write("a.mir", text).run("reduce a.mir --llc llc-22 --passes legalizer").exits(1);
    let insts: Vec<&str> = ran.stdout.lines().filter(|line| line.contains(" G_") && !line.starts_with('#')).collect();
    assert!(matches!(insts[..], [only] if only.contains("G_BSWAP")), "{}", ran.stdout);
    assert!(!ran.stdout.contains("@g") && !ran.stdout.contains("stack:"), "{}", ran.stdout);
}
