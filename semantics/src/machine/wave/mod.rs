//! Machines on which many lanes run each instruction.
//!
//! Proofs follow one lane, in `one_lane.rs`. Runs on known values can also follow two that part, in `two_lanes.rs`.

mod one_lane;
mod two_lanes;

pub(super) use two_lanes::Lanes;
