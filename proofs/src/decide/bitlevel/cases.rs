//! Splits a lemma on what steers its shifts and selections, so that each case only moves bits by constants.

use mirtv_semantics::Prim;
use rustc_hash::FxHashSet;

use super::Claim;
use super::circuit::{Circuit, Order};
use super::diagram::{Edge, Effort, NEVER};
use super::gates::{Bit, Gate, TRUE};
use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Term};

/// Two amounts into 256 bits, as a bit field has, take half of this.
const MOST_CASES: usize = 1 << 16;
const RANGE_BITS: usize = 4;

/// Values of steering terms that some input gives them.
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

/// Each amount of a shift in the sides, then each condition of a selection, with whether it is an amount.
pub(super) fn steering(graph: &Graph, lemma: &Lemma) -> Vec<(Term, bool)> {
    let steers = |term| match graph.prim(term)? {
        Prim::Shl | Prim::LShr | Prim::AShr => Some((graph[term].args[1], true)),
        Prim::Ite => Some((graph[term].args[0], false)),
        _ => None,
    };
    let mut terms: Vec<(Term, bool)> = graph.cone(lemma.sides(), |_| false).into_iter().filter_map(steers).collect();
    terms.sort_by_key(|&(term, is_amount)| (!is_amount, term));
    terms.dedup();
    terms
}

impl Claim<'_> {
    fn support(&mut self, term: Term, most: usize) -> Option<Vec<Bit>> {
        let bus = self.blaster.bus(term);
        self.blaster.gates.support(&bus, most)
    }

    /// The inputs that amounts depend on.
    pub(super) fn amount_inputs(&mut self) -> Vec<Bit> {
        let amounts = self.steering.clone().into_iter().filter(|&(_, is_amount)| is_amount);
        let bits: Vec<Bit> = amounts.flat_map(|(term, _)| self.blaster.bus(term).to_vec()).collect();
        self.blaster.gates.support(&bits, usize::MAX).unwrap_or_default()
    }

    /// All inputs, if there are no more than `most`.
    pub(super) fn few_inputs(&self, most: usize) -> Option<Vec<Bit>> {
        let open: Vec<Bit> = self.blaster.inputs.iter().copied().filter(|&bit| bit > TRUE).take(most + 1).collect();
        (open.len() <= most).then_some(open)
    }

    /// The inputs behind as many steering terms as `most` allows, and whether an amount is among those.
    pub(super) fn steering_inputs(&mut self, most: usize) -> (Vec<Bit>, bool) {
        let (mut chosen, mut has_amount) = (Vec::new(), false);
        for (term, is_amount) in self.steering.clone() {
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
            inputs.iter().zip(0..).for_each(|(&bit, at)| self.blaster.inputs[bit as usize / 2] = case >> at & 1);
            self.blaster.restart();
            holds(self)
        });
        inputs.iter().for_each(|&bit| self.blaster.inputs[bit as usize / 2] = bit);
        self.blaster.restart();
        all
    }

    /// The inputs of amounts, and the few more that a test of an amount's range looks at.
    fn control_inputs(&mut self) -> FxHashSet<Bit> {
        let amounts: FxHashSet<Bit> = self.amount_inputs().into_iter().collect();
        let mut control = amounts.clone();
        for (test, _) in self.steering.clone().into_iter().chain(self.lemma.conditions.iter().copied()) {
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
        let control = self.control_inputs();
        let is_control = |claim: &mut Self, term| {
            claim.support(term, control.len()).is_some_and(|inputs| inputs.iter().all(|bit| control.contains(bit)))
        };
        let mut terms: Vec<Term> = self.steering.clone().into_iter().map(|(term, _)| term).collect();
        terms.retain(|&term| is_control(self, term));
        let signals: Vec<Bit> = terms.iter().flat_map(|&term| self.blaster.bus(term).to_vec()).collect();
        let mut conditions = Vec::new();
        for &(condition, value) in &self.lemma.conditions {
            conditions.extend(is_control(self, condition).then(|| self.blaster.bus(condition)[0] ^ Bit::from(!value)));
        }
        conditions.extend(&self.blaster.gates.facts);
        let outputs = [&signals[..], &conditions].concat();
        let mut circuit =
            Circuit::new(&self.blaster.gates, &outputs, &Order::default(), effort).filter(|_| !control.is_empty())?;
        let signals: Vec<Edge> = signals.iter().map(|&bit| circuit.edge(bit)).collect::<Option<_>>()?;
        let mut distinct: Vec<Edge> = Vec::new();
        let mut place = |edge: Edge| {
            distinct.iter().position(|&known| known == edge & !1).unwrap_or_else(|| {
                distinct.push(edge & !1);
                distinct.len() - 1
            })
        };
        let places: Vec<usize> = signals.iter().map(|&edge| place(edge)).collect();

        let (mut each, mut waiting) = (Vec::new(), vec![(circuit.all(&conditions)?, Vec::new())]);
        while let Some((region, mut values)) = waiting.pop() {
            if region == NEVER {
            } else if let Some(&signal) = distinct.get(values.len()) {
                let set = circuit.diagrams.and(region, signal)?;
                if set != NEVER && set != region {
                    waiting.push((circuit.diagrams.and(region, signal ^ 1)?, [&values[..], &[false]].concat()));
                }
                values.push(set != NEVER);
                waiting.push((if set == NEVER { region } else { set }, values));
            } else if each.len() < MOST_CASES {
                let bits = signals.iter().zip(&places).map(|(edge, &place)| values[place] != (edge & 1 == 1));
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
            forced.iter().for_each(|&(bit, value)| self.blaster.inputs[bit as usize / 2] = value.into());
            self.blaster.restart();
            let (bits, mut low): (Vec<Bit>, _) = (bits.iter().map(|&bit| bit.into()).collect(), 0);
            for &term in &cases.terms {
                let width = self.blaster.graph[term].width as usize;
                self.blaster.settle(term, &bits[low..low + width]);
                low += width;
            }
            let result = holds(self, cases.each.len());
            forced.iter().for_each(|&(bit, _)| self.blaster.inputs[bit as usize / 2] = bit);
            result
        });
        self.blaster.restart();
        all
    }
}
