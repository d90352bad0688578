//! Which features a target has, by its CPU and then by each word of `-mattr`.
//!
//! As in LLVM, turning a feature on turns on all that it implies, and turning one off turns off all that imply it.
//! Nothing is assumed of a CPU that is not listed, but for what every CPU of the architecture has.

use mirtv_ir::Target;
use rustc_hash::FxHashMap;

use crate::{Result, unsupported};

/// Names, and the features that each stands for. Both are separated by spaces.
pub(crate) type Listing = &'static [(&'static str, &'static str)];

pub(crate) struct Catalogue {
    /// The features that are kept track of. Each is a bit, by its place here.
    tracked: Vec<&'static str>,
    implied: FxHashMap<&'static str, u64>,
    cpus: FxHashMap<&'static str, u64>,
    /// What a triple has with any CPU.
    base: fn(&Target) -> &'static str,
}

#[derive(Clone, Copy)]
pub(crate) struct Features {
    catalogue: &'static Catalogue,
    on: u64,
}

impl Catalogue {
    /// In `implications`, a feature must have its own row before another row implies it.
    pub(crate) fn new(
        tracked: &'static str,
        implications: Listing,
        cpus: Listing,
        base: fn(&Target) -> &'static str,
    ) -> Catalogue {
        let tracked: Vec<&str> = tracked.split_whitespace().collect();
        let implied = tracked.iter().zip(0..).map(|(&name, bit)| (name, 1 << bit)).collect();
        let mut catalogue = Catalogue { tracked, implied, cpus: FxHashMap::default(), base };
        for (names, features) in implications {
            let bits = catalogue.bits(features);
            for name in names.split_whitespace() {
                *catalogue.implied.entry(name).or_default() |= bits;
            }
        }
        for (names, features) in cpus {
            let bits = catalogue.bits(features);
            catalogue.cpus.extend(names.split_whitespace().map(|name| (name, bits)));
        }
        catalogue
    }

    pub(super) fn lists(&self, cpu: &str) -> bool {
        self.cpus.contains_key(cpu)
    }

    /// The bits of some features, and of all that they imply.
    fn bits(&self, features: &str) -> u64 {
        features.split_whitespace().fold(0, |all, name| all | self.implied[name])
    }

    /// The bit of one feature alone, or 0 if it is not tracked.
    fn bit(&self, feature: &str) -> u64 {
        self.tracked.iter().position(|name| *name == feature).map_or(0, |bit| 1 << bit)
    }

    pub(super) fn of(&'static self, target: &Target) -> Features {
        let of_cpu = target.cpu().and_then(|name| self.cpus.get(name)).copied().unwrap_or(0);
        let mut on = self.bits((self.base)(target)) | of_cpu;
        for word in target.features.as_deref().unwrap_or("").split(',') {
            let name = word.trim_start_matches(['+', '-']).to_ascii_lowercase();
            if !word.starts_with('-') {
                on |= self.implied.get(name.as_str()).copied().unwrap_or(0);
            } else if let bit @ 1.. = self.bit(&name) {
                let dependents = self.tracked.iter().filter(|other| self.implied[*other] & bit != 0);
                on &= !dependents.fold(0, |all, other| all | self.bit(other));
            }
        }
        Features { catalogue: self, on }
    }

    /// The names of all CPUs, and those of all features.
    #[cfg(test)]
    pub(crate) fn names(&self) -> [Vec<&'static str>; 2] {
        [&self.cpus, &self.implied].map(|map| map.keys().copied().collect())
    }
}

impl Features {
    pub(crate) fn has(self, feature: &str) -> bool {
        self.on & self.catalogue.bit(feature) != 0
    }

    /// `need` is a feature, or several between `|` of which one is enough.
    pub(super) fn meets(self, need: &str) -> bool {
        need.split('|').any(|feature| self.has(feature))
    }

    pub(super) fn check(self, need: &str) -> Result<()> {
        if self.meets(need) {
            return Ok(());
        }
        unsupported(format!("it needs +{}, which the target is not known to have", need.replace('|', " or +")))
    }
}
