//! Proves a lemma bit by bit, with no search.
//!
//! Both sides become gates. If they do not come out as the same gates, the lemma is split into cases, or the gates
//! become decision diagrams. Wide products are opaque here, and a shift that feeds a sum has too large a diagram, so
//! a failure says nothing unless it is [`Decision::Fails`].

mod arithmetic;
mod blaster;
mod cases;
mod circuit;
mod columns;
mod diagram;
mod gates;
mod literal;
mod merging;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use arithmetic::EXHAUSTED_BITS;
use blaster::Blaster;
use cases::Control;
use circuit::{Circuit, Order};
use diagram::Effort;
use gates::Divider;
use literal::{ALWAYS, Bit, Edge, FALSE, NEVER, TRUE};
use merging::Merged;
use mirtv_semantics::{Prim, Variable};

use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Head};

const MOST_TERMS: usize = 12_000;
const MOST_WIDTH: u32 = 2048;
/// So many inputs of controls have all their values tried: at first, and at a second try.
const CONTROL_BITS: usize = 8;
const MOST_CONTROL_BITS: usize = 10;
/// Efforts, in steps of a diagram, of which some ten million take a second.
const BRIEF: usize = 40_000;
const LONG: usize = 2_000_000;
const ALL_CASES: usize = 30_000_000;
const A_WHILE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Holds,
    Fails,
    Open,
}

impl Decision {
    pub(crate) fn of_proof(is_proved: bool) -> Decision {
        if is_proved { Decision::Holds } else { Decision::Open }
    }

    pub(crate) fn or_else(self, next: impl FnOnce() -> Decision) -> Decision {
        if self == Decision::Open { next() } else { self }
    }
}

/// A lemma in a graph of its own, as gates.
pub(crate) struct BitLemma<'g> {
    blaster: Blaster<'g>,
    lemma: &'g Lemma,
    controls: Vec<Control>,
    goes_by_columns: bool,
    deadline: Instant,
}

impl<'g> BitLemma<'g> {
    /// `None` if it is too large. The graph holds no memory.
    pub(crate) fn new(graph: &'g Graph, lemma: &'g Lemma, deadline: Instant) -> Option<Self> {
        if graph.len() > MOST_TERMS || graph.terms().any(|term| graph[term].width > MOST_WIDTH) {
            return None;
        }
        let mut blasted = BitLemma {
            blaster: Blaster::new(graph),
            lemma,
            controls: cases::controls(graph, lemma),
            goes_by_columns: false,
            deadline,
        };
        blasted.conditions().into_iter().for_each(|condition| blasted.blaster.assume(condition));
        blasted.blaster.restart();
        Some(blasted)
    }

    /// The usual proof: the sides are the same gates, at once or for each value of a few inputs of controls.
    pub(crate) fn by_gates(&mut self) -> bool {
        let (inputs, has_amount) = match self.few_inputs(CONTROL_BITS) {
            Some(all) => (all, false),
            None => self.control_inputs(CONTROL_BITS),
        };
        // With a variable shift the sides are rarely the same gates, and building its gates costs as much as the cases.
        if !has_amount && self.differences().is_empty() || self.has_equal_gates_for_each(&inputs) {
            return true;
        }
        // A shift of a lane that an index picks takes a few bits more.
        let more = if has_amount { self.control_inputs(MOST_CONTROL_BITS).0 } else { Vec::new() };
        more.len() > CONTROL_BITS && self.has_equal_gates_for_each(&more)
    }

    fn has_equal_gates_for_each(&mut self, inputs: &[Bit]) -> bool {
        let mut effort = self.effort(LONG);
        self.for_each_value(inputs, |blasted| {
            blasted.charge(&mut effort, BitLemma::differences).is_some_and(|it| it.is_empty())
        })
    }

    /// Diagrams that take milliseconds.
    pub(crate) fn briefly(&mut self) -> Decision {
        self.by_diagrams(&mut self.effort(BRIEF))
    }

    /// Diagrams in the order that suits sums.
    pub(crate) fn by_columns(&mut self) -> Decision {
        self.goes_by_columns = true;
        let decision = self.by_diagrams(&mut self.effort(4 * BRIEF));
        self.goes_by_columns = false;
        decision
    }

    /// Merges the gates of the two sides as far as they go in step, and proves the rest by diagrams.
    pub(crate) fn by_merging(&mut self) -> Decision {
        let graph = self.blaster.graph;
        let is_by_constant = |term| {
            matches!(graph.prim(term), Some(Prim::UDiv | Prim::SDiv)) && graph.known(graph[term].args[1]).is_some()
        };
        let dividers: &[Divider] =
            if graph.terms().any(is_by_constant) { &[Divider::Narrow, Divider::Wide] } else { &[Divider::Wide] };
        let holds = dividers.iter().any(|&divider| {
            self.blaster.gates.divider = divider;
            self.blaster.restart();
            self.merge().is_some()
        });
        self.blaster.gates.divider = Divider::Bounded;
        self.blaster.restart();
        Decision::of_proof(holds)
    }

    /// `Some` if the lemma holds.
    fn merge(&mut self) -> Option<()> {
        let graph = self.blaster.graph;
        let conditions = self.conditions();
        self.blaster.bus(self.lemma.left);
        let first_side = self.blaster.gates.len();
        let differences = self.differences();
        let variables = graph.terms().filter(|&term| matches!(graph[term].head, Head::Variable(_)));
        let words: Vec<u32> = variables.map(|term| graph[term].width).collect();
        let mut effort = self.effort(LONG);
        let mut merged = Merged::new(&self.blaster.gates, first_side, &differences, &conditions, &words, &mut effort)?;
        differences.into_iter().all(|bit| merged.is_false(bit, BRIEF)).then_some(())
    }

    /// Cases and diagrams that may take a fiftieth of a second.
    pub(crate) fn for_a_while(&mut self) -> Decision {
        let deadline = self.deadline;
        self.deadline = deadline.min(Instant::now() + A_WHILE);
        let decision = self.at_length();
        self.deadline = deadline;
        decision
    }

    /// Cases and diagrams that may take a second.
    pub(crate) fn at_length(&mut self) -> Decision {
        let mut effort = self.effort(ALL_CASES);
        let mut holds = |blasted: &mut Self, count: usize| {
            // No case gets much more than its share, so a hopeless split ends at its first.
            let share = effort.steps.min(LONG).min(4 * ALL_CASES / count);
            let mut own = blasted.effort(share);
            blasted.by_diagrams(&mut own) == Decision::Holds && effort.spend(share - own.steps).is_some()
        };
        let whole = |blasted: &mut Self| blasted.by_diagrams(&mut blasted.effort(LONG));
        // Few inputs have a small diagram, unless a product is opaque. Each value of them makes that a constant.
        if let Some(all) = self.few_inputs(EXHAUSTED_BITS) {
            return whole(self)
                .or_else(|| Decision::of_proof(self.for_each_value(&all, |it| holds(it, 1 << all.len()))));
        }
        let cases = self.cases(&mut self.effort(LONG));
        Decision::of_proof(cases.is_some_and(|cases| self.for_each_case(&cases, holds))).or_else(|| whole(self))
    }

    /// Whether, for each value of the other variables, some value of the choices makes the sides agree.
    /// The lemma has no conditions, as those would be left to the choices too.
    pub(crate) fn for_some_choice(&mut self) -> Decision {
        assert!(self.lemma.conditions.is_empty());
        // With shifts the choices seldom lie next to the bits that they must match, and the solver does better.
        let steps = if self.amount_inputs().is_empty() { LONG } else { 4 * BRIEF };
        let graph = self.blaster.graph;
        let mut effort = self.effort(steps);
        let choices = graph.terms().filter(|&term| matches!(graph[term].head, Head::Variable(Variable::Choice { .. })));
        let choices: Vec<Bit> = choices.flat_map(|term| self.blaster.bus(term).to_vec()).collect();
        let (differences, order) = (self.differences(), self.order());
        let mut decide = || {
            let gates = &self.blaster.gates;
            let mut circuit = Circuit::new(gates, &differences, &order, &mut effort)?;
            // An opaque bit may depend on the choices, which could then not be made to suit it.
            gates.are_inputs(&circuit.variables).then_some(())?;
            let is_choice: Vec<bool> = circuit.variables.iter().map(|bit| choices.binary_search(bit).is_ok()).collect();
            let agree = circuit.all(&differences.iter().map(|&bit| !bit).collect::<Vec<_>>())?;
            circuit.diagrams.for_all(!agree, &is_choice)
        };
        match decide() {
            Some(NEVER) => Decision::Holds,
            Some(_) => Decision::Fails,
            None => Decision::Open,
        }
    }

    fn by_diagrams(&mut self, effort: &mut Effort) -> Decision {
        let mut decide = || {
            let differences = self.charge(effort, BitLemma::differences)?;
            if differences.is_empty() {
                return Some(Decision::Holds);
            }
            let (conditions, order) = (self.conditions(), self.order());
            let gates = &self.blaster.gates;
            let mut circuit = Circuit::new(gates, &[&differences[..], &conditions].concat(), &order, effort)?;
            let differences: Vec<Edge> = differences.into_iter().map(|bit| circuit.edge(bit)).collect::<Option<_>>()?;
            // Sides that are equal only under a condition far harder than themselves are better left to the solver.
            circuit.diagrams.limit(BRIEF + 8 * circuit.diagrams.len());
            // A condition gets its diagram only once the ones before it have proved too weak.
            let mut assumed = ALWAYS;
            let mut unused = conditions.into_iter();
            for differs in differences {
                while circuit.diagrams.and(differs, assumed)? != NEVER {
                    let Some(condition) = unused.next() else {
                        return gates.are_inputs(&circuit.variables).then_some(Decision::Fails);
                    };
                    let condition = circuit.edge(condition)?;
                    assumed = circuit.diagrams.and(assumed, condition)?;
                }
            }
            Some(Decision::Holds)
        };
        decide().unwrap_or(Decision::Open)
    }

    fn order(&mut self) -> Order {
        let mut on_top = [self.amount_inputs(), self.control_inputs(CONTROL_BITS).0].concat();
        on_top.sort_unstable();
        Order { on_top, columns: if self.goes_by_columns { self.columns() } else { Default::default() } }
    }

    fn effort(&self, steps: usize) -> Effort {
        Effort { steps, deadline: self.deadline }
    }

    /// Does some work on gates, and pays for it.
    fn charge<T>(&mut self, effort: &mut Effort, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.blaster.steps();
        let result = work(self);
        effort.spend(self.blaster.steps() - before).map(|()| result)
    }

    /// The bits that must be true, the simplest first.
    fn conditions(&mut self) -> Vec<Bit> {
        let conditions = self.lemma.conditions.iter();
        let mut bits: Vec<Bit> = conditions.map(|&(term, value)| self.blaster.has_value(term, value)).collect();
        bits.extend(&self.blaster.gates.facts);
        bits.retain(|&bit| bit != TRUE);
        bits.sort_unstable();
        bits
    }

    /// For each place at which the sides are not the same gate, a bit that is set where they differ.
    fn differences(&mut self) -> Vec<Bit> {
        let (blaster, lemma) = (&mut self.blaster, self.lemma);
        if lemma.conditions.iter().any(|&(condition, value)| blaster.has_value(condition, value) == FALSE) {
            return Vec::new();
        }
        let (left, right) = (blaster.bus(lemma.left), blaster.bus(lemma.right));
        let mask = lemma.mask.map(|mask| blaster.bus(mask));
        let differs = |at: usize| {
            let differs = blaster.gates.xor(left[at], right[at]);
            blaster.gates.and(differs, mask.as_ref().map_or(TRUE, |mask| mask[at]))
        };
        (0..left.len()).map(differs).filter(|&bit| bit != FALSE).collect()
    }
}
