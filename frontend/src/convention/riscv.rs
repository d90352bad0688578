//! RISC-V's conventions for scalars: ILP32 and LP64, with floats in integer registers or in their own.

use mirtv_ir::{FloatFormat, Inst, RegOperand};

use super::plan::{Passing, Plan, RegisterPool, take_slot};
use super::{CallForms, Context, Convention, FrameForm, Signature, implicit, machine_inst};
use crate::syntax::{Attributes, Type};
use crate::{Refusal, unsupported};

pub(super) struct RiscV<'a> {
    context: Context<'a>,
    word_bits: u32,
    /// The widest float that the ABI passes in a float register, and the widest that the CPU has one for.
    float_bits: u32,
    hardware_bits: u32,
}

/// What is left for the arguments, or for the results.
struct FreePlaces {
    general: RegisterPool,
    /// Those that `fastcc` goes on with.
    temporaries: RegisterPool,
    floats: RegisterPool,
    /// `None` where nothing may go to the stack.
    stack: Option<u64>,
    is_fast: bool,
    is_variadic: bool,
}

impl<'a> RiscV<'a> {
    pub(super) fn new(context: Context<'a>, module_abi: Option<&str>) -> Result<RiscV<'a>, Refusal> {
        let machine = context.machine;
        let has = |name| machine.feature(name) == Some(true);
        if machine.feature("d").is_none() {
            return unsupported("the ABI of this CPU");
        }
        let hardware_bits = if has("d") {
            64
        } else if has("f") {
            32
        } else {
            0
        };
        let stated = match machine.abi.as_deref().or(module_abi) {
            _ if has("e") => return unsupported("the embedded ABI"),
            Some("ilp32" | "lp64") => Some(0),
            Some("ilp32f" | "lp64f") => Some(32),
            Some("ilp32d" | "lp64d") => Some(64),
            Some(other) => return unsupported(format!("the ABI {other}")),
            None => None,
        };
        // LLVM passes over an ABI for which the CPU lacks the registers.
        let float_bits = match stated.filter(|&bits| bits <= hardware_bits) {
            Some(bits) => bits,
            None if machine.is_since(19) || hardware_bits == 0 => hardware_bits,
            None if machine.is_since(16) && hardware_bits == 64 => 64,
            None if machine.release == Some(16) => 0,
            None => return unsupported("the default ABI of this release"),
        };
        Ok(RiscV { context, word_bits: machine.target.pointer_bits(0), float_bits, hardware_bits })
    }

    fn place(
        &self,
        free: &mut FreePlaces,
        ty: &Type,
        register: mirtv_ir::Type,
        attributes: &Attributes,
    ) -> Option<Passing> {
        let (bits, word_bits) = (register.bits(), self.word_bits);
        if let Type::Float(format) = ty {
            let limit = if free.is_fast { self.hardware_bits } else { self.float_bits };
            if bits == 16 && !self.context.machine.is_since(19) {
                return None;
            }
            if bits <= limit && !free.is_variadic {
                let place_bits = if bits > 16 || self.has_registers_for(*format) { bits } else { 32 };
                let suffix = ['h', 'f', 'd'][(place_bits / 16).ilog2() as usize];
                match free.floats.take(1, |number| format!("f{number}_{suffix}")) {
                    Some(places) => {
                        let is_boxed = bits < place_bits;
                        return Some(Passing { is_boxed, ..Passing::plain(register, place_bits, places) });
                    }
                    None if free.is_fast => return None,
                    None => {}
                }
            }
        }
        let count = bits.div_ceil(word_bits);
        if count > 2 || ty.lanes().is_some() {
            return None;
        }
        // A variadic pair starts at an even register.
        if count == 2 && free.is_variadic {
            if bits != 2 * word_bits {
                return None;
            }
            free.general.next = free.general.next.next_multiple_of(2);
        }
        let name = |number| format!("x{number}");
        let places = match free.general.take(count, name) {
            Some(places) => places,
            None if count == 2 || free.is_fast && matches!(ty, Type::Float(_)) => return None,
            None => free.temporaries.take(1, name).or_else(|| Some(take_slot(free.stack.as_mut()?, word_bits)))?,
        };
        Some(Passing::plain(register, word_bits, places).extended(ty, attributes, count * word_bits))
    }

    fn has_registers_for(&self, format: FloatFormat) -> bool {
        let names: &[&str] = if format == FloatFormat::Half { &["zfhmin", "zfh"] } else { &["zfbfmin"] };
        names.iter().any(|name| self.context.machine.feature(name) == Some(true))
    }
}

impl Convention for RiscV<'_> {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal> {
        signature.expect_ordinary()?;
        let is_fast = signature.convention().is_some();
        // Older releases give `fastcc` one more temporary.
        let is_order_known = !is_fast || self.context.machine.is_since(20);
        let mut free = FreePlaces {
            general: RegisterPool::new(10..18),
            temporaries: RegisterPool::new(if is_fast && is_order_known { 28..32 } else { 0..0 }),
            floats: RegisterPool::new(10..18),
            stack: is_order_known.then_some(0),
            is_fast,
            is_variadic: false,
        };
        let mut plan = Plan::default();
        for (position, argument) in signature.arguments.iter().enumerate() {
            free.is_variadic = signature.fixed.is_some_and(|fixed| position >= fixed);
            if free.is_variadic && argument.ty.is_aggregate() {
                return unsupported("an aggregate as a variadic argument");
            }
            let place = |ty: &Type, register| self.place(&mut free, ty, register, &argument.attributes);
            plan.arguments.push(self.context.each_leaf(argument.ty, place)?);
        }
        plan.stack_bytes = free.stack.unwrap_or(0);
        let (two, none) = (RegisterPool::new(10..12), RegisterPool::new(0..0));
        free = FreePlaces {
            general: two,
            temporaries: none,
            floats: two,
            stack: None,
            is_fast: false,
            is_variadic: false,
        };
        let place = |ty: &Type, register| self.place(&mut free, ty, register, signature.prefix);
        plan.results = self.context.each_leaf(signature.result, place)?;
        if plan.results.iter().map(|it| it.places.len()).sum::<usize>() > 2 {
            return unsupported(format!("the returning of {} through memory", signature.result));
        }
        plan.mask = match self.float_bits {
            0 => "csr_ilp32_lp64",
            32 => "csr_ilp32f_lp64f",
            _ => "csr_ilp32d_lp64d",
        };
        Ok(plan)
    }

    fn ret(&self, _: &Signature, registers: Vec<RegOperand>) -> Inst {
        machine_inst("PseudoRET", implicit(registers))
    }

    fn calls(&self) -> Option<&'static CallForms> {
        Some(&CallForms {
            direct: "PseudoCALL",
            indirect: "PseudoCALLIndirect",
            open_frame: FrameForm { opcode: "ADJCALLSTACKDOWN", immediates: 2 },
            close_frame: FrameForm { opcode: "ADJCALLSTACKUP", immediates: 2 },
        })
    }
}
