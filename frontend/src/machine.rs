//! What decides where a function has its arguments, beside its IR.

use mirtv_ir::{Name, Target};

/// The machine that a function is compiled for, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// What it leaves out is taken from the function's attributes.
    pub target: Target,
    /// LLVM's major version. `None` stands for the newest.
    pub release: Option<u32>,
    /// `llc`'s `-target-abi`, which comes before the module's.
    pub abi: Option<String>,
    /// The callee of each call that the compiled function still makes by name. A call of `fabsf` or its kin that touches no memory
    /// is an operation too, and is translated as one if it seems to be gone. `None` keeps all calls.
    pub callees: Option<Vec<Name>>,
    /// Whether a target has a feature, if that is known. By default it has just those that it names.
    pub has_feature: fn(&Target, &str) -> Option<bool>,
}

impl Machine {
    pub fn new(target: Target) -> Machine {
        Machine { target, release: None, abi: None, callees: None, has_feature: is_named }
    }

    pub(crate) fn feature(&self, name: &str) -> Option<bool> {
        (self.has_feature)(&self.target, name)
    }

    pub(crate) fn is_since(&self, release: u32) -> bool {
        self.release.is_none_or(|own| own >= release)
    }

    pub(crate) fn runs_on(&self, systems: &[&str]) -> bool {
        systems.iter().any(|system| self.target.triple().contains(system))
    }
}

fn is_named(target: &Target, feature: &str) -> Option<bool> {
    Some(target.feature(feature) == Some(true))
}
