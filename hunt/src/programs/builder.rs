//! Builds a function around values of any type: it fetches them from physical registers and returns them in others.

use mirtv_ir::{
    Arch, Block, BlockId, Flags, FloatFormat, Function, Inst, Name, Op, Operand, Reg, RegFlags, RegInfo, RegOperand,
    Target, Type, VReg,
};
use num_bigint::BigInt;

use crate::programs::abi::{Abi, RegisterFile};
use crate::programs::edges::Role;

pub(crate) struct Builder {
    pub(crate) abi: Abi,
    pub(crate) function: Function,
    /// The copies from physical registers, which open the first block wherever they were asked for.
    copies: Vec<Inst>,
    /// How many registers of each [`RegisterFile`] hold inputs.
    taken: [u32; 3],
    /// Registers that are not free for new inputs.
    reserved: Vec<Name>,
}

impl Builder {
    pub(crate) fn new(name: impl Into<String>, target: &Target, abi: Abi) -> Builder {
        let mut function = Function::new(name, target.clone());
        function.properties.tracks_reg_liveness = true;
        Builder { abi, function, copies: Vec::new(), taken: [0; 3], reserved: Vec::new() }
    }

    /// Goes on with `function`, whose instructions are to be pushed anew. Its inputs keep their registers.
    pub(crate) fn resume(function: &Function, abi: Abi) -> Builder {
        let inputs = function.insts().flat_map(Inst::reads).filter_map(|read| match &read.reg {
            Reg::Physical(name) => Some(name.split('_').map(Name::from)),
            Reg::Virtual(_) => None,
        });
        let reserved = inputs.flatten().collect();
        let blocks = function.blocks.first().map(|block| Block { insts: Vec::new(), ..block.clone() });
        let function = Function { blocks: vec![blocks.unwrap_or_default()], ..function.clone() };
        Builder { abi, function, copies: Vec::new(), taken: [0; 3], reserved }
    }

    pub(crate) fn ty(&self, value: VReg) -> Type {
        self.function.reg(value).ty.expect("the builder types every register")
    }

    pub(crate) fn push(&mut self, inst: Inst) {
        self.function.blocks.last_mut().expect("a function has a block").insts.push(inst);
    }

    /// Starts the block `id`, where instructions go from now on.
    pub(crate) fn open_block(&mut self, id: BlockId) {
        self.function.blocks.push(Block { id, ..Block::default() });
    }

    pub(crate) fn emit(&mut self, op: Op, ty: Type, operands: &[VReg]) -> VReg {
        self.emit_with(op, ty, Flags::empty(), operands.iter().map(|&value| value.into()).collect())
    }

    pub(crate) fn emit_with(&mut self, op: Op, ty: Type, flags: Flags, operands: Vec<Operand>) -> VReg {
        let result = self.function.new_reg(ty);
        self.push(Inst { flags, ..Inst::new(op, [result.into()], operands) });
        result
    }

    /// The low bits of `value`, in every lane.
    pub(crate) fn constant(&mut self, ty: Type, value: impl Into<BigInt>) -> VReg {
        let operand = constant_operand(ty.element_bits(), &value.into());
        let lane = self.emit_with(Op::Constant, ty.element(), Flags::empty(), vec![operand]);
        self.splat(ty, lane)
    }

    /// The float with these bits, in every lane.
    pub(crate) fn float_constant(&mut self, ty: Type, bits: u128) -> VReg {
        let Some(format) = FloatFormat::of(ty) else { return self.constant(ty, bits) };
        let lane = self.emit_with(Op::FConstant, ty.element(), Flags::empty(), vec![Operand::float(format, bits)]);
        self.splat(ty, lane)
    }

    /// An integer or a float, as `role` asks.
    pub(crate) fn constant_for(&mut self, role: Role, ty: Type, value: BigInt) -> VReg {
        match (role, u128::try_from(&value)) {
            (Role::Float(_), Ok(bits)) => self.float_constant(ty, bits),
            _ => self.constant(ty, value),
        }
    }

    fn splat(&mut self, ty: Type, lane: VReg) -> VReg {
        if ty.is_vector() { self.emit(Op::BuildVector, ty, &vec![lane; ty.lanes() as usize]) } else { lane }
    }

    /// Generic MIR has no poison constant, so this shifts too far.
    pub(crate) fn poison(&mut self, ty: Type) -> VReg {
        if ty.is_vector() {
            let lane = self.poison(ty.element());
            return self.splat(ty, lane);
        }
        let integer = Type::scalar(ty.bits());
        let operands = [self.input(integer, false), self.constant(Type::scalar(32), ty.bits())];
        let value = self.emit(Op::Shl, integer, &operands);
        if ty.is_pointer() { self.emit(Op::IntToPtr, ty, &[value]) } else { value }
    }

    /// A new input. On AMDGPU a uniform one comes in sgprs, while they last.
    pub(crate) fn input(&mut self, ty: Type, uniform: bool) -> VReg {
        let word = Type::scalar(self.abi.word);
        if let Some(file) = self.abi.file_for(ty) {
            self.input_from(file, ty, uniform)
        } else if ty.is_vector() {
            let lanes: Vec<VReg> = (0..ty.lanes()).map(|_| self.input(ty.element(), uniform)).collect();
            self.emit(Op::BuildVector, ty, &lanes)
        } else if ty.is_pointer() {
            let address = self.input(Type::scalar(ty.bits()), uniform);
            self.emit(Op::IntToPtr, ty, &[address])
        } else if ty.bits().is_multiple_of(word.bits()) {
            let words: Vec<VReg> = (0..ty.bits() / word.bits()).map(|_| self.input(word, uniform)).collect();
            self.emit(Op::MergeValues, ty, &words)
        } else {
            let whole = self.input(self.container(ty), uniform);
            self.emit(Op::Trunc, ty, &[whole])
        }
    }

    /// A new input, which comes in a register for floats if `role` is that of one.
    pub(crate) fn input_for(&mut self, role: Role, ty: Type, uniform: bool) -> VReg {
        match role {
            Role::Float(_) if self.abi.has_float_register(ty) => self.input_from(RegisterFile::Simd, ty, uniform),
            _ => self.input(ty, uniform),
        }
    }

    fn input_from(&mut self, file: RegisterFile, ty: Type, uniform: bool) -> VReg {
        let name = self.input_register(file, ty.bits(), uniform);
        let value = self.function.new_reg(ty);
        self.copies.push(Inst::new(Op::Copy, [value.into()], [RegOperand::physical(name).into()]));
        value
    }

    fn input_register(&mut self, file: RegisterFile, bits: u32, uniform: bool) -> Name {
        let is_free = |name: &Name| !name.split('_').any(|part| self.reserved.iter().any(|used| used == part));
        let mut take = |file: RegisterFile| {
            std::iter::from_fn(|| self.abi.take(file, bits, &mut self.taken[file as usize])).find(is_free)
        };
        let sgpr = if uniform && self.abi.arch == Arch::Amdgpu { take(RegisterFile::Uniform) } else { None };
        let name = sgpr.or_else(|| take(file)).unwrap_or_else(|| {
            // With no register left, inputs start to repeat.
            self.taken[file as usize] = 0;
            self.abi.take(file, bits, &mut self.taken[file as usize]).expect("an empty file holds any one value")
        });
        let liveins = &mut self.function.blocks[0].liveins;
        if !liveins.contains(&name) {
            liveins.push(name.clone());
        }
        name
    }

    /// The narrowest scalar of whole registers that holds `ty`.
    fn container(&self, ty: Type) -> Type {
        let fits_half = ty.bits() < 32 && self.abi.file_for(Type::scalar(32)).is_some();
        Type::scalar(if fits_half { 32 } else { ty.bits().next_multiple_of(self.abi.word) })
    }

    /// Cuts `value` into pieces that fit a register each.
    fn split(&mut self, value: VReg, pieces: &mut Vec<VReg>) {
        let (ty, word) = (self.ty(value), Type::scalar(self.abi.word));
        if self.abi.file_for(ty).is_some() {
            pieces.push(value);
        } else if ty.is_pointer() {
            let address = self.emit(Op::PtrToInt, Type::scalar(ty.bits()), &[value]);
            self.split(address, pieces);
        } else if ty.is_vector() || ty.bits().is_multiple_of(word.bits()) {
            let part = if ty.is_vector() { ty.element() } else { word };
            self.unmerge(value, part).into_iter().for_each(|part| self.split(part, pieces));
        } else {
            let whole = self.emit(Op::ZExt, self.container(ty), &[value]);
            self.split(whole, pieces);
        }
    }

    fn unmerge(&mut self, value: VReg, part: Type) -> Vec<VReg> {
        let parts: Vec<VReg> = (0..self.ty(value).bits() / part.bits()).map(|_| self.function.new_reg(part)).collect();
        self.push(Inst::new(Op::UnmergeValues, parts.iter().map(|&part| part.into()), [value.into()]));
        parts
    }

    /// Observes `value` as it is, in no register. Only for AMDGPU.
    pub(crate) fn sink(&mut self, value: VReg) {
        let operand = RegOperand::from(value).with_flags(RegFlags::IMPLICIT);
        self.push(Inst::new("S_NOP", [], [Operand::Imm(0), operand.into()]));
    }

    /// Ends the function with a return of `results`, and numbers its registers in order.
    pub(crate) fn finish(mut self, results: &[VReg]) -> Function {
        let mut pieces = Vec::new();
        results.iter().for_each(|&value| self.split(value, &mut pieces));
        let mut end = self.abi.bare_return();
        let mut taken = [0; 3];
        let mut copies = Vec::new();
        for piece in pieces {
            let ty = self.ty(piece);
            let file = self.abi.file_for(ty).expect("a piece fits a register");
            // What finds no register is observed as an operand of the return itself.
            let place = self.abi.take(file, ty.bits(), &mut taken[file as usize]).map(RegOperand::physical);
            copies.extend(place.iter().map(|place| Inst::new(Op::Copy, [place.clone()], [piece.into()])));
            end.operands.push(place.unwrap_or(piece.into()).with_flags(RegFlags::IMPLICIT).into());
        }
        copies.into_iter().chain([end]).for_each(|inst| self.push(inst));
        self.into_function()
    }

    /// The function as it stands, with its registers numbered in order.
    pub(crate) fn into_function(mut self) -> Function {
        self.function.blocks[0].insts.splice(..0, self.copies);
        renumber(&mut self.function);
        self.function
    }
}

/// Opens each block of `function` in `builder`, and offers each instruction with its index.
pub(crate) fn copy(function: &Function, builder: &mut Builder, mut each: impl FnMut(&mut Builder, usize, &Inst)) {
    let mut indices = 0..;
    for (position, block) in function.blocks.iter().enumerate() {
        if position > 0 {
            builder.function.blocks.push(Block { insts: Vec::new(), ..block.clone() });
        }
        block.insts.iter().zip(&mut indices).for_each(|(inst, index)| each(builder, index, inst));
    }
}

pub(crate) fn jump(to: BlockId) -> Inst {
    Inst::new(Op::Br, [], [Operand::Block(to)])
}

/// The low `bits` of `value`, written signed as LLVM writes them.
pub(crate) fn constant_operand(bits: u32, value: &BigInt) -> Operand {
    let modulus = BigInt::from(1) << bits;
    let low: BigInt = value & (&modulus - 1);
    Operand::Const { bits, value: if bits > 1 && low.bit(u64::from(bits) - 1) { low - modulus } else { low } }
}

/// Names the virtual registers `%0`, `%1`, … as they first appear, and forgets those that do not.
pub(crate) fn renumber(function: &mut Function) {
    let old = std::mem::take(&mut function.regs);
    let mut numbers = vec![None; old.len()];
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let operands = inst.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        });
        for operand in inst.defs.iter_mut().chain(operands) {
            let Some(vreg) = operand.vreg() else { continue };
            operand.reg = Reg::Virtual(*numbers[vreg.index()].get_or_insert_with(|| {
                function.regs.push(RegInfo { name: None, ..old[vreg.index()].clone() });
                VReg(function.regs.len() as u32 - 1)
            }));
        }
    }
}
