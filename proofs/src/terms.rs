//! The domain in which a function's values are terms.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use mirtv_semantics::{Bits, Domain, Prim, Variable, Word};

use crate::graph::{Args, Graph, Term};

/// A graph past this size is given up, as if out of time.
const MOST_NODES: usize = 8_000_000;

pub(crate) struct Terms {
    pub graph: RefCell<Graph>,
    deadline: Instant,
    /// The graph's size when the clock was last read.
    checked_at: Cell<usize>,
    gave_up: Cell<bool>,
}

impl Terms {
    pub(crate) fn new(rewrites: bool, deadline: Instant) -> Terms {
        Terms { graph: Graph::new(rewrites).into(), deadline, checked_at: 0.into(), gave_up: false.into() }
    }

    pub(crate) fn gave_up(&self) -> bool {
        self.gave_up.get()
    }

    pub(crate) fn word(&self, term: Term) -> Word<'_> {
        Word::new(self, term.0, self.graph.borrow()[term].width)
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
        if self.gave_up.get() || graph.len() > self.checked_at.get() + 4096 && self.has_run_out(graph.len()) {
            let width = prim.width(args.iter().map(|&arg| graph[Term(arg)].width));
            return graph.number(width, 0).0;
        }
        graph.apply(prim, &args.iter().map(|&arg| Term(arg)).collect::<Args>()).0
    }

    fn variable(&self, variable: Variable, width: u32) -> u32 {
        self.graph.borrow_mut().variable(variable, width).0
    }

    fn initial_byte(&self, space: u32, address: u32) -> u32 {
        self.graph.borrow_mut().byte(space, Term(address)).0
    }

    fn known(&self, word: u32) -> Option<Bits> {
        self.graph.borrow().known(Term(word)).cloned()
    }

    fn out_of_time(&self) -> bool {
        self.gave_up.get() || self.has_run_out(self.graph.borrow().len())
    }
}

impl Terms {
    fn has_run_out(&self, nodes: usize) -> bool {
        self.checked_at.set(nodes);
        self.gave_up.set(nodes > MOST_NODES || Instant::now() > self.deadline);
        self.gave_up.get()
    }
}
