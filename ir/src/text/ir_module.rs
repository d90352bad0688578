//! The little that we need of the LLVM IR at the top of a file: the triple, and each function's attributes.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use crate::ir_names::{escape, unescape};
use crate::{FloatOptions, Function, Module, Name, Target};

/// What the IR says of one function.
pub(super) type Declared = (Target, FloatOptions);

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub common: Target,
    /// The text from each function's name to the end of the IR.
    functions: FxHashMap<String, &'a str>,
    /// The same from inside the brace of each `attributes #N`.
    groups: FxHashMap<&'a str, &'a str>,
}

impl<'a> Declarations<'a> {
    pub(super) fn read(ir: &'a str) -> Self {
        let mut found = Declarations::default();
        let mut start = 0;
        for whole_line in ir.split_inclusive('\n') {
            let line = whole_line.trim();
            let indent = whole_line.len() - whole_line.trim_start().len();
            let onwards = &ir[start + indent..];
            start += whole_line.len();
            if let Some(rest) = line.strip_prefix("target triple") {
                found.common.triple = quoted(rest);
            } else if let Some(rest) = line.strip_prefix("target datalayout") {
                found.common.layout = quoted(rest);
            } else if let Some((id, _)) = line.strip_prefix("attributes ").and_then(|rest| rest.split_once('=')) {
                found.groups.insert(id.trim(), onwards.split_once('{').unwrap_or_default().1);
            } else if let Some((name, rest)) = definition(line) {
                found.functions.insert(name, &onwards[line.len() - rest.len()..]);
            }
        }
        found
    }

    /// What `given` states overrides the file.
    pub(super) fn of(&self, function: &str, given: &Target) -> Declared {
        let Attributes { mut pairs, groups } = Attributes::read(self.functions.get(function).copied().unwrap_or(""));
        for group in groups.iter().filter_map(|id| self.groups.get(id)) {
            pairs.extend(Attributes::read(group).pairs);
        }
        let attribute = |key: &str| -> Option<Name> {
            let (_, value) = pairs.iter().rfind(|(name, _)| *name == key)?;
            (!value.is_empty()).then(|| unescape(value).into())
        };
        let stated =
            Target { cpu: attribute("target-cpu"), features: attribute("target-features"), ..self.common.clone() };
        (given.or(&stated), FloatOptions::of_attributes(attribute))
    }
}

/// The name of the function whose definition starts on this line of IR.
pub fn defined_name(line: &str) -> Option<String> {
    definition(line.trim()).map(|(name, _)| name)
}

/// A function's name, and the text after it.
fn definition(line: &str) -> Option<(String, &str)> {
    let (_, rest) = line.strip_prefix("define").filter(|rest| rest.starts_with([' ', '\t']))?.split_once('@')?;
    let (name, rest) = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => rest.split_at(rest.find(['(', ' ', '\t'])?),
    };
    Some((unescape(name), rest))
}

fn quoted(text: &str) -> Option<Name> {
    text.split('"').nth(1).filter(|text| !text.is_empty()).map(|text| unescape(text).into())
}

impl Module {
    /// The names of the functions that the IR defines, sorted.
    pub fn ir_functions(&self) -> Vec<String> {
        let mut names: Vec<_> = Declarations::read(self.ir.as_deref().unwrap_or("")).functions.into_keys().collect();
        names.sort();
        names
    }

    /// A file whose IR states the functions' target and float attributes, so that it reads the same with no arguments.
    pub fn stating_target(functions: Vec<Function>) -> Module {
        let Some(first) = functions.first() else { return Module::default() };
        let mut ir = format!("target triple = \"{}\"", escape(first.target.triple()));
        for function in &functions {
            let _ = write!(ir, "\ndefine void @\"{}\"()", escape(&function.name));
            for (key, value) in [("cpu", function.target.cpu()), ("features", function.target.features.as_deref())] {
                ir.extend(value.map(|value| format!(" \"target-{key}\"=\"{}\"", escape(value))));
            }
            ir += &function.properties.floats.attributes();
            ir += " { unreachable }";
        }
        Module { ir: Some(ir), functions }
    }
}
