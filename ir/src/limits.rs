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
