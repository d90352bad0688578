//! Reading the floating-point modes that a pair runs in from its text.

use mirtv_ir::{Flags, FloatFormat, Function, HardwareMode, Inst, Op, Target};

use crate::float::{GrantedFlags, MadeNans, Modes, is_constrained};
use crate::generic::runtime::opcode_of;
use crate::isa::Isa;
use crate::{Result, unsupported};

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
        let is_on_floats = |inst| opcode_of(&target.target, inst).is_some_and(Op::is_float);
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
            grants: GrantedFlags::new(source, target, options.flags),
            has_nsz_on_machine_code: source
                .insts()
                .any(|inst| (inst.flags | options.flags).contains(Flags::NSZ) && inst.is_machine_code()),
        })
    }
}

fn has_float_of_128_bits(function: &Function) -> bool {
    let is_float = |inst: &&Inst| inst.op().is_some_and(Op::is_float);
    let registers = function.insts().filter(is_float).flat_map(|inst| inst.writes().chain(inst.reads()));
    registers.filter_map(|reg| function.reg(reg.vreg()?).ty).any(|ty| ty.element_bits() == 128)
}

/// See [`Modes::target_heeds_signalling`].
fn heeds_signalling(target: &Function, is_ieee: bool) -> Option<bool> {
    use Op::*;
    let mut heeds = is_ieee;
    for op in target.insts().filter_map(|inst| opcode_of(&target.target, inst)) {
        match op {
            FMinNum | FMaxNum | ReduceFMin | ReduceFMax => return None,
            FMinNumIeee | FMaxNumIeee if !is_ieee => return None,
            FCanonicalize | FMinimumNum | FMaximumNum => heeds = false,
            _ => {}
        }
    }
    Some(heeds)
}
