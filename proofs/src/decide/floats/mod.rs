//! Asking whether a term with operations on floats can be true, in attempts of rising cost.
//!
//! 1. Sums, products, quotients and roots are uninterpreted functions of magnitudes. That settles what only moves them.
//! 2. If they all depend on 16 bits or fewer, each value of those is tried.
//! 3. They are the floats of SMT-LIB.
//!
//! Conversions and roundings are formulas on bits throughout. The direct engine makes only the last attempt, and has
//! SMT-LIB's floats for those too.
//!
//! Each attempt allows at least what the operations do, so its "never" stands. Its model may rest on a wrong value of an
//! uninterpreted function, and counts only if the interpreter's own arithmetic bears it out.

mod exhaust;
#[cfg(test)]
mod tests;

use exhaust::Exhausted;
use mirtv_semantics::{Bits, MACHINE, Prim, Variable, as_formula, on_magnitudes};
use rustc_hash::FxHashMap;

use super::smt::{Arithmetic, is_costly};
use super::solver::{Answer, Solver};
use crate::terms::graph::{Args, Graph, Head, Node, Term};
use crate::terms::point::Point;
use crate::terms::{Terms, term};
use crate::{Engine, InternalError};

/// On how many of the interpreter's machines a model is tried.
const MACHINES: u128 = 256;
/// The first attempt gets one part in so many of the time.
const SHARE_OF_FIRST: u32 = 3;
const SHARE_OF_SAMPLES: u32 = 8;

impl Solver<'_> {
    /// Whether the one-bit `root` can be 1. The source's choices are variables like any other.
    pub(crate) fn solve(&self, graph: &Graph, root: Term) -> Result<Answer, InternalError> {
        self.solve_as(graph, root, false)
    }

    /// Whether it can be 1 whatever the source chooses.
    pub(crate) fn solve_for_all_choices(&self, graph: &Graph, root: Term) -> Result<Answer, InternalError> {
        self.solve_as(graph, root, true)
    }

    fn solve_as(&self, graph: &Graph, root: Term, for_all_choices: bool) -> Result<Answer, InternalError> {
        if has_floats(graph, root) {
            solve_in_attempts(self, graph, root, for_all_choices)
        } else {
            self.ask(graph, root, for_all_choices, Arithmetic::Exact)
        }
    }
}

fn has_floats(graph: &Graph, root: Term) -> bool {
    graph.has_floats() && graph.full_cone([root]).into_iter().any(|term| graph.is_float(term))
}

fn solve_in_attempts(
    solver: &Solver,
    graph: &Graph,
    root: Term,
    for_all_choices: bool,
) -> Result<Answer, InternalError> {
    let query = Query { solver, graph, root, is_quantified: for_all_choices && graph[root].has_choice };
    if solver.options.engine == Engine::Direct {
        return query.as_it_is();
    }
    match query.on_magnitudes()? {
        Answer::Unknown => {}
        answer => return Ok(answer),
    }
    let exhausted = if query.is_quantified { None } else { exhaust::exhaust(graph, root, solver.budget) };
    match exhausted {
        None => match query.by_samples()? {
            Answer::Unknown => query.ask(Arithmetic::Exact),
            answer => Ok(answer),
        },
        Some(Exhausted::Never) => Ok(Answer::Never),
        Some(Exhausted::At(point)) => query.confirmed(point),
        Some(Exhausted::Narrowed(graph, root)) => {
            let rest = Query { graph: &graph, root, ..query };
            match rest.on_magnitudes()? {
                Answer::Unknown => rest.ask(Arithmetic::Exact),
                answer => Ok(answer),
            }
        }
    }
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
        self.graph.full_cone([self.root])
    }

    fn as_it_is(self) -> Result<Answer, InternalError> {
        match self.solver.ask(self.graph, self.root, self.is_quantified, Arithmetic::Exact)? {
            Answer::At(point) => self.confirmed(point),
            answer => Ok(answer),
        }
    }

    /// The first attempt. With no arithmetic it would be the same as the last, and is left out.
    fn on_magnitudes(self) -> Result<Answer, InternalError> {
        if !self.has_arithmetic() {
            return Ok(Answer::Unknown);
        }
        Query { solver: &self.solver.with_share(SHARE_OF_FIRST), ..self }.ask(Arithmetic::Uninterpreted)
    }

    /// A wrong rounding may show in one sample of thousands, and a solver is slow to find any.
    fn by_samples(self) -> Result<Answer, InternalError> {
        let (budget, has_arithmetic) = (self.solver.budget.share(SHARE_OF_SAMPLES), self.has_arithmetic());
        let look_for = self.solver.look_for.filter(|_| has_arithmetic && !self.is_quantified);
        match look_for.and_then(|look| look(self.graph, self.root, budget)) {
            Some(point) => self.confirmed(point),
            None => Ok(Answer::Unknown),
        }
    }

    fn has_arithmetic(self) -> bool {
        self.cone().into_iter().any(|term| is_costly(self.graph, term))
    }

    /// Asks about a copy in which operations are spelled out as far as they can be.
    fn ask(self, arithmetic: Arithmetic) -> Result<Answer, InternalError> {
        let terms = Terms::new(true, self.solver.budget);
        let mut copies = FxHashMap::<Term, Term>::default();
        for old in self.cone() {
            let args: Args = self.graph[old].args.iter().map(|arg| copies[arg]).collect();
            copies.insert(old, spelled_out(&terms, &self.graph[old], &args, arithmetic));
        }
        if terms.gave_up() {
            return Ok(Answer::Unknown);
        }
        match self.solver.ask(&terms.graph.borrow(), copies[&self.root], self.is_quantified, arithmetic)? {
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
            if point.satisfies(self.graph, &cone) {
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
        Ok(matches!(self.solver.solve(&graph, escapes)?, Answer::Never))
    }
}

/// A term of `terms` that equals `node` with these arguments.
fn spelled_out(terms: &Terms, node: &Node, args: &[Term], arithmetic: Arithmetic) -> Term {
    if let Head::Prim(Prim::Float(prim)) = node.head {
        let words = Vec::from_iter(args.iter().map(|&arg| terms.word(arg)));
        let of_arithmetic = || (arithmetic == Arithmetic::Uninterpreted).then(|| on_magnitudes(prim, &words))?;
        if let Some(word) = as_formula(prim, &words).or_else(of_arithmetic) {
            return term(word);
        }
    }
    let graph = &mut *terms.graph.borrow_mut();
    match &node.head {
        Head::Constant(bits) => graph.constant(bits.clone()),
        Head::Variable(variable) => graph.variable(variable.clone(), node.width),
        Head::Call(symbol) => graph.call(*symbol, args[0]),
        Head::Prim(prim) => graph.apply(*prim, args),
    }
}
