//! The target keeps its stack slots for as long as they are in use. A later pass gives a dead slot's bytes to another, and a
//! tail call gives the whole frame to its callee.

use mirtv_ir::Name;

use super::Pair;
use crate::domain::Region;
use crate::machine::state::{Argument, Call};
use crate::{Side, Word};

impl<'a> Pair<'_, 'a> {
    /// Where `both` holds, the functions make these calls at once.
    pub(super) fn frame_at_call(&mut self, from: &Call<'a>, to: &Call<'a>, both: Word<'a>) {
        let objects = &self.source.setting.objects;
        let is_lost = |&(id, offset): &_| {
            objects.placement(id).is_exposed && objects.is_live(Side::Source, (id, offset), from.inst)
        };
        if objects.dead_places(Side::Target, to.inst).iter().any(is_lost) {
            self.refuse("a slot that is dead at a call only in the target", both);
        }
        if to.is_tail && !from.is_tail && !fault!(SlotsOutliveTailCall) {
            self.new_tail_call(from, to, both);
        }
    }

    fn new_tail_call(&mut self, from: &Call<'a>, to: &Call<'a>, both: Word<'a>) {
        let setting = self.source.setting;
        let objects = &setting.objects;
        let is_in_use =
            |(id, _)| objects.placement(id).is_exposed && objects.has_live_slot(Side::Source, id, from.inst);
        let has_live_slot = objects.slots().any(is_in_use);
        if has_live_slot && objects.provenance.passes_slot.contains(&from.inst) {
            self.forbid("a tail call is given no pointer to a slot", both);
        } else if has_live_slot || setting.frees_stack {
            self.refuse("a new tail call, whose callee may reach the function's frame", both);
        }
        // The epilogue restores what the mask preserves.
        let mask = setting.mask_or_usual(to.mask);
        let kept = Vec::from_iter(mask.into_iter().flat_map(|mask| mask.kept()).flat_map(|name| setting.layout(&name)));
        let is_restored = |argument: &Argument| {
            let is_its_unit =
                |unit: &Name| kept.iter().flat_map(|layout| &layout.pieces).any(|piece| piece.unit == *unit);
            let Some(piece) = &argument.piece else { return false };
            is_its_unit(&piece.unit) && !setting.calls.shared.contains(&piece.unit)
        };
        // The first argument is the stack pointer.
        if to.arguments.iter().skip(1).any(is_restored) {
            self.refuse("a new tail call with an argument in a register that the callee must preserve", both);
        }
    }

    /// Only those that plainly go to the slot are seen.
    pub(super) fn stores_to_dead_slots(&mut self) {
        let (setting, memory) = (self.target.setting, &self.target.memory);
        if !setting.target_has_markers {
            return;
        }
        let accesses = memory.all_accesses().filter(|it| it.stored.is_some());
        let blocks = memory.all_blocks().filter(|it| it.is_store());
        let stores = accesses.map(|it| (it.pointer, it.guard, Some(it.inst)));
        let mut broken = !self.truth;
        for (pointer, guard, inst) in stores.chain(blocks.map(|it| (it.pointer, it.guard, it.inst))) {
            let id = match pointer.region {
                Region::Object(id) => Some(id),
                Region::Space(_) => pointer.register.and_then(|it| setting.objects.slot_behind_target_pointer(it)),
            };
            if id.zip(inst).is_some_and(|(id, inst)| !setting.objects.has_live_slot(Side::Target, id, inst)) {
                broken = broken | guard;
            }
        }
        if !broken.is_known_zero() {
            self.refuse("a store to a slot that is dead in the target", broken);
        }
    }
}
