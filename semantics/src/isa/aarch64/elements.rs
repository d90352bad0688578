//! Operands that name one lane of a register, by an immediate that follows it.

use super::classes::{Lanes, Q};
use crate::isa::cpu::{Class, Kind, Operands, range};
use crate::{Result, Value};

/// The number of a lane of `bits` in a whole register.
pub(super) fn lane_number(bits: u32) -> Kind {
    range(0..=i64::from(128 / bits) - 1)
}

/// `first`, then a register and the number of one of its lanes. For lanes of 16 bits, only 16 registers have an encoding.
pub(super) fn indexed_operands(first: &[Class], bits: u32) -> Vec<Kind> {
    let register = if bits == 16 { LOW_Q } else { Q };
    first.iter().copied().chain([register]).map(Kind::from).chain([lane_number(bits)]).collect()
}

const LOW_Q: Class =
    Class { name: "fpr128_lo", excludes: |name, _| name[1..].parse().is_ok_and(|number: u8| number > 15), ..Q };

/// Reads a register and the number of a lane.
pub(super) fn lane<'a>(x: &mut Operands<'_, '_, 'a>, bits: u32) -> Result<Value<'a>> {
    Ok(x.value()?.slice(x.count()? * bits, bits))
}

/// The same, repeated to fill `lanes`.
pub(super) fn lane_everywhere<'a>(x: &mut Operands<'_, '_, 'a>, lanes: Lanes) -> Result<Value<'a>> {
    Ok(Value::concat(&vec![lane(x, lanes.bits)?; lanes.count as usize]))
}
