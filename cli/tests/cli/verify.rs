//! `verify`, and `lit` on IR: `llc`'s own pipeline, as it is and with one pass spoiled by a wrapper.

use std::collections::BTreeMap;

use crate::harness::{Folder, Ran, has_llvm, has_optional};

const GPU: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";
const SUB: &str = "define i32 @sub(i32 %a, i32 %b) {\n  %r = sub i32 %a, %b\n  ret i32 %r\n}\n";
/// Wrong in `regbankselect` once a combiner has made a `G_SEXT_INREG` of it.
const LOW_40: &str = "define i64 @low_40(i64 %x) {\n  %a = shl i64 %x, 24\n  %r = ashr i64 %a, 24\n  ret i64 %r\n}\n";
const ROUND_TRIP: &str = "define ptr @round_trip(ptr %p) {\n  %i = ptrtoint ptr %p to i32\n  \
                          %q = inttoptr i32 %i to ptr\n  ret ptr %q\n}\n";
/// Makes an instruction that has no row of the one that `SUB` is selected to on AArch64.
const NOT_MODELLED: &str = "s/SUBS*Wrr/CRC32Wrr/";
/// A `va_list`, a long `memset`, a result that is not used, and a switch whose blocks share one comparison.
const PLAIN_C: &str = "
declare signext i32 @use(ptr)
define void @variadic(i32 %n, ...) {
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  call i32 @use(ptr %list)
  ret void
}
define void @cleared(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1900, i1 false)
  call signext i32 @use(ptr %p)
  ret void
}
define void @unused(ptr %p, i32 signext %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call signext i32 @use(ptr %p)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @compared_once(ptr %p) {
entry:
  br label %loop
loop:
  %x = call signext i32 @use(ptr %p)
  %above = icmp sgt i32 %x, 50
  br i1 %above, label %end, label %next
next:
  %same = icmp eq i32 %x, 50
  br i1 %same, label %other, label %loop
other:
  call signext i32 @use(ptr null)
  br label %loop
end:
  ret void
}
";

pub(crate) fn with_ir(text: &str) -> Option<Folder> {
    let folder = has_llvm("llc-22").then(Folder::new)?;
    folder.write("a.ll", text);
    Some(folder)
}

/// An `llc` that applies `edit` to its output if `pass` has run.
pub(crate) fn spoiled(pass: &str, edit: &str) -> String {
    format!(
        "echo >>calls\nout=$(mktemp) err=$(mktemp)\nllc-22 \"$@\" >$out 2>$err\nstatus=$?\ncat $err >&2\n\
         if grep -q -- '^Pass Arguments.* -{pass} ' $err; then sed '{edit}' $out; else cat $out; fi\nrm $out $err\nexit $status"
    )
}

#[test]
fn faults_outside_the_three_default_passes_are_found_and_blamed() {
    let Some(folder) = with_ir(&[GPU, LOW_40, SUB, ROUND_TRIP].concat()) else { return };
    folder.write("B.LL", folder.read("a.ll").replace('\n', "\r\n").replacen("", "\u{feff}", 1));
    Ran::of(folder.command("opt-22").args(["a.ll", "-o", "c.bc"])).exits(0);
    for command in ["verify a.ll", "lit a.ll", "lit B.LL", "verify B.LL", "verify c.bc"] {
        let ran = folder.run(&format!("{command} --llc llc-22 --json")).exits(1);
        assert_eq!(ran.column("pass"), ["regbankselect", "", "amdgpu-prelegalizer-combiner"], "{command}");
        assert_eq!(ran.column("from"), ["ir"; 3]);
    }
}

#[test]
fn each_release_is_proved_to_the_end_at_each_level() {
    let Some(folder) = with_ir(&[GPU, SUB].concat()) else { return };
    for llc in ["llc-14", "llc-16", "llc-19", "llc-22"].into_iter().filter(|llc| has_optional(llc)) {
        let through =
            |opt| folder.run(&format!("verify a.ll --llc {llc} --opt {opt} --json")).exits(0).column("through");
        assert_ne!(through(0), through(2), "{llc}");
    }
}

#[test]
fn a_pass_after_selection_is_checked_and_blamed_in_few_runs() {
    let Some(folder) = with_ir(&[GPU, SUB].concat()) else { return };
    folder.script("llc", &spoiled("si-shrink-instructions", "s/V_SUB_U32/V_ADD_U32/"));
    assert_eq!(folder.run("verify a.ll --llc ./llc --json").exits(1).column("pass"), ["si-shrink-instructions"]);
    assert!(folder.read("calls").len() <= 11);
    let ran = folder.run("verify a.ll --llc ./llc --json --stop-after si-fold-operands,1").exits(0);
    assert_eq!(ran.column("through"), ["si-fold-operands,1"]);
}

#[test]
fn a_wrong_value_is_not_put_down_to_a_stray_flag() {
    let rotate = "define amdgpu_ps float @f(<2 x i16> inreg %x, <2 x i16> inreg %n) {\n  \
        %r = call <2 x i16> @llvm.fshl.v2i16(<2 x i16> %x, <2 x i16> %x, <2 x i16> %n)\n  \
        %f = bitcast <2 x i16> %r to float\n  ret float %f\n}\n";
    let Some(folder) = with_ir(rotate) else { return };
    let blame = |command: &str| {
        let ran = folder.run(&format!("{command} a.ll --llc llc-22 --cpu gfx1100 --json")).exits(1);
        [ran.column("kind"), ran.column("pass")].concat()
    };
    assert_eq!(blame("verify --stop-after legalizer"), ["poison", "legalizer"]);
    assert_eq!(blame("verify"), ["value", "instruction-select"]);
    assert_eq!(
        blame("lit --passes amdgpu-prelegalizer-combiner,legalizer,regbankselect,instruction-select"),
        ["value", "instruction-select"]
    );
}

#[test]
fn where_the_end_is_not_modelled_the_last_stage_that_is_gets_checked() {
    let Some(folder) = with_ir(SUB) else { return };
    folder.script("llc", &spoiled("instruction-select", NOT_MODELLED));
    let ran = folder.run("verify a.ll --llc ./llc --triple aarch64 --json").exits(3);
    assert_eq!([ran.column("verdict"), ran.column("proved_through")].concat(), ["unsupported", "regbankselect"]);
    assert!(ran.column("reason")[0].starts_with("CRC32Wrr: "), "{}", ran.stdout);
    folder.run("verify a.ll --llc ./llc --triple aarch64 --stop-after regbankselect").exits(0);
    folder.script("llc", &spoiled("legalizer", &format!("s/G_SUB/G_ADD/; {NOT_MODELLED}")));
    let ran = folder.run("verify a.ll --llc ./llc --triple aarch64 --json").exits(1);
    assert_eq!([ran.column("pass"), ran.column("through")].concat(), ["legalizer", "regbankselect"]);
}

#[test]
fn a_function_that_fell_back_to_selection_dag_is_failed() {
    let illegal =
        "define i32 @illegal(i32 %a) {\n  %r = call i32 @llvm.umul.fix.i32(i32 %a, i32 %a, i32 0)\n  ret i32 %r\n}\n";
    let Some(folder) = with_ir(&[illegal, SUB].concat()) else { return };
    for stop in ["", "--stop-after legalizer", "--stop-after finalize-isel", "--llc-arg -global-isel-abort=0"] {
        let ran = folder.run(&format!("verify a.ll --llc llc-22 --triple riscv32 --mattr +m --json {stop}")).exits(3);
        assert_eq!(ran.says("G_UMULFIX").column("verdict"), ["failed", "proved"], "{stop}");
    }
}

#[test]
fn a_crash_costs_one_function_in_a_machine_pass_and_in_a_pass_on_ir() {
    let names = ["a", "b", "fatal", "c"];
    let functions = names.map(|name| SUB.replace("@sub", &format!("@{name}")).replace("%r", &format!("%in_{name}")));
    let Some(folder) = with_ir(&functions.concat()) else { return };
    for trigger in ["*phi-node*'define i32 @fatal'*", "*irtranslator*%in_fatal*"] {
        let crash = format!(
            "text=$(cat)\ncase $*$text in {trigger}) kill -SEGV $$ ;; esac\nprintf '%s\\n' \"$text\" | llc-22 \"$@\""
        );
        let ran = folder.script("llc", &crash).run("verify a.ll --llc ./llc --json").exits(3).says("SIGSEGV");
        assert_eq!(ran.column("function"), names);
        assert_eq!(ran.column("verdict"), ["proved", "proved", "failed", "proved"]);
    }
}

#[test]
fn no_function_goes_missing_or_hides_behind_its_name() {
    let names = ["@0", "@1", r#"@"caf\E9s""#, "@caf", "@dropped", "@kept"];
    let unused = SUB.replace("define", "define internal").replace(" {", " alwaysinline {");
    let Some(folder) = with_ir(&(names.map(|name| SUB.replace("@sub", name)).concat() + &unused)) else { return };
    folder.script("llc", "llc-22 \"$@\" | sed 's/^name: *dropped/name: other/'");
    let ran = folder.run("verify a.ll --llc ./llc --json").exits(3);
    let verdicts = BTreeMap::from_iter(ran.column("function").into_iter().zip(ran.column("verdict")));
    let proved = Vec::from_iter(verdicts.iter().filter(|(_, verdict)| *verdict == "proved").map(|(name, _)| name));
    assert_eq!(proved, ["caf", "kept"]);
    assert_eq!((verdicts.len(), ran.json().len(), verdicts["dropped"].as_str()), (6, 6, "failed"), "{verdicts:?}");
}

#[test]
fn a_crash_is_worse_than_a_proof_in_part() {
    let Some(folder) = with_ir(SUB) else { return };
    folder.script("llc", &spoiled("instruction-select", NOT_MODELLED));
    folder.write("old", folder.run("verify a.ll --llc ./llc --triple aarch64 --json").exits(3).stdout);
    folder.run("verify a.ll --llc ./llc --triple aarch64 --baseline old").exits(0);
    folder.script("llc", "case $* in *phi-node*) kill -SEGV $$ ;; esac\nexec llc-22 \"$@\"");
    folder.run("verify a.ll --llc ./llc --triple aarch64 --baseline old").exits(1).says("proved through regbankselect");
}

#[test]
fn a_routine_stands_for_a_volatile_atomic_update() {
    let function = |ordering| {
        format!(
            "define i32 @{ordering}(ptr %p) \"target-features\"=\"+outline-atomics\" {{\n  \
             %r = atomicrmw volatile add ptr %p, i32 1 {ordering}\n  ret i32 %r\n}}\n"
        )
    };
    let Some(folder) = with_ir(&["monotonic", "seq_cst"].map(function).concat()) else { return };
    let ran = folder.run("verify a.ll --llc llc-22 --triple aarch64 --stop-after regbankselect --json");
    assert_eq!(ran.exits(0).column("verdict"), ["proved"; 2]);
}

#[test]
fn riscv_keeps_flags_on_a_word_shift_and_may_save_no_variadic_register() {
    let shift = "define i32 @shift(i32 %x, i32 %n) {\n  %r = shl nuw nsw i32 %x, %n\n  ret i32 %r\n}\n";
    let list = "define void @list(ptr %list, i64, i64, i64, i64, i64, i64, i64, i64, ...) {\n  \
                call void @llvm.va_start.p0(ptr %list)\n  ret void\n}\n";
    let Some(folder) = with_ir(&[shift, list].concat()) else { return };
    let ran = folder.run("verify a.ll --llc llc-22 --triple riscv64 --stop-after regbankselect --json");
    assert_eq!(ran.exits(0).column("verdict"), ["proved"; 2]);
}

#[test]
fn an_array_of_variable_length_is_in_no_other_slots_way() {
    let function = "declare void @use(ptr, ptr)\ndefine void @f(i64 %n) {\n  %fixed = alloca [40 x i8]\n  \
                    %array = alloca i8, i64 %n\n  call void @use(ptr %fixed, ptr %array)\n  ret void\n}\n";
    let Some(folder) = with_ir(function) else { return };
    folder.run("verify a.ll --llc llc-22 --triple aarch64 --require-proved").exits(0);
}

#[test]
fn what_selection_and_the_machine_passes_make_of_plain_c_is_proved() {
    let Some(folder) = with_ir(PLAIN_C) else { return };
    for triple in ["aarch64-linux-gnu", "riscv64 --mattr +m"] {
        let ran = folder.run(&format!("verify a.ll --llc llc-22 --json --triple {triple}"));
        assert_eq!(ran.column("verdict"), ["proved"; 4], "{triple}");
    }
    folder.script("llc", &spoiled("instruction-select", "s/MOVi32imm -56/MOVi32imm -48/"));
    let ran = folder.run("verify a.ll --llc ./llc --json --triple aarch64-linux-gnu");
    assert_ne!(ran.column("verdict")[0], "proved");
}

#[test]
fn lines_that_end_in_a_carriage_return_alone_are_refused() {
    let Some(folder) = with_ir(&["; a comment\n", GPU, SUB].concat().replace('\n', "\r")) else { return };
    folder.run("verify a.ll --llc llc-22").exits(2).says("a.ll").says("line 1 ends in a carriage return alone");
}

#[test]
fn shards_share_out_the_functions() {
    let Some(folder) = with_ir(&["@a", "@b", "@c"].map(|name| SUB.replace("@sub", name)).concat()) else { return };
    let shard =
        |shard| folder.run(&format!("verify a.ll --llc llc-22 --json --shard {shard}")).exits(0).column("function");
    assert_eq!([shard("1/2"), shard("2/2"), shard("3/4")], [vec!["b"], vec!["a", "c"], vec![]]);
}

#[test]
fn the_option_overrules_a_functions_cpu_and_a_run_line_does_not() {
    let text =
        format!("; RUN: llc -global-isel -mcpu=fiji %s\n{GPU}{}", SUB.replace(" {", " \"target-cpu\"=\"gfx90a\" {"));
    let Some(folder) = with_ir(&text) else { return };
    for (command, cpu) in [
        ("verify", "gfx90a"),
        ("lit", "gfx90a"),
        ("verify --cpu gfx1100", "gfx1100"),
        ("lit --llc-arg -mcpu=tahiti", "tahiti"),
    ] {
        assert_eq!(folder.run(&format!("{command} a.ll --llc llc-22 --json")).exits(0).column("cpu"), [cpu]);
    }
}

#[test]
fn a_run_line_gives_its_selector_its_options_and_its_end() {
    let lines = [
        ("", "proved", "si-opt-vgpr-liverange"),
        ("-global-isel=0 -O0 -stop-after=amdgpu-isel", "proved", "finalize-isel"),
        ("-stop-after=codegenprepare", "unsupported", ""),
        ("-global-isel -stop-after=irtranslator", "proved", "irtranslator"),
        ("-global-isel -stop-before=regbankselect", "proved", "amdgpu-global-isel-divergence-lowering"),
        ("-global-isel -new-reg-bank-select -stop-after=amdgpu-regbanklegalize", "proved", "amdgpu-regbanklegalize"),
        ("-global-isel -stop-after=greedy", "proved", "si-opt-vgpr-liverange"),
        ("-global-isel -no-such-option", "failed", ""),
        ("-march=aarch64 -mcpu=generic -O0 -stop-after=legalizer", "proved", "legalizer"),
    ];
    let script = String::from_iter(lines.map(|(options, ..)| format!("; RUN: llc -mcpu=gfx1010 {options} < %s\n")));
    let Some(folder) = with_ir(&[&script, GPU, SUB].concat()) else { return };
    let ran = folder.run("lit a.ll --llc llc-22 --json").exits(0).says("stops before the selector");
    assert_eq!(ran.column("verdict"), lines.map(|(_, verdict, _)| verdict));
    assert_eq!(ran.column("through"), lines.map(|(.., through)| through));
}

#[test]
fn what_would_check_nothing_is_refused() {
    let Some(folder) = with_ir(SUB) else { return };
    folder
        .write("bad.ll", "\ndefine i32 @f() {\n  ret i64 0\n}\n")
        .write("none.ll", "declare void @f()\n")
        .script("echo", "cat");
    for (args, words) in [
        ("a.ll --stop-after legaliser", "Name one of: irtranslator amdgpu-prelegalizer-combiner localizer legalizer"),
        ("a.ll --stop-after si-fold-operands,2", "no such machine pass"),
        ("a.ll --stop-after slotindexes", "does not heed"),
        ("a.ll --isel dag --stop-after amdgpu-isel", "Name one of: finalize-isel"),
        ("a.ll --stop-after greedy", "SSA"),
        ("a.ll --cpu gfx9z", "gfx9z"),
        ("bad.ll", "bad.ll:3:"),
        ("none.ll", "nothing to check"),
        ("examples/shift.mir", "mirtv lit"),
    ] {
        folder.run(&format!("verify --llc llc-22 {args}")).exits(2).says(words);
    }
    folder.run("verify --llc ./echo a.ll").exits(2).says("lists no machine pass");
}
