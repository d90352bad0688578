//! The System V convention of X86-64.

use mirtv_ir::{FloatFormat, Inst, Operand, RegOperand};

use super::plan::{Passing, Plan, RegisterPool, take_slot};
use super::{CallForms, Context, Convention, FrameForm, Signature, implicit, machine_inst};
use crate::Refusal;
use crate::syntax::{Attributes, Type};

/// By width, from 32 bits for arguments and from 8 for results.
const ARGUMENTS: [[&str; 6]; 2] =
    [["edi", "esi", "edx", "ecx", "r8d", "r9d"], ["rdi", "rsi", "rdx", "rcx", "r8", "r9"]];
const RESULTS: [[&str; 3]; 4] = [["al", "dl", "cl"], ["ax", "dx", "cx"], ["eax", "edx", "ecx"], ["rax", "rdx", "rcx"]];

pub(super) struct SystemV<'a> {
    pub context: Context<'a>,
}

/// What is left for the arguments, or for the results.
struct FreePlaces {
    general: RegisterPool,
    vectors: RegisterPool,
    stack: u64,
}

impl Convention for SystemV<'_> {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal> {
        signature.expect_ordinary()?;
        let mut plan = Plan { mask: "csr_64", ..Plan::default() };
        let mut free = FreePlaces { general: RegisterPool::new(0..6), vectors: RegisterPool::new(0..8), stack: 0 };
        for argument in &signature.arguments {
            plan.arguments.push(self.context.each_leaf(argument.ty, |ty, register| {
                let passing = self.argument(&mut free, ty, register, &argument.attributes)?;
                (signature.fixed.is_none() || passing.place_bits <= 128).then_some(passing)
            })?);
        }
        plan.stack_bytes = free.stack;
        plan.vector_count = signature.fixed.map(|_| ("al", free.vectors.next.into()));
        free = FreePlaces { general: RegisterPool::new(0..3), vectors: RegisterPool::new(0..4), stack: 0 };
        let place = |ty: &Type, register| self.result(&mut free, ty, register, signature);
        plan.results = self.context.each_leaf(signature.result, place)?;
        let has_sret = signature.arguments.iter().any(|it| it.attributes.has("sret"));
        plan.returned_pointer = (has_sret && plan.results.is_empty()).then_some("rax");
        Ok(plan)
    }

    fn ret(&self, _: &Signature, registers: Vec<RegOperand>) -> Inst {
        machine_inst("RET", [Operand::Imm(0)].into_iter().chain(implicit(registers)))
    }

    fn calls(&self) -> Option<&'static CallForms> {
        Some(&CallForms {
            direct: "CALL64pcrel32",
            indirect: "CALL64r",
            open_frame: FrameForm { opcode: "ADJCALLSTACKDOWN64", immediates: 3 },
            close_frame: FrameForm { opcode: "ADJCALLSTACKUP64", immediates: 2 },
        })
    }
}

impl SystemV<'_> {
    fn argument(
        &self,
        free: &mut FreePlaces,
        ty: &Type,
        register: mirtv_ir::Type,
        attributes: &Attributes,
    ) -> Option<Passing> {
        let bits = register.bits();
        if !matches!(ty, Type::Int(_) | Type::Pointer(0)) {
            let (place_bits, count) = self.vector_registers(ty, register)?;
            return match free.vectors.take(count, |number| vector_name(place_bits, number)) {
                Some(places) => Some(Passing::plain(register, place_bits, places)),
                None if bits <= 64 && ty.lanes().is_none() => {
                    Some(Passing::plain(register, 64, take_slot(&mut free.stack, 64)))
                }
                None => None,
            };
        }
        let count = general_registers(bits)?;
        let place_bits = if bits <= 32 { 32 } else { 64 };
        let names = ARGUMENTS[place_bits as usize / 64];
        let passing = match free.general.take(count, |number| names[number as usize].into()) {
            Some(places) => Passing::plain(register, place_bits, places),
            None if count == 1 => Passing::plain(register, 64, take_slot(&mut free.stack, 64)),
            None => return None,
        };
        Some(passing.extended(ty, attributes, place_bits * count))
    }

    fn result(
        &self,
        free: &mut FreePlaces,
        ty: &Type,
        register: mirtv_ir::Type,
        signature: &Signature,
    ) -> Option<Passing> {
        let bits = register.bits();
        if !matches!(ty, Type::Int(_) | Type::Pointer(0)) {
            let (place_bits, count) = self.vector_registers(ty, register)?;
            // A third scalar goes to the x87 stack.
            let fits = ty.lanes().is_some() || free.vectors.next < 2;
            let places = free.vectors.take(count, |number| vector_name(place_bits, number)).filter(|_| fits)?;
            return Some(Passing::plain(register, place_bits, places));
        }
        // Only on Darwin is a byte or a half word extended further.
        let is_extended = signature.prefix.has("signext") || signature.prefix.has("zeroext");
        let least =
            if is_extended && matches!(bits, 8 | 16) && self.context.machine.target.is_darwin() { 32 } else { 8 };
        let count = general_registers(bits)?;
        let place_bits = bits.next_power_of_two().clamp(least, 64);
        let names = RESULTS[(place_bits / 8).ilog2() as usize];
        let places = free.general.take(count, |number| names[number as usize].into())?;
        Some(Passing::plain(register, place_bits, places).extended(ty, signature.prefix, place_bits * count))
    }

    /// The width and the number of the vector registers that a float or a vector takes.
    fn vector_registers(&self, ty: &Type, register: mirtv_ir::Type) -> Option<(u32, u32)> {
        let machine = self.context.machine;
        let bits = register.bits();
        let is_soft = machine.target.feature("soft-float") == Some(true)
            || ["sse", "sse2"].iter().any(|name| machine.target.feature(name) == Some(false));
        let has_lanes_of_its_own = match ty.element() {
            Type::Float(FloatFormat::Half | FloatFormat::BFloat) => machine.is_since(19),
            Type::Float(FloatFormat::Quad) => ty.lanes().is_none(),
            Type::Float(_) | Type::Int(8 | 16 | 32 | 64) | Type::Pointer(0) => true,
            _ => false,
        };
        let has_shape = ty.lanes().is_none_or(|lanes| lanes > 1 && lanes.is_power_of_two() || (lanes, bits) == (3, 96));
        if is_soft || !has_lanes_of_its_own || !has_shape {
            return None;
        }
        match bits {
            ..=128 => Some((128, 1)),
            // Whether a wider one takes a zmm register depends on the CPU and on its tuning.
            _ if machine.feature("avx")? => (bits == 256).then_some((256, 1)),
            _ => Some((128, bits / 128)),
        }
    }
}

/// How many an integer takes. `None` if it is more than two.
fn general_registers(bits: u32) -> Option<u32> {
    (bits <= 128).then(|| bits.div_ceil(64))
}

fn vector_name(bits: u32, number: u32) -> String {
    format!("{}mm{number}", if bits == 128 { 'x' } else { 'y' })
}
