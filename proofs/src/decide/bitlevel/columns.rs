//! The column in which each bit of a lemma stands, if its sums are written out one under the other.
//!
//! A diagram that reads the bits column by column has to remember only the carries, however many sums there are.

use std::collections::VecDeque;

use mirtv_semantics::Prim;
use rustc_hash::{FxHashMap, FxHashSet};

use super::BitLemma;
use super::literal::Bit;
use crate::terms::graph::Term;

impl BitLemma<'_> {
    /// By gate. A bit that stands in several columns has the one in which the left side first has it.
    pub(super) fn columns(&mut self) -> FxHashMap<Bit, i64> {
        let (graph, lemma) = (self.blaster.graph, self.lemma);
        let mut columns = FxHashMap::default();
        let mut seen = FxHashSet::default();
        // Each with the column of its lowest bit. Tests wait until the words that they look at have had their place.
        let roots = lemma.sides().chain(lemma.conditions.iter().map(|&(condition, _)| condition));
        let mut waiting: VecDeque<(Term, i64)> = roots.map(|root| (root, 0)).collect();
        while let Some((term, column)) = waiting.pop_front() {
            let (whole, low) = graph.as_slice(term);
            let args = &graph[whole].args[..];
            if matches!(graph.prim(whole), None | Some(Prim::Mul | Prim::UDiv | Prim::SDiv)) {
                for (&bit, column) in self.blaster.bus(term).iter().zip(column..) {
                    columns.entry(bit.plain()).or_insert(column);
                }
            }
            let Some(prim) = graph.prim(whole).filter(|_| seen.insert(whole)) else { continue };
            let mut column = column - i64::from(low);
            for (place, &arg) in args.iter().enumerate() {
                let width = i64::from(graph[arg].width);
                match prim {
                    Prim::Eq | Prim::Ult | Prim::Slt => waiting.push_back((arg, column - width)),
                    Prim::Repeat(_) => waiting.push_back((arg, column)),
                    Prim::Ite if place == 0 => waiting.push_back((arg, column)),
                    _ => waiting.push_front((arg, column)),
                }
                column += if prim == Prim::Concat { width } else { 0 };
            }
        }
        columns
    }
}
