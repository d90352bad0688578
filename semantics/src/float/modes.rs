//! The modes that a pair of functions runs in.

use mirtv_ir::{DenormalMode, Denormals, Flags, FloatFormat, FloatOptions, Function, HardwareMode, Inst, Op};

use crate::isa::Isa;
use crate::{Result, unsupported};

pub(crate) struct Modes {
    options: FloatOptions,
    /// Only AMDGPU states its own.
    hardware: Option<HardwareMode>,
    /// Whether the source has a constrained operation, and so may run with any direction of rounding.
    pub rounds_dynamically: bool,
    /// Whether the source has a reduction whose order is free.
    pub reorders: bool,
    /// A guess at whether what stands for `minnum` in the target gives a NaN for a signalling one. `None` if it is
    /// `minnum` there too.
    pub target_heeds_signalling: Option<bool>,
    /// All the flags that generic instructions of the source have, and of the target.
    pub flags_of_source: Flags,
    pub flags_of_target: Flags,
    /// Whether the source has machine code that `nsz` stands on. That has no effect, but LLVM's folds heed it.
    pub has_nsz_on_machine_code: bool,
}

impl Modes {
    /// They are those of the source and of the `llc` that lowered it. The target need not repeat them.
    pub(crate) fn new(isa: &dyn Isa, source: &Function, target: &Function) -> Result<Modes> {
        let (ours, theirs) = (source.properties, target.properties);
        let options = ours.floats.or(ours.floats_of_llc).or(theirs.floats_of_llc);
        let differs =
            |format: &FloatFormat| theirs.floats.or(options).denormals_of(*format) != options.denormals_of(*format);
        let states_other_mode = ![HardwareMode::default(), ours.hardware_mode].contains(&theirs.hardware_mode);
        if states_other_mode || FloatFormat::ALL.iter().any(differs) {
            return unsupported("a target with other floating-point modes than its source");
        }
        let flags = |function: &Function| -> Flags {
            function
                .insts()
                .filter(|inst| !inst.flags.is_empty() && inst.opcode.is_generic())
                .map(|inst| inst.flags)
                .collect()
        };
        Ok(Modes {
            options,
            hardware: isa.float_mode(ours.hardware_mode),
            rounds_dynamically: source.insts().any(|inst| inst.op().is_some_and(is_constrained)),
            reorders: source.insts().any(|inst| matches!(inst.op(), Some(Op::ReduceFAdd | Op::ReduceFMul))),
            target_heeds_signalling: heeds_signalling(target, ours.hardware_mode.ieee),
            flags_of_source: flags(source) | options.flags,
            flags_of_target: flags(target),
            has_nsz_on_machine_code: source.insts().any(|inst| {
                inst.op().is_none() && !inst.opcode.is_generic() && (inst.flags | options.flags).contains(Flags::NSZ)
            }),
        })
    }

    /// The fast-math flags that the function gives to every float instruction.
    pub(crate) fn flags(&self) -> Flags {
        self.options.flags
    }

    /// AMDGPU's IEEE bit, without which a signalling NaN is as a quiet one. Other machines have it always.
    pub(crate) fn is_ieee(&self) -> bool {
        self.hardware.is_none_or(|mode| mode.ieee)
    }

    /// AMDGPU's DX10_CLAMP bit, with which a NaN is clamped to zero.
    pub(crate) fn clamps_nans(&self) -> bool {
        self.hardware.is_some_and(|mode| mode.dx10_clamp)
    }

    /// What the function's attributes say.
    pub(crate) fn stated_denormals(&self, format: FloatFormat) -> DenormalMode {
        self.options.denormals_of(format)
    }

    /// What the machine does. `machineFunctionInfo` has no word for a dynamic mode.
    pub(crate) fn denormals(&self, format: FloatFormat) -> DenormalMode {
        let stated = self.stated_denormals(format);
        let Some(hardware) = self.hardware else { return stated };
        let own = if format == FloatFormat::Single { hardware.single } else { hardware.others };
        let unless_dynamic = |own, stated| if stated == Denormals::Dynamic { stated } else { own };
        DenormalMode {
            output: unless_dynamic(own.output, stated.output),
            input: unless_dynamic(own.input, stated.input),
        }
    }

    /// Whether a dynamic mode may flush to +0. AMDGPU always keeps the sign.
    pub(crate) fn may_drop_signs(&self) -> bool {
        self.hardware.is_none()
    }
}

fn heeds_signalling(target: &Function, is_ieee: bool) -> Option<bool> {
    use Op::*;
    let mut heeds = is_ieee;
    for op in target.insts().filter_map(Inst::op) {
        match op {
            FMinNum | FMaxNum | ReduceFMin | ReduceFMax => return None,
            FMinNumIeee | FMaxNumIeee if !is_ieee => return None,
            FCanonicalize | FMinimumNum | FMaximumNum => heeds = false,
            _ => {}
        }
    }
    Some(heeds)
}

pub(crate) fn is_constrained(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        StrictFAdd | StrictFSub | StrictFMul | StrictFDiv | StrictFRem | StrictFma | StrictFSqrt | StrictFLdexp
    )
}
