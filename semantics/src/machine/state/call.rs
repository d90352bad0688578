//! What the trace keeps of a call, and of what is compared as a call is: a trap, an atomic access or a fence.

use mirtv_ir::target::{Mask, Piece};
use mirtv_ir::{Name, Operand, Type};

use crate::Value;
use crate::domain::Region;
use crate::generic::Order;

pub(crate) struct Call<'a> {
    pub callee: Callee<'a>,
    pub arguments: Vec<Argument<'a>>,
    /// `None` if it clobbers only what it names.
    pub mask: Option<&'static Mask>,
    pub form: Form<'a>,
    pub is_tail: bool,
    /// How much of the log of memory came before.
    pub logged: usize,
    /// The index of its instruction.
    pub inst: usize,
}

impl<'a> Call<'a> {
    /// One that clobbers no register, as a trap or an atomic access is.
    pub(in crate::machine) fn without_mask(
        callee: Callee<'a>,
        arguments: Vec<Argument<'a>>,
        logged: usize,
        inst: usize,
    ) -> Self {
        Call { callee, arguments, mask: None, form: Form::default(), is_tail: false, logged, inst }
    }
}

/// What else a call says of its callee, which both functions must say alike.
#[derive(Default, PartialEq)]
pub(crate) struct Form<'a> {
    /// The bytes of its arguments that the callee pops.
    pub(in crate::machine) popped: i64,
    /// How far a tail call moves the stack pointer, where the callee's arguments take other room than the function's.
    pub(in crate::machine) moved: i64,
    /// Beside an address, the function that it is said to be, which decides the resources that the caller asks for.
    pub(in crate::machine) symbol: Option<&'a Operand>,
}

pub(crate) enum Callee<'a> {
    Address(Value<'a>),
    /// The name of a function that the compiler calls by itself, and that has no meaning here.
    Runtime(Name),
    /// Something that the machine does, such as a trap. The text holds all that must be the same.
    Operation(String),
    /// The other threads, at an atomic access or a fence.
    Atomic(Atomic),
}

pub(crate) struct Argument<'a> {
    pub name: Name,
    /// `None` for an argument of an operation, which goes by its name.
    pub piece: Option<Piece>,
    pub value: Value<'a>,
}

/// What is compared of an atomic access or a fence, apart from values.
pub(crate) struct Atomic {
    pub order: Order,
    /// `None` for a fence.
    pub region: Option<Region>,
    /// Whether its pointer may reach other memory than the region.
    pub has_windows: bool,
    pub bytes: u32,
    pub reads: bool,
    pub writes: Writes,
}

#[derive(PartialEq)]
pub(crate) enum Writes {
    Nothing,
    Value,
    /// What this opcode, whose arithmetic is not modelled, makes of an operand of this type.
    ResultOf(Name, Type),
}
