//! Which of the reducer's candidates may go to a compiler.

use mirtv_ir::{Function, Inst, Op, Type, verify};

use crate::programs::{calls, float, shape};

/// Our verifier takes what any release of LLVM takes. An edit must also keep to the rules of the strictest.
pub(super) fn is_valid(function: &Function) -> bool {
    verify(function).is_ok()
        && calls::are_frames_balanced(function)
        && function.insts().all(|inst| is_strictly_typed(function, inst) && float::is_well_typed(function, inst))
}

fn is_strictly_typed(function: &Function, inst: &Inst) -> bool {
    let types: Vec<Type> = shape::defs(inst).chain(shape::uses(inst)).filter_map(|it| function.reg(it).ty).collect();
    let stored = inst.memory.first().and_then(|access| access.ty).map_or(0, Type::bits);
    match (inst.op(), &types[..]) {
        (Some(Op::Bswap), [ty, ..]) => ty.element_bits().is_multiple_of(16),
        (Some(Op::Bitcast), [to, from]) => to != from,
        (Some(Op::Extract | Op::ExtractSubvector), [part, whole])
        | (Some(Op::Insert | Op::InsertSubvector), [whole, _, part]) => {
            let is_scalar_part = matches!(inst.op(), Some(Op::Extract | Op::Insert));
            part.bits() < whole.bits() && (is_scalar_part || part.is_vector())
        }
        (Some(Op::MergeValues), [whole, part, _, ..]) => !whole.is_vector() && !part.is_vector(),
        (Some(Op::UnmergeValues), [part, _, .., whole]) => part.element() == whole.element() || !whole.is_vector(),
        (Some(Op::BuildVector | Op::BuildVectorTrunc), [whole, _, _, ..]) => whole.is_vector(),
        (Some(Op::ConcatVectors | Op::ShuffleVector), [whole, part, _, ..]) => whole.is_vector() && part.is_vector(),
        (Some(Op::MergeValues | Op::UnmergeValues | Op::BuildVectorTrunc | Op::ConcatVectors), _) => false,
        (Some(Op::UCmp | Op::SCmp), [result, ..]) => result.element_bits() > 1,
        (Some(Op::PtrAdd | Op::PtrMask), [pointer, _, offset]) => {
            pointer.bits() == offset.bits() || pointer.bits() > 64
        }
        (Some(Op::Load | Op::Store), [value, _]) => stored <= value.bits(),
        (Some(Op::ZExtLoad | Op::SExtLoad), [value, _]) => stored < value.bits(),
        (Some(op), [_, vector]) if op.name().starts_with("G_VECREDUCE") => vector.is_vector(),
        (Some(Op::VectorCompress), [vector, ..]) => vector.is_vector(),
        _ => true,
    }
}
