//! The modes that a pair of functions runs in.

use mirtv_ir::{DenormalMode, Denormals, Flags, FloatFormat, FloatOptions, HardwareMode, Op};

use super::MadeNans;
use super::grants::GrantedFlags;

pub(crate) struct Modes {
    pub options: FloatOptions,
    pub hardware: Option<Hardware>,
    /// Whether the source has a constrained operation, and so may run with any direction of rounding.
    pub rounds_dynamically: bool,
    /// A guess at whether what stands for `minnum` in the target gives a NaN for a signalling one. `None` if it is
    /// `minnum` there too.
    pub target_heeds_signalling: Option<bool>,
    /// A guess at whether what stands for `frexp` in the target gives the exponent 0 for what is not finite.
    pub target_zeroes_exponents: bool,
    pub grants: GrantedFlags,
    /// Generic code may yet be folded, or become a call. So this is known only of a target that has none on floats.
    pub made_nans: MadeNans,
    /// Whether the source has machine code that `nsz` stands on. That has no effect, but LLVM's folds heed it.
    pub has_nsz_on_machine_code: bool,
}

/// A machine whose mode each function states, as on AMDGPU. Its minima order the two zeros.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Hardware {
    pub mode: HardwareMode,
    /// Whether the mode bears on these.
    pub flushes_halves: bool,
    pub flushes_in_extremes: bool,
}

impl Modes {
    /// The fast-math flags that the function gives to every float instruction.
    pub(crate) fn flags(&self) -> Flags {
        self.options.flags
    }

    /// AMDGPU's IEEE bit, without which a signalling NaN is as a quiet one. Other machines have it always.
    pub(crate) fn is_ieee(&self) -> bool {
        self.hardware.is_none_or(|hardware| hardware.mode.ieee)
    }

    /// AMDGPU's DX10_CLAMP bit, with which a NaN is clamped to zero.
    pub(crate) fn clamps_nans(&self) -> bool {
        self.hardware.is_some_and(|hardware| hardware.mode.dx10_clamp)
    }

    /// What the function's attributes say.
    pub(crate) fn stated_denormals(&self, format: FloatFormat) -> DenormalMode {
        self.options.denormals_of(format)
    }

    /// What the machine does. `machineFunctionInfo` has no word for a dynamic mode.
    pub(crate) fn denormals(&self, format: FloatFormat) -> DenormalMode {
        let stated = self.stated_denormals(format);
        let Some(hardware) = self.hardware else { return stated };
        let own = match format {
            FloatFormat::Half if !hardware.flushes_halves => return DenormalMode::default(),
            FloatFormat::Single => hardware.mode.single,
            _ => hardware.mode.others,
        };
        let unless_dynamic = |own, stated| if stated == Denormals::Dynamic { stated } else { own };
        DenormalMode {
            output: unless_dynamic(own.output, stated.output),
            input: unless_dynamic(own.input, stated.input),
        }
    }

    /// Whether the format's dynamic mode may differ from that of the others.
    pub(crate) fn has_own_mode(&self, format: FloatFormat) -> bool {
        format == FloatFormat::Single && (self.hardware.is_some() || self.options.denormals_of_single.is_some())
    }

    pub(crate) fn flushes_in_extremes(&self) -> bool {
        self.hardware.is_none_or(|hardware| hardware.flushes_in_extremes)
    }

    pub(crate) fn orders_zeros(&self) -> bool {
        self.hardware.is_some()
    }

    /// Whether a dynamic mode may flush to +0. AMDGPU always keeps the sign.
    pub(crate) fn may_drop_signs(&self) -> bool {
        self.hardware.is_none()
    }
}

pub(crate) fn is_constrained(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        StrictFAdd | StrictFSub | StrictFMul | StrictFDiv | StrictFRem | StrictFma | StrictFSqrt | StrictFLdexp
    )
}
