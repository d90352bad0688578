//! AAPCS64, and as much of Darwin's and of Windows's conventions as agrees with it.

use mirtv_ir::{Inst, RegOperand};

use super::plan::{Extension, Passing, Place, Plan, RegisterPool, take_slot};
use super::{CallForms, Context, Convention, FrameForm, Signature, implicit, machine_inst};
use crate::syntax::{Attributes, Type};
use crate::{Refusal, unsupported};

pub(super) struct Aapcs<'a> {
    pub context: Context<'a>,
}

/// What is left for the arguments, or for the results.
struct FreePlaces {
    general: RegisterPool,
    floats: RegisterPool,
    /// `None` where nothing may go to the stack.
    stack: Option<u64>,
    /// Whether a pair of registers starts at an even one.
    aligns_pairs: bool,
    has_floats: bool,
    /// Whether the value at hand is a member of an argument.
    is_member: bool,
}

impl Convention for Aapcs<'_> {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal> {
        let context = self.context;
        let machine = context.machine;
        signature.expect_ordinary()?;
        let is_darwin = machine.target.is_darwin();
        if signature.fixed.is_some() && (is_darwin || machine.target.is_windows()) {
            return unsupported("a variadic call on this system");
        }
        let has_floats = ["fp-armv8", "neon"].iter().all(|name| machine.target.feature(name) != Some(false));
        let all_free = || FreePlaces {
            general: RegisterPool::new(0..8),
            floats: RegisterPool::new(0..8),
            stack: None,
            aligns_pairs: false,
            has_floats,
            is_member: false,
        };
        let mut plan = Plan::default();
        let mut free = FreePlaces { aligns_pairs: !is_darwin, ..all_free() };
        for argument in &signature.arguments {
            // Darwin packs its stack, and an array goes there whole or not at all.
            free.is_member = argument.ty.is_aggregate();
            free.stack = (!is_darwin && !free.is_member).then_some(plan.stack_bytes);
            let place = |ty: &Type, register| match argument.attributes.has("sret") {
                true => Some(Passing::plain(register, 64, vec![Place::Register("x8".into())])),
                false => free.place(ty, register, &argument.attributes),
            };
            plan.arguments.push(context.each_leaf(argument.ty, place)?);
            plan.stack_bytes = free.stack.unwrap_or(plan.stack_bytes);
        }
        let mut free = all_free();
        plan.results =
            context.each_leaf(signature.result, |ty, register| free.place(ty, register, signature.prefix))?;
        plan.keeps_first_argument = signature.arguments.first().is_some_and(|first| {
            first.attributes.has("returned") && matches!(first.ty, Type::Int(64) | Type::Pointer(0))
        });
        plan.mask = match (is_darwin, plan.keeps_first_argument) {
            (false, false) => "csr_aarch64_aapcs",
            (false, true) => "csr_aarch64_aapcs_thisreturn",
            (true, false) => "csr_darwin_aarch64_aapcs",
            (true, true) => "csr_darwin_aarch64_aapcs_thisreturn",
        };
        Ok(plan)
    }

    fn ret(&self, _: &Signature, registers: Vec<RegOperand>) -> Inst {
        machine_inst("RET_ReallyLR", implicit(registers))
    }

    fn calls(&self) -> Option<&'static CallForms> {
        Some(&CallForms {
            direct: "BL",
            indirect: "BLR",
            open_frame: FrameForm { opcode: "ADJCALLSTACKDOWN", immediates: 2 },
            close_frame: FrameForm { opcode: "ADJCALLSTACKUP", immediates: 2 },
        })
    }
}

impl FreePlaces {
    fn place(&mut self, ty: &Type, register: mirtv_ir::Type, attributes: &Attributes) -> Option<Passing> {
        match ty {
            Type::Int(_) | Type::Pointer(0) => self.integer(ty, register, attributes),
            Type::Float(_) if self.has_floats => self.in_float_registers(register, register.bits(), 1),
            Type::Vector(lanes, element) if self.has_floats => self.vector(*lanes, element, register),
            _ => None,
        }
    }

    fn integer(&mut self, ty: &Type, register: mirtv_ir::Type, attributes: &Attributes) -> Option<Passing> {
        let (bits, letter, count) = match register.bits() {
            ..=32 => (32, 'w', 1),
            33..=64 => (64, 'x', 1),
            // The two selectors differ on where such a member starts.
            65..=128 if !self.is_member => (64, 'x', 2),
            _ => return None,
        };
        if count == 2 && self.aligns_pairs {
            self.general.next = self.general.next.next_multiple_of(2);
        }
        // A boolean is a byte that holds 0 or 1.
        let extension = (*ty == Type::BOOL && !self.is_member).then_some(Extension { is_signed: false, to: 8 });
        let passing = |bits, places| Passing { extension, ..Passing::plain(register, bits, places) };
        if let Some(places) = self.general.take(count, |number| format!("{letter}{number}")) {
            return Some(passing(bits, places).extended(ty, attributes, bits * count));
        }
        if count > 1 {
            return None;
        }
        let on_stack = passing(64, take_slot(self.stack.as_mut()?, 64));
        match register.bits() {
            1 if attributes.has("signext") => None,
            // These lie there at their own width.
            1 | 8 | 16 => Some(on_stack),
            _ => Some(on_stack.extended(ty, attributes, bits)),
        }
    }

    /// A short vector of integers gets wider lanes, and one of floats or of three lanes gets more.
    fn vector(&mut self, lanes: u32, element: &Type, register: mirtv_ir::Type) -> Option<Passing> {
        let (bits, lane_bits) = (register.bits(), register.element_bits());
        if matches!(element, Type::Int(1 | 8 | 16)) && matches!(lanes, 2 | 4 | 8 | 16) && bits < 64 {
            let lane_bits = (64 / lanes).max(8);
            return Some(Passing { lane_bits, ..self.in_float_registers(register, lanes * lane_bits, 1)? });
        }
        match (lanes, lane_bits) {
            (2, 16) | (3, 16 | 32) => self.in_float_registers(register, 4 * lane_bits, 1),
            (_, 8 | 16 | 32 | 64) if lanes.is_power_of_two() && bits >= 64 => {
                self.in_float_registers(register, bits.min(128), bits.div_ceil(128))
            }
            _ => None,
        }
    }

    fn in_float_registers(&mut self, register: mirtv_ir::Type, bits: u32, count: u32) -> Option<Passing> {
        let letter = ['h', 's', 'd', 'q'][(bits / 16).ilog2() as usize];
        match self.floats.take(count, |number| format!("{letter}{number}")) {
            Some(places) => Some(Passing::plain(register, bits, places)),
            None if count == 1 => {
                Some(Passing::plain(register, bits.max(64), take_slot(self.stack.as_mut()?, bits.max(64))))
            }
            None => None,
        }
    }
}
