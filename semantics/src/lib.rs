//! What each generic and machine instruction means, and an interpreter.
//!
//! A meaning is written once, as arithmetic on `Word`s. A word is a handle into a `Domain`: the interpreter's
//! domain computes bits, and the prover's builds terms. `execute` runs a function in either, and `refinement`
//! says what it takes for one outcome to refine another. `docs/semantics.md` has the rules and the blind spots.
//!
//! The modules, from the bottom up: `prim`, `bits`, `domain`, `word` and `value` are the arithmetic. `setting` is what a
//! source and its target share, and `machine` runs one of them, with the meanings in `generic`, `float` and `isa`.
//! `refinement` compares two runs, and `interpreter` makes one on plain bits.
//!
//! ```
//! use mirtv_ir::{Target, parse};
//! use mirtv_semantics::{Inputs, run};
//!
//! let text = "name: f\nbody: |\n  %x:_(s32) = COPY $vgpr0\n  %y:_(s32) = G_MUL %x, %x\n  $vgpr1 = COPY %y\n";
//! let function = &parse(text, &Target::default())?.functions[0];
//! let mut inputs = Inputs::default();
//! inputs.assign(&function.target, "$vgpr0=0x10")?;
//! assert_eq!(run(function, &inputs)?.outputs, [("$vgpr1".to_owned(), "0x100".to_owned())]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Whether a planted fault is switched on. Without the feature it is `false`, and the fault is not compiled in.
#[cfg(feature = "planted")]
#[doc(hidden)]
#[macro_export]
macro_rules! fault {
    ($fault:ident) => {
        $crate::planted::Fault::$fault.is_on()
    };
}

#[cfg(not(feature = "planted"))]
#[doc(hidden)]
#[macro_export]
macro_rules! fault {
    ($fault:ident) => {
        false
    };
}

mod bits;
mod domain;
mod float;
mod generic;
mod inputs;
mod interpreter;
mod isa;
mod key;
mod machine;
#[doc(hidden)]
pub mod observe;
#[cfg(feature = "planted")]
#[doc(hidden)]
pub mod planted;
mod prim;
mod refinement;
mod setting;
mod side;
mod value;
mod word;

pub use inputs::{BadInput, Inputs};
pub use interpreter::{Execution, run};
#[doc(hidden)]
pub use isa::has_feature;
pub use isa::knows_cpu;
// What `mirtv-proofs` needs to run a function on terms. It changes with the prover, and is no part of the interface.
#[doc(hidden)]
pub use {
    bits::Bits,
    domain::{Cut, Domain, Offset, Symbol, Variable},
    float::{as_formula, on_magnitudes},
    inputs::{LANES, LAST_CALL, MACHINE},
    interpreter::{Concrete, Unset},
    isa::rows,
    machine::{
        Arrival, Config, Doubt, FloatChoices, Loans, Loops, Outcome, PhiBits, PhiPart, PhiShape, RESTS_ON_ACCURACY,
        Relation, Seals, Spot, Walk, execute,
    },
    prim::{FloatOp, FloatPrim, Inexact, NanMaker, Prim, Question, Rounding},
    refinement::{Cell, Obligation, Place, Refinement, refinement, refinement_of_piece},
    setting::{Cuts, Position, Setting},
    side::Side,
    value::Value,
    word::Word,
};

/// Something in a function is not modelled. The text names it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// Why an execution has no outcome.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    #[error("{0}")]
    Unsupported(String),
    /// No meaning has the opcode at hand. The machine turns this into `Unsupported` with its name.
    #[error("an unknown opcode")]
    UnknownOpcode,
    /// The functions were to be cut into pieces, and cannot be.
    #[error("{0}")]
    CannotCut(&'static str),
    #[error("out of time or memory")]
    Exhausted,
}

type Result<T, E = Halt> = std::result::Result<T, E>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Halt::Unsupported(what.into()))
}

trait OrUnsupported<T> {
    /// The value, or else `what` is not modelled.
    fn or_unsupported(self, what: impl std::fmt::Display) -> Result<T>;
}

impl<T> OrUnsupported<T> for Option<T> {
    fn or_unsupported(self, what: impl std::fmt::Display) -> Result<T> {
        self.ok_or_else(|| Halt::Unsupported(what.to_string()))
    }
}
