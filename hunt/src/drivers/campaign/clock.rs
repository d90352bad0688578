//! The time that one call of a campaign may take.

use std::time::{Duration, Instant};

use mirtv_llvm::Llc;

/// How long past the campaign's time `llc` may go on with the work in hand.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub(super) struct Clock {
    deadline: Option<Instant>,
}

impl Clock {
    pub(super) fn start(time: Option<Duration>) -> Clock {
        Clock { deadline: time.and_then(|time| Instant::now().checked_add(time)) }
    }

    pub(super) fn is_late(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// When even the work in hand is left.
    pub(super) fn end(self) -> Option<Instant> {
        self.deadline?.checked_add(GRACE)
    }

    /// An `llc` that stops work at [`Clock::end`].
    pub(super) fn bound(self, llc: &Llc) -> Llc {
        match self.end() {
            Some(end) => llc.clone().with_deadline(end),
            None => llc.clone(),
        }
    }
}
