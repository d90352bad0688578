//! `generate`, `prove`, `fuzz`, `reduce` and `report`, against a script that stands for an `llc` with known bugs.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use crate::harness::{Folder, function, has_llvm};

/// Copies its input, but for what its passes break.
const SCRIPT: &str = r#"
[ "$1" = --version ] && exit
edits=
case $* in *wrong*) edits="$edits;s/G_ASHR/G_LSHR/;s/G_SUB/G_XOR/;s/G_SEXTLOAD/G_ZEXTLOAD/" ;; esac
case $* in *flags*) edits="$edits;s/= G_ADD/= nuw G_ADD/" ;; esac
text=$(sed "$edits")
case "$* $text" in *crashes*G_BSWAP*) kill -KILL $$ ;; esac
printf '%s\n' "$text"
"#;

const FUZZ: &str = "fuzz --llc ./llc --passes keep,flags,wrong --ops shift,sum,logic --types scalar --json";
const CAUSES: [&str; 3] = ["amdgcn-wrong-value-g_add", "amdgcn-wrong-value-g_shl", "amdgcn-flags-flag-g_add"];

fn with_llc() -> Folder {
    let folder = Folder::new();
    folder.script("llc", SCRIPT);
    folder
}

fn instructions(mir: &str) -> Vec<&str> {
    mir.lines().filter(|line| line.starts_with("    ") && !line.contains("liveins")).map(str::trim).collect()
}

#[test]
fn a_seed_gives_the_same_functions_again() {
    let folder = Folder::new();
    let [first, again, other] =
        [1, 1, 2].map(|seed| folder.run(&format!("generate --seed {seed} --count 20")).exits(0));
    assert_eq!(first.stdout.matches("\nname:").count(), 20);
    assert_eq!(first, again);
    assert_ne!(first, other);
    assert!(folder.run("generate --ops shifts").exits(2).stderr.contains("the groups are"));
    assert!(folder.run("generate --triple mips").exits(2).stderr.contains("not for mips"));
}

#[test]
fn a_campaign_lists_each_cause_once_with_a_small_reproducer() {
    let folder = with_llc();
    let ran = folder.run(&format!("{FUZZ} --count 300 --out out")).exits(1);
    assert_eq!(ran.column("id"), CAUSES);
    assert_eq!(ran.column("kind"), ["value", "value", "poison"]);
    for reproducer in ran.column("reproducer") {
        assert!(instructions(&folder.read(&reproducer)).len() <= 6, "{}", folder.read(&reproducer));
        folder.run(&format!("lit {reproducer} --llc ./llc")).exits(1);
    }
    folder.write("known", &ran.stdout);
    assert_eq!(folder.run(&format!("{FUZZ} --count 300 --out out --known known")).exits(0).stdout, "");
}

#[test]
fn threads_and_interruptions_do_not_change_the_findings() {
    let folder = with_llc();
    let fuzz = |more: &str| folder.run(&format!("{FUZZ} --patient {more}"));
    let whole = fuzz("--count 600 --out a --jobs 1").exits(1);
    fuzz("--count 100 --out b --jobs 3");
    let mut killed = folder.mirtv(&format!("{FUZZ} --patient --count 600 --out b"));
    let mut killed = killed.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    sleep(Duration::from_millis(700));
    killed.kill().unwrap();
    killed.wait().unwrap();
    let resumed = fuzz("--count 600 --out b --jobs 2").exits(1);
    assert_eq!(resumed.stdout.replace("\"b/", "\"a/"), whole.stdout);
    assert!(resumed.stderr.contains("600 programs"), "{}", resumed.stderr);
}

#[test]
fn shards_add_up_in_a_report() {
    let folder = with_llc();
    for shard in 1..=2 {
        folder.run(&format!("{FUZZ} --count 301 --shard {shard}/2 --out s{shard}")).exits(1);
    }
    let ran = folder.run("report s1 s2 s1 --json --html page.html").exits(1);
    assert_eq!(ran.column("id"), CAUSES);
    assert!(ran.stderr.contains("301 programs"), "{}", ran.stderr);
    assert!(folder.read("page.html").contains("<mark>"));
    folder.run(&format!("{FUZZ} --shard 3/2 --out s3")).exits(2);
}

#[test]
fn a_folder_of_another_campaign_or_format_is_refused() {
    let folder = with_llc();
    folder.run(&format!("{FUZZ} --count 1 --out out"));
    assert!(folder.run(&format!("{FUZZ} --count 1 --out out --cpu fiji")).exits(2).stderr.contains("another folder"));
    folder.write("out/campaign.json", r#"{"version": 2}"#);
    assert!(folder.run("report out").exits(2).stderr.contains("format 2"));
    assert!(folder.run("report examples").exits(2).stderr.contains("no campaign's folder"));
}

#[test]
fn text_from_a_finding_stays_text_in_the_page() {
    let folder = with_llc();
    folder.run(&format!("{FUZZ} --count 60 --out out")).exits(1);
    let home = fs::read_dir(folder.path("out/findings")).unwrap().next().unwrap().unwrap().path().join("finding.json");
    let mut finding: Value = serde_json::from_slice(&fs::read(&home).unwrap()).unwrap();
    for key in ["id", "title", "reproducer", "compiler"] {
        finding[key] = "\"><script>".into();
    }
    fs::write(home, finding.to_string()).unwrap();
    folder.run("report out --html page.html").exits(1);
    let page = folder.read("page.html");
    assert!(page.contains("&quot;&gt;&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn a_crash_is_reduced_but_is_no_miscompile() {
    let folder = with_llc();
    folder.write("big.mir", function("f", "%a:_(s32) = G_ADD %x, %y;%b:_(s32) = G_BSWAP %a;%r:_(s32) = G_OR %b, %x"));
    let ran = folder.run("reduce big.mir --llc ./llc --passes crashes --json").exits(3);
    assert_eq!((ran.column("verdict"), ran.column("kind")), (vec!["failed".into()], vec!["crash".into()]));
    assert_eq!(instructions(&ran.column("mir")[0]).iter().filter(|inst| inst.contains("G_")).count(), 1);
}

#[test]
fn a_corpus_supplies_what_the_generator_may_not() {
    let folder = with_llc();
    folder.write("corpus/a.mir", function("f", "%r:_(s32) = G_ASHR %x, %y")).write("corpus/b.mir", "name: [");
    let fuzz = "fuzz --llc ./llc --passes wrong --ops logic --count 64 --json";
    folder.run(&format!("{fuzz} --out plain")).exits(0);
    assert_eq!(folder.run(&format!("{fuzz} --out out --corpus corpus")).exits(1).column("id"), [CAUSES[1]]);
}

#[test]
fn reduce_narrows_types_and_drops_lanes_flags_and_passes() {
    let folder = with_llc();
    let insts = "%w:_(s128) = G_MERGE_VALUES %x, %y, %y, %x;%v:_(<3 x s128>) = G_BUILD_VECTOR %w, %w, %w;\
                 %s:_(<3 x s128>) = nsw G_ADD %v, %v;%t:_(<3 x s128>) = G_SUB %s, %v;%i:_(s32) = G_CONSTANT i32 2;\
                 %e:_(s128) = G_EXTRACT_VECTOR_ELT %t, %i;%r:_(s32) = G_TRUNC %e";
    folder.write("big.mir", function("right", "%r:_(s32) = G_OR %x, %y") + &function("f", insts));
    let small = folder.run("reduce big.mir --llc ./llc --passes a-combiner,wrong,keep").exits(1).stdout;
    assert!(small.contains("-run-pass=wrong %s") && small.contains(":_(s32) = G_SUB"), "{small}");
    assert!(instructions(&small).len() <= 5, "{small}");
    folder.run("reduce big.mir --llc ./llc --passes wrong --function right").exits(0);
    folder.run("reduce big.mir --llc ./llc --passes wrong --function absent").exits(2);
}

#[test]
fn reduce_drops_branches_and_stores() {
    let folder = with_llc();
    let insts = "%p:_(p3) = COPY $vgpr2;%q:_(p3) = COPY $vgpr3;G_STORE %x, %q :: (store (s32), addrspace 3);\
                 %c:_(s1) = G_ICMP intpred(ult), %x, %y;G_BRCOND %c, %bb.2;G_BR %bb.1\n  bb.1:;\
                 %l:_(s32) = G_SEXTLOAD %p :: (load (s8), addrspace 3);G_BR %bb.2\n  bb.2:;\
                 %r:_(s32) = G_PHI %y, %bb.0, %l, %bb.1";
    folder.write("big.mir", function("f", insts));
    let small = folder.run("reduce big.mir --llc ./llc --passes wrong").exits(1).stdout;
    let generic: Vec<&str> =
        instructions(&small).into_iter().filter(|inst| inst.contains("G_") && !inst.contains("EPILOG")).collect();
    assert!(matches!(generic[..], [load] if load.contains("G_SEXTLOAD")) && !small.contains("bb.1"), "{small}");
}

#[test]
fn prove_shows_a_grid_and_one_failure_for_many_cases() {
    let folder = with_llc();
    let prove = "prove --llc ./llc --passes wrong --types scalar --cpu fiji --cases 8";
    let text = folder.run(&format!("{prove} --opcode G_ASHR")).exits(1).stdout;
    assert!(text.contains("\n  s64 ") && text.matches("computes a wrong value").count() == 1, "{text}");
    let ran = folder.run(&format!("{prove} --opcode G_LSHR --json")).exits(0);
    assert_eq!(ran.column("verdict"), ["proved"; 32]);
}

#[test]
fn lowerings_that_read_undef_twice_are_one_cause() {
    if has_llvm("llc-22") {
        let folder = Folder::new();
        for opcode in ["G_UMIN", "G_SMAX"] {
            let insts = format!(
                "%u:_(s64) = G_IMPLICIT_DEF;%w:_(s64) = G_MERGE_VALUES %x, %y;%m:_(s64) = {opcode} %w, %u;%r:_(s32), %h:_(s32) = G_UNMERGE_VALUES %m;$vgpr1 = COPY %h"
            );
            folder.write("a.mir", function("f", &insts));
            let passes = "legalizer,amdgpu-postlegalizer-combiner,regbankselect,amdgpu-regbank-combiner";
            let ran = folder.run(&format!("reduce a.mir --llc llc-22 --passes {passes} --json")).exits(1);
            assert!(ran.column("id")[0].ends_with("-poison-undef"), "{}", ran.stdout);
        }
    }
}

#[test]
fn prove_finds_the_flags_that_llc_gets_wrong() {
    if has_llvm("llc-22") {
        for (opcode, id) in [("G_ROTL", "amdgcn-legalizer-flag-g_rotl"), ("G_ADD", "amdgcn-legalizer-flag-kept")] {
            let prove =
                format!("prove --opcode {opcode} --llc llc-22 --passes legalizer --types scalar --cpu fiji --json");
            assert!(Folder::new().run(&prove).exits(1).column("id").iter().any(|found| found == id), "{opcode}");
        }
    }
}

#[test]
fn cpus_are_fuzzed_through_selection_with_memory_and_branches() {
    let folder = with_llc();
    for triple in ["aarch64", "riscv64", "x86_64"] {
        folder.run(&format!("fuzz --llc ./llc --triple {triple} --types scalar --count 300 --out {triple}")).exits(0);
        assert!(folder.read(&format!("{triple}/campaign.json")).contains("regbankselect,instruction-select"));
        let run = fs::read_dir(folder.path(triple).join("runs")).unwrap().next().unwrap().unwrap().path();
        let run = fs::read_to_string(run).unwrap();
        assert!(["G_LOAD", "G_STORE", "G_PHI"].iter().all(|opcode| run.contains(opcode)), "{run}");
    }
}

#[test]
fn a_folder_of_the_earlier_defaults_goes_on_as_it_was() {
    let folder = with_llc();
    let fuzz = "fuzz --llc ./llc --triple aarch64 --types scalar --out out";
    folder.run(&format!("{fuzz} --passes legalizer,regbankselect --ops default --count 20")).exits(0);
    let ran = folder.run(&format!("{fuzz} --count 30")).exits(0);
    ran.says("legalizer to regbankselect").says("30 programs").says("10 checked");
    folder.run(&format!("{fuzz} --passes legalizer,regbankselect,instruction-select --count 30")).exits(2);
}
