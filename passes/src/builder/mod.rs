//! A rule's view of the instruction that it rewrites, and its means to build others.

mod arithmetic;
mod float;
mod parts;

use std::cell::{Cell, RefCell};

use mirtv_ir::{BlockId, Flags, Inst, Name, Op, Operand, Pred, RegInfo, RegOperand, Type, VReg};
use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive};

pub(crate) use arithmetic::Direction;
pub use arithmetic::Source;
pub(crate) use parts::Bits;

use crate::cpu::{Bank, Cpu};
use crate::inst::{constant_word, for_each_vreg};
use crate::state::State;

/// Reads the instruction at hand, and builds generic instructions in its place.
///
/// Every method takes `&self`, so that calls nest as a formula does: `b.or(b.shl(x, 1), b.lshr(y, 31))`.
pub struct Builder<'a> {
    state: &'a State,
    inst: &'a Inst,
    built: RefCell<Built>,
    /// The bank of the registers that are made from now on.
    bank: Cell<Option<Bank>>,
}

/// What a rule has built so far.
#[derive(Default)]
pub(crate) struct Built {
    /// Numbered from the end of the function's registers.
    pub(crate) regs: Vec<RegInfo>,
    pub(crate) insts: Vec<Inst>,
    /// Instructions for the end of the blocks that lead to a phi.
    pub(crate) for_predecessors: Vec<(BlockId, Inst)>,
}

impl<'a> Builder<'a> {
    /// The instruction that the rule is asked to rewrite.
    pub fn inst(&self) -> &'a Inst {
        self.inst
    }

    /// Its opcode.
    pub fn op(&self) -> Op {
        self.inst.op().expect("rules are filed under known opcodes")
    }

    /// Its first `N` register operands.
    ///
    /// # Panics
    /// If it has fewer.
    pub fn args<const N: usize>(&self) -> [VReg; N] {
        let mut uses = self.uses();
        std::array::from_fn(|_| uses.next().expect("the rule asks for more operands than the instruction has"))
    }

    /// The type of its first result.
    ///
    /// # Panics
    /// If it has no virtual result.
    pub fn ty(&self) -> Type {
        self.result_types().next().expect("the rule asks for the type of an instruction with no result")
    }

    /// The width of that type, or of one lane if it is a vector.
    pub fn width(&self) -> u32 {
        self.ty().element_bits()
    }

    /// The type of any generic register.
    pub fn type_of(&self, vreg: VReg) -> Type {
        self.with_info(vreg, |info| info.ty).expect("passes take only typed registers")
    }

    /// The instruction that defines an operand, as the pass has left it.
    pub fn def(&self, vreg: VReg) -> Option<&'a Inst> {
        self.state.def(vreg)
    }

    /// An operand's value, read as unsigned, if it is a scalar constant.
    pub fn constant_of(&self, vreg: VReg) -> Option<BigUint> {
        // The legalizer leaves a wide constant as a truncated merge of words.
        self.find_constant(vreg, 2)
    }

    /// Builds any generic instruction, and returns its results.
    pub fn build(
        &self,
        op: Op,
        flags: Flags,
        results: &[Type],
        operands: impl IntoIterator<Item = Operand>,
    ) -> Vec<VReg> {
        let results: Vec<_> = results.iter().map(|&ty| self.new_reg(ty)).collect();
        self.push(Inst { flags, ..Inst::new(op, results.iter().map(|&vreg| vreg.into()), operands) });
        results
    }

    /// Builds an instruction of registers, with one result and no flags.
    pub fn emit(&self, op: Op, ty: Type, operands: &[VReg]) -> VReg {
        self.emit_with(op, ty, operands.iter().map(|&vreg| vreg.into()))
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn new(state: &'a State, inst: &'a Inst) -> Self {
        Builder { state, inst, built: RefCell::default(), bank: Cell::new(None) }
    }

    pub(crate) fn take_built(&self) -> Built {
        self.bank.set(None);
        self.built.take()
    }

    pub(crate) fn cpu(&self) -> Cpu {
        self.state.cpu
    }

    pub(crate) fn scratch_descriptor(&self) -> Option<Name> {
        self.state.scratch_descriptor.clone()
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = VReg> + use<'a> {
        self.inst.operands.iter().filter_map(Operand::vreg)
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = VReg> + use<'a> {
        self.inst.defs.iter().filter_map(RegOperand::vreg)
    }

    pub(crate) fn result_types(&self) -> impl Iterator<Item = Type> {
        self.results().map(|vreg| self.type_of(vreg))
    }

    /// The types of the results, then of the operands.
    pub(crate) fn types(&self) -> impl Iterator<Item = Type> {
        self.results().chain(self.uses()).map(|vreg| self.type_of(vreg))
    }

    /// The first register operand.
    pub(crate) fn source(&self) -> VReg {
        let [first] = self.args();
        first
    }

    /// The address of a load or a store.
    pub(crate) fn pointer(&self) -> VReg {
        self.uses().last().expect("the address is the last operand")
    }

    /// Each input of a phi, with the block that it comes from.
    pub(crate) fn incoming(&self) -> impl Iterator<Item = (VReg, BlockId)> + use<'a> {
        let blocks = self.inst.operands.iter().filter_map(|operand| match operand {
            Operand::Block(block) => Some(*block),
            _ => None,
        });
        self.uses().zip(blocks)
    }

    pub(crate) fn source_type(&self) -> Type {
        self.type_of(self.source())
    }

    pub(crate) fn bits_of(&self, vreg: VReg) -> u32 {
        self.type_of(vreg).bits()
    }

    /// The immediate operand, which the verifier has bounded by a width.
    pub(crate) fn imm(&self) -> u32 {
        self.inst.operands.iter().find_map(Operand::imm).unwrap_or(0) as u32
    }

    pub(crate) fn pred(&self) -> Pred {
        match self.inst.operands[0] {
            Operand::Pred(pred) => pred,
            _ => unreachable!("only comparisons are asked for a predicate"),
        }
    }

    /// The register operands of the definition of `vreg`, if its opcode is `op`.
    pub(crate) fn match_def(&self, vreg: VReg, op: Op) -> Option<Vec<VReg>> {
        let def = self.def(vreg).filter(|def| def.op() == Some(op))?;
        Some(def.operands.iter().filter_map(Operand::vreg).collect())
    }

    /// A constant that serves as an index or an amount. All that are too large for any type read as `u32::MAX`.
    pub(crate) fn index_of(&self, vreg: VReg) -> Option<u32> {
        Some(self.constant_of(vreg)?.to_u32().unwrap_or(u32::MAX))
    }

    /// An operand's value, if it is a `G_CONSTANT` of 32 bits.
    pub(crate) fn word_of(&self, vreg: VReg) -> Option<u32> {
        constant_word(self.def(vreg)?)
    }

    pub(crate) fn bank_of(&self, vreg: VReg) -> Option<Bank> {
        self.with_info(vreg, Bank::of)
    }

    /// Puts all registers that the rule makes from now on in `bank`, also those of later calls.
    pub(crate) fn on(&self, bank: Bank) -> &Self {
        self.bank.set(Some(bank));
        self
    }

    pub(crate) fn new_reg(&self, ty: Type) -> VReg {
        self.add_reg(RegInfo { name: None, ty: Some(ty), class: self.bank.get().map(|bank| bank.name().into()) })
    }

    pub(crate) fn add_reg(&self, info: RegInfo) -> VReg {
        let regs = &mut self.built.borrow_mut().regs;
        regs.push(info);
        VReg((self.state.regs.len() + regs.len() - 1) as u32)
    }

    pub(crate) fn push(&self, inst: Inst) {
        self.built.borrow_mut().insts.push(Inst { line: self.inst.line, ..inst });
    }

    pub(crate) fn emit_with(&self, op: Op, ty: Type, operands: impl IntoIterator<Item = Operand>) -> VReg {
        let result = self.new_reg(ty);
        self.push(Inst::new(op, [result.into()], operands));
        result
    }

    /// The instruction at hand again, with other registers.
    pub(crate) fn rebuild(&self, flags: Flags, results: &[VReg], uses: impl IntoIterator<Item = VReg>) {
        let mut inst = Inst { flags, ..self.inst.clone() };
        let mut new = results.iter().copied().chain(uses);
        for_each_vreg(&mut inst, |vreg| *vreg = new.next().expect("one register for each"));
        self.push(inst);
    }

    /// The same, with one new result of type `ty`.
    pub(crate) fn rebuild_as(&self, flags: Flags, ty: Type, uses: impl IntoIterator<Item = VReg>) -> VReg {
        let result = self.new_reg(ty);
        self.rebuild(flags, &[result], uses);
        result
    }

    /// Puts what `code` builds at the end of another block. Only the rules for phis may do so.
    pub(crate) fn at_end_of<T>(&self, block: BlockId, code: impl FnOnce() -> T) -> T {
        let start = self.built.borrow().insts.len();
        let result = code();
        let Built { insts, for_predecessors, .. } = &mut *self.built.borrow_mut();
        for_predecessors.extend(insts.drain(start..).map(|inst| (block, inst)));
        result
    }

    fn with_info<T>(&self, vreg: VReg, read: impl FnOnce(&RegInfo) -> T) -> T {
        match self.state.regs.get(vreg.index()) {
            Some(info) => read(info),
            None => read(&self.built.borrow().regs[vreg.index() - self.state.regs.len()]),
        }
    }

    /// Looks through up to `depth` truncations and merges.
    fn find_constant(&self, vreg: VReg, depth: u32) -> Option<BigUint> {
        let def = self.def(vreg)?;
        let mut parts = def.operands.iter().filter_map(Operand::vreg);
        let value = match (def.op()?, def.operands.first()?) {
            (Op::Constant, Operand::Const { value, .. }) => value.clone(),
            (Op::Trunc, _) => self.find_constant(parts.next()?, depth.checked_sub(1)?)?.into(),
            (Op::MergeValues, _) => parts.rev().try_fold(BigInt::ZERO, |high, part| {
                Some(high << self.bits_of(part) | BigInt::from(self.find_constant(part, depth.checked_sub(1)?)?))
            })?,
            _ => return None,
        };
        (value & ones(self.bits_of(vreg))).to_biguint()
    }
}

/// The number whose low `bits` bits are set.
pub(crate) fn ones(bits: u32) -> BigInt {
    (BigInt::one() << bits) - 1
}
