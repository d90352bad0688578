//! Instructions and their operands.

use num_bigint::BigInt;

use crate::target::{Control, controls};
use crate::{BlockId, FloatFormat, FloatPred, Name, Op, Opcode, Type};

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
        let Operand::Other(text) = self.operands.first().filter(|_| self.opcode.name().starts_with("G_INTRINSIC"))?
        else {
            return None;
        };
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
        (self.0[1] as u128) << 64 | self.0[0] as u128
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

/// What an instruction says of a memory access: `(volatile load (s32) from %ir.p + 4, align 2, addrspace 1)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemOperand {
    pub load: bool,
    pub store: bool,
    pub volatile: bool,
    /// Words before `load` or `store` other than `volatile`, such as `invariant`.
    pub hints: Vec<Name>,
    /// The scope and orderings of an atomic access, as written.
    pub atomic: Option<Name>,
    /// `None` for `unknown-size`.
    pub ty: Option<Type>,
    /// What is accessed, as written: `%ir.p`, `unknown-address`.
    pub base: Option<Name>,
    /// Bytes from `base`.
    pub offset: i64,
    /// The alignment of `base` in bytes. See [`MemOperand::align`].
    pub base_align: u64,
    pub address_space: u32,
    /// Metadata such as `!range !0`, as written.
    pub metadata: Vec<Name>,
}

impl MemOperand {
    pub fn load(ty: Type, align: u64, address_space: u32) -> MemOperand {
        MemOperand { load: true, ty: Some(ty), base_align: align, address_space, ..MemOperand::default() }
    }

    pub fn store(ty: Type, align: u64, address_space: u32) -> MemOperand {
        MemOperand { load: false, store: true, ..MemOperand::load(ty, align, address_space) }
    }

    /// The alignment of the access itself.
    pub fn align(&self) -> u64 {
        1 << (self.base_align | self.offset as u64 | 1 << 63).trailing_zeros()
    }
}

macro_rules! keyword_flags {
    ($(#[$doc:meta])* $name:ident { $($flag:ident $bit:literal $word:literal)* }) => {
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 { $(const $flag = 1 << $bit;)* }
        }

        impl $name {
            /// The words in MIR, in LLVM's order.
            pub fn words(self) -> impl Iterator<Item = &'static str> {
                [$(($name::$flag, $word)),*].into_iter().filter(move |(flag, _)| self.contains(*flag)).map(|(_, word)| word)
            }

            #[doc(hidden)]
            pub fn from_word(word: &str) -> Option<$name> {
                match word { $($word => Some($name::$flag),)* _ => None }
            }
        }
    };
}

keyword_flags! {
    /// The words before an opcode.
    Flags {
        FRAME_SETUP 0 "frame-setup"
        FRAME_DESTROY 1 "frame-destroy"
        NNAN 2 "nnan"
        NINF 3 "ninf"
        NSZ 4 "nsz"
        ARCP 5 "arcp"
        CONTRACT 6 "contract"
        AFN 7 "afn"
        REASSOC 8 "reassoc"
        NUW 9 "nuw"
        NSW 10 "nsw"
        EXACT 11 "exact"
        NOFPEXCEPT 12 "nofpexcept"
        NOMERGE 13 "nomerge"
        UNPREDICTABLE 14 "unpredictable"
        NOCONVERGENT 15 "noconvergent"
        NNEG 16 "nneg"
        DISJOINT 17 "disjoint"
        NUSW 18 "nusw"
        SAMESIGN 19 "samesign"
        INBOUNDS 20 "inbounds"
    }
}

keyword_flags! {
    /// The words before a register. `implicit-def` is `IMPLICIT | DEF`; results left of `=` do not carry `DEF`.
    RegFlags {
        IMPLICIT 0 "implicit"
        DEF 1 "def"
        INTERNAL 2 "internal"
        DEAD 3 "dead"
        KILLED 4 "killed"
        UNDEF 5 "undef"
        EARLY_CLOBBER 6 "early-clobber"
        RENAMABLE 7 "renamable"
        DEBUG_USE 8 "debug-use"
    }
}
