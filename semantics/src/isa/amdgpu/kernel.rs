//! The intrinsics of kernels: what a launch gives, what [crosses lanes](super::cross_lane), and barriers.
//!
//! The meanings follow LLVM's `IntrinsicsAMDGPU.td`, and AMD's pseudocode of the instructions that they are selected to.

use super::cross_lane::{count_below, own_vote, read_first_lane, read_lane, vote, vote_on_integers, write_lane};
use super::pointers;
use super::processor::{Amdgpu, WaveRow};
use crate::isa::LaneRole::{Gathers, Masks, Own, Plain};
use crate::machine::Step;
use crate::machine::calls::Argument;
use crate::{OrUnsupported, Result, unsupported};

/// An intrinsic's name is its operand 0.
pub(super) const ROWS: &[WaveRow] = &[
    ("llvm.amdgcn.workitem.id.x", Own, |amdgpu, step| amdgpu.launch.item(step, 0)),
    ("llvm.amdgcn.workitem.id.y", Own, |amdgpu, step| amdgpu.launch.item(step, 1)),
    ("llvm.amdgcn.workitem.id.z", Own, |amdgpu, step| amdgpu.launch.item(step, 2)),
    ("llvm.amdgcn.workgroup.id.x", Plain, |amdgpu, step| amdgpu.launch.group(amdgpu.gpu, step, 0)),
    ("llvm.amdgcn.workgroup.id.y", Plain, |amdgpu, step| amdgpu.launch.group(amdgpu.gpu, step, 1)),
    ("llvm.amdgcn.workgroup.id.z", Plain, |amdgpu, step| amdgpu.launch.group(amdgpu.gpu, step, 2)),
    ("llvm.amdgcn.kernarg.segment.ptr", Plain, |amdgpu, step| amdgpu.launch.arguments(step)),
    ("llvm.amdgcn.implicitarg.ptr", Plain, |amdgpu, step| amdgpu.launch.implicit_arguments(step)),
    ("llvm.amdgcn.dispatch.ptr", Plain, |amdgpu, step| amdgpu.launch.give(step, "dispatchPtr")),
    ("llvm.amdgcn.dispatch.id", Plain, |amdgpu, step| amdgpu.launch.give(step, "dispatchID")),
    ("llvm.amdgcn.queue.ptr", Plain, |amdgpu, step| amdgpu.launch.give(step, "queuePtr")),
    ("llvm.amdgcn.wavefrontsize", Plain, |amdgpu, step| step.result(step.number(32, amdgpu.gpu.wave.into()))),
    ("llvm.amdgcn.groupstaticsize", Plain, static_size),
    ("GET_GROUPSTATICSIZE", Plain, static_size),
    ("llvm.amdgcn.is.shared", Plain, |amdgpu, step| pointers::is_in_window(amdgpu.gpu, step, pointers::LOCAL)),
    ("llvm.amdgcn.is.private", Plain, |amdgpu, step| pointers::is_in_window(amdgpu.gpu, step, pointers::PRIVATE)),
    ("llvm.amdgcn.addrspacecast.nonnull", Plain, |amdgpu, step| pointers::cast_other_than_null(amdgpu.gpu, step)),
    ("llvm.amdgcn.mbcnt.lo", Own, |amdgpu, step| count_below(amdgpu.gpu, step, 0)),
    ("llvm.amdgcn.mbcnt.hi", Own, |amdgpu, step| count_below(amdgpu.gpu, step, 32)),
    ("llvm.amdgcn.ballot", Gathers, |amdgpu, step| vote(amdgpu.gpu, step)),
    ("llvm.amdgcn.icmp", Gathers, |amdgpu, step| vote_on_integers(amdgpu.gpu, step)),
    ("llvm.amdgcn.inverse.ballot", Own, |amdgpu, step| own_vote(amdgpu.gpu, step)),
    ("S_INVERSE_BALLOT_U32", Masks { operand: None, result: None }, |amdgpu, step| own_vote(amdgpu.gpu, step)),
    ("S_INVERSE_BALLOT_U64", Masks { operand: None, result: None }, |amdgpu, step| own_vote(amdgpu.gpu, step)),
    ("llvm.amdgcn.readfirstlane", Gathers, |_, step| read_first_lane(step)),
    ("llvm.amdgcn.readlane", Gathers, |amdgpu, step| read_lane(amdgpu.gpu, step)),
    ("llvm.amdgcn.writelane", Own, |amdgpu, step| write_lane(amdgpu.gpu, step)),
    ("llvm.amdgcn.s.barrier", Plain, |amdgpu, step| barrier(amdgpu, step, GROUP_BARRIER.into())),
    ("S_BARRIER", Plain, whole_barrier),
    ("llvm.amdgcn.wave.barrier", Plain, wave_barrier),
    ("WAVE_BARRIER", Plain, wave_barrier),
    ("llvm.amdgcn.s.barrier.signal", Plain, |amdgpu, step| half_of_barrier(amdgpu, step, "signal", 1)),
    ("S_BARRIER_SIGNAL_IMM", Plain, |amdgpu, step| half_of_barrier(amdgpu, step, "signal", 0)),
    ("llvm.amdgcn.s.barrier.wait", Plain, |amdgpu, step| half_of_barrier(amdgpu, step, "wait", 1)),
    ("S_BARRIER_WAIT", Plain, |amdgpu, step| half_of_barrier(amdgpu, step, "wait", 0)),
    ("ATOMIC_FENCE", Plain, |_, step| crate::generic::atomics::fence(step)),
];

const GROUP_BARRIER: &str = "a barrier of the group";

fn lacking() -> Result<()> {
    unsupported("this CPU does not have it")
}

fn static_size(amdgpu: &Amdgpu, step: &mut Step) -> Result<()> {
    let bytes = amdgpu.variables.bytes.or_unsupported("a size of LDS that is not yet known")?;
    step.result(step.number(32, bytes.into()))
}

/// The wave gets to it once for all the lanes that are active, so those must be the same.
fn barrier(amdgpu: &Amdgpu, step: &mut Step, what: String) -> Result<()> {
    step.doubt_fellow_lanes();
    let lanes = Argument { name: "lanes".into(), piece: None, value: amdgpu.gpu.exec(step).into() };
    step.operation(what, vec![lanes])
}

/// gfx12 has only its two halves.
fn whole_barrier(amdgpu: &Amdgpu, step: &mut Step) -> Result<()> {
    if amdgpu.gpu.generation < 12 { barrier(amdgpu, step, GROUP_BARRIER.into()) } else { lacking() }
}

/// It holds a whole group that fits in one wave.
fn wave_barrier(amdgpu: &Amdgpu, step: &mut Step) -> Result<()> {
    if amdgpu.launch.most_items <= amdgpu.gpu.wave || fault!(WaveIsGroup) {
        barrier(amdgpu, step, GROUP_BARRIER.into())
    } else {
        barrier(amdgpu, step, "a barrier of the wave".into())
    }
}

fn half_of_barrier(amdgpu: &Amdgpu, step: &mut Step, half: &str, index: usize) -> Result<()> {
    if amdgpu.gpu.generation < 12 {
        return lacking();
    }
    let number = step.imm(index)? as i16;
    barrier(amdgpu, step, format!("{half} barrier {number}"))
}
