//! Making extensions by zeros or by the sign, and seeing them in a term.

use crate::terms::graph::{Graph, Term};

/// `width` is more than the term has.
pub(super) fn extended(g: &mut Graph, term: Term, width: u32, signed: bool) -> Term {
    let own = g[term].width;
    let fill = if signed { g.slice(term, own - 1, 1) } else { g.number(1, 0) };
    let high = g.repeat(fill, width - own);
    g.concat(&[term, high])
}

/// The least width, 2 or more, from which both terms are extended.
pub(super) fn significant_bits(g: &mut Graph, terms: &[Term], signed: bool) -> u32 {
    let width = g[terms[0]].width;
    let [first, second] = [terms[0], terms[1]].map(|term| width_before_extension(g, term, signed).unwrap_or(width));
    first.max(second).max(2).min(width)
}

fn width_before_extension(g: &mut Graph, term: Term, signed: bool) -> Option<u32> {
    let (width, top) = (g[term].width, *g.parts(term).last()?);
    let run = match g.known(top) {
        Some(bits) if signed || !bits.bit(bits.width() - 1) => {
            (0..bits.width()).rev().take_while(|&at| bits.bit(at) == bits.bit(bits.width() - 1)).count() as u32
        }
        None if signed => g.as_repeat(top).map(|_| g[top].width)?,
        _ => 0,
    };
    // A sign bit that is the top of the part below need not be counted twice.
    let is_continued =
        signed && run > 0 && run < width && g.slice(term, width - run - 1, 1) == g.slice(term, width - 1, 1);
    Some((width - run + u32::from(signed && !is_continued)).min(width))
}
