//! Inputs for the oracle: mostly such that loops end and accesses are defined, and that pointers often alias.
//!
//! Real code loads its pointers and its counts from memory, and nothing says which word is which. So for it most words
//! serve as either: each half is a small number, and the low half is a multiple of 16.

use mirtv_ir::{FloatFormat, Function, Inst, Op, Operand, Reg};
use mirtv_semantics::{Bits, Inputs, LAST_CALL, Setting, Symbol};

use crate::programs::dice::{Dice, Quick};
use crate::programs::rewrite::{DISGUISE, RARE_NUMBER};
use crate::programs::{calls, float};

/// Pointers and the first global lie just above this.
const HEAP: u128 = 0x10_0000;
/// Further apart than any object is long.
const STRIDE: u128 = 0x400;
/// The stack pointer, with the caller's frame above it.
const STACK: u128 = 0x7000_0000;
/// The same for real code, whose objects lie above all that its words point to.
const REAL_OBJECTS: u128 = 0x100 << 32;
const REAL_STRIDE: u128 = 1 << 24;
/// The latest call that is first tried as one that does not return.
const LATEST_STOP: u32 = 24;

/// Where the objects lie.
struct Layout {
    first_global: u128,
    first_slot: u128,
    stride: u128,
}

/// One input of a pair of functions.
pub(super) struct Input {
    seed: u64,
    /// The pointers, and the addresses of objects.
    pub set: Inputs,
    /// What each bit is that a strict target leaves undef.
    pub undef: bool,
    /// The functions' constants, so that tests for equality pass now and then.
    constants: Vec<u128>,
    /// What most registers and bytes hold on this input, if that is floats.
    format: Option<FloatFormat>,
    /// The calls that may be tried as the one that does not return, the latest last.
    stops: Vec<u32>,
    /// For real code: one word in so many is any number, and not one that serves as a pointer.
    odds_of_any_word: Option<usize>,
}

impl Input {
    pub(super) fn new(source: &Function, target: &Function, seed: u64) -> Input {
        Input::laid_out(source, target, seed, Layout { first_global: HEAP, first_slot: STRIDE, stride: STRIDE })
    }

    /// Pointers seldom alias, and objects may be large.
    pub(super) fn for_real_code(source: &Function, target: &Function, seed: u64) -> Input {
        let layout = Layout { first_global: REAL_OBJECTS, first_slot: REAL_OBJECTS, stride: REAL_STRIDE };
        let mut input = Input::laid_out(source, target, seed, layout);
        let dice: &mut dyn Dice = &mut Quick::new(!seed);
        for (register, place) in pointer_inputs(source).zip(0x10..) {
            let address: u128 = if dice.one_in(12) { dice.pick(&[0x10 << 32, 0]) } else { place << 32 };
            input.set.assign(&source.target, &format!("${register}={address}")).ok();
        }
        Input { odds_of_any_word: Some(dice.pick(&[1000, 16, 8, 3])), ..input }
    }

    fn laid_out(source: &Function, target: &Function, seed: u64, layout: Layout) -> Input {
        let dice: &mut dyn Dice = &mut Quick::new(seed);
        let mut set = Inputs::default();
        let align = dice.pick(&[16, 16, 16, 8, 8, 4, 4, 1]);
        for register in pointer_inputs(source) {
            let address = HEAP + align * dice.below(4) as u128;
            // A register that cannot be set gets a value as any other does.
            set.assign(&source.target, &format!("${register}={address}")).ok();
            set.assign(&source.target, &format!("other.${register}={}", address + STRIDE / 2)).ok();
        }
        let mut constants = Vec::new();
        let mut objects = Vec::new();
        for operand in source.insts().chain(target.insts()).flat_map(|inst| &inst.operands) {
            match &operand.without_target_flags() {
                Operand::Const { value, .. } => constants.extend(Bits::from_integer(128, value).to_u128()),
                Operand::Float { bits, .. } => constants.push(bits.get()),
                Operand::Global { name, .. } => objects.push(format!("@{name}")),
                Operand::Stack { id, .. } => objects.extend([format!("%stack.{id}"), format!("%stack.{id}.after")]),
                _ => {}
            }
        }
        // Objects never overlap. The machine clears the low bits that their alignment asks for.
        objects.sort_by(|a, b| b.cmp(a));
        objects.dedup();
        for (name, place) in objects.into_iter().zip(0..) {
            let first = if name.starts_with('@') { layout.first_global } else { layout.first_slot };
            let address = first + place * layout.stride + dice.below(32) as u128;
            set.variables.insert(name.into(), Bits::new(128, address));
        }
        for register in target.insts().filter_map(|inst| rare_input(target, inst)).filter(|_| dice.one_in(2)) {
            set.assign(&source.target, &format!("${register}={RARE_NUMBER}")).ok();
        }
        let format = dice.pick_from(formats(source)).filter(|_| !dice.one_in(8));
        if let Some(pointer) = source.target.description().stack_pointer {
            set.assign(&source.target, &format!("${pointer}={STACK}")).ok();
            set.variables.insert("frame".into(), Bits::new(128, STACK));
        }
        let mut input =
            Input { seed, set, undef: dice.one_in(2), constants, format, stops: Vec::new(), odds_of_any_word: None };
        input.stop_at(0);
        if source.insts().any(|inst| calls::is_barrier(source, inst)) {
            let latest = 2 + dice.bits_below(LATEST_STOP);
            input.stops = (0..=latest.ilog2()).rev().map(|halvings| latest >> halvings).collect();
        }
        input
    }

    /// Whether two lanes are to run as a wave does. One alone cannot tell what a source sees of the others.
    pub(super) fn runs_as_wave(&self, setting: &Setting) -> bool {
        let needs_wave = setting.source_gathers() || setting.source_has_regions();
        setting.has_lanes_that_interact() && !setting.has_calls() && (needs_wave || self.seed.is_multiple_of(3))
    }

    /// Makes an earlier call the one that does not return. False if there is none.
    pub(super) fn stop_earlier(&mut self) -> bool {
        let Some(call) = self.stops.pop() else { return false };
        self.stop_at(call);
        true
    }

    fn stop_at(&mut self, call: u32) {
        self.set.variables.insert(LAST_CALL.into(), Bits::new(128, call.into()));
    }

    /// A byte of memory or of a call's result, if that is made a word at a time.
    pub(super) fn byte(&self, symbol: Symbol, argument: u128) -> Option<u8> {
        let odds = self.odds_of_any_word?;
        let (address, call) = symbol.byte_at(argument)?;
        let key = Quick::new((address / 8) as u64).number() ^ Quick::new(!u64::from(call)).number();
        let dice: &mut dyn Dice = &mut Quick::new(key ^ !self.seed);
        let word = match dice.one_in(odds) {
            true => self.value(key, 64).to_u128()?,
            false => dice.pick(&[0, 0, 0, 1, 2, 3, 4, 8]) << 32 | dice.pick(&[0, 0, 16, 16, 32, 48]),
        };
        Some((word >> (8 * (address % 8))) as u8)
    }

    /// The value of any other input, or of an arbitrary value of the target.
    pub(super) fn value(&self, key: u64, width: u32) -> Bits {
        let mut quick = Quick::new(key ^ self.seed);
        let dice: &mut dyn Dice = &mut quick;
        if let Some(format) = self.format.filter(|_| (16..=128).contains(&width) && !dice.one_in(6)) {
            return Bits::new(width, floats(dice, format, width));
        }
        // Real code counts with its arguments.
        let kinds = if self.odds_of_any_word.is_some() && !dice.one_in(3) { 3 } else { 8 };
        match dice.below(kinds) {
            0 | 1 => Bits::new(width, dice.below(12) as u128),
            2 => Bits::new(width, dice.pick_from(self.constants.iter().copied()).unwrap_or(0)),
            3 => Bits::new(width, dice.pick(&[0, u128::MAX, 1 << (width.min(128) - 1)])),
            4 => Bits::new(width, RARE_NUMBER.into()),
            _ => Bits::from_fn(width, || u128::from(quick.number()) << 64 | u128::from(quick.number())),
        }
    }
}

/// Floats side by side, or a part of one: mostly the top, which has the sign and the exponent.
fn floats(dice: &mut dyn Dice, format: FloatFormat, width: u32) -> u128 {
    let first = float::edges::constant(dice, format);
    if width < format.bits() && !dice.one_in(3) {
        return first >> (format.bits() - width);
    }
    (1..width / format.bits()).fold(first, |low, _| low << format.bits() | float::edges::constant(dice, format))
}

/// Of the first operand of each instruction that reads floats.
fn formats(function: &Function) -> impl Iterator<Item = FloatFormat> {
    let readers = function.insts().filter(|inst| inst.op().is_some_and(|op| op.takes_float(0)));
    readers.filter_map(|inst| FloatFormat::of(function.reg(inst.reads().next()?.vreg()?).ty?))
}

/// The physical register that `inst` multiplies by [`DISGUISE`].
fn rare_input<'f>(function: &'f Function, inst: &Inst) -> Option<&'f str> {
    let (Some(Op::Mul), [a, b]) = (inst.op(), &inst.operands[..]) else { return None };
    let origin = |operand: &Operand| {
        let vreg = Some(operand.vreg()?);
        function.insts().find(|inst| inst.defs.first().and_then(|def| def.vreg()) == vreg)?.operands.first()
    };
    match (&origin(a)?.reg()?.reg, origin(b)?) {
        (Reg::Physical(name), Operand::Const { value, .. }) if *value == DISGUISE.into() => Some(name),
        _ => None,
    }
}

/// The registers that hold an address at the start. After a call they hold its results.
fn pointer_inputs(function: &Function) -> impl Iterator<Item = &str> {
    let early = function.insts().take_while(|inst| !calls::opens_frame(function, inst));
    early.filter_map(|inst| pointer_input(function, inst))
}

/// The physical register that `inst` copies an address from.
fn pointer_input<'f>(function: &Function, inst: &'f Inst) -> Option<&'f str> {
    let ty = function.reg(inst.defs.first()?.vreg()?).ty?;
    match &inst.operands.first()?.reg()?.reg {
        Reg::Physical(name) if inst.op() == Some(Op::Copy) && ty.is_pointer() && ty.bits() <= 64 => Some(name),
        _ => None,
    }
}
