//! Random programs with memory and branches reach the selector's rules for them, and show its planted bugs.

use std::collections::BTreeSet;

use mirtv_passes::{Lowering, Pass};

#[test]
fn programs_reach_each_rule_for_memory_and_branches() {
    let mut fired = BTreeSet::new();
    for cpu in Lowering::CPUS {
        let lowering = Lowering::new(cpu).unwrap();
        for mut program in crate::programs(cpu, "sum,memory,branch", 300) {
            for pass in Pass::ALL {
                let rules = lowering.run(pass, &mut program).unwrap_or_else(|error| panic!("{error}\n{program}"));
                fired.extend(rules.iter().map(|it| it.rule));
            }
        }
    }
    let of_memory = ["scalar-load", "ds", "scratch", "global", "flat", "addr64"];
    for rule in of_memory.into_iter().chain(["phi", "jump", "scalar-branch", "if", "if-else", "loop"]) {
        assert!(fired.contains(format!("select-{rule}").as_str()), "{rule}");
    }
}

#[cfg(feature = "planted")]
#[test]
fn the_fuzzer_finds_each_planted_bug() {
    use mirtv_passes::planted::Bug::*;
    for bug in [OffsetLosesSign, ScalarLoadOfDivergentAddress, ScalarBranchOnDivergentCondition, LaneMaskLeavesLoop] {
        let ops = if bug.needs_memory() { "sum,memory" } else { "sum,branch" };
        let lowering = Lowering::new("gfx900").unwrap().with_bug(bug);
        let result = mirtv_hunt::Fuzzer::new(vec![lowering], ops.parse().unwrap()).unwrap().run(1, 1000);
        let failure = result.expect_err(bug.name());
        assert!(failure.is_miscompile(), "{}: {failure}", bug.name());
    }
}
