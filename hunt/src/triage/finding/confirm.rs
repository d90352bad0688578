//! Running a finding's code. All that this takes is in the finding's text, so one of an earlier run will do.

use mirtv_ir::{Globals, Target, parse};
use mirtv_llvm::{Llc, run_lines};

use super::Finding;
use crate::pipeline::Confirmation;
use crate::pipeline::confirm::Alarm;

impl Finding {
    /// Has `llc` compile what the pipeline made to the end, and runs that on the failing input. `None` unless this is a
    /// miscompile.
    #[doc(hidden)]
    pub fn confirm(&self, llc: Option<&Llc>) -> Option<Confirmation> {
        self.is_miscompile().then(|| self.run(llc).unwrap_or_else(Confirmation::NotRun))
    }

    fn run(&self, llc: Option<&Llc>) -> Result<Confirmation, String> {
        let llc = llc.ok_or("code for amdgcn cannot be run here")?;
        if let Some(options) = &self.options {
            return options.confirm(llc, &self.reproducer);
        }
        let lowered = self.lowered.as_ref().filter(|_| !self.differences.is_empty());
        let lowered = lowered.ok_or("the finding has no counterexample")?;
        let command = run_lines(&self.reproducer).pop().ok_or("the finding's RUN line is not understood")?;
        let read =
            |text, target: &Target| parse(text, target).map_err(|error| format!("the finding is damaged: {error}"));
        let (before, after) = (read(&self.reproducer, &command.target)?, read(lowered, &command.target)?);
        let ([source], [target]) = (&before.functions[..], &after.functions[..]) else {
            return Err("the finding is damaged: it must hold one function".into());
        };
        let alarm = Alarm {
            source,
            target,
            globals: &Globals::of(before.ir.as_deref().unwrap_or_default()),
            is_of_value: self.kind == "value",
            input: &self.input,
            got: self.differences.iter().map(|it| (&*it.place, &*it.got)).collect(),
        };
        Ok(alarm.confirm_in_mir(llc, after.ir.as_deref(), command.passes.last().map(String::as_str)))
    }
}
