//! Runs of bytes, and which of them overlap.

use crate::Word;

/// The bytes from `start` to `start + last`.
#[derive(Clone, Copy)]
pub(in crate::machine) struct Span<'a> {
    pub start: Word<'a>,
    pub last: Word<'a>,
}

impl<'a> Span<'a> {
    /// `bytes` is not 0. More than fit in memory count as all of it.
    pub(in crate::machine) fn new(start: Word<'a>, bytes: u64) -> Self {
        let most = u128::MAX >> (128 - start.width().min(128));
        Span { start, last: start.like(most.min((bytes - 1).into())) }
    }

    pub(in crate::machine) fn overlaps(self, other: Self) -> Word<'a> {
        if self.start.width() != other.start.width() {
            return self.start.number(1, 0);
        }
        !self.last.ult(other.start - self.start) | !other.last.ult(self.start - other.start)
    }

    /// True where the widths differ, so that nothing is ruled out.
    pub(in crate::machine) fn lies_in(self, outer: Self) -> Word<'a> {
        if self.start.width() != outer.start.width() {
            return self.start.number(1, 1);
        }
        let offset = self.start - outer.start;
        !outer.last.ult(offset) & !(outer.last - offset).ult(self.last)
    }

    /// The first address and the last, if they are known and the span does not wrap around.
    fn bounds(self) -> Option<(u128, u128)> {
        let (start, last) = (self.start.known_number()?, self.last.known_number()?);
        let end = start.checked_add(last)?;
        let wraps = end.checked_shr(self.start.width()).is_some_and(|above| above != 0);
        (!wraps).then_some((start, end))
    }
}

/// Spans by their addresses, where those are known. So a concrete run need not compare each two.
pub(in crate::machine) struct SpanIndex {
    /// The first address of each short span, and its number.
    sorted: Vec<(u128, usize)>,
    others: Vec<usize>,
}

impl SpanIndex {
    const SHORT: u128 = 64;

    pub(in crate::machine) fn new<'a>(spans: impl IntoIterator<Item = Span<'a>>) -> SpanIndex {
        let mut index = SpanIndex { sorted: Vec::new(), others: Vec::new() };
        for (number, span) in spans.into_iter().enumerate() {
            match span.bounds().filter(|(start, end)| end - start < Self::SHORT) {
                Some((start, _)) => index.sorted.push((start, number)),
                None => index.others.push(number),
            }
        }
        index.sorted.sort_unstable();
        index
    }

    /// The numbers of all that may overlap `span`.
    pub(in crate::machine) fn near(&self, span: Span) -> impl Iterator<Item = usize> + use<'_> {
        let (start, end) = span.bounds().unwrap_or((0, u128::MAX));
        let first = self.sorted.partition_point(|&(other, _)| other < start.saturating_sub(Self::SHORT));
        let sorted = self.sorted[first..].iter().take_while(move |&&(other, _)| other <= end);
        sorted.map(|&(_, number)| number).chain(self.others.iter().copied())
    }
}
