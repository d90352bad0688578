//! Tells the instructions that a function is about from those that only carry values in and out.

use mirtv_ir::{Function, Inst, Op, Reg, RegOperand, Type, VReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Makes a value of the wanted type from physical registers. On AMDGPU, they may all be sgprs.
    Input { uniform: bool },
    /// A constant or an undef, or a vector of those.
    Constant,
    /// What the function is about.
    Core,
    /// Takes a value to physical registers, or returns.
    Output,
}

/// The part of each of [`Function::insts`].
pub(crate) fn parts(function: &Function) -> Vec<Part> {
    let insts: Vec<&Inst> = function.insts().collect();
    let mut parts = vec![Part::Core; insts.len()];
    // Forwards: what comes only of inputs, or only of constants.
    let mut origins = vec![Part::Core; function.regs.len()];
    for (inst, part) in insts.iter().zip(&mut parts) {
        let origin = |read: &RegOperand| match &read.reg {
            Reg::Physical(name) => Part::Input { uniform: name.starts_with("sgpr") },
            Reg::Virtual(vreg) => origins[vreg.index()],
        };
        let common = inst.reads().map(origin).reduce(|a, b| if a == b { a } else { Part::Core });
        *part = match (inst.op(), common) {
            _ if inst.defs.iter().any(|def| def.vreg().is_none()) || !inst.flags.is_empty() => Part::Core,
            (Some(Op::Constant | Op::FConstant | Op::ImplicitDef), _)
            | (Some(Op::BuildVector), Some(Part::Constant)) => Part::Constant,
            (
                Some(Op::Copy | Op::Trunc | Op::MergeValues | Op::BuildVector | Op::IntToPtr),
                Some(input @ Part::Input { .. }),
            ) => input,
            _ => Part::Core,
        };
        defs(inst).for_each(|def| origins[def.index()] = *part);
    }
    // Backwards: what only leads to the results.
    let mut feeds_core = vec![false; function.regs.len()];
    for (inst, part) in insts.iter().zip(&mut parts).rev() {
        let carries = matches!(inst.op(), Some(Op::Copy | Op::ZExt | Op::UnmergeValues | Op::PtrToInt));
        let only_feeds_output = !defs(inst).any(|def| feeds_core[def.index()]);
        if is_sink(inst) || *part == Part::Core && carries && inst.flags.is_empty() && only_feeds_output {
            *part = Part::Output;
        } else {
            uses(inst).for_each(|used| feeds_core[used.index()] = true);
        }
    }
    parts
}

pub(crate) fn core(function: &Function) -> impl Iterator<Item = &Inst> {
    function.insts().zip(parts(function)).filter(|(_, part)| *part == Part::Core).map(|(inst, _)| inst)
}

/// Whether all that `inst` does is to make its operands observed.
pub(crate) fn is_sink(inst: &Inst) -> bool {
    inst.is_return() || inst.opcode.name() == "S_NOP"
}

/// The type of an instruction's first data operand, else of its result.
pub(crate) fn main_type(function: &Function, inst: &Inst) -> Option<Type> {
    let by_result = matches!(inst.op(), Some(Op::Select | Op::Load | Op::ZExtLoad | Op::SExtLoad));
    uses(inst).filter(|_| !by_result).chain(defs(inst)).next().and_then(|vreg| function.reg(vreg).ty)
}

/// Whether an instruction makes or reads `value` itself as a float.
pub(crate) fn is_float(function: &Function, value: VReg) -> bool {
    function.insts().flat_map(floats).any(|float| float == value)
}

/// The results and operands that `inst` takes for floats.
pub(crate) fn floats(inst: &Inst) -> impl Iterator<Item = VReg> {
    let results = defs(inst).enumerate().filter(|&(at, _)| inst.op().is_some_and(|op| op.gives_float(at)));
    let operands = uses(inst).enumerate().filter(|&(at, _)| inst.op().is_some_and(|op| op.takes_float(at)));
    results.chain(operands).map(|(_, vreg)| vreg)
}

pub(crate) fn defs(inst: &Inst) -> impl Iterator<Item = VReg> {
    inst.writes().filter_map(RegOperand::vreg)
}

pub(crate) fn uses(inst: &Inst) -> impl Iterator<Item = VReg> {
    inst.reads().filter_map(RegOperand::vreg)
}
