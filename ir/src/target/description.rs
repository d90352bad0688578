//! What is known of an architecture, as data. Each architecture's file is one [`Description`].
//!
//! Names are patterns: `#` stands for a number and `*` for any text. Where several rows fit, the first counts.

use std::ops::RangeInclusive;

use super::Arch;

/// A field that an architecture leaves out has its value in `Description::UNKNOWN`.
pub struct Description {
    pub arch: Arch,
    pub variants: &'static [Variant],
    /// The physical registers that do not overlap. `None` if they are not known.
    pub units: Option<&'static [Unit]>,
    /// Where the units are not known, the registers that read as zero.
    pub zeros: &'static [&'static str],
    /// Other names for units and for parts of them.
    pub views: &'static [View],
    /// Names for several units together, the lowest first.
    pub groups: &'static [(&'static str, &'static [&'static str])],
    /// Whether units, and sub-registers, that are joined by `_` name a tuple.
    pub has_tuples: bool,
    /// Registers that an instruction may name as an implicit use though its meaning does not read them.
    pub ambient: &'static [&'static str],
    /// The names of the register that says which lanes are active, and of its parts.
    pub active_lanes: &'static [&'static str],
    /// The first unit of the register in which instructions find a condition for each lane.
    pub lane_conditions: Option<&'static str>,
    /// The scalar units that every function hands to its callees as it got them, and gets back so.
    pub handed_to_callees: &'static [&'static str],
    /// The register that holds the return address when a function starts.
    pub link: Option<&'static str>,
    pub stack_pointer: Option<&'static str>,
    pub stack_grows_up: bool,
    /// The first is that of a tail call that names none.
    pub masks: &'static [Mask],
    /// The target flags that a callee may have, which only say how it is linked.
    pub callee_flags: &'static [&'static str],
    /// Whether a call has a second operand: the global that its address is said to be, or 0.
    pub names_callee_twice: bool,
    /// Whether each function's frame holds the arguments of its calls, so that no call moves the stack pointer.
    pub reserves_call_frames: bool,
    /// Registers that stand for others, which LLVM chooses after selection.
    pub placeholders: &'static [&'static str],
    /// Keys of `machineFunctionInfo` that name a register which no call changes, though no mask says so.
    pub reserving_keys: &'static [&'static str],
    pub classes: &'static [Class],
    pub sub_registers: &'static [SubRegister],
    pub spaces: &'static [Space],
    /// Words of a memory operand that only tune the access.
    pub memory_hints: &'static [&'static str],
    /// The address space of stack slots.
    pub stack_space: u32,
    /// True in a scalar and in a lane of more than one bit, as `setBooleanContents` and its twin for vectors say.
    pub scalar_true: Option<True>,
    pub vector_true: Option<True>,
    pub control: &'static [(&'static str, Control)],
    /// The machine instructions that are events though they name no memory.
    pub traps: &'static [&'static str],
    pub fences: &'static [&'static str],
    /// Opcodes and intrinsics.
    pub barriers: &'static [&'static str],
    /// The machine instructions that may lead from a jump table to a branch.
    pub table_steps: &'static [(&'static str, TableStep)],
}

impl Description {
    /// An architecture of which nothing is known. The others say how they differ from it.
    pub(super) const UNKNOWN: Description = Description {
        arch: Arch::Other,
        variants: &[],
        units: None,
        zeros: &[],
        views: &[],
        groups: &[],
        has_tuples: false,
        ambient: &[],
        active_lanes: &[],
        lane_conditions: None,
        handed_to_callees: &[],
        link: None,
        stack_pointer: None,
        stack_grows_up: false,
        masks: &[],
        callee_flags: &[],
        names_callee_twice: false,
        reserves_call_frames: false,
        placeholders: &[],
        reserving_keys: &[],
        classes: &[],
        sub_registers: &[],
        spaces: &[Space::new(0..=0).in_memory(0)],
        memory_hints: &[],
        stack_space: 0,
        scalar_true: None,
        vector_true: None,
        control: &[],
        traps: &[],
        fences: &[],
        barriers: &[],
        table_steps: &[],
    };

    pub fn is_fence(&self, opcode: &str) -> bool {
        opcode == "G_FENCE" || self.fences.contains(&opcode)
    }

    pub fn is_trap(&self, opcode: &str) -> bool {
        matches!(opcode, "G_TRAP" | "G_DEBUGTRAP" | "G_UBSANTRAP") || self.traps.contains(&opcode)
    }

    pub fn table_step(&self, opcode: &str) -> Option<TableStep> {
        self.table_steps.iter().find(|(name, _)| *name == opcode).map(|&(_, step)| step)
    }

    /// Whether it branches to blocks that it does not name.
    pub fn is_indirect_branch(&self, opcode: &str) -> bool {
        matches!(opcode, "G_BRJT" | "G_BRINDIRECT") || self.table_step(opcode) == Some(TableStep::Branch)
    }

    pub fn control(&self, opcode: &str) -> Option<&'static Control> {
        self.control.iter().find(|(name, _)| *name == opcode).map(|(_, control)| control)
    }

    pub fn mask(&self, name: &str) -> Option<&'static Mask> {
        self.masks.iter().find(|mask| mask.names.contains(&name))
    }

    pub fn space(&self, number: u32) -> Option<&'static Space> {
        self.spaces.iter().find(|space| space.numbers.contains(&number))
    }
}

/// What the first word of a triple decides.
pub struct Variant {
    pub names: &'static [&'static str],
    pub byte_order: ByteOrder,
    pub pointer_bits: u32,
    /// The width of a general register.
    pub register_bits: u32,
    /// What the stack pointer is aligned to at a call, in bytes, under every ABI of the variant.
    pub stack_align: u64,
}

impl Variant {
    /// Pointers and general registers of `bits`.
    pub(super) const fn new(names: &'static [&'static str], byte_order: ByteOrder, bits: u32) -> Variant {
        Variant { names, byte_order, pointer_bits: bits, register_bits: bits, stack_align: 1 }
    }

    pub(super) const fn stack_align(self, stack_align: u64) -> Variant {
        Variant { stack_align, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// How a boolean of more than one bit says true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum True {
    One,
    AllOnes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits(u32),
    /// [`Variant::register_bits`].
    Register,
    /// The number in the name.
    Numbered,
    /// One bit for each lane of a wave.
    LaneMask,
    Unknown,
}

/// Who shares a register, where several lanes run one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// All lanes see one value. So it is with every register of a CPU.
    Uniform,
    PerLane,
    /// A boolean for each lane.
    LaneBit,
}

/// Which instructions of a CPU can name a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    General,
    /// Those on floats and on vectors.
    Float,
    /// None, but as an implicit operand.
    Special,
}

/// A physical register that overlaps no other unit.
pub struct Unit {
    pub name: &'static str,
    pub width: Width,
    pub role: Role,
    pub bank: Bank,
    pub file: File,
}

impl Unit {
    pub(super) const fn new(name: &'static str, width: Width) -> Unit {
        Unit { name, width, role: Role::General, bank: Bank::Uniform, file: File::General }
    }

    pub(super) const fn file(self, file: File) -> Unit {
        Unit { file, ..self }
    }

    pub(super) const fn role(self, role: Role) -> Unit {
        Unit { role, ..self }
    }

    pub(super) const fn per_lane(self) -> Unit {
        Unit { bank: Bank::PerLane, ..self }
    }
}

/// What a lowering may do to a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    General,
    /// A lowering may change it though its source does not.
    Scratch,
    /// Reads as zero, and ignores writes.
    Zero,
    /// A write is impossible, or changes what other instructions mean. It is not modelled.
    Fixed,
}

/// `bits` bits of `unit`, from bit `low` up.
pub struct View {
    pub name: &'static str,
    pub unit: &'static str,
    pub low: u32,
    pub bits: u32,
    pub rest: Rest,
}

impl View {
    pub(super) const fn low(name: &'static str, unit: &'static str, bits: u32, rest: Rest) -> View {
        View { name, unit, low: 0, bits, rest }
    }
}

/// What a write to part of a unit does to the rest of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    /// The hardware may clear it, but a copy may also be coalesced away. So nothing is known of it afterwards.
    Lost,
}

/// A register bank or class.
pub struct Class {
    pub name: &'static str,
    pub width: Width,
    pub bank: Bank,
    pub file: File,
}

impl Class {
    pub(super) const fn new(name: &'static str, width: Width, bank: Bank) -> Class {
        Class { name, width, bank, file: File::General }
    }

    pub(super) const fn general(name: &'static str, width: Width) -> Class {
        Class::new(name, width, Bank::Uniform)
    }

    pub(super) const fn float(name: &'static str, bits: u32) -> Class {
        Class { file: File::Float, ..Class::general(name, Width::Bits(bits)) }
    }
}

/// A sub-register index. One with a number in its name starts so many times its width above `low`.
pub struct SubRegister {
    pub name: &'static str,
    pub low: u32,
    pub bits: u32,
    /// How many bits above it a write [loses](Rest::Lost).
    pub lost: u32,
}

impl SubRegister {
    pub(super) const fn new(name: &'static str, low: u32, bits: u32) -> SubRegister {
        SubRegister { name, low, bits, lost: 0 }
    }

    /// It starts a register of so many bits, the rest of which the hardware may clear.
    pub(super) const fn losing_rest_of(self, whole: u32) -> SubRegister {
        SubRegister { lost: whole - self.bits, ..self }
    }
}

/// Address spaces that behave alike.
pub struct Space {
    pub numbers: RangeInclusive<u32>,
    /// `None` for those of address space 0.
    pub pointer_bits: Option<u32>,
    /// The low bits of a pointer that offsets and masks change. `None` for all.
    pub index_bits: Option<u32>,
    /// The address space that stands for all that name the same bytes. `None` if accesses are not modelled.
    pub memory: Option<u32>,
    /// Whether one address may name other bytes in each lane.
    pub is_per_lane: bool,
    /// Other address spaces that a pointer can reach, through windows whose places are not known.
    pub windows: &'static [u32],
    /// Whether nothing changes what is read through it while the program runs.
    pub is_constant: bool,
}

impl Space {
    pub(super) const fn new(numbers: RangeInclusive<u32>) -> Space {
        Space {
            numbers,
            pointer_bits: None,
            index_bits: None,
            memory: None,
            is_per_lane: false,
            windows: &[],
            is_constant: false,
        }
    }

    pub(super) const fn bits(self, bits: u32) -> Space {
        Space { pointer_bits: Some(bits), ..self }
    }

    pub(super) const fn index_bits(self, bits: u32) -> Space {
        Space { index_bits: Some(bits), ..self }
    }

    pub(super) const fn constant(self) -> Space {
        Space { is_constant: true, ..self }
    }

    pub(super) const fn in_memory(self, memory: u32) -> Space {
        Space { memory: Some(memory), ..self }
    }
}

/// Patterns, each with the numbers that its `#` takes.
pub(super) type Preserved = &'static [(&'static str, RangeInclusive<u32>)];

/// The registers that a call preserves, beside the stack pointer.
pub struct Mask {
    pub names: &'static [&'static str],
    keeps: Preserved,
    also_keeps: &'static [Preserved],
    /// How the runtime library is called with this mask, if it is.
    pub convention: Option<&'static Convention>,
}

/// Where a function of C has its scalar arguments and results, by the units that hold them.
pub struct Convention {
    pub integers: &'static [&'static str],
    pub integer_results: &'static [&'static str],
    pub floats: &'static [&'static str],
    pub float_results: &'static [&'static str],
    /// The widest float that goes in those. Others go as integers do: in a register, in two, or else by reference.
    pub float_bits: u32,
    /// Whether an integer of 32 bits is sign-extended to fill its register, even an unsigned one.
    pub extends_words: bool,
}

impl Mask {
    pub(super) const fn new(names: &'static [&'static str], keeps: Preserved) -> Mask {
        Mask { names, keeps, also_keeps: &[], convention: None }
    }

    /// One made of lists that several share.
    pub(super) const fn joined(names: &'static [&'static str], lists: &'static [Preserved]) -> Mask {
        Mask { also_keeps: lists, ..Mask::new(names, &[]) }
    }

    pub(super) const fn of(self, convention: &'static Convention) -> Mask {
        Mask { convention: Some(convention), ..self }
    }

    pub fn kept(&self) -> impl Iterator<Item = crate::Name> {
        let all = self.keeps.iter().chain(self.also_keeps.iter().copied().flatten());
        all.flat_map(|(name, numbers)| numbers.clone().map(|number| super::pattern::write(name, number)))
    }
}

/// How an instruction bears on control flow, or on what is observed.
pub enum Control {
    /// Goes to the block that is its only operand.
    Jump,
    /// Calls its first operand, or what its instruction set loads through the first ones.
    Call,
    /// The same, and returns what that does.
    TailCall,
    /// Makes room on the stack for the arguments of a call, as many bytes as its first operand says.
    OpenCallFrame,
    CloseCallFrame,
    Return(Exit, &'static [ReturnOperand]),
    /// Does nothing, whatever its immediate. Tests use it to keep its implicit operands alive.
    Sink,
}

/// What a machine instruction does on the way from a jump table to a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableStep {
    /// Gives the address of the table that each of its operands names, or that an address of X86 does.
    Address,
    /// Gives the high part of that address.
    High,
    /// Adds the low part to it.
    Low,
    /// Adds two registers.
    Sum,
    /// Adds a multiple of its first register to its second.
    ScaledSum,
    /// Loads so many bytes from a register plus 0, or from an address of X86, and extends their sign.
    Load(u32),
    /// Gives the block's address for a table's address, an index and the table.
    Lookup,
    /// Goes to the address in a register, plus 0 if it has an immediate, or to the entry at an address of X86.
    Branch,
}

/// Where a return leaves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Caller,
    /// The code that is linked after a shader.
    Epilog,
    /// Nowhere: the program ends.
    End,
}

/// An explicit operand of a return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReturnOperand {
    /// The register that holds where to go.
    Address,
    /// A number that both functions must agree on, such as the bytes to pop. It is 0 for a return that has none.
    Immediate,
    /// A predicate, which must have this value, that means "always".
    Always(i64),
    /// The `$noreg` beside such a predicate.
    NoRegister,
    /// Any number of registers that hold results.
    Results,
}
