//! SAT sweeping, with decision diagrams in place of SAT: gates that compute the same are merged, from the inputs up.
//!
//! Two circuits for a long computation, such as a division, mostly differ in small ways at each step. Once the gates of
//! one step are merged, those of the next are the same again, or differ only a little. Simulation says which gates may be
//! equal. The proof starts from their difference and puts in the definition of the latest gate, until nothing is left.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::diagram::{Diagrams, Effort};
use super::gates::{Gate, Gates};
use super::literal::{Bit, Edge, FALSE, NEVER, TRUE};

/// A gate's values on so many times 64 inputs tell it from others.
const WORDS: usize = 32;
/// Steps of a diagram for a pair of gates: any pair, and one that has an operand in common or a constant in it.
const STEPS: usize = 150;
const STEPS_IF_RELATED: usize = 1000;
/// The first pairs get a share of these on top, until failures have used them up. A difference at the start, as in an
/// operand's magnitude, is the one that all the rest waits for.
const SPARE_STEPS: usize = 200_000;
/// Of the gates that simulation cannot tell from a new one, so many are tried.
const MOST_RIVALS: usize = 2;

/// After so many failures in a row the sides are out of step for good.
const MOST_MISSES: usize = 400;

type Signature = [u64; WORDS];

/// A copy of some gates, with fewer duplicates. Inputs and opaque gates are free variables.
pub(super) struct Merged<'e> {
    gates: Gates,
    /// For each gate of the original, a bit here that equals it.
    copies: Vec<Bit>,
    /// For each gate here, the earliest bit that is proved to equal it.
    leaders: Vec<Bit>,
    /// Gates built after one of these take it to be true.
    conditions: Vec<Bit>,
    signatures: Vec<Signature>,
    /// Bits that are false on the first input, by the hash of their signature.
    classes: FxHashMap<u64, SmallVec<[Bit; 2]>>,
    /// The gate of the first side that the second has met last. The sides go in step, so its next partner is near.
    place: Bit,
    /// How many gates the first side has here.
    first_side: usize,
    diagrams: Diagrams<'e>,
    /// How many pairs have failed since.
    misses: usize,
    spare_steps: usize,
    rng: Rng,
}

impl<'e> Merged<'e> {
    /// Copies what `outputs` depend on. `words` are the widths of the variables whose bits the inputs are.
    /// The gates before number `first_side` are not merged among themselves. Copies are right where the `conditions`
    /// are true.
    pub(super) fn new(
        original: &Gates,
        first_side: usize,
        outputs: &[Bit],
        conditions: &[Bit],
        words: &[u32],
        effort: &'e mut Effort,
    ) -> Option<Self> {
        let mut rng = Rng::with_seed(1);
        let mut signatures = vec![[0; WORDS]];
        words.iter().for_each(|&width| signatures.extend(draw_word(&mut rng, width)));
        let inputs: Vec<Bit> = (0..signatures.len()).map(Bit::at).collect();
        let mut merged = Merged {
            gates: Gates::new(inputs.len()),
            copies: inputs.clone(),
            leaders: inputs.clone(),
            conditions: Vec::new(),
            signatures,
            classes: FxHashMap::default(),
            place: FALSE,
            first_side: 0,
            diagrams: Diagrams::new(effort),
            misses: 0,
            spare_steps: SPARE_STEPS,
            rng,
        };
        for &input in &inputs {
            let (class, bit) = merged.class_of(input);
            merged.classes.entry(class).or_default().push(bit);
        }
        let is_needed = original.cone(&[outputs, conditions].concat());
        for (index, &is_needed) in is_needed.iter().enumerate().skip(inputs.len()) {
            let gate = original.of(Bit::at(index));
            let copy = if is_needed { merged.add(gate, index >= first_side)? } else { FALSE };
            merged.copies.push(copy);
            for condition in conditions.iter().filter(|condition| condition.index() == index) {
                merged.assume(copy.negated_if(condition.is_negated()));
            }
        }
        Some(merged)
    }

    /// Whether one of the outputs is proved false wherever the conditions are true.
    pub(super) fn is_false(&mut self, output: Bit, steps: usize) -> bool {
        self.are_equal(self.copy(output), FALSE, &self.conditions.clone(), steps)
    }

    fn copy(&self, bit: Bit) -> Bit {
        self.leader(self.copies[bit.index()].negated_if(bit.is_negated()))
    }

    fn leader(&self, bit: Bit) -> Bit {
        self.leaders[bit.index()].negated_if(bit.is_negated())
    }

    fn assume(&mut self, condition: Bit) {
        if !condition.is_constant() {
            self.conditions.push(condition);
            self.leaders[condition.index()] = Bit::constant(!condition.is_negated());
        }
    }

    /// The copy of a gate of the original. `None` once it is no use going on.
    fn add(&mut self, gate: Gate, may_merge: bool) -> Option<Bit> {
        self.diagrams.spend(2)?;
        let operands: SmallVec<[Bit; 3]> = gate.operands().into_iter().map(|bit| self.copy(bit)).collect();
        let bit = self.gates.like(gate, &operands);
        while self.leaders.len() < self.gates.len() {
            let new = Bit::at(self.leaders.len());
            let signature = self.simulate(self.gates.of(new));
            self.signatures.push(signature);
            let leader = self.find_leader(new, may_merge);
            self.leaders.push(leader);
        }
        let leader = self.leader(bit);
        let is_operand = operands.iter().any(|operand| operand.index() == leader.index());
        if may_merge && leader.index() < self.first_side && !is_operand && !leader.is_constant() {
            (self.place, self.misses) = (leader, 0);
        }
        (self.misses < MOST_MISSES).then_some(leader)
    }

    fn simulate(&mut self, gate: Gate) -> Signature {
        let Merged { signatures, rng, .. } = self;
        let of = |bit: Bit| signatures[bit.index()].map(|word| if bit.is_negated() { !word } else { word });
        let each = |[a, b, c]: [Signature; 3], join: fn(u64, u64, u64) -> u64| {
            std::array::from_fn(|at| join(a[at], b[at], c[at]))
        };
        match gate {
            Gate::Input | Gate::Opaque | Gate::Remainder => std::array::from_fn(|_| rng.u64(..)),
            Gate::And(a, b) => each([a, b, FALSE].map(of), |a, b, _| a & b),
            Gate::Xor(a, b) => each([a, b, FALSE].map(of), |a, b, _| a ^ b),
            Gate::Mux(a, b, c) => each([a, b, c].map(of), |a, b, c| a & b | !a & c),
            Gate::Majority(a, b, c) => each([a, b, c].map(of), |a, b, c| a & b | c & (a | b)),
        }
    }

    /// The class of a gate, and the gate or its negation, whichever belongs there.
    fn class_of(&self, gate: Bit) -> (u64, Bit) {
        let signature = &self.signatures[gate.index()];
        let flip = signature[0] & 1 == 1;
        (FxBuildHasher.hash_one(signature.map(|word| if flip { !word } else { word })), gate.negated_if(flip))
    }

    fn find_leader(&mut self, gate: Bit, may_merge: bool) -> Bit {
        let (class, bit) = self.class_of(gate);
        if may_merge {
            let members = self.classes.get(&class).map_or(&[][..], |members| members);
            // The first is the constant or an input, if any is.
            let near = members.partition_point(|&member| member <= self.place).saturating_sub(1).max(1);
            let rivals: SmallVec<[Bit; 4]> =
                members.iter().take(1).chain(members.iter().skip(near).take(MOST_RIVALS)).copied().collect();
            if let Some(&equal) = rivals.iter().rev().find(|&&rival| self.try_pair(bit, rival)) {
                return equal.negated_if(bit.is_negated());
            }
        } else {
            self.first_side = gate.index() + 1;
        }
        self.classes.entry(class).or_default().push(bit);
        gate
    }

    fn try_pair(&mut self, bit: Bit, rival: Bit) -> bool {
        let [ours, theirs] = [bit, rival].map(|bit| self.gates.of(bit).operands());
        let is_related = rival.is_constant() || ours.iter().any(|a| theirs.iter().any(|b| a.index() == b.index()));
        let spare = if is_related { self.spare_steps / 16 } else { 0 };
        let are_equal = self.are_equal(bit, rival, &[], spare + if is_related { STEPS_IF_RELATED } else { STEPS });
        self.spare_steps -= if are_equal { 0 } else { spare.min(self.diagrams.len()) };
        self.misses += usize::from(!are_equal);
        are_equal
    }

    /// Whether `a` and `b` are proved never to differ where all of `conditions` are true.
    fn are_equal(&mut self, a: Bit, b: Bit, conditions: &[Bit], steps: usize) -> bool {
        self.diagrams.clear();
        self.diagrams.limit(steps);
        let mut reduce = || {
            let (a, b) = (self.variable(a), self.variable(b));
            let mut differs = self.diagrams.xor(a, b)?;
            for &condition in conditions {
                let condition = self.variable(condition);
                differs = self.diagrams.and(differs, condition)?;
            }
            while differs != NEVER {
                let (level, [if_clear, if_set]) = self.diagrams.top(differs)?;
                let gate = self.gates.of(Bit::at(LAST_COMPUTED.checked_sub(level)? as usize));
                let operands: SmallVec<[Edge; 3]> = gate.operands().into_iter().map(|bit| self.variable(bit)).collect();
                let definition = self.diagrams.gate(gate, &operands)?;
                differs = self.diagrams.select(definition, if_set, if_clear)?;
            }
            Some(())
        };
        reduce().is_some()
    }

    /// Each gate is a variable. The latest is on top, and those with no definition are at the bottom.
    fn variable(&mut self, bit: Bit) -> Edge {
        let level = match self.gates.of(bit) {
            _ if bit.is_constant() => return Edge::constant(bit == TRUE),
            Gate::Input | Gate::Opaque | Gate::Remainder => 2 * LAST_COMPUTED - bit.index() as u32,
            _ => LAST_COMPUTED - bit.index() as u32,
        };
        self.diagrams.variable(level).negated_if(bit.is_negated())
    }
}

/// The level of gate 0, if it had a definition. There are far fewer gates than this.
const LAST_COMPUTED: u32 = 1 << 30;

/// A signature for each bit of a variable. Its values are often a few random bits between runs of zeros or ones, so that
/// the early steps of a division and the ends of carry chains see both truth values.
fn draw_word(rng: &mut Rng, width: u32) -> Vec<Signature> {
    let mut bits = vec![[0; WORDS]; width as usize];
    for word in 0..WORDS {
        // For each place, the inputs whose random bits start or end there.
        let mut edges = vec![0u64; width as usize + 1];
        for input in 0..64 {
            let (place, few) = (rng.u32(..width), rng.u32(1..4));
            let (start, end) = match rng.u8(..6) {
                0 => (0, 0),
                1 => (0, width),
                2 => (0, few),
                3 => (0, place),
                _ => (place, place + few),
            };
            [start, end.min(width)].into_iter().for_each(|edge| edges[edge as usize] ^= 1 << input);
        }
        let fill = rng.u64(..) & rng.u64(..);
        let mut is_random = 0;
        for (bit, edge) in bits.iter_mut().zip(edges) {
            is_random ^= edge;
            bit[word] = rng.u64(..) & is_random | fill & !is_random;
        }
    }
    bits
}
