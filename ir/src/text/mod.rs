//! LLVM's `.mir` text, in and out.

mod body;
mod document;
mod dump;
mod ir_module;
mod memory;
mod operand;
mod print;
mod scan;
mod yaml;

use rayon::prelude::*;

use crate::{Error, Function, Module, Target, limits};
pub use dump::BARE_NAME;
use ir_module::Declarations;

/// Reads a `.mir` file, the dumps of `-print-after` and its kin, or a bare body.
/// What `target` states overrides what the file says.
///
/// An instruction or operand that is not known is kept as text. Types and SSA form are left to [`verify`](crate::verify).
pub fn parse(text: &str, target: &Target) -> Result<Module, Error> {
    if text.len() > limits::FILE_BYTES {
        return Err(Error::on_line(0, format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let is_bare = |&(at, _): &(usize, &str)| text.as_bytes().get(at + 1).is_some_and(|&next| next != b'\n');
    if let Some((at, _)) = text.match_indices('\r').find(is_bare) {
        let line = text[..at].matches('\n').count() as u32 + 1;
        return Err(Error::on_line(line, "a line ends in a carriage return alone; save the file with LF or CRLF"));
    }
    if let Some(functions) = dump::read(text, target) {
        return Ok(Module::new(distinct(functions?, "is dumped twice; put each dump of it in a file of its own")?));
    }
    let mut documents = yaml::split(text);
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
    for (document, result) in documents.iter().zip(results) {
        functions.extend(result?.map(|function| (function, document.first_line)));
    }
    Ok(Module { ir, functions: distinct(functions, "is defined twice")? })
}

/// Refuses a name that comes twice. Each function comes with its first line.
fn distinct(functions: Vec<(Function, u32)>, complaint: &str) -> Result<Vec<Function>, Error> {
    let mut names = rustc_hash::FxHashSet::default();
    match functions.iter().find(|(function, _)| !names.insert(&function.name)) {
        Some((function, line)) => Err(Error::on_line(*line, format!("function {} {complaint}", function.name))),
        None => Ok(functions.into_iter().map(|(function, _)| function).collect()),
    }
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
