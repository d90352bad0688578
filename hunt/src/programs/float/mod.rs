//! What programs need for floats: the forms of their opcodes, their edge constants, and a function's modes.

pub(crate) mod edges;
pub(crate) mod form;
pub(crate) mod modes;

use mirtv_ir::{Flags, Op};

/// The fast-math flags under which a result can still be judged.
pub(crate) const EXACT_FLAGS: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ).union(Flags::CONTRACT);
/// Those that excuse any difference, so that a program with one can be proved but not refuted.
pub(crate) const LOOSE_FLAGS: Flags = Flags::ARCP.union(Flags::AFN).union(Flags::REASSOC);

/// Whether the opcode's counterpart in LLVM IR may have fast-math flags.
pub(crate) fn takes_fast_math(op: Op) -> bool {
    op == Op::FCmp || op.takes_float(0) && op.gives_float(0) && op != Op::FFrexp
}
