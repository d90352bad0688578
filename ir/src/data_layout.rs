//! The alignments that a data layout of LLVM's gives to types. All are in bytes.

use crate::limits;

/// The widths that every layout lists, and their default alignments.
const INTEGERS: [(u64, u64); 5] = [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)];

/// A string such as `e-p:32:32-i64:64`. What it leaves out has LangRef's default.
#[derive(Clone, Copy)]
pub struct DataLayout<'a>(pub &'a str);

impl DataLayout<'_> {
    pub fn integer_align(self, bits: u64) -> u64 {
        let width = self.listed_width(bits);
        let by_default = INTEGERS.iter().find(|&&(listed, _)| listed == width).map(|&(_, align)| align);
        self.stated_align('i', width).or(by_default).unwrap_or(1)
    }

    /// What an integer variable that is defined with no alignment gets.
    pub(crate) fn preferred_integer_align(self, bits: u64) -> u64 {
        self.preferred_align('i', self.listed_width(bits)).unwrap_or(1)
    }

    /// The same for a struct.
    pub(crate) fn preferred_struct_align(self) -> u64 {
        self.preferred_align('a', 0).unwrap_or(8)
    }

    /// That of the narrowest listed integer that is as wide, else of the widest.
    fn listed_width(self, bits: u64) -> u64 {
        let widths = INTEGERS.iter().map(|&(width, _)| width).chain(self.entries('i').map(|fields| fields[0]));
        let widths: Vec<u64> = widths.collect();
        let narrowest_that_fits = widths.iter().filter(|&&width| width >= bits).min();
        narrowest_that_fits.or(widths.iter().max()).copied().unwrap_or(64)
    }

    pub fn float_align(self, bits: u64) -> u64 {
        self.stated_align('f', bits).unwrap_or(bits / 8)
    }

    pub fn vector_align(self, bits: u64) -> u64 {
        self.stated_align('v', bits).unwrap_or(bits.div_ceil(8).next_power_of_two())
    }

    /// The least of a struct that is not packed.
    pub fn struct_align(self) -> u64 {
        self.stated_align('a', 0).unwrap_or(1)
    }

    pub fn pointer_align(self, space: u64) -> u64 {
        let (_, align) = self.pointer(space);
        align
    }

    /// A pointer's bits, and its alignment.
    pub(crate) fn pointer(self, space: u64) -> (u64, u64) {
        let of = |space: u64| self.entries('p').find(|fields| fields[0] == space && fields.len() > 2);
        of(space).or_else(|| of(0)).map_or((64, 8), |fields| (fields[1], fields[2] / 8))
    }

    /// From an entry such as `i64:64`.
    fn stated_align(self, letter: char, bits: u64) -> Option<u64> {
        let [_, align, ..] = self.entry(letter, bits)?[..] else { return None };
        Some(align / 8)
    }

    /// From an entry such as `i8:8:32`, or else as [`Self::stated_align`].
    fn preferred_align(self, letter: char, bits: u64) -> Option<u64> {
        match self.entry(letter, bits)?[..] {
            [_, _, align, ..] | [_, align] => Some(align / 8),
            _ => None,
        }
    }

    /// The last one for a width.
    fn entry(self, letter: char, bits: u64) -> Option<Vec<u64>> {
        self.entries(letter).filter(|fields| fields[0] == bits).last()
    }

    /// The numbers of each entry that starts with `letter`. One that is left out is 0.
    fn entries(self, letter: char) -> impl Iterator<Item = Vec<u64>> {
        let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse().ok() };
        let entries = self.0.split('-').take(limits::LAYOUT_ENTRIES);
        entries.filter_map(move |entry| entry.strip_prefix(letter)?.split(':').map(number).collect())
    }
}
