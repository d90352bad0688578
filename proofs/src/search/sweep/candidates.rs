//! Finds, by samples, the terms of the target that may equal a value of the source.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mirtv_semantics::Prim;
use rustc_hash::FxHashSet;

use super::Sweeper;
use super::probe::{Match, Probe, WINDOW_OF_PRODUCT};
use crate::bits::mask as low_bits;
use crate::kernel::{Prover, Slices};
use crate::search::sample::{BATCH, Column, Obedience};
use crate::terms::graph::{Graph, Term};

/// A condition on no more bits than this is taken to bound an amount or an index.
const AMOUNT_BITS: u32 = 12;
/// Samples that miss the conditions are drawn again, up to so many times in all.
const MOST_ROUNDS: usize = 5;
/// How many candidates get a lemma before some bits are given up.
const TRIES: usize = 10;

impl Sweeper {
    /// Evaluates `roots`, and gives all ones for each sample that meets the conditions.
    ///
    /// A flag such as `exact` holds on so few samples, and such special ones, that wrong terms would agree on them. It
    /// seldom changes what the target computes, so the samples ignore it, and the poison that it gives the target.
    pub(super) fn sample(
        &mut self,
        graph: &Graph,
        prover: &Prover,
        roots: impl Iterator<Item = Term>,
        slices: &Slices,
    ) -> Column {
        let conditions = slices.conditions();
        let is_shared = |term| prover.shared.contains(&term) && !slices.opened.contains(&term);
        self.sampler.restart(
            graph,
            conditions.iter().filter(|(_, value)| *value).map(|(term, _)| *term),
            Obedience::Always,
        );
        let mut round = 0;
        let (valid, ignores_some) = loop {
            self.sampler.evaluate(graph, conditions.iter().map(|&(term, _)| term), is_shared);
            let (valid, ignores_some) = self.valid_samples(graph, conditions);
            round += 1;
            if round == MOST_ROUNDS || valid.iter().filter(|&&valid| valid != 0).count() >= 3 * BATCH / 4 {
                break (valid, ignores_some);
            }
            self.sampler.next_round_keeping(&valid);
        };
        self.sampler.ignores_poison = ignores_some;
        self.sampler.evaluate(graph, roots, is_shared);
        valid
    }

    /// Those that meet the conditions, and whether some condition is ignored.
    fn valid_samples(&self, graph: &Graph, conditions: &[(Term, bool)]) -> (Column, bool) {
        let mut valid = [u128::MAX; BATCH];
        let mut ignores_some = false;
        for &(term, value) in conditions {
            let holds = self.sampler.column(term).map(|bit| bit == value.into());
            let is_on_data = graph[term].args.iter().any(|&arg| graph[arg].width > AMOUNT_BITS);
            if is_on_data && holds.iter().filter(|holds| **holds).count() < BATCH / 2 {
                ignores_some = true;
            } else {
                valid.iter_mut().zip(holds).filter(|(_, holds)| !holds).for_each(|(valid, _)| *valid = 0);
            }
        }
        (valid, ignores_some)
    }

    /// The target's computed terms that depend on `leaves`, the earliest first, short of other shared terms.
    pub(super) fn downstream(
        &self,
        graph: &Graph,
        prover: &Prover,
        leaves: &FxHashSet<Term>,
        window: usize,
    ) -> Vec<Term> {
        let mut waiting: BinaryHeap<Reverse<Term>> = leaves.iter().map(|&leaf| Reverse(leaf)).collect();
        let mut found = Vec::new();
        let mut last = None;
        let mut visited = 0;
        while let Some(Reverse(term)) = waiting.pop().filter(|_| visited < window) {
            if last.replace(term) == Some(term) || prover.shared.contains(&term) && !leaves.contains(&term) {
                continue;
            }
            visited += 1;
            if !matches!(graph.prim(term), Some(Prim::Concat | Prim::Extract { .. })) && !leaves.contains(&term) {
                found.push(term);
            }
            waiting.extend(self.users.get(&term).into_iter().flatten().map(|&user| Reverse(user)));
        }
        found
    }

    /// The shared terms that the target computes from `leaves` alone. It may use the low half of a product for the high
    /// half, where the source does not.
    pub(super) fn determined_by(&self, graph: &Graph, prover: &Prover, leaves: &FxHashSet<Term>) -> Vec<Term> {
        let mut known = leaves.clone();
        let mut waiting = Vec::from_iter(leaves.iter().copied());
        let mut shared = Vec::new();
        while let Some(term) = waiting.pop().filter(|_| known.len() < WINDOW_OF_PRODUCT) {
            for &user in self.users.get(&term).into_iter().flatten() {
                let is_known = |arg: &Term| known.contains(arg) || graph.known(*arg).is_some();
                if graph[user].args.iter().all(is_known) && known.insert(user) {
                    waiting.push(user);
                    shared.extend(prover.shared.get(&user));
                }
            }
        }
        shared
    }

    /// Whether the target goes on with some of these bits. It has no use for the low half of a product's high half.
    fn is_used(&self, graph: &Graph, found: &Match) -> bool {
        let overlaps = |&user: &Term| match graph.prim(user) {
            Some(Prim::Extract { low, width }) => low < found.low + found.width && found.low < low + width,
            _ => true,
        };
        self.users.get(&found.term).is_none_or(|users| users.is_empty() || users.iter().any(overlaps))
    }

    /// Whether all that is computed from `term` is in `others`.
    fn only_feeds(&self, graph: &Graph, term: Term, others: &FxHashSet<Term>) -> bool {
        let Some(users) = self.users.get(&term) else { return false };
        let is_move = |user| matches!(graph.prim(user), Some(Prim::Extract { .. } | Prim::Concat));
        let leads_to_others =
            |&user: &Term| others.contains(&user) || is_move(user) && self.only_feeds(graph, user, others);
        !users.is_empty() && users.iter().all(leads_to_others)
    }

    /// The slices of candidates that agree on every sample with the value's bits from `at` up, the best first.
    pub(super) fn matches(&self, graph: &Graph, probe: &Probe, at: u32) -> Vec<Match> {
        let (wanted, most) = (self.sampler.window(probe.bits, at), graph[probe.bits].width - at);
        let mask = probe.mask.map_or(probe.valid, |mask| self.sampler.window(mask, at));
        let cared: Column = std::array::from_fn(|sample| mask[sample] & probe.valid[sample]);
        let mut found = Vec::new();
        // In the odd samples the target's undef is all ones, which shows where it has been moved to.
        let moved: Column = std::array::from_fn(|at| if at % 2 == 1 { !mask[at] & probe.valid[at] } else { 0 });
        let is_blind = cared.iter().all(|bits| bits & low_bits(most.min(16)) == 0);
        if is_blind && self.undefs.is_empty() {
            return found;
        }
        // One bit of a wider value is only worth a lemma if it tells the samples apart.
        let count = |value: u128| (0..BATCH).filter(|&at| cared[at] & 1 == 1 && wanted[at] & 1 == value).count();
        let least_of_a_bit = if count(0).min(count(1)) >= BATCH / 8 { 1 } else { most };
        let step = if probe.starts_anywhere { 1 } else { 8 };
        for &term in &probe.candidates {
            let (whole, own) = (graph[term].width, self.sampler.column(term));
            let slices = self.users.get(&term).into_iter().flatten().filter(|&&user| graph[user].width >= 8);
            let odd_starts = slices.map(|&user| graph.as_slice(user).1).filter(|low| low % step != 0);
            for low in (0..whole).step_by(step as usize).chain(odd_starts) {
                // Each start in a wide term costs a shift of big numbers.
                if whole > 128 && probe.budget.is_spent() {
                    return Vec::new();
                }
                let shifted = (whole > 128).then(|| self.sampler.window(term, low));
                let (column, shift) = shifted.as_ref().map_or((own, low), |column| (column, 0));
                let room = most.min(whole - low).min(128);
                let least = if whole == 1 { least_of_a_bit } else { room.min(8) };
                // How many low bits agree, if that is enough.
                let agreeing = |cared: &Column| {
                    (0..BATCH).try_fold(room, |count, sample| {
                        let differing = (column[sample] >> shift ^ wanted[sample]) & cared[sample];
                        Some(count.min(differing.trailing_zeros())).filter(|&count| count >= least)
                    })
                };
                if let Some(count) = agreeing(&cared).filter(|_| most > 1 || low == 0) {
                    let width = if count == room { room } else { count / 8 * 8 };
                    let is_exact = agreeing(&probe.valid) >= Some(width);
                    let follows_undef = (0..BATCH).all(|at| !(column[at] >> shift) & moved[at] & low_bits(width) == 0);
                    if !is_blind || is_exact || follows_undef {
                        found.push(Match { term, low, width, is_exact, follows_undef });
                    }
                }
            }
        }
        found.retain(|found| self.is_used(graph, found));
        self.sort_best_first(graph, probe, at, &cared, &mut found);
        found.truncate(TRIES);
        found
    }

    /// Of several equal terms the source must take the one that the rest of the target goes on with.
    fn sort_best_first(&self, graph: &Graph, probe: &Probe, at: u32, cared: &Column, found: &mut [Match]) {
        let wanted = self.sampler.window(probe.bits, at);
        let terms: FxHashSet<Term> = found.iter().map(|found| found.term).collect();
        // A value that never changes passes for much else, so the target's very term for it comes first.
        let first = (0..BATCH).find(|&at| probe.valid[at] != 0).unwrap_or(0);
        let is_flat = (0..BATCH).all(|at| (wanted[at] ^ wanted[first]) & cared[at] == 0);
        let (own, start) = graph.as_slice(probe.bits);
        found.sort_by_cached_key(|found| {
            // Without its NaNs a float may pass for an operand, so the same goes for it.
            let is_same_float = graph.has_floats() && graph.unless_poison(found.term) == Some(probe.bits);
            let is_own = is_same_float || is_flat && (found.term, found.low) == (own, start + at);
            let is_inner =
                self.poisonable.contains(&found.term) || !probe.is_inner && self.only_feeds(graph, found.term, &terms);
            let is_computed = !matches!(graph.prim(found.term), None | Some(Prim::Repeat(_)));
            // The top of a quotient by a constant is zeros that no instruction computes.
            let is_likely = is_computed != (probe.starts_anywhere && wanted.iter().all(|&bits| bits == 0));
            // Zeros under marks are exact only if the target has put zeros there too, which leaves nothing to compute.
            let is_all_there = found.follows_undef || found.is_exact && graph.known(probe.bits).is_none();
            (
                !is_own,
                !is_all_there,
                Reverse(found.width.min(24)),
                is_inner,
                !is_likely,
                Reverse(found.width),
                found.low > 0,
                found.term,
            )
        });
    }
}
