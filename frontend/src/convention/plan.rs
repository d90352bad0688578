//! What a calling convention decides: the places of each value, and how it fills them.

use mirtv_ir::Name;

use crate::syntax::{Attributes, Type};

/// How a function or a call hands its values over.
#[derive(Default)]
pub(crate) struct Plan {
    /// For each argument, how each of its leaves travels. A kernel's are in memory instead.
    pub arguments: Vec<Vec<Passing>>,
    pub results: Vec<Passing>,
    pub stack_bytes: u64,
    /// For a kernel, each argument's offset in its segment.
    pub offsets: Option<Vec<u64>>,
    /// The register that gives an `sret` pointer back.
    pub returned_pointer: Option<&'static str>,
    /// The register that tells a variadic callee how many vector registers it gets, and that number.
    pub vector_count: Option<(&'static str, u64)>,
    /// The name of the register mask of a call.
    pub mask: &'static str,
    /// Whether the mask keeps the first argument in place, so that the call has no result of its own.
    pub keeps_first_argument: bool,
}

/// A scalar or a vector on its way. Its lanes are widened, laid side by side, and cut into the places from the low end.
#[derive(Clone)]
pub(crate) struct Passing {
    /// What fills a scalar's bits up to some width. All other new bits are undef.
    pub extension: Option<Extension>,
    /// Whether all bits above a float are set, so that a wider reading finds a NaN.
    pub is_boxed: bool,
    pub lane_bits: u32,
    /// The width of each place.
    pub place_bits: u32,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy)]
pub(crate) struct Extension {
    pub is_signed: bool,
    pub to: u32,
}

#[derive(Clone)]
pub(crate) enum Place {
    Register(Name),
    /// A register that a wave has once, and that gets the value of its first lane.
    FirstLane(Name),
    /// Bytes from the caller's stack pointer.
    Stack(u64),
}

impl Passing {
    /// With its lanes as they are.
    pub(super) fn plain(ty: mirtv_ir::Type, place_bits: u32, places: Vec<Place>) -> Passing {
        Passing { extension: None, is_boxed: false, lane_bits: ty.element_bits(), place_bits, places }
    }

    /// Extended to `to` bits, if an attribute says so and it is a narrower integer.
    pub(super) fn extended(self, ty: &Type, attributes: &Attributes, to: u32) -> Passing {
        let is_signed = attributes.has("signext");
        let applies = matches!(ty, Type::Int(bits) if *bits < to) && (is_signed || attributes.has("zeroext"));
        Passing { extension: applies.then_some(Extension { is_signed, to }).or(self.extension), ..self }
    }
}

/// Hands out registers, by their numbers.
#[derive(Clone, Copy)]
pub(super) struct RegisterPool {
    pub next: u32,
    end: u32,
}

impl RegisterPool {
    pub(super) fn new(numbers: std::ops::Range<u32>) -> RegisterPool {
        RegisterPool { next: numbers.start, end: numbers.end }
    }

    /// `None` unless there are so many.
    pub(super) fn take(&mut self, count: u32, name: impl Fn(u32) -> String) -> Option<Vec<Place>> {
        if self.end.saturating_sub(self.next) < count {
            return None;
        }
        let numbers = self.next..self.next + count;
        self.next += count;
        Some(numbers.map(|number| Place::Register(name(number).into())).collect())
    }
}

/// The next slot on the stack, which is aligned to its size.
pub(super) fn take_slot(used: &mut u64, bits: u32) -> Vec<Place> {
    let bytes = u64::from(bits / 8);
    let offset = used.next_multiple_of(bytes);
    *used = offset + bytes;
    vec![Place::Stack(offset)]
}
