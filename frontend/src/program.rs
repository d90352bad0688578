//! A module of LLVM IR, with its functions by name.

use mirtv_ir::{Globals, Name};
use rustc_hash::FxHashMap;

use crate::{read, syntax};

/// A module of LLVM IR, ready to be translated.
pub struct Program {
    pub(crate) module: syntax::Module,
    globals: Globals,
    /// What the module's flag `target-abi` says.
    pub(crate) abi: Option<String>,
    /// Each function's position, by its name as IR spells it, and as machine IR does.
    by_name: FxHashMap<Name, usize>,
    by_plain_name: FxHashMap<String, usize>,
}

impl Program {
    /// Takes the text of LLVM 16 to 22, with opaque pointers.
    pub fn read(text: &str) -> Result<Program, mirtv_ir::Error> {
        let module = read::parse(text)?;
        let functions = || module.functions.iter().zip(0..);
        Ok(Program {
            by_name: functions().map(|(function, at)| (function.name.clone(), at)).collect(),
            by_plain_name: functions().map(|(function, at)| (function.plain_name(), at)).collect(),
            globals: Globals::of(text.trim_start_matches('\u{feff}')),
            abi: stated_abi(&module).map(str::to_owned),
            module,
        })
    }

    /// The functions for which a compiler makes code, in order, as machine IR spells them.
    pub fn definitions(&self) -> impl Iterator<Item = String> {
        let has_code =
            |it: &&syntax::Function| it.body != syntax::Body::Declared && !it.prefix.has("available_externally");
        self.module.functions.iter().filter(has_code).map(syntax::Function::plain_name)
    }

    /// What a check of its functions must know of the module.
    pub fn globals(&self) -> &Globals {
        &self.globals
    }

    /// By its name as machine IR spells it.
    pub(crate) fn function_by_plain_name(&self, name: &str) -> Option<&syntax::Function> {
        self.by_plain_name.get(name).map(|&at| &self.module.functions[at])
    }

    pub(crate) fn function(&self, name: &str) -> Option<&syntax::Function> {
        self.by_name.get(name).map(|&at| &self.module.functions[at])
    }
}

fn stated_abi(module: &syntax::Module) -> Option<&str> {
    let (_, rest) = module.rest.split_once("!\"target-abi\"")?;
    rest.split('"').nth(1)
}
