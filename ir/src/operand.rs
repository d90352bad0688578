//! The operands of instructions: registers, constants, predicates and references.

use num_bigint::BigInt;

use crate::{FloatFormat, FloatPred, Name, RegFlags};

/// The `N` of `bb.N`, which need not be the block's position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

/// A virtual register: an index into [`Function::regs`](crate::Function::regs), not the number in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(pub u32);

impl VReg {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    Virtual(VReg),
    /// By name, without the `$`.
    Physical(Name),
}

impl Reg {
    /// Whether this is the physical register `name`, which lacks the `$`.
    #[doc(hidden)]
    pub fn is_physical(&self, name: &str) -> bool {
        matches!(self, Reg::Physical(own) if own == name)
    }
}

/// A register as an instruction names it: `implicit killed %3.sub1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    pub reg: Reg,
    pub sub: Option<Name>,
    pub flags: RegFlags,
    /// The `N` of `(tied-def N)`.
    pub tied: Option<u16>,
}

impl RegOperand {
    /// That of a physical register, without the `$`.
    #[doc(hidden)]
    pub fn physical_name(&self) -> Option<&str> {
        match &self.reg {
            Reg::Physical(name) => Some(name),
            Reg::Virtual(_) => None,
        }
    }

    /// A physical register, named without the `$`.
    pub fn physical(name: impl Into<Name>) -> RegOperand {
        Reg::Physical(name.into()).into()
    }

    pub fn with_flags(self, flags: RegFlags) -> RegOperand {
        RegOperand { flags: self.flags | flags, ..self }
    }

    pub fn with_sub(self, sub: impl Into<Name>) -> RegOperand {
        RegOperand { sub: Some(sub.into()), ..self }
    }

    pub fn vreg(&self) -> Option<VReg> {
        match self.reg {
            Reg::Virtual(vreg) => Some(vreg),
            Reg::Physical(_) => None,
        }
    }
}

impl From<Reg> for RegOperand {
    fn from(reg: Reg) -> Self {
        RegOperand { reg, sub: None, flags: RegFlags::empty(), tied: None }
    }
}

impl From<VReg> for RegOperand {
    fn from(vreg: VReg) -> Self {
        Reg::Virtual(vreg).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    Reg(RegOperand),
    Imm(i64),
    /// A typed constant such as `i128 -1`. The value may be written signed or unsigned; its low `bits` count.
    Const {
        bits: u32,
        value: BigInt,
    },
    Pred(Pred),
    /// `None` is an `undef` lane.
    ShuffleMask(Vec<Option<u32>>),
    /// `%subreg.sub0`, without the prefix.
    SubRegIndex(Name),
    Block(BlockId),
    /// `%stack.0` or `%fixed-stack.0`.
    Stack {
        id: u32,
        fixed: bool,
    },
    /// `%const.0`.
    Pool(u32),
    /// `@name + offset`, without the `@`.
    Global {
        name: Name,
        offset: i64,
    },
    /// A trailer with no effect on values, such as `debug-location !7`.
    Annotation(Name),
    /// Anything else, as it was written.
    Other(Name),
    /// A constant such as `float 1.0`.
    Float {
        format: FloatFormat,
        bits: FloatBits,
    },
    FloatPred(FloatPred),
}

/// The bits of a float constant. As a `u128` they would make every operand larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatBits([u64; 2]);

impl FloatBits {
    pub const fn get(self) -> u128 {
        let FloatBits([low, high]) = self;
        (high as u128) << 64 | low as u128
    }
}

impl Operand {
    /// The constant whose bits are the low ones of `bits`.
    pub fn float(format: FloatFormat, bits: u128) -> Operand {
        let bits = bits & u128::MAX >> (128 - format.bits());
        Operand::Float { format, bits: FloatBits([bits as u64, (bits >> 64) as u64]) }
    }

    pub fn reg(&self) -> Option<&RegOperand> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn vreg(&self) -> Option<VReg> {
        self.reg()?.vreg()
    }

    /// Whether this is the physical register `name`, with any flags.
    #[doc(hidden)]
    pub fn is_physical(&self, name: &str) -> bool {
        self.reg().is_some_and(|operand| operand.reg.is_physical(name))
    }

    pub fn imm(&self) -> Option<i64> {
        match self {
            Operand::Imm(value) => Some(*value),
            _ => None,
        }
    }
}

impl From<RegOperand> for Operand {
    fn from(reg: RegOperand) -> Self {
        Operand::Reg(reg)
    }
}

impl From<VReg> for Operand {
    fn from(vreg: VReg) -> Self {
        Operand::Reg(vreg.into())
    }
}

/// The condition of a `G_ICMP`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pred {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Pred {
    pub const ALL: [Pred; 10] = {
        use Pred::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
    };

    pub const fn name(self) -> &'static str {
        ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"][self as usize]
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Pred::Sgt | Pred::Sge | Pred::Slt | Pred::Sle)
    }
}
