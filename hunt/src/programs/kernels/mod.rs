//! GPU programs for the checker's own fuzzer: divergent control flow, values that cross lanes, and addressing modes.
//!
//! Each is written twice at once, as generic code and as the machine code that selects it. Wherever a selector must take
//! care, the writer can be made to slip, which gives a mutant with just that fault.

mod control;
mod memory;

use mirtv_ir::{Function, Target, parse};

use crate::programs::dice::{Dice, Quick};

/// Each with its generation.
const CPUS: [(&str, u32); 6] =
    [("gfx900", 9), ("gfx90a", 9), ("gfx1030", 10), ("gfx1100", 11), ("gfx1200", 12), ("gfx1250", 12)];
const DEEPEST: usize = 2;

type Statement = fn(&mut Writer);

const OF_LANES: &[Statement] = &[
    |it| it.arithmetic(),
    |it| it.scalar_arithmetic(),
    |it| _ = it.comparison(),
    |it| it.selection(),
    |it| it.ballot(),
    |it| it.read_lane(),
    |it| it.count_lanes(),
    |it| it.barrier(),
];

/// One program, and its right lowering.
pub(crate) struct Kernel {
    seed: u64,
    pub source: Function,
    pub lowered: Function,
    /// How many chances the writer had to slip.
    chances: usize,
}

impl Kernel {
    pub(crate) fn roll(dice: &mut dyn Dice) -> Kernel {
        Kernel::write(dice.below(1 << 30) as u64, None)
    }

    /// The lowering with one slip, if it has room for any.
    pub(crate) fn slipped(&self, dice: &mut dyn Dice) -> Option<Function> {
        dice.pick_from(0..self.chances).map(|slip| Kernel::write(self.seed, Some(slip)).lowered)
    }

    fn write(seed: u64, slip: Option<usize>) -> Kernel {
        let dice: &mut dyn Dice = &mut Quick::new(seed);
        let (cpu, generation) = dice.pick(&CPUS);
        let kinds = [OF_LANES, control::STATEMENTS, memory::STATEMENTS];
        let mut statements = vec![dice.pick(control::STATEMENTS), dice.pick(OF_LANES), dice.pick(memory::STATEMENTS)];
        statements.remove(dice.below(3));
        statements.extend(dice.one_in(2).then(|| dice.pick(&kinds)).map(|kind| dice.pick(kind)));
        let (code, known, blocks, depth, registers, chances, block) = Default::default();
        let mut writer =
            Writer { dice, cpu, generation, statements, code, known, blocks, block, depth, registers, slip, chances };
        writer.function();
        let [source, lowered] = writer.code.map(|lines| {
            let text = format!("name: source\nbody: |\n  bb.0:\n  {}\n", lines.join("\n  "));
            parse(&text, &Target::amdgpu(cpu)).unwrap_or_else(|error| panic!("{error} in\n{text}")).functions.remove(0)
        });
        Kernel { seed, source, lowered, chances: writer.chances }
    }
}

/// A virtual register. Both functions have it under one number.
#[derive(Clone, Copy)]
struct Register(u32);

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// A generic type, and the class that it is selected to.
type Kind = (&'static str, &'static str);

const VECTOR: Kind = ("s32", "vgpr_32");
const SCALAR: Kind = ("s32", "sreg_32");

/// The values that are defined on every path to here.
#[derive(Clone, Default)]
struct Known {
    vectors: Vec<Register>,
    scalars: Vec<Register>,
    conditions: Vec<Register>,
    /// The phis of scalars at the join of a divergent branch whose lanes are not yet awake.
    joined: Vec<Register>,
}

struct Writer<'d> {
    dice: &'d mut dyn Dice,
    cpu: &'static str,
    generation: u32,
    statements: Vec<Statement>,
    /// The generic lines, and the selected ones.
    code: [Vec<String>; 2],
    known: Known,
    blocks: u32,
    block: u32,
    depth: usize,
    registers: u32,
    slip: Option<usize>,
    chances: usize,
}

/// Writing lines.
impl Writer<'_> {
    /// No roll of the dice may depend on this, or the generic code would change too.
    fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slip == Some(self.chances - 1)
    }

    fn register(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers)
    }

    fn lines(&mut self, generic: String, selected: String) {
        self.code[0].push(generic);
        self.code[1].push(selected);
    }

    fn define(&mut self, (ty, class): Kind, generic: String, selected: String) -> Register {
        let result = self.register();
        self.lines(format!("{result}:_({ty}) = {generic}"), format!("{result}:{class} = {selected}"));
        result
    }

    fn generic(&mut self, ty: &str, inst: String) -> Register {
        let result = self.register();
        self.code[0].push(format!("{result}:_({ty}) = {inst}"));
        result
    }

    fn selected(&mut self, class: &str, inst: String) -> Register {
        let result = self.register();
        self.code[1].push(format!("{result}:{class} = {inst}"));
        result
    }

    fn lanes(&self) -> u32 {
        if self.generation >= 10 { 32 } else { 64 }
    }

    /// A lane mask as a number.
    fn mask(&self) -> Kind {
        if self.lanes() == 32 { ("s32", "sreg_32_xm0_xexec") } else { ("s64", "sreg_64_xexec") }
    }

    fn boolean(&self) -> Kind {
        ("s1", self.mask().1)
    }

    /// `S_AND` or its like, on a mask and the active lanes.
    fn with_exec(&mut self, logic: &str, mask: Register) -> Register {
        let (lanes, exec) = (self.lanes(), if self.lanes() == 32 { "$exec_lo" } else { "$exec" });
        self.selected(self.mask().1, format!("S_{logic}_B{lanes} {mask}, {exec}, implicit-def dead $scc"))
    }
}

/// Values.
impl Writer<'_> {
    fn function(&mut self) {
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

    fn input(&mut self, kind: Kind, name: &str) -> Register {
        self.define(kind, format!("COPY ${name}"), format!("COPY ${name}"))
    }

    /// A few statements. Gives a value that rests on all of theirs.
    fn body(&mut self, most: usize) -> Register {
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

    fn vector(&mut self) -> Register {
        self.dice.pick(&self.known.vectors)
    }

    fn scalar(&mut self) -> Register {
        self.dice.pick(&self.known.scalars)
    }

    fn condition(&mut self) -> Register {
        let old = self.dice.pick_from(self.known.conditions.iter().copied()).filter(|_| self.dice.one_in(2));
        old.unwrap_or_else(|| self.comparison())
    }

    fn constant(&mut self, kind: Kind, number: i64) -> Register {
        let bits = &kind.0[1..];
        self.define(kind, format!("G_CONSTANT i{bits} {number}"), format!("S_MOV_B{bits} {number}"))
    }

    /// `a` is a vector.
    fn binary(&mut self, operation: &str, a: Register, b: Register) -> Register {
        let (ty, clamp) = if matches!(operation, "ADD" | "SUB") { ("U32", ", 0") } else { ("B32", "") };
        let selected = format!("V_{operation}_{ty}_e64 {a}, {b}{clamp}, implicit $exec");
        self.define(VECTOR, format!("G_{operation} {a}, {b}"), selected)
    }

    fn with_constant(&mut self, operation: &str, a: Register, number: i64) -> Register {
        let constant = self.constant(SCALAR, number);
        self.binary(operation, a, constant)
    }

    fn compare(&mut self, [generic, selected]: [&str; 2], a: Register, b: Register) -> Register {
        let selected = format!("V_CMP_{selected}32_e64 {a}, {b}, implicit $exec");
        self.define(self.boolean(), format!("G_ICMP intpred({generic}), {a}, {b}"), selected)
    }

    fn select(&mut self, condition: Register, a: Register, b: Register) -> Register {
        let selected = format!("V_CNDMASK_B32_e64 0, {b}, 0, {a}, {condition}, implicit $exec");
        self.define(VECTOR, format!("G_SELECT {condition}, {a}, {b}"), selected)
    }

    fn in_vgpr(&mut self, scalar: Register) -> Register {
        self.define(VECTOR, format!("COPY {scalar}"), format!("COPY {scalar}, implicit $exec"))
    }
}

/// Statements.
impl Writer<'_> {
    fn arithmetic(&mut self) {
        let (a, b) = (self.vector(), if self.dice.one_in(2) { self.scalar() } else { self.vector() });
        let operation = self.dice.pick(&["ADD", "SUB", "XOR", "AND"]);
        let result = self.binary(operation, a, b);
        self.known.vectors.push(result);
    }

    fn scalar_arithmetic(&mut self) {
        let (a, b) = (self.scalar(), self.scalar());
        let sum = self.define(SCALAR, format!("G_ADD {a}, {b}"), format!("S_ADD_I32 {a}, {b}, implicit-def dead $scc"));
        self.known.scalars.push(sum);
    }

    fn comparison(&mut self) -> Register {
        let (a, b) = (self.vector(), if self.dice.one_in(2) { self.scalar() } else { self.vector() });
        let relation = self.dice.pick(&[["ult", "LT_U"], ["sge", "GE_I"], ["ugt", "GT_U"]]);
        let result = self.compare(relation, a, b);
        self.known.conditions.push(result);
        result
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
        let (ty, lanes) = (self.mask().0, self.lanes());
        let ballot = self.generic(ty, format!("G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), {condition}"));
        let selected = format!("S_BCNT1_I32_B{lanes} {votes}, implicit-def dead $scc");
        let count = self.define(SCALAR, format!("G_CTPOP {ballot}"), selected);
        self.known.scalars.push(count);
    }

    fn read_lane(&mut self) {
        let (value, other) = (self.vector(), self.vector());
        let read = if self.slips() { other } else { value };
        let generic = format!("G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readfirstlane), {value}");
        let first = self.define(("s32", "sreg_32_xm0"), generic, format!("V_READFIRSTLANE_B32 {read}, implicit $exec"));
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
