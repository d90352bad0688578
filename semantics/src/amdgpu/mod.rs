//! AMDGPU's integer machine instructions, gfx6 to gfx12, as one active lane sees them.
//!
//! The meanings follow AMD's ISA pseudocode and CLRX's GCN pages; the forms of operands follow LLVM's definitions.
//! Of a lane mask only this lane's bit is tracked. The others are arbitrary, unless the value is uniform.

pub(crate) mod classes;
mod indexing;
mod operations;
mod scalar;
mod vector;

use mirtv_ir::{Operand, Reg, RegFlags, Target};
pub(crate) use operations::multiply_add;

use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

pub(crate) fn execute(step: &mut Step) -> Result<()> {
    let name = step.inst.opcode.name();
    if name.contains("MOVRELS") || name.contains("_INDIRECT_REG_") {
        indexing::execute(step, name)
    } else if let Some(name) = name.strip_prefix("S_") {
        scalar::execute(step, name)
    } else if let Some(name) = name.strip_prefix("V_") {
        vector::execute(step, name)
    } else {
        unsupported("")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Gpu<'a> {
    /// 6 to 12.
    generation: u32,
    /// Lanes in a wave.
    pub wave: u32,
    truth: Word<'a>,
}

/// False for an AMDGPU of no generation that is modelled. On other targets, no meaning depends on the CPU.
pub fn knows_cpu(target: &Target) -> bool {
    target.arch() != mirtv_ir::Arch::Amdgpu || generation(target).is_some()
}

fn generation(target: &Target) -> Option<u32> {
    Some(match target.cpu()? {
        "generic" | "tahiti" | "pitcairn" | "verde" | "oland" | "hainan" => 6,
        "generic-hsa" | "kaveri" | "hawaii" | "kabini" | "mullins" | "bonaire" => 7,
        "carrizo" | "iceland" | "tonga" | "fiji" | "polaris10" | "polaris11" | "stoney" | "tongapro" => 8,
        // The generation, then a minor version and a stepping, or a family such as `-4-generic`.
        name => match name.strip_prefix("gfx")?.as_bytes() {
            [b'1', digit @ b'0'..=b'2', b'0'..=b'9', _] | [b'1', digit @ b'0'..=b'2', b'-', ..] => {
                10 + u32::from(digit - b'0')
            }
            [digit @ b'6'..=b'9', b'0'..=b'5', _] | [digit @ b'9', b'-', ..] => u32::from(digit - b'0'),
            _ => return None,
        },
    })
}

pub(crate) fn wave_size(target: &Target) -> u32 {
    match (target.feature("wavefrontsize32"), target.feature("wavefrontsize64")) {
        (Some(true), _) => 32,
        (_, Some(true)) => 64,
        _ if generation(target) >= Some(10) => 32,
        _ => 64,
    }
}

impl<'a> Gpu<'a> {
    pub(crate) fn new(target: &Target, truth: Word<'a>) -> Result<Self> {
        match generation(target) {
            Some(generation) => Ok(Gpu { generation, wave: wave_size(target), truth }),
            None => unsupported(format!("the CPU {}", target.cpu().unwrap_or(""))),
        }
    }

    /// This lane's number, at the width of a mask.
    fn lane(self) -> Word<'a> {
        self.truth.input("lane", self.wave.ilog2()).zext(self.wave)
    }

    fn own_bit(self) -> Word<'a> {
        self.lane().like(1) << self.lane()
    }

    /// The active lanes, of which this is one.
    pub(crate) fn exec(self) -> Word<'a> {
        let halves = ["$exec_lo", "$exec_hi"].into_iter().take(self.wave as usize / 32);
        Word::concat(halves.map(|half| self.truth.input(half, 32))) | self.own_bit()
    }
}

/// A 32-bit constant address has the high half that the function states.
pub(crate) fn widen_constant_address<'a>(step: &Step<'_, 'a>, low: Word<'a>) -> Result<Word<'a>> {
    let stated = step.function().other_keys.iter().find_map(|(_, text)| text.split_once("highBitsOf32BitAddress:"));
    let number = |text: &str| {
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
    };
    match stated.map_or(Some(0), |(_, rest)| number(rest.split_whitespace().next()?)) {
        Some(high) => Ok(Word::concat([low, low.number(32, high.into())])),
        None => unsupported("these high bits of a 32-bit address"),
    }
}

impl<'a> Step<'_, 'a> {
    /// This lane's bit of a mask. A value that is too narrow lacks the upper lanes.
    pub(crate) fn lane_bit(&mut self, mask: Value<'a>) -> Result<Value<'a>> {
        let gpu = self.gpu()?;
        let whole = self.any_resize(mask, gpu.wave);
        Ok(match mask.lane_bit {
            Some(bit) => Value { poison: mask.has_poison(), ..bit.into() },
            None => whole.moved(|word| (word >> gpu.lane()).bit(0)),
        })
    }

    /// A mask with `bit` for this lane and `others` for the rest.
    pub(crate) fn lane_mask(&mut self, bit: Value<'a>, others: Value<'a>) -> Result<Value<'a>> {
        let (gpu, word) = (self.gpu()?, self.pick(bit));
        let mask = others.and((!gpu.own_bit()).into()).or((word.repeat(gpu.wave) & gpu.own_bit()).into());
        Ok(Value { lane_bit: Some(word), poison: bit.poison.map(|poison| poison.repeat(gpu.wave)), ..mask })
    }

    /// Gives a vector instruction's boolean as the next result. Inactive lanes get 0.
    fn mask_result(&mut self, bit: Value<'a>) -> Result<()> {
        if self.is_lane_bit(self.next_def()?) {
            return self.result(bit);
        }
        let (gpu, word) = (self.gpu()?, self.pick(bit));
        let undef = self.undef(gpu.wave);
        let others = if self.taint.divergent { undef } else { word.repeat(gpu.wave).into() };
        let mask = self.lane_mask(Value { bits: word, undef: None, ..bit }, others.and(gpu.exec().into()))?;
        self.result(mask)
    }

    /// An explicit operand, a register or an immediate, as `width` bits.
    fn source(&mut self, index: usize, width: u32) -> Result<Value<'a>> {
        let value = match self.operand(index)? {
            Operand::Imm(value) => self.number(width, *value as u128).into(),
            Operand::Reg(reg) if self.is_lane_bit(reg) => {
                let (bit, others) = (self.read(reg, None)?, self.undef(self.gpu()?.wave));
                self.lane_mask(bit, others)?
            }
            Operand::Reg(reg) => self.read(reg, None)?,
            _ => return unsupported("this operand"),
        };
        Ok(self.any_resize(value, width))
    }

    fn plain_source(&mut self, index: usize, width: u32) -> Result<Word<'a>> {
        let value = self.source(index, width)?;
        Ok(self.plain(value))
    }

    /// The register among the implicit operands whose name starts with `prefix`.
    fn implicit(&mut self, prefix: &str) -> Result<Value<'a>> {
        let is_it = |reg: &&mirtv_ir::RegOperand| {
            reg.flags.contains(RegFlags::IMPLICIT)
                && matches!(&reg.reg, Reg::Physical(name) if name.starts_with(prefix))
        };
        self.inst
            .reads()
            .find(is_it)
            .map_or_else(|| unsupported(format!("no implicit ${prefix}")), |reg| self.read(reg, None))
    }

    /// The virtual register among the implicit operands: a whole vector, or a result's old value.
    fn implicit_virtual(&mut self) -> Result<Value<'a>> {
        let found = self.inst.reads().find(|reg| reg.flags.contains(RegFlags::IMPLICIT) && reg.vreg().is_some());
        found.map_or_else(|| unsupported("no implicit virtual register"), |reg| self.read(reg, None))
    }

    fn expect_operands(&self, count: usize) -> Result<()> {
        if self.inst.explicit().len() == count { Ok(()) } else { unsupported("this number of operands") }
    }
}
