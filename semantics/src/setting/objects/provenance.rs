//! What the source's pointers are based on.
//!
//! It is read from the text, as a pass would read it, and so is the same in every domain. Of a pointer that was loaded,
//! returned by a call or made of an integer, nothing is known.

use std::collections::BTreeSet;

use mirtv_ir::target::Description;
use mirtv_ir::{Cfg, Function, Inst, MemOperand, Name, Op, Operand, Reg, VReg, global_name};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::setting::text::{control, is_call, is_stack_pointer};

/// A pointer with more roots counts as unknown, which bounds the passes over a loop.
const MOST_ROOTS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Root {
    Global(Name),
    /// An object in the caller's frame.
    Fixed(u32),
    Slot(u32),
    /// What a physical register held at the start, by the first virtual one that it is copied to.
    Argument(VReg),
    /// The arguments of a call, or a dynamic allocation.
    StackPointer,
}

/// All that a pointer may be based on, sorted. Empty if that is not known.
pub(crate) type Roots = SmallVec<[Root; 1]>;

/// A load at a constant offset from an argument that is marked `dereferenceable`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DereferenceableLoad {
    /// Its index in the function.
    pub inst: usize,
    pub argument: VReg,
    pub offset: i64,
    pub bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Provenance {
    roots: FxHashMap<VReg, Roots>,
    /// For a pointer that is another plus a constant, that one and the constant.
    offsets: FxHashMap<VReg, (VReg, i64)>,
    /// What some load or store may be based on.
    pub accessed: BTreeSet<Root>,
    /// The name in the IR of each argument, where a memory operand tells it.
    pub names: BTreeSet<(VReg, Name)>,
    pub dereferenceable: Vec<DereferenceableLoad>,
    /// The index of each other generic load that is marked `dereferenceable`, unless it is plainly of an object.
    pub speculable: Vec<usize>,
    /// The index of each call that is plainly given a pointer to a slot, in a register.
    pub passes_slot: BTreeSet<usize>,
    /// Whether the function stores to its caller's frame, as it does for a tail call or to save variadic arguments.
    pub writes_frame: bool,
    /// The index of each instruction that starts a block, or follows a call or the marker of a slot's life.
    stretches: Vec<usize>,
}

impl Provenance {
    pub(super) fn of(description: &Description, source: &Function) -> Provenance {
        let mut found = Provenance::default();
        let accesses = |inst: &Inst| !inst.memory.is_empty() || !pointers(inst).is_empty();
        if !source.stack.is_empty() || source.insts().any(accesses) {
            found.follow_pointers(description, source);
            for (index, inst) in source.insts().enumerate() {
                found.note_accesses(inst);
                found.note_pointer(index, inst);
            }
            found.find_stretches(description, source);
            found.note_calls(description, source);
        }
        found
    }

    /// What the memory operand names, else all that the pointer may be based on.
    pub(crate) fn roots(&self, pointer: Option<VReg>, operand: Option<&MemOperand>) -> Roots {
        let named = operand.and_then(|operand| operand.base.as_deref());
        if let Some(name) = named.and_then(|base| base.strip_prefix('@')) {
            return smallvec![Root::Global(global_name(name))];
        }
        if let Some(id) = named.and_then(|base| base.strip_prefix("%fixed-stack.")?.parse().ok()) {
            return smallvec![Root::Fixed(id)];
        }
        pointer.and_then(|pointer| self.roots.get(&pointer)).cloned().unwrap_or_default()
    }

    /// The pointer as another plus a constant, which may be itself and 0.
    pub(crate) fn base(&self, pointer: VReg) -> (VReg, i64) {
        self.offsets.get(&pointer).copied().unwrap_or((pointer, 0))
    }

    /// A number that the instructions of one block share, up to the next call or marker.
    pub(crate) fn stretch(&self, inst: usize) -> usize {
        self.stretches.partition_point(|&start| start <= inst)
    }

    fn find_stretches(&mut self, description: &Description, source: &Function) {
        let ends_stretch = |inst: &Inst| {
            let is_marker = inst.opcode.name().starts_with("LIFETIME_");
            // Another thread may reuse memory as a callee may.
            let meets_threads =
                description.is_fence(inst.opcode.name()) || inst.memory.iter().any(|it| it.atomic.is_some());
            is_marker || meets_threads || control(description, inst).is_some()
        };
        let mut index = 0;
        for block in &source.blocks {
            let mut starts_one = true;
            for inst in &block.insts {
                if starts_one {
                    self.stretches.push(index);
                }
                starts_one = ends_stretch(inst);
                index += 1;
            }
        }
    }

    fn note_calls(&mut self, description: &Description, source: &Function) {
        // The physical registers that hold a pointer to a slot.
        let mut holders: Vec<&Reg> = Vec::new();
        for (index, inst) in source.insts().enumerate() {
            if is_call(description, inst) {
                if inst.reads().any(|argument| holders.contains(&&argument.reg)) {
                    self.passes_slot.insert(index);
                }
                holders.clear();
            } else if let (Some(Op::Copy), [def], [from]) = (inst.op(), &inst.defs[..], inst.explicit()) {
                holders.retain(|&reg| *reg != def.reg);
                let is_slot = matches!(self.roots(from.vreg(), None)[..], [Root::Slot(_)]);
                holders.extend((is_slot && def.vreg().is_none()).then_some(&def.reg));
            }
        }
    }

    fn follow_pointers(&mut self, description: &Description, source: &Function) {
        let mut writers: Vec<SmallVec<[&Inst; 1]>> = vec![SmallVec::new(); source.regs.len()];
        for inst in source.insts() {
            for vreg in inst.writes().filter_map(|def| def.vreg()) {
                writers[vreg.index()].push(inst);
            }
        }
        let only = |vreg: VReg| if let [inst] = writers[vreg.index()][..] { Some(inst) } else { None };
        let cfg = Cfg::new(source);
        // In this order, a definition comes before all uses but those of phis.
        let insts = cfg.order().iter().flat_map(|&block| &source.blocks[block].insts);
        let results = insts.flat_map(|inst| inst.writes().filter_map(move |def| Some((def.vreg()?, inst))));
        let is_pointer = |vreg: &VReg| source.reg(*vreg).ty.is_some_and(|ty| ty.is_pointer());
        let pointers: Vec<_> = results.filter(|(vreg, _)| is_pointer(vreg)).collect();
        let arguments = arguments(description, source, &cfg);
        // Roots only grow, until they are unknown. A phi passes over the arms that have not been reached yet.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(vreg, inst) in &pointers {
                let roots = match arguments.get(&vreg) {
                    _ if only(vreg).is_none() => Roots::new(),
                    Some(&first) => smallvec![Root::Argument(first)],
                    None => self.of_result(description, inst, is_pointer),
                };
                if self.roots.get(&vreg).is_none_or(|old| !old.is_empty() && *old != roots) {
                    self.roots.insert(vreg, roots);
                    changed = true;
                }
            }
        }
        for &(vreg, inst) in pointers.iter().filter(|&&(vreg, _)| only(vreg).is_some()) {
            let constant = |operand: &Operand| match only(operand.vreg()?).map(|it| (it.op(), it.operands.first()))? {
                (Some(Op::Constant), Some(Operand::Const { value, .. })) => i32::try_from(value).ok(),
                _ => None,
            };
            let step = match (inst.op(), inst.explicit()) {
                (Some(Op::Copy), [from]) => from.vreg().zip(Some(0)),
                (Some(Op::PtrAdd), [from, offset]) => from.vreg().zip(constant(offset)),
                _ => None,
            };
            if let Some((from, offset)) = step.filter(|&(from, _)| only(from).is_some()) {
                let (base, earlier) = self.base(from);
                self.offsets.insert(vreg, (base, earlier + i64::from(offset)));
            }
        }
    }

    fn of_result(&self, description: &Description, inst: &Inst, is_pointer: impl Fn(&VReg) -> bool) -> Roots {
        let sources = match (inst.op(), inst.explicit()) {
            (Some(Op::GlobalValue), [Operand::Global { name, .. }]) => {
                return smallvec![Root::Global(global_name(name))];
            }
            (Some(Op::FrameIndex), &[Operand::Stack { id, fixed }]) => {
                return smallvec![if fixed { Root::Fixed(id) } else { Root::Slot(id) }];
            }
            (Some(Op::Copy), [Operand::Reg(from)]) if is_stack_pointer(description, from) => {
                return smallvec![Root::StackPointer];
            }
            (None, _) if inst.opcode.name() == "G_DYN_STACKALLOC" => return smallvec![Root::StackPointer],
            (None, [Operand::Other(name), rest @ ..]) if name == "intrinsic(@llvm.threadlocal.address)" => rest,
            (Some(Op::Copy | Op::PtrAdd | Op::AssertAlign), [first, ..]) => std::slice::from_ref(first),
            (Some(Op::Select), [_, arms @ ..]) | (Some(Op::Phi), arms) => arms,
            _ => return Roots::new(),
        };
        let mut roots = Roots::new();
        for source in sources.iter().filter_map(Operand::reg) {
            match source.vreg().filter(&is_pointer).map(|vreg| self.roots.get(&vreg)) {
                Some(Some(known)) if !known.is_empty() => roots.extend(known.iter().cloned()),
                Some(None) if inst.is_phi() => {}
                _ => return Roots::new(),
            }
        }
        roots.sort_unstable();
        roots.dedup();
        if roots.len() > MOST_ROOTS { Roots::new() } else { roots }
    }

    fn note_accesses(&mut self, inst: &Inst) {
        let by_operand = inst.memory.iter().map(|operand| (None, Some(operand), operand.store));
        let by_pointer = pointers(inst).iter().map(|&(index, is_store)| (inst.operands[index].vreg(), None, is_store));
        for (pointer, operand, is_store) in by_operand.chain(by_pointer) {
            let roots = self.roots(pointer, operand);
            self.writes_frame |= is_store && roots.iter().any(|root| matches!(root, Root::Fixed(_)));
            self.accessed.extend(roots);
        }
    }

    /// What the memory operand of a load or a store says of its pointer.
    fn note_pointer(&mut self, index: usize, inst: &Inst) {
        let (&[(position, _)], [operand]) = (pointers(inst), &inst.memory[..]) else { return };
        let Some(pointer) = inst.operands[position].vreg() else { return };
        let (base, offset) = self.base(pointer);
        let roots = self.roots(Some(pointer), Some(operand));
        let is_marked = operand.hints.iter().any(|word| word == "dereferenceable");
        // The base is then the argument itself, and not just based on it.
        if roots[..] == [Root::Argument(base)] {
            let name = operand.base.as_deref().and_then(|base| base.strip_prefix("%ir."));
            self.names.extend(name.filter(|_| offset == operand.offset).map(|name| (base, name.into())));
            let bytes = operand.ty.filter(|ty| is_marked && !ty.is_scalable()).map(|ty| ty.bits().div_ceil(8));
            self.dereferenceable.extend(bytes.map(|bytes| DereferenceableLoad {
                inst: index,
                argument: base,
                offset,
                bytes,
            }));
        } else if is_marked && (roots.is_empty() || roots.iter().any(|root| matches!(root, Root::Argument(_)))) {
            self.speculable.push(index);
        }
    }
}

/// The operands that a generic instruction loads or stores through, each with whether it stores.
fn pointers(inst: &Inst) -> &'static [(usize, bool)] {
    let all: &[_] = match inst.op() {
        Some(Op::Load | Op::ZExtLoad | Op::SExtLoad) => &[(0, false)],
        Some(Op::Store) => &[(1, true)],
        Some(Op::Memset | Op::Bzero) => &[(0, true)],
        Some(Op::Memcpy | Op::MemcpyInline | Op::Memmove) => &[(0, true), (1, false)],
        _ => &[],
    };
    if all.iter().all(|&(index, _)| index < inst.operands.len()) { all } else { &[] }
}

/// Each register that the function starts by copying an argument to, with the first that has the same one.
fn arguments(description: &Description, source: &Function, cfg: &Cfg) -> FxHashMap<VReg, VReg> {
    let (mut firsts, mut arguments) = (FxHashMap::default(), FxHashMap::default());
    let entry = source.blocks.first().filter(|_| cfg.predecessors(0).is_empty());
    let keeps_registers = |inst: &&Inst| {
        inst.writes().all(|def| def.vreg().is_some()) && description.control(inst.opcode.name()).is_none()
    };
    for inst in entry.iter().flat_map(|block| &block.insts).take_while(keeps_registers) {
        if let (Some(Op::Copy), [def], [Operand::Reg(from)]) = (inst.op(), &inst.defs[..], inst.explicit())
            && let (Some(vreg), Reg::Physical(name)) = (def.vreg(), &from.reg)
            && source.reg(vreg).ty.is_some_and(|ty| ty.is_pointer())
            && description.stack_pointer != Some(name)
        {
            arguments.insert(vreg, *firsts.entry(name).or_insert(vreg));
        }
    }
    arguments
}
