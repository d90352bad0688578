//! What the text says of a register: its type, width, bank and definition. Asking this consumes no operand.

use mirtv_ir::target::{Bank, Field, File, Piece};
use mirtv_ir::{Inst, Reg, RegOperand, Type, VReg};

use super::Step;
use crate::{OrUnsupported, Result, unsupported};

impl<'a> Step<'_, 'a> {
    pub(crate) fn type_of(&self, reg: &RegOperand) -> Option<Type> {
        self.function().reg(reg.vreg()?).ty.filter(|_| reg.sub.is_none())
    }

    /// A register's type; for one with none, a scalar of its width.
    pub(crate) fn shape(&self, reg: &RegOperand) -> Result<Type> {
        match self.type_of(reg) {
            Some(ty) if ty.is_scalable() => unsupported("a scalable vector"),
            Some(ty) => Ok(ty),
            None => self.width_of(reg)?.map(Type::scalar).or_unsupported("a register of unknown width"),
        }
    }

    /// `None` for an opaque register.
    pub(crate) fn width_of(&self, reg: &RegOperand) -> Result<Option<u32>> {
        match (&reg.reg, &reg.sub) {
            (_, Some(sub)) => Ok(Some(self.sub_register(sub)?.bits)),
            (Reg::Physical(name), _) => Ok(self.setting().layout(name)?.width()),
            (Reg::Virtual(vreg), _) => self.whole_width(*vreg).map(Some),
        }
    }

    pub(super) fn whole_width(&self, vreg: VReg) -> Result<u32> {
        let info = self.function().reg(vreg);
        match (info.ty, &info.class) {
            (Some(ty), _) if ty.is_scalable() => unsupported("a scalable vector"),
            (Some(ty), _) => Ok(ty.bits()),
            (None, Some(class)) => {
                self.class_width(vreg).or_unsupported(format_args!("the register class {class} is not modelled"))
            }
            (None, None) => unsupported("a register with no type or class"),
        }
    }

    /// `None` for a register that has only a bank, or a class that is not described.
    pub(crate) fn class_width(&self, vreg: VReg) -> Option<u32> {
        self.class_of(vreg)?.1
    }

    fn class_of(&self, vreg: VReg) -> Option<(Bank, Option<u32>)> {
        self.machine.uses[vreg.index()].class
    }

    pub(crate) fn sub_register(&self, name: &str) -> Result<Field> {
        self.setting().registers.sub_register(name).or_unsupported(format_args!("the sub-register {name}"))
    }

    /// How many bits above a sub-register the hardware may clear when it is written.
    pub(crate) fn lost_above(&self, name: &str) -> u32 {
        self.setting().registers.lost_above(name)
    }

    /// The only instruction that writes the register, if there is just one.
    pub(crate) fn definition(&self, vreg: VReg) -> Option<&'a Inst> {
        self.machine.uses[vreg.index()].only_definition()
    }

    /// `None` before bank selection.
    pub(crate) fn bank(&self, reg: &RegOperand) -> Option<Bank> {
        self.machine.bank(reg)
    }

    /// `None` for a virtual register with no class that is described.
    pub(crate) fn file_of(&self, reg: &RegOperand) -> Option<File> {
        let registers = self.setting().registers;
        match &reg.reg {
            Reg::Physical(name) => registers.file_of_unit(&self.setting().layout(name).ok()?.pieces[0].unit),
            Reg::Virtual(vreg) => registers.file_of_class(self.function().reg(*vreg).class.as_deref()?),
        }
    }

    /// Where a physical register lies, if that is in one unit.
    pub(in crate::machine) fn piece_of(&self, reg: &RegOperand) -> Option<Piece> {
        let Reg::Physical(name) = &reg.reg else { return None };
        let mut pieces = self.setting().layout(name).ok()?.pieces;
        pieces.pop().filter(|_| pieces.is_empty())
    }

    /// Whether all lanes share the register.
    pub(crate) fn is_uniform(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::Uniform)
    }

    /// Whether the register is a lane mask of which we keep only this lane's bit.
    pub(crate) fn is_lane_bit(&self, reg: &RegOperand) -> bool {
        self.bank(reg) == Some(Bank::LaneBit)
    }

    /// Where lanes may or may not share a register, its class must be known.
    pub(super) fn check_class(&self, vreg: VReg) -> Result<()> {
        match &self.function().reg(vreg).class {
            Some(class) if self.isa().lanes() > 1 && self.class_of(vreg).is_none() => {
                unsupported(format!("the register class {class} is not modelled"))
            }
            _ => Ok(()),
        }
    }
}
