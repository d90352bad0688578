//! Masks, indices, and vectors that are made of scalars.

use mirtv_frontend::syntax::{Operand, Operation, Type, Value};
use mirtv_ir::Op;

use super::builder::IrBuilder;
use super::constants::integer;
use super::types::bits;

impl IrBuilder<'_> {
    /// For a shuffle of two vectors of `from` lanes. Most are what some instruction does, or miss that by one lane.
    pub(super) fn mask(&mut self, from: u32, lanes: u32) -> Vec<Option<u32>> {
        let shape = self.dice.below(12);
        let start = self.dice.bits_below(2 * from);
        let odd = self.dice.bits_below(2);
        let group = self.dice.pick(&[2, 2, 4, 8]);
        let mut mask: Vec<Option<u32>> = Vec::new();
        for at in 0..lanes {
            let lane = match shape {
                // A splat, a run, one half, and a reversal within groups.
                0 => start,
                1 => start + at,
                2 => odd * lanes + at,
                3 => at ^ (group - 1),
                // A zip, an unzip, a transposition, and a blend.
                4 => odd * from / 2 + at / 2 + at % 2 * from,
                5 => group * at + odd,
                6 => (at & !1) + odd + at % 2 * from,
                7 => at + self.dice.bits_below(2) * from,
                // An extension in place, and a rotation within groups.
                8 if at % group == 0 => at / group,
                8 => from + at,
                9 => at - at % group + (at + start) % group,
                // Any lane of the first vector, or of either.
                10 => self.dice.bits_below(from),
                _ => self.dice.bits_below(2 * from),
            };
            mask.push(Some(lane % (2 * from)));
        }
        if self.dice.one_in(4) {
            mask[self.dice.below(lanes as usize)] = Some(self.dice.bits_below(2 * from));
        }
        if self.dice.one_in(3) {
            mask.iter_mut().filter(|_| self.dice.one_in(4)).for_each(|lane| *lane = None);
        }
        mask
    }

    pub(super) fn lane_index(&mut self, lanes: u32) -> Operand {
        if !self.dice.one_in(8) {
            return integer(32, self.dice.bits_below(lanes));
        }
        let width = self.dice.pick(&[32, 32, 64, 8]);
        self.value(&Type::Int(width))
    }

    pub(super) fn splat(&mut self, lane: Operand, ty: &Type) -> Option<Operand> {
        let nothing = Operand::new(ty.clone(), Value::Poison);
        let first = self.insert(nothing.clone(), lane, 0);
        Some(self.shuffle(first, nothing, vec![Some(0); ty.lanes()? as usize]))
    }

    /// Of scalars, constants, neighbouring loads, or the lanes of one other vector.
    pub(super) fn build_vector(&mut self, ty: &Type) -> Option<Operand> {
        let lanes = ty.lanes().filter(|lanes| *lanes <= 8)?;
        let element = ty.element();
        let letter = self.dice.pick(&["U", "W", "N"]);
        let other = self.palette.related(self.dice, letter, ty).filter(|_| matches!(element, Type::Int(_)));
        let origin = self.dice.one_in(2).then(|| self.value(other.as_ref().unwrap_or(ty)));
        let place = (self.allows(Op::Load) && self.dice.one_in(3)).then(|| self.place());
        let mut vector = Operand::new(ty.clone(), if self.dice.one_in(4) { Value::Zero } else { Value::Poison });
        for (at, from) in (0..).zip(self.mask(lanes, lanes)) {
            let Some(from) = from else { continue };
            let lane = match (&origin, &place) {
                _ if self.dice.one_in(8) => self.constant(element),
                (Some(origin), _) => self.converted_lane(origin, from, element)?,
                (_, Some(place)) => self.load(&place.after(from, element), element),
                _ => self.value(element),
            };
            vector = self.insert(vector, lane, at);
        }
        Some(vector)
    }

    fn converted_lane(&mut self, vector: &Operand, at: u32, ty: &Type) -> Option<Operand> {
        let lane = self.extract(vector, at % vector.ty.lanes()?);
        let is_wider = bits(&lane.ty) > bits(ty);
        let cast = if is_wider { Op::Trunc } else { self.dice.pick(&[Op::ZExt, Op::ZExt, Op::SExt]) };
        Some(self.cast(cast, lane, ty))
    }

    pub(super) fn extract(&mut self, vector: &Operand, at: u32) -> Operand {
        self.emit(vector.ty.element(), Operation::Listed(Op::ExtractVectorElt), vec![vector.clone(), integer(32, at)])
    }

    fn insert(&mut self, vector: Operand, lane: Operand, at: u32) -> Operand {
        self.emit(&vector.ty.clone(), Operation::Listed(Op::InsertVectorElt), vec![vector, lane, integer(32, at)])
    }
}
