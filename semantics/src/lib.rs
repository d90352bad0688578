//! What each generic and AMDGPU instruction means, and an interpreter.
//!
//! A meaning is written once, as arithmetic on `Word`s. A word is a handle into a `Domain`: the interpreter's
//! domain computes bits, and the prover's builds terms. `execute` runs a function in either, and `obligations`
//! says what it takes for one outcome to refine another. `docs/semantics.md` has the rules and the blind spots.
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

mod amdgpu;
mod bits;
mod domain;
mod generic;
mod inputs;
mod interpreter;
mod machine;
mod refinement;
mod value;
mod word;

pub use amdgpu::knows_cpu;
pub use inputs::{BadInput, Inputs};
pub use interpreter::{Execution, run};
// What `mirtv-proofs` needs to run a function on terms. It changes with the prover, and is no part of the interface.
#[doc(hidden)]
pub use {
    bits::Bits,
    domain::{Domain, Prim, Variable},
    interpreter::Concrete,
    machine::{Config, Loops, Outcome, Side, Visit, execute},
    refinement::{Obligation, Place, obligations},
    value::Value,
    word::Word,
};

/// Something in a function is not modelled. The text names it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

type Result<T, E = Unsupported> = std::result::Result<T, E>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}
