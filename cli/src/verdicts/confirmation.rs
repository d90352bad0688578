//! What `--confirm` adds to a miscompile's text and JSON, and to a run's summary.

use mirtv_hunt::pipeline::{Confirmation, RealResult, RealRun};
use serde_json::{Map, Value, json};

use super::excerpt::{MOST_INPUTS, MOST_PLACES};
use crate::text::{BAD, Fact, GOOD, plain};

pub(super) fn add_keys(object: &mut Value, confirmation: &Confirmation) {
    let run = match confirmation {
        Confirmation::Ran(run) => run,
        Confirmation::NotRun(why) => {
            object["not_run"] = json!(why);
            return;
        }
    };
    let by_place = |field: fn(&RealResult) -> &String| {
        Map::from_iter(run.wrong.iter().map(|result| (result.place.clone(), json!(field(result)))))
    };
    let input = Map::from_iter(run.input.iter().map(|(name, value)| (name.clone(), json!(value))));
    object["confirmed"] = run.is_wrong().into();
    object["real"] = json!({"input": input, "expected": by_place(|it| &it.expected), "got": by_place(|it| &it.got)});
}

/// What follows the word `confirmed`.
pub(super) fn answer(confirmation: &Confirmation) -> String {
    match confirmation {
        Confirmation::Ran(run) if run.is_wrong() => {
            format!("{BAD}yes{BAD:#}, the compiled code goes wrong when it is run")
        }
        Confirmation::Ran(_) => "no, the compiled code gives the right result on this input".to_owned(),
        Confirmation::NotRun(why) => format!("not run: {}", plain(why)),
    }
}

pub(super) fn facts(confirmation: &Confirmation) -> Vec<Fact> {
    let mut facts = vec![Fact::new("confirmed", [answer(confirmation)])];
    let Confirmation::Ran(RealRun { input, is_moved, wrong, .. }) = confirmation else { return facts };
    if *is_moved {
        let lines = input.iter().take(MOST_INPUTS).map(|(name, value)| format!("{} = {value}", plain(name)));
        facts.push(Fact::new("run on", lines));
    }
    for RealResult { place, expected, got, .. } in wrong.iter().take(MOST_PLACES) {
        facts.push(Fact::new("expected", [format!("{} = {GOOD}{expected}{GOOD:#}", plain(place))]));
        facts.push(Fact::new("real", [format!("{} = {BAD}{got}{BAD:#}", plain(place))]));
    }
    facts
}

/// How the miscompiles of a run fared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    wrong: usize,
    right: usize,
    not_run: usize,
}

impl Totals {
    pub(super) fn add(&mut self, confirmation: &Confirmation) {
        match confirmation {
            Confirmation::Ran(run) if run.is_wrong() => self.wrong += 1,
            Confirmation::Ran(_) => self.right += 1,
            Confirmation::NotRun(_) => self.not_run += 1,
        }
    }

    /// It has no line if nothing was to be confirmed.
    pub(super) fn fact(self) -> Fact {
        let Totals { wrong, right, not_run } = self;
        let line = format!("{wrong} wrong when run, {right} right when run, {not_run} not run");
        Fact::new("confirmed", (wrong + right + not_run > 0).then_some(line))
    }
}
