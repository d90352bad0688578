//! What the passes know of the machine: its generations, register banks and register sizes.

use mirtv_ir::{Reg, RegInfo, RegOperand, Type};

pub(crate) const S1: Type = Type::scalar(1);
pub(crate) const S16: Type = Type::scalar(16);
pub(crate) const S32: Type = Type::scalar(32);
pub(crate) const S64: Type = Type::scalar(64);
pub(crate) const V2S16: Type = Type::vector(2, S16);

/// The type with s16 in place of `bf16`.
pub(crate) fn without_bfloat(ty: Type) -> Type {
    if ty.element() == Type::BFLOAT { ty.with_element(S16) } else { ty }
}

/// The class of a lane mask: all three CPUs run 64 lanes.
pub(crate) const LANE_MASK: &str = "sreg_64_xexec";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu {
    pub(crate) name: &'static str,
    generation: u8,
    #[cfg(feature = "planted")]
    pub(crate) bug: Option<crate::planted::Bug>,
}

impl Cpu {
    pub(crate) const NAMES: [&str; 3] = ["tahiti", "fiji", "gfx900"];

    pub(crate) fn from_name(name: &str) -> Option<Cpu> {
        let (name, generation) = Cpu::NAMES.into_iter().zip([6, 8, 9]).find(|(known, _)| *known == name)?;
        Some(Cpu {
            name,
            generation,
            #[cfg(feature = "planted")]
            bug: None,
        })
    }

    /// 16-bit vector instructions, 64-bit scalar equality, flat and 96-bit memory accesses, 64-bit shifts in `REV`
    /// form, and roundings of doubles.
    pub(crate) fn has_gfx8(self) -> bool {
        self.generation >= 8
    }

    /// Packed 16-bit instructions, the scalar high multiply, a vector add with no carry, and `GLOBAL_` accesses.
    pub(crate) fn has_gfx9(self) -> bool {
        self.generation >= 9
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    /// One value for the whole wave.
    Sgpr,
    /// A value for each lane.
    Vgpr,
    /// A boolean for each lane, as one bit of a mask.
    Vcc,
}

impl Bank {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Bank::Sgpr => "sgpr",
            Bank::Vgpr => "vgpr",
            Bank::Vcc => "vcc",
        }
    }

    /// The bank that a register is in, or that its class belongs to.
    pub(crate) fn of(info: &RegInfo) -> Option<Bank> {
        match info.class.as_deref()? {
            "vcc" => Some(Bank::Vcc),
            LANE_MASK if info.ty.is_none_or(|ty| ty == S1) => Some(Bank::Vcc),
            class if class.starts_with("sgpr") || class.starts_with("sreg") => Some(Bank::Sgpr),
            class if class.starts_with("vgpr") || class.starts_with("vreg") => Some(Bank::Vgpr),
            _ => None,
        }
    }

    /// Where a value lives that may differ between lanes.
    pub(crate) fn of_divergent(ty: Type) -> Bank {
        if ty == S1 { Bank::Vcc } else { Bank::Vgpr }
    }

    /// The class that holds `bits` bits in this bank.
    pub(crate) fn class(self, bits: u32) -> mirtv_ir::Name {
        match (self, bits) {
            (Bank::Vcc, _) => LANE_MASK.into(),
            (Bank::Sgpr, ..=32) => "sreg_32".into(),
            (Bank::Sgpr, 64) => "sreg_64".into(),
            (Bank::Sgpr, _) => format!("sgpr_{bits}").into(),
            (Bank::Vgpr, ..=32) => "vgpr_32".into(),
            (Bank::Vgpr, _) => format!("vreg_{bits}").into(),
        }
    }
}

/// The address spaces that the passes tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressSpace {
    Flat,
    Global,
    /// The selector has no instructions for it.
    Region,
    Local,
    Constant,
    Private,
}

impl AddressSpace {
    pub(crate) fn of(pointer: Type) -> Option<AddressSpace> {
        Some(match pointer.address_space()? {
            0 => AddressSpace::Flat,
            1 => AddressSpace::Global,
            2 => AddressSpace::Region,
            3 => AddressSpace::Local,
            4 => AddressSpace::Constant,
            5 => AddressSpace::Private,
            _ => return None,
        })
    }
}

/// The width of the smallest register tuple that holds `bits` bits.
pub(crate) fn register_bits(bits: u32) -> Option<u32> {
    match bits {
        ..=384 => Some(bits.next_multiple_of(32)),
        385..=1024 => Some(bits.next_power_of_two()),
        _ => None,
    }
}

/// Whether some register tuple has just the width of `ty`.
pub(crate) fn fills_register(ty: Type) -> bool {
    register_bits(ty.bits()) == Some(ty.bits())
}

/// The bank and width of a physical tuple such as `$vgpr0_vgpr1`. Special registers have none.
pub(crate) fn tuple(operand: &RegOperand) -> Option<(Bank, u32)> {
    let Reg::Physical(name) = &operand.reg else { return None };
    let is_in = |bank: Bank| {
        name.split('_').all(|word| word.strip_prefix(bank.name()).is_some_and(|number| number.parse::<u8>().is_ok()))
    };
    let bank = [Bank::Vgpr, Bank::Sgpr].into_iter().find(|&bank| is_in(bank))?;
    Some((bank, 32 * name.split('_').count() as u32))
}
