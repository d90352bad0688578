//! Instructions.

use crate::target::{Control, Description, controls};
use crate::{Flags, MemOperand, Op, Opcode, Operand, RegFlags, RegOperand};

/// One instruction: `defs = flags opcode operands :: memory`.
#[derive(Clone, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The registers left of `=`.
    pub defs: Vec<RegOperand>,
    /// Everything right of the opcode: explicit operands, then implicit uses and definitions.
    pub operands: Vec<Operand>,
    pub memory: Vec<MemOperand>,
    /// The line in the file that it was read from, or 0. Not compared.
    pub line: u32,
}

impl PartialEq for Inst {
    fn eq(&self, other: &Self) -> bool {
        (&self.opcode, self.flags, &self.defs, &self.operands, &self.memory)
            == (&other.opcode, other.flags, &other.defs, &other.operands, &other.memory)
    }
}

impl Inst {
    pub fn new(
        opcode: impl Into<Opcode>,
        defs: impl IntoIterator<Item = RegOperand>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Inst {
        Inst {
            opcode: opcode.into(),
            flags: Flags::empty(),
            defs: defs.into_iter().collect(),
            operands: operands.into_iter().collect(),
            memory: Vec::new(),
            line: 0,
        }
    }

    /// The opcode, if it is a row of the table.
    pub fn op(&self) -> Option<Op> {
        match self.opcode {
            Opcode::Known(op) => Some(op),
            Opcode::Other(_) => None,
        }
    }

    /// The operands that the opcode's signature speaks of: no implicit register and no annotation.
    pub fn explicit(&self) -> &[Operand] {
        let is_extra = |operand: &Operand| match operand {
            Operand::Reg(reg) => reg.flags.contains(RegFlags::IMPLICIT),
            Operand::Annotation(_) => true,
            _ => false,
        };
        &self.operands[..self.operands.iter().position(is_extra).unwrap_or(self.operands.len())]
    }

    /// Every register that is read, implicit ones too.
    pub fn reads(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(Operand::reg).filter(|reg| !reg.flags.contains(RegFlags::DEF))
    }

    /// Every register that is written, implicit ones too.
    pub fn writes(&self) -> impl Iterator<Item = &RegOperand> {
        let extra = self.operands.iter().filter_map(Operand::reg).filter(|reg| reg.flags.contains(RegFlags::DEF));
        self.defs.iter().chain(extra)
    }

    /// Whether it is an instruction of some target, and neither generic nor one of LLVM's own, such as `COPY`.
    #[doc(hidden)]
    pub fn is_machine_code(&self) -> bool {
        self.op().is_none() && !self.opcode.is_generic()
    }

    /// The name of the intrinsic that it calls, such as `llvm.amdgcn.if`.
    #[doc(hidden)]
    pub fn intrinsic(&self) -> Option<&str> {
        if !self.opcode.name().starts_with("G_INTRINSIC") {
            return None;
        }
        let Operand::Other(text) = self.operands.first()? else { return None };
        text.strip_prefix("intrinsic(@")?.strip_suffix(')').filter(|name| name.starts_with("llvm."))
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.op(), Some(Op::Phi | Op::MachinePhi))
    }

    /// Whether this is a return, or the end of a program, on a target that we know.
    ///
    /// Where the name is a call on another target, as `BLR` is, an instruction with an operand counts as the call.
    pub fn is_return(&self) -> bool {
        let Opcode::Other(name) = &self.opcode else { return false };
        let may_be_call = || controls(name).any(|control| matches!(control, Control::Call));
        controls(name).any(|control| matches!(control, Control::Return(..)))
            && (self.explicit().is_empty() || !may_be_call())
    }

    /// Whether this only describes the program to a debugger.
    pub fn is_debug(&self) -> bool {
        const NAMES: &[&str] = &["DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"];
        matches!(&self.opcode, Opcode::Other(name) if NAMES.contains(&name.as_str())) && self.writes().next().is_none()
    }
}

impl Description {
    /// Whether the lanes of a group wait for each other at `inst`.
    pub fn is_barrier(&self, inst: &Inst) -> bool {
        self.barriers.contains(&inst.intrinsic().unwrap_or(inst.opcode.name()))
    }
}
