//! Proves each rule with Z3 wherever it fires on random terms, and demands that each fires at several widths.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use mirtv_ir::FloatFormat;
use mirtv_semantics::{FloatOp, FloatPrim, NanMaker, Prim, Rounding};

use super::floats::{FLOAT, NO_DENORMAL, QUIET_BIT};
use super::rules;
use crate::terms::graph::{Graph, Term};
use crate::testing::{PRIMS, can_be_true, first_difference, random_term, variable};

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
        if round % 3 == 0 {
            (graph.narrow_width, graph.spells_divisions) = (Some((width / 2).min(rng.u32(1..4))), true);
            compute_widely(&mut graph, &mut rng);
        }
        if round % 7 == 0 {
            add_in_halves(&mut graph, &mut rng, width);
        }
        if round % 11 == 0 {
            multiply_by_shifts(&mut graph, &mut rng, width);
            select_among_sums(&mut graph, &mut rng, width);
        }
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
        assert!(
            widths.len() >= 3 || [QUIET_BIT.0, NO_DENORMAL.0].contains(name),
            "{name} fired only at the widths {widths:?}"
        );
    }
}

/// Operands are extended floats, with any sign, and constants. Results are narrowed again, or converted otherwise.
#[test]
fn every_rule_for_floats_holds_on_edge_values() {
    use FloatOp::*;
    let (mut rng, mut fired) = (Rng::with_seed(1), BTreeSet::new());
    let names: BTreeSet<&str> = FLOAT.iter().chain([&QUIET_BIT, &NO_DENORMAL]).map(|rule| rule.0).collect();
    for _ in 0..1500 {
        let mut graph = Graph::new(true);
        let [narrow, wide, last] = [(); 3].map(|()| FloatFormat::ALL[rng.usize(..FloatFormat::ALL.len())]);
        let last = if rng.u8(..4) == 0 { last } else { narrow };
        let (op, floats) = [
            (Add, 2),
            (Mul, 2),
            (Div, 2),
            (Rem, 2),
            (Fma, 3),
            (Sqrt, 1),
            (Scale, 1),
            (RoundToIntegral, 1),
            (FromInt { signed: true }, 0),
            (Convert, 1),
        ][rng.usize(..10)];
        let mut args: Vec<Term> =
            (0..floats).map(|number| extended(&mut graph, &mut rng, number, narrow, wide)).collect();
        args.extend(
            [(Scale, 32), (FromInt { signed: true }, 64)]
                .into_iter()
                .filter(|it| it.0 == op)
                .map(|it| variable(&mut graph, 9, it.1)),
        );
        let mut prim = |op, to| {
            let rounding = if rng.u8(..4) == 0 { Rounding::Up } else { Rounding::NearestEven };
            Prim::Float(FloatPrim { to, rounding, ..FloatPrim::new(op, wide) })
        };
        let result = if op == Convert { args[0] } else { graph.apply(prim(op, wide), &args) };
        graph.apply(prim(Convert, last), &[result]);
        graph.apply(prim(ToInt { signed: true, width: 32 }, wide), &[result]);
        let exponent = graph.slice(result, wide.fraction_bits(), wide.exponent_bits());
        graph.equals_zero(exponent);
        let nan_args = [variable(&mut graph, 6, 8), result];
        let nan = graph.apply(prim(Nan { of: NanMaker::Other, is_quiet: op == Add }, last), &nan_args);
        graph.slice(nan, last.fraction_bits() - 1, 1);
        for (name, before, after) in std::mem::take(&mut graph.fired) {
            if names.contains(name) {
                assert_eq!(first_difference(&graph, before, after, 8), None, "{name} on {:?}", graph[before].head);
                fired.insert(name);
            }
        }
    }
    assert_eq!(fired, names);
}

fn extended(graph: &mut Graph, rng: &mut Rng, number: u64, from: FloatFormat, to: FloatFormat) -> Term {
    let (x, top) = (variable(graph, number, from.bits()), to.bits() - 1);
    let x = graph.apply(Prim::Float(FloatPrim { to, ..FloatPrim::new(FloatOp::Convert, from) }), &[x]);
    let (own, other) = (graph.slice(x, top, 1), variable(graph, 8, 1));
    let constants = [0.1, -2.5, 2.0, -2.0, 0.25].map(|value| graph.number(to.bits(), to.nearest(value)));
    let sign = match rng.u8(..10) {
        0 => return constants[rng.usize(..constants.len())],
        1 => return graph.apply(Prim::Ite, &[other, constants[0], constants[1]]),
        2 => graph.not(own),
        3 => other,
        4 => {
            let arbitrary = variable(graph, 7, to.bits());
            return graph.apply(Prim::Ite, &[other, arbitrary, x]);
        }
        _ => own,
    };
    graph.insert(x, top, sign)
}

/// Operations of twice and of four times the narrow width, on extended operands, which are taken apart and put together.
fn compute_widely(graph: &mut Graph, rng: &mut Rng) {
    let half = graph.narrow_width.unwrap();
    let width = half << rng.u32(1..3);
    let operands = [7, 8].map(|number| {
        let x = variable(graph, number, rng.u32(1..width));
        let top = if rng.bool() { graph.slice(x, graph[x].width - 1, 1) } else { graph.number(1, 0) };
        let high = graph.repeat(top, width - graph[x].width);
        graph.concat(&[x, high])
    });
    let result = graph.apply([Prim::Add, Prim::Sub, Prim::Mul][rng.usize(..3)], &operands);
    let low = rng.u32(..half);
    let parts = [graph.slice(result, low, half - low), graph.slice(result, half, rng.u32(1..=half))];
    graph.concat(&parts);
}

/// Joins a narrow sum to the high bits of a wide one, which is mostly of the same operands.
fn add_in_halves(graph: &mut Graph, rng: &mut Rng, width: u32) {
    let (half, prim) = (rng.u32(1..width), [Prim::Add, Prim::Sub][rng.usize(..2)]);
    let wide = [7, 8].map(|number| variable(graph, number, width));
    let low = [wide[rng.usize(..4) / 3], wide[1]].map(|operand| graph.slice(operand, 0, half));
    let (low, whole) = (graph.apply(prim, &low), graph.apply(prim, &wide));
    let high = graph.slice(whole, half, width - half);
    graph.concat(&[low, high]);
}

/// Adds, subtracts and shifts multiples of one term, which is a variable or an extension of one.
fn multiply_by_shifts(graph: &mut Graph, rng: &mut Rng, width: u32) {
    let (x, narrow) = (variable(graph, 7, width), variable(graph, 8, width - 1));
    let top = if rng.bool() { graph.slice(narrow, width - 2, 1) } else { graph.number(1, 0) };
    let mut multiples = vec![if rng.bool() { x } else { graph.concat(&[narrow, top]) }];
    for _ in 0..4 {
        let [a, b] = [(); 2].map(|()| multiples[rng.usize(..multiples.len())]);
        let (amount, factor) = (graph.number(width, rng.u128(1..3)), graph.number(width, rng.u128(3..8)));
        let steps = [(Prim::Add, b), (Prim::Sub, b), (Prim::Shl, amount), (Prim::Mul, factor)];
        let (prim, operand) = steps[rng.usize(..steps.len())];
        let multiple = graph.apply(prim, &[a, operand]);
        graph.slice(multiple, rng.u32(..2), 1);
        multiples.push(multiple);
    }
}

/// Selects among a variable and its sums with constants, by its sign or by a comparison of the two arms.
fn select_among_sums(graph: &mut Graph, rng: &mut Rng, width: u32) {
    let x = variable(graph, 7, width);
    let [a, b] = [rng.u128(..8), rng.u128(..2)].map(|offset| {
        let offset = graph.number(width, offset);
        graph.apply(Prim::Add, &[x, offset])
    });
    let b = if rng.u8(..4) == 0 { variable(graph, 8, width) } else { b };
    let condition = if rng.bool() { graph.slice(b, width - 1, 1) } else { graph.apply(Prim::Eq, &[a, b]) };
    graph.apply(Prim::Ite, &[condition, a, b]);
    let zero = graph.number(width, 0);
    let negated = graph.apply(Prim::Sub, &[zero, b]);
    graph.apply([Prim::Add, Prim::Sub][rng.usize(..2)], &[x, negated]);
}

/// Bounds and aligns the first variable, and returns the condition.
fn assume_facts(graph: &mut Graph, rng: &mut Rng, width: u32) -> Term {
    let x = variable(graph, 0, width);
    let [offset, limit] = [rng.u128(..3), rng.u128(1..8)].map(|value| graph.number(width, value));
    let moved = graph.apply(Prim::Add, &[x, offset]);
    let (low, zero) = (graph.slice(x, 0, 2), graph.number(2, 0));
    let ends = [5, 6].map(|number| variable(graph, number, width));
    let distance = graph.apply(Prim::Sub, &ends);
    let facts = [
        graph.operation(Prim::Ult, &[moved, limit]),
        graph.operation(Prim::Eq, &[low, zero]),
        graph.apply(Prim::Ult, &[limit, distance]),
    ];
    let both = facts.into_iter().reduce(|a, b| graph.operation(Prim::And, &[a, b])).unwrap();
    facts.into_iter().for_each(|fact| graph.assume(fact, true));
    // The rules that built the condition had no facts to use.
    graph.fired.clear();
    for _ in 0..2 {
        let (offset, limit) = (graph.number(width, rng.u128(..)), graph.number(width, rng.u128(..)));
        let moved = graph.apply(Prim::Add, &[x, offset]);
        graph.apply(Prim::Ult, &[moved, limit]);
        let bits = graph.slice(moved, 0, rng.u32(1..3));
        graph.equals_zero(bits);
        let near = graph.number(width, rng.u128(..9));
        graph.apply(Prim::Eq, &[distance, near]);
    }
    both
}
