//! The only code that may state a problem, change it, or say that it holds.
//!
//! The search proposes, and the kernel checks. Its types have private fields, so the search can get one only by a step
//! that keeps the claim as strong as it was:
//!
//! | Step | Why it is sound |
//! |---|---|
//! | Assume what the source's lack of undefined behaviour implies | The problem excuses each input on which that is false |
//! | Drop the source's flags, or pick its undef and its NaNs | The source is left with fewer behaviours |
//! | Put other bits in place of a value of the source | An [`Agreement`] shows that they are the same where it is defined |
//! | Split the goals into [`Claim`]s | No two share a choice |
//! | Cut both functions into pieces, in an [`Induction`] | Each that is reached is proved from the invariant, and ends in it |
//! | Mark the target's poison, and spread it | That covers each value that the poison may have |
//!
//! A [`Proof`] comes only from an [`Agenda`] whose claims are all closed. Counterexamples need no kernel: each is replayed.

mod agreement;
mod carries;
mod choices;
mod claim;
mod goal;
mod guide;
mod induction;
mod problem;
mod prover;
mod splitting;
mod whole;

pub(crate) use agreement::{Agreement, Slices};
pub(crate) use choices::Picker;
pub(crate) use claim::{Agenda, Claim, Conclusion, PieceProof, Proof};
pub(crate) use goal::Goal;
pub(crate) use guide::Guide;
pub(crate) use induction::{Induction, Tactic, by_induction};
pub(crate) use problem::{Caveat, Problem};
pub(crate) use prover::Prover;
pub(crate) use whole::{Kernel, Leniency, Restriction};
