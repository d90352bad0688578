//! The instructions that only compute.

use std::ops::Range;

use mirtv_ir::{Flags, Op, Pred, VReg};

use super::{Result, Translator};
use crate::syntax::{Inst, Operand, Operation, Type, Value};
use crate::unsupported;

impl Translator<'_> {
    pub(super) fn compute(&mut self, inst: &Inst) -> Result<Vec<VReg>> {
        match (&inst.operation, &inst.operands[..]) {
            (Operation::ExtractValue(path), [whole]) => {
                let range = self.member(&whole.ty, path)?;
                Ok(self.leaves(whole)?[range].to_vec())
            }
            (Operation::InsertValue(path), [whole, new]) => {
                let range = self.member(&whole.ty, path)?;
                let mut leaves = self.leaves(whole)?;
                leaves.splice(range, self.leaves(new)?);
                Ok(leaves)
            }
            (Operation::Listed(Op::Freeze), [value]) => {
                Ok(self.leaves(value)?.into_iter().map(|leaf| self.apply(Op::Freeze, self.ty(leaf), &[leaf])).collect())
            }
            (Operation::Listed(Op::Select), [condition, a, b]) => self.select(inst, condition, [a, b]),
            (Operation::Listed(Op::ShuffleVector), [a, b, mask]) => Ok(vec![self.shuffle(&inst.ty, [a, b], mask)?]),
            _ => Ok(vec![self.one_to_one(inst)?]),
        }
    }

    /// An instruction that is one generic opcode on the same operands.
    fn one_to_one(&mut self, inst: &Inst) -> Result<VReg> {
        let ty = self.layout.register_type(&inst.ty)?;
        let registers = self.registers(&inst.operands)?;
        let first = self.ty(registers[0]);
        let (op, predicate) = match inst.operation {
            Operation::Cast(Op::Bitcast) if first == ty => return Ok(registers[0]),
            Operation::Listed(Op::ExtractVectorElt) if !first.is_vector() => {
                return Ok(self.only_lane(registers[0], registers[1]));
            }
            Operation::Listed(Op::InsertVectorElt) if !first.is_vector() => {
                return Ok(self.only_lane(registers[1], registers[2]));
            }
            Operation::Cast(Op::FpExt | Op::FpTrunc) if first.bits() == ty.bits() => {
                return Err(self.invalid("the two formats have the same size"));
            }
            Operation::ICmp(pred) => (Op::ICmp, Some(mirtv_ir::Operand::Pred(pred))),
            Operation::FCmp(pred) => (Op::FCmp, Some(mirtv_ir::Operand::FloatPred(pred))),
            Operation::Binary(op) | Operation::Cast(op) | Operation::Listed(op) => (op, None),
            _ => return Err(self.invalid("these operands do not fit")),
        };
        self.check_floats(op, &inst.ty, &inst.operands)?;
        let result = self.emit(op, ty, predicate.into_iter().chain(registers.into_iter().map(Into::into)));
        self.last().flags = inst.flags;
        Ok(result)
    }

    /// The types of MIR do not tell floats from integers, so its verifier would miss such a fault.
    pub(super) fn check_floats(&self, op: Op, result: &Type, operands: &[Operand]) -> Result<()> {
        let is_float = |ty: &Type| matches!(ty.element(), Type::Float(_));
        let moves_bits = matches!(op, Op::Bitcast | Op::ExtractVectorElt | Op::InsertVectorElt);
        let fits = (result.is_aggregate() || is_float(result) == op.gives_float(0))
            && operands.iter().enumerate().all(|(index, it)| is_float(&it.ty) == op.takes_float(index));
        if fits || moves_bits { Ok(()) } else { Err(self.invalid("a float stands for an integer, or the reverse")) }
    }

    /// MIR has no vectors of one lane.
    fn only_lane(&mut self, value: VReg, index: VReg) -> VReg {
        let ty = self.ty(value);
        let zero = self.number(self.ty(index), 0);
        let is_in_range = self.compare(Pred::Eq, index, zero);
        let poison = self.poison(ty);
        self.apply(Op::Select, ty, &[is_in_range, value, poison])
    }

    fn select(&mut self, inst: &Inst, condition: &Operand, [a, b]: [&Operand; 2]) -> Result<Vec<VReg>> {
        let condition = self.register(condition)?;
        let (a, b) = (self.leaves(a)?, self.leaves(b)?);
        let flags = if inst.ty.is_aggregate() { Flags::empty() } else { inst.flags };
        Ok(a.into_iter()
            .zip(b)
            .map(|(a, b)| self.apply_with(flags, Op::Select, self.ty(a), &[condition, a, b]))
            .collect())
    }

    /// A lane that the mask leaves open is poison. Before LLVM 17 it was undef.
    fn shuffle(&mut self, ty: &Type, [a, b]: [&Operand; 2], mask: &Operand) -> Result<VReg> {
        let ty = self.layout.register_type(ty)?;
        let (a, b) = (self.register(a)?, self.register(b)?);
        let picks = match &mask.value {
            Value::Members(lanes) => Vec::from_iter(lanes),
            _ => vec![mask; ty.lanes() as usize],
        };
        let given = [self.lanes(a), self.lanes(b)].concat();
        let mut open = None;
        let mut lanes = Vec::new();
        for pick in picks {
            lanes.push(match (&pick.value, pick.unsigned()) {
                (Value::Undef | Value::Poison, _) => *open.get_or_insert_with(|| match self.machine.is_since(17) {
                    true => self.poison(ty.element()),
                    false => self.apply(Op::ImplicitDef, ty.element(), &[]),
                }),
                (_, Some(index)) => *given.get(index as usize).ok_or_else(|| self.invalid("the mask names no lane"))?,
                _ => return unsupported("this mask"),
            });
        }
        Ok(self.vector(ty, &lanes))
    }

    /// The leaves of an aggregate that belong to one of its members.
    fn member(&self, whole: &Type, path: &[u32]) -> Result<Range<usize>> {
        let count = |ty: &Type| self.layout.leaves(ty).map(|leaves| leaves.len());
        // This refuses a whole that is too large, and so bounds the work below.
        count(whole)?;
        let (mut ty, mut start) = (whole, 0);
        for &index in path {
            let member = |index: u32| ty.member(index.into()).ok_or_else(|| self.invalid("there is no such member"));
            start += (0..index).map(|before| count(member(before)?)).sum::<Result<usize>>()?;
            ty = member(index)?;
        }
        Ok(start..start + count(ty)?)
    }
}
