//! The words in which a row is described. They are data, and know nothing of what an instruction means.

pub(super) mod access;
pub(super) mod forms;
pub(super) mod operands;
