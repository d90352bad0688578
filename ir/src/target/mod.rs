//! The machine that a function is for: triple, CPU, features and data layout, and what is known of its architecture.

mod aarch64;
mod amdgpu;
mod description;
mod others;
mod pattern;
mod registers;
mod riscv;
mod x86;

pub use description::{
    Bank, ByteOrder, Control, Convention, Description, Exit, File, Mask, Rest, ReturnOperand, Role, Space, TableStep,
    True, Variant,
};
pub use registers::{Field, Layout, Piece, Registers};

use crate::Name;

/// `arm64` is AArch64's, so that comes before ARM.
static DESCRIPTIONS: &[Description] = &[
    amdgpu::AMDGPU,
    aarch64::AARCH64,
    riscv::RISCV,
    x86::X86,
    others::ARM,
    others::MIPS,
    others::POWERPC,
    others::M68K,
    others::REST,
];

/// What is stated about the target. The methods fill in the defaults: amdgcn and gfx900.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub triple: Option<Name>,
    pub cpu: Option<Name>,
    /// As for `-mattr`: `+a,-b`.
    pub features: Option<Name>,
    /// LLVM's data layout string.
    pub layout: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arch {
    Amdgpu,
    AArch64,
    RiscV,
    X86,
    Other,
}

impl Target {
    pub fn new(triple: &str, cpu: &str) -> Target {
        Target { triple: Some(triple.into()), cpu: Some(cpu.into()), ..Target::default() }
    }

    pub fn amdgpu(cpu: &str) -> Target {
        Target::new("amdgcn", cpu)
    }

    /// What `self` states, else what `other` does. Nothing is taken from another architecture.
    pub fn or(&self, other: &Target) -> Target {
        if self.conflicts_with(other) {
            return self.clone();
        }
        let first = |a: &Option<Name>, b: &Option<Name>| a.as_ref().or(b.as_ref()).cloned();
        Target {
            triple: first(&self.triple, &other.triple),
            cpu: first(&self.cpu, &other.cpu),
            features: first(&self.features, &other.features),
            layout: first(&self.layout, &other.layout),
        }
    }

    pub fn triple(&self) -> &str {
        self.triple.as_deref().unwrap_or("amdgcn")
    }

    /// The stated CPU, else gfx900 on AMDGPU, else none.
    pub fn cpu(&self) -> Option<&str> {
        self.cpu.as_deref().or((self.arch() == Arch::Amdgpu).then_some("gfx900"))
    }

    pub fn arch(&self) -> Arch {
        self.description().arch
    }

    /// Whether the features turn `name` on or off. The last word wins, and as in `llc`, case does not matter.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let names_it = |word: &&str| word.trim_start_matches(['+', '-']).eq_ignore_ascii_case(name);
        let word = self.features.as_deref()?.rsplit(',').find(names_it)?;
        Some(!word.starts_with('-'))
    }

    /// Whether the platform or an option keeps a register from the allocator, so that callers and callees share it.
    #[doc(hidden)]
    pub fn reserves(&self, register: &str) -> bool {
        const WITH_X18: &[&str] = &["apple", "darwin", "windows", "win32", "mingw", "android", "fuchsia", "ohos"];
        let by_platform = match self.arch() {
            Arch::AArch64 => register == "x18" && self.triple_has_any(WITH_X18),
            Arch::RiscV => matches!(register, "x3" | "x4"),
            _ => false,
        };
        by_platform || self.feature(&format!("reserve-{register}")) == Some(true)
    }

    /// False also where the order is not known.
    pub fn is_big_endian(&self) -> bool {
        self.byte_order() == Some(ByteOrder::Big)
    }

    /// The width of the type `pN`. For an unknown triple with no data layout, it is a guess.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        let guess = if self.arch_word().contains("64") { 64 } else { 32 };
        self.known_pointer_bits(address_space).unwrap_or(guess)
    }
}

/// What the other crates of this workspace read of the description.
#[doc(hidden)]
impl Target {
    pub fn description(&self) -> &'static Description {
        static UNKNOWN: Description = Description::UNKNOWN;
        self.find().map_or(&UNKNOWN, |(description, _)| description)
    }

    pub fn variant(&self) -> Option<&'static Variant> {
        self.find().map(|(_, variant)| variant)
    }

    /// Whether the triple names one of Apple's systems.
    pub fn is_darwin(&self) -> bool {
        self.triple_has_any(&["apple", "darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"])
    }

    /// Whether the triple names Windows, or a system with its conventions.
    pub fn is_windows(&self) -> bool {
        self.triple_has_any(&["windows", "win32", "mingw", "cygwin", "uefi"])
    }

    pub fn triple_has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.triple().contains(word))
    }

    /// Whether both state a triple, and those differ in architecture, width or byte order.
    pub fn conflicts_with(&self, other: &Target) -> bool {
        let differ = || match (self.variant(), other.variant()) {
            (Some(ours), Some(theirs)) => ours.names != theirs.names,
            _ => self.arch_word() != other.arch_word(),
        };
        self.triple.is_some() && other.triple.is_some() && differ()
    }

    /// Tests carry stale layouts, which `llc` replaces with its own. So a stated triple that we know comes first.
    pub fn byte_order(&self) -> Option<ByteOrder> {
        let of_triple = self.variant().map(|variant| variant.byte_order);
        let is_big = self.layout_parts().any(|part| part == "E");
        let of_layout = self.layout.as_ref().map(|_| if is_big { ByteOrder::Big } else { ByteOrder::Little });
        if self.triple.is_some() { of_triple.or(of_layout) } else { of_layout.or(of_triple) }
    }

    pub fn known_pointer_bits(&self, address_space: u32) -> Option<u32> {
        if self.arch() == Arch::Other && self.layout.is_some() {
            return Some(self.layout_pointer(address_space).map_or(64, |(bits, _)| bits));
        }
        let of_space = self.description().space(address_space).and_then(|space| space.pointer_bits);
        // ABIs that keep 32-bit pointers in 64-bit registers.
        let is_narrow = ["x32", "ilp32", "abin32"].iter().any(|abi| self.triple().ends_with(abi));
        of_space.or(self.variant().map(|variant| if is_narrow { 32 } else { variant.pointer_bits }))
    }

    /// The low bits of a pointer that offsets and masks change.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        let stated = match self.arch() {
            Arch::Other => self.layout_pointer(address_space).and_then(|(_, index_bits)| index_bits),
            _ => self.description().space(address_space).and_then(|space| space.index_bits),
        };
        stated.unwrap_or_else(|| self.pointer_bits(address_space))
    }
}

impl Target {
    /// How an opcode bears on control. With no triple stated, the first architecture that has the name says.
    pub(crate) fn control(&self, opcode: &str) -> Option<&'static Control> {
        match self.triple {
            Some(_) => self.description().control(opcode),
            None => controls(opcode).next(),
        }
    }

    fn find(&self) -> Option<(&'static Description, &'static Variant)> {
        let word = self.arch_word();
        let is_named = |variant: &&Variant| variant.names.iter().any(|name| pattern::read(name, word).is_some());
        DESCRIPTIONS.iter().find_map(|description| Some((description, description.variants.iter().find(is_named)?)))
    }

    /// The width and the index width that the layout gives an address space, or else address space 0.
    fn layout_pointer(&self, address_space: u32) -> Option<(u32, Option<u32>)> {
        let width = |field: &str| field.parse().ok().filter(|bits| (1..=1024).contains(bits));
        let stated = |wanted: u32| {
            self.layout_parts().find_map(|part| {
                // `pSPACE:WIDTH:ALIGN:PREFERRED:INDEX`
                let fields: Vec<&str> = part.strip_prefix('p')?.split(':').collect();
                let space = if fields[0].is_empty() { 0 } else { fields[0].parse().ok()? };
                let bits = width(fields.get(1)?).filter(|_| space == wanted)?;
                let index_bits = fields.get(4).and_then(|field| width(field));
                Some((bits, index_bits.filter(|&index_bits| index_bits <= bits)))
            })
        };
        stated(address_space).or_else(|| stated(0))
    }

    fn layout_parts(&self) -> impl Iterator<Item = &str> {
        self.layout.as_deref().unwrap_or("").split('-')
    }

    /// The triple's first word.
    fn arch_word(&self) -> &str {
        self.triple().split('-').next().unwrap_or("")
    }
}

/// What an opcode is on each architecture that has the name.
pub(crate) fn controls(opcode: &str) -> impl Iterator<Item = &'static Control> {
    DESCRIPTIONS.iter().filter_map(move |description| description.control(opcode))
}
