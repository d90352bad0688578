//! The registers that operands name.

use mirtv_ir::target::File;

use crate::isa::cpu::Class;

/// A write of 32 bits clears the high half. A narrower one keeps the rest.
pub(super) const fn general(bits: u32) -> Class {
    let name = ["gr8", "gr16", "gr32_nosp", "gr64_nosp"][bits.ilog2() as usize - 3];
    Class::new(name, File::General, bits).clearing(bits == 32)
}

/// The low `bits` of a vector register. Only AVX-512 can name those from 16 up.
pub(super) const fn vector(bits: u32) -> Class {
    let name = ["fr32", "fr64", "vr128", "vr256"][bits.ilog2() as usize - 5];
    Class { excludes: |name, _| needs_avx512(name), ..Class::new(name, File::Float, bits) }
}

/// For a name such as `xmm16`.
fn needs_avx512(register: &str) -> bool {
    register.get("xmm".len()..).is_some_and(|digits| digits.parse().is_ok_and(|number: u8| number > 15))
}

/// The accumulator of a width, and the register that holds the high half of a product or a dividend.
pub(super) const fn accumulators(bits: u32) -> [&'static str; 2] {
    [["al", "ah"], ["ax", "dx"], ["eax", "edx"], ["rax", "rdx"]][bits.ilog2() as usize - 3]
}
