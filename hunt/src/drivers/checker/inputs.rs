//! Inputs for the oracle: mostly such that loops end and accesses are defined, and that pointers often alias.

use mirtv_ir::{FloatFormat, Function, Inst, Op, Operand, Reg};
use mirtv_semantics::{Bits, Inputs};

use crate::programs::dice::{Dice, Quick};
use crate::programs::float;
use crate::programs::rewrite::{DISGUISE, RARE_NUMBER};

/// Pointers and the first global lie just above this.
const HEAP: u128 = 0x10_0000;
/// Further apart than any object is long.
const STRIDE: u128 = 0x400;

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
}

impl Input {
    pub(super) fn new(source: &Function, target: &Function, seed: u64) -> Input {
        let dice: &mut dyn Dice = &mut Quick::new(seed);
        let mut set = Inputs::default();
        let align = dice.pick(&[16, 16, 16, 8, 8, 4, 4, 1]);
        for register in source.insts().filter_map(|inst| pointer_input(source, inst)) {
            let address = HEAP + align * dice.below(4) as u128;
            // A register that cannot be set gets a value as any other does.
            set.assign(&source.target, &format!("${register}={address}")).ok();
        }
        let mut constants = Vec::new();
        let mut objects = Vec::new();
        for operand in source.insts().chain(target.insts()).flat_map(|inst| &inst.operands) {
            match operand {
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
            let address = if name.starts_with('@') { HEAP } else { STRIDE } + place * STRIDE + dice.below(32) as u128;
            set.variables.insert(name.into(), Bits::new(128, address));
        }
        for register in target.insts().filter_map(|inst| rare_input(target, inst)).filter(|_| dice.one_in(2)) {
            set.assign(&source.target, &format!("${register}={RARE_NUMBER}")).ok();
        }
        let format = dice.pick_from(formats(source)).filter(|_| !dice.one_in(8));
        Input { seed, set, undef: dice.one_in(2), constants, format }
    }

    /// The value of any other input, or of an arbitrary value of the target.
    pub(super) fn value(&self, key: u64, width: u32) -> Bits {
        let mut quick = Quick::new(key ^ self.seed);
        let dice: &mut dyn Dice = &mut quick;
        if let Some(format) = self.format.filter(|_| (16..=128).contains(&width) && !dice.one_in(6)) {
            return Bits::new(width, floats(dice, format, width));
        }
        match dice.below(8) {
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

/// The physical register that `inst` copies an address from.
fn pointer_input<'f>(function: &Function, inst: &'f Inst) -> Option<&'f str> {
    let ty = function.reg(inst.defs.first()?.vreg()?).ty?;
    match &inst.operands.first()?.reg()?.reg {
        Reg::Physical(name) if inst.op() == Some(Op::Copy) && ty.is_pointer() && ty.bits() <= 64 => Some(name),
        _ => None,
    }
}
