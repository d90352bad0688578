//! `llc` must accept what each pass leaves, and be able to select what the legalizer calls legal.
//!
//! `MIRTV_LLC_FUNCTIONS=5000 cargo test -p mirtv-hunt --test lowering llvm -- --nocapture` measures a larger sample.

use mirtv_ir::Function;
use mirtv_llvm::Llc;
use mirtv_passes::{Lowering, Pass};

/// What `llc` says of each function that it refuses.
fn refusals(llc: &Llc, passes: &[&str], functions: &[Function]) -> Vec<String> {
    let passes: Vec<_> = passes.iter().map(|&pass| pass.to_owned()).collect();
    let results = llc.lower(&passes, None, &functions.iter().collect::<Vec<_>>()).unwrap();
    results.into_iter().zip(functions).filter_map(|(result, it)| Some(format!("{}\n{it}", result.err()?))).collect()
}

/// After each pass `llc` accepts all of `functions`, and after the legalizer it selects all but one in fifty.
pub(crate) fn assert_taken(cpu: &str, mut functions: Vec<Function>, passes: &[Pass]) {
    let Some(llc) = crate::common::llc() else { return };
    let lowering = Lowering::new(cpu).unwrap();
    for &pass in passes {
        functions.iter_mut().for_each(|function| drop(lowering.run(pass, function).unwrap()));
        let refused = refusals(&llc, &["none"], &functions);
        assert!(refused.is_empty(), "after {pass} on {cpu}: {}", refused[0]);
        if pass == Pass::Legalizer {
            let refused = refusals(&llc, &["regbankselect", "instruction-select"], &functions);
            println!("{cpu}: llc selects {} of {}", functions.len() - refused.len(), functions.len());
            assert!(refused.len() * 50 <= functions.len(), "{} on {cpu}: {}", refused.len(), refused[0]);
        }
    }
}

pub(crate) fn assert_valid(functions: &[Function]) {
    let Some(llc) = crate::common::llc() else { return };
    let refused = refusals(&llc, &["none"], functions);
    assert!(refused.is_empty(), "{}", refused[0]);
}

fn count() -> u64 {
    std::env::var("MIRTV_LLC_FUNCTIONS").map_or(40, |count| count.parse().unwrap())
}

fn measure(cpus: &[&str], ops: &str, passes: &[Pass]) {
    cpus.iter().for_each(|cpu| assert_taken(cpu, crate::programs(cpu, ops, count()), passes));
}

#[test]
fn llc_takes_integer_code() {
    measure(&Lowering::CPUS, "default", &Pass::ALL);
}

#[test]
fn llc_takes_memory_code() {
    measure(&Lowering::CPUS, "core,memory", &Pass::ALL);
}

/// LLVM's own selector wants divergent branches annotated beforehand, so only ours selects these.
#[test]
fn llc_takes_selected_branches() {
    for cpu in Lowering::CPUS {
        let (lowering, programs) = (Lowering::new(cpu).unwrap(), crate::programs(cpu, "sum,memory,branch", count()));
        assert_valid(&Vec::from_iter(programs.iter().map(|program| crate::lowered(&lowering, program))));
    }
}
