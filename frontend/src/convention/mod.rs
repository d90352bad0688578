//! Calling conventions: where each argument and result lies, and the instructions that call and return.
//!
//! A front end has applied its ABI's rules for structs by now, so these are the rules of LLVM's back ends, in their
//! `*CallingConv.td`. Each file takes only the cases that it knows. All are little-endian.

mod aarch64;
mod amdgpu;
mod plan;
mod riscv;
mod signature;
mod x86;

pub(crate) use amdgpu::is_shader;
use mirtv_ir::{Arch, Inst, Operand, RegFlags, RegOperand};
pub(crate) use plan::{Extension, Passing, Place, Plan};
pub(crate) use signature::{Argument, Signature};

use crate::layout::{Layout, Leaf};
use crate::syntax::Type;
use crate::{Machine, Refusal, unsupported};

pub(crate) trait Convention {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal>;

    /// The return of a function, which reads `registers`.
    fn ret(&self, signature: &Signature, registers: Vec<RegOperand>) -> Inst;

    /// `None` if calls are not modelled.
    fn calls(&self) -> Option<&'static CallForms>;
}

/// The opcodes of a call.
pub(crate) struct CallForms {
    pub direct: &'static str,
    pub indirect: &'static str,
    pub open_frame: FrameForm,
    pub close_frame: FrameForm,
}

/// An instruction that opens or closes a call's frame.
#[derive(Clone, Copy)]
pub(crate) struct FrameForm {
    opcode: &'static str,
    /// How many it has. The first is the frame's size, and the others are 0.
    immediates: usize,
}

impl FrameForm {
    pub(crate) fn inst(self, stack_bytes: u64) -> Inst {
        let immediates = std::iter::once(stack_bytes as i64).chain(std::iter::repeat(0));
        machine_inst(self.opcode, immediates.take(self.immediates).map(Operand::Imm))
    }
}

/// What each convention is made from.
#[derive(Clone, Copy)]
struct Context<'a> {
    machine: &'a Machine<'a>,
    layout: &'a Layout<'a>,
}

pub(crate) fn of<'a>(
    machine: &'a Machine,
    layout: &'a Layout,
    module_abi: Option<&str>,
) -> Result<Box<dyn Convention + 'a>, Refusal> {
    let context = Context { machine, layout };
    let target = &machine.target;
    let is_plain = !target.is_big_endian() && target.variant().is_some();
    let is_wide = target.pointer_bits(0) == 64;
    match target.arch() {
        Arch::AArch64 if is_plain && is_wide && !target.triple_has_any(&["arm64e"]) => {
            Ok(Box::new(aarch64::Aapcs { context }))
        }
        Arch::RiscV if is_plain => Ok(Box::new(riscv::RiscV::new(context, module_abi)?)),
        Arch::X86 if is_wide && !target.is_windows() => Ok(Box::new(x86::SystemV { context })),
        Arch::Amdgpu => Ok(Box::new(amdgpu::Amdgpu { context })),
        _ => unsupported(format!("the calling convention of {}", target.triple())),
    }
}

impl Context<'_> {
    /// How each leaf of a value travels, as `place` says from its type and its register's.
    fn each_leaf(
        self,
        whole: &Type,
        mut place: impl FnMut(&Type, mirtv_ir::Type) -> Option<Passing>,
    ) -> Result<Vec<Passing>, Refusal> {
        let passing = |leaf: Leaf| match place(&leaf.ty, self.layout.register_type(&leaf.ty)?) {
            Some(passing) => Ok(passing),
            None => unsupported(format!("the passing of {whole} in this position")),
        };
        self.layout.leaves(whole)?.into_iter().map(passing).collect()
    }
}

fn implicit(registers: Vec<RegOperand>) -> impl Iterator<Item = Operand> {
    registers.into_iter().map(|register| register.with_flags(RegFlags::IMPLICIT).into())
}

fn machine_inst(opcode: &str, operands: impl IntoIterator<Item = Operand>) -> Inst {
    Inst::new(opcode, [], operands)
}
