//! Guesses which phis of the target are extended, or have low zeros. LLVM follows known bits through phis, and moves
//! extensions through them.
//!
//! The target is run with the strongest guess, which is weakened by what each edge brings, until it holds.

use mirtv_semantics::{Config, Cut, Cuts, Halt, PhiShape, Prim, Relation, Walk};

use crate::pair::Pair;
use crate::terms::graph::{Graph, Term};
use crate::terms::{Terms, term};

/// After so many passes over the function, what still changes is given up.
const PATIENCE: usize = 2;
const MOST_PASSES: usize = 8;
/// How many operations one bit is followed through.
const DEPTH: u32 = 4;

/// For each cut, the shape of each phi. Empty for one that is not reached.
pub(super) fn guess(pair: Pair, terms: &Terms, cuts: &Cuts) -> Result<Vec<Vec<PhiShape>>, Halt> {
    let config = Config { marks_poison: true, heeds_promises: false, ..Config::new(pair.side, pair.setting) };
    let mut walk = Walk::new(terms, pair.target, cuts, config.clone())?;
    let mut shapes: Vec<Option<Vec<Known>>> = cuts.all().map(|cut| (cut == Cut::ENTRY).then(Vec::new)).collect();
    let as_shapes = |known: &[Known]| Vec::from_iter(known.iter().map(|it| it.shape()));
    for pass in 0..MOST_PASSES {
        let mut is_stale = false;
        for cut in cuts.all() {
            let Some(known) = &shapes[cut.index()] else { continue };
            let outcome =
                walk.run(cut, &Relation { target: as_shapes(known), ..Relation::default() }, config.clone())?;
            for arrival in &outcome.arrivals {
                let graph = &mut terms.graph.borrow_mut();
                let brought = Vec::from_iter(arrival.phis.iter().map(|phi| Known::of(graph, term(phi.bits))));
                let is_late = arrival.cut <= cut;
                is_stale |= is_late && shapes[arrival.cut.index()].is_none();
                let at_arrival = shapes[arrival.cut.index()].get_or_insert_with(|| brought.clone());
                for (known, &new) in at_arrival.iter_mut().zip(&brought) {
                    let weaker = known.meet(new, is_late && pass >= PATIENCE);
                    is_stale |= is_late && weaker.shape() != known.shape();
                    *known = weaker;
                }
            }
        }
        if !is_stale {
            break;
        }
    }
    Ok(shapes.iter().map(|known| as_shapes(known.as_deref().unwrap_or_default())).collect())
}

/// What the form of a term shows.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Known {
    width: u32,
    high_zeros: u32,
    /// The sign bit and its copies.
    signs: u32,
    low_zeros: u32,
}

impl Known {
    fn of(graph: &mut Graph, term: Term) -> Known {
        let (width, parts) = (graph[term].width, graph.parts(term));
        let (lowest, highest) = (parts[0], parts[parts.len() - 1]);
        let low_zeros = graph.known(lowest).filter(|bits| !bits.bit(0)).map_or(0, |bits| bits.run_length(0));
        let sign = graph.slice(term, width - 1, 1);
        let run = match graph.known(highest) {
            Some(bits) => (0..bits.width()).rev().take_while(|&at| bits.bit(at) == graph.is_ones(sign)).count() as u32,
            None => graph.as_repeat(highest).map_or(1, |_| graph[highest].width),
        };
        let is_one_more = run < width && bit(graph, term, width - run - 1, DEPTH) == bit(graph, sign, 0, DEPTH);
        let signs = run + u32::from(is_one_more);
        Known { width, high_zeros: if graph.is_zero(sign) { run } else { 0 }, signs, low_zeros }
    }

    fn meet(self, other: Known, gives_up: bool) -> Known {
        let least = |ours: u32, theirs: u32| if gives_up && theirs < ours { 0 } else { ours.min(theirs) };
        Known {
            width: self.width,
            high_zeros: least(self.high_zeros, other.high_zeros),
            signs: least(self.signs, other.signs).max(1),
            low_zeros: least(self.low_zeros, other.low_zeros),
        }
    }

    fn shape(self) -> PhiShape {
        let is_signed = self.high_zeros == 0 && self.signs > 1;
        let significant = self.width - if is_signed { self.signs - 1 } else { self.high_zeros };
        PhiShape {
            width: self.width,
            significant: significant.max(1),
            is_signed,
            low_zeros: self.low_zeros.min(self.width - 1),
        }
    }
}

/// One bit of a term, as the same logic on that bit of its operands. The copies of a sign are computed in that way.
fn bit(graph: &mut Graph, term: Term, index: u32, depth: u32) -> Term {
    let slice = graph.slice(term, index, 1);
    let (whole, index) = graph.as_slice(slice);
    match graph.prim(whole).filter(|_| depth > 0) {
        Some(prim @ (Prim::And | Prim::Or | Prim::Xor | Prim::Not | Prim::Ite)) => {
            let mut args = graph[whole].args.clone();
            // A selection keeps its condition.
            for arg in args.iter_mut().skip(usize::from(prim == Prim::Ite)) {
                *arg = bit(graph, *arg, index, depth - 1);
            }
            graph.apply(prim, &args)
        }
        _ => slice,
    }
}
