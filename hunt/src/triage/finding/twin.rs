//! LLVM IR that computes what a function of one block does, where each instruction has a plain counterpart.

use std::collections::BTreeSet;

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Function, Inst, Operand, Reg, Type};

use crate::programs::shape;

/// A module with one function, `twin`. Inputs become arguments, `inreg` for sgprs, and results are returned.
pub(super) fn translate(function: &Function) -> Option<String> {
    let [block] = &function.blocks[..] else { return None };
    let mut twin = Twin::new(function);
    for inst in block.insts.iter().filter(|inst| !inst.is_return()) {
        twin.inst(inst)?;
    }
    let results = std::mem::take(&mut twin.results);
    let result = match &results[..] {
        [] => return None,
        [only] => only.to_string(),
        _ => {
            let ty = format!("{{ {} }}", results.iter().map(|it| name(it.ty)).collect::<Vec<_>>().join(", "));
            let insert = |all: String, (at, part)| twin.line(format!("insertvalue {ty} {all}, {part}, {at}"));
            format!("{ty} {}", results.iter().enumerate().fold("poison".to_owned(), insert))
        }
    };
    let ty = result.rsplit_once(' ').filter(|_| results.len() > 1).map_or(name(results[0].ty), |it| it.0.to_owned());
    let declarations: String = twin.declarations.into_iter().collect();
    Some(format!(
        "define {ty} @twin({}) {{\n{}  ret {result}\n}}\n{declarations}",
        twin.arguments.join(", "),
        twin.body.concat()
    ))
}

#[derive(Clone)]
struct Value {
    ty: Type,
    text: String,
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", name(self.ty), self.text)
    }
}

fn name(ty: Type) -> String {
    if ty.is_vector() { format!("<{} x i{}>", ty.lanes(), ty.element_bits()) } else { format!("i{}", ty.bits()) }
}

struct Twin<'a> {
    function: &'a Function,
    values: Vec<Option<Value>>,
    arguments: Vec<String>,
    body: Vec<String>,
    results: Vec<Value>,
    declarations: BTreeSet<String>,
}

impl<'a> Twin<'a> {
    fn new(function: &'a Function) -> Twin<'a> {
        let (arguments, body, results, declarations) = Default::default();
        Twin { function, values: vec![None; function.regs.len()], arguments, body, results, declarations }
    }

    fn line(&mut self, text: String) -> String {
        let result = format!("%v{}", self.body.len());
        self.body.push(format!("  {result} = {text}\n"));
        result
    }

    fn emit(&mut self, ty: Type, text: String) -> Value {
        Value { ty, text: self.line(text) }
    }

    fn inst(&mut self, inst: &Inst) -> Option<()> {
        let is_integer = |ty: &Type| ty.address_space().is_none() && !ty.is_scalable();
        let types: Vec<Type> =
            shape::defs(inst).map(|def| self.function.reg(def).ty.filter(is_integer)).collect::<Option<_>>()?;
        let operands: Vec<Value> =
            shape::uses(inst).map(|used| self.values[used.index()].clone()).collect::<Option<_>>()?;
        let values = match (inst.op()?, &types[..], &operands[..]) {
            (Copy, [], [value]) => {
                self.results.push(value.clone());
                Vec::new()
            }
            (Copy, &[ty], []) => {
                let is_uniform = matches!(&inst.reads().next()?.reg, Reg::Physical(name) if name.starts_with("sgpr"));
                let text = format!("%a{}", self.arguments.len());
                self.arguments.push(format!("{} {}{text}", name(ty), if is_uniform { "inreg " } else { "" }));
                vec![Value { ty, text }]
            }
            (UnmergeValues, &[part, ..], [whole]) => {
                let pieces = Type::vector(types.len() as u32, Type::scalar(part.bits()));
                let pieces = self.bitcast(whole, pieces);
                let piece = |at| {
                    let piece = self.emit(pieces.ty.element(), format!("extractelement {pieces}, i32 {at}"));
                    self.bitcast(&piece, part)
                };
                (0..types.len()).map(piece).collect()
            }
            (op @ (UAddO | SAddO | USubO | SSubO | UMulO | SMulO), &[ty, flag], _) => {
                let pair = format!("{{ {}, {} }}", name(ty), name(flag));
                let stem = op.name()[2..6].to_lowercase();
                let both = self.call(&pair, &format!("{stem}.with.overflow"), &[ty], &operands);
                [(ty, 0), (flag, 1)].map(|(ty, at)| self.emit(ty, format!("extractvalue {pair} {both}, {at}"))).into()
            }
            (op, &[ty], _) => vec![self.single(op, inst, ty, &operands)?],
            _ => return None,
        };
        shape::defs(inst).zip(values).for_each(|(def, value)| self.values[def.index()] = Some(value));
        Some(())
    }

    fn single(&mut self, op: Op, inst: &Inst, ty: Type, operands: &[Value]) -> Option<Value> {
        let word = op.name().trim_start_matches("G_").to_lowercase();
        let flags: String = inst.flags.words().map(|flag| format!(" {flag}")).collect();
        let boolean = |value: bool| Value { ty: Type::scalar(1), text: value.to_string() };
        let text = match (op, operands, inst.explicit()) {
            (Copy | AssertSext | AssertZext | Bitcast, [x], _) => return Some(self.bitcast(x, ty)),
            (Constant, _, [Operand::Const { value, .. }]) => return Some(Value { ty, text: value.to_string() }),
            (ImplicitDef, ..) => return Some(Value { ty, text: "undef".into() }),
            (AnyExt, [x], _) => return Some(self.resize(x, ty)),
            (ZExt | SExt | Trunc, [x], _) => format!("{word}{flags} {x} to {}", name(ty)),
            (SExtInReg, [x], [_, Operand::Imm(bits)]) => {
                format!("sext {} to {}", self.resize(x, ty.with_element(Type::scalar(*bits as u32))), name(ty))
            }
            (Add | Sub | Mul | And | Or | Xor | UDiv | SDiv | URem | SRem | Shl | LShr | AShr, [x, y], _) => {
                format!("{word}{flags} {x}, {}", self.resize(y, ty).text)
            }
            (Freeze, [x], _) => format!("freeze {x}"),
            (ICmp, [x, y], [Operand::Pred(pred), ..]) => format!("icmp{flags} {} {x}, {}", pred.name(), y.text),
            (Select, [condition, x, y], _) => format!("select {condition}, {x}, {y}"),
            (ExtractVectorElt, [x, index], _) => format!("extractelement {x}, {index}"),
            (InsertVectorElt, [x, lane, index], _) => format!("insertelement {x}, {lane}, {index}"),
            (ShuffleVector, [x, y], [.., Operand::ShuffleMask(mask)]) => {
                let lanes = mask.iter().map(|lane| lane.map_or("i32 undef".into(), |lane| format!("i32 {lane}")));
                format!("shufflevector {x}, {y}, <{} x i32> <{}>", mask.len(), lanes.collect::<Vec<_>>().join(", "))
            }
            (MergeValues | BuildVector | BuildVectorTrunc | ConcatVectors, ..) => {
                return Some(self.gather(ty, operands));
            }
            (RotL | RotR | FShl | FShr, [x, .., amount], _) => {
                // Cutting the amount would change its remainder.
                if amount.ty.bits() > ty.bits() && !ty.element_bits().is_power_of_two() {
                    return None;
                }
                let arguments = [x.clone(), operands[operands.len() - 2].clone(), self.resize(amount, ty)];
                return Some(self.intrinsic(ty, if matches!(op, RotL | FShl) { "fshl" } else { "fshr" }, &arguments));
            }
            (UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, [x, y], _) => {
                let arguments = [x.clone(), self.resize(y, ty)];
                return Some(self.intrinsic(ty, &word.replace("sat", ".sat"), &arguments));
            }
            (UMin | UMax | SMin | SMax | Bswap | BitReverse, ..) => return Some(self.intrinsic(ty, &word, operands)),
            (Abs | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef | Ctpop, [x], _) => {
                let arguments = [x.clone(), boolean(word.ends_with("undef"))];
                let count = self.intrinsic(
                    x.ty,
                    word.trim_end_matches("_zero_undef"),
                    &arguments[..if op == Ctpop { 1 } else { 2 }],
                );
                return Some(self.resize(&count, ty));
            }
            (UCmp | SCmp, [x, _], _) => {
                return Some(Value { ty, text: self.call(&name(ty), &word, &[ty, x.ty], operands) });
            }
            (_, [x], _) if word.starts_with("vecreduce_") => {
                let function = word.replace("vecreduce_", "vector.reduce.");
                return Some(Value { ty, text: self.call(&name(ty), &function, &[x.ty], operands) });
            }
            _ => return None,
        };
        Some(self.emit(ty, text))
    }

    fn gather(&mut self, ty: Type, pieces: &[Value]) -> Value {
        let lane = Type::scalar(ty.bits() / pieces.len() as u32);
        let mut whole = Value { ty: Type::vector(pieces.len() as u32, lane), text: "poison".into() };
        for (at, piece) in pieces.iter().enumerate() {
            let piece = self.bitcast(piece, Type::scalar(piece.ty.bits()));
            let piece = self.resize(&piece, lane);
            whole = self.emit(whole.ty, format!("insertelement {whole}, {piece}, i32 {at}"));
        }
        self.bitcast(&whole, ty)
    }

    fn bitcast(&mut self, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.emit(ty, format!("bitcast {value} to {}", name(ty))) }
    }

    fn resize(&mut self, value: &Value, ty: Type) -> Value {
        let cast = if value.ty.bits() < ty.bits() { "zext" } else { "trunc" };
        if value.ty == ty { value.clone() } else { self.emit(ty, format!("{cast} {value} to {}", name(ty))) }
    }

    fn intrinsic(&mut self, ty: Type, function: &str, arguments: &[Value]) -> Value {
        Value { ty, text: self.call(&name(ty), function, &[ty], arguments) }
    }

    /// Calls `llvm.function`, whose name ends in the `overloads`.
    fn call(&mut self, result: &str, function: &str, overloads: &[Type], arguments: &[Value]) -> String {
        let suffix = |ty: &Type| {
            if ty.is_vector() { format!(".v{}i{}", ty.lanes(), ty.element_bits()) } else { format!(".{}", name(*ty)) }
        };
        let head = format!("{result} @llvm.{function}{}", overloads.iter().map(suffix).collect::<String>());
        let list = |each: fn(&Value) -> String| arguments.iter().map(each).collect::<Vec<_>>().join(", ");
        self.declarations.insert(format!("declare {head}({})\n", list(|value| name(value.ty))));
        self.line(format!("call {head}({})", list(Value::to_string)))
    }
}
