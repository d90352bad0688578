//! Refuses a pair whose verdict may rest on physical registers that we know nothing of.
//!
//! The machine takes each such name for a register of its own, as wide as its use. Whether two really overlap does not
//! matter while both functions read before they write, read the same ones, and make the same writes in the same order.

use std::collections::BTreeSet;

use mirtv_ir::target::{Registers, Role};
use mirtv_ir::{Function, Name, Reg, RegFlags, RegOperand};

use crate::{Result, unsupported};

/// `units_are_known` says that opaque units do not overlap, so that only their widths are in question.
pub(super) fn check(registers: Registers, units_are_known: bool, source: &Function, target: &Function) -> Result<()> {
    let [source, target] = [source, target].map(|function| Usage::of(registers, function));
    let written = |usage: &Usage| usage.writes.iter().map(|write| write.name.clone()).collect::<BTreeSet<Name>>();
    let (by_source, by_target) = (written(&source), written(&target));
    if let Some(name) = by_target.iter().find(|name| !by_source.contains(*name) && target.reads.contains(*name)) {
        return unsupported(format!("saving and restoring ${name}, whose width is not known"));
    }
    if units_are_known || fault!(OpaqueNeverAlias) {
        return Ok(());
    }
    let only_target_reads = target.reads.difference(&source.reads);
    let clash = source
        .read_after_write()
        .or_else(|| target.read_after_write())
        .or_else(|| first_overlap(only_target_reads, source.reads.iter()))
        .or_else(|| {
            let in_one_block = |usage: &Usage| usage.writes.iter().all(|write| write.block == usage.writes[0].block);
            let same_order =
                source.writes.iter().map(|write| &write.name).eq(target.writes.iter().map(|write| &write.name));
            let all = by_source.union(&by_target);
            let is_harmless = same_order && in_one_block(&source) && in_one_block(&target);
            first_overlap(all.clone(), all).filter(|_| !is_harmless)
        });
    clash.map_or(Ok(()), |(a, b)| unsupported(format!("the registers ${a} and ${b}, which may overlap on this target")))
}

/// The opaque registers that a function names.
#[derive(Default)]
struct Usage {
    reads: BTreeSet<Name>,
    /// Those that may be read after some register has been written.
    late_reads: BTreeSet<Name>,
    /// In layout order.
    writes: Vec<Write>,
}

struct Write {
    name: Name,
    block: usize,
}

impl Usage {
    fn of(registers: Registers, function: &Function) -> Usage {
        let opaque = |reg: &RegOperand| {
            let Reg::Physical(name) = &reg.reg else { return None };
            let layout = registers.layout(name)?;
            (layout.width().is_none() && layout.pieces[0].role != Role::Zero).then(|| name.clone())
        };
        let names_entry = |operand: &mirtv_ir::Operand| *operand == mirtv_ir::Operand::Block(function.blocks[0].id);
        let mut branches = function.insts().filter(|inst| !inst.is_phi());
        let entry_runs_once = !branches.any(|inst| inst.operands.iter().any(names_entry));
        let mut usage = Usage::default();
        for (block, body) in function.blocks.iter().enumerate() {
            // What a return names is observed as it is at the end, like all that is written.
            for inst in body.insts.iter().filter(|inst| !inst.is_debug() && !inst.is_return()) {
                for name in inst.reads().filter(|reg| !reg.flags.contains(RegFlags::UNDEF)).filter_map(opaque) {
                    if block > 0 || !entry_runs_once || !usage.writes.is_empty() {
                        usage.late_reads.insert(name.clone());
                    }
                    usage.reads.insert(name);
                }
                usage.writes.extend(inst.writes().filter_map(opaque).map(|name| Write { name, block }));
            }
        }
        usage
    }

    fn read_after_write(&self) -> Option<(&Name, &Name)> {
        first_overlap(self.late_reads.iter(), self.writes.iter().map(|write| &write.name))
    }
}

/// Names that differ only in one number, as `r0` and `r1` do, are taken not to overlap. Any others may.
fn first_overlap<'n>(
    ours: impl Iterator<Item = &'n Name>,
    theirs: impl Iterator<Item = &'n Name>,
) -> Option<(&'n Name, &'n Name)> {
    let theirs: BTreeSet<&Name> = theirs.collect();
    // Two names of different families are enough to differ from any third.
    let first = *theirs.first()?;
    let second = theirs.iter().copied().find(|name| family(name) != family(first));
    ours.flat_map(|name| [Some(first), second].into_iter().flatten().map(move |other| (name, other)))
        .find(|(name, other)| family(name) != family(other))
}

/// The text around a name's only number, or the whole name if it has none or several.
fn family(name: &str) -> (&str, Option<&str>) {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let Some((before, rest)) = name.find(is_digit).map(|at| name.split_at(at)) else { return (name, None) };
    let after = rest.trim_start_matches(is_digit);
    if after.contains(is_digit) { (name, None) } else { (before, Some(after)) }
}
