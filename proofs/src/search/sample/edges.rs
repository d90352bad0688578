//! The dividends at which a product that stands for a quotient by a constant goes wrong, if it does at any.
//!
//! They lie beside the first and the last multiple of the divisor. A multiplier that is off by one may be wrong for just
//! one dividend in a billion, which no random sample meets.

use mirtv_semantics::Prim;

use crate::bits::mask;
use crate::terms::graph::{Graph, Term};

/// Five edges, with either sign.
pub(super) const EDGES: usize = 10;

/// What some bits of a term must be for a dividend to be at each of its edges.
#[derive(Clone)]
pub(super) struct Pin {
    bits: u128,
    values: [u128; EDGES],
}

impl Pin {
    pub(super) fn apply(&self, edge: usize, value: u128) -> u128 {
        value & !self.bits | self.values[edge] & self.bits
    }
}

/// If `term` is a quotient by a constant, a pin for each term that its dividend is put together from.
pub(super) fn pins(graph: &Graph, term: Term) -> Option<Vec<(Term, Pin)>> {
    let prim = graph.prim(term).filter(|prim| matches!(prim, Prim::UDiv | Prim::SDiv))?;
    let ([dividend, divisor], width) = (graph.as_op(term, prim)?, graph[term].width);
    let divisor = graph.known(divisor)?.to_u128().filter(|&divisor| divisor != 0 && width <= 128)?;
    let parts = graph.parts(dividend);
    let zeros = graph.high_zeros(dividend);
    let is_signed = prim == Prim::SDiv;
    let divisor = if is_signed { divisor.min(divisor.wrapping_neg() & mask(width)) } else { divisor };
    let largest = mask(width).checked_shr(zeros.max(is_signed.into()))?;
    let edges: [u128; EDGES] = std::array::from_fn(|edge| {
        let is_negative = is_signed && edge % 2 == 1;
        let most = largest + u128::from(is_negative);
        let last = most / divisor * divisor;
        let magnitude = [divisor - 1, divisor, last.saturating_sub(1), last, most][edge / 2];
        if is_negative { magnitude.wrapping_neg() } else { magnitude }
    });
    let mut pins = Vec::new();
    let mut start = 0;
    for part in parts {
        let (whole, low) = graph.as_slice(part);
        let count = graph[part].width;
        if graph[whole].width <= 128 {
            pins.push((whole, Pin { bits: mask(count) << low, values: edges.map(|edge| edge >> start << low) }));
        }
        start += count;
    }
    Some(pins)
}
