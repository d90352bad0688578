//! The operations. Each, in each of its forms, is a row of the table.

mod comparisons;
mod conversions;
mod float_forms;
mod floats;
mod halves;
mod indexed;
mod memory;
mod scalar;
mod scalar_floats;
mod vector;

use mirtv_ir::FloatFormat::{Double, Half, Single};

use super::alu::Meaning;
use super::cpus::Cpus;
use super::forms::Form;
use super::instruction::Ty::{B16, B32, I64, U64};
use super::instruction::{Instruction, Ty};

pub(super) fn all() -> Vec<Instruction> {
    let of_integers = [scalar::all(), vector::all(), halves::all(), comparisons::all(), indexed::all()];
    let of_floats = [floats::all(), conversions::all(), scalar_floats::all(), comparisons::of_floats()];
    let operations = of_integers.iter().chain(&of_floats).flatten();
    let rows = operations.flat_map(|operation| operation.forms.iter().map(|form| form.lay_out(operation)));
    rows.chain(memory::all()).filter(|row| !row.cpus.is_empty()).collect()
}

pub(super) struct Operation {
    pub name: String,
    pub results: Vec<Ty>,
    pub sources: Vec<Ty>,
    pub meaning: Meaning,
    pub cpus: Cpus,
    forms: Vec<Form>,
}

/// The types of the results, and of the sources.
type Signature<'t> = (&'t [Ty], &'t [Ty]);

const UNARY_16: Signature = (&[B16], &[B16]);
const BINARY_16: Signature = (&[B16], &[B16, B16]);
const TERNARY_16: Signature = (&[B16], &[B16, B16, B16]);
const UNARY: Signature = (&[B32], &[B32]);
const BINARY: Signature = (&[B32], &[B32, B32]);
const TERNARY: Signature = (&[B32], &[B32, B32, B32]);
const UNARY_64: Signature = (&[U64], &[U64]);
const BINARY_64: Signature = (&[U64], &[U64, U64]);
const SHIFT_U64: Signature = (&[U64], &[U64, B32]);
const SHIFT_I64: Signature = (&[I64], &[I64, B32]);

const F16: Ty = Ty::Float(Half);
const F32: Ty = Ty::Float(Single);
const F64: Ty = Ty::Float(Double);
const UNARY_F16: Signature = (&[F16], &[F16]);
const BINARY_F16: Signature = (&[F16], &[F16, F16]);
const TERNARY_F16: Signature = (&[F16], &[F16, F16, F16]);
const UNARY_F32: Signature = (&[F32], &[F32]);
const BINARY_F32: Signature = (&[F32], &[F32, F32]);
const TERNARY_F32: Signature = (&[F32], &[F32, F32, F32]);
const UNARY_F64: Signature = (&[F64], &[F64]);
const BINARY_F64: Signature = (&[F64], &[F64, F64]);
const TERNARY_F64: Signature = (&[F64], &[F64, F64, F64]);

fn op(name: impl Into<String>, (results, sources): Signature, forms: &[Form], meaning: Meaning) -> Operation {
    let (results, sources, forms) = (results.to_vec(), sources.to_vec(), forms.to_vec());
    Operation { name: name.into(), results, sources, meaning, cpus: Cpus::ALL, forms }
}

/// Keeps operations to some processors.
fn on(cpus: Cpus, operations: impl IntoIterator<Item = Operation>) -> Vec<Operation> {
    operations.into_iter().map(|operation| Operation { cpus: operation.cpus.and(cpus), ..operation }).collect()
}
