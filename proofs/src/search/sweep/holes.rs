//! Works out from samples what the target has where the source has a choice.
//!
//! Each word of a choice is a hole. What may fill it is an operand of the target's terms nearby. The holes are filled one
//! by one, each with the operand under which the most bits of the result are those of some term of the target.

use std::collections::BTreeSet;

use mirtv_semantics::{Bits, Prim, Variable};
use rustc_hash::FxHashSet;

use super::Sweeper;
use super::find::Probe;
use crate::kernel::{Agreement, Picker, Prover};
use crate::search::choices::Picks;
use crate::search::sample::{BATCH, Column, Sampler, mask};
use crate::terms::graph::{Graph, Term};

const WORD: u32 = 32;
/// Results are compared in pieces of so many bits, since the target need not compute all of one.
const PIECE: u32 = 16;
const MOST_HOLES: usize = 32;
/// The target's operands that are looked at, the earliest first.
const MOST_OPERANDS: usize = 48;

/// Some bits of a term, on each sample.
type Piece = [u16; BATCH];

/// Some bits of a choice.
struct Hole {
    choice: Term,
    low: u32,
    width: u32,
}

impl Sweeper {
    /// A value for each of the `choices` in `cone`, which is that of `part`. `None` if none explains any bit.
    pub(super) fn fill(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        part: &Agreement,
        cone: &[Term],
        choices: &[Term],
    ) -> Option<Vec<(Term, Term)>> {
        let holes: Vec<Hole> = choices.iter().flat_map(|&choice| holes_in(graph, cone, choice)).collect();
        if holes.len() > MOST_HOLES {
            return None;
        }
        let (probe, slices) = self.probe(graph, prover, part)?;
        let mut hinted = self.picks.clone();
        let mut values: Vec<(Term, Term)> = choices.iter().map(|&it| (it, hinted.pick(graph, it))).collect();
        let mut operands = vec![graph.number(WORD, 0), graph.constant(Bits::ones(WORD))];
        operands.extend(operands_of(graph, &probe.candidates));
        let (mut picks, variables) = self.with_variables(graph, &holes, &values);
        // A filling may make the result poison, as in a disjoint `or`.
        let chosen: Vec<_> = slices.conditions().iter().filter(|(term, _)| graph[*term].has_choice).collect();
        let chosen: Vec<Term> = chosen.iter().map(|&&(term, value)| if value { term } else { graph.not(term) }).collect();
        let result = [probe.bits, graph.all(chosen)].map(|term| picks.apply(graph, term));
        let rivals = self.with_their_joins(graph, &probe.candidates);
        let sampled = operands.iter().chain(&rivals).copied().chain(values.iter().map(|&(_, hint)| hint)).chain(result);
        self.sampler.evaluate(graph, sampled, |term| prover.shared.contains(&term));

        let mut puzzle = Puzzle::new(graph, &mut self.sampler, &probe, &rivals, result, variables);
        let mut fillings = Vec::new();
        for (index, hole) in holes.iter().enumerate() {
            let at = choices.binary_search(&hole.choice).ok()?;
            let places = operands.iter().flat_map(|&operand| hole.places_in(graph, operand));
            let best = puzzle.fill(index, [(values[at].1, hole.low)].into_iter().chain(places));
            fillings.extend(best.map(|place| (at, hole, place)));
        }
        for &(at, hole, (operand, low)) in &fillings {
            let bits = graph.slice(operand, low, hole.width);
            values[at].1 = graph.insert(values[at].1, hole.low, bits);
        }
        (!fillings.is_empty()).then_some(values)
    }

    /// The computed `candidates`. Rewriting may have cut a word at any bit, so what joins such parts is added.
    fn with_their_joins(&self, graph: &Graph, candidates: &[Term]) -> Vec<Term> {
        let mut terms: Vec<Term> = candidates.iter().copied().filter(|&term| graph.known(term).is_none()).collect();
        let odd = terms.iter().filter(|&&term| !graph[term].width.is_multiple_of(PIECE));
        let users = odd.filter_map(|term| self.users.get(term)).flatten().copied();
        let joins: BTreeSet<Term> = users.filter(|&user| graph.prim(user) == Some(Prim::Concat)).collect();
        terms.extend(joins);
        terms
    }

    /// The picks so far and a variable for each hole, and those variables. They serve only for samples.
    fn with_variables(&self, graph: &mut Graph, holes: &[Hole], hints: &[(Term, Term)]) -> (Picks, Vec<Term>) {
        let variable = |(hole, number): (&Hole, u64)| graph.variable(Variable::Arbitrary(!number), hole.width);
        let variables: Vec<Term> = holes.iter().zip(0..).map(variable).collect();
        let mut picks = self.picks.clone();
        for &(choice, hint) in hints {
            let own = holes.iter().zip(&variables).filter(|(hole, _)| hole.choice == choice);
            picks.set(choice, own.fold(hint, |value, (hole, &variable)| graph.insert(value, hole.low, variable)));
        }
        (picks, variables)
    }
}

/// The bits of `choice` that `cone` uses, cut at each word and at the ends of each use.
fn holes_in(graph: &Graph, cone: &[Term], choice: Term) -> Vec<Hole> {
    let range = |&user: &Term| match graph.prim(user) {
        Some(Prim::Extract { low, width }) => low..low + width,
        _ => 0..graph[choice].width,
    };
    let used: Vec<_> = cone.iter().filter(|&&term| graph[term].args.contains(&choice)).map(range).collect();
    let mut seams: BTreeSet<u32> = used.iter().flat_map(|range| [range.start, range.end]).collect();
    seams.extend((0..graph[choice].width).step_by(WORD as usize));
    let holes = seams.iter().zip(seams.iter().skip(1)).map(|(&low, &high)| Hole { choice, low, width: high - low });
    holes.filter(|hole| used.iter().any(|range| range.contains(&hole.low))).collect()
}

/// What the `candidates` are computed from, but for each other.
fn operands_of(graph: &Graph, candidates: &[Term]) -> Vec<Term> {
    let mut seen: FxHashSet<Term> = candidates.iter().copied().collect();
    let mut operands = Vec::new();
    for &operand in candidates.iter().flat_map(|&term| &graph[term].args) {
        // Where the target extends in place, the rest of the register is what it has above the value.
        let registers = graph.parts(operand).into_iter().map(|part| graph.as_slice(part).0);
        let is_data = |&term: &Term| graph[term].width > 1 && graph.known(term).is_none();
        let is_new = graph.parts(operand).iter().any(|&part| !candidates.contains(&graph.atom(part)));
        operands.extend([operand].into_iter().chain(registers).filter(is_data).filter(|&it| is_new && seen.insert(it)));
        if operands.len() >= MOST_OPERANDS {
            break;
        }
    }
    operands
}

impl Hole {
    /// Where in `operand` its bits may be: at their place in a word, at the start of a piece, or as a sign at its end.
    fn places_in(&self, graph: &Graph, operand: Term) -> impl Iterator<Item = (Term, u32)> + use<> {
        let (room, width) = (graph[operand].width, self.width);
        let offsets = [self.low % WORD, 0, PIECE, PIECE + self.low % PIECE];
        let offsets = if width == 1 { [WORD - 1, PIECE - 1, self.low % WORD, 0] } else { offsets };
        let offsets = offsets.into_iter().filter(move |offset| offset + width <= WORD);
        let starts = (0..room).step_by(WORD as usize).flat_map(move |word| offsets.clone().map(move |it| word + it));
        starts.filter(move |low| low + width <= room).map(move |low| (operand, low))
    }
}

/// A result with holes, and the target's terms that each piece of it may still be.
struct Puzzle<'s> {
    graph: &'s Graph,
    sampler: &'s mut Sampler,
    result: Term,
    is_defined: Term,
    /// The terms of the result that depend on a hole.
    cone: Vec<Term>,
    /// The variable of each hole, and its values. Those that are not filled yet come last.
    holes: Vec<(Term, Column)>,
    cared: Vec<Piece>,
    rivals: Vec<Vec<Piece>>,
}

impl<'s> Puzzle<'s> {
    fn new(graph: &'s Graph, sampler: &'s mut Sampler, probe: &Probe, rivals: &[Term], [result, is_defined]: [Term; 2], variables: Vec<Term>) -> Self {
        let mut moved: FxHashSet<Term> = variables.iter().copied().collect();
        let mut cone = graph.cone([result, is_defined], |term| !sampler.has(term));
        cone.retain(|&term| graph[term].args.iter().any(|arg| moved.contains(arg)) && moved.insert(term));
        // A piece that never changes would pass for any that the target has no use for.
        let (valid, first) = (probe.valid.map(|all| all as u16), probe.valid.iter().position(|&all| all != 0).unwrap_or(0));
        let all = rivals.iter().flat_map(|&term| pieces(sampler, graph, term));
        let all: Vec<Piece> = all.filter(|piece| !agree(piece, &[piece[first]; BATCH], &valid)).collect();
        let width = graph[result].width;
        let cared = (0..width).step_by(PIECE as usize).map(|low| {
            let defined = probe.mask.map_or(probe.valid, |mask| sampler.window(mask, low));
            std::array::from_fn(|at| (defined[at] & probe.valid[at] & mask(width - low)) as u16)
        });
        let cared: Vec<Piece> = cared.collect();
        let holes = variables.into_iter().map(|variable| (variable, [0; BATCH])).collect();
        Puzzle { graph, sampler, result, is_defined, cone, holes, rivals: vec![all; cared.len()], cared }
    }

    /// Fills a hole from the best of these places, the first among equals. `None` unless that explains some bits.
    fn fill(&mut self, hole: usize, places: impl Iterator<Item = (Term, u32)>) -> Option<(Term, u32)> {
        let plain = self.evaluate(hole, [0; BATCH], 0);
        let settled = difference(&plain, &self.evaluate(hole, [0; BATCH], u128::MAX));
        let settled = combine(&self.cared, &settled, |cared, unsettled| cared & !unsettled);
        let reached = difference(&plain, &self.evaluate(hole, [u128::MAX; BATCH], 0));
        self.keep_rivals(&plain, &combine(&settled, &reached, |settled, reached| settled & !reached));
        let count = |piece: &Piece| piece.iter().map(|bits| bits.count_ones()).sum::<u32>();
        let mut weights: Vec<u32> = combine(&settled, &reached, |a, b| a & b).iter().map(count).collect();
        weights.iter_mut().zip(&self.rivals).filter(|(_, rivals)| rivals.is_empty()).for_each(|(weight, _)| *weight = 0);

        let (mut best, mut most, mut tried) = (None, 0, FxHashSet::default());
        for (term, low) in places {
            let values = self.sampler.window(term, low).map(|bits| bits & mask(self.graph[self.holes[hole].0].width));
            if most == weights.iter().sum() {
                break;
            } else if tried.insert(values.map(|bits| bits as u32)) {
                let result = self.evaluate(hole, values, 0);
                let is_defined = self.sampler.column(self.is_defined).map(|bit| (bit as u16).wrapping_neg());
                let cared = combine(&settled, &vec![is_defined; settled.len()], |a, b| a & b);
                let is_explained = |&at: &usize| self.rivals[at].iter().any(|it| agree(it, &result[at], &cared[at]));
                let score = (0..weights.len()).filter(|&at| weights[at] > 0).filter(is_explained).map(|at| weights[at]).sum();
                if score > most {
                    (best, most) = (Some(((term, low), values)), score);
                }
            }
        }
        self.holes[hole].1 = best.map_or([0; BATCH], |(_, values)| values);
        best.map(|(place, _)| place)
    }

    /// The result if `hole` has these values, and each later one has `later`.
    fn evaluate(&mut self, hole: usize, values: Column, later: u128) -> Vec<Piece> {
        self.holes[hole].1 = values;
        self.holes[hole + 1..].iter_mut().for_each(|(_, values)| *values = [later; BATCH]);
        self.sampler.revise(self.graph, &self.holes, &self.cone);
        pieces(self.sampler, self.graph, self.result).collect()
    }

    fn keep_rivals(&mut self, result: &[Piece], known: &[Piece]) {
        for ((rivals, result), known) in self.rivals.iter_mut().zip(result).zip(known) {
            rivals.retain(|rival| agree(rival, result, known));
        }
    }
}

fn pieces(sampler: &Sampler, graph: &Graph, term: Term) -> impl Iterator<Item = Piece> {
    (0..graph[term].width).step_by(PIECE as usize).map(move |low| sampler.window(term, low).map(|bits| bits as u16))
}

fn agree(a: &Piece, b: &Piece, on: &Piece) -> bool {
    (0..BATCH).fold(0, |all, at| all | (a[at] ^ b[at]) & on[at]) == 0
}

fn difference(a: &[Piece], b: &[Piece]) -> Vec<Piece> {
    combine(a, b, |a, b| a ^ b)
}

fn combine(a: &[Piece], b: &[Piece], each: impl Fn(u16, u16) -> u16) -> Vec<Piece> {
    a.iter().zip(b).map(|(a, b)| std::array::from_fn(|at| each(a[at], b[at]))).collect()
}
