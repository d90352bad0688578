//! Lowerings against their judges: the checker, and LLVM where `llc-22` is installed.

#[path = "../common/mod.rs"]
mod common;
mod division;
mod floats;
mod llvm;
mod proved;

use mirtv_hunt::Generator;
use mirtv_ir::{Function, Target};

/// The first `count` programs of a seed.
fn programs(cpu: &str, ops: &str, count: u64) -> Vec<Function> {
    let generator = Generator::new(Target::amdgpu(cpu)).unwrap().with_ops(ops.parse().unwrap());
    (0..count).map(|index| generator.seeded(1, index)).collect()
}
