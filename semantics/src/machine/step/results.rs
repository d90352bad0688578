//! Giving an instruction's results, and writing them to their registers once its meaning has ended.

use mirtv_ir::target::{Field, Rest};
use mirtv_ir::{Inst, Name, Reg, RegFlags, RegOperand, VReg};

use super::Step;
use crate::machine::Machine;
use crate::machine::site::{Aside, Site};
use crate::machine::state::{Slot, Taint};
use crate::{OrUnsupported, Result, Side, Value};

impl<'a> Step<'_, 'a> {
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
        if let Some(vreg) = def.vreg() {
            self.check_class(vreg)?;
        }
        if let Some(width) = self.width_of(def)? {
            value = self.any_resize(value, width);
        }
        // Where lanes do not share a mask, each may come to hold another one.
        let is_number = !self.is_uniform(def) && !self.is_used_as_mask(def);
        if is_number && self.taint.has_open_lanes && self.side() == Side::Source && value.undef.is_some() {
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

impl<'a> Machine<'a> {
    pub(in crate::machine) fn commit(&mut self, inst: &'a Inst, site: Site, results: &[Slot<'a>]) -> Result<()> {
        for (position, def) in self.in_order_of_writing(inst) {
            let Some(&slot) = results.get(position) else { continue };
            match &def.reg {
                Reg::Virtual(vreg) => {
                    if self.is_cut() {
                        self.out.values.push(slot.this.bits);
                    }
                    if self.uses[vreg.index()].is_kept {
                        self.out.kept.push(slot.this.bits);
                    }
                    self.define(*vreg, slot)
                }
                // The machine keeps track of the active lanes by itself.
                Reg::Physical(_) if def.flags.contains(RegFlags::IMPLICIT) && self.is_active_lanes(def) => {}
                Reg::Physical(name) => {
                    self.write_physical(name, def.flags, slot, site.aside(Aside::Write, position))?
                }
            }
        }
        if let Some(traced) = self.out.results.get_mut(site.index) {
            *traced = results.iter().take(inst.defs.len()).map(|slot| slot.this).collect();
        }
        Ok(())
    }

    fn is_active_lanes(&self, reg: &RegOperand) -> bool {
        matches!(&reg.reg, Reg::Physical(name) if self.config.setting.description.active_lanes.contains(&name.as_str()))
    }

    pub(in crate::machine) fn write_physical(
        &mut self,
        name: &Name,
        flags: RegFlags,
        mut slot: Slot<'a>,
        site: Site,
    ) -> Result<()> {
        let (layout, width) = (self.config.setting.layout(name)?, slot.this.width());
        let first = &layout.pieces[0];
        if !flags.intersects(RegFlags::IMPLICIT | RegFlags::DEAD) {
            self.out.observed.add(name, width);
        }
        if self.config.trace {
            self.out.register_writes.push((site.index, name.clone(), width));
        }
        // Nothing may read a dead register, and a later pass may delete what writes it.
        if flags.contains(RegFlags::DEAD) {
            slot = Slot::uniform(self.undef(site.key, width), Taint::default());
        }
        let loses_rest = matches!(first.part, Some((_, Rest::Lost))) && !fault!(PartKeepsRest);
        let lost = first.unit_bits.filter(|_| loses_rest).map(|bits| self.undef(site.key, bits));
        self.out.registers.write(&layout, slot, lost, self.guard, self.out.has_second_lane)
    }

    /// Sets a virtual register on the paths that reach here.
    fn define(&mut self, vreg: VReg, new: Slot<'a>) {
        let old = self.vregs[vreg.index()].filter(|_| !self.guard.is_known_ones() && !self.is_cut());
        self.vregs[vreg.index()] = Some(old.map_or(new, |old| self.select(self.guard, new, old)));
    }
}
