//! Loads and stores near each other, for the combines that merge, narrow, forward and reorder them.

use mirtv_frontend::syntax::{Access, Operand, Operation, Type};
use mirtv_ir::{Arch, Flags, Op};

use super::builder::IrBuilder;
use super::constants::integer;
use super::types::{bits, is_storable};
use super::words::{self, Signature};
use crate::programs::abi::{FLAT, GLOBAL, LOCAL, PRIVATE, has_flat_pointers};

/// An address, as a pointer and a constant.
#[derive(Clone)]
pub(super) struct Place {
    base: Operand,
    offset: i64,
    /// What accesses may claim of the base.
    align: u64,
}

impl Place {
    /// So many values of a type further on.
    pub(super) fn after(&self, count: u32, ty: &Type) -> Place {
        self.moved(i64::from(count * bits(ty).div_ceil(8)))
    }

    fn moved(&self, bytes: i64) -> Place {
        Place { offset: self.offset + bytes, ..self.clone() }
    }
}

impl IrBuilder<'_> {
    pub(super) fn place(&mut self) -> Place {
        let pointers = self.parameters.iter().filter(|it| matches!(it.ty, Type::Pointer(_)));
        let mut base = match self.dice.pick_from(pointers).filter(|_| !self.dice.one_in(3)) {
            Some(pointer) => Operand::new(pointer.ty.clone(), pointer.value.clone()),
            None if self.generator.target.arch() == Arch::Amdgpu => {
                let flat = if has_flat_pointers(&self.generator.target) { FLAT } else { GLOBAL };
                let space = self.dice.pick(&[GLOBAL, GLOBAL, GLOBAL, LOCAL, flat, PRIVATE]);
                self.argument(&Type::Pointer(space))
            }
            None => self.argument(&Type::Pointer(0)),
        };
        let mut align = self.dice.pick(&[1, 4, 16, 16]);
        if self.allows(Op::PtrAdd) && self.dice.one_in(6) {
            let index = Type::Int(self.dice.pick(&[64, 32, 32, 8]));
            let step = self.dice.pick(&[1, 2, 4, 8]);
            let operands = vec![base.clone(), self.value(&index)];
            base = self.emit(&base.ty, Operation::Address(Type::Int(8 * step)), operands);
            align = align.min(step.into());
        }
        // The ends of the ranges of the targets' offsets.
        let far = self.dice.pick(&[-4, -256, 252, 1020, 2044, -2048, 4092, -4096, 32764, 65532]);
        Place { base, offset: self.dice.pick(&[0, 0, 0, 0, 1, 2, 4, 8, 16, far]), align }
    }

    fn address(&mut self, place: &Place) -> (Operand, Access) {
        let align = Some(place.align.min(1 << place.offset.trailing_zeros().min(8)));
        let access = Access { is_volatile: self.dice.one_in(24), align, ..Access::default() };
        if place.offset == 0 {
            return (place.base.clone(), access);
        }
        let operands = vec![place.base.clone(), integer(32, place.offset)];
        let pointer = self.emit(&place.base.ty, Operation::Address(Type::Int(8)), operands);
        if self.dice.one_in(2) {
            self.insts().last_mut().into_iter().for_each(|inst| inst.flags = Flags::INBOUNDS);
        }
        (pointer, access)
    }

    pub(super) fn load(&mut self, place: &Place, ty: &Type) -> Operand {
        let (pointer, access) = self.address(place);
        self.emit(ty, Operation::Load(access), vec![pointer])
    }

    fn store(&mut self, place: &Place, value: Operand) {
        let (pointer, access) = self.address(place);
        self.push(Operation::Store(access), vec![value, pointer]);
    }

    pub(super) fn load_anywhere(&mut self, ty: &Type) -> Operand {
        let place = self.place();
        let value = self.load(&place, ty);
        self.maybe_clobber(&place);
        value
    }

    /// Unless its type cannot be stored.
    pub(super) fn store_anywhere(&mut self, value: Operand) {
        if is_storable(&value.ty) {
            let place = self.place();
            self.store(&place, value);
        }
    }

    /// At times a store that no access near `place` may be moved across.
    fn maybe_clobber(&mut self, place: &Place) {
        if self.allows(Op::Store) && self.dice.one_in(8) {
            let place = if self.dice.one_in(2) { self.place() } else { place.moved(self.dice.below(6) as i64 - 1) };
            let ty = Type::Int(self.dice.pick(&[8, 16, 32]));
            let value = self.constant(&ty);
            self.store(&place, value);
        }
    }

    /// The positions of `count` pieces: in order, reversed, or nearly so.
    fn order(&mut self, count: u32) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count).collect();
        match self.dice.below(6) {
            0 | 1 => order.reverse(),
            2 => order.rotate_left(count as usize / 2),
            3 => order[self.dice.below(count as usize)] = self.dice.bits_below(count + 1),
            _ => {}
        }
        order
    }

    pub(super) fn load_in_pieces(&mut self, ty: &Type) -> Option<Operand> {
        let (width, count) = (self.dice.pick(&[8, 8, 16, 32]), self.dice.pick(&[2, 2, 3, 4]));
        if width * count > bits(ty) || !self.allows(Op::Shl) || !self.allows(Op::Or) {
            return None;
        }
        let (place, piece, mut whole) = (self.place(), Type::Int(width), None);
        for (at, position) in (0..).zip(self.order(count)) {
            let loaded = self.load(&place.after(position, &piece), &piece);
            self.maybe_clobber(&place);
            let extension = if self.dice.one_in(8) { Op::SExt } else { Op::ZExt };
            let extended = self.cast(extension, loaded, ty);
            whole = Some(match whole {
                None => extended,
                Some(low) => {
                    let high = self.binary(Op::Shl, extended, integer(bits(ty), at * width));
                    self.binary(Op::Or, low, high)
                }
            });
        }
        whole
    }

    /// The body of a function that is about memory. Gives its result, if it has one.
    pub(super) fn accesses(&mut self, ty: &Type) -> Option<Operand> {
        let place = self.place();
        let loads = self.allows(Op::Load);
        match self.dice.below(8) {
            0 | 1 if loads => {
                let old = self.load(&place, ty);
                self.maybe_clobber(&place);
                let new = self.idiom_on(ty, Some(&old)).unwrap_or(old);
                self.store(&place, new);
            }
            2 | 3 if loads => {
                let value = self.value(ty);
                self.store(&place, value);
                self.maybe_clobber(&place);
                return self.load_near(&place);
            }
            4 if loads => self.block_operation(&place),
            _ => self.store_in_pieces(&place, ty),
        }
        if loads && self.dice.one_in(4) { self.load_near(&place) } else { None }
    }

    fn load_near(&mut self, place: &Place) -> Option<Operand> {
        let ty = self.palette.any(self.dice);
        let place = place.moved(self.dice.pick(&[0, 0, 1, 2, 3, 4, 8, -1]));
        let value = is_storable(&ty).then(|| self.load(&place, &ty))?;
        if self.dice.one_in(2) { self.idiom_on(&ty, Some(&value)) } else { Some(value) }
    }

    /// Constants, copies, the lanes of a vector, or the fields of an integer.
    fn store_in_pieces(&mut self, place: &Place, ty: &Type) {
        let (kind, count) = (self.dice.below(4), self.dice.pick(&[2, 2, 3, 4]));
        let whole = (kind > 1).then(|| self.value(ty));
        let origin = (kind == 1 && self.allows(Op::Load)).then(|| self.place());
        let field = Type::Int(self.dice.pick(&[8, 16, 32]));
        let is_split = matches!(ty, Type::Int(width) if *width > bits(&field)) && self.allows(Op::LShr);
        let piece = if is_split { &field } else { ty.element() };
        let mut turns: Vec<(u32, u32)> = (0..).zip(self.order(count)).collect();
        turns.rotate_left(self.dice.below(count as usize));
        for (at, position) in turns {
            let value = match (&whole, &origin, ty.lanes()) {
                (Some(whole), _, Some(lanes)) => self.extract(whole, at % lanes),
                (Some(whole), ..) if is_split => {
                    let shifted = self.binary(Op::LShr, whole.clone(), integer(bits(ty), at * bits(piece) % bits(ty)));
                    self.cast(Op::Trunc, shifted, piece)
                }
                (_, Some(origin), _) => self.load(&origin.after(at, piece), piece),
                _ => self.constant(piece),
            };
            self.store(&place.after(position, piece), value);
            self.maybe_clobber(place);
        }
    }

    fn block_operation(&mut self, place: &Place) {
        let stem = self.dice.pick(&["memcpy", "memmove", "memset"]);
        let source = match stem {
            "memset" if self.dice.one_in(2) => self.constant(&Type::Int(8)),
            "memset" => self.value(&Type::Int(8)),
            _ => {
                let origin = self.place();
                let (pointer, _) = self.address(&origin);
                pointer
            }
        };
        let length = integer(32, self.dice.pick(&[1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31]));
        let (destination, _) = self.address(place);
        let is_volatile = integer(1, 0);
        let mut operands = vec![destination, source, length, is_volatile];
        if let Some(callee) = words::callee(stem, Signature::Block, &Type::Void, &operands) {
            operands.insert(0, callee);
            self.push(words::call(), operands);
        }
        self.maybe_clobber(place);
    }
}
