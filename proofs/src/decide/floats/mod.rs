//! Asking whether a term with operations on floats can be true, in attempts of rising cost.
//!
//! 1. Sums, products, quotients and roots are uninterpreted functions of magnitudes. That settles what only moves them.
//! 2. If they all depend on 16 bits or fewer, each value of those is tried.
//! 3. They are the floats of SMT-LIB.
//!
//! Each attempt allows at least what the operations do, so its "never" stands. Its model may rest on a wrong value of an
//! uninterpreted function, and counts only if the interpreter's own arithmetic bears it out.

pub(super) mod encoding;
mod exhaust;
#[cfg(test)]
mod tests;

use encoding::Arithmetic;
use exhaust::Exhausted;
use mirtv_semantics::{Bits, MACHINE, Prim, Variable, on_magnitudes};
use rustc_hash::FxHashMap;

use super::solver::{Answer, Solver};
use crate::terms::graph::{Args, Graph, Head, Term};
use crate::terms::point::Point;
use crate::terms::{Terms, term};
use crate::{Engine, InternalError};

/// On how many of the interpreter's machines a model is tried.
const MACHINES: u128 = 32;
/// The first attempt gets one part in so many of the time, unless it is the only one.
const SHARE_OF_FIRST: u32 = 3;

pub(super) fn has_floats(graph: &Graph, root: Term) -> bool {
    let is_float = |term: Term| matches!(graph.prim(term), Some(Prim::Float(_)));
    !graph.floats.formats.is_empty() && graph.cone([root], |_| false).into_iter().any(is_float)
}

/// As [`Solver::solve`].
pub(super) fn solve(
    solver: &Solver,
    graph: &Graph,
    root: Term,
    for_all_choices: bool,
) -> Result<Answer, InternalError> {
    let query = Query { solver, graph, root, is_quantified: for_all_choices && graph[root].has_choice };
    if solver.options.engine == Engine::Direct {
        return query.exactly();
    }
    let has_arithmetic = query.cone().into_iter().any(|term| encoding::is_costly(graph, term));
    if has_arithmetic {
        match (Query { solver: &solver.with_share(SHARE_OF_FIRST), ..query }).on_magnitudes()? {
            Answer::Unknown => {}
            answer => return Ok(answer),
        }
    }
    if !query.is_quantified
        && let Some(exhausted) = exhaust::exhaust(graph, root, solver.budget)
    {
        return match exhausted {
            Exhausted::Never => Ok(Answer::Never),
            Exhausted::At(point) => query.confirmed(point),
            Exhausted::Narrowed(graph, root) => {
                let rest = Query { graph: &graph, root, ..query };
                let first = if has_arithmetic { rest.on_magnitudes()? } else { Answer::Unknown };
                if matches!(first, Answer::Unknown) { rest.exactly() } else { Ok(first) }
            }
        };
    }
    query.exactly()
}

#[derive(Clone, Copy)]
struct Query<'q> {
    solver: &'q Solver<'q>,
    graph: &'q Graph,
    root: Term,
    is_quantified: bool,
}

impl Query<'_> {
    fn cone(self) -> Vec<Term> {
        self.graph.cone([self.root], |_| false)
    }

    fn exactly(self) -> Result<Answer, InternalError> {
        match self.solver.ask(self.graph, self.root, self.is_quantified, Arithmetic::Exact)? {
            Answer::At(point) => self.confirmed(point),
            answer => Ok(answer),
        }
    }

    fn on_magnitudes(self) -> Result<Answer, InternalError> {
        let (terms, mut copies) = (Terms::new(true, self.solver.budget), FxHashMap::<Term, Term>::default());
        for old in self.cone() {
            let args: Args = self.graph[old].args.iter().map(|arg| copies[arg]).collect();
            copies.insert(old, copy_on_magnitudes(&terms, &self.graph[old].head, self.graph[old].width, &args));
        }
        if terms.gave_up() {
            return Ok(Answer::Unknown);
        }
        match self.solver.ask(
            &terms.graph.borrow(),
            copies[&self.root],
            self.is_quantified,
            Arithmetic::Uninterpreted,
        )? {
            Answer::At(point) => {
                let leaves = copies.iter().filter(|(old, _)| self.graph.prim(**old).is_none());
                let values = leaves.filter_map(|(&old, new)| Some((old, point.values.get(new)?.clone())));
                self.confirmed(Point { values: values.collect() })
            }
            answer => Ok(answer),
        }
    }

    /// The point on a machine that makes the root true there, if one is found.
    fn confirmed(self, mut point: Point) -> Result<Answer, InternalError> {
        let cone = self.cone();
        let is_machine = |&term: &Term| self.graph[term].head == Head::Variable(Variable::Input(MACHINE.into()));
        let machine = cone.iter().copied().find(is_machine);
        for number in 0..if machine.is_some() { MACHINES } else { 1 } {
            point.values.extend(machine.map(|term| (term, Bits::new(self.graph[term].width, number))));
            if point.evaluate(self.graph, &cone).0.is_ones() {
                let stands = !self.is_quantified || self.holds_for_all_choices(&point)?;
                return Ok(if stands { Answer::At(point) } else { Answer::Unknown });
            }
        }
        Ok(Answer::Unknown)
    }

    fn holds_for_all_choices(self, point: &Point) -> Result<bool, InternalError> {
        let mut graph = self.graph.clone();
        let fixed = point.fix(&mut graph, self.root, self.root);
        let escapes = graph.not(fixed);
        Ok(matches!(self.solver.solve(&graph, escapes, false)?, Answer::Never))
    }
}

/// A term of `terms` with this head and these arguments, or an equal one.
fn copy_on_magnitudes(terms: &Terms, head: &Head, width: u32, args: &[Term]) -> Term {
    if let Head::Prim(Prim::Float(prim)) = *head
        && let Some(word) = on_magnitudes(prim, &Vec::from_iter(args.iter().map(|&arg| terms.word(arg))))
    {
        return term(word);
    }
    let graph = &mut *terms.graph.borrow_mut();
    match head {
        Head::Constant(bits) => graph.constant(bits.clone()),
        Head::Variable(variable) => graph.variable(variable.clone(), width),
        Head::Call(symbol) => graph.call(*symbol, args[0]),
        Head::Prim(prim) => graph.apply(*prim, args),
    }
}
