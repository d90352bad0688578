//! Writes the generic lines of a program and the selected ones side by side. A register has one number in both.

use crate::programs::dice::Dice;
use crate::programs::text::Register;

pub(super) type Statement = fn(&mut PairWriter);

/// A generic type, and the class that it is selected to.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub(super) ty: &'static str,
    pub(super) class: &'static str,
}

pub(super) const VECTOR: Kind = Kind { ty: "s32", class: "vgpr_32" };
pub(super) const SCALAR: Kind = Kind { ty: "s32", class: "sreg_32" };

/// The values that are defined on every path to here.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) vectors: Vec<Register>,
    pub(super) scalars: Vec<Register>,
    pub(super) conditions: Vec<Register>,
    /// The phis of scalars at the join of a divergent branch whose lanes are not yet awake.
    pub(super) joined: Vec<Register>,
}

pub(super) struct PairWriter<'d> {
    pub(super) dice: &'d mut dyn Dice,
    pub(super) cpu: &'static str,
    pub(super) generation: u32,
    /// Those that this program draws on.
    pub(super) statements: Vec<Statement>,
    pub(super) generic_lines: Vec<String>,
    pub(super) selected_lines: Vec<String>,
    pub(super) known: Known,
    /// The highest number of a block so far.
    pub(super) blocks: u32,
    /// The block at hand.
    pub(super) block: u32,
    /// How many branches and loops enclose it.
    pub(super) depth: usize,
    pub(super) registers: u32,
    /// Which of its chances to slip the writer takes, and how many it has had.
    pub(super) slip: Option<usize>,
    pub(super) chances: usize,
}

/// Writing lines.
impl PairWriter<'_> {
    /// Whether to make the mistake that is possible here.
    ///
    /// No roll of the dice may depend on this, or the generic code would change too.
    pub(super) fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slip == Some(self.chances - 1)
    }

    pub(super) fn register(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers)
    }

    pub(super) fn lines(&mut self, generic: String, selected: String) {
        self.generic_lines.push(generic);
        self.selected_lines.push(selected);
    }

    /// An instruction on each side, with one result.
    pub(super) fn define(&mut self, Kind { ty, class }: Kind, generic: String, selected: String) -> Register {
        let result = self.register();
        self.lines(format!("{result}:_({ty}) = {generic}"), format!("{result}:{class} = {selected}"));
        result
    }

    /// One that only the generic side has.
    pub(super) fn generic(&mut self, ty: &str, inst: String) -> Register {
        let result = self.register();
        self.generic_lines.push(format!("{result}:_({ty}) = {inst}"));
        result
    }

    /// One that only the selected side has.
    pub(super) fn selected(&mut self, class: &str, inst: String) -> Register {
        let result = self.register();
        self.selected_lines.push(format!("{result}:{class} = {inst}"));
        result
    }

    pub(super) fn lanes(&self) -> u32 {
        if self.generation >= 10 { 32 } else { 64 }
    }

    /// A lane mask as a number.
    pub(super) fn mask(&self) -> Kind {
        if self.lanes() == 32 {
            Kind { ty: "s32", class: "sreg_32_xm0_xexec" }
        } else {
            Kind { ty: "s64", class: "sreg_64_xexec" }
        }
    }

    pub(super) fn boolean(&self) -> Kind {
        Kind { ty: "s1", ..self.mask() }
    }

    /// `S_AND` or its like, on a mask and the active lanes.
    pub(super) fn with_exec(&mut self, logic: &str, mask: Register) -> Register {
        let lanes = self.lanes();
        let exec = if lanes == 32 { "$exec_lo" } else { "$exec" };
        self.selected(self.mask().class, format!("S_{logic}_B{lanes} {mask}, {exec}, implicit-def dead $scc"))
    }
}

/// Values.
impl PairWriter<'_> {
    pub(super) fn function(&mut self) {
        for number in 0..2 {
            let [vector, scalar] =
                [(VECTOR, 'v'), (SCALAR, 's')].map(|(kind, file)| self.input(kind, &format!("{file}gpr{number}")));
            self.known.vectors.push(vector);
            self.known.scalars.push(scalar);
        }
        let result = self.body(2);
        self.lines(format!("$vgpr0 = COPY {result}"), format!("$vgpr0 = COPY {result}"));
        self.lines("SI_RETURN implicit $vgpr0".into(), "SI_RETURN implicit $vgpr0".into());
    }

    pub(super) fn input(&mut self, kind: Kind, name: &str) -> Register {
        self.define(kind, format!("COPY ${name}"), format!("COPY ${name}"))
    }

    /// A few statements. Gives a value that rests on all of theirs.
    pub(super) fn body(&mut self, most: usize) -> Register {
        let before = self.known.clone();
        for _ in 0..=self.dice.below(most) {
            let statement = self.dice.pick(&self.statements);
            statement(self);
        }
        let mut all = self.vector();
        for value in self.known.vectors.split_off(before.vectors.len()) {
            all = self.binary("XOR", all, value);
        }
        let known = self.known.clone();
        for &value in &known.scalars[before.scalars.len()..] {
            all = self.binary("ADD", all, value);
        }
        for &condition in &known.conditions[before.conditions.len()..] {
            let other = self.with_constant("XOR", all, 5);
            all = self.select(condition, all, other);
        }
        all
    }

    pub(super) fn vector(&mut self) -> Register {
        self.dice.pick(&self.known.vectors)
    }

    pub(super) fn scalar(&mut self) -> Register {
        self.dice.pick(&self.known.scalars)
    }

    pub(super) fn condition(&mut self) -> Register {
        let old = self.dice.pick_from(self.known.conditions.iter().copied()).filter(|_| self.dice.one_in(2));
        old.unwrap_or_else(|| self.comparison())
    }

    pub(super) fn comparison(&mut self) -> Register {
        let a = self.vector();
        let b = if self.dice.one_in(2) { self.scalar() } else { self.vector() };
        let relation = self.dice.pick(&[["ult", "LT_U"], ["sge", "GE_I"], ["ugt", "GT_U"]]);
        let result = self.compare(relation, a, b);
        self.known.conditions.push(result);
        result
    }

    pub(super) fn constant(&mut self, kind: Kind, number: i64) -> Register {
        let bits = kind.ty.trim_start_matches('s');
        self.define(kind, format!("G_CONSTANT i{bits} {number}"), format!("S_MOV_B{bits} {number}"))
    }

    /// `a` is a vector.
    pub(super) fn binary(&mut self, operation: &str, a: Register, b: Register) -> Register {
        let (ty, clamp) = if matches!(operation, "ADD" | "SUB") { ("U32", ", 0") } else { ("B32", "") };
        let selected = format!("V_{operation}_{ty}_e64 {a}, {b}{clamp}, implicit $exec");
        self.define(VECTOR, format!("G_{operation} {a}, {b}"), selected)
    }

    pub(super) fn with_constant(&mut self, operation: &str, a: Register, number: i64) -> Register {
        let constant = self.constant(SCALAR, number);
        self.binary(operation, a, constant)
    }

    pub(super) fn compare(&mut self, [generic, selected]: [&str; 2], a: Register, b: Register) -> Register {
        let selected = format!("V_CMP_{selected}32_e64 {a}, {b}, implicit $exec");
        self.define(self.boolean(), format!("G_ICMP intpred({generic}), {a}, {b}"), selected)
    }

    pub(super) fn select(&mut self, condition: Register, a: Register, b: Register) -> Register {
        let selected = format!("V_CNDMASK_B32_e64 0, {b}, 0, {a}, {condition}, implicit $exec");
        self.define(VECTOR, format!("G_SELECT {condition}, {a}, {b}"), selected)
    }

    pub(super) fn in_vgpr(&mut self, scalar: Register) -> Register {
        self.define(VECTOR, format!("COPY {scalar}"), format!("COPY {scalar}, implicit $exec"))
    }
}
