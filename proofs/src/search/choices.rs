//! Picks values for the source's undef, so that a proof needs no quantifier.
//!
//! Any term over the inputs and the target's arbitrary values is a legal pick, so nothing here can make a proof wrong.
//! The best picks come from the target: matching the source's result against the target's says what the source must
//! have picked to get there.

use mirtv_semantics::{Bits, Prim, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::nans::FloatResult;
use crate::kernel::{Goal, Picker};
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::rewrite::commuting;

/// A hint may hold choices with hints of their own, which are followed so far.
const HINT_DEPTH: u32 = 16;

/// What a choice becomes where nothing else is known of it.
#[derive(Clone, Copy, Default)]
pub(crate) enum Fallback {
    #[default]
    Hint,
    Zeros,
    Ones,
}

#[derive(Clone, Default)]
pub(crate) struct Picks {
    fallback: Fallback,
    /// For each choice, values for some of its bits: the lowest bit and a term. The first for a bit counts.
    parts: FxHashMap<Term, Vec<(u32, Term)>>,
    settled: FxHashMap<Term, Term>,
    matched: FxHashSet<Term>,
    /// The results of operations on floats that have been aimed.
    results: Vec<FloatResult>,
}

impl Picker for Picks {
    fn pick(&mut self, graph: &mut Graph, choice: Term) -> Term {
        self.value(graph, choice, HINT_DEPTH).unwrap_or(choice)
    }
}

impl Picks {
    pub(crate) fn new(fallback: Fallback) -> Picks {
        Picks { fallback, ..Picks::default() }
    }

    /// Adds the picks under which each goal is likely to be met.
    pub(crate) fn aimed(self, graph: &mut Graph, goals: &[Goal]) -> Picks {
        self.aimed_at(graph, goals.iter().rev().map(|goal| (goal.expected, goal.got)))
    }

    /// The same for terms of the source, each with what it should be.
    pub(crate) fn aimed_at(mut self, graph: &mut Graph, pairs: impl IntoIterator<Item = (Term, Term)>) -> Picks {
        pairs.into_iter().for_each(|(source, wanted)| self.aim(graph, source, wanted));
        for result in std::mem::take(&mut self.results) {
            let Some(parts) = self.parts.get(&result.nan) else { continue };
            let zero = graph.number(graph[result.nan].width, 0);
            let wanted = parts.iter().rev().fold(zero, |whole, &(low, part)| graph.insert(whole, low, part));
            for (choice, value) in result.inner_picks(graph, wanted) {
                let parts = self.parts.entry(choice).or_default();
                if parts.iter().map(|&(_, part)| graph[part].width).sum::<u32>() < graph[choice].width {
                    *parts = vec![(0, value)];
                }
            }
        }
        self
    }

    /// The same picks, with another fallback for the choices to come.
    pub(crate) fn or_else(self, fallback: Fallback) -> Picks {
        Picks { fallback, ..self }
    }

    pub(crate) fn has(&self, choice: Term) -> bool {
        self.settled.contains_key(&choice)
    }

    pub(crate) fn set(&mut self, choice: Term, value: Term) {
        self.settled.entry(choice).or_insert(value);
    }

    /// `term` with no choice left in it. The choices that it meets are settled for good.
    pub(crate) fn apply(&mut self, graph: &mut Graph, term: Term) -> Term {
        self.apply_within(graph, term, HINT_DEPTH)
    }

    fn apply_within(&mut self, graph: &mut Graph, term: Term, depth: u32) -> Term {
        graph.substitute(term, |node| !node.has_choice, |graph, leaf| self.value(graph, leaf, depth))
    }

    /// `None` for a leaf that is no choice.
    fn value(&mut self, graph: &mut Graph, choice: Term, depth: u32) -> Option<Term> {
        let Head::Variable(Variable::Choice { hint, .. }) = graph[choice].head else { return None };
        if let Some(&value) = self.settled.get(&choice) {
            return Some(value);
        }
        let width = graph[choice].width;
        let mut value = match self.fallback {
            Fallback::Hint if depth > 0 => self.apply_within(graph, Term(hint), depth - 1),
            Fallback::Ones => graph.constant(Bits::ones(width)),
            _ => graph.number(width, 0),
        };
        for (low, part) in self.parts.remove(&choice).into_iter().flatten().rev() {
            value = graph.insert(value, low, part);
        }
        self.settled.insert(choice, value);
        Some(value)
    }

    /// Tries to pick so that `source` equals `wanted`. If that has a choice in it, no pick can be made from it: so it is
    /// with what the target's memory holds at an address that the source chooses.
    fn aim(&mut self, graph: &mut Graph, source: Term, wanted: Term) {
        let mut goals = vec![(source, wanted)];
        while let Some((source, wanted)) = goals.pop() {
            if graph[source].has_choice && !graph[wanted].has_choice && self.matched.insert(source) {
                goals.extend(self.subgoals(graph, source, wanted));
            }
        }
    }

    /// What the operands of `source` should be, for it to be `wanted`.
    fn subgoals(&mut self, graph: &mut Graph, source: Term, wanted: Term) -> Vec<(Term, Term)> {
        let (whole, low) = graph.as_slice(source);
        let args = graph[source].args.clone();
        let width = graph[source].width;
        if matches!(graph[whole].head, Head::Variable(_)) {
            self.parts.entry(whole).or_default().push((low, wanted));
            return Vec::new();
        }
        if let Some(result) = FloatResult::of(graph, whole) {
            self.results.push(result);
            let numbers = FloatResult::of(graph, wanted).filter(|_| whole == source);
            let nans = (graph.slice(result.nan, low, width), wanted);
            return numbers.map(|theirs| (result.number, theirs.number)).into_iter().chain([nans]).collect();
        }
        let Some(prim) = graph.prim(source) else { return Vec::new() };
        let wanted = past_poison(graph, wanted, prim);
        let others = graph[wanted].args.clone();
        let alike =
            |graph: &Graph, a: Term, b: Term| graph[a].width == graph[b].width && (a == b || graph[a].has_choice);
        if graph.prim(wanted) == Some(prim) && prim != Prim::Concat {
            // The same operation: pair the operands, in the order in which more of their slices are the same.
            let swapped: Vec<Term> = others.iter().rev().copied().collect();
            let is_commutative = commuting(prim, args.len()) == (0..args.len());
            let orders = [swapped, others.to_vec()].into_iter().skip(usize::from(!is_commutative));
            let fitting: Vec<Vec<Term>> =
                orders.filter(|order| args.iter().zip(order).all(|(&a, &b)| alike(graph, a, b))).collect();
            let low_bit = |graph: &mut Graph, term| graph.slice(term, 0, 1);
            let best = fitting.into_iter().max_by_key(|order| {
                args.iter().zip(order).filter(|&(&a, &b)| low_bit(graph, a) == low_bit(graph, b)).count()
            });
            if let Some(order) = best {
                return args.into_iter().zip(order).collect();
            }
        }
        // Otherwise undo the operation, with one operand open and the other settled.
        let open = usize::from(!graph[args[0]].has_choice);
        match prim {
            Prim::Concat => {
                let ends: Vec<u32> = graph.ends_of_parts(source).collect();
                let subgoal = |(&part, end): (&Term, u32)| {
                    let width = graph[part].width;
                    (part, graph.slice(wanted, end - width, width))
                };
                args.iter().zip(ends).map(subgoal).collect()
            }
            Prim::Extract { .. } => {
                let sign = graph.slice(wanted, width - 1, 1);
                let around = graph.repeat(sign, graph[whole].width);
                vec![(whole, graph.insert(around, low, wanted))]
            }
            Prim::Repeat(_) => vec![(args[0], graph.slice(wanted, width - 1, 1))],
            Prim::Not => vec![(args[0], graph.not(wanted))],
            Prim::And | Prim::Or => vec![(args[0], wanted), (args[1], wanted)],
            Prim::Xor | Prim::Add | Prim::Sub => {
                let other = self.apply(graph, args[1 - open]);
                let value = match (prim, open) {
                    (Prim::Xor, _) => graph.apply(Prim::Xor, &[wanted, other]),
                    (Prim::Add, _) => graph.apply(Prim::Sub, &[wanted, other]),
                    (_, 0) => graph.apply(Prim::Add, &[wanted, other]),
                    _ => graph.apply(Prim::Sub, &[other, wanted]),
                };
                vec![(args[open], value)]
            }
            Prim::Shl | Prim::LShr | Prim::AShr if open == 0 => {
                let amount = self.apply(graph, args[1]);
                let back = graph.apply(if prim == Prim::Shl { Prim::LShr } else { Prim::Shl }, &[wanted, amount]);
                let sign = graph.slice(if prim == Prim::AShr { wanted } else { back }, width - 1, 1);
                vec![(args[0], graph.insert(back, width - 1, sign))]
            }
            Prim::Ite if graph[args[0]].has_choice && !graph[args[1]].has_choice => {
                vec![(args[2], wanted), (args[0], graph.apply(Prim::Eq, &[args[1], wanted]))]
            }
            Prim::Ite => vec![(args[1], wanted), (args[2], wanted)],
            _ => Vec::new(),
        }
    }
}

/// Looks through the target's "an arbitrary value if poison, else this" for the operation `prim`.
fn past_poison(graph: &Graph, term: Term, prim: Prim) -> Term {
    graph.unless_poison(term).filter(|&arm| prim != Prim::Ite && graph.prim(arm) == Some(prim)).unwrap_or(term)
}
