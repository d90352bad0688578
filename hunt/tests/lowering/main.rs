//! Lowerings against their judges: the checker, and LLVM where `llc-22` is installed.

mod branches;
#[path = "../common/mod.rs"]
mod common;
mod division;
mod floats;
mod llvm;
mod memory;
mod proved;
mod random;

use mirtv_hunt::Generator;
use mirtv_ir::{Function, Target, parse};
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Options};

/// The first `count` programs of a seed.
fn programs(cpu: &str, ops: &str, count: u64) -> Vec<Function> {
    let generator = Generator::new(Target::amdgpu(cpu)).unwrap().with_ops(ops.parse().unwrap());
    (0..count).map(|index| generator.seeded(1, index)).collect()
}

/// `body` after three inputs: `%a` and `%b` of 32 bits and `%w` of 64. It leaves its result in `%r`.
fn function(cpu: &str, bank: &str, body: &str) -> Function {
    let inputs = format!("%a:_(s32) = COPY ${bank}0; %b:_(s32) = COPY ${bank}1; %w:_(s64) = COPY ${bank}2_{bank}3");
    let lines = format!("{inputs}; {body}; S_ENDPGM 0, implicit %r").replace("; ", "\n    ");
    parse(&format!("name: f\nbody: |\n  bb.0:\n    {lines}\n"), &Target::amdgpu(cpu)).unwrap().functions.remove(0)
}

/// After all passes.
fn lowered(lowering: &Lowering, source: &Function) -> Function {
    after(&Pass::ALL, lowering, source)
}

fn after(passes: &[Pass], lowering: &Lowering, source: &Function) -> Function {
    let mut target = source.clone();
    for &pass in passes {
        lowering.run(pass, &mut target).unwrap();
    }
    target
}

fn verdict(source: &Function, target: &Function) -> &'static str {
    Checker::new(Options::default()).check(source, target).unwrap().name()
}
