//! Branches through jump tables, on the numbers that [`Switches`] lets stand for addresses.
//!
//! Once the index is known to be in range, only its low bits decide. So an edge has the same condition before and after
//! the index is scaled.

use mirtv_ir::{BlockId, JumpTable};
use rustc_hash::FxHashMap;

use crate::machine::state::Pointer;
use crate::machine::step::Step;
use crate::setting::{Link, Switches};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

impl<'a> Step<'_, 'a> {
    /// `G_JUMP_TABLE`.
    pub(crate) fn jump_table(&mut self) -> Result<()> {
        self.switches().check()?;
        self.operand(0)?;
        self.result(self.number(self.result_bits(), 0))
    }

    /// `G_BRJT`: the table's address, the table, and an index.
    pub(crate) fn branch_by_index(&mut self) -> Result<()> {
        let table = self.table_of_operand(Link::Table)?;
        self.operand(1)?;
        if self.arg_type(2)?.is_vector() {
            return unsupported("these types");
        }
        let index = self.arg(2)?;
        let index = self.plain(index);
        self.ub_if(!index.below(table.blocks.len() as u64));
        self.branch_through(table, index);
        Ok(())
    }

    /// What stands for the address of a table, or for a part of it, in machine code.
    pub(crate) fn table_address(&self, bits: u32) -> Result<Word<'a>> {
        self.switches().check().map(|()| self.number(bits, 0))
    }

    /// What stands for the address of a block, given its `index` in the table whose address is operand 0.
    pub(crate) fn table_destination(&mut self, index: Word<'a>) -> Result<Word<'a>> {
        let table = self.table_of_operand(Link::Table)?;
        self.poison_is_ub();
        self.ub_if(!index.below(table.blocks.len() as u64));
        Ok(index << self.switches().index_shift())
    }

    /// `G_BRINDIRECT`, to an address that was loaded from a table.
    pub(crate) fn branch_to_entry(&mut self) -> Result<()> {
        let (table, offset) = (self.table_of_operand(Link::Destination)?, self.arg(0)?);
        let index = self.plain(offset) >> self.switches().index_shift();
        self.branch_through(table, index);
        Ok(())
    }

    /// A branch to the `entry` that it has itself loaded from `pointer`.
    pub(crate) fn branch_to_loaded(&mut self, pointer: Pointer<'a>, entry: Value<'a>) -> Result<()> {
        self.switches().check()?;
        let table = self.switches().table_read_by(self.inst, pointer.register);
        let table = table.or_unsupported("an address that comes from no jump table")?;
        if entry.width() != 8 * self.switches().entry_bytes()? {
            return unsupported("this kind of jump table");
        }
        let index = self.plain(entry) >> self.switches().index_shift();
        self.branch_through(table, index);
        Ok(())
    }

    /// The bytes at `pointer`, if it points into a table. It is undefined unless an entry starts there.
    pub(in crate::machine) fn entry_at(&mut self, pointer: Pointer<'a>) -> Result<Option<Word<'a>>> {
        let Some(table) = self.switches().table_read_by(self.inst, pointer.register) else { return Ok(None) };
        let (bytes, offset) = (self.switches().entry_bytes()?, pointer.raw);
        let is_misaligned = offset.zext(bytes.ilog2()).any();
        let is_outside = !(offset >> bytes.ilog2()).below(table.blocks.len() as u64);
        self.ub_if(is_misaligned | is_outside);
        let entry = offset.zext(8 * bytes);
        Ok(Some(if self.is_big_endian()? { entry.reverse(8) } else { entry }))
    }

    fn switches(&self) -> &'a Switches {
        self.setting().objects.switches(self.side())
    }

    fn table_of_operand(&self, link: Link) -> Result<&'a JumpTable> {
        self.switches().check()?;
        self.operand(0)?;
        self.switches().table(self.reg(0)?.vreg(), link).or_unsupported("an address that comes from no jump table")
    }

    /// One branch for each block, in the table's order. The last takes all that is left.
    fn branch_through(&mut self, table: &JumpTable, index: Word<'a>) {
        let low = index.zext(table.blocks.len().max(2).next_power_of_two().ilog2());
        let mut edges: Vec<(BlockId, Word)> = Vec::new();
        let mut places = FxHashMap::default();
        for (&block, entry) in table.blocks.iter().zip(0..) {
            let place = *places.entry(block).or_insert(edges.len());
            match edges.get_mut(place) {
                Some((_, taken)) => *taken = *taken | low.is(entry),
                None => edges.push((block, low.is(entry))),
            }
        }
        if let Some((_, taken)) = edges.last_mut() {
            *taken = taken.ones();
        }
        edges.into_iter().for_each(|(block, taken)| self.branch_to(taken, block));
    }
}
