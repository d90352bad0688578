//! LLVM IR that computes what a function of one block does, where each instruction has a plain counterpart.

mod call;
mod float;
mod integer;
mod value;

use std::collections::BTreeSet;
use std::fmt::Display;

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, Function, Inst, Reg, Type};

use crate::programs::shape;
use call::Call;
use value::{IrType, Value};

/// A module with one function, `twin`. Inputs become arguments, `inreg` for sgprs, and results are returned.
pub(super) fn translate(function: &Function) -> Option<String> {
    let [block] = &function.blocks[..] else { return None };
    let mut twin = Twin::new(function);
    for inst in block.insts.iter().filter(|inst| !inst.is_return()) {
        twin.inst(inst)?;
    }
    let results = std::mem::take(&mut twin.results);
    let (ty, result) = match &results[..] {
        [] => return None,
        [only] => (only.kind.to_string(), only.text.clone()),
        _ => {
            let ty = format!("{{ {} }}", results.iter().map(|it| it.kind.to_string()).collect::<Vec<_>>().join(", "));
            let insert = |all: String, (at, part)| twin.line(format!("insertvalue {ty} {all}, {part}, {at}"));
            let all = results.iter().enumerate().fold("poison".to_owned(), insert);
            (ty, all)
        }
    };
    let declarations: String = twin.declarations.into_iter().collect();
    Some(format!(
        "define {ty} @twin({}){} {{\n{}  ret {ty} {result}\n}}\n{declarations}",
        twin.arguments.join(", "),
        float::attributes(function),
        twin.body.concat()
    ))
}

/// The IR function, as it is written.
struct Twin<'a> {
    function: &'a Function,
    /// By virtual register.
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

    /// Adds an instruction, and gives the name of its result.
    fn line(&mut self, text: String) -> String {
        let result = format!("%v{}", self.body.len());
        self.body.push(format!("  {result} = {text}\n"));
        result
    }

    fn emit(&mut self, kind: IrType, text: String) -> Value {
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
                    operands.iter().map(|it| self.bitcast(it, IrType::integer(it.kind.ty))).collect();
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
        let kind = IrType::float(ty).filter(|_| is_float).unwrap_or(IrType::integer(ty));
        let text = format!("%a{}", self.arguments.len());
        self.arguments.push(format!("{kind} {}{text}", if is_uniform { "inreg " } else { "" }));
        Some(Value { kind, text })
    }

    fn move_floats(&mut self, op: Op, inst: &Inst, ty: Type, operands: &[Value]) -> Option<Value> {
        let kind = IrType::float(ty)?;
        // A select's condition stays an integer.
        let (others, moved) = operands.split_at(usize::from(op == Select));
        let floats = moved.iter().map(|value| self.bitcast(value, kind.with_lanes(value.kind.ty.lanes())));
        let operands: Vec<Value> = others.iter().cloned().chain(floats).collect();
        self.single(op, inst, kind, &operands)
    }

    fn bitcast(&mut self, value: &Value, kind: IrType) -> Value {
        if value.kind == kind { value.clone() } else { self.emit(kind, format!("bitcast {value} to {kind}")) }
    }

    /// Gives the name of its result.
    fn call(&mut self, result: impl Display, call: &Call) -> String {
        self.declarations.insert(call.declaration(&result));
        self.line(call.instruction(&result))
    }

    fn value_of(&mut self, kind: IrType, call: &Call) -> Value {
        Value { kind, text: self.call(kind, call) }
    }

    /// The two results of a call that gives a struct.
    fn pair_of(&mut self, [first, second]: [IrType; 2], call: &Call) -> Vec<Value> {
        let pair = format!("{{ {first}, {second} }}");
        let both = self.call(&pair, call);
        [(first, 0), (second, 1)].map(|(kind, at)| self.emit(kind, format!("extractvalue {pair} {both}, {at}"))).into()
    }
}

/// Each flag after a space.
fn flag_words(flags: Flags) -> String {
    flags.words().map(|flag| format!(" {flag}")).collect()
}

/// The opcode's name as IR would spell it, such as `fadd`.
fn word(op: Op) -> String {
    op.name().trim_start_matches("G_").to_lowercase()
}

/// Whether `inst` only moves floats, which then need not become integers.
fn moves_floats(op: Op, inst: &Inst, operands: &[Value]) -> bool {
    let has_floats = operands.iter().any(|value| value.kind.format.is_some());
    match op {
        Select => has_floats || inst.flags.intersects(Flags::FAST_MATH),
        Freeze | BuildVector | ShuffleVector => has_floats,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use mirtv_ir::Target;

    use super::*;
    use crate::programs::cases::cases;
    use crate::programs::shape::Part;
    use crate::{Generator, Ops};

    #[test]
    fn llc_translates_the_twin_of_each_float_opcode_back_to_it() {
        let Some(llc) = crate::common::llc() else { return };
        // For AMDGPU, a pass on IR expands some of them first.
        let generator = Generator::new(Target::new("aarch64", "generic")).unwrap();
        let (mut module, mut declarations, mut ops) = (String::new(), BTreeSet::new(), Vec::new());
        for &op in "float,-fminnum_ieee,-fmaxnum_ieee".parse::<Ops>().unwrap().as_slice() {
            let types = [Type::scalar(32), Type::scalar(64), Type::vector(2, Type::scalar(32))];
            // The translator folds an instruction on constants.
            let is_on_inputs = |case: &Function| shape::parts(case).iter().all(|part| *part != Part::Constant);
            for case in types.into_iter().flat_map(|ty| cases(&generator, op, ty, 3, 0)).filter(is_on_inputs) {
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
