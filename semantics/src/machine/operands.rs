//! Reading an instruction's operands and giving its results. Each way to read an operand consumes it.

use mirtv_ir::target::{Bank, Field, File, Piece, Role};
use mirtv_ir::{Inst, Name, Operand, Reg, RegFlags, RegOperand, Type, VReg};

use super::consumed::is_ambient;
use super::registers::RegisterFile;
use super::step::Site;
use super::{Definition, Slot, Step, Taint};
use crate::{Halt, OrUnsupported, Result, Value, Word, unsupported};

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
    fn arg_as_wide_as(&mut self, index: usize, opaque_width: Option<u32>) -> Result<Value<'a>> {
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

    pub(crate) fn type_of(&self, reg: &RegOperand) -> Option<Type> {
        self.function().reg(reg.vreg()?).ty.filter(|_| reg.sub.is_none())
    }

    /// A register's type; for one with none, a scalar of its width.
    pub(crate) fn shape(&self, reg: &RegOperand) -> Result<Type> {
        match self.type_of(reg) {
            Some(ty) if ty.is_scalable() => unsupported("a scalable vector"),
            Some(ty) => Ok(ty),
            None => self.width_of(reg)?.map(Type::scalar).or_unsupported("a register of unknown width"),
        }
    }

    /// `None` for an opaque register.
    pub(crate) fn width_of(&self, reg: &RegOperand) -> Result<Option<u32>> {
        match (&reg.reg, &reg.sub) {
            (_, Some(sub)) => Ok(Some(self.sub_register(sub)?.bits)),
            (Reg::Physical(name), _) => Ok(self.setting().layout(name)?.width()),
            (Reg::Virtual(vreg), _) => self.whole_width(*vreg).map(Some),
        }
    }

    fn whole_width(&self, vreg: VReg) -> Result<u32> {
        let info = self.function().reg(vreg);
        match (info.ty, &info.class) {
            (Some(ty), _) if ty.is_scalable() => unsupported("a scalable vector"),
            (Some(ty), _) => Ok(ty.bits()),
            (None, Some(class)) => {
                self.class_width(vreg).or_unsupported(format_args!("the register class {class} is not modelled"))
            }
            (None, None) => unsupported("a register with no type or class"),
        }
    }

    /// `None` for a register that has only a bank, or a class that is not described.
    pub(crate) fn class_width(&self, vreg: VReg) -> Option<u32> {
        self.class_of(vreg)?.1
    }

    fn class_of(&self, vreg: VReg) -> Option<(Bank, Option<u32>)> {
        self.machine.uses[vreg.index()].class
    }

    pub(crate) fn sub_register(&self, name: &str) -> Result<Field> {
        self.setting().registers.sub_register(name).or_unsupported(format_args!("the sub-register {name}"))
    }

    /// How many bits above a sub-register the hardware may clear when it is written.
    pub(crate) fn lost_above(&self, name: &str) -> u32 {
        self.setting().registers.lost_above(name)
    }

    /// The only instruction that writes the register, if there is just one.
    pub(crate) fn definition(&self, vreg: VReg) -> Option<&'a Inst> {
        let uses = &self.machine.uses[vreg.index()];
        uses.definition.filter(|_| uses.writes == 1).map(|definition| definition.inst)
    }

    /// `None` before bank selection.
    pub(crate) fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        self.machine.bank(reg)
    }

    /// `None` for a virtual register with no class that is described.
    pub(crate) fn file_of(&self, reg: &RegOperand) -> Option<File> {
        let registers = self.setting().registers;
        match &reg.reg {
            Reg::Physical(name) => registers.file_of_unit(&self.setting().layout(name).ok()?.pieces[0].unit),
            Reg::Virtual(vreg) => registers.file_of_class(self.function().reg(*vreg).class.as_deref()?),
        }
    }

    /// Whether all lanes share the register.
    pub(crate) fn is_uniform(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::Uniform)
    }

    /// Whether the register is a lane mask of which we keep only this lane's bit.
    pub(crate) fn is_lane_bit(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::LaneBit)
    }

    pub(super) fn read(&mut self, reg: &RegOperand, opaque_width: Option<u32>) -> Result<Value<'a>> {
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

    /// Where lanes may or may not share a register, its class must be known.
    fn check_class(&self, vreg: VReg) -> Result<()> {
        match &self.function().reg(vreg).class {
            Some(class) if self.isa().lanes() > 1 && self.class_of(vreg).is_none() => {
                unsupported(format!("the register class {class} is not modelled"))
            }
            _ => Ok(()),
        }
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
            self.doubt(super::marks::ON_OTHER_LANES);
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

    /// The register that the next result goes to: those left of `=`, then the implicit definitions.
    pub(crate) fn next_def(&self) -> Result<&'a RegOperand> {
        let implicit = || self.inst.writes().nth(self.results.len());
        self.inst.defs.get(self.results.len()).or_else(implicit).or_unsupported("a result is missing")
    }

    /// Gives the next result left of `=`, truncated or extended with undef to fit its register.
    pub(crate) fn result(&mut self, value: impl Into<Value<'a>>) -> Result<()> {
        let def = self.inst.defs.get(self.results.len()).or_unsupported("a result is missing")?;
        self.give(def, value.into())
    }

    /// Gives the next implicit definition, which must be of one of the physical registers `names`.
    pub(crate) fn implicit_result(&mut self, names: &[&str], value: impl Into<Value<'a>>) -> Result<()> {
        let is_named = |def: &&RegOperand| matches!(&def.reg, Reg::Physical(name) if names.contains(&name.as_str()));
        let def = self.next_def().ok().filter(|def| def.flags.contains(RegFlags::IMPLICIT)).filter(is_named);
        self.give(def.or_unsupported(format_args!("no implicit-def ${}", names[0]))?, value.into())
    }

    fn give(&mut self, def: &RegOperand, mut value: Value<'a>) -> Result<()> {
        def.vreg().map_or(Ok(()), |vreg| self.check_class(vreg))?;
        if let Some(width) = self.width_of(def)? {
            value = self.any_resize(value, width);
        }
        // Where lanes do not share a mask, each may come to hold another one.
        let is_number = !self.is_uniform(def) && !self.is_used_as_mask(def);
        if is_number && self.taint.has_open_lanes && self.side() == crate::Side::Source && value.undef.is_some() {
            value = Value { bits: self.pick(value), undef: None, ..value };
        }
        value.lane_bit = value.lane_bit.filter(|_| !is_number || self.gathers && self.is_in_wave());
        if let Some(sub) = &def.sub {
            let vreg = def.vreg().or_unsupported("a part of a physical register")?;
            let is_first = def.flags.contains(RegFlags::UNDEF) || self.machine.vregs[vreg.index()].is_none();
            let whole = if is_first { self.undef(self.whole_width(vreg)?) } else { self.read(&vreg.into(), None)? };
            value = self.write_sub_register(whole, sub, value)?;
        }
        self.results.push(value);
        Ok(())
    }

    /// What `whole` holds once `part` has been written into it. The hardware may clear the bits above that.
    pub(crate) fn write_sub_register(&mut self, whole: Value<'a>, name: &str, part: Value<'a>) -> Result<Value<'a>> {
        let Field { low, bits } = self.sub_register(name)?;
        let above = whole.width().checked_sub(low + bits);
        let above = above.or_unsupported(format_args!("the sub-register {name} of a narrower register"))?;
        let lost = if fault!(InsertionKeepsRest) { 0 } else { self.lost_above(name).min(above) };
        let part = self.any_resize(part, bits);
        Ok(whole.insert(low, self.any_resize(part, bits + lost)))
    }

    /// Copies an operand to the result, with whatever conversion a copy between those registers makes.
    pub(crate) fn copy(&mut self, index: usize) -> Result<()> {
        let (to, from) = (self.next_def()?, self.reg(index)?);
        let value = self.arg_as_wide_as(index, self.width_of(to)?)?;
        let value = self.isa().convert_copy(self, to, from, value)?;
        self.keeps_origin = true;
        self.result(value)
    }
}
