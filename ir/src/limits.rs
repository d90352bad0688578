//! The largest input that the parser accepts. Each limit is well above anything in LLVM's own tests.

/// Bytes in a file.
pub const FILE_BYTES: usize = 256 << 20;
/// Levels of YAML collections.
pub const YAML_DEPTH: usize = 32;
/// Bits in a type, all lanes together.
pub const TYPE_BITS: u32 = 1 << 17;
/// Lanes in a vector.
pub const LANES: u32 = 4096;
/// Instructions in a function.
pub const INSTRUCTIONS: usize = 1_000_000;
/// The number of a virtual register or of a block.
pub const NUMBER: u32 = 100_000_000;

// What is beyond the limits below is no error. It stays unknown, and nothing is assumed of it.

/// Levels of types, or of the metadata that describes them, in a module's IR.
pub(crate) const IR_DEPTH: usize = 64;
/// Characters in an integer constant. A longer one fits no type, and takes quadratic time to read.
pub(crate) const DIGITS: usize = TYPE_BITS as usize / 3;
/// Entries of a data layout.
pub(crate) const LAYOUT_ENTRIES: usize = 256;
/// Bytes in one constant of the IR.
pub(crate) const CONSTANT_BYTES: usize = 1 << 16;
/// Bytes in all of a module's constants.
pub(crate) const ALL_CONSTANT_BYTES: usize = 4 << 20;
/// Scopes in one list of `!alias.scope` or `!noalias`.
pub(crate) const SCOPES: usize = 256;
