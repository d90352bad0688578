//! Against real releases of `llc`, and a sample of LLVM's own tests.

use crate::harness::{Folder, Ran, function, has_llvm, has_optional, shared};

const SUB: &str = "%r:_(s32) = G_SUB %x, %y";

#[test]
fn each_release_lowers_the_examples_rightly() {
    let old = ["llc-14", "llc-16", "llc-19"].into_iter().filter(|llc| has_optional(llc));
    for llc in old.chain(has_llvm("llc-22").then_some("llc-22")) {
        let ran = Folder::new().run(&format!("lit examples/shift.mir examples/kernel.ll --llc {llc} --json"));
        assert_eq!(ran.exits(0).column("verdict"), ["proved"; 5], "{llc}");
    }
}

#[test]
fn the_new_bank_selection_runs() {
    if has_llvm("llc-22") {
        let passes = "legalizer,amdgpu-regbankselect,amdgpu-regbanklegalize";
        Folder::new()
            .run(&format!("lit examples/shift.mir --llc llc-22 --cpu gfx1200 --passes {passes} --require-proved"))
            .exits(0);
    }
}

#[test]
fn riscv_is_fuzzed_through_selection_even_with_memory() {
    if has_llvm("llc-22") {
        let folder = Folder::new();
        folder.run("fuzz --llc llc-22 --triple riscv32 --ops G_LOAD,G_ADD --types scalar --count 8 --out out").exits(0);
        assert!(folder.read("out/campaign.json").contains("instruction-select"));
    }
}

#[test]
fn what_llc_cannot_take_costs_one_function_each() {
    if !has_llvm("llc-22") {
        return;
    }
    let functions = [
        ("a", SUB),
        ("unreadable", "%r:_(s32) = G_NO_SUCH_OPCODE %x"),
        ("b", SUB),
        ("invalid", "%r:_(s32) = G_FADD %x"),
        ("illegal", "%r:_(s32) = G_FTAN %x"),
        ("c", SUB),
    ];
    let ir = String::from_iter(functions.map(|(name, _)| format!("  define void @{name}() {{ ret void }}\n")));
    let text = format!("--- |\n{ir}...\n") + &String::from_iter(functions.map(|(name, insts)| function(name, insts)));
    let passes = "amdgpu-prelegalizer-combiner,legalizer";
    let ran = Folder::new().write("a.mir", text).run(&format!("lit a.mir --llc llc-22 --json --passes {passes}"));
    assert_eq!(ran.column("verdict"), ["proved", "failed", "proved", "failed", "failed", "proved"]);
    let reasons = ran.column("reason");
    for (index, words) in [(1, "G_NO_SUCH_OPCODE"), (3, "Bad machine code"), (4, "unable to legalize")] {
        assert!(reasons[index].contains(words), "{reasons:?}");
    }
}

#[test]
fn an_unknown_cpu_pass_or_argument_is_bad_usage() {
    if !has_llvm("llc-22") {
        return;
    }
    for command in ["lower", "lit"] {
        for (option, word) in
            [("--triple riscv64 --cpu", "z9"), ("--cpu", "gfx9z"), ("--passes", "foo"), ("--llc-arg", "-foo")]
        {
            let ran = Folder::new().run(&format!("{command} examples/shift.mir --llc llc-22 {option} {word}")).exits(2);
            assert!(ran.stderr.contains(word) && ran.stderr.lines().count() == 1, "{command} {option}: {}", ran.stderr);
        }
    }
}

#[test]
fn the_stops_and_dumps_of_a_whole_compilation_are_checked() {
    if !has_llvm("llc-22") {
        return;
    }
    let folder = Folder::new();
    let llc = |option: &str| {
        Ran::of(folder.command("llc-22").args([
            "-global-isel",
            "-mcpu=gfx900",
            "examples/kernel.ll",
            "-o",
            "-",
            option,
        ]))
    };
    folder
        .write("a.mir", llc("-stop-before=legalizer").stdout)
        .write("b.mir", llc("-stop-after=instruction-select").stdout);
    folder
        .write("a.log", llc("-print-before=legalizer").stderr)
        .write("b.log", llc("-print-after=instruction-select").stderr);
    for files in ["a.mir b.mir", "a.log b.log", "a.mir b.log"] {
        folder.run(&format!("check {files}")).exits(0);
    }
    folder.run("check b.log a.log").exits(2);
    folder.write("c.mir", folder.run("lower a.log --llc llc-22").exits(0).stdout).run("check a.log c.mir").exits(0);
}

#[test]
fn a_sample_of_the_suite_is_proved() {
    let Some(suite) = shared("llvm-tests").filter(|_| has_llvm("llc-22")) else { return };
    for file in [
        "AMDGPU/legalize-shl.mir",
        "AMDGPU/legalize-extract-vector-elt.mir",
        "AMDGPU/regbankselect-and.mir",
        "AMDGPU/inst-select-unmerge-values.mir",
        "AArch64/legalize-shift.mir",
        "X86/legalize-add.mir",
    ] {
        let ran = Ran::of(Folder::new().mirtv("lit --llc llc-22 --first-run --json").arg(suite.join(file))).exits(0);
        let verdicts = ran.column("verdict");
        let count = |words: &[&str]| verdicts.iter().filter(|verdict| words.contains(&verdict.as_str())).count();
        assert!(count(&["proved"]) >= 9 * count(&["unknown", "unsupported"]), "{file}: {verdicts:?}");
    }
}

#[test]
fn the_suite_shows_known_bugs_of_llc() {
    let Some(suite) = shared("llvm-tests/AMDGPU").filter(|_| has_llvm("llc-22")) else { return };
    for file in ["combine-shift-of-shifted-logic-shlsat.mir", "legalize-rotl-rotr.mir", "regbankselect-shl.mir"] {
        Ran::of(Folder::new().mirtv("lit --llc llc-22 --first-run --timeout 2").arg(suite.join(file))).exits(1);
    }
}

#[test]
fn each_listed_finding_is_a_miscompile() {
    let folder = crate::harness::root().join("docs/findings");
    let page = std::fs::read_to_string(folder.with_extension("md")).unwrap();
    let names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(names.iter().all(|name| page.contains(&format!("(findings/{})", name.display()))));
    if has_llvm("llc-22") {
        let ran = Ran::of(Folder::new().mirtv("lit --llc llc-22 --json").arg(folder)).exits(1);
        let (files, verdicts) = (ran.column("file"), ran.column("verdict"));
        assert_eq!(files.len(), names.len());
        // The page says that the IR of these two has an intrinsic without a meaning.
        let is_exempt =
            |file: &str| ["abd-scalar-condition.ll", "sdwa-field-of-32-bits.ll"].iter().any(|it| file.ends_with(it));
        for (file, verdict) in files.iter().zip(verdicts) {
            assert_eq!(verdict, if is_exempt(file) { "unsupported" } else { "miscompile" }, "{file}");
        }
    }
}

#[test]
fn a_dead_write_to_a_register_is_no_alarm_and_a_wrong_one_is() {
    if !has_llvm("llc-22") {
        return;
    }
    let test = "# RUN: llc -mtriple=amdgcn -run-pass=dead-mi-elimination %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  \
                bb.0:\n    $vcc = S_MOV_B64 5\n  bb.1:\n    $sgpr9 = S_MOV_B32 7\n    S_ENDPGM 0\n";
    let folder = Folder::new();
    folder.write("a.mir", test).run("lit a.mir --llc llc-22 --require-proved").exits(0);
    folder
        .script("llc", "llc-22 \"$@\" | sed 's/B64 5/B64 6/'")
        .run("lit a.mir --llc ./llc")
        .exits(1)
        .says("$vcc = 0x6");
}

#[test]
fn variants_of_a_right_pair_of_shifts_show_the_wrong_combine() {
    if !has_llvm("llc-22") {
        return;
    }
    let pattern = function("f", "%k:_(s32) = G_CONSTANT i32 3;%a:_(s32) = G_ASHR %x, %k;%r:_(s32) = G_ASHR %a, %k");
    let folder = Folder::new();
    folder.write("a.mir", format!("# RUN: llc -mcpu=fiji -run-pass=amdgpu-prelegalizer-combiner %s\n{pattern}"));
    folder.run("lit a.mir --llc llc-22 --require-proved").exits(0);
    folder.run("prove --like a.mir --llc llc-22 --types scalar --cases 4").exits(1).says("exact G_ASHR");
    folder.run("prove --like a.mir --types scalar --cases 4").exits(0).says("combiner to instruction-select");
}
