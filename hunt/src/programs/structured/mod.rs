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
mod style;
mod values;

use std::sync::LazyLock;

pub(crate) use control::block_number;
pub(crate) use convention::Convention;
use mirtv_ir::{Function, Globals, RangeDigest, Target};
pub(crate) use platform::Platform;

use crate::programs::dice::Dice;
use crate::programs::text::{Register, parsed};
use memory::{Place, Pointer};
use style::Style;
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
    let mut function = parsed(&text, &target);
    // As if the file had opened with the IR, so that its ranges are known.
    static RANGES: LazyLock<RangeDigest> = LazyLock::new(|| Globals::of(GLOBALS).metadata().digest());
    function.properties.range_digest = *RANGES;
    Program { function, platform }
}

/// The text of a program so far. The files of this module each add a kind of statement to it.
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

impl<'d> Writer<'d> {
    fn new(dice: &'d mut dyn Dice, platform: &'static Platform, target: &'d Target, style: Style) -> Self {
        Writer {
            dice,
            platform,
            target,
            style,
            prologue: Vec::new(),
            body: Vec::new(),
            slots: Vec::new(),
            arguments: Vec::new(),
            tables: Vec::new(),
            registers: 0,
            blocks: vec![0],
            block: 0,
            values: Vec::new(),
            pointers: Vec::new(),
            places: Vec::new(),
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
