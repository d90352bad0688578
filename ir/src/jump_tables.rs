//! Jump tables, and where an indirect branch may lead.

use crate::{Arch, Block, BlockId, Function, Inst, Name, Operand, Target};

/// What a function's key `jumpTable:` says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JumpTables {
    /// How an entry names its block, such as `block-address` or `custom32`.
    pub kind: Name,
    /// In the order of their numbers.
    pub tables: Vec<JumpTable>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    /// The `N` of `%jump-table.N`.
    pub id: u32,
    pub blocks: Vec<BlockId>,
}

/// How a table lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryForm {
    pub bytes: u32,
    /// Whether an entry, with its sign extended, is its block's distance from the table. Otherwise it is the address.
    pub is_relative: bool,
}

impl JumpTables {
    /// `None` where that is not known. Each target has its own meaning of `custom32`, and its own base for a distance.
    pub fn entry_form(&self, target: &Target) -> Option<EntryForm> {
        let (bytes, is_relative) = match (target.arch(), self.kind.as_str()) {
            (Arch::RiscV | Arch::X86, "block-address") => (target.pointer_bits(0) / 8, false),
            (Arch::RiscV, "custom32") => (4, false),
            (Arch::RiscV, "label-difference32") => (4, true),
            (Arch::X86, "label-difference32") if target.pointer_bits(0) == 64 => (4, true),
            _ => return None,
        };
        Some(EntryForm { bytes, is_relative })
    }

    pub fn get(&self, id: u32) -> Option<&JumpTable> {
        let position = self.tables.binary_search_by_key(&id, |table| table.id).ok()?;
        Some(&self.tables[position])
    }

    /// Where the indirect branch that ends `block` may lead, if there is one: to the blocks of the table that it names,
    /// else to the listed successors, else to the blocks of any table.
    pub fn destinations(&self, function: &Function, block: &Block) -> Vec<BlockId> {
        let Some(branch) = block.insts.iter().find(|inst| is_indirect_branch(function, inst)) else {
            return Vec::new();
        };
        match (branch.operands.iter().find_map(Operand::jump_table), &block.successors) {
            (Some(id), _) => self.get(id).map(|table| table.blocks.clone()).unwrap_or_default(),
            (None, Some(listed)) => listed.iter().map(|&(id, _)| id).collect(),
            (None, None) => self.tables.iter().flat_map(|table| &table.blocks).copied().collect(),
        }
    }
}

/// Whether `inst` always branches, to a block that a register decides.
pub(crate) fn is_indirect_branch(function: &Function, inst: &Inst) -> bool {
    let has_shape = inst.defs.is_empty() && inst.op().is_none();
    has_shape && function.target.description().is_indirect_branch(inst.opcode.name())
}
