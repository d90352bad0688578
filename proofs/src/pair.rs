//! What one check is about.

use mirtv_ir::Function;
use mirtv_semantics::{Setting, Side};

/// The two functions, and how they are read.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    pub setting: &'a Setting<'a>,
    /// How the target is read.
    pub side: Side,
}
