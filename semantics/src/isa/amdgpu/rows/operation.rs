//! An operation, and how each of its forms lays out its operands.

use mirtv_ir::FloatFormat::{Half, Single};

use crate::isa::amdgpu::alu::Meaning;
use crate::isa::amdgpu::cpus::Cpus;
use crate::isa::amdgpu::encoding::forms::{Encoding, Form, Modifiers, SGPR, VGPR};
use crate::isa::amdgpu::encoding::operands::{Data, Implicit, Kind, OpName, Place, Ty};
use crate::isa::amdgpu::instruction::Instruction;

/// What an instruction computes, apart from how it is encoded.
pub(super) struct Operation {
    name: String,
    results: Vec<Ty>,
    sources: Vec<Ty>,
    meaning: Meaning,
    cpus: Cpus,
    forms: Vec<Form>,
}

/// The types of the results, and of the sources.
pub(super) type Signature<'t> = (&'t [Ty], &'t [Ty]);

/// `name` is that of the opcodes, up to the suffix that each form adds.
pub(super) fn op(
    name: impl Into<String>,
    (results, sources): Signature,
    forms: &[Form],
    meaning: Meaning,
) -> Operation {
    let (results, sources, forms) = (results.to_vec(), sources.to_vec(), forms.to_vec());
    Operation { name: name.into(), results, sources, meaning, cpus: Cpus::ALL, forms }
}

/// Keeps operations to some processors.
pub(super) fn on(cpus: Cpus, operations: impl IntoIterator<Item = Operation>) -> Vec<Operation> {
    operations.into_iter().map(|operation| Operation { cpus: operation.cpus.and(cpus), ..operation }).collect()
}

impl Operation {
    /// One for each of its forms.
    pub(super) fn rows(&self) -> impl Iterator<Item = Instruction> {
        self.forms.iter().map(|&form| self.lay_out(form))
    }

    fn lay_out(&self, form: Form) -> Instruction {
        let data = |ty, places| data(form, ty, places);
        let mut row = Instruction {
            opcode: [&self.name, form.suffix].concat(),
            cpus: self.cpus.and(form.cpus),
            form,
            results: Vec::new(),
            operands: Vec::new(),
            implicit_uses: form.uses.to_vec(),
            implicit_defs: [form.defs, form.clobbers].concat(),
            meaning: self.meaning,
            access: None,
        };
        let is_in_vcc =
            form.encoding == Encoding::Short || form.encoding == Encoding::Sdwa && self.results != [Ty::Mask];
        for &ty in &self.results {
            match ty {
                Ty::Mask if is_in_vcc => row.implicit_defs.push(Implicit::Vcc),
                Ty::Mask => row.results.push(data(ty, SGPR)),
                _ => row.results.push(data(ty, form.result_places)),
            }
        }
        for (number, &ty) in self.sources.iter().enumerate() {
            match ty {
                Ty::Mask if is_in_vcc => row.implicit_uses.push(Implicit::Vcc),
                Ty::Mask => row.operands.push((OpName::MaskIn, Kind::Data(data(ty, SGPR)))),
                _ => {
                    if has_modifiers(form, number, ty) {
                        row.operands.push((OpName::SrcModifiers(number), Kind::Field));
                    }
                    let places = form.source_places[number.min(form.source_places.len() - 1)];
                    row.operands.push((OpName::Src(number), Kind::Data(data(ty, places))));
                }
            }
        }
        let kind = |name| if name == OpName::OldResult { Kind::Data(data(Ty::B32, VGPR)) } else { Kind::Field };
        row.operands.extend(form.fields.iter().map(|&name| (name, kind(name))));
        row
    }
}

/// An operand of the type that a signature names, as this form holds it.
fn data(form: Form, ty: Ty, places: &'static [Place]) -> Data {
    let format = if let Ty::Float(format) = ty { Some(format) } else { None };
    let ty = match ty {
        Ty::B16 | Ty::Float(Half) => form.half,
        Ty::Float(Single) if form.half == Ty::Packed => Ty::PackedSingles,
        _ => ty,
    };
    Data { ty, format, places }
}

/// Whether the source of this number and type has its modifiers before it.
fn has_modifiers(form: Form, number: usize, ty: Ty) -> bool {
    match form.modifiers {
        Modifiers::None => false,
        _ if form.accumulates && number == 2 && form.encoding == Encoding::Sdwa => false,
        Modifiers::OfFloats => matches!(ty, Ty::Float(_)),
        Modifiers::OfAll => true,
    }
}
