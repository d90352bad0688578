//! Stack slots, loads, stores and atomics.

use mirtv_ir::{Inst, MemOperand, Name, Op, Operand, StackObject, VReg};

use super::builder::BOOL;
use super::{Result, Translator};
use crate::syntax::{self, Access, Type, Value};
use crate::unsupported;

/// The metadata of an access that a memory operand keeps, and that becomes a word of it.
const KEPT: &[&str] = &["!tbaa", "!alias.scope", "!noalias"];
const AS_WORDS: &[(&str, &str)] = &[("!invariant.load", "invariant"), ("!amdgpu.noclobber", "\"amdgpu-noclobber\"")];
/// As LLVM's `AtomicOrdering` numbers them.
const FENCES: &[(&str, i64)] = &[("acquire", 4), ("release", 5), ("acq_rel", 6), ("seq_cst", 7)];

impl Translator<'_> {
    pub(super) fn alloca(&mut self, inst: &syntax::Inst, element: &Type, align: Option<u64>) -> Result<VReg> {
        let ty = self.layout.register_type(&inst.ty)?;
        let extent = self.layout.extent(element)?;
        let count = inst.operands.first().map_or(Some(1), syntax::Operand::unsigned);
        let size = count.and_then(|count| count.checked_mul(extent.size)).filter(|_| self.block == 0);
        let (Some(size), Some(name)) = (size, &inst.name) else { return unsupported("an `alloca` at run time") };
        if ty.address_space() != Some(self.machine.target.description().stack_space) {
            return unsupported("an `alloca` outside the stack's address space");
        }
        let id = self.slots.len() as u32;
        let is_numbered = name.parse::<u64>().is_ok();
        let other = if is_numbered { Vec::new() } else { vec![("name".into(), name.clone())] };
        // A size of 0 would mean one that is known only at run time.
        let size = size.max(1);
        let align = align.unwrap_or(extent.align);
        self.out.stack.push(StackObject { id, size, align, other, ..StackObject::default() });
        self.slots.insert(name.clone(), id);
        Ok(self.emit(Op::FrameIndex, ty, [Operand::Stack { id, fixed: false }]))
    }

    pub(super) fn load(&mut self, inst: &syntax::Inst, access: &Access) -> Result<Vec<VReg>> {
        let whole = MemOperand { load: true, ..self.mem_operand(inst, &inst.operands[0], &inst.ty, access)? };
        let pointer = self.register(&inst.operands[0])?;
        let leaves = self.load_leaves(pointer, &inst.ty, &whole)?;
        self.constrain_by_metadata(inst, leaves)
    }

    /// `whole` speaks of the value's first byte.
    pub(super) fn load_leaves(&mut self, pointer: VReg, ty: &Type, whole: &MemOperand) -> Result<Vec<VReg>> {
        let mut results = Vec::new();
        for leaf in self.layout.leaves(ty)? {
            let address = self.offset_pointer(pointer, leaf.offset);
            let ty = self.layout.register_type(&leaf.ty)?;
            results.push(self.apply(Op::Load, ty, &[address]));
            self.last().memory.push(part_of(whole, ty, leaf.offset)?);
        }
        Ok(results)
    }

    pub(super) fn store(&mut self, inst: &syntax::Inst, access: &Access) -> Result<()> {
        let (value, pointer) = (&inst.operands[0], &inst.operands[1]);
        let whole = MemOperand { store: true, ..self.mem_operand(inst, pointer, &value.ty, access)? };
        let registers = self.leaves(value)?;
        let pointer = self.register(pointer)?;
        for (leaf, register) in self.layout.leaves(&value.ty)?.into_iter().zip(registers) {
            let address = self.offset_pointer(pointer, leaf.offset);
            let mem_operand = part_of(&whole, self.ty(register), leaf.offset)?;
            self.push(Inst::new(Op::Store, [], [register.into(), address.into()])).memory.push(mem_operand);
        }
        Ok(())
    }

    pub(super) fn update(&mut self, inst: &syntax::Inst, name: &str, access: &Access) -> Result<Vec<VReg>> {
        let types = [self.layout.register_type(&inst.ty)?];
        self.atomic(inst, &format!("G_ATOMICRMW_{}", name.to_uppercase()), &types, access)
    }

    pub(super) fn compare_exchange(&mut self, inst: &syntax::Inst, access: &Access) -> Result<Vec<VReg>> {
        let types = [self.layout.register_type(&inst.operands[1].ty)?, BOOL];
        self.atomic(inst, "G_ATOMIC_CMPXCHG_WITH_SUCCESS", &types, access)
    }

    fn atomic(
        &mut self,
        inst: &syntax::Inst,
        opcode: &str,
        types: &[mirtv_ir::Type],
        access: &Access,
    ) -> Result<Vec<VReg>> {
        let mem_operand = self.mem_operand(inst, &inst.operands[0], &inst.operands[1].ty, access)?;
        let registers = self.registers(&inst.operands)?;
        let results = self.emit_many(opcode, types, registers.into_iter().map(Into::into));
        self.last().memory.push(MemOperand { load: true, store: true, ty: Some(types[0]), ..mem_operand });
        Ok(results)
    }

    pub(super) fn fence(&mut self, access: &Access) -> Result<()> {
        let ordering = FENCES.iter().find(|(name, _)| access.orderings[0] == *name);
        let &(_, ordering) = ordering.ok_or_else(|| self.invalid("a fence cannot have this ordering"))?;
        let Some(scope) = self.machine.number_of_scope(access.scope.as_deref().unwrap_or("\"\"")) else {
            return unsupported("a fence of a scope that the target's IR does not name");
        };
        self.push(Inst::new("G_FENCE", [], [Operand::Imm(ordering), Operand::Imm(scope)]));
        Ok(())
    }

    /// All of a memory operand but its direction and its type.
    fn mem_operand(
        &self,
        inst: &syntax::Inst,
        pointer: &syntax::Operand,
        ty: &Type,
        access: &Access,
    ) -> Result<MemOperand> {
        if access.is_volatile && ty.is_aggregate() {
            return unsupported("the order of a volatile access to an aggregate");
        }
        let scope = access.scope.iter().filter(|scope| *scope != "\"\"").map(|scope| format!("syncscope({scope})"));
        let order = Vec::from_iter(scope.chain(access.orderings.iter().map(Name::to_string))).join(" ");
        let kept = inst.metadata.iter().filter(|(kind, _)| KEPT.contains(&kind.as_str()));
        let words = AS_WORDS.iter().filter(|(kind, _)| inst.metadata_named(kind).is_some());
        let base_align = match access.align {
            Some(align) => align,
            None => self.layout.extent(ty)?.align,
        };
        Ok(MemOperand {
            volatile: access.is_volatile,
            hints: words.map(|&(_, word)| word.into()).collect(),
            atomic: (!access.orderings.is_empty()).then(|| order.into()),
            base_align,
            metadata: kept.map(|(kind, node)| format!("{kind} {node}").into()).collect(),
            ..access_through(pointer)
        })
    }
}

/// A memory operand that says only what it goes through, which lets the promises of a parameter hold for it.
pub(super) fn access_through(pointer: &syntax::Operand) -> MemOperand {
    let base = match &pointer.value {
        Value::Local(name) => Some(format!("%ir.{name}").into()),
        Value::Global(name) => Some(format!("@{name}").into()),
        _ => None,
    };
    let address_space = if let Type::Pointer(space) = pointer.ty { space } else { 0 };
    MemOperand { base, address_space, base_align: 1, ..MemOperand::default() }
}

fn part_of(whole: &MemOperand, ty: mirtv_ir::Type, offset: u64) -> Result<MemOperand> {
    // LangRef leaves the padding open. For a scalar, LLVM's back ends agree on zeros.
    if ty.is_vector() && !ty.bits().is_multiple_of(8) {
        return unsupported("an access to a vector that is not whole bytes");
    }
    Ok(MemOperand { ty: Some(ty), offset: offset as i64, ..whole.clone() })
}
