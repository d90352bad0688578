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

    /// What a variable that is defined with no alignment gets, if its type is an integer, or a struct for `None`.
    pub fn preferred_align(self, integer_bits: Option<u64>) -> u64 {
        let (letter, width, default) = integer_bits.map_or(('a', 0, 8), |bits| ('i', self.listed_width(bits), 1));
        let entry = self.entries(letter).filter(|fields| fields[0] == width).last();
        entry.and_then(|fields| fields.get(2).or(fields.get(1)).map(|bits| bits / 8)).unwrap_or(default)
    }

    /// That of the narrowest listed integer that is as wide, else of the widest.
    fn listed_width(self, bits: u64) -> u64 {
        let widths = INTEGERS.iter().map(|&(width, _)| width).chain(self.entries('i').map(|fields| fields[0]));
        let widths: Vec<u64> = widths.collect();
        widths.iter().filter(|&&width| width >= bits).min().or(widths.iter().max()).map_or(64, |it| *it)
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

    /// A pointer's bits, and its alignment.
    pub fn pointer(self, space: u64) -> (u64, u64) {
        let of = |space: u64| self.entries('p').find(|fields| fields[0] == space && fields.len() > 2);
        of(space).or_else(|| of(0)).map_or((64, 8), |fields| (fields[1], fields[2] / 8))
    }

    /// From an entry such as `i64:64`.
    fn stated_align(self, letter: char, bits: u64) -> Option<u64> {
        Some(self.entries(letter).filter(|fields| fields[0] == bits).last()?.get(1)? / 8)
    }

    /// The numbers of each entry that starts with `letter`. One that is left out is 0.
    fn entries(self, letter: char) -> impl Iterator<Item = Vec<u64>> {
        let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse().ok() };
        let entries = self.0.split('-').take(limits::LAYOUT_ENTRIES);
        entries.filter_map(move |entry| entry.strip_prefix(letter)?.split(':').map(number).collect())
    }
}
