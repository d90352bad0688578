//! What the calls of a pair are: which are of the runtime library, what they clobber, and what the caller cannot rely on.

mod atomics;
mod routines;

use std::collections::BTreeMap;

use atomics::OrderChanges;
use mirtv_ir::target::{Control, Description, Mask, Piece, Registers, Role};
use mirtv_ir::{Function, Globals, Inst, Name, Op, RegFlags, Target};
pub(super) use routines::check;
use routines::{RoutineKey, routine_key};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Setting;
use super::text::{call_that_takes, control, is_call, mask_of, physical_name};
use crate::generic::runtime::{Passed, Routine};

/// A unit that a call clobbers, and the part of it that is preserved, if one is.
type Clobbered = (Piece, Option<Piece>);

#[derive(Default)]
pub(crate) struct Calls {
    /// For each mask. Only the units that either function names are listed, as no other can tell them apart.
    clobbered: Vec<(&'static Mask, Vec<Clobbered>)>,
    /// The units that a call may clobber, and in which the source leaves no result.
    unobserved: FxHashSet<Name>,
    /// The reserved units that either function names. Each callee sees them, and may change those that its mask does not keep.
    pub shared: Vec<Name>,
    /// Whether the function has a calling convention other than C's.
    pub has_own_convention: bool,
    routines: FxHashMap<RoutineKey, Routine>,
    /// Whether the source has a value in a physical register while it does what may be lowered to a call. Only tests do,
    /// and LLVM owes them nothing.
    pub source_keeps_registers: bool,
    /// Whether a relaxed atomic access seems to have become a stronger one. All are then taken to acquire and release.
    pub strengthens: bool,
    /// Whether the target has a new fence, or a plain access seems to have become atomic. Neither need be wrong.
    pub adds_order: bool,
}

impl Setting<'_> {
    /// What a call of the runtime library means, if that is known. Such a call is no event.
    pub(crate) fn routine(&self, inst: &Inst) -> Option<&Routine> {
        self.calls.routines.get(&routine_key(self.description, inst)?)
    }

    /// A tail call need name no mask, and then has that of C's convention.
    pub(crate) fn mask_or_usual(&self, mask: Option<&'static Mask>) -> Option<&'static Mask> {
        mask.or(self.description.masks.first())
    }

    pub(crate) fn calls_anything(&self, inst: &Inst) -> bool {
        is_call(self.description, inst)
    }
}

impl Calls {
    pub(super) fn new(machine: &Target, globals: &Globals, source: &Function, target: &Function) -> Calls {
        let (description, registers) = (machine.description(), Registers::of(machine));
        let insts = || source.insts().chain(target.insts());
        let calls = || insts().filter(|inst| is_call(description, inst));
        let routines = routines::find_all(machine, calls());
        let OrderChanges { strengthens, adds_order } = OrderChanges::of(description, &routines, source, target);
        // A function of IR has a caller, to which it is itself a call.
        if calls().next().is_none() && !source.properties.is_from_ir {
            return Calls { strengthens, adds_order, ..Calls::default() };
        }
        let names: FxHashSet<&Name> =
            insts().flat_map(|inst| inst.reads().chain(inst.writes())).filter_map(physical_name).collect();
        let pieces = |name: &str| registers.layout(name).into_iter().flat_map(|layout| layout.pieces);
        let mut units: BTreeMap<Name, Piece> =
            names.into_iter().flat_map(|name| pieces(name)).map(|piece| (piece.unit.clone(), piece.whole())).collect();
        let shared: Vec<Name> = units.keys().filter(|unit| machine.reserves(unit)).cloned().collect();
        units.retain(|_, unit| matches!(unit.role, Role::General | Role::Scratch));
        for piece in reserved(description, source).flat_map(pieces) {
            units.remove(&piece.unit);
        }

        let has_own_convention = globals.signature(&source.name).is_some_and(|it| it.has_own_convention);
        let mut found = Calls { routines, shared, has_own_convention, strengthens, adds_order, ..Calls::default() };
        // A mask may keep more than the function's own caller relies on, as `thisreturn` does.
        for mask in description.masks.iter().take(1).chain(calls().filter_map(|inst| mask_of(description, inst))) {
            if !found.clobbered.iter().any(|(known, _)| known.names == mask.names) {
                let kept: Vec<Piece> = mask.kept().flat_map(|name| pieces(&name)).collect();
                let clobbered = |unit: &Piece| match kept.iter().find(|kept| kept.unit == unit.unit) {
                    Some(kept) if kept.part.is_none() => None,
                    kept => Some((unit.clone(), kept.cloned())),
                };
                found.clobbered.push((mask, units.values().filter_map(clobbered).collect()));
            }
        }
        let lost = found.clobbered.iter().flat_map(|(_, units)| units).filter(|(_, kept)| kept.is_none());
        found.unobserved = lost.map(|(unit, _)| unit.unit.clone()).collect();
        found.unobserved.retain(|unit| !found.shared.contains(unit));
        found.unobserved.extend(description.link.into_iter().flat_map(pieces).map(|piece| piece.unit));
        // A mask may preserve a register that the caller has first to overwrite.
        let arguments = found.routines.values().flat_map(|routine| &routine.arguments).flat_map(Passed::units);
        found.unobserved.extend(arguments.map(|&unit| unit.into()));
        let clobbered = |name: &Name| {
            pieces(name).map(|piece| piece.unit).filter(|unit| found.unobserved.contains(unit)).collect::<Vec<_>>()
        };
        found.source_keeps_registers = !found.routines.is_empty()
            && source.blocks.iter().any(|block| keeps_registers(description, &block.insts, clobbered));
        for piece in results(description, source).flat_map(|name| pieces(name)) {
            found.unobserved.remove(&piece.unit);
        }
        // The results of a routine that ends the source are the source's.
        let tails = source.insts().filter(|inst| matches!(control(description, inst), Some(Control::TailCall)));
        for routine in tails.filter_map(|inst| found.routines.get(&routine_key(description, inst)?)) {
            for &unit in routine.results.iter().flat_map(Passed::units) {
                found.unobserved.remove(unit);
            }
        }
        found
    }

    pub(crate) fn clobbered(&self, mask: Option<&Mask>) -> &[Clobbered] {
        let found = mask.and_then(|mask| self.clobbered.iter().find(|(known, _)| known.names == mask.names));
        found.map_or(&[], |(_, units)| units)
    }

    /// Whether the caller may look at what a unit holds when the function returns.
    pub(crate) fn is_observed(&self, unit: &str) -> bool {
        !self.unobserved.contains(unit)
    }
}

/// The registers that no call changes, whatever its mask.
fn reserved<'f>(description: &'f Description, function: &'f Function) -> impl Iterator<Item = &'f str> {
    let lines = function.other_keys.iter().flat_map(|(_, text)| text.lines());
    let stated = lines
        .filter_map(|line| line.trim().split_once(':'))
        .filter(|(key, _)| description.reserving_keys.contains(key));
    let stated = stated.map(|(_, register)| register.trim_matches([' ', '\'', '"', '$']));
    stated.chain(description.stack_pointer).chain(description.placeholders.iter().copied())
}

/// The registers that a function returns, or sets by name and not for a call.
fn results<'f>(description: &'f Description, function: &'f Function) -> impl Iterator<Item = &'f Name> {
    let positions = function.blocks.iter().flat_map(|block| (0..block.insts.len()).map(move |at| &block.insts[at..]));
    positions.flat_map(move |onwards| {
        let (inst, later) = (&onwards[0], &onwards[1..]);
        let returned = inst.reads().filter(|_| matches!(control(description, inst), Some(Control::Return(..))));
        let set = inst.writes().filter(|def| !def.flags.intersects(RegFlags::IMPLICIT | RegFlags::DEAD));
        let set = set.filter_map(physical_name).filter(move |name| call_that_takes(description, later, name).is_none());
        returned.filter_map(physical_name).chain(set.filter(|_| !is_call(description, inst)))
    })
}

/// Whether a unit that `units` gives is live across an instruction that a routine may stand for. An argument does not
/// count, as LLVM must not put a call between it and its own.
fn keeps_registers(description: &Description, insts: &[Inst], units: impl Fn(&Name) -> Vec<Name>) -> bool {
    use Op::*;
    let may_become_call = |inst: &Inst| {
        inst.op().map_or(inst.opcode.name().starts_with("G_ATOMIC"), |op| {
            let is_block = matches!(op, Memcpy | Memmove | Memset | Bzero);
            is_block
                || matches!(op, Mul | UMulO | SMulO | SDiv | UDiv | SRem | URem)
                || op.is_float() && op != FConstant
        })
    };
    let (Some(first), Some(last)) = (insts.iter().position(may_become_call), insts.iter().rposition(may_become_call))
    else {
        return false;
    };
    let mut written = FxHashSet::default();
    for (index, inst) in insts.iter().enumerate() {
        let is_input = |register| units(register).iter().any(|unit| !written.contains(unit));
        let is_result =
            |register| !units(register).is_empty() && call_that_takes(description, &insts[index..], register).is_none();
        if index > first && !is_call(description, inst) && inst.reads().filter_map(physical_name).any(is_input)
            || index < last && inst.defs.iter().filter_map(physical_name).any(is_result)
        {
            return true;
        }
        written.extend(inst.writes().filter_map(physical_name).flat_map(&units));
    }
    false
}
