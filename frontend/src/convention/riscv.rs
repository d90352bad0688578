//! RISC-V's conventions for scalars: ILP32 and LP64, with floats in integer registers or in their own.

use mirtv_ir::{FloatFormat, Inst, RegOperand};

use super::{CallForms, Context, Convention, Passing, Plan, Pool, Signature, implicit, machine_inst, take_slot};
use crate::syntax::{Attributes, Module, Type};
use crate::{Refusal, unsupported};

pub(super) struct RiscV<'a> {
    context: Context<'a>,
    word_bits: u32,
    /// The widest float that the ABI passes in a float register, and the widest that the CPU has one for.
    float_bits: u32,
    hardware_bits: u32,
}

/// What is left for the arguments, or for the results.
struct Room {
    general: Pool,
    /// Those that `fastcc` goes on with.
    temporaries: Pool,
    floats: Pool,
    /// `None` where nothing may go to the stack.
    stack: Option<u64>,
    is_fast: bool,
    is_variadic: bool,
}

impl<'a> RiscV<'a> {
    pub(super) fn new(context: Context<'a>, module: &Module) -> Result<RiscV<'a>, Refusal> {
        let machine = context.machine;
        let has = |name| machine.feature(name) == Some(true);
        if machine.feature("d").is_none() {
            return unsupported("the ABI of this CPU");
        }
        let hardware_bits = if has("d") { 64 } else { 32 * u32::from(has("f")) };
        let of_module = || module.rest.split_once("!\"target-abi\"")?.1.split('"').nth(1);
        let stated = match machine.abi.as_deref().or_else(of_module) {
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

    fn place(&self, left: &mut Room, ty: &Type, register: mirtv_ir::Type, attributes: &Attributes) -> Option<Passing> {
        let (bits, word_bits) = (register.bits(), self.word_bits);
        if let Type::Float(format) = ty {
            let limit = if left.is_fast { self.hardware_bits } else { self.float_bits };
            if bits == 16 && !self.context.machine.is_since(19) {
                return None;
            }
            if bits <= limit && !left.is_variadic {
                let place_bits = if bits > 16 || self.has_registers_for(*format) { bits } else { 32 };
                let suffix = ['h', 'f', 'd'][place_bits.ilog2() as usize - 4];
                match left.floats.take(1, |number| format!("f{number}_{suffix}")) {
                    Some(places) => {
                        return Some(Passing {
                            is_boxed: bits < place_bits,
                            ..Passing::plain(register, place_bits, places)
                        });
                    }
                    None if left.is_fast => return None,
                    None => {}
                }
            }
        }
        let count = Some(bits.div_ceil(word_bits)).filter(|&count| count <= 2 && ty.lanes().is_none())?;
        if count == 2 && left.is_variadic {
            (bits == 2 * word_bits).then(|| left.general.next = left.general.next.next_multiple_of(2))?;
        }
        let name = |number| format!("x{number}");
        let places = match left.general.take(count, name) {
            Some(places) => places,
            None if count == 2 || left.is_fast && matches!(ty, Type::Float(_)) => return None,
            None => left.temporaries.take(1, name).or_else(|| Some(take_slot(left.stack.as_mut()?, word_bits)))?,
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
        let has_more = !is_fast || self.context.machine.is_since(20);
        let mut left = Room {
            general: Pool::new(10..18),
            temporaries: Pool::new(if is_fast && has_more { 28..32 } else { 0..0 }),
            floats: Pool::new(10..18),
            stack: has_more.then_some(0),
            is_fast,
            is_variadic: false,
        };
        let mut plan = Plan::default();
        for (position, argument) in signature.arguments.iter().enumerate() {
            left.is_variadic = signature.fixed.is_some_and(|fixed| position >= fixed);
            if left.is_variadic && argument.ty.is_aggregate() {
                return unsupported("an aggregate as a variadic argument");
            }
            let place = |ty: &Type, register| self.place(&mut left, ty, register, &argument.attributes);
            plan.arguments.push(self.context.each_leaf(argument.ty, place)?);
        }
        plan.stack_bytes = left.stack.unwrap_or(0);
        let (two, none) = (Pool::new(10..12), Pool::new(0..0));
        left = Room { general: two, temporaries: none, floats: two, stack: None, is_fast: false, is_variadic: false };
        let place = |ty: &Type, register| self.place(&mut left, ty, register, signature.prefix);
        plan.results = self.context.each_leaf(signature.result, place)?;
        if plan.results.iter().map(|it| it.places.len()).sum::<usize>() > 2 {
            return unsupported(format!("the returning of {} through memory", signature.result));
        }
        plan.mask = ["csr_ilp32_lp64", "csr_ilp32f_lp64f", "csr_ilp32d_lp64d"][self.float_bits as usize / 32];
        Ok(plan)
    }

    fn ret(&self, _: &Signature, registers: Vec<RegOperand>) -> Inst {
        machine_inst("PseudoRET", implicit(registers))
    }

    fn calls(&self) -> Option<&'static CallForms> {
        const FRAME: [(&str, usize); 2] = [("ADJCALLSTACKDOWN", 2), ("ADJCALLSTACKUP", 2)];
        Some(&CallForms { direct: "PseudoCALL", indirect: "PseudoCALLIndirect", frame: FRAME })
    }
}
