//! Proves a lemma bit by bit, with no search: both sides become gates, equal gates are one gate, and the sides must
//! come out the same. If they do not, it splits on the few bits that steer shifts and selections, and tries each case.
//!
//! Products and quotients are opaque: equal operands give equal results, and no more is known.

use std::rc::Rc;
use std::time::Instant;

use mirtv_semantics::{Bits, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Graph, Head, Term};
use crate::lemma::Lemma;

/// Twice a gate's index, plus one if it is negated.
type Bit = u32;
type Bus = Rc<[Bit]>;

const FALSE: Bit = 0;
const TRUE: Bit = 1;
/// Bits to split on.
const MOST_SPLIT: usize = 10;
/// Bits of terms, over all cases.
const MOST_WORK: usize = 4_000_000;
const MOST_TERMS: usize = 3000;

pub(crate) fn prove(graph: &Graph, lemma: &Lemma, deadline: Instant) -> bool {
    if graph.len() > MOST_TERMS || (0..graph.len()).any(|index| graph[Term(index as u32)].width > 2048) {
        return false;
    }
    let mut blaster = Blaster::new(graph);
    for &(condition, value) in &lemma.conditions {
        let bit = blaster.bus(condition)[0];
        blaster.assume(bit ^ Bit::from(!value));
    }
    blaster.restart();
    let split = blaster.steering_bits();
    // With a steered shift the sides are rarely the same gates, and building its gates costs as much as the cases.
    if !blaster.has_steered_shift(&split) && blaster.holds(lemma) {
        return true;
    }
    let all_cases = (0..1u32 << split.len()).all(|case| {
        split.iter().enumerate().for_each(|(index, &gate)| blaster.fixed[gate as usize] = case >> index & 1);
        blaster.restart();
        blaster.work < MOST_WORK && (case % 64 != 63 || Instant::now() < deadline) && blaster.holds(lemma)
    });
    all_cases
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And(Bit, Bit),
    Xor(Bit, Bit),
    Mux(Bit, Bit, Bit),
}

struct Blaster<'g> {
    graph: &'g Graph,
    gates: Vec<Gate>,
    unique: FxHashMap<Gate, Bit>,
    opaque: FxHashMap<(Prim, Bus, Bus), Bus>,
    /// The first gate of each variable.
    starts: Vec<u32>,
    /// What each bit of a variable stands for: itself, or a constant.
    fixed: Vec<Bit>,
    buses: Vec<Option<Bus>>,
    work: usize,
}

impl<'g> Blaster<'g> {
    fn new(graph: &'g Graph) -> Self {
        let (mut starts, mut count) = (Vec::new(), 1);
        for node in (0..graph.len()).map(|index| &graph[Term(index as u32)]) {
            starts.push(count);
            count += if matches!(node.head, Head::Variable(_)) { node.width } else { 0 };
        }
        let (gates, fixed) = (vec![Gate::Input; count as usize], (0..count).map(|gate| 2 * gate).collect());
        Blaster {
            graph,
            gates,
            unique: Default::default(),
            opaque: Default::default(),
            starts,
            fixed,
            buses: vec![None; graph.len()],
            work: 0,
        }
    }

    fn restart(&mut self) {
        for (index, bus) in self.buses.iter_mut().enumerate() {
            if self.graph.known(Term(index as u32)).is_none() {
                *bus = None;
            }
        }
    }

    /// Fixes the variables' bits that must have one value for `bit` to be true.
    fn assume(&mut self, bit: Bit) {
        let (mut stack, mut seen) = (vec![bit], FxHashSet::default());
        while let Some(bit) = stack.pop() {
            match self.gates[bit as usize / 2] {
                Gate::And(a, b) if bit & 1 == 0 && seen.insert(bit) => stack.extend([a, b]),
                Gate::Input if bit > TRUE && (bit as usize / 2) < self.fixed.len() => {
                    self.fixed[bit as usize / 2] = !bit & 1
                }
                _ => {}
            }
        }
    }

    fn steering(&self) -> impl Iterator<Item = (Term, bool)> + use<'g> {
        let graph = self.graph;
        (0..graph.len() as u32).filter_map(move |index| match graph.prim(Term(index))? {
            Prim::Shl | Prim::LShr | Prim::AShr => Some((graph[Term(index)].args[1], true)),
            Prim::Ite => Some((graph[Term(index)].args[0], false)),
            _ => None,
        })
    }

    /// The variables' bits behind as many amounts and conditions as fit; all bits, if there are few.
    fn steering_bits(&mut self) -> Vec<u32> {
        let open: Vec<u32> = (1..self.fixed.len() as u32)
            .filter(|&gate| self.fixed[gate as usize] > TRUE)
            .take(MOST_SPLIT + 1)
            .collect();
        if open.len() <= MOST_SPLIT {
            return open;
        }
        let mut terms: Vec<(Term, bool)> = self.steering().collect();
        terms.sort_by_key(|&(term, is_shift)| (!is_shift, term));
        terms.dedup();
        let mut chosen: Vec<u32> = Vec::new();
        for (term, _) in terms {
            let more: Vec<u32> =
                self.support(term).into_iter().flatten().filter(|gate| !chosen.contains(gate)).collect();
            if chosen.len() + more.len() <= MOST_SPLIT {
                chosen.extend(more);
            }
        }
        chosen
    }

    fn has_steered_shift(&mut self, split: &[u32]) -> bool {
        let mut amounts = self.steering().filter(|&(_, is_shift)| is_shift);
        amounts.any(|(amount, _)| self.support(amount).is_some_and(|bits| bits.iter().all(|gate| split.contains(gate))))
    }

    /// The variables' bits that a term depends on, if they are few.
    fn support(&mut self, term: Term) -> Option<Vec<u32>> {
        let (mut stack, mut seen, mut found) = (self.bus(term).to_vec(), FxHashSet::default(), Vec::new());
        while let Some(gate) = stack.pop().map(|bit| bit / 2) {
            match self.gates[gate as usize] {
                _ if gate == 0 || !seen.insert(gate) => {}
                Gate::Input if found.len() == MOST_SPLIT || gate as usize >= self.fixed.len() => return None,
                Gate::Input => found.push(gate),
                Gate::And(a, b) | Gate::Xor(a, b) => stack.extend([a, b]),
                Gate::Mux(a, b, c) => stack.extend([a, b, c]),
            }
        }
        Some(found)
    }

    fn holds(&mut self, lemma: &Lemma) -> bool {
        if lemma.conditions.iter().any(|&(condition, value)| self.bus(condition)[0] == Bit::from(!value)) {
            return true;
        }
        let (left, right, mask) = (self.bus(lemma.left), self.bus(lemma.right), lemma.mask.map(|mask| self.bus(mask)));
        (0..left.len()).all(|at| left[at] == right[at] || mask.as_ref().is_some_and(|mask| mask[at] == FALSE))
    }

    fn bus(&mut self, term: Term) -> Bus {
        if let Some(bus) = &self.buses[term.index()] {
            return bus.clone();
        }
        let node = &self.graph[term];
        self.work += node.width as usize;
        let bus = match &node.head {
            Head::Constant(bits) => constant(bits),
            Head::Prim(prim) => self.operation(*prim, &node.args),
            _ => self.fixed[self.starts[term.index()] as usize..][..node.width as usize].into(),
        };
        self.buses[term.index()].insert(bus).clone()
    }

    fn operation(&mut self, prim: Prim, args: &[Term]) -> Bus {
        let a = self.bus(args[0]);
        match prim {
            Prim::Not => return a.iter().map(|bit| bit ^ 1).collect(),
            Prim::Extract { low, width } => return a[low as usize..][..width as usize].into(),
            Prim::Repeat(width) => return std::iter::repeat_n(a[0], width as usize).collect(),
            Prim::Concat => return args.iter().map(|&part| self.bus(part)).collect::<Vec<_>>().concat().into(),
            Prim::Ite if a[0] <= TRUE => return self.bus(args[2 - a[0] as usize]),
            _ => {}
        }
        let b = self.bus(args[1]);
        let pairs = a.iter().copied().zip(b.iter().copied());
        match prim {
            Prim::And => pairs.map(|(x, y)| self.and(x, y)).collect(),
            Prim::Or => pairs.map(|(x, y)| self.and(x ^ 1, y ^ 1) ^ 1).collect(),
            Prim::Xor => pairs.map(|(x, y)| self.xor(x, y)).collect(),
            Prim::Ite => b.iter().zip(self.bus(args[2]).iter()).map(|(&x, &y)| self.mux(a[0], x, y)).collect(),
            Prim::Eq => Rc::new([pairs.fold(TRUE, |all, (x, y)| {
                let differ = self.xor(x, y);
                self.and(all, differ ^ 1)
            })]),
            Prim::Ult | Prim::Slt => Rc::new([pairs.enumerate().fold(FALSE, |less, (at, (x, y))| {
                let differ = self.xor(x, y);
                self.mux(differ, if prim == Prim::Slt && at + 1 == a.len() { x } else { y }, less)
            })]),
            Prim::Add | Prim::Sub => {
                let flip = Bit::from(prim == Prim::Sub);
                let mut carry = flip;
                let digit = |(x, y): (Bit, Bit)| {
                    let half = self.xor(x, y ^ flip);
                    let next = self.mux(half, carry, x);
                    self.xor(half, std::mem::replace(&mut carry, next))
                };
                pairs.map(digit).collect()
            }
            Prim::Shl | Prim::LShr | Prim::AShr => self.shift(prim, a, &b),
            _ => match known(&a).zip(known(&b)) {
                Some((a, b)) => constant(&Bits::apply(prim, &[&a, &b])),
                None => {
                    let (gates, width) = (&mut self.gates, a.len());
                    let fresh =
                        || (0..width).map(|_| (gates.push(Gate::Input), 2 * (gates.len() as Bit - 1)).1).collect();
                    let (a, b) = if prim == Prim::Mul && b < a { (b, a) } else { (a, b) };
                    self.opaque.entry((prim, a, b)).or_insert_with(fresh).clone()
                }
            },
        }
    }

    fn shift(&mut self, prim: Prim, mut value: Bus, amount: &[Bit]) -> Bus {
        let (width, fill) = (value.len(), if prim == Prim::AShr { value[value.len() - 1] } else { FALSE });
        let moved = |value: &[Bit], at: usize, by: usize| {
            let from = if prim == Prim::Shl { at.wrapping_sub(by) } else { at + by };
            value.get(from).copied().unwrap_or(fill)
        };
        let weight = |position: usize| (1 << position.min(30)).min(width);
        let certain: usize =
            amount.iter().enumerate().filter(|&(_, &bit)| bit == TRUE).map(|(position, _)| weight(position)).sum();
        if certain > 0 {
            value = (0..width).map(|at| moved(&value, at, certain)).collect();
        }
        for (position, &bit) in amount.iter().enumerate().filter(|&(_, &bit)| bit > TRUE) {
            self.work += width;
            value = (0..width).map(|at| self.mux(bit, moved(&value, at, weight(position)), value[at])).collect();
        }
        value
    }

    fn gate(&mut self, gate: Gate) -> Bit {
        self.work += 4;
        *self.unique.entry(gate).or_insert_with(|| (self.gates.push(gate), 2 * (self.gates.len() as Bit - 1)).1)
    }

    #[inline]
    fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (low, high) if low == TRUE || low == high => high,
            (low, high) if low ^ 1 == high => FALSE,
            (low, high) => self.gate(Gate::And(low, high)),
        }
    }

    #[inline]
    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let negated = (a ^ b) & 1;
        match (a.min(b) & !1, a.max(b) & !1) {
            (FALSE, high) => high ^ negated,
            (low, high) if low == high => negated,
            (low, high) => self.gate(Gate::Xor(low, high)) ^ negated,
        }
    }

    fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (then, otherwise) {
            _ if condition & 1 == 1 => self.mux(condition ^ 1, otherwise, then),
            _ if condition == FALSE || then == otherwise => otherwise,
            (FALSE, _) => self.and(condition ^ 1, otherwise),
            (_, FALSE) => self.and(condition, then),
            (TRUE, _) => self.and(condition ^ 1, otherwise ^ 1) ^ 1,
            (_, TRUE) => self.and(condition, then ^ 1) ^ 1,
            _ => self.gate(Gate::Mux(condition, then, otherwise)),
        }
    }
}

fn constant(bits: &Bits) -> Bus {
    (0..bits.width()).map(|at| bits.bit(at).into()).collect()
}

fn known(bus: &[Bit]) -> Option<Bits> {
    let fits = bus.len() <= 128 && bus.iter().all(|&bit| bit <= TRUE);
    fits.then(|| Bits::new(bus.len() as u32, bus.iter().rev().fold(0, |high, &bit| high << 1 | u128::from(bit))))
}
