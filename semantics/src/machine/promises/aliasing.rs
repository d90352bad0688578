//! What the source's IR promises of its pointers: which accesses do not overlap, and which bytes may be read at any time.
//!
//! Alias metadata is assumed only of two accesses in one run of a block, with no call between them. Farther apart, memory may
//! have been freed and used again, or a scope may have begun anew, so there an overlap is only a doubt.

use std::collections::BTreeSet;

use mirtv_ir::{Inst, Name, Op, Promises, VReg};
use rustc_hash::FxHashMap;

use super::touches::Touch;
use crate::domain::Lane;
use crate::machine::Machine;
use crate::machine::state::{
    Grant, PAGE_BYTES, Pointer, RegisterFile, SpanIndex, Stores, fixed_pointer, global_pointer, pointer_to,
};
use crate::machine::step::Step;
use crate::setting::Root;
use crate::{Result, Side, Word, unsupported};

/// So many pairs of accesses whose addresses are not known are looked at for doubts. The interpreter looks at all.
const MOST_DOUBTED_PAIRS: usize = 20_000;

const BY_METADATA: &str = "accesses that type-based or scoped aliasing says are apart";
const BY_NOALIAS: &str = "an argument that may be noalias";

/// The arguments whose parameter is known, each with its attributes.
type Parameters<'a> = Vec<(VReg, &'a Promises)>;

impl<'a> Machine<'a> {
    /// `all` has each access in its order, and `distinct` those that differ.
    pub(super) fn heed_aliasing(&mut self, all: &[Touch<'a>], distinct: &[Touch<'a>]) -> Result<()> {
        let parameters = self.parameters();
        self.heed_attributes(&parameters, distinct);
        self.grant_reads(&parameters);
        self.doubt_speculation(&parameters, distinct);
        self.doubt_initializers(distinct);
        self.heed_noalias(&parameters, distinct)?;
        self.heed_metadata(all, distinct)
    }

    fn parameters(&self) -> Parameters<'a> {
        let setting = self.config.setting;
        let Some(signature) = setting.globals.signature(&self.function.name) else { return Vec::new() };
        let named = |name: &Name| signature.parameters.iter().find(|it| it.name.as_ref() == Some(name));
        // The register of a `byval` parameter, if it has one, does not point to the function's own copy.
        let is_plain = |promises: &&Promises| promises.byval.is_none();
        let names = setting.objects.provenance.names.iter();
        let promises = |name: &Name| named(name).map(|parameter| &parameter.promises).filter(is_plain);
        names.filter_map(|(vreg, name)| Some((*vreg, promises(name)?))).collect()
    }

    /// An argument's address space and value, once it has been read.
    fn argument(&self, vreg: VReg) -> Option<(u32, Word<'a>)> {
        Some((self.function.reg(vreg).ty?.address_space()?, self.vregs[vreg.index()]?.this.bits))
    }

    /// A false `align` or `nonnull` makes the argument poison. That is undefined with `noundef`, or once it is accessed.
    fn heed_attributes(&mut self, parameters: &Parameters<'a>, touches: &[Touch<'a>]) {
        for &(vreg, promises) in parameters {
            let Some((space, pointer)) = self.argument(vreg) else { continue };
            let is_readable = promises.dereferenceable.is_some_and(|bytes| bytes > 0);
            let mut is_false = (pointer & pointer.like(u128::from(promises.align.unwrap_or(1)) - 1)).any();
            if promises.nonnull && space == 0 {
                is_false = is_false | pointer.is(0);
            }
            let based_on_it = touches.iter().filter(|touch| touch.roots[..] == [Root::Argument(vreg)]);
            let always = pointer.number(1, (promises.noundef || is_readable).into());
            self.rule_out(is_false & based_on_it.fold(always, |any, touch| any | touch.guard));
        }
    }

    /// A target may load from a global, from an argument on the stack, and from what is `dereferenceable`.
    fn grant_reads(&mut self, parameters: &Parameters<'a>) {
        let (setting, guard) = (self.config.setting, self.out.truth());
        let objects = setting.objects.provenance.accessed.iter().filter_map(|root| match *root {
            Root::Global(ref name) => {
                let global = setting.globals.get(name).filter(|global| !global.may_be_null)?;
                let whole_blocks = global.size?.checked_next_multiple_of(global.align.min(PAGE_BYTES))?;
                Some((global_pointer(setting, guard, name)?, whole_blocks))
            }
            Root::Fixed(id) => {
                let object = setting.objects.fixed(id)?;
                Some((fixed_pointer(setting, guard, object.offset)?, object.size))
            }
            _ => None,
        });
        let declared = parameters.iter().filter_map(|&(vreg, promises)| Some((vreg, 0, promises.dereferenceable?)));
        // LLVM also marks a load that only a test before it makes safe. So a mark counts only where the IR is silent.
        let marked = setting.objects.provenance.dereferenceable.iter();
        let marked = marked.filter(|load| parameters.iter().all(|&(known, _)| known != load.argument));
        let marked = BTreeSet::from_iter(marked.map(|load| (load.argument, load.offset, load.bytes.into())));
        let arguments = declared.chain(marked).filter_map(|(vreg, offset, bytes): (VReg, i64, u64)| {
            let (space, raw) = self.argument(vreg)?;
            Some((pointer_to(setting, space, raw)?.plus(guard.number(64, offset as u128)), bytes))
        });
        let grants = objects.chain(arguments).map(|(pointer, bytes): (Pointer, u64)| {
            let is_steady = setting.is_constant_space(pointer.address_space);
            Grant { guard, pointer, bytes, stores: Stores::Never, is_steady }
        });
        let grants: Vec<Grant> = grants.collect();
        self.out.grants.extend(grants);
    }

    /// A target may load from the arguments of a kernel.
    pub(in crate::machine) fn grant_arguments(&mut self) {
        let (setting, guard) = (self.config.setting, self.out.truth());
        let grant = setting.isa.argument_segment().and_then(|(space, register, bytes)| {
            let start = RegisterFile::new(setting, guard).read(&setting.layout(register).ok()?, 0, Lane::This);
            Some(Grant {
                guard,
                pointer: pointer_to(setting, space, start.bits)?,
                bytes,
                stores: Stores::Never,
                is_steady: true,
            })
        });
        self.out.grants.extend(grant);
    }

    /// Where the source passes by a `dereferenceable` load, a target may make it, and no grant says at which address.
    fn doubt_speculation(&mut self, parameters: &Parameters<'a>, touches: &[Touch<'a>]) {
        let (truth, provenance) = (self.out.truth(), &self.config.setting.objects.provenance);
        let is_undeclared = |vreg| parameters.iter().any(|&(known, it)| known == vreg && it.dereferenceable.is_none());
        let undeclared = provenance.dereferenceable.iter().filter(|load| is_undeclared(load.argument));
        let mut speculable =
            Vec::from_iter(undeclared.map(|load| load.inst).chain(provenance.speculable.iter().copied()));
        speculable.sort_unstable();
        let mut is_made = vec![!truth; speculable.len()];
        for touch in touches {
            if let Ok(at) = speculable.binary_search(&touch.inst) {
                is_made[at] = is_made[at] | touch.guard;
            }
        }
        if let Some(are_made) = is_made.into_iter().reduce(|all, made| all & made) {
            self.out.doubt_of_promise("a load that is dereferenceable", !are_made);
        }
    }

    /// A pass may have folded a load from a constant whose bytes are not all known here.
    fn doubt_initializers(&mut self, touches: &[Touch<'a>]) {
        let setting = self.config.setting;
        if !setting.drops_loads {
            return;
        }
        for touch in touches {
            let is_unknown = |root: &Root| match root {
                Root::Global(name) => {
                    setting.globals.get(name).is_some_and(|it| it.has_fixed_content)
                        && !self.out.memory.constants.knows(name)
                }
                _ => false,
            };
            let is_load = |inst: &Inst| matches!(inst.op(), Some(Op::Load | Op::ZExtLoad | Op::SExtLoad));
            if touch.roots.iter().any(is_unknown) && self.function.insts().nth(touch.inst).is_some_and(is_load) {
                self.out.doubt_of_promise("the initializer of a constant", touch.guard);
            }
        }
    }

    /// While the function runs, bytes that are written and are accessed through a `noalias` argument are accessed in no other way.
    fn heed_noalias(&mut self, parameters: &Parameters<'a>, touches: &[Touch<'a>]) -> Result<()> {
        let signature = self.config.setting.globals.signature(&self.function.name);
        let declared = signature.map_or(0, |it| it.parameters.iter().filter(|it| it.promises.noalias).count());
        let has_unplaced = parameters.iter().filter(|(_, promises)| promises.noalias).count() < declared;
        // `None` for an argument that may be any parameter.
        let is_noalias = |root: &Root| match *root {
            Root::Argument(vreg) => match parameters.iter().find(|(known, _)| *known == vreg) {
                Some((_, promises)) => Some(promises.noalias),
                None => (!has_unplaced).then_some(false),
            },
            _ => Some(false),
        };
        let mut suspects =
            touches.iter().filter(|it| it.roots.iter().any(|root| is_noalias(root) != Some(false))).peekable();
        if suspects.peek().is_none() {
            return Ok(());
        }
        let index = SpanIndex::new(touches.iter().map(|touch| touch.span));
        let mut doubted = 0;
        for ours in suspects {
            let is_sure = ours.roots.iter().all(|root| is_noalias(root) == Some(true));
            for theirs in index.near(ours.span).map(|number| &touches[number]) {
                if !(ours.is_store || theirs.is_store) || theirs.roots.iter().any(|root| ours.roots.contains(root)) {
                    continue;
                }
                // A pointer of unknown roots may be based on the argument, by way of memory or of a callee.
                if is_sure && !theirs.roots.is_empty() {
                    self.rule_out(ours.meets(theirs));
                } else {
                    self.doubt_overlap(BY_NOALIAS, ours, theirs, &mut doubted);
                }
            }
            ours.guard.check_budget()?;
        }
        Ok(())
    }

    fn heed_metadata(&mut self, all: &[Touch<'a>], distinct: &[Touch<'a>]) -> Result<()> {
        let setting = self.config.setting;
        let (metadata, provenance) = (setting.globals.metadata(), &setting.objects.provenance);
        let mut known = FxHashMap::default();
        // `None` if the metadata could not be read.
        let mut are_apart = |store: &Touch, other: &Touch| {
            // LLVM asks the pointers first, so that a pun through one of them holds.
            let (Some(a), Some(b)) = (store.operand, other.operand) else { return Some(false) };
            if store.inst == other.inst || store.base.is_some() && store.base == other.base {
                return Some(false);
            }
            *known.entry((store.inst, other.inst, other.is_store)).or_insert_with(|| {
                match [metadata.are_apart_by_type(a, b), metadata.are_apart_by_scope(a, b)] {
                    answers if answers.contains(&Some(true)) => Some(true),
                    [by_type, by_scope] => by_type.and(by_scope),
                }
            })
        };
        let has_metadata = |touch: &&Touch| touch.operand.is_some_and(|operand| !operand.metadata.is_empty());
        let marked = |touches: &[Touch<'a>]| Vec::from_iter(touches.iter().filter(has_metadata).cloned());
        let goes_on =
            |a: &Touch, b: &Touch| a.inst <= b.inst && provenance.stretch(a.inst) == provenance.stretch(b.inst);
        let spans_several = |stretch: &&[Touch]| stretch[0].inst != stretch[stretch.len() - 1].inst;
        for stretch in marked(all).chunk_by(goes_on).filter(spans_several) {
            each_conflict(stretch, |store, other| {
                if are_apart(store, other) == Some(true) && !may_be_pun(store, other) {
                    self.rule_out(store.meets(other));
                }
            })?;
        }
        let mut doubted = 0;
        each_conflict(&marked(distinct), |store, other| {
            if doubted < MOST_DOUBTED_PAIRS && are_apart(store, other) != Some(false) {
                self.doubt_overlap(BY_METADATA, store, other, &mut doubted);
            }
        })
    }

    fn doubt_overlap(&mut self, what: &'static str, ours: &Touch<'a>, theirs: &Touch<'a>, doubted: &mut usize) {
        if *doubted < MOST_DOUBTED_PAIRS {
            let meet = ours.meets(theirs);
            *doubted += usize::from(!meet.is_known_zero());
            self.out.doubt_of_promise(what, meet);
        }
    }
}

/// Two ways to one slot or global may overlap on every input, and to rule that out would leave nothing to check.
fn may_be_pun(a: &Touch, b: &Touch) -> bool {
    a.roots.iter().any(|root| matches!(root, Root::Slot(_) | Root::Global(_)) && b.roots.contains(root))
}

/// Each store, with each access that it may overlap.
fn each_conflict<'a>(touches: &[Touch<'a>], mut visit: impl FnMut(&Touch<'a>, &Touch<'a>)) -> Result<()> {
    let index = SpanIndex::new(touches.iter().map(|touch| touch.span));
    for store in touches.iter().filter(|touch| touch.is_store) {
        index.near(store.span).for_each(|number| visit(store, &touches[number]));
        store.guard.check_budget()?;
    }
    Ok(())
}

impl<'a> Step<'_, 'a> {
    pub(crate) fn grant_constant(&mut self, pointer: Pointer<'a>, bytes: u64) -> Result<()> {
        if !self.setting().is_constant_space(pointer.address_space) {
            return unsupported("memory that may change");
        }
        let grant = Grant { guard: self.machine.guard, pointer, bytes, stores: Stores::Never, is_steady: true };
        if self.side() == Side::Source && bytes > 0 {
            self.machine.out.grants.push(grant);
        }
        Ok(())
    }
}
