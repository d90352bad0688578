//! A call of an intrinsic, and its declaration.

use std::fmt::Display;

use mirtv_ir::Flags;

use super::flag_words;
use super::value::{IrType, Value};

pub(super) struct Call {
    name: String,
    /// The type and the text of each.
    arguments: Vec<(String, String)>,
    flags: Flags,
}

impl Call {
    /// Of `llvm.function`, whose name ends in the `overloads`.
    pub(super) fn new(function: &str, overloads: &[IrType], arguments: &[Value]) -> Call {
        let suffix: String = overloads.iter().map(|kind| kind.suffix()).collect();
        let arguments = arguments.iter().map(|value| (value.kind.to_string(), value.text.clone())).collect();
        Call { name: format!("@llvm.{function}{suffix}"), arguments, flags: Flags::empty() }
    }

    pub(super) fn with_flags(self, flags: Flags) -> Call {
        Call { flags, ..self }
    }

    /// With one more argument, which is a string of metadata.
    pub(super) fn with_metadata(mut self, text: &str) -> Call {
        self.arguments.push(("metadata".into(), format!("!\"{text}\"")));
        self
    }

    pub(super) fn declaration(&self, result: &impl Display) -> String {
        let types = Vec::from_iter(self.arguments.iter().map(|(ty, _)| ty.as_str()));
        format!("declare {result} {}({})\n", self.name, types.join(", "))
    }

    pub(super) fn instruction(&self, result: &impl Display) -> String {
        let arguments = Vec::from_iter(self.arguments.iter().map(|(ty, text)| format!("{ty} {text}")));
        format!("call{} {result} {}({})", flag_words(self.flags), self.name, arguments.join(", "))
    }
}
