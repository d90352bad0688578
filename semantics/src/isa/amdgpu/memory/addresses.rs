//! How each kind of memory instruction makes its address.
//!
//! A sum is not all there is to it. An offset has a width and a sign, and some hardware looks at the base alone. Where it
//! would then miss the bytes at the sum, behaviour is undefined. The limits are those of `SIInstrInfo::isLegalFLATOffset`,
//! `getSMRDEncodedOffset` and `isDSOffsetLegal`, of CLRX's pages, and of Mesa's errata to the ISA references.

use std::ops::Range;

use mirtv_ir::Operand;

use super::buffers::Buffer;
use super::location::Location;
use crate::isa::amdgpu::alu::Alu;
use crate::isa::amdgpu::cpus::Feature::Gfx1010;
use crate::isa::amdgpu::cpus::{Cpus, only};
use crate::isa::amdgpu::encoding::access::{Access, Addressing, BufferMode};
use crate::isa::amdgpu::encoding::operands::{Implicit, OpName};
use crate::isa::amdgpu::pointers::{self, CONSTANT, CONSTANT_32, FLAT, GLOBAL, LOCAL, PRIVATE, REGION};
use crate::isa::operations::require_alignment;
use crate::machine::memory::Pointer;
use crate::{Result, Word, unsupported};

const fn signed(bits: u32) -> Range<i64> {
    -(1 << (bits - 1))..1 << (bits - 1)
}

const fn unsigned(bits: u32) -> Range<i64> {
    0..1 << bits
}

impl<'a> Alu<'_, '_, 'a> {
    pub(super) fn location(&mut self, Access { addressing, bytes, .. }: Access) -> Result<Location<'a>> {
        let pointer = match addressing {
            Addressing::Scalar => self.pointer(GLOBAL, |alu| alu.scalar_address(bytes)),
            Addressing::Flat if self.is_said_to_be_global() => self.pointer(GLOBAL, |alu| alu.flat_address(bytes)),
            Addressing::Flat => self.pointer(FLAT, |alu| alu.flat_address(bytes)),
            Addressing::Global => self.pointer(GLOBAL, |alu| alu.global_address(bytes)),
            Addressing::Scratch => self.pointer(PRIVATE, |alu| alu.scratch_address(bytes)),
            Addressing::Buffer(mode) if self.has_scratch_descriptor()? => {
                self.pointer(PRIVATE, |alu| alu.spill_address(mode))
            }
            Addressing::Buffer(mode) => {
                self.check_stated_space(GLOBAL)?;
                return self.buffer(mode).map(Location::Buffer);
            }
            Addressing::Local => {
                let offset = self.offset(OpName::Offset, unsigned(16))?;
                self.local_pointer(offset, bytes)
            }
        };
        let pointer = pointer?;
        self.check_stated_space(pointer.address_space)?;
        if !matches!(addressing, Addressing::Scalar | Addressing::Local) {
            let free_since = if pointer.address_space == PRIVATE { 9 } else { 7 };
            let is_free = self.launch.allows_misalignment && self.gpu.generation >= free_since;
            self.doubt_misalignment(pointer, if is_free { 1 } else { bytes.min(4) });
        }
        Ok(Location::Pointer(pointer))
    }

    /// `SIMemoryLegalizer` goes by the memory operand when it makes an atomic or volatile access keep its order.
    fn check_stated_space(&self, reached: u32) -> Result<()> {
        let memory = |space| if matches!(space, REGION | LOCAL | PRIVATE) { space } else { GLOBAL };
        let mut ordered = self.step.inst.memory.iter().filter(|it| it.volatile || it.atomic.is_some());
        if ordered.any(|it| it.address_space != FLAT && memory(it.address_space) != memory(reached)) {
            return unsupported("a memory operand of another address space than its instruction");
        }
        Ok(())
    }

    /// What `allowsMisalignedMemoryAccessesImpl` forbids may work all the same, as the driver has a say.
    fn doubt_misalignment(&mut self, pointer: Pointer<'a>, bytes: u32) {
        if bytes > 1 {
            let is_misaligned = pointer.raw.zext(bytes.ilog2()).any();
            self.step.doubt_if("an access that is less aligned than LLVM allows on this CPU", is_misaligned);
            self.step.ub_if(is_misaligned);
        }
    }

    fn pointer(
        &mut self,
        space: u32,
        read: impl FnOnce(&mut Alu<'_, '_, 'a>) -> Result<Word<'a>>,
    ) -> Result<Pointer<'a>> {
        let outer = self.step.start_address();
        let address = read(self)?;
        self.step.finish_address(outer, space, address.into())
    }

    /// A part of an address, which must be defined. `None` if the instruction has no such operand.
    fn part(&mut self, name: OpName) -> Result<Option<Word<'a>>> {
        if self.row.position(name).is_none() {
            return Ok(None);
        }
        let value = self.data(name)?;
        Ok(Some(self.step.exact(value)))
    }

    fn part_or_zero(&mut self, name: OpName, width: u32) -> Result<Word<'a>> {
        Ok(self.part(name)?.unwrap_or(self.step.number(width, 0)))
    }

    fn offset(&mut self, name: OpName, range: Range<i64>) -> Result<i64> {
        match self.field(name)? {
            offset if offset == 0 || range.contains(&offset) => Ok(offset),
            offset => unsupported(format!("the offset {offset}, for which this encoding has no room")),
        }
    }

    /// The hardware drops the low bits of an address, and the references differ on whether it does so part by part.
    fn scalar_address(&mut self, bytes: u32) -> Result<Word<'a>> {
        let offset = match self.gpu.generation {
            7 if self.row.opcode.ends_with("_ci") => 4 * self.offset(OpName::Offset, unsigned(32))?,
            6 | 7 => 4 * self.offset(OpName::Offset, unsigned(8))?,
            8 => self.offset(OpName::Offset, unsigned(20))?,
            9..=11 => self.offset(OpName::Offset, signed(21))?,
            _ => self.offset(OpName::Offset, signed(24))?,
        };
        let base = self.part_or_zero(OpName::ScalarBase, 64)?;
        let variable = self.part_or_zero(OpName::ScalarOffset, 32)?.zext(64) * self.scale(bytes)?;
        if offset < 0 {
            self.step.ub_if(variable.below(offset.unsigned_abs()));
        }
        let address = plus(base + variable, offset);
        if let low_bits @ 1.. = bytes.min(4).ilog2() {
            let [sum, base, variable] = [address, base, variable].map(|word| word.zext(low_bits).any());
            let is_split_oddly = !sum & (base | variable);
            self.step.doubt_if("a scalar load whose address is aligned, though its parts are not", is_split_oddly);
            self.step.ub_if(if fault!(ScalarLoadsTakeAnyAddress) { sum.like(0) } else { sum | is_split_oddly });
        }
        Ok(address)
    }

    /// Before gfx9, or if it is told to, LLVM reaches global memory with flat instructions or as a buffer.
    fn is_said_to_be_global(&self) -> bool {
        let operands = &self.step.inst.memory;
        !operands.is_empty() && operands.iter().all(|it| matches!(it.address_space, GLOBAL | CONSTANT | CONSTANT_32))
    }

    fn offsets_of_segment(&self) -> Range<i64> {
        match self.gpu.generation {
            ..=8 => 0..0,
            10 => signed(12),
            9 | 11 => signed(13),
            _ => signed(24),
        }
    }

    /// The base alone says which memory is meant. gfx10.1 ignores the offset.
    fn flat_address(&mut self, bytes: u32) -> Result<Word<'a>> {
        let all = self.offsets_of_segment();
        let range = match self.gpu.generation {
            _ if self.gpu.is_among(only(10).with(Gfx1010)) => 0..0,
            ..=11 => 0..all.end,
            _ => all,
        };
        let (base, offset) = (self.vector_base(bytes)?, self.offset(OpName::Offset, range)?);
        if offset != 0 && !fault!(OffsetsCrossApertures) {
            let leaves = pointers::leaves_aperture(self.step, [base, plus(base, offset)]);
            self.step.ub_if(leaves);
        }
        Ok(plus(base, offset))
    }

    fn global_address(&mut self, bytes: u32) -> Result<Word<'a>> {
        Ok(plus(self.vector_base(bytes)?, self.offset(OpName::Offset, self.offsets_of_segment())?))
    }

    /// A whole address, or an offset from a scalar one. gfx1250 extends that offset's sign.
    fn vector_base(&mut self, bytes: u32) -> Result<Word<'a>> {
        let (vector, scale) = (self.part_or_zero(OpName::Address, 64)?, self.scale(bytes)?);
        let is_signed = self.gpu.is_among(Cpus::GFX1250) && !fault!(VectorOffsetsAreUnsigned);
        match self.part(OpName::ScalarBase)? {
            Some(base) => Ok(base + vector.resize(64, is_signed) * scale),
            None if scale == 1 => Ok(vector),
            None => unsupported("a scaled offset with no scalar base"),
        }
    }

    /// Before gfx12 the registers are unsigned, so their sum must not wrap.
    fn scratch_address(&mut self, bytes: u32) -> Result<Word<'a>> {
        let offset = self.offset(OpName::Offset, self.offsets_of_segment())?;
        let (vector, scalar) = (self.part(OpName::Address)?, self.part(OpName::ScalarBase)?);
        let faults = self.gpu.generation == 9 && scalar.is_some();
        let strays = self.gpu.is_among(only(10).with(Gfx1010)) && vector.is_some() && offset % 4 != 0;
        if offset < 0 && (faults || strays) {
            return unsupported("a negative offset, which this CPU's scratch instructions get wrong");
        }
        let has_both = vector.is_some() && scalar.is_some();
        let [vector, scalar] = [vector, scalar].map(|part| part.unwrap_or(self.step.number(32, 0)));
        let vector = vector * self.scale(bytes)?;
        if self.gpu.generation < 12 && !fault!(ScratchOffsetsWrap) {
            self.step.ub_if(plus(vector.zext(34) + scalar.zext(34), offset).slice(32, 2).any());
        }
        // gfx11 swizzles wrongly if the two low bits carry: `checkFlatScratchSVSSwizzleBug`.
        if self.gpu.generation == 11 && has_both {
            self.step.ub_if((vector.zext(2).zext(3) + plus(scalar, offset).zext(2).zext(3)).bit(2));
        }
        Ok(plus(vector + scalar, offset))
    }

    fn has_scratch_descriptor(&self) -> Result<bool> {
        let descriptor = self.step.reg(self.index_of(OpName::Descriptor)?)?;
        let is_private = self.step.inst.memory.iter().all(|it| it.address_space == PRIVATE);
        Ok(is_private && descriptor.physical_name().is_some_and(|name| self.launch.is_scratch_descriptor(name)))
    }

    fn buffer_offset(&mut self) -> Result<i64> {
        self.offset(OpName::Offset, unsigned(if self.gpu.generation >= 12 { 23 } else { 12 }))
    }

    /// The descriptor interleaves the lanes, and the scalar offset counts the bytes of all. Before gfx9 the vector offset is
    /// checked against the range on its own: `privateMemoryResourceIsRangeChecked`.
    fn spill_address(&mut self, mode: BufferMode) -> Result<Word<'a>> {
        if !matches!(mode, BufferMode::Offset | BufferMode::Nothing) {
            return unsupported("scratch memory with an index or a wide address");
        }
        self.step.operand(self.index_of(OpName::Descriptor)?)?;
        self.field(OpName::Swizzled)?;
        let (vector, offset) = (self.part_or_zero(OpName::Address, 32)?, self.buffer_offset()?);
        let of_wave = self.part_or_zero(OpName::ScalarOffset, 32)?;
        if self.gpu.generation < 9 && offset != 0 {
            self.step.ub_if(vector.sign());
        }
        // Any less than a word for each lane leads to another lane's.
        let is_stack_pointer = self.step.reg(self.index_of(OpName::ScalarOffset)?).is_ok_and(|it| it.vreg().is_none());
        if !is_stack_pointer && !self.launch.has_wave_addresses || of_wave.known().is_some() {
            self.step.ub_if(of_wave.zext(2 + self.gpu.wave.ilog2()).any());
        }
        Ok(plus((of_wave >> self.gpu.wave.ilog2()) + vector, offset))
    }

    fn buffer(&mut self, mode: BufferMode) -> Result<Buffer<'a>> {
        let descriptor = self.part_or_zero(OpName::Descriptor, 128)?;
        let vector = self.part_or_zero(OpName::Address, 32)?;
        let scalar = self.part_or_zero(OpName::ScalarOffset, 32)?;
        let offset = self.buffer_offset()?;
        let (index, wide, variable) = match mode {
            BufferMode::Nothing | BufferMode::Offset => (None, None, vector),
            BufferMode::Index => (Some(vector), None, scalar.like(0)),
            BufferMode::Both => (Some(vector.slice(0, 32)), None, vector.slice(32, 32)),
            BufferMode::Wide => (None, Some(vector), scalar.like(0)),
        };
        let holds_pointer = index.is_none() && self.is_said_to_be_global();
        Buffer { gpu: self.gpu, descriptor, holds_pointer, wide, index, offset: plus(variable, offset), scalar }
            .checked(self.step)
    }

    pub(super) fn two_local_pointers(&mut self, bytes: u32, stride: u32) -> Result<[Pointer<'a>; 2]> {
        let mut pointer = |name| {
            let offset = self.offset(name, unsigned(8))? * i64::from(bytes * stride);
            self.local_pointer(offset, bytes)
        };
        Ok([pointer(OpName::Offset)?, pointer(OpName::SecondOffset)?])
    }

    /// gfx6 checks the base on its own. Before gfx9, `$m0` limits the address, whose low bits are dropped.
    fn local_pointer(&mut self, offset: i64, bytes: u32) -> Result<Pointer<'a>> {
        let pointer = self.pointer(LOCAL, |alu| {
            let base = alu.part_or_zero(OpName::Address, 32)?;
            if alu.gpu.generation == 6 && offset != 0 {
                alu.step.ub_if(base.sign());
            }
            Ok(plus(base, offset))
        })?;
        let names_m0 = |operand: &Operand| operand.reg().is_some_and(|reg| Implicit::M0.is(self.gpu, &reg.reg));
        if self.gpu.generation < 9 {
            let limit = self.implicit(Implicit::M0)?;
            let limit = self.step.exact(limit);
            let is_beyond = limit.zext(33).ult(pointer.raw.zext(33) + bytes);
            self.step.ub_if(limit.ne(limit.ones()) & is_beyond);
            require_alignment(self.step, pointer, bytes.next_power_of_two());
            return Ok(pointer);
        }
        if let Some(index) = self.step.inst.operands.iter().position(names_m0) {
            self.step.operand(index)?;
        }
        let has_bug = bytes > 4 && self.gpu.is_among(only(10).with(Gfx1010)) && self.launch.spans_two_units;
        if has_bug || !self.launch.allows_misalignment {
            self.doubt_misalignment(pointer, bytes.next_power_of_two());
        }
        Ok(pointer)
    }
}

fn plus(base: Word<'_>, offset: i64) -> Word<'_> {
    base + base.number(64, offset as u128).sext(base.width())
}
