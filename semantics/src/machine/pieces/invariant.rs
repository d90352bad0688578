//! How the phis of the two functions are related where a piece starts.
//!
//! Each phi of the target is a variable, and each phi of the source has bits of those. Where the source's is undef or poison,
//! it may be taken to hold what the target's does, since that is one of its behaviours. So the relation needs no marks,
//! unless it also says something of the target alone: that may be false where the source is poison.

use crate::domain::Epoch;
use crate::{Cut, Halt, Result, Side, Value, Variable, Word};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relation {
    /// For each phi of the source, its parts, from the lowest bit up.
    pub source: Vec<Vec<PhiPart>>,
    pub target: Vec<PhiShape>,
    /// The epoch that memory is still in, if nothing can have changed it since. Otherwise a new one starts.
    pub memory: Option<Epoch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhiPart {
    pub bits: u32,
    /// Those of the target. `None` if nothing is known of them.
    pub equals: Option<PhiBits>,
}

/// So many bits of a phi of the source, and those of the target that they are.
pub(crate) struct Equality {
    pub source: PhiBits,
    pub target: PhiBits,
    pub bits: u32,
}

/// Bits of a phi, from `low` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhiBits {
    pub index: usize,
    pub low: u32,
}

/// What is known of a phi of the target, unless all of the source's bits of it are poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhiShape {
    pub width: u32,
    /// It is extended from so many bits.
    pub significant: u32,
    pub is_signed: bool,
    pub low_zeros: u32,
}

impl PhiShape {
    pub fn any(width: u32) -> PhiShape {
        PhiShape { width, significant: width, is_signed: false, low_zeros: 0 }
    }

    pub(crate) fn says_something(self) -> bool {
        self.significant < self.width || self.low_zeros > 0
    }

    /// `word` with the bits that the shape settles replaced.
    pub(crate) fn impose(self, word: Word) -> Word {
        (word >> self.low_zeros << self.low_zeros).slice(0, self.significant).resize(self.width, self.is_signed)
    }
}

pub(crate) const MISFIT: Halt = Halt::CannotCut("the invariant does not fit the phis");

impl Relation {
    /// One that says nothing of the source's phis, which have these widths.
    pub fn of_source(widths: impl Iterator<Item = u32>) -> Relation {
        Relation { source: widths.map(|bits| vec![PhiPart { bits, equals: None }]).collect(), ..Relation::default() }
    }

    /// Fails unless it speaks of bits that exist.
    pub(crate) fn check(&self) -> Result<()> {
        let is_shape = |it: &PhiShape| (1..=it.width).contains(&it.significant) && it.low_zeros < it.width;
        let is_inside = |bits: u32, of: PhiBits| self.target.get(of.index).is_some_and(|it| of.low + bits <= it.width);
        let is_part = |part: &PhiPart| part.bits > 0 && part.equals.is_none_or(|of| is_inside(part.bits, of));
        let is_phi = |parts: &Vec<PhiPart>| !parts.is_empty() && parts.iter().all(is_part);
        if self.target.iter().all(is_shape) && self.source.iter().all(is_phi) { Ok(()) } else { Err(MISFIT) }
    }

    pub(crate) fn equalities(&self) -> impl Iterator<Item = Equality> {
        self.source.iter().enumerate().flat_map(|(index, parts)| {
            let lows = parts.iter().scan(0, |end, part| Some(std::mem::replace(end, *end + part.bits)));
            parts.iter().zip(lows).filter_map(move |(part, low)| {
                Some(Equality { source: PhiBits { index, low }, target: part.equals?, bits: part.bits })
            })
        })
    }

    /// Whether it says nothing of a phi in terms of the other function's.
    pub(super) fn is_lone(&self, side: Side, index: usize) -> bool {
        let own_bits = |equality: Equality| if side == Side::Source { equality.source } else { equality.target };
        self.equalities().all(|equality| own_bits(equality).index != index)
    }

    /// What the phis of one side hold, in any state that the relation allows.
    pub(in crate::machine) fn values<'a>(&self, side: Side, cut: Cut, truth: Word<'a>) -> Vec<Value<'a>> {
        let of_target = |(index, &shape): (usize, &PhiShape)| {
            let bits = shape.impose(truth.variable(Variable::Phi { cut, index }, shape.width));
            let poison = shape.says_something().then(|| truth.variable(Variable::PoisonPhi { cut, index }, 1));
            Value { poison: poison.map(|poison| poison.repeat(shape.width)), ..bits.into() }
        };
        let theirs: Vec<Value> = self.target.iter().enumerate().map(of_target).collect();
        if side != Side::Source {
            return theirs;
        }
        let of_source = |(index, parts): (usize, &Vec<PhiPart>)| {
            let value = |(part, number): (&PhiPart, usize)| match part.equals {
                Some(of) => theirs[of.index].slice(of.low, part.bits),
                None => truth.variable(Variable::LonePhi { cut, index, part: number }, part.bits).into(),
            };
            Value::concat(&Vec::from_iter(parts.iter().zip(0..).map(value)))
        };
        self.source.iter().enumerate().map(of_source).collect()
    }
}
