//! The machine instructions. An operation, in each of its forms, is a row of the table.
//!
//! One line gives an operation's name, its [signature](signatures), its forms and its meaning:
//!
//! ```text
//! op("V_MUL_LO_U32", BINARY, VOP3, |alu| alu.compute(|[a, b]| a * b)),
//! ```
//!
//! | File | Operations |
//! |---|---|
//! | `scalar.rs`, `scalar_floats.rs` | Of the scalar ALU |
//! | `vector.rs`, `halves.rs` | Of the vector ALU, on integers of 32 and 64 bits, and of 16 |
//! | `floats.rs`, `conversions.rs` | Of the vector ALU on floats, whose forms are in `float_forms.rs` |
//! | `comparisons.rs` | Of both ALUs |
//! | `indexed.rs` | That index a tuple of registers |
//! | `memory.rs` | Loads, stores and atomic updates, whose rows are made of what they move and how they address it |

mod comparisons;
mod conversions;
mod float_forms;
mod floats;
mod halves;
mod indexed;
mod memory;
mod operation;
mod scalar;
mod scalar_floats;
mod signatures;
mod vector;

use self::operation::Operation;
use super::instruction::Instruction;

pub(super) fn all() -> Vec<Instruction> {
    let of_integers = [scalar::all(), vector::all(), halves::all(), comparisons::all(), indexed::all()];
    let of_floats = [floats::all(), conversions::all(), scalar_floats::all(), comparisons::of_floats()];
    let operations = of_integers.iter().chain(&of_floats).flatten();
    let rows = operations.flat_map(Operation::rows);
    rows.chain(memory::all()).filter(|row| !row.cpus.is_empty()).collect()
}
