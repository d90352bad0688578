//! LLVM's `.mir` text, in and out.

mod body;
mod document;
mod ir_module;
mod memory;
mod operand;
mod print;
mod scan;
mod yaml;

use rayon::prelude::*;

use crate::{Error, Module, Target, limits};
use ir_module::Declarations;

/// Reads a `.mir` file. What `target` states overrides what the file says.
///
/// An instruction or operand that is not known is kept as text. Types and SSA form are left to [`verify`](crate::verify).
pub fn parse(text: &str, target: &Target) -> Result<Module, Error> {
    if text.len() > limits::FILE_BYTES {
        return Err(Error::on_line(0, format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    let mut documents = yaml::split(text.strip_prefix('\u{feff}').unwrap_or(text));
    let ir = match documents.first() {
        Some(first) if first.is_block_scalar() => Some(documents.remove(0).read_text()?),
        _ => None,
    };
    let declarations = Declarations::read(ir.as_deref().unwrap_or(""));
    let read = |document: &yaml::Document| document::read(document, |name| target.or(&declarations.target(name)));
    let results: Vec<_> = if documents.len() < 16 {
        documents.iter().map(read).collect()
    } else {
        documents.par_iter().map(read).collect()
    };
    let mut functions = Vec::with_capacity(results.len());
    let mut names = rustc_hash::FxHashSet::default();
    for (document, result) in documents.iter().zip(results) {
        let Some(function) = result? else { continue };
        if !names.insert(function.name.clone()) {
            return Err(Error::on_line(document.first_line, format!("function {} is defined twice", function.name)));
        }
        functions.push(function);
    }
    Ok(Module { ir, functions })
}

/// The triple and data layout that a file states, without reading its functions.
pub fn stated_target(text: &str) -> Target {
    let documents = yaml::split(text.strip_prefix('\u{feff}').unwrap_or(text));
    let ir = documents.first().filter(|first| first.is_block_scalar()).and_then(|first| first.read_text().ok());
    ir_target(&ir.unwrap_or_default())
}

/// The triple and data layout that a module of LLVM IR states.
pub fn ir_target(ir: &str) -> Target {
    Declarations::read(ir).common
}
