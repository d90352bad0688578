//! The keywords before an opcode and before a register, as sets.

macro_rules! keyword_flags {
    ($(#[$doc:meta])* $name:ident { $($flag:ident $bit:literal $word:literal)* }) => {
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 { $(const $flag = 1 << $bit;)* }
        }

        impl $name {
            /// The words in MIR, in LLVM's order.
            pub fn words(self) -> impl Iterator<Item = &'static str> {
                [$(($name::$flag, $word)),*].into_iter().filter(move |(flag, _)| self.contains(*flag)).map(|(_, word)| word)
            }

            #[doc(hidden)]
            pub fn from_word(word: &str) -> Option<$name> {
                match word { $($word => Some($name::$flag),)* _ => None }
            }
        }
    };
}

keyword_flags! {
    /// The words before an opcode.
    Flags {
        FRAME_SETUP 0 "frame-setup"
        FRAME_DESTROY 1 "frame-destroy"
        NNAN 2 "nnan"
        NINF 3 "ninf"
        NSZ 4 "nsz"
        ARCP 5 "arcp"
        CONTRACT 6 "contract"
        AFN 7 "afn"
        REASSOC 8 "reassoc"
        NUW 9 "nuw"
        NSW 10 "nsw"
        EXACT 11 "exact"
        NOFPEXCEPT 12 "nofpexcept"
        NOMERGE 13 "nomerge"
        UNPREDICTABLE 14 "unpredictable"
        NOCONVERGENT 15 "noconvergent"
        NNEG 16 "nneg"
        DISJOINT 17 "disjoint"
        NUSW 18 "nusw"
        SAMESIGN 19 "samesign"
        INBOUNDS 20 "inbounds"
    }
}

keyword_flags! {
    /// The words before a register. `implicit-def` is `IMPLICIT | DEF`; results left of `=` do not carry `DEF`.
    RegFlags {
        IMPLICIT 0 "implicit"
        DEF 1 "def"
        INTERNAL 2 "internal"
        DEAD 3 "dead"
        KILLED 4 "killed"
        UNDEF 5 "undef"
        EARLY_CLOBBER 6 "early-clobber"
        RENAMABLE 7 "renamable"
        DEBUG_USE 8 "debug-use"
    }
}

impl Flags {
    /// All the flags of fast math.
    pub const FAST_MATH: Flags = Flags::UNSAFE_MATH.union(Flags::NNAN).union(Flags::NINF);

    /// Those that `"unsafe-fp-math"` stands for.
    pub(crate) const UNSAFE_MATH: Flags =
        Flags::NSZ.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);

    /// The flags on integers and pointers that make a result poison when they do not hold.
    pub(crate) const POISON: Flags = Flags::NUW
        .union(Flags::NSW)
        .union(Flags::EXACT)
        .union(Flags::DISJOINT)
        .union(Flags::NNEG)
        .union(Flags::SAMESIGN)
        .union(Flags::NUSW)
        .union(Flags::INBOUNDS);
}
