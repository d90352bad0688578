//! The types and values of LLVM IR, where floats and integers differ.

use std::fmt;

use mirtv_ir::{FloatFormat, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct IrType {
    pub(super) ty: Type,
    pub(super) format: Option<FloatFormat>,
}

impl IrType {
    pub(super) fn integer(ty: Type) -> IrType {
        IrType { ty: ty.with_element(Type::scalar(ty.element_bits())), format: None }
    }

    pub(super) fn float(ty: Type) -> Option<IrType> {
        Some(IrType { ty, format: Some(FloatFormat::of(ty)?) })
    }

    /// So many lanes of the same element.
    pub(super) fn with_lanes(self, lanes: u32) -> IrType {
        IrType { ty: Type::vector(lanes, self.ty.element()), ..self }
    }

    /// As it stands in the name of an overloaded intrinsic.
    pub(super) fn suffix(self) -> String {
        let lanes = if self.ty.is_vector() { format!("v{}", self.ty.lanes()) } else { String::new() };
        let letters = self.format.map_or("i", |format| if format == FloatFormat::BFloat { "bf" } else { "f" });
        format!(".{lanes}{letters}{}", self.ty.element_bits())
    }
}

impl fmt::Display for IrType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            _ if self.ty.is_vector() => write!(f, "<{} x {}>", self.ty.lanes(), self.with_lanes(1)),
            Some(format) => write!(f, "{format}"),
            None => write!(f, "i{}", self.ty.bits()),
        }
    }
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) kind: IrType,
    pub(super) text: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.text)
    }
}
