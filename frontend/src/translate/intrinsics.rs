//! Intrinsics: those that are a generic opcode, those that do nothing, and a target's own, which keep their names.

use mirtv_ir::{Flags, Inst, MathFunction, MemOperand, Op, Operand, Pred, VReg};

use super::memory::access_through;
use super::{Result, Translator};
use crate::syntax::{self, Type, Value};
use crate::unsupported;

/// By what follows `llvm.`, beside each [`MathFunction`]. All their operands are the opcode's.
const OPCODES: &[(&str, Op)] = &[
    ("smax", Op::SMax),
    ("smin", Op::SMin),
    ("umax", Op::UMax),
    ("umin", Op::UMin),
    ("scmp", Op::SCmp),
    ("ucmp", Op::UCmp),
    ("bswap", Op::Bswap),
    ("bitreverse", Op::BitReverse),
    ("ctpop", Op::Ctpop),
    ("fshl", Op::FShl),
    ("fshr", Op::FShr),
    ("sadd.sat", Op::SAddSat),
    ("uadd.sat", Op::UAddSat),
    ("ssub.sat", Op::SSubSat),
    ("usub.sat", Op::USubSat),
    ("sshl.sat", Op::SShlSat),
    ("ushl.sat", Op::UShlSat),
    ("sadd.with.overflow", Op::SAddO),
    ("uadd.with.overflow", Op::UAddO),
    ("ssub.with.overflow", Op::SSubO),
    ("usub.with.overflow", Op::USubO),
    ("smul.with.overflow", Op::SMulO),
    ("umul.with.overflow", Op::UMulO),
    ("ptrmask", Op::PtrMask),
    ("canonicalize", Op::FCanonicalize),
    ("fptosi.sat", Op::FpToSiSat),
    ("fptoui.sat", Op::FpToUiSat),
    ("powi", Op::FPowI),
    ("vector.reduce.add", Op::ReduceAdd),
    ("vector.reduce.mul", Op::ReduceMul),
    ("vector.reduce.and", Op::ReduceAnd),
    ("vector.reduce.or", Op::ReduceOr),
    ("vector.reduce.xor", Op::ReduceXor),
    ("vector.reduce.umin", Op::ReduceUMin),
    ("vector.reduce.umax", Op::ReduceUMax),
    ("vector.reduce.smin", Op::ReduceSMin),
    ("vector.reduce.smax", Op::ReduceSMax),
    ("vector.reduce.fadd", Op::ReduceSeqFAdd),
    ("vector.reduce.fmul", Op::ReduceSeqFMul),
    ("vector.reduce.fmin", Op::ReduceFMin),
    ("vector.reduce.fmax", Op::ReduceFMax),
    ("vector.reduce.fminimum", Op::ReduceFMinimum),
    ("vector.reduce.fmaximum", Op::ReduceFMaximum),
    ("experimental.vector.compress", Op::VectorCompress),
];

/// The same, but that the last operand is an immediate.
const WITH_IMMEDIATE: &[(&str, Op)] = &[
    ("is.fpclass", Op::IsFpClass),
    ("smul.fix", Op::SMulFix),
    ("umul.fix", Op::UMulFix),
    ("smul.fix.sat", Op::SMulFixSat),
    ("umul.fix.sat", Op::UMulFixSat),
    ("sdiv.fix", Op::SDivFix),
    ("udiv.fix", Op::UDivFix),
    ("sdiv.fix.sat", Op::SDivFixSat),
    ("udiv.fix.sat", Op::UDivFixSat),
];

/// They make no code. What some of them promise is left out.
const IDLE: &[&str] = &[
    "dbg.value",
    "dbg.declare",
    "dbg.label",
    "dbg.assign",
    "donothing",
    "sideeffect",
    "experimental.noalias.scope.decl",
    "amdgcn.unreachable",
];
/// They give their first operand.
const TRANSPARENT: &[&str] =
    &["expect", "expect.with.probability", "ssa.copy", "launder.invariant.group", "strip.invariant.group"];
const TARGETS: &[&str] = &["amdgcn.", "aarch64.", "riscv.", "x86."];

impl Translator<'_> {
    /// `name` is what follows `llvm.`.
    pub(super) fn intrinsic(
        &mut self,
        inst: &syntax::Inst,
        name: &str,
        declared: Option<&syntax::Function>,
    ) -> Result<Vec<VReg>> {
        let name = without_types(name, inst);
        let given = &inst.operands[1..];
        let find = |table: &[(&str, Op)]| table.iter().find(|(listed, _)| *listed == name).map(|&(_, op)| op);
        if let Some(op) = find(OPCODES).or_else(|| MathFunction::of_intrinsic(name).map(|function| function.op)) {
            return self.operation(op, inst, given, None);
        }
        if let (Some(op), [registers @ .., last]) = (find(WITH_IMMEDIATE), given) {
            return self.operation(op, inst, registers, Some(self.immediate(last)?));
        }
        let is_void = inst.ty == Type::Void;
        match (name, given) {
            ("fmuladd", _) => self.multiply_add(inst),
            ("ctlz" | "cttz", [_, is_zero_poison]) => {
                let op = match (name, self.immediate(is_zero_poison)? != 0) {
                    ("ctlz", false) => Op::Ctlz,
                    ("ctlz", true) => Op::CtlzZeroUndef,
                    (_, false) => Op::Cttz,
                    (_, true) => Op::CttzZeroUndef,
                };
                self.operation(op, inst, &given[..1], None)
            }
            ("abs", [value, is_least_poison]) => self.absolute(inst, value, self.immediate(is_least_poison)? != 0),
            (_, [first, ..]) if TRANSPARENT.contains(&name) && first.ty == inst.ty => self.leaves(first),
            ("threadlocal.address", _) => self.by_name(inst, name, declared),
            _ if TARGETS.iter().any(|prefix| name.starts_with(prefix)) && !IDLE.contains(&name) => {
                self.by_name(inst, name, declared)
            }
            _ if is_void => self.effect(name, given).map(|()| Vec::new()),
            _ => unsupported(format!("the intrinsic llvm.{name}")),
        }
    }

    /// An intrinsic with no result.
    fn effect(&mut self, name: &str, given: &[syntax::Operand]) -> Result<()> {
        match (name, given) {
            _ if IDLE.contains(&name) => {}
            ("assume", [condition]) if condition.ty == Type::BOOL => {
                let condition = self.register(condition)?;
                self.assume(condition);
            }
            ("lifetime.start" | "lifetime.end", [.., pointer]) => {
                let Some(&id) = pointer.local().and_then(|name| self.slots.get(name)) else {
                    return unsupported("a lifetime marker on anything but an `alloca`");
                };
                let opcode = if name == "lifetime.start" { "LIFETIME_START" } else { "LIFETIME_END" };
                self.push(Inst::new(opcode, [], [Operand::Stack { id, fixed: false }]));
            }
            ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline", [_, _, _, _]) => {
                self.copy_or_fill(name, given)?
            }
            ("trap" | "debugtrap" | "ubsantrap", _) => {
                let immediates = given.iter().map(|it| Ok(Operand::Imm(self.immediate(it)? & 0xff)));
                let immediates: Vec<Operand> = immediates.collect::<Result<_>>()?;
                self.push(Inst::new(&*format!("G_{}", name.to_uppercase()), [], immediates));
            }
            ("prefetch", [pointer, hints @ ..]) => {
                let hints: Vec<i64> = hints.iter().map(|it| self.immediate(it)).collect::<Result<_>>()?;
                let operands = [self.register(pointer)?.into()].into_iter().chain(hints.into_iter().map(Operand::Imm));
                self.push(Inst::new("G_PREFETCH", [], operands));
            }
            _ => return unsupported(format!("the intrinsic llvm.{name}")),
        }
        Ok(())
    }

    /// The call `inst` as `op`, which has its flags.
    pub(super) fn operation(
        &mut self,
        op: Op,
        inst: &syntax::Inst,
        given: &[syntax::Operand],
        immediate: Option<i64>,
    ) -> Result<Vec<VReg>> {
        // It moves lanes of either kind.
        if op != Op::VectorCompress {
            self.check_floats(op, &inst.ty, given)?;
        }
        let types = self.result_types(inst)?;
        let operands = self.registers(given)?.into_iter().map(Operand::from).chain(immediate.map(Operand::Imm));
        let results = self.emit_many(op, &types, operands);
        self.last().flags = inst.flags;
        Ok(results)
    }

    /// It may round once or twice, as a product and a sum with `contract` may.
    fn multiply_add(&mut self, inst: &syntax::Inst) -> Result<Vec<VReg>> {
        let results = self.operation(Op::FMad, inst, &inst.operands[1..], None)?;
        self.last().flags |= Flags::CONTRACT;
        Ok(results)
    }

    fn absolute(&mut self, inst: &syntax::Inst, value: &syntax::Operand, is_least_poison: bool) -> Result<Vec<VReg>> {
        let results = self.operation(Op::Abs, inst, std::slice::from_ref(value), None)?;
        let result = match results[..] {
            [result] if is_least_poison => result,
            _ => return Ok(results),
        };
        let ty = self.ty(result);
        let (zero, poison) = (self.number(ty, 0), self.poison(ty));
        let is_in_range = self.compare(Pred::Sge, result, zero);
        Ok(vec![self.apply(Op::Select, ty, &[is_in_range, result, poison])])
    }

    /// A copy or a fill: its destination, its origin or its byte, its length, and whether it is volatile.
    fn copy_or_fill(&mut self, name: &str, given: &[syntax::Operand]) -> Result<()> {
        let op = match name {
            "memcpy" => Op::Memcpy,
            "memcpy.inline" => Op::MemcpyInline,
            "memmove" => Op::Memmove,
            _ => Op::Memset,
        };
        let volatile = self.immediate(&given[3])? != 0;
        let access = |pointer: &syntax::Operand| {
            let stated = pointer.attributes.get("align").and_then(|it| it.argument().parse().ok());
            let base_align = stated.filter(|align: &u64| align.is_power_of_two()).unwrap_or(1);
            MemOperand { volatile, base_align, ty: Some(mirtv_ir::Type::scalar(8)), ..access_through(pointer) }
        };
        let mut memory = vec![MemOperand { store: true, ..access(&given[0]) }];
        if op != Op::Memset {
            memory.push(MemOperand { load: true, ..access(&given[1]) });
        }
        let may_be_tail_call = (op != Op::MemcpyInline).then_some(Operand::Imm(0));
        let operands = self.registers(&given[..3])?.into_iter().map(Operand::from).chain(may_be_tail_call);
        self.push(Inst::new(op, [], operands)).memory = memory;
        Ok(())
    }

    /// One whose meaning goes by its name.
    fn by_name(&mut self, inst: &syntax::Inst, name: &str, declared: Option<&syntax::Function>) -> Result<Vec<VReg>> {
        let mut operands = vec![Operand::Other(format!("intrinsic(@llvm.{name})").into())];
        for (position, given) in inst.operands[1..].iter().enumerate() {
            let parameter = declared.and_then(|it| it.parameters.get(position));
            let is_immediate = parameter.is_some_and(|it| it.attributes.has("immarg"));
            match &given.value {
                Value::Metadata(_) => return unsupported(format!("the intrinsic llvm.{name}")),
                _ if is_immediate => operands.push(Operand::Imm(self.immediate(given)?)),
                _ => operands.push(self.register(given)?.into()),
            }
        }
        let attribute = |name| declared.and_then(|it| self.program.module.attribute(&it.attributes, name));
        let is_pure = attribute("memory").is_some_and(|it| it.argument() == "none")
            || declared.is_none() && inst.ty != Type::Void;
        let opcode = if is_pure { "G_INTRINSIC" } else { "G_INTRINSIC_W_SIDE_EFFECTS" };
        let results = self.emit_many(opcode, &self.result_types(inst)?, operands);
        self.last().flags = inst.flags;
        Ok(results)
    }

    fn result_types(&self, inst: &syntax::Inst) -> Result<Vec<mirtv_ir::Type>> {
        self.layout.leaves(&inst.ty)?.iter().map(|leaf| self.layout.register_type(&leaf.ty)).collect()
    }

    fn immediate(&self, operand: &syntax::Operand) -> Result<i64> {
        operand.integer().ok_or_else(|| self.invalid("this operand must be a constant"))
    }
}

/// The name without the types that overload it. Some names end in what only looks like one, as `amdgcn.mul.i24` does.
fn without_types<'n>(mut name: &'n str, inst: &syntax::Inst) -> &'n str {
    let members = (0..).map_while(|index| inst.ty.member(index)).take(8);
    let types = [&inst.ty].into_iter().chain(members).chain(inst.operands[1..].iter().map(|it| &it.ty));
    let known = Vec::from_iter(types.filter_map(Type::mangled));
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| known.iter().any(|it| it == last)) {
        name = stem;
    }
    name
}
