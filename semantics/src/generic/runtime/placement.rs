//! Where a calling convention has the arguments and the results of a routine.

use std::slice::Iter;

use mirtv_ir::target::Convention;
use mirtv_ir::{FloatFormat, Target, Type};

use super::library::{CType, Signature};

/// An argument or a result.
pub(crate) struct Passed {
    pub ty: Type,
    pub format: Option<FloatFormat>,
    pub location: Location,
}

/// Registers are named by their units, and hold a value in their low bits.
pub(crate) enum Location {
    Register(&'static str),
    /// Sign-extended to so many bits, even if it is unsigned.
    Extended(&'static str, u32),
    /// The low half, then the high one.
    Pair([&'static str; 2]),
    /// At the address in a register, which has this alignment.
    Memory(&'static str, u32),
}

impl Passed {
    /// The units that hold the value itself.
    pub(crate) fn units(&self) -> &[&'static str] {
        match &self.location {
            Location::Register(unit) | Location::Extended(unit, _) => std::slice::from_ref(unit),
            Location::Pair(units) => units,
            Location::Memory(..) => &[],
        }
    }
}

/// The arguments and the results. `None` if one would go on the stack, or rests on a big-endian order.
pub(super) fn place(
    machine: &Target,
    convention: &'static Convention,
    signature: &Signature,
) -> Option<(Vec<Passed>, Vec<Passed>)> {
    let register_bits = machine.variant()?.register_bits;
    let free = |integers: &'static [&str], floats: &'static [&str]| Free {
        integers: integers.iter(),
        floats: floats.iter(),
        convention,
        register_bits,
        pointer_bits: machine.pointer_bits(0),
    };
    let mut given = free(convention.integers, convention.floats);
    let mut taken = free(convention.integer_results, convention.float_results);
    let (returned, stored) = signature.results.split_at(signature.returned);
    // The address for a result that fits no registers comes before the arguments.
    let mut result = |&kind| if taken.fits(kind) { taken.take(kind) } else { given.take(kind) };
    let mut results: Vec<Passed> = returned.iter().map(&mut result).collect::<Option<_>>()?;
    let arguments: Vec<Passed> = signature.arguments.iter().map(|&kind| given.take(kind)).collect::<Option<_>>()?;
    for &kind in stored {
        results.push(given.take_address(kind)?);
    }
    let has_order = |value: &Passed| matches!(value.location, Location::Pair(_) | Location::Memory(..));
    let has_address = signature.values().any(|kind| kind == CType::Pointer) || !stored.is_empty();
    let is_unclear = machine.is_big_endian() && arguments.iter().chain(&results).any(has_order)
        || has_address && given.pointer_bits != register_bits;
    (!is_unclear).then_some((arguments, results))
}

/// The registers that no value has taken yet.
struct Free {
    integers: Iter<'static, &'static str>,
    floats: Iter<'static, &'static str>,
    convention: &'static Convention,
    register_bits: u32,
    pointer_bits: u32,
}

impl Free {
    fn is_float(&self, kind: CType) -> bool {
        matches!(kind, CType::Float(format) if format.bits() <= self.convention.float_bits)
    }

    fn fits(&self, kind: CType) -> bool {
        self.is_float(kind) || self.ty(kind).bits() <= 2 * self.register_bits
    }

    fn ty(&self, kind: CType) -> Type {
        match kind {
            CType::Integer(bits) => Type::scalar(bits),
            CType::Float(format) => format.ty(),
            CType::Pointer => Type::pointer(0, self.pointer_bits),
        }
    }

    fn passed(&self, kind: CType, location: Location) -> Passed {
        let format = if let CType::Float(format) = kind { Some(format) } else { None };
        Passed { ty: self.ty(kind), format, location }
    }

    /// Some conventions start a pair at an even register. No routine has one after a single integer.
    fn take(&mut self, kind: CType) -> Option<Passed> {
        let location = match self.ty(kind).bits() {
            _ if !self.fits(kind) => return self.take_address(kind),
            _ if self.is_float(kind) => Location::Register(self.floats.next()?),
            bits if bits > self.register_bits => Location::Pair([self.integers.next()?, self.integers.next()?]),
            bits if bits < self.register_bits && kind == CType::Integer(32) && self.convention.extends_words => {
                Location::Extended(self.integers.next()?, self.register_bits)
            }
            _ => Location::Register(self.integers.next()?),
        };
        Some(self.passed(kind, location))
    }

    /// A value that only integer registers can load needs no more alignment than they have.
    fn take_address(&mut self, kind: CType) -> Option<Passed> {
        let bits = self.ty(kind).bits();
        let align = if self.is_float(kind) { bits } else { bits.min(self.register_bits) } / 8;
        let location = Location::Memory(self.integers.next()?, align);
        Some(self.passed(kind, location))
    }
}
