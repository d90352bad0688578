//! The tables against what others wrote: every row is compiled by `llc` and run under QEMU, and every CPU and feature
//! is put to `llc`.

mod cases;
mod program;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io, thread};

use mirtv_ir::{Function, Target, parse};

use super::cpu::{BUNDLES, Cpu, Extension, FAMILIES};
use super::table::INSTRUCTIONS;
use crate::{Inputs, run};
use cases::{GLOBALS, Trial};
use program::Results;

const FEATURES: &str = "+m,+zba,+zbb,+zbs,+zbkb,+v";
/// The bits of a vector register.
const VLEN: u32 = 256;

#[test]
fn every_row_computes_what_qemu_does() {
    if !has_tools(&["llc-22", "llvm-mc-22", "ld.lld-22", "qemu-riscv32", "qemu-riscv64"]) {
        return;
    }
    let mut untried: Vec<&str> = INSTRUCTIONS.iter().map(|row| row.name).collect();
    for xlen in [32, 64] {
        let target = Target { features: Some(FEATURES.into()), ..Target::new(&format!("riscv{xlen}"), "generic") };
        let cases = cases::all(xlen);
        let mir = program::mir(&cases);
        let functions = parse(&mir, &target).unwrap().functions;
        let mut results = program::run(xlen, &mir, &cases).into_iter();
        for (case, function) in cases.iter().zip(&functions) {
            for trial in &case.trials {
                let expected = results.next().unwrap();
                assert_eq!(interpret(function, trial), expected, "RV{xlen}, on {trial:x?}:\n{function}");
                untried.retain(|name| *name != case.opcode);
            }
        }
    }
    assert!(untried.is_empty(), "no case ran {untried:?}");
}

fn interpret(function: &Function, trial: &Trial) -> Results {
    let mut inputs = Inputs::default();
    let registers = (10..).zip(trial.registers).map(|(number, value)| format!("$x{number}={value}"));
    let globals = GLOBALS.iter().map(|(name, address)| format!("@{name}={address}"));
    for text in registers.chain(globals).chain(["%stack.0=0x1000".to_owned(), format!("vscale={}", VLEN / 64)]) {
        inputs.assign(&function.target, &text).unwrap();
    }
    inputs.memory.extend((u128::from(trial.address)..).map(|address| (0, address)).zip(trial.memory));

    let execution = run(function, &inputs).unwrap_or_else(|why| panic!("{why}:\n{function}"));
    assert!(!execution.undefined_behaviour, "undefined on {trial:x?}:\n{function}");
    let hexadecimal = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap();
    let (mut x10, mut memory) = (None, trial.memory);
    for (place, value) in &execution.outputs {
        match place.strip_prefix("p0[").and_then(|rest| rest.strip_suffix(']')) {
            Some(address) => {
                let bytes = function.insts().flat_map(|inst| &inst.memory).next().unwrap().ty.unwrap().bits() / 8;
                let start = (hexadecimal(address) - trial.address) as usize;
                memory[start..][..bytes as usize].copy_from_slice(&hexadecimal(value).to_le_bytes()[..bytes as usize]);
            }
            None if place == "$x10" => x10 = Some(hexadecimal(value)),
            None => {}
        }
    }
    Results { x10: x10.unwrap(), memory }
}

#[test]
fn cpus_and_features_have_the_extensions_that_llc_gives_them() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let mut targets = Vec::new();
    for family in FAMILIES {
        targets.extend(family.names.iter().map(|name| Target::new(&format!("riscv{}", family.xlen), name)));
    }
    // `llc` takes `g` only as part of an ISA string.
    let bundles = BUNDLES.iter().flat_map(|(names, _)| *names).filter(|name| **name != "g");
    let orders = ["+m,-zmmul", "+m,-m", "-zba,+b", "+b,-zba", "+b,-b", "+v,-v", "+zve32x,-zvl32b", "zbb,+ZBA"]
        .map(str::to_owned);
    for features in bundles.map(|name| format!("+{name}")).chain(orders) {
        let triple = if features.ends_with("32") { "riscv32" } else { "riscv64" };
        targets.push(Target { features: Some(features.into()), ..Target::new(triple, "generic") });
    }
    for target in targets {
        let features = target.features.as_deref().unwrap_or("");
        let arguments = format!("-mtriple={} -mcpu={} -mattr={features}", target.triple(), target.cpu().unwrap());
        let assembly = String::from_utf8(tool(&env::temp_dir(), "llc-22", &arguments)).unwrap();
        // Such as "rv64i2p1_m2p0_zmmul1p0".
        let stated = assembly.split('"').find(|text| text.starts_with("rv")).unwrap();
        let names: Vec<&str> = stated["rv64".len()..].split('_').map(without_version).collect();
        for extension in Extension::ALL {
            assert_eq!(
                Cpu::of(&target).has(extension),
                names.contains(&extension.name()),
                "{extension:?}: {arguments}"
            );
        }
    }
}

fn without_version(extension: &str) -> &str {
    extension.rsplit_once('p').unwrap().0.trim_end_matches(char::is_numeric)
}

/// Runs a program that must succeed, and gives what it wrote.
fn tool(folder: &Path, program: &str, arguments: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    let output = command.args(arguments.split_whitespace()).current_dir(folder).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{program}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// If one is missing, the test says that it is skipped, or fails under `MIRTV_REQUIRE_LLVM`.
fn has_tools(programs: &[&str]) -> bool {
    let is_missing = |program: &&&str| Command::new(program).arg("--version").output().is_err();
    let Some(missing) = programs.iter().find(is_missing) else { return true };
    assert!(env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{missing} is required");
    // Past the test runner's capture, so that the line shows when the test passes.
    let line = format!("SKIPPED {}: there is no {missing}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
    false
}
