//! Where the parts of a value lie in memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use mirtv_ir::{Arch, DataLayout, Target};
use rustc_hash::FxHashMap;

use crate::syntax::{Struct, Type};
use crate::{Refusal, limits, unsupported};

pub(crate) struct Layout<'a> {
    target: &'a Target,
    stated: DataLayout<'a>,
    /// By address. A named struct may stand in another many times over.
    structs: RefCell<FxHashMap<*const Struct, Rc<StructLayout>>>,
}

struct StructLayout {
    /// Keeps the address from being used again.
    _owner: Arc<Struct>,
    offsets: Vec<u64>,
    extent: Extent,
}

/// In bytes. The size has the padding that an element of an array has.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub size: u64,
    pub align: u64,
}

/// A scalar or a vector inside a value.
#[derive(Clone)]
pub(crate) struct Leaf {
    pub ty: Type,
    pub offset: u64,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(target: &'a Target) -> Layout<'a> {
        // The entries of each back end's own layout that differ from LangRef's defaults.
        let own = match (target.arch(), target.pointer_bits(0)) {
            (Arch::Amdgpu, _) => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64",
            (_, 32) => "p:32:32-i64:64",
            _ => "i64:64-i128:128",
        };
        Layout { target, stated: DataLayout(target.layout.as_deref().unwrap_or(own)), structs: RefCell::default() }
    }

    /// The type of the register that holds a leaf.
    pub(crate) fn register_type(&self, ty: &Type) -> Result<mirtv_ir::Type, Refusal> {
        match ty {
            Type::Int(bits) => Ok(mirtv_ir::Type::scalar(*bits)),
            Type::Float(format) => Ok(format.ty()),
            Type::Pointer(space) => Ok(mirtv_ir::Type::pointer(*space, self.target.pointer_bits(*space))),
            Type::Vector(lanes, element) => match self.register_type(element)? {
                lane if lane.bits() <= mirtv_ir::limits::TYPE_BITS / lanes => Ok(mirtv_ir::Type::vector(*lanes, lane)),
                _ => unsupported(format!("the type {ty}")),
            },
            _ => unsupported(format!("a value of the type {ty} in this place")),
        }
    }

    pub(crate) fn extent(&self, ty: &Type) -> Result<Extent, Refusal> {
        let bits = || self.register_type(ty).map(|it| u64::from(it.bits()));
        let (bytes, align) = match ty {
            Type::Int(_) => (bits()?.div_ceil(8), self.stated.integer_align(bits()?)),
            Type::Float(_) => (bits()? / 8, self.stated.float_align(bits()?)),
            Type::Pointer(space) => (bits()? / 8, self.stated.pointer_align((*space).into())),
            Type::Vector(..) => (bits()?.div_ceil(8), self.stated.vector_align(bits()?)),
            Type::Array(count, element) => {
                let Extent { size, align } = self.extent(element)?;
                (size.checked_mul(*count).ok_or_else(too_large)?, align)
            }
            Type::Struct(it) => return Ok(self.of_struct(it)?.extent),
            Type::Void | Type::Other(_) => return unsupported(format!("the size of {ty}")),
        };
        padded(bytes, align)
    }

    pub(crate) fn field_offset(&self, it: &Arc<Struct>, index: usize) -> Result<u64, Refusal> {
        Ok(self.of_struct(it)?.offsets[index])
    }

    fn of_struct(&self, it: &Arc<Struct>) -> Result<Rc<StructLayout>, Refusal> {
        if let Some(known) = self.structs.borrow().get(&Arc::as_ptr(it)) {
            return Ok(known.clone());
        }
        let (offsets, mut extent) = self.fields(it)?;
        if !it.is_packed {
            extent.align = extent.align.max(self.stated.struct_align());
        }
        let extent = padded(extent.size, extent.align)?;
        let layout = Rc::new(StructLayout { _owner: it.clone(), offsets, extent });
        self.structs.borrow_mut().insert(Arc::as_ptr(it), layout.clone());
        Ok(layout)
    }

    /// Each field's offset, then where the last one ends and the greatest alignment.
    pub(crate) fn fields(&self, it: &Struct) -> Result<(Vec<u64>, Extent), Refusal> {
        let mut offsets = Vec::new();
        let mut whole = Extent { size: 0, align: 1 };
        for field in &it.fields {
            let Extent { size, align } = self.extent(field)?;
            let align = if it.is_packed { 1 } else { align };
            let offset = padded(whole.size, align)?.size;
            offsets.push(offset);
            whole = Extent { size: offset.checked_add(size).ok_or_else(too_large)?, align: whole.align.max(align) };
        }
        Ok((offsets, whole))
    }

    /// In the order of members. `void` has none.
    pub(crate) fn leaves(&self, ty: &Type) -> Result<Vec<Leaf>, Refusal> {
        let mut leaves = Vec::new();
        let mut room = limits::PARTS;
        self.gather(ty, 0, &mut leaves, &mut room)?;
        Ok(leaves)
    }

    /// `room` is how many more parts may be visited.
    fn gather(&self, ty: &Type, offset: u64, leaves: &mut Vec<Leaf>, room: &mut usize) -> Result<(), Refusal> {
        *room = room.checked_sub(1).ok_or_else(too_large)?;
        match ty {
            Type::Void => Ok(()),
            Type::Array(count, element) => {
                // If the whole has a size, no offset overflows.
                self.extent(ty)?;
                let stride = self.extent(element)?.size;
                (0..*count).try_for_each(|index| self.gather(element, offset + index * stride, leaves, room))
            }
            Type::Struct(it) => {
                let (offsets, _) = self.fields(it)?;
                let mut fields = it.fields.iter().zip(offsets);
                fields.try_for_each(|(field, at)| self.gather(field, offset + at, leaves, room))
            }
            _ => self.register_type(ty).map(|_| leaves.push(Leaf { ty: ty.clone(), offset })),
        }
    }
}

fn padded(bytes: u64, align: u64) -> Result<Extent, Refusal> {
    let align = Some(align.max(1)).filter(|align| align.is_power_of_two()).ok_or_else(too_large)?;
    Ok(Extent { size: bytes.checked_next_multiple_of(align).ok_or_else(too_large)?, align })
}

fn too_large() -> Refusal {
    Refusal::Unsupported("a type of this size".into())
}
