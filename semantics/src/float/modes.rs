//! The modes that a pair of functions runs in.

use mirtv_ir::{DenormalMode, Denormals, Flags, FloatFormat, FloatOptions, Function, HardwareMode, Inst, Op, Target};

use super::MadeNans;
use super::grants::Grants;
use crate::isa::Isa;
use crate::{Result, unsupported};

pub(crate) struct Modes {
    options: FloatOptions,
    hardware: Option<Hardware>,
    /// Whether the source has a constrained operation, and so may run with any direction of rounding.
    pub rounds_dynamically: bool,
    /// A guess at whether what stands for `minnum` in the target gives a NaN for a signalling one. `None` if it is
    /// `minnum` there too.
    pub target_heeds_signalling: Option<bool>,
    /// A guess at whether what stands for `frexp` in the target gives the exponent 0 for what is not finite.
    pub target_zeroes_exponents: bool,
    pub grants: Grants,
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
    /// They are those of the source and of the `llc` that lowered it. The target need not repeat them.
    pub(crate) fn new(machine: &Target, isa: &dyn Isa, source: &Function, target: &Function) -> Result<Modes> {
        let (ours, theirs) = (source.properties, target.properties);
        let options = ours.floats.or(ours.floats_of_llc).or(theirs.floats_of_llc);
        let differs =
            |format: &FloatFormat| theirs.floats.or(options).denormals_of(*format) != options.denormals_of(*format);
        let states_mode = theirs.states_hardware_mode || theirs.hardware_mode != HardwareMode::default();
        let [hardware, other] = [ours, theirs].map(|it| isa.float_hardware(it.hardware_mode));
        let states_other_mode = states_mode && other != hardware;
        if states_other_mode || FloatFormat::ALL.iter().any(differs) || !options.flags.contains(theirs.floats.flags) {
            return unsupported("a target with other floating-point modes than its source");
        }
        if ["powerpc", "ppc"].iter().any(|name| machine.triple().starts_with(name))
            && [source, target].into_iter().any(has_float_of_128_bits)
        {
            return unsupported("a float of 128 bits on PowerPC, which may be a pair of doubles");
        }
        let is_on_floats = |inst| crate::generic::runtime::opcode_of(&target.target, inst).is_some_and(Op::is_float);
        let is_selected = !target.insts().any(|inst| inst.opcode.is_generic() || is_on_floats(inst));
        let made_nans = if is_selected { isa.made_nans() } else { MadeNans::Unknown };
        Ok(Modes {
            made_nans,
            options,
            hardware,
            rounds_dynamically: source.insts().any(|inst| inst.op().is_some_and(is_constrained)),
            target_heeds_signalling: heeds_signalling(target, ours.hardware_mode.ieee)
                .map(|heeds| heeds && made_nans != MadeNans::Canonical),
            target_zeroes_exponents: hardware.is_some() && !target.insts().any(|inst| inst.opcode.name() == "G_FFREXP"),
            grants: Grants::new(source, target, options.flags),
            has_nsz_on_machine_code: source
                .insts()
                .any(|inst| (inst.flags | options.flags).contains(Flags::NSZ) && inst.is_machine_code()),
        })
    }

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

fn has_float_of_128_bits(function: &Function) -> bool {
    let is_float = |inst: &&Inst| inst.op().is_some_and(Op::is_float);
    let registers = function.insts().filter(is_float).flat_map(|inst| inst.writes().chain(inst.reads()));
    registers.filter_map(|reg| function.reg(reg.vreg()?).ty).any(|ty| ty.element_bits() == 128)
}

fn heeds_signalling(target: &Function, is_ieee: bool) -> Option<bool> {
    use Op::*;
    let mut heeds = is_ieee;
    for op in target.insts().filter_map(|inst| crate::generic::runtime::opcode_of(&target.target, inst)) {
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
