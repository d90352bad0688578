//! Each target's registers for inputs and results, its return, and its address spaces.

use mirtv_ir::{Arch, Inst, Name, Operand, Target, Type};

// AMDGPU's address spaces.
pub(crate) const FLAT: u32 = 0;
pub(crate) const GLOBAL: u32 = 1;
pub(crate) const LOCAL: u32 = 3;
pub(crate) const CONSTANT: u32 = 4;
pub(crate) const PRIVATE: u32 = 5;

/// A set of physical registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegisterFile {
    /// AMDGPU's vgprs; elsewhere the integer registers.
    General,
    /// AMDGPU's sgprs.
    Uniform,
    /// The SIMD registers of AArch64 and X86.
    Simd,
}

/// Where a generated function finds its inputs and leaves its results. It need not be the target's own convention.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Abi {
    pub(crate) arch: Arch,
    /// The width of a general register.
    pub(crate) word: u32,
}

const X86_64: [&str; 12] = ["rax", "rdx", "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14"];
const X86_32: [&str; 12] = ["eax", "edx", "ecx", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d"];

impl Abi {
    pub(crate) fn new(target: &Target) -> Option<Abi> {
        let word = match target.arch() {
            Arch::Amdgpu => 32,
            Arch::AArch64 | Arch::RiscV | Arch::X86 => target.pointer_bits(0),
            _ => return None,
        };
        Some(Abi { arch: target.arch(), word })
    }

    /// The only type that LLVM's verifier takes for the index of a lane.
    pub(crate) fn index_type(self) -> Type {
        Type::scalar(self.word)
    }

    /// Where a value of this type is passed whole, if anywhere.
    pub(crate) fn file_for(self, ty: Type) -> Option<RegisterFile> {
        let (bits, lane) = (ty.bits(), ty.element_bits());
        match (self.arch, ty.is_vector()) {
            (Arch::Amdgpu, false) => matches!(bits, 32 | 64 | 96 | 128 | 256).then_some(RegisterFile::General),
            (Arch::Amdgpu, true) => {
                let fits = matches!(bits, 32 | 64 | 96 | 128 | 160 | 256 | 512 | 1024);
                (fits && matches!(lane, 16 | 32 | 64)).then_some(RegisterFile::General)
            }
            (Arch::RiscV, false) => (bits == self.word).then_some(RegisterFile::General),
            (_, false) => (bits == 32 || bits == self.word).then_some(RegisterFile::General),
            (Arch::AArch64, true) => {
                (matches!(bits, 64 | 128) && matches!(lane, 8 | 16 | 32 | 64)).then_some(RegisterFile::Simd)
            }
            (Arch::X86, true) => (bits == 128 && matches!(lane, 8 | 16 | 32 | 64)).then_some(RegisterFile::Simd),
            _ => None,
        }
    }

    /// Whether a scalar float is passed in a SIMD register. Where it is not, it travels as an integer does.
    pub(crate) fn has_float_register(self, ty: Type) -> bool {
        ty.is_scalar() && (self.arch == Arch::AArch64 || self.arch == Arch::X86 && ty.bits() == 128)
    }

    /// Takes the next register of `bits` from a file of which `used` are taken. `None` when there are no more.
    pub(crate) fn take(self, file: RegisterFile, bits: u32, used: &mut u32) -> Option<Name> {
        let count = if self.arch == Arch::Amdgpu { bits / 32 } else { 1 };
        let first = used.next_multiple_of(match (file, count) {
            // Three sgprs start at a multiple of 3 in LLVM 14, and of 4 in later releases.
            (RegisterFile::Uniform, 3) => 12,
            (RegisterFile::Uniform, _) => count.min(4),
            // From gfx90a on, tuples of vgprs start even.
            _ => count.min(2),
        });
        let file_size = match (self.arch, file) {
            (Arch::Amdgpu, RegisterFile::Uniform) => 32,
            (Arch::Amdgpu, _) => 256,
            (Arch::X86, RegisterFile::General) if self.word == 64 => 12,
            (Arch::X86, _) => 5,
            (Arch::AArch64, RegisterFile::General) => 18,
            (Arch::AArch64, _) => 32,
            _ => 22,
        };
        if first + count > file_size {
            return None;
        }
        *used = first + count;
        let name = |index: u32| match (self.arch, file, bits) {
            (Arch::Amdgpu, RegisterFile::Uniform, _) => format!("sgpr{index}"),
            (Arch::Amdgpu, ..) => format!("vgpr{index}"),
            (Arch::AArch64, RegisterFile::Simd, 16) => format!("h{index}"),
            (Arch::AArch64, RegisterFile::Simd, 32) => format!("s{index}"),
            (Arch::AArch64, RegisterFile::Simd, _) => format!("{}{index}", if bits == 64 { 'd' } else { 'q' }),
            (Arch::AArch64, ..) => format!("{}{index}", if bits == 64 { 'x' } else { 'w' }),
            (Arch::X86, RegisterFile::Simd, _) => format!("xmm{index}"),
            (Arch::X86, _, 64) => X86_64[index as usize].to_owned(),
            (Arch::X86, ..) => X86_32[index as usize].to_owned(),
            _ => format!("x{}", index + 10),
        };
        Some((first..first + count).map(name).collect::<Vec<_>>().join("_").into())
    }

    /// A return of nothing, which every release of `llc` knows.
    pub(crate) fn bare_return(self) -> Inst {
        match self.arch {
            Arch::Amdgpu => Inst::new("SI_RETURN_TO_EPILOG", [], []),
            Arch::AArch64 => Inst::new("RET_ReallyLR", [], []),
            Arch::X86 => Inst::new("RET", [], [Operand::Imm(0)]),
            _ => Inst::new("PseudoRET", [], []),
        }
    }

    /// The address spaces to make pointers in.
    pub(crate) fn writable_spaces(self) -> &'static [u32] {
        if self.arch == Arch::Amdgpu { &[GLOBAL, LOCAL, PRIVATE, FLAT] } else { &[0] }
    }

    /// The same for a pointer that is only loaded from.
    pub(crate) fn readable_spaces(self) -> &'static [u32] {
        if self.arch == Arch::Amdgpu { &[GLOBAL, LOCAL, PRIVATE, FLAT, CONSTANT] } else { &[0] }
    }
}

/// All CPUs have, but for AMDGPU's gfx6.
pub(crate) fn has_flat_pointers(target: &Target) -> bool {
    const GFX6: [&str; 8] = ["gfx600", "gfx601", "gfx602", "tahiti", "pitcairn", "verde", "hainan", "oland"];
    target.cpu().is_none_or(|cpu| !GFX6.contains(&cpu))
}
