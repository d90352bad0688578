//! From terms to gates.
//!
//! Wide products and quotients, and operations on floats, are opaque: equal operands give equal results, and no more is known.

use std::rc::Rc;

use mirtv_semantics::{Bits, FloatPrim, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::top_of_nonzero;
use super::gates::{Gate, Gates};
use super::literal::{Bit, FALSE, TRUE};
use crate::terms::graph::{Graph, Head, Term};

pub(super) type Bus = Rc<[Bit]>;

/// A product gets gates if one factor has no more bits that may be set.
const MOST_ROWS: usize = 8;
/// Or if one is a constant with no more runs of equal bits.
const MOST_RUNS: usize = 3;
/// A quotient gets gates if its width times its divisor's is no more than this.
const MOST_CELLS: usize = 130 * 130;
/// Past so many gates, further shifts, products and quotients are opaque.
const MOST_GATES: usize = 1 << 20;

pub(super) struct Blaster<'g> {
    pub graph: &'g Graph,
    pub gates: Gates,
    /// The bits of opaque results: by the operation, two numbers that name its operands, and the place of the bit.
    opaque: FxHashMap<(Prim, u32, u32, usize), Bit>,
    /// The number of a run of bits, by that of all but its top bit, and that bit.
    prefixes: FxHashMap<(u32, Bit), u32>,
    /// The first gate of each variable.
    starts: Vec<u32>,
    /// What each input stands for: itself, or a constant.
    pub inputs: Vec<Bit>,
    buses: Vec<Option<Bus>>,
    /// Bits of terms, over all cases.
    bits: usize,
}

impl<'g> Blaster<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        let mut starts = Vec::new();
        let mut count = 1;
        for node in graph.terms().map(|term| &graph[term]) {
            starts.push(count);
            count += if matches!(node.head, Head::Variable(_)) { node.width } else { 0 };
        }
        let (gates, inputs) = (Gates::new(count as usize), (0..count as usize).map(Bit::at).collect());
        Blaster {
            graph,
            gates,
            opaque: Default::default(),
            prefixes: Default::default(),
            starts,
            inputs,
            buses: vec![None; graph.len()],
            bits: 0,
        }
    }

    /// The work so far, in steps of a diagram.
    pub(super) fn steps(&self) -> usize {
        self.bits / 32 + self.gates.requests / 4
    }

    /// Forgets every gate, so that new values of the inputs take effect.
    pub(super) fn restart(&mut self) {
        for term in self.graph.terms().filter(|&term| self.graph.known(term).is_none()) {
            self.buses[term.index()] = None;
        }
        self.gates.clear();
        self.opaque.clear();
        self.prefixes.clear();
    }

    /// Lets `term` be these constant bits until the next restart.
    pub(super) fn set_bus(&mut self, term: Term, bits: &[Bit]) {
        self.buses[term.index()] = Some(bits.into());
    }

    /// Fixes the inputs that must have one value for `bit` to be true.
    pub(super) fn assume(&mut self, bit: Bit) {
        let mut stack = vec![bit];
        let mut seen = FxHashSet::default();
        while let Some(bit) = stack.pop() {
            match self.gates.of(bit) {
                Gate::And(a, b) if !bit.is_negated() && seen.insert(bit) => stack.extend([a, b]),
                Gate::Input if !bit.is_constant() => self.inputs[bit.index()] = Bit::constant(!bit.is_negated()),
                _ => {}
            }
        }
    }

    /// The bit that is true where the one-bit `term` has `value`.
    pub(super) fn has_value(&mut self, term: Term, value: bool) -> Bit {
        self.bus(term)[0].negated_if(!value)
    }

    pub(super) fn bus(&mut self, term: Term) -> Bus {
        if let Some(bus) = &self.buses[term.index()] {
            return bus.clone();
        }
        let node = &self.graph[term];
        self.bits += node.width as usize + 16;
        let bus = match &node.head {
            Head::Constant(bits) => constant(bits),
            Head::Prim(prim) => self.operation(*prim, &node.args),
            _ => self.inputs[self.starts[term.index()] as usize..][..node.width as usize].into(),
        };
        self.buses[term.index()].insert(bus).clone()
    }

    fn operation(&mut self, prim: Prim, args: &[Term]) -> Bus {
        if let Prim::Float(float) = prim {
            return self.float(float, args);
        }
        if prim == Prim::Sub
            && let Some(remainder) = self.remainder(args[0], args[1])
        {
            return remainder.into();
        }
        if prim == Prim::Eq
            && let Some(remainder) = self.remainder(args[0], args[1]).or_else(|| self.remainder(args[1], args[0]))
        {
            return Rc::new([remainder.into_iter().fold(TRUE, |all, bit| self.gates.and(all, !bit))]);
        }
        if matches!(prim, Prim::Add | Prim::Sub) {
            return self.sum(prim, args);
        }
        let a = self.bus(args[0]);
        match prim {
            Prim::Not => return a.iter().map(|&bit| !bit).collect(),
            Prim::Extract { low, width } => return a[low as usize..][..width as usize].into(),
            Prim::Repeat(width) => return std::iter::repeat_n(a[0], width as usize).collect(),
            Prim::Concat => return args.iter().map(|&part| self.bus(part)).collect::<Vec<_>>().concat().into(),
            Prim::Ite if a[0].is_constant() => return self.bus(if a[0] == TRUE { args[1] } else { args[2] }),
            _ => {}
        }
        let (b, c) = (self.bus(args[1]), args.get(2).map(|&otherwise| self.bus(otherwise)));
        let (pairs, gates) = (a.iter().copied().zip(b.iter().copied()), &mut self.gates);
        if let Some(otherwise) = c {
            return gates.select(a[0], &b, &otherwise).into();
        }
        match prim {
            Prim::And => pairs.map(|(x, y)| gates.and(x, y)).collect(),
            Prim::Or => pairs.map(|(x, y)| !gates.and(!x, !y)).collect(),
            Prim::Xor => pairs.map(|(x, y)| gates.xor(x, y)).collect(),
            Prim::Eq => Rc::new([pairs.fold(TRUE, |all, (x, y)| {
                let differ = gates.xor(x, y);
                gates.and(all, !differ)
            })]),
            // The carry of `a + !b + 1` says that nothing is borrowed. Negating the signs maps one order to the other.
            Prim::Ult | Prim::Slt => {
                let no_borrow = pairs.enumerate().fold(TRUE, |carry, (at, (x, y))| {
                    let is_sign = prim == Prim::Slt && at + 1 == a.len();
                    gates.majority(x.negated_if(is_sign), !y.negated_if(is_sign), carry)
                });
                Rc::new([!no_borrow])
            }
            _ if gates.len() > MOST_GATES => a.iter().map(|_| gates.opaque()).collect(),
            Prim::Shl | Prim::LShr | Prim::AShr => self.shift(prim, a, &b),
            _ => self.product(prim, a, b),
        }
    }

    /// `a + b + c` with a one-bit `c` is one adder with a carry in, so that a wide sum and its parts give the same gates.
    fn sum(&mut self, prim: Prim, args: &[Term]) -> Bus {
        let flip = prim == Prim::Sub;
        let mut operands = [args[0], args[1]];
        let mut carry = Bit::constant(flip);
        for side in 0..if prim == Prim::Add { 2 } else { 1 } {
            if let Some(inner) = self.graph.as_op(args[side], prim)
                && let [bit, rest @ ..] = &self.graph.parts(args[1 - side])[..]
                && self.graph[*bit].width == 1
                && rest.iter().all(|&high| self.graph.is_zero(high))
            {
                (operands, carry) = (inner, self.bus(*bit)[0].negated_if(flip));
            }
        }
        let [a, b] = operands.map(|operand| self.bus(operand));
        self.gates.ripple(&a, &b, flip, carry).0.into()
    }

    /// A product, quotient or remainder.
    fn product(&mut self, prim: Prim, a: Bus, b: Bus) -> Bus {
        if let Some((a, b)) = known(&a).zip(known(&b)) {
            return constant(&Bits::apply(prim, &[&a, &b]));
        }
        let rows = |bus: &[Bit]| bus.iter().filter(|&&bit| bit != FALSE).count();
        let power = b.iter().position(|&bit| bit == TRUE).filter(|_| rows(&b) == 1);
        match (prim, power) {
            (Prim::UDiv, Some(power)) => (power..power + a.len()).map(|at| *a.get(at).unwrap_or(&FALSE)).collect(),
            (Prim::UDiv | Prim::SDiv, _) if is_small_division(&b) => {
                self.gates.divide(prim == Prim::SDiv, &a, &b)[0].as_slice().into()
            }
            (Prim::Mul, _) if rows(&a).min(rows(&b)) <= MOST_ROWS => {
                let (a, b) = if (rows(&a), &a) < (rows(&b), &b) { (b, a) } else { (a, b) };
                self.gates.multiply(&a, &b).into()
            }
            (Prim::Mul, _) if has_few_runs(&b) => self.gates.multiply_by_runs(&a, &b).into(),
            // A bit of a product depends only on the operands' bits up to it, whatever the width.
            (Prim::Mul, _) => {
                let (a, b) = (self.prefixes(&a), self.prefixes(&b));
                a.into_iter().zip(b).map(|(a, b)| self.unknown(prim, a.min(b), a.max(b), 0)).collect()
            }
            _ => {
                let top = a.len() - 1;
                let a = self.prefixes(&a);
                let b = self.prefixes(&b);
                (0..=top).map(|index| self.unknown(prim, a[top], b[top], index)).collect()
            }
        }
    }

    #[cold]
    fn float(&mut self, prim: FloatPrim, args: &[Term]) -> Bus {
        let mut buses: Vec<Bus> = args.iter().map(|&arg| self.bus(arg)).collect();
        let values: Option<Vec<Bits>> = buses.iter().map(|bus| known(bus)).collect();
        if let Some(values) = values.filter(|_| !prim.is_uninterpreted()) {
            return constant(&Bits::apply(Prim::Float(prim), &Vec::from_iter(&values)));
        }
        buses[prim.commuting(args.len())].sort_unstable();
        let (count, all) = (args.len() as u32, self.prefixes(&buses.concat()));
        (0..prim.width() as usize)
            .map(|index| self.unknown(Prim::Float(prim), all[all.len() - 1], count, index))
            .collect()
    }

    /// `a - product`, if that is `a - a / b * b`, which is how the rewriter spells a remainder.
    fn remainder(&mut self, a: Term, product: Term) -> Option<Vec<Bit>> {
        let [p, q] = self.graph.as_op(product, Prim::Mul)?;
        let mut readings = [(p, q), (q, p)].into_iter().flat_map(|pair| [(Prim::UDiv, pair), (Prim::SDiv, pair)]);
        let (divide, (_, b)) =
            readings.find(|&(divide, (quotient, b))| self.graph.as_op(quotient, divide) == Some([a, b]))?;
        let (a, b) = (self.bus(a), self.bus(b));
        let gets_gates = is_small_division(&b) && self.gates.len() <= MOST_GATES;
        let [_, remainder] = gets_gates.then(|| self.gates.divide(divide == Prim::SDiv, &a, &b))?;
        Some(remainder)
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
        self.gates.requests += 3;
        *self.opaque.entry((prim, a, b, index)).or_insert_with(|| self.gates.opaque())
    }

    /// A barrel shifter, with one stage for all the bits of the amount that are known.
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
        for (position, &bit) in amount.iter().enumerate().filter(|&(_, &bit)| !bit.is_constant()) {
            self.bits += width;
            value = (0..width).map(|at| self.gates.mux(bit, moved(&value, at, weight(position)), value[at])).collect();
        }
        value
    }
}

/// Whether it is a constant such as -1 or the largest signed number, by which a product is a few differences.
fn has_few_runs(factor: &[Bit]) -> bool {
    factor.iter().all(|&bit| bit.is_constant()) && factor.chunk_by(Bit::eq).count() <= MOST_RUNS
}

fn is_small_division(divisor: &[Bit]) -> bool {
    divisor.len() * top_of_nonzero(divisor).map_or(divisor.len(), |top| top + 1) <= MOST_CELLS
}

fn constant(bits: &Bits) -> Bus {
    (0..bits.width()).map(|at| Bit::constant(bits.bit(at))).collect()
}

fn known(bus: &[Bit]) -> Option<Bits> {
    let fits = bus.len() <= 128 && bus.iter().all(|&bit| bit.is_constant());
    fits.then(|| {
        Bits::new(bus.len() as u32, bus.iter().rev().fold(0, |high, &bit| high << 1 | u128::from(bit == TRUE)))
    })
}
