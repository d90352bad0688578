//! Stack slots and pool constants, and which of the source's is which of the target's.
//!
//! The compiler chooses a slot's number, alignment and address. So a slot of the source may be given the address of any
//! slot of the target that is as large and as aligned, if no other is live there. Pool constants pair by their text.
//!
//! The target's slots that have a `local-offset` may be taken as several objects, which only makes more of the target undefined.
//! They are one only if it has a base register for them, as LLVM otherwise lays them out anew. That is tried first if an access
//! seems to go from one to another.

mod exposure;
mod lifetimes;
mod local_block;
mod pairing;
mod provenance;

use exposure::exposed_slots;
use lifetimes::{Lifetimes, marker};
use local_block::{LocalBlock, may_have_base_register};
pub(super) use local_block::{local_offset, reaches_across};
use mirtv_ir::{Function, Name, Operand, StackObject, Target, VReg};
use pairing::{Declared, Pairing, pair};
use provenance::Provenance;
pub(crate) use provenance::{Root, Roots};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Switches;
use crate::Side;
use crate::domain::ObjectId;

/// An object as one function numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Local {
    Slot(u32),
    Pool(u32),
}

/// Where a slot or a pool constant lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Member {
    pub id: ObjectId,
    pub offset: u64,
    /// That of a slot, unless it has a `local-offset`, from which others may be reached.
    pub size: Option<u64>,
}

/// One function's objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Members {
    ids: FxHashMap<Local, Member>,
    /// Each one's place in `Function::stack` or in `Function::pool`. For a shared object, that of one of its slots.
    positions: FxHashMap<ObjectId, usize>,
    switches: Switches,
    lifetimes: Lifetimes,
}

impl Members {
    fn add_constant(&mut self, number: u32, id: ObjectId, position: usize) {
        self.ids.insert(Local::Pool(number), Member { id, offset: 0, size: None });
        self.positions.insert(id, position);
    }

    fn add_slot(&mut self, Declared { position, object: slot }: Declared, (id, offset): (ObjectId, u64)) {
        let size = local_offset(slot).is_none().then_some(slot.size);
        self.ids.insert(Local::Slot(slot.id), Member { id, offset, size });
        self.positions.insert(id, position);
    }
}

/// Where an object lies. For a pair, this is as the target declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    /// The input that is its address.
    pub name: Name,
    pub align: u64,
    /// `None` for a pool constant.
    pub slot_size: Option<u64>,
    /// Whether either function does more with its address than to load and store. It then lies in ordinary memory.
    pub is_exposed: bool,
    /// Whether several slots of a function lie in it. An access may then reach all of its bytes.
    pub is_shared: bool,
    /// Whether its slots have lifetime markers, and may have been merged in another way.
    pub is_guessed: bool,
}

/// The objects that either function names. Slots of no fixed size are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Objects {
    placements: Vec<Placement>,
    of_source: Members,
    of_target: Members,
    /// What the caller's frame is aligned to.
    pub frame_align: u64,
    /// Of the source, as are its objects in the caller's frame.
    pub provenance: Provenance,
    /// Only if the target has lifetime markers.
    provenance_of_target: Provenance,
    fixed: FxHashMap<u32, FixedObject>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FixedObject {
    pub offset: i64,
    pub size: u64,
    pub is_immutable: bool,
}

impl Objects {
    pub(super) fn paired_by_declaration(machine: &Target, source: &Function, target: &Function) -> Objects {
        Objects::in_order(machine, source, target, reaches_across(source) || reaches_across(target))
    }

    /// With the target's local block as one object, if it has one. Otherwise in the order in which instructions first name slots.
    pub(super) fn paired_otherwise(machine: &Target, source: &Function, target: &Function) -> Objects {
        if LocalBlock::of(slots(target).map(|slot| slot.object)).is_some() && may_have_base_register(target) {
            return Objects::in_order(machine, source, target, true);
        }
        let [ours, theirs] = [source, target].map(|function| {
            let mut by_id: FxHashMap<u32, Declared> = slots(function).map(|slot| (slot.object.id, slot)).collect();
            let ids = named(function).filter_map(|local| if let Local::Slot(id) = local { Some(id) } else { None });
            ids.filter_map(|id| by_id.remove(&id)).collect::<Vec<_>>()
        });
        Objects::new(machine, source, target, [&ours, &theirs], None)
    }

    /// `llc` prints slots in the order in which they were declared, and adds its own at the end.
    fn in_order(machine: &Target, source: &Function, target: &Function, as_block: bool) -> Objects {
        let [ours, theirs] = [source, target].map(|function| slots(function).collect::<Vec<_>>());
        let block = as_block.then(|| LocalBlock::of(theirs.iter().map(|slot| slot.object))).flatten();
        Objects::new(machine, source, target, [&ours, &theirs], block)
    }

    fn new(
        machine: &Target,
        source: &Function,
        target: &Function,
        [ours, theirs]: [&[Declared]; 2],
        block: Option<LocalBlock>,
    ) -> Objects {
        // A fixed object's alignment says that the frame has it too, if its offset does.
        let fixed =
            source.stack.iter().filter(|object| object.fixed && (object.offset as u64).is_multiple_of(object.align));
        let by_abi = machine.variant().map_or(1, |variant| variant.stack_align);
        let frame_align = fixed.map(|object| object.align).fold(by_abi, u64::max);
        let provenance = Provenance::of(machine.description(), source);
        let mut objects = Objects { frame_align, provenance, ..Objects::default() };
        for object in source.stack.iter().filter(|object| object.fixed) {
            let fixed = FixedObject { offset: object.offset, size: object.size, is_immutable: is_immutable(object) };
            objects.fixed.entry(object.id).or_insert(fixed);
        }
        objects.of_source.switches = Switches::of(machine, source);
        objects.of_target.switches = Switches::of(machine, target);
        objects.of_source.lifetimes = Lifetimes::of(source);
        objects.of_target.lifetimes = Lifetimes::of(target);
        if target.insts().any(|inst| marker(inst).is_some()) {
            objects.provenance_of_target = Provenance::of(machine.description(), target);
        }
        if ours.len() + theirs.len() + source.pool.len() + target.pool.len() > 0 {
            let used = [source, target].map(|function| named(function).collect::<FxHashSet<Local>>());
            objects.add_slots(source, [ours, theirs], block, &used);
            objects.add_pools(source, target, &used);
            for (side, function) in [(Side::Source, source), (Side::Target, target)] {
                for slot in exposed_slots(machine, function) {
                    if let Some(Member { id, .. }) = objects.find(side, Local::Slot(slot)) {
                        objects.placements[id.0].is_exposed = true;
                    }
                }
            }
        }
        objects
    }

    fn add_slots(
        &mut self,
        source: &Function,
        [ours, theirs]: [&[Declared]; 2],
        block: Option<LocalBlock>,
        [by_source, by_target]: &[FxHashSet<Local>; 2],
    ) {
        let Pairing { partners, is_merged } = pair(source, ours, theirs);
        // A slot that has shrunk would have the block's padding to itself, if LLVM keeps to the block at all.
        let block = block.filter(|_| is_merged || theirs.len() < ours.len() || partners.iter().all(Option::is_some));
        let markers = source.insts().filter(|_| is_merged).filter_map(marker);
        let guessed: FxHashSet<u32> = markers.map(|marker| marker.slot).collect();
        let block = block.map(|block| {
            let id = self.place("%stack.block".into(), block.align, Some(block.size));
            self.placements[id.0].is_shared = true;
            (block, id)
        });
        let in_block = |slot: &StackObject| block.and_then(|(block, id)| Some((id, block.offset_of(slot)?)));
        let mut ours: Vec<(Declared, Option<Declared>)> = ours.iter().copied().zip(partners).collect();
        ours.retain(|(slot, _)| by_source.contains(&Local::Slot(slot.object.id)));
        ours.sort_by_key(|(slot, _)| slot.position);
        for (slot, partner) in ours {
            // Another slot of the source may have the same partner, or that may lie in the block.
            let taken = partner.and_then(|partner| self.of_target.ids.get(&Local::Slot(partner.object.id)));
            let shared = taken.map(|member| (member.id, member.offset)).or_else(|| in_block(partner?.object));
            let placed = partner.unwrap_or(slot).object;
            let (id, offset) = match shared {
                Some(place) => place,
                None => (self.place(format!("%stack.{}", slot.object.id), placed.align, Some(placed.size)), 0),
            };
            self.placements[id.0].is_shared |= shared.is_some();
            self.placements[id.0].is_guessed |= guessed.contains(&slot.object.id);
            self.of_source.add_slot(slot, (id, offset));
            if let Some(partner) = partner {
                self.of_target.add_slot(partner, (id, offset));
            }
        }
        for &declared in theirs {
            let slot = declared.object;
            let local = Local::Slot(slot.id);
            if by_target.contains(&local) && !self.of_target.ids.contains_key(&local) {
                let name = self.own_name("%stack", slot.id, local);
                let place = in_block(slot).unwrap_or_else(|| (self.place(name, slot.align, Some(slot.size)), 0));
                self.of_target.add_slot(declared, place);
            }
        }
    }

    fn add_pools(&mut self, source: &Function, target: &Function, [by_source, by_target]: &[FxHashSet<Local>; 2]) {
        let mut by_text: FxHashMap<&str, ObjectId> = FxHashMap::default();
        for (position, entry) in
            source.pool.iter().enumerate().filter(|(_, it)| by_source.contains(&Local::Pool(it.id)))
        {
            let id = self.place(format!("%const.{}", entry.id), entry.align.unwrap_or(1), None);
            by_text.entry(&entry.value).or_insert(id);
            self.of_source.add_constant(entry.id, id, position);
        }
        for (position, entry) in
            target.pool.iter().enumerate().filter(|(_, it)| by_target.contains(&Local::Pool(it.id)))
        {
            let (local, align) = (Local::Pool(entry.id), entry.align.unwrap_or(1));
            let id = match by_text.remove(entry.value.as_str()).filter(|id| self.placements[id.0].align <= align) {
                Some(id) => id,
                None => self.place(self.own_name("%const", entry.id, local), align, None),
            };
            self.placements[id.0].align = align;
            self.of_target.add_constant(entry.id, id, position);
        }
    }

    /// The name of an object that only the target has.
    fn own_name(&self, kind: &str, number: u32, local: Local) -> String {
        format!("{kind}.{number}{}", if self.of_source.ids.contains_key(&local) { ".after" } else { "" })
    }

    fn place(&mut self, name: String, align: u64, slot_size: Option<u64>) -> ObjectId {
        self.placements.push(Placement {
            name: name.into(),
            align,
            slot_size,
            is_exposed: false,
            is_shared: false,
            is_guessed: false,
        });
        ObjectId(self.placements.len() - 1)
    }

    fn members(&self, side: Side) -> &Members {
        if side == Side::Source { &self.of_source } else { &self.of_target }
    }

    pub(crate) fn switches(&self, side: Side) -> &Switches {
        &self.members(side).switches
    }

    pub(crate) fn fixed(&self, id: u32) -> Option<FixedObject> {
        self.fixed.get(&id).copied()
    }

    pub(crate) fn find(&self, side: Side, local: Local) -> Option<Member> {
        self.members(side).ids.get(&local).copied()
    }

    /// The object's place in that side's `Function::stack` or `Function::pool`.
    pub(crate) fn position(&self, side: Side, id: ObjectId) -> Option<usize> {
        self.members(side).positions.get(&id).copied()
    }

    pub(crate) fn belongs_to(&self, side: Side, id: ObjectId) -> bool {
        self.position(side, id).is_some()
    }

    pub(crate) fn placement(&self, id: ObjectId) -> &Placement {
        &self.placements[id.0]
    }

    /// Each slot of a side: its object and its offset there, and whether it may be live at an instruction.
    fn lives(&self, side: Side, inst: usize) -> impl Iterator<Item = ((ObjectId, u64), bool)> {
        let Members { ids, lifetimes, .. } = self.members(side);
        ids.iter().filter_map(move |(local, member)| match *local {
            Local::Slot(slot) => Some(((member.id, member.offset), !lifetimes.is_dead(slot, inst))),
            Local::Pool(_) => None,
        })
    }

    pub(crate) fn is_live(&self, side: Side, place: (ObjectId, u64), inst: usize) -> bool {
        self.lives(side, inst).any(|it| it == (place, true))
    }

    pub(crate) fn has_live_slot(&self, side: Side, id: ObjectId, inst: usize) -> bool {
        self.lives(side, inst).any(|((other, _), is_live)| other == id && is_live)
    }

    pub(crate) fn dead_places(&self, side: Side, inst: usize) -> Vec<(ObjectId, u64)> {
        self.lives(side, inst).filter_map(|(place, is_live)| (!is_live).then_some(place)).collect()
    }

    /// The one slot that a pointer is based on, in a target with lifetime markers.
    pub(crate) fn slot_behind_target_pointer(&self, pointer: VReg) -> Option<ObjectId> {
        let [Root::Slot(slot)] = self.provenance_of_target.roots(Some(pointer), None)[..] else { return None };
        Some(self.find(Side::Target, Local::Slot(slot))?.id)
    }

    pub(crate) fn has_slots(&self) -> bool {
        self.slots().next().is_some()
    }

    /// The stack slots of both functions, each with its size.
    pub(crate) fn slots(&self) -> impl Iterator<Item = (ObjectId, u64)> + Clone {
        self.placements
            .iter()
            .enumerate()
            .filter_map(|(index, placement)| Some((ObjectId(index), placement.slot_size?)))
    }
}

/// Whether an object of the caller's frame is said never to be written.
pub(super) fn is_immutable(object: &StackObject) -> bool {
    object.other.iter().any(|(key, value)| key == "isImmutable" && value == "true")
}

/// The slots that are plain bytes of the function's own frame.
fn slots(function: &Function) -> impl Iterator<Item = Declared<'_>> {
    let is_plain = |slot: &StackObject| slot.other.iter().all(|(key, value)| key != "stack-id" || value == "default");
    let all = function.stack.iter().enumerate().map(|(position, object)| Declared { position, object });
    all.filter(move |slot| !slot.object.fixed && slot.object.size > 0 && is_plain(slot.object))
}

fn named(function: &Function) -> impl Iterator<Item = Local> {
    function.insts().flat_map(|inst| &inst.operands).filter_map(local)
}

fn local(operand: &Operand) -> Option<Local> {
    match *operand {
        Operand::Stack { id, fixed: false } => Some(Local::Slot(id)),
        Operand::Pool(id) => Some(Local::Pool(id)),
        _ => match operand.pool_with_offset() {
            Some((id, _)) => Some(Local::Pool(id)),
            None => local(&operand.flagged_symbol()?.1),
        },
    }
}
