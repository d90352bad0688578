//! Straight code: arithmetic, comparisons, and the instructions that read other lanes.

use super::writer::{Kind, PairWriter, SCALAR, Statement, VECTOR};

pub(super) const STATEMENTS: &[Statement] = &[
    |it| it.arithmetic(),
    |it| it.scalar_arithmetic(),
    |it| _ = it.comparison(),
    |it| it.selection(),
    |it| it.ballot(),
    |it| it.read_lane(),
    |it| it.count_lanes(),
    |it| it.barrier(),
];

impl PairWriter<'_> {
    pub(super) fn arithmetic(&mut self) {
        let a = self.vector();
        let b = if self.dice.one_in(2) { self.scalar() } else { self.vector() };
        let operation = self.dice.pick(&["ADD", "SUB", "XOR", "AND"]);
        let result = self.binary(operation, a, b);
        self.known.vectors.push(result);
    }

    fn scalar_arithmetic(&mut self) {
        let (a, b) = (self.scalar(), self.scalar());
        let sum = self.define(SCALAR, format!("G_ADD {a}, {b}"), format!("S_ADD_I32 {a}, {b}, implicit-def dead $scc"));
        self.known.scalars.push(sum);
    }

    fn selection(&mut self) {
        let (condition, a, b) = (self.condition(), self.vector(), self.vector());
        let result = self.select(condition, a, b);
        self.known.vectors.push(result);
    }

    /// Only the lanes that are still active vote.
    fn ballot(&mut self) {
        let (condition, other) = (self.condition(), self.comparison());
        let active = self.with_exec("AND", condition);
        let votes = match (self.slips(), self.slips()) {
            (true, _) => condition,
            (_, true) => other,
            _ => active,
        };
        let (ty, lanes) = (self.mask().ty, self.lanes());
        let ballot = self.generic(ty, format!("G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), {condition}"));
        let selected = format!("S_BCNT1_I32_B{lanes} {votes}, implicit-def dead $scc");
        let count = self.define(SCALAR, format!("G_CTPOP {ballot}"), selected);
        self.known.scalars.push(count);
    }

    fn read_lane(&mut self) {
        let (value, other) = (self.vector(), self.vector());
        let read = if self.slips() { other } else { value };
        let generic = format!("G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readfirstlane), {value}");
        let first = self.define(
            Kind { ty: "s32", class: "sreg_32_xm0" },
            generic,
            format!("V_READFIRSTLANE_B32 {read}, implicit $exec"),
        );
        self.known.scalars.push(first);
    }

    fn count_lanes(&mut self) {
        let (mask, base) = (self.scalar(), self.vector());
        let half = if self.slips() { "HI" } else { "LO" };
        let generic = format!("G_INTRINSIC intrinsic(@llvm.amdgcn.mbcnt.lo), {mask}, {base}");
        let count = self.define(VECTOR, generic, format!("V_MBCNT_{half}_U32_B32_e64 {mask}, {base}, implicit $exec"));
        self.known.vectors.push(count);
    }

    fn barrier(&mut self) {
        if self.generation < 12 {
            let selected = if self.slips() { "WAVE_BARRIER" } else { "S_BARRIER" };
            let generic = "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier)";
            self.lines(generic.into(), selected.into());
        }
    }
}
