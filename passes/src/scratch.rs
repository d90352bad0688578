//! The four sgprs that describe scratch memory, which `machineFunctionInfo` names and so reserves.

use mirtv_ir::{Function, Name, Reg};

use crate::cpu::AddressSpace;

const INFO: &str = "machineFunctionInfo";
const KEY: &str = "scratchRSrcReg:";
/// What LLVM states until it has chosen. No instruction may name it.
const PLACEHOLDER: &str = "private_rsrc_reg";
/// The last tuple that all three CPUs have starts here.
const LAST_START: usize = 96;

/// The tuple that the function states.
pub(crate) fn descriptor(function: &Function) -> Option<Name> {
    let (_, text) = function.other_keys.iter().find(|(key, _)| key == INFO)?;
    let (_, value) = text.split_once(KEY)?;
    let (_, rest) = value.split_once('$')?;
    let register = rest.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next()?;
    (register != PLACEHOLDER).then(|| register.into())
}

/// States the last tuple that is free, if the function accesses private memory and states none.
pub(crate) fn reserve_descriptor(function: &mut Function) {
    if !accesses_private_memory(function) || descriptor(function).is_some() {
        return;
    }
    let Some(tuple) = free_tuple(function) else { return };
    match function.other_keys.iter_mut().find(|(key, _)| key == INFO) {
        Some((_, text)) => *text = with_descriptor(text, &tuple),
        None => function.other_keys.push((INFO.into(), with_descriptor("", &tuple))),
    }
}

fn accesses_private_memory(function: &Function) -> bool {
    let operands = function.insts().filter(|inst| !inst.memory.is_empty()).flat_map(|inst| inst.reads());
    operands
        .filter_map(|reg| AddressSpace::of(function.reg(reg.vreg()?).ty?))
        .any(|space| space == AddressSpace::Private)
}

fn free_tuple(function: &Function) -> Option<String> {
    let named = function.insts().flat_map(|inst| inst.reads().chain(inst.writes()));
    let used = Vec::from_iter(named.filter_map(|operand| match &operand.reg {
        Reg::Physical(name) => Some(name),
        Reg::Virtual(_) => None,
    }));
    let is_free = |word: &String| !used.iter().any(|name| name.split('_').any(|part| part == word));
    let mut tuples =
        (0..=LAST_START).rev().step_by(4).map(|start| [0, 1, 2, 3].map(|at| format!("sgpr{}", start + at)));
    Some(tuples.find(|words| words.iter().all(is_free))?.join("_"))
}

/// The YAML of `machineFunctionInfo`, with an entry for `tuple`.
fn with_descriptor(info: &str, tuple: &str) -> String {
    if info.contains(KEY) {
        return info.replacen(PLACEHOLDER, tuple, 1);
    }
    let entry = format!("{KEY} '${tuple}'");
    let value = info.split_once(':').map_or("", |(_, value)| value);
    if let Some(entries) = value.trim_start().strip_prefix('{') {
        let separator = if entries.trim_start().starts_with('}') { " " } else { "," };
        return format!("{INFO}: {{ {entry}{separator}{entries}");
    }
    let entries = value.split_once('\n').map_or("", |(_, entries)| entries);
    let first = entries.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let indent = first.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
    format!("{INFO}:\n{indent}{entry}\n{entries}").trim_end().into()
}
