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
/// Bits to split on, at first and at most.
pub(crate) const FEW_BITS: usize = 8;
pub(crate) const MOST_BITS: usize = 14;
/// Bits of terms, over all cases.
const MOST_WORK: usize = 30_000_000;
const MOST_TERMS: usize = 12_000;
/// Bits of a quotient that gets gates, whose number grows with the square.
const MOST_DIVIDED: usize = 64;

pub(crate) fn prove(graph: &Graph, lemma: &Lemma, most_bits: usize, deadline: Instant) -> bool {
    if graph.len() > MOST_TERMS || (0..graph.len()).any(|index| graph[Term(index as u32)].width > 2048) {
        return false;
    }
    let mut blaster = Blaster::new(graph);
    for &(condition, value) in &lemma.conditions {
        let bit = blaster.bus(condition)[0];
        blaster.assume(bit ^ Bit::from(!value));
    }
    blaster.restart();
    let split = blaster.steering_bits(most_bits);
    if most_bits > FEW_BITS {
        return split.len() > FEW_BITS && blaster.holds_in_each_case(lemma, &split, deadline);
    }
    // With a steered shift the sides are rarely the same gates, and building its gates costs as much as the cases.
    !blaster.has_steered_shift(&split) && blaster.holds(lemma) || blaster.holds_in_each_case(lemma, &split, deadline)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And(Bit, Bit),
    Xor(Bit, Bit),
    Mux(Bit, Bit, Bit),
    /// The majority of three, which is a carry.
    Majority(Bit, Bit, Bit),
}

struct Blaster<'g> {
    graph: &'g Graph,
    gates: Vec<Gate>,
    unique: FxHashMap<Gate, Bit>,
    opaque: FxHashMap<(Prim, u32, u32, usize), Bit>,
    prefixes: FxHashMap<(u32, Bit), u32>,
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
            prefixes: Default::default(),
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
    fn steering_bits(&mut self, limit: usize) -> Vec<u32> {
        let open: Vec<u32> =
            (1..self.fixed.len() as u32).filter(|&gate| self.fixed[gate as usize] > TRUE).take(limit + 1).collect();
        if open.len() <= limit {
            return open;
        }
        let mut terms: Vec<(Term, bool)> = self.steering().collect();
        terms.sort_by_key(|&(term, is_shift)| (!is_shift, term));
        terms.dedup();
        let mut chosen: Vec<u32> = Vec::new();
        for (term, _) in terms {
            let more: Vec<u32> =
                self.support(term).into_iter().flatten().filter(|gate| !chosen.contains(gate)).collect();
            if chosen.len() + more.len() <= limit {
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
                Gate::Input if found.len() == MOST_BITS || gate as usize >= self.fixed.len() => return None,
                Gate::Input => found.push(gate),
                Gate::And(a, b) | Gate::Xor(a, b) => stack.extend([a, b]),
                Gate::Mux(a, b, c) | Gate::Majority(a, b, c) => stack.extend([a, b, c]),
            }
        }
        Some(found)
    }

    fn holds_in_each_case(&mut self, lemma: &Lemma, split: &[u32], deadline: Instant) -> bool {
        let holds = (0..1u32 << split.len()).all(|step| {
            // An odd stride visits every case, and meets one that fails sooner than counting up would.
            let case = step.wrapping_mul(0x9e37_79b1).wrapping_add(0x155);
            split.iter().enumerate().for_each(|(index, &gate)| self.fixed[gate as usize] = case >> index & 1);
            self.restart();
            self.work < MOST_WORK && (step % 64 != 63 || Instant::now() < deadline) && self.holds(lemma)
        });
        split.iter().for_each(|&gate| self.fixed[gate as usize] = 2 * gate);
        self.restart();
        holds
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
        if let Some((divide, operands)) = self.as_remainder(prim, args) {
            let [a, b] = operands.map(|operand| self.bus(operand));
            return self.divide(divide == Prim::SDiv, &a, &b)[1].as_slice().into();
        }
        if matches!(prim, Prim::Add | Prim::Sub) {
            return self.sum(prim, args);
        }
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
            Prim::Ult | Prim::Slt => Rc::new([pairs.enumerate().fold(TRUE, |carry, (at, (x, y))| {
                let flip = Bit::from(prim == Prim::Slt && at + 1 == a.len());
                self.majority(x ^ flip, y ^ flip ^ 1, carry)
            }) ^ 1]),
            Prim::Shl | Prim::LShr | Prim::AShr => self.shift(prim, a, &b),
            _ => self.product(prim, a, b),
        }
    }

    /// `a + b + c` with a one-bit `c` is one adder with a carry in, so that a wide sum and its parts give the same gates.
    fn sum(&mut self, prim: Prim, args: &[Term]) -> Bus {
        let flip = Bit::from(prim == Prim::Sub);
        let (mut operands, mut carry) = ([args[0], args[1]], flip);
        for side in 0..if prim == Prim::Add { 2 } else { 1 } {
            if let Some(inner) = self.graph.as_op(args[side], prim)
                && let [bit, rest @ ..] = &self.graph.parts(args[1 - side])[..]
                && self.graph[*bit].width == 1
                && rest.iter().all(|&high| self.graph.is_zero(high))
            {
                (operands, carry) = (inner, self.bus(*bit)[0] ^ flip);
            }
        }
        let [a, b] = operands.map(|operand| self.bus(operand));
        self.ripple(&a, &b, flip, carry).0.into()
    }

    /// A product, quotient or remainder.
    fn product(&mut self, prim: Prim, a: Bus, b: Bus) -> Bus {
        if let Some((a, b)) = known(&a).zip(known(&b)) {
            return constant(&Bits::apply(prim, &[&a, &b]));
        }
        let power =
            b.iter().position(|&bit| bit == TRUE).filter(|_| b.iter().filter(|&&bit| bit != FALSE).count() == 1);
        let at = |index: usize| a.get(index).copied().unwrap_or(FALSE);
        match (prim, power) {
            (Prim::Mul, Some(power)) => (0..a.len()).map(|index| at(index.wrapping_sub(power))).collect(),
            (Prim::UDiv, Some(power)) => (0..a.len()).map(|index| at(index + power)).collect(),
            (Prim::URem, Some(power)) => {
                (0..a.len()).map(|index| if index < power { a[index] } else { FALSE }).collect()
            }
            (Prim::UDiv | Prim::SDiv, _) if a.len() <= MOST_DIVIDED => {
                self.divide(prim == Prim::SDiv, &a, &b)[0].as_slice().into()
            }
            // A bit of a product depends only on the operands' bits up to it, whatever the width.
            (Prim::Mul, None) => {
                let (a, b) = (self.prefixes(&a), self.prefixes(&b));
                a.into_iter().zip(b).map(|(a, b)| self.unknown(prim, a.min(b), a.max(b), 0)).collect()
            }
            _ => {
                let (top, a, b) = (a.len() - 1, self.prefixes(&a), self.prefixes(&b));
                (0..=top).map(|index| self.unknown(prim, a[top], b[top], index)).collect()
            }
        }
    }

    /// `a - a / b * b`, which is how the rewriter spells a remainder.
    fn as_remainder(&self, prim: Prim, args: &[Term]) -> Option<(Prim, [Term; 2])> {
        let is_candidate = prim == Prim::Sub && self.graph[args[0]].width as usize <= MOST_DIVIDED;
        let [p, q] = self.graph.as_op(*args.get(1).filter(|_| is_candidate)?, Prim::Mul)?;
        let mut readings = [(p, q), (q, p)].into_iter().flat_map(|pair| [(Prim::UDiv, pair), (Prim::SDiv, pair)]);
        let (divide, (_, b)) =
            readings.find(|&(divide, (quotient, b))| self.graph.as_op(quotient, divide) == Some([args[0], b]))?;
        Some((divide, [args[0], b]))
    }

    /// The quotient and the remainder by restoring division, which by 0 gives what SMT-LIB defines.
    fn divide(&mut self, signed: bool, a: &[Bit], b: &[Bit]) -> [Vec<Bit>; 2] {
        let [a_sign, b_sign] = [a, b].map(|bus| if signed { bus[bus.len() - 1] } else { FALSE });
        let (a, b) = (self.negate_if(a, a_sign), self.negate_if(b, b_sign));
        let (mut quotient, mut remainder) = (vec![FALSE; a.len()], vec![FALSE; a.len()]);
        for place in (0..a.len()).rev() {
            // After k steps the remainder is below 2^k, so its top bit is free.
            remainder.rotate_right(1);
            remainder[0] = a[place];
            let (reduced, fits) = self.subtract(&remainder, &b);
            remainder.iter_mut().zip(reduced).for_each(|(bit, reduced)| *bit = self.mux(fits, reduced, *bit));
            quotient[place] = fits;
        }
        let sign = self.xor(a_sign, b_sign);
        [self.negate_if(&quotient, sign), self.negate_if(&remainder, a_sign)]
    }

    fn negate_if(&mut self, bus: &[Bit], sign: Bit) -> Vec<Bit> {
        let flipped: Vec<Bit> = bus.iter().map(|&bit| self.xor(bit, sign)).collect();
        self.subtract(&flipped, &vec![sign; bus.len()]).0
    }

    /// The difference, and whether there was no borrow.
    fn subtract(&mut self, a: &[Bit], b: &[Bit]) -> (Vec<Bit>, Bit) {
        self.ripple(a, b, TRUE, TRUE)
    }

    /// `a + b + carry`, with `b` negated if `flip` is true, and the carry out.
    fn ripple(&mut self, a: &[Bit], b: &[Bit], flip: Bit, mut carry: Bit) -> (Vec<Bit>, Bit) {
        let digit = |(&x, &y): (&Bit, &Bit)| {
            let (half, next) = (self.xor(x, y ^ flip), self.majority(x, y ^ flip, carry));
            self.xor(half, std::mem::replace(&mut carry, next))
        };
        (a.iter().zip(b).map(digit).collect(), carry)
    }

    /// A number for each run of low bits, the same for the same run.
    fn prefixes(&mut self, bus: &[Bit]) -> Vec<u32> {
        let extend = |below: &mut u32, &bit: &Bit| {
            let next = self.prefixes.len() as u32 + 1;
            *below = *self.prefixes.entry((*below, bit)).or_insert(next);
            Some(*below)
        };
        bus.iter().scan(0, extend).collect()
    }

    fn unknown(&mut self, prim: Prim, a: u32, b: u32, index: usize) -> Bit {
        self.work += 12;
        *self
            .opaque
            .entry((prim, a, b, index))
            .or_insert_with(|| (self.gates.push(Gate::Input), 2 * (self.gates.len() as Bit - 1)).1)
    }

    fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let mut sorted = [a, b, c];
        sorted.sort_unstable();
        // Negating all three negates the result.
        let flip = sorted[0] & 1;
        let [a, b, c] = sorted.map(|bit| bit ^ flip);
        flip ^ match () {
            () if a == b || b == c => b,
            () if a ^ 1 == b => c,
            () if b ^ 1 == c => a,
            () if a == FALSE => self.and(b, c),
            () => self.gate(Gate::Majority(a, b, c)),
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
