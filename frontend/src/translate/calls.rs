//! Calls. A tail call is a call and a return, which the target may then join.

use mirtv_ir::{Inst, Name, Op, Operand, RegFlags, RegOperand, VReg};

use super::{Result, Translator, refuse_attributes};
use crate::convention::{Argument, Place, Signature};
use crate::syntax::{self, Attribute, Attributes, Call, Type, Value};
use crate::unsupported;

/// The functions of the math library that SelectionDAG may make operations of. Each has twins that end in `f` and `l`.
const MATH: &[(&str, Op)] = &[
    ("copysign", Op::FCopySign),
    ("fabs", Op::FAbs),
    ("fmin", Op::FMinNum),
    ("fmax", Op::FMaxNum),
    ("fminimum_num", Op::FMinimumNum),
    ("fmaximum_num", Op::FMaximumNum),
    ("sqrt", Op::FSqrt),
    ("floor", Op::FFloor),
    ("ceil", Op::FCeil),
    ("trunc", Op::IntrinsicTrunc),
    ("round", Op::IntrinsicRound),
    ("rint", Op::FRint),
    ("nearbyint", Op::FNearbyInt),
    ("ldexp", Op::FLdexp),
    ("sin", Op::FSin),
    ("cos", Op::FCos),
    ("tan", Op::FTan),
    ("asin", Op::FAsin),
    ("acos", Op::FAcos),
    ("atan", Op::FAtan),
    ("atan2", Op::FAtan2),
    ("sinh", Op::FSinh),
    ("cosh", Op::FCosh),
    ("tanh", Op::FTanh),
    ("log2", Op::FLog2),
    ("exp2", Op::FExp2),
    ("exp10", Op::FExp10),
];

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
            (None, Some(declared)) if self.seems_gone(call, declared) => {
                match self.math_operation(inst, declared).filter(|_| !self.is_no_builtin(call, declared)) {
                    Some(op) => self.operation(op, inst, &inst.operands[1..], None)?,
                    None => return unsupported("the dropping of a call that writes no memory"),
                }
            }
            (None, _) => self.call_out(inst, call, declared, &result_attributes)?,
        };
        self.heed_extent(&result_attributes, &leaves);
        let leaves = self.heed_attributes(&inst.ty, &result_attributes, leaves)?;
        self.heed_metadata(inst, leaves)
    }

    /// Whether the call writes no memory, and the compiled function has fewer calls of its callee.
    fn seems_gone(&self, call: &Call, declared: &syntax::Function) -> bool {
        let writes_nothing = |it: &Attribute| match it.name() {
            "memory" => !it.argument().contains("write"),
            name => matches!(name, "readnone" | "readonly"),
        };
        let lists = [&call.attributes, &declared.attributes];
        let count = |callees: &Vec<Name>| callees.iter().filter(|name| **name == declared.name).count();
        lists.iter().any(|list| self.program.module.all_attributes(list).any(writes_nothing))
            && self
                .machine
                .callees
                .as_ref()
                .is_some_and(|kept| Some(&count(kept)) < self.call_counts.get(&declared.name))
    }

    fn math_operation(&self, inst: &syntax::Inst, declared: &syntax::Function) -> Option<Op> {
        let suffix = match inst.ty {
            Type::Float(mirtv_ir::FloatFormat::Single) => "f",
            Type::Float(mirtv_ir::FloatFormat::Double) => "",
            Type::Float(mirtv_ir::FloatFormat::Quad) => "l",
            _ => return None,
        };
        let stem = declared.name.strip_suffix(suffix)?;
        let &(_, op) = MATH.iter().find(|(name, _)| *name == stem)?;
        let count = op.signature().split_once('=').map_or(0, |(_, operands)| operands.len());
        let fits = inst.operands.len() == count + 1 && self.check_floats(op, &inst.ty, &inst.operands[1..]).is_ok();
        let is_own = declared.prefix.has("internal") || declared.prefix.has("private");
        (fits && !is_own).then_some(op)
    }

    /// Whether `-fno-builtin` or the like makes it a function like any other.
    fn is_no_builtin(&self, call: &Call, declared: &syntax::Function) -> bool {
        let has = |list, name: &str| self.program.module.attribute(list, name).is_some();
        let of_caller = ["no-builtins".to_owned(), format!("no-builtin-{}", declared.name)];
        of_caller.iter().any(|name| has(&self.source.attributes, name))
            || [&call.attributes, &declared.attributes].into_iter().any(|list| has(list, "nobuiltin"))
    }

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
        let (arguments, fixed) = (arguments.collect(), call.fixed);
        let signature = Signature { prefix: result_attributes, result: &inst.ty, arguments, fixed };
        let plan = self.convention.plan(&signature)?;

        let (mut parts, mut returned, mut result_pointer) = (Vec::new(), None, None);
        for ((operand, argument), passings) in given.iter().zip(&signature.arguments).zip(&plan.arguments) {
            let leaves = self.leaves(operand)?;
            parts.extend(self.parts(&leaves, passings));
            if let (true, Some(register), &[pointer]) =
                (argument.attributes.has("sret"), plan.returned_pointer, &leaves[..])
            {
                result_pointer = Some((Place::Register(register.into()), pointer));
            }
            returned = returned.or((argument.attributes.has("returned") && operand.ty == inst.ty).then_some(leaves));
        }
        if let Some((register, count)) = plan.vector_count {
            parts.push((Place::Register(register.into()), self.number(mirtv_ir::Type::scalar(8), count)));
        }
        let (opcode, callee) = match &inst.operands[0].value {
            Value::Global(name) => (forms.direct, Operand::Global { name: name.clone(), offset: 0 }),
            _ => (forms.indirect, self.register(&inst.operands[0])?.into()),
        };
        let frame = forms.frame.map(|(opcode, count)| {
            Inst::new(opcode, [], (0..count).map(|at| Operand::Imm(if at == 0 { plan.stack_bytes as i64 } else { 0 })))
        });
        let [open, close] = frame;
        self.push(open);
        let uses = self.send(parts).into_iter().map(|it| it.with_flags(RegFlags::IMPLICIT));
        let results = plan.results.iter().flat_map(|it| &it.places).filter(|_| !plan.keeps_first_argument);
        let results = results.chain(result_pointer.iter().map(|(place, _)| place));
        let definitions =
            results.filter_map(|place| if let Place::Register(name) = place { Some(name.clone()) } else { None });
        let definitions =
            definitions.map(|name| RegOperand::physical(name).with_flags(RegFlags::IMPLICIT | RegFlags::DEF));
        let registers = uses.chain(definitions).map(Operand::from);
        self.push(Inst::new(opcode, [], [callee, Operand::Other(plan.mask.into())].into_iter().chain(registers)));
        self.push(close);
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

fn joined(own: &Attributes, declared: Option<&Attributes>) -> Attributes {
    let more = declared.into_iter().flat_map(|list| &list.0).filter(|it| !own.0.contains(it));
    Attributes(own.0.iter().chain(more).cloned().collect())
}
