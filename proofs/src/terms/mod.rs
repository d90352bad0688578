//! The domain in which a function's values are terms: the graph, and the rewrites that keep it in normal form.
//!
//! Trusted. A rewrite that changes a term's value can make a proof wrong.

mod build;
mod floats;
pub(crate) mod graph;
mod node;
mod notes;
pub(crate) mod point;
pub(crate) mod rewrite;

use std::cell::{Cell, RefCell};

use graph::{Args, Graph, Term};
use mirtv_ir::FloatFormat;
use mirtv_semantics::{Bits, Domain, Offset, Prim, Symbol, Variable, Word};

use crate::budget::Budget;

/// The budget is looked at after so much work, counted in the arguments of operations.
const WORK_BETWEEN_LOOKS: usize = 8192;
/// Room for these is made at once, which spares a small function the growing of its tables.
const USUAL_TERMS: usize = 400;

pub(crate) struct Terms {
    pub graph: RefCell<Graph>,
    budget: Budget,
    /// How much work had been done at the last look at the budget.
    looked_at: Cell<usize>,
    gave_up: Cell<bool>,
}

impl Terms {
    pub(crate) fn new(rewrites: bool, budget: Budget) -> Terms {
        let mut graph = Graph::new(rewrites);
        graph.reserve(USUAL_TERMS);
        Terms { graph: graph.into(), budget, looked_at: 0.into(), gave_up: false.into() }
    }

    /// Whether the budget ran out while terms were built. Those built since then mean nothing.
    pub(crate) fn gave_up(&self) -> bool {
        self.gave_up.get()
    }

    pub(crate) fn word(&self, term: Term) -> Word<'_> {
        Word::new(self, term.0, self.graph.borrow()[term].width)
    }

    fn has_run_out(&self, graph: &Graph) -> bool {
        if !self.gave_up.get() && graph.work > self.looked_at.get() + WORK_BETWEEN_LOOKS {
            self.looked_at.set(graph.work);
            self.gave_up.set(self.budget.is_spent_with(graph.len()));
        }
        self.gave_up.get()
    }
}

pub(crate) fn term(word: Word) -> Term {
    Term(word.id())
}

impl Domain for Terms {
    fn constant(&self, bits: Bits) -> u32 {
        self.graph.borrow_mut().constant(bits).0
    }

    fn apply(&self, prim: Prim, args: &[u32]) -> u32 {
        let mut graph = self.graph.borrow_mut();
        // One instruction may be enormous. Once time is up, any term of the right width lets it finish quickly.
        if self.has_run_out(&graph) {
            let width = prim.width(args.iter().map(|&arg| graph[Term(arg)].width));
            return graph.number(width, 0).0;
        }
        graph.apply(prim, &args.iter().map(|&arg| Term(arg)).collect::<Args>()).0
    }

    fn variable(&self, variable: Variable, width: u32) -> u32 {
        self.graph.borrow_mut().variable(variable, width).0
    }

    fn call(&self, symbol: Symbol, argument: u32) -> u32 {
        self.graph.borrow_mut().call(symbol, Term(argument)).0
    }

    fn known(&self, word: u32) -> Option<Bits> {
        self.graph.borrow().known(Term(word)).cloned()
    }

    fn as_offset(&self, word: u32) -> Offset {
        let graph = self.graph.borrow();
        let number = |term| graph.known(term).and_then(Bits::to_u128);
        match (number(Term(word)), graph.as_offset(Term(word))) {
            (Some(offset), _) => Offset { base: None, offset },
            (_, Some((base, offset))) => Offset { base: Some(base.0), offset: number(offset).unwrap_or(0) },
            _ => Offset { base: Some(word), offset: 0 },
        }
    }

    fn note_number(&self, word: u32, format: FloatFormat, number: u32) {
        self.graph.borrow_mut().note_number(Term(word), format, Term(number));
    }

    fn as_number(&self, word: u32, format: FloatFormat) -> u32 {
        self.graph.borrow_mut().as_number(Term(word), format).0
    }

    fn is_exhausted(&self) -> bool {
        let mut graph = self.graph.borrow_mut();
        graph.work += 1;
        self.has_run_out(&graph)
    }
}
