//! Real code is compiled, linked and run, for each architecture.

use std::io::{self, Write};
use std::{env, thread};

use mirtv_ir::Target;
use mirtv_llvm::Llc;
use mirtv_llvm::execution::{Call, Ending, Language, Program, Region, STACK_POINTER, Signal, State, Toolchain};

const GLOBAL: u64 = 0x2_0000;
const FUNCTIONS: &str = r#"
@outside = external global i32
@inside = internal global i32 5

define internal i32 @exchange(ptr %p, i32 %new) {
  %old = load i32, ptr %p
  store i32 %new, ptr %p
  ret i32 %old
}
define i32 @globals() {
  %a = load i32, ptr @outside
  %b = load volatile i32, ptr @inside
  %sum = add i32 %a, %b
  ret i32 %sum
}
define double @twice(double %x) {
  %sum = fadd double %x, %x
  ret double %sum
}
define i32 @ninth(i32, i32, i32, i32, i32, i32, i32, i32, i32 %last) {
  ret i32 %last
}
define void @nothing() {
  ret void
}
define void @forever() {
  br label %loop
loop:
  br label %loop
}
"#;

/// Where a convention puts what these functions take and give.
struct Convention {
    arguments: [&'static str; 2],
    result: &'static str,
    float: &'static str,
    ninth_offset: u64,
}

const RISCV: Convention = Convention { arguments: ["x10", "x11"], result: "x10", float: "f10", ninth_offset: 0 };
const X86: Convention = Convention { arguments: ["rdi", "rsi"], result: "rax", float: "zmm0", ninth_offset: 16 };

#[test]
fn aarch64_runs() {
    let Some((toolchain, target)) = tools("aarch64", "+lse") else { return };
    exercise(&toolchain, &target, &Convention { arguments: ["x0", "x1"], result: "x0", float: "q0", ninth_offset: 0 });
}

#[test]
fn riscv32_runs() {
    let Some((toolchain, target)) = tools("riscv32", "+d") else { return };
    exercise(&toolchain, &target, &RISCV);
}

#[test]
fn riscv64_runs() {
    let Some((toolchain, target)) = tools("riscv64", "+d,+c,+v") else { return };
    exercise(&toolchain, &target, &RISCV);
}

#[test]
fn x86_64_runs_with_and_without_qemu() {
    let Some((toolchain, target)) = tools("x86_64", "+avx2") else { return };
    exercise(&toolchain, &target, &X86);
    let Some(emulated) = or_skip(toolchain.emulated()) else { return };
    exercise(&emulated, &target, &X86);
}

#[test]
fn mir_runs_and_shows_its_flags() {
    let Some((toolchain, target)) = tools("aarch64", "") else { return };
    let mir = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x0, $x1, $nzcv\n    \
               $x0 = ADCSXr $x0, $x1, implicit-def $nzcv, implicit $nzcv\n    RET_ReallyLR implicit $x0, implicit $nzcv\n";
    let object = toolchain.compile(mir.as_bytes(), Language::Mir, &target, &["-O0", "-start-before=finalize-isel"]);
    let (carry, zero) = (1 << 29, 1 << 30);
    let mut add = call("f", &[("x0", u64::MAX)], &[]);
    add.state.registers.insert("nzcv".to_owned(), u32::to_le_bytes(carry).to_vec());
    let state = returned(&toolchain.link(&object.unwrap(), &[]).unwrap(), add);
    assert_eq!((low_word(&state, "x0"), low_word(&state, "nzcv")), (0, carry | zero));
}

#[test]
fn another_architecture_is_refused() {
    let Some(llc) = or_skip(Llc::new("llc-22")) else { return };
    for triple in ["amdgcn", "aarch64_be", "i686"] {
        let error = Toolchain::find(&llc, &Target::new(triple, "generic")).unwrap_err();
        assert_eq!(error.message(), format!("code for {triple} cannot be run here"));
    }
}

fn exercise(toolchain: &Toolchain, target: &Target, convention: &Convention) {
    let object = toolchain.compile(FUNCTIONS.as_bytes(), Language::Ir, target, &[]).unwrap();
    assert_eq!(object.undefined_symbols(), ["outside"]);
    let program = toolchain.link(&object, &[("outside", GLOBAL)]).unwrap();
    let result = |call| low_word(&returned(&program, call), convention.result);

    assert_eq!(result(call("globals", &[], &[(GLOBAL, 30)])), 35);
    assert_eq!(result(call("globals", &[], &[(GLOBAL, 30), (program.symbol("inside").unwrap().start, 7)])), 37);
    assert_eq!(result(call("ninth", &[], &[(STACK_POINTER + convention.ninth_offset, 9)])), 9);
    let mut twice = Call::new("twice");
    twice.state.registers.insert(convention.float.to_owned(), 1.5f64.to_le_bytes().to_vec());
    assert_eq!(returned(&program, twice).registers[convention.float][..8], 3f64.to_le_bytes());

    keeps_every_register(&program);
    goes_on_after_bad_calls(&program, convention);
}

fn keeps_every_register(program: &Program) {
    let mut state = returned(program, Call::new("nothing"));
    assert!(state.registers.values().flatten().all(|byte| *byte == 0));
    for (index, (name, bytes)) in state.registers.iter_mut().enumerate() {
        match name.as_str() {
            "nzcv" => bytes[3] = 0xf0,
            "eflags" => bytes[..2].copy_from_slice(&[0xd5, 0x08]),
            _ => bytes.iter_mut().enumerate().for_each(|(place, byte)| *byte = (index + 64 * place + place / 4) as u8),
        }
    }
    assert_eq!(returned(program, Call { function: "nothing".to_owned(), state: state.clone() }), state);
}

fn goes_on_after_bad_calls(program: &Program, convention: &Convention) {
    let [pointer, new] = convention.arguments;
    // Its word lies on two pages.
    let exchange = |old: u32| call("exchange", &[(pointer, 0x1_0ffe), (new, u64::from(old) + 1)], &[(0x1_0ffe, old)]);
    let unmapped = call("exchange", &[(pointer, 0x1_0ffe)], &[]);
    let over_code = call("nothing", &[], &[(program.symbol("nothing").unwrap().start, 0)]);
    let too_high = call("nothing", &[], &[(1 << 63, 0)]);
    let mut calls = vec![exchange(0), unmapped.clone(), unmapped, Call::new("forever"), over_code, too_high];
    calls.extend((1..3000).map(exchange));

    let mut endings = program.run(&calls).unwrap();
    let bad: Vec<Ending> = endings.drain(1..6).collect();
    let fault = Ending::Faulted(Signal::Segmentation);
    assert_eq!(bad, [fault.clone(), fault, Ending::Endless, Ending::Unmappable, Ending::Unmappable]);
    assert_eq!(endings.len(), 3000);
    for (old, ending) in (0u32..).zip(endings) {
        let Ending::Returned(state) = ending else { panic!("call {old} ended as {ending:?}") };
        assert_eq!(low_word(&state, convention.result), old);
        assert_eq!(state.memory[0].bytes, (old + 1).to_le_bytes());
    }
}

/// A number that fits in 4 bytes is given so, which suits a 32-bit machine too.
fn call(function: &str, registers: &[(&str, u64)], words: &[(u64, u32)]) -> Call {
    let bytes = |value: u64| value.to_le_bytes()[..if value >> 32 == 0 { 4 } else { 8 }].to_vec();
    let registers = registers.iter().map(|&(name, value)| (name.to_owned(), bytes(value))).collect();
    let memory = words.iter().map(|&(address, word)| Region { address, bytes: word.to_le_bytes().to_vec() }).collect();
    Call { function: function.to_owned(), state: State { registers, memory } }
}

fn returned(program: &Program, call: Call) -> State {
    match program.run(&[call]).unwrap().remove(0) {
        Ending::Returned(state) => state,
        other => panic!("the call ended as {other:?}"),
    }
}

fn low_word(state: &State, register: &str) -> u32 {
    u32::from_le_bytes(state.registers[register][..4].try_into().unwrap())
}

fn tools(triple: &str, features: &str) -> Option<(Toolchain, Target)> {
    let target = Target { triple: Some(triple.into()), features: Some(features.into()), ..Target::default() };
    let toolchain = or_skip(Llc::new("llc-22").and_then(|llc| Toolchain::find(&llc, &target)))?;
    Some((toolchain, target))
}

fn or_skip<T>(found: Result<T, mirtv_llvm::Error>) -> Option<T> {
    if let Err(error) = &found {
        assert!(env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{error}");
        // Past the test runner's capture, so that the line shows when the test passes.
        let line = format!("SKIPPED {}: {error}\n", thread::current().name().unwrap_or("a test"));
        io::stderr().write_all(line.as_bytes()).unwrap();
    }
    found.ok()
}
