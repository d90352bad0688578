//! Faults that can be switched on.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bug {}

impl Bug {
    pub const ALL: &[Bug] = &[];

    pub const fn name(self) -> &'static str {
        match self {}
    }

    pub fn from_name(name: &str) -> Option<Bug> {
        Bug::ALL.iter().copied().find(|bug| bug.name() == name)
    }
}
