//! Random terms, and tests that hold the interpreter and the sampler to Z3.

use std::time::{Duration, Instant};

use fastrand::Rng;
use mirtv_ir::{Function, Globals, Op, Target, parse};
use mirtv_semantics::{
    Bits, Concrete, Config, Domain, FloatOp, Inputs, Prim, Setting, Side, Variable, Word, execute, refinement,
};
use rustc_hash::FxHashMap;

use crate::budget::Budget;
use crate::decide::lemma::Lemma;
use crate::decide::solver::{Answer, Solver};
use crate::search::sample::Sampler;
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::point::Point;
use crate::terms::{Terms, term};
use crate::{Engine, Options};

pub(crate) const PRIMS: [Prim; 18] = {
    use Prim::*;
    [Not, And, Or, Xor, Add, Sub, Shl, LShr, AShr, Eq, Ult, Slt, Ite, Mul, UDiv, URem, SDiv, SRem]
};

pub(crate) fn later() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

/// Whatever the source chooses.
pub(crate) fn can_be_true(graph: &Graph, root: Term) -> bool {
    can_be_true_by(Engine::Auto, graph, root)
}

fn can_be_true_by(engine: Engine, graph: &Graph, root: Term) -> bool {
    let options = Options { engine, ..Options::default() };
    let solver = Solver::new(&options, "", Budget { deadline: later() });
    !matches!(solver.solve_for_all_choices(graph, root).unwrap(), Answer::Never)
}

/// The inputs and the two values of a sample on which the terms differ, in so many rounds.
pub(crate) fn first_difference(graph: &Graph, a: Term, b: Term, rounds: usize) -> Option<String> {
    let mut sampler = Sampler::for_cone(graph, &graph.full_cone([a, b]));
    (0..rounds).find_map(|_| {
        sampler.next_round();
        sampler.evaluate(graph, [a, b], |_| false);
        let (a, b) = (sampler.column(a), sampler.column(b));
        let sample = (0..a.len()).find(|&sample| a[sample] != b[sample])?;
        let inputs: Vec<String> = sampler.point(graph, sample).values.values().map(Bits::to_string).collect();
        Some(format!("{inputs:?}: {:#x} and {:#x}", a[sample], b[sample]))
    })
}

pub(crate) fn variable(graph: &mut Graph, number: u64, width: u32) -> Term {
    graph.variable(Variable::Arbitrary(number), width)
}

fn edge_value(rng: &mut Rng, width: u32) -> Bits {
    match rng.u8(..6) {
        0 => Bits::new(width, 0),
        1 => Bits::ones(width),
        2 => Bits::apply(Prim::Shl, &[&Bits::new(width, 1), &Bits::new(width, rng.u32(..width).into())]),
        3 => Bits::new(width, rng.u128(..8)),
        _ => Bits::from_fn(width, || rng.u128(..)),
    }
}

/// Few variables and many edge constants, so that rules and coincidences are common.
pub(crate) fn random_term(graph: &mut Graph, rng: &mut Rng, width: u32, depth: u32) -> Term {
    let sub = |graph: &mut Graph, rng: &mut Rng, width| {
        let below = depth - rng.u32(1..=depth.min(2));
        random_term(graph, rng, width, below)
    };
    match if depth == 0 { rng.u8(..3) } else { rng.u8(3..16) } {
        0 => graph.constant(edge_value(rng, width)),
        1 | 2 => variable(graph, rng.u64(..2), width),
        3 => {
            let whole = sub(graph, rng, width + 2);
            graph.slice(whole, rng.u32(..3), width)
        }
        4..=6 if width > 1 => {
            let boundary = rng.u32(1..width);
            let low = sub(graph, rng, boundary);
            let fill = if rng.bool() { graph.slice(low, boundary - 1, 1) } else { sub(graph, rng, 1) };
            let high =
                if rng.bool() { graph.repeat(fill, width - boundary) } else { sub(graph, rng, width - boundary) };
            graph.concat(&[low, high])
        }
        7 => {
            let bit = sub(graph, rng, 1);
            graph.repeat(bit, width)
        }
        8 if rng.u8(..4) == 0 => {
            let [a, b, c] = [(); 3].map(|()| graph.constant(edge_value(rng, width)));
            let condition = sub(graph, rng, 1);
            let chosen = graph.apply(Prim::Ite, &[condition, a, b]);
            let same = graph.apply(Prim::Eq, &[chosen, c]);
            graph.repeat(same, width)
        }
        // What would take too long to come by chance: a test of two terms at once,
        10 if rng.u8(..16) == 0 => {
            let both = [(); 2].map(|()| sub(graph, rng, width));
            let either = graph.apply(Prim::Or, &both);
            let is_zero = graph.equals_zero(either);
            graph.repeat(is_zero, width)
        }
        // a selection within one by the same condition,
        11 if rng.u8(..16) == 0 => {
            let [condition, a, b, c] = [1, width, width, width].map(|width| sub(graph, rng, width));
            let inner = graph.apply(Prim::Ite, &[condition, a, b]);
            graph.apply(Prim::Ite, &if rng.bool() { [condition, inner, c] } else { [condition, c, inner] })
        }
        // a slice of a constant added to a shifted term,
        12 if rng.u8(..16) == 0 => {
            let parts = [graph.number(2, 0), sub(graph, rng, width)];
            let terms = [graph.concat(&parts), graph.number(width + 2, rng.u128(..6))];
            let sum = graph.apply(Prim::Add, &terms);
            graph.slice(sum, rng.u32(..3), width)
        }
        // a sum and a difference that undo each other, and two halves of one term.
        9 if rng.u8(..8) == 0 => {
            let [a, b] = [(); 2].map(|()| sub(graph, rng, width));
            let other = if rng.u8(..4) == 0 { sub(graph, rng, width) } else { b };
            if rng.bool() {
                let [first, second] = if rng.bool() { [Prim::Sub, Prim::Add] } else { [Prim::Add, Prim::Sub] };
                let inner = graph.apply(first, &[a, b]);
                return graph.apply(second, &[inner, other]);
            }
            let rest = graph.not(other);
            let halves = [graph.and(a, b), graph.and(a, rest)];
            graph.apply(Prim::Or, &halves)
        }
        _ => match PRIMS[rng.usize(..if width <= 6 { PRIMS.len() } else { 13 })] {
            Prim::Not => {
                let inner = sub(graph, rng, width);
                graph.not(inner)
            }
            Prim::Ite => {
                let args = [1, width, width].map(|width| sub(graph, rng, width));
                graph.apply(Prim::Ite, &args)
            }
            prim => {
                let args = [width; 2].map(|width| sub(graph, rng, width));
                let result = graph.apply(prim, &args);
                if graph[result].width == width { result } else { graph.repeat(result, width) }
            }
        },
    }
}

/// Whether Z3 finds that a term of `results` can be other than its value, where those of `fixed` have theirs.
///
/// Those are put in as constants, with nothing folded. Given equations instead, Z3 first builds a circuit for each float.
fn z3_disagrees(graph: &mut Graph, fixed: impl IntoIterator<Item = (Term, Bits)>, results: &[(Term, Bits)]) -> bool {
    let mut copies: FxHashMap<Term, Term> =
        fixed.into_iter().map(|(term, bits)| (term, graph.constant(bits))).collect();
    for term in graph.full_cone(results.iter().map(|result| result.0)) {
        let args: Vec<Term> = graph[term].args.iter().map(|arg| copies[arg]).collect();
        copies.entry(term).or_insert_with(|| graph.prim(term).map_or(term, |prim| graph.operation(prim, &args)));
    }
    let differs = |(term, bits): &(Term, Bits)| {
        let constant = graph.constant(bits.clone());
        let same = graph.operation(Prim::Eq, &[copies[term], constant]);
        graph.operation(Prim::Not, &[same])
    };
    let differences: Vec<Term> = results.iter().map(differs).collect();
    let root = differences.into_iter().reduce(|any, this| graph.operation(Prim::Or, &[any, this])).unwrap();
    // The other engine would try a half's values with the interpreter's own arithmetic.
    can_be_true_by(Engine::Direct, graph, root)
}

#[test]
fn bits_and_samples_agree_with_z3_on_every_primitive() {
    let mut rng = Rng::with_seed(2);
    for width in [1, 7, 64, 128, 129] {
        for _ in 0..10 {
            let mut graph = Graph::new(false);
            let [condition, a, b] =
                [(0, 1), (1, width), (2, width)].map(|(number, width)| variable(&mut graph, number, width));
            let args = |prim| match prim {
                Prim::Not => vec![a],
                Prim::Ite => vec![condition, a, b],
                Prim::Repeat(_) => vec![condition],
                _ => vec![a, b],
            };
            let terms: Vec<Term> = PRIMS
                .iter()
                .chain(&[Prim::Concat, Prim::Repeat(width + 1)])
                .map(|&prim| graph.apply(prim, &args(prim)))
                .collect();
            let mut sampler = Sampler::new();
            sampler.evaluate(&graph, terms.iter().copied(), |_| false);
            let sample = rng.usize(..crate::search::sample::BATCH);
            let point = sampler.point(&graph, sample);
            let mut results = Vec::new();
            for &term in &terms {
                let operands: Vec<&Bits> = graph[term].args.iter().map(|arg| &point.values[arg]).collect();
                let value = Bits::apply(graph.prim(term).unwrap(), &operands);
                assert_eq!(value.slice(0, 128).to_u128(), Some(sampler.column(term)[sample]));
                results.push((term, value));
            }
            assert!(!z3_disagrees(&mut graph, point.values, &results), "at width {width}");
        }
    }
}

/// Two random terms, or a term and its normal form, which is equal to it and built otherwise.
pub(crate) fn random_lemma(rng: &mut Rng, width: u32) -> (Graph, Lemma) {
    let (mut graph, seed) = (Graph::new(false), rng.u64(..));
    let left = random_term(&mut graph, &mut Rng::with_seed(seed), width, 3);
    graph.rewrites = rng.u8(..4) == 0;
    let other = seed + u64::from(!graph.rewrites);
    let right = random_term(&mut graph, &mut Rng::with_seed(other), width, 3);
    graph.rewrites = false;
    let conditions = (rng.u8(..3) == 0).then(|| (random_term(&mut graph, rng, 1, 2), rng.bool()));
    let mask = (rng.u8(..5) == 0).then(|| random_term(&mut graph, rng, width, 1));
    (graph, Lemma { conditions: conditions.into_iter().collect(), left, right, mask })
}

/// Each result's defined bits and their mask, then whether there is undefined behaviour.
fn observe<'a>(domain: &'a dyn Domain, function: &'a Function, setting: &'a Setting) -> Vec<Word<'a>> {
    let outcome = execute(domain, function, &Config::new(Side::Source, setting)).unwrap();
    let results =
        refinement(&outcome, &outcome).unwrap().obligations.into_iter().filter(|item| item.place.holds_bits());
    results.flat_map(|item| [item.expected.bits & item.cared_bits(), item.cared_bits()]).chain([outcome.ub]).collect()
}

/// The interpreter's value of each operation among `terms` of which Z3 is told nothing.
fn uninterpreted_values(graph: &Graph, terms: &[Term], leaves: &[(Term, Bits)]) -> Vec<(Term, Bits)> {
    let point = Point { values: leaves.iter().cloned().collect() };
    let is_uninterpreted = |&term: &Term| match graph.prim(term) {
        Some(Prim::Float(prim)) => prim.is_uninterpreted() || prim.op == FloatOp::Rem,
        _ => false,
    };
    let value = |term| (term, point.evaluate(graph, &graph.full_cone([term])).0);
    terms.iter().copied().filter(is_uninterpreted).map(value).collect()
}

/// Each line of `opcodes.txt` is an instruction, or several with `;` between, over the registers of its first lines.
/// It starts with a CPU and a colon if gfx900 lacks it.
#[test]
fn interpreter_and_z3_agree_on_every_opcode() {
    let (prelude, cases) = include_str!("../tests/opcodes.txt").split_once("\n\n").unwrap();
    let (mut rng, mut seen) = (Rng::with_seed(4), Vec::new());
    for line in cases.lines() {
        let (cpu, case) = line.split_once(": ").filter(|_| line.starts_with("gfx")).unwrap_or(("gfx900", line));
        let machine = Target { features: Some("+wavefrontsize64".into()), ..Target::amdgpu(cpu) };
        let body = format!("{prelude}\n{}\nS_ENDPGM 0, implicit %r", case.replace("; ", "\n")).replace('\n', "\n  ");
        let frame = "stack: [{ id: 0, size: 8, alignment: 8 }]\nconstants: [{ id: 0, value: i32 7, alignment: 4 }]";
        let function = &parse(&format!("name: f\n{frame}\nbody: |\n  {body}\n"), &machine).unwrap().functions[0];
        mirtv_ir::verify(function).unwrap();
        seen.extend(function.insts().filter_map(|inst| inst.op()));
        let globals = Globals::default();
        let setting = Setting::new(function, function, &globals).unwrap();
        let terms = Terms::new(false, Budget { deadline: later() });
        let symbolic: Vec<Term> = observe(&terms, function, &setting).into_iter().map(term).collect();
        let leaves: Vec<Term> = terms.graph.borrow().full_cone(symbolic.iter().copied());
        for _ in 0..4 {
            let (mut inputs, mut fixed) = (Inputs::default(), Vec::new());
            for &leaf in &leaves {
                let node = terms.graph.borrow()[leaf].clone();
                if let Head::Variable(Variable::Input(name)) = node.head {
                    let bits = edge_value(&mut rng, node.width);
                    inputs.variables.insert(name, bits.clone());
                    fixed.push((leaf, bits));
                } else if matches!(node.head, Head::Variable(_) | Head::Call(_)) {
                    fixed.push((leaf, Bits::new(node.width, 0)));
                }
            }
            fixed.extend(uninterpreted_values(&terms.graph.borrow(), &leaves, &fixed));
            let domain = Concrete::new(&inputs, &|_, width| Bits::new(width, 0));
            let values = observe(&domain, function, &setting).into_iter();
            let results: Vec<(Term, Bits)> =
                symbolic.iter().copied().zip(values.map(|word| word.known().unwrap())).collect();
            assert_eq!(results.len(), symbolic.len(), "{case}");
            assert!(!z3_disagrees(&mut terms.graph.borrow_mut(), fixed, &results), "{case} on {inputs:?}");
        }
    }
    let missing: Vec<&Op> = Op::ALL.iter().filter(|op| !seen.contains(op)).collect();
    assert!(missing.is_empty(), "no case for {missing:?}");
}
