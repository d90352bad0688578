//! Floats in each command: as numbers in what is shown, and in programs, reductions, findings and their IR twins.

use serde_json::json;

use crate::harness::{Folder, function, has_llvm};

/// Stands for an `llc` whose passes each have one fault.
const SCRIPT: &str = r#"[ "$1" = --version ] && exit
case $* in
  *=sum*) sed 's/G_FADD/G_FSUB/' ;;
  *=quiet*) sed 's/G_FCANONICALIZE/COPY/' ;;
  *=order*) sed 's/floatpred(o/floatpred(u/' ;;
esac"#;

fn with_llc() -> Folder {
    let folder = Folder::new();
    folder.script("llc", SCRIPT);
    folder
}

#[test]
fn a_counterexample_shows_bits_and_numbers() {
    let folder = Folder::new();
    let body = "%k:_(s32) = G_FCONSTANT float 1.5;%r:_(s32) = G_FABS %k";
    folder.write("a.mir", function("f", body)).write("b.mir", function("f", &body.replace("FABS", "FNEG")));
    let ran = folder.run("check a.mir b.mir").exits(1);
    let ran = ran.says("expected    $vgpr0 = 0x3fc00000 (1.5)\n").says("got         $vgpr0 = 0xbfc00000 (-1.5)\n");
    ran.says("; 0xbfc00000 (-1.5)  <-- first");
    let object = folder.run("check a.mir b.mir --json").json().remove(0);
    assert_eq!(object["got"], json!({"$vgpr0": "0xbfc00000"}));
    assert_eq!(object["floats"]["got"], json!({"$vgpr0": "-1.5"}));
}

#[test]
fn run_takes_and_shows_numbers() {
    let folder = Folder::new();
    folder.write("a.mir", function("f", "%h:_(s16) = G_TRUNC %x;%r:_(s32) = G_FPEXT %h"));
    for (input, shown) in [
        ("-0.25", "0xbe800000 (-0.25)"),
        ("1e5", "0x7f800000 (inf)"),
        ("0x3c00", "0x3f800000 (1.0)"),
        ("0", "0x0 (0.0)"),
    ] {
        folder.run(&format!("run a.mir --input '$vgpr0={input}'")).exits(0).says(&format!("$vgpr0 = {shown}\n"));
    }
    folder.run("run a.mir --input '$vgpr0=2.0' --trace").says("; 0x4000 (2.0)\n");
    let object = folder.run("run a.mir --input '$vgpr0=-inf' --json").json().remove(0);
    assert_eq!(object["floats"], json!({"outputs": {"$vgpr0": "-inf"}}));
    folder.run("run a.mir --input '$vgpr1=1.5'").exits(2).says("does not read $vgpr1 as one float");
}

#[test]
fn generated_programs_keep_their_modes_in_a_file() {
    let folder = Folder::new();
    let text = folder.run("generate --ops float-sign --count 60").exits(0).says("denormal-fp-math").stdout;
    folder.write("a.mir", text).run("lower a.mir --passes legalizer").says("denormal-fp-math");
}

#[test]
fn a_campaign_keeps_numbers_in_its_findings_and_its_page() {
    let folder = with_llc();
    let ran = folder.run("fuzz --llc ./llc --passes sum --ops fadd --types scalar --count 8 --out out --json").exits(1);
    assert_eq!(ran.column("id"), ["amdgcn-sum-value-g_fadd"]);
    let got = ran.json()[0]["floats"]["got"].as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned();
    assert!(folder.read(&ran.column("reproducer")[0]).contains(&format!(" ({got})\n")));
    folder.run("report out --html page.html").exits(1).says(&format!(" ({got})\n"));
    assert!(folder.read("page.html").contains(&format!("<td class=\"number\">{got}</td>")));
}

#[test]
fn another_nan_is_a_cause_apart() {
    let folder = with_llc();
    folder.write("a.mir", function("f", "%r:_(s32) = G_FCANONICALIZE %x"));
    let ran = folder.run("reduce a.mir --llc ./llc --passes quiet --json").exits(1);
    assert_eq!(ran.column("id"), ["amdgcn-quiet-nan-g_fcanonicalize"]);
    assert_eq!(ran.column("kind"), ["value"]);
}

#[test]
fn reduce_drops_modes_flags_and_lanes_and_finds_a_plain_predicate() {
    let folder = with_llc();
    let insts = "%v:_(<2 x s32>) = G_BUILD_VECTOR %x, %y;%n:_(<2 x s32>) = nsz G_FNEG %v;\
                 %c:_(<2 x s1>) = contract G_FCMP floatpred(oge), %n, %v;%w:_(<2 x s16>) = G_ZEXT %c;%r:_(s32) = G_BITCAST %w";
    let ir = "--- |\n  define void @f() \"denormal-fp-math\"=\"preserve-sign\" { unreachable }\n...\n";
    folder.write("a.mir", ir.to_owned() + &function("f", insts));
    let small =
        folder.run("reduce a.mir --llc ./llc --passes order").exits(1).says("(s1) = G_FCMP floatpred(oeq)").stdout;
    for gone in ["denormal", "G_FNEG", "contract", "<2 x"] {
        assert!(!small.contains(gone), "{small}");
    }
}

#[test]
fn a_twin_that_the_whole_pipeline_compiles_right_says_so() {
    if has_llvm("llc-22") {
        let folder = Folder::new();
        folder.write("corpus/a.mir", function("f", "%k:_(s32) = G_FCONSTANT float 3.0;%r:_(s32) = G_FMINIMUM %k, %y"));
        let fuzz = "fuzz --llc llc-22 --passes legalizer --ops fminimum --corpus corpus --count 16 --out out";
        folder.run(fuzz).exits(1);
        let twin = folder.read("out/findings/amdgcn-legalizer-value-g_fminimum/twin.ll");
        assert!(twin.contains("was not seen to fail") && twin.contains("@llvm.minimum.f"), "{twin}");
    }
}
