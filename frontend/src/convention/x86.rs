//! The System V convention of X86-64.

use mirtv_ir::{FloatFormat, Inst, Operand, RegOperand};

use super::{APPLE, CallForms, Context, Convention, Passing, Plan, Pool, Signature, implicit, machine_inst, take_slot};
use crate::Refusal;
use crate::syntax::{Attributes, Type};

/// By width, from 32 bits for arguments and from 8 for results.
const ARGUMENTS: [[&str; 6]; 2] =
    [["edi", "esi", "edx", "ecx", "r8d", "r9d"], ["rdi", "rsi", "rdx", "rcx", "r8", "r9"]];
const RESULTS: [[&str; 3]; 4] = [["al", "dl", "cl"], ["ax", "dx", "cx"], ["eax", "edx", "ecx"], ["rax", "rdx", "rcx"]];

pub(super) struct SystemV<'a>(pub Context<'a>);

/// What is left for the arguments, or for the results.
struct Room {
    general: Pool,
    vectors: Pool,
    stack: u64,
}

impl Convention for SystemV<'_> {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal> {
        signature.expect_ordinary()?;
        let mut plan = Plan { mask: "csr_64", ..Plan::default() };
        let mut left = Room { general: Pool::new(0..6), vectors: Pool::new(0..8), stack: 0 };
        for argument in &signature.arguments {
            plan.arguments.push(self.0.each_leaf(argument.ty, |ty, register| {
                let passing = self.argument(&mut left, ty, register, &argument.attributes)?;
                (signature.fixed.is_none() || passing.place_bits <= 128).then_some(passing)
            })?);
        }
        plan.stack_bytes = left.stack;
        plan.vector_count = signature.fixed.map(|_| ("al", left.vectors.next.into()));
        plan.returned_pointer = signature.arguments.iter().any(|it| it.attributes.has("sret")).then_some("rax");
        left = Room { general: Pool::new(0..3), vectors: Pool::new(0..4), stack: 0 };
        let place = |ty: &Type, register| self.result(&mut left, ty, register, signature);
        plan.results = self.0.each_leaf(signature.result, place)?;
        plan.returned_pointer = plan.returned_pointer.filter(|_| plan.results.is_empty());
        Ok(plan)
    }

    fn ret(&self, _: &Signature, registers: Vec<RegOperand>) -> Inst {
        machine_inst("RET", [Operand::Imm(0)].into_iter().chain(implicit(registers)))
    }

    fn calls(&self) -> Option<&'static CallForms> {
        const FRAME: [(&str, usize); 2] = [("ADJCALLSTACKDOWN64", 3), ("ADJCALLSTACKUP64", 2)];
        Some(&CallForms { direct: "CALL64pcrel32", indirect: "CALL64r", frame: FRAME })
    }
}

impl SystemV<'_> {
    fn argument(
        &self,
        left: &mut Room,
        ty: &Type,
        register: mirtv_ir::Type,
        attributes: &Attributes,
    ) -> Option<Passing> {
        let bits = register.bits();
        if !matches!(ty, Type::Int(_) | Type::Pointer(0)) {
            let (place_bits, count) = self.vector_registers(ty, register)?;
            return match left.vectors.take(count, |number| vector_name(place_bits, number)) {
                Some(places) => Some(Passing::plain(register, place_bits, places)),
                None if bits <= 64 && ty.lanes().is_none() => {
                    Some(Passing::plain(register, 64, take_slot(&mut left.stack, 64)))
                }
                None => None,
            };
        }
        let (place_bits, count) = (if bits <= 32 { 32 } else { 64 }, Some(bits.div_ceil(64)).filter(|&it| it <= 2)?);
        let passing =
            match left.general.take(count, |number| ARGUMENTS[place_bits as usize / 64][number as usize].into()) {
                Some(places) => Passing::plain(register, place_bits, places),
                None if count == 1 => Passing::plain(register, 64, take_slot(&mut left.stack, 64)),
                None => return None,
            };
        Some(passing.extended(ty, attributes, place_bits * count))
    }

    fn result(&self, left: &mut Room, ty: &Type, register: mirtv_ir::Type, signature: &Signature) -> Option<Passing> {
        let bits = register.bits();
        if !matches!(ty, Type::Int(_) | Type::Pointer(0)) {
            let (place_bits, count) = self.vector_registers(ty, register)?;
            // A third scalar goes to the x87 stack.
            let fits = ty.lanes().is_some() || left.vectors.next < 2;
            let places = left.vectors.take(count, |number| vector_name(place_bits, number)).filter(|_| fits)?;
            return Some(Passing::plain(register, place_bits, places));
        }
        // Only on Darwin is a byte or a half word extended further.
        let is_extended = signature.prefix.has("signext") || signature.prefix.has("zeroext");
        let least = if is_extended && matches!(bits, 8 | 16) && self.0.machine.runs_on(APPLE) { 32 } else { 8 };
        let (place_bits, count) =
            (bits.next_power_of_two().clamp(least, 64), Some(bits.div_ceil(64)).filter(|&it| it <= 2)?);
        let names = RESULTS[place_bits.ilog2() as usize - 3];
        let places = left.general.take(count, |number| names[number as usize].into())?;
        Some(Passing::plain(register, place_bits, places).extended(ty, signature.prefix, place_bits * count))
    }

    /// The width and the number of the vector registers that a float or a vector takes.
    fn vector_registers(&self, ty: &Type, register: mirtv_ir::Type) -> Option<(u32, u32)> {
        let (machine, bits) = (self.0.machine, register.bits());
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

fn vector_name(bits: u32, number: u32) -> String {
    format!("{}mm{number}", if bits == 128 { 'x' } else { 'y' })
}
