//! Whether an atomic access or a fence has become weaker, read from the instructions by a table of the oracle's own.

use mirtv_ir::{Function, Inst};
use mirtv_semantics::observe::{Callee, Event, Observation};

use super::same::{Same, demand};

/// Each ordering, and those that give all that it does.
const AT_LEAST: &[(&str, &[&str])] = &[
    ("unordered", &["monotonic", "acquire", "release", "acq_rel", "seq_cst"]),
    ("monotonic", &["acquire", "release", "acq_rel", "seq_cst"]),
    ("acquire", &["acq_rel", "seq_cst"]),
    ("release", &["acq_rel", "seq_cst"]),
    ("acq_rel", &["seq_cst"]),
];

struct Order<'f> {
    is_for_one_thread: bool,
    /// For an exchange, a second says what holds if it fails.
    orderings: Vec<&'f str>,
}

/// The two sides must have been found to have the same events otherwise.
pub(super) fn compare(source: (&Function, &Observation), target: (&Function, &Observation)) -> Same {
    for (ours, theirs) in orders(source).zip(orders(target)).filter_map(|(ours, theirs)| ours.zip(theirs)) {
        demand(ours.is_for_one_thread || !theirs.is_for_one_thread, "an atomic operation has a narrower scope")?;
        for (old, new) in ours.orderings.into_iter().zip(theirs.orderings) {
            let is_stronger = AT_LEAST.iter().any(|(weak, strong)| *weak == old && strong.contains(&new));
            demand(old == new || is_stronger, &format!("the ordering {old} has become {new}"))?;
        }
    }
    Ok(())
}

/// Of each atomic event. `None` for one that a call of the library stands for.
fn orders<'f>((function, run): (&'f Function, &'f Observation)) -> impl Iterator<Item = Option<Order<'f>>> {
    run.events.iter().filter_map(|event| match event {
        Event::Call(call) | Event::Relaxed(call) if matches!(call.callee, Callee::Atomic { .. }) => {
            Some(function.insts().nth(call.inst).and_then(order))
        }
        _ => None,
    })
}

fn order(inst: &Inst) -> Option<Order<'_>> {
    if let ("G_FENCE", [ordering, scope]) = (inst.opcode.name(), inst.explicit()) {
        let names = [(4, "acquire"), (5, "release"), (6, "acq_rel"), (7, "seq_cst")];
        let (_, name) = names.into_iter().find(|(number, _)| ordering.imm() == Some(*number))?;
        return Some(Order { is_for_one_thread: scope.imm() == Some(0), orderings: vec![name] });
    }
    let text = inst.memory.first()?.atomic.as_deref()?;
    let orderings = text.split_whitespace().filter(|word| !word.starts_with("syncscope")).collect();
    Some(Order { is_for_one_thread: text.contains("\"singlethread\""), orderings })
}
