//! The values that samples give to variables and memory: random, but steered to where behaviour is defined and changes.

use std::hash::BuildHasher;

use fastrand::Rng;
use mirtv_ir::FloatFormat;
use mirtv_semantics::{Bits, Prim, Symbol};
use rustc_hash::FxBuildHasher;

use super::edges::{self, EDGES};
use super::{BATCH, Column, Obedience, Sampler, floats};
use crate::bits::{cleared, mask};
use crate::terms::graph::{Graph, Term};

impl Sampler {
    /// Forgets all values, and steers the next ones towards making `conditions` true.
    /// Random amounts and indices are nearly always out of range, and would test nothing.
    pub(crate) fn restart(&mut self, graph: &Graph, conditions: impl IntoIterator<Item = Term>, obedience: Obedience) {
        self.zeros.clear();
        self.sides.clear();
        self.pins.clear();
        self.constants.clear();
        self.formats.clone_from(&graph.floats.formats);
        self.ignores_poison = false;
        for condition in conditions {
            self.constants.extend(graph.known(condition).and_then(Bits::to_u128));
            for (leaf, pin) in edges::pins(graph, condition).into_iter().flatten() {
                self.pins.entry(leaf).or_default().push(pin);
            }
            if let Some([part, _]) = graph.as_op(condition, Prim::Eq).filter(|&[_, zero]| graph.is_zero(zero)) {
                let (whole, low) = graph.as_slice(part);
                self.zeros.entry(whole).or_default().push((low, graph[part].width));
                for (operand, side) in graph.as_op::<2>(whole, Prim::And).into_iter().flatten().zip([false, true]) {
                    self.sides.extend(graph.parts(operand).iter().map(|&part| (graph.atom(part), side)));
                }
            }
        }
        // The target's undefs are what a choice is likely to become.
        if let Some((_, &side)) = self.sides.iter().find(|(leaf, _)| graph[**leaf].has_choice) {
            for &undef in &self.ones {
                self.sides.entry(undef).or_insert(side);
            }
        }
        self.obedience = obedience;
        self.next_round();
    }

    /// Equal addresses hold equal bytes. In some samples memory is mostly zeros and ones, as padding and indices need.
    pub(super) fn byte(&self, symbol: Symbol, address: u128, sample: usize) -> u128 {
        let rng_at =
            |address: u128| Rng::with_seed(FxBuildHasher.hash_one((self.memory_seed, symbol, address, sample)));
        if let Some(format) = self.format_of(sample).filter(|_| sample % 4 != 3) {
            let offset = address % u128::from(format.bits() / 8);
            return floats::float(&mut rng_at(address - offset), format, &self.formats) >> (8 * offset) & 0xff;
        }
        let mut rng = rng_at(address);
        if sample % 4 == 3 { u128::from(rng.u8(..4) == 0) } else { rng.u8(..).into() }
    }

    /// Gives a leaf its column.
    pub(super) fn draw(&mut self, term: Term, width: u32) {
        let ranges = self.zeros.get(&term).cloned().unwrap_or_default();
        if width > 128 {
            let one = |sample| {
                let mut value = Bits::from_fn(width, || self.word(128, sample));
                for &(low, count) in ranges.iter().filter(|_| self.rng.u8(..4) < self.obedience as u8) {
                    value = cleared(&value, low, count);
                }
                value
            };
            let values = (0..BATCH).map(one).collect();
            return self.set_wide(term, values);
        }
        let (side, is_ones) = (self.sides.get(&term).copied(), self.ones.contains(&term));
        let old = self.kept.as_ref().and_then(|(kept, columns)| Some((**kept, *columns.get(&term)?)));
        let mut column: Column = std::array::from_fn(|sample| {
            // A whole sample obeys or not, mostly, so that long chains of conditions hold together.
            let obeys = |rng: &mut Rng| {
                self.obedience == Obedience::Always || sample % 2 == 0 || rng.u8(..4) < self.obedience as u8
            };
            let mut rng = self.rng.fork();
            let cleared =
                ranges.iter().filter(|_| obeys(&mut rng)).fold(0, |all, &(low, count)| all | mask(count) << low);
            if is_ones && side.is_none() && sample % 2 == 1 {
                return mask(width);
            }
            // The same in each byte, so that it does not matter which slices meet.
            let half = u128::MAX / 0xff * u128::from((sample as u8).wrapping_mul(0x9d) ^ 0x5a);
            let allowed = side.filter(|_| obeys(&mut rng)).map_or(u128::MAX, |side| if side { half } else { !half });
            self.word(width, sample) & mask(width) & !cleared & allowed
        });
        for &(end, _) in
            ranges.iter().filter(|(end, _)| self.obedience == Obedience::Always && (1..=8).contains(&(end % 16)))
        {
            spread(&mut self.rng, &mut column, end - end % 16, end % 16);
        }
        if let Some((kept, old)) = old {
            (0..BATCH).filter(|&sample| kept[sample] != 0).for_each(|sample| column[sample] = old[sample]);
        }
        if let Some(pins) = self.pins.get(&term) {
            // Where pins overlap the last one counts, and which that is changes from round to round.
            for pin in pins.iter().cycle().skip(self.memory_seed as usize % pins.len()).take(pins.len()) {
                let samples = column[BATCH / 4..][..EDGES].iter_mut().enumerate();
                samples.for_each(|(edge, value)| *value = pin.apply(edge, *value));
            }
        }
        self.set(term, column);
    }

    /// What most inputs of a sample are floats of, if they are.
    fn format_of(&self, sample: usize) -> Option<FloatFormat> {
        let has_floats = !self.formats.is_empty() && (BATCH / 8..BATCH - 4).contains(&sample);
        has_floats.then(|| self.formats[(sample ^ self.memory_seed as usize) % self.formats.len()])
    }

    /// Mostly floats of `format`, and at times those of another, a neighbour of another value, or none.
    #[cold]
    fn floats(&mut self, format: FloatFormat, width: u32, sample: usize) -> Option<u128> {
        let (rng, formats) = (&mut self.rng, &self.formats);
        Some(match (width >= 16).then(|| rng.u8(..16))? {
            0..=2 => return None,
            3 | 4 if !self.columns.is_empty() => {
                let other = self.columns[rng.usize(..self.columns.len())][sample];
                floats::near(rng, format, other, width)
            }
            5 => {
                let other = formats[rng.usize(..formats.len())];
                floats::packed(rng, other, formats, width)
            }
            _ => floats::packed(rng, format, formats, width),
        })
    }

    /// Some samples are all random, which tells terms apart. The others mix in values at which behaviour changes.
    fn word(&mut self, width: u32, sample: usize) -> u128 {
        if let Some(float) = self.format_of(sample).and_then(|format| self.floats(format, width, sample)) {
            return float;
        }
        let rng = &mut self.rng;
        if self.obedience == Obedience::Mostly && sample >= BATCH - 2 {
            // Few flags fail on zeros, and few divisions on ones.
            return (sample % 2) as u128;
        }
        match if sample < BATCH / 4 { u8::MAX } else { rng.u8(..16) } {
            0 | 1 => 0,
            2 => u128::MAX,
            3 => rng.u128(..4),
            4 => rng.u128(..72),
            5 => 1 << rng.u32(..width),
            6 => mask(rng.u32(1..=width)),
            7 => (1u128 << (width - 1)).wrapping_sub(rng.u128(..2)),
            8 if !self.constants.is_empty() => {
                self.constants[rng.usize(..self.constants.len())].wrapping_add(rng.u128(..3)).wrapping_sub(1)
            }
            9 if !self.columns.is_empty() => self.columns[rng.usize(..self.columns.len())][sample],
            _ => u128::from(rng.u64(..)) << 64 | u128::from(rng.u64(..)),
        }
    }
}

/// Spreads some bits evenly over their range, so that an index meets each lane, and an amount each word.
fn spread(rng: &mut Rng, column: &mut Column, low: u32, width: u32) {
    let mut values: Column = std::array::from_fn(|step| match (step as u128) << width.saturating_sub(BATCH.ilog2()) {
        value if value % 32 == 0 => value,
        value => value + rng.u128(..=mask(width) / BATCH as u128),
    });
    rng.shuffle(&mut values);
    let bits = mask(width) << low;
    column.iter_mut().zip(values).for_each(|(old, value)| *old = *old & !bits | value << low & bits);
}
