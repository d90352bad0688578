//! Atomic loads, stores and updates, and fences.

use mirtv_ir::{Op, Type};

use super::Order;
use super::pointers::pointer;
use crate::machine::Step;
use crate::machine::calls::{AtomicClaims, Change};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

/// What an update stores, from the old value and the operand.
pub(crate) type Update = for<'a> fn(Word<'a>, Word<'a>) -> Word<'a>;

const SIGNED: bool = true;
const UNSIGNED: bool = false;

/// By what follows `G_ATOMICRMW_`.
const UPDATES: &[(&str, Update)] = &[
    ("ADD", |old, x| old + x),
    ("SUB", |old, x| old - x),
    ("AND", |old, x| old & x),
    ("NAND", |old, x| !(old & x)),
    ("OR", |old, x| old | x),
    ("XOR", |old, x| old ^ x),
    ("MAX", |old, x| old.max(x, SIGNED)),
    ("MIN", |old, x| old.min(x, SIGNED)),
    ("UMAX", |old, x| old.max(x, UNSIGNED)),
    ("UMIN", |old, x| old.min(x, UNSIGNED)),
    ("UINC_WRAP", |old, x| old.ult(x).select(old + 1, old.like(0))),
    ("UDEC_WRAP", |old, x| (old.is(0) | x.ult(old)).select(x, old - 1)),
    ("USUB_COND", |old, x| old.ult(x).select(old, old - x)),
    ("USUB_SAT", |old, x| old.ult(x).select(old.like(0), old - x)),
];

/// These need not heed the function's modes, so nothing is known of what they store.
const FLOAT_UPDATES: &[&str] = &["FADD", "FSUB", "FMAX", "FMIN", "FMAXIMUM", "FMINIMUM"];

/// By what follows `G_ATOMICRMW_`.
pub(crate) fn update_named(name: &str) -> Option<Update> {
    UPDATES.iter().find(|(known, _)| *known == name).map(|&(_, update)| update)
}

/// For the opcodes that the verifier does not know. `None` if it is none of these.
pub(super) fn execute_named(step: &mut Step) -> Option<Result<()>> {
    Some(match step.inst.opcode.name() {
        "G_FENCE" => fence(step),
        "G_ATOMIC_CMPXCHG" => compare_exchange(step, false),
        "G_ATOMIC_CMPXCHG_WITH_SUCCESS" => compare_exchange(step, true),
        "G_AMDGPU_ATOMIC_CMPXCHG" => packed_compare_exchange(step),
        "G_ATOMICRMW_XCHG" => update(step, |_, _, new| Change::Update { new, succeeds: None }),
        name => match name.strip_prefix("G_ATOMICRMW_")? {
            name if FLOAT_UPDATES.contains(&name) => {
                update(step, |step, _, operand| Change::Opaque(step.inst.opcode.name().into(), operand))
            }
            name => {
                let new = update_named(name)?;
                match step.result_type(0) {
                    Ok(ty) if ty.is_vector() => unsupported("an update of a vector of integers"),
                    _ => update(step, |step, old, operand| updated(step, new, old, operand)),
                }
            }
        },
    })
}

pub(super) fn load(step: &mut Step, op: Op) -> Result<()> {
    let (pointer, ty) = (pointer(step, 0)?, step.result_type(0)?);
    let claims = step.atomic_claims(pointer)?;
    check_fit(ty, &claims)?;
    let old = step.atomic(pointer, claims, |_, _| Ok(Change::Nothing))?;
    step.result(if op == Op::Load { old } else { old.resize(ty.bits(), op.is_signed()) })
}

pub(super) fn store(step: &mut Step) -> Result<()> {
    let pointer = pointer(step, 1)?;
    let claims = step.atomic_claims(pointer)?;
    let new = operand(step, 0, &claims)?;
    step.atomic(pointer, claims, |_, _| Ok(Change::Overwrite(new))).map(drop)
}

pub(crate) fn fence(step: &mut Step) -> Result<()> {
    let order = Order::of_fence(step.imm(0)?, step.imm(1)?).or_unsupported("this ordering")?;
    step.fence(order)
}

/// A scalar register may be wider than what is accessed. Its other bits are not read, and are undef in a result.
fn check_fit(register: Type, claims: &AtomicClaims) -> Result<()> {
    let fits = register.bits() == claims.ty.bits() || register.is_scalar() && register.bits() > claims.ty.bits();
    if fits { Ok(()) } else { unsupported("this size in memory") }
}

fn operand<'a>(step: &mut Step<'_, 'a>, index: usize, claims: &AtomicClaims) -> Result<Value<'a>> {
    check_fit(step.arg_type(index)?, claims)?;
    Ok(step.arg(index)?.slice(0, claims.ty.bits()))
}

fn update<'m, 'a>(
    step: &mut Step<'m, 'a>,
    change: impl FnOnce(&mut Step<'m, 'a>, Word<'a>, Value<'a>) -> Change<'a>,
) -> Result<()> {
    let pointer = pointer(step, 0)?;
    let claims = step.atomic_claims(pointer)?;
    if step.result_type(0)? != step.arg_type(1)? {
        return unsupported("these types");
    }
    let (operand, ty) = (operand(step, 1, &claims)?, claims.ty);
    let is_whole = step.arg_type(1)? == ty;
    let old = step.atomic(pointer, claims, |step, old| match change(step, old, operand) {
        Change::Opaque(..) if !is_whole => unsupported("a float of another type than is in memory"),
        change => Ok(change),
    })?;
    step.result(old)
}

pub(crate) fn updated<'a>(step: &mut Step<'_, 'a>, new: Update, old: Word<'a>, operand: Value<'a>) -> Change<'a> {
    let operand = step.plain(operand);
    Change::Update { new: step.computed(new(old, operand)), succeeds: None }
}

/// Gives the change, and whether the exchange succeeds. `old` is compared with its sign extended, if `expected` is wider.
pub(crate) fn exchanged<'a>(
    step: &mut Step<'_, 'a>,
    old: Word<'a>,
    [expected, new]: [Value<'a>; 2],
) -> (Change<'a>, Value<'a>) {
    let is_equal = old.sext(expected.width()).eq(step.plain(expected));
    let poisoned = step.take_poison();
    let [new, succeeds] =
        [Value::select(is_equal, new, old.into()), is_equal.into()].map(|value| step.poisoned_if(poisoned, value));
    (Change::Update { new, succeeds: Some(succeeds) }, succeeds)
}

fn compare_exchange(step: &mut Step, gives_success: bool) -> Result<()> {
    let (pointer, ty) = (pointer(step, 0)?, step.result_type(0)?);
    let claims = step.atomic_claims(pointer)?;
    // LLVM's lowering compares whole registers to find the success, and the hardware does not.
    let is_unclear = gives_success && ty.bits() != claims.ty.bits();
    if is_unclear || step.arg_type(1)? != ty || step.arg_type(2)? != ty {
        return unsupported("these types");
    }
    let operands = [operand(step, 1, &claims)?, operand(step, 2, &claims)?];
    let mut success = None;
    let old = step.atomic(pointer, claims, |step, old| {
        let (change, succeeds) = exchanged(step, old, operands);
        success = Some(succeeds);
        Ok(change)
    })?;
    step.result(old)?;
    let Some(success) = success.filter(|_| gives_success) else { return Ok(()) };
    let truth = step.plain(success);
    let truth = step.boolean(truth, step.result_type(1)?.bits(), false)?;
    let truth = step.computed(truth);
    step.result(truth)
}

/// The operand holds the new value, then the expected one.
fn packed_compare_exchange(step: &mut Step) -> Result<()> {
    let (pointer, bits) = (pointer(step, 0)?, step.result_type(0)?.bits());
    let (claims, both) = (step.atomic_claims(pointer)?, step.arg(1)?);
    if claims.ty.bits() != bits || both.width() != 2 * bits {
        return unsupported("these types");
    }
    let operands = [both.slice(bits, bits), both.slice(0, bits)];
    let old = step.atomic(pointer, claims, |step, old| Ok(exchanged(step, old, operands).0))?;
    step.result(old)
}
