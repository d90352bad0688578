//! The cause of a failure on LLVM IR.
//!
//! It is named by the selector, the pass to blame, the kind of failure and the instructions that are left. All of
//! SelectionDAG is one pass, so there the instructions must tell the causes apart.

use std::collections::BTreeSet;
use std::slice;

use mirtv_frontend::syntax::Function;

use super::Cause;
use crate::Error;
use crate::pipeline::{Selector, Verify};
use crate::triage::finding::Finding;
use crate::triage::ir::judge::IrJudge;
use crate::triage::ir::marks::{class_name, marks, telling_classes};
use crate::triage::ir::reduce::reduce;
use crate::triage::symptom::Symptom;

/// Reduces `function`, which shows `symptom`, and writes its finding. `plainest` has only the options that the user stated.
pub(crate) fn investigate(
    judge: IrJudge,
    symptom: &Symptom,
    function: &Function,
    plainest: &Verify,
) -> Result<Cause, Error> {
    let function = reduce(judge, symptom, function)?;
    let verify = plainest_options(judge, symptom, &function, plainest)?;
    let classes = || Vec::from_iter(telling_classes(&function).into_iter().map(class_name));
    let (cause, marks) = match symptom {
        // Of most crashes a release build names only the pass, which for SelectionDAG says little.
        Symptom::Crash(gist) if gist.starts_with("in ") && judge.verify.isel == Selector::Dag => {
            ([vec![gist.clone()], classes()].concat(), marks(&function))
        }
        Symptom::Crash(gist) | Symptom::Refusal(gist) => (vec![gist.clone()], BTreeSet::new()),
        Symptom::Hang => (Vec::new(), BTreeSet::new()),
        _ => (classes(), marks(&function)),
    };
    let finding = Finding::of_ir(IrJudge { verify: &verify, ..judge }, symptom, &function, &cause)?;
    Ok(Cause { finding, marks })
}

/// Without the level, the CPU and each feature that the failure does not need.
fn plainest_options(
    judge: IrJudge,
    symptom: &Symptom,
    function: &Function,
    plainest: &Verify,
) -> Result<Verify, Error> {
    let still_fails = |verify: &Verify| -> Result<bool, Error> {
        let judge = IrJudge { verify, ..judge };
        Ok(*symptom != Symptom::Hang && judge.shows(symptom, &judge.compile(slice::from_ref(function))?[0]))
    };
    let mut best = judge.verify.clone();
    let mut offer = |change: &dyn Fn(&mut Verify)| -> Result<(), Error> {
        let mut verify = best.clone();
        change(&mut verify);
        if (verify.opt, &verify.target) != (best.opt, &best.target) && still_fails(&verify)? {
            best = verify;
        }
        Ok(())
    };
    offer(&|verify| verify.opt = plainest.opt)?;
    offer(&|verify| verify.target = plainest.target.clone())?;
    let features = judge.verify.target.features.as_deref().filter(|_| plainest.target.features.is_none());
    for dropped in features.into_iter().flat_map(|list| list.rsplit(',')) {
        offer(&|Verify { target, .. }| {
            let kept = Vec::from_iter(target.features.iter().flat_map(|it| it.split(',')).filter(|it| *it != dropped));
            target.features = (!kept.is_empty()).then(|| kept.join(",").into());
        })?;
    }
    Ok(best)
}
