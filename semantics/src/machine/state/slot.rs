//! What a register holds in each lane, and what that may depend on.

use mirtv_ir::target::Bank;

use crate::domain::{Lane, ObjectId};
use crate::{Value, Word};

/// With one lane, or a uniform value, both are the same.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub this: Value<'a>,
    pub other: Value<'a>,
    pub taint: Taint,
}

impl<'a> Slot<'a> {
    pub(in crate::machine) fn uniform(value: Value<'a>, taint: Taint) -> Self {
        Slot { this: value, other: value, taint }
    }

    pub(in crate::machine) fn lane(&self, lane: Lane) -> Value<'a> {
        if lane == Lane::This { self.this } else { self.other }
    }

    pub(in crate::machine) fn from_fn(has_second_lane: bool, taint: Taint, value: impl Fn(Lane) -> Value<'a>) -> Self {
        let this = value(Lane::This);
        Slot { this, other: if has_second_lane { value(Lane::Other) } else { this }, taint }
    }

    pub(in crate::machine) fn select(condition: Word<'a>, then: Self, otherwise: Self, has_second_lane: bool) -> Self {
        let taint = then.taint.join(otherwise.taint);
        Slot::from_fn(has_second_lane, taint, |lane| Value::select(condition, then.lane(lane), otherwise.lane(lane)))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Taint {
    /// Whether it may differ between lanes.
    pub divergent: bool,
    /// Whether it rests on a pick for undef that no freeze has fixed.
    pub picked: bool,
    /// Whether its undef bits may stand for other lanes' bits of a mask, which nobody can pick.
    pub has_open_lanes: bool,
    pub origin: Origin,
}

impl Taint {
    /// That of a value of which nothing is known but the bank of its register.
    pub(in crate::machine) fn of_bank(bank: Bank) -> Self {
        Taint { divergent: bank == Bank::PerLane, ..Taint::default() }
    }

    /// That of a value which is one of two.
    pub(crate) fn join(self, other: Self) -> Self {
        let origin = if self.origin == other.origin { self.origin } else { Origin::Lost };
        let has_open_lanes = self.has_open_lanes | other.has_open_lanes;
        Taint {
            divergent: self.divergent | other.divergent,
            picked: self.picked | other.picked,
            has_open_lanes,
            origin,
        }
    }

    /// That of a value which is computed from two.
    pub(in crate::machine) fn combine(self, other: Self) -> Self {
        let origin = match (self.origin, other.origin) {
            (origin, Origin::None) | (Origin::None, origin) => origin,
            _ => Origin::Lost,
        };
        Taint { origin, ..self.join(other) }
    }
}

/// What a pointer was derived from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Anything but one of the function's own objects.
    #[default]
    None,
    Object(ObjectId),
    /// Perhaps one of its objects, by way of an operation that we do not follow.
    Lost,
}
