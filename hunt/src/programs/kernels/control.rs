//! Branches and loops, scalar and divergent, with the values and the booleans that leave them.

use super::writer::{Kind, PairWriter, SCALAR, Statement, VECTOR};
use crate::programs::text::Register;

/// How deeply branches and loops may nest.
const MAX_DEPTH: usize = 2;

pub(super) const STATEMENTS: &[Statement] = &[
    |it| it.nested(PairWriter::divergent_branch),
    |it| it.nested(PairWriter::divergent_loop),
    |it| it.nested(PairWriter::divergent_branch),
    |it| it.nested(PairWriter::divergent_loop),
    |it| it.nested(PairWriter::scalar_branch),
];

const CHANGES_LANES: &str = "implicit-def $exec, implicit-def dead $scc, implicit $exec";

impl PairWriter<'_> {
    fn nested(&mut self, write: fn(&mut Self)) {
        if self.depth == MAX_DEPTH || self.depth > 0 && self.dice.one_in(2) {
            return self.arithmetic();
        }
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    fn new_block(&mut self) -> u32 {
        self.blocks += 1;
        self.blocks
    }

    fn start(&mut self, block: u32) {
        self.block = block;
        self.lines(format!("bb.{block}:"), format!("bb.{block}:"));
    }

    fn jump(&mut self, block: u32) {
        self.lines(format!("G_BR %bb.{block}"), format!("S_BRANCH %bb.{block}"));
    }

    fn phi(&mut self, kind: Kind, arms: [(Register, u32); 2]) -> Register {
        let arms = incoming(arms);
        self.define(kind, format!("G_PHI {arms}"), format!("PHI {arms}"))
    }

    fn end_cf(&mut self, mask: Register) {
        let generic = format!("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), {mask}");
        self.lines(generic, format!("SI_END_CF {mask}, {CHANGES_LANES}"));
    }

    /// The active lanes take their bits from `new`, and the others keep those of `old`.
    fn merged(&mut self, old: Register, new: Register) -> Register {
        let kept = self.with_exec("ANDN2", old);
        let taken = self.with_exec("AND", new);
        let lanes = self.lanes();
        let both = self.selected(self.mask().class, format!("S_OR_B{lanes} {kept}, {taken}, implicit-def dead $scc"));
        if self.slips() { new } else { both }
    }

    fn scalar_branch(&mut self) {
        let (a, b, old) = (self.scalar(), self.scalar(), self.vector());
        let before = self.block;
        let outer = self.known.clone();
        let [inside, join] = [(); 2].map(|()| self.new_block());
        let condition = self.generic("s1", format!("G_ICMP intpred(ult), {a}, {b}"));
        let wanted = if self.slips() { 0 } else { 1 };
        self.selected_lines.push(format!("S_CMP_LT_U32 {a}, {b}, implicit-def $scc"));
        self.lines(
            format!("G_BRCOND {condition}, %bb.{inside}"),
            format!("S_CBRANCH_SCC{wanted} %bb.{inside}, implicit $scc"),
        );
        self.jump(join);
        self.start(inside);
        let (new, scalar, last) = (self.body(2), self.scalar(), self.block);
        self.jump(join);
        self.start(join);
        self.known = outer;
        let [vector, scalar] = [(VECTOR, old, new), (SCALAR, a, scalar)]
            .map(|(kind, old, new)| self.phi(kind, [(old, before), (new, last)]));
        self.known.vectors.push(vector);
        self.known.scalars.push(scalar);
    }

    fn divergent_branch(&mut self) {
        let condition = self.condition();
        let mut waiting = self.arm("if", condition);
        if self.dice.one_in(3) {
            waiting = self.arm("else", waiting);
        }
        self.end_cf(waiting);
        // These are scalars only after a slip.
        for value in std::mem::take(&mut self.known.joined) {
            let vector = self.in_vgpr(value);
            self.known.vectors.push(vector);
        }
    }

    /// Up to the phis of the block where the other lanes wait. Gives their mask.
    fn arm(&mut self, intrinsic: &str, condition: Register) -> Register {
        let old = self.vector();
        let old_scalar = self.scalar();
        let old_condition = self.condition_so_far();
        let before = self.block;
        let outer = self.known.clone();
        let [inside, join] = [(); 2].map(|()| self.new_block());
        let (enters, waiting) = (self.register(), self.register());
        let Kind { ty, class } = self.mask();
        self.lines(
            format!("{enters}:_(s1), {waiting}:_({ty}) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.{intrinsic}), {condition}"),
            format!("{waiting}:{class} = SI_{} {condition}, %bb.{join}, {CHANGES_LANES}", intrinsic.to_uppercase()),
        );
        self.generic_lines.push(format!("G_BRCOND {enters}, %bb.{inside}"));
        self.lines(format!("G_BR %bb.{join}"), format!("S_BRANCH %bb.{inside}"));
        self.start(inside);
        self.known.joined.clear();
        if self.slips() {
            self.selected_lines.push(format!("SI_END_CF {waiting}, {CHANGES_LANES}"));
        }
        let (new, new_scalar) = (self.body(2), self.scalar());
        let conditions = old_condition.map(|old| (old, self.condition()));
        let conditions = conditions.map(|(old, new)| (old, new, self.merged(old, new)));
        let last = self.block;
        self.jump(join);
        self.start(join);
        self.known = outer;
        let vector = self.phi(VECTOR, [(old, before), (new, last)]);
        self.known.vectors.push(vector);
        if self.dice.one_in(2) {
            let kind = if self.slips() { SCALAR } else { VECTOR };
            let joined = self.phi(kind, [(old_scalar, before), (new_scalar, last)]);
            self.known.joined.push(joined);
        }
        if let Some((old, new, merged)) = conditions {
            let [generic, selected] = [new, merged].map(|arm| incoming([(old, before), (arm, last)]));
            let condition = self.define(self.boolean(), format!("G_PHI {generic}"), format!("PHI {selected}"));
            self.known.conditions.push(condition);
        }
        waiting
    }

    fn condition_so_far(&mut self) -> Option<Register> {
        self.dice.pick_from(self.known.conditions.iter().copied()).filter(|_| self.dice.one_in(2))
    }

    /// A scalar counts the trips, and each lane leaves after up to four.
    fn divergent_loop(&mut self) {
        let (limit, start) = (self.vector(), self.vector());
        let limit = self.with_constant("AND", limit, 3);
        let [zero, one, nobody] =
            [(SCALAR, 0), (SCALAR, 1), (self.mask(), 0)].map(|(kind, it)| self.constant(kind, it));
        let before = self.block;
        let outer = self.known.clone();
        let [head, exit] = [(); 2].map(|()| self.new_block());
        self.jump(head);
        self.start(head);
        let generic_phis_at = self.generic_lines.len();
        let selected_phis_at = self.selected_lines.len();
        let [count, total, gone, kept] = [(); 4].map(|()| self.register());
        self.known.scalars.push(count);
        self.known.vectors.push(total);
        let (next_total, inner) = (self.body(2), self.condition());
        let next_kept = self.merged(kept, inner);
        let next_count = self.define(
            SCALAR,
            format!("G_ADD {count}, {one}"),
            format!("S_ADD_I32 {count}, {one}, implicit-def dead $scc"),
        );
        let own_count = self.in_vgpr(next_count);
        let leaves = self.compare(["ult", "LT_U"], limit, next_count);
        let next_gone = self.define(
            self.mask(),
            format!("G_INTRINSIC intrinsic(@llvm.amdgcn.if.break), {leaves}, {gone}"),
            format!("SI_IF_BREAK {leaves}, {gone}, implicit-def dead $scc"),
        );
        let is_done =
            self.generic("s1", format!("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.loop), {next_gone}"));
        self.lines(
            format!("G_BRCOND {is_done}, %bb.{exit}"),
            format!("SI_LOOP {next_gone}, %bb.{head}, {CHANGES_LANES}"),
        );
        self.lines(format!("G_BR %bb.{head}"), format!("S_BRANCH %bb.{exit}"));

        let (last, mask) = (self.block, self.mask());
        let arms = |first, next| incoming([(first, before), (next, last)]);
        for (phi, Kind { ty, class }, arms) in [
            (count, SCALAR, arms(zero, next_count)),
            (total, VECTOR, arms(start, next_total)),
            (gone, mask, arms(nobody, next_gone)),
        ] {
            self.generic_lines.insert(generic_phis_at, format!("{phi}:_({ty}) = G_PHI {arms}"));
            self.selected_lines.insert(selected_phis_at, format!("{phi}:{class} = PHI {arms}"));
        }
        self.selected_lines
            .insert(selected_phis_at, format!("{kept}:{} = PHI {}", mask.class, arms(nobody, next_kept)));

        self.start(exit);
        self.known = outer;
        self.end_cf(next_gone);
        let counted = if self.slips() { next_count } else { own_count };
        let trips = self.define(VECTOR, format!("COPY {next_count}"), format!("COPY {counted}"));
        let condition = self.define(self.boolean(), format!("COPY {inner}"), format!("COPY {next_kept}"));
        self.known.vectors.extend([next_total, trips]);
        self.known.conditions.push(condition);
    }
}

/// The operands of a phi.
fn incoming(arms: [(Register, u32); 2]) -> String {
    arms.map(|(value, block)| format!("{value}, %bb.{block}")).join(", ")
}
