//! AMDGPU's conventions, as a function sees them: of plain functions, of kernels and of shaders.

use mirtv_ir::{FloatFormat, Inst, Operand, RegOperand};

use super::plan::{Passing, Place, Plan, RegisterPool, take_slot};
use super::{CallForms, Context, Convention, Signature, implicit, machine_inst};
use crate::syntax::{Attributes, Struct, Type};
use crate::{Refusal, unsupported};

const KERNELS: &[&str] = &["amdgpu_kernel", "spir_kernel"];
const SHADERS: &[&str] = &["amdgpu_cs", "amdgpu_vs", "amdgpu_ps", "amdgpu_gs", "amdgpu_hs", "amdgpu_es", "amdgpu_ls"];
/// Where no runtime is named, so many bytes stand before a kernel's own arguments.
const LEGACY_HEADER: u64 = 36;

pub(super) struct Amdgpu<'a> {
    pub context: Context<'a>,
}

impl Convention for Amdgpu<'_> {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal> {
        let (mut scalars, mut vectors, mut stack) = match signature.convention() {
            Some(name) if KERNELS.contains(&name) => return self.kernel(signature),
            // Mesa gives a shader the address of its buffers first.
            Some(name) if SHADERS.contains(&name) && self.context.machine.target.triple_has_any(&["mesa3d"]) => {
                (RegisterPool::new(2..44), RegisterPool::new(0..136), None)
            }
            Some(name) if SHADERS.contains(&name) => (RegisterPool::new(0..44), RegisterPool::new(0..136), None),
            Some("amdgpu_gfx") => (RegisterPool::new(4..30), RegisterPool::new(0..32), Some(0)),
            // Which sgprs are free depends on what else a callee is given. The last vgpr holds the work-item's number.
            None | Some("fastcc") => {
                signature.refuse_attributes(&["inreg"])?;
                (RegisterPool::new(0..0), RegisterPool::new(0..31), Some(0))
            }
            Some(name) => return unsupported(format!("the calling convention {name}")),
        };
        signature.refuse_attributes(&["byref"])?;
        let per_lane = signature.arguments.iter().filter(|it| !it.attributes.has("inreg"));
        let uses_one_after_unused = per_lane.skip_while(|it| it.is_used).any(|it| it.is_used);
        if signature.convention() == Some("amdgpu_ps") && uses_one_after_unused {
            return unsupported("a pixel shader that passes over an input");
        }
        let mut plan = Plan::default();
        for argument in &signature.arguments {
            let mut place = || match argument.attributes.has("inreg") {
                true => scalars.take(1, |number| format!("sgpr{number}")),
                false => vectors.take(1, vgpr).or_else(|| Some(take_slot(stack.as_mut()?, 32))),
            };
            let passing = |ty: &Type, register| match signature.convention() {
                // That convention has no rule for a boolean, which so goes to the stack.
                Some("amdgpu_gfx") if *ty == Type::BOOL => None,
                _ => self.in_words(ty, register, &argument.attributes, &mut place),
            };
            plan.arguments.push(self.context.each_leaf(argument.ty, passing)?);
        }
        plan.results = self.results(signature)?;
        Ok(plan)
    }

    fn ret(&self, signature: &Signature, registers: Vec<RegOperand>) -> Inst {
        match is_entry(signature) {
            true if registers.is_empty() => machine_inst("S_ENDPGM", [Operand::Imm(0)]),
            true => machine_inst("SI_RETURN_TO_EPILOG", implicit(registers)),
            false => machine_inst("SI_RETURN", implicit(registers)),
        }
    }

    fn calls(&self) -> Option<&'static CallForms> {
        None
    }
}

impl Amdgpu<'_> {
    fn kernel(&self, signature: &Signature) -> Result<Plan, Refusal> {
        signature.refuse_attributes(&["byref", "inreg"])?;
        let start =
            if self.context.machine.target.triple_has_any(&["amdhsa", "amdpal", "mesa3d"]) { 0 } else { LEGACY_HEADER };
        let fields = signature.arguments.iter().map(|it| it.ty.clone()).collect();
        let (offsets, _) = self.context.layout.fields(&Struct { name: None, fields, is_packed: false })?;
        let offsets = offsets.into_iter().map(|offset| offset.saturating_add(start)).collect();
        Ok(Plan { offsets: Some(offsets), ..Plan::default() })
    }

    /// A shader leaves its floats of up to 32 bits in vgprs, and all else in sgprs.
    fn results(&self, signature: &Signature) -> Result<Vec<Passing>, Refusal> {
        let (mut scalars, mut vectors) = (RegisterPool::new(0..44), RegisterPool::new(0..32));
        self.context.each_leaf(signature.result, |ty, register| {
            let is_per_lane = match ty.element() {
                _ if signature.prefix.has("inreg") => return None,
                _ if !is_entry(signature) => true,
                Type::Float(FloatFormat::BFloat) => return None,
                element => matches!(element, Type::Float(FloatFormat::Half | FloatFormat::Single)),
            };
            let mut place = || match is_per_lane {
                true => vectors.take(1, vgpr),
                false => {
                    let name = format!("sgpr{}", scalars.next).into();
                    scalars.take(1, vgpr).map(|_| vec![Place::FirstLane(name)])
                }
            };
            self.in_words(ty, register, signature.prefix, &mut place)
        })
    }

    /// Two lanes of 16 bits share a word. Any other lane starts a new one.
    fn in_words(
        &self,
        ty: &Type,
        register: mirtv_ir::Type,
        attributes: &Attributes,
        place: &mut dyn FnMut() -> Option<Vec<Place>>,
    ) -> Option<Passing> {
        let machine = self.context.machine;
        let bits = register.element_bits();
        let is_bfloat = *ty.element() == Type::Float(FloatFormat::BFloat);
        // Without instructions for them, floats of 16 bits are converted and such lanes are not packed.
        let is_known = bits != 16
            || *ty == Type::Int(16)
            || machine.feature("16-bit-insts")? && (!is_bfloat || machine.is_since(19));
        let is_odd_vector = ty.lanes().is_some()
            && (bits > 32 && !bits.is_multiple_of(32) || attributes.has("signext") || attributes.has("zeroext"));
        if !is_known || is_odd_vector {
            return None;
        }
        let lane_bits = if bits == 16 || ty.lanes().is_none() { bits } else { bits.next_multiple_of(32) };
        let count = (register.lanes() * lane_bits).div_ceil(32);
        let places = (0..count).map(|_| place()).collect::<Option<Vec<_>>>()?.concat();
        Some(Passing { lane_bits, ..Passing::plain(register, 32, places) }.extended(ty, attributes, 32 * count))
    }
}

fn is_entry(signature: &Signature) -> bool {
    signature.convention().is_some_and(|name| KERNELS.contains(&name) || SHADERS.contains(&name))
}

/// Whether a function with these words before its type starts in the mode of graphics, with the IEEE bit clear.
pub(crate) fn is_shader(prefix: &Attributes) -> bool {
    SHADERS.iter().any(|name| prefix.has(name))
}

fn vgpr(number: u32) -> String {
    format!("vgpr{number}")
}
