//! The Z3 that is linked in, and what it takes to keep it within time and memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mirtv_semantics::Prim;
use rustc_hash::FxHashMap;
use z3::ast::BV;

use super::Answer;
use crate::InternalError;
use crate::budget::Budget;
use crate::decide::smt::{Script, literal};
use crate::terms::graph::{Graph, Term};
use crate::terms::point::Point;

/// In MiB, over all threads. Z3 gives up a query that would pass it.
const Z3_MEMORY: u32 = 4096;
/// Z3 writes a product of products as one list of factors, and heeds no interrupt meanwhile. Each squaring doubles the list.
const MOST_FACTORS: u32 = 1024;

/// Left to itself, Z3 blasts floats lazily once there is an uninterpreted function beside them, which is far slower.
const FLOAT_TACTICS: [&str; 3] = ["simplify", "fpa2bv", "qfufbv"];

pub(super) fn ask(graph: &Graph, script: &Script, budget: Budget) -> Result<Answer, InternalError> {
    let solver = if script.has_floats && !script.is_quantified {
        let tactics = FLOAT_TACTICS.into_iter().map(z3::Tactic::new);
        tactics.reduce(|first, then| first.and_then(&then)).map(|all| all.solver()).unwrap_or_default()
    } else {
        z3::Solver::new_for_logic(script.logic).unwrap_or_default()
    };
    let mut params = z3::Params::new();
    // Z3 would take Ctrl-C for itself, give up this one query, and let the run go on.
    params.set_bool("ctrl_c", false);
    params.set_u32("max_memory", Z3_MEMORY);
    if script.is_quantified {
        // To match a quantifier's patterns, Z3 walks shared terms as trees, and heeds no interrupt meanwhile.
        params.set_bool("ematching", false);
    }
    solver.set_params(&params);
    let answer = in_time(budget, || {
        solver.from_string(script.body.as_str());
        if budget.is_spent() { z3::SatResult::Unknown } else { solver.check() }
    });
    let Some(answer @ (z3::SatResult::Sat | z3::SatResult::Unsat)) = answer else { return Ok(Answer::Unknown) };
    // Z3 does not report text that it cannot read. It leaves the assertions out.
    if solver.get_assertions().is_empty() {
        return Err(InternalError("Z3 did not accept a query".into()));
    }
    if answer == z3::SatResult::Unsat {
        return Ok(Answer::Never);
    }
    let model = solver.get_model();
    let value = |&leaf: &Term| {
        let width = graph[leaf].width;
        let value = model.as_ref()?.eval(&BV::new_const(format!("t{}", leaf.0), width), true)?;
        Some((leaf, literal(&value.to_string(), width)?))
    };
    let values = script.leaves.iter().map(value).collect::<Option<_>>();
    Ok(Answer::At(Point { values: values.ok_or_else(|| InternalError("Z3 gave no model".into()))? }))
}

/// Z3's own time limit fires once, and is lost if that is before the search has begun. This one keeps on.
/// `None` if it had to interrupt.
fn in_time<T>(budget: Budget, work: impl FnOnce() -> T) -> Option<T> {
    let context = z3::Context::thread_local();
    let handle = context.handle();
    let (done, waiting) = mpsc::channel::<()>();
    let mut wait = budget.time_left();
    let watch = move || {
        let mut is_late = false;
        while waiting.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            handle.interrupt();
            (is_late, wait) = (true, Duration::from_millis(2));
        }
        is_late
    };
    thread::scope(|scope| {
        let watcher = scope.spawn(watch);
        let result = work();
        drop(done);
        if watcher.join().unwrap_or(true) {
            // An interrupt that came just too late would spoil the next query. Any search clears it.
            z3::Solver::new_for_logic("QF_BV").unwrap_or_default().check();
            return None;
        }
        Some(result)
    })
}

pub(super) fn has_too_many_factors(graph: &Graph, root: Term) -> bool {
    let mut factors = FxHashMap::<Term, u32>::default();
    graph.full_cone([root]).into_iter().filter(|&term| graph.prim(term) == Some(Prim::Mul)).any(|product| {
        let count = graph[product].args.iter().map(|arg| factors.get(arg).unwrap_or(&1)).sum();
        factors.insert(product, count);
        count > MOST_FACTORS
    })
}

#[cfg(test)]
mod tests {
    use mirtv_semantics::{Symbol, Variable};

    use super::*;
    use crate::Options;
    use crate::decide::solver::Solver;
    use crate::testing::{can_be_true, variable};

    /// Each query would run for years, so a lost interrupt hangs this test.
    #[test]
    fn a_query_ends_however_soon_its_time_does_and_spoils_no_other() {
        let mut graph = Graph::new(false);
        let [x, y, z] = [0, 1, 2].map(|number| variable(&mut graph, number, 24));
        let pair = [[x, y], [x, z]].map(|args| graph.apply(Prim::UDiv, &args));
        let pair = [graph.apply(Prim::UDiv, &[pair[0], z]), graph.apply(Prim::UDiv, &[pair[1], y])];
        let conditions = [graph.nonzero(y), graph.nonzero(z), graph.apply(Prim::Ult, &pair)];
        let (hard, impossible) = (graph.all(conditions), graph.apply(Prim::Ult, &[x, x]));
        for micros in (0..20).map(|step| 50 + 200 * step) {
            let budget = Budget::of(Duration::from_micros(micros));
            let options = Options::default();
            let solver = Solver::new(&options, "", budget);
            assert!(matches!(solver.solve(&graph, hard), Ok(Answer::Unknown)));
            assert!(!can_be_true(&graph, impossible));
        }
    }

    /// As one list the product has 2^40 factors, so making it hangs this test.
    #[test]
    fn a_query_ends_though_it_squares_again_and_again() {
        let mut graph = Graph::new(false);
        let [x, y] = [0, 1].map(|number| variable(&mut graph, number, 64));
        let power = (0..40).fold(x, |power, _| graph.apply(Prim::Mul, &[power, power]));
        let (is_less, options) = (graph.apply(Prim::Ult, &[y, power]), Options::default());
        let solver = Solver::new(&options, "", Budget::of(Duration::from_millis(500)));
        assert!(matches!(solver.solve(&graph, is_less), Ok(Answer::Unknown)));
    }

    /// As a tree each term has 2^60 nodes, so a walk of it hangs this test.
    #[test]
    fn a_query_ends_though_a_choice_goes_through_a_chain_of_loads_or_divisions() {
        for loads in [true, false] {
            let mut graph = Graph::new(false);
            let bound = variable(&mut graph, 0, 8);
            let mut byte = graph.variable(Variable::Choice { key: 0, hint: bound.0 }, 8);
            for _ in 0..60 {
                let halves = [4, 0].map(|low| graph.slice(byte, low, 4));
                let turned = graph.concat(&halves);
                byte =
                    if loads { graph.call(Symbol::Volatile, turned) } else { graph.apply(Prim::UDiv, &[turned, byte]) };
            }
            let is_below = graph.apply(Prim::Ult, &[byte, bound]);
            let (possible, options) = (graph.not(is_below), Options::default());
            let solver = Solver::new(&options, "", Budget::of(Duration::from_millis(500)));
            assert!(matches!(solver.solve_for_all_choices(&graph, possible), Ok(Answer::Unknown | Answer::At(_))));
        }
    }
}
