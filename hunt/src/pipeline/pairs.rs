//! Functions of LLVM IR beside their code, for a caller that checks many and shows few. Nothing is searched for here, neither
//! the pass to blame nor how far a function is proved, and the translator's output never stands in for the IR.

use std::sync::Arc;

use mirtv_ir::{Function, Globals};
use mirtv_llvm::Lowered;

use super::source::SourceModule;
use super::{Error, Verify};

/// A function of LLVM IR, and the code that `llc` made of it.
pub(crate) struct Pair {
    pub(crate) name: String,
    /// The function as the checker reads it, or why it has no meaning here.
    pub(crate) source: Result<Function, String>,
    pub(crate) lowered: Lowered,
    pub(crate) globals: Arc<Globals>,
}

impl Verify {
    pub(crate) fn pairs(&self, ir: &[u8]) -> Result<Vec<Pair>, Error> {
        let llc = self.llc_with_selector();
        let mut pairs = Vec::new();
        for part in self.compile(ir)? {
            let text = part.ir.as_deref().unwrap_or_default();
            let module = SourceModule::read(text);
            let globals = Arc::new(Globals::of(text));
            for (first, lowered) in part.functions {
                let source = module.source_of(&first, &llc);
                pairs.push(Pair { name: first.name, source, lowered, globals: globals.clone() });
            }
        }
        Ok(pairs)
    }

    /// What `llc` makes of a module in the end.
    pub(crate) fn assembly(&self, ir: &[u8]) -> Result<String, Error> {
        Ok(self.llc_with_selector().assembly(ir, &self.target)?)
    }
}
