//! The edits that the reducer tries on instructions, results and constants.

use std::ops::Range;

use mirtv_ir::{FloatFormat, Function, Inst, Operand, Reg, RegOperand, Type, VReg};
use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy::{drop_dead_code, is_pure, tidy};
use super::uses::with_uses_replaced;
use super::{blocks, floats, retype};
use crate::pipeline::flags::without_flags;
use crate::programs::abi::Abi;
use crate::programs::builder::{Builder, constant_operand, copy};
use crate::programs::float::modes;
use crate::programs::shape::{self, Part};

/// Each edit is a copy of the function, so a long one has only this many of its instructions edited in a round.
const MAX_PLACES: usize = 96;

/// Functions that are one edit away. Some may be invalid, or no smaller.
pub(super) fn candidates(function: &Function) -> Vec<Function> {
    let mut found = vec![
        function.clone(),
        without_flags(function),
        modes::without_other_keys(function),
        modes::without_modes(function),
    ];
    found.extend(blocks::folded_branches(function));
    let abi = Abi::new(&function.target);
    let parts = shape::parts(function);
    let stride = parts.len().div_ceil(MAX_PLACES).max(1);
    for (at, inst) in function.insts().enumerate().step_by(stride) {
        found.extend(simpler_forms(inst).into_iter().map(|new| edited(function, at, |inst| *inst = new)));
        found.extend(dropped_effect(function, at, inst));
        for value in shape::defs(inst).take(4) {
            // An operand of the same type, or else the first value of that type, can stand in for the result.
            let is_alike = |other: &VReg| {
                let (a, b) = (function.reg(*other), function.reg(value));
                *other != value && (a.ty, &a.class) == (b.ty, &b.class)
            };
            let first = function.insts().take(at).flat_map(shape::defs).find(is_alike);
            let others = shape::uses(inst).filter(is_alike).take(3).chain(first);
            found.extend(others.map(|other| with_uses_replaced(function.clone(), value, other)));
            let Some(abi) = abi else { continue };
            found.extend(stand_ins(function, abi, at, value));
            if parts[at] == Part::Core || parts[at] == Part::Output {
                found.extend(observing(function, abi, value));
            }
        }
    }
    if let Some(abi) = abi.filter(|_| !function.properties.legalized) {
        found.extend(retype::candidates(function, abi));
    }
    found.iter_mut().for_each(tidy);
    found
}

fn edited(function: &Function, at: usize, edit: impl FnOnce(&mut Inst)) -> Function {
    let mut function = function.clone();
    if let Some(inst) = function.blocks.iter_mut().flat_map(|block| &mut block.insts).nth(at) {
        edit(inst);
    }
    function
}

/// The instruction with one flag less, or with a plainer opcode, constant or mask.
fn simpler_forms(inst: &Inst) -> Vec<Inst> {
    let mut forms: Vec<Inst> =
        inst.flags.iter().map(|flag| Inst { flags: inst.flags - flag, ..inst.clone() }).collect();
    forms.extend(floats::with_plainer_opcodes(inst));
    if inst.memory.iter().any(|access| access.volatile) {
        let memory = inst.memory.iter().map(|it| mirtv_ir::MemOperand { volatile: false, ..it.clone() }).collect();
        forms.push(Inst { memory, ..inst.clone() });
    }
    for (at, operand) in inst.operands.iter().enumerate() {
        let operands: Vec<Operand> = match operand {
            Operand::Const { bits, value } => {
                let top = BigInt::from(1) << value.bits().saturating_sub(1);
                let values = [
                    0.into(),
                    1.into(),
                    (-1).into(),
                    2.into(),
                    value & BigInt::from(0xff),
                    value >> 1,
                    value & (value - 1),
                    top,
                ];
                values.iter().map(|value| constant_operand(*bits, value)).collect()
            }
            Operand::ShuffleMask(mask) => {
                let with_zero = |lane| [&mask[..lane], &[Some(0)], &mask[lane + 1..]].concat();
                (0..mask.len().min(16)).map(|lane| Operand::ShuffleMask(with_zero(lane))).collect()
            }
            _ => floats::simpler_operands(inst, operand),
        };
        for operand in operands {
            let mut form = inst.clone();
            form.operands[at] = operand;
            forms.push(form);
        }
    }
    forms
}

/// Without a store or a copy to a result's register, or with one operand of a sink less.
fn dropped_effect(function: &Function, at: usize, inst: &Inst) -> Vec<Function> {
    if shape::is_sink(inst) {
        // A register that is written goes from the return together with its copy.
        let is_written = |read: &RegOperand| {
            read.vreg().is_none() && function.insts().flat_map(|inst| &inst.defs).any(|def| def.reg == read.reg)
        };
        let observed = (inst.explicit().len()..inst.operands.len()).take(MAX_PLACES);
        let observed = observed.filter(|&index| !inst.operands[index].reg().is_some_and(is_written));
        return observed.map(|index| edited(function, at, |sink| drop(sink.operands.remove(index)))).collect();
    }
    if is_pure(inst) || blocks::is_branch(inst) {
        return Vec::new();
    }
    let mut function = function.clone();
    let mut index = 0..;
    function.blocks.iter_mut().for_each(|block| block.insts.retain(|_| index.next() != Some(at)));
    for sink in function.blocks.iter_mut().flat_map(|block| &mut block.insts).filter(|it| shape::is_sink(it)) {
        sink.operands
            .retain(|operand| operand.reg().is_none_or(|read| inst.defs.iter().all(|def| def.reg != read.reg)));
    }
    vec![function]
}

/// The type of `value`, if an input or a result of that type takes only instructions that are legal at this stage.
fn portable_type(function: &Function, abi: Abi, value: VReg) -> Option<Type> {
    let (info, stage) = (function.reg(value), function.properties);
    let ty = info.ty.filter(|ty| !ty.is_scalable() && ty.bits() <= 1024 && !stage.selected)?;
    let is_amdgpu = abi.arch == mirtv_ir::Arch::Amdgpu;
    let is_legal = abi.file_for(ty).is_some()
        || is_amdgpu && (ty == Type::scalar(16) || ty == Type::scalar(1) && !stage.reg_bank_selected);
    let has_plain_bank = info.class.as_deref().is_none_or(|bank| matches!(bank, "vgpr" | "sgpr" | "gpr" | "gprb"));
    ((is_legal || !stage.legalized) && has_plain_bank).then_some(ty)
}

/// `value`, which the instruction `at` defines, replaced by a new input of either bank, or by a constant.
fn stand_ins(function: &Function, abi: Abi, at: usize, value: VReg) -> Vec<Function> {
    let Some(ty) = portable_type(function, abi, value) else { return Vec::new() };
    let bank = function.reg(value).class.as_deref();
    let with = |make: &dyn Fn(&mut Builder) -> VReg| {
        let mut builder = Builder::resume(function, abi);
        let mut new = None;
        copy(function, &mut builder, |builder, index, inst| {
            // Nothing may come between the phis at the head of a block.
            if index >= at && new.is_none() && !inst.is_phi() {
                new = Some(make(builder));
            }
            builder.push(inst.clone());
        });
        give_bank(&mut builder, function, value);
        builder.function = with_uses_replaced(std::mem::take(&mut builder.function), value, new.unwrap_or(value));
        builder.into_function()
    };
    let banks = [false, true].into_iter().filter(|&uniform| bank.is_none_or(|bank| uniform == (bank == "sgpr")));
    let mut found: Vec<Function> = banks.map(|uniform| with(&|builder| builder.input(ty, uniform))).collect();
    if ty.address_space().is_none() && (!function.properties.legalized || ty.is_scalar() && ty.bits() <= 64) {
        let format = FloatFormat::of(ty).filter(|_| shape::is_float(function, value));
        let constant = |builder: &mut Builder, number: i32| match format {
            Some(format) => builder.float_constant(ty, format.nearest(number.into())),
            None => builder.constant(ty, number),
        };
        found.extend([0, 1, -1].map(|number| with(&|builder| constant(builder, number))));
    }
    found
}

/// Whether [`without`] can replace each result of `inst`.
pub(super) fn can_be_input(function: &Function, inst: &Inst) -> bool {
    Abi::new(&function.target)
        .is_some_and(|abi| shape::defs(inst).all(|value| portable_type(function, abi, value).is_some()))
}

/// The function without the instructions at these positions. Each result of theirs that is still read becomes an input.
pub(super) fn without(function: &Function, ranges: &[Range<usize>]) -> Option<Function> {
    let mut is_dropped = vec![false; function.insts().count()];
    ranges.iter().for_each(|range| is_dropped[range.clone()].fill(true));
    let (mut rest, mut marks) = (function.clone(), is_dropped.iter());
    rest.blocks.iter_mut().for_each(|block| block.insts.retain(|_| marks.next() == Some(&false)));
    drop_dead_code(&mut rest);
    let read: FxHashSet<VReg> = rest.insts().flat_map(shape::uses).collect();
    let dropped = function.insts().zip(&is_dropped).filter(|(_, is_dropped)| **is_dropped);
    let lost: Vec<VReg> = dropped.flat_map(|(inst, _)| shape::defs(inst)).filter(|it| read.contains(it)).collect();
    if lost.is_empty() {
        return Some(rest);
    }
    let abi = Abi::new(&function.target)?;
    let (mut builder, mut inputs) = (Builder::resume(&rest, abi), FxHashMap::default());
    for value in lost {
        let class = &function.reg(value).class;
        let is_uniform = class.as_deref() == Some("sgpr");
        let first_new = builder.function.regs.len();
        inputs.insert(value, builder.input(portable_type(function, abi, value)?, is_uniform));
        builder.function.regs[first_new..].iter_mut().for_each(|info| info.class.clone_from(class));
    }
    copy(&rest, &mut builder, |builder, _, inst| {
        let mut inst = inst.clone();
        for operand in &mut inst.operands {
            if let Some(&input) = operand.vreg().and_then(|old| inputs.get(&old))
                && let Operand::Reg(reg) = operand
            {
                reg.reg = Reg::Virtual(input);
            }
        }
        builder.push(inst);
    });
    Some(builder.into_function())
}

/// The function with `value` as its only result.
pub(super) fn observing(function: &Function, abi: Abi, value: VReg) -> Option<Function> {
    let ty = portable_type(function, abi, value)?;
    if function.properties.reg_bank_selected && abi.file_for(ty).is_none() {
        return None;
    }
    let mut builder = Builder::resume(function, abi);
    copy(function, &mut builder, |builder, _, inst| {
        if !shape::is_sink(inst) && (is_pure(inst) || blocks::is_branch(inst)) {
            builder.push(inst.clone());
        }
    });
    let last = function.blocks.len() - 1;
    let returns_early = function.blocks[..last].iter().flat_map(|block| &block.insts).any(Inst::is_return);
    (!returns_early).then(|| builder.finish(&[value]))
}

/// Gives the bank of `like` to each register that `builder` has added to `old`.
fn give_bank(builder: &mut Builder, old: &Function, like: VReg) {
    builder.function.regs[old.regs.len()..].iter_mut().for_each(|info| info.class.clone_from(&old.reg(like).class));
}
