//! Selection of what only moves bits: copies, constants, tuples and their sub-registers.

use mirtv_ir::{Inst, Name, Operand, RegOperand, VReg};

use super::emit::{SGPR, VGPR, dead_scc, exec, machine, new_reg, result_bank};
use crate::Builder;
use crate::cpu::{Bank, S1, tuple};
use crate::inst::constant_word;

/// A `COPY`, unless it leads from vgprs to sgprs, which takes an instruction for each word.
pub(super) fn copy(b: &Builder) -> Option<Vec<VReg>> {
    let to = &b.inst().defs[0];
    let from = b.inst().reads().next()?;
    let (to_bank, bits) = bank_and_width(b, to)?;
    let (from_bank, from_bits) = bank_and_width(b, from)?;
    if bits != from_bits {
        return None;
    }
    let mut source = from.clone();
    if (from_bank, to_bank) == (Bank::Vgpr, Bank::Sgpr) {
        let whole = from.vreg().unwrap_or_else(|| machine(b, "COPY", (from_bank, bits), [source.into()]));
        let read = |word: VReg| machine(b, "V_READFIRSTLANE_B32", SGPR, [word.into(), exec()]);
        let words: Vec<_> = words(b, whole, bits, from_bank).into_iter().map(read).collect();
        source = join(b, &words, to_bank).into();
    }
    let result = to.vreg().map(|_| new_reg(b, to_bank, bits));
    b.push(Inst::new("COPY", [result.map_or_else(|| to.clone(), Into::into)], [source.into()]));
    Some(result.into_iter().collect())
}

fn bank_and_width(b: &Builder, reg: &RegOperand) -> Option<(Bank, u32)> {
    match reg.vreg() {
        Some(x) => Some((b.bank_of(x)?, b.bits_of(x).max(32))),
        None => tuple(reg),
    }
}

pub(super) fn makes_lane_mask(b: &Builder) -> bool {
    let is_bit = |x| matches!(b.bank_of(x), Some(Bank::Sgpr | Bank::Vgpr));
    b.types().eq([S1, S1]) && result_bank(b) == Bank::Vcc && b.uses().all(is_bit)
}

/// Turns bit 0 of a register into a bit for each lane.
pub(super) fn lane_mask(b: &Builder) -> VReg {
    let [x] = b.args();
    let bit = match b.bank_of(x) {
        Some(Bank::Sgpr) => machine(b, "S_AND_B32", SGPR, [x.into(), Operand::Imm(1), dead_scc()]),
        _ if bug!(b, LaneMaskTestsWholeWord) => x,
        _ => machine(b, "V_AND_B32_e32", VGPR, [Operand::Imm(1), x.into(), exec()]),
    };
    if bug!(b, BooleanUsedAsLaneMask) && b.bank_of(x) == Some(Bank::Sgpr) {
        return join(b, &[bit, machine(b, "S_MOV_B32", SGPR, [Operand::Imm(0)])], Bank::Vcc);
    }
    machine(b, "V_CMP_NE_U32_e64", (Bank::Vcc, 64), [Operand::Imm(0), bit.into(), exec()])
}

pub(super) fn undef(b: &Builder) -> VReg {
    machine(b, "IMPLICIT_DEF", (result_bank(b), b.ty().bits()), [])
}

pub(super) fn constant(b: &Builder) -> Option<VReg> {
    let value = Operand::Imm((constant_word(b.inst())? as i32).into());
    Some(match result_bank(b) {
        Bank::Sgpr => machine(b, "S_MOV_B32", SGPR, [value]),
        _ => machine(b, "V_MOV_B32_e32", VGPR, [value, exec()]),
    })
}

pub(super) fn merge(b: &Builder) -> VReg {
    let mut parts: Vec<_> = b.uses().collect();
    if bug!(b, SwappedSubRegisters) && parts.len() == 4 {
        parts.swap(2, 3);
    }
    join(b, &parts, result_bank(b))
}

pub(super) fn unmerge(b: &Builder) -> Vec<VReg> {
    split(b, b.source(), result_bank(b))
}

pub(super) fn pack(b: &Builder) -> VReg {
    let [low, high] = b.args();
    if result_bank(b) == Bank::Sgpr {
        return machine(b, "S_PACK_LL_B32_B16", SGPR, [low.into(), high.into()]);
    }
    let mask = || machine(b, "V_AND_B32_e32", VGPR, [Operand::Imm(0xffff), low.into(), exec()]);
    let low = if bug!(b, PackKeepsHighHalf) { low } else { mask() };
    machine(b, "V_LSHL_OR_B32_e64", VGPR, [high.into(), Operand::Imm(16), low.into(), exec()])
}

/// A tuple of words, or a copy of a single one.
pub(super) fn join(b: &Builder, words: &[VReg], bank: Bank) -> VReg {
    if let [only] = words {
        return machine(b, "COPY", (bank, 32), [(*only).into()]);
    }
    let parts = words.iter().zip(0..).flat_map(|(&word, index)| [word.into(), Operand::SubRegIndex(sub(index))]);
    machine(b, "REG_SEQUENCE", (bank, 32 * words.len() as u32), parts)
}

pub(super) fn split(b: &Builder, x: VReg, bank: Bank) -> Vec<VReg> {
    words(b, x, b.bits_of(x), bank)
}

fn words(b: &Builder, x: VReg, bits: u32, bank: Bank) -> Vec<VReg> {
    let word = |index| if bits > 32 { RegOperand::from(x).with_sub(sub(index)) } else { x.into() };
    (0..bits.div_ceil(32)).map(|index| machine(b, "COPY", (bank, 32), [word(index).into()])).collect()
}

fn sub(index: u32) -> Name {
    format!("sub{index}").into()
}
