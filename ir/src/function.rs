//! Files, functions and blocks.

use crate::{
    BlockId, Content, Flags, FloatOptions, HardwareMode, Inst, Name, Operand, RangeDigest, Target, Type, VReg,
};

/// A `.mir` file. `to_string` prints it for `llc`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// The LLVM IR that opens the file, without its indentation.
    pub ir: Option<String>,
    pub functions: Vec<Function>,
}

impl Module {
    /// A file with no IR, for which `llc` takes the target from its arguments.
    pub fn new(functions: Vec<Function>) -> Module {
        Module { ir: None, functions }
    }
}

/// A machine function. `to_string` prints its YAML document.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    /// What the parser was told about the target, else what the file says.
    pub target: Target,
    pub properties: Properties,
    /// Indexed by [`VReg`]. May hold registers that no instruction names.
    pub regs: Vec<RegInfo>,
    /// In layout order: a block with no branch falls into the next.
    pub blocks: Vec<Block>,
    pub stack: Vec<StackObject>,
    pub pool: Vec<PoolEntry>,
    /// The document's other top-level keys, each with its whole text, kept for `llc`.
    pub other_keys: Vec<(Name, String)>,
}

/// How far a function has been lowered, and how its floats behave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    pub legalized: bool,
    pub reg_bank_selected: bool,
    pub selected: bool,
    pub failed_isel: bool,
    pub tracks_reg_liveness: bool,
    /// From the function's attributes in the file's IR.
    pub floats: FloatOptions,
    /// From the arguments of the `llc` that made this function. No file states them.
    pub floats_of_llc: FloatOptions,
    /// Read from `machineFunctionInfo`, which stays among the other keys and is printed from there.
    pub hardware_mode: HardwareMode,
    /// Whether the file has a `mode` there, which may be the default one.
    #[doc(hidden)]
    pub states_hardware_mode: bool,
    /// For a function with a `!range`, what the numbers of such nodes mean in its own file.
    #[doc(hidden)]
    pub range_digest: RangeDigest,
    /// Whether it was read from LLVM IR, and so has a caller that sees only its results, its memory and its events.
    #[doc(hidden)]
    pub is_from_ir: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegInfo {
    /// What follows the `%`: a number or a word. `None` takes a free number when printed.
    pub name: Option<Name>,
    /// `None` once the register is selected.
    pub ty: Option<Type>,
    /// The register bank or class; `None` is `_`.
    pub class: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub id: BlockId,
    /// The rest of the label, as written: `.entry (align 4)`.
    pub label: String,
    /// The `successors:` list with its weights. `None` leaves it to `llc` to derive them from the branches.
    pub successors: Option<Vec<(BlockId, Option<u32>)>>,
    /// Physical registers, without the `$`.
    pub liveins: Vec<Name>,
    pub insts: Vec<Inst>,
}

/// An entry of `stack:` or `fixedStack:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StackObject {
    pub id: u32,
    /// Whether it lies in the caller's frame, at `offset`.
    pub fixed: bool,
    pub offset: i64,
    /// In bytes; 0 for an object of variable size.
    pub size: u64,
    pub align: u64,
    /// The entry's other keys and values, kept for `llc`.
    pub other: Vec<(Name, Name)>,
}

/// An entry of `constants:`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolEntry {
    pub id: u32,
    /// An LLVM IR constant, such as `<2 x i32> <i32 1, i32 2>`.
    pub value: String,
    pub align: Option<u64>,
}

impl PoolEntry {
    /// `None` unless the constant's bytes lie in places that no target's data layout changes.
    #[doc(hidden)]
    pub fn content(&self) -> Option<Content> {
        Content::under_any_layout(&self.value)
    }
}

impl Function {
    /// A function of one empty block.
    pub fn new(name: impl Into<String>, target: Target) -> Function {
        Function { name: name.into(), target, blocks: vec![Block::default()], ..Function::default() }
    }

    /// Adds a generic register with no bank.
    pub fn new_reg(&mut self, ty: Type) -> VReg {
        self.add_reg(RegInfo { name: None, ty: Some(ty), class: None })
    }

    pub fn add_reg(&mut self, info: RegInfo) -> VReg {
        self.regs.push(info);
        VReg(self.regs.len() as u32 - 1)
    }

    pub fn reg(&self, vreg: VReg) -> &RegInfo {
        &self.regs[vreg.index()]
    }

    pub(crate) fn reg_mut(&mut self, vreg: VReg) -> &mut RegInfo {
        &mut self.regs[vreg.index()]
    }

    /// Every instruction, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Whether a generic instruction has a flag that makes its result poison when it does not hold.
    pub fn has_poison_flags(&self) -> bool {
        self.insts().any(|inst| inst.op().is_some() && inst.flags.intersects(Flags::POISON))
    }

    #[must_use]
    pub fn without_poison_flags(&self) -> Function {
        let mut function = self.clone();
        function.blocks.iter_mut().flat_map(|block| &mut block.insts).for_each(|inst| inst.flags -= Flags::POISON);
        function
    }

    /// The globals that its operands name, each as often as it is named.
    #[doc(hidden)]
    pub fn named_globals(&self) -> impl Iterator<Item = Name> {
        self.insts().flat_map(|inst| &inst.operands).filter_map(Operand::named_global).map(|(name, _)| name)
    }

    /// Removes the instructions and locations that only a debugger reads.
    pub fn strip_debug_info(&mut self) {
        let is_location = |it: &Operand| matches!(it, Operand::Annotation(text) if text.starts_with("debug-location"));
        for block in &mut self.blocks {
            block.insts.retain(|inst| !inst.is_debug());
            for inst in &mut block.insts {
                inst.operands.retain(|operand| !is_location(operand));
            }
        }
    }
}
