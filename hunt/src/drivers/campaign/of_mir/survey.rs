//! Lowers each opcode alone on each type, to learn which flags, opcodes and types are not worth generating.

use std::sync::Arc;
use std::time::Duration;

use mirtv_ir::{Flags, Function, Op, Type};
use mirtv_proofs::Verdict;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{MirPrograms, Program, features};
use crate::pipeline::with_timeout;
use crate::programs::cases::cases;
use crate::programs::form::optional_flags;
use crate::{Error, Types};

/// A campaign of fewer programs, or of less time, is over before a survey of all types would be.
const SHORT_COUNT: u64 = 4000;
const SHORT_TIME: Duration = Duration::from_secs(20);
/// Whether an output is modelled is known before any solving.
const GLANCE: Duration = Duration::from_millis(1);

/// The plainest case of an opcode on a type.
struct Probe {
    op: Op,
    ty: Type,
    program: Program,
}

impl MirPrograms<'_> {
    pub(super) fn survey(&mut self) -> Result<(), Error> {
        let stated = &self.campaign.generator;
        let glance = with_timeout(self.campaign.checker, GLANCE);
        let is_useful = |Program { source, lowered }: &Program| {
            lowered.as_ref().is_ok_and(|target| !matches!(glance.check(source, target), Ok(Verdict::Unsupported(_))))
        };

        // An opcode that is of no use on any plain type is left out altogether.
        let plain = plain_types(stated.types);
        let first = self.probe(stated.ops.as_slice(), &plain)?;
        let useful: FxHashSet<Op> = first.par_iter().filter(|it| is_useful(&it.program)).map(|it| it.op).collect();
        let ops = stated.ops.filter(|op| useful.contains(op) || first.iter().all(|probe| probe.op != *op));
        self.generator.ops = ops.unwrap_or_else(|| stated.ops.clone());

        let is_short = self.campaign.count.is_some_and(|count| count < SHORT_COUNT)
            || self.campaign.time.is_some_and(|time| time < SHORT_TIME);
        let rest: Vec<Type> = stated.types.grid().into_iter().filter(|ty| !is_short && !plain.contains(ty)).collect();
        let second = self.probe(self.generator.ops.as_slice(), &rest)?;
        for Probe { op, ty, program } in first.into_iter().chain(second) {
            // A float's lowering is modelled on one type, and a call of a library on the next.
            if program.lowered.is_err() || op.is_float() && !is_useful(&program) {
                Arc::make_mut(&mut self.generator.avoid).insert((op, ty));
            }
            if let Ok(target) = &program.lowered {
                self.familiar.extend(features(target));
            }
        }
        self.survey_flags()
    }

    /// Older releases cannot read the newer flags.
    fn survey_flags(&mut self) -> Result<(), Error> {
        let stated = &self.campaign.generator;
        for op in [Op::Or, Op::ZExt, Op::ICmp, Op::PtrAdd] {
            let flags = optional_flags(op) - Flags::NUW;
            let mut flagged: Vec<Function> = cases(stated, op, Type::scalar(stated.abi.word), 3, 0);
            flagged.retain(|case| case.insts().any(|inst| inst.flags.contains(flags)));
            if self.campaign.pipeline.lower(None, &flagged)?.iter().all(Result::is_err) {
                self.generator.flags -= flags;
            }
        }
        Ok(())
    }

    fn probe(&self, ops: &[Op], types: &[Type]) -> Result<Vec<Probe>, Error> {
        let pairs = ops.iter().flat_map(|&op| types.iter().map(move |&ty| (op, ty)));
        let case = |(op, ty)| Some(((op, ty), cases(&self.campaign.generator, op, ty, 1, 0).pop()?));
        let (pairs, sources): (Vec<_>, Vec<_>) = pairs.filter_map(case).unzip();
        let programs = self.lower_all(sources)?;
        Ok(pairs.into_iter().zip(programs).map(|((op, ty), program)| Probe { op, ty, program }).collect())
    }
}

fn plain_types(types: Types) -> Vec<Type> {
    let mut plain = vec![Type::scalar(32), Type::scalar(64)];
    if types != Types::Scalar {
        plain.extend([2, 4].map(|lanes| Type::vector(lanes, Type::scalar(32))));
    }
    plain
}
