//! Proves functions with loops, where the pass kept the blocks.
//!
//! The invariant is that at each loop's header, memory is the same and each bit of the target's phis is a certain bit of
//! the source's. Samples of the unrolled loops suggest which. Both functions then run once with every header starting
//! from any such state, and must re-establish it whenever they reach a header, on the same paths.

use mirtv_ir::{BlockId, Cfg, Function, Reg};
use mirtv_semantics::{Config, Loops, Obligation, Outcome as Run, Place, Side, Value, Variable, Visit, execute};
use rustc_hash::FxHashMap;

use crate::check::{Check, Stop};
use crate::refute::{Goal, Outcome};
use crate::sample::{BATCH, Sampler, mask};
use crate::terms::{Terms, term};

/// Bits of a phi of the target: how many, and the source's phi and lowest bit that they equal.
type Piece = (u32, Option<(usize, u32)>);

pub(crate) fn prove(check: &mut Check, source: &Run, target: &Run) -> Result<bool, Stop> {
    let (pair, terms) = (check.pair, check.terms);
    // A strict target's phis may hold poison, which the invariant cannot say.
    if pair.side != Side::Target || !can_cut(pair.source) || !can_cut(pair.target) || !same_visits(source, target) {
        return Ok(false);
    }
    let relation = relate(terms, &source.visits, &target.visits);
    let widths: FxHashMap<BlockId, Vec<u32>> =
        source.visits.iter().map(|visit| (visit.header, visit.phis.iter().map(Value::width).collect())).collect();
    let state = |header: BlockId, phi: usize| {
        let name = format!("bb.{} phi {phi}", header.0).into();
        let variable = terms.graph.borrow_mut().variable(Variable::Input(name), *widths.get(&header)?.get(phi)?);
        Some(terms.word(variable))
    };
    let source_state = |header, phi, width| vec![(width, state(header, phi))];
    let target_state = |header, phi, width| match relation.get(&(header, phi)) {
        Some(pieces) => pieces
            .iter()
            .map(|&(bits, from)| (bits, from.and_then(|(phi, low)| Some(state(header, phi)?.slice(low, bits)))))
            .collect(),
        None => vec![(width, None)],
    };
    // What the unrolled source implied does not hold of a state picked at will, but the rewriter would still use it.
    terms.graph.borrow_mut().facts = Default::default();
    terms.graph.borrow_mut().rewritten.clear();
    let Ok(source) = execute(
        terms,
        pair.source,
        &Config { loops: Loops::Cut(&source_state), ..Config::new(Side::Source, &pair.machine) },
    ) else {
        return Ok(false);
    };
    check.prover.shared.clear();
    check.assume_no_ub(term(source.ub));
    let Ok(target) = execute(
        terms,
        pair.target,
        &Config { loops: Loops::Cut(&target_state), ..Config::new(Side::Target, &pair.machine) },
    ) else {
        return Ok(false);
    };
    if !same_visits(&source, &target) || source.visits.iter().any(|visit| !widths.contains_key(&visit.header)) {
        return Ok(false);
    }
    let mut problem = check.problem(&source, &target)?;
    for (from, to) in source.visits.iter().zip(&target.visits) {
        for (index, value) in to.phis.iter().enumerate() {
            let mut at = 0;
            for &(bits, origin) in relation.get(&(to.header, index)).into_iter().flatten() {
                if let Some((phi, low)) = origin {
                    let (expected, got) = (from.phis[phi].slice(low, bits), value.slice(at, bits));
                    problem.goals.push(Goal::new(&Obligation {
                        place: Place::Behaviour("the invariant"),
                        guard: from.guard,
                        expected,
                        got,
                    }));
                }
                at += bits;
            }
        }
    }
    // A choice made before a loop must be the same in every round, and here each round would make its own.
    let has_choice = |term| terms.graph.borrow()[term].has_choice;
    if has_choice(problem.excused) || problem.goals.iter().any(|goal| has_choice(goal.broken)) {
        return Ok(false);
    }
    Ok(matches!(check.search(&problem, |search| search.decide())?, Outcome::Holds))
}

fn same_visits(source: &Run, target: &Run) -> bool {
    let place = |visit: &Visit| (visit.header, visit.round);
    source.visits.iter().map(place).eq(target.visits.iter().map(place))
}

/// Whether phis and memory are all the state that a loop carries, and each loop is entered only by its header.
fn can_cut(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    let mut in_loop = vec![false; function.blocks.len()];
    for (latch, header) in cfg.back_edges() {
        let (mut stack, mut seen) = (vec![latch], vec![false; in_loop.len()]);
        while let Some(block) = stack.pop() {
            if !cfg.dominates(header, block) {
                return false;
            }
            if !std::mem::replace(&mut seen[block], true) && block != header {
                stack.extend(cfg.predecessors(block));
            }
            in_loop[block] = true;
        }
    }
    let mut defined = vec![false; function.regs.len()];
    let is_ssa = function
        .insts()
        .flat_map(|inst| inst.writes())
        .filter_map(|def| def.vreg())
        .all(|vreg| !std::mem::replace(&mut defined[vreg.index()], true));
    let mut looped =
        function.blocks.iter().zip(in_loop).filter(|(_, in_loop)| *in_loop).flat_map(|(block, _)| &block.insts);
    let keeps_registers = looped.all(|inst| inst.writes().all(|def| matches!(def.reg, Reg::Virtual(_))));
    is_ssa && keeps_registers && function.pool.is_empty() && function.stack.iter().all(|object| object.fixed)
}

/// No bit of the source is used twice: where it is undef, two copies in the target need not agree.
fn relate(terms: &Terms, source: &[Visit], target: &[Visit]) -> FxHashMap<(BlockId, usize), Vec<Piece>> {
    let words = |value: &Value| [term(value.bits), term(value.defined())];
    let roots: Vec<_> = source
        .iter()
        .chain(target)
        .flat_map(|visit| visit.phis.iter().flat_map(words).chain([term(visit.guard)]))
        .collect();
    let mut sampler = Sampler::new();
    sampler.evaluate(&terms.graph.borrow(), roots, |_| false);
    let mut relation = FxHashMap::default();
    for (first, entry) in source.iter().zip(target).filter(|(visit, _)| visit.round == 0) {
        let agree = |(phi, low): (usize, u32), (index, at): (usize, u32), bits: u32| {
            source.iter().zip(target).filter(|(visit, _)| visit.header == first.header).all(|(from, to)| {
                let [wanted, cared] = words(&from.phis[phi]).map(|term| sampler.window(term, low));
                let (got, reached) = (sampler.window(term(to.phis[index].bits), at), sampler.column(term(from.guard)));
                (0..BATCH).all(|sample| {
                    reached[sample] == 0 || (wanted[sample] ^ got[sample]) & cared[sample] & mask(bits) == 0
                })
            })
        };
        // Passes split and widen phis, and keep their bits in order.
        let mut next = vec![0; first.phis.len()];
        for (index, value) in entry.phis.iter().enumerate() {
            let (mut pieces, mut at) = (Vec::new(), 0);
            while at < value.width() {
                let room = |phi: usize| (first.phis[phi].width() - next[phi]).min(value.width() - at).min(128);
                let sizes = |phi: usize| {
                    [room(phi), 64, 32, 16, 8, 1]
                        .into_iter()
                        .filter(move |&bits| bits > 0 && bits <= room(phi) && (bits > 1 || at == 0))
                };
                let options = (0..next.len()).flat_map(|phi| sizes(phi).map(move |bits| (phi, bits)));
                let best = options
                    .filter(|&(phi, bits)| agree((phi, next[phi]), (index, at), bits))
                    .min_by_key(|&(_, bits)| std::cmp::Reverse(bits));
                let piece = best.map_or((value.width() - at, None), |(phi, bits)| (bits, Some((phi, next[phi]))));
                best.into_iter().for_each(|(phi, bits)| next[phi] += bits);
                at += piece.0;
                pieces.push(piece);
            }
            relation.insert((entry.header, index), pieces);
        }
    }
    relation
}
