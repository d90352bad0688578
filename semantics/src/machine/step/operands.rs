//! Reading an instruction's operands. Each way to read one consumes it.

use mirtv_ir::target::{Bank, Field, Piece, Role};
use mirtv_ir::{Name, Operand, Reg, RegFlags, RegOperand, VReg};

use super::Step;
use super::marks::ON_OTHER_LANES;
use crate::machine::Definition;
use crate::machine::site::Site;
use crate::machine::state::{RegisterFile, Slot, Taint};
use crate::setting::is_ambient;
use crate::{Halt, OrUnsupported, Result, Value, Word};

/// The longest chain of instructions that is run again for one use.
const REDRAW_DEPTH: u32 = 48;

impl<'a> Step<'_, 'a> {
    pub(crate) fn operand(&self, index: usize) -> Result<&'a Operand> {
        let operand = self.inst.operands.get(index).or_unsupported("an operand is missing")?;
        self.consumed.operand(index);
        Ok(operand)
    }

    /// A register operand, for its type or class. This does not consume it.
    pub(crate) fn reg(&self, index: usize) -> Result<&'a RegOperand> {
        self.inst.operands.get(index).and_then(Operand::reg).ok_or_else(|| self.odd_operand(index, "is no register"))
    }

    pub(crate) fn imm(&self, index: usize) -> Result<i64> {
        self.operand(index)?.imm().ok_or_else(|| self.odd_operand(index, "is no immediate"))
    }

    /// Refuses an operand, by its place and its text.
    pub(crate) fn odd_operand(&self, index: usize, why: &str) -> Halt {
        Halt::Unsupported(match self.inst.operands.get(index) {
            Some(operand) => format!("operand {index}, `{}`, {why}", self.function().display_operand(operand)),
            None => format!("operand {index} is missing"),
        })
    }

    pub(crate) fn arg(&mut self, index: usize) -> Result<Value<'a>> {
        self.arg_as_wide_as(index, None)
    }

    /// `opaque_width` is the width of a register that has none of its own.
    pub(super) fn arg_as_wide_as(&mut self, index: usize, opaque_width: Option<u32>) -> Result<Value<'a>> {
        let reg = self.reg(index)?;
        if reg.flags.contains(RegFlags::DEF) {
            return Err(self.odd_operand(index, "is a definition"));
        }
        self.consumed.operand(index);
        self.read(reg, opaque_width)
    }

    /// A register that an earlier instruction has read, and that this one does not name.
    pub(crate) fn earlier(&mut self, reg: &RegOperand) -> Result<Value<'a>> {
        self.read(reg, None)
    }

    /// What a physical register held when the function started.
    pub(crate) fn argument_register(&mut self, name: &str) -> Result<Word<'a>> {
        let layout = self.setting().layout(name)?;
        let width = layout.width().or_unsupported("a register of unknown width")?;
        if layout.pieces[0].bank == Bank::PerLane {
            self.take_from_own_lane();
        }
        if self.machine.config.trace {
            self.machine.out.read.add(&name.into(), width);
        }
        Ok(RegisterFile::new(self.setting(), self.machine.out.truth()).read(&layout, width, self.lane).bits)
    }

    /// The first implicit use for which `is_wanted` holds.
    pub(crate) fn implicit_arg(&mut self, what: &str, is_wanted: impl Fn(&Reg) -> bool) -> Result<Value<'a>> {
        let is_use = |reg: &RegOperand| reg.flags.contains(RegFlags::IMPLICIT) && !reg.flags.contains(RegFlags::DEF);
        let is_it = |operand: &Operand| operand.reg().is_some_and(|reg| is_use(reg) && is_wanted(&reg.reg));
        self.arg(self.inst.operands.iter().position(is_it).or_unsupported(format_args!("no implicit {what}"))?)
    }

    pub(in crate::machine) fn read(&mut self, reg: &RegOperand, opaque_width: Option<u32>) -> Result<Value<'a>> {
        let key = self.key();
        if reg.flags.contains(RegFlags::UNDEF) {
            let width = self.width_of(reg)?.or(opaque_width).unwrap_or(64);
            return Ok(self.read_undef(reg, width));
        }
        let (value, taint) = match &reg.reg {
            Reg::Virtual(vreg) => {
                self.check_class(*vreg)?;
                let slot = self.use_virtual(*vreg, key)?;
                self.after_waiting(*vreg, slot, key)?
            }
            Reg::Physical(name) if self.setting().description.active_lanes.contains(&name.as_str()) => {
                (self.isa().active_lanes(self, name), Taint::default())
            }
            Reg::Physical(name) => self.use_physical(name, opaque_width)?,
        };
        self.taint = self.taint.combine(taint);
        self.read_per_lane |= taint.divergent && !self.is_uniform(reg);
        let Some(sub) = &reg.sub else { return Ok(value) };
        let Field { low, bits } = self.sub_register(sub)?;
        Ok(self.any_resize(value, value.width().max(low + bits)).slice(low, bits))
    }

    /// A machine instruction finds one value in a physical register, which is how `x - x` gives 0. Two uses of a virtual one
    /// mostly get the same register too, but not if one is tied to a result.
    fn read_undef(&mut self, reg: &RegOperand, width: u32) -> Value<'a> {
        let earlier = self.undef_reads.iter().find(|(other, _)| self.inst.is_machine_code() && *other == reg.reg);
        match earlier.map(|&(_, value)| value) {
            Some(value) if reg.vreg().is_none() && value.width() == width => return value,
            Some(_) => self.doubt("two undef operands that may get the same register"),
            None => {}
        }
        let value = self.undef_in(reg, width);
        self.undef_reads.push((reg.reg.clone(), value));
        value
    }

    /// What a register holds that has not been written: in each lane something else, unless the lanes share it.
    pub(crate) fn undef_in(&mut self, reg: &RegOperand, width: u32) -> Value<'a> {
        if self.bank(reg) == Some(Bank::PerLane) {
            self.take_from_own_lane();
        }
        self.undef(width)
    }

    fn use_physical(&mut self, name: &Name, opaque_width: Option<u32>) -> Result<(Value<'a>, Taint)> {
        let layout = self.setting().layout(name)?;
        let width = layout.width().or(opaque_width).unwrap_or(64);
        let out = &mut self.machine.out;
        let is_input = |piece: &Piece| piece.role != Role::Zero && !out.registers.is_written(&piece.unit);
        if self.machine.config.trace && layout.pieces.iter().any(is_input) {
            out.read.add(name, width);
        }
        let (value, taint) = (out.registers.read(&layout, width, self.lane), out.registers.taint(&layout));
        out.approximate |= taint.picked;
        if taint.has_open_lanes && width == 1 {
            self.doubt(ON_OTHER_LANES);
        }
        Ok((self.any_resize(value, width), taint))
    }

    /// A value computed from undef is picked anew at each use, by running its instruction again.
    fn use_virtual(&mut self, vreg: VReg, key: u64) -> Result<Slot<'a>> {
        let setting = self.setting();
        let machine = &mut *self.machine;
        let slot = machine.vregs[vreg.index()].or_unsupported("a register that is read before it is written")?;
        let uses = machine.uses[vreg.index()];
        let Some(Definition { inst, index, position }) = uses.definition.filter(|_| slot.taint.picked) else {
            return Ok(slot);
        };
        if self.depth == 0 && uses.count == 1 && inst.defs.len() == 1 {
            return Ok(slot);
        }
        let is_zero = |name: &str| setting.layout(name).is_ok_and(|layout| layout.pieces[0].role == Role::Zero);
        let is_steady = |reg: &RegOperand| match &reg.reg {
            Reg::Virtual(vreg) => machine.uses[vreg.index()].writes <= 1,
            Reg::Physical(name) => is_ambient(&reg.reg, setting.description) || is_zero(name),
        };
        let is_of_wave = machine.lanes.is_some() || machine.wave().has_interplay && !inst.opcode.is_generic();
        let is_pure =
            uses.writes == 1 && !inst.is_phi() && !uses.is_from_memory && !is_of_wave && inst.reads().all(is_steady);
        if !is_pure || self.depth >= REDRAW_DEPTH || machine.redraws_left == 0 {
            machine.out.approximate = true;
            return Ok(slot);
        }
        machine.redraws_left -= 1;
        let site = Site { index: index as usize, key, ..self.site };
        Ok(machine.evaluate(inst, site, self.depth + 1, &Step::meaning)?.results[position as usize])
    }
}
