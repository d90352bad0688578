//! Tests a proof by running both functions to their ends. It shares the meanings with the checker, and nothing else.
//!
//! A difference counts only if it is there whatever the source chooses for undef. The choices are left open; then a few
//! of their bits are given every value in turn, which shows a target that takes one choice in two ways.
//! Where lanes interact, inputs are also for two of them, which run as a wave does.
//! A run on which the source is not defined to its end is tried again with a call that does not return.

use mirtv_ir::{Arch, BlockId, Function, Globals};
use mirtv_semantics::observe::{Bit, Ending};
use mirtv_semantics::{Bits, Concrete, Config, Halt, Inputs, LANES, Loops, Setting, Side, Variable, execute};

use super::compare::{compare, compare_until_halt, has_defined_result, keeps_results};
use super::inputs::Input;
use super::orderings;
use super::partial::{Choice, ChoiceBit, Partial};
use super::totals::Totals;
use crate::programs::dice::{Dice, Quick};

/// The most edges that close a cycle in a run of the source. The target gets twice as many.
const ROUNDS: u32 = 160;
const MOST_VALUES: usize = 200_000;
/// How many bits of the source's choices are given every value.
const SPLIT_BITS: usize = 4;
/// The interpreter refuses a whole run that has two such accesses. A proof may have them in different pieces: memory
/// agrees at each cut between them, so it does not matter whether they alias.
const REFUSED_ONLY_TOGETHER: &str = "a flat access that may alias a local or private one";

/// What the checker said of a pair.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    pub globals: &'a Globals,
    pub is_strict: bool,
    pub is_vacuous: bool,
}

pub(super) enum Comparison {
    Same,
    /// The source has undefined behaviour, does not end, or takes a path that rests on a choice.
    Inconclusive,
    Different(String),
}

/// Both functions on one input.
pub(super) struct Execution {
    pub comparison: Comparison,
    /// The blocks that the target entered.
    pub path: Vec<BlockId>,
    /// The source's choices that are independent of each other.
    choices: Vec<Choice>,
    /// Kept only where there is a difference.
    read: Inputs,
    is_of_wave: bool,
}

impl Execution {
    /// One line for each input that was read.
    pub(super) fn input_read(mut self) -> String {
        let of_calls = self.read.take_call_entries();
        let variables = self.read.variables.iter().map(|(name, bits)| (name.to_string(), bits.to_string()));
        let variables = variables.chain(self.is_of_wave.then(|| (LANES.into(), "2".into())));
        let entries = variables.chain(self.read.memory_entries()).chain(of_calls);
        entries.map(|(name, value)| format!("\n  {name}={value}")).collect()
    }
}

impl Claim<'_> {
    /// Tries so many inputs. The error says why the claim is false.
    pub(super) fn test(self, seed: u64, runs: u64, totals: &mut Totals) -> Result<(), String> {
        let first = Setting::new(self.source, self.target, self.globals).map_err(cannot_run)?.strict(self.is_strict);
        let Err(why) = self.test_in(&first, seed, runs, totals) else { return Ok(()) };
        // The target is right if it is under some pairing of the stack slots.
        let other = first.with_other_pairing(self.source, self.target).ok_or_else(|| why.clone())?;
        self.test_in(&other, seed, 4 * runs, totals).map_err(|_| why)
    }

    fn test_in(self, setting: &Setting, seed: u64, runs: u64, totals: &mut Totals) -> Result<(), String> {
        let mut seeds = Quick::new(seed);
        for _ in 0..runs {
            let mut input = Input::new(self.source, self.target, seeds.number());
            let run = self.run_until_defined(setting, &mut input)?;
            totals.runs += 1;
            totals.useful_runs += u64::from(matches!(run.comparison, Comparison::Same));
            let difference = match &run.comparison {
                Comparison::Different(how) => Some((how.clone(), run)),
                Comparison::Same | Comparison::Inconclusive => {
                    self.split(setting, &input, &some_bits(&run.choices, &mut seeds))?
                }
            };
            if let Some((how, run)) = difference {
                return Err(format!("{how}\non the input{}", run.input_read()));
            }
        }
        Ok(())
    }

    /// Lets earlier and earlier calls of `input` not return, until the run tells something.
    pub(super) fn run_until_defined(self, setting: &Setting, input: &mut Input) -> Result<Execution, String> {
        loop {
            let run = self.run(setting, input, &[])?;
            if !matches!(run.comparison, Comparison::Inconclusive) || !input.stop_earlier() {
                return Ok(run);
            }
        }
    }

    /// A difference, if there is one for every value of `bits`.
    fn split(
        self,
        setting: &Setting,
        input: &Input,
        bits: &[ChoiceBit],
    ) -> Result<Option<(String, Execution)>, String> {
        if bits.is_empty() {
            return Ok(None);
        }
        let mut difference = None;
        for values in 0..1 << bits.len() {
            let fixed: Vec<_> = bits.iter().zip(0..).map(|(&bit, place)| (bit, values >> place & 1 == 1)).collect();
            let run = Claim { is_vacuous: false, ..self }.run(setting, input, &fixed)?;
            match &run.comparison {
                Comparison::Different(how) if !run.choices.is_empty() => difference = Some((how.clone(), run)),
                _ => return Ok(None),
            }
        }
        Ok(difference
            .map(|(how, run)| (format!("the target differs under each choice of the source; under one, {how}"), run)))
    }

    /// `fixed` gives values to some bits of the source's choices.
    pub(super) fn run(
        self,
        setting: &Setting,
        input: &Input,
        fixed: &[(ChoiceBit, bool)],
    ) -> Result<Execution, String> {
        let in_wave = input.runs_as_wave(setting);
        // Only a wave can take a value that crosses lanes past a barrier.
        self.run_as(in_wave, setting, input, fixed).or_else(|why| match self.source.target.arch() {
            Arch::Amdgpu if !in_wave => self.run_as(true, setting, input, fixed).or(Err(why)),
            _ => Err(why),
        })
    }

    fn run_as(
        self,
        in_wave: bool,
        setting: &Setting,
        input: &Input,
        fixed: &[(ChoiceBit, bool)],
    ) -> Result<Execution, String> {
        let arbitrary = |variable: &Variable, width| match *variable {
            Variable::Arbitrary(key) => input.value(key, width),
            _ => Bits::new(width, 0),
        };
        let unset = |name, width| input.value(name, width);
        let concrete = Concrete::new(&input.set, &arbitrary).with_unset_inputs(&unset);
        let bytes = |symbol, argument| input.byte(symbol, argument);
        let domain = Partial::new(concrete.with_budget(&|values| values > MOST_VALUES), fixed, &bytes);
        let mut path = Vec::new();
        let comparison = match self.execute(&domain, setting, input, in_wave, &mut path) {
            Ok(comparison) => comparison,
            Err(Halt::Exhausted) => Comparison::Inconclusive,
            Err(why) if why.to_string() == REFUSED_ONLY_TOGETHER => Comparison::Inconclusive,
            Err(why) => return Err(cannot_run(why)),
        };
        let read =
            if matches!(comparison, Comparison::Different(_)) { domain.inputs_read() } else { Inputs::default() };
        Ok(Execution { comparison, path, choices: domain.choices.take(), read, is_of_wave: in_wave })
    }

    fn execute<'a>(
        &'a self,
        domain: &'a Partial,
        setting: &'a Setting<'a>,
        input: &Input,
        in_wave: bool,
        path: &mut Vec<BlockId>,
    ) -> Result<Comparison, Halt> {
        let config = Config { loops: Loops::Unroll(ROUNDS), in_wave, ..Config::new(Side::Source, setting) };
        let source = execute(domain, self.source, &config)?;
        // One pick then stands for several uses, and to fix it would leave the source too few behaviours.
        if source.approximate {
            domain.choices.take();
        }
        let has_halted = source.ending() == Ending::Halted;
        let is_telling = has_halted || source.ending() == Ending::Returned;
        let Some(expected) = is_telling.then(|| source.observe(Bit::Marked)).flatten() else {
            return Ok(Comparison::Inconclusive);
        };
        if self.is_vacuous && (has_halted || has_defined_result(&expected)) {
            return Ok(Comparison::Different("the source has a defined result".into()));
        }
        let side = if self.is_strict { Side::StrictTarget } else { Side::Target };
        let config = Config { loops: Loops::Unroll(2 * ROUNDS), trace: true, ..config.for_target(side, &source) };
        let target = execute(domain, self.target, &config)?;
        path.clone_from(&target.path);
        let compare = match target.ending() {
            Ending::Unclear => return Ok(Comparison::Inconclusive),
            _ if source.has_lost_lane || target.has_lost_lane => return Ok(Comparison::Inconclusive),
            _ if has_halted => compare_until_halt,
            Ending::Returned => compare,
            Ending::UndefinedBehaviour | Ending::Halted => {
                return Ok(Comparison::Different("only the target has undefined behaviour".into()));
            }
            Ending::StillInLoop => return Ok(Comparison::Different("the source ends, and the target does not".into())),
        };
        let compare = |got| {
            compare(&expected, &got)?;
            if has_halted {
                return Ok(());
            }
            // A bit that is defined only by a fixed choice may be just the arbitrary one of a dropped result.
            if !domain.fixes_choices() {
                keeps_results(&expected, &got)?;
            }
            orderings::compare((self.source, &expected), (self.target, &got))
        };
        Ok(match target.observe(Bit::Is(input.undef)).map(compare) {
            Some(Ok(())) => Comparison::Same,
            Some(Err(how)) => Comparison::Different(how),
            None => Comparison::Inconclusive,
        })
    }
}

fn cannot_run(why: impl std::fmt::Display) -> String {
    format!("the interpreter cannot run it: {why}")
}

/// One bit each of the first choices: mostly the lowest, which rests on no carry, and the same one of all. Of a
/// NaN, the sign.
fn some_bits(choices: &[Choice], dice: &mut dyn Dice) -> Vec<ChoiceBit> {
    let index = if dice.one_in(4) { dice.bits_below(32) } else { 0 };
    let bit = |&Choice { key, width, is_nan }| ChoiceBit { key, index: if is_nan { width - 1 } else { index % width } };
    choices.iter().take(SPLIT_BITS).map(bit).collect()
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    /// Tests the claim that the second block of instructions refines the first.
    fn test_claim(blocks: [&str; 2]) -> Result<(), String> {
        let [source, target] = blocks.map(|block| {
            let text = format!("name: f\nbody: |\n  bb.0:\n    {}\n", block.replace('\n', "\n    "));
            parse(&text, &Target::new("amdgcn", "fiji")).unwrap().functions.remove(0)
        });
        let globals = &Globals::default();
        let claim = Claim { source: &source, target: &target, globals, is_strict: false, is_vacuous: false };
        claim.test(1, 8, &mut Totals::default())
    }

    /// The claim that a function which returns the result of `opcode` may name no result at its return.
    fn dropping(opcode: &str) -> Result<(), String> {
        let bare =
            format!("%0:_(s32) = G_CONSTANT i32 -2\n%1:_(s32) = {opcode} %0\n$vgpr0 = COPY %1\nSI_RETURN_TO_EPILOG");
        test_claim([&format!("{bare} implicit $vgpr0"), &bare])
    }

    #[test]
    fn a_refusal_refutes_a_proof_unless_it_is_of_two_accesses_together() {
        let accesses = "%0:_(p0) = COPY $vgpr0_vgpr1\n%1:_(p3) = COPY $vgpr2\n\
                        %2:_(s32) = G_LOAD %0 :: (volatile load (s32))\nG_STORE %2, %1 :: (store (s32), addrspace 3)";
        assert_eq!(test_claim([accesses; 2]), Ok(()));
        assert!(test_claim(["$vgpr0 = V_NO_SUCH_THING"; 2]).unwrap_err().contains("cannot run it"));
    }

    #[test]
    fn a_result_may_be_dropped_only_if_it_may_be_any_value() {
        // The constant is a NaN, which rounds to any integer.
        assert_eq!(dropping("G_INTRINSIC_LRINT"), Ok(()));
        assert!(dropping("G_BSWAP").unwrap_err().contains("the return drops a result"));
    }
}
