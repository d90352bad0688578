//! Makes a failing function small.
//!
//! Each round lists every edit that makes the function cheaper, lowers the results in batches, cheapest first, and
//! keeps the first that fails in the same way. An edit need not keep the meaning; it must only be valid MIR.
//! A large function goes through [`cut_down`] first.

mod blocks;
mod coarse;
mod cost;
mod edits;
mod floats;
mod module;
mod retype;
mod tidy;
mod uses;
mod valid;

use mirtv_ir::Function;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub(crate) use self::coarse::cut_down;
use self::cost::cost;
pub(crate) use self::module::Reproducer;
use self::valid::is_valid;
use crate::Error;
use crate::triage::judge::Judge;
use crate::triage::symptom::Symptom;

/// A function that one edit makes, and the text by which it is known again.
struct Candidate {
    function: Function,
    text: String,
}

/// The smallest function found that shows `symptom`, or else `source` itself.
pub(crate) fn reduce(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Function, Error> {
    // Each candidate that crashes llc costs processes of its own, and each that hangs costs the whole time limit.
    let (batch_size, mut budget) = match symptom {
        Symptom::Hang => (1, 6),
        Symptom::Crash(_) => (3, 60),
        // A candidate with IR keeps its name, and so costs a process too.
        _ => (if judge.ir.is_some() { 2 } else { 64 }, 2000 + 50 * source.insts().count()),
    };
    let mut best = source.clone();
    let mut rejected = FxHashSet::default();
    'smaller: loop {
        for batch in cheaper_candidates(&best, &rejected).chunks(batch_size) {
            let Some(left) = budget.checked_sub(batch.len()) else { return Ok(best) };
            budget = left;
            let first = first_to_show(judge, symptom, batch)?;
            rejected.extend(batch[..first.unwrap_or(batch.len())].iter().map(|candidate| candidate.text.clone()));
            if let Some(at) = first {
                best = batch[at].function.clone();
                continue 'smaller;
            }
        }
        return Ok(best);
    }
}

/// The valid ones that have not been rejected: each once, and the cheapest first.
fn cheaper_candidates(function: &Function, rejected: &FxHashSet<String>) -> Vec<Candidate> {
    let limit = cost(function);
    let valid = edits::candidates(function).into_iter().filter(is_valid);
    let mut cheaper: Vec<_> = valid.map(|it| (cost(&it), it)).filter(|(cost, _)| *cost < limit).collect();
    cheaper.sort_by_key(|(cost, _)| *cost);
    let mut listed = FxHashSet::default();
    let candidates = cheaper.into_iter().map(|(_, function)| Candidate { text: function.to_string(), function });
    candidates.filter(|it| !rejected.contains(&it.text) && listed.insert(it.text.clone())).collect()
}

/// Lowers the batch together, and checks as many at a time as there are threads.
fn first_to_show(judge: Judge, symptom: &Symptom, batch: &[Candidate]) -> Result<Option<usize>, Error> {
    let mut sources: Vec<Function> = batch.iter().map(|candidate| candidate.function.clone()).collect();
    // Functions of one name need a process each. But one that has IR must keep its name.
    if judge.ir.is_none() {
        for (index, source) in sources.iter_mut().enumerate() {
            source.name = format!("candidate{index}");
        }
    }
    let lowered = judge.pipeline.lower(judge.ir, &sources)?;
    let threads = rayon::current_num_threads();
    Ok((0..batch.len()).step_by(threads).find_map(|start| {
        let group = (start..batch.len().min(start + threads)).into_par_iter();
        group.find_first(|&at| judge.shows(symptom, &sources[at], &lowered[at]))
    }))
}
