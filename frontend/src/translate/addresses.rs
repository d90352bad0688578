//! `getelementptr`, and other offsets from a pointer.

use mirtv_ir::{Flags, Op, VReg};

use super::{Result, Translator};
use crate::syntax::{self, Type};
use crate::unsupported;

impl Translator<'_> {
    /// Each step has the flags, as LangRef states them for each.
    pub(super) fn address(&mut self, inst: &syntax::Inst, element: &Type) -> Result<VReg> {
        let ty = self.layout.register_type(&inst.ty)?;
        let space = ty.address_space().ok_or_else(|| self.invalid("the base is no pointer"))?;
        let offset_type = ty.with_element(mirtv_ir::Type::scalar(self.machine.target.index_bits(space)));
        let base = self.register(&inst.operands[0])?;
        let mut address = self.splat(ty, base);
        // The type that the next index looks into. The first one steps over whole elements.
        let mut inside: Option<&Type> = None;
        for index in &inst.operands[1..] {
            let offset = match inside {
                Some(whole @ Type::Struct(it)) => {
                    let field = index.unsigned().and_then(|number| Some((number, whole.member(number)?)));
                    let (number, field) = field.ok_or_else(|| self.invalid("there is no such field"))?;
                    inside = Some(field);
                    let offset = self.layout.field_offset(it, number as usize)?;
                    (offset != 0).then(|| self.number(offset_type, offset))
                }
                _ => {
                    let stepped = match inside {
                        None => element,
                        Some(Type::Array(_, stepped)) => &**stepped,
                        Some(Type::Vector(_, lane)) if self.is_unpadded(lane)? => &**lane,
                        Some(ty) => return unsupported(format!("an index into {ty}")),
                    };
                    inside = Some(stepped);
                    self.scaled(index, self.layout.extent(stepped)?.size, offset_type, inst.flags)?
                }
            };
            if let Some(offset) = offset {
                address = self.apply_with(inst.flags, Op::PtrAdd, ty, &[address, offset]);
            }
        }
        Ok(address)
    }

    fn is_unpadded(&self, ty: &Type) -> Result<bool> {
        Ok(self.layout.extent(ty)?.size * 8 == u64::from(self.layout.register_type(ty)?.bits()))
    }

    /// An index times a size. `None` if it is the constant 0.
    fn scaled(&mut self, index: &syntax::Operand, size: u64, ty: mirtv_ir::Type, flags: Flags) -> Result<Option<VReg>> {
        let bits = ty.element_bits();
        let fits = |offset: &i128| {
            bits <= 64 && {
                let limit: i128 = 1 << (bits - 1);
                (-limit..limit).contains(offset)
            }
        };
        match index.integer().map(|index| i128::from(index) * i128::from(size)).filter(fits) {
            Some(offset) => return Ok((offset != 0).then(|| self.number(ty, offset))),
            None if !matches!(index.ty.element(), Type::Int(_)) => return Err(self.invalid("an index is no integer")),
            None if !fits(&size.into()) => return unsupported("an index into an array of this size"),
            None => {}
        }
        let mut no_wrap = flags & Flags::NUW;
        no_wrap.set(Flags::NSW, flags.intersects(Flags::NUSW | Flags::INBOUNDS));
        let mut offset = self.register(index)?;
        offset = match self.ty(offset).element_bits() > bits {
            true => self.apply_with(no_wrap, Op::Trunc, self.ty(offset).with_element(ty.element()), &[offset]),
            false => self.resize(offset, bits, Op::SExt),
        };
        offset = self.splat(ty, offset);
        if size != 1 {
            let size = self.number(ty, size);
            offset = self.apply_with(no_wrap, Op::Mul, ty, &[offset, size]);
        }
        Ok(Some(offset))
    }

    /// An address inside the same object.
    pub(super) fn offset_pointer(&mut self, pointer: VReg, bytes: u64) -> VReg {
        if bytes == 0 {
            return pointer;
        }
        let ty = self.ty(pointer);
        let bits = self.machine.target.index_bits(ty.address_space().unwrap_or(0));
        let offset = self.number(mirtv_ir::Type::scalar(bits), bytes);
        self.apply_with(Flags::NUW | Flags::INBOUNDS, Op::PtrAdd, ty, &[pointer, offset])
    }
}
