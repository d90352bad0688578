//! Evaluating terms on many inputs at once, in native words where they fit.

mod draw;
mod edges;
mod floats;

use edges::Pin;
use fastrand::Rng;
use mirtv_ir::FloatFormat;
use mirtv_semantics::{Bits, Prim};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bits::{mask, word_at};
use crate::budget::Budget;
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::point::Point;

/// Inputs in one round.
pub(crate) const BATCH: usize = 32;

/// The rounds of a quick look, and of a long search.
const FEW_ROUNDS: usize = 8;
const MOST_ROUNDS: usize = 2048;

/// A column takes the memory of about so many nodes.
const NODES_PER_COLUMN: usize = 4;

/// The values of one term, in each sample of a round.
pub(crate) type Column = [u128; BATCH];

/// How often a draw heeds a condition. The number is how many times in four.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obedience {
    Mostly = 3,
    Always = 4,
}

pub(crate) struct Sampler {
    rng: Rng,
    /// Where each term's column is, if it was evaluated in this round.
    places: FxHashMap<Term, usize>,
    columns: Vec<Column>,
    /// The whole values of terms over 128 bits, whose columns hold the low bits.
    wide: FxHashMap<Term, Vec<Bits>>,
    /// For a leaf, bits that make a condition hold if they are zero.
    zeros: FxHashMap<Term, Vec<(u32, u32)>>,
    /// For a leaf that must share no bit with another, which of a sample's two sets of bits it takes.
    sides: FxHashMap<Term, bool>,
    /// For a leaf, what makes the dividends that it is in lie at their edges.
    pins: FxHashMap<Term, Vec<Pin>>,
    /// Leaves that are all ones in the odd samples.
    pub ones: Vec<Term>,
    obedience: Obedience,
    constants: Vec<u128>,
    /// The formats of the floats in the graph.
    formats: SmallVec<[FloatFormat; 5]>,
    memory_seed: u64,
    /// All ones for each sample that repeats the last round's, and the columns of that round.
    kept: Option<(Box<Column>, FxHashMap<Term, Column>)>,
    /// Whether the target computes as usual where it has poison.
    pub ignores_poison: bool,
}

impl Sampler {
    pub(crate) fn new() -> Sampler {
        Sampler {
            rng: Rng::with_seed(1),
            places: Default::default(),
            columns: Default::default(),
            wide: Default::default(),
            zeros: Default::default(),
            sides: Default::default(),
            pins: Default::default(),
            ones: Default::default(),
            obedience: Obedience::Always,
            constants: Default::default(),
            formats: SmallVec::new(),
            memory_seed: 0,
            kept: None,
            ignores_poison: false,
        }
    }

    /// One that takes every term of `cone` as a hint of what matters.
    pub(crate) fn for_cone(graph: &Graph, cone: &[Term]) -> Sampler {
        let mut sampler = Sampler::new();
        sampler.restart(graph, cone.iter().copied(), Obedience::Mostly);
        sampler
    }

    pub(crate) fn next_round(&mut self) {
        self.places.clear();
        self.columns.clear();
        self.wide.clear();
        self.kept = None;
        self.memory_seed = self.rng.u64(..);
    }

    /// Starts a round in which the samples of `kept` are as they were, and the others are drawn anew.
    pub(crate) fn next_round_keeping(&mut self, kept: &Column) {
        let columns = self.places.iter().map(|(&term, &place)| (term, self.columns[place])).collect();
        let memory_seed = self.memory_seed;
        self.next_round();
        (self.kept, self.memory_seed) = (Some((Box::new(*kept), columns)), memory_seed);
    }

    pub(crate) fn has(&self, term: Term) -> bool {
        self.places.contains_key(&term)
    }

    /// The low 128 bits of an evaluated term.
    pub(crate) fn column(&self, term: Term) -> &Column {
        &self.columns[self.places[&term]]
    }

    /// 128 bits of an evaluated term, from `low` up.
    pub(crate) fn window(&self, term: Term, low: u32) -> Column {
        match self.wide.get(&term) {
            Some(values) => std::array::from_fn(|sample| word_at(&values[sample], low)),
            None => self.column(term).map(|value| value >> low),
        }
    }

    pub(crate) fn value(&self, graph: &Graph, term: Term, sample: usize) -> Bits {
        self.wide
            .get(&term)
            .map_or_else(|| Bits::new(graph[term].width, self.column(term)[sample]), |values| values[sample].clone())
    }

    /// The variables and bytes of one sample.
    pub(crate) fn point(&self, graph: &Graph, sample: usize) -> Point {
        let leaves = self.places.keys().filter(|&&term| graph.is_input(term));
        Point { values: leaves.map(|&term| (term, self.value(graph, term, sample))).collect() }
    }

    /// The first sample on which the one-bit `root`, which has been evaluated, is true.
    pub(crate) fn point_where(&self, graph: &Graph, root: Term) -> Option<Point> {
        let sample = self.column(root).iter().position(|&bit| bit == 1)?;
        Some(self.point(graph, sample))
    }

    /// Evaluates `roots`. A term for which `is_free` holds gets random values, as variables do.
    pub(crate) fn evaluate(
        &mut self,
        graph: &Graph,
        roots: impl IntoIterator<Item = Term>,
        is_free: impl Fn(Term) -> bool,
    ) {
        let cone = graph.cone(roots, |term| self.has(term) || is_free(term));
        self.evaluate_cone(graph, &cone, is_free);
    }

    /// Evaluates a whole cone. `None` if the budget runs out first.
    pub(crate) fn evaluate_within(&mut self, graph: &Graph, cone: &[Term], budget: Budget) -> Option<()> {
        cone.chunks(256).try_for_each(|terms| {
            (!budget.is_spent_with(self.columns.len() * NODES_PER_COLUMN))
                .then(|| self.evaluate_cone(graph, terms, |_| false))
        })
    }

    /// Gives some evaluated leaves other values, and evaluates `cone` again, which has all that depends on them.
    pub(crate) fn revise(&mut self, graph: &Graph, leaves: &[(Term, Column)], cone: &[Term]) {
        for (leaf, values) in leaves.iter().filter(|(leaf, _)| self.places.contains_key(leaf)) {
            self.columns[self.places[leaf]] = values.map(|value| value & mask(graph[*leaf].width));
        }
        for &term in cone {
            let Some(place) = self.places.remove(&term) else { continue };
            let count = self.columns.len();
            self.evaluate_cone(graph, &[term], |_| false);
            // The new column goes where the old one was.
            let new_place = self.places.insert(term, place).unwrap_or(place);
            self.columns[place] = self.columns[new_place];
            self.columns.truncate(count);
        }
    }

    fn evaluate_cone(&mut self, graph: &Graph, cone: &[Term], is_free: impl Fn(Term) -> bool) {
        self.places.reserve(cone.len());
        self.columns.reserve(cone.len());
        for &term in cone {
            let node = &graph[term];
            let is_wide = |term: Term| graph[term].width > 128;
            match node.head {
                _ if self.has(term) => {}
                Head::Constant(ref bits) if is_wide(term) => self.set_wide(term, vec![bits.clone(); BATCH]),
                Head::Constant(ref bits) => self.set(term, [bits.to_u128().unwrap_or(0); BATCH]),
                Head::Variable(_) => self.draw(term, node.width),
                _ if is_free(term) => self.draw(term, node.width),
                _ if self.ignores_poison && graph.unless_poison(term).is_some() => {
                    let arm = graph.unless_poison(term).unwrap_or(term);
                    self.places.insert(term, self.places[&arm]);
                    self.wide.extend(self.wide.get(&arm).cloned().map(|values| (term, values)));
                }
                Head::Call(symbol) => {
                    let addresses = self.column(node.args[0]);
                    self.set(term, std::array::from_fn(|sample| self.byte(symbol, addresses[sample], sample)));
                }
                Head::Prim(prim) if is_wide(term) || node.args.iter().any(|&arg| is_wide(arg)) => {
                    let one = |sample| {
                        let args: SmallVec<[Bits; 3]> =
                            node.args.iter().map(|&arg| self.value(graph, arg, sample)).collect();
                        Bits::apply(prim, &args.iter().collect::<SmallVec<[_; 3]>>())
                    };
                    self.set_wide(term, (0..BATCH).map(one).collect());
                }
                Head::Prim(prim) => {
                    let args: SmallVec<[(&Column, u32); 4]> =
                        node.args.iter().map(|&arg| (self.column(arg), graph[arg].width)).collect();
                    let column = native(prim, &args, node.width);
                    drop(args);
                    self.set(term, column);
                }
            }
        }
    }

    fn set(&mut self, term: Term, column: Column) {
        self.places.insert(term, self.columns.len());
        self.columns.push(column);
    }

    fn set_wide(&mut self, term: Term, values: Vec<Bits>) {
        self.set(term, std::array::from_fn(|sample| word_at(&values[sample], 0)));
        if values[0].width() > 128 {
            self.wide.insert(term, values);
        }
    }
}

fn native(prim: Prim, args: &[(&Column, u32)], width: u32) -> Column {
    let mask = mask(width);
    // Each arm names its operation, so that the compiler makes a tight loop of it.
    macro_rules! each {
        ($prim:expr, $count:expr) => {
            std::array::from_fn(|sample| $prim.native($count, |index| (args[index].0[sample], args[index].1)) & mask)
        };
    }
    match prim {
        Prim::And => each!(Prim::And, 2),
        Prim::Or => each!(Prim::Or, 2),
        Prim::Xor => each!(Prim::Xor, 2),
        Prim::Not => each!(Prim::Not, 1),
        Prim::Eq => each!(Prim::Eq, 2),
        Prim::Ite => each!(Prim::Ite, 3),
        Prim::Extract { low, width } => each!(Prim::Extract { low, width }, 1),
        Prim::Concat => each!(Prim::Concat, args.len()),
        _ => each!(prim, args.len()),
    }
}

/// An input on which the one-bit `root` is true, from many samples.
pub(crate) fn look_for(graph: &Graph, root: Term, budget: Budget) -> Option<Point> {
    let cone = graph.full_cone([root]);
    let mut sampler = Sampler::for_cone(graph, &cone);
    for _ in 0..MOST_ROUNDS {
        sampler.next_round();
        sampler.evaluate_within(graph, &cone, budget)?;
        if let Some(point) = sampler.point_where(graph, root) {
            return Some(point);
        }
    }
    None
}

/// Whether some sample makes the one-bit `root` true.
pub(crate) fn is_sometimes_true(graph: &Graph, root: Term) -> bool {
    let cone = graph.full_cone([root]);
    let mut sampler = Sampler::for_cone(graph, &cone);
    (0..FEW_ROUNDS).any(|_| {
        sampler.next_round();
        sampler.evaluate_cone(graph, &cone, |_| false);
        sampler.column(root).contains(&1)
    })
}
