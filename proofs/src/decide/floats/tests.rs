//! Holds each other spelling of an operation on floats to the interpreter's soft floats.

use fastrand::Rng;
use mirtv_ir::FloatFormat;
use mirtv_semantics::{Bits, FloatOp, FloatPrim, Prim, Rounding};

use super::*;
use crate::Options;
use crate::budget::Budget;
use crate::search::sample::{BATCH, Obedience, Sampler};
use crate::testing::{first_difference, later, variable};

const ROUNDINGS: [Rounding; 5] =
    [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero, Rounding::NearestAway];

/// Each interpreted operation on `format`, with the widths of its arguments.
fn operations(format: FloatFormat, rounding: Rounding) -> Vec<(FloatPrim, Vec<u32>)> {
    use FloatOp::*;
    let (prim, bits) = (|op| FloatPrim { rounding, ..FloatPrim::new(op, format) }, format.bits());
    let counts = [(Add, 2), (Mul, 2), (Div, 2), (Fma, 3), (Sqrt, 1), (Rem, 2), (RoundToIntegral, 1)];
    let mut all = Vec::from_iter(counts.map(|(op, count)| (prim(op), vec![bits; count])));
    all.push((prim(Scale), vec![bits, 32]));
    let others = FloatFormat::ALL.iter().filter(|&&to| to != format);
    all.extend(others.map(|&to| (FloatPrim { to, ..prim(Convert) }, vec![bits])));
    for signed in [false, true] {
        all.extend([64, 128].map(|width| (prim(FromInt { signed }), vec![width])));
        all.extend([1, 8, 33, 128].map(|width| (prim(ToInt { signed, width }), vec![bits])));
    }
    all
}

fn variables(graph: &mut Graph, widths: &[u32]) -> Vec<Term> {
    widths.iter().zip(0..).map(|(&width, number)| variable(graph, number, width)).collect()
}

#[test]
fn formulas_and_magnitudes_equal_the_operations() {
    for (&format, rounding) in FloatFormat::ALL.iter().flat_map(|format| ROUNDINGS.map(|it| (format, it))) {
        for (prim, widths) in operations(format, rounding) {
            let terms = Terms::new(true, Budget { deadline: later() });
            let args = variables(&mut terms.graph.borrow_mut(), &widths);
            let mut cases = vec![args.clone()];
            if matches!(prim.op, FloatOp::Mul | FloatOp::Div) {
                let constant = |value| terms.graph.borrow_mut().number(format.bits(), format.nearest(value));
                cases.extend([-0.25, -1.0, 1024.0].map(|value| vec![args[0], constant(value)]));
            }
            for args in cases {
                let plain = terms.graph.borrow_mut().operation(Prim::Float(prim), &args);
                let node = terms.graph.borrow()[plain].clone();
                let spelled = spelled_out(&terms, &node, &args, Arithmetic::Uninterpreted);
                assert_eq!(first_difference(&terms.graph.borrow(), plain, spelled, 24), None, "{prim}");
            }
        }
    }
}

/// The inputs are variables that the query fixes, so that Z3 builds its circuits and does not just fold constants.
#[test]
fn z3_has_the_same_floats() {
    let (options, mut rng) = (Options::default(), Rng::with_seed(1));
    let solver = Solver::new(&options, "", Budget { deadline: later() });
    for format in [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Single] {
        for (prim, widths) in operations(format, Rounding::NearestEven) {
            let (mut graph, mut sampler, mut demands) = (Graph::new(false), Sampler::new(), Vec::new());
            let prim = FloatPrim { rounding: ROUNDINGS[rng.usize(..ROUNDINGS.len())], ..prim };
            let args = variables(&mut graph, &widths);
            let result = graph.operation(Prim::Float(prim), &args);
            sampler.restart(&graph, [], Obedience::Mostly);
            sampler.evaluate(&graph, [result], |_| false);
            let case = |sample: usize| {
                let mut is = |term: Term| {
                    let value = graph.constant(Bits::new(graph[term].width, sampler.column(term)[sample]));
                    graph.apply(Prim::Eq, &[term, value])
                };
                let (mut all, is_right) = (Vec::from_iter(args.iter().map(|&arg| is(arg))), is(result));
                all.push(graph.not(is_right));
                graph.all(all)
            };
            demands.extend((0..BATCH).map(case));
            let is_wrong = graph.any(demands);
            let answer = solver.ask(&graph, is_wrong, false, Arithmetic::Exact).unwrap();
            assert_eq!(matches!(answer, Answer::Never), prim.op != FloatOp::Rem, "{prim}");
        }
    }
}

/// `x * x` for a half, whether that is `wanted`, and the graph.
fn square_is(wanted: f64) -> (Graph, Term) {
    let mut graph = Graph::new(true);
    let register = variable(&mut graph, 0, 32);
    let x = graph.slice(register, 8, 16);
    let square = graph.apply(Prim::Float(FloatPrim::new(FloatOp::Mul, FloatFormat::Half)), &[x, x]);
    let wanted = graph.number(16, FloatFormat::Half.nearest(wanted));
    let root = graph.apply(Prim::Eq, &[square, wanted]);
    (graph, root)
}

#[test]
fn exhaustion_finds_the_one_input_or_shows_that_there_is_none() {
    let budget = Budget { deadline: later() };
    let (graph, root) = square_is(9.0);
    let Some(Exhausted::At(point)) = exhaust::exhaust(&graph, root, budget) else { panic!("3 was not found") };
    assert_eq!(Vec::from_iter(point.values.into_values()), [Bits::new(32, FloatFormat::Half.nearest(3.0) << 8)]);
    let (graph, root) = square_is(-1.0);
    assert!(matches!(exhaust::exhaust(&graph, root, budget), Some(Exhausted::Never)));
}

#[test]
fn exhaustion_leaves_open_what_another_input_decides() {
    let (mut graph, is_nine) = square_is(9.0);
    let other = variable(&mut graph, 1, 1);
    let root = graph.and(is_nine, other);
    let exhausted = exhaust::exhaust(&graph, root, Budget { deadline: later() });
    let Some(Exhausted::Narrowed(graph, root)) = exhausted else { panic!("nothing was left open") };
    assert!(crate::testing::can_be_true(&graph, root));
}
