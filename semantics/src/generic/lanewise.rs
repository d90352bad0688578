//! The usual forms of a generic meaning: one value, or one computation for each lane of a vector.

use mirtv_ir::Type;
use smallvec::SmallVec;

use crate::machine::Step;
use crate::{OrUnsupported, Result, Value, Word, unsupported};

/// For an instruction with one result, which is poison as a whole or not at all.
pub(crate) fn single<'m, 'a>(
    step: &mut Step<'m, 'a>,
    value: impl FnOnce(&mut Step<'m, 'a>) -> Result<Value<'a>>,
) -> Result<()> {
    let value = value(step)?;
    let value = step.computed(value);
    step.result(value)
}

impl<'a> Step<'_, 'a> {
    pub(crate) fn result_type(&self, index: usize) -> Result<Type> {
        self.shape(self.inst.defs.get(index).or_unsupported("a result is missing")?)
    }

    pub(crate) fn arg_type(&self, index: usize) -> Result<Type> {
        self.shape(self.reg(index)?)
    }

    pub(crate) fn arg_lanes(&mut self, index: usize) -> Result<Vec<Value<'a>>> {
        let bits = self.arg_type(index)?.element_bits();
        Ok(self.arg(index)?.split(bits).collect())
    }

    /// Computes each lane of the `R` results from that lane of the first `N` register operands. A scalar operand serves
    /// every lane. A poison bit that `lane` reads through `plain` or `unpoisoned` poisons all that it returns.
    pub(crate) fn lanewise<const N: usize, const R: usize>(
        &mut self,
        mut lane: impl FnMut(&mut Self, [Value<'a>; N]) -> Result<[Value<'a>; R]>,
    ) -> Result<()> {
        let lanes = self.result_type(0)?.lanes();
        let mut args: SmallVec<[(Value, Type); 3]> = SmallVec::new();
        for (index, _) in self.inst.explicit().iter().enumerate().filter(|(_, operand)| operand.reg().is_some()) {
            args.push((self.arg(index)?, self.arg_type(index)?));
        }
        let widths: SmallVec<[Type; 2]> = (0..R).map(|index| self.result_type(index)).collect::<Result<_>>()?;
        if args.len() != N
            || args.iter().any(|(_, ty)| ty.is_vector() && ty.lanes() != lanes)
            || widths.iter().any(|ty| ty.lanes() != lanes)
        {
            return unsupported("these types");
        }
        let mut results: [SmallVec<[Value; 2]>; R] = std::array::from_fn(|_| SmallVec::new());
        for index in 0..lanes {
            let part =
                |(value, ty): (Value<'a>, Type)| value.slice(index % ty.lanes() * ty.element_bits(), ty.element_bits());
            let values = lane(self, std::array::from_fn(|arg| part(args[arg])))?;
            values[0].bits.check_budget()?;
            let poisoned = self.take_poison();
            for ((list, value), ty) in results.iter_mut().zip(values).zip(&widths) {
                if value.width() != ty.element_bits() {
                    return unsupported("these types");
                }
                list.push(self.poisoned_if(poisoned, value));
            }
        }
        results.iter().try_for_each(|lanes| self.result(Value::concat(lanes)))
    }

    /// [`Step::lanewise`] for one result and plain words.
    pub(crate) fn compute<const N: usize>(
        &mut self,
        lane: impl Fn(&mut Self, [Word<'a>; N]) -> Word<'a>,
    ) -> Result<()> {
        self.lanewise(|step, values: [Value; N]| {
            let words = values.map(|value| step.plain(value));
            Ok([lane(step, words).into()])
        })
    }

    /// Poisons the result if the instruction has `flag` and `broken` holds.
    pub(super) fn promise(&mut self, flag: mirtv_ir::Flags, broken: impl FnOnce() -> Word<'a>) {
        if self.flag(flag) {
            self.poison_if(broken());
        }
    }

    /// Picks the undef bits now if the instruction has one of `flags`, whose conditions read them.
    pub(super) fn picked_for(&mut self, flags: mirtv_ir::Flags, value: Value<'a>) -> Value<'a> {
        if self.flag(flags) { self.plain(value).into() } else { self.unpoisoned(value) }
    }

    pub(crate) fn result_bits(&self) -> u32 {
        self.result_type(0).map_or(1, Type::element_bits)
    }
}

/// How many bits tell the numbers below `count` apart.
pub(super) fn bits_to_count(count: u32) -> u32 {
    count.next_power_of_two().ilog2().max(1)
}
