//! What a calling convention goes by: the types and attributes of a function or a call.

use crate::syntax::{Attributes, Type};
use crate::{Refusal, unsupported};

/// Attributes that move an argument to a place of its own, which no convention here knows.
const SPECIAL: &[&str] = &["byval", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror"];

/// What a convention goes by, of a function or a call.
pub(crate) struct Signature<'a> {
    /// The name of the convention, among the attributes of the result.
    pub prefix: &'a Attributes,
    pub result: &'a Type,
    pub arguments: Vec<Argument<'a>>,
    /// For a variadic callee, how many arguments it names.
    pub fixed: Option<usize>,
}

pub(crate) struct Argument<'a> {
    pub ty: &'a Type,
    pub attributes: Attributes,
    pub is_used: bool,
}

impl Signature<'_> {
    /// The convention's name, unless it is C's.
    pub(super) fn convention(&self) -> Option<&str> {
        const FAMILIES: &[&str] = &["amdgpu_", "aarch64_", "riscv_", "x86_", "spir_", "ptx_", "intel_"];
        let is_convention = |word: &&str| {
            word.ends_with("cc") || word.starts_with("cc") || FAMILIES.iter().any(|it| word.starts_with(it))
        };
        self.prefix.0.iter().map(|it| it.name()).find(is_convention).filter(|name| *name != "ccc")
    }

    /// Refuses all but C's convention, `fastcc`, and ordinary arguments.
    pub(super) fn expect_ordinary(&self) -> Result<(), Refusal> {
        if let Some(name) = self.convention().filter(|name| *name != "fastcc") {
            return unsupported(format!("the calling convention {name}"));
        }
        self.refuse_attributes(&["inreg", "byref"])
    }

    pub(super) fn refuse_attributes(&self, more: &[&str]) -> Result<(), Refusal> {
        let lists = || self.arguments.iter().map(|it| &it.attributes).chain([self.prefix]);
        match SPECIAL.iter().chain(more).find(|name| lists().any(|list| list.has(name))) {
            Some(name) => unsupported(format!("the passing of an argument that is `{name}`")),
            None => Ok(()),
        }
    }
}
