//! The machine passes that `llc` itself runs for a target and its options.
//!
//! They are read from the headings of `-print-after-all` on an empty function. `-debug-pass=Arguments` lists analyses among
//! them, at which `llc` cannot stop.

use mirtv_ir::Target;

use crate::{Error, Llc};

/// The first pass of GlobalISel.
pub(crate) const TRANSLATOR: &str = "irtranslator";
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
        if passes.names.is_empty() {
            return Err(Error::new(format!(
                "`{}` lists no machine pass under -print-after-all",
                llc.program().display()
            )));
        }
        Ok(passes)
    }

    fn read(dumps: &str) -> OwnPasses {
        let heading =
            |line| Some(str::strip_prefix(line, "# *** IR Dump After ")?.strip_suffix(") ***:")?.rsplit_once('(')?.1);
        let plain: Vec<&str> =
            dumps.lines().filter_map(heading).filter(|name| !matches!(*name, "" | "machineverifier")).collect();
        let numbered = |(at, name): (usize, &&str)| match plain[..at].iter().filter(|earlier| *earlier == name).count()
        {
            0 => (*name).to_owned(),
            count => format!("{name},{count}"),
        };
        OwnPasses { names: plain.iter().enumerate().map(numbered).collect() }
    }

    /// The passes that can be checked: those after the translator, while the code is in SSA form. `None` if the selector is
    /// not GlobalISel.
    pub fn checkable(&self) -> Option<&[String]> {
        let after = &self.names[self.position(TRANSLATOR)? + 1..];
        after.split(|name| name == LEAVES_SSA).next()
    }

    /// How many of [`OwnPasses::checkable`] run if `llc` stops after `pass`. `None` if it runs no such machine pass.
    /// The count exceeds their number for a pass that comes later.
    pub fn count_through(&self, pass: &str) -> Option<usize> {
        Some(self.position(pass)?.saturating_sub(self.position(TRANSLATOR)?))
    }

    pub(crate) fn position(&self, pass: &str) -> Option<usize> {
        let pass = pass.strip_suffix(",0").unwrap_or(pass);
        self.names.iter().position(|name| name == pass)
    }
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
        assert_eq!(passes.checkable().unwrap(), ["cse", "fold", "cse,1"]);
        let counts = ["irtranslator", "cse,0", "cse", "cse,1", "greedy", "cse,2", "early-cse"]
            .map(|it| passes.count_through(it));
        assert_eq!(counts, [Some(0), Some(1), Some(1), Some(3), Some(5), None, None]);
    }

    #[test]
    fn selection_dag_has_nothing_to_check() {
        assert_eq!(passes("amdgpu-isel finalize-isel phi-node-elimination").checkable(), None);
    }
}
