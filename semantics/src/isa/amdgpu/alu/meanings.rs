//! The shapes that meanings take, in terms of which a row is one line.

use mirtv_ir::{Operand, Pred, Reg, RegFlags, RegOperand};

use super::Alu;
use crate::isa::amdgpu::arithmetic::{lshr, multiply_add, truth_table};
use crate::isa::amdgpu::cross_lane::{from_lane, into_lane, lanes_below};
use crate::isa::amdgpu::encoding::operands::{OpName, Ty};
use crate::isa::operations::UNSIGNED;
use crate::{OrUnsupported, Result, Value, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sum {
    Add,
    Sub,
    /// The second source less the first.
    SubRev,
}

impl Sum {
    fn order<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self == Sum::SubRev { [b, a] } else { [a, b] }
    }

    fn subtracts(self) -> bool {
        self != Sum::Add
    }
}

/// The largest count that `V_LSHL_ADD_U64` supports.
const LARGEST_SHIFT_BEFORE_ADD: u64 = 4;

impl<'a> Alu<'_, '_, 'a> {
    pub(crate) fn copy(&mut self) -> Result<()> {
        self.step.keeps_origin = true;
        let [value] = self.sources()?;
        self.result(value)
    }

    pub(crate) fn copy_float(&mut self) -> Result<()> {
        let value = self.float_source(0)?;
        self.result(value)
    }

    /// The bits above the low `bits` are not read, so they may be undef or poison.
    pub(crate) fn extend_sign(&mut self, bits: u32) -> Result<()> {
        let [value] = self.sources()?;
        let low = self.step.plain(value.slice(0, bits));
        self.result(low.sext(32))
    }

    /// In a packed instruction, `operation` is that of one half.
    pub(crate) fn compute<const N: usize>(&mut self, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
        if self.row.form.half == Ty::Packed {
            return self.packed(operation);
        }
        let words = self.words()?;
        self.result(operation(words))
    }

    /// One that LLVM may use to add an offset to the address of a slot.
    pub(crate) fn displace<const N: usize>(&mut self, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
        self.step.keeps_origin = true;
        self.compute(operation)
    }

    /// An operation that also gives `$scc` or a carry.
    pub(crate) fn flagged<const N: usize>(
        &mut self,
        operation: impl Fn([Word<'a>; N]) -> (Word<'a>, Word<'a>),
    ) -> Result<()> {
        let (result, flag) = operation(self.words()?);
        self.results(result, flag)
    }

    /// An operation that sets `$scc` if its result is not zero.
    pub(crate) fn tested<const N: usize>(&mut self, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
        let result = operation(self.words()?);
        self.results(result, result.any())
    }

    pub(crate) fn compare(&mut self, pred: Pred) -> Result<()> {
        let [a, b] = self.words()?;
        self.flag_result(a.compare(pred, b))
    }

    /// Whether the bit that the second source numbers is as `wanted`.
    pub(crate) fn test_bit(&mut self, wanted: bool) -> Result<()> {
        let [x, number] = self.words()?;
        let bit = lshr(x, number).bit(0);
        self.flag_result(if wanted { bit } else { !bit })
    }

    /// Logic, in which an undef bit stays in its place.
    pub(crate) fn logic<const N: usize>(&mut self, operation: impl Fn([Value<'a>; N]) -> Value<'a>) -> Result<()> {
        let values = self.sources()?.map(|value| self.step.unpoisoned(value));
        self.result(operation(values))
    }

    /// Logic on whole masks is logic on each lane's bit, so that bit is kept beside the result.
    pub(crate) fn scalar_logic<const N: usize>(
        &mut self,
        operation: impl Fn([Value<'a>; N]) -> Value<'a>,
    ) -> Result<()> {
        let values = self.sources()?.map(|value| self.step.unpoisoned(value));
        let mut result = operation(values);
        if result.width() == self.gpu.wave && values.iter().any(|value| value.lane_bit.is_some()) {
            let is_per_lane = |number: usize| values[number].lane_bit.is_none() && !self.is_alike_in_all_lanes(number);
            self.step.taint.divergent |= (0..N).any(is_per_lane);
            let bit = operation(values.map(|mask| self.gpu.bit_at_lane(self.step, mask)));
            result.lane_bit = Some(bit.bits).filter(|_| bit.undef.is_none());
        }
        // A pick for a dead scc would make the result count as computed from undef.
        let is_set = match result.undef {
            _ if self.is_scc_dead() => result.bits.any().into(),
            // Only what reads it is to rest on the other lanes.
            open if self.step.taint.has_open_lanes => {
                let open = open.unwrap_or(result.bits.like(0));
                let is_known_set = (result.bits & !open).any();
                Value::select(is_known_set | open.is(0), is_known_set.into(), self.step.undef(1))
            }
            _ => self.step.pick(result).any().into(),
        };
        self.results(result, is_set)
    }

    /// Whether the text shows that a source, taken as a mask, has the same bit for each active lane.
    fn is_alike_in_all_lanes(&self, number: usize) -> bool {
        match self.step.inst.operands.get(number) {
            Some(Operand::Imm(0 | -1)) => true,
            Some(Operand::Reg(RegOperand { reg: Reg::Physical(name), .. })) => name == "exec" || name == "exec_lo",
            _ => false,
        }
    }

    /// A sum that wraps, or with `clamp` saturates.
    pub(crate) fn sum(&mut self, sum: Sum, signed: bool) -> Result<()> {
        let clamps = self.clamps()?;
        self.displace(|words| {
            let [a, b] = sum.order(words);
            match (clamps, sum.subtracts()) {
                (true, subtracts) => a.saturating(b, subtracts, signed),
                (false, true) => a - b,
                (false, false) => a + b,
            }
        })
    }

    /// A sum, and whether it overflowed.
    pub(crate) fn sum_with_overflow(&mut self, sum: Sum, signed: bool) -> Result<()> {
        let [a, b] = sum.order(self.words()?);
        self.step.keeps_origin = true;
        let (wrapped, overflow) = a.add_or_sub(b, None, sum.subtracts(), signed);
        if !signed && overflow.known().is_none() {
            self.step.note_carry(overflow, [a, b], sum.subtracts());
        }
        let result = if self.clamps()? { a.saturating(b, sum.subtracts(), signed) } else { wrapped };
        self.results(result, overflow)
    }

    /// A sum that takes a carry and gives one.
    pub(crate) fn sum_with_carry(&mut self, sum: Sum) -> Result<()> {
        let [a, b] = sum.order(self.words()?);
        let carry_in = self.flag()?;
        let (mut result, carry) = a.add_or_sub(b, Some(carry_in), sum.subtracts(), UNSIGNED);
        // The high half of one wide sum gives the terms that generic code has for it.
        if let Some([low_a, low_b]) = self.step.below_carry(carry_in, sum.subtracts()).filter(|_| self.ends_sum()) {
            let [a, b] = [[low_a, a], [low_b, b]].map(Word::concat);
            let whole = if sum.subtracts() { a - b } else { a + b };
            result = whole.slice(low_a.width(), result.width());
        }
        self.results(result, carry)
    }

    /// Whether its carry goes nowhere, as that of the high half of an address does.
    fn ends_sum(&self) -> bool {
        self.step.inst.writes().skip(1).all(|def| def.flags.contains(RegFlags::DEAD))
    }

    /// `$scc` says whether the exact result overflows.
    pub(crate) fn scaled_sum(&mut self, shift: u32) -> Result<()> {
        self.step.keeps_origin = true;
        self.flagged(|[a, b]| {
            let exact = (a.zext(64) << shift) + b.zext(64);
            (exact.zext(32), !exact.fits(32, UNSIGNED))
        })
    }

    pub(crate) fn shift_and_add_64(&mut self) -> Result<()> {
        let [a, count, b] = self.words()?;
        let largest = if fault!(AnyCountBeforeAdd) { 7 } else { LARGEST_SHIFT_BEFORE_ADD };
        self.step.poison_if(!count.below(largest + 1));
        self.result((a << count.zext(3).zext(64)) + b)
    }

    pub(crate) fn multiply_add_64(&mut self, signed: bool) -> Result<()> {
        self.flagged(|[a, b, c]| multiply_add(a, b, c, signed))
    }

    /// LLVM expands this to a product of whole operands or of their low halves, so they must be extended from 32 bits.
    pub(crate) fn multiply_extended(&mut self, signed: bool) -> Result<()> {
        let [a, b] = self.words()?;
        self.step.poison_if(!(a.fits(32, signed) & b.fits(32, signed)));
        self.result(a.zext(32).wide_mul(b.zext(32), signed))
    }

    /// The references disagree on `$scc` when the operands are equal.
    pub(crate) fn scalar_max(&mut self, signed: bool) -> Result<()> {
        let [a, b] = self.words()?;
        let tie = self.step.undef(1);
        self.results(a.max(b, signed), Value::select(a.eq(b), tie, b.less(a, signed).into()))
    }

    pub(crate) fn scalar_select(&mut self) -> Result<()> {
        let [if_set, if_clear] = self.sources()?;
        let chosen = Value::select(self.flag()?, if_set, if_clear);
        self.result(chosen)
    }

    pub(crate) fn vector_select(&mut self) -> Result<()> {
        let (if_clear, if_set) = (self.float_source(0)?, self.float_source(1)?);
        let chosen = Value::select(self.flag()?, if_set, if_clear);
        self.result(chosen)
    }

    /// Joins the halves that begin at bit `of_first` of one source and at bit `of_second` of the other.
    pub(crate) fn pack(&mut self, of_first: u32, of_second: u32) -> Result<()> {
        let [first, second] = self.sources()?;
        self.result(Value::concat(&[first.slice(of_first, 16), second.slice(of_second, 16)]))
    }

    pub(crate) fn pack_saturated(&mut self, signed: bool) -> Result<()> {
        self.compute(|words: [Word; 2]| Word::concat(words.map(|word| word.saturate(16, signed))))
    }

    /// `V_MBCNT`, for the 32 lanes from `first` up.
    pub(crate) fn count_lanes_below(&mut self, first: u32) -> Result<()> {
        let [mask, base] = self.words()?;
        let count = lanes_below(self.gpu, self.step, mask, first);
        self.result(count + base)
    }

    pub(crate) fn read_lane(&mut self) -> Result<()> {
        let lane = self.source(1)?;
        let index = self.index_of(OpName::Src(0))?;
        let read = from_lane(self.gpu, self.step, index, lane)?;
        self.result(read)
    }

    pub(crate) fn write_lane(&mut self) -> Result<()> {
        let operands = self.sources()?;
        let written = into_lane(self.gpu, self.step, operands);
        self.result(written)
    }

    pub(crate) fn bit_op3(&mut self) -> Result<()> {
        let table = u8::try_from(self.field(OpName::BitOp3)?).ok().or_unsupported("this truth table")?;
        self.compute(|words| truth_table(table, words))
    }
}
