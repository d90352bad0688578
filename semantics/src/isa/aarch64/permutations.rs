//! The fixed shuffles of two vectors, which generic opcodes and instructions share.
//!
//! Each is given a lane of the result and the number of lanes, and gives the lane of both operands that it comes from.

pub(super) fn zip1(lane: usize, count: usize) -> usize {
    lane / 2 + lane % 2 * count
}

pub(super) fn zip2(lane: usize, count: usize) -> usize {
    count / 2 + zip1(lane, count)
}

pub(super) fn uzp1(lane: usize, _: usize) -> usize {
    2 * lane
}

pub(super) fn uzp2(lane: usize, _: usize) -> usize {
    2 * lane + 1
}

pub(super) fn trn1(lane: usize, count: usize) -> usize {
    (lane & !1) + lane % 2 * count
}

pub(super) fn trn2(lane: usize, count: usize) -> usize {
    trn1(lane, count) + 1
}
