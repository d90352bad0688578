//! The largest IR that is read, beside the limits of `mirtv_ir`.

/// Levels of types or of constants. Deeper input is an error.
pub(crate) const DEPTH: usize = 64;
/// The scalars, vectors and aggregates inside one value. A function with a larger one is not translated.
pub(crate) const PARTS: usize = 4096;
/// Characters in a number. The widest integer has fewer digits.
pub(crate) const DIGITS: usize = 40_000;
/// The instructions, operands and named registers of one translation. A function with more is not translated.
pub(crate) const OPERANDS: usize = 2_000_000;
