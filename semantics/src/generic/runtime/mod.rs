//! The routines of the runtime library, which the compiler calls by name where a machine lacks an operation.
//!
//! Each means a generic opcode. `library` knows which, and in what types of C. `placement` finds where the calling
//! convention has those values. The machine then runs the opcode on them.

mod library;
mod placement;

use library::{CType, Meaning};
use mirtv_ir::target::{Convention, Description, Mask};
use mirtv_ir::{FloatFormat, Function, Inst, Op, Operand, Pred, Target, Type};
pub(crate) use placement::{Location, Passed};

use super::Order;
use super::atomics::Update;

pub(crate) struct Routine {
    pub work: Work,
    pub arguments: Vec<Passed>,
    pub results: Vec<Passed>,
}

pub(crate) enum Work {
    /// A block operation. If it has a result, that is its first argument.
    Block(Op),
    Compute(Body),
    /// The result is some integer that stands so to zero if the body's result is true, and only then.
    Compare(Body, Pred),
    /// Its last argument is the address, and its result the old value.
    Atomic(AtomicWork, Order),
}

#[derive(Clone, Copy)]
pub(crate) enum AtomicWork {
    Exchange,
    /// Of the expected value and the new one.
    CompareExchange,
    Update(Update),
}

/// A function of one instruction, whose first registers are the routine's arguments.
pub(crate) struct Body {
    pub function: Function,
}

impl Routine {
    /// `None` if the name is not known, or it is not known how a call with this mask passes its values.
    pub(crate) fn find(machine: &Target, name: &str, mask: Option<&Mask>) -> Option<Routine> {
        let signature = library::signature(machine, name)?;
        let usual = mask.or(machine.description().masks.first())?;
        let convention = usual.convention?;
        // Only the mask tells the conventions for floats apart.
        if mask.is_none() && signature.values().any(|kind| matches!(kind, CType::Float(_))) {
            return None;
        }
        let returns_first = matches!(signature.meaning, Meaning::Block(_)) && !signature.results.is_empty();
        if keeps_result(usual, convention) && !returns_first {
            return None;
        }
        let (arguments, results) = placement::place(machine, convention, &signature)?;
        let types = |values: &[Passed]| values.iter().map(|value| value.ty).collect::<Vec<_>>();
        let body = |op, first, results: &[Type]| Body::new(machine, op, first, &types(&arguments), results);
        let work = match signature.meaning {
            Meaning::Block(op) => Work::Block(op),
            Meaning::Atomic(work, ordering) => Work::Atomic(work, Order::of_routine(ordering)),
            Meaning::Opcode(op) => Work::Compute(body(op, None, &types(&results))),
            Meaning::Compare(pred, to_zero) => {
                Work::Compare(body(Op::FCmp, Some(Operand::FloatPred(pred)), &[Type::scalar(1)]), to_zero)
            }
        };
        Some(Routine { work, arguments, results })
    }

    pub(crate) fn order(&self) -> Option<&Order> {
        if let Work::Atomic(_, order) = &self.work { Some(order) } else { None }
    }

    pub(crate) fn formats(&self) -> impl Iterator<Item = FloatFormat> {
        self.arguments.iter().chain(&self.results).filter_map(|value| value.format)
    }
}

/// An instruction's own opcode, or that of the routine which it calls. This serves guesses only.
pub(crate) fn opcode_of(machine: &Target, inst: &Inst) -> Option<Op> {
    inst.op().or_else(|| {
        let name = external_name(machine.description(), inst.operands.first()?)?;
        if let Meaning::Opcode(op) = library::signature(machine, name)?.meaning { Some(op) } else { None }
    })
}

/// Whether the mask preserves the register of the first result, as it may only if that is the first argument.
fn keeps_result(mask: &Mask, convention: &Convention) -> bool {
    mask.kept().any(|name| name == convention.integer_results[0])
}

impl Body {
    /// `first` is an operand that comes before the arguments.
    fn new(machine: &Target, op: Op, first: Option<Operand>, arguments: &[Type], results: &[Type]) -> Body {
        let mut function = Function::new("", machine.clone());
        let operands: Vec<Operand> = arguments.iter().map(|&ty| function.new_reg(ty).into()).collect();
        let defs: Vec<_> = results.iter().map(|&ty| function.new_reg(ty).into()).collect();
        function.blocks[0].insts.push(Inst::new(op, defs, first.into_iter().chain(operands)));
        Body { function }
    }

    pub(crate) fn inst(&self) -> &Inst {
        &self.function.blocks[0].insts[0]
    }
}

/// The name in a callee such as `&memcpy`, which no IR need declare.
pub(crate) fn external_name<'o>(description: &Description, callee: &'o Operand) -> Option<&'o str> {
    let Operand::Other(text) = callee else { return None };
    let bare = match text.strip_prefix("target-flags(") {
        Some(rest) => rest.split_once(')').filter(|(flags, _)| description.callee_flags.contains(flags))?.1,
        None => text,
    };
    bare.trim_start().strip_prefix('&')
}
