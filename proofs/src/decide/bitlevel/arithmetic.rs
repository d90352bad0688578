//! The circuits of sums, products and quotients. A number is its bits, the lowest first.

use super::gates::{Divider, Gates};
use super::literal::{Bit, FALSE, TRUE};

/// With no more inputs than this, all their values can be tried.
pub(super) const EXHAUSTED_BITS: usize = 16;
/// A remainder by a constant is a `Gate::Remainder` if its dividend is wider than this, among more inputs than can be
/// exhausted.
const MOST_EXACT_DIVIDEND: usize = 8;

impl Gates {
    /// `a + b + carry`, with `b` negated if `flip` is true, and the carry out.
    pub(super) fn ripple(&mut self, a: &[Bit], b: &[Bit], flip: bool, mut carry: Bit) -> (Vec<Bit>, Bit) {
        let digit = |(&x, &y): (&Bit, &Bit)| {
            let y = y.negated_if(flip);
            let (half, next) = (self.xor(x, y), self.majority(x, y, carry));
            self.xor(half, std::mem::replace(&mut carry, next))
        };
        (a.iter().zip(b).map(digit).collect(), carry)
    }

    /// The difference, and whether there was no borrow.
    fn subtract(&mut self, a: &[Bit], b: &[Bit]) -> (Vec<Bit>, Bit) {
        self.ripple(a, b, true, TRUE)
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
            let (total, _) = self.ripple(&sum[place..], &row, false, FALSE);
            sum[place..].copy_from_slice(&total);
        }
        sum
    }

    /// Booth's multiplication by a constant: a run of ones is the place above it, less its lowest place.
    pub(super) fn multiply_by_runs(&mut self, a: &[Bit], constant: &[Bit]) -> Vec<Bit> {
        let mut sum = vec![FALSE; a.len()];
        for (place, &bit) in constant.iter().enumerate() {
            if bit != place.checked_sub(1).map_or(FALSE, |below| constant[below]) {
                let subtracts = bit == TRUE;
                let (total, _) = self.ripple(&sum[place..], &a[..a.len() - place], subtracts, bit);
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
        let mut quotient = vec![FALSE; a.len()];
        let mut remainder = vec![FALSE; room];
        for place in (0..a.len()).rev() {
            // After k steps the remainder is below 2^k too, so its top bit is free.
            remainder.rotate_right(1);
            remainder[0] = a[place];
            let (reduced, fits) = self.subtract(&remainder, &b[..room]);
            remainder = self.select(fits, &reduced, &remainder);
            quotient[place] = fits;
        }
        let is_large = a.len() > MOST_EXACT_DIVIDEND && self.input_bits() > EXHAUSTED_BITS;
        if self.divider == Divider::Bounded && is_large && used.is_some() && b.iter().all(|&bit| bit.is_constant()) {
            remainder.iter().for_each(|&bit| self.forget_definition(bit));
            let (_, fits) = self.subtract(&remainder, &b[..room]);
            self.facts.push(!fits);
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
