//! The arguments and the results of calls that arrive extended, as `signext` and `zeroext` promise.
//!
//! The IR says that there is such a promise, and the `G_ASSERT_*` that the translator has made of it says in which register.
//! Selection drops that hint, and relies on it. So both functions find the register extended from the start.

use mirtv_ir::target::{Control, Description, Piece, Registers};
use mirtv_ir::{Function, Globals, Inst, Name, Op, Operand, Promises, Reg, RegFlags, RegOperand, VReg};
use rustc_hash::FxHashMap;

use super::Setting;
use crate::Word;

#[derive(Default)]
pub(crate) struct Extensions {
    /// By unit.
    of_arguments: FxHashMap<Name, Extension>,
    /// By callee and unit.
    of_results: FxHashMap<(Name, Name), Extension>,
    /// Whether the target may call one of those by its address, and so not be seen to get the promise.
    pub may_be_lost: bool,
}

/// The low `from` bits of a unit fill its low `to` bits.
#[derive(Clone, Copy)]
struct Extension {
    from: u32,
    to: u32,
    signed: bool,
}

impl Extensions {
    pub(super) fn of(description: &Description, globals: &Globals, source: &Function, target: &Function) -> Extensions {
        let mut found = Extensions::default();
        let parameters = globals.signature(&source.name).map_or(&[][..], |own| &own.parameters);
        let arguments = asserted(description, source, source.blocks.first().map_or(&[], |entry| &entry.insts));
        // A parameter on the stack has no hint here, so some may be passed over.
        let mut left = parameters.iter();
        for (unit, extension) in arguments {
            if left.any(|own| extension.is_promised_by(&own.promises)) || fault!(HintsArePromises) {
                found.of_arguments.insert(unit, extension);
            }
        }
        for insts in source.blocks.iter().map(|block| &block.insts) {
            for (index, inst) in insts.iter().enumerate() {
                let Some(callee) = callee(description, inst) else { continue };
                let Some(signature) = globals.signature(&callee) else { continue };
                let results = asserted(description, source, &insts[index + 1..]);
                if let [(unit, extension)] = &results[..]
                    && (extension.is_promised_by(&signature.result) || fault!(HintsArePromises))
                    && inst.writes().any(|def| unit_of(source, &def.reg).is_some_and(|it| it == *unit))
                {
                    found.of_results.insert((callee, unit.clone()), *extension);
                }
            }
        }
        let named = |function: &Function| function.insts().filter_map(|inst| callee(description, inst)).count();
        found.may_be_lost = !found.of_results.is_empty() && named(target) < named(source);
        found
    }

    /// `bits` start at the lowest of the unit.
    pub(crate) fn argument<'a>(&self, unit: &str, bits: Word<'a>) -> Word<'a> {
        self.of_arguments.get(unit).map_or(bits, |extension| extension.apply(bits))
    }
}

impl Setting<'_> {
    /// What a callee returns in a unit, from its lowest bit up.
    pub(crate) fn extended_result<'a>(&self, call: &Inst, unit: &Name, bits: Word<'a>) -> Word<'a> {
        self.extension_of_result(call, unit).map_or(bits, |extension| extension.apply(bits))
    }

    /// Any value that a unit can hold just after an instruction, which may be a call.
    pub(crate) fn left_by<'a>(&self, inst: &Inst, unit: &Name, any: Word<'a>) -> Word<'a> {
        let is_defined = |extension: &Extension| {
            let covers = |def: &RegOperand| {
                let piece = low_piece(self.registers, &def.reg).filter(|piece| piece.unit == *unit);
                piece.map(|piece| piece.bits() >= Some(extension.to) && !def.flags.contains(RegFlags::DEAD))
            };
            inst.writes().filter_map(covers).eq([true])
        };
        self.extension_of_result(inst, unit).filter(is_defined).map_or(any, |extension| extension.apply(any))
    }

    fn extension_of_result(&self, call: &Inst, unit: &Name) -> Option<Extension> {
        let results = Some(&self.extensions.of_results).filter(|results| !results.is_empty())?;
        results.get(&(callee(self.description, call)?, unit.clone())).copied()
    }
}

impl Extension {
    fn is_promised_by(self, promises: &Promises) -> bool {
        promises.bits == Some(self.from) && if self.signed { promises.signext } else { promises.zeroext }
    }

    fn apply(self, bits: Word) -> Word {
        let (width, to) = (bits.width(), self.to.min(bits.width()));
        let low = bits.slice(0, self.from.min(to)).resize(to, self.signed);
        if to == width { low } else { Word::concat([low, bits.slice(to, width - to)]) }
    }
}

fn callee(description: &Description, inst: &Inst) -> Option<Name> {
    description.control(inst.opcode.name()).filter(|it| matches!(it, Control::Call | Control::TailCall))?;
    let (name, offset) = inst.operands.first()?.named_global()?;
    (offset == 0).then_some(name)
}

/// The hints on copies of physical registers, up to the first instruction that may write one.
fn asserted(description: &Description, function: &Function, insts: &[Inst]) -> Vec<(Name, Extension)> {
    let keeps_registers = |inst: &&Inst| match description.control(inst.opcode.name()) {
        Some(control) => matches!(control, Control::CloseCallFrame),
        None => inst.writes().all(|def| def.vreg().is_some()),
    };
    let (mut copies, mut found) = (FxHashMap::<VReg, Name>::default(), Vec::new());
    for inst in insts.iter().take_while(keeps_registers) {
        let Some(result) = inst.defs.first().and_then(|def| def.vreg()) else { continue };
        match (inst.op(), inst.explicit()) {
            (Some(Op::Copy), [Operand::Reg(from)]) => {
                copies.extend(unit_of(function, &from.reg).map(|it| (result, it)))
            }
            (Some(op @ (Op::AssertSext | Op::AssertZext)), [value, Operand::Imm(from @ 1..=64)]) => {
                let unit = value.vreg().and_then(|vreg| copies.get(&vreg));
                let ty = function.reg(result).ty.filter(|ty| ty.is_scalar());
                let extension =
                    ty.map(|ty| Extension { from: *from as u32, to: ty.bits(), signed: op == Op::AssertSext });
                found.extend(unit.cloned().zip(extension));
            }
            _ => {}
        }
    }
    found
}

fn unit_of(function: &Function, reg: &Reg) -> Option<Name> {
    Some(low_piece(Registers::of(&function.target), reg)?.unit)
}

/// A physical register that starts at the lowest bit of its unit.
fn low_piece(registers: Registers, reg: &Reg) -> Option<Piece> {
    let Reg::Physical(name) = reg else { return None };
    let [piece] = &registers.layout(name)?.pieces[..] else { return None };
    (piece.low() == 0).then(|| piece.clone())
}
