//! LLVM IR as the source of a check.

use mirtv_frontend::{Machine, Program, Refusal};
use mirtv_ir::Function;
use mirtv_llvm::Llc;

/// Where the source of a check on LLVM IR comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The IR itself.
    Ir,
    /// What `llc`'s translator made of it, which is then trusted. The text says why.
    Translator(String),
}

impl Origin {
    /// The word in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Origin::Ir => "ir",
            Origin::Translator(_) => "irtranslator",
        }
    }
}

/// The IR that a selector was given, read once for all of its functions.
pub(super) struct SourceModule<'a> {
    text: &'a str,
    program: Result<Program, String>,
}

impl<'a> SourceModule<'a> {
    pub(super) fn read(text: &'a str) -> SourceModule<'a> {
        SourceModule { text, program: Program::read(text).map_err(|error| format!("the IR cannot be read: {error}")) }
    }

    /// As [`source_of`]. The error says why the function has no meaning here.
    pub(super) fn source_of(&self, lowered: &Function, llc: &Llc) -> Result<Function, String> {
        let program = self.program.as_ref().map_err(String::clone)?;
        source_of(program, lowered, self.text, Some(llc)).map_err(|why| why.to_string())
    }
}

/// The function of `program` that `lowered` was compiled from, as generic MIR with its arguments where `lowered` must have
/// them. `lowered_ir` opens the file of `lowered`. With no `llc`, the conventions are those of the newest LLVM.
pub fn source_of(
    program: &Program,
    lowered: &Function,
    lowered_ir: &str,
    llc: Option<&Llc>,
) -> Result<Function, Refusal> {
    let mut machine = Machine::new(lowered.target.clone());
    machine.lowered_ir = lowered_ir;
    machine.has_feature = mirtv_semantics::has_feature;
    machine.callees = Some(lowered.named_globals().collect());
    machine.release = llc.and_then(Llc::release);
    machine.abi = llc.and_then(|llc| abi(llc.args()));
    let mut source = program.translate(&lowered.name, &machine)?;
    source.properties.floats_of_llc = lowered.properties.floats_of_llc;
    Ok(source)
}

/// The value of the last `-target-abi=NAME` or `-target-abi NAME`.
fn abi(args: &[String]) -> Option<String> {
    let at = args.iter().rposition(|arg| arg.trim_start_matches('-').split('=').next() == Some("target-abi"))?;
    args[at].split_once('=').map(|(_, name)| name.to_owned()).or_else(|| args.get(at + 1).cloned())
}
