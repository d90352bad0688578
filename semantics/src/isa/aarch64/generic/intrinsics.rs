//! NEON's intrinsics that move lanes: interleaved loads and stores, and look-ups in tables. Operand 0 is the name.

use mirtv_ir::Type;

use crate::generic::single;
use crate::machine::memory::Pointer;
use crate::machine::{Claims, Direction, Step};
use crate::{OrUnsupported, Result, Value, unsupported};

/// `LD2` to `LD4`: consecutive elements go to each of `count` registers in turn.
pub(super) fn load_interleaved(step: &mut Step, count: usize) -> Result<()> {
    let ty = common_type((0..count).map(|index| step.result_type(index)))?;
    let pointer = pointer(step, 1, Direction::Load)?;
    let loaded = step.load(pointer, count as u32 * ty.bits() / 8, Claims::NOTHING)?;
    let elements: Vec<Value> = loaded.split(ty.element_bits()).collect();
    (0..count).try_for_each(|register| {
        let lanes: Vec<Value> = elements.iter().copied().skip(register).step_by(count).collect();
        step.result(Value::concat(&lanes))
    })
}

/// `ST2` to `ST4`: consecutive elements come from each of `count` registers in turn.
pub(super) fn store_interleaved(step: &mut Step, count: usize) -> Result<()> {
    let ty = common_type((1..=count).map(|index| step.arg_type(index)))?;
    let pointer = pointer(step, count + 1, Direction::Store)?;
    let registers: Vec<Vec<Value>> = (1..=count).map(|index| step.arg_lanes(index)).collect::<Result<_>>()?;
    let lanes = 0..ty.lanes() as usize;
    let elements: Vec<Value> = lanes.flat_map(|lane| registers.iter().map(move |register| register[lane])).collect();
    step.store(pointer, Value::concat(&elements), Claims::NOTHING)
}

/// The one type of all the registers, which must be an arrangement that NEON has.
fn common_type(types: impl Iterator<Item = Result<Type>>) -> Result<Type> {
    let types: Vec<Type> = types.collect::<Result<_>>()?;
    let is_arrangement = |ty: &Type| matches!((ty.bits(), ty.element_bits()), (64 | 128, 8 | 16 | 32 | 64));
    let common = types.first().copied().filter(|first| types.iter().all(|ty| ty == first));
    common.filter(is_arrangement).or_unsupported("these types")
}

/// Also consumes the memory operand. LLVM gives it the alignment of the whole block, which the IR never promised and the
/// instruction does not need, so it claims nothing.
fn pointer<'a>(step: &mut Step<'_, 'a>, index: usize, direction: Direction) -> Result<Pointer<'a>> {
    if step.is_big_endian()? {
        return unsupported("on a big-endian machine");
    }
    if step.claims(direction)?.is_volatile() {
        return unsupported("a volatile access");
    }
    let ty = Some(step.arg_type(index)?).filter(|ty| ty.is_pointer());
    let space = ty.and_then(Type::address_space).or_unsupported("an address that is no pointer")?;
    Ok(Pointer { register: step.reg(index)?.vreg(), ..step.pointer(space, |step| step.arg(index))? })
}

/// `TBL`: each index picks a byte of `count` registers. One past their end gives zero.
pub(super) fn look_up(step: &mut Step, count: usize) -> Result<()> {
    let ty = step.result_type(0)?;
    let bytes = |ty: Type| (ty.element_bits() == 8).then_some(ty.lanes());
    let of_table = common_type((1..=count).map(|index| step.arg_type(index)))?;
    if bytes(of_table) != Some(16) || !matches!(bytes(ty), Some(8 | 16)) || step.arg_type(count + 1)? != ty {
        return unsupported("these types");
    }
    single(step, |step| {
        let table = Value::concat(&(1..=count).map(|index| step.arg(index)).collect::<Result<Vec<_>>>()?);
        let mut lanes = Vec::new();
        for index in step.arg_lanes(count + 1)? {
            let low_bit = step.plain(index).zext(table.width()) << 3;
            lanes.push(step.computed(table.moved(|word| (word >> low_bit).slice(0, 8))));
        }
        Ok(Value::concat(&lanes))
    })
}
