//! The checks of the fuzz targets, on seeded bytes.

use std::cell::RefCell;

use mirtv_hunt::{Counts, Failure, Fuzzer};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};

/// The verdicts of `check` on `cases` strings of bytes. A failure is shrunk, and panics.
fn verdicts(ops: &str, cases: u32, check: fn(&Fuzzer, &[u8]) -> Result<&'static str, Failure>) -> Counts {
    let fuzzer = Fuzzer::stock(ops.parse().unwrap()).unwrap();
    let config = ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let counts = RefCell::new(Counts::default());
    let result = TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..256), |bytes| {
        let verdict = check(&fuzzer, &bytes).map_err(|failure| TestCaseError::fail(failure.to_string()))?;
        counts.borrow_mut().add(verdict, 1);
        Ok(())
    });
    if let Err(TestError::Fail(why, _) | TestError::Abort(why)) = result {
        panic!("\n{why}");
    }
    counts.into_inner()
}

#[test]
fn the_passes_lower_the_core_opcodes_rightly() {
    let counts = verdicts("core", 600, Fuzzer::legalize);
    assert!(counts.percent(counts.get("proved")) > 80.0, "{counts}");
    assert!(counts.percent(counts.get("vacuous")) < 5.0, "{counts}");
}

#[test]
fn the_passes_lower_every_opcode_rightly() {
    for ops in ["built-in", "core,memory,branch", "rare,amdgpu,pointer,compare"] {
        let counts = verdicts(ops, 200, Fuzzer::legalize);
        assert!(counts.percent(counts.get("proved")) > 50.0, "{ops}: {counts}");
    }
}

#[test]
fn the_passes_lower_floats_rightly() {
    let counts = verdicts("built-in-float,core", 150, Fuzzer::legalize);
    assert!(counts.percent(counts.get("proved")) > 10.0, "{counts}");
}

#[test]
fn the_engines_agree_on_right_and_on_changed_lowerings() {
    let counts = verdicts("core", 100, Fuzzer::engines);
    assert!(counts.get("proved") > 0 && counts.get("miscompile") > 10, "{counts}");
}

#[test]
fn no_function_is_a_miscompile_of_itself() {
    let counts = verdicts("all", 400, Fuzzer::reflexive);
    assert!(counts.percent(counts.get("proved")) > 80.0, "{counts}");
    // A strict target chooses its NaNs too, which leaves many proofs open.
    assert!(verdicts("float", 60, Fuzzer::reflexive).get("proved") > 0);
}

#[test]
fn the_parser_reads_back_what_it_prints() {
    let counts = verdicts("all,float", 3000, Fuzzer::parse);
    assert!(counts.get("valid") > 0 && counts.get("refused") > 0, "{counts}");
}
