//! Programs for the checker's own fuzzer: loops, branches, memory, calls and returns around a little arithmetic.
//!
//! Each program draws on only a few kinds of statement, so that those meet each other often. Values that nothing has
//! read flow into the next phi or into the results, so that most changes to a program can be seen. The code is written
//! as text, and parsed.

pub(crate) mod atomics;
mod calls;
mod control;
mod convention;
mod floats;
mod memory;
mod objects;
mod platform;
mod values;

use std::sync::LazyLock;

pub(crate) use control::block_number;
pub(crate) use convention::Convention;
use mirtv_ir::{Function, Globals, Module, RangeDigest, Target, parse};
pub(crate) use platform::Platform;

use crate::programs::dice::Dice;
use memory::{Place, Pointer};
use values::Value;

/// The IR that declares the globals, functions and ranges which programs name.
pub(crate) const GLOBALS: &str = "@a = addrspace(1) global [8 x i32] zeroinitializer, align 16\n\
                                  @b = addrspace(1) global [8 x i32] zeroinitializer, align 8\n\
                                  @c = external addrspace(1) constant [8 x i32], align 4\n\
                                  @d = constant [4 x i32] [i32 1, i32 258, i32 -1, i32 0], align 4\n\
                                  declare void @f()\n\
                                  declare signext i8 @g()\n\
                                  !0 = !{i8 0, i8 12}\n\
                                  !1 = !{i8 0, i8 2}\n";

type Statement = fn(&mut Writer);

const PLAIN: &[Statement] = &[
    |it| it.arithmetic(),
    |it| it.arithmetic(),
    |it| it.idiom(),
    |it| it.division(),
    |it| it.float_arithmetic(),
    |it| it.sink(),
    |it| it.spare_registers(),
    |it| it.masked_pointer(),
    |it| it.call(),
];
const WITH_CHOICES: &[Statement] = &[|it| it.undef(), |it| it.opaque_divisor(), |it| it.promise()];
const MEMORY: &[Statement] = &[
    |it| it.load(),
    |it| it.store(),
    |it| it.update(),
    |it| it.update(),
    |it| it.load_twice(),
    |it| it.store_and_load(),
];
/// What compilers make of C, beyond arithmetic and plain accesses.
const OF_REAL_PROGRAMS: &[Statement] = &[
    |it| it.call(),
    |it| it.call(),
    |it| it.call_between_accesses(),
    |it| it.call_between_accesses(),
    |it| it.trap(),
    |it| it.scoped_slot(),
    |it| it.scoped_slot(),
    |it| it.hidden_pointer(),
    |it| it.hidden_pointer(),
    |it| it.dynamic_allocation(),
    |it| it.block_of_any_length(),
    |it| it.block_of_any_length(),
    |it| it.atomic(),
    |it| it.atomic(),
    |it| it.load_in_range(),
    |it| it.kept_across_call(),
    |it| it.reload_after_call(),
    |it| it.call_on_one_path(),
    |it| it.float_routine(),
];

/// One program in so many is of each kind.
#[derive(Clone, Copy)]
pub(crate) struct Odds {
    /// Straight code on floats, where the generator knows the target.
    pub floats: usize,
    /// Code with calls, objects that escape, atomics and jump tables.
    pub calls: usize,
}

pub(crate) struct Program {
    pub function: Function,
    pub platform: &'static Platform,
}

pub(crate) fn roll(dice: &mut dyn Dice, odds: Odds) -> Program {
    let is_like_c = dice.one_in(odds.calls);
    let platform = if is_like_c { Platform::roll_with_calls(dice) } else { Platform::roll(dice) };
    let target = platform.target(dice);
    if !is_like_c
        && dice.one_in(odds.floats)
        && let Some(function) = floats::generated(&target, dice)
    {
        return Program { function, platform };
    }
    let style = if is_like_c { Style::like_c(dice, platform) } else { Style::roll(dice, platform) };
    let text = Writer::new(dice, platform, &target, style).function();
    let Module { mut functions, .. } = parse(&text, &target).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let mut function = functions.remove(0);
    // As if the file had opened with the IR, so that its ranges are known.
    static RANGES: LazyLock<RangeDigest> = LazyLock::new(|| Globals::of(GLOBALS).metadata().digest());
    function.properties.range_digest = *RANGES;
    Program { function, platform }
}

struct Writer<'d> {
    dice: &'d mut dyn Dice,
    platform: &'static Platform,
    target: &'d Target,
    style: Style,
    /// Inputs, constants and addresses. They come first, so that what uses them can be moved anywhere.
    prologue: Vec<String>,
    body: Vec<String>,
    /// The entries of `stack:` and of `fixedStack:`.
    slots: Vec<String>,
    arguments: Vec<String>,
    /// The blocks of each jump table.
    tables: Vec<Vec<u32>>,
    registers: u32,
    /// The numbers that blocks have been given, the entry's first.
    blocks: Vec<u32>,
    block: u32,
    /// Those that are defined on every path to here.
    values: Vec<Value>,
    pointers: Vec<Pointer>,
    /// What has been accessed, of which the address is in the prologue.
    places: Vec<Place>,
}

/// What is decided once for a program.
struct Style {
    statements: Vec<Statement>,
    has_loops: bool,
    /// Whether nothing comes before or after the loop. Such a program is quick to prove.
    is_only_loop: bool,
    has_branches: bool,
    has_memory: bool,
    has_flags: bool,
    has_volatile: bool,
    has_switches: bool,
    /// Whether an exit may be a call or a trap.
    ends_in_calls: bool,
    /// How many times over the main part is written.
    parts: usize,
    /// `None` for a test that falls off its end.
    exit: Option<&'static str>,
    results: usize,
}

impl Style {
    fn roll(dice: &mut dyn Dice, platform: &'static Platform) -> Style {
        let is_plain = dice.one_in(3);
        let has_memory = !is_plain && !dice.one_in(5);
        let mut statements: Vec<Statement> = (0..1 + dice.below(2)).map(|_| dice.pick(PLAIN)).collect();
        if is_plain {
            statements.push(|it| it.idiom());
        }
        if has_memory {
            statements.truncate(dice.below(2));
            statements.extend((0..1 + dice.below(3)).map(|_| dice.pick(MEMORY)));
        }
        if has_memory && dice.one_in(16) {
            statements.push(|it| it.block_operation());
        }
        // Induction seldom succeeds where the source has a choice.
        let has_loops = !is_plain && !dice.one_in(3);
        if dice.one_in(if has_loops { 12 } else { 4 }) {
            statements.push(dice.pick(WITH_CHOICES));
        }
        let is_only_loop = has_loops && dice.one_in(2);
        if is_only_loop && !dice.one_in(4) {
            statements = vec![dice.pick(&statements)];
        }
        Style {
            statements,
            has_loops,
            is_only_loop,
            has_branches: !is_plain && !is_only_loop && dice.one_in(2),
            has_memory,
            has_flags: dice.one_in(5),
            has_volatile: dice.one_in(3),
            has_switches: false,
            ends_in_calls: false,
            parts: 1,
            exit: dice.pick_from(platform.returns.iter().copied()).filter(|_| !dice.one_in(8)),
            results: 1 + dice.below(platform.results.len()),
        }
    }

    fn like_c(dice: &mut dyn Dice, platform: &'static Platform) -> Style {
        let mut statements: Vec<Statement> = (0..1 + dice.below(2)).map(|_| dice.pick(OF_REAL_PROGRAMS)).collect();
        statements.extend((0..dice.below(2)).map(|_| dice.pick(MEMORY)));
        statements.extend(dice.one_in(3).then(|| dice.pick(PLAIN)));
        statements.extend(dice.one_in(16).then(|| dice.pick(WITH_CHOICES)));
        // Only a short program with no loop can be proved whole, where its pieces fail.
        let is_short = dice.one_in(3);
        if is_short {
            statements.truncate(1);
        }
        let [has_loops, has_branches] = [(); 2].map(|()| !is_short && !dice.one_in(3));
        Style {
            statements,
            has_loops,
            is_only_loop: has_loops && !has_branches && dice.one_in(2),
            has_branches,
            has_memory: true,
            has_flags: dice.one_in(5),
            has_volatile: dice.one_in(8),
            has_switches: has_branches && dice.one_in(2),
            ends_in_calls: dice.one_in(2),
            parts: if !is_short && dice.one_in(8) { 2 + dice.below(5) } else { 1 },
            exit: platform.returns.first().copied(),
            results: 1,
        }
    }
}

impl<'d> Writer<'d> {
    fn new(dice: &'d mut dyn Dice, platform: &'static Platform, target: &'d Target, style: Style) -> Self {
        let (prologue, body, slots, arguments, tables, values, pointers, places) = Default::default();
        let (registers, block, blocks) = (0, 0, vec![0]);
        Writer {
            dice,
            platform,
            target,
            style,
            prologue,
            body,
            slots,
            arguments,
            tables,
            registers,
            blocks,
            block,
            values,
            pointers,
            places,
        }
    }

    fn function(mut self) -> String {
        self.inputs();
        if self.style.has_memory {
            self.base_pointers();
        }
        self.main_part();
        let stack = format!("stack:\n{}fixedStack:\n{}", self.slots.concat(), self.arguments.concat());
        let tables = self.jump_tables();
        let lines = self.prologue.iter().chain(&self.body).map(|line| format!("  {line}\n"));
        format!("name: source\n{stack}{tables}body: |\n  bb.0:\n{}", lines.collect::<String>())
    }

    fn statement(&mut self) {
        let statement = self.dice.pick(&self.style.statements);
        statement(self);
    }

    fn line(&mut self, line: String) {
        self.body.push(line);
    }

    fn register(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers)
    }

    /// Writes an instruction that has one result.
    fn define(&mut self, ty: impl std::fmt::Display, inst: String) -> Register {
        let result = self.register();
        self.line(format!("{result}:_({ty}) = {inst}"));
        result
    }

    fn define_in_prologue(&mut self, ty: impl std::fmt::Display, inst: String) -> Register {
        let result = self.define(ty, inst);
        self.prologue.extend(self.body.pop());
        result
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Register(u32);

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "%{}", self.0)
    }
}
