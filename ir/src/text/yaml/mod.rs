//! The YAML layer.
//!
//! What is large in a file, the IR and each body, stands in `|` blocks. Those are cut out by their indentation and read
//! in place. Only the keys around them go through a YAML parser, which is strict where LLVM's is not: what it refuses
//! is rewritten as standard YAML and read once more.

mod dialect;
mod excerpt;
mod layout;
mod node;
mod reader;
mod scalar;

pub(super) use dialect::standard_form;
pub(super) use excerpt::{Excerpt, is_blank};
pub(super) use layout::{documents, module};
pub(super) use node::Node;
pub(super) use reader::Reader;
pub(super) use scalar::Scalar;
