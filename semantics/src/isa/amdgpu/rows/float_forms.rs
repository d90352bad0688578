//! The forms that float operations come in.

use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};
use crate::isa::amdgpu::encoding::forms::{
    ANY, E32, E64, E64_MODIFIERS, Encoding, Form, Modifiers, SDWA, SDWA_GFX8, VGPR,
};
use crate::isa::amdgpu::encoding::operands::OpName::{self, Clamp, DstSel, DstUnused, Omod, OpSel, SrcSel};
use crate::isa::amdgpu::encoding::operands::{Place, Ty};

/// What follows the sources of an operation that has a short encoding, in each of its longer ones.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub long: &'static [OpName],
    pub true16: &'static [OpName],
    pub sdwa: &'static [OpName],
}

pub(super) const ONE_SOURCE: Fields =
    Fields { long: &[Clamp, Omod], true16: &[Clamp, Omod, OpSel], sdwa: &[Clamp, Omod, DstSel, DstUnused, SrcSel(0)] };
pub(super) const TWO_SOURCES: Fields =
    Fields { sdwa: &[Clamp, Omod, DstSel, DstUnused, SrcSel(0), SrcSel(1)], ..ONE_SOURCE };
pub(super) const TO_INTEGER: Fields = Fields { sdwa: &[Clamp, DstSel, DstUnused, SrcSel(0)], ..ONE_SOURCE };

pub(super) const VOP3: Form = E64_MODIFIERS.fields(&[Clamp, Omod]);
const VOP3_OP_SEL: Form = E64_MODIFIERS.fields(&[Clamp, Omod, OpSel]);

impl Fields {
    /// For an operation on 64 bits, which SDWA does not serve.
    pub(super) fn doubles(self) -> Vec<Form> {
        vec![E32, E64_MODIFIERS.fields(self.long)]
    }

    pub(super) fn singles(self) -> Vec<Form> {
        [self.doubles(), vec![SDWA_GFX8.fields(self.sdwa), SDWA.fields(self.sdwa)]].concat()
    }

    /// For an operation with an operand or a result of 16 bits.
    pub(super) fn halves(self) -> Vec<Form> {
        let mut forms = zeroing_until(9, &self.singles());
        forms.extend([
            E32.true16("_t16_e32"),
            E32.fake16("_fake16_e32"),
            E64_MODIFIERS.fields(self.true16).true16("_t16_e64"),
            E64_MODIFIERS.fields(self.long).fake16("_fake16_e64"),
            early_true16(E64_MODIFIERS.fields(self.long)),
        ]);
        forms
    }
}

/// LLVM gave this name to the form with 32-bit registers before it had 16-bit ones.
fn early_true16(form: Form) -> Form {
    form.fake16("_t16_e64").in_llvm(16)
}

/// The forms up to gfx10, which clear the high half of a result up to the generation `last`.
pub(super) fn zeroing_until(last: u32, forms: &[Form]) -> Vec<Form> {
    let both = |&form: &Form| [Form { zeroes_high_half: true, ..form.on(gfx(6..=last)) }, form.on(gfx(last + 1..=10))];
    forms.iter().flat_map(both).collect()
}

/// Where integer sources have no modifiers. SDWA and true 16-bit registers need them to select a part.
pub(super) fn plain_integers(mut forms: Vec<Form>) -> Vec<Form> {
    for form in forms.iter_mut().filter(|form| form.encoding == Encoding::Long && form.half != Ty::True16) {
        form.modifiers = Modifiers::OfFloats;
    }
    forms
}

/// For an operation that lost its short encodings with gfx8, and has them again on `again`.
pub(super) fn once_short(long: Form, again: Option<Cpus>) -> Vec<Form> {
    [E32.on(gfx(6..=7)), long].into_iter().chain(again.map(|cpus| E32.on(cpus))).collect()
}

/// For an operation on halves that has only the long encoding.
pub(super) fn long_halves(fields: &'static [OpName]) -> Vec<Form> {
    let form = E64_MODIFIERS.fields(fields);
    vec![form.on(gfx(9..=10)), form.on(since(11)).in_llvm(19), form.true16("_t16_e64"), form.fake16("_fake16_e64")]
}

/// gfx9 gave such an operation a twin with `op_sel`, which keeps the high half of its result.
pub(super) fn with_gfx9_twin() -> Vec<Form> {
    vec![
        VOP3.legacy(),
        VOP3_OP_SEL.named("_gfx9_e64").on(gfx(9..=10)),
        VOP3_OP_SEL.named("_gfx9_e64").on(since(11)).in_llvm(19),
        VOP3_OP_SEL.true16("_gfx9_t16_e64"),
        VOP3_OP_SEL.fake16("_gfx9_fake16_e64"),
    ]
}

/// The sum and the product of doubles got a short encoding with gfx12, and other names.
pub(super) const RENAMED_DOUBLES: &[Form] =
    &[VOP3.on(gfx(6..=11)), E32.named("_pseudo_e32").on(since(12)), VOP3.named("_pseudo_e64").on(since(12))];

/// The third source is the register of the result.
pub(super) const ACCUMULATING: [Form; 2] =
    [Form { accumulates: true, ..E32 }, Form { accumulates: true, source_places: &[ANY, ANY, VGPR], ..VOP3 }];

/// gfx8 also has SDWA for those that are not fused.
pub(super) const MAC: [Form; 3] =
    [ACCUMULATING[0], ACCUMULATING[1], Form { accumulates: true, ..SDWA_GFX8.fields(TWO_SOURCES.sdwa) }];

pub(super) fn accumulating_halves() -> Vec<Form> {
    let [short, long] = ACCUMULATING;
    vec![
        short.on(only(10)),
        long.on(only(10)),
        short.true16("_t16_e32"),
        short.fake16("_fake16_e32"),
        long.fields(ONE_SOURCE.true16).true16("_t16_e64"),
        long.fake16("_fake16_e64"),
    ]
}

pub(super) const LITERAL: &[Place] = &[Place::Immediate];
/// `a * b + K` and `a * K + b`.
pub(super) const ADDS_LITERAL: Form = Form { suffix: "", source_places: &[ANY, VGPR, LITERAL], ..E32 };
pub(super) const TIMES_LITERAL: Form = Form { source_places: &[ANY, LITERAL, VGPR], ..ADDS_LITERAL };

/// The comparisons of classes have no fields, unless to select a half.
pub(super) const CLASS: Fields = Fields { long: E64.fields, true16: &[OpSel], ..COMPARISON };
pub(super) const COMPARISON: Fields =
    Fields { long: &[Clamp], true16: &[Clamp, OpSel], sdwa: &[Clamp, SrcSel(0), SrcSel(1)] };
