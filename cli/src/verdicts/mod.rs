//! Verdicts as text and as JSON.
//!
//! | File | Shows |
//! |---|---|
//! | `record` | One function's verdict |
//! | `explanation`, with `listing`, `excerpt`, `path` and `confirmation` | A miscompile |
//! | `findings` | A reduced failure of a campaign |
//! | `tally`, `coverage`, `reasons` | What a whole run came to |

mod confirmation;
mod coverage;
mod excerpt;
mod explanation;
pub(crate) mod findings;
mod listing;
mod path;
mod reasons;
mod record;
mod tally;

pub(crate) use self::coverage::Coverage;
pub(crate) use self::listing::Listing;
pub(crate) use self::reasons::Reasons;
pub(crate) use self::record::Record;
pub(crate) use self::tally::Tally;
