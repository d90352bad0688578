//! Which of a campaign's programs one run takes. Each has a *number* in the campaign, and a *position* in its shard.

use crate::Error;

/// Stands for no limit, and leaves room to add to a position.
const MOST_PROGRAMS: u64 = u64::MAX >> 2;

#[derive(Clone, Copy)]
pub(super) struct Shard {
    index: u64,
    shards: u64,
    /// How many programs it has.
    pub(super) count: u64,
}

impl Shard {
    /// `total` counts the programs of all shards.
    pub(super) fn new((index, shards): (u64, u64), total: Option<u64>) -> Result<Shard, Error> {
        if index >= shards {
            return Err(Error::Usage(format!("there is no shard {index} of {shards}")));
        }
        let total = total.unwrap_or(u64::MAX).min(MOST_PROGRAMS);
        Ok(Shard { index, shards, count: total.saturating_sub(index).div_ceil(shards) })
    }

    pub(super) fn number(self, position: u64) -> u64 {
        position.wrapping_mul(self.shards).wrapping_add(self.index)
    }
}
