//! Pairs that are refused for what no single row can see: a physical register that needs a prefix which its instruction
//! cannot have, and a copy of the flags that is used as a number.

use mirtv_ir::{Function, Inst, Op, Reg, RegFlags, RegOperand};

use crate::{Result, unsupported};

const HIGH_BYTES: [&str; 4] = ["ah", "bh", "ch", "dh"];
/// With a REX prefix, the numbers of the high bytes name these.
const LOW_BYTES: [&str; 4] = ["sil", "dil", "bpl", "spl"];

pub(super) fn check(source: &Function, target: &Function) -> Result<()> {
    for function in [source, target] {
        let is_wide = function.target.variant().is_some_and(|variant| variant.register_bits == 64);
        let is_machine_code = |inst: &&Inst| inst.is_machine_code() && !inst.is_return();
        if let Some(inst) = function.insts().filter(is_machine_code).find(|inst| !can_encode(inst, is_wide)) {
            return unsupported(format!("{}: a register that it cannot encode", inst.opcode.name()));
        }
        if computes_on_flags(function) {
            return unsupported("a copy of $eflags that is used as a number");
        }
    }
    Ok(())
}

fn can_encode(inst: &Inst, is_wide: bool) -> bool {
    let explicit = inst.reads().chain(inst.writes()).filter(|reg| !reg.flags.contains(RegFlags::IMPLICIT));
    let names: Vec<&str> = explicit.filter_map(RegOperand::physical_name).collect();
    let number = |name: &str| name.trim_matches(char::is_alphabetic).parse().unwrap_or(0_u8);
    let has_prefix = names.iter().any(|name| number(name) >= 8 || LOW_BYTES.contains(name));
    if !is_wide {
        return !has_prefix && !names.iter().any(|name| name.starts_with('r'));
    }
    let has_prefix = has_prefix || inst.opcode.name().contains("64");
    // Those from 16 up need APX or AVX-512.
    names.iter().all(|name| number(name) < 16 && !(has_prefix && HIGH_BYTES.contains(name)))
}

/// LLVM can only copy the flags back. It saves those that are read then, and no others.
fn computes_on_flags(function: &Function) -> bool {
    let is_flags = |reg: &RegOperand| reg.physical_name() == Some("eflags");
    let is_copy = |inst: &Inst| inst.op() == Some(Op::Copy);
    let saves = function.insts().filter(|inst| is_copy(inst) && inst.reads().any(is_flags));
    let saved: Vec<&Reg> = saves.flat_map(|inst| &inst.defs).map(|def| &def.reg).collect();
    let restores = |inst: &Inst| is_copy(inst) && inst.writes().any(is_flags);
    function.insts().any(|inst| inst.reads().any(|it| saved.contains(&&it.reg)) && !restores(inst))
}
