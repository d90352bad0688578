//! The words for an instruction that cannot be run: the opcode first, then the part of it that is not modelled.

use mirtv_ir::{Arch, Inst, Operand};

use super::Machine;
use crate::Halt;

impl Machine<'_> {
    pub(super) fn named(&self, inst: &Inst, halt: Halt) -> Halt {
        let why = match halt {
            Halt::CannotCut(_) | Halt::Exhausted => return halt,
            Halt::UnknownOpcode => return self.unknown(inst),
            Halt::Unsupported(why) => why,
        };
        // Selected code opens with copies, and it is not those that the user lacks.
        let only_moves = inst.op().is_some() && !inst.opcode.is_generic();
        match self.function.insts().find(|other| only_moves && self.is_unknown_machine_code(other)) {
            Some(other) => self.unknown(other),
            None => Halt::Unsupported(format!("{}: {why}", inst.opcode)),
        }
    }

    fn is_unknown_machine_code(&self, inst: &Inst) -> bool {
        let setting = self.config.setting;
        let is_machine_code = inst.op().is_none() && !inst.opcode.is_generic() && !inst.is_debug();
        is_machine_code
            && setting.control(inst).is_none()
            && matches!(setting.isa.decode(inst), Err(Halt::UnknownOpcode))
    }

    fn unknown(&self, inst: &Inst) -> Halt {
        let has_machine_code = matches!(self.config.setting.description.arch, Arch::Amdgpu | Arch::RiscV);
        let why = match inst.operands.iter().find_map(intrinsic) {
            Some(name) => format!("the intrinsic {name} is not modelled"),
            None if inst.opcode.is_generic() || has_machine_code || inst.opcode.name().starts_with("ADJCALLSTACK") => {
                "this opcode is not modelled".to_owned()
            }
            None => "this target's machine instructions are not modelled; stop before instruction-select".to_owned(),
        };
        Halt::Unsupported(format!("{}: {why}", inst.opcode))
    }
}

fn intrinsic(operand: &Operand) -> Option<&str> {
    let Operand::Other(text) = operand else { return None };
    text.strip_prefix("intrinsic(@")?.strip_suffix(')')
}
