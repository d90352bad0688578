//! Calls. A tail call is a call and a return, which the target may then join.

use mirtv_ir::{Inst, Operand, RegFlags, RegOperand, VReg};

use super::{Result, Translator, refuse_attributes};
use crate::convention::{Argument, Place, Plan, Signature};
use crate::syntax::{self, Attributes, Call, Value};
use crate::unsupported;

impl Translator<'_> {
    pub(super) fn call(&mut self, inst: &syntax::Inst, call: &Call) -> Result<Vec<VReg>> {
        let declared = inst.callee().and_then(|name| self.program.function(name));
        // A declaration speaks only of calls that have its type.
        let has_its_type = |it: &&syntax::Function| {
            let given = inst.operands[1..].iter().take(call.fixed.unwrap_or(usize::MAX));
            it.result == inst.ty && it.parameters.iter().map(|it| &it.ty).eq(given.map(|it| &it.ty))
        };
        let declared = declared.filter(has_its_type);
        // What an intrinsic's declaration promises is part of its meaning.
        let stated = declared.filter(|it| !it.name.starts_with("llvm.")).map(|it| &it.prefix);
        let result_attributes = joined(&call.prefix, stated);
        let leaves = match (inst.callee().and_then(|name| name.strip_prefix("llvm.")), declared) {
            (Some(name), _) => self.intrinsic(inst, name, declared)?,
            (None, Some(declared)) if self.seems_gone(call, declared) => self.builtin(inst, call, declared)?,
            (None, _) => self.call_out(inst, call, declared, &result_attributes)?,
        };
        self.assume_dereferenceable(&result_attributes, &leaves);
        let leaves = self.constrain_by_attributes(&inst.ty, &result_attributes, leaves)?;
        self.constrain_by_metadata(inst, leaves)
    }

    /// A call by the convention: its frame, its arguments, the call itself and its results.
    fn call_out(
        &mut self,
        inst: &syntax::Inst,
        call: &Call,
        declared: Option<&syntax::Function>,
        result_attributes: &Attributes,
    ) -> Result<Vec<VReg>> {
        let Some(forms) = self.convention.calls() else { return unsupported("a call on this target") };
        let mut lists = [&call.attributes].into_iter().chain(declared.map(|it| &it.attributes));
        lists.try_for_each(|list| refuse_attributes(&self.program.module, list))?;
        let given = &inst.operands[1..];
        let arguments = given.iter().enumerate().map(|(position, it)| {
            let stated = declared.and_then(|it| it.parameters.get(position)).map(|it| &it.attributes);
            Argument { ty: &it.ty, attributes: joined(&it.attributes, stated), is_used: true }
        });
        let signature = Signature {
            prefix: result_attributes,
            result: &inst.ty,
            arguments: arguments.collect(),
            fixed: call.fixed,
        };
        let plan = self.convention.plan(&signature)?;

        let mut parts = Vec::new();
        // The leaves of the argument that is `returned`, and the `sret` pointer with the place where it comes back.
        let mut returned = None;
        let mut result_pointer = None;
        for ((operand, argument), passings) in given.iter().zip(&signature.arguments).zip(&plan.arguments) {
            let leaves = self.leaves(operand)?;
            parts.extend(self.parts(&leaves, passings));
            if argument.attributes.has("sret")
                && let Some(register) = plan.returned_pointer
                && let [pointer] = leaves[..]
            {
                result_pointer = Some((Place::Register(register.into()), pointer));
            }
            if returned.is_none() && argument.attributes.has("returned") && operand.ty == inst.ty {
                returned = Some(leaves);
            }
        }
        if let Some((register, count)) = plan.vector_count {
            parts.push((Place::Register(register.into()), self.number(mirtv_ir::Type::scalar(8), count)));
        }
        let (opcode, callee) = match &inst.operands[0].value {
            Value::Global(name) => (forms.direct, Operand::Global { name: name.clone(), offset: 0 }),
            _ => (forms.indirect, self.register(&inst.operands[0])?.into()),
        };

        self.push(forms.open_frame.inst(plan.stack_bytes));
        let mut operands = vec![callee, Operand::Other(plan.mask.into())];
        operands.extend(self.send(parts).into_iter().map(|it| Operand::from(it.with_flags(RegFlags::IMPLICIT))));
        let pointer_place = result_pointer.as_ref().map(|(place, _)| place);
        operands.extend(result_places(&plan).chain(pointer_place).filter_map(implicit_definition));
        self.push(Inst::new(opcode, [], operands));
        self.push(forms.close_frame.inst(plan.stack_bytes));
        if let Some((place, pointer)) = result_pointer {
            let given_back = self.read(&place, self.ty(pointer));
            self.assume_equal(pointer, given_back);
        }

        match returned {
            Some(leaves) if plan.keeps_first_argument => Ok(leaves),
            None if plan.keeps_first_argument => unsupported("an argument that is `returned` as another type"),
            returned => {
                let leaves = self.receive_all(&inst.ty, &plan.results)?;
                for (argument, &result) in returned.into_iter().flatten().zip(&leaves) {
                    self.assume_equal(argument, result);
                }
                Ok(leaves)
            }
        }
    }
}

/// Those that the call itself defines.
fn result_places(plan: &Plan) -> impl Iterator<Item = &Place> {
    let results = if plan.keeps_first_argument { &[][..] } else { &plan.results };
    results.iter().flat_map(|passing| &passing.places)
}

fn implicit_definition(place: &Place) -> Option<Operand> {
    let Place::Register(name) = place else { return None };
    Some(RegOperand::physical(name.clone()).with_flags(RegFlags::IMPLICIT | RegFlags::DEF).into())
}

/// The attributes at a call, then those that only the callee's declaration has.
fn joined(own: &Attributes, declared: Option<&Attributes>) -> Attributes {
    let more = declared.into_iter().flat_map(|list| &list.0).filter(|it| !own.0.contains(it));
    Attributes(own.0.iter().chain(more).cloned().collect())
}
