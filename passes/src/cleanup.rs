//! The end of every pass: dead code goes, and so do the registers that the pass made and no longer needs.

use mirtv_ir::{Function, Inst, RegInfo, RegOperand, VReg};

use crate::inst::for_each_vreg;

/// Fills the function's blocks with the live ones of `insts`, which `blocks` lists by position.
/// The first `old_regs` registers keep their indices.
pub(crate) fn install(
    function: &mut Function,
    insts: Vec<Inst>,
    blocks: &[Vec<usize>],
    regs: &[RegInfo],
    old_regs: usize,
) {
    let live = find_live(&insts, regs.len());
    let mut insts: Vec<_> = insts.into_iter().zip(live).map(|(inst, is_live)| is_live.then_some(inst)).collect();
    function.regs = regs[..old_regs].to_vec();
    let mut renamed = vec![None; regs.len()];
    for (block, positions) in function.blocks.iter_mut().zip(blocks) {
        block.insts = positions.iter().filter_map(|&position| insts[position].take()).collect();
        for inst in &mut block.insts {
            for_each_vreg(inst, |vreg| {
                if vreg.index() >= old_regs {
                    *vreg = *renamed[vreg.index()].get_or_insert_with(|| {
                        function.regs.push(regs[vreg.index()].clone());
                        VReg(function.regs.len() as u32 - 1)
                    });
                }
            });
        }
    }
}

/// For each instruction, whether it has an effect or feeds one that has.
fn find_live(insts: &[Inst], reg_count: usize) -> Vec<bool> {
    let mut def_positions = vec![None; reg_count];
    for (position, inst) in insts.iter().enumerate() {
        inst.defs.iter().filter_map(RegOperand::vreg).for_each(|vreg| def_positions[vreg.index()] = Some(position));
    }
    let mut live: Vec<bool> = insts.iter().map(has_effect).collect();
    let mut work: Vec<usize> = (0..insts.len()).filter(|&position| live[position]).collect();
    while let Some(position) = work.pop() {
        for def in insts[position].reads().filter_map(|reg| def_positions[reg.vreg()?.index()]) {
            if !std::mem::replace(&mut live[def], true) {
                work.push(def);
            }
        }
    }
    live
}

fn has_effect(inst: &Inst) -> bool {
    inst.op().is_none()
        || inst.defs.is_empty()
        || inst.defs.iter().any(|def| def.vreg().is_none())
        || inst.memory.iter().any(|access| access.store || access.volatile || access.atomic.is_some())
}
