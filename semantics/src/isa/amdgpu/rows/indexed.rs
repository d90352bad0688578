//! The operations that index a register tuple.

use super::operation::{Operation, op};
use super::signatures::{UNARY, UNARY_64};
use crate::isa::amdgpu::alu::indexing::{read_indexed, read_relative, write_indexed, write_relative};
use crate::isa::amdgpu::cpus::Feature::{Movrel, VgprIndexMode};
use crate::isa::amdgpu::cpus::{Cpus, gfx};
use crate::isa::amdgpu::encoding::forms::{ANY, E32, Encoding, Form, SCALAR, SGPR, SOP, VGPR};
use crate::isa::amdgpu::encoding::operands::Implicit::{Exec, M0, Whole};
use crate::isa::amdgpu::encoding::operands::OpName::Offset;
use crate::isa::amdgpu::encoding::operands::Ty::{B32, Tuple, U64};

const HAS_MOVREL: Cpus = Cpus::ALL.with(Movrel);

const SCALAR_READ: Form = Form { source_places: &[SGPR], uses: &[M0, Whole], ..SOP };
const VECTOR_READ: Form = Form { source_places: &[VGPR], uses: &[M0, Exec, Whole], cpus: HAS_MOVREL, ..E32 };
const SCALAR_WRITE: Form = Form { source_places: &[SGPR, SCALAR], fields: &[Offset], uses: &[M0], ..SOP };
const VECTOR_WRITE: Form =
    Form { suffix: "", source_places: &[VGPR, ANY], fields: &[Offset], uses: &[M0, Exec], cpus: HAS_MOVREL, ..E32 };
/// These expand to a move between two scalar instructions, which switch the index mode on and off.
const INDEX_MODE: Form =
    Form { encoding: Encoding::Expanded, clobbers: &[M0], cpus: gfx(8..=9).with(VgprIndexMode), ..VECTOR_WRITE };
const INDEXED_READ: Form = Form { source_places: &[VGPR, SCALAR], ..INDEX_MODE };
const INDEXED_WRITE: Form = Form { source_places: &[VGPR, ANY, SCALAR], ..INDEX_MODE };

pub(super) fn all() -> Vec<Operation> {
    let mut operations = vec![
        op("S_MOVRELS_B32", UNARY, &[SCALAR_READ], read_relative),
        op("S_MOVRELS_B64", UNARY_64, &[SCALAR_READ], read_relative),
        op("V_MOVRELS_B32", UNARY, &[VECTOR_READ], read_relative),
    ];
    // LLVM also names tuples of one element, but cannot expand them.
    for count in (2..=12).chain([16, 32]) {
        let (name, tuple) = (|stem: &str| format!("{stem}_B32_V{count}"), Tuple(count));
        operations.extend([
            op(name("S_INDIRECT_REG_WRITE_MOVREL"), (&[tuple], &[tuple, B32]), &[SCALAR_WRITE], write_relative),
            op(name("V_INDIRECT_REG_WRITE_MOVREL"), (&[tuple], &[tuple, B32]), &[VECTOR_WRITE], write_relative),
            op(name("V_INDIRECT_REG_WRITE_GPR_IDX"), (&[tuple], &[tuple, B32, B32]), &[INDEXED_WRITE], write_indexed),
            op(name("V_INDIRECT_REG_READ_GPR_IDX"), (&[B32], &[tuple, B32]), &[INDEXED_READ], read_indexed),
        ]);
    }
    for count in [2, 4, 8, 16] {
        let name = format!("S_INDIRECT_REG_WRITE_MOVREL_B64_V{count}");
        let tuple = Tuple(2 * count);
        operations.push(op(name, (&[tuple], &[tuple, U64]), &[SCALAR_WRITE], write_relative));
    }
    operations
}
