//! What the name of an AMDGPU instruction tells of its floats: the first type in it is that of the result, and the last
//! that of the operands, as in `V_CVT_F32_I32`.

use mirtv_ir::{FloatFormat, Type};

/// The type of the first result, if it holds floats.
pub(super) fn result(name: &str) -> Option<Type> {
    let is_mask = name.contains("_CMP");
    let is_packed = name.contains("_PK") || name.starts_with("V_MAD_MIXHI") || name.starts_with("V_FMA_MIXHI");
    types(name).next()?.filter(|_| !is_mask).map(|format| lanes(format, is_packed))
}

/// The same for the register operand at `index`. Other operands are not counted.
pub(super) fn operand(name: &str, index: usize) -> Option<Type> {
    let is_integer = index > 0 && (name.contains("_CLASS_") || name.contains("_LDEXP_"));
    let is_mixed = name.contains("_MIX") || name.contains("_DOT");
    types(name).last()?.filter(|_| !is_integer && !is_mixed).map(|format| lanes(format, name.starts_with("V_PK_")))
}

/// Of its `count` register operands, how many of the first the result may be a copy of.
pub(super) fn moved(name: &str, count: usize) -> usize {
    const MOVES: [&str; 5] = ["V_MOV_B", "S_MOV_B", "V_CNDMASK_B", "S_CSELECT_B", "V_READFIRSTLANE_B"];
    let has_mask = name.starts_with("V_CNDMASK_B") && name.ends_with("_e64");
    if MOVES.iter().any(|start| name.starts_with(start)) { count.saturating_sub(has_mask.into()) } else { 0 }
}

/// `None` for a type of integers.
fn types(name: &str) -> impl Iterator<Item = Option<FloatFormat>> {
    let is_instruction = name.starts_with("V_") || name.starts_with("S_");
    name.split('_').filter(move |_| is_instruction).filter_map(|word| match word {
        "F16" => Some(Some(FloatFormat::Half)),
        "BF16" => Some(Some(FloatFormat::BFloat)),
        "F32" => Some(Some(FloatFormat::Single)),
        "F64" => Some(Some(FloatFormat::Double)),
        _ => {
            let width = word.strip_prefix("UBYTE").or_else(|| word.strip_prefix(['I', 'U', 'B']))?;
            width.parse::<u32>().ok().map(|_| None)
        }
    })
}

fn lanes(format: FloatFormat, is_packed: bool) -> Type {
    Type::vector(if is_packed { 2 } else { 1 }, format.ty())
}
