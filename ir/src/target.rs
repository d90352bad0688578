//! The machine that a function is for: triple, CPU, features and data layout.

use crate::Name;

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
        if self.triple.is_some() && other.triple.is_some() && self.arch_name() != other.arch_name() {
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
        match self.arch_name() {
            "amdgcn" => Arch::Amdgpu,
            "aarch64" | "aarch64_be" | "aarch64_32" => Arch::AArch64,
            "riscv32" | "riscv64" => Arch::RiscV,
            "x86_64" | "i386" => Arch::X86,
            _ => Arch::Other,
        }
    }

    /// Whether the features turn `name` on or off. The last word wins.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let word = self.features.as_deref()?.rsplit(',').find(|word| word.trim_start_matches(['+', '-']) == name)?;
        Some(!word.starts_with('-'))
    }

    pub fn is_big_endian(&self) -> bool {
        if let Some(order) = self.layout_parts().find(|part| matches!(*part, "e" | "E")) {
            return order == "E";
        }
        const BIG: &[&str] = &[
            "aarch64_be",
            "armeb",
            "thumbeb",
            "mips",
            "mips64",
            "powerpc",
            "powerpc64",
            "ppc",
            "ppc64",
            "m68k",
            "s390x",
        ];
        BIG.contains(&self.arch_name())
    }

    /// The width of the type `pN`.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        // Tests carry stale layouts, which llc replaces with its own. So a known target's widths come first.
        match (self.arch(), self.arch_name(), address_space) {
            (Arch::Amdgpu, _, 2 | 3 | 5 | 6) | (Arch::X86 | Arch::AArch64, _, 270 | 271) => 32,
            (Arch::Amdgpu, _, 7) => 160,
            (Arch::Amdgpu, _, 8) => 128,
            (Arch::Amdgpu, _, 9) => 192,
            (Arch::X86 | Arch::AArch64, _, 272) => 64,
            (_, "riscv32" | "i386" | "aarch64_32", _) => 32,
            (Arch::X86 | Arch::AArch64, ..) if self.triple().ends_with("x32") || self.triple().ends_with("ilp32") => 32,
            (Arch::Other, name, _) => {
                let stated = self.layout_pointer_bits(address_space).or_else(|| self.layout_pointer_bits(0));
                stated.unwrap_or(if self.layout.is_some() || name.contains("64") || name == "s390x" { 64 } else { 32 })
            }
            _ => 64,
        }
    }

    fn layout_pointer_bits(&self, address_space: u32) -> Option<u32> {
        self.layout_parts().find_map(|part| {
            let mut fields = part.strip_prefix('p')?.split(':');
            let space = fields.next()?;
            let space = if space.is_empty() { 0 } else { space.parse().ok()? };
            fields.next()?.parse().ok().filter(|bits| space == address_space && (1..=1024).contains(bits))
        })
    }

    fn layout_parts(&self) -> impl Iterator<Item = &str> {
        self.layout.as_deref().unwrap_or("").split('-')
    }

    /// The triple's first word, with LLVM's synonyms folded.
    fn arch_name(&self) -> &str {
        match self.triple().split('-').next().unwrap_or("") {
            "arm64" | "arm64e" | "arm64ec" => "aarch64",
            "arm64_32" => "aarch64_32",
            "amd64" | "x86_64h" => "x86_64",
            "i486" | "i586" | "i686" | "x86" => "i386",
            name => name,
        }
    }
}
