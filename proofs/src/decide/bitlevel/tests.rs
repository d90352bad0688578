//! Holds each way of deciding a lemma to Z3, on random terms.

use fastrand::Rng;
use mirtv_semantics::Prim;

use super::*;
use crate::terms::graph::Term;
use crate::testing::{can_be_true, later, random_lemma, variable};

fn by_cases(blasted: &mut BitLemma) -> bool {
    let cases = blasted.cases(&mut blasted.effort(LONG));
    cases.is_some_and(|cases| blasted.for_each_case(&cases, |blasted, _| blasted.briefly() == Decision::Holds))
}

#[test]
fn each_decision_agrees_with_z3() {
    let (mut rng, mut proofs, mut refutations) = (Rng::with_seed(3), [0; 6], 0);
    for round in 0..4000 {
        let (mut graph, lemma) = random_lemma(&mut rng, [2, 3, 4, 5, 20][round % 5]);
        let mut blasted = BitLemma::new(&graph, &lemma, later()).unwrap();
        let [gates, cases] = [blasted.by_gates(), by_cases(&mut blasted)].map(Decision::of_proof);
        let at_length = if round % 10 == 0 { blasted.at_length() } else { Decision::Open };
        let decisions = [gates, cases, blasted.briefly(), blasted.by_columns(), blasted.by_merging(), at_length];
        let (holds, fails) = (decisions.contains(&Decision::Holds), decisions.contains(&Decision::Fails));
        if lemma.left != lemma.right && (holds || fails && round % 16 == 0) {
            let failure = lemma.failure(&mut graph);
            assert!(holds != fails && fails == can_be_true(&graph, failure), "round {round}: {decisions:?}");
            proofs.iter_mut().zip(decisions).for_each(|(count, it)| *count += usize::from(it == Decision::Holds));
            refutations += usize::from(fails);
        }
    }
    assert!(proofs.iter().all(|&count| count > 10) && refutations > 60, "{proofs:?} and {refutations}");
}

#[test]
fn a_decision_on_choices_agrees_with_z3() {
    let (mut rng, mut counts) = (Rng::with_seed(4), [0; 3]);
    for round in 0..1500 {
        let (mut graph, lemma) = random_lemma(&mut rng, [2, 3, 4][round % 3]);
        let failure = lemma.failure(&mut graph);
        let choose = |graph: &mut Graph, leaf: Term| {
            let is_chosen = graph[leaf].head == Head::Variable(Variable::Arbitrary(1));
            is_chosen.then(|| graph.variable(Variable::Choice { key: 0, hint: 0 }, graph[leaf].width))
        };
        let failure = graph.substitute(failure, |_| false, choose);
        if graph[failure].has_choice {
            let lemma = Lemma::equal(failure, graph.number(1, 0));
            let decision = BitLemma::new(&graph, &lemma, later()).unwrap().for_some_choice();
            counts[decision as usize] += 1;
            let agrees = || (decision == Decision::Fails) == can_be_true(&graph, failure);
            assert!(decision == Decision::Open || agrees(), "round {round}");
        }
    }
    assert!(counts[0] > 100 && counts[1] > 100, "{counts:?}");
}

#[test]
fn an_opaque_product_is_neither_chosen_nor_refuted() {
    let mut graph = Graph::new(false);
    let (x, choice) = (variable(&mut graph, 0, 32), graph.variable(Variable::Choice { key: 0, hint: 0 }, 32));
    let doubled = graph.apply(Prim::Add, &[choice, choice]);
    let (left, right) = (graph.apply(Prim::Mul, &[x, doubled]), graph.apply(Prim::Mul, &[x, choice]));
    let right = graph.apply(Prim::Add, &[right, right]);
    let lemma = Lemma::equal(left, right);
    assert_eq!(BitLemma::new(&graph, &lemma, later()).unwrap().briefly(), Decision::Open);
    let lemma = Lemma { right: choice, ..lemma };
    assert_eq!(BitLemma::new(&graph, &lemma, later()).unwrap().for_some_choice(), Decision::Open);
}

#[test]
fn a_remainder_is_known_to_be_below_its_divisor_and_no_more() {
    for (bound, expected) in [(23, false), (24, true)] {
        let mut graph = Graph::new(true);
        let args = [variable(&mut graph, 0, 64), graph.number(64, 24)];
        let args = [graph.apply(Prim::URem, &args), graph.number(64, bound)];
        let (left, right) = (graph.apply(Prim::Ult, &args), graph.number(1, 1));
        let lemma = Lemma::equal(left, right);
        assert_eq!(BitLemma::new(&graph, &lemma, later()).unwrap().briefly() == Decision::Holds, expected);
    }
}

#[test]
fn quotients_and_products_by_constants_have_the_values_of_integers() {
    for (prim, constant) in
        [Prim::UDiv, Prim::SDiv, Prim::Mul].into_iter().flat_map(|prim| (0..64).map(move |it| (prim, it)))
    {
        let mut graph = Graph::new(false);
        let args = [variable(&mut graph, 0, 6), graph.number(6, constant)];
        let left = graph.operation(prim, &args);
        let mut right = graph.number(6, 0);
        for value in 0..64 {
            let value = graph.number(6, value);
            let arms = [graph.apply(Prim::Eq, &[args[0], value]), graph.apply(prim, &[value, args[1]]), right];
            right = graph.apply(Prim::Ite, &arms);
        }
        let lemma = Lemma::equal(left, right);
        assert_eq!(BitLemma::new(&graph, &lemma, later()).unwrap().briefly(), Decision::Holds, "{prim:?} {constant}");
    }
}

/// A step of [`long_division`] that is wrong by one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Slip {
    /// It subtracts only from a remainder above the divisor.
    Strict(u32),
    /// It subtracts one more.
    Borrow(u32),
}

/// That restoring division, in whole words and with a test for the bit that a step shifts out, gives the quotient.
fn long_division(width: u32, slip: Option<Slip>) -> (Graph, Lemma) {
    let mut graph = Graph::new(false);
    let [a, b] = [0, 1].map(|number| variable(&mut graph, number, width));
    let (left, mut remainder, mut digits) = (graph.apply(Prim::UDiv, &[a, b]), graph.number(width, 0), Vec::new());
    for place in (0..width).rev() {
        let (lost, kept) = (graph.slice(remainder, width - 1, 1), graph.slice(remainder, 0, width - 1));
        let parts = [graph.slice(a, place, 1), kept];
        let doubled = graph.concat(&parts);
        let (is_below, is_above) = (graph.apply(Prim::Ult, &[doubled, b]), graph.apply(Prim::Ult, &[b, doubled]));
        let fits = if slip == Some(Slip::Strict(place)) { is_above } else { graph.not(is_below) };
        let (fits, negated) = (graph.or(fits, lost), graph.not(b));
        let reduced = match slip == Some(Slip::Borrow(place)) {
            true => graph.apply(Prim::Add, &[doubled, negated]),
            false => graph.apply(Prim::Sub, &[doubled, b]),
        };
        remainder = graph.apply(Prim::Ite, &[fits, reduced, doubled]);
        digits.insert(0, fits);
    }
    let right = graph.concat(&digits);
    (graph, Lemma::equal(left, right))
}

#[test]
fn merging_proves_long_division_and_none_with_a_step_that_is_wrong_by_one() {
    for width in [4, 6, 32, 64] {
        let slips = [1, width / 2, width - 1].into_iter().flat_map(|place| [Slip::Strict(place), Slip::Borrow(place)]);
        for slip in slips.map(Some).chain([None, Some(Slip::Strict(0))]) {
            let (mut graph, lemma) = long_division(width, slip);
            let holds = BitLemma::new(&graph, &lemma, later()).unwrap().by_merging() == Decision::Holds;
            assert_eq!(holds, slip.is_none(), "{slip:?} at width {width}");
            let failure = lemma.failure(&mut graph);
            assert!(width > 6 || holds != can_be_true(&graph, failure), "{slip:?} at width {width}");
        }
    }
}

/// 2^high - 2^low is one run of ones, and its product is a difference of two shifts.
#[test]
fn a_product_by_a_run_of_ones_is_a_difference_and_not_by_one_more() {
    for (width, low, high) in [(11, 0, 10), (12, 2, 12), (12, 1, 11), (64, 0, 63), (64, 8, 64), (64, 28, 32)] {
        for error in [0, 1] {
            let mut graph = Graph::new(true);
            let x = variable(&mut graph, 0, width);
            let factor = graph.number(width, (1 << high) - (1 << low) - error);
            let left = graph.operation(Prim::Mul, &[x, factor]);
            let shifted = [high, low].map(|amount| {
                let amount = graph.number(width, amount);
                graph.apply(Prim::Shl, &[x, amount])
            });
            let lemma = Lemma::equal(left, graph.apply(Prim::Sub, &shifted));
            let holds = BitLemma::new(&graph, &lemma, later()).unwrap().by_columns() == Decision::Holds;
            assert_eq!(holds, error == 0, "{width} {low} {high} {error}");
            let failure = lemma.failure(&mut graph);
            assert!(width > 12 || holds != can_be_true(&graph, failure), "{width} {low} {high} {error}");
        }
    }
}

#[test]
fn a_long_chain_of_quotients_turns_opaque_and_is_not_taken_for_another() {
    let mut graph = Graph::new(false);
    let [x, y] = [0, 1].map(|number| variable(&mut graph, number, 128));
    let mut chain = |length: usize| (0..length).fold(x, |quotient, _| graph.apply(Prim::UDiv, &[quotient, y]));
    let lemma = Lemma::equal(chain(300), chain(301));
    let mut blasted = BitLemma::new(&graph, &lemma, later()).unwrap();
    assert_eq!(blasted.differences().len(), 128);
    assert!(blasted.blaster.gates.len() < 2_000_000);
}
