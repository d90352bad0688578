//! Branches, selections and traps. `PseudoBR`, calls and returns are in the target's description.

use mirtv_ir::Pred;

use super::classes::{float, general};
use crate::Value;
use crate::isa::cpu::{Kind, Table, any_of, range};

/// In the order of LLVM's `RISCVCC::CondCode`.
const CONDITIONS: [(&str, Pred); 6] =
    [("EQ", Pred::Eq), ("NE", Pred::Ne), ("LT", Pred::Slt), ("GE", Pred::Sge), ("LTU", Pred::Ult), ("GEU", Pred::Uge)];

pub(super) fn add(table: &mut Table, xlen: u32) {
    let class = general(xlen);
    for (name, pred) in CONDITIONS {
        table.row(format!("B{name}"), [], [class.into(), class.into(), Kind::Block]).means(move |x| {
            let [a, b] = x.words()?;
            x.branch_if(a.compare(pred, b))
        });
    }
    let arms = [
        ("GPR", class, &[][..]),
        ("FPR16", float(16), &["zfhmin"]),
        ("FPR32", float(32), &["f"]),
        ("FPR64", float(64), &["d"]),
    ];
    for (name, arm, needs) in arms {
        let operands = [class.into(), class.into(), range(0..=5), arm.into(), arm.into()];
        table.needing(needs, |table| {
            table.row(format!("Select_{name}_Using_CC_GPR"), [arm], operands).means(|x| {
                let [a, b] = x.words()?;
                let (_, pred) = CONDITIONS[x.count()? as usize];
                let [then, otherwise] = x.values()?;
                x.give(Value::select(a.compare(pred, b), then, otherwise))
            });
        });
    }
    for name in ["PseudoBRIND", "PseudoBRINDNonX7", "PseudoBRINDX7"] {
        table.row(name, [], [class.into(), any_of([0])]).not_run(Table::IN_SWITCH).means(|x| {
            x.step.operand(1)?;
            x.step.branch_to_entry()
        });
    }
    for (name, generic) in [("UNIMP", "G_TRAP"), ("EBREAK", "G_DEBUGTRAP")] {
        table.bare(name, []).not_run(Table::TRAPS).means(move |x| x.step.trap_as(generic, &[]));
    }
}
