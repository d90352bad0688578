//! Works out from samples what the target has where the source has a choice.
//!
//! Each word of a choice is a hole. What may fill it is an operand of the target's terms nearby, and a [`Puzzle`] says which.

use std::collections::BTreeSet;

use mirtv_semantics::{Bits, Prim, Variable};
use rustc_hash::FxHashSet;

use super::Sweeper;
use super::puzzle::{CHUNK, Filling, Puzzle};
use crate::kernel::{Agreement, Picker, Prover};
use crate::search::choices::Picks;
use crate::terms::graph::{Graph, Term};

const WORD: u32 = 32;
const MOST_HOLES: usize = 32;
const MOST_GUESSES: usize = 64;
/// The target's operands that are looked at, the earliest first.
const MOST_OPERANDS: usize = 48;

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
        if !(1..=MOST_HOLES).contains(&holes.len()) {
            return None;
        }
        let (probe, slices) = self.probe(graph, prover, part)?;
        let mut hinted = self.picks.clone();
        let mut values: Vec<(Term, Term)> = choices.iter().map(|&it| (it, hinted.pick(graph, it))).collect();
        let mut operands = vec![graph.number(WORD, 0), graph.constant(Bits::ones(WORD))];
        operands.extend(operands_of(graph, &probe.candidates));
        let (mut picks, variables) = self.with_variables(graph, &holes, &values);
        // A filling may make the result poison, as in a disjoint `or`.
        let with_choices: Vec<_> = slices.conditions().iter().filter(|(term, _)| graph[*term].has_choice).collect();
        let chosen: Vec<Term> = with_choices.iter().map(|&&(term, value)| graph.has_value(term, value)).collect();
        let result = [probe.bits, graph.all(chosen)].map(|term| picks.apply(graph, term));
        let is_tangled = cone.iter().any(|&term| graph[term].has_choice && is_arithmetic(graph, term));
        let undefs = if is_tangled { self.undefs_under(graph, prover, &probe.candidates) } else { Vec::new() };
        let rivals = self.with_their_joins(graph, &probe.candidates, is_tangled);
        let hints = values.iter().map(|&(_, hint)| hint);
        let sampled = operands.iter().chain(&rivals).chain(&undefs).copied().chain(hints).chain(result);
        self.sampler.evaluate(graph, sampled, |term| prover.shared.contains(&term));

        let mut puzzle = Puzzle::new(graph, &mut self.sampler, &probe, &rivals, result, variables);
        let value_of = |hole: &Hole| choices.binary_search(&hole.choice).unwrap_or(0);
        let places = |hole: &Hole| {
            let others = operands.iter().flat_map(|&operand| hole.places_in(graph, operand));
            [(values[value_of(hole)].1, hole.low)].into_iter().chain(others).collect()
        };
        let places: Vec<Vec<Filling>> = holes.iter().map(places).collect();
        let guessed = if is_tangled { puzzle.best_of(guesses(graph, &holes, &places, &undefs)) } else { None };
        let fillings = match guessed {
            Some(guess) => guess.into_iter().map(Some).collect(),
            None => puzzle.solve(&places),
        };
        for (hole, &filling) in holes.iter().zip(&fillings) {
            let Some((operand, low)) = filling else { continue };
            let bits = graph.slice(operand, low, hole.width);
            let (_, value) = &mut values[value_of(hole)];
            *value = graph.insert(*value, hole.low, bits);
        }
        fillings.iter().any(Option::is_some).then_some(values)
    }

    /// The target's undefs that `terms` are computed from, in the order in which they arise.
    fn undefs_under(&self, graph: &Graph, prover: &Prover, terms: &[Term]) -> Vec<Term> {
        let mut undefs = graph.cone(terms.iter().copied(), |term| prover.shared.contains(&term));
        undefs.retain(|term| self.undefs.binary_search(term).is_ok());
        undefs.sort_unstable();
        undefs
    }

    /// The computed `candidates`. Rewriting may have cut a word at any bit, so what joins such parts is added, and with
    /// `of_slices` what joins slices, as a shift of a wide product does.
    fn with_their_joins(&self, graph: &Graph, candidates: &[Term], of_slices: bool) -> Vec<Term> {
        let mut terms: Vec<Term> = candidates.iter().copied().filter(|&term| graph.known(term).is_none()).collect();
        let users = |term: Term| self.users.get(&term).into_iter().flatten().copied();
        let slices = terms.iter().flat_map(|&term| users(term)).filter(|&it| of_slices && graph.as_slice(it).0 != it);
        let odd = terms.iter().copied().chain(slices).filter(|&term| !graph[term].width.is_multiple_of(CHUNK));
        let joins: BTreeSet<Term> = odd.flat_map(users).filter(|&it| graph.prim(it) == Some(Prim::Concat)).collect();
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

/// Each bit of an operand may change any bit of such a term, so the holes in it cannot be filled one by one.
fn is_arithmetic(graph: &Graph, term: Term) -> bool {
    matches!(graph.prim(term), Some(Prim::Add | Prim::Sub | Prim::Mul | Prim::UDiv | Prim::SDiv | Prim::Float(_)))
}

/// The bits of `choice` that `cone` uses, cut at each word and at the ends of each use.
fn holes_in(graph: &Graph, cone: &[Term], choice: Term) -> Vec<Hole> {
    let range = |&user: &Term| match graph.prim(user) {
        Some(Prim::Extract { low, width }) => low..low + width,
        _ => 0..graph[choice].width,
    };
    let used: Vec<_> = cone.iter().filter(|&&term| graph[term].args.contains(&choice)).map(range).collect();
    let mut boundaries: BTreeSet<u32> = used.iter().flat_map(|range| [range.start, range.end]).collect();
    boundaries.extend((0..graph[choice].width).step_by(WORD as usize));
    let holes =
        boundaries.iter().zip(boundaries.iter().skip(1)).map(|(&low, &high)| Hole { choice, low, width: high - low });
    holes.filter(|hole| used.iter().any(|range| range.contains(&hole.low))).collect()
}

/// Likely ways to fill all the holes at once. The words of a choice are mostly `undefs` that arose in a row, or else
/// its hint, which is the first of a hole's `places`.
fn guesses(graph: &Graph, holes: &[Hole], places: &[Vec<Filling>], undefs: &[Term]) -> Vec<Vec<Filling>> {
    let words_of = |&undef: &Term| (0..graph[undef].width).step_by(WORD as usize).map(move |low| (undef, low));
    let words: Vec<Filling> = undefs.iter().flat_map(words_of).collect();
    let mut guesses = vec![Vec::new()];
    for own in holes.chunk_by(|a, b| a.choice == b.choice) {
        let place = |start: usize, hole: &Hole| {
            let &(term, low) = words.get(start + (hole.low / WORD - own[0].low / WORD) as usize)?;
            Some((term, low + hole.low % WORD)).filter(|(_, low)| low + hole.width <= graph[term].width)
        };
        let rows = (0..words.len()).filter_map(|start| own.iter().map(|hole| place(start, hole)).collect());
        let hint = places[guesses[0].len()..][..own.len()].iter().map(|places| places[0]).collect();
        let rows: Vec<Vec<Filling>> = rows.chain([hint]).collect();
        let longer = guesses.iter().flat_map(|guess| rows.iter().map(move |row| [&guess[..], row].concat()));
        guesses = longer.take(MOST_GUESSES).collect();
    }
    if let [only] = places {
        guesses.extend(only.iter().map(|&place| vec![place]));
    }
    guesses
}

/// What the `candidates` are computed from, but for each other.
fn operands_of(graph: &Graph, candidates: &[Term]) -> Vec<Term> {
    let mut seen: FxHashSet<Term> = candidates.iter().copied().collect();
    let mut operands = Vec::new();
    for &operand in candidates.iter().flat_map(|&term| &graph[term].args) {
        // Where the target extends in place, the rest of the register is what it has above the value.
        let registers = graph.parts(operand).into_iter().map(|part| graph.as_slice(part).0);
        // What the target's memory holds at an address that the source chooses has a choice in it, and is no legal pick.
        let is_data = |&term: &Term| graph[term].width > 1 && graph.known(term).is_none() && !graph[term].has_choice;
        let is_new = graph.parts(operand).iter().any(|&part| !candidates.contains(&graph.atom(part)));
        operands.extend([operand].into_iter().chain(registers).filter(is_data).filter(|&it| is_new && seen.insert(it)));
        if operands.len() >= MOST_OPERANDS {
            break;
        }
    }
    operands
}

impl Hole {
    /// Where in `operand` its bits may be: at their place in a word, at the start of a chunk, or as a sign at its end.
    fn places_in(&self, graph: &Graph, operand: Term) -> impl Iterator<Item = Filling> + use<> {
        let (room, width) = (graph[operand].width, self.width);
        let offsets = [self.low % WORD, 0, CHUNK, CHUNK + self.low % CHUNK];
        let offsets = if width == 1 { [WORD - 1, CHUNK - 1, self.low % WORD, 0] } else { offsets };
        let offsets = offsets.into_iter().filter(move |offset| offset + width <= WORD);
        let starts = (0..room).step_by(WORD as usize).flat_map(move |word| offsets.clone().map(move |it| word + it));
        starts.filter(move |low| low + width <= room).map(move |low| (operand, low))
    }
}
