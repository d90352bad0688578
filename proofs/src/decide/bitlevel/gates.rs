//! Gates in which equal ones are one gate, and the circuits of arithmetic.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Twice a gate's index, plus one if it is negated.
pub(super) type Bit = u32;

pub(super) const FALSE: Bit = 0;
pub(super) const TRUE: Bit = 1;
/// A remainder by a constant is a [`Gate::Remainder`] if its dividend is wider than this, among more inputs than can be
/// exhausted.
const MOST_EXACT_DIVIDEND: usize = 8;
/// Enough for the borrow of the widest division that gets gates.
const MOST_CONJUNCTS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    /// A bit of a variable. Gate 0 is the constant.
    Input,
    /// A bit of which nothing is known, such as one of a wide product.
    Opaque,
    /// A bit of a remainder by a constant. Only [`Gates::facts`] are known of it, as its diagram would be large.
    Remainder,
    And(Bit, Bit),
    Xor(Bit, Bit),
    Mux(Bit, Bit, Bit),
    /// The majority of three, which is a carry.
    Majority(Bit, Bit, Bit),
}

impl Gate {
    pub(super) fn operands(self) -> SmallVec<[Bit; 3]> {
        match self {
            Gate::Input | Gate::Opaque | Gate::Remainder => SmallVec::new(),
            Gate::And(a, b) | Gate::Xor(a, b) => [a, b][..].into(),
            Gate::Mux(a, b, c) | Gate::Majority(a, b, c) => [a, b, c].into(),
        }
    }
}

/// A gate's operands have lower indices than it has.
pub(super) struct Gates {
    gates: Vec<Gate>,
    unique: FxHashMap<Gate, Bit>,
    inputs: usize,
    /// Bits that are always true.
    pub facts: Vec<Bit>,
    /// How often a gate has been asked for.
    pub requests: usize,
    pub divider: Divider,
}

/// How a division is built. Each way is right, and a proof is short if the other side took the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Divider {
    /// As `Narrow`, but that a long remainder by a constant is known only to be below it.
    Bounded,
    /// The remainder has as many bits as the divisor needs.
    Narrow,
    /// The remainder has as many bits as the dividend.
    Wide,
}

impl Gates {
    /// `inputs` counts the constant too.
    pub(super) fn new(inputs: usize) -> Gates {
        let (unique, facts) = Default::default();
        Gates { gates: vec![Gate::Input; inputs], unique, inputs, facts, requests: 0, divider: Divider::Bounded }
    }

    pub(super) fn len(&self) -> usize {
        self.gates.len()
    }

    pub(super) fn of(&self, bit: Bit) -> Gate {
        self.gates[bit as usize / 2]
    }

    pub(super) fn are_inputs(&self, bits: &[Bit]) -> bool {
        bits.iter().all(|&bit| self.of(bit) == Gate::Input)
    }

    /// Forgets all but the inputs.
    pub(super) fn clear(&mut self) {
        self.gates.truncate(self.inputs);
        self.facts.clear();
        // Clearing takes as long as the table is large, and one case may be far larger than the next.
        let used = self.unique.len();
        self.unique.clear();
        self.unique.shrink_to(4 * used);
    }

    /// The inputs and bits of remainders that `bits` depend on, unless there are more than `most`, or an opaque one.
    pub(super) fn support(&self, bits: &[Bit], most: usize) -> Option<Vec<Bit>> {
        let (mut stack, mut seen, mut found) = (bits.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(bit) = stack.pop().map(|bit| bit & !1) {
            match self.of(bit) {
                _ if bit == FALSE || !seen.insert(bit) => {}
                Gate::Input | Gate::Remainder if found.len() < most => found.push(bit),
                Gate::Input | Gate::Remainder | Gate::Opaque => return None,
                gate => stack.extend(gate.operands()),
            }
        }
        Some(found)
    }

    /// For each gate, whether one of `bits` depends on it.
    pub(super) fn cone(&self, bits: &[Bit]) -> Vec<bool> {
        let mut is_needed = vec![false; self.len()];
        bits.iter().for_each(|&bit| is_needed[bit as usize / 2] = true);
        for index in (self.inputs..self.len()).rev() {
            if is_needed[index] {
                self.gates[index].operands().into_iter().for_each(|bit| is_needed[bit as usize / 2] = true);
            }
        }
        is_needed
    }

    /// A gate of the same kind on these operands. For one with none, that is a new opaque gate.
    pub(super) fn like(&mut self, gate: Gate, operands: &[Bit]) -> Bit {
        match (gate, operands) {
            (Gate::And(..), &[a, b]) => self.and(a, b),
            (Gate::Xor(..), &[a, b]) => self.xor(a, b),
            (Gate::Mux(..), &[a, b, c]) => self.mux(a, b, c),
            (Gate::Majority(..), &[a, b, c]) => self.majority(a, b, c),
            _ => self.opaque(),
        }
    }

    pub(super) fn opaque(&mut self) -> Bit {
        self.gates.push(Gate::Opaque);
        2 * (self.gates.len() as Bit - 1)
    }

    fn gate(&mut self, gate: Gate) -> Bit {
        self.requests += 1;
        *self.unique.entry(gate).or_insert_with(|| (self.gates.push(gate), 2 * (self.gates.len() as Bit - 1)).1)
    }

    #[inline]
    pub(super) fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (low, high) if low == TRUE || low == high => high,
            (low, high) if low ^ 1 == high => FALSE,
            (low, high) => self.gate(Gate::And(low, high)),
        }
    }

    #[inline]
    pub(super) fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let negated = (a ^ b) & 1;
        match (a.min(b) & !1, a.max(b) & !1) {
            (FALSE, high) => high ^ negated,
            (low, high) if low == high => negated,
            (low, high) => self.gate(Gate::Xor(low, high)) ^ negated,
        }
    }

    pub(super) fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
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

    /// `then` if `condition` is true, else `otherwise`.
    ///
    /// Each arm may rely on its condition. So a difference that is taken only if it does not borrow has no more bits than
    /// its minuend, and long division is the same gates however much room its remainder has.
    pub(super) fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Vec<Bit> {
        if condition & 1 == 1 {
            return self.select(condition ^ 1, otherwise, then);
        }
        let implied = if otherwise.contains(&FALSE) { self.conjuncts(condition) } else { Vec::new() };
        let value =
            |bit: Bit| implied.binary_search_by_key(&(bit / 2), |it| it / 2).ok().map(|at| implied[at] ^ bit ^ 1);
        let each = |(&then, &otherwise): (&Bit, &Bit)| {
            let known = match self.of(then) {
                _ if otherwise != FALSE => None,
                Gate::Xor(a, b) => value(a).zip(value(b)).map(|(a, b)| a ^ b ^ then & 1),
                _ => value(then),
            };
            self.mux(condition, known.unwrap_or(then), otherwise)
        };
        then.iter().zip(otherwise).map(each).collect()
    }

    /// Some bits that are true if `bit` is, sorted.
    fn conjuncts(&self, bit: Bit) -> Vec<Bit> {
        let (mut found, mut next) = (vec![bit], 0);
        while let Some(&bit) = found.get(next).filter(|_| next < MOST_CONJUNCTS) {
            if let (Gate::And(a, b), 0) = (self.of(bit), bit & 1) {
                found.extend([a, b]);
            }
            next += 1;
        }
        found.sort_unstable();
        found
    }

    pub(super) fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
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

    /// `a + b + carry`, with `b` negated if `flip` is true, and the carry out.
    pub(super) fn ripple(&mut self, a: &[Bit], b: &[Bit], flip: Bit, mut carry: Bit) -> (Vec<Bit>, Bit) {
        let digit = |(&x, &y): (&Bit, &Bit)| {
            let (half, next) = (self.xor(x, y ^ flip), self.majority(x, y ^ flip, carry));
            self.xor(half, std::mem::replace(&mut carry, next))
        };
        (a.iter().zip(b).map(digit).collect(), carry)
    }

    /// The difference, and whether there was no borrow.
    fn subtract(&mut self, a: &[Bit], b: &[Bit]) -> (Vec<Bit>, Bit) {
        self.ripple(a, b, TRUE, TRUE)
    }

    fn negate_if(&mut self, bus: &[Bit], sign: Bit) -> Vec<Bit> {
        let flipped: Vec<Bit> = bus.iter().map(|&bit| self.xor(bit, sign)).collect();
        self.subtract(&flipped, &vec![sign; bus.len()]).0
    }

    /// It has no more bits than the number has without the copies of its sign.
    fn magnitude(&mut self, bus: &[Bit], sign: Bit) -> Vec<Bit> {
        let used = bus.iter().rposition(|&bit| bit != sign).map_or(1, |last| bus.len().min(last + 2));
        let mut magnitude = self.negate_if(&bus[..used], sign);
        magnitude.resize(bus.len(), FALSE);
        magnitude
    }

    /// Long multiplication, with a row for each bit of `b` that may be set.
    pub(super) fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        let mut sum = vec![FALSE; a.len()];
        for (place, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != FALSE) {
            let row: Vec<Bit> = a[..a.len() - place].iter().map(|&x| self.and(x, bit)).collect();
            let total = self.ripple(&sum[place..], &row, FALSE, FALSE).0;
            sum[place..].copy_from_slice(&total);
        }
        sum
    }

    /// Booth's multiplication by a constant: a run of ones is the place above it, less its lowest place.
    pub(super) fn multiply_by_runs(&mut self, a: &[Bit], constant: &[Bit]) -> Vec<Bit> {
        let mut sum = vec![FALSE; a.len()];
        for (place, &bit) in constant.iter().enumerate() {
            if bit != place.checked_sub(1).map_or(FALSE, |below| constant[below]) {
                let total = self.ripple(&sum[place..], &a[..a.len() - place], bit, bit).0;
                sum[place..].copy_from_slice(&total);
            }
        }
        sum
    }

    /// The quotient and the remainder by restoring division, which by 0 gives what SMT-LIB defines.
    pub(super) fn divide(&mut self, signed: bool, a: &[Bit], b: &[Bit]) -> [Vec<Bit>; 2] {
        let [a_sign, b_sign] = [a, b].map(|bus| if signed { bus[bus.len() - 1] } else { FALSE });
        let (a, b) = (self.magnitude(a, a_sign), self.magnitude(b, b_sign));
        // A remainder is below its divisor, so twice it needs one more bit. By 0 it is the whole dividend.
        let used = top_of_nonzero(&b).filter(|_| self.divider != Divider::Wide);
        let room = used.map_or(a.len(), |top| a.len().min(top + 2));
        let (mut quotient, mut remainder) = (vec![FALSE; a.len()], vec![FALSE; room]);
        for place in (0..a.len()).rev() {
            // After k steps the remainder is below 2^k too, so its top bit is free.
            remainder.rotate_right(1);
            remainder[0] = a[place];
            let (reduced, fits) = self.subtract(&remainder, &b[..room]);
            remainder = self.select(fits, &reduced, &remainder);
            quotient[place] = fits;
        }
        let is_large = a.len() > MOST_EXACT_DIVIDEND && self.inputs > 1 + super::EXHAUSTED_BITS;
        if self.divider == Divider::Bounded && is_large && used.is_some() && b.iter().all(|&bit| bit <= TRUE) {
            let is_computed = |&&bit: &&Bit| bit as usize / 2 >= self.inputs;
            remainder.iter().filter(is_computed).for_each(|&bit| self.gates[bit as usize / 2] = Gate::Remainder);
            let fits = self.subtract(&remainder, &b[..room]).1;
            self.facts.push(fits ^ 1);
        }
        remainder.resize(a.len(), FALSE);
        let sign = self.xor(a_sign, b_sign);
        [self.negate_if(&quotient, sign), self.negate_if(&remainder, a_sign)]
    }
}

/// The highest place that may be set, if some place surely is.
pub(super) fn top_of_nonzero(bus: &[Bit]) -> Option<usize> {
    bus.iter().rposition(|&bit| bit != FALSE).filter(|_| bus.contains(&TRUE))
}
