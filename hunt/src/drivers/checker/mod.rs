//! Fuzzes the checker itself: it must not prove what the interpreter can tell apart.
//!
//! A program is lowered rightly, and the output is then mutated several times. Each pair goes to the checker, and each
//! proof to the `oracle`. Meanings are shared with the interpreter, so a wrong meaning of an opcode is not found here.

mod compare;
mod inputs;
mod memory;
pub(crate) mod mutants;
mod nans;
mod oracle;
mod orderings;
mod partial;
mod same;
mod ternary;
mod totals;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use mirtv_ir::{Function, Globals, Module, verify};
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Engine, InternalError, Options, Verdict};
#[cfg(feature = "planted")]
use mirtv_semantics::planted::Fault;

use super::fuzzer::record::{self, Record};
use crate::Failure;
use crate::pipeline::stock_lowerings;
use crate::programs::calls::{is_barrier, is_call};
use crate::programs::dice::{Dice, Seeded, Stretched};
use crate::programs::kernels::Kernel;
use crate::programs::rewrite::{has_floats, has_instructions, mutant, restated, select, with_instructions};
use crate::programs::structured::{self, GLOBALS, Odds, Platform, Program};
use oracle::Claim;
pub use totals::Totals;

/// The most of one lowering.
const MUTANTS: usize = 8;
/// How many inputs the oracle tries on a proof of a right lowering, and on one of a mutant.
const RUNS_OF_LOWERING: u64 = 3;
const RUNS_OF_MUTANT: u64 = 8;
/// Most that is wrong on floats is so only on a few of their edges, and in a wave only where its lanes disagree.
const RUNS_ON_EDGES: u64 = 24;
const REPORT_EVERY: Duration = Duration::from_secs(10);

/// Checks the checker against the interpreter, on generated programs and on mutants of their lowerings.
///
/// ```
/// use mirtv_hunt::CheckerFuzzer;
///
/// let mut fuzzer = CheckerFuzzer::new(std::time::Duration::from_secs(1));
/// (0..5).try_for_each(|index| fuzzer.check_seeded(1, index))?;
/// assert_eq!(fuzzer.totals().lowerings.total(), 5);
/// # Ok::<(), mirtv_hunt::Failure>(())
/// ```
pub struct CheckerFuzzer {
    /// One for each [`Mode`].
    checkers: [Checker; 3],
    lowerings: Vec<Lowering>,
    globals: Globals,
    odds: Odds,
    odds_of_kernel: usize,
    totals: Totals,
    #[cfg(feature = "planted")]
    fault: Option<Fault>,
}

struct RightLowering {
    function: Function,
    /// The passes and the selector pack poison beside good bits, which `strict` does not allow.
    holds_strictly: bool,
}

impl CheckerFuzzer {
    /// Most proofs take a few milliseconds, and the rate falls with each that takes long.
    pub const QUICK: Duration = Duration::from_millis(40);

    /// Each check of a pair may take `timeout`.
    pub fn new(timeout: Duration) -> CheckerFuzzer {
        let checker = |mode| {
            let mut options = Options::default();
            options.timeout = timeout;
            options.strict = mode == Mode::Strict;
            options.engine = if mode == Mode::Direct { Engine::Direct } else { Engine::Auto };
            options.runs_loops_to_their_end = false;
            Checker::new(options)
        };
        CheckerFuzzer {
            checkers: [Mode::Usual, Mode::Strict, Mode::Direct].map(checker),
            lowerings: stock_lowerings(),
            globals: Globals::of(GLOBALS),
            odds: Odds { floats: 5, calls: 4 },
            odds_of_kernel: 8,
            totals: Totals::default(),
            #[cfg(feature = "planted")]
            fault: None,
        }
    }

    /// Nearly all programs are then on floats, and not one in six.
    #[must_use]
    pub fn on_floats(self) -> CheckerFuzzer {
        CheckerFuzzer { odds: Odds { floats: 1, calls: 64 }, odds_of_kernel: 64, ..self }
    }

    /// All programs then draw on calls, slots that escape, blocks, atomics and jump tables, and not one in four.
    #[must_use]
    pub fn on_calls(self) -> CheckerFuzzer {
        CheckerFuzzer { odds: Odds { calls: 1, ..self.odds }, odds_of_kernel: 64, ..self }
    }

    /// All programs are then for a GPU's wave, with their machine code, and not one in eight.
    #[must_use]
    pub fn on_kernels(self) -> CheckerFuzzer {
        CheckerFuzzer { odds_of_kernel: 1, ..self }
    }

    /// Switches a fault on in the checker, and never in the oracle.
    #[cfg(feature = "planted")]
    #[must_use]
    pub fn with_fault(self, fault: Fault) -> CheckerFuzzer {
        CheckerFuzzer { fault: Some(fault), ..self }
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The whole body of the fuzz target. It panics at a failure. The totals are printed every ten seconds, or left to a
    /// process that watches it.
    pub fn fuzz_target(bytes: &[u8]) {
        static STATE: LazyLock<Mutex<(CheckerFuzzer, Instant)>> =
            LazyLock::new(|| Mutex::new((CheckerFuzzer::new(CheckerFuzzer::QUICK), Instant::now())));
        let (fuzzer, reported) = &mut *STATE.lock().unwrap_or_else(PoisonError::into_inner);
        fuzzer.check_program(&mut Stretched::new(bytes)).unwrap_or_else(|failure| panic!("\n{failure}"));
        if record::is_watched() {
            Record::Totals(&fuzzer.totals.to_string()).send();
        } else if reported.elapsed() >= REPORT_EVERY {
            *reported = Instant::now();
            eprintln!("mirtv: {}", fuzzer.totals);
        }
    }

    /// Checks one program of a seed, and its mutants.
    pub fn check_seeded(&mut self, seed: u64, index: u64) -> Result<(), Failure> {
        self.check_program(&mut Seeded::new(seed, index))
    }

    fn check_program(&mut self, dice: &mut dyn Dice) -> Result<(), Failure> {
        if dice.one_in(self.odds_of_kernel) {
            return self.check_kernel(dice);
        }
        let mut program = structured::roll(dice, self.odds);
        if dice.one_in(3) {
            program.function = with_instructions(&program.function, program.platform, dice);
        }
        let lowered = self.lower(&program, dice);
        self.check_lowering(&program.function, &lowered, dice, &|dice| {
            mutant(&lowered.function, program.platform, dice)
        })
    }

    fn check_kernel(&mut self, dice: &mut dyn Dice) -> Result<(), Failure> {
        let kernel = Kernel::roll(dice);
        let lowered = RightLowering { function: kernel.lowered.clone(), holds_strictly: false };
        self.check_lowering(&kernel.source, &lowered, dice, &|dice| {
            let slipped = kernel.slipped(dice).filter(|_| !dice.one_in(3));
            slipped.unwrap_or_else(|| mutant(&kernel.lowered, Platform::AMDGPU, dice))
        })
    }

    fn check_lowering(
        &mut self,
        source: &Function,
        lowered: &RightLowering,
        dice: &mut dyn Dice,
        mutant: &dyn Fn(&mut dyn Dice) -> Function,
    ) -> Result<(), Failure> {
        let has_loops = mirtv_ir::Cfg::new(source).back_edges().next().is_some();
        let mode = Mode::roll(dice, has_loops);
        let pair = Pair { source, target: &lowered.function, mode, has_loops, seed: dice.below(1 << 30) as u64 };
        verify(source).and(verify(pair.target)).map_err(|error| self.failure(pair, error))?;
        let verdict = self.check_pair(pair, RUNS_OF_LOWERING)?;
        self.totals.lowerings.add(verdict.name(), 1);
        match verdict {
            Verdict::Miscompile(example) if lowered.holds_strictly || mode != Mode::Strict => {
                let why = format!("a right lowering is refuted: {:?} on {:?}", example.differences, example.input);
                return Err(Failure { is_miscompile: true, ..self.failure(pair, why) });
            }
            // Mutants of a pair that is not proved would hardly be.
            Verdict::Miscompile(_) | Verdict::Unknown(_) | Verdict::Unsupported(_) => return Ok(()),
            _ => {}
        }
        // Where one check runs out of time, so do most on that program.
        let allowed = 2 * self.checkers[mode as usize].options().timeout;
        let start = Instant::now();
        for _ in (0..MUTANTS).take_while(|_| start.elapsed() < allowed) {
            let target = &mutant(dice);
            let verdict = self.check_pair(Pair { target, ..pair }, RUNS_OF_MUTANT)?;
            self.totals.mutants.add(verdict.name(), 1);
        }
        Ok(())
    }

    /// By some of the built-in passes where there are any for the CPU, and else by rewrites of our own.
    fn lower(&self, program: &Program, dice: &mut dyn Dice) -> RightLowering {
        let Program { function: source, platform } = program;
        let is_for_cpu = |it: &&Lowering| source.target.cpu() == Some(it.cpu()) && source.target.features.is_none();
        let mut function = restated(source, platform, dice);
        let has_barrier = source.insts().any(|inst| is_barrier(source, inst));
        if !dice.one_in(if has_barrier { 2 } else { 4 })
            && let Some(function) = select(&function, platform, dice)
        {
            return RightLowering { function, holds_strictly: false };
        }
        let Some(lowering) = self.lowerings.iter().find(is_for_cpu).filter(|_| !dice.one_in(4)) else {
            return RightLowering { function, holds_strictly: true };
        };
        let (first, last) = (dice.below(2), dice.pick(&[0, 1, 2, 2, 3, 3, 3]));
        // A pass that has no rule for something leaves the function as it was.
        for &pass in Pass::ALL[..=last].iter().skip(first) {
            if lowering.run(pass, &mut function).is_err() {
                break;
            }
        }
        RightLowering { function, holds_strictly: false }
    }

    /// A proof is tested on at least `runs` inputs.
    fn check_pair(&mut self, pair: Pair, runs: u64) -> Result<Verdict, Failure> {
        let verdict = catch_unwind(AssertUnwindSafe(|| self.verdict(pair)));
        let verdict = verdict.map_err(|_| self.failure(pair, "the checker panicked"))?;
        let verdict = verdict.map_err(|error| self.failure(pair, error))?;
        if !matches!(verdict, Verdict::Proved | Verdict::Vacuous) {
            return Ok(verdict);
        }
        self.count_proof(pair, &verdict);
        let has_lanes = pair.target.insts().any(|inst| inst.opcode.name().starts_with("V_CMP_"));
        let runs = if has_floats(pair.source) || has_lanes { RUNS_ON_EDGES } else { runs };
        let claim = Claim {
            source: pair.source,
            target: pair.target,
            globals: &self.globals,
            is_strict: pair.mode == Mode::Strict,
            is_vacuous: verdict == Verdict::Vacuous,
        };
        if let Err(why) = claim.test(pair.seed, runs, &mut self.totals) {
            let failure = self.failure(pair, format!("the verdict is `{}`, but {why}", verdict.name()));
            return Err(Failure { is_wrong_proof: true, ..failure });
        }
        Ok(verdict)
    }

    fn count_proof(&mut self, Pair { source, target, has_loops, .. }: Pair, verdict: &Verdict) {
        let is_proved = *verdict == Verdict::Proved;
        let diverges = target.insts().any(|inst| inst.opcode.name() == "SI_END_CF");
        self.totals.proofs_with_loops += u64::from(has_loops && is_proved);
        self.totals.proofs_with_floats += u64::from(has_floats(source) && is_proved);
        self.totals.proofs_with_calls += u64::from(source.insts().any(|inst| is_call(source, inst)));
        self.totals.proofs_with_machine_code += u64::from(has_instructions(target));
        self.totals.proofs_with_divergence += u64::from(diverges);
    }

    fn verdict(&self, pair: Pair) -> Result<Verdict, InternalError> {
        let check = || self.checkers[pair.mode as usize].check_with(&self.globals, pair.source, pair.target);
        #[cfg(feature = "planted")]
        if let Some(fault) = self.fault {
            return fault.during(check);
        }
        check()
    }

    /// One file with both functions, as those in `proofs/tests/cases` are.
    fn failure(&self, pair: Pair, why: impl fmt::Display) -> Failure {
        let strict = if pair.mode == Mode::Strict { "\nOPTION: strict" } else { "" };
        let engine = if pair.mode == Mode::Direct { "With the direct engine: " } else { "" };
        let target = Function { name: "target".into(), ..pair.target.clone() };
        let mut module = Module::stating_target(vec![pair.source.clone(), target]);
        let layout = pair.source.target.layout.iter().map(|layout| format!("target datalayout = \"{layout}\"\n"));
        module.ir = module.ir.map(|ir| format!("{}{ir}\n{}", layout.collect::<String>(), GLOBALS.trim_end()));
        Failure::of_module(format!("{engine}{why}{strict}"), &module)
    }
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    source: &'a Function,
    target: &'a Function,
    mode: Mode,
    has_loops: bool,
    /// For the oracle's inputs.
    seed: u64,
}

/// How a pair is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Usual,
    Strict,
    Direct,
}

impl Mode {
    fn roll(dice: &mut dyn Dice, has_loops: bool) -> Mode {
        // Induction is not tried with `strict`.
        if dice.one_in(if has_loops { 16 } else { 4 }) {
            Mode::Strict
        } else if dice.one_in(16) {
            Mode::Direct
        } else {
            Mode::Usual
        }
    }
}
