//! What every meaning may know of the machine: its CPU, and how the pair of functions is launched on it.

use mirtv_ir::{Function, Globals, Target};

use super::cpus::Gpu;
use super::launch::Launch;
use super::launch::variables::Layout;
use crate::Result;
use crate::isa::LaneRole;
use crate::machine::Step;

/// A processor, as it runs one pair of functions.
pub(crate) struct Amdgpu {
    pub(super) gpu: Gpu,
    pub(super) launch: Launch,
    pub(super) variables: Layout,
    /// Whether the target has instructions that rely on where flat memory has its apertures.
    pub(super) has_flat_code: bool,
    /// The same for where private memory ends.
    pub(super) has_scratch_code: bool,
}

impl Amdgpu {
    pub(crate) fn new(target: &Target, globals: &Globals, pair: [&Function; 2]) -> Result<Amdgpu> {
        let gpu = Gpu::new(target)?;
        let [_, lowered] = pair;
        let has = |prefix| lowered.insts().any(|inst| inst.opcode.name().starts_with(prefix));
        let launch = Launch::new(gpu, target, globals, pair);
        Ok(Amdgpu {
            gpu,
            variables: launch.local_bytes().map_or_else(Layout::default, |stated| Layout::new(globals, pair, stated)),
            launch,
            has_flat_code: has("FLAT_") && gpu.generation >= 9,
            has_scratch_code: has("SCRATCH_"),
        })
    }
}

/// An opcode or an intrinsic that bears on the wave or on its launch, and that checks its operands by itself.
pub(super) type WaveRow = (&'static str, LaneRole, fn(&Amdgpu, &mut Step) -> Result<()>);
