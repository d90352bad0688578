//! The checker's own fuzzer, on a seed.

use std::time::Duration;

use mirtv_hunt::CheckerFuzzer;

#[test]
fn the_interpreter_bears_out_every_proof() {
    let mut fuzzer = CheckerFuzzer::new(Duration::from_millis(200));
    (0..120).try_for_each(|index| fuzzer.check_seeded(1, index)).unwrap();
    let totals = fuzzer.totals();
    let (lowerings, mutants) = (&totals.lowerings, &totals.mutants);
    assert!(lowerings.percent(lowerings.get("proved")) > 50.0, "{totals}");
    assert!(mutants.percent(mutants.get("miscompile")) > 25.0, "{totals}");
    assert!(mutants.percent(mutants.get("proved")) > 10.0, "{totals}");
    assert!(totals.proofs_with_loops > 20 && totals.proofs_with_machine_code > 20, "{totals}");
    assert!(2 * totals.useful_runs > totals.runs, "{totals}");
}

#[test]
fn the_interpreter_bears_out_every_proof_on_floats() {
    let mut fuzzer = CheckerFuzzer::new(Duration::from_millis(100)).on_floats();
    (0..40).try_for_each(|index| fuzzer.check_seeded(1, index)).unwrap();
    let totals = fuzzer.totals();
    assert!(totals.proofs_with_floats > 20 && totals.mutants.get("miscompile") > 20, "{totals}");
    assert!(2 * totals.useful_runs > totals.runs, "{totals}");
}

#[test]
fn the_interpreter_bears_out_every_proof_with_calls() {
    let mut fuzzer = CheckerFuzzer::new(Duration::from_millis(300)).on_calls();
    (0..50).try_for_each(|index| fuzzer.check_seeded(1, index)).unwrap();
    let totals = fuzzer.totals();
    assert!(totals.proofs_with_calls > 20 && totals.mutants.get("miscompile") > 20, "{totals}");
    assert!(2 * totals.useful_runs > totals.runs, "{totals}");
}

#[test]
fn a_wave_of_two_lanes_bears_out_every_proof() {
    let mut fuzzer = CheckerFuzzer::new(Duration::from_millis(300)).on_kernels();
    (0..40).try_for_each(|index| fuzzer.check_seeded(1, index)).unwrap();
    let totals = fuzzer.totals();
    assert!(totals.proofs_with_divergence > 10 && totals.mutants.get("miscompile") > 20, "{totals}");
    assert!(2 * totals.useful_runs > totals.runs, "{totals}");
}

/// So a fault that is named after a pair is the one that the pair was written to show.
#[cfg(feature = "planted")]
#[test]
fn each_planted_fault_proves_the_wrong_pair_of_its_name() {
    use mirtv_ir::{Globals, Target, parse};
    use mirtv_proofs::{Checker, Options, Verdict};
    use mirtv_semantics::planted::Fault;

    let pairs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/pairs");
    let named: Vec<Fault> = Fault::ALL.iter().copied().filter(|fault| pairs.join(fault.name()).exists()).collect();
    let is_proved_only_with = |fault: &Fault| {
        let read = |file: &str| std::fs::read_to_string(pairs.join(fault.name()).join(file)).unwrap();
        let case: serde_json::Value = serde_json::from_str(&read("case.json")).unwrap();
        let arguments = case["arguments"].as_array().cloned().unwrap_or_default();
        let value_of = |flag| Some(arguments.iter().skip_while(|word| **word != flag).nth(1)?.as_str()?.into());
        let (triple, cpu, features) = (value_of("--triple"), value_of("--cpu"), value_of("--mattr"));
        let target = Target { triple, cpu, features, layout: None };
        let [before, after] = ["before.mir", "after.mir"].map(|file| parse(&read(file), &target).unwrap());
        let globals = Globals::of(before.ir.as_deref().unwrap_or_default());
        let mut options = Options::default();
        (options.strict, options.runs_loops_to_their_end) = (arguments.contains(&"--strict".into()), false);
        let verdict =
            || Checker::new(options.clone()).check_with(&globals, &before.functions[0], &after.functions[0]).unwrap();
        let is_proved = || matches!(verdict(), Verdict::Proved | Verdict::Vacuous);
        fault.during(is_proved) && !is_proved()
    };
    assert!(!named.is_empty());
    assert_eq!(named.into_iter().filter(|fault| !is_proved_only_with(fault)).collect::<Vec<_>>(), []);
}
