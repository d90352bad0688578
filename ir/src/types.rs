//! LLVM's low-level types: `s32`, `p1`, `<3 x s16>`.

use std::fmt;

/// A scalar, a pointer or a vector of either.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    /// 0 for a scalar or a pointer.
    lanes: u32,
    element_bits: u32,
    address_space: Option<u32>,
    scalable: bool,
    /// Other floats are told by their width.
    is_bfloat: bool,
}

impl Type {
    /// `bf16`, which only newer LLVM writes. Float instructions read `s16` and `f16` as a half.
    pub const BFLOAT: Type = Type { is_bfloat: true, ..Type::scalar(16) };

    pub const fn scalar(bits: u32) -> Type {
        Type { lanes: 0, element_bits: bits, address_space: None, scalable: false, is_bfloat: false }
    }

    /// A pointer's width comes from [`Target::pointer_bits`](crate::Target::pointer_bits).
    pub const fn pointer(address_space: u32, bits: u32) -> Type {
        Type { address_space: Some(address_space), ..Type::scalar(bits) }
    }

    /// A vector of `element`, or `element` itself for one lane, as in LLVM.
    pub const fn vector(lanes: u32, element: Type) -> Type {
        Type { lanes: if lanes == 1 { 0 } else { lanes }, scalable: false, ..element }
    }

    pub(crate) const fn scalable(lanes: u32, element: Type) -> Type {
        Type { lanes, scalable: true, ..element }
    }

    /// The whole width. For a scalable vector, the least it can be.
    pub const fn bits(self) -> u32 {
        self.lanes() * self.element_bits
    }

    /// 1 for a scalar or a pointer.
    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 { 1 } else { self.lanes }
    }

    /// The type of a lane, or the type itself if it is no vector.
    pub const fn element(self) -> Type {
        Type { lanes: 0, scalable: false, ..self }
    }

    pub const fn element_bits(self) -> u32 {
        self.element_bits
    }

    /// The same number of lanes, of another type.
    pub const fn with_element(self, element: Type) -> Type {
        Type { lanes: self.lanes, scalable: self.scalable, ..element }
    }

    /// The same shape, with `s16` for `bf16`. Type rules do not tell the two apart.
    pub(crate) const fn as_bits(self) -> Type {
        Type { is_bfloat: false, ..self }
    }

    /// The address space of a pointer, or of a vector's pointers.
    pub const fn address_space(self) -> Option<u32> {
        self.address_space
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Neither a vector nor a pointer.
    pub const fn is_scalar(self) -> bool {
        self.lanes == 0 && self.address_space.is_none()
    }

    pub const fn is_pointer(self) -> bool {
        self.lanes == 0 && self.address_space.is_some()
    }

    pub const fn is_scalable(self) -> bool {
        self.scalable
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_vector(), self.address_space) {
            (true, _) => {
                write!(f, "<{}{} x {}>", if self.scalable { "vscale x " } else { "" }, self.lanes, self.element())
            }
            (false, Some(space)) => write!(f, "p{space}"),
            (false, None) if self.is_bfloat => f.write_str("bf16"),
            (false, None) => write!(f, "s{}", self.element_bits),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
