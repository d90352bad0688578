//! The table of machine instructions, against LLVM and against the references.

mod llvm;
mod references;
mod writer;

use mirtv_ir::Target;

use super::cpus::Gpu;

/// A processor of each kind.
const CPUS: [&str; 15] = [
    "tahiti", "hawaii", "fiji", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030",
    "gfx1100", "gfx1150", "gfx1200", "gfx1250",
];

fn gpu(cpu: &str) -> Gpu {
    Gpu::new(&Target::amdgpu(cpu)).unwrap()
}
