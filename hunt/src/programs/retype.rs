//! The same function on other types, with its inputs and results carried anew. What comes of it may be ill typed.

use mirtv_ir::{Block, FloatFormat, Function, Inst, Op, Operand, RegInfo, Type, VReg};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::programs::abi::Abi;
use crate::programs::builder::{Builder, constant_operand, copy};
use crate::programs::float::edges::counterpart;
use crate::programs::shape::{self, Part};
use crate::programs::types::MAX_BITS;

#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// Only the first free registers for the inputs, as vgprs or each in its own bank.
    Registers {
        divergent: bool,
    },
    /// Scalars and lanes of the first width get the second.
    Width(u32, u32),
    /// The same, with small constants scaled too, as an amount or an offset needs.
    ScaledWidth(u32, u32),
    HalfWidths,
    /// Vectors of the first number of lanes get the second.
    Lanes(u32, u32),
    /// Each scalar becomes a vector of so many lanes, and each constant a splat.
    Vectors(u32),
}

/// The types of the registers that the function is about.
pub(crate) fn core_types(function: &Function) -> Vec<Type> {
    let registers = shape::core(function).flat_map(|inst| shape::defs(inst).chain(shape::uses(inst)));
    registers.filter_map(|vreg| function.reg(vreg).ty).collect()
}

/// The results are those of `old`, and the values `also`. `None` for a function that has banks or several returns.
pub(crate) fn retyped(old: &Function, abi: Abi, change: Change, also: &[VReg]) -> Option<Function> {
    Retyper::apply(old, abi, change, also)
}

impl Change {
    fn ty(self, ty: Type) -> Type {
        let bits = ty.element_bits();
        match self {
            Change::Lanes(old, new) if ty.lanes() == old => Type::vector(new, ty.element()),
            Change::Vectors(lanes) if !ty.is_vector() => Type::vector(lanes, ty),
            _ if ty.address_space().is_some() => ty,
            Change::Width(old, new) | Change::ScaledWidth(old, new) if bits == old => {
                ty.with_element(Type::scalar(new))
            }
            Change::HalfWidths => ty.with_element(Type::scalar(bits.div_ceil(2))),
            _ => ty,
        }
    }

    fn number(self, value: &BigInt) -> BigInt {
        match self {
            // Rounding down takes 31 to 15 and 16 to 8.
            Change::ScaledWidth(old, new) if (BigInt::ZERO..=BigInt::from(2 * old)).contains(value) => {
                value * new / old
            }
            Change::HalfWidths if (BigInt::ZERO..=BigInt::from(512)).contains(value) => value / 2,
            _ => value.clone(),
        }
    }
}

struct Retyper<'a> {
    old: &'a Function,
    change: Change,
    /// The new register for each old one.
    values: FxHashMap<VReg, VReg>,
}

impl Retyper<'_> {
    fn apply(old: &Function, abi: Abi, change: Change, also: &[VReg]) -> Option<Function> {
        let is_plain = |info: &RegInfo| {
            info.class.is_none() && info.ty.is_some_and(|ty| !ty.is_scalable() && ty.bits() <= MAX_BITS)
        };
        if !old.regs.iter().all(is_plain) || old.insts().filter(|inst| inst.is_return()).count() > 1 {
            return None;
        }
        let parts = shape::parts(old);
        let mut read_by_core = vec![false; old.regs.len()];
        let mut observed = vec![false; old.regs.len()];
        also.iter().for_each(|value| observed[value.index()] = true);
        for (inst, part) in old.insts().zip(&parts) {
            let marks = match part {
                Part::Core | Part::Constant => &mut read_by_core,
                Part::Output => &mut observed,
                Part::Input { .. } => continue,
            };
            shape::uses(inst).for_each(|used| marks[used.index()] = true);
        }
        let emptied = |block: &Block| Block { liveins: Vec::new(), insts: Vec::new(), ..block.clone() };
        let blocks = old.blocks.iter().take(1).map(emptied);
        let mut builder = Builder::resume(&Function { regs: Vec::new(), blocks: blocks.collect(), ..old.clone() }, abi);
        let mut retyper = Retyper { old, change, values: FxHashMap::default() };
        let mut results = Vec::new();
        copy(old, &mut builder, |builder, at, inst| match parts[at] {
            Part::Input { uniform } => {
                let uniform = uniform && !matches!(change, Change::Registers { divergent: true });
                for def in shape::defs(inst).filter(|def| read_by_core[def.index()]) {
                    retyper.values.insert(def, builder.input(retyper.ty(def), uniform));
                }
            }
            Part::Core | Part::Constant => {
                let defined = retyper.inst(builder, inst);
                let pairs = shape::defs(inst).zip(defined);
                results.extend(pairs.filter(|(def, _)| observed[def.index()]).map(|(_, new)| new));
            }
            Part::Output => {}
        });
        Some(builder.finish(&results))
    }

    fn ty(&self, value: VReg) -> Type {
        self.change.ty(self.old.reg(value).ty.expect("every register has a type"))
    }

    fn value(&mut self, builder: &mut Builder, old: VReg) -> VReg {
        let ty = self.ty(old);
        *self.values.entry(old).or_insert_with(|| builder.function.new_reg(ty))
    }

    /// Lets `value` stand for the one result of `old`.
    fn replace(&mut self, old: &Inst, value: VReg) -> Vec<VReg> {
        self.values.extend(shape::defs(old).next().map(|def| (def, value)));
        vec![value]
    }

    /// Emits the counterpart of `old`, and gives its results.
    fn inst(&mut self, builder: &mut Builder, old: &Inst) -> Vec<VReg> {
        let mut inst = old.clone();
        let result = shape::defs(old).next().map(|def| self.ty(def));
        let first = shape::uses(old).next().map(|used| self.ty(used));
        match (old.op(), result, first) {
            (Some(Op::Constant), Some(ty), _) if ty.is_vector() => {
                let Some(Operand::Const { value, .. }) = old.operands.first() else { return Vec::new() };
                return self.replace(old, builder.constant(ty, value.clone()));
            }
            (Some(Op::FConstant), Some(ty), _) => {
                if let ([Operand::Float { format, bits }], Some(new)) = (&old.operands[..], FloatFormat::of(ty)) {
                    return self.replace(old, builder.float_constant(ty, counterpart(bits.get(), *format, new)));
                }
            }
            (Some(op), Some(to), Some(from)) if to == from && changes_type(op) => {
                let operand = shape::uses(old).next().map(|used| self.value(builder, used));
                return operand.map_or(Vec::new(), |operand| self.replace(old, operand));
            }
            (Some(Op::BuildVector | Op::BuildVectorTrunc), Some(whole), _) => {
                inst.operands.truncate(whole.lanes() as usize)
            }
            (Some(Op::MergeValues | Op::ConcatVectors), Some(whole), Some(part)) => {
                inst.operands.truncate((whole.bits() / part.bits()) as usize);
            }
            (Some(Op::UnmergeValues), Some(part), Some(whole)) => {
                inst.defs.truncate((whole.bits() / part.bits()) as usize)
            }
            _ => {}
        }
        for operand in &mut inst.operands {
            match operand {
                Operand::Reg(reg) => reg.vreg().into_iter().for_each(|used| *reg = self.value(builder, used).into()),
                Operand::Const { value, bits } => {
                    *operand = constant_operand(result.map_or(*bits, Type::bits), &self.change.number(value));
                }
                // A set of classes or a way of rounding, which does not depend on the width.
                Operand::Imm(_) if old.op().is_some_and(Op::is_float) => {}
                Operand::Imm(value) => *value = self.change.number(&(*value).into()).try_into().unwrap_or(*value),
                Operand::ShuffleMask(mask) => {
                    let before = shape::main_type(self.old, old).map_or(1, Type::lanes);
                    let after = first.map_or(1, Type::lanes);
                    mask.truncate(result.map_or(1, Type::lanes) as usize);
                    for lane in mask.iter_mut().flatten() {
                        let (source, within) = (*lane / before, *lane % before);
                        *lane = source * after + within % after;
                    }
                }
                _ => {}
            }
        }
        inst.memory.iter_mut().for_each(|access| access.ty = access.ty.map(|ty| self.change.ty(ty)));
        for def in &mut inst.defs {
            def.vreg().into_iter().for_each(|vreg| *def = self.value(builder, vreg).into());
        }
        let results = shape::defs(&inst).collect();
        builder.push(inst);
        results
    }
}

/// Whether it has nothing to do once its operand has the type of its result.
fn changes_type(op: Op) -> bool {
    use Op::*;
    matches!(op, AnyExt | ZExt | SExt | Trunc | Bitcast | BuildVector | FpExt | FpTrunc)
}
