//! LLVM IR as the source of a check: its text as data, and its meaning as generic MIR.
//!
//! LLVM's own translator makes one of the lowerings that the IR allows: it turns poison into undef, and drops what
//! attributes promise. This one keeps every behaviour, so its output may stand for the IR against either selector.
//!
//! ```
//! use mirtv_frontend::{Machine, Program};
//! use mirtv_ir::{Op, Target};
//!
//! let program = Program::read("define i32 @twice(i32 %x) {\n  %y = add nsw i32 %x, %x\n  ret i32 %y\n}")?;
//! let function = program.translate("twice", &Machine::new(Target::new("aarch64", "generic")))?;
//! assert!(function.insts().any(|inst| inst.op() == Some(Op::Add)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convention;
mod exercise;
mod layout;
mod limits;
mod machine;
mod read;
// What the fuzzer of `mirtv-hunt` makes and reduces.
#[doc(hidden)]
pub mod syntax;
mod translate;

#[doc(hidden)]
pub use exercise::exercise;
pub use machine::Machine;
use mirtv_ir::{Function, Globals, Name};
use rustc_hash::FxHashMap;

/// A module of LLVM IR, ready to be translated.
pub struct Program {
    module: syntax::Module,
    globals: Globals,
    /// Each function's position, by its name as IR spells it, and as machine IR does.
    by_name: FxHashMap<Name, usize>,
    by_plain_name: FxHashMap<String, usize>,
}

/// Why a function has no translation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It breaks the rules of IR.
    #[error(transparent)]
    Invalid(mirtv_ir::Error),
    /// The text names what is not modelled.
    #[error("{0} is not modelled")]
    Unsupported(String),
}

impl Program {
    /// Takes the text of LLVM 16 to 22, with opaque pointers.
    pub fn read(text: &str) -> Result<Program, mirtv_ir::Error> {
        let module = parse(text)?;
        let functions = || module.functions.iter().zip(0..);
        Ok(Program {
            by_name: functions().map(|(function, at)| (function.name.clone(), at)).collect(),
            by_plain_name: functions().map(|(function, at)| (function.plain_name(), at)).collect(),
            globals: Globals::of(text.trim_start_matches('\u{feff}')),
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

    /// The function's meaning, with its arguments and results where the machine's calling convention has them.
    pub fn translate(&self, name: &str, machine: &Machine) -> Result<Function, Refusal> {
        let function = self.by_plain_name.get(name).map(|&at| &self.module.functions[at]);
        let missing = || Refusal::Invalid(mirtv_ir::Error::on_line(0, format!("there is no function {name}")));
        translate::function(self, function.ok_or_else(missing)?, machine)
    }

    fn function(&self, name: &str) -> Option<&syntax::Function> {
        self.by_name.get(name).map(|&at| &self.module.functions[at])
    }
}

#[doc(hidden)]
pub fn parse(text: &str) -> Result<syntax::Module, mirtv_ir::Error> {
    read::module(text)
}

fn unsupported<T>(what: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Unsupported(what.into()))
}
