//! Running chosen passes on MIR, with many functions in one process.

use std::fmt::Write;
use std::time::Duration;

use mirtv_ir::{FloatOptions, Function, Module, Target, parse};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::definitions::without_target_attributes;
use crate::diagnostics::{self, MISSING, Place, unreadable};
use crate::isolate::{Attempt, Piece, isolate};
use crate::{Error, Llc, Lowered};

/// What one process is allowed, on top of the timeout, for each function that it is given.
const TIME_A_FUNCTION: Duration = Duration::from_millis(5);

impl Llc {
    /// Runs `passes` on each function, for that function's own target. `ir` is their file's IR module.
    /// With no `passes`, the arguments must say where to start and stop.
    pub fn lower(&self, passes: &[String], ir: Option<&str>, functions: &[&Function]) -> Result<Vec<Lowered>, Error> {
        if functions.is_empty() {
            return Ok(Vec::new());
        }
        // A function's attributes would overrule the arguments, and `Function::target` already takes them in.
        let ir = ir.map(without_target_attributes);
        let header = Module { ir, functions: Vec::new() };
        let defined = header.ir_functions();
        let header = header.to_string();
        let mut results = vec![Err(String::new()); functions.len()];
        for (target, indices) in groups(functions) {
            let batch = Batch { llc: self, passes, target, header: &header, defined: &defined };
            let texts: Vec<String> = indices.iter().map(|&index| functions[index].to_string()).collect();
            let inputs: Vec<_> = indices.iter().zip(&texts).map(|(&at, text)| (functions[at], &**text)).collect();
            for (index, lowered) in indices.into_iter().zip(batch.lower(&inputs)?) {
                results[index] = lowered;
            }
        }
        Ok(results)
    }

    /// Runs on no function, to see that `llc` takes the passes, the target and the arguments.
    pub fn try_arguments(&self, passes: &[String], target: &Target) -> Result<(), Error> {
        match (Batch { llc: self, passes, target, header: "", defined: &[] }).attempt(&[])? {
            Attempt::Stopped { why, .. } => Err(Error::new(why)),
            Attempt::Done(_) => Ok(()),
        }
    }
}

/// The functions that can share a process: those with one target and different names.
fn groups<'a>(functions: &[&'a Function]) -> Vec<(&'a Target, Vec<usize>)> {
    let mut seen = FxHashMap::<_, usize>::default();
    let mut groups = FxHashMap::<_, Vec<usize>>::default();
    for (index, function) in functions.iter().enumerate() {
        let repeat = seen.entry(&function.name).and_modify(|count| *count += 1).or_default();
        groups.entry((&function.target, *repeat)).or_default().push(index);
    }
    groups.into_iter().map(|((target, _), indices)| (target, indices)).collect()
}

/// A function and its text.
type Input<'a> = (&'a Function, &'a str);

struct Batch<'a> {
    llc: &'a Llc,
    passes: &'a [String],
    target: &'a Target,
    /// The IR module as a YAML document, or nothing.
    header: &'a str,
    /// The functions that it defines.
    defined: &'a [String],
}

impl Batch<'_> {
    fn lower(&self, inputs: &[Input]) -> Result<Vec<Lowered>, Error> {
        let mut results = Vec::with_capacity(inputs.len());
        for piece in isolate(inputs, self.attempt(inputs)?, |part| self.attempt(part))? {
            match piece {
                Piece::Done(lowered) => results.extend(lowered),
                Piece::Culprit(_, why) => results.push(Err(why)),
            }
        }
        Ok(results)
    }

    fn attempt(&self, inputs: &[Input]) -> Result<Attempt<Vec<Lowered>>, Error> {
        let mut command = self.llc.command(self.target);
        command.args(["-x", "mir"]);
        if !self.passes.is_empty() {
            command.arg(format!("-run-pass={}", self.passes.join(",")));
        }
        let limit = self.llc.timeout().saturating_add(TIME_A_FUNCTION * inputs.len() as u32);
        let output = self.llc.run(&mut command, self.text(inputs).as_bytes(), limit)?;
        self.llc.check_cpu(&output, self.target)?;
        if let Some(why) = self.llc.failure(&output) {
            let culprit = diagnostics::place(&output.stderr).and_then(|place| self.locate(inputs, place));
            return Ok(Attempt::Stopped { why, culprit });
        }
        let module = match parse(&output.stdout, self.target) {
            Ok(module) => module,
            Err(error) => {
                return Ok(Attempt::Stopped { why: unreadable(&error), culprit: None });
            }
        };
        let mut lowered: FxHashMap<_, _> = module.functions.into_iter().map(|it| (it.name.clone(), it)).collect();
        let result = |(source, _): &Input| match lowered.remove(&source.name) {
            None => Err(MISSING.to_owned()),
            Some(function) if function.properties.failed_isel => {
                Err(diagnostics::gave_up(&output.stderr, &source.name))
            }
            Some(mut function) => {
                function.properties.floats_of_llc = FloatOptions::of_arguments(self.llc.args());
                Ok(Function { target: source.target.clone(), ..function })
            }
        };
        Ok(Attempt::Done(inputs.iter().map(result).collect()))
    }

    fn text(&self, inputs: &[Input]) -> String {
        let mut text = self.header.to_owned();
        text.extend(inputs.iter().map(|(_, text)| *text));
        // llc crashes on an IR function with no machine function, but passes over one that has failed already.
        let present: FxHashSet<&String> = inputs.iter().map(|(function, _)| &function.name).collect();
        for name in self.defined.iter().filter(|name| !present.contains(name)) {
            let mut stand_in = Function::new(name, Target::default());
            stand_in.properties.failed_isel = true;
            let _ = write!(text, "{stand_in}");
        }
        text
    }

    /// Which of `inputs` has the place that `llc` named.
    fn locate(&self, inputs: &[Input], place: Place) -> Option<usize> {
        match place {
            Place::Function(name) => inputs.iter().position(|(function, _)| function.name == name),
            Place::Line(line) => {
                let mut end = self.header.lines().count();
                if line <= end {
                    return None;
                }
                inputs.iter().position(|(_, text)| {
                    end += text.lines().count();
                    line <= end
                })
            }
        }
    }
}
