//! The IR of the instructions on floats. Those that only GlobalISel has, such as `G_FMINNUM_IEEE`, have none.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, Function, Inst, Operand, Type};

use super::call::Call;
use super::value::{IrType, Value};
use super::{Twin, flag_words, word};
use crate::programs::float::takes_fast_math;

/// By the immediate of `G_INTRINSIC_FPTRUNC_ROUND`.
const ROUNDINGS: [&str; 5] = ["towardzero", "tonearest", "upward", "downward", "tonearestaway"];

/// Those that give the twin the modes of `function`, each after a space.
pub(super) fn attributes(function: &Function) -> String {
    let mode = function.properties.hardware_mode;
    let is_strict = function.insts().filter_map(Inst::op).any(|op| constrained(op).is_some());
    let others = [
        (is_strict, " strictfp"),
        (!mode.ieee, " \"amdgpu-ieee\"=\"false\""),
        (!mode.dx10_clamp, " \"amdgpu-dx10-clamp\"=\"false\""),
    ];
    let others: String = others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text).collect();
    others + &function.properties.floats.attributes()
}

impl Twin<'_> {
    pub(super) fn float(&mut self, op: Op, inst: &Inst, types: &[Type], operands: &[Value]) -> Option<Vec<Value>> {
        let kind = |ty: Type, is_float: bool| if is_float { IrType::float(ty) } else { Some(IrType::integer(ty)) };
        let results: Vec<IrType> =
            (0..).zip(types).map(|(at, &ty)| kind(ty, op.gives_float(at))).collect::<Option<_>>()?;
        let cast = |(at, value): (usize, &Value)| Some(self.bitcast(value, kind(value.kind.ty, op.takes_float(at))?));
        let operands: Vec<Value> = operands.iter().enumerate().map(cast).collect::<Option<_>>()?;
        match results[..] {
            [result] => Some(vec![self.single_float(op, inst, result, &operands)?]),
            [first, second] => {
                let overloads = if op == FFrexp { &results[..] } else { &results[..1] };
                let call = Call::new(&intrinsic(op)?, overloads, &operands).with_flags(flags(op, inst));
                Some(self.pair_of([first, second], &call))
            }
            _ => None,
        }
    }

    fn single_float(&mut self, op: Op, inst: &Inst, result: IrType, operands: &[Value]) -> Option<Value> {
        let (word, flags) = (word(op), flag_words(flags(op, inst)));
        let text = match (op, operands, inst.explicit()) {
            (FConstant, _, [constant @ Operand::Float { .. }]) => return self.literal(constant, result),
            (FNeg, [x], _) => format!("fneg{flags} {x}"),
            (FAdd | FSub | FMul | FDiv | FRem, [x, y], _) => format!("{word}{flags} {x}, {}", y.text),
            (FMad, [x, y, z], _) => {
                format!("fadd{flags} {}, {}", self.emit(result, format!("fmul{flags} {x}, {}", y.text)), z.text)
            }
            (FCmp, [x, y], [Operand::FloatPred(pred), ..]) if result.ty.element_bits() == 1 => {
                format!("fcmp{flags} {} {x}, {}", pred.name(), y.text)
            }
            (FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp, [x], _) => format!("{word}{flags} {x} to {result}"),
            _ => return self.float_intrinsic(op, inst, result, operands.to_vec()),
        };
        Some(self.emit(result, text))
    }

    fn literal(&self, constant: &Operand, kind: IrType) -> Option<Value> {
        Some(Value { kind, text: self.function.display_operand(constant).split_once(' ')?.1.to_owned() })
    }

    fn float_intrinsic(&mut self, op: Op, inst: &Inst, result: IrType, mut arguments: Vec<Value>) -> Option<Value> {
        let (first, last) = (arguments.first()?.kind, arguments.last()?.kind);
        let (immediate, mut flags) = (inst.explicit().last().and_then(Operand::imm), flags(op, inst));
        match op {
            // IR takes the sign from a float of the same type. A conversion keeps it, unless that is a NaN's.
            FCopySign if last != first => {
                let cast = if last.ty.bits() < first.ty.bits() { "fpext" } else { "fptrunc" };
                arguments[1] = self.emit(first, format!("{cast} {} to {first}", arguments[1]));
            }
            IsFpClass => {
                arguments.push(Value { kind: IrType::integer(Type::scalar(32)), text: immediate?.to_string() })
            }
            // With `reassoc`, the translator drops the order, and adds the neutral start afterwards.
            ReduceFAdd | ReduceFMul => {
                let (format, start) = (result.format?, if op == ReduceFAdd { -0.0 } else { 1.0 });
                arguments.insert(0, self.literal(&Operand::float(format, format.nearest(start)), result)?);
                flags |= Flags::REASSOC;
            }
            _ => {}
        }
        let overloads = match op {
            FLdexp | StrictFLdexp | FPowI => vec![result, last],
            FpTruncRound | FpToSiSat | FpToUiSat | LRound | LlRound | LRint | LlRint => vec![result, first],
            FCopySign | IsFpClass => vec![first],
            _ => vec![last],
        };
        let mut call = Call::new(&intrinsic(op)?, &overloads, &arguments).with_flags(flags);
        if op == FpTruncRound {
            call = call.with_metadata(&format!("round.{}", ROUNDINGS.get(usize::try_from(immediate?).ok()?)?));
        } else if constrained(op).is_some() {
            call = call.with_metadata("round.tonearest").with_metadata("fpexcept.strict");
        }
        Some(self.value_of(result, &call))
    }
}

/// Those that IR allows on the instruction.
fn flags(op: Op, inst: &Inst) -> Flags {
    inst.flags & if takes_fast_math(op) { Flags::FAST_MATH } else { Flags::NNEG }
}

/// The name after `llvm.`.
fn intrinsic(op: Op) -> Option<String> {
    let word = word(op);
    Some(match op {
        FMinNumIeee | FMaxNumIeee => return None,
        FAbs | Fma | LRound | LlRound => word,
        IsFpClass | FpToSiSat | FpToUiSat => word.replace('_', "."),
        IntrinsicTrunc | IntrinsicRound | IntrinsicRoundEven | FpTruncRound | LRint | LlRint => {
            word.strip_prefix("intrinsic_")?.replace('_', ".")
        }
        ReduceSeqFAdd | ReduceSeqFMul | ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax | ReduceFMinimum
        | ReduceFMaximum => format!("vector.reduce.{}", word.rsplit('_').next()?),
        _ => match constrained(op) {
            Some(name) => format!("experimental.constrained.{name}"),
            None => word.strip_prefix('f')?.to_owned(),
        },
    })
}

fn constrained(op: Op) -> Option<&'static str> {
    Some(match op {
        StrictFAdd => "fadd",
        StrictFSub => "fsub",
        StrictFMul => "fmul",
        StrictFDiv => "fdiv",
        StrictFRem => "frem",
        StrictFma => "fma",
        StrictFSqrt => "sqrt",
        StrictFLdexp => "ldexp",
        _ => return None,
    })
}
