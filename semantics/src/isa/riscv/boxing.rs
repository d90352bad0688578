//! A float that is narrower than its register needs ones above it, or else instructions take it for a NaN.
//!
//! Each write of that width puts them there, and so does a caller. They are not modelled, so code that could lack them is refused.

use mirtv_ir::target::{Control, File, Registers};
use mirtv_ir::{Function, Inst, Name, Op, Reg, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Result, unsupported};

pub(super) fn check(source: &Function, target: &Function) -> Result<()> {
    if reads_part_of_a_float(source) || reads_part_of_a_float(target) || names_other_widths(source, target) {
        return unsupported("a float register that is read at another width than it was written, and may not be boxed");
    }
    Ok(())
}

fn reads_part_of_a_float(function: &Function) -> bool {
    let mut written = FxHashMap::default();
    function.insts().any(|inst| {
        let mut reads = inst.reads().filter_map(|reg| view(function, reg));
        let is_part = reads.any(|(unit, bits)| written.get(&unit).is_some_and(|&whole| bits < whole));
        written.extend(inst.writes().filter_map(|reg| view(function, reg)));
        if inst.is_return() {
            written.clear();
        }
        is_part || is_narrowing_copy(function, inst)
    })
}

fn is_narrowing_copy(function: &Function, inst: &Inst) -> bool {
    let registers = Registers::of(&function.target);
    let bits = |reg: &RegOperand| match reg.vreg() {
        Some(vreg) => {
            let class = function.reg(vreg).class.as_deref()?;
            registers.class(class, 1)?.1.filter(|_| registers.file_of_class(class) == Some(File::Float))
        }
        None => Some(view(function, reg)?.1),
    };
    let widths = || Some((bits(inst.defs.first()?)?, bits(inst.reads().next()?)?));
    inst.op() == Some(Op::Copy) && widths().is_some_and(|(to, from)| to < from)
}

/// Whether the target takes an argument, or hands on a float, at another width. A new call has registers of its own.
fn names_other_widths(source: &Function, target: &Function) -> bool {
    let views = |function: &Function| -> FxHashSet<(Name, u32)> {
        function
            .insts()
            .flat_map(|inst| inst.reads().chain(inst.writes()))
            .filter_map(|reg| view(function, reg))
            .collect()
    };
    let calls = |function: &Function| {
        let is_call = |inst: &&Inst| {
            matches!(function.target.description().control(inst.opcode.name()), Some(Control::Call | Control::TailCall))
        };
        function.insts().filter(is_call).count()
    };
    let ours = views(source);
    calls(target) <= calls(source)
        && views(target).difference(&ours).any(|(unit, _)| ours.iter().any(|(other, _)| other == unit))
}

/// The unit and the width of a physical float register.
fn view(function: &Function, reg: &RegOperand) -> Option<(Name, u32)> {
    let (Reg::Physical(name), registers) = (&reg.reg, Registers::of(&function.target)) else { return None };
    let piece = registers.layout(name).filter(|_| name.starts_with('f'))?.pieces.remove(0);
    (registers.file_of_unit(&piece.unit) == Some(File::Float)).then_some((piece.unit.clone(), piece.bits()?))
}
