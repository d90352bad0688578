//! Reading an operand that is a symbol: a global, a thread-local variable, a pool constant or a jump table.

use mirtv_ir::Operand;

use super::kinds::symbol_flags;
use super::operands::Operands;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word, unsupported};

impl<'m, 'a> Operands<'_, 'm, 'a> {
    /// The target flags of the next operand, if it is a symbol.
    pub(crate) fn symbol_flags(&self) -> Option<&'a str> {
        symbol_flags(self.peek())
    }

    /// The address that a symbol names.
    pub(crate) fn symbol(&mut self, bits: u32) -> Result<Word<'a>> {
        self.symbol_by(bits, Step::address)
    }

    /// The same where another part of that address has been read.
    pub(crate) fn symbol_beside_its_part(&mut self, bits: u32) -> Result<Word<'a>> {
        self.symbol_by(bits, Step::address_beside_its_part)
    }

    fn symbol_by(
        &mut self,
        bits: u32,
        address: fn(&mut Step<'m, 'a>, &Operand, u32) -> Result<Word<'a>>,
    ) -> Result<Word<'a>> {
        let operand = self.peek();
        self.skip()?;
        if operand.flagged_jump_table().is_some() {
            return self.step.table_address(bits);
        }
        if let Some((id, offset)) = operand.pool_with_offset() {
            return Ok(address(self.step, &Operand::Pool(id), bits)? + self.number(bits, offset));
        }
        address(self.step, &bare_symbol(operand)?, bits)
    }

    /// The global offset table is no memory of the program's: its entry for a global always holds that global's address.
    pub(crate) fn address_from_got(&mut self, bits: u32) -> Result<Word<'a>> {
        if !matches!(bare_symbol(self.peek())?, Operand::Global { offset: 0, .. }) {
            return unsupported("an operand that has no entry in the global offset table");
        }
        self.ignore_memory_operand()?;
        self.symbol(bits)
    }

    /// The address of a thread-local variable, and the thread pointer.
    pub(crate) fn thread_local(&mut self, bits: u32) -> Result<[Word<'a>; 2]> {
        let Operand::Global { name, offset } = bare_symbol(self.peek())? else { return unsupported("this symbol") };
        self.skip()?;
        Ok([self.step.thread_local_address(&name, offset, bits)?, self.thread_pointer(bits)])
    }

    pub(crate) fn thread_pointer(&self, bits: u32) -> Word<'a> {
        self.step.thread_pointer(bits)
    }
}

/// A global or a pool constant, without its flags.
fn bare_symbol(operand: &Operand) -> Result<Operand> {
    let symbol = operand.without_target_flags();
    if let Operand::Global { offset, .. } = symbol {
        i32::try_from(offset).ok().or_unsupported("an offset from a global that no code model reaches")?;
    }
    Ok(symbol)
}
