//! Sums, which `contract` lets the source fuse with a product.

use mirtv_ir::{Flags, FloatFormat, Inst, Op, RegOperand};

use super::format_of;
use crate::float::{Float, Fpu};
use crate::machine::Step;
use crate::{Result, Side, Value};

/// How many copies, negations and extensions may lie between a product and its sum.
const FARTHEST: usize = 8;

/// A product that is an operand of a sum.
struct Product<'a> {
    /// Each factor's lanes.
    factors: [Vec<Value<'a>>; 2],
    format: FloatFormat,
    is_negated: bool,
}

pub(super) fn sum(step: &mut Step, subtracts: bool) -> Result<()> {
    let products = if may_fuse(step) { [product(step, 0)?, product(step, 1)?] } else { [None, None] };
    let next_lane = std::cell::Cell::new(0);
    step.compute_float(|step, [a, b]| {
        let lane = next_lane.replace(next_lane.get() + 1);
        let terms = [a, if subtracts { b.neg() } else { b }];
        let mut sum = Fpu::GENERIC.add(step, terms[0], terms[1]);
        for (index, product) in products.iter().enumerate() {
            let Some(product) = product else { continue };
            let [mut x, y] = [0, 1].map(|factor| factor_of(step, product, factor, lane, sum));
            if product.is_negated != (subtracts && index == 1) {
                x = x.neg();
            }
            sum = fused_or(step, [x, y, terms[1 - index]], sum);
        }
        sum
    })
}

/// `G_FMAD`, which is a product and a sum with the same flags.
pub(super) fn multiply_add<'a>(step: &mut Step<'_, 'a>, [a, b, c]: [Float<'a>; 3]) -> Float<'a> {
    let product = Fpu::GENERIC.mul(step, a, b);
    let product = step.float_operand(product.bits.into(), product.format);
    let unfused = Fpu::GENERIC.add(step, product, c);
    if may_fuse(step) { fused_or(step, [a, b, c], unfused) } else { unfused }
}

fn may_fuse(step: &mut Step) -> bool {
    step.side() == Side::Source && step.fast_math().contains(Flags::CONTRACT)
}

/// `a * b + c` with one rounding, or `unfused`, as the source chooses.
fn fused_or<'a>(step: &mut Step<'_, 'a>, [a, b, c]: [Float<'a>; 3], unfused: Float<'a>) -> Float<'a> {
    let usual = step.number(1, step.target_fuses(a, b, c).into());
    let fuses = step.open(usual.ones(), usual);
    Float::select(fuses, Fpu::GENERIC.fma(step, a, b, c), unfused)
}

/// In the format of `sum`.
fn factor_of<'a>(
    step: &mut Step<'_, 'a>,
    product: &Product<'a>,
    factor: usize,
    lane: usize,
    sum: Float<'a>,
) -> Float<'a> {
    let x = Float::new(product.format, step.plain(product.factors[factor][lane]));
    if x.format == sum.format { x } else { Fpu::GENERIC.convert(step, x, sum.format) }
}

/// The product that operand `index` is, if it may be contracted.
fn product<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Option<Product<'a>>> {
    let (mut reg, mut is_negated) = (step.reg(index)?, false);
    let lanes = step.result_type(0)?.lanes();
    for _ in 0..FARTHEST {
        let Some(inst) = reg.vreg().and_then(|vreg| step.definition(vreg)) else { return Ok(None) };
        let has_its_lanes = step.type_of(reg).is_some_and(|ty| ty.lanes() == lanes);
        match (inst.op(), &inst.reads().collect::<Vec<_>>()[..]) {
            (Some(Op::FMul), &[a, b]) if has_its_lanes && is_steady(step, a) && is_steady(step, b) => {
                if !(inst.flags | step.float_modes().flags()).contains(Flags::CONTRACT) {
                    return Ok(None);
                }
                let format = format_of(step.shape(a)?)?;
                let factors = [step.earlier(a)?, step.earlier(b)?].map(|value| value.split(format.bits()).collect());
                return Ok(Some(Product { factors, format, is_negated }));
            }
            (Some(op @ (Op::Copy | Op::FNeg | Op::FpExt)), &[inner])
                if has_its_lanes && keeps_format(step, op, reg, inner) =>
            {
                (reg, is_negated) = (inner, is_negated != (op == Op::FNeg));
            }
            _ if may_hand_on_a_product(inst) => break,
            _ => return Ok(None),
        }
    }
    let is_contractible = |inst: &Inst| {
        inst.op() == Some(Op::FMul) && (inst.flags | step.float_modes().flags()).contains(Flags::CONTRACT)
    };
    if step.function().insts().any(is_contractible) {
        step.doubt("a difference that `contract` may excuse, through a move of a product");
    }
    Ok(None)
}

/// Whether the register still holds what the product read.
fn is_steady(step: &Step, reg: &RegOperand) -> bool {
    reg.vreg().is_some_and(|vreg| step.definition(vreg).is_some())
}

/// Whether `outer` holds the number that `inner` does, up to its sign. A copy may also change what bits mean.
fn keeps_format(step: &Step, op: Op, outer: &RegOperand, inner: &RegOperand) -> bool {
    op != Op::Copy || step.type_of(outer) == step.type_of(inner)
}

fn may_hand_on_a_product(inst: &Inst) -> bool {
    let reads_a_value = inst.reads().any(|reg| reg.vreg().is_some());
    inst.op().is_some_and(|op| reads_a_value && (!op.is_float() || matches!(op, Op::FMul | Op::FAbs | Op::FCopySign)))
}
