//! The lines that many of the legalizer's rule sets share.

use mirtv_ir::Op;

use super::conditions::{gives_vector, has_non_scalar, has_partial_word, has_wide_boolean, is_packable};
use super::{narrow, resize};
use crate::table::{RuleSet, Table};

impl Table {
    /// The rule set of opcodes that work lane by lane. The lines that are added to it see only scalars.
    pub(super) fn scalarized(&mut self, ops: &[Op]) -> RuleSet<'_> {
        let mut set = self.ops(ops);
        set.scalarize().unsupported_if(has_non_scalar);
        set
    }
}

impl RuleSet<'_> {
    pub(super) fn scalarize(&mut self) -> &mut Self {
        self.rule_if("scalarize", gives_vector, resize::scalarize)
    }

    /// Any vector of s16 becomes some of `<2 x s16>`.
    pub(super) fn clamp_to_packed_pairs(&mut self) -> &mut Self {
        self.rule_if("more-elements", |b| is_packable(b) && b.ty().lanes() % 2 == 1, resize::more_elements);
        self.rule_if("fewer-elements", is_packable, resize::fewer_elements)
    }

    /// To the next multiple of 32 bits, with `G_ANYEXT`.
    pub(super) fn widen_scalar_to_words(&mut self) -> &mut Self {
        self.rule_if("widen-anyext", has_partial_word, resize::widen_anyext)
    }

    /// To one instruction for each 32 bits.
    pub(super) fn narrow_scalar_by_words(&mut self) -> &mut Self {
        self.rule("narrow-by-words", narrow::by_words)
    }

    /// Conditions and carries become s1.
    pub(super) fn narrow_booleans(&mut self) -> &mut Self {
        self.rule_if("narrow-boolean", has_wide_boolean, resize::narrow_boolean)
    }
}
