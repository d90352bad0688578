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

use crate::definitions::{Aside, Definition, definitions, exported, is_same_but_aside, only, without_cpu_attributes};
use crate::diagnostics::{self, MISSING, Place, unreadable};
use crate::execution::Unfinished;
use crate::isolate::{Attempt, Piece, isolate};
use crate::own_passes::{LEAVES_SSA, TRANSLATOR};
use crate::{Error, Llc, Lowered, OwnPasses};

/// How bitcode starts, bare and in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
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

/// The arguments that stop `llc` at the two stages which are compared.
#[derive(Clone, Copy)]
struct Stops<'a> {
    first: &'a str,
    last: &'a str,
}

/// Why `llc` stopped, and in which function if it says so.
struct Failure {
    why: String,
    function: Option<String>,
}

impl Failure {
    fn new(why: String, output: &Output) -> Failure {
        match diagnostics::place(&output.stderr) {
            Some(Place::Function(name)) => Failure { why, function: Some(name.to_owned()) },
            _ => Failure { why, function: None },
        }
    }

    /// As an attempt at these functions.
    fn among(self, kept: &[Definition]) -> Attempt<Part> {
        let culprit = kept.iter().position(|definition| Some(&definition.name) == self.function.as_ref());
        Attempt::Stopped { why: self.why, culprit }
    }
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
        let last = match count {
            Some(count) if count < all.len() => after(count),
            _ => format!("-stop-before={LEAVES_SSA}"),
        };
        let mut parts = self.parts(Stops { first: &after(1), last: &last })?;
        let present: FxHashSet<&String> =
            parts.iter().flat_map(|part| &part.functions).map(|(it, _)| &it.name).collect();
        let why = || format!("{MISSING}, or its name is a number or not UTF-8");
        let missing: Vec<&String> = self.exported.iter().filter(|name| !present.contains(name)).collect();
        parts.extend(missing.into_iter().map(|name| self.failed(name, why())));
        Ok(parts)
    }

    /// One part, unless `llc` fails on the whole module.
    fn parts(&self, stops: Stops) -> Result<Vec<Part>, Error> {
        let failure = match self.attempt(self.input.clone(), stops)? {
            Ok(part) => return Ok(vec![part]),
            Err(failure) => failure,
        };
        let text = self.llc.as_printed(&self.input, Some(self.target.triple()))?;
        let definitions = definitions(&text);
        let attempt = |kept: &[Definition], aside| {
            Ok(match self.attempt(only(&text, &definitions, kept, aside).into_bytes().into(), stops)? {
                Ok(part) => Attempt::Done(part),
                Err(failure) => failure.among(kept),
            })
        };
        // A way serves if llc takes the module with every function set aside.
        let mut ways = Aside::ways(&text).into_iter();
        let aside = loop {
            match ways.next() {
                Some(aside) if matches!(attempt(&[], aside)?, Attempt::Done(_)) => break aside,
                Some(_) => {}
                None => return Ok(definitions.iter().map(|it| self.failed(&it.name, failure.why.clone())).collect()),
            }
        };
        let pieces = isolate(&definitions, failure.among(&definitions), |kept| attempt(kept, aside))?;
        let part = |piece| match piece {
            Piece::Done(part) => part,
            Piece::Culprit(Definition { name, .. }, why) => self.failed(name, why),
        };
        Ok(pieces.into_iter().map(part).collect())
    }

    /// The functions of `part`, by name, as `pass` leaves them. None if `llc` cannot stop there, or fails to.
    pub fn stage(&self, part: &Part, pass: &str) -> Result<FxHashMap<String, Lowered>, Error> {
        let output = self.run_to(&part.input, &format!("-stop-after={pass}"), part.time)?;
        let module = self.module(&output).ok().filter(|_| !ran(&output, LEAVES_SSA));
        Ok(module.map_or_else(FxHashMap::default, |module| results(module, &output)))
    }

    /// As [`Compilation::stage`], but it may leave out the functions that are not `wanted`, which saves most of the time.
    pub fn stage_of(&self, part: &Part, pass: &str, wanted: &[&str]) -> Result<FxHashMap<String, Lowered>, Error> {
        if let Some(input) = part.narrowed(wanted) {
            let output = self.run_to(input.as_bytes(), &format!("-stop-after={pass}"), part.time)?;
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
        let output = global.run_to(&part.input, &format!("-stop-after={TRANSLATOR}"), part.time)?;
        Ok(global.module(&output).ok().filter(|_| !ran(&output, LEAVES_SSA)))
    }

    /// The functions of `part`, to be compiled to the end in the same way.
    pub fn unfinished(&self, part: &Part) -> Unfinished {
        Unfinished::of_ir(self.llc.clone(), self.target.clone(), part.input.clone())
    }

    /// The outer error is one that no function is at fault for.
    fn attempt(&self, input: Arc<[u8]>, stops: Stops) -> Result<Result<Part, Failure>, Error> {
        let start = Instant::now();
        let first = self.run_to(&input, stops.first, self.llc.time_to_read(&input))?;
        let time = self.llc.timeout().saturating_add(start.elapsed() * WHOLE_TO_FIRST);
        let Module { ir, functions: sources } = match self.module(&first) {
            Ok(module) => module,
            Err(why) => return Ok(Err(Failure::new(why, &first))),
        };
        sources.iter().try_for_each(|source| self.llc.check_cpu(&first, &source.target))?;
        let later = if stops.last == stops.first { None } else { Some(self.run_to(&input, stops.last, time)?) };
        let last = later.as_ref().unwrap_or(&first);
        // llc passes over a stop that it never meets, and says nothing.
        if ran(last, LEAVES_SSA) {
            let stop = stops.last;
            return Err(Error::new(format!(
                "llc does not heed {stop}, as that pass only runs on demand; name another"
            )));
        }
        let mut results = match self.module(last) {
            Ok(module) => results(module, last),
            Err(why) => return Ok(Err(Failure::new(why, last))),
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

    fn run_to(&self, input: &[u8], stop: &str, time: Duration) -> Result<Output, Error> {
        let mut command = self.llc.command(&self.target);
        self.llc.run(command.args(["-x", "ir", "-debug-pass=Arguments", stop]), input, time)
    }

    fn module(&self, output: &Output) -> Result<Module, String> {
        if let Some(why) = self.llc.failure(output) {
            return Err(why);
        }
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

    /// A part for a function that `llc` made nothing of.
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
        let all = definitions(text);
        let wanted = FxHashSet::from_iter(wanted.iter().copied());
        let kept: Vec<Definition> = all.iter().filter(|it| wanted.contains(it.name.as_str())).cloned().collect();
        (kept.len() == wanted.len() && kept.len() < all.len()).then(|| only(text, &all, &kept, Aside::WithBody))
    }
}

/// Whether `-debug-pass=Arguments` lists `pass`.
fn ran(output: &Output, pass: &str) -> bool {
    let lists = output.stderr.lines().filter_map(|line| line.strip_prefix("Pass Arguments:"));
    lists.flat_map(str::split_whitespace).any(|word| word.strip_prefix('-') == Some(pass))
}

/// Each function of `module` by its name, or why GlobalISel gave up on it.
fn results(module: Module, output: &Output) -> FxHashMap<String, Lowered> {
    let is_past_legalizer = ran(output, "legalizer");
    let result = |function: Function| {
        let name = function.name.clone();
        // Falling back clears the legalizer's mark.
        let lacks_mark = is_past_legalizer && !function.properties.legalized;
        let has_failed = function.properties.failed_isel || diagnostics::fell_back(&output.stderr, &name) || lacks_mark;
        let lowered = if has_failed { Err(diagnostics::gave_up(&output.stderr, &name)) } else { Ok(function) };
        (name, lowered)
    };
    module.functions.into_iter().map(result).collect()
}
