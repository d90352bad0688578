//! A function of LLVM IR as generic MIR with the same behaviours.
//!
//! Each value becomes one register for each of its leaves, and each block one block. Four opcodes are our own:
//! `G_POISON`, and the promises `G_ASSUME`, `G_ASSUME_EQUAL` and `G_DEREFERENCEABLE`.

mod addresses;
mod arithmetic;
mod attributes;
mod builder;
mod builtins;
mod calls;
mod constants;
mod control;
mod intrinsics;
mod memory;
mod passing;
mod promises;

use attributes::{hardware_mode, refuse_attributes};
use mirtv_ir::{Arch, Error, FloatOptions, Function, Name, Op, Target, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convention::{self, Convention, Plan, Signature};
use crate::layout::Layout;
use crate::syntax::{self, Body, Inst, Operand, Operation, Type, Value};
use crate::{Machine, Program, Refusal, unsupported};

type Result<T> = std::result::Result<T, Refusal>;

struct Translator<'a> {
    program: &'a Program,
    source: &'a syntax::Function,
    machine: &'a Machine<'a>,
    layout: &'a Layout<'a>,
    convention: &'a dyn Convention,
    /// The function's own.
    signature: &'a Signature<'a>,
    plan: &'a Plan,
    out: Function,
    /// The position of the block at hand, and the line of its instruction at hand.
    block: usize,
    line: u32,
    /// What has been made so far, as [`limits::OPERANDS`](crate::limits::OPERANDS) counts it.
    size: usize,
    /// Each value's type, and its leaves.
    values: FxHashMap<Name, (Type, Vec<VReg>)>,
    /// The values that some instruction reads.
    used: FxHashSet<Name>,
    /// Each block's position.
    blocks: FxHashMap<&'a str, usize>,
    /// The scalar constants that the block at hand has made.
    constants: FxHashMap<(mirtv_ir::Type, mirtv_ir::Operand), VReg>,
    /// The stack object of each static `alloca`.
    slots: FxHashMap<Name, u32>,
    /// Which operand a phi takes from a block, by their names.
    phi_arms: FxHashMap<(&'a Name, &'a Name), usize>,
    /// The functions that the compiled function calls less often than the IR does.
    dropped_callees: FxHashSet<&'a Name>,
    /// Only a `freeze` can tell the poison of a broken promise from undefined behaviour that the target relies on.
    has_freeze: bool,
    /// Otherwise nothing can show that a pointer is null.
    inspects_pointers: bool,
}

impl Program {
    /// The function's meaning, with its arguments and results where the machine's calling convention has them.
    pub fn translate(&self, name: &str, machine: &Machine) -> std::result::Result<Function, Refusal> {
        match self.function_by_plain_name(name) {
            Some(source) => function(self, source, machine),
            None => Err(Refusal::Invalid(Error::on_line(0, format!("there is no function {name}")))),
        }
    }
}

fn function(program: &Program, source: &syntax::Function, machine: &Machine) -> Result<Function> {
    match &source.body {
        Body::Unread { why, .. } => return unsupported(why),
        Body::Declared => return Err(Refusal::Invalid(Error::on_line(source.line, "the function has no body"))),
        Body::Blocks(_) if source.is_variadic => return unsupported("a variadic function"),
        Body::Blocks(_) => {}
    }
    let attribute = |name: &str| program.module.attribute(&source.attributes, name).map(|it| it.argument());
    refuse_attributes(&program.module, &source.attributes)?;
    let stated = |name| attribute(name).filter(|text| !text.is_empty()).map(Name::from);
    let own = Target { cpu: stated("target-cpu"), features: stated("target-features"), ..Target::default() };
    let machine = &Machine { target: machine.target.or(&own), ..machine.clone() };
    let layout = &Layout::of(&machine.target);
    let convention = &*convention::of(machine, layout, program.abi.as_deref())?;
    let used = used_names(source);
    let signature = &passing::signature_of(source, &used);

    let mut out = Function { name: source.plain_name(), target: machine.target.clone(), ..Function::default() };
    out.properties.is_from_ir = true;
    out.properties.tracks_reg_liveness = true;
    out.properties.floats = FloatOptions::of_attributes(attribute);
    if machine.target.arch() == Arch::Amdgpu {
        out.properties.hardware_mode = hardware_mode(source, out.properties.floats, attribute);
    }
    let mut translator = Translator {
        program,
        source,
        machine,
        layout,
        convention,
        signature,
        plan: &convention.plan(signature)?,
        out,
        block: 0,
        line: source.line,
        size: 0,
        values: FxHashMap::default(),
        used,
        blocks: FxHashMap::default(),
        constants: FxHashMap::default(),
        slots: FxHashMap::default(),
        phi_arms: FxHashMap::default(),
        dropped_callees: builtins::dropped_callees(source, machine),
        has_freeze: source.insts().any(|inst| inst.operation == Operation::Listed(Op::Freeze)),
        inspects_pointers: source.insts().any(inspects_pointer),
    };
    translator.body()?;
    mirtv_ir::verify(&translator.out).map_err(Refusal::Invalid)?;
    shrink(&mut translator.out);
    Ok(translator.out)
}

/// Gives up spare room, as all functions of a module may be held at once.
fn shrink(function: &mut Function) {
    function.regs.shrink_to_fit();
    function.blocks.shrink_to_fit();
    for block in &mut function.blocks {
        block.insts.shrink_to_fit();
        block.insts.iter_mut().for_each(|inst| inst.operands.shrink_to_fit());
    }
}

fn inspects_pointer(inst: &Inst) -> bool {
    matches!(inst.operation, Operation::ICmp(_) | Operation::Cast(_))
        && matches!(inst.operands[0].ty.element(), Type::Pointer(_))
}

fn used_names(function: &syntax::Function) -> FxHashSet<Name> {
    function.insts().flat_map(|inst| &inst.operands).filter_map(Operand::local).cloned().collect()
}

impl Translator<'_> {
    /// The leaves of its result.
    fn inst(&mut self, inst: &Inst) -> Result<Vec<VReg>> {
        use Operation::*;
        match &inst.operation {
            Binary(_) | Cast(_) | Listed(_) | ICmp(_) | FCmp(_) | ExtractValue(_) | InsertValue(_) => {
                self.compute(inst)
            }
            Alloca { element, align } => Ok(vec![self.alloca(inst, element, *align)?]),
            Load(access) => self.load(inst, access),
            Store(access) => self.store(inst, access).map(|()| Vec::new()),
            Update(name, access) => self.update(inst, name, access),
            CompareExchange { is_weak: true, .. } => unsupported("a `cmpxchg` that may fail for no reason"),
            CompareExchange { access, .. } => self.compare_exchange(inst, access),
            Fence(access) => self.fence(access).map(|()| Vec::new()),
            Address(element) => Ok(vec![self.address(inst, element)?]),
            Call(call) => self.call(inst, call),
            Phi(_) | Return | Branch(_) | Switch(_) | Unreachable => {
                Err(self.invalid("this instruction is out of place"))
            }
        }
    }

    /// The leaves of an operand.
    fn leaves(&mut self, operand: &Operand) -> Result<Vec<VReg>> {
        self.check_size()?;
        let Value::Local(name) = &operand.value else { return self.constant(operand) };
        match self.values.get(name) {
            Some((ty, leaves)) if *ty == operand.ty => Ok(leaves.clone()),
            Some((ty, _)) => Err(self.invalid(format!("%{name} has the type {ty}, not {}", operand.ty))),
            None => Err(self.invalid(format!("%{name} is not defined before this use"))),
        }
    }

    /// The register of an operand that is no aggregate.
    fn register(&mut self, operand: &Operand) -> Result<VReg> {
        self.layout.register_type(&operand.ty)?;
        Ok(self.leaves(operand)?[0])
    }

    fn registers(&mut self, operands: &[Operand]) -> Result<Vec<VReg>> {
        operands.iter().map(|operand| self.register(operand)).collect()
    }

    /// A register keeps the first name that it gets. No name is a number, which would seem to be one of the target's.
    fn define(&mut self, name: &Name, ty: &Type, leaves: Vec<VReg>) -> Result<()> {
        self.size += leaves.len();
        self.check_size()?;
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte));
        let prefix = if name.starts_with(|first: char| first.is_ascii_digit()) { "ir." } else { "" };
        if is_word {
            for (position, leaf) in leaves.iter().enumerate() {
                let suffix = if leaves.len() > 1 { format!("-{position}") } else { String::new() };
                self.out.regs[leaf.index()].name.get_or_insert_with(|| format!("{prefix}{name}{suffix}").into());
            }
        }
        match self.values.insert(name.clone(), (ty.clone(), leaves)) {
            Some(_) => Err(self.invalid(format!("%{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn invalid(&self, message: impl Into<String>) -> Refusal {
        Refusal::Invalid(Error::on_line(self.line, format!("in function {}, {}", self.source.name, message.into())))
    }
}
