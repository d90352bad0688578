//! What a memory instruction moves, and how it addresses that.

/// What a row of a memory instruction does.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub addressing: Addressing,
    pub action: Action,
    /// Of each element that is moved.
    pub bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    Scalar,
    Flat,
    Global,
    Scratch,
    /// Through a descriptor, with what the vector operand holds.
    Buffer(BufferMode),
    Local,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Load {
        signed: bool,
        part: Part,
    },
    Store {
        part: Part,
    },
    /// Two elements, whose offsets count in so many of them.
    LoadTwo {
        stride: u32,
    },
    StoreTwo {
        stride: u32,
    },
    Atomic(Update),
}

/// Where in its register a narrow value lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Low,
    High,
    /// The register has 16 bits.
    Half,
}

/// What the vector operand of an instruction holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BufferMode {
    Nothing,
    Offset,
    Index,
    /// An index, and then an offset.
    Both,
    /// An address of 64 bits, which is not checked.
    Wide,
}

/// The names are what follows `G_ATOMICRMW_` in the generic opcode that does the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Update {
    Exchange,
    Integer(&'static str),
    /// On so many floats.
    Float(&'static str, u32),
    /// With whether the value to compare comes before the one to store.
    CompareExchange {
        compared_first: bool,
    },
}

/// The bits of the operand `cpol`, LLVM's `CPol`.
pub(crate) mod policy {
    /// Of an atomic update, this only says that it has a result.
    pub(crate) const RETURNS: i64 = 1;
    /// These say with whom an access is coherent, or for how long its bytes are kept.
    pub(crate) const COHERENCE: i64 = 0x1f;
    /// All that only say how caches are used.
    pub(crate) const CACHING: i64 = 0x3f | 1 << 31;
    pub(crate) const SCALES_OFFSET: i64 = 1 << 11;
}
