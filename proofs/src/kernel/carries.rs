//! Shows that a sum does not carry, from other sums that do not.
//!
//! LLVM reorders the offsets of an address and keeps `nuw`, which is right and takes a solver long. Here a term is a list of
//! summands, whose total as an integer is at least its value, and equal to it if that total fits the width.

use mirtv_semantics::{Bits, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::terms::graph::{Graph, Term};

const MOST_SUMMANDS: usize = 12;
const WIDEST: u32 = 64;

/// The integer sum of some terms, which are sorted, and of a constant.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Total {
    width: u32,
    terms: Vec<Term>,
    constant: u128,
}

impl Total {
    /// The sums in `whole` are not taken apart.
    fn of(graph: &Graph, term: Term, whole: &FxHashSet<Term>) -> Total {
        let mut total = Total { width: graph[term].width, terms: Vec::new(), constant: 0 };
        let mut waiting = vec![term];
        while let Some(term) = waiting.pop() {
            match (graph.known(term).and_then(Bits::to_u128), graph.as_op::<2>(term, Prim::Add)) {
                (Some(constant), _) => total.constant += constant,
                (_, Some(both)) if !whole.contains(&term) && total.terms.len() + waiting.len() < MOST_SUMMANDS => {
                    waiting.extend(both)
                }
                _ => total.terms.push(term),
            }
        }
        total.terms.sort_unstable();
        total
    }

    fn plus(&self, other: &Total) -> Total {
        let mut terms = [&self.terms[..], &other.terms[..]].concat();
        terms.sort_unstable();
        Total { width: self.width, terms, constant: self.constant + other.constant }
    }

    fn is_at_most(&self, other: &Total) -> bool {
        let mut rest = other.terms.iter();
        self.width == other.width
            && self.constant <= other.constant
            && self.terms.iter().all(|term| rest.any(|it| it == term))
    }
}

/// The two summands, if `bit` has `value` just when their sum does not carry.
fn summands(graph: &mut Graph, bit: Term, value: bool) -> Option<[Term; 2]> {
    let [left, right] = graph.as_op(bit, Prim::Ult).filter(|&[left, _]| graph[left].width <= WIDEST)?;
    if !value {
        // `right <= left`, and `left` is the most that can be added to its complement.
        return Some([right, graph.not(left)]);
    }
    // `left < right`, and what takes `right` to 2 to its width is its negation.
    graph.known(right).filter(|limit| !limit.is_zero())?;
    let zero = graph.number(graph[right].width, 0);
    Some([left, graph.apply(Prim::Sub, &[zero, right])])
}

/// Sums that are known not to carry.
pub(super) struct Sums {
    /// Under each term that is in one.
    by_term: FxHashMap<Term, Vec<[Total; 2]>>,
    /// The summands that are sums of which nothing is known.
    whole: FxHashSet<Term>,
}

impl Sums {
    pub(super) fn new(graph: &mut Graph, facts: impl Iterator<Item = (Term, bool)>) -> Sums {
        let pairs = Vec::from_iter(facts.filter_map(|(bit, value)| summands(graph, bit, value)));
        let base = |graph: &Graph, term| graph.as_offset(term).map_or(term, |(base, _)| base);
        let mut whole = FxHashSet::from_iter(pairs.iter().flatten().map(|&term| base(graph, term)));
        for pair in &pairs {
            if pair.iter().all(|&term| graph.known(term).is_none()) {
                let sum = graph.apply(Prim::Add, pair);
                whole.remove(&base(graph, sum));
            }
        }
        let mut by_term = FxHashMap::<Term, Vec<_>>::default();
        for [a, b] in pairs.iter().map(|pair| pair.map(|term| Total::of(graph, term, &whole))) {
            for term in a.plus(&b).terms {
                by_term.entry(term).or_default().push([a.clone(), b.clone()]);
            }
        }
        Sums { by_term, whole }
    }

    /// Whether they show that `bit` has `value`.
    pub(super) fn show(&self, graph: &mut Graph, bit: Term, value: bool) -> bool {
        let totals = summands(graph, bit, value).map(|pair| pair.map(|term| Total::of(graph, term, &self.whole)));
        totals.is_some_and(|[a, b]| self.fits(&a.plus(&b), &mut FxHashMap::default()))
    }

    /// A total fits if it is at most that of a sum which does not carry, and whose two summands fit.
    fn fits(&self, total: &Total, seen: &mut FxHashMap<Total, bool>) -> bool {
        let Some(last) = total.terms.last() else { return total.constant >> total.width == 0 };
        if total.terms.len() == 1 && total.constant == 0 {
            return true;
        }
        if let Some(&answer) = seen.get(total) {
            return answer;
        }
        // While a total is under way it counts as not fitting, so that no argument is circular.
        seen.insert(total.clone(), false);
        let mut sums = self.by_term.get(last).into_iter().flatten();
        let answer = sums.any(|[a, b]| total.is_at_most(&a.plus(b)) && self.fits(a, seen) && self.fits(b, seen));
        seen.insert(total.clone(), answer);
        answer
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::testing::{can_be_true, variable};

    #[test]
    fn z3_agrees_with_what_is_shown_of_random_sums() {
        let (mut rng, mut shown) = (Rng::with_seed(1), 0);
        for _ in 0..12_000 {
            let mut graph = Graph::new(true);
            let mut terms = Vec::from_iter((0..3).map(|number| variable(&mut graph, number, 20)));
            terms.extend([1, 7, 1 << 19, (1 << 20) - 2].map(|value| graph.number(20, value)));
            let mut carries = Vec::new();
            for _ in 0..5 {
                let (a, b) = (terms[rng.usize(..terms.len())], terms[rng.usize(..terms.len())]);
                terms.push(graph.apply(Prim::Add, &[a, b]));
                let room = graph.not(b);
                carries.push(graph.apply(Prim::Ult, &[room, a]));
            }
            let (goal, given) = (carries[rng.usize(..5)], graph.any(carries.into_iter().filter(|_| rng.u8(..3) > 0)));
            let facts = graph.conjuncts(given, false, usize::MAX);
            let sums = Sums::new(&mut graph, facts.iter().copied());
            for (bit, value) in graph.conjuncts(goal, false, usize::MAX).into_iter().filter(|it| !facts.contains(it)) {
                if sums.show(&mut graph, bit, value) {
                    let (holds, wrong) = (graph.not(given), graph.has_value(bit, !value));
                    let root = graph.and(holds, wrong);
                    assert!(!can_be_true(&graph, root));
                    shown += 1;
                }
            }
        }
        assert!(shown > 30, "{shown}");
    }
}
