//! The table against LLVM.
//!
//! For a processor of each kind, every row that claims it is written as MIR. `llc` checks the operands and compiles
//! them, which fails for an opcode that the processor's generation lacks. `llvm-mc` assembles the result, which fails for
//! one that needs a missing feature. It also shows what the processor has and the table denies it.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::{env, thread};

use mirtv_ir::{Target, parse};

use super::writer::Writer;
use super::{CPUS, gpu};
use crate::isa::amdgpu::cpus::Gpu;
use crate::isa::amdgpu::instruction::Instruction;
use crate::isa::amdgpu::{knows_cpu, rows};
use crate::{Inputs, run};

/// What the assembler has where no row should be: opcodes that `llc` cannot encode for gfx9, or prints by their names of
/// gfx8.
const WITHOUT_ROW: [&str; 5] = ["v_mad_i16", "v_mad_u16", "v_mad_f16", "v_fma_legacy_f16", "v_div_fixup_legacy_f16"];

#[test]
fn every_row_runs() {
    let (rows, mut claimed) = (rows::all(), BTreeSet::new());
    for cpu in CPUS {
        let (gpu, target) = (gpu(cpu), Target::amdgpu(cpu));
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| gpu.is_among(row.cpus)) {
            let text = function(gpu, &[row]);
            let outcome = run(&parse(&text, &target).unwrap().functions[0], &Inputs::default());
            assert!(outcome.is_ok(), "{cpu}: {:?}\n{text}", outcome.err());
            claimed.insert(index);
        }
    }
    let unclaimed = rows.iter().enumerate().filter(|(index, _)| !claimed.contains(index));
    let dead: Vec<_> = unclaimed.map(|(_, row)| &row.opcode).collect();
    assert!(dead.is_empty(), "rows of no processor: {dead:?}");
}

#[test]
fn llvm_has_each_row_on_the_same_processors() {
    if !is_installed("llc-22", true) || !is_installed("llvm-mc-22", true) {
        return;
    }
    let compiled = CPUS.map(|cpu| compile(22, cpu));
    let refusals: Vec<&str> = compiled.iter().filter_map(|result| Some(result.as_ref().err()?.as_str())).collect();
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
    let compiled = compiled.map(Result::unwrap);
    let everything: BTreeSet<&str> = compiled.iter().flat_map(|assembly| instructions(assembly)).collect();
    let everything = Vec::from_iter(everything).join("\n");
    let mut wrong = Vec::new();
    for (cpu, assembly) in CPUS.iter().zip(&compiled) {
        let ours = assemble(cpu, &Vec::from_iter(instructions(assembly)).join("\n"));
        if !ours.status.success() {
            wrong.push(format!("{cpu} lacks {}", String::from_utf8_lossy(&ours.stderr)));
        }
        let (claimed, possible) = (mnemonics(&ours), mnemonics(&assemble(cpu, &everything)));
        let denied = possible.difference(&claimed).filter(|mnemonic| !is_left_out(cpu, mnemonic));
        wrong.extend(denied.map(|mnemonic| format!("{cpu} also has {mnemonic}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn older_releases_have_the_forms_that_were_dropped() {
    let releases: [(u32, &[&str]); 3] =
        [(14, &["gfx1010"]), (16, &["gfx1100"]), (19, &["gfx900", "gfx1010", "gfx1100", "gfx1200"])];
    for (release, cpus) in releases.into_iter().filter(|(release, _)| is_installed(&format!("llc-{release}"), false)) {
        for cpu in cpus {
            assert!(
                instructions(&compile(release, cpu).unwrap()).any(|line| line.starts_with("v_")),
                "{release} on {cpu}"
            );
        }
    }
}

#[test]
fn every_processor_of_llvm_is_known() {
    if !is_installed("llc-22", true) {
        return;
    }
    let help = String::from_utf8(pipe("llc-22", &["-mtriple=amdgcn", "-mcpu=help"], "").stderr).unwrap();
    let lines = help.lines().filter(|line| line.ends_with(" processor."));
    let names: Vec<&str> = lines.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"gfx900"), "{help}");
    for name in names {
        assert!(knows_cpu(&Target::amdgpu(name)), "{name}");
    }
    for name in ["gfx999", "gfx903", "gfx1099", "gfx9-9-generic", "GFX900"] {
        assert!(!knows_cpu(&Target::amdgpu(name)), "{name}");
    }
}

#[test]
fn a_wave_has_one_size_that_the_processor_can_run() {
    for (cpu, features, expected) in [
        ("gfx900", "", Some(64)),
        ("gfx900", "-wavefrontsize64", Some(64)),
        ("gfx900", "+wavefrontsize32", None),
        ("gfx900", "+gfx10", None),
        ("gfx1010", "-wavefrontsize32", Some(32)),
        ("gfx1010", "+WavefrontSize64", Some(64)),
        ("gfx1010", "+wavefrontsize32,+wavefrontsize64,-wavefrontsize32", Some(64)),
        ("gfx1010", "+wavefrontsize32,+wavefrontsize64", None),
        ("gfx1010", "+wavefrontsize16", None),
        ("gfx1250", "+wavefrontsize64", None),
    ] {
        let target = Target { features: Some(features.into()), ..Target::amdgpu(cpu) };
        assert_eq!(Gpu::new(&target).ok().map(|gpu| gpu.wave), expected, "{cpu} {features}");
    }
}

/// The assembly for the rows of one release and processor. `llc` verifies MIR as it reads it.
fn compile(release: u32, cpu: &str) -> Result<String, String> {
    let (gpu, rows) = (gpu(cpu), rows::all());
    let rows: Vec<_> = rows.iter().filter(|row| row.form.release == release && gpu.is_among(row.cpus)).collect();
    let arguments = ["-mtriple=amdgcn", &format!("-mcpu={cpu}"), "-O0", "-start-before=finalize-isel", "-x=mir"];
    let output = pipe(&format!("llc-{release}"), &arguments, &function(gpu, &rows));
    if output.status.success() {
        Ok(String::from_utf8(output.stdout).unwrap())
    } else {
        // The verifier prints the whole function first.
        let errors = String::from_utf8_lossy(&output.stderr);
        let complaints: Vec<&str> = errors.lines().filter(|line| !line.starts_with("  %")).collect();
        Err(format!("llc-{release} on {cpu}: {}", complaints.join("\n")))
    }
}

/// LLVM uses no access of three words on gfx6, and the descriptors of gfx1250 are not modelled.
fn is_left_out(cpu: &str, mnemonic: &str) -> bool {
    WITHOUT_ROW.contains(&mnemonic)
        || mnemonic.starts_with("buffer_") && (cpu == "gfx1250" || cpu == "tahiti" && mnemonic.ends_with("x3"))
}

fn assemble(cpu: &str, assembly: &str) -> Output {
    let features = if gpu(cpu).generation >= 11 { "-mattr=+real-true16" } else { "-mattr=" };
    pipe("llvm-mc-22", &["-triple=amdgcn", &format!("-mcpu={cpu}"), features], assembly)
}

fn instructions(assembly: &str) -> impl Iterator<Item = &str> {
    // What `llc` adds to wait and to switch modes is no row.
    let added = ["s_wait", "s_nop", "v_nop", "s_set", "s_delay", "s_endpgm", "s_code_end"];
    let is_row = move |line: &&str| !added.iter().any(|prefix| line.starts_with(prefix));
    let kinds = ["s_", "v_", "ds_", "flat_", "global_", "scratch_", "buffer_"];
    let is_instruction = move |line: &&str| kinds.iter().any(|prefix| line.starts_with(prefix));
    assembly.lines().map(str::trim).filter(is_instruction).filter(is_row)
}

fn mnemonics(assembled: &Output) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(&assembled.stdout);
    instructions(&text).filter_map(|line| line.split_whitespace().next()).map(String::from).collect()
}

/// One instruction for each row. Terminators come last.
fn function(gpu: Gpu, rows: &[&Instruction]) -> String {
    let mut writer = Writer::new(gpu);
    let (terminators, others): (Vec<&Instruction>, Vec<_>) = rows.iter().partition(|row| row.form.suffix == "_term");
    for row in others {
        let line = writer.instruction(row);
        writer.body += &line;
    }
    let ending: String = terminators.iter().map(|row| writer.instruction(row)).collect();
    // A shader saves no registers.
    let module = "--- |\n  define amdgpu_cs void @rows() { unreachable }\n...\n";
    let header = "name: rows\ntracksRegLiveness: true\nmachineFunctionInfo:\n  isEntryFunction: true";
    format!("{module}---\n{header}\nbody: |\n  bb.0:\n{}{ending}    S_ENDPGM 0\n...\n", writer.body)
}

/// If the program does not run, the test says that it is skipped. A required one fails it under `MIRTV_REQUIRE_LLVM`.
fn is_installed(program: &str, is_required: bool) -> bool {
    let runs = Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success());
    if !runs {
        assert!(!is_required || env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{program} is required");
        // Past the test runner's capture, so that the line shows when the test passes.
        let line = format!("SKIPPED {}: no {program}\n", thread::current().name().unwrap_or("a test"));
        io::stderr().write_all(line.as_bytes()).unwrap();
    }
    runs
}

fn pipe(program: &str, arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(program);
    command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        // A program that stops reading has failed, and its status says so.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    })
}
