//! The registers that lead from a jump table to a branch.
//!
//! Neither a table's address nor a block's is modelled. The table stands at 0, and each entry holds its own offset. That
//! is exact if nothing sees those numbers but the instructions that turn them into a branch, which is checked here.

use mirtv_ir::target::{Registers, TableStep};
use mirtv_ir::{
    Cfg, EntryForm, Function, Inst, JumpTable, JumpTables, Op, Operand, RegFlags, RegOperand, Target, Type, VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::text::whole_vreg;
use crate::{OrUnsupported, Result, unsupported};

/// What a register holds of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// The high part of its address.
    High,
    Table,
    /// The table's address plus an offset.
    Place,
    /// What is loaded from there, with its sign extended.
    Entry,
    /// The address of the entry's block.
    Destination,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Switches {
    tables: JumpTables,
    form: Option<EntryForm>,
    pointer_bits: u32,
    /// With the table's number.
    links: FxHashMap<VReg, (Link, u32)>,
    /// Why the function's tables cannot be modelled.
    refusal: Option<String>,
}

impl Switches {
    pub(super) fn of(machine: &Target, function: &Function) -> Switches {
        if !function.insts().any(|inst| named_table(inst).is_some() || inst.opcode.name() == "G_JUMP_TABLE") {
            return Switches::default();
        }
        Switches::follow(machine, function)
            .unwrap_or_else(|why| Switches { refusal: Some(why.to_string()), ..Switches::default() })
    }

    /// The table of which `reg` holds that link.
    pub(crate) fn table(&self, reg: Option<VReg>, wanted: Link) -> Option<&JumpTable> {
        self.links.get(&reg?).filter(|(link, _)| *link == wanted).and_then(|&(_, id)| self.tables.get(id))
    }

    /// The table that an access of `inst` reads, whose base is `base`.
    pub(crate) fn table_read_by(&self, inst: &Inst, base: Option<VReg>) -> Option<&JumpTable> {
        let of_base = [Link::Place, Link::Table].into_iter().find_map(|link| self.table(base, link));
        of_base.or_else(|| self.tables.get(self.form.and_then(|_| named_table(inst))?))
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.refusal.as_ref().map_or(Ok(()), |why| unsupported(why.as_str()))
    }

    pub(crate) fn entry_bytes(&self) -> Result<u32> {
        Ok(self.form.or_unsupported("this kind of jump table")?.bytes)
    }

    /// What stands for a block's address is its index, shifted left by so much.
    pub(crate) fn index_shift(&self) -> u32 {
        self.form.map_or(0, |form| form.bytes.ilog2())
    }

    fn follow(machine: &Target, function: &Function) -> Result<Switches> {
        let tables = function.jump_tables().or_else(|error| unsupported(format!("the key jumpTable: {error}")))?;
        let (form, pointer_bits) = (tables.entry_form(machine), machine.pointer_bits(0));
        let mut switches = Switches { tables, form, pointer_bits, ..Switches::default() };
        // In this order, a definition comes before its uses.
        for inst in Cfg::new(function).order().iter().flat_map(|&block| &function.blocks[block].insts) {
            switches.links.extend(switches.result(machine, function, inst));
        }
        let mut written = FxHashSet::default();
        for inst in function.insts().filter(|inst| !inst.is_debug()) {
            let is_link = |reg: &RegOperand| reg.vreg().is_some_and(|vreg| switches.links.contains_key(&vreg));
            let is_written_again = inst.writes().filter(|reg| is_link(reg)).any(|reg| !written.insert(reg.vreg()));
            let takes_part =
                inst.opcode.name() == "G_JUMP_TABLE" || named_table(inst).is_some() || inst.reads().any(is_link);
            let is_step = || switches.result(machine, function, inst).is_some() || switches.branches(machine, inst);
            if is_written_again || takes_part && !is_step() {
                return unsupported(format!("a jump table that is used for `{}`", function.display_inst(inst)));
            }
        }
        Ok(switches)
    }

    /// What each register that `inst` reads holds. `None` if it reads one in part, or not at all.
    fn operands(&self, inst: &Inst) -> Option<Vec<Option<(Link, u32)>>> {
        inst.reads().map(|reg| self.link_in(reg)).collect()
    }

    /// The same for one register.
    fn link_in(&self, reg: &RegOperand) -> Option<Option<(Link, u32)>> {
        Some(self.links.get(&whole_vreg(reg)?).copied())
    }

    /// The link that `inst` makes, if it makes one in the right way.
    fn result(&self, machine: &Target, function: &Function, inst: &Inst) -> Option<(VReg, (Link, u32))> {
        let def = inst.defs.first().and_then(|def| def.vreg().filter(|_| def.sub.is_none()))?;
        if let Some(step) = machine.description().table_step(inst.opcode.name()) {
            return Some((def, self.result_of_machine_code(step, inst)?));
        }
        if inst.defs.len() != 1 {
            return None;
        }
        let class = function.reg(def).class.as_deref().and_then(|name| Registers::of(machine).class(name, 1));
        if inst.op() == Some(Op::Copy) && class.is_some_and(|(_, bits)| bits == Some(self.pointer_bits)) {
            let copied = self.operands(inst)?.first().copied().flatten()?;
            return Some((def, copied));
        }
        let ty = function.reg(def).ty.filter(|ty| !ty.is_vector() && ty.bits() == self.pointer_bits)?;
        if inst.opcode.name() == "G_JUMP_TABLE" {
            let table = self.tables.get(inst.operands.first()?.jump_table()?)?;
            return (ty.address_space() == Some(0)).then_some((def, (Link::Table, table.id)));
        }
        let is_relative = self.form.map(|form| form.is_relative);
        let link = match (inst.op()?, &self.operands(inst)?[..]) {
            _ if ty.address_space().is_some_and(|space| space != 0) => return None,
            (Op::Copy, &[Some(link)]) => link,
            // A flag would be judged on numbers that stand for others. That of an offset inside the table holds for both.
            (Op::PtrAdd, &[Some((Link::Table, id)), None]) => (Link::Place, id),
            (_, _) if !inst.flags.is_empty() => return None,
            (Op::Load | Op::SExtLoad, &[Some((Link::Table | Link::Place, id))]) if self.loads_entry(inst, ty) => {
                (if ty.is_pointer() && is_relative == Some(false) { Link::Destination } else { Link::Entry }, id)
            }
            (Op::IntToPtr, &[Some((Link::Entry, id))]) if is_relative == Some(false) => (Link::Destination, id),
            (Op::PtrAdd, &[Some((Link::Table, id)), Some((Link::Entry, of))])
                if id == of && is_relative == Some(true) =>
            {
                (Link::Destination, id)
            }
            _ => return None,
        };
        Some((def, link))
    }

    fn result_of_machine_code(&self, step: TableStep, inst: &Inst) -> Option<(Link, u32)> {
        // Flags would tell of numbers that stand for others.
        if inst.writes().any(|def| def.vreg().is_none() && !def.flags.contains(RegFlags::DEAD)) {
            return None;
        }
        if let Some(place) = self.x86_address(inst) {
            return match (step, place) {
                (TableStep::Address, (Link::Table, _)) => Some(place),
                (TableStep::Load(bytes), (_, id)) => Some((self.loaded(inst, bytes)?, id)),
                _ => None,
            };
        }
        let named = named_table(inst).filter(|&id| self.tables.get(id).is_some());
        let names_only_it = inst.explicit().iter().all(|it| it.flagged_jump_table().map(|(_, id)| id) == named);
        let is_table = |operand| matches!(operand, Some((Link::Table, _)));
        Some(match (step, &self.operands(inst)?[..]) {
            (TableStep::Address, []) if names_only_it => (Link::Table, named?),
            (TableStep::High, []) => (Link::High, named?),
            (TableStep::Low, &[Some((Link::High, id))]) if named == Some(id) => (Link::Table, id),
            (TableStep::Lookup, &[Some((Link::Table, id)), None]) if named == Some(id) => (Link::Destination, id),
            _ if named_table(inst).is_some() => return None,
            (TableStep::Sum, &[Some((Link::Table, id)), None]) => (Link::Place, id),
            (TableStep::Sum | TableStep::ScaledSum, &[None, Some((Link::Table, id))]) => (Link::Place, id),
            (TableStep::Sum, &[table, Some((Link::Entry, id))] | &[Some((Link::Entry, id)), table])
                if is_table(table) && table?.1 == id && self.form?.is_relative =>
            {
                (Link::Destination, id)
            }
            (TableStep::Load(bytes), &[Some((Link::Table | Link::Place, id))]) if adds_nothing(inst) => {
                (self.loaded(inst, bytes)?, id)
            }
            _ => return None,
        })
    }

    /// What a base, a scale, an index, a displacement and a segment come to, if the base or the displacement is a table.
    fn x86_address(&self, inst: &Inst) -> Option<(Link, u32)> {
        let [base, Operand::Imm(_), index, displacement, segment] = &inst.operands[..] else { return None };
        let link_in = |operand: &Operand| self.link_in(operand.reg()?);
        let id = match (displacement.jump_table(), link_in(base)) {
            (Some(id), _) if base.is_physical("noreg") || base.is_physical("rip") => self.tables.get(id)?.id,
            (None, Some(Some((Link::Table, id)))) if displacement.imm() == Some(0) => id,
            _ => return None,
        };
        let link =
            if index.is_physical("noreg") { Link::Table } else { link_in(index)?.is_none().then_some(Link::Place)? };
        segment.is_physical("noreg").then_some((link, id))
    }

    /// What a machine instruction gets that loads so many bytes from a table.
    fn loaded(&self, inst: &Inst, bytes: u32) -> Option<Link> {
        let form = self.form.filter(|form| form.bytes == bytes && self.reads_entry(inst))?;
        Some(if form.is_relative { Link::Entry } else { Link::Destination })
    }

    fn loads_entry(&self, inst: &Inst, ty: Type) -> bool {
        let is_whole = self.form.is_some_and(|form| ty.bits() == 8 * form.bytes);
        self.reads_entry(inst) && (inst.op() == Some(Op::SExtLoad) || is_whole)
    }

    /// Whether its memory operand fits an entry.
    fn reads_entry(&self, inst: &Inst) -> bool {
        let (Some(form), [operand]) = (self.form, &inst.memory[..]) else { return false };
        let is_plain = !operand.volatile && operand.atomic.is_none() && operand.metadata.is_empty();
        is_plain
            && operand.ty.is_some_and(|stated| !stated.is_vector() && stated.bits() == 8 * form.bytes)
            && operand.base_align <= form.bytes.into()
            && (operand.offset as u64).is_multiple_of(operand.base_align.max(1))
    }

    fn branches(&self, machine: &Target, inst: &Inst) -> bool {
        match (inst.opcode.name(), self.operands(inst).as_deref()) {
            ("G_BRJT", Some(&[Some((Link::Table, id)), None])) => {
                inst.operands.get(1).and_then(|named| named.jump_table()) == Some(id)
            }
            ("G_BRJT", _) => false,
            (name, _) if self.x86_address(inst).is_some() => {
                machine.description().is_indirect_branch(name)
                    && self.loaded(inst, self.pointer_bits / 8) == Some(Link::Destination)
            }
            (name, Some([Some((Link::Destination, _))])) => {
                machine.description().is_indirect_branch(name) && adds_nothing(inst)
            }
            _ => false,
        }
    }
}

fn named_table(inst: &Inst) -> Option<u32> {
    inst.operands.iter().find_map(Operand::flagged_jump_table).map(|(_, id)| id)
}

/// Whether no offset but 0 follows its register.
fn adds_nothing(inst: &Inst) -> bool {
    matches!(inst.explicit(), [_] | [_, Operand::Imm(0)])
}
