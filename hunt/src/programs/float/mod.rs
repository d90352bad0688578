//! What programs need for floats: their flags and types, their edge constants, and a function's modes.

pub(crate) mod edges;
pub(crate) mod modes;

use mirtv_ir::{Flags, FloatFormat, Function, Inst, Op, Operand, Type};

use crate::programs::{ops, shape};

/// The fast-math flags under which a result can still be judged.
pub(crate) const EXACT_FLAGS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ).union(Flags::CONTRACT);
/// Those that excuse any difference, so that a program with one can be proved but not refuted.
pub(crate) const LOOSE_FLAGS: Flags = Flags::ARCP.union(Flags::AFN).union(Flags::REASSOC);

/// Whether `function` has a generic instruction on floats.
pub(crate) fn is_in(function: &Function) -> bool {
    function.insts().filter_map(Inst::op).any(Op::is_float)
}

/// Whether the opcode's counterpart in LLVM IR may have fast-math flags.
pub(crate) fn takes_fast_math(op: Op) -> bool {
    op == Op::FCmp || op.takes_float(0) && op.gives_float(0) && op != Op::FFrexp
}

/// Whether each float of `inst` has a format, and its types go together. The verifier asks neither.
pub(crate) fn is_well_typed(function: &Function, inst: &Inst) -> bool {
    let Some(op) = inst.op().filter(|op| op.is_float()) else { return true };
    let type_of = |vreg| function.reg(vreg).ty;
    let types: Vec<Type> = shape::defs(inst).chain(shape::uses(inst)).filter_map(type_of).collect();
    let go_together = match (op, &types[..], &inst.operands[..]) {
        (Op::FConstant, [ty], [Operand::Float { format, .. }]) => format.bits() == ty.bits() && !ty.is_vector(),
        (Op::FConstant, ..) => false,
        (Op::FPowI, [.., exponent], _) => *exponent == Type::scalar(32),
        (Op::FpTruncRound, [to, from], _) => to.lanes() == from.lanes() && to.bits() < from.bits(),
        (_, [scalars @ .., vector], _) if ops::family(op) == Some("float-reduce") => {
            vector.is_vector() && scalars.iter().all(|ty| *ty == vector.element())
        }
        _ => types.iter().all(|ty| ty.lanes() == types[0].lanes()),
    };
    go_together && shape::floats(inst).filter_map(type_of).all(|ty| FloatFormat::of(ty).is_some())
}
