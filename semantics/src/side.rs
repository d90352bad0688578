//! Which of the two functions is run.

/// How undef and poison are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// They are marks, and the checker picks the value of undef.
    Source,
    /// Each is an arbitrary value, fixed where it arises.
    Target,
    /// They are marks, and undef is an arbitrary value at each use.
    StrictTarget,
}
