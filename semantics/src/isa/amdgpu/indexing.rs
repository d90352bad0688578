//! Reading and writing a register tuple at an index. The index counts 32-bit registers, whatever the element's size.

use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, name: &str) -> Result<()> {
    let width = if name.contains("_B64") { 64 } else { 32 };
    let (whole, first, new) = match name {
        "S_MOVRELS_B32" | "S_MOVRELS_B64" | "V_MOVRELS_B32_e32" => {
            let Some(sub) = &step.reg(0)?.sub else { return unsupported("a base that is no sub-register") };
            (
                step.implicit_virtual()?,
                {
                    step.operand(0)?;
                    step.sub_register(sub)?.low / 32
                },
                None,
            )
        }
        _ if name.contains("_INDIRECT_REG_") => {
            // The last operand is a sub-register by LLVM's internal number. Only the first one's is stable.
            if step.imm(step.inst.explicit().len().saturating_sub(1))? != if width == 64 { 4 } else { 3 } {
                return unsupported("a base other than the first register");
            }
            (step.arg(0)?, 0, name.contains("_WRITE_").then(|| step.source(1, width)).transpose()?)
        }
        _ => return Err(crate::Halt::UnknownOpcode),
    };
    let index =
        if name.contains("GPR_IDX") { step.source(1 + usize::from(new.is_some()), 32)? } else { step.implicit("m0")? };
    let index = step.plain(index) + first;
    if whole.width() % width != 0 {
        return unsupported("a tuple of this size");
    }
    let elements: Vec<(Value, Word)> =
        whole.split(width).zip(0..).map(|(value, at)| (value, index.is(at * u64::from(width / 32)))).collect();
    step.poison_if(!elements.iter().fold(step.number(1, 0), |any, (_, hit)| any | *hit));
    let result = match new {
        Some(new) => {
            Value::concat(&elements.iter().map(|&(old, hit)| Value::select(hit, new, old)).collect::<Vec<_>>())
        }
        None => elements[1..].iter().fold(elements[0].0, |rest, &(value, hit)| Value::select(hit, value, rest)),
    };
    let result = step.computed(result);
    step.result(result)?;
    // The pseudo-instructions that switch indexing on and off use m0.
    while let Ok(def) = step.next_def() {
        let lost = step.undef(step.width_of(def)?.unwrap_or(32));
        step.implicit_result(&["m0"], lost)?;
    }
    Ok(())
}
