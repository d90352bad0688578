//! One check: which problems are put to the kernel, in what order, and what verdict that comes to.
//!
//! Each file calls only those after it: this one reads the pair in each way that may matter, `course` goes piece by
//! piece, `whole` takes all paths at once, and `context` is what they share.

mod context;
mod course;
mod whole;

use context::{Check, is_miscompile};
use mirtv_ir::{Function, Globals};
use mirtv_semantics::{Setting, Side};

use crate::budget::Budget;
use crate::decide::cache::Cache;
use crate::kernel::Leniency;
use crate::pair::Pair;
use crate::runs::trial::Trials;
use crate::{InternalError, Kind, Options, Verdict};

/// Runs of two lanes: those that are made in any case, and those for which there may be time.
const FEW_WAVES: usize = 4;
const MANY_WAVES: usize = 600;
/// A short function gets more of the first, until they come to so many instructions.
const INSTRUCTIONS_IN_FEW_WAVES: usize = 4096;

pub(crate) fn check(
    options: &Options,
    cache: &Cache,
    globals: &Globals,
    source: &Function,
    target: &Function,
) -> Result<Verdict, InternalError> {
    let budget = Budget::of(options.timeout);
    if let Err(error) = mirtv_ir::verify(source).and_then(|()| mirtv_ir::verify(target)) {
        return Ok(Verdict::Unsupported(format!("invalid MIR {}", error.message)));
    }
    let check_as = |side| {
        let setting = match Setting::new(source, target, globals) {
            Ok(setting) => setting.strict(side == Side::StrictTarget),
            Err(why) => return Ok(Verdict::Unsupported(why.to_string())),
        };
        let verdict_in = |setting: &Setting| {
            let pair = Pair { source, target, setting, side };
            Check { options, cache, pair, budget, leniency: Leniency::None }.verdict()
        };
        let verdict = verdict_in(&setting)?;
        if !is_miscompile(&verdict) {
            return Ok(verdict);
        }
        // The target is right if it is under some pairing of the stack slots.
        let Some(setting) = setting.with_other_pairing(source, target) else { return Ok(verdict) };
        let again = verdict_in(&setting)?;
        Ok(if is_miscompile(&again) { verdict } else { again })
    };
    let is_value = |verdict: &Verdict| matches!(verdict, Verdict::Miscompile(example) if example.kind == Kind::Value);
    let verdict = check_as(if options.strict { Side::StrictTarget } else { Side::Target })?;
    // Poison that spreads would hide a wrong value, which is the better example.
    if options.strict && is_miscompile(&verdict) && !is_value(&verdict) {
        let lenient = check_as(Side::Target)?;
        return Ok(if is_value(&lenient) { lenient } else { verdict });
    }
    Ok(verdict)
}

impl Check<'_> {
    fn verdict(self) -> Result<Verdict, InternalError> {
        let verdict = self.concluding(Check::run)?;
        let is_open = matches!(verdict, Verdict::Unknown(_) | Verdict::Unsupported(_));
        if !is_open || !self.pair.setting.has_lanes_that_interact() || !self.options.runs_loops_to_their_end {
            return Ok(verdict);
        }
        // What rests on the other lanes is in doubt until two of them are run.
        let mut trials = Trials::in_wave(self.pair);
        let few = (INSTRUCTIONS_IN_FEW_WAVES / self.pair.target.insts().count().max(1)).clamp(FEW_WAVES, MANY_WAVES);
        let example = match trials.run(few, None)? {
            None => trials.run(MANY_WAVES, Some(self.budget.share(4)))?,
            example => example,
        };
        Ok(example.map_or(verdict, Verdict::Miscompile))
    }
}
