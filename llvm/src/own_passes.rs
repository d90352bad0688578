//! The machine passes that `llc` itself runs for a target and its options.
//!
//! They are read from the headings of `-print-after-all` on an empty function. `-debug-pass=Arguments` lists analyses among
//! them, at which `llc` cannot stop.

use mirtv_ir::Target;
use rustc_hash::FxHashMap;

use crate::{Error, Llc};

/// The first pass of GlobalISel.
pub(crate) const TRANSLATOR: &str = "irtranslator";
/// The first pass after which SelectionDAG's code is whole.
const FINALIZER: &str = "finalize-isel";
/// The first pass whose output is not in SSA form.
pub(crate) const LEAVES_SSA: &str = "phi-node-elimination";

/// `llc`'s own pipeline, from its first machine pass to its last.
#[derive(Clone, Debug)]
pub struct OwnPasses {
    /// As `-stop-after` takes them: a pass's second run is `NAME,1`.
    names: Vec<String>,
}

impl OwnPasses {
    pub(crate) fn of(llc: &Llc, target: &Target) -> Result<OwnPasses, Error> {
        let mut command = llc.command(target);
        command.args(["-x", "ir", "-print-after-all"]);
        let output = llc.run(&mut command, b"define void @f() {\n  ret void\n}\n", llc.patience())?;
        llc.check_cpu(&output, target)?;
        if let Some(why) = llc.failure(&output) {
            return Err(Error::new(why));
        }
        let passes = OwnPasses::read(&output.stderr);
        if passes.checkable().is_empty() {
            return Err(Error::new(format!(
                "`{}` lists no machine pass under -print-after-all",
                llc.program().display()
            )));
        }
        Ok(passes)
    }

    fn read(dumps: &str) -> OwnPasses {
        let mut runs = FxHashMap::<&str, usize>::default();
        let mut names = Vec::new();
        for name in dumps.lines().filter_map(pass_of_heading).filter(|name| !matches!(*name, "" | "machineverifier")) {
            let earlier = runs.entry(name).or_default();
            names.push(if *earlier == 0 { name.to_owned() } else { format!("{name},{earlier}") });
            *earlier += 1;
        }
        OwnPasses { names }
    }

    /// Whether the selector is GlobalISel.
    pub fn is_global(&self) -> bool {
        self.position(TRANSLATOR).is_some()
    }

    /// The pass that reads the IR: the translator, or SelectionDAG's, such as `x86-isel`.
    pub fn selector(&self) -> &str {
        let is_selector = |name: &&String| *name == TRANSLATOR || name.ends_with("-isel");
        self.names.iter().find(is_selector).map_or(FINALIZER, String::as_str)
    }

    /// The passes after which the code can be checked: from the translator or `finalize-isel` on, while it is in SSA form.
    pub fn checkable(&self) -> &[String] {
        self.names[self.first()..].split(|name| name == LEAVES_SSA).next().unwrap_or_default()
    }

    /// How many of [`OwnPasses::checkable`] run if `llc` stops after `pass`. `None` if it runs no such machine pass.
    /// The count exceeds their number for a pass that comes later.
    pub fn count_through(&self, pass: &str) -> Option<usize> {
        Some((self.position(pass)? + 1).saturating_sub(self.first()))
    }

    fn first(&self) -> usize {
        self.position(TRANSLATOR).or(self.position(FINALIZER)).unwrap_or(self.names.len())
    }

    pub(crate) fn position(&self, pass: &str) -> Option<usize> {
        let pass = pass.strip_suffix(",0").unwrap_or(pass);
        self.names.iter().position(|name| name == pass)
    }
}

/// `NAME` in `# *** IR Dump After Some Pass (NAME) ***:`.
fn pass_of_heading(line: &str) -> Option<&str> {
    let title = line.strip_prefix("# *** IR Dump After ")?.strip_suffix(") ***:")?;
    title.rsplit_once('(').map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(names: &str) -> OwnPasses {
        let heading = |name| format!("# *** IR Dump After Some (odd) Pass ({name}) ***:\n# Machine code\n");
        OwnPasses::read(
            &("*** IR Dump After Early CSE (early-cse) ***\n".to_owned()
                + &String::from_iter(names.split(' ').map(heading))),
        )
    }

    #[test]
    fn a_repeated_pass_is_numbered_and_the_list_ends_with_ssa() {
        let passes = passes("irtranslator cse machineverifier fold cse phi-node-elimination greedy");
        assert_eq!(passes.checkable(), ["irtranslator", "cse", "fold", "cse,1"]);
        let counts = ["irtranslator", "cse,0", "cse", "cse,1", "greedy", "cse,2", "early-cse"]
            .map(|it| passes.count_through(it));
        assert_eq!(counts, [Some(1), Some(2), Some(2), Some(4), Some(6), None, None]);
    }

    #[test]
    fn selection_dag_is_checked_once_its_code_is_whole() {
        let passes = passes("amdgpu-isel si-fix-sgpr-copies finalize-isel cse phi-node-elimination");
        assert_eq!(passes.checkable(), ["finalize-isel", "cse"]);
        assert_eq!((passes.selector(), passes.count_through("amdgpu-isel")), ("amdgpu-isel", Some(0)));
    }
}
