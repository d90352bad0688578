//! AMDGPU's integer machine instructions, gfx6 to gfx12, as one active lane sees them.
//!
//! The meanings follow AMD's ISA pseudocode and CLRX's GCN pages; the forms of operands follow LLVM's definitions.
//! Of a lane mask only this lane's bit is tracked. The others are arbitrary, unless the value is uniform.

mod generic;
mod indexing;
mod operations;
mod scalar;
mod vector;

use mirtv_ir::target::Bank;
use mirtv_ir::{Inst, Op, Operand, Reg, RegOperand, Target, Type, VReg};

use super::{Isa, Row, find_generic};
use crate::machine::Step;
use crate::{Halt, Result, Value, Word, unsupported};

#[derive(Clone, Copy)]
pub(super) struct Gpu {
    /// 6 to 12.
    generation: u32,
    /// Lanes in a wave.
    wave: u32,
}

impl Isa for Gpu {
    fn decode(&self, inst: &Inst) -> Result<Row> {
        Ok(Row(find_generic(generic::ROWS, inst).unwrap_or(usize::MAX)))
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        let name = step.inst.opcode.name();
        if let Some((_, meaning)) = generic::ROWS.get(row.0) {
            meaning(step)
        } else if name.contains("MOVRELS") || name.contains("_INDIRECT_REG_") {
            indexing::execute(step, name)
        } else if let Some(name) = name.strip_prefix("S_") {
            scalar::execute(step, name)
        } else if let Some(name) = name.strip_prefix("V_") {
            vector::execute(step, name)
        } else {
            Err(Halt::UnknownOpcode)
        }
    }

    fn lanes(&self) -> u32 {
        self.wave
    }

    /// As in LLVM, an s1 in a class that fits a lane mask is one, unless a truncation made it.
    fn bank(&self, step: &Step, vreg: VReg, of_class: Bank) -> Bank {
        let is_mask = of_class == Bank::Uniform
            && step.function().reg(vreg).ty == Some(Type::scalar(1))
            && step.class_width(vreg) == Some(self.wave)
            && step.definition(vreg).is_none_or(|inst| inst.op() != Some(Op::Trunc));
        if is_mask { Bank::LaneBit } else { of_class }
    }

    /// A copy converts between a boolean and a lane mask, and to and from `$scc`.
    fn convert_copy<'a>(
        &self,
        step: &mut Step<'_, 'a>,
        to: &RegOperand,
        from: &RegOperand,
        value: Value<'a>,
    ) -> Result<Value<'a>> {
        let (to_width, from_width) = (step.width_of(to)?, Some(value.width()));
        Ok(if self.is_boolean_of_mask(step, (to, to_width), (from, from_width))? {
            step.lane_bit(value)?
        } else if self.is_boolean_of_mask(step, (from, from_width), (to, to_width))? {
            let others = step.undef(self.wave);
            step.lane_mask(value, others)?
        } else if is_scc(from) {
            // `SIInstrInfo::copyPhysReg` selects 1 or 0 from scc, and sets it by a comparison with 0.
            value.moved(|word| word.zext(to_width.unwrap_or(1)))
        } else if is_scc(to) {
            let set = step.plain(value).any();
            step.computed(set)
        } else {
            value
        })
    }

    fn own_bit<'a>(&self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Result<Option<Value<'a>>> {
        step.lane_bit(mask).map(Some)
    }

    /// This lane is active.
    fn initial<'a>(&self, unit: &str, input: Word<'a>) -> Word<'a> {
        match unit {
            "exec_lo" => input | self.own_lane(input).slice(0, 32),
            "exec_hi" if self.wave == 64 => input | self.own_lane(input).slice(32, 32),
            "exec_hi" => input.like(0),
            _ => input,
        }
    }

    fn address<'a>(&self, step: &Step<'_, 'a>, space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        if space == 6 { widen_constant_address(step, pointer) } else { Ok(pointer) }
    }

    fn cast<'a>(&self, step: &Step<'_, 'a>, from: u32, to: u32, x: Word<'a>) -> Result<Word<'a>> {
        let is_flat = |space| matches!(space, 0 | 1 | 4 | 10..);
        match (from, to) {
            _ if is_flat(from) && is_flat(to) => Ok(x),
            (_, 6) if is_flat(from) => Ok(x.zext(32)),
            (6, _) if is_flat(to) => widen_constant_address(step, x),
            // Null is all ones in local and private memory.
            (0, 3 | 5) => Ok(x.is(0).select(x.zext(32).ones(), x.zext(32))),
            _ => unsupported(format!("from address space {from} to {to}")),
        }
    }

    /// Lowering gives local and region variables their addresses, which no input stands for.
    fn has_fixed_globals(&self, space: u32) -> bool {
        !matches!(space, 2 | 3)
    }

    /// A wave's scratch is bounded, and its lanes divide it: `GCNSubtarget::getKnownHighZeroBitsForFrameIndex`.
    fn slot_address_bits(&self) -> Option<u32> {
        Some(if self.generation >= 12 { 26 } else { 23 } - self.wave.ilog2())
    }
}

fn is_scc(reg: &RegOperand) -> bool {
    matches!(&reg.reg, Reg::Physical(name) if name == "scc")
}

pub(super) fn knows_cpu(target: &Target) -> bool {
    generation(target).is_some()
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

fn wave_size(target: &Target) -> u32 {
    match (target.feature("wavefrontsize32"), target.feature("wavefrontsize64")) {
        (Some(true), _) => 32,
        (_, Some(true)) => 64,
        _ if generation(target) >= Some(10) => 32,
        _ => 64,
    }
}

impl Gpu {
    pub(super) fn new(target: &Target) -> Result<Self> {
        match generation(target) {
            Some(generation) => Ok(Gpu { generation, wave: wave_size(target) }),
            None => unsupported(format!("the CPU {}", target.cpu().unwrap_or(""))),
        }
    }

    /// This lane's number, at the width of a mask. `beside` is any word of the domain.
    fn lane(self, beside: Word<'_>) -> Word<'_> {
        beside.input("lane", self.wave.ilog2()).zext(self.wave)
    }

    /// A mask of this lane alone.
    fn own_lane(self, beside: Word<'_>) -> Word<'_> {
        beside.number(self.wave, 1) << self.lane(beside)
    }

    /// The active lanes, of which this is one.
    fn exec(self, beside: Word<'_>) -> Word<'_> {
        let halves = ["$exec_lo", "$exec_hi"].into_iter().take(self.wave as usize / 32);
        Word::concat(halves.map(|half| beside.input(half, 32))) | self.own_lane(beside)
    }

    /// Whether `narrow` is a boolean and `wide` its mask. A lone physical sgpr could as well hold a 0 or a 1.
    fn is_boolean_of_mask(
        self,
        step: &Step,
        (narrow, narrow_bits): (&RegOperand, Option<u32>),
        (wide, wide_bits): (&RegOperand, Option<u32>),
    ) -> Result<bool> {
        if narrow_bits != Some(1) || is_scc(narrow) {
            return Ok(false);
        }
        let holds_mask = wide_bits == Some(self.wave) && step.is_uniform(wide) && step.type_of(wide).is_none();
        match (step.bank(narrow), &wide.reg) {
            _ if !holds_mask => Ok(false),
            (Some(Bank::LaneBit), _) => Ok(true),
            (_, Reg::Physical(name)) if self.wave == 64 || name == "vcc_lo" => Ok(true),
            (None, Reg::Physical(_)) => unsupported("an s1 with no bank, which may or may not be a lane mask"),
            (bank, _) => Ok(bank.is_none()),
        }
    }
}

/// A 32-bit constant address has the high half that the function states.
fn widen_constant_address<'a>(step: &Step<'_, 'a>, low: Word<'a>) -> Result<Word<'a>> {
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
    fn gpu(&self) -> Result<Gpu> {
        Gpu::new(self.target())
    }

    /// This lane's bit of a mask. A value that is too narrow lacks the upper lanes.
    fn lane_bit(&mut self, mask: Value<'a>) -> Result<Value<'a>> {
        let gpu = self.gpu()?;
        let whole = self.any_resize(mask, gpu.wave);
        Ok(match mask.lane_bit {
            Some(bit) => Value { poison: mask.has_poison(), ..bit.into() },
            None => whole.moved(|word| (word >> gpu.lane(word)).bit(0)),
        })
    }

    /// A mask with `bit` for this lane and `others` for the rest.
    fn lane_mask(&mut self, bit: Value<'a>, others: Value<'a>) -> Result<Value<'a>> {
        let (gpu, word) = (self.gpu()?, self.pick(bit));
        let mask = others.and((!gpu.own_lane(word)).into()).or((word.repeat(gpu.wave) & gpu.own_lane(word)).into());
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
        let mask = self.lane_mask(Value { bits: word, undef: None, ..bit }, others.and(gpu.exec(word).into()))?;
        if self.next_def()?.flags.contains(mirtv_ir::RegFlags::IMPLICIT) {
            self.implicit_result(&["vcc", "vcc_lo"], mask)
        } else {
            self.result(mask)
        }
    }

    /// An explicit operand, a register or an immediate, as `width` bits.
    fn source(&mut self, index: usize, width: u32) -> Result<Value<'a>> {
        let value = match self.operand(index)? {
            Operand::Imm(value) => self.number(width, *value as u128).into(),
            Operand::Reg(reg) if self.is_lane_bit(reg) => {
                let (bit, others) = (self.arg(index)?, self.undef(self.gpu()?.wave));
                self.lane_mask(bit, others)?
            }
            Operand::Reg(_) => self.arg(index)?,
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
        self.implicit_arg(prefix, |reg| matches!(reg, Reg::Physical(name) if name.starts_with(prefix)))
    }

    /// The virtual register among the implicit operands: a whole vector, or a result's old value.
    fn implicit_virtual(&mut self) -> Result<Value<'a>> {
        self.implicit_arg("virtual register", |reg| matches!(reg, Reg::Virtual(_)))
    }

    fn expect_operands(&self, count: usize) -> Result<()> {
        if self.inst.explicit().len() == count { Ok(()) } else { unsupported("this number of operands") }
    }
}
