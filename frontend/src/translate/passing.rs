//! Moving values into the places that a convention has for them, and out of those.
//!
//! A vector is only merged, padded and split on the way. A cast or an extension of the whole would spread one lane's poison.

use mirtv_ir::{Inst, MemOperand, Name, Op, Operand, Pred, RegOperand, StackObject, Type, VReg};
use rustc_hash::FxHashSet;

use super::{Result, Translator};
use crate::convention::{Argument, Extension, Passing, Place, Signature};
use crate::syntax;

/// What the arguments on the stack start at in each convention here, and those of a kernel.
const ALIGN: u64 = 16;
/// AMDGPU's address spaces.
const REGION_SPACE: u32 = 2;
const LOCAL_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;

/// That of an argument in memory.
fn align_at(offset: u64) -> u64 {
    1 << (ALIGN | offset).trailing_zeros()
}

pub(super) fn signature_of<'a>(function: &'a syntax::Function, used: &FxHashSet<Name>) -> Signature<'a> {
    let argument = |it: &'a syntax::Operand| Argument {
        ty: &it.ty,
        attributes: it.attributes.clone(),
        is_used: it.local().is_some_and(|name| used.contains(name)),
    };
    let arguments = function.parameters.iter().map(argument).collect();
    Signature { prefix: &function.prefix, result: &function.result, arguments, fixed: None }
}

impl Translator<'_> {
    pub(super) fn receive_parameters(&mut self) -> Result<()> {
        let mut received = Vec::new();
        for (position, parameter) in self.source.parameters.iter().enumerate() {
            // An unused one with an extension keeps its hint, by which those of the others are told apart.
            let is_needed = ["signext", "zeroext", "sret"].iter().any(|name| parameter.attributes.has(name));
            let Some(name) = parameter.local().filter(|name| is_needed || self.used.contains(*name)) else { continue };
            let leaves = match &self.plan.offsets {
                Some(offsets) => self.kernel_argument(&parameter.ty, offsets[position])?,
                None => self.receive_all(&parameter.ty, &self.plan.arguments[position])?,
            };
            received.push((parameter, name, leaves));
        }
        for (parameter, name, leaves) in received {
            let leaves = self.constrain_by_attributes(&parameter.ty, &parameter.attributes, leaves)?;
            self.define(name, &parameter.ty, leaves)?;
        }
        Ok(())
    }

    fn kernel_argument(&mut self, ty: &syntax::Type, offset: u64) -> Result<Vec<VReg>> {
        let name = Operand::Other("intrinsic(@llvm.amdgcn.kernarg.segment.ptr)".into());
        let segment = self.literal("G_INTRINSIC", Type::pointer(CONSTANT_SPACE, 64), name);
        let pointer = self.offset_pointer(segment, offset);
        let base_align = align_at(offset);
        let hints = vec!["dereferenceable".into(), "invariant".into()];
        let whole =
            MemOperand { load: true, hints, base_align, address_space: CONSTANT_SPACE, ..MemOperand::default() };
        let leaves = self.load_leaves(pointer, ty, &whole)?;
        // LLVM counts on gfx6's LDS and GDS to end at 64 KiB.
        if matches!(ty, syntax::Type::Pointer(REGION_SPACE | LOCAL_SPACE))
            && self.machine.feature("southern-islands") == Some(true)
        {
            return Ok(vec![self.emit(Op::AssertZext, self.ty(leaves[0]), [leaves[0].into(), Operand::Imm(16)])]);
        }
        Ok(leaves)
    }

    pub(super) fn ret(&mut self, value: Option<&syntax::Operand>) -> Result<()> {
        if *value.map_or(&syntax::Type::Void, |it| &it.ty) != self.source.result {
            return Err(self.invalid(format!("the function returns {}", self.source.result)));
        }
        let leaves = value.map(|value| self.leaves(value)).transpose()?.unwrap_or_default();
        let leaves = self.constrain_by_attributes(&self.source.result, &self.source.prefix, leaves)?;
        let mut parts = self.parts(&leaves, &self.plan.results);
        let pointer = self.source.parameters.iter().find(|it| it.attributes.has("sret"));
        if let Some((register, pointer)) = self.plan.returned_pointer.zip(pointer) {
            parts.push((Place::Register(register.into()), self.register(pointer)?));
        }
        let registers = self.send(parts);
        self.push(self.convention.ret(self.signature, registers));
        Ok(())
    }

    pub(super) fn receive_all(&mut self, ty: &syntax::Type, passings: &[Passing]) -> Result<Vec<VReg>> {
        let leaves = self.layout.leaves(ty)?.into_iter().zip(passings);
        leaves.map(|(leaf, passing)| Ok(self.receive(self.layout.register_type(&leaf.ty)?, passing))).collect()
    }

    /// A leaf, from its places.
    fn receive(&mut self, ty: Type, passing: &Passing) -> VReg {
        let (lane, part) = (Type::scalar(passing.lane_bits), Type::scalar(passing.place_bits));
        let all_bits = passing.place_bits * passing.places.len() as u32;
        let mut whole = match &passing.places[..] {
            [place] if all_bits == ty.bits() => return self.read(place, ty),
            [place] => self.read(place, part),
            places => {
                let parts = Vec::from_iter(places.iter().map(|place| self.read(place, part)));
                let merged = if ty.is_vector() || all_bits > ty.bits() { Type::scalar(all_bits) } else { ty };
                self.apply(Op::MergeValues, merged, &parts)
            }
        };
        if let Some(Extension { is_signed, to }) = passing.extension {
            let op = if is_signed { Op::AssertSext } else { Op::AssertZext };
            let extended = self.resize(whole, to, Op::AnyExt);
            whole = self.emit(op, Type::scalar(to), [extended.into(), Operand::Imm(ty.bits().into())]);
            // A hint only gives poison, which a `freeze` would take for a value.
            if self.has_freeze {
                let is_not_poison = self.compare(Pred::Eq, whole, whole);
                self.assume(is_not_poison);
            }
        }
        if passing.is_boxed {
            let boxed = self.boxed(whole, ty.bits(), passing.place_bits);
            self.assume_equal(whole, boxed);
        }
        if !ty.is_vector() {
            return self.narrowed(whole, ty);
        }
        let whole = self.resize(whole, ty.lanes() * passing.lane_bits, Op::AnyExt);
        let lanes = self.split(whole, if lane.bits() == ty.element_bits() { ty.element() } else { lane }, ty.lanes());
        let lanes = Vec::from_iter(lanes.into_iter().map(|lane| self.narrowed(lane, ty.element())));
        self.vector(ty, &lanes)
    }

    /// The low `bits` of a value, with ones above.
    fn boxed(&mut self, value: VReg, bits: u32, place_bits: u32) -> VReg {
        let all = Type::scalar(place_bits);
        let low = self.resize(value, bits, Op::AnyExt);
        let ones = self.number(all, -1);
        self.emit(Op::Insert, all, [ones.into(), low.into(), Operand::Imm(0)])
    }

    /// The low bits of a value, as `ty`.
    fn narrowed(&mut self, value: VReg, ty: Type) -> VReg {
        match self.ty(value) {
            own if own == ty => value,
            own if own.bits() == ty.bits() => self.apply(Op::Copy, ty, &[value]),
            _ => self.apply(Op::Trunc, ty, &[value]),
        }
    }

    pub(super) fn read(&mut self, place: &Place, ty: Type) -> VReg {
        match *place {
            Place::Register(ref name) | Place::FirstLane(ref name) => {
                // No value is defined until all parameters are read.
                if self.values.is_empty() && self.block == 0 {
                    self.out.blocks[0].liveins.push(name.clone());
                }
                self.emit(Op::Copy, ty, [RegOperand::physical(name.clone()).into()])
            }
            Place::Stack(offset) => {
                let id = self.out.stack.len() as u32;
                let size = u64::from(ty.bits() / 8);
                let other = vec![("isImmutable".into(), "true".into())];
                let align = align_at(offset);
                self.out.stack.push(StackObject { id, fixed: true, offset: offset as i64, size, align, other });
                let (pointer, space) = self.stack_pointer_type();
                let address = self.emit(Op::FrameIndex, pointer, [Operand::Stack { id, fixed: true }]);
                let value = self.apply(Op::Load, ty, &[address]);
                let base = Some(format!("%fixed-stack.{id}").into());
                self.last().memory.push(MemOperand {
                    hints: vec!["invariant".into()],
                    base,
                    ..MemOperand::load(ty, align, space)
                });
                value
            }
        }
    }

    /// Each place of some leaves, and what goes there.
    pub(super) fn parts(&mut self, leaves: &[VReg], passings: &[Passing]) -> Vec<(Place, VReg)> {
        let mut parts = Vec::new();
        for (&leaf, passing) in leaves.iter().zip(passings) {
            let ty = self.ty(leaf);
            let count = passing.places.len() as u32;
            let mut whole = match passing.extension {
                Some(Extension { is_signed, to }) => self.resize(leaf, to, if is_signed { Op::SExt } else { Op::ZExt }),
                None if passing.is_boxed => self.boxed(leaf, ty.bits(), passing.place_bits),
                None => leaf,
            };
            if ty.is_vector() && ty.bits() != count * passing.place_bits {
                let wide = self.resize(whole, passing.lane_bits, Op::AnyExt);
                let lanes = self.lanes(wide);
                whole = self.apply(Op::MergeValues, Type::scalar(ty.lanes() * passing.lane_bits), &lanes);
            }
            let all = Type::scalar(count * passing.place_bits);
            if self.ty(whole).bits() < all.bits() && ty.is_vector() {
                let rest = self.apply(Op::ImplicitDef, all, &[]);
                whole = self.emit(Op::Insert, all, [rest.into(), whole.into(), Operand::Imm(0)]);
            } else if self.ty(whole).bits() < all.bits() {
                whole = self.resize(whole, all.bits(), Op::AnyExt);
            }
            let values = self.split(whole, Type::scalar(passing.place_bits), count);
            parts.extend(passing.places.iter().cloned().zip(values));
        }
        parts
    }

    /// Fills the places, and gives the registers among them.
    pub(super) fn send(&mut self, mut parts: Vec<(Place, VReg)>) -> Vec<RegOperand> {
        // As in LLVM, the stores come before the copies to registers.
        parts.sort_by_key(|(place, _)| !matches!(place, Place::Stack(_)));
        let mut registers = Vec::new();
        for (place, mut value) in parts {
            if let Place::FirstLane(_) = place {
                let name = Operand::Other("intrinsic(@llvm.amdgcn.readfirstlane)".into());
                value = self.emit("G_INTRINSIC_CONVERGENT", self.ty(value), [name, value.into()]);
            }
            match place {
                Place::Stack(offset) => self.store_argument(offset, value),
                Place::Register(name) | Place::FirstLane(name) => {
                    registers.push(RegOperand::physical(name.clone()));
                    self.push(Inst::new(Op::Copy, [RegOperand::physical(name)], [value.into()]));
                }
            }
        }
        registers
    }

    fn store_argument(&mut self, offset: u64, value: VReg) {
        let (pointer, space) = self.stack_pointer_type();
        let name = self.machine.target.description().stack_pointer;
        let top = self.emit(Op::Copy, pointer, name.map(|name| RegOperand::physical(name).into()));
        let address = self.offset_pointer(top, offset);
        let ty = self.ty(value);
        let mem_operand =
            MemOperand { base: Some("stack".into()), offset: offset as i64, ..MemOperand::store(ty, ALIGN, space) };
        self.push(Inst::new(Op::Store, [], [value.into(), address.into()])).memory.push(mem_operand);
    }

    fn stack_pointer_type(&self) -> (Type, u32) {
        let space = self.machine.target.description().stack_space;
        (Type::pointer(space, self.machine.target.pointer_bits(space)), space)
    }
}
