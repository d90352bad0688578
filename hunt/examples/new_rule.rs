//! The example of `docs/new-rule.md`: a rule with a plausible mistake, its counterexample, the fix and its proof.
//!
//! ```text
//! cargo run -p mirtv-hunt --example new_rule
//! ```

use std::error::Error;

use mirtv_hunt::pipeline::Pipeline;
use mirtv_hunt::{Fuzzer, Prover, Types};
use mirtv_ir::{FloatPred, Op, Target, VReg};
use mirtv_passes::{Builder, Lowering, Rule};
use mirtv_proofs::{Checker, Options};

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", prove("usubsat-by-clamp", Op::USubSat, by_clamp)?);
    println!("{}", prove("usubsat-by-max", Op::USubSat, by_max)?);
    println!("{}", prove("fabs-by-select", Op::FAbs, by_select)?);
    println!("{}", prove("fabs-by-mask", Op::FAbs, by_mask)?);
    fuzz(Rule::new("usubsat-by-max", &[Op::USubSat], by_max))
}

/// A difference below zero becomes zero.
fn by_clamp(b: &Builder) -> VReg {
    let [x, y] = b.args();
    b.binary(Op::SMax, b.sub(x, y), 0)
}

/// The larger operand less `y` never wraps.
fn by_max(b: &Builder) -> VReg {
    let [x, y] = b.args();
    b.sub(b.binary(Op::UMax, x, y), y)
}

/// What is below zero is negated.
fn by_select(b: &Builder) -> VReg {
    let [x] = b.args();
    b.select(b.fcmp(FloatPred::Olt, x, 0.0), b.unary(Op::FNeg, x), x)
}

/// The sign is the top bit, of a zero and of a NaN too.
fn by_mask(b: &Builder) -> VReg {
    let [x] = b.args();
    b.and(x, b.format_of(x).sign_bit() - 1)
}

/// Checks each case of `op` with the rule in place. Gives the first counterexample, or else the count of proofs.
fn prove(name: &'static str, op: Op, action: fn(&Builder) -> VReg) -> Result<String, Box<dyn Error>> {
    let rule = Rule::new(name, &[op], action);
    let lowering = Lowering::new("gfx900")?.with_rule(rule);
    let pipeline = Pipeline::with_lowerings(vec![lowering], &Pipeline::DEFAULT_PASSES)?;
    let checker = Checker::new(Options::default());
    let prover = Prover::new(&pipeline, &checker, [Target::amdgpu("gfx900")])?.with_types(Types::Scalar);
    let cases = prover.opcode(op)?;
    for case in &cases {
        if let Some(example) = case.checked.outcome.counterexample() {
            let blame = pipeline.blame(&checker, None, &case.source)?.ok_or("no pass is to blame")?;
            let wrong = &example.differences[0];
            let (input, expected, got) = (&example.input, &wrong.expected, &wrong.got);
            return Ok(format!("{blame}: on {input:?}, expected {expected}, got {got}\n{}", case.source));
        }
    }
    let count = |verdict| cases.iter().filter(|case| case.checked.outcome.name() == verdict).count();
    Ok(format!("{} cases: {} proved, {} vacuous", cases.len(), count("proved"), count("vacuous")))
}

/// Tries the rule among other instructions, in 200 programs of the seed 1.
fn fuzz(rule: Rule) -> Result<(), Box<dyn Error>> {
    let lowering = Lowering::new("gfx900")?.with_rule(rule);
    let counts = Fuzzer::new(vec![lowering], "G_USUBSAT,extend,logic".parse()?)?.run(1, 200)?;
    println!("{counts}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUIDE: &str = include_str!("../../docs/new-rule.md");

    #[test]
    fn the_guide_shows_this_code() {
        let blocks: Vec<_> = GUIDE.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!blocks.is_empty());
        for block in blocks {
            assert!(include_str!("new_rule.rs").contains(block), "not in the example:\n{block}");
        }
    }

    #[test]
    fn the_mistake_is_blamed_on_its_rule() {
        let report = prove("usubsat-by-clamp", Op::USubSat, by_clamp).unwrap();
        assert!(report.starts_with("legalizer, rule usubsat-by-clamp: on"), "{report}");
        assert!(fuzz(Rule::new("usubsat-by-clamp", &[Op::USubSat], by_clamp)).is_err());
    }

    #[test]
    fn the_same_goes_for_a_rule_on_floats() {
        let report = prove("fabs-by-select", Op::FAbs, by_select).unwrap();
        assert!(report.starts_with("legalizer, rule fabs-by-select: on"), "{report}");
        let report = prove("fabs-by-mask", Op::FAbs, by_mask).unwrap();
        assert!(report.ends_with("proved, 0 vacuous"), "{report}");
    }

    #[test]
    fn the_fix_is_proved() {
        let report = prove("usubsat-by-max", Op::USubSat, by_max).unwrap();
        let numbers: Vec<usize> = report.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert!(
            matches!(numbers[..], [all, proved, vacuous] if proved > vacuous && all == proved + vacuous),
            "{report}"
        );
        fuzz(Rule::new("usubsat-by-max", &[Op::USubSat], by_max)).unwrap();
    }
}
