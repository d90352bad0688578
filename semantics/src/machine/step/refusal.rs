//! The words for an instruction that cannot be run: the opcode first, then the part of it that is not modelled.

use mirtv_ir::{Inst, Operand};

use crate::Halt;
use crate::machine::Machine;

impl Machine<'_> {
    pub(in crate::machine) fn with_opcode(&self, inst: &Inst, halt: Halt) -> Halt {
        let why = match halt {
            Halt::CannotCut(_) | Halt::Exhausted => return halt,
            Halt::UnknownOpcode => return self.unknown(inst),
            Halt::Unsupported(why) => why,
        };
        // Selected code opens with copies, and it is not those that the user lacks.
        let only_moves = inst.op().is_some() && !inst.opcode.is_generic();
        let lacking = only_moves.then(|| self.function.insts().find(|other| self.is_unknown_machine_code(other)));
        match lacking.flatten() {
            Some(other) => self.unknown(other),
            None => Halt::Unsupported(format!("{}: {why}{}", inst.opcode, self.way_out())),
        }
    }

    fn is_unknown_machine_code(&self, inst: &Inst) -> bool {
        let setting = self.config.setting;
        inst.is_machine_code()
            && !inst.is_debug()
            && !crate::generic::is_named(inst)
            && setting.control(inst).is_none()
            && matches!(setting.isa.decode(inst), Err(Halt::UnknownOpcode))
    }

    fn unknown(&self, inst: &Inst) -> Halt {
        let what = match inst.operands.iter().find_map(intrinsic) {
            Some(name) => format!("the intrinsic {name}"),
            None => "this opcode".into(),
        };
        Halt::Unsupported(format!("{}: {what} is not modelled{}", inst.opcode, self.way_out()))
    }

    /// What to do about selected code of a target whose machine instructions are not modelled at all.
    fn way_out(&self) -> &'static str {
        let has_machine_code = self.config.setting.isa.has_machine_code();
        let is_selected = self.function.regs.iter().any(|reg| reg.class.is_some())
            && !self.function.insts().any(|inst| inst.opcode.is_generic());
        if is_selected && !has_machine_code { "; on this target, stop before instruction-select" } else { "" }
    }
}

fn intrinsic(operand: &Operand) -> Option<&str> {
    let Operand::Other(text) = operand else { return None };
    text.strip_prefix("intrinsic(@")?.strip_suffix(')')
}
