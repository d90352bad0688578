//! A GlobalISel pipeline for AMDGPU: combiner, legalizer, register bank selection and instruction selection.

#[cfg(feature = "planted")]
pub mod planted;

use std::fmt;

use mirtv_ir::{Function, verify};

/// A pass of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pass {
    Combiner,
    Legalizer,
    RegBankSelect,
    InstructionSelect,
}

impl Pass {
    /// In the order in which they run.
    pub const ALL: [Pass; 4] = [Pass::Combiner, Pass::Legalizer, Pass::RegBankSelect, Pass::InstructionSelect];

    /// The name that `llc -run-pass` knows.
    pub const fn name(self) -> &'static str {
        ["amdgpu-prelegalizer-combiner", "legalizer", "regbankselect", "instruction-select"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Pass> {
        Pass::ALL.into_iter().find(|pass| pass.name() == name)
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why a function was not lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub message: String,
}

/// One use of a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fired {
    pub rule: &'static str,
}

impl fmt::Display for Fired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.rule)
    }
}

/// The passes, set up for one CPU.
#[derive(Clone, Debug)]
pub struct Lowering {
    cpu: &'static str,
    #[cfg(feature = "planted")]
    bug: Option<planted::Bug>,
}

impl Lowering {
    pub const CPUS: [&str; 3] = ["tahiti", "fiji", "gfx900"];

    pub fn new(cpu: &str) -> Result<Lowering, Error> {
        let unknown = || Error { message: format!("unknown CPU `{cpu}`; expected {}", Self::CPUS.join(", ")) };
        Ok(Lowering {
            cpu: Self::CPUS.into_iter().find(|known| *known == cpu).ok_or_else(unknown)?,
            #[cfg(feature = "planted")]
            bug: None,
        })
    }

    pub fn cpu(&self) -> &'static str {
        self.cpu
    }

    /// Runs a pass, then the verifier.
    pub fn run(&self, pass: Pass, function: &mut Function) -> Result<Vec<Fired>, Error> {
        self.run_steps(pass, function, usize::MAX)
    }

    /// Runs a pass until `steps` rules have fired.
    pub fn run_steps(&self, pass: Pass, function: &mut Function, _steps: usize) -> Result<Vec<Fired>, Error> {
        verify(function).map_err(|error| Error { message: error.message })?;
        Err(Error { message: format!("{pass} has no rules") })
    }

    /// The rules that can fire on this CPU.
    pub fn rule_names(&self) -> Vec<&'static str> {
        Vec::new()
    }

    #[cfg(feature = "planted")]
    pub fn with_bug(mut self, bug: planted::Bug) -> Lowering {
        self.bug.replace(bug);
        self
    }
}
