//! What a module's LLVM IR declares of its global variables and functions, and its metadata.

mod aliasing;
mod content;
mod declarations;
pub(crate) mod entities;
mod metadata;
mod signatures;
mod tokens;
mod types;

pub use content::Content;
pub use metadata::{Metadata, RangeDigest, Ranges};
use rustc_hash::FxHashMap;
pub use signatures::{Parameter, Pointee, Promises, Signature};

use crate::{Name, global_name};

/// The globals of a module, by the names that machine operands give them. The default knows none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Globals {
    by_name: FxHashMap<Name, Global>,
    contents: FxHashMap<Name, Content>,
    signatures: FxHashMap<Name, Signature>,
    metadata: Metadata,
    addresses: FxHashMap<Name, u64>,
}

/// A global variable, a function, or another name for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// In bytes: the stated alignment, else what a data layout gives such a variable, else 1.
    pub align: u64,
    pub states_align: bool,
    /// Whether it is `extern_weak`, and so at address 0 if nothing defines it.
    pub may_be_null: bool,
    /// False for an `alias` or an `ifunc`, which name another's bytes.
    pub is_object: bool,
    pub is_thread_local: bool,
    /// Whether it is `constant`, or a function.
    pub is_constant: bool,
    /// Whether it is a `constant` whose initializer nothing can replace.
    pub has_fixed_content: bool,
    /// The bytes of a variable's type, if its layout is known. What another module defines may be larger.
    pub size: Option<u64>,
    /// That of a variable, unless it is stated by a name.
    pub address_space: Option<u32>,
}

impl Globals {
    /// `name` lacks the `@`. It may be in quotes.
    pub fn get(&self, name: &str) -> Option<Global> {
        self.by_name.get(&global_name(name)).copied()
    }
}

/// What the other crates of this workspace read of the IR's promises.
#[doc(hidden)]
impl Globals {
    /// The bytes of a `constant` whose initializer nothing can replace.
    pub fn content(&self, name: &str) -> Option<&Content> {
        self.contents.get(&global_name(name))
    }

    /// That of a function that is defined or declared.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.signatures.get(&global_name(name))
    }

    /// The address of a variable whose `!absolute_symbol` allows only one.
    pub fn absolute_address(&self, name: &str) -> Option<u64> {
        self.addresses.get(&global_name(name)).copied()
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }
}
