//! Splits a lemma on its amounts and conditions, so that each case only moves bits by constants.

use mirtv_semantics::Prim;
use rustc_hash::FxHashSet;

use super::BitLemma;
use super::circuit::{Circuit, Order};
use super::diagram::Effort;
use super::gates::Gate;
use super::literal::{Bit, Edge, NEVER};
use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Term};

/// Two amounts into 256 bits, as a bit field has, take half of this.
const MOST_CASES: usize = 1 << 16;
const RANGE_BITS: usize = 4;

/// Values of controls that some input gives them.
pub(super) struct Cases {
    terms: Vec<Term>,
    each: Vec<Case>,
}

struct Case {
    /// Those of all the terms.
    bits: Vec<bool>,
    /// The inputs that have one value in this case.
    forced: Vec<(Bit, bool)>,
}

/// The amount of a shift, or the condition of a selection.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Control {
    term: Term,
    is_amount: bool,
}

/// Those in the sides, the amounts first.
pub(super) fn controls(graph: &Graph, lemma: &Lemma) -> Vec<Control> {
    let control_of = |term| match graph.prim(term)? {
        Prim::Shl | Prim::LShr | Prim::AShr => Some(Control { term: graph[term].args[1], is_amount: true }),
        Prim::Ite => Some(Control { term: graph[term].args[0], is_amount: false }),
        _ => None,
    };
    let mut controls: Vec<Control> = graph.full_cone(lemma.sides()).into_iter().filter_map(control_of).collect();
    controls.sort_by_key(|control| (!control.is_amount, control.term));
    controls.dedup();
    controls
}

impl BitLemma<'_> {
    fn control_terms(&self) -> Vec<Term> {
        self.controls.iter().map(|control| control.term).collect()
    }

    fn support(&mut self, term: Term, most: usize) -> Option<Vec<Bit>> {
        let bus = self.blaster.bus(term);
        self.blaster.gates.support(&bus, most)
    }

    /// The inputs that amounts depend on.
    pub(super) fn amount_inputs(&mut self) -> Vec<Bit> {
        let amounts = self.controls.iter().filter(|control| control.is_amount);
        let bits: Vec<Bit> = amounts.flat_map(|amount| self.blaster.bus(amount.term).to_vec()).collect();
        self.blaster.gates.support(&bits, usize::MAX).unwrap_or_default()
    }

    /// All inputs, if there are no more than `most`.
    pub(super) fn few_inputs(&self, most: usize) -> Option<Vec<Bit>> {
        let open: Vec<Bit> =
            self.blaster.inputs.iter().copied().filter(|&bit| !bit.is_constant()).take(most + 1).collect();
        (open.len() <= most).then_some(open)
    }

    /// The inputs behind as many controls as `most` allows, and whether an amount is among those.
    pub(super) fn control_inputs(&mut self, most: usize) -> (Vec<Bit>, bool) {
        let mut chosen = Vec::new();
        let mut has_amount = false;
        for Control { term, is_amount } in self.controls.clone() {
            let Some(mut more) = self.support(term, most).filter(|bits| self.blaster.gates.are_inputs(bits)) else {
                continue;
            };
            more.retain(|bit| !chosen.contains(bit));
            if chosen.len() + more.len() <= most {
                chosen.extend(more);
                has_amount |= is_amount;
            }
        }
        (chosen, has_amount)
    }

    /// Whether `holds` does for each value of `inputs`.
    pub(super) fn for_each_value(&mut self, inputs: &[Bit], mut holds: impl FnMut(&mut Self) -> bool) -> bool {
        let all = (0..1u32 << inputs.len()).all(|step| {
            // An odd stride visits every case, and meets one that fails sooner than counting up would.
            let case = step.wrapping_mul(0x9e37_79b1).wrapping_add(0x155);
            for (at, bit) in inputs.iter().enumerate() {
                self.blaster.inputs[bit.index()] = Bit::constant(case >> at & 1 == 1);
            }
            self.blaster.restart();
            holds(self)
        });
        inputs.iter().for_each(|&bit| self.blaster.inputs[bit.index()] = bit);
        self.blaster.restart();
        all
    }

    /// The inputs of amounts, and the few more that a test of an amount's range looks at.
    fn inputs_to_split(&mut self) -> FxHashSet<Bit> {
        let amounts: FxHashSet<Bit> = self.amount_inputs().into_iter().collect();
        let mut control = amounts.clone();
        let conditions = self.lemma.conditions.iter().map(|&(condition, _)| condition);
        for test in self.control_terms().into_iter().chain(conditions) {
            let inputs = self.support(test, amounts.len() + RANGE_BITS).unwrap_or_default();
            let more = inputs.iter().filter(|bit| !amounts.contains(bit)).count();
            if more < inputs.len() && more <= RANGE_BITS {
                control.extend(inputs);
            }
        }
        control
    }

    /// Each way in which the amounts, and the selections that depend on nothing else, can fall where the conditions
    /// hold. There are far fewer of these than inputs, if an amount is a remainder or a difference.
    pub(super) fn cases(&mut self, effort: &mut Effort) -> Option<Cases> {
        let control = self.inputs_to_split();
        let is_control = |blasted: &mut Self, term| {
            blasted.support(term, control.len()).is_some_and(|inputs| inputs.iter().all(|bit| control.contains(bit)))
        };
        let mut terms = self.control_terms();
        terms.retain(|&term| is_control(self, term));
        let signals: Vec<Bit> = terms.iter().flat_map(|&term| self.blaster.bus(term).to_vec()).collect();
        let mut conditions = Vec::new();
        for &(condition, value) in &self.lemma.conditions {
            if is_control(self, condition) {
                conditions.push(self.blaster.has_value(condition, value));
            }
        }
        conditions.extend(&self.blaster.gates.facts);
        let outputs = [&signals[..], &conditions].concat();
        let mut circuit =
            Circuit::new(&self.blaster.gates, &outputs, &Order::default(), effort).filter(|_| !control.is_empty())?;
        let signals: Vec<Edge> = signals.iter().map(|&bit| circuit.edge(bit)).collect::<Option<_>>()?;
        let mut distinct: Vec<Edge> = Vec::new();
        let mut place = |edge: Edge| {
            distinct.iter().position(|&known| known == edge.plain()).unwrap_or_else(|| {
                distinct.push(edge.plain());
                distinct.len() - 1
            })
        };
        let places: Vec<usize> = signals.iter().map(|&edge| place(edge)).collect();

        // Depth first: a region of the inputs, and the values that the first distinct signals have all over it.
        let mut each = Vec::new();
        let mut waiting = vec![(circuit.all(&conditions)?, Vec::new())];
        while let Some((region, mut values)) = waiting.pop() {
            if region == NEVER {
                continue;
            }
            if let Some(&signal) = distinct.get(values.len()) {
                let set = circuit.diagrams.and(region, signal)?;
                if set != NEVER && set != region {
                    waiting.push((circuit.diagrams.and(region, !signal)?, [&values[..], &[false]].concat()));
                }
                values.push(set != NEVER);
                waiting.push((if set == NEVER { region } else { set }, values));
            } else if each.len() < MOST_CASES {
                let bits = signals.iter().zip(&places).map(|(edge, &place)| values[place] != edge.is_negated());
                let forced = circuit.diagrams.forced(region).into_iter();
                let forced = forced.map(|(level, value)| (circuit.variables[level as usize], value));
                let forced = forced.filter(|&(bit, _)| self.blaster.gates.of(bit) == Gate::Input);
                each.push(Case { bits: bits.collect(), forced: forced.collect() });
            } else {
                return None;
            }
        }
        Some(Cases { terms, each })
    }

    /// Whether `holds` does in each case. It is told how many there are.
    pub(super) fn for_each_case(&mut self, cases: &Cases, mut holds: impl FnMut(&mut Self, usize) -> bool) -> bool {
        let all = cases.each.iter().all(|Case { bits, forced }| {
            forced.iter().for_each(|&(bit, value)| self.blaster.inputs[bit.index()] = Bit::constant(value));
            self.blaster.restart();
            let bits: Vec<Bit> = bits.iter().copied().map(Bit::constant).collect();
            let mut low = 0;
            for &term in &cases.terms {
                let width = self.blaster.graph[term].width as usize;
                self.blaster.set_bus(term, &bits[low..low + width]);
                low += width;
            }
            let result = holds(self, cases.each.len());
            forced.iter().for_each(|&(bit, _)| self.blaster.inputs[bit.index()] = bit);
            result
        });
        self.blaster.restart();
        all
    }
}
