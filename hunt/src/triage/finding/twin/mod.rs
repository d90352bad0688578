//! LLVM IR that computes what a function of one block does, where each instruction has a plain counterpart.

mod float;
mod value;

use std::collections::BTreeSet;

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Function, Inst, Operand, Reg, Type};

use crate::programs::float::FAST_MATH;
use crate::programs::shape;
use value::{Kind, Value};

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
            let ty = format!("{{ {} }}", results.iter().map(|it| it.kind.to_string()).collect::<Vec<_>>().join(", "));
            let insert = |all: String, (at, part)| twin.line(format!("insertvalue {ty} {all}, {part}, {at}"));
            format!("{ty} {}", results.iter().enumerate().fold("poison".to_owned(), insert))
        }
    };
    let ty =
        result.rsplit_once(' ').filter(|_| results.len() > 1).map_or(results[0].kind.to_string(), |it| it.0.to_owned());
    let declarations: String = twin.declarations.into_iter().collect();
    Some(format!(
        "define {ty} @twin({}){} {{\n{}  ret {result}\n}}\n{declarations}",
        twin.arguments.join(", "),
        float::attributes(function),
        twin.body.concat()
    ))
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

    fn emit(&mut self, kind: Kind, text: String) -> Value {
        Value { kind, text: self.line(text) }
    }

    fn inst(&mut self, inst: &Inst) -> Option<()> {
        let is_plain = |ty: &Type| ty.address_space().is_none() && !ty.is_scalable();
        let types: Vec<Type> =
            shape::defs(inst).map(|def| self.function.reg(def).ty.filter(is_plain)).collect::<Option<_>>()?;
        let operands: Vec<Value> =
            shape::uses(inst).map(|used| self.values[used.index()].clone()).collect::<Option<_>>()?;
        let values = match (inst.op()?, &types[..], &operands[..]) {
            (Copy, [], [value]) => {
                self.results.push(value.clone());
                Vec::new()
            }
            (Copy, &[ty], []) => vec![self.argument(inst, ty)?],
            (op, ..) if op.is_float() => self.float(op, inst, &types, &operands)?,
            (op, &[ty], _) if moves_floats(op, inst, &operands) => vec![self.move_floats(op, inst, ty, &operands)?],
            (op, ..) => {
                let integers: Vec<Value> =
                    operands.iter().map(|it| self.bitcast(it, Kind::integer(it.kind.ty))).collect();
                self.integer(op, inst, &types, &integers)?
            }
        };
        shape::defs(inst).zip(values).for_each(|(def, value)| self.values[def.index()] = Some(value));
        Some(())
    }

    /// It is a float if an instruction reads it as one.
    fn argument(&mut self, copy: &Inst, ty: Type) -> Option<Value> {
        let is_uniform = matches!(&copy.reads().next()?.reg, Reg::Physical(name) if name.starts_with("sgpr"));
        let is_float = shape::is_float(self.function, shape::defs(copy).next()?);
        let kind = Kind::float(ty).filter(|_| is_float).unwrap_or(Kind::integer(ty));
        let text = format!("%a{}", self.arguments.len());
        self.arguments.push(format!("{kind} {}{text}", if is_uniform { "inreg " } else { "" }));
        Some(Value { kind, text })
    }

    fn integer(&mut self, op: Op, inst: &Inst, types: &[Type], operands: &[Value]) -> Option<Vec<Value>> {
        Some(match (op, types, operands) {
            (UnmergeValues, &[part, ..], [whole]) => {
                let pieces = Type::vector(types.len() as u32, Type::scalar(part.bits()));
                let pieces = self.bitcast(whole, Kind::integer(pieces));
                let piece = |at| {
                    let piece = self.emit(pieces.kind.with_lanes(1), format!("extractelement {pieces}, i32 {at}"));
                    self.bitcast(&piece, Kind::integer(part))
                };
                (0..types.len()).map(piece).collect()
            }
            (UAddO | SAddO | USubO | SSubO | UMulO | SMulO, &[ty, flag], _) => {
                let [ty, flag] = [ty, flag].map(Kind::integer);
                let (pair, stem) = (format!("{{ {ty}, {flag} }}"), op.name()[2..6].to_lowercase());
                let both = self.call("", &pair, &format!("{stem}.with.overflow"), &[ty], operands, &[]);
                [(ty, 0), (flag, 1)].map(|(ty, at)| self.emit(ty, format!("extractvalue {pair} {both}, {at}"))).into()
            }
            (_, &[ty], _) => vec![self.single(op, inst, Kind::integer(ty), operands)?],
            _ => return None,
        })
    }

    fn move_floats(&mut self, op: Op, inst: &Inst, ty: Type, operands: &[Value]) -> Option<Value> {
        let (kind, (others, moved)) = (Kind::float(ty)?, operands.split_at(usize::from(op == Select)));
        let floats = moved.iter().map(|value| self.bitcast(value, kind.with_lanes(value.kind.ty.lanes())));
        let operands: Vec<Value> = others.iter().cloned().chain(floats).collect();
        self.single(op, inst, kind, &operands)
    }

    fn single(&mut self, op: Op, inst: &Inst, kind: Kind, operands: &[Value]) -> Option<Value> {
        let (ty, word) = (kind.ty, op.name().trim_start_matches("G_").to_lowercase());
        let flags: String = inst.flags.words().map(|flag| format!(" {flag}")).collect();
        let boolean = |value: bool| Value { kind: Kind::integer(Type::scalar(1)), text: value.to_string() };
        let text = match (op, operands, inst.explicit()) {
            (Copy | AssertSext | AssertZext | Bitcast, [x], _) => return Some(self.bitcast(x, kind)),
            (Constant, _, [Operand::Const { value, .. }]) => return Some(Value { kind, text: value.to_string() }),
            (ImplicitDef, ..) => return Some(Value { kind, text: "undef".into() }),
            (AnyExt, [x], _) => return Some(self.resize(x, kind)),
            (ZExt | SExt | Trunc, [x], _) => format!("{word}{flags} {x} to {kind}"),
            (SExtInReg, [x], [_, Operand::Imm(bits)]) => {
                let narrow = Kind::integer(ty.with_element(Type::scalar(*bits as u32)));
                format!("sext {} to {kind}", self.resize(x, narrow))
            }
            (Add | Sub | Mul | And | Or | Xor | UDiv | SDiv | URem | SRem | Shl | LShr | AShr, [x, y], _) => {
                format!("{word}{flags} {x}, {}", self.resize(y, kind).text)
            }
            (Freeze, [x], _) => format!("freeze {x}"),
            (ICmp, [x, y], [Operand::Pred(pred), ..]) => format!("icmp{flags} {} {x}, {}", pred.name(), y.text),
            (Select, [condition, x, y], _) => {
                format!("select{} {condition}, {x}, {y}", if kind.format.is_some() { &flags } else { "" })
            }
            (ExtractVectorElt, [x, index], _) => format!("extractelement {x}, {index}"),
            (InsertVectorElt, [x, lane, index], _) => format!("insertelement {x}, {lane}, {index}"),
            (ShuffleVector, [x, y], [.., Operand::ShuffleMask(mask)]) => {
                let lanes = mask.iter().map(|lane| lane.map_or("i32 undef".into(), |lane| format!("i32 {lane}")));
                format!("shufflevector {x}, {y}, <{} x i32> <{}>", mask.len(), lanes.collect::<Vec<_>>().join(", "))
            }
            (MergeValues | BuildVector | BuildVectorTrunc | ConcatVectors, ..) => {
                return Some(self.gather(kind, operands));
            }
            (RotL | RotR | FShl | FShr, [x, .., amount], _) => {
                // Cutting the amount would change its remainder.
                if amount.kind.ty.bits() > ty.bits() && !ty.element_bits().is_power_of_two() {
                    return None;
                }
                let arguments = [x.clone(), operands[operands.len() - 2].clone(), self.resize(amount, kind)];
                return Some(self.intrinsic(kind, if matches!(op, RotL | FShl) { "fshl" } else { "fshr" }, &arguments));
            }
            (UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, [x, y], _) => {
                let arguments = [x.clone(), self.resize(y, kind)];
                return Some(self.intrinsic(kind, &word.replace("sat", ".sat"), &arguments));
            }
            (UMin | UMax | SMin | SMax | Bswap | BitReverse, ..) => return Some(self.intrinsic(kind, &word, operands)),
            (Abs | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef | Ctpop, [x], _) => {
                let arguments = [x.clone(), boolean(word.ends_with("undef"))];
                let count = self.intrinsic(
                    x.kind,
                    word.trim_end_matches("_zero_undef"),
                    &arguments[..if op == Ctpop { 1 } else { 2 }],
                );
                return Some(self.resize(&count, kind));
            }
            (UCmp | SCmp, [x, _], _) => {
                return Some(Value {
                    kind,
                    text: self.call("", &kind.to_string(), &word, &[kind, x.kind], operands, &[]),
                });
            }
            (_, [x], _) if word.starts_with("vecreduce_") => {
                let function = word.replace("vecreduce_", "vector.reduce.");
                return Some(Value {
                    kind,
                    text: self.call("", &kind.to_string(), &function, &[x.kind], operands, &[]),
                });
            }
            _ => return None,
        };
        Some(self.emit(kind, text))
    }

    fn gather(&mut self, kind: Kind, pieces: &[Value]) -> Value {
        let count = pieces.len() as u32;
        let lane = if kind.format.is_some() {
            kind.with_lanes(1)
        } else {
            Kind::integer(Type::scalar(kind.ty.bits() / count))
        };
        let mut whole = Value { kind: lane.with_lanes(count), text: "poison".into() };
        for (at, piece) in pieces.iter().enumerate() {
            let piece = if piece.kind == lane {
                piece.clone()
            } else {
                self.bitcast(piece, Kind::integer(Type::scalar(piece.kind.ty.bits())))
            };
            let piece = self.resize(&piece, lane);
            whole = self.emit(whole.kind, format!("insertelement {whole}, {piece}, i32 {at}"));
        }
        self.bitcast(&whole, kind)
    }

    fn bitcast(&mut self, value: &Value, kind: Kind) -> Value {
        if value.kind == kind { value.clone() } else { self.emit(kind, format!("bitcast {value} to {kind}")) }
    }

    fn resize(&mut self, value: &Value, kind: Kind) -> Value {
        let cast = if value.kind.ty.bits() < kind.ty.bits() { "zext" } else { "trunc" };
        if value.kind == kind { value.clone() } else { self.emit(kind, format!("{cast} {value} to {kind}")) }
    }

    fn intrinsic(&mut self, kind: Kind, function: &str, arguments: &[Value]) -> Value {
        Value { kind, text: self.call("", &kind.to_string(), function, &[kind], arguments, &[]) }
    }

    /// Calls `llvm.function`, whose name ends in the `overloads`. Each of the `flags` comes after a space.
    fn call(
        &mut self,
        flags: &str,
        result: &str,
        function: &str,
        overloads: &[Kind],
        arguments: &[Value],
        metadata: &[String],
    ) -> String {
        let head =
            format!("{result} @llvm.{function}{}", overloads.iter().map(|kind| kind.suffix()).collect::<String>());
        let types =
            arguments.iter().map(|value| value.kind.to_string()).chain(metadata.iter().map(|_| "metadata".into()));
        let values =
            arguments.iter().map(Value::to_string).chain(metadata.iter().map(|it| format!("metadata !\"{it}\"")));
        self.declarations.insert(format!("declare {head}({})\n", Vec::from_iter(types).join(", ")));
        self.line(format!("call{flags} {head}({})", Vec::from_iter(values).join(", ")))
    }
}

/// Whether `inst` only moves floats, which then need not become integers.
fn moves_floats(op: Op, inst: &Inst, operands: &[Value]) -> bool {
    let has_floats = operands.iter().any(|value| value.kind.format.is_some());
    match op {
        Select => has_floats || inst.flags.intersects(FAST_MATH),
        Freeze | BuildVector | ShuffleVector => has_floats,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use mirtv_ir::Target;

    use super::*;
    use crate::programs::cases::cases;
    use crate::{Generator, Ops};

    #[test]
    fn llc_translates_the_twin_of_each_float_opcode_back_to_it() {
        let Some(llc) = crate::common::llc() else { return };
        // For AMDGPU, a pass on IR expands some of them first.
        let generator = Generator::new(Target::new("aarch64", "generic")).unwrap();
        let (mut module, mut declarations, mut ops) = (String::new(), BTreeSet::new(), Vec::new());
        for &op in "float,-fminnum_ieee,-fmaxnum_ieee".parse::<Ops>().unwrap().as_slice() {
            let types = [Type::scalar(32), Type::scalar(64), Type::vector(2, Type::scalar(32))];
            for case in types.into_iter().flat_map(|ty| cases(&generator, op, ty, 3, 0)) {
                let twin = translate(&case).unwrap_or_else(|| panic!("no twin of\n{case}"));
                let (definition, declared) = twin.split_once("\n}\n").unwrap();
                module += &format!("{}\n}}\n", definition.replace("@twin", &format!("@f{}", ops.len())));
                declarations.extend(declared.lines().map(|line| format!("{line}\n")));
                ops.push(case.insts().find(|inst| inst.op() == Some(op)).map(|inst| (op, inst.flags)).unwrap());
            }
        }
        let functions =
            llc.translate(&(module + &String::from_iter(declarations)), &generator.target).unwrap().functions;
        assert_eq!(functions.len(), ops.len());
        for (function, (op, flags)) in functions.iter().zip(ops) {
            let op = if op == FMad { FMul } else { op };
            assert!(
                function.insts().any(|it| it.op() == Some(op) && it.flags.contains(flags)),
                "{op} {flags:?}\n{function}"
            );
        }
    }
}
