//! Branches, scalar and divergent.
//!
//! A divergent one comes as an intrinsic whose result a `G_BRCOND` tests, or as the `SI_` instruction that both become.
//! Each meaning is that of `SILowerControlFlow`'s expansion, for one lane: which way it goes, and its bit of the mask.
//! Who waits and who is woken is in each row's [`LaneRole`].

use mirtv_ir::{Operand, Reg, RegFlags};

use super::cpus::Gpu;
use super::encoding::operands::Implicit;
use super::processor::WaveRow;
use crate::isa::LaneRole::{self, Breaks, Plain, Resumes, Suspends};
use crate::isa::Suspension::{self, Else, If, Loop};
use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

const fn suspends(kind: Suspension, operand: usize) -> LaneRole {
    Suspends { kind, operand }
}

/// An intrinsic's name is its operand 0.
pub(super) const ROWS: &[WaveRow] = &[
    ("llvm.amdgcn.if", suspends(If, 1), |amdgpu, step| enter(amdgpu.gpu, step)),
    ("llvm.amdgcn.else", suspends(Else, 1), |amdgpu, step| enter(amdgpu.gpu, step)),
    ("llvm.amdgcn.if.break", Breaks { condition: 1, mask: 2 }, |amdgpu, step| add_to_mask(amdgpu.gpu, step, 1)),
    ("llvm.amdgcn.loop", suspends(Loop, 1), |amdgpu, step| has_left(amdgpu.gpu, step)),
    ("llvm.amdgcn.end.cf", Resumes { mask: 1 }, |amdgpu, step| amdgpu.gpu.bit_of_operand(step, 1).map(drop)),
    ("SI_IF", suspends(If, 0), |amdgpu, step| enter_or_skip(amdgpu.gpu, step)),
    ("SI_ELSE", suspends(Else, 0), |amdgpu, step| enter_or_skip(amdgpu.gpu, step)),
    ("SI_IF_BREAK", Breaks { condition: 0, mask: 1 }, |amdgpu, step| {
        add_to_mask(amdgpu.gpu, step, 0)?;
        clobber(step, &[Implicit::Scc], amdgpu.gpu)
    }),
    ("SI_LOOP", suspends(Loop, 0), |amdgpu, step| repeat(amdgpu.gpu, step)),
    ("SI_END_CF", Resumes { mask: 0 }, |amdgpu, step| {
        amdgpu.gpu.bit_of_operand(step, 0)?;
        clobber(step, &[Implicit::Exec, Implicit::Scc], amdgpu.gpu)
    }),
    ("S_CBRANCH_SCC0", Plain, |amdgpu, step| branch_on(amdgpu.gpu, step, Implicit::Scc, false)),
    ("S_CBRANCH_SCC1", Plain, |amdgpu, step| branch_on(amdgpu.gpu, step, Implicit::Scc, true)),
    ("S_CBRANCH_VCCZ", Plain, |amdgpu, step| branch_on(amdgpu.gpu, step, Implicit::Vcc, false)),
    ("S_CBRANCH_VCCNZ", Plain, |amdgpu, step| branch_on(amdgpu.gpu, step, Implicit::Vcc, true)),
    ("SI_MASKED_UNREACHABLE", Plain, |_, _| Ok(())),
];

/// Whether the lane goes in, and the mask of those that do not.
fn parted<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, index: usize) -> Result<(Word<'a>, Value<'a>)> {
    let enters = gpu.bit_of_operand(step, index)?;
    let enters = step.plain(enters);
    step.taint.divergent = true;
    Ok((enters, gpu.mask_of_active(step, (!enters).into())))
}

fn enter(gpu: Gpu, step: &mut Step) -> Result<()> {
    let (enters, mask) = parted(gpu, step, 1)?;
    let poisoned = step.take_poison();
    let [enters, mask] = [enters.into(), mask].map(|result| step.poisoned_if(poisoned, result));
    give_boolean(step, enters)?;
    give_mask(gpu, step, mask)
}

fn enter_or_skip(gpu: Gpu, step: &mut Step) -> Result<()> {
    let (enters, mask) = parted(gpu, step, 0)?;
    step.branch_if(!enters, 1)?;
    give_mask(gpu, step, mask)?;
    clobber(step, &[Implicit::Exec, Implicit::Scc], gpu)
}

/// The condition is operand `first`, and the mask of the lanes that have left so far the next.
fn add_to_mask(gpu: Gpu, step: &mut Step, first: usize) -> Result<()> {
    let [leaves, has_left] = [gpu.bit_of_operand(step, first)?, gpu.bit_of_operand(step, first + 1)?];
    let bit = step.plain(leaves) & step.is_active(step.lane()) | step.plain(has_left);
    step.taint.divergent = true;
    let bit = step.computed(bit);
    let mask = gpu.mask_around(step, bit);
    give_mask(gpu, step, mask)
}

fn has_left(gpu: Gpu, step: &mut Step) -> Result<()> {
    let bit = gpu.bit_of_operand(step, 1)?;
    step.taint.divergent = true;
    give_boolean(step, bit)
}

fn repeat(gpu: Gpu, step: &mut Step) -> Result<()> {
    let has_left = gpu.bit_of_operand(step, 0)?;
    let stays = !step.plain(has_left);
    step.branch_if(stays, 1)?;
    clobber(step, &[Implicit::Exec, Implicit::Scc], gpu)
}

/// The wave goes one way, by whether any bit of the register is set.
fn branch_on(gpu: Gpu, step: &mut Step, register: Implicit, if_set: bool) -> Result<()> {
    let tested = step.implicit_arg("register", |reg: &Reg| register.is(gpu, reg))?;
    if register == Implicit::Vcc && step.taint.divergent {
        step.doubt_other_lanes();
    }
    let is_set = step.plain(tested.slice(0, tested.width().min(gpu.wave))).any();
    step.branch_if(if if_set { is_set } else { !is_set }, 0)
}

fn give_boolean<'a>(step: &mut Step<'_, 'a>, bit: Value<'a>) -> Result<()> {
    if step.result_type(0)?.bits() == 1 { step.result(bit) } else { unsupported("these types") }
}

fn give_mask<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Result<()> {
    let def = step.next_def()?;
    if step.width_of(def)? != Some(gpu.wave) || step.bank(def).is_some() && !step.is_uniform(def) {
        return unsupported("a lane mask that is not in an sgpr of the wave's size");
    }
    step.result(mask)
}

/// Gives no meaningful value to those of `registers` that the instruction defines. Tests often leave them out.
fn clobber(step: &mut Step, registers: &[Implicit], gpu: Gpu) -> Result<()> {
    let is_definition = |operand: &&Operand| operand.reg().is_some_and(|reg| reg.flags.contains(RegFlags::DEF));
    for def in step.inst.operands.iter().filter(is_definition).filter_map(Operand::reg) {
        let Some(register) = registers.iter().find(|register| register.is(gpu, &def.reg)) else { break };
        let lost = step.undef(1);
        step.implicit_result(register.names(gpu), lost)?;
    }
    Ok(())
}
