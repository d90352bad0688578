//! Whether a miscompile shows in the real code: `llc` compiles the function to the end, and it is run on the
//! counterexample.
//!
//! The counterexample is first moved to addresses that can be mapped, and the interpreter says what the source does
//! there. Only bits that the source defines and a caller sees are compared. Where a difference could have another cause
//! than the compiler, nothing is claimed.

mod model;
mod moving;
mod obstacles;
mod results;

use mirtv_ir::{Function, Globals};
use mirtv_llvm::Llc;
use mirtv_llvm::execution::{Call, Ending, Finished, Program, Signal, State, Unfinished};
use mirtv_proofs::{Difference, Kind};
use mirtv_semantics::Inputs;
use rayon::prelude::*;

use self::model::{Behaviour, Model, Picks};
use super::{Checked, Confirmation, Pipeline, RealResult, RealRun};

/// A pair of functions, and the checker's counterexample.
pub(crate) struct Alarm<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    pub globals: &'a Globals,
    /// Whether its kind is [`Kind::Value`].
    pub is_of_value: bool,
    pub input: &'a [(String, String)],
    /// Each wrong place, and what the target has there.
    pub got: Vec<(&'a str, &'a str)>,
}

/// Confirms each miscompile among the functions of one module, which is compiled once for all of them.
pub(super) fn confirm_in_ir(code: &Unfinished, globals: &Globals, functions: &mut [(Function, Checked)]) {
    let mut runnable = Vec::new();
    for (source, checked) in functions {
        match Alarm::of(source, checked, globals).map(|alarm| obstacles::check(&alarm)) {
            Some(Ok(())) => runnable.push((&*source, checked)),
            Some(Err(why)) => checked.confirmation = Some(Confirmation::NotRun(why)),
            None => {}
        }
    }
    if runnable.is_empty() {
        return;
    }
    let finished = code.finish(&Vec::from_iter(runnable.iter().map(|(source, _)| source.name.as_str())));
    let has_several = runnable.len() > 1;
    runnable.into_par_iter().for_each(|(source, checked)| {
        // Another of them may be what `llc` or the linker fails on.
        let alone = (finished.is_err() && has_several).then(|| code.finish(&[&source.name]));
        let finished = alone.as_ref().unwrap_or(&finished);
        checked.confirmation = Alarm::of(source, checked, globals).map(|alarm| alarm.confirm(finished));
    });
}

/// The same for functions that `pipeline` has lowered from MIR.
pub(super) fn confirm_in_mir(
    pipeline: &Pipeline,
    ir: Option<&str>,
    globals: &Globals,
    functions: &mut [(Function, Checked)],
) {
    let Some(llc) = pipeline.llc() else { return };
    functions.par_iter_mut().for_each(|(source, checked)| {
        let last = checked.through.as_ref().or(pipeline.passes().last()).map(String::as_str);
        checked.confirmation = Alarm::of(source, checked, globals).map(|alarm| alarm.confirm_in_mir(llc, ir, last));
    });
}

impl<'a> Alarm<'a> {
    fn of(source: &'a Function, checked: &'a Checked, globals: &'a Globals) -> Option<Alarm<'a>> {
        let (example, target) = (checked.outcome.counterexample()?, checked.target.as_ref()?);
        let got = example.differences.iter().map(|it| (&*it.place, &*it.got)).collect();
        Some(Alarm { source, target, globals, is_of_value: example.kind == Kind::Value, input: &example.input, got })
    }

    /// Goes on from the target, which the pass `last` made. `ir` is the module of its file.
    pub(crate) fn confirm_in_mir(&self, llc: &Llc, ir: Option<&str>, last: Option<&str>) -> Confirmation {
        match obstacles::check(self) {
            Ok(()) => self.confirm(&Unfinished::of_mir(llc, ir, self.target, last).and_then(|code| code.finish(&[]))),
            Err(why) => Confirmation::NotRun(why),
        }
    }

    fn confirm(&self, finished: &Result<Finished, mirtv_llvm::Error>) -> Confirmation {
        match finished {
            Ok(finished) => self.run(finished).map_or_else(Confirmation::NotRun, Confirmation::Ran),
            Err(error) => Confirmation::NotRun(error.message().to_owned()),
        }
    }

    fn run(&self, finished: &Finished) -> Result<RealRun, String> {
        if let Some(why) = finished.obstacle(&self.source.name) {
            return Err(why);
        }
        let model = Model::new(self, &finished.program)?;
        let (inputs, is_moved) = moving::to_real_addresses(&model)?;
        let behaviour = model.steady_behaviour(&inputs)?;
        let is_seen = |place: &str| {
            place == Difference::BEHAVIOUR
                || place.starts_with("p0[")
                || behaviour.registers.iter().any(|it| it.place == place)
        };
        if !self.got.iter().any(|(place, _)| is_seen(place)) {
            return Err("no caller can see what is wrong".into());
        }

        let call = results::call(&model, &inputs, &behaviour);
        let compare = |states: [&State; 2]| self.compare(&model, &inputs, is_moved, &behaviour, states);
        let mut wrong = self.call(&finished.program, &call, compare)?;
        if wrong.is_empty() && !call.state.memory.is_empty() {
            wrong = self.call(&finished.program, &results::with_marked_memory(call, &behaviour), compare)?;
        }
        let input = model.listed(&inputs, &behaviour);
        let only_breaks_rules = self.got.iter().all(|(place, _)| *place == Difference::BEHAVIOUR);
        if wrong.is_empty() && only_breaks_rules && obstacles::has_volatile_access(self.source) {
            return Err("its results are right, and a run does not show its volatile accesses".into());
        }
        match behaviour.doubt.filter(|_| !wrong.is_empty()) {
            Some(doubt) => Err(format!("its result may rest on {doubt}")),
            None => Ok(RealRun { input, is_moved, wrong }),
        }
    }

    /// Makes the call, and gives what is wrong. `compare` is given the states before and after it, if it returns.
    fn call(
        &self,
        program: &Program,
        call: &Call,
        compare: impl Fn([&State; 2]) -> Result<Vec<RealResult>, String>,
    ) -> Result<Vec<RealResult>, String> {
        let no_return = |got: &str| {
            Ok(vec![RealResult { place: Difference::BEHAVIOUR.into(), expected: "returns".into(), got: got.into() }])
        };
        let endings = program.run(std::slice::from_ref(call)).map_err(|error| error.message().to_owned())?;
        match &endings[0] {
            Ending::Returned(after) => compare([&call.state, after]),
            Ending::Unmappable => Err("its memory cannot be mapped".into()),
            Ending::Faulted(Signal::IllegalInstruction) => {
                Err("it has an instruction that this processor or QEMU lacks, or one that traps".into())
            }
            Ending::Faulted(Signal::Segmentation) if obstacles::may_load_early(self.source) => {
                Err("it faults, which may rest on memory that the IR promises and the counterexample lacks".into())
            }
            Ending::Faulted(signal) => no_return(signal.name()),
            Ending::Endless => no_return("does not end"),
        }
    }

    /// What is wrong in the state after the call, whatever the source picks for its undef and its NaNs.
    fn compare(
        &self,
        model: &Model,
        inputs: &Inputs,
        is_moved: bool,
        usual: &Behaviour,
        states: [&State; 2],
    ) -> Result<Vec<RealResult>, String> {
        let wrong = results::wrong(usual, states);
        if wrong.is_empty() || !usual.has_picks {
            return Ok(wrong);
        }
        // No sample of picks shows that none would do. The checker has shown it, but only of its own input and results.
        let has_result = |&(place, got): &(&str, &str)| wrong.iter().any(|it| it.place == place && it.got == got);
        if self.is_of_value && !is_moved && self.got.iter().all(has_result) {
            return Ok(wrong);
        }
        let mut others = Picks::others().filter_map(|picks| model.behaviour(inputs, picks).ok());
        if others.any(|other| results::wrong(&other, states).is_empty()) {
            Ok(Vec::new())
        } else {
            Err("its result may be one that the source can pick for an undef or a NaN".into())
        }
    }
}
