//! Keys, which name an arbitrary value alike in every domain.

/// Derives a key from two others.
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    // The finalizer of SplitMix64.
    let x = a.rotate_left(23).wrapping_add(b).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(a);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
