//! Proves each rule with Z3 wherever it fires on random terms, and demands that each fires at several widths.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use mirtv_semantics::Prim;

use super::rules;
use crate::terms::graph::{Graph, Term};
use crate::testing::{PRIMS, can_be_true, random_term, variable};

/// Proofs of one rule at one width.
const PROOFS: usize = 5;

#[test]
fn every_rule_is_proved_at_several_widths() {
    let mut proofs: BTreeMap<(&str, u32), usize> = BTreeMap::new();
    let mut rng = Rng::with_seed(1);
    for round in 0..30_000 {
        // Z3 cannot relate wide products and quotients, so those rules are proved at the small widths.
        let width = [3, 4, 6, 32, 130][round % 5];
        let mut graph = Graph::new(true);
        let assumed = (round % 4 == 0).then(|| assume_facts(&mut graph, &mut rng, width));
        random_term(&mut graph, &mut rng, width, 3);
        for (name, before, after) in std::mem::take(&mut graph.fired) {
            let count = proofs.entry((name, width)).or_default();
            if *count < PROOFS || *count < 20 * PROOFS && name.starts_with("divide") {
                *count += 1;
                graph.rewrites = false;
                let same = graph.apply(Prim::Eq, &[before, after]);
                let differ = graph.not(same);
                let root = graph.all(assumed.into_iter().chain([differ]));
                assert!(!can_be_true(&graph, root), "{name} is wrong in round {round}");
            }
        }
    }
    for (name, _) in
        PRIMS.iter().chain(&[Prim::Concat, Prim::Extract { low: 0, width: 1 }]).flat_map(|&prim| rules(prim))
    {
        let widths: BTreeSet<u32> = proofs.keys().filter(|(fired, _)| fired == name).map(|(_, width)| *width).collect();
        assert!(widths.len() >= 3, "{name} fired only at the widths {widths:?}");
    }
}

/// Bounds and aligns the first variable, and returns the condition.
fn assume_facts(graph: &mut Graph, rng: &mut Rng, width: u32) -> Term {
    let x = variable(graph, 0, width);
    let [offset, limit] = [rng.u128(..3), rng.u128(1..8)].map(|value| graph.number(width, value));
    let moved = graph.apply(Prim::Add, &[x, offset]);
    let (low, zero) = (graph.slice(x, 0, 2), graph.number(2, 0));
    let facts = [graph.operation(Prim::Ult, &[moved, limit]), graph.operation(Prim::Eq, &[low, zero])];
    let both = graph.operation(Prim::And, &facts);
    facts.into_iter().for_each(|fact| graph.assume(fact, true));
    // The rules that built the condition had no facts to use.
    graph.fired.clear();
    for _ in 0..2 {
        let (offset, limit) = (graph.number(width, rng.u128(..)), graph.number(width, rng.u128(..)));
        let moved = graph.apply(Prim::Add, &[x, offset]);
        graph.apply(Prim::Ult, &[moved, limit]);
        let bits = graph.slice(moved, 0, rng.u32(1..3));
        graph.equals_zero(bits);
    }
    both
}
