//! A function's modes. They stand in its IR attributes, and on AMDGPU also in `machineFunctionInfo`, which `llc` does
//! not derive from those when it reads MIR. The two must agree.

use mirtv_ir::{Arch, DenormalMode, Denormals, FloatFormat, FloatOptions, Function, HardwareMode};

use crate::programs::dice::Dice;

const KEY: &str = "machineFunctionInfo";
const FLUSHING: DenormalMode = DenormalMode { output: Denormals::PreserveSign, input: Denormals::PreserveSign };

/// Makes `function` flush denormals, or on AMDGPU leave the IEEE or the clamp mode.
pub(crate) fn vary(function: &mut Function, dice: &mut dyn Dice) {
    let is_amdgpu = function.target.arch() == Arch::Amdgpu;
    let floats = &mut function.properties.floats;
    let hardware = &mut function.properties.hardware_mode;
    let roll = if is_amdgpu { dice.below(6) } else { 0 };
    match roll {
        0 | 1 => floats.denormals = Some(FLUSHING),
        2 => floats.denormals_of_single = Some(FLUSHING),
        3 => hardware.ieee = false,
        // As in a shader, the only place where an output modifier is folded.
        4 => (floats.denormals, hardware.ieee) = (Some(FLUSHING), false),
        _ => hardware.dx10_clamp = false,
    }
    if is_amdgpu {
        hardware.single = floats.denormals_of(FloatFormat::Single);
        hardware.others = floats.denormals_of(FloatFormat::Double);
        state_hardware_mode(function);
    }
}

/// `function` with no top-level key that it can do without. That of its hardware mode stays.
pub(crate) fn without_other_keys(function: &Function) -> Function {
    let mut function = Function { other_keys: Vec::new(), ..function.clone() };
    state_hardware_mode(&mut function);
    function
}

/// `function` with the default modes, and with no other top-level key.
pub(crate) fn without_modes(function: &Function) -> Function {
    let mut function = Function { other_keys: Vec::new(), ..function.clone() };
    (function.properties.floats, function.properties.hardware_mode) = Default::default();
    function
}

pub(crate) fn has_modes(function: &Function) -> bool {
    has_attributes(function) || function.properties.hardware_mode != HardwareMode::default()
}

pub(crate) fn has_attributes(function: &Function) -> bool {
    function.properties.floats != FloatOptions::default()
}

/// Whether the function says nothing of its modes, so that it may be given any.
pub(crate) fn are_open(function: &Function) -> bool {
    !has_modes(function) && !has_key(function)
}

fn has_key(function: &Function) -> bool {
    function.other_keys.iter().any(|(key, _)| key == KEY)
}

/// Adds the key `machineFunctionInfo`, unless the mode is the default or the key is there.
pub(crate) fn state_hardware_mode(function: &mut Function) {
    let HardwareMode { ieee, dx10_clamp, single, others, .. } = function.properties.hardware_mode;
    let switches = [
        ("ieee", ieee),
        ("dx10-clamp", dx10_clamp),
        ("fp32-input-denormals", single.input == Denormals::Ieee),
        ("fp32-output-denormals", single.output == Denormals::Ieee),
        ("fp64-fp16-input-denormals", others.input == Denormals::Ieee),
        ("fp64-fp16-output-denormals", others.output == Denormals::Ieee),
    ];
    let lines: String =
        switches.iter().filter(|(_, is_on)| !is_on).map(|(name, _)| format!("\n    {name}: false")).collect();
    if !lines.is_empty() && !has_key(function) {
        function.other_keys.push((KEY.into(), format!("{KEY}:\n  mode:{lines}")));
    }
}
