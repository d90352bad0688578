//! A float that is narrower than its register needs ones above it, or else instructions take it for a NaN.
//!
//! Each write of that width puts them there, and so does a caller. They are not modelled, so code that could lack them is refused.

use mirtv_ir::target::{Control, File, Registers};
use mirtv_ir::{Function, Inst, Name, Op, RegFlags, RegOperand};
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
    for (index, block) in function.blocks.iter().enumerate() {
        // The width at which this block has last written each unit.
        let mut written: FxHashMap<Name, u32> = FxHashMap::default();
        for inst in &block.insts {
            let is_part = |read: View| match written.get(&read.unit) {
                Some(&whole) => read.bits < whole,
                None => index > 0 && all_writes.iter().any(|write| write.unit == read.unit && read.bits < write.bits),
            };
            if inst.reads().filter_map(|reg| view(function, reg)).any(is_part) || is_narrowing_copy(function, inst) {
                return true;
            }
            written.extend(inst.writes().filter_map(|reg| view(function, reg)).map(|write| (write.unit, write.bits)));
        }
    }
    false
}

fn is_narrowing_copy(function: &Function, inst: &Inst) -> bool {
    let registers = Registers::of(&function.target);
    let bits = |reg: &RegOperand| match reg.vreg() {
        Some(vreg) => {
            let class = function.reg(vreg).class.as_deref()?;
            let (_, bits) = registers.class(class, 1)?;
            bits.filter(|_| registers.file_of_class(class) == Some(File::Float))
        }
        None => Some(view(function, reg)?.bits),
    };
    let widths = || Some((bits(inst.defs.first()?)?, bits(inst.reads().next()?)?));
    inst.op() == Some(Op::Copy) && widths().is_some_and(|(to, from)| to < from)
}

/// Whether the target takes an argument, or hands on a float, at another width. A new call has registers of its own.
fn names_other_widths(source: &Function, target: &Function) -> bool {
    let ours = mentions(source);
    let has_other_width = |theirs: &Mention| {
        ours.iter().any(|our| our.view.unit == theirs.view.unit && our.view.bits != theirs.view.bits)
    };
    count_calls(target) <= count_calls(source) && mentions(target).difference(&ours).any(has_other_width)
}

/// An operand that names a float register. Whether it is written and whether it is implicit tell an argument from a result.
#[derive(PartialEq, Eq, Hash)]
struct Mention {
    view: View,
    is_written: bool,
    is_implicit: bool,
}

fn mentions(function: &Function) -> FxHashSet<Mention> {
    let mention = |reg: &RegOperand, is_written| {
        Some(Mention { view: view(function, reg)?, is_written, is_implicit: reg.flags.contains(RegFlags::IMPLICIT) })
    };
    let reads = function.insts().flat_map(Inst::reads).filter_map(|reg| mention(reg, false));
    let writes = function.insts().flat_map(Inst::writes).filter_map(|reg| mention(reg, true));
    reads.chain(writes).collect()
}

fn count_calls(function: &Function) -> usize {
    let control = |inst: &Inst| function.target.description().control(inst.opcode.name());
    function.insts().filter(|inst| matches!(control(inst), Some(Control::Call | Control::TailCall))).count()
}

/// The low bits of a float unit, which a physical register names.
#[derive(PartialEq, Eq, Hash)]
struct View {
    unit: Name,
    bits: u32,
}

fn view(function: &Function, reg: &RegOperand) -> Option<View> {
    let name = reg.physical_name().filter(|name| name.starts_with('f'))?;
    let registers = Registers::of(&function.target);
    let piece = registers.layout(name)?.pieces.remove(0);
    let bits = piece.bits()?;
    (registers.file_of_unit(&piece.unit) == Some(File::Float)).then_some(View { unit: piece.unit, bits })
}
