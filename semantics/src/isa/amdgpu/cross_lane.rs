//! What reads or writes other lanes, or this lane's number. An intrinsic and the instruction that it is selected to share it.

use mirtv_ir::{FloatPred, Pred};

use super::cpus::Gpu;
use crate::domain::Lane;
use crate::generic::single;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Symbol, Value, Word, unsupported};

/// How many of the 32 lanes from `first` up lie below this one and have their bit in `mask`.
pub(super) fn lanes_below<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, mask: Word<'a>, first: u32) -> Word<'a> {
    step.take_from_own_lane();
    let below = (step.number(64, 1) << gpu.lane_of(step).zext(64)) - 1;
    (mask & below.slice(first, 32)).count_ones(32)
}

pub(super) fn count_below(gpu: Gpu, step: &mut Step, first: u32) -> Result<()> {
    step.lanewise(|step, values: [Value; 2]| {
        if values.iter().any(|value| value.width() != 32) {
            return unsupported("these types");
        }
        let [mask, base] = values.map(|value| step.plain(value));
        Ok([(lanes_below(gpu, step, mask, first) + base).into()])
    })
}

pub(super) fn vote(gpu: Gpu, step: &mut Step) -> Result<()> {
    let bit = step.arg(1)?;
    if bit.width() != 1 {
        return unsupported("these types");
    }
    let bit = step.plain(bit);
    give_votes(gpu, step, bit)
}

/// LLVM numbers the predicates on integers from 32, after those on floats.
pub(super) fn vote_on_integers(gpu: Gpu, step: &mut Step) -> Result<()> {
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

pub(super) fn own_vote(gpu: Gpu, step: &mut Step) -> Result<()> {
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

pub(super) fn read_first_lane(step: &mut Step) -> Result<()> {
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
    let is_meant = |&which: &Lane| gpu.lane_in_wave(lane, which).zext(lane.width()).eq(lane).is_known_ones();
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

pub(super) fn read_lane(gpu: Gpu, step: &mut Step) -> Result<()> {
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

pub(super) fn write_lane(gpu: Gpu, step: &mut Step) -> Result<()> {
    if [step.arg_type(1)?, step.arg_type(3)?] != [step.result_type(0)?; 2] {
        return unsupported("these types");
    }
    let operands = [step.uniform_arg(1)?, step.uniform_arg(2)?, step.arg(3)?];
    single(step, |step| Ok(into_lane(gpu, step, operands)))
}
