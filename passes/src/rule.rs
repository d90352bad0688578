//! A rule as a user writes it: a name, opcodes and an action.

use std::sync::Arc;

use mirtv_ir::{Op, VReg};

use crate::{Builder, Pass};

/// A named rewrite of one instruction, for [`Lowering::with_rule`](crate::Lowering::with_rule).
///
/// The action reads the instruction from the [`Builder`], builds its replacement there, and returns the registers
/// that stand for its results, or `None` to leave it to the next rule. What it builds need not be legal: the
/// legalizer goes on with it.
#[derive(Clone)]
pub struct Rule {
    pub(crate) pass: Pass,
    pub(crate) ops: Vec<Op>,
    pub(crate) name: &'static str,
    pub(crate) action: Action,
}

impl Rule {
    /// A rule of the legalizer for each of `ops`.
    pub fn new<R: Outcome>(
        name: &'static str,
        ops: &[Op],
        action: impl Fn(&Builder) -> R + Send + Sync + 'static,
    ) -> Rule {
        Rule { pass: Pass::Legalizer, ops: ops.to_vec(), name, action: erase(action) }
    }

    /// The same rule, run by the combiner instead.
    pub fn in_combiner(self) -> Rule {
        Rule { pass: Pass::Combiner, ..self }
    }
}

/// What an action may return: a register for each result of the instruction, or an `Option` of that.
pub trait Outcome {
    fn into_results(self) -> Option<Vec<VReg>>;
}

impl Outcome for () {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(Vec::new())
    }
}

impl Outcome for VReg {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(vec![self])
    }
}

impl<const N: usize> Outcome for [VReg; N] {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(self.to_vec())
    }
}

impl Outcome for Vec<VReg> {
    fn into_results(self) -> Option<Vec<VReg>> {
        Some(self)
    }
}

impl<T: Outcome> Outcome for Option<T> {
    fn into_results(self) -> Option<Vec<VReg>> {
        self?.into_results()
    }
}

pub(crate) type Action = Arc<dyn Fn(&Builder) -> Option<Vec<VReg>> + Send + Sync>;

pub(crate) fn erase<R: Outcome>(action: impl Fn(&Builder) -> R + Send + Sync + 'static) -> Action {
    Arc::new(move |b| action(b).into_results())
}
