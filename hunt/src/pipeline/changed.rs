//! Whether passes did anything to a function.

use mirtv_ir::{Function, Inst, Operand, Reg, RegFlags, RegOperand};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// Whether two functions differ in more than `llc` changes by reading and printing: names, numbers and kill flags.
pub fn is_changed(source: &Function, target: &Function) -> bool {
    source.blocks.len() != target.blocks.len()
        || source.insts().count() != target.insts().count()
        || !plain_insts(source).eq(plain_insts(target))
}

type TypeAndClass = (Option<mirtv_ir::Type>, Option<mirtv_ir::Name>);

/// Each instruction with its registers numbered as they appear, and the types and classes of those.
fn plain_insts(function: &Function) -> impl Iterator<Item = (Inst, Vec<TypeAndClass>)> {
    let mut numbers = FxHashMap::default();
    function.insts().map(move |inst| {
        let (mut inst, mut kinds) = (inst.clone(), Vec::new());
        let mut renumber = |reg: &mut RegOperand| {
            reg.flags -= RegFlags::KILLED;
            reg.tied = None;
            let Reg::Virtual(vreg) = &mut reg.reg else { return };
            kinds.push((function.reg(*vreg).ty, function.reg(*vreg).class.clone()));
            let next = numbers.len() as u32;
            vreg.0 = *numbers.entry(*vreg).or_insert(next);
        };
        inst.defs.iter_mut().for_each(&mut renumber);
        inst.operands.retain(|operand| !matches!(operand, Operand::Annotation(_)));
        for operand in &mut inst.operands {
            match operand {
                Operand::Reg(reg) => renumber(reg),
                Operand::Const { bits, value } => *value &= (BigInt::from(1) << *bits) - 1,
                Operand::Block(id) => id.0 = function.blocks.iter().take_while(|block| block.id != *id).count() as u32,
                _ => {}
            }
        }
        for access in &mut inst.memory {
            access.base = None;
            access.metadata.clear();
        }
        (inst, kinds)
    })
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    #[test]
    fn names_do_not_count_and_operands_and_banks_do() {
        let function = |body: &str| {
            let text = format!("name: f\nbody: |\n  {}", body.replace(';', "\n  "));
            parse(&text, &Target::default()).unwrap().functions.remove(0)
        };
        let body = "%5:_(s8) = G_CONSTANT i8 255;%x:_(s8) = G_IMPLICIT_DEF;%y:_(s8) = G_SUB %5, %x";
        for (old, new, expected) in
            [("%5", "%0", false), ("255", "-1", false), ("%5, %x", "%x, %5", true), ("%y:_", "%y:vgpr", true)]
        {
            assert_eq!(is_changed(&function(body), &function(&body.replace(old, new))), expected, "{new}");
        }
    }
}
