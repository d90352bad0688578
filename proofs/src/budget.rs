//! The time and memory that one check may take.

use std::time::{Duration, Instant};

/// A graph past this size is given up.
const MOST_NODES: usize = 8_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub deadline: Instant,
}

impl Budget {
    pub(crate) fn of(time: Duration) -> Budget {
        Budget { deadline: Instant::now() + time.min(Duration::from_secs(1 << 30)) }
    }

    pub(crate) fn time_left(self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// A share of the time that is left.
    pub(crate) fn share(self, divisor: u32) -> Budget {
        Budget::of(self.time_left() / divisor)
    }

    pub(crate) fn is_spent(self) -> bool {
        self.time_left().is_zero()
    }

    /// The same, or a graph of so many nodes may not grow.
    pub(crate) fn is_spent_with(self, nodes: usize) -> bool {
        nodes > MOST_NODES || self.is_spent()
    }
}
