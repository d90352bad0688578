//! What the program and the machine promise of objects: that they lie apart, and that some are never written.
//!
//! Few proofs need these, and they cost a condition for each two accesses. So the prover asks for them only once a
//! counterexample has broken one. What is ruled out must be the same in every domain.

mod aliasing;
mod touches;

use std::collections::BTreeMap;

use touches::{Touch, distinct};

use super::Machine;
use super::state::{Span, SpanIndex, address_of, global_address, pointer_to};
use crate::domain::Region;
use crate::setting::{Local, Root, Roots};
use crate::{Result, Side, Word};

/// The most slots that are assumed to lie apart. Fewer assumptions are still sound.
const MOST_SLOTS_APART: usize = 64;

/// Bytes that belong to one of `roots`, where `guard` holds.
struct Extent<'a> {
    roots: Roots,
    guard: Word<'a>,
    bytes: Span<'a>,
    region: Region,
    is_written: bool,
}

impl<'a> Machine<'a> {
    /// Rules out the inputs that break a promise.
    pub(super) fn heed_promises(&mut self) -> Result<()> {
        self.keep_addresses_apart();
        if self.config.side != Side::Source {
            return Ok(());
        }
        let all = self.touches();
        let touches = distinct(&all);
        self.keep_globals_apart(&touches)?;
        self.keep_exposed_slots_apart(&touches)?;
        self.keep_constants_apart(&touches)?;
        self.keep_constants_unwritten(&touches)?;
        self.heed_aliasing(&all, &touches)
    }

    pub(super) fn rule_out(&mut self, condition: Word<'a>) {
        self.out.impossible = self.out.impossible | condition;
    }

    /// Slots do not overlap, and neither a global nor the null pointer is in one. Only a weak global is null.
    fn keep_addresses_apart(&mut self) {
        let (setting, truth) = (self.config.setting, self.out.truth());
        let mut others = Vec::new();
        for (name, address) in std::mem::take(&mut self.globals) {
            if setting.globals.get(&name).is_some_and(|global| !global.may_be_null) {
                self.rule_out(address.is(0));
            }
            others.push(Span::new(address, 1));
        }
        others.push(Span::new(truth.number(setting.target.pointer_bits(0), 0), 1));
        // A stack in an address space of its own may start at 0.
        if setting.description.stack_space != 0 {
            others.clear();
        }
        let side = self.config.side;
        let own_slots = setting.objects.slots().filter(|&(id, _)| setting.objects.belongs_to(side, id));
        for (id, size) in own_slots.take(MOST_SLOTS_APART) {
            let slot = Span::new(address_of(setting, truth, id), size);
            others.iter().for_each(|&other| self.rule_out(slot.overlaps(other)));
            others.push(slot);
        }
    }

    /// An access stays inside the global that its pointer is based on, so those of two globals do not meet.
    fn keep_globals_apart(&mut self, touches: &[Touch<'a>]) -> Result<()> {
        let extents = self.extents(touches);
        for (index, ours) in extents.iter().enumerate() {
            let may_interfere =
                |theirs: &&Extent| ours.region == theirs.region && (ours.is_written || theirs.is_written);
            let is_of_others = |theirs: &&Extent| theirs.roots.iter().all(|root| !ours.roots.contains(root));
            for theirs in extents[..index].iter().filter(may_interfere).filter(is_of_others) {
                let is_object = |root: &Root| match root {
                    Root::Global(name) => self.config.setting.globals.get(name).map(|global| global.is_object),
                    _ => Some(false),
                };
                let kinds: Vec<Option<bool>> = ours.roots.iter().chain(&theirs.roots).map(is_object).collect();
                if kinds.contains(&Some(false)) {
                    continue;
                }
                let meet = ours.guard & theirs.guard & ours.bytes.overlaps(theirs.bytes);
                if kinds.contains(&None) {
                    self.out.doubt("globals that no IR declares, which may or may not overlap", meet);
                } else {
                    self.rule_out(meet);
                }
            }
            ours.guard.check_budget()?;
        }
        Ok(())
    }

    /// All from a global's start to the end of an access is its own. So of the accesses that are alike but for a known
    /// offset from there, the farthest stands for all.
    fn extents(&self, touches: &[Touch<'a>]) -> Vec<Extent<'a>> {
        let mut extents = BTreeMap::new();
        for touch in touches.iter().filter(|touch| matches!(touch.roots.first(), Some(Root::Global(_)))) {
            let (mut bytes, roots) = (touch.span, &touch.roots);
            if let [Root::Global(name)] = &roots[..]
                && touch.pointer.raw.width() == bytes.start.width()
            {
                let start = global_address(self.config.setting, touch.guard, name, bytes.start.width());
                bytes = Span { start, last: bytes.start - start + bytes.last };
            }
            let unless_known = |word: Word| word.known().is_none().then(|| word.id());
            let (region, is_written, start) = (touch.pointer.region, touch.is_store, bytes.start.as_offset());
            let key = (
                roots,
                region,
                is_written,
                (start.base, start.offset),
                unless_known(touch.guard),
                unless_known(bytes.last),
            );
            let kept = extents.entry(key).or_insert_with(|| Extent {
                roots: roots.clone(),
                guard: touch.guard,
                bytes,
                region,
                is_written,
            });
            if kept.bytes.last.ult(bytes.last).is_known_ones() {
                kept.bytes = bytes;
            }
        }
        extents.into_values().collect()
    }

    /// An access that is based on a slot stays inside it, and one that is based on anything else stays out of it. No access
    /// reaches a slot that only the target has.
    fn keep_exposed_slots_apart(&mut self, touches: &[Touch<'a>]) -> Result<()> {
        let (setting, truth) = (self.config.setting, self.out.truth());
        let objects = &setting.objects;
        let mut exposed = objects.slots().filter(|&(id, _)| objects.placement(id).is_exposed).peekable();
        let place = |id| pointer_to(setting, setting.description.stack_space, address_of(setting, truth, id));
        if exposed.peek().is_none() {
            return Ok(());
        }
        let index = SpanIndex::new(touches.iter().map(|touch| touch.span));
        for (id, size) in exposed.take(MOST_SLOTS_APART) {
            let Some(slot) = place(id) else { continue };
            let span = Span::new(slot.address, size);
            for touch in index.near(span).map(|number| &touches[number]) {
                let is_foreign = !touch.roots.is_empty() && !touch.roots.iter().any(|it| matches!(it, Root::Slot(_)));
                if is_foreign || !objects.belongs_to(Side::Source, id) {
                    self.rule_out(touch.lands_in(slot.region, span));
                }
            }
            truth.check_budget()?;
        }
        for touch in touches.iter().filter(|touch| !touch.roots.is_empty()) {
            let inside = |root: &Root| {
                let &Root::Slot(number) = root else { return None };
                let member = objects.find(Side::Source, Local::Slot(number))?;
                let start = place(member.id).filter(|slot| slot.region == touch.pointer.region)?.address;
                Some(touch.span.lies_in(Span::new(start + start.like(member.offset.into()), member.size?)))
            };
            if let Some(is_inside) = touch.roots.iter().try_fold(!truth, |any, root| Some(any | inside(root)?)) {
                self.rule_out(touch.guard & !is_inside);
            }
        }
        truth.check_budget()
    }

    /// The bytes that are laid over memory are neither a slot's nor another constant's, and nothing stores to them.
    fn keep_constants_apart(&mut self, touches: &[Touch<'a>]) -> Result<()> {
        let setting = self.config.setting;
        let mut broken = !self.out.truth();
        let constants = &self.out.memory.constants.list;
        if constants.is_empty() {
            return Ok(());
        }
        let stores: Vec<&Touch> = touches.iter().filter(|touch| touch.is_store).collect();
        let index = SpanIndex::new(stores.iter().map(|store| store.span));
        for (position, ours) in constants.iter().enumerate() {
            // The caller's frame may have two objects in one place.
            let others = constants[..position].iter().filter(|it| it.global.or(ours.global).is_some());
            let slots = setting.objects.slots().take(MOST_SLOTS_APART).filter_map(|(id, size)| {
                let slot = pointer_to(setting, setting.description.stack_space, address_of(setting, broken, id))?;
                Some((slot.region, Span::new(slot.address, size)))
            });
            let others: Vec<_> = others.map(|other| (other.region, other.span)).chain(slots).collect();
            for (_, other) in others.into_iter().filter(|(region, _)| *region == ours.region) {
                broken = broken | ours.span.overlaps(other);
            }
            broken = index.near(ours.span).fold(broken, |any, it| any | stores[it].lands_in(ours.region, ours.span));
            broken.check_budget()?;
        }
        self.rule_out(broken);
        Ok(())
    }

    /// Nothing stores to a constant global or to an immutable argument, but for the function itself as it reuses its
    /// caller's frame. Bytes that are loaded as `invariant` may be stored to if that does not change them, which is not modelled.
    fn keep_constants_unwritten(&mut self, touches: &[Touch<'a>]) -> Result<()> {
        let stores: Vec<&Touch> = touches.iter().filter(|touch| touch.is_store).collect();
        let index = SpanIndex::new(stores.iter().map(|store| store.span));
        let is_in_frame = |touch: &Touch| touch.roots.iter().any(|root| matches!(root, Root::Fixed(_)));
        for load in touches.iter().filter(|touch| !touch.is_store) {
            let is_constant = !load.roots.is_empty()
                && load.roots.iter().all(|root| self.is_constant(root) || fault!(AllAreConstant));
            let is_invariant = load.operand.is_some_and(|operand| self.config.setting.is_constant(operand));
            if !is_constant && !is_invariant {
                continue;
            }
            let near = index.near(load.span).map(|number| stores[number]);
            for store in near.filter(|store| !is_in_frame(store) || !is_in_frame(load)) {
                if is_constant {
                    self.rule_out(load.meets(store))
                } else {
                    self.out.doubt_of_promise("a store to bytes that are loaded as invariant", load.meets(store))
                }
            }
            if self.out.events.has_call() && !is_in_frame(load) {
                let constants = self.out.memory.constants.list.iter();
                let may_change = constants.fold(load.guard, |may, it| may & !load.lands_in(it.region, it.span));
                self.out.doubt_of_promise("bytes that no call changes, as they are constant or invariant", may_change);
            }
            load.guard.check_budget()?;
        }
        Ok(())
    }

    fn is_constant(&self, root: &Root) -> bool {
        let setting = self.config.setting;
        match *root {
            Root::Global(ref name) => setting.globals.get(name).is_some_and(|global| global.is_constant),
            Root::Fixed(id) => setting.objects.fixed(id).is_some_and(|object| object.is_immutable),
            _ => false,
        }
    }
}
