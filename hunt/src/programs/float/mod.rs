//! What programs need for floats: the forms of their opcodes, their edge constants, and a function's modes.

pub(crate) mod edges;
pub(crate) mod form;
pub(crate) mod modes;

use mirtv_ir::{Flags, FloatFormat, Function, Inst, Op, Operand, Type};

use crate::programs::{ops, shape};

/// The fast-math flags under which a result can still be judged.
pub(crate) const EXACT_FLAGS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ).union(Flags::CONTRACT);
/// Those that excuse any difference, so that a program with one can be proved but not refuted.
pub(crate) const LOOSE_FLAGS: Flags = Flags::ARCP.union(Flags::AFN).union(Flags::REASSOC);
pub(crate) const FAST_MATH: Flags = EXACT_FLAGS.union(LOOSE_FLAGS);

/// Whether `function` has a generic instruction on floats.
pub(crate) fn is_in(function: &Function) -> bool {
    function.insts().filter_map(Inst::op).any(Op::is_float)
}

/// Whether the opcode's counterpart in LLVM IR may have fast-math flags.
pub(crate) fn takes_fast_math(op: Op) -> bool {
    op == Op::FCmp || op.takes_float(0) && op.gives_float(0) && op != Op::FFrexp
}

/// Whether each float of `inst` has a format, and its types have the lanes that they should. The verifier asks neither.
pub(crate) fn is_well_typed(function: &Function, inst: &Inst) -> bool {
    let Some(op) = inst.op().filter(|op| op.is_float()) else { return true };
    let results = shape::defs(inst).enumerate().map(|(at, vreg)| (vreg, op.gives_float(at)));
    let operands = shape::uses(inst).enumerate().map(|(at, vreg)| (vreg, op.takes_float(at)));
    let typed = results.chain(operands).filter_map(|(vreg, is_float)| Some((function.reg(vreg).ty?, is_float)));
    let (types, are_floats): (Vec<Type>, Vec<bool>) = typed.unzip();
    let has_lanes = match (op, &types[..]) {
        (Op::FConstant, [ty]) => {
            matches!(inst.operands[..], [Operand::Float { format, .. }] if format.bits() == ty.bits() && !ty.is_vector())
        }
        (Op::FPowI, [.., exponent]) => *exponent == Type::scalar(32),
        (Op::FpTruncRound, [to, from]) => to.lanes() == from.lanes() && to.bits() < from.bits(),
        (_, [scalars @ .., vector]) if ops::family(op) == Some("float-reduce") => {
            vector.is_vector() && scalars.iter().all(|ty| *ty == vector.element())
        }
        _ => types.iter().all(|ty| ty.lanes() == types[0].lanes()),
    };
    has_lanes && types.iter().zip(are_floats).all(|(ty, is_float)| !is_float || FloatFormat::of(*ty).is_some())
}
