//! What `--confirm` adds to a miscompile's text and JSON, and to a run's summary.

use mirtv_hunt::pipeline::{Confirmation, RealResult, RealRun};
use serde_json::{Map, Value, json};

use crate::output::{BAD, GOOD, plain};

/// How many inputs and wrong places the text shows.
const MOST_INPUTS: usize = 24;
const MOST_PLACES: usize = 6;

pub(crate) fn add_keys(object: &mut Value, confirmation: &Confirmation) {
    let run = match confirmation {
        Confirmation::Ran(run) => run,
        Confirmation::NotRun(why) => return object["not_run"] = json!(why),
    };
    let by_place = |field: fn(&RealResult) -> &String| {
        Map::from_iter(run.wrong.iter().map(|result| (result.place.clone(), json!(field(result)))))
    };
    let input = Map::from_iter(run.input.iter().map(|(name, value)| (name.clone(), json!(value))));
    object["confirmed"] = run.is_wrong().into();
    object["real"] = json!({"input": input, "expected": by_place(|it| &it.expected), "got": by_place(|it| &it.got)});
}

/// What follows the word `confirmed`.
pub(crate) fn answer(confirmation: &Confirmation) -> String {
    match confirmation {
        Confirmation::Ran(run) if run.is_wrong() => {
            format!("{BAD}yes{BAD:#}, the compiled code goes wrong when it is run")
        }
        Confirmation::Ran(_) => "no, the compiled code gives the right result on this input".to_owned(),
        Confirmation::NotRun(why) => format!("not run: {}", plain(why)),
    }
}

/// Labels, each with its lines.
pub(crate) fn rows(confirmation: &Confirmation) -> Vec<(&'static str, Vec<String>)> {
    let mut rows = vec![("confirmed", vec![answer(confirmation)])];
    let Confirmation::Ran(RealRun { input, is_moved, wrong, .. }) = confirmation else { return rows };
    if *is_moved {
        let lines = input.iter().take(MOST_INPUTS).map(|(name, value)| format!("{} = {value}", plain(name)));
        rows.push(("run on", lines.collect()));
    }
    for RealResult { place, expected, got, .. } in wrong.iter().take(MOST_PLACES) {
        rows.push(("expected", vec![format!("{} = {GOOD}{expected}{GOOD:#}", plain(place))]));
        rows.push(("real", vec![format!("{} = {BAD}{got}{BAD:#}", plain(place))]));
    }
    rows
}

/// How the miscompiles of a run fared.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    wrong: usize,
    right: usize,
    not_run: usize,
}

impl Counts {
    pub(crate) fn add(&mut self, confirmation: &Confirmation) {
        match confirmation {
            Confirmation::Ran(run) if run.is_wrong() => self.wrong += 1,
            Confirmation::Ran(_) => self.right += 1,
            Confirmation::NotRun(_) => self.not_run += 1,
        }
    }

    /// A row of the summary, unless nothing was to be confirmed.
    pub(crate) fn row(self) -> Option<String> {
        let Counts { wrong, right, not_run } = self;
        (wrong + right + not_run > 0)
            .then(|| format!("\n  confirmed {wrong} wrong when run, {right} right when run, {not_run} not run"))
    }
}
