//! A GlobalISel pipeline for AMDGPU: combiner, legalizer, register bank selection and instruction selection.
//!
//! Each pass is a table of named rules, and one engine runs them all. A [`Rule`] of your own goes in front of the
//! built-in ones. This crate knows nothing of the checker, so that it shares no arithmetic with its judge.
//!
//! ```
//! use mirtv_ir::{Op, Target, parse};
//! use mirtv_passes::{Builder, Lowering, Pass, Rule};
//!
//! fn abs_by_max(b: &Builder) -> mirtv_ir::VReg {
//!     let [x] = b.args();
//!     b.binary(Op::SMax, x, b.neg(x))
//! }
//!
//! let text = "name: f\nbody: |\n  bb.0:\n    %x:_(s32) = COPY $vgpr0\n    %y:_(s32) = G_ABS %x\n    $vgpr0 = COPY %y\n";
//! let mut function = parse(text, &Target::default())?.functions.remove(0);
//! let lowering = Lowering::new("gfx900")?.with_rule(Rule::new("abs-by-max", &[Op::Abs], abs_by_max));
//! let fired = lowering.run(Pass::Legalizer, &mut function)?;
//! assert_eq!(fired[0].to_string(), "abs-by-max: %y:_(s32) = G_ABS %x:_(s32)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Whether a planted fault is switched on. Without the feature it is `false`, and the fault is not compiled in.
#[cfg(feature = "planted")]
macro_rules! bug {
    (on $cpu:expr, $bug:ident) => {
        $cpu.bug == Some($crate::planted::Bug::$bug)
    };
    ($builder:expr, $bug:ident) => {
        bug!(on $builder.cpu(), $bug)
    };
}

#[cfg(not(feature = "planted"))]
macro_rules! bug {
    (on $cpu:expr, $bug:ident) => {
        bug!($cpu, $bug)
    };
    ($builder:expr, $bug:ident) => {{
        let _ = $builder;
        false
    }};
}

mod banks;
mod builder;
mod cleanup;
mod combiner;
mod cpu;
mod engine;
mod fired;
mod flow;
mod inst;
mod legalizer;
mod lowering;
#[cfg(feature = "planted")]
pub mod planted;
mod rule;
mod scratch;
mod selector;
mod state;
mod table;

use std::fmt;

pub use builder::{Builder, Source};
pub use fired::Fired;
pub use lowering::Lowering;
pub use rule::{Outcome, Rule};

/// A pass of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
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

    /// Whether the rules are tried again on what a rule has built.
    const fn iterates(self) -> bool {
        matches!(self, Pass::Combiner | Pass::Legalizer)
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

impl Error {
    fn new(message: impl Into<String>) -> Error {
        Error { message: message.into() }
    }
}
