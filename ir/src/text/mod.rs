//! LLVM's `.mir` text, in and out.

mod attributes;
mod body;
mod document;
mod dump;
mod entries;
mod ir_module;
mod jump_tables;
mod lines;
mod memory;
mod operand;
mod print;
mod register_table;
mod scan;
mod symbols;
mod yaml;

use rayon::prelude::*;

use crate::{Error, Function, Metadata, Module, Target, limits};
pub use dump::BARE_NAME;
pub use ir_module::defined_name;
use ir_module::{Declarations, Declared};
use yaml::Excerpt;

/// Reads a `.mir` file, the dumps of `-print-after` and its kin, or a bare body.
/// What `target` states overrides what the file says.
///
/// An instruction or operand that is not known is kept as text. Types and SSA form are left to [`verify`](crate::verify).
pub fn parse(text: &str, target: &Target) -> Result<Module, Error> {
    check_text(text)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if let Some(functions) = dump::read(text, target) {
        let complaint = "is dumped twice; put each dump of it in a file of its own";
        return Ok(Module::new(distinct(functions?.into_iter().unzip(), complaint)?));
    }
    let mut documents = yaml::documents(text);
    let Some(first) = documents.next() else { return Ok(Module::default()) };
    let (ir, first) = match yaml::module(first)? {
        Some((ir, rest)) => (Some(ir), rest),
        None => (None, first),
    };
    let declarations = Declarations::read(ir.as_deref().unwrap_or(""));
    let functions = read_documents([first].into_iter().chain(documents), |name| declarations.of(name, target))?;
    let mut functions = distinct(functions, "is defined twice")?;
    note_ranges(&mut functions, ir.as_deref().unwrap_or(""));
    Ok(Module { ir, functions })
}

/// Refuses a file that is too long, or whose lines cannot be told apart.
pub fn check_text(text: &str) -> Result<(), Error> {
    if text.len() > limits::FILE_BYTES {
        return Err(Error::on_line(0, format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    let is_bare = |&(at, _): &(usize, &str)| text.as_bytes().get(at + 1).is_some_and(|&next| next != b'\n');
    if let Some((at, _)) = text.match_indices('\r').find(is_bare) {
        let line = text[..at].matches('\n').count() as u32 + 1;
        return Err(Error::on_line(line, "a line ends in a carriage return alone; save the file with LF or CRLF"));
    }
    Ok(())
}

/// A function is checked against one of another file, where the same `!N` may be another range.
fn note_ranges(functions: &mut [Function], ir: &str) {
    let has_range = |function: &Function| {
        function.insts().flat_map(|inst| &inst.memory).any(|operand| operand.metadata_named("!range").is_some())
    };
    let mut digest = None;
    for function in functions.iter_mut().filter(|function| has_range(function)) {
        function.properties.range_digest = *digest.get_or_insert_with(|| Metadata::of(ir).digest());
    }
}

/// Functions, and the line that each starts on.
type Placed = (Vec<Function>, Vec<u32>);

/// Reads in batches, so that little is held beside the functions and a fault ends the work early.
fn read_documents<'a>(
    mut documents: impl Iterator<Item = Excerpt<'a>>,
    declared: impl Fn(&str) -> Declared + Sync,
) -> Result<Placed, Error> {
    const BATCH: usize = 4096;
    const WORTH_THREADS: usize = 16;
    let read = |&document: &Excerpt| document::read(document, &declared);
    let mut placed = Placed::default();
    loop {
        let batch: Vec<_> = documents.by_ref().take(BATCH).collect();
        let results: Vec<_> = match batch.len() {
            0 => return Ok(placed),
            1..WORTH_THREADS => batch.iter().map(read).collect(),
            _ => batch.par_iter().map(read).collect(),
        };
        for (document, result) in batch.iter().zip(results) {
            placed.extend(result?.map(|function| (function, document.first_line)));
        }
    }
}

/// Refuses a name that comes twice.
fn distinct((functions, lines): Placed, complaint: &str) -> Result<Vec<Function>, Error> {
    let mut names = rustc_hash::FxHashSet::default();
    match functions.iter().zip(lines).find(|(function, _)| !names.insert(&function.name)) {
        Some((function, line)) => Err(Error::on_line(line, format!("function {} {complaint}", function.name))),
        None => Ok(functions),
    }
}

/// The triple and data layout that a file states, without reading its functions.
pub fn stated_target(text: &str) -> Target {
    let first = yaml::documents(text.strip_prefix('\u{feff}').unwrap_or(text)).next();
    // A fault here is one that `parse` reports.
    let module = first.and_then(|first| yaml::module(first).ok()?);
    module.map_or_else(Target::default, |(ir, _)| ir_target(&ir))
}

/// The triple and data layout that a module of LLVM IR states.
pub fn ir_target(ir: &str) -> Target {
    Declarations::read(ir.strip_prefix('\u{feff}').unwrap_or(ir)).common
}
