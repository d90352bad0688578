//! LLVM IR through `llc`'s own pipeline.
//!
//! Each stage comes from a run of its own on the IR, never from MIR that was printed and read back, so it is what `llc`
//! really makes. If a run fails as a whole, functions are set aside until the one at fault is found.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mirtv_ir::{FloatOptions, Function, Module, Target, ir_target, parse};
use mirtv_process::Output;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::definitions::{Aside, Definition, definitions, exported, is_same_but_aside, only};
use crate::diagnostics::{self, MISSING, Place};
use crate::execution::Unfinished;
use crate::isolate::{Attempt, Piece, isolate};
use crate::llc::{unreadable, without_cpu_attributes};
use crate::own_passes::{LEAVES_SSA, TRANSLATOR};
use crate::{Error, Llc, Lowered, OwnPasses};

/// How bitcode starts, bare and in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
/// What the IR passes and the first machine pass are allowed for each byte of IR, on top of [`Llc::time_to_start`].
const TIME_A_BYTE: Duration = Duration::from_micros(30);
/// The whole pipeline is allowed the timeout, and this many times as long as its part up to the first machine pass took.
const WHOLE_TO_FIRST: u32 = 10;
/// For fewer bytes of IR than this, starting `llc` costs more than its passes do.
const WORTH_NARROWING: usize = 20_000;

/// A module, with the `llc` and the target that it is for.
pub struct Compilation {
    llc: Llc,
    target: Target,
    input: Arc<[u8]>,
    /// The functions that no pass may drop.
    exported: Vec<String>,
}

/// Functions that one process can compile.
pub struct Part {
    /// Their IR module as the selector saw it.
    pub ir: Option<String>,
    /// Each as the first checkable pass left it, and as the last did.
    pub functions: Vec<(Function, Lowered)>,
    input: Arc<[u8]>,
    time: Duration,
    /// Whether to set functions aside was seen to change what the passes on IR do.
    is_indivisible: AtomicBool,
}

impl Compilation {
    /// `ir` is text or bitcode. What `given` states overrules it. `defaults` acts as `llc`'s own options do: its triple
    /// overrules the module's, a function's CPU overrules its, and features add up.
    pub fn new(llc: Llc, ir: &[u8], given: &Target, defaults: &Target) -> Result<Compilation, Error> {
        let ir = ir.strip_prefix("\u{feff}".as_bytes()).unwrap_or(ir);
        let triple = given.triple.clone().or(defaults.triple.clone());
        let is_bitcode = BITCODE_MAGIC.iter().any(|magic| ir.starts_with(magic));
        let text =
            if is_bitcode { Cow::Owned(llc.as_printed(ir, triple.as_deref())?) } else { String::from_utf8_lossy(ir) };
        // `llc` would read such a file, but its triple would be missed here.
        if let Some(line) = text.lines().position(|line| line.trim_end().contains('\r')) {
            let advice = "save the file with LF or CRLF";
            return Err(Error::new(format!("line {} ends in a carriage return alone; {advice}", line + 1)));
        }
        let features: Vec<&str> = [defaults, given].iter().filter_map(|target| target.features.as_deref()).collect();
        let target = Target {
            triple: triple.or(ir_target(&text).triple),
            cpu: given.cpu.clone().or(defaults.cpu.clone()),
            features: (!features.is_empty()).then(|| features.join(",").into()),
            layout: None,
        };
        let has_other_cpu = given.cpu.is_some() && text.contains("\"target-cpu\"");
        let input = match has_other_cpu {
            true => without_cpu_attributes(&llc.as_printed(ir, Some(target.triple()))?).into_bytes().into(),
            false => ir.into(),
        };
        let exported = exported(&text);
        // Any other value would hide that a function fell back to SelectionDAG.
        Ok(Compilation { llc: llc.without_option("global-isel-abort"), target, input, exported })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn llc(&self) -> &Llc {
        &self.llc
    }

    pub fn passes(&self) -> Result<OwnPasses, Error> {
        OwnPasses::of(&self.llc, &self.target)
    }

    /// Compiles each function through so many of the checkable `passes`, or else for as long as it is in SSA form.
    pub fn run(&self, passes: &OwnPasses, count: Option<usize>) -> Result<Vec<Part>, Error> {
        let all = passes.checkable();
        let after = |count: usize| format!("-stop-after={}", all[count.max(1) - 1]);
        let last = count.filter(|&count| count < all.len()).map_or(format!("-stop-before={LEAVES_SSA}"), after);
        let mut parts = self.parts([&after(1), &last])?;
        let present: FxHashSet<&String> =
            parts.iter().flat_map(|part| &part.functions).map(|(it, _)| &it.name).collect();
        let why = || format!("{MISSING}, or its name is a number or not UTF-8");
        let missing = Vec::from_iter(
            self.exported.iter().filter(|name| !present.contains(name)).map(|name| self.failed(name, why())),
        );
        parts.extend(missing);
        Ok(parts)
    }

    fn parts(&self, stops: [&str; 2]) -> Result<Vec<Part>, Error> {
        let (why, named) = match self.attempt(self.input.clone(), stops)? {
            Ok(part) => return Ok(vec![part]),
            Err(stopped) => stopped,
        };
        let text = self.llc.as_printed(&self.input, Some(self.target.triple()))?;
        let definitions = definitions(&text);
        let stopped = |kept: &[Definition], why, named: Option<String>| Attempt::Stopped {
            why,
            culprit: kept.iter().position(|it| Some(&it.name) == named.as_ref()),
        };
        let attempt = |kept: &[Definition], aside| {
            Ok(match self.attempt(only(&text, &definitions, kept, aside).into_bytes().into(), stops)? {
                Ok(part) => Attempt::Done(part),
                Err((why, named)) => stopped(kept, why, named),
            })
        };
        let mut ways = Aside::ways(&text).into_iter();
        let aside = loop {
            match ways.next() {
                Some(aside) if matches!(attempt(&[], aside)?, Attempt::Done(_)) => break aside,
                Some(_) => {}
                None => return Ok(definitions.iter().map(|it| self.failed(&it.name, why.clone())).collect()),
            }
        };
        let pieces = isolate(&definitions, stopped(&definitions, why, named), |kept| attempt(kept, aside))?;
        let part = |piece| match piece {
            Piece::Done(part) => part,
            Piece::Culprit(Definition { name, .. }, why) => self.failed(name, why),
        };
        Ok(pieces.into_iter().map(part).collect())
    }

    /// The functions of `part`, by name, as `pass` leaves them. None if `llc` cannot stop there, or fails to.
    pub fn stage(&self, part: &Part, pass: &str) -> Result<FxHashMap<String, Lowered>, Error> {
        let output = self.stop(&part.input, &format!("-stop-after={pass}"), part.time)?;
        let module = self.module(&output).ok().filter(|_| !ran(&output, LEAVES_SSA));
        Ok(module.map_or_else(FxHashMap::default, |module| results(module, &output)))
    }

    /// As [`Compilation::stage`], but it may leave out the functions that are not `wanted`, which saves most of the time.
    pub fn stage_of(&self, part: &Part, pass: &str, wanted: &[&str]) -> Result<FxHashMap<String, Lowered>, Error> {
        if let Some(input) = part.narrowed(wanted) {
            let output = self.stop(input.as_bytes(), &format!("-stop-after={pass}"), part.time)?;
            // The result is only what llc really makes if the machine passes started from the same module.
            let is_faithful = |module: &Module| {
                part.ir.as_ref().zip(module.ir.as_ref()).is_some_and(|(whole, ir)| is_same_but_aside(whole, ir))
            };
            match self.module(&output).ok().filter(is_faithful) {
                Some(_) if ran(&output, LEAVES_SSA) => return Ok(FxHashMap::default()),
                Some(module) => return Ok(results(module, &output)),
                None => part.is_indivisible.store(true, Ordering::Relaxed),
            }
        }
        self.stage(part, pass)
    }

    /// What GlobalISel's translator makes of `part`, whichever selector compiled it. `None` if that stops `llc`.
    pub fn translation(&self, part: &Part) -> Result<Option<Module>, Error> {
        let llc = self.llc.clone().with_global_isel(true);
        let global = Compilation { llc, target: self.target.clone(), input: part.input.clone(), exported: Vec::new() };
        let output = global.stop(&part.input, &format!("-stop-after={TRANSLATOR}"), part.time)?;
        Ok(global.module(&output).ok().filter(|_| !ran(&output, LEAVES_SSA)))
    }

    /// The functions of `part`, to be compiled to the end in the same way.
    pub fn unfinished(&self, part: &Part) -> Unfinished {
        Unfinished::of_ir(self.llc.clone(), self.target.clone(), part.input.clone())
    }

    /// The inner error is why `llc` stopped, and in which function if it says so.
    fn attempt(
        &self,
        input: Arc<[u8]>,
        [first_stop, stop]: [&str; 2],
    ) -> Result<Result<Part, (String, Option<String>)>, Error> {
        let stopped = |why, output: &Output| match diagnostics::place(&output.stderr) {
            Some(Place::Function(name)) => (why, Some(name.to_owned())),
            _ => (why, None),
        };
        let start = Instant::now();
        let first = self.stop(&input, first_stop, self.llc.time_to_read(&input))?;
        let time = self.llc.timeout().saturating_add(start.elapsed() * WHOLE_TO_FIRST);
        let Module { ir, functions: sources } = match self.module(&first) {
            Ok(module) => module,
            Err(why) => return Ok(Err(stopped(why, &first))),
        };
        sources.iter().try_for_each(|source| self.llc.check_cpu(&first, &source.target))?;
        let later = (stop != first_stop).then(|| self.stop(&input, stop, time)).transpose()?;
        let last = later.as_ref().unwrap_or(&first);
        // llc passes over a stop that it never meets, and says nothing.
        if ran(last, LEAVES_SSA) {
            return Err(Error::new(format!(
                "llc does not heed {stop}, as that pass only runs on demand; name another"
            )));
        }
        let mut results = match self.module(last) {
            Ok(module) => results(module, last),
            Err(why) => return Ok(Err(stopped(why, last))),
        };
        let pair = |source: Function| {
            let lowered = match results.remove(&source.name) {
                _ if source.properties.failed_isel => Err(diagnostics::gave_up(&first.stderr, &source.name)),
                result => result.unwrap_or_else(|| Err(MISSING.into())),
            };
            (source, lowered)
        };
        let functions = sources.into_iter().map(pair).collect();
        Ok(Ok(Part { ir, functions, input, time, is_indivisible: false.into() }))
    }

    fn stop(&self, input: &[u8], stop: &str, time: Duration) -> Result<Output, Error> {
        let mut command = self.llc.command(&self.target);
        self.llc.run(command.args(["-x", "ir", "-debug-pass=Arguments", stop]), input, time)
    }

    fn module(&self, output: &Output) -> Result<Module, String> {
        self.llc.failure(output).map_or(Ok(()), Err)?;
        // llc writes the CPU and the features that it used into each function's attributes.
        let triple = Target { triple: Some(self.target.triple().into()), ..Target::default() };
        let mut module = parse(&output.stdout, &triple).map_err(|error| unreadable(&error))?;
        // MIR cannot spell every name. What llc says of such a function would go unheard.
        let names = FxHashSet::from_iter(definitions(module.ir.as_deref().unwrap_or("")).into_iter().map(|it| it.name));
        module.functions.retain(|function| names.contains(&function.name));
        for function in &mut module.functions {
            function.strip_debug_info();
            function.properties.floats_of_llc = FloatOptions::of_arguments(self.llc.args());
        }
        Ok(module)
    }

    fn failed(&self, name: &str, why: String) -> Part {
        let functions = vec![(Function::new(name, self.target.clone()), Err(why))];
        Part { ir: None, functions, input: Arc::new([]), time: Duration::ZERO, is_indivisible: false.into() }
    }
}

impl Part {
    /// The input with all but the `wanted` functions set aside, if that is worth trying.
    fn narrowed(&self, wanted: &[&str]) -> Option<String> {
        let is_worth_it = self.input.len() >= WORTH_NARROWING && !self.is_indivisible.load(Ordering::Relaxed);
        let text = str::from_utf8(&self.input).ok().filter(|_| is_worth_it)?;
        let (all, wanted) = (definitions(text), FxHashSet::from_iter(wanted.iter().copied()));
        let kept: Vec<Definition> = all.iter().filter(|it| wanted.contains(it.name.as_str())).cloned().collect();
        (kept.len() == wanted.len() && kept.len() < all.len()).then(|| only(text, &all, &kept, Aside::WithBody))
    }
}

impl Llc {
    /// A module as LLVM prints it, before any pass. An error is one of the IR itself.
    pub(crate) fn as_printed(&self, ir: &[u8], triple: Option<&str>) -> Result<String, Error> {
        let mut command = self.bare_command();
        command.args(["-x", "ir", "-stop-before=pre-isel-intrinsic-lowering"]);
        command.args(triple.map(|triple| format!("-mtriple={triple}")));
        let output = self.run(&mut command, ir, self.time_to_read(ir))?;
        if let Some(why) = self.failure(&output) {
            return Err(Error::in_input(why, &output.stderr));
        }
        let first_document = output.stdout.split("\n...\n").next().unwrap_or("");
        let module = parse(first_document, &Target::default()).map_err(|error| Error::new(unreadable(&error)))?;
        Ok(module.ir.unwrap_or_default())
    }

    fn time_to_read(&self, ir: &[u8]) -> Duration {
        self.time_to_start().saturating_add(TIME_A_BYTE.saturating_mul(ir.len().try_into().unwrap_or(u32::MAX)))
    }
}

fn ran(output: &Output, pass: &str) -> bool {
    let lists = output.stderr.lines().filter_map(|line| line.strip_prefix("Pass Arguments:"));
    lists.flat_map(str::split_whitespace).any(|word| word.strip_prefix('-') == Some(pass))
}

fn results(module: Module, output: &Output) -> FxHashMap<String, Lowered> {
    let is_past_legalizer = ran(output, "legalizer");
    let result = |function: Function| {
        let name = function.name.clone();
        let has_failed = function.properties.failed_isel || diagnostics::fell_back(&output.stderr, &name)
            // Falling back clears this mark.
            || is_past_legalizer && !function.properties.legalized;
        let lowered = if has_failed { Err(diagnostics::gave_up(&output.stderr, &name)) } else { Ok(function) };
        (name, lowered)
    };
    module.functions.into_iter().map(result).collect()
}
