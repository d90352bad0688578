//! Guesses which bits of the target's phis each phi of the source holds.
//!
//! Passes keep most phis under their names. Others they split or widen, and keep those in order. So each phi of the source
//! takes, part by part, the first phi of the target that is free and has agreed with it wherever both were seen.

use mirtv_ir::{Function, Inst, Name, Type};
use mirtv_semantics::{Bits, PhiBits, PhiPart, PhiShape, Position, Prim, Relation};

/// What the text says of a phi.
pub(super) struct Phi {
    name: Option<Name>,
    ty: Option<Type>,
    width: u32,
}

impl Phi {
    /// Those at a cut, given their widths.
    pub(super) fn all(function: &Function, at: Position, widths: impl Iterator<Item = u32>) -> Vec<Phi> {
        let phis = function.blocks[at.block].insts.iter().filter(|inst| inst.is_phi());
        let phi = |(inst, width): (&Inst, u32)| {
            let info = inst.defs.first().and_then(|def| def.vreg()).map(|vreg| function.reg(vreg));
            Phi { name: info.and_then(|info| info.name.clone()), ty: info.and_then(|info| info.ty), width }
        };
        phis.zip(widths).map(phi).collect()
    }

    fn lanes(&self) -> u32 {
        self.ty.map_or(1, Type::lanes)
    }

    fn is_namesake_of(&self, other: &Phi) -> bool {
        self.name.is_some() && self.name == other.name && self.width == other.width
    }
}

/// What the phis at one cut held at one time.
pub(super) struct Sighting {
    /// Each phi's bits, and which of them are defined.
    pub source: Vec<[Bits; 2]>,
    pub target: Vec<Bits>,
}

impl Sighting {
    /// Whether it agrees with these `parts` of the source's phi at `index`, from bit `low` up.
    fn bears_out(&self, index: usize, mut low: u32, parts: &[PhiPart]) -> bool {
        parts.iter().all(|part| {
            low += part.bits;
            let (Some(ours), Some(of)) = (self.source.get(index), part.equals) else { return true };
            let Some(theirs) = self.target.get(of.index) else { return true };
            let [expected, defined] = ours.each_ref().map(|bits| bits.slice(low - part.bits, part.bits));
            let differing = Bits::apply(Prim::Xor, &[&expected, &theirs.slice(of.low, part.bits)]);
            Bits::apply(Prim::And, &[&differing, &defined]).is_zero()
        })
    }
}

pub(super) fn guess(source: &[Phi], target: &[Phi], sightings: &[Sighting]) -> Relation {
    let mut is_taken = vec![false; target.len()];
    let is_reserved: Vec<bool> =
        target.iter().map(|theirs| source.iter().any(|it| it.is_namesake_of(theirs))).collect();
    let mut relation =
        Relation { target: target.iter().map(|it| PhiShape::any(it.width)).collect(), ..Relation::default() };
    for (index, ours) in source.iter().enumerate() {
        let mut parts = Vec::new();
        let mut low = 0;
        // Of a phi that is split, any part may be dead.
        let parts_of_it = target.iter().map(|it| it.width).filter(|&bits| bits >= 8 && ours.width.is_multiple_of(bits));
        let dead_bits = parts_of_it.min().unwrap_or(ours.width);
        while low < ours.width {
            let rank = |&other: &usize| (!ours.is_namesake_of(&target[other]), is_taken[other] || is_reserved[other]);
            // A phi that is another's already needs some evidence.
            let mut others: Vec<usize> =
                (0..target.len()).filter(|it| rank(it) != (true, true) || !sightings.is_empty()).collect();
            // A boolean is more likely a mask than the low bit of a number.
            others.sort_by_key(|other| (rank(other), ours.width == 1 && target[*other].width != 1));
            let candidates = others.into_iter().flat_map(|other| ways(ours, low, &target[other], other));
            let mut plausible = candidates.filter(|way| sightings.iter().all(|seen| seen.bears_out(index, low, way)));
            let dead = || vec![PhiPart { bits: dead_bits.min(ours.width - low), equals: None }];
            for part in plausible.next().unwrap_or_else(dead) {
                if let Some(of) = part.equals {
                    is_taken[of.index] = true;
                }
                low += part.bits;
                parts.push(part);
            }
        }
        relation.source.push(parts);
    }
    relation
}

/// The ways in which `theirs`, whose place is `index`, may hold the bits of `ours` from `low` up. The likeliest comes first.
fn ways(ours: &Phi, low: u32, theirs: &Phi, index: usize) -> Vec<Vec<PhiPart>> {
    let part = |bits, low| PhiPart { bits, equals: Some(PhiBits { index, low }) };
    let (lane, their_lane) = (ours.width / ours.lanes(), theirs.width / theirs.lanes());
    let mut ways = Vec::new();
    if ours.lanes() > 1 && their_lane > lane && low.is_multiple_of(lane) {
        let count = theirs.lanes().min((ours.width - low) / lane);
        ways.push((0..count).map(|number| part(lane, number * their_lane)).collect());
    }
    let most = (ours.width - low).min(theirs.width);
    let whole = vec![part(most, 0)];
    // A vector that has become one scalar of its width was cast.
    ways.insert(if theirs.lanes() == 1 && theirs.width >= ours.width { 0 } else { ways.len() }, whole);
    ways.extend([64, 32, 16, 8].into_iter().filter(|&bits| bits < most).map(|bits| vec![part(bits, 0)]));
    ways
}
