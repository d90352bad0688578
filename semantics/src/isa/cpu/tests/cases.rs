//! A small function around a row, built from the kinds of its operands.

use std::fmt::Write;

use fastrand::Rng;
use mirtv_ir::target::File;
use mirtv_ir::{FloatFormat, Function, parse};

use super::Platform;
use super::trials::is_modelled;
use crate::float::MadeNans;
use crate::isa::cpu::{Class, Instruction, Kind};

pub(super) struct Case {
    pub name: String,
    pub body: String,
    /// What the interpreter runs. Unlike `body`, it has the memory operand that an atomic access needs.
    pub function: Function,
    /// The physical registers that it reads and that it returns.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The input to which an access adds its offset.
    pub base: Option<String>,
    pub is_atomic: bool,
    pub floats: Option<FloatFormat>,
    /// That of the first output, if it is not known which NaN that holds.
    pub makes_nans: Option<FloatFormat>,
}

/// Where a memory operand goes.
const ACCESS: &str = "{access}";

impl Case {
    pub(super) fn of_row(platform: &Platform, row: &'static Instruction, rng: &mut Rng) -> Case {
        // Some operands are modelled only beside certain others.
        let mut drawn = (0..50).map(|_| Builder::new(platform).around(row, rng));
        drawn.find(is_modelled).unwrap_or_else(|| panic!("no instruction of the row {} is modelled", row.name))
    }

    pub(super) fn scripted(platform: &Platform, script: &str) -> Case {
        let mut builder = Builder::new(platform);
        let class = builder.general();
        let input = builder.input(class);
        builder.lines.push(script.replace("%a", &input));
        builder.output("%r", class);
        builder.finish(script, None)
    }
}

/// A function for each case, in their order.
pub(super) fn module(platform: &Platform, cases: &[Case]) -> String {
    let mut text = "--- |\n".to_owned();
    text.extend(platform.globals.iter().map(|(name, _)| format!("  @{name} = external global i8\n")));
    text.extend((0..cases.len()).map(|index| format!("  define void @case{index}() nounwind {{ unreachable }}\n")));
    text.extend(cases.iter().enumerate().map(|(index, case)| format!("...\n{}", document(index, &case.body))));
    text + "...\n"
}

fn document(index: usize, body: &str) -> String {
    let mut text = format!("---\nname: case{index}\ntracksRegLiveness: true\nnoPhis: false\n");
    if body.contains("%stack.0") {
        text += "stack:\n  - { id: 0, size: 16, alignment: 16 }\n";
    }
    text += "body: |\n";
    body.lines().for_each(|line| writeln!(text, "  {line}").unwrap());
    text
}

struct Builder<'p> {
    platform: &'p Platform,
    /// Those that take the inputs come first.
    first_lines: Vec<String>,
    lines: Vec<String>,
    inputs: Vec<String>,
    outputs: Vec<String>,
    base: Option<String>,
    /// How many general registers, and how many float ones, hold inputs.
    taken: [usize; 2],
    /// The same for outputs.
    given: [usize; 2],
    vregs: usize,
}

impl<'p> Builder<'p> {
    fn new(platform: &'p Platform) -> Self {
        let (first_lines, lines, inputs, outputs, base, taken, given) = Default::default();
        Builder { platform, first_lines, lines, inputs, outputs, base, taken, given, vregs: 0 }
    }

    fn around(mut self, row: &'static Instruction, rng: &mut Rng) -> Case {
        // Flags that an instruction has set take another way to a condition than those of the caller do.
        let flags = self.platform.flags.map(|(name, _)| name).filter(|name| row.uses.contains(name));
        if let Some(flags) = flags.filter(|_| rng.u8(..4) > 0) {
            let is_plain =
                |it: &Instruction| it.operands.iter().all(|kind| !matches!(kind, Kind::Either(_) | Kind::Base(_)));
            // X86's test of a bit leaves most flags undefined.
            let compares = |it: &&Instruction| {
                it.sets == [flags] && it.results.is_empty() && is_plain(it) && !it.name.starts_with("BT")
            };
            let setters: Vec<&Instruction> = self.platform.table().rows().iter().filter(compares).collect();
            let setter = setters[rng.usize(..setters.len())];
            self.instruction(setter, rng);
            self.lines[0] = self.lines[0].replace(ACCESS, "");
        }
        let results = self.instruction(row, rng);
        if row.operands.iter().any(|kind| matches!(kind, Kind::Block)) {
            let class = self.general();
            let ([a, b], jump) = ([self.input(class), self.input(class)], self.platform.jump);
            let phi = format!("%r:{} = PHI {a}, %bb.1, {b}, %bb.2", class.name);
            self.lines.push(format!("bb.1:\n{jump} %bb.3\nbb.2:\nbb.3:\n{phi}"));
            self.output("%r", class);
        }
        results.iter().zip(&row.results).for_each(|(vreg, &class)| self.output(vreg, class));
        self.outputs.extend(row.sets.iter().map(|&name| name.to_owned()));
        self.finish(&row.name, Some(row))
    }

    /// Adds the instruction, and gives its results.
    fn instruction(&mut self, row: &Instruction, rng: &mut Rng) -> Vec<String> {
        let accesses = row.operands.iter().any(|kind| base_of(kind).is_some());
        let mut operands: Vec<String> = row.operands.iter().map(|kind| self.operand(kind, accesses, rng)).collect();
        operands.extend(row.sets.iter().map(|name| format!("implicit-def ${name}")));
        operands.extend(row.uses.iter().map(|name| format!("implicit ${name}")));
        operands.extend((self.platform.ambient)(row).map(|name| format!("implicit ${name}")));
        for name in &row.uses {
            if !self.inputs.iter().any(|input| input == name) {
                self.inputs.push((*name).to_owned());
            }
        }
        let results: Vec<String> = row.results.iter().map(|_| self.vreg()).collect();
        let defs =
            Vec::from_iter(results.iter().zip(&row.results).map(|(vreg, class)| format!("{vreg}:{}", class.name)));
        let equals = if defs.is_empty() { "" } else { " = " };
        self.lines.push(format!("{}{equals}{} {}{ACCESS}", defs.join(", "), row.name, operands.join(", ")));
        results
    }

    fn operand(&mut self, kind: &Kind, accesses: bool, rng: &mut Rng) -> String {
        if let Some(class) = base_of(kind) {
            let vreg = self.input(class);
            self.base = self.inputs.last().cloned();
            return vreg;
        }
        match kind {
            Kind::Register(class) | Kind::Base(class) => self.input(*class),
            Kind::Fixed(name) => format!("${name}"),
            Kind::Block => "%bb.2".to_owned(),
            Kind::Immediate(ranges) => {
                let range = ranges[rng.usize(..ranges.len())].clone();
                let near_zero = rng.i64(-2..=33).clamp(*range.start(), *range.end());
                [*range.start(), *range.end(), near_zero, rng.i64(range.clone()), rng.i64(range)][rng.usize(..5)]
                    .to_string()
            }
            Kind::Symbol(flags) => {
                let (name, _) = self.platform.globals[rng.usize(..self.platform.globals.len())];
                // A linker refuses a scaled offset that is not aligned.
                let symbol = if accesses {
                    "@data + 16".into()
                } else {
                    format!("@{name}{}", ["", " + 1", " - 4100"][rng.usize(..3)])
                };
                if flags.is_empty() { symbol } else { format!("target-flags({flags}) {symbol}") }
            }
            Kind::Either(kinds) => {
                let is_of_thread = |flags: &str| ["tls", "tprel", "tpoff"].iter().any(|word| flags.contains(word));
                let can_run = |kind: &&Kind| match kind {
                    Kind::Slot | Kind::Fixed("fs") => false,
                    Kind::Symbol(flags) => !is_of_thread(flags),
                    _ => true,
                };
                let kinds: Vec<&Kind> = kinds.iter().filter(can_run).collect();
                self.operand(kinds[rng.usize(..kinds.len())], accesses, rng)
            }
            Kind::Slot => unreachable!("a slot is never the only kind of an operand"),
        }
    }

    fn general(&self) -> Class {
        let bits = self.platform.target.pointer_bits(0);
        let results = self.platform.table().rows().iter().flat_map(|row| &row.results);
        *results.into_iter().find(|class| class.file == File::General && class.bits == bits).unwrap()
    }

    fn vreg(&mut self) -> String {
        self.vregs += 1;
        format!("%{}", self.vregs - 1)
    }

    fn input(&mut self, class: Class) -> String {
        let parts = (self.platform.parts)(class);
        let source = if parts.is_empty() {
            let taken = &mut self.taken[usize::from(class.file == File::Float)];
            let name = (self.platform.register)(class.file, class.bits, *taken);
            *taken += 1;
            self.inputs.push(name.clone());
            format!("COPY ${name}")
        } else {
            let parts = parts.into_iter().map(|(part, index)| format!("{}, %subreg.{index}", self.input(part)));
            format!("REG_SEQUENCE {}", parts.collect::<Vec<_>>().join(", "))
        };
        let vreg = self.vreg();
        self.first_lines.push(format!("{vreg}:{} = {source}", class.name));
        vreg
    }

    /// Returns a register. With it go the bits above it, if it is said to clear those.
    fn output(&mut self, vreg: &str, mut class: Class) {
        let (parts, mut vreg) = ((self.platform.parts)(class), vreg.to_owned());
        if !parts.is_empty() {
            for (part, index) in parts {
                self.output(&format!("{vreg}.{index}"), part.clearing(false));
            }
            return;
        }
        if let Some((whole, index)) = (self.platform.whole)(class).filter(|_| class.clears_above) {
            let widened = self.vreg();
            self.lines.push(format!("{widened}:{} = SUBREG_TO_REG 0, {vreg}, %subreg.{index}", whole.name));
            (vreg, class) = (widened, whole);
        }
        let given = &mut self.given[usize::from(class.file == File::Float)];
        let name = (self.platform.register)(class.file, class.bits, *given);
        *given += 1;
        self.lines.push(format!("${name} = COPY {vreg}"));
        self.outputs.push(name);
    }

    fn finish(self, name: &str, row: Option<&Instruction>) -> Case {
        let Builder { platform, first_lines, lines, inputs, outputs, base, .. } = self;
        let listed =
            |names: &[String], prefix| Vec::from_iter(names.iter().map(|it| format!("{prefix}${it}"))).join(", ");
        let exit = format!("{} {}", platform.exit, listed(&outputs, "implicit "));
        let lines = [first_lines, lines, vec![exit.trim_end_matches([',', ' ']).to_owned()]].concat();
        let text = format!("bb.0:\nliveins: {}\n{}", listed(&inputs, ""), lines.join("\n"));
        let is_atomic = row.is_some_and(|row| row.is_atomic);
        let own = document(0, &text.replace(ACCESS, if is_atomic { " :: (load store monotonic (s8))" } else { "" }));
        let function =
            parse(&own, &platform.target).unwrap_or_else(|error| panic!("{error}:\n{own}")).functions.remove(0);
        let (floats, makes_nans) = row.map_or((None, None), |row| (row.floats, row.makes_nans));
        let makes_nans = makes_nans.filter(|&format| match platform.architecture.nans {
            MadeNans::Unknown => true,
            MadeNans::Canonical => false,
            MadeNans::KeptByConversions => floats == Some(format),
        });
        Case {
            name: name.into(),
            body: text.replace(ACCESS, ""),
            function,
            inputs,
            outputs,
            base,
            is_atomic,
            floats,
            makes_nans,
        }
    }
}

fn base_of(kind: &Kind) -> Option<Class> {
    match kind {
        Kind::Base(class) => Some(*class),
        Kind::Either(kinds) => kinds.iter().find_map(base_of),
        _ => None,
    }
}
