//! What the text of a pair says against running it.

use mirtv_ir::target::Control;
use mirtv_ir::{Arch, DenormalMode, Function, Inst, MemOperand, Name, Operand, global_name};

use super::Alarm;

/// The error says why the pair is not run.
pub(super) fn check(alarm: &Alarm) -> Result<(), String> {
    let Alarm { source, target, globals, .. } = alarm;
    if !matches!(source.target.arch(), Arch::AArch64 | Arch::RiscV | Arch::X86) {
        return Err(format!("code for {} cannot be run here", source.target.triple()));
    }
    let control = |inst: &Inst| source.target.description().control(inst.opcode.name());
    let is_call = |inst: &Inst| matches!(control(inst), Some(Control::Call | Control::TailCall));
    if source.insts().chain(target.insts()).any(is_call) {
        return Err("it makes a call".into());
    }
    if named_globals(source).any(|name| globals.get(&name).is_some_and(|global| global.is_thread_local)) {
        return Err("it uses a thread-local variable".into());
    }
    let options = [source, target].map(|it| [it.properties.floats, it.properties.floats_of_llc]);
    let mut modes = options.as_flattened().iter().flat_map(|options| [options.denormals, options.denormals_of_single]);
    if modes.any(|mode| mode.is_some_and(|mode| mode != DenormalMode::default())) {
        return Err("it needs a processor that is set to flush denormals".into());
    }
    Ok(())
}

/// Whether a pass may hoist a load from memory that the source's run does not touch.
pub(super) fn may_load_early(source: &Function) -> bool {
    let is_on_stack = |access: &MemOperand| access.base.as_ref().is_some_and(|base| base.contains("stack."));
    let is_promised = |access: &MemOperand| access.hints.iter().any(|hint| hint == "dereferenceable");
    source.insts().flat_map(|inst| &inst.memory).any(|access| is_promised(access) && !is_on_stack(access))
}

pub(super) fn has_volatile_access(source: &Function) -> bool {
    source.insts().flat_map(|inst| &inst.memory).any(|access| access.volatile)
}

pub(super) fn named_globals(function: &Function) -> impl Iterator<Item = Name> {
    function.insts().flat_map(|inst| &inst.operands).filter_map(|operand| match operand {
        Operand::Global { name, .. } => Some(global_name(name)),
        _ => None,
    })
}
