//! Asking Z3, or another SMT-LIB solver, whether a term can be true.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mirtv_process::Limits;
use mirtv_semantics::{Bits, Prim};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use z3::ast::BV;

use super::floats::{self, encoding::Arithmetic};
use super::smt::{Script, script};
use crate::budget::Budget;
use crate::terms::graph::{Graph, Term};
use crate::terms::point::Point;
use crate::{InternalError, Options};

/// In MiB, over all threads. Z3 gives up a query that would pass it.
const Z3_MEMORY: u32 = 4096;
/// Z3 writes a product of products as one list of factors, and heeds no interrupt meanwhile. Each squaring doubles the list.
const MOST_FACTORS: u32 = 1024;

/// Left to itself, Z3 blasts floats lazily once there is an uninterpreted function beside them, which is far slower.
const FLOAT_TACTICS: [&str; 3] = ["simplify", "fpa2bv", "qfufbv"];

pub(crate) enum Answer {
    Never,
    At(Point),
    Unknown,
}

/// A long search among samples for an input on which a term is true.
type LookFor = fn(&Graph, Term, Budget) -> Option<Point>;

/// The solver, for the check of one function.
#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub options: &'a Options,
    pub function: &'a str,
    pub budget: Budget,
    pub look_for: Option<LookFor>,
    /// The time that it had at first.
    allowance: Duration,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(options: &'a Options, function: &'a str, budget: Budget) -> Self {
        Solver { options, function, budget, look_for: None, allowance: budget.time_left() }
    }

    /// The same solver, as if it had started with `budget`.
    pub(crate) fn anew(self, budget: Budget) -> Self {
        Solver { budget, allowance: budget.time_left(), ..self }
    }

    pub(crate) fn has_most_of_its_time(&self) -> bool {
        self.time_left() > self.allowance / 2
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.budget.time_left()
    }

    /// The same solver with a share of the time that is left.
    pub(crate) fn with_share(&self, divisor: u32) -> Self {
        Solver { budget: self.budget.share(divisor), ..*self }
    }

    /// Whether the one-bit `root` can be 1; with `for_all_choices`, whatever the source chooses.
    pub(crate) fn solve(&self, graph: &Graph, root: Term, for_all_choices: bool) -> Result<Answer, InternalError> {
        if floats::has_floats(graph, root) {
            floats::solve(self, graph, root, for_all_choices)
        } else {
            self.ask(graph, root, for_all_choices, Arithmetic::Exact)
        }
    }

    /// One query. Its model gives uninterpreted operations on floats whatever values suit it.
    pub(super) fn ask(
        &self,
        graph: &Graph,
        root: Term,
        for_all_choices: bool,
        arithmetic: Arithmetic,
    ) -> Result<Answer, InternalError> {
        if self.time_left().is_zero() {
            return Ok(Answer::Unknown);
        }
        let script = script(graph, root, for_all_choices, arithmetic);
        if let Some(folder) = &self.options.dump_smt {
            self.dump(folder, &script)
                .map_err(|error| InternalError(format!("cannot write to {}: {error}", folder.display())))?;
        }
        match self.options.solver.as_deref() {
            Some([program, args @ ..]) => self
                .external(program, args, graph, &script)
                .map_err(|error| InternalError(format!("the solver {program}: {error}"))),
            _ if has_too_many_factors(graph, root) => Ok(Answer::Unknown),
            _ => self.z3(graph, &script),
        }
    }

    fn dump(&self, folder: &Path, script: &Script) -> std::io::Result<()> {
        let safe = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let (name, text) = (self.function.chars().take(100).map(safe).collect::<String>(), script.text(false));
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(format!("{name}-{:016x}.smt2", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))), text)
    }

    fn z3(&self, graph: &Graph, script: &Script) -> Result<Answer, InternalError> {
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
        let answer = self.in_time(|| {
            solver.from_string(script.body.as_str());
            if self.budget.is_spent() { z3::SatResult::Unknown } else { solver.check() }
        });
        let Some(answer @ (z3::SatResult::Sat | z3::SatResult::Unsat)) = answer else { return Ok(Answer::Unknown) };
        // Z3 does not report text that it cannot read. It leaves the assertions out.
        if solver.get_assertions().is_empty() {
            return Err(InternalError("Z3 did not accept a query".into()));
        }
        Ok(match answer {
            z3::SatResult::Unsat => Answer::Never,
            z3::SatResult::Unknown => Answer::Unknown,
            z3::SatResult::Sat => {
                let model = solver.get_model();
                let value = |&leaf: &Term| {
                    let value =
                        model.as_ref()?.eval(&BV::new_const(format!("t{}", leaf.0), graph[leaf].width), true)?;
                    Some((leaf, literal(&value.to_string(), graph[leaf].width)?))
                };
                let values = script.leaves.iter().map(value).collect::<Option<_>>();
                Answer::At(Point { values: values.ok_or_else(|| InternalError("Z3 gave no model".into()))? })
            }
        })
    }

    /// Z3's own time limit fires once, and is lost if that is before the search has begun. This one keeps on.
    /// `None` if it had to interrupt.
    fn in_time<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let context = z3::Context::thread_local();
        let (handle, (done, waiting), mut wait) = (context.handle(), mpsc::channel::<()>(), self.time_left());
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

    fn external(&self, program: &str, args: &[String], graph: &Graph, script: &Script) -> std::io::Result<Answer> {
        let limits = Limits { stderr_bytes: 0, ..Limits::of_time(self.time_left()) };
        let output = mirtv_process::run(Command::new(program).args(args), script.text(true).as_bytes(), limits)?;
        if output.status.is_none() {
            return Ok(Answer::Unknown);
        }
        let reply = std::io::read_to_string(&output.stdout[..])?;
        let unreadable =
            || std::io::Error::other(format!("cannot read its answer `{}`", reply.lines().next().unwrap_or("")));
        let mut words =
            reply.split(|letter: char| letter.is_whitespace() || "()".contains(letter)).filter(|word| !word.is_empty());
        match words.next() {
            Some("unsat") => Ok(Answer::Never),
            Some("unknown" | "timeout") => Ok(Answer::Unknown),
            Some("sat") => {
                let values = words.filter(|word| word.starts_with('#') || word.starts_with("bv"));
                let read = script
                    .leaves
                    .iter()
                    .zip(values)
                    .filter_map(|(&leaf, text)| Some((leaf, literal(text, graph[leaf].width)?)));
                let point = Point { values: read.collect() };
                if point.values.len() == script.leaves.len() { Ok(Answer::At(point)) } else { Err(unreadable()) }
            }
            _ => Err(unreadable()),
        }
    }
}

fn has_too_many_factors(graph: &Graph, root: Term) -> bool {
    let mut factors = FxHashMap::<Term, u32>::default();
    graph.cone([root], |_| false).into_iter().filter(|&term| graph.prim(term) == Some(Prim::Mul)).any(|product| {
        let count = graph[product].args.iter().map(|arg| factors.get(arg).unwrap_or(&1)).sum();
        factors.insert(product, count);
        count > MOST_FACTORS
    })
}

/// `#b101`, `#xff` or the `bv5` of `(_ bv5 8)`.
fn literal(text: &str, width: u32) -> Option<Bits> {
    let (radix, digits) = [("#b", 2), ("#x", 16), ("bv", 10)]
        .iter()
        .find_map(|(prefix, radix)| Some((*radix, text.strip_prefix(prefix)?)))?;
    BigInt::parse_bytes(digits.as_bytes(), radix).map(|value| Bits::from_integer(width, &value))
}

#[cfg(test)]
mod tests {
    use mirtv_semantics::{Symbol, Variable};

    use super::*;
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
            assert!(matches!(solver.solve(&graph, hard, false), Ok(Answer::Unknown)));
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
        assert!(matches!(solver.solve(&graph, is_less, false), Ok(Answer::Unknown)));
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
            assert!(matches!(solver.solve(&graph, possible, true), Ok(Answer::Unknown | Answer::At(_))));
        }
    }
}
