//! Mutants of what `llc` makes of a small program, on a seed.

mod common;

use std::time::Duration;

use mirtv_hunt::Mutants;
use mirtv_hunt::pipeline::Verify;

#[test]
fn no_mutant_that_the_interpreter_tells_apart_is_proved() {
    let Some(llc) = common::llc() else { return };
    let mut verify = Verify::new(llc);
    verify.stop_after = Some("regbankselect".into());
    let totals = Mutants::new(Duration::from_secs(10), 1, 24).check(&verify, include_bytes!("mutants.ll")).unwrap();
    assert!(totals.failures.is_empty(), "{totals}\n{:#?}", totals.failures);
    assert_eq!(totals.functions.get("proved"), 4, "{totals}");
    // An oracle that tells nothing apart would bear out any proof.
    let refuted = totals.mutants.get("miscompile");
    assert!(refuted > 30 && 2 * totals.told_apart.get("miscompile") > refuted, "{totals}");
    assert!(totals.reached.get("proved") > 0, "{totals}");
}
