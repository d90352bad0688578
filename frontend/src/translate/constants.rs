//! Constants. Each is made where it is used.

use mirtv_ir::{Op, VReg};

use super::{Result, Translator};
use crate::syntax::{Operand, Type, Value};
use crate::unsupported;

impl Translator<'_> {
    /// The leaves of an operand that is no local value.
    pub(super) fn constant(&mut self, operand: &Operand) -> Result<Vec<VReg>> {
        let leaves = self.layout.leaves(&operand.ty)?;
        match &operand.value {
            Value::Members(members) if operand.ty.is_aggregate() => {
                Ok(members.iter().map(|member| self.leaves(member)).collect::<Result<Vec<_>>>()?.concat())
            }
            Value::Expression(inst) => self.inst(inst),
            value => leaves.iter().map(|leaf| self.leaf(&leaf.ty, value)).collect(),
        }
    }

    fn leaf(&mut self, own: &Type, value: &Value) -> Result<VReg> {
        self.check_size()?;
        let ty = self.layout.register_type(own)?;
        Ok(match (value, own.element()) {
            (Value::Undef, _) => self.apply(Op::ImplicitDef, ty, &[]),
            (Value::Poison, _) => self.poison(ty),
            (Value::Zero, Type::Float(_)) => self.leaf(own, &Value::Float(0))?,
            (Value::Zero, _) => self.number(ty, 0),
            (Value::Int(value), _) => self.number(ty, value.clone()),
            (&Value::Float(bits), &Type::Float(format)) => {
                let lane = self.literal(Op::FConstant, ty.element(), mirtv_ir::Operand::float(format, bits));
                self.splat(ty, lane)
            }
            (Value::Global(name), _) => {
                self.literal(Op::GlobalValue, ty, mirtv_ir::Operand::Global { name: name.clone(), offset: 0 })
            }
            (Value::Splat(lane), _) => {
                let lane = self.register(lane)?;
                self.splat(ty, lane)
            }
            (Value::Members(lanes), _) => {
                let lanes = self.registers(lanes)?;
                self.vector(ty, &lanes)
            }
            _ => return unsupported(format!("this constant of the type {own}")),
        })
    }
}

impl Operand {
    /// The low 64 bits of an integer constant or of a vector of equal ones, with the sign extended.
    pub(super) fn integer(&self) -> Option<i64> {
        match (&self.value, &self.ty) {
            (Value::Int(value), &Type::Int(bits @ ..=64)) => {
                let low = u64::try_from(value & num_bigint::BigInt::from(u64::MAX)).ok()?;
                let spare_bits = 64 - bits;
                Some((low << spare_bits) as i64 >> spare_bits)
            }
            (Value::Zero, ty) if matches!(ty.element(), Type::Int(_)) => Some(0),
            (Value::Splat(lane), _) => lane.integer(),
            (Value::Members(lanes), Type::Vector(..)) if lanes.iter().all(|it| *it == lanes[0]) => lanes[0].integer(),
            _ => None,
        }
    }

    /// The same with zeros above it.
    pub(super) fn unsigned(&self) -> Option<u64> {
        let &Type::Int(bits @ ..=64) = self.ty.element() else { return None };
        Some(self.integer()? as u64 & u64::MAX >> (64 - bits))
    }
}
