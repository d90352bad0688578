//! The intrinsics of kernels: what a launch gives, what crosses lanes, and barriers.
//!
//! The meanings follow LLVM's `IntrinsicsAMDGPU.td`, and AMD's pseudocode of the instructions that they are selected to.

use mirtv_ir::{FloatPred, Pred};

use super::cpus::Gpu;
use super::table::WaveRow;
use super::{Amdgpu, pointers};
use crate::domain::Lane;
use crate::generic::single;
use crate::isa::LaneRole::{Gathers, Masks, Own, Plain};
use crate::machine::Step;
use crate::machine::calls::Argument;
use crate::{OrUnsupported, Result, Symbol, Value, Word, unsupported};

/// An intrinsic's name is its operand 0.
pub(super) const ROWS: &[WaveRow] = &[
    ("llvm.amdgcn.workitem.id.x", Own, |it, step| it.launch.item(step, 0)),
    ("llvm.amdgcn.workitem.id.y", Own, |it, step| it.launch.item(step, 1)),
    ("llvm.amdgcn.workitem.id.z", Own, |it, step| it.launch.item(step, 2)),
    ("llvm.amdgcn.workgroup.id.x", Plain, |it, step| it.launch.group(it.gpu, step, 0)),
    ("llvm.amdgcn.workgroup.id.y", Plain, |it, step| it.launch.group(it.gpu, step, 1)),
    ("llvm.amdgcn.workgroup.id.z", Plain, |it, step| it.launch.group(it.gpu, step, 2)),
    ("llvm.amdgcn.kernarg.segment.ptr", Plain, |it, step| it.launch.arguments(step)),
    ("llvm.amdgcn.implicitarg.ptr", Plain, |it, step| it.launch.implicit_arguments(step)),
    ("llvm.amdgcn.dispatch.ptr", Plain, |it, step| it.launch.give(step, "dispatchPtr")),
    ("llvm.amdgcn.dispatch.id", Plain, |it, step| it.launch.give(step, "dispatchID")),
    ("llvm.amdgcn.queue.ptr", Plain, |it, step| it.launch.give(step, "queuePtr")),
    ("llvm.amdgcn.wavefrontsize", Plain, |it, step| step.result(step.number(32, it.gpu.wave.into()))),
    ("llvm.amdgcn.groupstaticsize", Plain, static_size),
    ("GET_GROUPSTATICSIZE", Plain, static_size),
    ("llvm.amdgcn.is.shared", Plain, |it, step| pointers::is_in_window(it.gpu, step, pointers::LOCAL)),
    ("llvm.amdgcn.is.private", Plain, |it, step| pointers::is_in_window(it.gpu, step, pointers::PRIVATE)),
    ("llvm.amdgcn.addrspacecast.nonnull", Plain, |it, step| pointers::cast_other_than_null(it.gpu, step)),
    ("llvm.amdgcn.mbcnt.lo", Own, |it, step| count_below(it.gpu, step, 0)),
    ("llvm.amdgcn.mbcnt.hi", Own, |it, step| count_below(it.gpu, step, 32)),
    ("llvm.amdgcn.ballot", Gathers, |it, step| vote(it.gpu, step)),
    ("llvm.amdgcn.icmp", Gathers, |it, step| vote_on_integers(it.gpu, step)),
    ("llvm.amdgcn.inverse.ballot", Own, |it, step| own_vote(it.gpu, step)),
    ("S_INVERSE_BALLOT_U32", Masks { operand: None, result: None }, |it, step| own_vote(it.gpu, step)),
    ("S_INVERSE_BALLOT_U64", Masks { operand: None, result: None }, |it, step| own_vote(it.gpu, step)),
    ("llvm.amdgcn.readfirstlane", Gathers, |_, step| read_first_lane(step)),
    ("llvm.amdgcn.readlane", Gathers, |it, step| read_lane(it.gpu, step)),
    ("llvm.amdgcn.writelane", Own, |it, step| write_lane(it.gpu, step)),
    ("llvm.amdgcn.s.barrier", Plain, |it, step| barrier(it, step, GROUP_BARRIER.into())),
    (
        "S_BARRIER",
        Plain,
        |it, step| if it.gpu.generation < 12 { barrier(it, step, GROUP_BARRIER.into()) } else { lacking() },
    ),
    ("llvm.amdgcn.wave.barrier", Plain, wave_barrier),
    ("WAVE_BARRIER", Plain, wave_barrier),
    ("llvm.amdgcn.s.barrier.signal", Plain, |it, step| half_of_barrier(it, step, "signal", 1)),
    ("S_BARRIER_SIGNAL_IMM", Plain, |it, step| half_of_barrier(it, step, "signal", 0)),
    ("llvm.amdgcn.s.barrier.wait", Plain, |it, step| half_of_barrier(it, step, "wait", 1)),
    ("S_BARRIER_WAIT", Plain, |it, step| half_of_barrier(it, step, "wait", 0)),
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

/// How many of the 32 lanes from `first` up lie below this one and have their bit in `mask`.
pub(super) fn lanes_below<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, mask: Word<'a>, first: u32) -> Word<'a> {
    step.take_from_own_lane();
    let below = (step.number(64, 1) << gpu.lane_of(step).zext(64)) - 1;
    (mask & below.slice(first, 32)).count_ones(32)
}

fn count_below(gpu: Gpu, step: &mut Step, first: u32) -> Result<()> {
    step.lanewise(|step, values: [Value; 2]| {
        if values.iter().any(|value| value.width() != 32) {
            return unsupported("these types");
        }
        let [mask, base] = values.map(|value| step.plain(value));
        Ok([(lanes_below(gpu, step, mask, first) + base).into()])
    })
}

fn vote(gpu: Gpu, step: &mut Step) -> Result<()> {
    let bit = step.arg(1)?;
    if bit.width() != 1 {
        return unsupported("these types");
    }
    let bit = step.plain(bit);
    give_votes(gpu, step, bit)
}

/// LLVM numbers the predicates on integers from 32, after those on floats.
fn vote_on_integers(gpu: Gpu, step: &mut Step) -> Result<()> {
    let number = usize::try_from(step.imm(3)?).ok().and_then(|number| number.checked_sub(2 * FloatPred::ALL.len()));
    let pred = *number.and_then(|number| Pred::ALL.get(number)).or_unsupported("this predicate")?;
    let [a, b] = [step.arg(1)?, step.arg(2)?].map(|value| step.plain(value));
    if a.width() != b.width() || step.arg_type(1)?.is_vector() {
        return unsupported("these types");
    }
    give_votes(gpu, step, a.compare(pred, b))
}

/// The mask of the active lanes that have `bit`, as a number.
pub(super) fn give_votes<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, bit: Word<'a>) -> Result<()> {
    let width = step.result_type(0)?.bits();
    if !matches!(width, 32 | 64) || step.result_type(0)?.is_vector() {
        return unsupported("these types");
    }
    step.poison_in_any_lane();
    let votes = gpu.votes(step, bit);
    step.gather();
    step.taint.divergent = false;
    if width < gpu.wave && step.is_in_wave() {
        return unsupported("the votes of half a wave");
    }
    single(step, |step| {
        Ok(Value { lane_bit: votes.lane_bit.filter(|_| step.is_in_wave()), ..votes.bits.zext(width).into() })
    })
}

fn own_vote(gpu: Gpu, step: &mut Step) -> Result<()> {
    let mask = step.uniform_arg(step.inst.explicit().len().saturating_sub(1))?;
    if mask.width() != gpu.wave {
        return unsupported("a lane mask of another width than its wave");
    }
    if step.is_uniform(step.next_def()?) {
        return step.result(mask);
    }
    let bit = gpu.lane_bit(step, mask);
    step.result(bit)
}

fn read_first_lane(step: &mut Step) -> Result<()> {
    if step.arg_type(1)? != step.result_type(0)? || step.result_type(0)?.bits() == 1 {
        return unsupported("these types");
    }
    let value = step.arg(1)?;
    let value = Value { bits: step.pick(value), undef: None, lane_bit: None, ..value };
    step.gather();
    step.result(value)
}

/// What the lane of a number has for an operand. LLVM reads a wide value word by word.
pub(super) fn from_lane<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, index: usize, lane: Value<'a>) -> Result<Value<'a>> {
    let lane = step.plain(lane).zext(gpu.wave.ilog2());
    let is_meant = |&it: &Lane| gpu.lane_in_wave(lane, it).zext(lane.width()).eq(lane).is_known_ones();
    if let Some(meant) = [Lane::This, Lane::Other].into_iter().filter(|_| step.is_in_wave()).find(is_meant) {
        return step.arg_in_lane(index, meant);
    }
    let value = step.arg(index)?;
    let value = Value { bits: step.pick(value), undef: None, ..value };
    let is_own = gpu.lane_of(step).zext(lane.width()).eq(lane);
    let mut read = |own: Word<'a>| {
        let words = (0..own.width()).step_by(32).map(|low| own.slice(low, 32.min(own.width() - low)));
        let words = words.map(|word| in_other_lane(step, word, lane));
        is_own.select(own, Word::concat(words))
    };
    let (bits, poison) = (read(value.bits), value.poison.map(&mut read));
    step.taint.divergent = false;
    Ok(Value { poison, ..bits.into() })
}

/// Where both functions share it, it is a function of the lane's number, which they may then compute in different ways.
fn in_other_lane<'a>(step: &mut Step<'_, 'a>, own: Word<'a>, lane: Word<'a>) -> Word<'a> {
    if !step.names_other_lanes() {
        return step.of_other_lanes("lane", &[], own.width());
    }
    let name = step.of_other_lanes("name", &[own], 32);
    let byte = |place: u32| Word::concat([step.number(2, place.into()), lane, name]).pass_to(Symbol::OtherLane);
    Word::concat((0..own.width().div_ceil(8)).map(byte)).zext(own.width())
}

fn read_lane(gpu: Gpu, step: &mut Step) -> Result<()> {
    if step.arg_type(1)? != step.result_type(0)? {
        return unsupported("these types");
    }
    let lane = step.uniform_arg(2)?;
    single(step, |step| from_lane(gpu, step, 1, lane))
}

/// `new` in the lane of a number, and `old` in the others.
pub(super) fn into_lane<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, [new, lane, old]: [Value<'a>; 3]) -> Value<'a> {
    let lane = step.plain(lane).zext(gpu.wave.ilog2());
    step.take_from_own_lane();
    Value::select(gpu.lane_of(step).zext(lane.width()).eq(lane), new, old)
}

fn write_lane(gpu: Gpu, step: &mut Step) -> Result<()> {
    if [step.arg_type(1)?, step.arg_type(3)?] != [step.result_type(0)?; 2] {
        return unsupported("these types");
    }
    let operands = [step.uniform_arg(1)?, step.uniform_arg(2)?, step.arg(3)?];
    single(step, |step| Ok(into_lane(gpu, step, operands)))
}
