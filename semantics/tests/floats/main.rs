//! The meanings of the float opcodes against arithmetic that we did not write, on edge values.
//!
//! | Module | Its judge | Has what the others lack |
//! |---|---|---|
//! | `host` | Rust's `f32` and `f64` | Needs no LLVM; the targets' own opcodes; directed conversions |
//! | `library` | The processor and the C library, through `lli` | `fp128`; directed roots and scalings |
//! | `folder` | `opt`'s constant folder | `bfloat`; directed arithmetic on 16 bits; denormal modes |
//! | `amdgpu` | `opt`'s folds of intrinsics; AMD's manuals | AMDGPU's intrinsics, instructions and modifiers |
//!
//! Blind spot: one NaN is as good as another here. The pairs in `proofs/tests/cases` test which ones are allowed.

mod amdgpu;
mod folder;
mod host;
mod library;
mod operands;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, io, thread};

use mirtv_ir::{FloatFormat, Function, Target, Type, parse};
use mirtv_semantics::{Bits, Inputs, run};

/// What an operand or a result is.
#[derive(Clone, Copy)]
enum Kind {
    Float(FloatFormat),
    Integer(u32),
    /// 32 bits that scale a float of this format.
    Exponent(FloatFormat),
}

impl Kind {
    fn ty(self) -> Type {
        match self {
            Kind::Float(format) => format.ty(),
            Kind::Integer(bits) => Type::scalar(bits),
            Kind::Exponent(_) => Type::scalar(32),
        }
    }

    fn bits(self) -> u32 {
        self.ty().bits()
    }

    /// Its name in LLVM IR.
    fn name(self) -> String {
        if let Kind::Float(format) = self { format.name().to_owned() } else { format!("i{}", self.bits()) }
    }
}

/// The directions of rounding, by the numbers of the interpreter's input `rounding-mode`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Direction {
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Direction {
    const ALL: [Direction; 4] = [Direction::Nearest, Direction::Up, Direction::Down, Direction::TowardZero];

    /// As `llvm.set.rounding` and `G_INTRINSIC_FPTRUNC_ROUND` take it.
    fn number_in_llvm(self) -> u32 {
        [1, 2, 3, 0][self as usize]
    }
}

/// `None` is poison.
type Answer = Option<u128>;

/// One instruction, ready to be run.
struct Probe {
    label: String,
    result: Kind,
    operands: Vec<Kind>,
    direction: Direction,
    function: Function,
    registers: [&'static str; 3],
}

impl Probe {
    /// `opcode` takes the operands in order.
    fn of(opcode: &str, result: Kind, operands: &[Kind]) -> Probe {
        Probe::new(&format!("%r = {opcode} {}", ["%x", "%y", "%z"][..operands.len()].join(", ")), result, operands)
    }

    /// `inst` reads `%x`, `%y` and `%z`, and writes `%r`, whose type it leaves out.
    fn new(inst: &str, result: Kind, operands: &[Kind]) -> Probe {
        Probe::on("aarch64", "", inst, result, operands)
    }

    /// The same for a triple, in a function with these attributes.
    fn on(triple: &str, attributes: &str, inst: &str, result: Kind, operands: &[Kind]) -> Probe {
        let (registers, width) =
            if triple == "riscv64" { (["$x10", "$x11", "$x12"], 64) } else { (["$q0", "$q1", "$q2"], 128) };
        let mut body = String::new();
        for ((name, register), kind) in ["%x", "%y", "%z"].into_iter().zip(registers).zip(operands) {
            let (narrowing, ty) = (if kind.bits() < width { "G_TRUNC" } else { "COPY" }, kind.ty());
            let cast = if ty == Type::BFLOAT { "G_BITCAST" } else { "COPY" };
            body += &format!("  {name}0:_(s{width}) = COPY {register}\n");
            body += &format!("  {name}1:_(s{}) = {narrowing} {name}0\n  {name}:_({ty}) = {cast} {name}1\n", ty.bits());
        }
        let inst = inst.replacen("%r", &format!("%r:_({})", result.ty()), 1);
        let ir = format!("--- |\n  define void @f() {attributes} {{ unreachable }}\n...\n");
        let text = format!("{ir}---\nname: f\nbody: |\n{body}  {inst}\n");
        let function = parse(&text, &Target::new(triple, "generic")).expect(&text).functions.remove(0);
        let label = format!("{inst} on {} {attributes}", operands[0].name());
        Probe { label, result, operands: operands.to_vec(), direction: Direction::Nearest, function, registers }
    }

    fn rounding(self, direction: Direction) -> Probe {
        Probe { label: format!("{}{direction:?}", self.label), direction, ..self }
    }

    fn answer(&self, operands: &[u128]) -> Answer {
        let mut inputs = Inputs::default();
        inputs.variables.insert("rounding-mode".into(), Bits::new(2, self.direction as u128));
        for (register, bits) in self.registers.iter().zip(operands) {
            inputs.assign(&self.function.target, &format!("{register}={bits:#x}")).unwrap();
        }
        let execution = run(&self.function, &inputs).expect(&self.label);
        assert!(!execution.undefined_behaviour, "{} is undefined", self.label);
        let defs = &self.function.insts().last().unwrap().defs;
        let is_result =
            |def: &mirtv_ir::RegOperand| self.function.reg(def.vreg().unwrap()).name.as_deref() == Some("r");
        let shown = &execution.trace.last().unwrap()[defs.iter().position(is_result).unwrap()];
        (shown != "poison").then(|| u128::from_str_radix(shown.trim_start_matches("0x"), 16).expect(shown))
    }
}

/// How many answers were compared, and the first wrong one of each probe.
#[derive(Default)]
struct Tally {
    compared: usize,
    wrong: BTreeMap<String, String>,
}

impl Tally {
    fn compare(&mut self, probe: &Probe, operands: &[u128], theirs: Answer) {
        self.compare_within(0, probe, operands, theirs);
    }

    /// The two may lie so many floats apart.
    fn compare_within(&mut self, steps: u128, probe: &Probe, operands: &[u128], theirs: Answer) {
        let (ours, theirs) = (probe.answer(operands), theirs.map(|bits| bits & operands::ones(probe.result.bits())));
        let is_nan = |bits| matches!(probe.result, Kind::Float(format) if format.is_nan(bits));
        let agree = ours.zip(theirs).map_or(ours == theirs, |(a, b)| a.abs_diff(b) <= steps || is_nan(a) && is_nan(b));
        self.compared += 1;
        if !agree {
            let report = || format!("on {operands:x?}: ours {ours:x?}, theirs {theirs:x?}");
            self.wrong.entry(probe.label.clone()).or_insert_with(report);
        }
    }

    #[track_caller]
    fn all_agree(self, at_least: usize) {
        println!("{} cases", self.compared);
        assert!(self.wrong.is_empty(), "{:#?}", self.wrong);
        assert!(self.compared >= at_least, "only {} cases", self.compared);
    }
}

/// What a program of LLVM prints for `module` and `input`. Without that program the test says that it is skipped, or
/// fails under `MIRTV_REQUIRE_LLVM`.
fn llvm(program: &str, options: &[&str], module: &str, input: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let [module_path, input_path] = ["module.ll", "input"].map(|name| folder.path().join(name));
    std::fs::write(&module_path, module).and(std::fs::write(&input_path, input)).unwrap();
    let input = Stdio::from(std::fs::File::open(input_path).unwrap());
    let Ok(output) = Command::new(program).args(options).arg(module_path).stdin(input).output() else {
        assert!(env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "{program} is required");
        // Past the test runner's capture, so that the line shows when the test passes.
        let line = format!("SKIPPED {}: there is no {program}\n", thread::current().name().unwrap_or("a test"));
        io::stderr().write_all(line.as_bytes()).unwrap();
        return None;
    };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}
