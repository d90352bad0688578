//! Memory operands.

use crate::{Name, Type};

/// What an instruction says of a memory access: `(volatile load (s32) from %ir.p + 4, align 2, addrspace 1)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemOperand {
    pub load: bool,
    pub store: bool,
    pub volatile: bool,
    /// Words before `load` or `store` other than `volatile`, such as `invariant`.
    pub hints: Vec<Name>,
    /// The scope and orderings of an atomic access, as written.
    pub atomic: Option<Name>,
    /// `None` for `unknown-size`.
    pub ty: Option<Type>,
    /// What is accessed, as written: `%ir.p`, `unknown-address`.
    pub base: Option<Name>,
    /// Bytes from `base`.
    pub offset: i64,
    /// The alignment of `base` in bytes. See [`MemOperand::align`].
    pub base_align: u64,
    pub address_space: u32,
    /// Metadata such as `!range !0`, as written.
    pub metadata: Vec<Name>,
}

impl MemOperand {
    pub fn load(ty: Type, align: u64, address_space: u32) -> MemOperand {
        MemOperand { load: true, ty: Some(ty), base_align: align, address_space, ..MemOperand::default() }
    }

    pub fn store(ty: Type, align: u64, address_space: u32) -> MemOperand {
        MemOperand { load: false, store: true, ..MemOperand::load(ty, align, address_space) }
    }

    /// The alignment of the access itself.
    pub fn align(&self) -> u64 {
        1 << (self.base_align | self.offset as u64 | 1 << 63).trailing_zeros()
    }

    /// What follows a kind of metadata: for `!range`, the `!0` of `!range !0`.
    #[doc(hidden)]
    pub fn metadata_named(&self, kind: &str) -> Option<&str> {
        self.metadata.iter().find_map(|item| item.strip_prefix(kind)?.strip_prefix(' ')).map(str::trim)
    }
}
