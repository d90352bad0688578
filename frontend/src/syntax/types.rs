//! The types of LLVM IR.

use std::sync::Arc;

use mirtv_ir::{FloatFormat, Name};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Int(u32),
    Float(FloatFormat),
    /// Into an address space.
    Pointer(u32),
    Vector(u32, Arc<Type>),
    Array(u64, Arc<Type>),
    Struct(Arc<Struct>),
    /// One that has no meaning here, as it was written: `metadata`, `x86_fp80`, an opaque struct, a scalable vector.
    Other(Name),
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Option<Name>,
    pub fields: Vec<Type>,
    pub is_packed: bool,
}

/// As in LLVM, a struct with a name is equal to no other.
impl PartialEq for Struct {
    fn eq(&self, other: &Struct) -> bool {
        self.name == other.name
            && (self.name.is_some() || self.is_packed == other.is_packed && self.fields == other.fields)
    }
}

impl Type {
    pub const BOOL: Type = Type::Int(1);

    pub fn vector(lanes: u32, element: Type) -> Type {
        Type::Vector(lanes, element.into())
    }

    /// A struct with no name and with padding.
    pub fn tuple(fields: Vec<Type>) -> Type {
        Type::Struct(Struct { name: None, fields, is_packed: false }.into())
    }

    /// The type of a lane, or the type itself if it is no vector.
    pub fn element(&self) -> &Type {
        if let Type::Vector(_, element) = self { element } else { self }
    }

    /// `None` if it is no vector.
    pub fn lanes(&self) -> Option<u32> {
        if let Type::Vector(lanes, _) = self { Some(*lanes) } else { None }
    }

    /// The same number of lanes, of another type.
    pub fn with_element(&self, element: Type) -> Type {
        match self.lanes() {
            Some(lanes) => Type::vector(lanes, element),
            None => element,
        }
    }

    /// Of an array or a struct.
    pub fn member(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Array(count, element) => (index < *count).then_some(element),
            Type::Struct(it) => it.fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Struct(_))
    }

    /// As it ends the name of an intrinsic: `v4f32`. `None` for an aggregate or a type with no meaning.
    pub fn mangled(&self) -> Option<String> {
        Some(match self {
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(FloatFormat::BFloat) => "bf16".into(),
            Type::Float(format) => format!("f{}", format.bits()),
            Type::Pointer(space) => format!("p{space}"),
            Type::Vector(lanes, element) => format!("v{lanes}{}", element.mangled()?),
            _ => return None,
        })
    }
}
