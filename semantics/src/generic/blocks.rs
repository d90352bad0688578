//! Copies and fills of blocks of memory.

use mirtv_ir::Op;

use super::pointers::pointer;
use super::stated::stated_constant;
use crate::machine::state::{Content, Pointer};
use crate::machine::{Claims, Direction, Step};
use crate::{Bits, Result, Value, Word, unsupported};

/// The longest block that is taken apart into bytes.
const LONGEST_BLOCK: u32 = 4096;

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    matches!(op, Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::Bzero).then(|| block(step, op))
}

fn block(step: &mut Step, op: Op) -> Result<()> {
    let length_index = if op == Op::Bzero { 1 } else { 2 };
    let value = step.arg(length_index)?;
    let stated = stated_constant(step, step.reg(length_index)?, value);
    let length = step.exact(value);
    if op != Op::MemcpyInline {
        // Whether the call that it may become can be a tail call.
        step.imm(length_index + 1)?;
    }
    let write = step.claims(Direction::Store)?;
    let read =
        matches!(op, Op::Memcpy | Op::MemcpyInline | Op::Memmove).then(|| step.claims(Direction::Load)).transpose()?;
    if stated.as_ref().is_some_and(Bits::is_zero) {
        (0..length_index).try_for_each(|index| step.arg(index).map(drop))?;
    }
    BlockOperation { op, length, stated, write, read }.perform(step, &OwnOperands)
}

/// A copy or a fill, by an opcode or by the runtime library.
pub(crate) struct BlockOperation<'a> {
    pub op: Op,
    pub length: Word<'a>,
    /// The length, if it is a constant in the text.
    pub stated: Option<Bits>,
    pub write: Claims<'a>,
    /// `None` for a fill.
    pub read: Option<Claims<'a>>,
}

/// The operands that are read only if the length is not 0.
pub(crate) trait BlockOperands<'a> {
    /// The destination has the index 0, and the origin 1.
    fn pointer(&self, step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>>;
    fn byte(&self, step: &mut Step<'_, 'a>) -> Result<Value<'a>>;
}

struct OwnOperands;

impl<'a> BlockOperands<'a> for OwnOperands {
    fn pointer(&self, step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
        pointer(step, index)
    }

    fn byte(&self, step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
        if step.arg_type(1)?.bits() < 8 {
            return unsupported("a value narrower than a byte");
        }
        Ok(step.arg(1)?.slice(0, 8))
    }
}

impl<'a> BlockOperation<'a> {
    pub(crate) fn perform(&self, step: &mut Step<'_, 'a>, operands: &impl BlockOperands<'a>) -> Result<()> {
        let is_volatile = self.write.is_volatile() || self.read.is_some_and(Claims::is_volatile);
        let stated = self.stated.as_ref().and_then(|length| u32::try_from(length.to_u128()?).ok());
        let Some(length) = stated.filter(|&length| length <= LONGEST_BLOCK) else {
            if is_volatile {
                return unsupported(format!(
                    "a volatile block that is not of a constant length up to {LONGEST_BLOCK} bytes"
                ));
            }
            // With no bytes, nothing is asked of the pointers.
            return step.only_if(self.length.any(), |step| self.as_a_whole(step, operands));
        };
        step.ub_if(!self.length.is(length.into()));
        if length == 0 {
            return Ok(());
        }
        if is_volatile {
            step.doubt("a volatile block operation, whose accesses LLVM leaves open");
        }
        let to = operands.pointer(step, 0)?;
        let content = match self.read {
            Some(read) => {
                let from = self.origin(step, operands, to, step.number(64, length.into()))?;
                step.load(from, length, read)?
            }
            None if self.op == Op::Bzero => step.number(8 * length, 0).into(),
            None => Value::concat(&vec![operands.byte(step)?; length as usize]),
        };
        step.store(to, content, self.write)
    }

    fn as_a_whole(&self, step: &mut Step<'_, 'a>, operands: &impl BlockOperands<'a>) -> Result<()> {
        let to = operands.pointer(step, 0)?;
        let content = match self.read {
            Some(read) => {
                let from = self.origin(step, operands, to, self.length)?;
                step.access_block(from, self.length, None, read)?;
                Content::CopyOf(from)
            }
            None if self.op == Op::Bzero => Content::Byte(step.number(8, 0).into()),
            None => Content::Byte(operands.byte(step)?),
        };
        step.access_block(to, self.length, Some(content), self.write)
    }

    fn origin(
        &self,
        step: &mut Step<'_, 'a>,
        operands: &impl BlockOperands<'a>,
        to: Pointer<'a>,
        length: Word<'a>,
    ) -> Result<Pointer<'a>> {
        let from = operands.pointer(step, 1)?;
        if self.op != Op::Memmove {
            step.keep_apart(to, from, length);
        }
        Ok(from)
    }
}
