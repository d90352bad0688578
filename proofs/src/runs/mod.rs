//! Runs of both functions in the interpreter: to look for a counterexample, to confirm one, and to describe it.
//!
//! Every `miscompile` comes from [`replay::replay`].

mod draw;
mod first_wrong;
pub(crate) mod replay;
pub(crate) mod trial;
mod violation;
pub(crate) mod witness;
