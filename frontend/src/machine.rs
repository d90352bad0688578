//! What decides where a function has its arguments, beside its IR.

use mirtv_ir::{Name, Target};

/// The machine that a function is compiled for, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine<'a> {
    /// What it leaves out is taken from the function's attributes.
    pub target: Target,
    /// LLVM's major version. `None` stands for the newest.
    pub release: Option<u32>,
    /// `llc`'s `-target-abi`, which comes before the module's.
    pub abi: Option<String>,
    /// The callee of each call that the compiled function still makes by name. A call of `fabsf` or its kin that touches no memory
    /// is an operation too, and is translated as one if it seems to be gone. `None` keeps all calls.
    pub callees: Option<Vec<Name>>,
    /// The IR beside the compiled function. A fence there has only the number of its scope, which that IR gives a name.
    pub lowered_ir: &'a str,
    /// Whether a target has a feature, if that is known. By default it has just those that it names.
    pub has_feature: fn(&Target, &str) -> Option<bool>,
}

impl Machine<'_> {
    pub fn new(target: Target) -> Self {
        Machine { target, release: None, abi: None, callees: None, lowered_ir: "", has_feature: is_named }
    }

    pub(crate) fn feature(&self, name: &str) -> Option<bool> {
        (self.has_feature)(&self.target, name)
    }

    /// LLVM numbers the scope of one thread, that of the system, and then the others as it meets them. Names have their quotes.
    pub(crate) fn number_of_scope(&self, scope: &str) -> Option<i64> {
        // LLVM keeps such a number in a byte.
        const MOST: usize = 256;
        let named = self.lowered_ir.split("syncscope(").skip(1).filter_map(|rest| rest.split(')').next());
        let mut earlier = Vec::new();
        for name in ["\"singlethread\"", "\"\""].into_iter().chain(named) {
            if name == scope {
                return Some(earlier.len() as i64);
            }
            if !earlier.contains(&name) {
                earlier.push(name);
            }
            if earlier.len() >= MOST {
                break;
            }
        }
        None
    }

    pub(crate) fn is_since(&self, release: u32) -> bool {
        self.release.is_none_or(|own| own >= release)
    }
}

fn is_named(target: &Target, feature: &str) -> Option<bool> {
    Some(target.feature(feature) == Some(true))
}
