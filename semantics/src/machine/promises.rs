//! What the program and the machine promise of objects: that they lie apart, and that some are never written.
//!
//! Few proofs need these, and they cost a condition for each two accesses. So the prover asks for them only once a
//! counterexample has broken one. What an access points into is read from the text, and so is the same in every domain.

use std::collections::{BTreeMap, BTreeSet};

use mirtv_ir::{Name, Op, Operand, RegOperand, VReg, global_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Access;
use super::objects::{address_of, global_address};
use super::{Machine, Side};
use crate::domain::Region;
use crate::{Result, Word};

/// The most slots that are assumed to lie apart. Fewer assumptions are still sound.
const MOST_SLOTS_APART: usize = 64;

/// What a pointer may be based on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Global(Name),
    /// An object in the caller's frame.
    Fixed(u32),
}

/// Bytes that belong to one of `roots`, where `guard` holds.
struct Extent<'a> {
    roots: BTreeSet<Root>,
    guard: Word<'a>,
    bytes: Span<'a>,
    region: Region,
    is_written: bool,
}

/// The bytes from `start` to `start + last`.
#[derive(Clone, Copy)]
struct Span<'a> {
    start: Word<'a>,
    last: Word<'a>,
}

impl<'a> Span<'a> {
    fn new(start: Word<'a>, bytes: u64) -> Self {
        Span { start, last: start.like((bytes - 1).into()) }
    }

    fn of(access: &Access<'a>) -> Self {
        Span::new(access.pointer.address, access.bytes.into())
    }

    fn overlaps(self, other: Self) -> Word<'a> {
        if self.start.width() != other.start.width() {
            return self.start.number(1, 0);
        }
        !self.last.ult(other.start - self.start) | !other.last.ult(self.start - other.start)
    }
}

impl<'a> Machine<'a> {
    /// Rules out the inputs that break a promise.
    pub(super) fn heed_promises(&mut self) -> Result<()> {
        self.keep_addresses_apart();
        if self.config.side != Side::Source {
            return Ok(());
        }
        let mut known = FxHashMap::default();
        let mut accesses = Vec::new();
        for &access in self.out.memory.accesses(self.out.memory.logged()) {
            if matches!(access.pointer.region, Region::Space(_)) {
                accesses.push((access, self.roots_of(&access, &mut known)));
                access.guard.check_budget()?;
            }
        }
        self.keep_globals_apart(&accesses)?;
        self.keep_constants_unwritten(&accesses)
    }

    fn rule_out(&mut self, condition: Word<'a>) {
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
        others.retain(|_| setting.description.stack_space == 0);
        let side = self.config.side;
        for (id, size) in
            setting.objects.slots().filter(|&(id, _)| setting.objects.belongs_to(side, id)).take(MOST_SLOTS_APART)
        {
            let slot = Span::new(address_of(setting, truth, id), size);
            others.iter().for_each(|&other| self.rule_out(slot.overlaps(other)));
            others.push(slot);
        }
    }

    /// An access stays inside the global that its pointer is based on, so those of two globals do not meet.
    fn keep_globals_apart(&mut self, accesses: &[(Access<'a>, BTreeSet<Root>)]) -> Result<()> {
        let extents = self.extents(accesses);
        for (index, ours) in extents.iter().enumerate() {
            let may_interfere =
                |theirs: &&Extent| ours.region == theirs.region && (ours.is_written || theirs.is_written);
            for theirs in extents[..index].iter().filter(may_interfere).filter(|it| it.roots.is_disjoint(&ours.roots)) {
                let is_object = |root: &Root| match root {
                    Root::Global(name) => self.config.setting.globals.get(name).map(|global| global.is_object),
                    Root::Fixed(_) => Some(false),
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
    fn extents(&self, accesses: &[(Access<'a>, BTreeSet<Root>)]) -> Vec<Extent<'a>> {
        let mut extents = BTreeMap::new();
        for (access, roots) in accesses.iter().filter(|(_, roots)| matches!(roots.first(), Some(Root::Global(_)))) {
            let mut bytes = Span::of(access);
            if let (Some(Root::Global(name)), 1) = (roots.first(), roots.len())
                && access.pointer.raw.width() == bytes.start.width()
            {
                let start = global_address(self.config.setting, access.guard, name, bytes.start.width());
                bytes = Span { start, last: bytes.start - start + bytes.last };
            }
            let unless_known = |word: Word| word.known().is_none().then(|| word.id());
            let (region, is_written, start) = (access.pointer.region, access.stored.is_some(), bytes.start.as_offset());
            let key = (
                roots,
                region,
                is_written,
                (start.base, start.offset),
                unless_known(access.guard),
                unless_known(bytes.last),
            );
            let kept = extents.entry(key).or_insert_with(|| Extent {
                roots: roots.clone(),
                guard: access.guard,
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

    /// Nothing stores to a constant global or to an immutable argument. Bytes that are loaded as `invariant` may be stored
    /// to if that does not change them, which is not modelled.
    fn keep_constants_unwritten(&mut self, accesses: &[(Access<'a>, BTreeSet<Root>)]) -> Result<()> {
        let stores: Vec<&Access> = accesses.iter().map(|(access, _)| access).filter(|it| it.stored.is_some()).collect();
        for (load, roots) in accesses.iter().filter(|(access, _)| access.stored.is_none()) {
            let is_constant =
                !roots.is_empty() && roots.iter().all(|root| self.is_constant(root) || fault!(AllAreConstant));
            let is_invariant = load.operand.is_some_and(|operand| operand.hints.iter().any(|word| word == "invariant"));
            if !is_constant && !is_invariant {
                continue;
            }
            for store in stores.iter().filter(|store| store.pointer.region == load.pointer.region) {
                let meet = load.guard & store.guard & Span::of(load).overlaps(Span::of(store));
                if is_constant {
                    self.rule_out(meet)
                } else {
                    self.out.doubt("a store to bytes that are loaded as invariant", meet)
                }
                meet.check_budget()?;
            }
        }
        Ok(())
    }

    fn is_constant(&self, root: &Root) -> bool {
        match root {
            Root::Global(name) => self.config.setting.globals.get(name).is_some_and(|global| global.is_constant),
            Root::Fixed(id) => {
                let object = self.function.stack.iter().find(|object| object.fixed && object.id == *id);
                object.is_some_and(|object| {
                    object.other.iter().any(|(key, value)| key == "isImmutable" && value == "true")
                })
            }
        }
    }

    /// What the memory operand names, else all that the pointer may be based on. Empty if that is not known.
    fn roots_of(&self, access: &Access<'a>, known: &mut FxHashMap<VReg, BTreeSet<Root>>) -> BTreeSet<Root> {
        let named = access.operand.and_then(|operand| operand.base.as_deref());
        if let Some(name) = named.and_then(|base| base.strip_prefix('@')) {
            return [Root::Global(global_name(name))].into();
        }
        if let Some(id) = named.and_then(|base| base.strip_prefix("%fixed-stack.")?.parse().ok()) {
            return [Root::Fixed(id)].into();
        }
        let Some(pointer) = access.pointer.register else { return BTreeSet::new() };
        known.entry(pointer).or_insert_with(|| self.trace_back(pointer).unwrap_or_default()).clone()
    }

    fn trace_back(&self, pointer: VReg) -> Option<BTreeSet<Root>> {
        let (mut roots, mut seen, mut waiting) = (BTreeSet::new(), FxHashSet::from_iter([pointer]), vec![pointer]);
        while let Some(vreg) = waiting.pop() {
            let uses = self.uses[vreg.index()];
            let inst = uses.definition.filter(|_| uses.writes == 1)?.inst;
            let sources = match (inst.op()?, inst.explicit()) {
                (Op::GlobalValue, [Operand::Global { name, .. }]) => {
                    roots.insert(Root::Global(global_name(name)));
                    continue;
                }
                (Op::FrameIndex, &[Operand::Stack { id, fixed: true }]) => {
                    roots.insert(Root::Fixed(id));
                    continue;
                }
                (Op::Copy | Op::PtrAdd, operands) => &operands[..1],
                (Op::Select, operands) => &operands[1..],
                (Op::Phi, operands) => operands,
                _ => return None,
            };
            for source in sources.iter().filter_map(Operand::reg).map(RegOperand::vreg) {
                waiting.extend(Some(source?).filter(|&source| seen.insert(source)));
            }
        }
        Some(roots)
    }
}
