//! The products that `llc` puts in place of divisions by a constant are proved, and those beside them are refuted.

use mirtv_hunt::pipeline::{Outcome, Pipeline};
use mirtv_ir::{Function, Target, parse};
use mirtv_llvm::Llc;
use mirtv_proofs::{Checker, Options, Verdict};

struct Machine {
    triple: &'static str,
    cpu: &'static str,
    passes: [&'static str; 2],
    /// It has 64 bits.
    register: &'static str,
    end: &'static str,
}

const AARCH64: Machine = Machine {
    triple: "aarch64",
    cpu: "generic",
    passes: ["aarch64-prelegalizer-combiner", "legalizer"],
    register: "$x0",
    end: "RET_ReallyLR",
};
const AMDGPU: Machine = Machine {
    triple: "amdgcn",
    cpu: "gfx900",
    passes: ["amdgpu-prelegalizer-combiner", "legalizer"],
    register: "$vgpr0_vgpr1",
    end: "S_ENDPGM 0,",
};
const RISCV: Machine = Machine {
    triple: "riscv64",
    cpu: "sifive-u74",
    passes: ["riscv-prelegalizer-combiner", "legalizer"],
    register: "$x10",
    end: "PseudoRET",
};

impl Machine {
    fn parse(&self, text: &str) -> Function {
        let target = Target { triple: Some(self.triple.into()), cpu: Some(self.cpu.into()), ..Target::default() };
        parse(text, &target).unwrap().functions.remove(0)
    }

    fn division(&self, opcode: &str, width: u32, divisor: i64) -> Function {
        let Machine { register, end, .. } = self;
        let (narrow, widen) = if width < 64 { ("G_TRUNC", "G_ANYEXT") } else { ("COPY", "COPY") };
        self.parse(&format!(
            "name: {opcode}_{width}_by_{}
tracksRegLiveness: true
body: |
  bb.0:
    liveins: {register}
    %in:_(s64) = COPY {register}
    %x:_(s{width}) = {narrow} %in
    %d:_(s{width}) = G_CONSTANT i{width} {divisor}
    %q:_(s{width}) = {opcode} %x, %d
    %out:_(s64) = {widen} %q
    {register} = COPY %out
    {end} implicit {register}
",
            divisor.cast_unsigned()
        ))
    }

    fn pipeline(&self, llc: &Llc) -> Pipeline {
        Pipeline::with_llc(llc.clone(), &self.passes)
    }
}

#[test]
fn each_product_for_a_division_is_proved() {
    let Some(llc) = crate::common::llc() else { return };
    for machine in [AARCH64, AMDGPU, RISCV] {
        let mut sources = Vec::new();
        for opcode in ["G_UDIV", "G_UREM", "G_SDIV", "G_SREM"] {
            // AMDGPU divides signed numbers of 64 bits by way of floats.
            let widest = if machine.triple == AMDGPU.triple && opcode.starts_with("G_S") { 32 } else { 64 };
            for width in [8, 16, 32, 64].into_iter().filter(|&width| width <= widest) {
                sources.extend([3, 7, 10, 14, 127, -7].map(|divisor| machine.division(opcode, width, divisor)));
            }
        }
        let results = machine.pipeline(&llc).check(&Checker::new(Options::default()), None, &sources).unwrap();
        for (source, checked) in sources.iter().zip(results) {
            assert!(matches!(checked.outcome, Outcome::Verdict(Verdict::Proved)), "{source}{:?}", checked.outcome);
            let target = checked.target.unwrap().to_string();
            let body = target.split_once("body:").unwrap().1;
            assert!(!body.contains("DIV ") && !body.contains("REM "), "{} still divides:\n{target}", machine.triple);
        }
    }
}

#[test]
fn a_multiplier_that_is_off_by_one_is_refuted() {
    let Some(llc) = crate::common::llc() else { return };
    let multipliers = [
        ("G_UDIV", 10, 0xcccc_cccc_cccc_cccd_u64.cast_signed()),
        ("G_UREM", 7, 0x2492_4924_9249_2493),
        ("G_SDIV", 7, 0x4924_9249_2492_4925),
        ("G_SREM", 10, 0x6666_6666_6666_6667),
    ];
    for (opcode, divisor, right) in multipliers {
        let source = AARCH64.division(opcode, 64, divisor);
        let lowered = AARCH64.pipeline(&llc).lower(None, std::slice::from_ref(&source)).unwrap().remove(0);
        let text = lowered.unwrap().to_string();
        assert!(text.contains(&right.to_string()), "{text}");
        for wrong in [right - 1, right + 1] {
            let target = AARCH64.parse(&text.replace(&right.to_string(), &wrong.to_string()));
            let verdict = Checker::new(Options::default()).check(&source, &target).unwrap();
            assert!(matches!(verdict, Verdict::Miscompile(_)), "{target}{verdict:?}");
        }
    }
}
