//! What a meaning works with. It reads the explicit operands in their order, and gives the results in theirs.

use mirtv_ir::{FloatFormat, Operand};

use super::{Features, Instruction};
use crate::float::Float;
use crate::generic::Ordering;
use crate::isa::operations::{Binary, Unary};
use crate::machine::{Origin, Step};
use crate::value::either;
use crate::{Result, Value, Word};

pub(crate) struct Operands<'s, 'm, 'a> {
    pub step: &'s mut Step<'m, 'a>,
    pub features: Features,
    pub(super) row: &'static Instruction,
    /// The index of the operand that is read next.
    pub next: usize,
    /// The ordering that it guarantees as an atomic access: its row's, unless an operand says otherwise.
    pub strength: Option<Ordering>,
    /// What the row of a call has loaded. The machine makes the call.
    pub callee: Option<Value<'a>>,
    /// When all its results are poison.
    poison: Option<Word<'a>>,
}

impl<'s, 'm, 'a> Operands<'s, 'm, 'a> {
    pub(super) fn new(step: &'s mut Step<'m, 'a>, row: &'static Instruction, features: Features) -> Self {
        Operands { step, features, row, next: 0, strength: row.strength, callee: None, poison: None }
    }

    /// The next operand, which this does not consume.
    pub(crate) fn peek(&self) -> &'a Operand {
        &self.step.inst.operands[self.next]
    }

    /// Consumes the next operand, and gives its index.
    pub(crate) fn skip(&mut self) -> Result<usize> {
        self.step.operand(self.next)?;
        self.next += 1;
        Ok(self.next - 1)
    }

    pub(crate) fn skip_many(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.skip().map(drop))
    }

    /// Consumes the next operand if it is this physical register.
    pub(crate) fn eat(&mut self, register: &str) -> Result<bool> {
        let is_it = self.peek().is_physical(register);
        if is_it {
            self.skip()?;
        }
        Ok(is_it)
    }

    /// A register with its marks, or a slot's address.
    pub(crate) fn value(&mut self) -> Result<Value<'a>> {
        let operand = self.peek();
        let index = self.skip()?;
        match (operand, self.row.operands[index].bits()) {
            (Operand::Stack { .. }, Some(bits)) => Ok(self.step.address(operand, bits)?.into()),
            _ => self.step.arg(index),
        }
    }

    pub(crate) fn values<const N: usize>(&mut self) -> Result<[Value<'a>; N]> {
        let mut values = [self.value()?; N];
        for value in &mut values[1..] {
            *value = self.value()?;
        }
        Ok(values)
    }

    /// A register that is computed on.
    pub(crate) fn word(&mut self) -> Result<Word<'a>> {
        let value = self.value()?;
        Ok(self.step.plain(value))
    }

    pub(crate) fn words<const N: usize>(&mut self) -> Result<[Word<'a>; N]> {
        Ok(self.values()?.map(|value| self.step.plain(value)))
    }

    /// The same for only its low bits.
    pub(crate) fn low_word(&mut self, bits: u32) -> Result<Word<'a>> {
        let value = self.value()?.slice(0, bits);
        Ok(self.step.plain(value))
    }

    /// A register with no undef or poison bit, or else behaviour is undefined.
    pub(crate) fn exact_word(&mut self) -> Result<Word<'a>> {
        let value = self.value()?;
        Ok(self.step.exact(value))
    }

    pub(crate) fn word_or_imm(&mut self, bits: u32) -> Result<Word<'a>> {
        if self.peek().imm().is_some() { self.imm_word(bits) } else { self.word() }
    }

    pub(crate) fn imm(&mut self) -> Result<i64> {
        let index = self.skip()?;
        self.step.imm(index)
    }

    /// An immediate that its kind keeps small and not negative.
    pub(crate) fn count(&mut self) -> Result<u32> {
        Ok(self.imm()? as u32)
    }

    /// An immediate, in so many bits.
    pub(crate) fn imm_word(&mut self, bits: u32) -> Result<Word<'a>> {
        let number = self.imm()?;
        Ok(self.number(bits, number))
    }

    pub(crate) fn number(&self, bits: u32, number: i64) -> Word<'a> {
        self.step.number(64, number as u128).sext(bits)
    }

    /// A bit that a later pass chooses.
    pub(crate) fn either_way(&mut self) -> Word<'a> {
        let any = self.step.undef(1);
        self.step.plain(any)
    }

    /// Reads operands that are scaled or subtracted, after which an address no longer points to its object.
    pub(crate) fn as_number<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::take(&mut self.step.taint.origin);
        let result = read(self)?;
        self.step.taint.origin = if self.step.taint.origin == Origin::None { outer } else { Origin::Lost };
        Ok(result)
    }

    /// A physical register that the row `uses`.
    pub(crate) fn implicit(&mut self, register: &str) -> Result<Value<'a>> {
        self.step.implicit_arg(register, |reg| reg.is_physical(register))
    }

    pub(crate) fn implicit_word(&mut self, register: &str) -> Result<Word<'a>> {
        let value = self.implicit(register)?;
        Ok(self.step.plain(value))
    }

    /// Cuts each value into `count` lanes, and computes a lane of the result from each. Poison stays in its lane.
    pub(crate) fn lanes<const N: usize>(
        &mut self,
        count: u32,
        values: [Value<'a>; N],
        lane: impl Fn(&mut Step<'m, 'a>, [Word<'a>; N]) -> Word<'a>,
    ) -> Value<'a> {
        self.poison = either(self.poison, self.step.take_poison());
        let result = |index: u32| {
            let part = |value: Value<'a>| value.slice(index * value.width() / count, value.width() / count);
            let words = values.map(|value| self.step.plain(part(value)));
            let word = lane(self.step, words);
            self.step.computed(word)
        };
        Value::concat(&(0..count).map(result).collect::<Vec<_>>())
    }

    /// The same for as many floats as the values hold.
    pub(crate) fn floats<const N: usize>(
        &mut self,
        format: FloatFormat,
        values: [Value<'a>; N],
        lane: impl Fn(&mut Step<'m, 'a>, [Float<'a>; N]) -> Word<'a>,
    ) -> Value<'a> {
        let count = values[0].width() / format.bits();
        self.lanes(count, values, |step, words| lane(step, words.map(|word| Float::new(format, word))))
    }

    /// The whole meaning of an instruction that computes each lane from that lane of its `N` registers.
    pub(crate) fn on_lanes<const N: usize>(
        &mut self,
        count: u32,
        lane: impl Fn([Word<'a>; N]) -> Word<'a>,
    ) -> Result<()> {
        let values = self.values()?;
        let result = self.lanes(count, values, |_, words| lane(words));
        self.give(result)
    }

    pub(crate) fn unary(&mut self, operation: Unary) -> Result<()> {
        self.on_lanes(1, |[a]| operation(a))
    }

    pub(crate) fn binary(&mut self, operation: Binary) -> Result<()> {
        self.on_lanes(1, |[a, b]| operation(a, b))
    }

    /// The same on floats.
    pub(crate) fn on_floats<const N: usize>(
        &mut self,
        format: FloatFormat,
        lane: impl Fn(&mut Step<'m, 'a>, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        let values = self.values()?;
        let result = self.floats(format, values, |step, floats| lane(step, floats).bits);
        self.give(result)
    }

    /// `value`, or poison if a word that has been read is.
    pub(crate) fn computed(&mut self, value: Value<'a>) -> Value<'a> {
        self.poison = either(self.poison, self.step.take_poison());
        self.step.poisoned_if(self.poison, value)
    }

    /// Gives the next explicit result, which is poison if a word that has been read is.
    pub(crate) fn give(&mut self, value: impl Into<Value<'a>>) -> Result<()> {
        let value = self.computed(value.into());
        let wanted = self.step.width_of(self.step.next_def()?)?;
        assert_eq!(Some(value.width()), wanted, "a result of {} has another width than its row says", self.row.name);
        self.step.result(value)
    }

    /// The same for a result that points where an operand does.
    pub(crate) fn give_address(&mut self, value: impl Into<Value<'a>>) -> Result<()> {
        self.step.keeps_origin = true;
        self.give(value)
    }

    /// Gives the next implicit result.
    pub(crate) fn set(&mut self, register: &str, value: impl Into<Value<'a>>) -> Result<()> {
        let value = self.computed(value.into());
        self.step.implicit_result(&[register], value)
    }

    /// Goes to the block that is the next operand.
    pub(crate) fn branch_if(&mut self, taken: Word<'a>) -> Result<()> {
        let block = self.skip()?;
        self.step.branch_if(taken, block)
    }

    /// Extends a value that may have marks.
    pub(crate) fn extended(&mut self, mut value: Value<'a>, bits: u32, signed: bool) -> Value<'a> {
        if signed && value.width() < bits {
            // The copies of an undef sign agree with each other, which marks cannot say.
            value = Value { bits: self.step.pick(value), undef: None, ..value };
        }
        value.moved(|word| word.resize(bits, signed))
    }
}
