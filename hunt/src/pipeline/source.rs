//! LLVM IR as the source of a check.

use mirtv_frontend::{Machine, Program, Refusal};
use mirtv_ir::{Function, Name, Operand, global_name};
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
    machine.callees = Some(lowered.insts().flat_map(|inst| &inst.operands).filter_map(named_global).collect());
    machine.release = llc.and_then(|llc| llc.version().split('.').next()?.parse().ok());
    machine.abi = llc.and_then(|llc| abi(llc.args()));
    let mut source = program.translate(&lowered.name, &machine)?;
    source.properties.floats_of_llc = lowered.properties.floats_of_llc;
    Ok(source)
}

fn named_global(operand: &Operand) -> Option<Name> {
    match operand.flagged_symbol().as_ref().map_or(operand, |(_, symbol)| symbol) {
        Operand::Global { name, .. } => Some(global_name(name)),
        _ => None,
    }
}

fn abi(args: &[String]) -> Option<String> {
    let at = args.iter().rposition(|arg| arg.trim_start_matches('-').split('=').next() == Some("target-abi"))?;
    args[at].split_once('=').map(|(_, name)| name.to_owned()).or_else(|| args.get(at + 1).cloned())
}
