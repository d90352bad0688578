//! Sources of choices. Programs are built from small decisions, which may come from a fuzzer's bytes, from a seed, or
//! from counting through them all.

use std::hash::Hasher;

use arbitrary::Unstructured;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Makes decisions. Callers put the plainest alternative first, so that a failing input shrinks to a plain program.
pub(crate) trait Dice {
    /// A number below `bound`, which must not be 0.
    fn below(&mut self, bound: usize) -> usize;

    /// As `below`, for a decision that is not worth enumerating, such as one lane of a shuffle mask.
    fn detail(&mut self, bound: usize) -> usize {
        self.below(bound)
    }
}

impl dyn Dice + '_ {
    /// The plainest answer is `false`.
    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    /// `items` must not be empty.
    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// `None`, with no roll, if there are no items.
    pub(crate) fn pick_from<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| self.pick(&items))
    }

    /// A [`Dice::detail`] as a `u32`, for a width, an amount or a lane.
    pub(crate) fn bits_below(&mut self, bound: u32) -> u32 {
        self.detail(bound as usize) as u32
    }
}

impl Dice for Unstructured<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.choose_index(bound).unwrap_or(0)
    }
}

/// A fuzzer's bytes, and after them numbers that depend on all of those. libFuzzer starts with a few bytes and is slow
/// to allow more, so without this it would spend minutes on the plainest programs.
pub(crate) struct Stretched<'a> {
    bytes: Unstructured<'a>,
    rest: Seeded,
}

impl Stretched<'_> {
    pub(crate) fn new(bytes: &[u8]) -> Stretched<'_> {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(bytes);
        Stretched { bytes: Unstructured::new(bytes), rest: Seeded::new(hasher.finish(), 0) }
    }
}

impl Dice for Stretched<'_> {
    fn below(&mut self, bound: usize) -> usize {
        if self.bytes.is_empty() { self.rest.below(bound) } else { self.bytes.below(bound) }
    }
}

/// The same numbers on every platform, for a seed and one of its streams.
pub(crate) struct Seeded(ChaCha8Rng);

impl Seeded {
    pub(crate) fn new(seed: u64, stream: u64) -> Seeded {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        Seeded(rng)
    }
}

impl Dice for Seeded {
    fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }
}

/// SplitMix64, which costs nothing to seed. It serves where each value has a seed of its own.
pub(crate) struct Quick(u64);

impl Quick {
    pub(crate) fn new(seed: u64) -> Quick {
        Quick(seed)
    }

    pub(crate) fn number(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    }
}

impl Dice for Quick {
    fn below(&mut self, bound: usize) -> usize {
        (self.number() % bound as u64) as usize
    }
}
