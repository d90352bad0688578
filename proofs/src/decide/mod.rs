//! Deciding claims about terms: by gates, decision diagrams, polynomials, an SMT solver, or the cache of those.
//!
//! Trusted where it says that a claim holds. A model is replayed before anyone believes it.

pub(crate) mod algebra;
pub(crate) mod bitlevel;
pub(crate) mod cache;
mod floats;
pub(crate) mod key;
pub(crate) mod lemma;
pub(crate) mod shape;
mod smt;
pub(crate) mod solver;
