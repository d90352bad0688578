//! Reading an instruction's operands and writing its results.

use mirtv_ir::{Op, Operand, Reg, RegFlags, RegOperand, Type, VReg};

use super::registers::{Layout, is_per_lane};
use super::step::Site;
use super::{Origin, Slot, Step, Taint};
use crate::amdgpu::classes::{self, Bank};
use crate::{Result, Value, unsupported};

/// The longest chain of instructions that is run again for one use.
const REDRAW_DEPTH: u32 = 48;

impl<'a> Step<'_, 'a> {
    pub(crate) fn operand(&self, index: usize) -> Result<&'a Operand> {
        self.inst.operands.get(index).map_or_else(|| unsupported("an operand is missing"), Ok)
    }

    pub(crate) fn reg(&self, index: usize) -> Result<&'a RegOperand> {
        self.operand(index)?.reg().map_or_else(|| unsupported(format!("operand {index} is no register")), Ok)
    }

    pub(crate) fn imm(&self, index: usize) -> Result<i64> {
        self.operand(index)?.imm().map_or_else(|| unsupported(format!("operand {index} is no immediate")), Ok)
    }

    pub(crate) fn arg(&mut self, index: usize) -> Result<Value<'a>> {
        self.read(self.reg(index)?, None)
    }

    pub(crate) fn type_of(&self, reg: &RegOperand) -> Option<Type> {
        self.function().reg(reg.vreg()?).ty.filter(|_| reg.sub.is_none())
    }

    /// A register's type; for one with none, a scalar of its width.
    pub(crate) fn shape(&self, reg: &RegOperand) -> Result<Type> {
        match self.type_of(reg) {
            Some(ty) if ty.is_scalable() => unsupported("a scalable vector"),
            Some(ty) => Ok(ty),
            None => self
                .width_of(reg)?
                .map_or_else(|| unsupported("a register of unknown width"), |bits| Ok(Type::scalar(bits))),
        }
    }

    /// `None` for an opaque register.
    pub(crate) fn width_of(&self, reg: &RegOperand) -> Result<Option<u32>> {
        match (&reg.reg, &reg.sub) {
            (_, Some(sub)) => Ok(Some(self.sub_register(sub)?.1)),
            (Reg::Physical(name), _) => Ok(Layout::of(self.target(), name)?.width()),
            (Reg::Virtual(vreg), _) => self.whole_width(*vreg).map(Some),
        }
    }

    fn whole_width(&self, vreg: VReg) -> Result<u32> {
        let info = self.function().reg(vreg);
        match (info.ty, &info.class) {
            (Some(ty), _) if ty.is_scalable() => unsupported("a scalable vector"),
            (Some(ty), _) => Ok(ty.bits()),
            (None, Some(class)) => {
                let width = self.machine.gpu.and_then(|gpu| classes::width(class, gpu.wave));
                width.map_or_else(|| unsupported(format!("the register class {class}")), Ok)
            }
            (None, None) => unsupported("a register with no type or class"),
        }
    }

    /// The lowest bit and the width.
    pub(crate) fn sub_register(&self, name: &str) -> Result<(u32, u32)> {
        self.machine
            .gpu
            .and_then(|_| classes::sub_register(name))
            .map_or_else(|| unsupported(format!("the sub-register {name}")), Ok)
    }

    fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        let gpu = self.machine.gpu?;
        match &reg.reg {
            Reg::Physical(name) => Some(if is_per_lane(name) { Bank::Vgpr } else { Bank::Sgpr }),
            Reg::Virtual(vreg) => {
                let info = self.function().reg(*vreg);
                let class = info.class.as_deref()?;
                // As in LLVM, an s1 in a class that fits a lane mask is one, unless a truncation made it.
                let is_mask = info.ty == Some(Type::scalar(1))
                    && classes::width(class, gpu.wave) == Some(gpu.wave)
                    && self.machine.uses[vreg.index()].definition.is_none_or(|(inst, ..)| inst.op() != Some(Op::Trunc));
                Some(classes::bank(class)).map(|bank| if is_mask && bank == Bank::Sgpr { Bank::Vcc } else { bank })
            }
        }
    }

    /// Whether all lanes share the register.
    pub(crate) fn is_sgpr(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::Sgpr)
    }

    /// Whether the register is a lane mask of which we keep only this lane's bit.
    pub(crate) fn is_lane_bit(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::Vcc)
    }

    /// `opaque_width` is the width of a register that has none of its own.
    pub(crate) fn read(&mut self, reg: &RegOperand, opaque_width: Option<u32>) -> Result<Value<'a>> {
        let key = self.key();
        let width = |step: &Self| Ok(step.width_of(reg)?.or(opaque_width).unwrap_or(64));
        if reg.flags.contains(RegFlags::UNDEF) {
            return Ok(self.undef(width(self)?));
        }
        let (value, taint) = match &reg.reg {
            Reg::Virtual(vreg) => {
                let slot = self.use_virtual(*vreg, key)?;
                (slot.lanes[self.lane], slot.taint)
            }
            Reg::Physical(name) => self.use_physical(name, width(self)?)?,
        };
        let origin = if taint.origin == Origin::None || self.taint.origin == Origin::None {
            [taint.origin, self.taint.origin].into_iter().find(|origin| *origin != Origin::None).unwrap_or_default()
        } else {
            Origin::Lost
        };
        self.taint = Taint { origin, ..self.taint.join(taint) };
        self.read_per_lane |= taint.divergent && !self.is_sgpr(reg);
        let Some(sub) = &reg.sub else { return Ok(value) };
        let (low, bits) = self.sub_register(sub)?;
        Ok(self.any_resize(value, value.width().max(low + bits)).slice(low, bits))
    }

    fn use_physical(&mut self, name: &mirtv_ir::Name, width: u32) -> Result<(Value<'a>, Taint)> {
        let layout = Layout::of(self.target(), name)?;
        let out = &mut self.machine.out;
        if let Some(gpu) = self.machine.gpu.filter(|_| name.starts_with("exec")) {
            out.registers.exec = Some(gpu.exec());
        }
        let is_input = |piece: &super::registers::Piece| {
            !out.registers.written.contains_key(&piece.unit) || !self.machine.guard.is_known_ones()
        };
        if self.machine.config.trace && layout.pieces.iter().any(is_input) {
            out.read.push((name.clone(), width));
        }
        let (value, taint) = (out.registers.read(&layout, width, self.lane), out.registers.taint(&layout));
        out.approximate |= taint.picked;
        Ok((self.any_resize(value, width), taint))
    }

    /// A value computed from undef is picked anew at each use, by running its instruction again.
    fn use_virtual(&mut self, vreg: VReg, key: u64) -> Result<Slot<'a>> {
        let machine = &mut *self.machine;
        let Some(slot) = machine.vregs[vreg.index()] else {
            return unsupported("a register that is read before it is written");
        };
        let uses = machine.uses[vreg.index()];
        let Some((inst, index, position)) = uses.definition.filter(|_| slot.taint.picked) else { return Ok(slot) };
        if self.depth == 0 && uses.count == 1 && inst.defs.len() == 1 {
            return Ok(slot);
        }
        let is_steady = |reg: &RegOperand| match &reg.reg {
            Reg::Virtual(vreg) => machine.uses[vreg.index()].writes <= 1,
            Reg::Physical(name) => name == "exec",
        };
        let is_pure = uses.writes == 1 && !inst.is_phi() && inst.memory.is_empty() && inst.reads().all(is_steady);
        if !is_pure || self.depth >= REDRAW_DEPTH || machine.redraws_left == 0 {
            machine.out.approximate = true;
            return Ok(slot);
        }
        machine.redraws_left -= 1;
        Ok(machine.evaluate(inst, Site { index, key, ..self.site }, self.depth + 1, &Step::meaning)?[position])
    }

    /// Gives the next result, truncated or extended with undef to fit its register.
    pub(crate) fn result(&mut self, value: impl Into<Value<'a>>) -> Result<()> {
        let (def, mut value) = (self.next_def()?, value.into());
        if let Some(width) = self.width_of(def)? {
            value = self.any_resize(value, width);
        }
        if let Some(sub) = &def.sub {
            let Some(vreg) = def.vreg() else { return unsupported("a part of a physical register") };
            let (low, whole) = (self.sub_register(sub)?.0, self.whole_width(vreg)?);
            if low + value.width() > whole {
                return unsupported(format!("the sub-register {sub} of a narrower register"));
            }
            let is_first = def.flags.contains(RegFlags::UNDEF) || self.machine.vregs[vreg.index()].is_none();
            value = if is_first { self.undef(whole) } else { self.read(&vreg.into(), None)? }.insert(low, value);
        }
        self.results.push(value);
        Ok(())
    }

    /// Copies an operand to the result. On AMDGPU a copy also converts between a boolean and a lane mask.
    pub(crate) fn copy(&mut self, index: usize) -> Result<()> {
        let (to, from) = (self.next_def()?, self.reg(index)?);
        let to_width = self.width_of(to)?;
        let value = self.read(from, to_width)?;
        let Some(gpu) = self.machine.gpu else { return self.result(value) };
        let is_scc = |reg: &RegOperand| matches!(&reg.reg, Reg::Physical(name) if name == "scc");
        let holds_mask =
            |reg: &RegOperand, bits| bits == Some(gpu.wave) && self.is_sgpr(reg) && self.type_of(reg).is_none();
        // Whether `narrow` is a boolean and `wide` its mask. A lone physical sgpr could as well hold a 0 or a 1.
        let converts = |narrow: &RegOperand, bits, wide: &RegOperand, wide_bits| match (self.bank(narrow), &wide.reg) {
            _ if bits != Some(1) || is_scc(narrow) || !holds_mask(wide, wide_bits) => Ok(false),
            (Some(Bank::Vcc), _) => Ok(true),
            (_, Reg::Physical(name)) if gpu.wave == 64 || name == "vcc_lo" => Ok(true),
            (None, Reg::Physical(_)) => unsupported("an s1 with no bank, which may or may not be a lane mask"),
            (bank, _) => Ok(bank.is_none()),
        };
        let (from_mask, to_mask) =
            (converts(to, to_width, from, Some(value.width()))?, converts(from, Some(value.width()), to, to_width)?);
        let value = if from_mask {
            self.lane_bit(value)?
        } else if to_mask {
            let others = self.undef(gpu.wave);
            self.lane_mask(value, others)?
        } else if is_scc(from) {
            // `SIInstrInfo::copyPhysReg` selects 1 or 0 from scc, and sets it by a comparison with 0.
            value.moved(|word| word.zext(to_width.unwrap_or(1)))
        } else if is_scc(to) {
            let set = self.plain(value).any();
            self.computed(set)
        } else {
            value
        };
        self.result(value)
    }
}
