//! What every step of a check has at hand: the pair, the options and the time, and fresh tools made of those.

use mirtv_ir::{Function, Op};
use mirtv_semantics::Halt;

use crate::budget::Budget;
use crate::decide::cache::Cache;
use crate::decide::solver::Solver;
use crate::kernel::{Leniency, Proof, Prover};
use crate::pair::Pair;
use crate::search::sample::{is_sometimes_true, look_for};
use crate::stop::Stop;
use crate::terms::Terms;
use crate::{Engine, InternalError, Options, Verdict};

#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub options: &'a Options,
    pub cache: &'a Cache,
    pub pair: Pair<'a>,
    pub budget: Budget,
    pub leniency: Leniency,
}

impl<'a> Check<'a> {
    /// Does `work`, which counts the inputs that it tries, and makes a verdict of what stops it.
    pub(super) fn concluding(
        self,
        work: impl FnOnce(Self, &mut usize) -> Result<Verdict, Stop>,
    ) -> Result<Verdict, InternalError> {
        let mut tried = 0;
        match work(self, &mut tried) {
            Ok(verdict) => Ok(verdict),
            Err(Stop::Halt(Halt::Exhausted)) => Ok(self.undecided(tried)),
            Err(Stop::Halt(why)) => Ok(Verdict::Unsupported(why.to_string())),
            Err(Stop::Internal(error)) => Err(error),
        }
    }

    pub(super) fn with_leniency(self, leniency: Leniency) -> Self {
        Check { leniency, ..self }
    }

    /// With one part in `divisor` of the time that is left.
    pub(super) fn with_share(self, divisor: u32) -> Self {
        Check { budget: self.budget.share(divisor), ..self }
    }

    pub(super) fn is_direct(self) -> bool {
        self.options.engine == Engine::Direct
    }

    pub(super) fn terms(self) -> Terms {
        let terms = Terms::new(!self.is_direct(), self.budget);
        terms.graph.borrow_mut().narrow_width = is_widened(self.pair).then_some(32);
        terms
    }

    pub(super) fn prover(self) -> Prover<'a> {
        let mut solver = Solver::new(self.options, &self.pair.source.name, self.budget);
        solver.look_for = Some(look_for);
        Prover::new(solver, self.cache, is_sometimes_true)
    }

    pub(super) fn undecided(self, tried: usize) -> Verdict {
        let wanted = if self.budget.is_spent() { "time" } else { "time and memory" };
        Verdict::Unknown(format!("not decided in the {wanted} allowed; {tried} inputs were tried"))
    }
}

/// Whether the source computes on 32 bits, and the target only on 64.
pub(super) fn is_widened(pair: Pair) -> bool {
    let computes_on = |function: &Function, bits| {
        let is_arithmetic = |op| matches!(op, Op::Add | Op::Sub | Op::Mul | Op::SDiv | Op::UDiv | Op::ICmp);
        let insts = function.insts().filter(|inst| inst.op().is_some_and(is_arithmetic));
        let mut types = insts.filter_map(|inst| function.reg(inst.operands.last()?.vreg()?).ty);
        types.any(|ty| ty.element_bits() == bits)
    };
    computes_on(pair.source, 32) && computes_on(pair.target, 64) && !computes_on(pair.target, 32)
}

pub(super) fn is_miscompile(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Miscompile(_))
}

/// The only way to the verdict `proved`.
pub(super) fn verdict_of(_: Proof, is_vacuous: bool) -> Verdict {
    if is_vacuous { Verdict::Vacuous } else { Verdict::Proved }
}
