//! A float that is narrower than its register needs ones above it, or else instructions take it for a NaN.
//!
//! Each write of that width puts them there, and so does a caller. They are not modelled, so code that could lack them is refused.

use mirtv_ir::target::{Control, File, Registers};
use mirtv_ir::{Function, Inst, Name, Op, Reg, RegFlags, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Result, unsupported};

pub(super) fn check(source: &Function, target: &Function) -> Result<()> {
    if reads_part_of_a_float(source) || reads_part_of_a_float(target) || names_other_widths(source, target) {
        return unsupported("a float register that is read at another width than it was written, and may not be boxed");
    }
    Ok(())
}

fn reads_part_of_a_float(function: &Function) -> bool {
    let all_writes = Vec::from_iter(function.insts().flat_map(Inst::writes).filter_map(|reg| view(function, reg)));
    function.blocks.iter().enumerate().any(|(index, block)| {
        let mut written = FxHashMap::default();
        block.insts.iter().any(|inst| {
            let is_part = |(unit, bits): (Name, u32)| match written.get(&unit) {
                Some(&whole) => bits < whole,
                None => index > 0 && all_writes.iter().any(|(other, whole)| *other == unit && bits < *whole),
            };
            let reads_part = inst.reads().filter_map(|reg| view(function, reg)).any(is_part);
            written.extend(inst.writes().filter_map(|reg| view(function, reg)));
            reads_part || is_narrowing_copy(function, inst)
        })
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
    // Each with whether it is written and whether it is implicit, which tell an argument from a result.
    let views = |function: &Function| -> FxHashSet<((Name, u32), bool, bool)> {
        let of =
            |reg: &RegOperand, is_def| Some((view(function, reg)?, is_def, reg.flags.contains(RegFlags::IMPLICIT)));
        let reads = function.insts().flat_map(Inst::reads).filter_map(|reg| of(reg, false));
        reads.chain(function.insts().flat_map(Inst::writes).filter_map(|reg| of(reg, true))).collect()
    };
    let calls = |function: &Function| {
        let is_call = |inst: &&Inst| {
            matches!(function.target.description().control(inst.opcode.name()), Some(Control::Call | Control::TailCall))
        };
        function.insts().filter(is_call).count()
    };
    let ours = views(source);
    let has_other_width = |((unit, bits), ..): &((Name, u32), bool, bool)| {
        ours.iter().any(|((other, width), ..)| other == unit && width != bits)
    };
    calls(target) <= calls(source) && views(target).difference(&ours).any(has_other_width)
}

/// The unit and the width of a physical float register.
fn view(function: &Function, reg: &RegOperand) -> Option<(Name, u32)> {
    let (Reg::Physical(name), registers) = (&reg.reg, Registers::of(&function.target)) else { return None };
    let piece = registers.layout(name).filter(|_| name.starts_with('f'))?.pieces.remove(0);
    (registers.file_of_unit(&piece.unit) == Some(File::Float)).then_some((piece.unit.clone(), piece.bits()?))
}
