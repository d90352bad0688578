//! The source's accesses of ordinary memory, each with what it is based on.

use mirtv_ir::{MemOperand, VReg};
use rustc_hash::FxHashSet;

use crate::Word;
use crate::domain::Region;
use crate::machine::Machine;
use crate::machine::state::{Pointer, Span};
use crate::setting::Roots;

#[derive(Clone)]
pub(super) struct Touch<'a> {
    pub guard: Word<'a>,
    pub pointer: Pointer<'a>,
    pub span: Span<'a>,
    pub is_store: bool,
    /// `None` for a block of any length too.
    pub operand: Option<&'a MemOperand>,
    /// The index of its instruction.
    pub inst: usize,
    pub roots: Roots,
    /// The register that its pointer is a constant away from.
    pub base: Option<VReg>,
}

impl<'a> Touch<'a> {
    /// Whether both are made, and overlap.
    pub(super) fn meets(&self, other: &Touch<'a>) -> Word<'a> {
        self.lands_in(other.pointer.region, other.span) & other.guard
    }

    /// Whether it is made, and overlaps those bytes.
    pub(super) fn lands_in(&self, region: Region, span: Span<'a>) -> Word<'a> {
        if self.pointer.region == region { self.guard & self.span.overlaps(span) } else { self.guard.like(0) }
    }
}

impl<'a> Machine<'a> {
    /// Those of fixed length in their order, then the blocks.
    pub(super) fn touches(&self) -> Vec<Touch<'a>> {
        let (memory, provenance) = (&self.out.memory, &self.config.setting.objects.provenance);
        let touch = |guard, pointer: Pointer<'a>, span, is_store, operand, inst| {
            let roots = provenance.roots(pointer.register, operand);
            let base = pointer.register.map(|register| provenance.base(register).0);
            Touch { guard, pointer, span, is_store, operand, inst, roots, base }
        };
        let accesses = memory.all_accesses().filter(|it| it.pointer.region.is_shared()).map(|it| {
            let span = Span::new(it.pointer.address, it.bytes.into());
            touch(it.guard, it.pointer, span, it.stored.is_some(), it.operand, it.inst)
        });
        let blocks = memory.all_blocks();
        let blocks = blocks.filter(|it| it.pointer.region.is_shared() && !it.is_marker());
        let blocks = blocks.filter_map(|it| {
            let span = Span { start: it.pointer.address, last: it.length - 1 };
            Some(touch(it.guard & it.length.any(), it.pointer, span, it.stored.is_some(), None, it.inst?))
        });
        accesses.chain(blocks).collect()
    }
}

/// Without those that repeat an earlier one of their instruction, as the trips round a loop do.
pub(super) fn distinct<'a>(touches: &[Touch<'a>]) -> Vec<Touch<'a>> {
    let mut seen = FxHashSet::default();
    let is_new = |touch: &&Touch| {
        let terms = [touch.guard, touch.span.start, touch.span.last].map(Word::as_offset);
        !touch.guard.is_known_zero() && seen.insert((touch.inst, touch.is_store, terms))
    };
    touches.iter().filter(is_new).cloned().collect()
}
