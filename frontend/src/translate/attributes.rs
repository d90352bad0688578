//! What the attributes of a function or a call say of it as a whole. Those of single values are in `promises.rs`.

use mirtv_ir::{DenormalMode, Denormals, FloatFormat, FloatOptions, HardwareMode};

use super::Result;
use crate::{convention, syntax, unsupported};

/// Refuses a function or a call with an attribute that changes how it is entered or left, or what its operations mean.
pub(super) fn refuse_attributes(module: &syntax::Module, list: &syntax::Attributes) -> Result<()> {
    const NAMES: &[&str] = &[
        "naked",
        "prologue",
        "strictfp",
        "returns_twice",
        "interrupt",
        "no_caller_saved_registers",
        "no_callee_saved_registers",
        "InitialPSInputAddr",
        "amdgpu-32bit-address-high-bits",
    ];
    let is_refused = |it: &&syntax::Attribute| match it.name() {
        "use-soft-float" => it.argument() == "true",
        // SME's modes and state.
        name => NAMES.contains(&name) || name.starts_with("aarch64_"),
    };
    match module.all_attributes(list).find(is_refused) {
        Some(attribute) => unsupported(format!("the attribute {}", attribute.name())),
        None => Ok(()),
    }
}

/// As LLVM's `SIModeRegisterDefaults` has it.
pub(super) fn hardware_mode<'a>(
    function: &syntax::Function,
    floats: FloatOptions,
    attribute: impl Fn(&str) -> Option<&'a str>,
) -> HardwareMode {
    let switch = |name, default| attribute(name).map_or(default, |value| value == "true");
    let kind = |kind| if kind == Denormals::PreserveSign { kind } else { Denormals::Ieee };
    let denormals = |format| {
        let DenormalMode { output, input } = floats.denormals_of(format);
        DenormalMode { output: kind(output), input: kind(input) }
    };
    let mut mode = HardwareMode::default();
    mode.ieee = switch("amdgpu-ieee", !convention::is_shader(&function.prefix));
    mode.dx10_clamp = switch("amdgpu-dx10-clamp", true);
    mode.single = denormals(FloatFormat::Single);
    mode.others = denormals(FloatFormat::Double);
    mode
}
