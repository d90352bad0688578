//! The little that we need of the LLVM IR at the top of a file: the triple, and each function's attributes.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use crate::globals::entities::{Code, Named, attribute_group, target_property};
use crate::ir_names::{escape, unescape};
use crate::{FloatOptions, Function, Module, Name, Target};

/// What the IR says of one function.
pub(super) type Declared = (Target, FloatOptions);

#[derive(Default)]
pub(super) struct Declarations {
    pub common: Target,
    /// The text from each function's name to its body.
    functions: FxHashMap<String, String>,
    /// The text from inside the brace of each `attributes #N`.
    groups: FxHashMap<String, String>,
}

impl Declarations {
    pub(super) fn read(ir: &str) -> Self {
        let mut found = Declarations::default();
        let stated = |text: &str| (!text.is_empty()).then(|| unescape(text).into());
        for entity in Code::of(ir).entities() {
            if let Some(triple) = target_property(entity, "triple") {
                found.common.triple = stated(triple);
            } else if let Some(layout) = target_property(entity, "datalayout") {
                found.common.layout = stated(layout);
            } else if let Some((id, text)) = attribute_group(entity) {
                found.groups.insert(id.into(), text.into());
            } else if let Some((name, rest)) = definition(entity) {
                found.functions.insert(name, rest.into());
            }
        }
        found
    }

    /// What `given` states overrides the file.
    pub(super) fn of(&self, function: &str, given: &Target) -> Declared {
        let Attributes { mut pairs, groups } =
            Attributes::read(self.functions.get(function).map_or("", String::as_str));
        for group in groups.iter().filter_map(|id| self.groups.get(*id)) {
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
fn definition(entity: &str) -> Option<(String, &str)> {
    let Named { name, after, .. } = Named::of_definition(entity)?;
    Some((unescape(name.trim_matches('"')), after))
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
