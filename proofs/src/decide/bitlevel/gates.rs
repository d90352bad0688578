//! Gates in which equal ones are one gate.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::literal::{Bit, FALSE, TRUE};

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
        Gates {
            gates: vec![Gate::Input; inputs],
            unique: Default::default(),
            inputs,
            facts: Default::default(),
            requests: 0,
            divider: Divider::Bounded,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.gates.len()
    }

    /// How many bits the variables have.
    pub(super) fn input_bits(&self) -> usize {
        self.inputs - 1
    }

    /// Makes a [`Gate::Remainder`] of the gate, unless it is an input or the constant.
    pub(super) fn forget_definition(&mut self, bit: Bit) {
        if bit.index() >= self.inputs {
            self.gates[bit.index()] = Gate::Remainder;
        }
    }

    pub(super) fn of(&self, bit: Bit) -> Gate {
        self.gates[bit.index()]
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
        let mut stack = bits.to_vec();
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(bit) = stack.pop().map(Bit::plain) {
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
        bits.iter().for_each(|&bit| is_needed[bit.index()] = true);
        for index in (self.inputs..self.len()).rev() {
            if is_needed[index] {
                self.gates[index].operands().into_iter().for_each(|bit| is_needed[bit.index()] = true);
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
        Bit::at(self.gates.len() - 1)
    }

    fn gate(&mut self, gate: Gate) -> Bit {
        self.requests += 1;
        *self.unique.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Bit::at(self.gates.len() - 1)
        })
    }

    #[inline]
    pub(super) fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (low, high) if low == TRUE || low == high => high,
            (low, high) if !low == high => FALSE,
            (low, high) => self.gate(Gate::And(low, high)),
        }
    }

    #[inline]
    pub(super) fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let negated = a.is_negated() != b.is_negated();
        match (a.min(b).plain(), a.max(b).plain()) {
            (FALSE, high) => high.negated_if(negated),
            (low, high) if low == high => Bit::constant(negated),
            (low, high) => self.gate(Gate::Xor(low, high)).negated_if(negated),
        }
    }

    pub(super) fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (then, otherwise) {
            _ if condition.is_negated() => self.mux(!condition, otherwise, then),
            _ if condition == FALSE || then == otherwise => otherwise,
            (FALSE, _) => self.and(!condition, otherwise),
            (_, FALSE) => self.and(condition, then),
            (TRUE, _) => !self.and(!condition, !otherwise),
            (_, TRUE) => !self.and(condition, !then),
            _ => self.gate(Gate::Mux(condition, then, otherwise)),
        }
    }

    /// `then` if `condition` is true, else `otherwise`.
    ///
    /// Each arm may rely on its condition. So a difference that is taken only if it does not borrow has no more bits than
    /// its minuend, and long division is the same gates however much room its remainder has.
    pub(super) fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Vec<Bit> {
        if condition.is_negated() {
            return self.select(!condition, otherwise, then);
        }
        let implied = if otherwise.contains(&FALSE) { self.conjuncts(condition) } else { Vec::new() };
        // What a bit is where the condition is true, if that says.
        let value = |bit: Bit| {
            let at = implied.binary_search_by_key(&bit.index(), |it| it.index()).ok()?;
            Some(implied[at] == bit)
        };
        let each = |(&then, &otherwise): (&Bit, &Bit)| {
            let known = match self.of(then) {
                _ if otherwise != FALSE => None,
                Gate::Xor(a, b) => value(a).zip(value(b)).map(|(a, b)| a ^ b ^ then.is_negated()),
                _ => value(then),
            };
            self.mux(condition, known.map_or(then, Bit::constant), otherwise)
        };
        then.iter().zip(otherwise).map(each).collect()
    }

    /// Some bits that are true if `bit` is, sorted.
    fn conjuncts(&self, bit: Bit) -> Vec<Bit> {
        let mut found = vec![bit];
        let mut next = 0;
        while let Some(&bit) = found.get(next).filter(|_| next < MOST_CONJUNCTS) {
            if let Gate::And(a, b) = self.of(bit)
                && !bit.is_negated()
            {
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
        let flip = sorted[0].is_negated();
        let [a, b, c] = sorted.map(|bit| bit.negated_if(flip));
        let result = if a == b || b == c {
            b
        } else if a == !b {
            c
        } else if b == !c {
            a
        } else if a == FALSE {
            self.and(b, c)
        } else {
            self.gate(Gate::Majority(a, b, c))
        };
        result.negated_if(flip)
    }
}
