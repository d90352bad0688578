//! The addresses of globals, and what is known of them.
//!
//! A global is ordinary memory at an unknown address. An access of the source stays inside the global that its pointer is
//! based on, so all from that global's start to the end of the access is its own, and no other global's.

use std::collections::BTreeMap;

use mirtv_ir::Name;
use rustc_hash::FxHashMap;

use super::memory::Access;
use super::objects::aligned;
use super::{Machine, Origin, Step};
use crate::{Result, Word, unsupported};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GlobalId(usize);

/// The globals that an execution has named, each with its address.
#[derive(Default)]
pub(super) struct NamedGlobals<'a> {
    list: Vec<(Name, Word<'a>)>,
    ids: FxHashMap<(Name, u32), GlobalId>,
}

/// The bytes of a global from its start to the offset `last`, which are its own where the access's guard holds.
struct Extent<'a> {
    global: GlobalId,
    last: Word<'a>,
    access: Access<'a>,
}

impl<'a> Step<'_, 'a> {
    pub(super) fn global_address(&mut self, name: &Name, bits: u32) -> Result<Word<'a>> {
        let declared = self.setting().globals.get(name);
        if declared.is_some_and(|global| global.is_thread_local) && !self.inst.opcode.is_generic() {
            return unsupported("a thread-local variable");
        }
        let align = declared.map_or(1, |global| global.align);
        let address = aligned(self.machine.out.truth(), format!("@{name}"), bits, align);
        let space = self.inst.defs.first().and_then(|def| self.type_of(def)?.address_space());
        if declared.is_some_and(|global| !global.may_be_null) && space.is_none_or(|space| space == 0) {
            self.machine.out.impossible = self.machine.out.impossible | address.is(0);
        }
        let NamedGlobals { list, ids } = &mut self.machine.globals;
        let id = *ids.entry((name.clone(), bits)).or_insert_with(|| {
            list.push((name.clone(), address));
            GlobalId(list.len() - 1)
        });
        self.derive_from(Origin::Global(id));
        Ok(address)
    }
}

impl<'a> Machine<'a> {
    /// Rules out the inputs on which two globals overlap, where that matters because one is written.
    pub(super) fn keep_globals_apart(&mut self) -> Result<()> {
        let extents = self.extents();
        for ours in &extents {
            let earlier = &extents[..extents.partition_point(|theirs| theirs.global < ours.global)];
            for theirs in earlier.iter().filter(|theirs| ours.access.may_interfere_with(&theirs.access)) {
                let [(our_name, our_start), (their_name, their_start)] =
                    [ours, theirs].map(|it| &self.globals.list[it.global.0]);
                let starts_inside =
                    |start: Word<'a>, other: Word<'a>, extent: &Extent<'a>| !extent.last.ult(start - other);
                let overlap =
                    starts_inside(*our_start, *their_start, theirs) | starts_inside(*their_start, *our_start, ours);
                let meet = ours.access.guard & theirs.access.guard & overlap;
                match [our_name, their_name].map(|name| self.config.setting.globals.get(name).map(|it| it.is_object)) {
                    [Some(true), Some(true)] => self.out.impossible = self.out.impossible | meet,
                    [Some(false), _] | [_, Some(false)] => {}
                    _ => self.out.doubt("globals that no IR declares, which may or may not overlap", meet),
                }
                meet.check_budget()?;
            }
        }
        Ok(())
    }

    /// Sorted by global. Of the accesses that are alike but for a known offset, only the farthest is kept.
    fn extents(&self) -> Vec<Extent<'a>> {
        let mut extents = BTreeMap::new();
        for &access in self.out.memory.accesses(self.out.memory.logged()) {
            let Origin::Global(global) = access.pointer.origin else { continue };
            let start = self.globals.list[global.0].1;
            if start.width() != access.pointer.raw.width() {
                continue;
            }
            let last = access.pointer.raw - start + (access.bytes - 1);
            let unless_known = |word: Word| word.known().is_none().then(|| word.id());
            let kind = (access.pointer.address_space, access.stored.is_some());
            let key = (global, kind, unless_known(access.guard), unless_known(last));
            let kept = extents.entry(key).or_insert(Extent { global, last, access });
            if kept.last.ult(last).is_known_ones() {
                kept.last = last;
            }
        }
        extents.into_values().collect()
    }
}

impl Access<'_> {
    fn may_interfere_with(&self, other: &Self) -> bool {
        let is_in_one_memory =
            self.pointer.region == other.pointer.region && self.pointer.raw.width() == other.pointer.raw.width();
        is_in_one_memory && (self.stored.is_some() || other.stored.is_some())
    }
}
